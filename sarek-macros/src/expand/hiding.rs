//! Has rustc confirm that nothing that the macro cannot see hides what a name was taken for.
//!
//! Most checks rest on one rule: in a `use`, a name that a glob imports and an outer scope also has
//! is ambiguous, unless both are one item.

use std::collections::BTreeMap;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};

use super::confirm::with_imports;
use crate::link::{LocalUnit, sarek};
use crate::syntax::ast::{self, Root, Shadowing};
use crate::syntax::{Diagnostic, ModPath, helper_attributes};

pub fn checks(local: &LocalUnit) -> TokenStream {
    let tcx = &local.tcx;
    let (mut checks, mut by_globs) = (TokenStream::new(), BTreeMap::new());
    let mut under = |globs: Vec<ModPath>, outer: TokenStream, inner: TokenStream| {
        if !globs.is_empty() {
            let check = quote!({ #outer { #(use #globs::*;)* #inner } });
            by_globs.insert(check.to_string(), check);
        }
    };
    for def in tcx.contents(local.unit) {
        let item = tcx.item(def);
        checks.extend(item.assumed.shadowed.iter().map(hygiene));
        let helpers = tcx.def(def).raw.as_ref().map(helper_attributes);
        for helper in helpers.into_iter().flatten().flatten() {
            let check = is_no_attribute_macro(&helper);
            checks.extend(with_imports(tcx, tcx.def(def).scope, check));
        }
        for (name, used, declared) in &item.assumed.outer_variables {
            if tcx.variant_hides(*used, *declared, &ast::name(name)) {
                let message = "a glob's variant hides this variable; rename the variable";
                checks.extend(Diagnostic::new(name.span(), message).to_compile_error());
            }
            let globs = tcx.globs_between(*used, Some(*declared));
            under(globs, quote!(fn #name() {}), quote!(use #name as _;));
        }
        for (name, scope) in &item.assumed.bindings {
            let globs = tcx.globs_between(*scope, None);
            under(globs, TokenStream::new(), quote!(let #name @ _ = ();));
        }
        for path in item
            .paths
            .iter()
            .filter(|path| matches!(path.root, Root::Relative))
        {
            let first = &path.segments[0];
            if !["Self", "crate", "self", "super"].contains(&&*first.name)
                && !tcx.globs_between(path.scope, None).is_empty()
            {
                let (name, (globs, is_own)) = (&first.ident, tcx.globs_passed(def, path));
                let stand_in = is_own.then(|| quote!(struct #name;));
                under(globs, quote!(#stand_in), quote!(use #name as _;));
            }
        }
    }
    checks.extend(by_globs.into_values());
    let imports = tcx.unlinked_assumptions(local.unit).not_modules;
    checks.extend(imports.values().map(is_no_module));
    checks
}

/// That no attribute macro has the name of what was taken for a derive's helper. It would make the
/// name ambiguous here.
fn is_no_attribute_macro(helper: &Ident) -> TokenStream {
    let sarek = sarek();
    let span = helper.span().resolved_at(Span::call_site());
    let name = Ident::new_raw(&ast::name(helper), span);
    quote_spanned! {span=>
        #sarek::__private::expanded! { use #sarek::__private::stand_in as #name; }
        #[#name]
        struct WriteAnAttributeMacroAboveDevice;
    }
}

/// That an import brings in no module or type. One would hide the enum here.
fn is_no_module(import: &ModPath) -> TokenStream {
    let span = import.idents[0].span().resolved_at(Span::call_site());
    quote_spanned! {span=> {
        enum ImportedHere { ThisImportHidesItsOwnPathSoRenameItWithAs }
        {
            use #import as ImportedHere;
            let _ = ImportedHere::ThisImportHidesItsOwnPathSoRenameItWithAs;
        }
    }}
}

/// That a name means the variable that it was taken for, or none of them.
fn hygiene(
    Shadowing {
        declared,
        used,
        meant,
    }: &Shadowing,
) -> TokenStream {
    let positions = 0..declared.len();
    let expected = match meant {
        Some(at) => quote!(DeviceCodeTakesThisForVariable<#at>),
        None => quote!(fn()),
    };
    quote! {{
        struct DeviceCodeTakesThisForVariable<const N: ::core::primitive::usize>;
        fn #used() {}
        #(let #declared = DeviceCodeTakesThisForVariable::<#positions>;)*
        let _: #expected = #used;
    }}
}
