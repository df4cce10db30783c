//! Parses blocks, statements, branches, loops and jumps. A block with items gets a scope of its
//! own.

use quote::ToTokens;

use sarek_core::ir::Unroll;

use super::Parser;
use super::expr::Parsed;
use crate::syntax::RawItem;
use crate::syntax::ast::{Arm, Expr, ExprKind, Let, Stmt};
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
            syn::Expr::Let(it) => {
                let value = self.boxed(&it.expr);
                let pat = self.refutable(&it.pat);
                (ExprKind::Let(pat, value), it.let_token.span)
            }
            syn::Expr::If(it) => {
                let branch =
                    |parser: &mut Self| (parser.boxed(&it.cond), parser.block(&it.then_branch));
                let (test, then) = self.scoped(branch);
                let otherwise = it.else_branch.as_ref().map(|(_, rest)| self.boxed(rest));
                let kind = ExprKind::If(test, Box::new(then), otherwise);
                (kind, it.if_token.span)
            }
            syn::Expr::Match(it) => {
                let value = self.boxed(&it.expr);
                let arms = it
                    .arms
                    .iter()
                    .map(|arm| self.arm(&arm.pat, |parser| parser.expr(&arm.body)));
                (ExprKind::Match(value, arms.collect()), it.match_token.span)
            }
            syn::Expr::Block(it) => self.scoped(|parser| {
                let label = parser.declare_label(it.label.as_ref(), false);
                let block = Box::new(parser.block(&it.block));
                let brace = it.block.brace_token.span.open();
                (ExprKind::Labelled(label, block), brace)
            }),
            syn::Expr::Loop(it) => self.scoped(|parser| {
                let label = parser.declare_label(it.label.as_ref(), true);
                let body = Box::new(parser.block(&it.body));
                (ExprKind::Loop(label, body), it.loop_token.span)
            }),
            syn::Expr::While(it) => self.scoped(|parser| {
                let label = parser.declare_label(it.label.as_ref(), true);
                let test = parser.boxed(&it.cond);
                let body = Box::new(parser.block(&it.body));
                (ExprKind::While(label, test, body), it.while_token.span)
            }),
            syn::Expr::ForLoop(it) => self.scoped(|parser| {
                let items = parser.boxed(&it.expr);
                let label = parser.declare_label(it.label.as_ref(), true);
                let pat = parser.irrefutable(&it.pat);
                let body = Box::new(parser.block(&it.body));
                (ExprKind::For(label, pat, items, body), it.for_token.span)
            }),
            syn::Expr::Break(it) => {
                let value = it.expr.as_ref().map(|value| self.boxed(value));
                let label = self.label(it.label.as_ref());
                let kind = label.map_or(ExprKind::Error, |label| ExprKind::Break(label, value));
                (kind, it.break_token.span)
            }
            syn::Expr::Continue(it) => {
                let label = self.label(it.label.as_ref());
                let kind = label.map_or(ExprKind::Error, ExprKind::Continue);
                (kind, it.continue_token.span)
            }
            syn::Expr::Return(it) => {
                let value = it.expr.as_ref().map(|value| self.boxed(value));
                (ExprKind::Return(value), it.return_token.span)
            }
            _ => return self.unsupported(expr),
        };
        (kind, span.into())
    }

    pub(super) fn arm(&mut self, pat: &syn::Pat, body: impl FnOnce(&mut Self) -> Expr) -> Arm {
        self.scoped(|parser| {
            let (pat, guard) = match pat {
                syn::Pat::Guard(guarded) => (&*guarded.pat, Some(&guarded.guard)),
                _ => (pat, None),
            };
            let pat = parser.refutable(pat);
            let guard = guard.map(|guard| parser.expr(guard));
            let body = body(parser);
            Arm { pat, guard, body }
        })
    }

    pub(super) fn block(&mut self, block: &syn::Block) -> Expr {
        let kind = self.scoped(|parser| {
            parser.declare_items(block);
            let mut stmts = Vec::new();
            let mut tail = None;
            for stmt in &block.stmts {
                stmts.extend(tail.take().map(Stmt::Expr));
                let (expr, semicolon) = match stmt {
                    syn::Stmt::Item(_) => continue,
                    syn::Stmt::Expr(syn::Expr::Verbatim(tokens), _) if tokens.is_empty() => {
                        continue;
                    }
                    syn::Stmt::Local(local) => {
                        stmts.push(parser.local(local));
                        continue;
                    }
                    syn::Stmt::Expr(expr, semicolon) => (parser.expr(expr), semicolon),
                    syn::Stmt::Macro(call) => (parser.macro_call(&call.mac), &call.semi_token),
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

    /// Enters a new scope, if the block has items.
    fn declare_items(&mut self, block: &syn::Block) {
        let mut items = Vec::new();
        for stmt in &block.stmts {
            if let syn::Stmt::Item(item) = stmt {
                items.extend(RawItem::split(item.to_token_stream()));
            }
        }
        let mut uses = Vec::new();
        for item in &items {
            self.refuse_hiding(item);
            if item.kind == DefKind::Use {
                uses.extend(syn::parse2(item.stream()));
            }
        }
        if !items.is_empty() {
            self.scope = self.db.declare_block(self.scope, items);
        }
        for declaration in &uses {
            self.name_imported_traits(declaration);
        }
    }

    fn local(&mut self, local: &syn::Local) -> Stmt {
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
        Stmt::Let(Box::new(Let {
            pat,
            ty,
            init,
            otherwise,
        }))
    }
}
