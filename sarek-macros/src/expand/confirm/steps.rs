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

use super::{generated_at, parts};
use crate::ast;
use crate::infer::{Adjustment, Lookup, Origin};
use crate::resolve::Program;
use crate::types::{Head, Ty};

/// What to put before the method's name, if there is anything to confirm.
pub fn probe(program: &Program, lookup: &Lookup, receiver: &Ty) -> Option<TokenStream> {
    let needs_type =
        lookup.origin == Origin::Inherent && lookup.subject.prim().is_some() && !lookup.is_settled;
    if lookup.passed.is_empty() && !needs_type {
        return None;
    }
    let span = generated_at(lookup.name.span());
    let (name, parts) = (Ident::new_raw(&ast::name(&lookup.name), span), parts(span));
    let steps = lookup.passed.iter().map(|adjustments| {
        let start = quote_spanned!(span=> (*receiver));
        adjustments
            .iter()
            .fold(start, |value, adjustment| match adjustment {
                Adjustment::Deref => quote_spanned!(span=> (*#value)),
                Adjustment::Unsize => quote_spanned!(span=> #value[..]),
                Adjustment::Borrow(false) => quote_spanned!(span=> (&#value)),
                Adjustment::Borrow(true) => quote_spanned!(span=> (&mut #value)),
            })
    });
    // rustc's error lists the candidates' traits, so this name is the advice.
    let path = program.qualified(lookup.member);
    let words: Vec<_> = path
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect();
    let advice = Ident::new(
        &format!(
            "device_code_cannot_see_the_other_candidate__write__{}",
            words.join("__")
        ),
        span,
    );
    let references = std::iter::successors(Some(receiver), |ty| ty.is_ref().then(|| ty.inner()));
    let number = references.fold(
        quote_spanned!(span=> receiver),
        |value, _| quote_spanned!(span=> (*#value)),
    );
    // A number has inherent methods only once its type is inferred. Until then, a trait's wins.
    let is_inferred = needs_type.then(|| {
        quote_spanned! {span=>
            use #parts::GiveThisNumberAType as _;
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
                fn #name(self) -> #parts::NoOtherMethod { loop {} }
            }
            impl<T> #advice for T {}
            #is_inferred
            #(let #parts::Confirmed = #steps.#name().device_code_cannot_see_this_method;)*
        }, loop {}).place.
    })
}
