//! Parses patterns, and declares the variables that they bind.
//!
//! A lone name is a variable or a constant, and only rustc's name resolution knows which. So `MAX`
//! is read as a constant and `max` as a variable, and the expansion has rustc confirm each
//! variable.

use super::Parser;
use super::names::look_up;
use crate::syntax::Site;
use crate::syntax::ast::{self, ExprKind, Pat, PatKind, Sequence, Var};
use crate::syntax::macros::written_name;

/// What the parts of one pattern share.
#[derive(Clone, Copy, Default)]
struct PatContext {
    refutable: bool,
    /// Inside a later alternative of an or-pattern, where the first alternative's variables start
    /// among the visible ones. Every alternative binds those same variables.
    alternative_to: Option<usize>,
}

impl PatContext {
    fn refutable(mut self) -> Self {
        self.refutable = true;
        self
    }
}

impl Parser<'_> {
    /// The pattern of a `let`, a `for` or a parameter, in which a lone name is a variable unless
    /// it is part of an or-pattern.
    pub(super) fn irrefutable(&mut self, pat: &syn::Pat) -> Pat {
        self.pat(pat, PatContext::default())
    }

    pub(super) fn refutable(&mut self, pat: &syn::Pat) -> Pat {
        self.pat(pat, PatContext::default().refutable())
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
            syn::Pat::Range(it) => {
                let low = it.start.as_ref().map(|bound| self.boxed(bound));
                let high = it.end.as_ref().map(|bound| self.boxed(bound));
                let inclusive = matches!(it.limits, syn::RangeLimits::Closed(_));
                let range = PatKind::Range {
                    low,
                    high,
                    inclusive,
                };
                (range, Site::of(&it.limits))
            }
            syn::Pat::Tuple(it) => {
                let fields = self.sequence(&it.elems, context);
                (PatKind::Tuple(fields), it.paren_token.span.join().into())
            }
            syn::Pat::Slice(it) => {
                let items = self.sequence(&it.elems, context);
                (PatKind::Slice(items), it.bracket_token.span.join().into())
            }
            syn::Pat::TupleStruct(it) => {
                let path = self.path(it.qself.as_ref(), &it.path);
                let site = path.site();
                let fields = self.sequence(&it.elems, context);
                (PatKind::TupleStruct(path, fields), site)
            }
            syn::Pat::Struct(it) => {
                let path = self.path(it.qself.as_ref(), &it.path);
                let site = path.site();
                let fields = it
                    .fields
                    .iter()
                    .map(|field| (member_name(&field.member), self.pat(&field.pat, context)));
                (PatKind::Struct(path, fields.collect()), site)
            }
            syn::Pat::Reference(it) => {
                let inner = Box::new(self.pat(&it.pat, context));
                let site = it.and_token.span.into();
                (PatKind::Ref(it.mutability.is_some(), inner), site)
            }
            syn::Pat::Or(or) => {
                // Each alternative may fail, even if the whole cannot.
                let context = context.refutable();
                let later = PatContext {
                    alternative_to: context.alternative_to.or(Some(self.visible_vars.len())),
                    ..context
                };
                let cases = or.cases.iter().enumerate();
                let cases: Vec<_> = cases
                    .map(|(at, case)| self.pat(case, if at == 0 { context } else { later }))
                    .collect();
                if cases.iter().any(|case| case.vars() != cases[0].vars()) {
                    self.refuse(or, "each alternative must bind the same variables");
                }
                let site = cases[0].site;
                (PatKind::Or(cases), site)
            }
            _ => {
                let message = "device code does not support this pattern; write it out in full";
                (PatKind::Wild, self.refuse(pat, message))
            }
        };
        self.make_pat(kind, site)
    }

    fn value_pat(&mut self, value: &syn::Expr) -> (PatKind, Site) {
        let value = self.boxed(value);
        let site = value.site;
        (PatKind::Value(value), site)
    }

    fn name_pat(&mut self, pat: &syn::PatIdent, context: PatContext) -> PatKind {
        let ident = &pat.ident;
        let is_mutable = pat.mutability.is_some();
        let written = written_name(ident);
        let name = ast::name(&written);
        // Only rustc knows whether a lone name is a constant. This goes by its case, and the
        // expansion has rustc confirm each name that was read as a variable.
        if pat.by_ref.is_none() && !is_mutable && pat.subpat.is_none() {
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
                self.assumed.bindings.push((written, self.scope));
            }
        }
        let var = context
            .alternative_to
            .and_then(|first| look_up(&self.visible_vars[first..], ident));
        let var = var.unwrap_or_else(|| {
            let var = Var::new(name, is_mutable && pat.by_ref.is_none());
            let var = self.vars.push(var);
            self.declare_var(ast::name(ident), ident.span(), var);
            var
        });
        let by_ref = pat.by_ref.map(|_| is_mutable);
        let inner = pat.subpat.as_ref();
        let inner = inner.map(|(_, inner)| Box::new(self.pat(inner, context)));
        PatKind::Bind { var, by_ref, inner }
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
            if is_rest {
                sequence.rest = Some(Box::new(pat))
            } else {
                sequence.push(pat)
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
