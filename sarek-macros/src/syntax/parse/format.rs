//! Parses format strings, by the grammar of `std::fmt`.
//!
//! `"x = {x:.2}"` becomes the text `x = ` and argument 0 with a precision of 2. The captured `x` is
//! parsed as one more argument.

use proc_macro2::{Ident, Literal};
use sarek_core::ir::{self, Align, Style};
use syn::Token;
use syn::ext::IdentExt;
use syn::punctuated::Punctuated;

use super::Parser;
use crate::syntax::ast::{self, Format, FormatPiece, Name};

const NEEDS_STRING: &str = "device code needs a string literal here";

impl Parser<'_> {
    /// A format string and its arguments, or nothing at all.
    pub(super) fn format(&mut self, args: &[syn::Expr]) -> syn::Result<Format> {
        let mut format = Format {
            pieces: Vec::new(),
            args: Vec::new(),
        };
        let Some((template, args)) = args.split_first() else {
            return Ok(format);
        };
        let template = self.string(template)?;
        let invalid = |message| syn::Error::new(template.span(), message);
        let mut names = Vec::new();
        for arg in args {
            let (name, value) = match (argument_name(arg), arg) {
                (Some(name), syn::Expr::Assign(named)) => (ast::name(name), &*named.right),
                _ => (Name::default(), arg),
            };
            names.push(name);
            format.args.push(self.expr(value));
        }

        let text = template.value();
        let mut next = 0;
        let mut rest = &*text;
        while let Some(at) = rest.find(['{', '}']) {
            let (brace, after) = rest[at..].split_at(1);
            if let Some(after) = after.strip_prefix(brace) {
                format.pieces.push(FormatPiece::Text(rest[..=at].into()));
                rest = after;
                continue;
            }
            format.pieces.push(FormatPiece::Text(rest[..at].into()));
            let (hole, after) = after
                .split_once('}')
                .ok_or_else(|| invalid("this format string has an unmatched brace"))?;
            let (name, spec) = hole.split_once(':').unwrap_or((hole, ""));
            let name = name.trim();
            let position = if name.is_empty() {
                next += 1;
                next - 1
            } else if let Some(position) = name
                .parse()
                .ok()
                .or_else(|| names.iter().position(|other| **other == *name))
            {
                position
            } else {
                let mut ident =
                    syn::parse::Parser::parse_str(<Ident as syn::ext::IdentExt>::parse_any, name)
                        .map_err(|_| invalid("this format string has an invalid name"))?;
                ident.set_span(template.span());
                format.args.push(self.expr(&syn::parse_quote!(#ident)));
                names.push(name.into());
                names.len() - 1
            };
            if position >= format.args.len() {
                return Err(invalid("this format string has more holes than arguments"));
            }
            let spec = specification(spec.trim_end()).ok_or_else(|| {
                invalid("device code formats numbers with a literal width and precision, and has no `{:#?}` or `{:p}`")
            })?;
            format.pieces.push(FormatPiece::Arg(position, spec));
            rest = after;
        }
        format.pieces.push(FormatPiece::Text(rest.into()));
        Ok(format)
    }
}

/// The name in `name = value`. Any other assignment is an ordinary argument.
pub fn argument_name(argument: &syn::Expr) -> Option<&Ident> {
    let syn::Expr::Assign(named) = argument else {
        return None;
    };
    match &*named.left {
        syn::Expr::Path(left) if left.qself.is_none() => left.path.get_ident(),
        _ => None,
    }
}

impl Parser<'_> {
    /// A string literal, or a call of `concat!` or `stringify!`.
    pub(super) fn string(&mut self, expr: &syn::Expr) -> syn::Result<syn::LitStr> {
        match expr {
            syn::Expr::Group(inner) => self.string(&inner.expr),
            syn::Expr::Lit(syn::ExprLit {
                lit: syn::Lit::Str(text),
                ..
            }) => Ok(text.clone()),
            syn::Expr::Macro(call) => self.string_macro(&call.mac),
            _ => Err(syn::Error::new_spanned(expr, NEEDS_STRING)),
        }
    }

    pub(super) fn string_macro(&mut self, call: &syn::Macro) -> syn::Result<syn::LitStr> {
        let name = &call.path.segments[call.path.segments.len() - 1].ident;
        let text = match &*name.to_string() {
            "concat" => {
                let parts =
                    call.parse_body_with(Punctuated::<syn::Expr, Token![,]>::parse_terminated)?;
                let parts = parts.iter().map(|part| Ok(self.string(part)?.value()));
                parts.collect::<syn::Result<_>>()?
            }
            // The spaces between several tokens are lost on the way to a procedural macro.
            "stringify" => match (
                call.parse_body_with(Ident::parse_any),
                call.parse_body::<Literal>(),
            ) {
                (Ok(word), _) => word.to_string(),
                (_, Ok(literal)) if !literal.to_string().starts_with('-') => literal.to_string(),
                _ => {
                    let message = "in device code, `stringify!` takes one name or one literal";
                    return Err(syn::Error::new_spanned(call, message));
                }
            },
            _ => return Err(syn::Error::new_spanned(call, NEEDS_STRING)),
        };
        self.assume_std_macro(&call.path);
        Ok(syn::LitStr::new(&text, name.span()))
    }
}

/// What follows the colon in a hole.
fn specification(mut text: &str) -> Option<ir::Format> {
    let alignment = |symbol| match symbol {
        '<' => Some(Align::Left),
        '^' => Some(Align::Center),
        '>' => Some(Align::Right),
        _ => None,
    };
    let mut chars = text.chars();
    let first = chars.next();
    let second = chars.next();
    let align = if let Some((fill, align)) = first.zip(second.and_then(alignment)) {
        text = chars.as_str();
        Some((fill, align))
    } else if let Some(align) = first.and_then(alignment) {
        text = &text[1..];
        Some((' ', align))
    } else {
        None
    };
    let [plus, _, alternate, zero] = ['+', '-', '#', '0'].map(|flag| take(&mut text, flag));
    let width = number(&mut text).unwrap_or(0);
    let precision = if take(&mut text, '.') {
        Some(number(&mut text)?)
    } else {
        None
    };
    let style = match text {
        "" => Style::Display,
        "?" if !alternate => Style::Debug,
        "x" => Style::LowerHex,
        "X" => Style::UpperHex,
        "b" => Style::Binary,
        "o" => Style::Octal,
        "e" => Style::LowerExp,
        "E" => Style::UpperExp,
        _ => return None,
    };
    Some(ir::Format {
        style,
        align,
        plus,
        alternate,
        zero,
        width,
        precision,
    })
}

fn take(text: &mut &str, flag: char) -> bool {
    text.strip_prefix(flag).map(|rest| *text = rest).is_some()
}

fn number(text: &mut &str) -> Option<u16> {
    let (digits, rest) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit())
            .unwrap_or(text.len()),
    );
    let number = digits.parse().ok()?;
    *text = rest;
    Some(number)
}
