//! Expands the lists that a macro call can add to: items, members and statements.

use quote::ToTokens;
use syn::parse::{Parse, ParseStream};
use syn::visit_mut::VisitMut;
use syn::{Expr, ImplItem, Item, Stmt, TraitItem};

use super::Expander;
use super::cfg::Attributed;
use crate::syntax::{imports, std_paths};

fn many<T: Parse>(input: ParseStream) -> syn::Result<Vec<T>> {
    let mut all = Vec::new();
    while !input.is_empty() {
        all.push(input.parse()?);
    }
    Ok(all)
}

/// A member of an `impl` or of a trait.
pub(super) trait Member: Attributed + Parse {
    fn call(&self) -> Option<&syn::Macro>;
    fn visit(&mut self, expander: &mut Expander);
}

impl Member for ImplItem {
    fn call(&self) -> Option<&syn::Macro> {
        if let Self::Macro(call) = self {
            Some(&call.mac)
        } else {
            None
        }
    }

    fn visit(&mut self, expander: &mut Expander) {
        expander.visit_impl_item_mut(self);
    }
}

impl Member for TraitItem {
    fn call(&self) -> Option<&syn::Macro> {
        if let Self::Macro(call) = self {
            Some(&call.mac)
        } else {
            None
        }
    }

    fn visit(&mut self, expander: &mut Expander) {
        expander.visit_trait_item_mut(self);
    }
}

impl Expander<'_> {
    /// Expands the items of a module. `are_marked` makes device code of the macros that they call.
    pub(super) fn items(&mut self, items: &mut Vec<Item>, are_marked: bool) {
        for mut item in std::mem::take(items) {
            let is_for_tests = item.attrs().is_some_and(|attrs| self.is_for_tests(attrs));
            if !is_for_tests && !self.is_enabled(&mut item) {
                continue;
            }
            match &mut item {
                Item::Macro(syn::ItemMacro {
                    ident: Some(name),
                    mac,
                    ..
                }) if !is_for_tests => {
                    self.define(name, mac);
                    self.defined.push(mac.clone());
                }
                Item::Macro(call) if !is_for_tests => {
                    let name = self.handles.name(&self.last_name(&call.mac));
                    let is_marked = are_marked || (self.krate.is_marked)(&name) == Some(true);
                    let finish =
                        |expander: &mut Self, items: &mut _| expander.items(items, are_marked);
                    if let Some(written) = self.expand(&call.mac, is_marked, many, finish) {
                        items.extend(written);
                        continue;
                    }
                }
                _ if is_for_tests => {
                    self.for_host(true, |expander| expander.item_for_tests(&mut item))
                }
                _ => self.visit_item_mut(&mut item),
            }
            items.push(item);
        }
    }

    /// Visits an item but for its attributes, so that its `#[cfg(test)]` stays.
    fn item_for_tests(&mut self, item: &mut Item) {
        self.without_attributes(item, |expander, item| expander.visit_item_mut(item));
    }

    fn without_attributes<T: Attributed>(
        &mut self,
        node: &mut T,
        visit: impl FnOnce(&mut Self, &mut T),
    ) {
        let kept = node.attrs().map(std::mem::take).unwrap_or_default();
        visit(self, node);
        node.attrs()
            .into_iter()
            .for_each(|attrs| attrs.clone_from(&kept));
    }

    /// Whether device code leaves the item to the host, or to an attribute of its own.
    pub(super) fn is_left_to_host(&self, item: &Item) -> bool {
        let last = |path: &syn::Path| {
            self.handles
                .name(&path.segments[path.segments.len() - 1].ident)
        };
        match item {
            Item::Impl(syn::ItemImpl {
                trait_: Some((path, _)),
                ..
            }) => {
                std_paths::HOST_TRAITS.contains(&&*last(path)) && !self.traits.contains(&last(path))
            }
            Item::Fn(function) => function
                .attrs
                .iter()
                .any(|attr| &*last(attr.path()) == "kernel"),
            _ => matches!(item, Item::Mod(_)),
        }
    }

    /// `keeps_tests` leaves a `#[cfg(test)]` member to the host, since nothing takes its place.
    pub(super) fn members<T: Member>(&mut self, members: &mut Vec<T>, keeps_tests: bool) {
        for mut member in std::mem::take(members) {
            if keeps_tests && member.attrs().is_some_and(|attrs| self.is_for_tests(attrs)) {
                self.for_host(true, |expander| {
                    expander
                        .without_attributes(&mut member, |expander, member| member.visit(expander));
                });
            } else if !self.is_enabled(&mut member) {
                continue;
            } else if let Some(call) = member.call()
                && let Some(written) = self.expand(call, true, many, |expander, it| {
                    expander.members(it, keeps_tests)
                })
            {
                members.extend(written);
                continue;
            } else {
                self.scoped(|expander| member.visit(expander));
            }
            members.push(member);
        }
    }

    pub(super) fn block(&mut self, block: &mut syn::Block) {
        let imported = self.imported.len();
        self.scoped(|expander| expander.statements(&mut block.stmts));
        self.imported.truncate(imported);
        // A macro's last expression may now stand in the middle.
        for stmt in block.stmts.iter_mut().rev().skip(1) {
            if let Stmt::Expr(expr, semicolon @ None) = stmt
                && !is_block_like(expr)
            {
                *semicolon = Some(Default::default());
            }
        }
    }

    fn statements(&mut self, stmts: &mut Vec<Stmt>) {
        for stmt in stmts.iter() {
            if let Stmt::Item(Item::Use(declaration)) = stmt
                && let Ok(declaration) = syn::parse2(
                    self.handles
                        .restore(declaration.to_token_stream(), &self.scopes),
                )
            {
                self.imported
                    .extend(imports(&declaration).into_iter().filter_map(|it| it.name));
            }
        }
        for mut stmt in std::mem::take(stmts) {
            if !self.is_enabled(&mut stmt) {
                continue;
            }
            match &mut stmt {
                Stmt::Item(Item::Macro(syn::ItemMacro {
                    ident: Some(name),
                    mac,
                    ..
                })) => {
                    self.define(name, mac);
                    if !self.is_for_host {
                        continue;
                    }
                    self.defined.push(mac.clone());
                    self.pin(&self.handles.arguments(&mac.tokens), true);
                }
                Stmt::Macro(call) => {
                    let finish = |expander: &mut Self, written: &mut Vec<Stmt>| {
                        end_statements(written, call.semi_token);
                        expander.statements(written);
                    };
                    match self.expand(&call.mac, true, syn::Block::parse_within, finish) {
                        Some(written) => {
                            stmts.extend(written);
                            continue;
                        }
                        None => self.unexpanded(&mut call.mac),
                    }
                }
                _ => self.visit_stmt_mut(&mut stmt),
            }
            stmts.push(stmt);
        }
    }
}

/// Gives the last statement of a macro's expansion the call's semicolon. A call that ends an
/// expansion is a statement, while one that ends a block is an expression.
fn end_statements(stmts: &mut [Stmt], semicolon: Option<syn::Token![;]>) {
    let Some(last) = stmts.last_mut() else {
        return;
    };
    match last {
        Stmt::Expr(Expr::Macro(call), own) => {
            *last = Stmt::Macro(syn::StmtMacro {
                attrs: call.attrs.clone(),
                mac: call.mac.clone(),
                semi_token: own.or(semicolon),
            });
        }
        Stmt::Expr(_, own)
        | Stmt::Macro(syn::StmtMacro {
            semi_token: own, ..
        }) => *own = own.or(semicolon),
        Stmt::Local(_) | Stmt::Item(_) => {}
    }
}

/// Whether the expression can be a statement without a semicolon.
pub fn is_block_like(expr: &Expr) -> bool {
    use Expr::*;
    matches!(
        expr,
        Block(_) | Const(_) | ForLoop(_) | If(_) | Loop(_) | Match(_) | Unsafe(_) | While(_)
    )
}
