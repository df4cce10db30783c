//! Parses `#[kernel(...)]` and the attributes of a kernel's parameters, and refuses an attribute
//! macro that would rewrite an item after Sarek has read it.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Token, bracketed, parenthesized};

use super::{Diagnostic, RawItem, Site, ast, std_paths};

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

/// The arguments of an attribute such as `derive(A, B)`.
pub(super) fn arguments(meta: &syn::Meta) -> Vec<syn::Meta> {
    let list = meta.require_list().ok();
    let parser = Punctuated::<syn::Meta, Token![,]>::parse_terminated;
    let arguments = list.and_then(|list| list.parse_args_with(parser).ok());
    arguments.into_iter().flatten().collect()
}

/// Adds an error for each `cfg` in `tokens`, at any depth. Expansion has applied all those that
/// stand where it can remove a node.
pub(super) fn refuse_cfgs(tokens: TokenStream, errors: &mut Vec<Diagnostic>) {
    let mut follows_hash = false;
    for token in tokens {
        match (&token, std::mem::take(&mut follows_hash)) {
            (TokenTree::Punct(it), follows) => {
                follows_hash = it.as_char() == '#' || follows && it.as_char() == '!';
            }
            (TokenTree::Group(it), true) if it.delimiter() == Delimiter::Bracket => {
                let name = it.stream().into_iter().next().map(|name| name.to_string());
                if matches!(name.as_deref(), Some("cfg" | "cfg_attr")) {
                    errors.push(Diagnostic::new(it.span(), MISPLACED_CFG));
                }
            }
            (TokenTree::Group(group), _) => refuse_cfgs(group.stream(), errors),
            _ => {}
        }
    }
}

pub(super) const MISPLACED_CFG: &str =
    "Sarek cannot apply `cfg` here; put it on an item or a statement";

/// Whether a derive is written as one of std's. A longer path that is not std's names some other
/// crate's.
pub(super) fn is_std_derive(path: &syn::Path) -> bool {
    let names = &path.segments;
    (names.len() == 1 || std_paths::is_std(&ast::name(&names[0].ident)))
        && STD_DERIVES.contains(&&*ast::name(&names[names.len() - 1].ident))
}

fn is_foreign_derive(meta: &syn::Meta) -> bool {
    let is_derive = meta
        .path()
        .segments
        .last()
        .is_some_and(|last| last.ident == "derive");
    is_derive
        && !arguments(meta)
            .iter()
            .all(|derive| is_std_derive(derive.path()))
}

/// Whether the item derives anything but std's traits.
pub fn has_foreign_derive(item: &RawItem) -> bool {
    let mut metas = item
        .attributes()
        .filter_map(|it| syn::parse2(it.stream()).ok());
    metas.any(|meta| is_foreign_derive(&meta))
}

/// The attributes that are taken for the helpers of another crate's derive, or the error for an
/// attribute that may rewrite the item after Sarek has read it.
pub fn helper_attributes(item: &RawItem) -> Result<Vec<Ident>, Diagnostic> {
    let metas = item
        .attributes()
        .filter_map(|it| syn::parse2::<syn::Meta>(it.stream()).ok());
    let mut may_have_helpers = false;
    let mut helpers = Vec::new();
    for meta in metas {
        let names = &meta.path().segments;
        let first = names[0].ident.to_string();
        let last = names[names.len() - 1].ident.to_string();
        match &*last {
            "derive" => may_have_helpers |= is_foreign_derive(&meta),
            "device" | "kernel" | "unroll" => {}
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

/// What a function's `#[inline(...)]` asks for.
pub(super) fn inline_hint(attrs: &[syn::Attribute]) -> ast::Inline {
    let inlines = attrs.iter().filter(|attr| attr.path().is_ident("inline"));
    match inlines.flat_map(|attr| arguments(&attr.meta)).next() {
        Some(word) if word.path().is_ident("always") => ast::Inline::Always,
        Some(word) if word.path().is_ident("never") => ast::Inline::Never,
        _ => ast::Inline::Auto,
    }
}

/// The arguments of `#[kernel(...)]`.
#[derive(Default)]
pub struct KernelOptions {
    /// The block's extent along each axis that is given.
    pub block: Vec<syn::Expr>,
    pub fast_math: bool,
    pub max_registers: Option<syn::Expr>,
    pub recursion_limit: Option<syn::Expr>,
    /// Each generic parameter, with the arguments to compile it for.
    pub instances: Vec<InstanceList>,
}

/// One parameter's arguments in `instances(...)`.
pub struct InstanceList {
    pub param: Ident,
    pub arguments: Vec<syn::GenericArgument>,
    /// Which `... = [...]` it stands in. The lists of one group advance together.
    pub group: usize,
}

impl KernelOptions {
    /// The expressions of `block`, of `max_registers` and of `recursion_limit`.
    pub fn numbers(&self) -> [&[syn::Expr]; 3] {
        [
            &self.block,
            self.max_registers.as_slice(),
            self.recursion_limit.as_slice(),
        ]
    }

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
                "recursion_limit" => options.recursion_limit = Some(meta.value()?.parse()?),
                "instances" => options.instances = instances(meta.input)?,
                _ => {
                    return Err(meta.error(
                        "`#[kernel]` takes `block = ...`, `fast_math`, `max_registers = ...`, `recursion_limit = ...` and `instances(...)`",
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

/// One `T`, or with `is_tuple` the parts of `(T, T, ...)`.
fn one_or_tuple<T: syn::parse::Parse>(input: ParseStream, is_tuple: bool) -> syn::Result<Vec<T>> {
    if !is_tuple {
        return Ok(vec![input.parse()?]);
    }
    let parts;
    parenthesized!(parts in input);
    Ok(parts
        .parse_terminated(T::parse, Token![,])?
        .into_iter()
        .collect())
}

/// Parses `(T = [f32, f64], (M, N) = [(8, 8), (16, 4)])`.
fn instances(input: ParseStream) -> syn::Result<Vec<InstanceList>> {
    let groups;
    parenthesized!(groups in input);
    let mut lists = Vec::new();
    while !groups.is_empty() {
        let group = lists.len();
        let is_tuple = groups.peek(syn::token::Paren);
        let params = one_or_tuple(&groups, is_tuple)?.into_iter();
        lists.extend(params.map(|param| InstanceList {
            param,
            arguments: Vec::new(),
            group,
        }));
        groups.parse::<Token![=]>()?;
        let rows;
        let brackets = bracketed!(rows in groups);
        if rows.is_empty() {
            return Err(syn::Error::new(
                brackets.span.join(),
                "list at least one instance",
            ));
        }
        while !rows.is_empty() {
            let span = rows.span();
            let row = one_or_tuple(&rows, is_tuple)?;
            if row.len() != lists.len() - group {
                return Err(syn::Error::new(
                    span,
                    "give one argument for each parameter",
                ));
            }
            for (list, argument) in lists[group..].iter_mut().zip(row) {
                list.arguments.push(argument);
            }
            separator(&rows)?;
        }
        separator(&groups)?;
    }
    Ok(lists)
}

fn separator(input: ParseStream) -> syn::Result<()> {
    if !input.is_empty() {
        input.parse::<Token![,]>()?;
    }
    Ok(())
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
