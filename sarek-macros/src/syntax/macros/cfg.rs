//! Applies `#[cfg]`, `#[cfg_attr]` and `cfg!`, by the answers that rustc gave for their predicates.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token};

use super::{Expander, Question};
use crate::syntax::raw_item::punct;

impl Expander<'_> {
    /// Whether a predicate holds. Until rustc has said, it is taken to.
    pub(super) fn holds(&mut self, predicate: TokenStream) -> bool {
        let predicate = self.handles.restore(predicate, &self.scopes);
        let bytes = predicate.to_string().into_bytes();
        let key: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        let answer = self.answer(format!("cfg:{key}"), || {
            Question::Cfg(quote!(all(#predicate)))
        });
        answer.is_none_or(|answer| answer.to_string() == "true")
    }

    /// Replaces each `cfg_attr` by what it applies, and removes each `cfg` that holds. Returns whether
    /// all do.
    pub(super) fn configure(&mut self, attrs: &mut Vec<Attribute>) -> bool {
        let mut waiting = std::mem::take(attrs);
        waiting.reverse();
        let mut is_enabled = true;
        while let Some(attr) = waiting.pop() {
            let name = attr.path().get_ident().map(|name| self.handles.name(name));
            match (name.as_deref(), &attr.meta) {
                (Some("cfg"), Meta::List(list)) if self.holds(list.tokens.clone()) => {}
                (Some("cfg_attr"), Meta::List(list)) => {
                    let mut tokens = list.tokens.clone().into_iter();
                    let is_comma = |token: &TokenTree| punct(Some(token)) == Some(',');
                    if !self.holds(tokens.by_ref().take_while(|it| !is_comma(it)).collect()) {
                        continue;
                    }
                    match Punctuated::<Meta, Token![,]>::parse_terminated.parse2(tokens.collect()) {
                        Ok(metas) => {
                            let applied = metas.into_iter().rev();
                            waiting.extend(applied.map(|meta| Attribute {
                                meta,
                                ..attr.clone()
                            }));
                        }
                        Err(error) => self.fail(error.into()),
                    }
                }
                _ => {
                    is_enabled &= name.as_deref() != Some("cfg");
                    attrs.push(attr);
                }
            }
        }
        is_enabled
    }

    /// Whether the attributes hold `#[test]` or `#[cfg(test)]`.
    pub(super) fn is_for_tests(&self, attrs: &[Attribute]) -> bool {
        attrs.iter().any(|attr| {
            let meta = self
                .handles
                .restore(attr.meta.to_token_stream(), &self.scopes);
            ["test", "cfg(test)"].contains(&&*meta.to_string().replace(' ', ""))
        })
    }

    pub(super) fn is_enabled(&mut self, node: &mut dyn Attributed) -> bool {
        node.attrs().is_none_or(|attrs| self.configure(attrs))
    }

    /// Removes the elements of a list that a `cfg` rules out.
    pub(super) fn retain<T: Attributed>(&mut self, list: &mut Punctuated<T, Token![,]>) {
        if list
            .iter_mut()
            .any(|node| node.attrs().is_some_and(|attrs| !attrs.is_empty()))
        {
            for mut node in std::mem::take(list) {
                if self.is_enabled(&mut node) {
                    list.push_value(node);
                    list.push_punct(Default::default());
                }
            }
        }
    }
}

/// A node that a `cfg` can remove.
pub(super) trait Attributed {
    fn attrs(&mut self) -> Option<&mut Vec<Attribute>>;
}

macro_rules! attributed {
    ($($node:ident)*; $($choice:ident { $($variant:ident)* })*) => {
        $(impl Attributed for syn::$node {
            fn attrs(&mut self) -> Option<&mut Vec<Attribute>> {
                Some(&mut self.attrs)
            }
        })*
        $(impl Attributed for syn::$choice {
            #[allow(unreachable_patterns)]
            fn attrs(&mut self) -> Option<&mut Vec<Attribute>> {
                match self {
                    $(Self::$variant(node) => Some(&mut node.attrs),)*
                    _ => None,
                }
            }
        })*
    };
}

attributed! {
    Arm Field FieldPat FieldValue Variant;
    Expr {
        Array Assign Binary Block Break Call Cast Closure Const Continue Field ForLoop Group If Index Infer
        Let Lit Loop Macro Match MethodCall Paren Path Range Reference Repeat Return Struct Try Tuple
        Unary Unsafe While
    }
    FnArg { Receiver Typed }
    GenericParam { Const Lifetime Type }
    ImplItem { Const Fn Macro Type }
    Item { Const Enum ExternCrate Fn ForeignMod Impl Macro Mod Static Struct Trait Type Union Use }
    Pat { Ident Reference Slice Struct Tuple TupleStruct Type Wild }
    TraitItem { Const Fn Macro Type }
}

impl Attributed for syn::Stmt {
    fn attrs(&mut self) -> Option<&mut Vec<Attribute>> {
        match self {
            Self::Local(local) => Some(&mut local.attrs),
            Self::Macro(call) => Some(&mut call.attrs),
            Self::Item(item) => item.attrs(),
            Self::Expr(expr, _) => expr.attrs(),
        }
    }
}
