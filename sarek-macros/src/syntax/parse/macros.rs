//! Expands the std macros that device code may call:
//!
//! ```text
//! assert!(test)           =>    if !test { panic!("assertion failed: test") }
//! matches!(value, pat)    =>    match value { pat => true, _ => false }
//! ```
//!
//! A macro is recognised by its last name, and `expand::identity` has rustc confirm that it is
//! std's.

use proc_macro2::TokenTree;
use quote::ToTokens;
use sarek_core::ir::{self, CompareOp, UnaryOp};
use syn::Token;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;

use super::Parser;
use crate::syntax::ast::{Arm, Expr, ExprKind, Format, FormatPiece, Lit, PatKind, Stmt};
use crate::syntax::attribute::MISPLACED_CFG;
use crate::syntax::macros::{map_tokens, written_name};
use crate::syntax::{ModPath, Site, unsupported};

impl Parser<'_> {
    pub(super) fn macro_call(&mut self, call: &syn::Macro) -> Expr {
        let last = &call.path.segments[call.path.segments.len() - 1].ident;
        let site = Site::from(call.path.segments[0].ident.span()).to(call.delimiter.span().join());
        let kind = self
            .expand(&last.to_string(), call, site)
            .unwrap_or_else(|error| {
                self.db.report(error.into());
                ExprKind::Error
            });
        if !matches!(kind, ExprKind::Error) {
            self.assume_std_macro(&call.path);
        }
        self.make(kind, site)
    }

    pub(super) fn assume_std_macro(&mut self, path: &syn::Path) {
        let path = ModPath {
            global: path.leading_colon.is_some(),
            idents: path.segments.iter().map(|it| it.ident.clone()).collect(),
        };
        self.assumed.macros.push((path, self.scope));
    }

    fn expand(&mut self, name: &str, call: &syn::Macro, site: Site) -> syn::Result<ExprKind> {
        let args = || -> syn::Result<Vec<syn::Expr>> {
            let args =
                call.parse_body_with(Punctuated::<syn::Expr, Token![,]>::parse_terminated)?;
            Ok(args.into_iter().collect())
        };
        let too_few = || syn::Error::new_spanned(call, format!("`{name}!` needs more arguments"));
        Ok(match name {
            "panic" => self.panic(&args()?, "explicit panic", "")?,
            "unreachable" | "todo" | "unimplemented" => {
                let text = match name {
                    "unreachable" => "internal error: entered unreachable code",
                    "todo" => "not yet implemented",
                    _ => "not implemented",
                };
                self.panic(&args()?, text, &format!("{text}: "))?
            }
            "print" | "println" => {
                let mut format = self.format(&args()?)?;
                format
                    .pieces
                    .extend((name == "println").then(|| FormatPiece::Text("\n".into())));
                ExprKind::Print(format)
            }
            "assert" => {
                let args = args()?;
                let (test, message) = args.split_first().ok_or_else(too_few)?;
                let text = format!("assertion failed: {}", condition_text(call, test));
                let test = self.expr(test);
                let failure = self.panic(message, &text, "")?;
                self.unless(test, failure, site)
            }
            "assert_eq" | "assert_ne" => match &args()?[..] {
                [left, right, message @ ..] => {
                    self.assert_compared(name == "assert_eq", [left, right], message, site)?
                }
                _ => return Err(too_few()),
            },
            // Release-mode Rust checks the types of these, and does not run them.
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let check = self.expand(&name["debug_".len()..], call, site)?;
                let always = self.make(ExprKind::Lit(Lit::Bool(true)), site);
                self.unless(always, check, site)
            }
            "matches" => self.matches(call, site)?,
            "concat" | "stringify" => {
                ExprKind::Lit(Lit::Str(self.string_macro(call)?.value().into()))
            }
            // Expansion has replaced the predicate.
            "cfg" => match &*call.tokens.to_string().replace(' ', "") {
                text @ ("all()" | "any()") => ExprKind::Lit(Lit::Bool(text == "all()")),
                _ => return Err(syn::Error::new_spanned(call, MISPLACED_CFG)),
            },
            _ => {
                let message = match name {
                    "vec" => unsupported::HEAP.into(),
                    "format" => {
                        "kernels cannot allocate; pass the arguments to `println!` or `panic!`"
                            .into()
                    }
                    "dbg" | "eprint" | "eprintln" => {
                        "device code prints with `println!` and `print!` only".into()
                    }
                    _ => format!("device code cannot call `{name}!` here"),
                };
                return Err(syn::Error::new_spanned(&call.path, message));
            }
        })
    }

    /// A panic that says `alone` if it has no arguments, and otherwise starts with `prefix`.
    fn panic(&mut self, args: &[syn::Expr], alone: &str, prefix: &str) -> syn::Result<ExprKind> {
        let mut format = self.format(args)?;
        // Before the 2021 edition, a lone literal is not a format string.
        if let [message] = args
            && self.string(message)?.value().contains(['{', '}'])
        {
            self.assumed.editions.push(Site::of(message).start);
        }
        let text = if args.is_empty() { alone } else { prefix };
        format.pieces.insert(0, FormatPiece::Text(text.into()));
        Ok(ExprKind::Panic(format))
    }

    fn unless(&mut self, test: Expr, failure: ExprKind, site: Site) -> ExprKind {
        let failed = self.make(ExprKind::Unary(UnaryOp::Not, Box::new(test)), site);
        ExprKind::If(Box::new(failed), Box::new(self.make(failure, site)), None)
    }

    fn assert_compared(
        &mut self,
        equal: bool,
        sides: [&syn::Expr; 2],
        message: &[syn::Expr],
        site: Site,
    ) -> syn::Result<ExprKind> {
        let symbol = if equal { "==" } else { "!=" };
        let mut stmts = Vec::new();
        let vars = sides.map(|side| {
            let side = self.boxed(side);
            let init = Box::new(self.make(ExprKind::Ref(false, side), site));
            let (var, pat) = self.hidden_var("side", site);
            stmts.push(Stmt::bind(pat, init));
            var
        });
        let [left, right] = vars.map(|var| {
            let side = Box::new(self.make(ExprKind::Var(var), site));
            Box::new(self.make(ExprKind::Deref(side), site))
        });
        // std's `assert_ne!` calls `eq` too.
        let mut test = self.make(ExprKind::Compare(CompareOp::Eq, left, right), site);
        if !equal {
            test = self.make(ExprKind::Unary(UnaryOp::Not, Box::new(test)), site);
        }

        let Format {
            mut pieces,
            mut args,
        } = self.format(message)?;
        let colon = if message.is_empty() { "" } else { ": " };
        pieces.insert(
            0,
            FormatPiece::Text(format!("assertion `left {symbol} right` failed{colon}")),
        );
        let debug = ir::Format {
            style: ir::Style::Debug,
            ..ir::Format::default()
        };
        for (var, label) in vars.into_iter().zip(["\n  left: ", "\n right: "]) {
            pieces.extend([
                FormatPiece::Text(label.into()),
                FormatPiece::Arg(args.len(), debug),
            ]);
            args.push(self.make(ExprKind::Var(var), site));
        }
        let check = self.unless(test, ExprKind::Panic(Format { pieces, args }), site);
        Ok(ExprKind::Block(
            stmts,
            Some(Box::new(self.make(check, site))),
        ))
    }

    fn matches(&mut self, call: &syn::Macro, site: Site) -> syn::Result<ExprKind> {
        let (value, pat) = call.parse_body_with(arguments_of_matches)?;
        let value = self.boxed(&value);
        let yes = self.arm(&pat, |parser| {
            parser.make(ExprKind::Lit(Lit::Bool(true)), site)
        });
        let no = Arm {
            pat: self.make_pat(PatKind::Wild, site),
            guard: None,
            body: self.make(ExprKind::Lit(Lit::Bool(false)), site),
        };
        Ok(ExprKind::Match(value, vec![yes, no]))
    }
}

/// The value and the pattern, which holds any guard.
pub fn arguments_of_matches(input: ParseStream) -> syn::Result<(syn::Expr, syn::Pat)> {
    let value = input.parse()?;
    input.parse::<Token![,]>()?;
    let mut pat = syn::Pat::parse_multi_with_leading_vert(input)?;
    if let Some(if_token) = input.parse()? {
        pat = syn::Pat::Guard(syn::PatGuard {
            attrs: Vec::new(),
            pat: Box::new(pat),
            if_token,
            guard: input.parse()?,
        });
    }
    input.parse::<Option<Token![,]>>()?;
    Ok((value, pat))
}

/// The condition of an `assert!` without a message, as the user wrote it.
fn condition_text(call: &syn::Macro, test: &syn::Expr) -> String {
    let written = call.delimiter.span().join().source_text();
    let inner = written
        .as_deref()
        .and_then(|text| text.strip_prefix('(')?.strip_suffix(')'));
    match inner.filter(|text| !text.contains('$') && !text.contains("//")) {
        Some(text) => text
            .trim()
            .trim_end_matches(',')
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" "),
        None => map_tokens(test.to_token_stream(), &|token| match token {
            TokenTree::Ident(name) => written_name(&name).into(),
            token => token,
        })
        .to_string(),
    }
}
