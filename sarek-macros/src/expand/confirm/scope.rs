//! Has rustc confirm that one of std's or Sarek's traits is in scope where its method is called.
//!
//! These traits have no proxies. But each is implemented for a primitive type, and there a member
//! without a path to its trait can be compared with the member itself:
//!
//! ```text
//! same_item(&<i32>::add, &<i32 as core::ops::Add<i32>>::add);
//! ```

use proc_macro2::{Ident, TokenStream};
use quote::quote_spanned;

use super::registry::library_path;
use super::{generated_at, support};
use crate::db::InScope;
use crate::ids::ScopeId;
use crate::syntax::{Builtin, ast, std_paths};
use crate::typeck::{Pick, PickKind, TyCtxt};

/// The check for one lookup, if it needs any.
pub fn check(tcx: &TyCtxt, pick: &Pick) -> Option<TokenStream> {
    let PickKind::Trait(id) = pick.kind else {
        return None;
    };
    let def = tcx.def(id);
    let span = generated_at(pick.name.span());
    if !def.in_library || pick.in_scope == InScope::Certain {
        return None;
    }
    let path = library_path(tcx, id)?;
    let support = support(span);
    let name = Ident::new_raw(&ast::name(&pick.name), span);
    let int = quote_spanned!(span=> ::core::primitive::i32);
    let compare = |ty: TokenStream, argument: TokenStream, generics: TokenStream| {
        let qualified = quote_spanned!(span=> <#ty as #path<#argument>>::#name #generics);
        quote_spanned!(span=> #support::same_item(&<#ty>::#name #generics, &#qualified);)
    };
    // Any member shows whether its trait is in scope.
    let compare_member = |ty: TokenStream, argument: TokenStream, member: TokenStream| {
        let qualified = quote_spanned!(span=> <#ty as #path<#argument>>::#member);
        quote_spanned!(span=> #support::same_item(&<#ty>::#member, &#qualified);)
    };
    let sarek = crate::link::sarek();
    let hasher = quote_spanned!(span=> #sarek::__private::std::hash::DefaultHasher);
    let none = TokenStream::new;
    let check = match &*def.name {
        _ if matches!(def.builtin, Some(Builtin::Class(_))) => {
            let ty = if &*def.name == "Float" {
                quote_spanned!(span=> ::core::primitive::f32)
            } else {
                int
            };
            let constant = Ident::new(&format!("{}_IS_IN_SCOPE", def.name.to_uppercase()), span);
            quote_spanned!(span=> let () = <#ty>::#constant;)
        }
        "Index" | "IndexMut" => compare(
            quote_spanned!(span=> [#int]),
            quote_spanned!(span=> ::core::primitive::usize),
            none(),
        ),
        "Sum" | "Product" => compare(
            int.clone(),
            int.clone(),
            quote_spanned!(span=> ::<::core::iter::Empty<#int>>),
        ),
        "Neg" | "Not" | "FromStr" => compare(int, none(), none()),
        "Deref" | "DerefMut" => compare(quote_spanned!(span=> &mut #int), none(), none()),
        "Hash" => compare(int, none(), quote_spanned!(span=> ::<#hasher>)),
        "Hasher" => compare(hasher, none(), none()),
        "BuildHasher" => compare_member(
            quote_spanned!(span=> ::core::hash::BuildHasherDefault<#hasher>),
            none(),
            quote_spanned!(span=> build_hasher),
        ),
        "RangeBounds" => compare_member(
            quote_spanned!(span=> ::core::ops::RangeFull),
            int,
            quote_spanned!(span=> start_bound),
        ),
        // These two are in the prelude from the 2021 edition on.
        "TryFrom" | "TryInto" => compare(int.clone(), int, none()),
        // Only `#![no_implicit_prelude]` takes these out of scope.
        known if std_paths::in_prelude(known).is_some() => {
            let name = Ident::new(known, span);
            quote_spanned!(span=> use #name as _;)
        }
        _ => compare(int.clone(), int, none()),
    };
    Some(with_imports(tcx, pick.scope, check))
}

/// `check`, in blocks that have the imports of the blocks around `scope`.
pub fn with_imports(tcx: &TyCtxt, scope: ScopeId, check: TokenStream) -> TokenStream {
    let wrap = |inner, imports: Vec<TokenStream>| quote::quote!({ #(#imports)* #inner });
    let blocks = tcx.block_imports(scope).into_iter();
    blocks.fold(quote::quote!({ #check }), wrap)
}
