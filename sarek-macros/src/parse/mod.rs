//! Turns syn's trees into the [`ast`](crate::ast), refusing what kernels do not support.
//!
//! Never knows a type, or what a path outside the current body names.

mod assign;
mod attribute;
mod control;
mod expr;
mod format;
mod groups;
mod item;
mod macros;
mod pat;
pub mod skim;
mod ty;
pub mod unroll;

use std::collections::BTreeMap;
use std::rc::Rc;

use proc_macro2::{Ident, Span};
use quote::ToTokens;
use sarek_core::ids::{Id, IdMap};
use sarek_core::ir::Unroll;

pub use attribute::{KernelOptions, Marker, take_marker};
pub use groups::prepare;
pub use item::{item, kernel_arguments};

use crate::ast::{
    self, Body, Expr, ExprKind, LabelId, Name, NodeId, Pat, PatKind, Path, Var, VarId,
};
use crate::diagnostic::Site;
use crate::resolve::{DefId, Program, ScopeId, imports};

/// How deeply expressions, patterns and types may nest.
const MAX_DEPTH: usize = 256;

/// Parses one item.
struct Parser<'p> {
    program: &'p Program,
    owner: DefId,
    scope: ScopeId,
    generics: ast::Generics,
    paths: Vec<Rc<Path>>,
    bindings: Vec<Ident>,
    macros: Vec<syn::Path>,
    depth: usize,
    vars: IdMap<VarId, Var>,
    nodes: usize,
    labels: usize,
    unrolled: BTreeMap<LabelId, (Unroll, Site)>,
    visible_vars: Vec<Declared<VarId>>,
    /// The enclosing loops and labelled blocks, and whether each is a loop.
    visible_labels: Vec<Declared<(LabelId, bool)>>,
    /// For each enclosing closure, its first own variable and what it captures.
    closures: Vec<(usize, Vec<VarId>)>,
}

struct Declared<T> {
    name: Name,
    span: Span,
    meaning: T,
}

/// Stable Rust shows a span's hygiene in its `Debug` text alone, as a leading `#n`.
fn hygiene(span: Span) -> Option<String> {
    let text = format!("{span:?}");
    text.strip_prefix('#')?.split(' ').next().map(str::to_owned)
}

/// What `ident` means among the names in scope.
///
/// A `macro_rules!` expansion can hold two variables of one name that only their hygiene tells
/// apart.
fn look_up<T: Copy>(visible: &[Declared<T>], ident: &Ident, name: &str) -> Option<T> {
    let mut matches = visible
        .iter()
        .rev()
        .filter(|declared| *declared.name == *name);
    let innermost = matches.next()?;
    if matches.clone().next().is_none() {
        return Some(innermost.meaning);
    }
    let wanted = hygiene(ident.span());
    let mut candidates = std::iter::once(innermost).chain(matches);
    let same = candidates.find(|declared| hygiene(declared.span) == wanted);
    Some(same.unwrap_or(innermost).meaning)
}

impl<'p> Parser<'p> {
    fn new(program: &'p Program, owner: DefId) -> Self {
        Self {
            program,
            owner,
            scope: program.def(owner).scope,
            generics: ast::Generics::default(),
            paths: Vec::new(),
            bindings: Vec::new(),
            macros: Vec::new(),
            depth: 0,
            vars: IdMap::default(),
            nodes: 0,
            labels: 0,
            unrolled: BTreeMap::new(),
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
            bindings: self.bindings,
            macros: self.macros,
        }
    }

    fn body(&mut self, params: Vec<Pat>, value: Expr) -> Body {
        let (vars, nodes) = (std::mem::take(&mut self.vars), self.nodes);
        Body {
            params,
            value,
            vars,
            nodes,
            unrolled: std::mem::take(&mut self.unrolled),
        }
    }

    fn refuse(&self, node: &dyn ToTokens, message: &str) -> Site {
        let site = Site::of(node);
        self.program.error(site, message);
        site
    }

    /// Refuses the attributes that could change what code means.
    fn attributes(&self, attrs: &[syn::Attribute]) {
        for attr in attrs {
            if attr.path().is_ident("cfg") || attr.path().is_ident("cfg_attr") {
                self.refuse(attr, skim::CFG_REFUSAL);
            }
        }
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
        let (vars, labels, scope) = (
            self.visible_vars.len(),
            self.visible_labels.len(),
            self.scope,
        );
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
        let (id, site) = (self.node(), site.into());
        Expr { id, kind, site }
    }

    fn make_pat(&mut self, kind: PatKind, site: impl Into<Site>) -> Pat {
        let (id, site) = (self.node(), site.into());
        Pat { id, kind, site }
    }

    /// A variable that the user's code cannot name, with the pattern that binds it.
    fn hidden_var(&mut self, name: &str, site: Site) -> (VarId, Pat) {
        let var = self.vars.push(Var::new(name, false));
        (
            var,
            self.make_pat(
                PatKind::Bind {
                    var,
                    by_ref: None,
                    inner: None,
                },
                site,
            ),
        )
    }

    /// The variable that `ident` names, which the closures around this use then capture.
    fn variable(&mut self, ident: &Ident) -> Option<VarId> {
        let var = look_up(&self.visible_vars, ident, &ast::name(ident))?;
        for (first, captures) in &mut self.closures {
            if var.index() < *first && !captures.contains(&var) {
                captures.push(var);
            }
        }
        Some(var)
    }

    /// Whether `ident` has the name of variables that its hygiene keeps it from meaning.
    fn is_kept_from_variables(&self, ident: &Ident) -> bool {
        let name = ast::name(ident);
        let mut namesakes = self
            .visible_vars
            .iter()
            .filter(|var| var.name == name)
            .peekable();
        namesakes.peek().is_some()
            && namesakes.all(|var| hygiene(var.span) != hygiene(ident.span()))
    }

    /// An item or an import hides a variable of its name from the start of its block.
    fn refuse_hiding(&self, item: &skim::RawItem) {
        let is_variable = |name: &Name| self.visible_vars.iter().any(|var| var.name == *name);
        let hiding = match item.kind {
            skim::Kind::Use => {
                let found = syn::parse2(item.stream()).map(|item| imports(&item));
                let mut found = found.into_iter().flatten();
                let hiding = found.find(|import| import.name.as_ref().is_some_and(is_variable));
                hiding.and_then(|mut import| import.route.idents.pop())
            }
            _ => item.ident.clone().filter(|_| is_variable(&item.name())),
        };
        if let Some(ident) = hiding {
            self.refuse(
                &ident,
                "this item hides a variable of the same name; rename one of them",
            );
        }
    }

    fn declare_label(&mut self, label: Option<&syn::Label>, is_loop: bool) -> LabelId {
        let id = LabelId::new(self.labels);
        self.labels += 1;
        let ident = label.map(|label| &label.name.ident);
        self.visible_labels.push(Declared {
            name: ident.map(ast::name).unwrap_or_default(),
            span: ident.map_or_else(Span::call_site, Ident::span),
            meaning: (id, is_loop),
        });
        id
    }

    /// The target of a `break` or a `continue`.
    fn label(&self, label: Option<&syn::Lifetime>) -> Option<LabelId> {
        let found = match label {
            Some(label) => look_up(&self.visible_labels, &label.ident, &ast::name(&label.ident)),
            None => self
                .visible_labels
                .iter()
                .map(|label| label.meaning)
                .rfind(|label| label.1),
        };
        found.map(|(id, _)| id)
    }
}
