//! Resolves local variables and labels, with `macro_rules!` hygiene.
//!
//! A name means the innermost declaration that has its text and its syntax context. In the
//! expansion of `{ let x = 1; x + $e }` with `$e = x`, the two uses of `x` are different variables.
//! Wherever hygiene matters, the choice is recorded as a [`Shadowing`] for rustc to confirm.

use proc_macro2::{Ident, Span};
use quote::ToTokens;
use sarek_core::ids::Id;

use super::{Label, OpenClosure, Parser};
use crate::ids::ScopeId;
use crate::syntax::ast::{self, LabelId, Name, Shadowing, VarId};
use crate::syntax::macros::written_name;
use crate::syntax::{DefKind, RawItem, imports, std_paths};

/// A variable or a label.
pub(super) struct Declared<T> {
    pub name: Name,
    pub span: Span,
    pub scope: ScopeId,
    pub meaning: T,
}

/// Stable Rust shows a span's hygiene in its `Debug` text alone, as a leading `#n`.
pub fn hygiene(span: Span) -> Option<String> {
    let text = format!("{span:?}");
    text.strip_prefix('#')?.split(' ').next().map(str::to_owned)
}

/// Whether the name stands in the source. One that a procedural macro made up has a hygiene of its
/// own, which does not usually keep it apart from the caller's names.
fn is_written(name: &str, span: Span) -> bool {
    let start = span.start();
    let end = span.end();
    let len = name.chars().count();
    start.line == end.line
        && [len, "r#".len() + len].contains(&end.column.wrapping_sub(start.column))
}

/// The innermost of `visible` that has the name and the hygiene of `ident`, or else just its name.
pub(super) fn look_up<T: Copy>(visible: &[Declared<T>], ident: &Ident) -> Option<T> {
    let name = ast::name(ident);
    let mut shadowed = visible
        .iter()
        .rev()
        .filter(|declared| declared.name == name);
    let innermost = shadowed.clone().next()?;
    let wanted = hygiene(ident.span());
    let same = shadowed.find(|declared| hygiene(declared.span) == wanted);
    Some(same.unwrap_or(innermost).meaning)
}

impl Parser<'_> {
    pub(super) fn declare_var(&mut self, name: Name, span: Span, meaning: VarId) {
        let scope = self.scope;
        self.visible_vars.push(Declared {
            name,
            span,
            scope,
            meaning,
        });
    }

    /// The variable that `ident` names, which the closures around this use then capture.
    pub(super) fn variable(&mut self, ident: &Ident, is_called: bool) -> Option<VarId> {
        let name = ast::name(ident);
        let shadowed = self.visible_vars.iter().filter(|var| var.name == name);
        let shadowed: Vec<_> = shadowed.collect();
        let innermost = shadowed.len().checked_sub(1)?;
        let wanted = hygiene(ident.span());
        let mut meant = shadowed.iter().rposition(|var| hygiene(var.span) == wanted);
        if meant != Some(innermost) {
            let is_apart =
                |span| is_called || is_written(&name, span) && is_written(&name, ident.span());
            let may_be_meant = |var: &&Declared<_>| &*name == "self" || !is_apart(var.span);
            meant = meant.or_else(|| shadowed.iter().rposition(may_be_meant));
            if &*name != "self" {
                let declared = shadowed.iter().map(|var| Ident::new_raw(&name, var.span));
                let declared = declared.collect();
                let used = ident.clone();
                self.assumed.shadowed.push(Shadowing {
                    declared,
                    used,
                    meant,
                });
            }
        }
        let Declared {
            meaning: var,
            scope,
            ..
        } = *shadowed[meant?];
        // `let Unit = &Unit;` declares no variable, which matters only once the name is used.
        let ident = &written_name(ident);
        let is_known = |(known, of): &(Ident, ScopeId)| *of == scope && known == ident;
        if &*name != "self" && !self.assumed.bindings.iter().any(is_known) {
            self.assumed.bindings.push((ident.clone(), scope));
        }
        if scope != self.scope && &*name != "self" {
            self.assumed
                .outer_variables
                .push((ident.clone(), self.scope, scope));
        }
        for OpenClosure {
            first_var,
            captures,
        } in &mut self.closures
        {
            if var.index() < *first_var && !captures.contains(&var) {
                captures.push(var);
            }
        }
        Some(var)
    }

    /// An item or an import hides a variable of its name from the start of its block.
    pub(super) fn refuse_hiding(&self, item: &RawItem) {
        let is_variable = |name: &Name| {
            self.visible_vars
                .iter()
                .any(|var| self.vars[var.meaning].name == *name)
        };
        let hiding = match item.kind {
            DefKind::Use => {
                let found = syn::parse2(item.stream()).map(|item| imports(&item));
                let mut found = found.into_iter().flatten();
                let hiding = found.find(|import| import.name.as_ref().is_some_and(is_variable));
                hiding.and_then(|mut import| import.path.idents.pop())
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

    /// Counts each import that may be a trait's as a use of it, since no path need name a trait
    /// whose methods are called. Likewise each glob of an enum, whose variants may hide any name.
    pub(super) fn name_imported_traits(&mut self, declaration: &syn::ItemUse) {
        for import in imports(declaration) {
            let path = &import.path;
            let names = import.path.names();
            if names[names.len() - 1].starts_with(char::is_uppercase)
                && (import.name.is_none() || !std_paths::is_known_module(&names))
                && let Ok(path) = syn::parse2(path.to_token_stream())
            {
                self.path(None, &path);
            }
        }
    }

    pub(super) fn declare_label(&mut self, label: Option<&syn::Label>, is_loop: bool) -> LabelId {
        let id = LabelId::new(self.labels);
        self.labels += 1;
        let ident = label.map(|label| &label.name.ident);
        self.visible_labels.push(Declared {
            name: ident.map(ast::name).unwrap_or_default(),
            span: ident.map_or_else(Span::call_site, Ident::span),
            scope: self.scope,
            meaning: Label { id, is_loop },
        });
        id
    }

    /// The target of a `break` or a `continue`.
    pub(super) fn label(&self, label: Option<&syn::Lifetime>) -> Option<LabelId> {
        let found = match label {
            Some(label) => look_up(&self.visible_labels, &label.ident),
            None => self
                .visible_labels
                .iter()
                .map(|label| label.meaning)
                .rfind(|label| label.is_loop),
        };
        found.map(|label| label.id)
    }
}
