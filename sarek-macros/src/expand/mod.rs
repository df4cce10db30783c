//! Drives an attribute from its tokens to its expansion.
//!
//! Never knows how anything is parsed, inferred, lowered or emitted.

mod assumptions;
mod confirm;
mod device;
mod embed;
mod errors;
mod hiding;
mod identity;
mod kernel;
mod launch;

use proc_macro_crate::FoundCrate;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use crate::diagnostic::Diagnostic;
use crate::link::{Home, Marked, Request};
use crate::parse::{self, skim::Kind};

/// The first round: what `#[kernel]` or `#[device]` itself expands to.
pub fn attribute(marked: Marked, arguments: TokenStream, item: TokenStream) -> TokenStream {
    let item = match parse::prepare(item) {
        Ok(item) => item,
        Err(error) => return error.to_compile_error(),
    };
    let request = Request {
        marked,
        arguments,
        item,
        answers: Vec::new(),
    };
    let expansion = match marked {
        Marked::Kernel => kernel::start(&request),
        Marked::Device | Marked::Module => device::start(&request),
    };
    expansion.unwrap_or_else(|error| Diagnostic::from(error).to_compile_error())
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
    let expansion = match request.marked {
        Marked::Kernel => kernel::resume(&request),
        Marked::Device | Marked::Module => Ok(device::resume(&request)),
    };
    expansion.unwrap_or_else(|error| Diagnostic::from(error).to_compile_error())
}

/// The name of the `sarek` crate, which the user's manifest may have changed.
pub fn sarek_name() -> String {
    match proc_macro_crate::crate_name("sarek") {
        Ok(FoundCrate::Name(name)) => name,
        Ok(FoundCrate::Itself) | Err(_) => "sarek".into(),
    }
}

/// The path of that crate.
pub fn sarek() -> TokenStream {
    let name = Ident::new(&sarek_name(), Span::call_site());
    quote!(::#name)
}

/// An error for each of Sarek's attributes that stands where it has no meaning.
fn misplaced_attributes(item: &TokenStream) -> TokenStream {
    let errors = parse::unroll::misplaced(item);
    errors.iter().map(Diagnostic::to_compile_error).collect()
}

/// Links the unit and checks its types. `Err` holds the calls that must answer first.
fn check(home: &mut Home, request: &Request) -> Result<(), TokenStream> {
    let wanted = home.link(request);
    let program = &home.program;
    for def in program.contents(home.unit) {
        if let Some(error) = program
            .def(def)
            .raw
            .as_ref()
            .and_then(parse::attribute_macro)
        {
            program.report(error);
        }
    }
    if program.has_errors() {
        return Ok(());
    } else if !wanted.is_empty() {
        return Err(request.ask(&wanted));
    }
    for def in program.contents(home.unit) {
        program.bounds(def);
        match program.def(def).kind {
            Kind::Adt => drop(program.fields(def)),
            Kind::Impl => drop(program.implemented(def)),
            // An unnamed constant's type comes from where it is used.
            Kind::Fn | Kind::Const if program.def(def).raw.is_some() => drop(program.typed(def)),
            _ => {}
        }
    }
    Ok(())
}
