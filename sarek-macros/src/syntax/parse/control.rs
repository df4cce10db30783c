//! Parses blocks, statements, branches, loops and jumps. A block with items gets a scope of its
//! own.

use quote::ToTokens;

use sarek_core::ir::Unroll;

use super::Parser;
use super::expr::Parsed;
use crate::syntax::RawItem;
use crate::syntax::ast::{Arm, Expr, ExprKind, Stmt};
use crate::syntax::{DefKind, Site};

/// The greatest count that `#[unroll(N)]` takes.
const MAX_COUNT: u32 = 1024;

impl Parser<'_> {
    /// Notes how `attrs` ask for `expr` to be unrolled, if it is a loop.
    pub(super) fn unrolling(&mut self, attrs: &[syn::Attribute], expr: &Expr) {
        let (ExprKind::Loop(label, ..) | ExprKind::While(label, ..) | ExprKind::For(label, ..)) =
            expr.kind
        else {
            return;
        };
        for attr in attrs.iter().filter(|attr| attr.path().is_ident("unroll")) {
            let count = || attr.parse_args::<syn::LitInt>()?.base10_parse();
            let unroll = match (&attr.meta, count()) {
                (syn::Meta::Path(_), _) => Unroll::Full,
                (_, Ok(count @ 1..=MAX_COUNT)) => Unroll::By(count),
                _ => {
                    let message = format!(
                        "write `#[unroll]`, or `#[unroll(N)]` with a literal from 1 to {MAX_COUNT}"
                    );
                    self.refuse(attr, &message);
                    continue;
                }
            };
            if self
                .unrolled
                .insert(label, (unroll, Site::of(attr)))
                .is_some()
            {
                self.refuse(attr, "a loop takes one `#[unroll]`");
            }
        }
    }

    pub(super) fn control(&mut self, expr: &syn::Expr) -> Parsed {
        let (kind, span) = match expr {
            syn::Expr::Let(syn::ExprLet {
                attrs: _,
                let_token,
                pat,
                eq_token: _,
                expr,
            }) => {
                let value = self.boxed(expr);
                (ExprKind::Let(self.refutable(pat), value), let_token.span)
            }
            syn::Expr::If(syn::ExprIf {
                attrs: _,
                if_token,
                cond,
                then_branch,
                else_branch,
            }) => {
                let (test, then) =
                    self.scoped(|parser| (parser.boxed(cond), parser.block(then_branch)));
                let otherwise = else_branch.as_ref().map(|(_, branch)| self.boxed(branch));
                (ExprKind::If(test, Box::new(then), otherwise), if_token.span)
            }
            syn::Expr::Match(syn::ExprMatch {
                attrs: _,
                match_token,
                expr,
                brace_token: _,
                arms,
            }) => {
                let value = self.boxed(expr);
                let arms = arms.iter().map(
                    |syn::Arm {
                         attrs,
                         pat,
                         fat_arrow_token: _,
                         body,
                         comma: _,
                     }| {
                        self.attributes(attrs);
                        self.arm(pat, |parser| parser.expr(body))
                    },
                );
                (ExprKind::Match(value, arms.collect()), match_token.span)
            }
            syn::Expr::Block(syn::ExprBlock {
                attrs: _,
                label,
                block,
            }) => self.scoped(|parser| {
                let label = parser.declare_label(label.as_ref(), false);
                (
                    ExprKind::Labelled(label, Box::new(parser.block(block))),
                    block.brace_token.span.open(),
                )
            }),
            syn::Expr::Loop(syn::ExprLoop {
                attrs: _,
                label,
                loop_token,
                body,
            }) => self.scoped(|parser| {
                let label = parser.declare_label(label.as_ref(), true);
                (
                    ExprKind::Loop(label, Box::new(parser.block(body))),
                    loop_token.span,
                )
            }),
            syn::Expr::While(syn::ExprWhile {
                attrs: _,
                label,
                while_token,
                cond,
                body,
            }) => self.scoped(|parser| {
                let label = parser.declare_label(label.as_ref(), true);
                (
                    ExprKind::While(label, parser.boxed(cond), Box::new(parser.block(body))),
                    while_token.span,
                )
            }),
            syn::Expr::ForLoop(syn::ExprForLoop {
                attrs: _,
                label,
                for_token,
                pat,
                in_token: _,
                expr,
                body,
            }) => self.scoped(|parser| {
                let items = parser.boxed(expr);
                let label = parser.declare_label(label.as_ref(), true);
                (
                    ExprKind::For(
                        label,
                        parser.irrefutable(pat),
                        items,
                        Box::new(parser.block(body)),
                    ),
                    for_token.span,
                )
            }),
            syn::Expr::Break(syn::ExprBreak {
                attrs: _,
                break_token,
                label,
                expr,
            }) => {
                let value = expr.as_ref().map(|value| self.boxed(value));
                (
                    self.label(label.as_ref())
                        .map_or(ExprKind::Error, |label| ExprKind::Break(label, value)),
                    break_token.span,
                )
            }
            syn::Expr::Continue(syn::ExprContinue {
                attrs: _,
                continue_token,
                label,
            }) => (
                self.label(label.as_ref())
                    .map_or(ExprKind::Error, ExprKind::Continue),
                continue_token.span,
            ),
            syn::Expr::Return(syn::ExprReturn {
                attrs: _,
                return_token,
                expr,
            }) => (
                ExprKind::Return(expr.as_ref().map(|value| self.boxed(value))),
                return_token.span,
            ),
            _ => return self.unsupported(expr),
        };
        (kind, span.into())
    }

    pub(super) fn arm(&mut self, pat: &syn::Pat, body: impl FnOnce(&mut Self) -> Expr) -> Arm {
        self.scoped(|parser| {
            let (pat, guard) = match pat {
                syn::Pat::Guard(guarded) => (
                    parser.refutable(&guarded.pat),
                    Some(parser.expr(&guarded.guard)),
                ),
                _ => (parser.refutable(pat), None),
            };
            Arm {
                pat,
                guard,
                body: body(parser),
            }
        })
    }

    pub(super) fn block(&mut self, block: &syn::Block) -> Expr {
        let kind = self.scoped(|parser| {
            let items = block
                .stmts
                .iter()
                .filter(|stmt| matches!(stmt, syn::Stmt::Item(_)));
            let items: Vec<_> = items
                .flat_map(|item| RawItem::split(item.to_token_stream()))
                .collect();
            if !items.is_empty() {
                items.iter().for_each(|item| parser.refuse_hiding(item));
                let uses = items.iter().filter(|item| item.kind == DefKind::Use);
                let uses: Vec<_> = uses
                    .filter_map(|item| syn::parse2(item.stream()).ok())
                    .collect();
                parser.scope = parser.db.declare_block(parser.scope, items);
                uses.iter()
                    .for_each(|item| parser.name_imported_traits(item));
            }
            let (mut stmts, mut tail) = (Vec::new(), None);
            for stmt in &block.stmts {
                stmts.extend(tail.take().map(Stmt::Expr));
                let (expr, semicolon) = match stmt {
                    syn::Stmt::Item(_) => continue,
                    syn::Stmt::Local(local) => {
                        stmts.push(parser.local(local));
                        continue;
                    }
                    syn::Stmt::Expr(expr, semicolon) => (parser.expr(expr), semicolon),
                    syn::Stmt::Macro(syn::StmtMacro {
                        attrs,
                        mac,
                        semi_token,
                    }) => {
                        parser.attributes(attrs);
                        (parser.macro_call(mac), semi_token)
                    }
                };
                match semicolon {
                    Some(_) => stmts.push(Stmt::Expr(expr)),
                    None => tail = Some(expr),
                }
            }
            ExprKind::Block(stmts, tail.map(Box::new))
        });
        self.make(kind, block.brace_token.span.join())
    }

    fn local(&mut self, local: &syn::Local) -> Stmt {
        self.attributes(&local.attrs);
        let init = local.init.as_ref().map(|init| self.boxed(&init.expr));
        let otherwise = local.init.as_ref().and_then(|init| init.diverge.as_ref());
        let otherwise = otherwise.map(|(_, block)| self.boxed(block));
        let (pat, ty) = match &local.pat {
            syn::Pat::Type(typed) => (&*typed.pat, Some(self.ty(&typed.ty))),
            pat => (pat, None),
        };
        let pat = if otherwise.is_some() {
            self.refutable(pat)
        } else {
            self.irrefutable(pat)
        };
        Stmt::Let {
            pat,
            ty,
            init,
            otherwise,
        }
    }
}
