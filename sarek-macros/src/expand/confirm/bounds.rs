//! Has rustc confirm that a type has a trait, or lacks it, where the `impl` may be outside device code.
//!
//! To show that a type lacks a trait, a constant is inherent for the types that have it, and comes
//! from a blanket trait for all others:
//!
//! ```text
//! impl<T: Copy> Test<T> { const OUTCOME: () = (); }
//! not_copy::<Token, _>(<Test<Token>>::OUTCOME);       // takes only the trait's `Absent`
//! ```

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

use super::registry::{AnyInstance, TypePrinter, library_path};
use super::{generated_at, support};
use crate::syntax::Site;
use crate::typeck::{Adjustment, Goal, Head, NodeInfo, Ty, TyCtxt};

/// That a marker trait holds, on which the choice of an `impl` rests.
pub fn holds(tcx: &TyCtxt, goal: &Goal) -> Option<TokenStream> {
    let ty = &goal.pred.args[0];
    let span = Span::call_site();
    let shown = ty.display(tcx, None);
    let marker = &tcx.def(goal.pred.item).name;
    let Some(written) = (TypePrinter { tcx, span }).exact(ty) else {
        let message = format!(
            "the choice of an `impl` depends on whether `{shown}` is `{marker}`, which Sarek cannot tell; write `#[derive({marker})]` on it, below `#[device]`"
        );
        tcx.error(span, message);
        return None;
    };
    let bound = library_path(tcx, goal.pred.item)?;
    Some(quote! {{
        fn device_code_chose_an_impl_that_needs<T: ?::core::marker::Sized + #bound>() {}
        device_code_chose_an_impl_that_needs::<#written>();
    }})
}

/// That a closure moves a value of this type, where a copy would leave the original to be changed.
pub fn is_not_copy(tcx: &TyCtxt, ty: &Ty, site: Site) -> Option<TokenStream> {
    let check = lacks(tcx, ty, quote!(::core::marker::Copy), "not_copy", site);
    if check.is_none() {
        let shown = ty.display(tcx, None);
        let message = format!(
            "this closure changes and consumes a value, and Sarek cannot tell whether `{shown}` is `Copy`; pass the value as an argument"
        );
        tcx.error(site, message);
    }
    check
}

/// That no reference which `base[index]` looks through has an `Index` of its own.
pub fn references_lack_index(
    tcx: &TyCtxt,
    base: &NodeInfo,
    index: &Ty,
    site: Site,
) -> Vec<TokenStream> {
    let is_users = Head::is_local_adt;
    let derefs = base
        .adjustments
        .iter()
        .take_while(|step| **step == Adjustment::Deref);
    let mut layers = vec![&base.ty];
    for _ in derefs {
        layers.push(layers[layers.len() - 1].inner());
    }
    let indexed = layers.pop().map_or(Head::Error, |ty| ty.head);
    // The orphan rule allows such an `impl` only for a user's type, or with one as the index.
    let can_have_one = match indexed {
        Head::Adt(def) if is_users(indexed) => !tcx.is_block_local(def),
        Head::Param(_) | Head::Projection(_) | Head::Opaque(_) => false,
        _ => index.mentions(&is_users),
    };
    layers
        .into_iter()
        .filter(|_| can_have_one)
        .filter_map(|reference| lacks_index(tcx, reference, site))
        .collect()
}

/// That a type which indexing dereferences has no `Index` of its own.
pub fn lacks_index(tcx: &TyCtxt, ty: &Ty, site: Site) -> Option<TokenStream> {
    // Only its bounds can give a generic type an `Index`.
    if ty.is_abstract() {
        return None;
    }
    let check = lacks(tcx, ty, quote!(::core::ops::Index<I>), "no_index", site);
    if check.is_none() {
        let message = "Sarek cannot tell whether this reference has an `Index` of its own; dereference it, as in `(*operand)[index]`";
        tcx.error(site, message);
    }
    check
}

/// That no instance of `ty` meets `bound`, in which `I` stands for any type. `expect` is the function
/// that holds the error message. `None` if no instance has a name.
fn lacks(
    tcx: &TyCtxt,
    ty: &Ty,
    bound: TokenStream,
    expect: &str,
    site: Site,
) -> Option<TokenStream> {
    let span = generated_at(site.start);
    let AnyInstance { pattern, instance } = TypePrinter { tcx, span }.any_instance(ty)?;
    let support = support(span);
    let expect = Ident::new(expect, span);
    Some(quote_spanned! {span=> {
        struct Test<T, I>(T, I);
        impl<T: #bound, I> Test<T, I> {
            const OUTCOME: () = ();
        }
        trait Otherwise<T> {
            const OUTCOME: #support::Absent<T> = #support::Absent::NEW;
        }
        impl<T> Otherwise<T> for Test<T, ()> {}
        #support::#expect::<#instance, _>(<Test<#pattern, _>>::OUTCOME);
    }})
}
