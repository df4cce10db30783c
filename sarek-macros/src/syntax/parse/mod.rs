//! Lowers syn's trees to the [`ast`], and refuses the syntax that kernels do not support.
//!
//! A [`Parser`] handles one item. It resolves local variables and labels as it goes, and records
//! every other path in [`ast::Item::paths`], from which `link` learns what the item depends on.
//! Where the tokens alone cannot settle a meaning, it guesses, and notes that in
//! [`ast::Assumptions`].

mod assign;

mod control;
mod expr;
mod format;

mod item;
mod macros;
mod names;

mod pat;

mod ty;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use proc_macro2::TokenStream;
use quote::ToTokens;
use sarek_core::ids::{Id, IdMap};
use sarek_core::ir::Unroll;

pub(super) use format::argument_name;
pub use item::{item, kernel_arguments};
pub(super) use macros::arguments_of_matches;

use super::Site;
use super::ast::{self, Body, Expr, ExprKind, LabelId, NodeId, Pat, PatKind, Path, Var, VarId};
use super::{DefKind, Diagnostic, RawItem, attribute};
use crate::ids::{DefId, ScopeId};
use names::Declared;
pub use names::hygiene;

/// How deeply expressions, patterns and types may nest.
const MAX_DEPTH: usize = 256;

/// What the parser needs of the item database, since a body can declare items of its own.
pub trait Collector {
    fn report(&self, diagnostic: Diagnostic);

    /// Declares the items of a block, and returns the block's scope.
    fn declare_block(&self, parent: ScopeId, items: Vec<RawItem>) -> ScopeId;

    /// Declares an anonymous constant or an opaque type of `parent`, which `parse` parses at once.
    fn declare_anonymous(
        &self,
        kind: DefKind,
        parent: DefId,
        scope: ScopeId,
        parse: &dyn Fn(DefId) -> ast::Item,
    ) -> DefId;

    /// Whether a lone name in a pattern could be a constant or a unit struct that the unit declares,
    /// or with `or_import` anything that a body imports.
    fn may_name_constant(&self, scope: ScopeId, name: &str, or_import: bool) -> bool;
}

/// Parses one item.
struct Parser<'p> {
    db: &'p dyn Collector,
    owner: DefId,
    scope: ScopeId,
    generics: ast::Generics,
    paths: Vec<Rc<Path>>,
    assumed: ast::Assumptions,
    depth: usize,
    vars: IdMap<VarId, Var>,
    nodes: usize,
    labels: usize,
    unrolled: BTreeMap<LabelId, (Unroll, Site)>,
    const_blocks: BTreeSet<NodeId>,
    visible_vars: Vec<Declared<VarId>>,
    /// The enclosing loops and labelled blocks.
    visible_labels: Vec<Declared<Label>>,
    closures: Vec<OpenClosure>,
}

#[derive(Clone, Copy)]
struct Label {
    id: LabelId,
    is_loop: bool,
}

/// A closure around the code being parsed.
struct OpenClosure {
    /// The index of its first own variable. Any earlier one that it mentions is captured.
    first_var: usize,
    captures: Vec<VarId>,
}

impl<'p> Parser<'p> {
    fn new(db: &'p dyn Collector, owner: DefId, scope: ScopeId) -> Self {
        Self {
            db,
            owner,
            scope,
            generics: ast::Generics::default(),
            paths: Vec::new(),
            assumed: ast::Assumptions::default(),
            depth: 0,
            vars: IdMap::default(),
            nodes: 0,
            labels: 0,
            unrolled: BTreeMap::new(),
            const_blocks: BTreeSet::new(),
            visible_vars: Vec::new(),
            visible_labels: Vec::new(),
            closures: Vec::new(),
        }
    }

    fn finish(self, kind: ast::ItemKind) -> ast::Item {
        ast::Item {
            generics: self.generics,
            kind,
            paths: self.paths,
            assumed: self.assumed,
        }
    }

    fn body(&mut self, params: Vec<Pat>, value: Expr) -> Body {
        let vars = std::mem::take(&mut self.vars);
        let nodes = self.nodes;
        Body {
            params,
            value,
            vars,
            nodes,
            unrolled: std::mem::take(&mut self.unrolled),
            const_blocks: std::mem::take(&mut self.const_blocks),
        }
    }

    fn refuse(&self, node: &dyn ToTokens, message: &str) -> Site {
        let site = Site::of(node);
        self.db.report(Diagnostic::new(site, message));
        site
    }

    /// Refuses each `cfg` in `tokens` that expansion has not applied.
    fn refuse_conditional(&self, tokens: TokenStream) {
        let mut errors = Vec::new();
        attribute::refuse_cfgs(tokens, &mut errors);
        errors.into_iter().for_each(|error| self.db.report(error));
    }

    /// Runs `parse` one level deeper, unless that is past the limit.
    fn nested<T>(&mut self, node: &dyn ToTokens, parse: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= MAX_DEPTH {
            let message = format!(
                "device code nests at most {MAX_DEPTH} deep; give part of this a name with `let`"
            );
            self.refuse(node, &message);
            return None;
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        Some(parsed)
    }

    /// Runs `parse`, and then forgets the variables and labels that it declared.
    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        let vars = self.visible_vars.len();
        let labels = self.visible_labels.len();
        let scope = self.scope;
        let parsed = parse(self);
        self.visible_vars.truncate(vars);
        self.visible_labels.truncate(labels);
        self.scope = scope;
        parsed
    }

    fn node(&mut self) -> NodeId {
        self.nodes += 1;
        NodeId::new(self.nodes - 1)
    }

    fn make(&mut self, kind: ExprKind, site: impl Into<Site>) -> Expr {
        let id = self.node();
        let site = site.into();
        Expr { id, kind, site }
    }

    fn make_pat(&mut self, kind: PatKind, site: impl Into<Site>) -> Pat {
        let id = self.node();
        let site = site.into();
        Pat { id, kind, site }
    }

    /// A variable that the user's code cannot name, with the pattern that binds it.
    fn hidden_var(&mut self, name: &str, site: Site) -> (VarId, Pat) {
        let var = self.vars.push(Var::new(name, false));
        (var, self.binding(var, site))
    }

    /// The pattern that binds `var` by value.
    fn binding(&mut self, var: VarId, site: Site) -> Pat {
        let kind = PatKind::Bind {
            var,
            by_ref: None,
            inner: None,
        };
        self.make_pat(kind, site)
    }
}
