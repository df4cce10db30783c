//! Has rustc confirm the types of literals, in a body where an `impl` decided some type.
//!
//! If only `impl Width for u8` is in sight, the `1` in `Width::width(1)` is a `u8`. With a second `impl`
//! out of sight, rustc makes it an `i32`. So the copy says `Width::width(literal::<u8, _>(1))`.

use proc_macro2::{Ident, Literal};
use quote::quote_spanned;
use sarek_core::ir::Scalar;

use super::edits::Edit;
use super::{generated_at, support};
use crate::syntax::ast::Lit;
use crate::syntax::{Prim, Site};
use crate::typeck::Ty;

/// The edit for an unsuffixed literal, unless its type is the one that more `impl`s would leave it.
pub fn edit(literal: &Lit, ty: &Ty, site: Site) -> Option<Edit> {
    let prim = ty
        .prim()
        .filter(|prim| !matches!(prim, Prim::Scalar(Scalar::I32 | Scalar::F64)))?;
    let span = generated_at(site.end);
    let mut value = match literal {
        // A minus sign stays outside the call, and the least value has no positive counterpart.
        Lit::Int(value, _) if prim.scalar().is_signed() => {
            let greatest = (1 << (8 * prim.scalar().size() - 1)) - 1;
            Literal::i128_unsuffixed(value.abs().min(greatest))
        }
        Lit::Int(value, _) => Literal::i128_unsuffixed(*value),
        Lit::Float(digits, _) => digits.trim_start_matches('-').parse().ok()?,
        _ => return None,
    };
    value.set_span(span);
    let (support, ty) = (support(span), Ident::new(prim.name(), span));
    Some(Edit::Literal(
        site,
        quote_spanned!(span=> #support::literal::<::core::primitive::#ty, _>(#value)),
    ))
}
