//! What `#[kernel(...)]` and the attributes on a kernel's parameters say.

use proc_macro2::{Ident, TokenStream};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Token, bracketed, parenthesized};

/// The arguments of `#[kernel(...)]`.
#[derive(Default)]
pub struct KernelOptions {
    /// The block's extent along each axis that is given.
    pub block: Vec<syn::Expr>,
    pub fast_math: bool,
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
                "instances" => options.instances = instances(meta.input)?,
                _ => {
                    return Err(meta.error(
                        "`#[kernel]` takes `block = ...`, `fast_math` and `instances(...)`",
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
pub enum Marker {
    Each,
    Shared,
    Soa,
}

/// Removes a parameter's marker from its attributes, since rustc does not know it.
pub fn take_marker(attrs: &mut Vec<syn::Attribute>) -> syn::Result<Option<Marker>> {
    let mut found = Ok(None);
    attrs.retain(|attr| {
        let marker = match attr.path().get_ident().map(Ident::to_string).as_deref() {
            Some("each") => Marker::Each,
            Some("shared") => Marker::Shared,
            Some("soa") => Marker::Soa,
            _ => return true,
        };
        found = match (&found, &attr.meta) {
            (Ok(None), syn::Meta::Path(_)) => Ok(Some(marker)),
            _ => Err(syn::Error::new_spanned(
                attr,
                "a parameter takes one of `#[each]`, `#[shared]` and `#[soa]`, with no arguments",
            )),
        };
        false
    });
    found
}
