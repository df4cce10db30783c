//! Drives an attribute from its tokens to its expansion.
//!
//! The first rounds expand the user's macros (`stages`). Each later round links the unit and checks its
//! types. If some macro or path has yet to answer, the round ends in a callback, and [`resume`] starts
//! the next. The last round writes:
//!
//! | What | Where |
//! |---|---|
//! | a kernel's `launch`, and its code for each back end | `kernel`, `launch`, `embed` |
//! | a device item's callback macro, and its `Element` or `Argument` | `device`, `element`, `host` |
//! | the checks by which rustc confirms what the macro assumed | `assumptions`, `identity`, `hiding`, `confirm` |
//! | the errors | `errors` |

mod assumptions;
mod confirm;
mod device;
mod element;
mod embed;
mod errors;
mod hiding;
mod host;
mod identity;
mod kernel;
mod launch;
mod stages;

use proc_macro2::{Span, TokenStream};

use crate::ids::DefId;
use crate::link::{LocalUnit, Request, Stage, UnitKind, sarek};
use crate::syntax::{self, DefKind, Diagnostic};
use crate::typeck::{Ty, TyCtxt};

/// The first round: what `#[kernel]` or `#[device]` itself expands to.
pub fn attribute(kind: UnitKind, arguments: TokenStream, item: TokenStream) -> TokenStream {
    let item = match syntax::prepare(item) {
        Ok(item) => item,
        Err(error) => return error.to_compile_error(),
    };
    let request = Request::new(kind, Stage::Expanding(0), arguments, item);
    match kind {
        UnitKind::Kernel => round(&request),
        UnitKind::Device | UnitKind::Module => device::start(&request),
    }
}

/// A later round, once some paths have answered.
pub fn resume(tokens: TokenStream) -> TokenStream {
    let Some(request) = Request::resume(tokens) else {
        return Diagnostic::new(
            Span::call_site(),
            "only Sarek's own attributes call this macro",
        )
        .to_compile_error();
    };
    round(&request)
}

fn round(request: &Request) -> TokenStream {
    let expansion = match (request.kind, request.stage) {
        (UnitKind::Kernel, Stage::Linking) => kernel::resume(request),
        (UnitKind::Kernel, _) => stages::expand_kernel(request),
        (_, Stage::Expanding(written)) => Ok(stages::expand_device(request, written)),
        (_, Stage::Joining) => Ok(stages::join(request)),
        (_, Stage::Linking) => Ok(device::resume(request)),
    };
    expansion.unwrap_or_else(|error| Diagnostic::from(error).to_compile_error())
}

/// An error for each of Sarek's attributes that stands where it has no meaning.
fn misplaced_attributes(item: &TokenStream) -> TokenStream {
    let errors = syntax::unroll::misplaced(item);
    errors.iter().map(Diagnostic::to_compile_error).collect()
}

/// Links the unit and checks its types. `Err` holds the calls that must answer first.
fn check(local: &mut LocalUnit, request: &Request) -> Result<(), TokenStream> {
    let wanted = local.link(request);
    let tcx = &local.tcx;
    for def in tcx.contents(local.unit) {
        if let Some(Err(error)) = tcx.def(def).raw.as_ref().map(syntax::helper_attributes) {
            tcx.report(error);
        }
    }
    if tcx.has_errors() {
        return Ok(());
    } else if !wanted.is_empty() {
        return Err(request.ask(&wanted));
    }
    for def in tcx.contents(local.unit) {
        tcx.bounds(def);
        match tcx.def(def).kind {
            DefKind::Adt => drop(tcx.fields(def)),
            DefKind::Impl => drop(tcx.impl_trait_ref(def)),
            DefKind::Alias if tcx.is_block_local(def) => refuse_escaping_type(tcx, def),
            // An anonymous constant's type comes from where it is used.
            DefKind::Fn | DefKind::Const if tcx.def(def).raw.is_some() => drop(tcx.typeck(def)),
            _ => {}
        }
    }
    let traits = tcx.has_errors().then(|| local.wanted_traits(request));
    match traits.filter(|traits| !traits.is_empty()) {
        Some(traits) => Err(request.ask(&traits)),
        None => Ok(()),
    }
}

/// Refuses an associated type through which the host could name a body's own type. Sarek takes all
/// the `impl`s of such a type to be in that body.
fn refuse_escaping_type(tcx: &TyCtxt, alias: DefId) {
    let def = tcx.def(alias);
    let parent = def.parent.filter(|_| !def.is_anonymous());
    let Some(header) = parent.and_then(|parent| tcx.impl_trait_ref(parent)) else {
        return;
    };
    let is_own =
        |ty: &Ty| ty.mentions(&|head| head.adt().is_some_and(|adt| tcx.is_block_local(adt)));
    if !tcx.is_block_local(header.item)
        && !header.args.iter().any(is_own)
        && is_own(&tcx.type_of(alias))
    {
        let message = "this lets code outside the body name a type that the body declares; declare the type outside the body";
        tcx.error(def.site(), message);
    }
}
