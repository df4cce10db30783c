//! Has rustc confirm that no method fits at a step which lookup passed over.
//!
//! The check stands in the call itself, so that it sees the same traits and the same state of
//! inference. For `a.len()` on an array, whose `len` is the slice's:
//!
//! ```text
//! a.__sarek_place(|receiver| {
//!     trait Probe { fn len(self) -> NoOtherMethod }       // for every type
//!     (*receiver).len().…;  (&*receiver).len().…;  (&mut *receiver).len().…;
//! }, loop {}).place.len()
//! ```
//!
//! The probe fits each of these receivers at once. Another trait's `len` that fits there too is
//! ambiguous with it, and an inherent `len` returns another type.

use proc_macro2::{Ident, TokenStream};
use quote::quote_spanned;

use super::{generated_at, support};
use crate::syntax::ast;
use crate::typeck::{Adjustment, Head, Pick, PickKind, Ty, TyCtxt};

/// What to put before the method's name, if there is anything to confirm.
pub fn probe(tcx: &TyCtxt, pick: &Pick, receiver: &Ty) -> Option<TokenStream> {
    let needs_type =
        pick.kind == PickKind::Inherent && pick.subject.prim().is_some() && !pick.is_settled;
    if pick.passed.is_empty() && !needs_type {
        return None;
    }
    let span = generated_at(pick.name.span());
    let name = Ident::new_raw(&ast::name(&pick.name), span);
    let support = support(span);
    let steps = pick.passed.iter().map(|adjustments| {
        let start = quote_spanned!(span=> (*receiver));
        adjustments
            .iter()
            .fold(start, |value, adjustment| match adjustment {
                Adjustment::Deref | Adjustment::OverloadedDeref => quote_spanned!(span=> (*#value)),
                Adjustment::Unsize => quote_spanned!(span=> #value[..]),
                Adjustment::Erase | Adjustment::Reify => value,
                Adjustment::Borrow(false) => quote_spanned!(span=> (&#value)),
                Adjustment::Borrow(true) => quote_spanned!(span=> (&mut #value)),
            })
    });
    // rustc's error lists the candidates' traits, so this name is the advice.
    let path = tcx.qualified(pick.member);
    let words: Vec<_> = path
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect();
    let words = words.join("__");
    let advice = format!("device_code_cannot_see_the_other_candidate__write__{words}");
    let advice = Ident::new(&advice, span);
    let references = std::iter::successors(Some(receiver), |ty| ty.is_ref().then(|| ty.inner()));
    let number = references.fold(
        quote_spanned!(span=> receiver),
        |value, _| quote_spanned!(span=> (*#value)),
    );
    // A number has inherent methods only once its type is inferred. Until then, a trait's wins.
    let is_inferred = needs_type.then(|| {
        quote_spanned! {span=>
            use #support::GiveThisNumberAType as _;
            let [..] = #number.to_ne_bytes();
        }
    });
    // A method that takes `&self` would look through a shared reference.
    let entry = match receiver.head {
        Head::Ref(false) => quote_spanned!(span=> __sarek_shared),
        _ => quote_spanned!(span=> __sarek_place),
    };
    // What follows a `loop {}` is not borrow-checked.
    Some(quote_spanned! {span=>
        #entry(|receiver| {
            loop {};
            trait #advice: ::core::marker::Sized {
                fn #name(self) -> #support::NoOtherMethod { loop {} }
            }
            impl<T> #advice for T {}
            #is_inferred
            #(let #support::Confirmed = #steps.#name().device_code_cannot_see_this_method;)*
        }, loop {}).place.
    })
}
