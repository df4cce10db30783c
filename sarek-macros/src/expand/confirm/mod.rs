//! Has rustc confirm each choice that method lookup and the trait solver made.
//!
//! A macro sees only device code, while rustc sees every `impl`, import and visibility. So the
//! expansion holds code that compiles only if rustc agrees. rustc could differ in these ways:
//!
//! | rustc could | Confirmed in |
//! |---|---|
//! | find a method at an earlier step of the receiver's adjustment | [`steps`] |
//! | prefer an inherent member to the trait's | [`inherent`] |
//! | find that the member's `impl` does not apply, or its trait is not in scope | [`twins`], [`scope`] |
//! | find that the member or a field is private | [`privacy`] |
//! | give a literal another type, since it has more `impl`s to choose from | [`literals`] |
//! | decide a trait bound otherwise | [`bounds`] |
//!
//! A check is either an item beside the unit, which names types through [`registry`], or an edit in a
//! copy of the body that never runs ([`edits`], [`copies`]). What neither can express is refused.
//! `docs/architecture.md` has the argument for soundness.

mod bounds;
pub mod copies;
mod edits;
mod inherent;
mod literals;
mod privacy;
mod registry;
mod scope;
mod steps;
mod twins;

use std::collections::BTreeMap;

use proc_macro2::{Span, TokenStream};
use quote::quote;

use crate::ast::{Expr, ExprKind};
use crate::infer::{Lookup, Typed};
use crate::link::{Home, Request};
use crate::parse::skim::Kind;
use crate::resolve::{DefId, Program};
use edits::{Edit, Edits, Token};
pub use registry::own_types;

/// The checks for one unit.
pub struct Confirmation {
    /// Items that stand where the unit's items do.
    pub items: TokenStream,
    /// The request with every edit made, if there is any.
    pub edited: Option<Request>,
}

/// Works out the checks, and reports each choice that rustc cannot be made to confirm.
///
/// `declare` must declare a request's unit in the way that `home`'s was declared.
pub fn confirm(
    home: &Home,
    request: &Request,
    declare: impl FnOnce(&Request) -> Option<Home>,
) -> Confirmation {
    let program = &home.program;
    let mut checks = Checks {
        program,
        items: BTreeMap::new(),
        edits: Edits::default(),
    };
    for owner in program.contents(home.unit) {
        if let Some(typed) = program
            .has_body(owner)
            .then(|| program.typed(owner))
            .flatten()
        {
            checks.body(owner, &typed);
        }
    }
    for goal in program.queries.unconfirmed.take() {
        checks.add(bounds::holds(program, &goal));
    }
    let checks_in_order = checks.items.into_values();
    let definitions = [
        registry::entries(home),
        privacy::markers(home),
        inherent::reservations(home),
    ];
    let allow = allow_lints();
    Confirmation {
        items: quote! {
            #allow
            const _: () = {
                #(#definitions)*
                fn checks() { #(#checks_in_order)* }
            };
        },
        edited: checks.edits.apply(home, request, declare),
    }
}

struct Checks<'p> {
    program: &'p Program,
    /// Statements, by their text, so that each is written once.
    items: BTreeMap<String, TokenStream>,
    edits: Edits,
}

impl Checks<'_> {
    fn add(&mut self, checks: impl IntoIterator<Item = TokenStream>) {
        for check in checks {
            self.items.entry(check.to_string()).or_insert(check);
        }
    }

    fn body(&mut self, owner: DefId, typed: &Typed) {
        let (program, def) = (self.program, self.program.def(owner));
        let is_const =
            def.kind == Kind::Const || def.raw.as_ref().is_some_and(|raw| raw.is_const_fn());
        self.expr(owner, typed, &typed.body().value, is_const);
        for (position, lookup) in &typed.path_lookups {
            self.lookup(owner, lookup);
            if let Some(twin) = twins::name_for(program, lookup) {
                let token = Token::Path(*position);
                self.edits
                    .add(owner, token, Edit::Name(lookup.name.clone(), quote!(#twin)));
            }
        }
        for (ty, site) in &typed.not_copy {
            self.add(bounds::is_not_copy(program, ty, *site));
        }
    }

    fn expr(&mut self, owner: DefId, typed: &Typed, expr: &Expr, is_const: bool) {
        let program = self.program;
        let is_const = match expr.kind {
            ExprKind::Closure(_) => false,
            _ => is_const || typed.body().const_blocks.contains(&expr.id),
        };
        match &expr.kind {
            // A constant can call no trait's method, so there an inherent method has no rival.
            ExprKind::Method(receiver, ..) if !is_const => {
                let lookup = &typed.method_lookups[&expr.id];
                self.lookup(owner, lookup);
                let probe = steps::probe(program, lookup, &typed.nodes[receiver.id].ty);
                let twin = twins::name_for(program, lookup);
                if probe.is_some() || twin.is_some() {
                    let name = twin.unwrap_or(lookup.name.clone());
                    let edit = Edit::Name(lookup.name.clone(), quote!(#probe #name));
                    self.edits.add(owner, Token::Method(expr.id), edit);
                }
            }
            ExprKind::Field(base, name) => {
                let ty = &typed.nodes[base.id].ty;
                self.add(privacy::field(program, owner, ty, name, expr.site.end));
            }
            ExprKind::Index(base, index) => {
                let [base, index] = [base, index].map(|operand| &typed.nodes[operand.id]);
                self.add(bounds::references_lack_index(
                    program, base, &index.ty, expr.site,
                ));
            }
            ExprKind::Lit(literal) if typed.doubted_literals.contains(&expr.id) => {
                if let Some(edit) = literals::edit(literal, &typed.nodes[expr.id].ty, expr.site) {
                    self.edits.add(owner, Token::Literal(expr.id), edit);
                }
            }
            _ => {}
        }
        for child in expr.children() {
            self.expr(owner, typed, child, is_const);
        }
    }

    fn lookup(&mut self, owner: DefId, lookup: &Lookup) {
        let program = self.program;
        self.add(inherent::check(program, lookup));
        self.add(scope::check(program, lookup));
        self.add(privacy::member(program, owner, lookup));
    }
}

/// Refuses a call that rustc cannot be made to confirm, and says how to write it.
fn refuse(program: &Program, lookup: &Lookup, why: &str) {
    let message = format!(
        "{why}; write `{}` instead",
        program.qualified(lookup.member)
    );
    program.error(lookup.name.span(), message);
}

/// A span that errors show at the user's token, and that lints take for a macro's.
fn generated_at(span: Span) -> Span {
    span.resolved_at(Span::call_site())
}

/// The path of `sarek::__private::confirm`, which holds what the checks are made of.
fn parts(span: Span) -> TokenStream {
    let sarek = super::sarek();
    let path = quote!(#sarek::__private::confirm)
        .into_iter()
        .map(|mut token| {
            token.set_span(span);
            token
        });
    path.collect()
}

/// The user's own code gets the lints. Its copies and the checks get none.
fn allow_lints() -> TokenStream {
    quote! {
        #[allow(
            unused, deprecated, nonstandard_style, non_local_definitions, overflowing_literals,
            private_interfaces, private_bounds, refining_impl_trait, unfulfilled_lint_expectations,
            unreachable_pub, unstable_name_collisions, unused_qualifications,
            clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction
        )]
    }
}
