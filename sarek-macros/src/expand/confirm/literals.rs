//! Has rustc confirm the types of unsuffixed literals.
//!
//! If device code has only `impl Width for u8`, the `1` in `Width::width(1)` is a `u8`. With a second
//! `impl` elsewhere, rustc makes it an `i32`. So the copy says `Width::width(literal::<u8, _>(1))`.
//!
//! Every literal is pinned whose type comes from a trait goal, from a fallback, or from a hint that
//! nothing enforces. The others are left out to save build time. In `x * 2` or `let n: u8 = 2`, an
//! equation of the body's own gives the literal a type that is known already, and rustc has the same
//! equation. If that known type could itself rest on the only known `impl`, all literals are pinned.

use proc_macro2::{Ident, Literal};
use quote::quote_spanned;

use super::edits::Edit;
use super::{generated_at, support};
use crate::syntax::Site;
use crate::syntax::ast::Lit;
use crate::typeck::Ty;

/// The edit that pins an unsuffixed literal to `ty`.
pub fn edit(literal: &Lit, ty: &Ty, site: Site) -> Option<Edit> {
    let prim = ty.prim()?;
    let span = generated_at(site.end);
    let mut value = match literal {
        // A minus sign stays outside the call, and the least value has no positive counterpart.
        Lit::Int(value, _) if prim.scalar().is_signed() => {
            let greatest = (1 << (prim.bits() - 1)) - 1;
            Literal::u128_unsuffixed(value.unsigned_abs().min(greatest))
        }
        Lit::Int(value, _) => Literal::u128_unsuffixed(value.cast_unsigned()),
        Lit::Float(digits, _) => digits.trim_start_matches('-').parse().ok()?,
        _ => return None,
    };
    value.set_span(span);
    let support = support(span);
    let ty = Ident::new(prim.name(), span);
    Some(Edit::Literal(
        site,
        quote_spanned!(span=> #support::literal::<::core::primitive::#ty, _>(#value)),
    ))
}
