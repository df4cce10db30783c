//! Parses `#[kernel(...)]` and the attributes of a kernel's parameters, and refuses an attribute
//! macro that would rewrite an item after Sarek has read it.

use proc_macro2::{Ident, TokenStream};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Token, bracketed, parenthesized};

use super::{Diagnostic, RawItem, Site, ast, conditional, std_paths};

/// The attributes of Rust and of its tools, which neither change an item nor write new ones.
#[rustfmt::skip]
pub const INERT_ATTRIBUTES: &[&str] = &[
    "allow", "automatically_derived", "cfg", "clippy", "cold", "deny", "deprecated", "diagnostic",
    "doc", "expect", "forbid", "ignore", "inline", "must_use", "no_mangle", "non_exhaustive",
    "repr", "rust_analyzer", "rustfmt", "should_panic", "test", "track_caller", "unsafe", "warn",
];

#[rustfmt::skip]
const STD_DERIVES: &[&str] = &[
    "Clone", "Copy", "Debug", "Default", "Eq", "Hash", "Ord", "PartialEq", "PartialOrd",
];

/// Whether a derive is written as one of std's. A longer path that is not std's names some other
/// crate's.
pub(super) fn is_std_derive(path: &syn::Path) -> bool {
    let names = &path.segments;
    (names.len() == 1 || std_paths::is_std(&ast::name(&names[0].ident)))
        && STD_DERIVES.contains(&&*ast::name(&names[names.len() - 1].ident))
}

/// The attributes that are taken for the helpers of another crate's derive, or the error for an
/// attribute that may rewrite the item after Sarek has read it.
pub fn helper_attributes(item: &RawItem) -> Result<Vec<Ident>, Diagnostic> {
    let metas = item
        .attributes()
        .filter_map(|it| syn::parse2(it.stream()).ok());
    let mut metas: Vec<syn::Meta> = metas.collect();
    metas.reverse();
    let mut may_have_helpers = false;
    let mut helpers = Vec::new();
    while let Some(meta) = metas.pop() {
        let names = &meta.path().segments;
        let first = names[0].ident.to_string();
        let last = names[names.len() - 1].ident.to_string();
        match (&meta, &*last) {
            (_, "derive") => {
                let derives = conditional::arguments(&meta);
                may_have_helpers |= !derives.iter().all(|derive| is_std_derive(derive.path()));
            }
            (syn::Meta::List(list), "cfg_attr") => {
                let listed =
                    list.parse_args_with(Punctuated::<syn::Meta, Token![,]>::parse_terminated);
                let listed: Vec<_> = listed.into_iter().flatten().skip(1).collect();
                metas.extend(listed.into_iter().rev());
            }
            (_, "device" | "kernel" | "unroll") => {}
            _ if INERT_ATTRIBUTES.contains(&&*first) => {}
            _ if may_have_helpers && names.len() == 1 => helpers.push(names[0].ident.clone()),
            _ => {
                let message = format!(
                    "Sarek cannot see what `#[{last}]` makes of this item; write it above `#[device]` \
                     or `#[kernel]`, on an item outside any device module, so that it runs first"
                );
                return Err(Diagnostic::new(Site::of(meta.path()), message));
            }
        }
    }
    Ok(helpers)
}

/// The arguments of `#[kernel(...)]`.
#[derive(Default)]
pub struct KernelOptions {
    /// The block's extent along each axis that is given.
    pub block: Vec<syn::Expr>,
    pub fast_math: bool,
    pub max_registers: Option<syn::Expr>,
    /// Each generic parameter, with the arguments to compile it for.
    pub instances: Vec<(Ident, Vec<syn::GenericArgument>)>,
}

impl KernelOptions {
    pub fn parse(tokens: TokenStream) -> syn::Result<Self> {
        let mut options = Self::default();
        let mut seen = Vec::new();
        let parser = syn::meta::parser(|meta| {
            let name = meta
                .path
                .get_ident()
                .map(Ident::to_string)
                .unwrap_or_default();
            if seen.contains(&name) {
                return Err(meta.error(format!("`{name}` is given twice")));
            }
            match &*name {
                "block" => options.block = block(meta.value()?)?,
                "fast_math" => options.fast_math = true,
                "max_registers" => options.max_registers = Some(meta.value()?.parse()?),
                "instances" => options.instances = instances(meta.input)?,
                _ => {
                    return Err(meta.error(
                        "`#[kernel]` takes `block = ...`, `fast_math`, `max_registers = ...` and `instances(...)`",
                    ));
                }
            }
            seen.push(name);
            Ok(())
        });
        parser.parse2(tokens)?;
        Ok(options)
    }
}

fn block(input: ParseStream) -> syn::Result<Vec<syn::Expr>> {
    let mut shape = input.parse()?;
    while let syn::Expr::Group(group) = shape {
        shape = *group.expr;
    }
    match shape {
        syn::Expr::Tuple(axes) if (1..=3).contains(&axes.elems.len()) => {
            Ok(axes.elems.into_iter().collect())
        }
        syn::Expr::Tuple(axes) => Err(syn::Error::new_spanned(axes, "a block has 1 to 3 axes")),
        extent => Ok(vec![extent]),
    }
}

fn instances(input: ParseStream) -> syn::Result<Vec<(Ident, Vec<syn::GenericArgument>)>> {
    let lists;
    parenthesized!(lists in input);
    let list = |input: ParseStream| {
        let param: Ident = input.parse()?;
        input.parse::<Token![=]>()?;
        let arguments;
        let brackets = bracketed!(arguments in input);
        let arguments =
            Punctuated::<syn::GenericArgument, Token![,]>::parse_terminated(&arguments)?;
        if arguments.is_empty() {
            return Err(syn::Error::new(
                brackets.span.join(),
                "list at least one instance",
            ));
        }
        Ok((param, arguments.into_iter().collect()))
    };
    Ok(lists
        .parse_terminated(list, Token![,])?
        .into_iter()
        .collect())
}

/// The attribute on a kernel's parameter.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ParamAttr {
    Each,
    Shared,
    Soa,
}

/// Removes a parameter's marker from its attributes, since rustc does not know it.
pub fn take_param_attr(attrs: &mut Vec<syn::Attribute>) -> syn::Result<Option<ParamAttr>> {
    let mut found = Ok(None);
    attrs.retain(|attr| {
        let attribute = match attr.path().get_ident().map(Ident::to_string).as_deref() {
            Some("each") => ParamAttr::Each,
            Some("shared") => ParamAttr::Shared,
            Some("soa") => ParamAttr::Soa,
            _ => return true,
        };
        found = match (&found, &attr.meta) {
            (Ok(None), syn::Meta::Path(_)) => Ok(Some(attribute)),
            _ => Err(syn::Error::new_spanned(
                attr,
                "a parameter takes one of `#[each]`, `#[shared]` and `#[soa]`, with no arguments",
            )),
        };
        false
    });
    found
}
