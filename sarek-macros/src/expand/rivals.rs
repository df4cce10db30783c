//! Has rustc confirm that no imported trait takes a method call away from the method that we chose.
//!
//! rustc tries a receiver by value, borrowed and mutably borrowed, and then what it points to. Any
//! trait in scope that fits at an earlier step wins, and a macro cannot see what is in scope.

use std::collections::BTreeMap;

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};

use super::sarek;
use crate::ast::{ExprKind, Name};
use crate::infer::Adjustment;
use crate::link::Home;
use crate::resolve::{DefId, Res, std_paths};
use crate::types::{Head, Ty};

/// The last way in which a type was tried in vain.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tried {
    Value,
    Borrowed,
    MutablyBorrowed,
}

pub fn checks(home: &Home) -> TokenStream {
    let mut passed: BTreeMap<(Name, Ty, Tried), &Ident> = BTreeMap::new();
    let functions = home.functions();
    for typed in &functions {
        for expr in typed.body().value.descendants() {
            if let ExprKind::Method(receiver, method, _) = &expr.kind {
                let node = &typed.nodes[receiver.id];
                for (ty, tried) in steps_passed(node.ty.clone(), &node.adjustments) {
                    passed
                        .entry((method.name.clone(), ty, tried))
                        .or_insert(&method.ident);
                }
            }
        }
    }
    let checks = passed
        .iter()
        .filter_map(|((_, ty, tried), method)| Some(probe(&written(home, ty)?, *tried, method)));
    checks.collect()
}

fn steps_passed(mut ty: Ty, adjustments: &[Adjustment]) -> Vec<(Ty, Tried)> {
    let mut steps = Vec::new();
    for adjustment in adjustments {
        match adjustment {
            Adjustment::Borrow(true) => steps.push((ty.clone(), Tried::Borrowed)),
            Adjustment::Borrow(false) if ty.head == Head::Slice => {}
            Adjustment::Borrow(false) => steps.push((ty.clone(), Tried::Value)),
            Adjustment::Deref | Adjustment::Unsize => {
                steps.push((ty.clone(), Tried::MutablyBorrowed));
                ty = match adjustment {
                    Adjustment::Deref => ty.inner().clone(),
                    _ => Ty::new(Head::Slice, [ty.inner().clone()]),
                };
            }
        }
    }
    steps
}

/// Gives the last step a method of this name, which a call reaches only if no other fits first.
fn probe(ty: &TokenStream, tried: Tried, method: &Ident) -> TokenStream {
    let borrow = match tried {
        Tried::Value => quote!(),
        Tried::Borrowed => quote!(&),
        Tried::MutablyBorrowed => quote!(&mut),
    };
    let span = method.span().resolved_at(Span::call_site());
    let mut method = method.clone();
    method.set_span(span);
    // Code that is never reached is not borrow-checked.
    quote_spanned! {span=> {
        struct DeviceCodeCannotSeeThisMethod;
        trait DeviceCodeCallsAnother: ::core::marker::Sized {
            fn #method(self) -> DeviceCodeCannotSeeThisMethod { DeviceCodeCannotSeeThisMethod }
        }
        impl DeviceCodeCallsAnother for #borrow #ty {}
        fn probe() {
            let receiver: &mut #ty = loop {};
            let _: DeviceCodeCannotSeeThisMethod = (*receiver).#method();
        }
    }}
}

/// The type as the unit's own scope can name it, if it can.
fn written(home: &Home, ty: &Ty) -> Option<TokenStream> {
    let args = || -> Option<Vec<_>> { ty.args().iter().map(|arg| written(home, arg)).collect() };
    Some(match ty.head {
        Head::Prim(prim) => {
            let name = format_ident!("{}", prim.name());
            quote!(::core::primitive::#name)
        }
        Head::Array => {
            let len = Literal::i128_unsuffixed(ty.args()[1].constant()?);
            let element = written(home, ty.inner())?;
            quote!([#element; #len])
        }
        _ => match (ty.head, args()?) {
            (Head::Tuple, args) => quote!((#(#args,)*)),
            (Head::Slice, args) => quote!([#(#args)*]),
            (Head::Ref(false), args) => quote!(&#(#args)*),
            (Head::Ref(true), args) => quote!(&mut #(#args)*),
            (Head::Adt(def), args) => {
                let path = path_of(home, def)?;
                quote!(#path<#(#args),*>)
            }
            _ => return None,
        },
    })
}

/// The path of a struct or an enum that has no lifetime parameter.
fn path_of(home: &Home, id: DefId) -> Option<TokenStream> {
    let (program, def) = (&home.program, home.program.def(id));
    if def.in_library {
        let path = std_paths::sareks(&def.name)
            .or(std_paths::ending_in(std::slice::from_ref(&def.name)))?;
        let (sarek, names) = (
            sarek(),
            path.split("::").map(|name| format_ident!("{name}")),
        );
        return Some(quote!(#sarek::__private #(::#names)*));
    }
    let raw = def.raw.as_ref().filter(|raw| !raw.has_lifetimes())?;
    if program.top_level(home.unit).contains(&id) {
        return Some(raw.ident.to_token_stream());
    }
    let mut linked = home.linked.iter();
    let (route, _) =
        linked.find(|(_, link)| matches!(program.follow(link), Res::Def(other) if other == id))?;
    Some(route.to_token_stream())
}
