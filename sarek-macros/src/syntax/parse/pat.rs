//! Parses patterns, and declares the variables that they bind.
//!
//! A lone name is a variable or a constant, and only rustc's name resolution knows which. So `MAX`
//! is read as a constant and `max` as a variable, and the expansion has rustc confirm each
//! variable.

use super::Parser;
use super::names::look_up;
use crate::syntax::Site;
use crate::syntax::ast::{self, ExprKind, Pat, PatKind, Sequence, Var};

/// What the parts of one pattern share.
#[derive(Clone, Copy)]
struct PatContext {
    refutable: bool,
    /// Inside a later alternative of an or-pattern, where the first alternative's variables start
    /// among the visible ones. Every alternative binds those same variables.
    alternative_to: Option<usize>,
}

impl Parser<'_> {
    /// The pattern of a `let`, a `for` or a parameter, in which a lone name is a variable unless
    /// it is part of an or-pattern.
    pub(super) fn irrefutable(&mut self, pat: &syn::Pat) -> Pat {
        self.pat(
            pat,
            PatContext {
                refutable: false,
                alternative_to: None,
            },
        )
    }

    pub(super) fn refutable(&mut self, pat: &syn::Pat) -> Pat {
        self.pat(
            pat,
            PatContext {
                refutable: true,
                alternative_to: None,
            },
        )
    }

    fn pat(&mut self, pat: &syn::Pat, context: PatContext) -> Pat {
        let parsed = self.nested(pat, |parser| parser.pat_unlimited(pat, context));
        parsed.unwrap_or_else(|| self.make_pat(PatKind::Wild, proc_macro2::Span::call_site()))
    }

    fn pat_unlimited(&mut self, pat: &syn::Pat, context: PatContext) -> Pat {
        let (kind, site): (_, Site) = match pat {
            syn::Pat::Paren(inner) => return self.pat(&inner.pat, context),
            syn::Pat::Wild(wild) => (PatKind::Wild, wild.underscore_token.span.into()),
            syn::Pat::Rest(rest) => (PatKind::Wild, rest.dot2_token.spans[0].into()),
            syn::Pat::Ident(ident) => (self.name_pat(ident, context), ident.ident.span().into()),
            syn::Pat::Lit(lit) => self.value_pat(&syn::Expr::Lit(lit.clone())),
            syn::Pat::Path(path) => self.value_pat(&syn::Expr::Path(path.clone())),
            syn::Pat::Range(syn::PatRange {
                attrs: _,
                start,
                limits,
                end,
            }) => {
                let [low, high] =
                    [start, end].map(|bound| bound.as_ref().map(|bound| self.boxed(bound)));
                let inclusive = matches!(limits, syn::RangeLimits::Closed(_));
                (
                    PatKind::Range {
                        low,
                        high,
                        inclusive,
                    },
                    Site::of(limits),
                )
            }
            syn::Pat::Tuple(tuple) => (
                PatKind::Tuple(self.sequence(&tuple.elems, context)),
                tuple.paren_token.span.join().into(),
            ),
            syn::Pat::Slice(slice) => (
                PatKind::Slice(self.sequence(&slice.elems, context)),
                slice.bracket_token.span.join().into(),
            ),
            syn::Pat::TupleStruct(syn::PatTupleStruct {
                attrs: _,
                qself,
                path,
                paren_token: _,
                elems,
            }) => {
                let path = self.path(qself.as_ref(), path);
                let site = path.site();
                (
                    PatKind::TupleStruct(path, self.sequence(elems, context)),
                    site,
                )
            }
            syn::Pat::Struct(syn::PatStruct {
                attrs: _,
                qself,
                path,
                brace_token: _,
                fields,
                rest: _,
            }) => {
                let path = self.path(qself.as_ref(), path);
                let site = path.site();
                let fields = fields.iter().map(|field| {
                    self.attributes(&field.attrs);
                    (member_name(&field.member), self.pat(&field.pat, context))
                });
                (PatKind::Struct(path, fields.collect()), site)
            }
            syn::Pat::Reference(reference) => (
                PatKind::Ref(
                    reference.mutability.is_some(),
                    Box::new(self.pat(&reference.pat, context)),
                ),
                reference.and_token.span.into(),
            ),
            syn::Pat::Or(or) => {
                // Each alternative may fail, even if the whole cannot.
                let context = PatContext {
                    refutable: true,
                    ..context
                };
                let later = PatContext {
                    alternative_to: context.alternative_to.or(Some(self.visible_vars.len())),
                    ..context
                };
                let cases = or.cases.iter().enumerate();
                let cases: Vec<_> = cases
                    .map(|(at, case)| self.pat(case, if at == 0 { context } else { later }))
                    .collect();
                let site = cases[0].site;
                (PatKind::Or(cases), site)
            }
            _ => (
                PatKind::Wild,
                self.refuse(
                    pat,
                    "device code does not support this pattern; write it out in full",
                ),
            ),
        };
        self.make_pat(kind, site)
    }

    fn value_pat(&mut self, value: &syn::Expr) -> (PatKind, Site) {
        let value = self.boxed(value);
        let site = value.site;
        (PatKind::Value(value), site)
    }

    fn name_pat(&mut self, pat: &syn::PatIdent, context: PatContext) -> PatKind {
        let syn::PatIdent {
            attrs: _,
            by_ref,
            mutability,
            ident,
            subpat,
        } = pat;
        let name = ast::name(ident);
        // Only rustc knows whether a lone name is a constant. This goes by its case, and the
        // expansion has rustc confirm each name that was read as a variable.
        if by_ref.is_none() && mutability.is_none() && subpat.is_none() {
            let is_upper = name.starts_with(char::is_uppercase);
            if context.refutable && is_upper
                || self
                    .db
                    .may_name_constant(self.scope, &name, context.refutable || is_upper)
            {
                let path = self.path(None, &ident.clone().into());
                self.assumed.values.push(path.clone());
                return PatKind::Value(Box::new(self.make(ExprKind::Path(path), ident.span())));
            }
            if context.refutable {
                self.assumed.bindings.push((ident.clone(), self.scope));
            }
        }
        let var = context
            .alternative_to
            .and_then(|first| look_up(&self.visible_vars[first..], ident));
        let var = var.unwrap_or_else(|| {
            let var = self.vars.push(Var::new(
                name.clone(),
                mutability.is_some() && by_ref.is_none(),
            ));
            self.declare_var(name, ident.span(), var);
            var
        });
        PatKind::Bind {
            var,
            by_ref: by_ref.map(|_| mutability.is_some()),
            inner: subpat
                .as_ref()
                .map(|(_, inner)| Box::new(self.pat(inner, context))),
        }
    }

    fn sequence<'a>(
        &mut self,
        pats: impl IntoIterator<Item = &'a syn::Pat>,
        context: PatContext,
    ) -> Sequence {
        let mut sequence = Sequence::default();
        for pat in pats {
            let is_rest = match pat {
                syn::Pat::Ident(syn::PatIdent {
                    subpat: Some((_, inner)),
                    ..
                }) => matches!(**inner, syn::Pat::Rest(_)),
                _ => matches!(pat, syn::Pat::Rest(_)),
            };
            let pat = self.pat(pat, context);
            match is_rest {
                true => sequence.rest = Some(Box::new(pat)),
                false => sequence.push(pat),
            }
        }
        sequence
    }
}

pub(super) fn member_name(member: &syn::Member) -> ast::Name {
    match member {
        syn::Member::Named(ident) => ast::name(ident),
        syn::Member::Unnamed(index) => index.index.to_string().into(),
    }
}
