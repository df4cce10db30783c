//! Method confirmation: has rustc check each choice that method lookup and the trait solver made.
//!
//! A macro sees only device code, while rustc sees every `impl`, import and visibility. So this is
//! *translation validation*: instead of trusting its own lookup, the macro emits code that compiles
//! only if rustc would choose the same.
//!
//! # Example
//!
//! Say that lookup picks `Shape::area` for `square.area()`, at the autoref step `&Square`. rustc
//! takes the first applicable candidate, inherent ones first, so it picks the same method if all of
//! these hold:
//!
//! | Claim | Checked in |
//! |---|---|
//! | no `area` applies at an earlier step, here `Square` by value | [`autoderef`] |
//! | no inherent `Square::area` beats the trait's | [`inherent`] |
//! | `Shape` is in scope, and its `impl` applies | [`proxies`], or for the library's traits [`scope`] |
//!
//! A pick of an inherent method, like a use of a field, also needs it to be visible ([`privacy`]).
//! A path such as `Square::area` is the same with a single step. A check that cannot fail is left
//! out.
//!
//! # Soundness
//!
//! By induction over a body in inference order: if the types agree with rustc's up to a call, the
//! checks make the callee agree, and so does the type of its result. Operators, `for` and
//! `Trait::method` name their trait, so by coherence equal types give the same `impl`. That leaves
//! a type that was inferred from the only known `impl` ([`literals`]), and a bound that the solver
//! could not decide ([`bounds`]).
//!
//! A check is either an item beside the unit, which names types through [`registry`], or an edit in
//! a copy of the body that never runs ([`edits`], [`copies`]). What neither can express is refused.

mod autoderef;
mod bounds;
pub mod copies;
mod edits;
mod inherent;
mod layouts;
mod literals;
mod privacy;
mod proxies;
mod registry;
mod scope;

use std::collections::BTreeMap;

use proc_macro2::{Span, TokenStream};
use quote::quote;

use crate::ids::DefId;
use crate::link::{LocalUnit, Request};
use crate::syntax::DefKind;
use crate::syntax::ast::{Expr, ExprKind};
use crate::typeck::{Pick, Resolution, TyCtxt, TypeckResults};
use edits::{Edit, Edits, Token};
pub use registry::own_types;
pub use scope::with_imports;

/// The checks for one unit.
pub struct Confirmation {
    /// Items that stand where the unit's items do.
    pub items: TokenStream,
    /// The request with every edit made, if there is any.
    pub edited: Option<Request>,
}

/// Works out the checks, and reports each choice that rustc cannot be made to confirm.
///
/// `declare` must declare a request's unit in the way that `local`'s was declared.
pub fn confirm(
    local: &LocalUnit,
    request: &Request,
    declare: impl FnOnce(&Request) -> Option<LocalUnit>,
) -> Confirmation {
    let tcx = &local.tcx;
    let mut checks = Checks {
        tcx,
        items: BTreeMap::new(),
        edits: Edits::default(),
    };
    for owner in tcx.contents(local.unit) {
        if let Some(typed) = tcx.has_body(owner).then(|| tcx.typeck(owner)).flatten() {
            checks.body(owner, &typed);
        }
    }
    for goal in tcx.queries.unconfirmed.take() {
        checks.add(bounds::holds(tcx, &goal));
    }
    for assumed in tcx.queries.assumed_layouts.take() {
        checks.add(layouts::check(tcx, &assumed));
    }
    let checks_in_order = checks.items.into_values();
    let definitions = [
        registry::entries(local),
        privacy::markers(local),
        inherent::reservations(local),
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
        edited: checks.edits.apply(local, request, declare),
    }
}

struct Checks<'p> {
    tcx: &'p TyCtxt,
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

    fn body(&mut self, owner: DefId, typed: &TypeckResults) {
        let tcx = self.tcx;
        let def = self.tcx.def(owner);
        let is_const =
            def.kind == DefKind::Const || def.raw.as_ref().is_some_and(|raw| raw.is_const_fn());
        self.expr(owner, typed, &typed.body().value, is_const);
        for (position, pick) in &typed.path_picks {
            self.pick(owner, pick);
            if let Some(proxy) = proxies::name_for(tcx, pick) {
                let token = Token::Path(*position);
                self.edits
                    .add(owner, token, Edit::Name(pick.name.clone(), quote!(#proxy)));
            }
        }
        for (ty, site) in &typed.not_indexed {
            self.add(bounds::lacks_index(tcx, ty, *site));
        }
        for (ty, site) in &typed.not_copy {
            self.add(bounds::is_not_copy(tcx, ty, *site));
        }
    }

    fn expr(&mut self, owner: DefId, typed: &TypeckResults, expr: &Expr, is_const: bool) {
        let tcx = self.tcx;
        let is_const = match expr.kind {
            ExprKind::Closure(_) => false,
            _ => is_const || typed.body().const_blocks.contains(&expr.id),
        };
        match &expr.kind {
            // A constant can call no trait's method, so there an inherent method has no rival.
            ExprKind::Method(receiver, ..) if !is_const => {
                let pick = &typed.method_picks[&expr.id];
                self.pick(owner, pick);
                let probe = autoderef::probe(tcx, pick, &typed.nodes[receiver.id].ty);
                let proxy = proxies::name_for(tcx, pick);
                if probe.is_some() || proxy.is_some() {
                    let name = proxy.unwrap_or(pick.name.clone());
                    let edit = Edit::Name(pick.name.clone(), quote!(#probe #name));
                    self.edits.add(owner, Token::Method(expr.id), edit);
                }
            }
            ExprKind::Field(_, name) => {
                if let Resolution::Field(_, Some(def)) = typed.nodes[expr.id].resolution {
                    self.add(privacy::field(tcx, owner, def, name, expr.site.end));
                }
            }
            ExprKind::Index(base, index) => {
                let [base, index] = [base, index].map(|operand| &typed.nodes[operand.id]);
                self.add(bounds::references_lack_index(
                    tcx, base, &index.ty, expr.site,
                ));
            }
            // Before 2021 a closure captures whole variables, and a clone of it calls their `clone`.
            ExprKind::Closure(_) if typed.splits_variable(tcx, expr.id) => {
                self.add([super::assumptions::edition(expr.site.start)]);
            }
            ExprKind::Lit(literal) if typed.unconfirmed_literals.contains(&expr.id) => {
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

    fn pick(&mut self, owner: DefId, pick: &Pick) {
        let tcx = self.tcx;
        self.add(inherent::check(tcx, pick));
        self.add(scope::check(tcx, pick));
        self.add(privacy::member(tcx, owner, pick));
    }
}

/// Refuses a call that rustc cannot be made to confirm, and says how to write it.
fn refuse(tcx: &TyCtxt, pick: &Pick, why: &str) {
    let message = format!("{why}; write `{}` instead", tcx.qualified(pick.member));
    tcx.error(pick.name.span(), message);
}

/// A span that errors show at the user's token, and that lints take for a macro's.
fn generated_at(span: Span) -> Span {
    span.resolved_at(Span::call_site())
}

/// The path of `sarek::__private::confirm`, which holds what the checks are made of.
fn support(span: Span) -> TokenStream {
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
