//! Writes the macro calls that carry a [`Request`] from one round of expansion to the next.
//!
//! A device item's macro takes `{next} rest...`, and expands to `next! { rest... [answer] }`. So
//! one chain of calls asks about many paths, and takes one level of rustc's recursion limit for
//! each:
//!
//! ```text
//! f! { {g} {resume} state }   =>   g! { {resume} state [f] }   =>   resume! { state [f] [g] }
//! ```

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{format_ident, quote};

use super::payload::{Answer, group, text};
use super::{Export, Payload, sarek};
use crate::syntax::{Diagnostic, ModPath, Site};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitKind {
    Kernel,
    Device,
    /// The contents of a `#[device] mod`.
    Module,
}

/// What an attribute marks, and what has been learnt for it so far.
pub struct Request {
    pub kind: UnitKind,
    pub arguments: TokenStream,
    pub item: TokenStream,
    /// Each path that has been asked about, with its macro's answer.
    pub answers: Vec<(String, Group)>,
}

impl Request {
    /// Reads what [`Request::ask`] wrote, and the answers that have been added to it.
    pub fn resume(tokens: TokenStream) -> Option<Self> {
        let tokens: Vec<_> = tokens.into_iter().collect();
        let [
            TokenTree::Ident(kind),
            TokenTree::Group(arguments),
            TokenTree::Group(item),
            keys,
            answers @ ..,
        ] = &tokens[..]
        else {
            return None;
        };
        let keys = text(keys);
        let keys = keys.split(' ').map(String::from);
        Some(Self {
            kind: [UnitKind::Kernel, UnitKind::Device, UnitKind::Module]
                .into_iter()
                .find(|known| *kind == format!("{known:?}"))?,
            arguments: arguments.stream(),
            item: item.stream(),
            answers: keys.zip(answers.iter().filter_map(group)).collect(),
        })
    }

    /// Items that call the macro of each of `paths`, and then come back to us.
    pub fn ask(&self, paths: &[ModPath]) -> TokenStream {
        let sarek = sarek();
        let arguments = &self.arguments;
        let item = &self.item;
        let asked = self.answers.iter().map(|(key, _)| key.clone());
        let keys = Vec::from_iter(asked.chain(paths.iter().map(ModPath::key))).join(" ");
        let answers = self.answers.iter().map(|(_, answer)| answer);
        let kind = format_ident!("{}", format!("{:?}", self.kind));
        let state =
            quote!({ #sarek::__private::resume } #kind (#arguments) (#item) #keys #(#answers)*);
        if self.kind == UnitKind::Kernel {
            return with_fallbacks(paths, |names| chain(names, &state));
        }
        // A macro cannot leave a block, so here the test for a macro only gives the message.
        let messages = with_fallbacks(paths, |names| {
            let tests = names.iter().zip(paths).map(|(name, path)| {
                let error = Diagnostic::new(Site::of(path), super::not_device_code(path))
                    .to_compile_error();
                quote!(#name! { { #sarek::__private::unless_answered } (#error) })
            });
            tests.collect()
        });
        let chain = chain(paths, &state);
        quote!(#chain #messages)
    }
}

fn chain(macros: &[impl quote::ToTokens], state: &TokenStream) -> TokenStream {
    let first = macros.first();
    let rest = macros.iter().skip(1);
    quote!(#first! { #({ #rest })* #state })
}

/// Runs `calls` on a name for each route: for its macro, or else for one that answers `[]`.
fn with_fallbacks(paths: &[ModPath], calls: impl FnOnce(&[Ident]) -> TokenStream) -> TokenStream {
    let names: Vec<_> = (0..paths.len())
        .map(|at| format_ident!("__sarek_{at}"))
        .collect();
    let sarek = sarek();
    let calls = calls(&names);
    // Without the innermost braces, rustc's import resolution waits for the call, and it for them.
    quote! {
        #[allow(unused_imports, deprecated)]
        const _: () = {
            #(use #sarek::__private::no_answer as #names;)*
            {
                #(use #paths as #names;)*
                { #calls }
            }
        };
    }
}

/// Defines the macro that answers for a device item. `units` is `None` if it has errors.
pub fn export(
    id: &str,
    name: &Ident,
    visibility: &TokenStream,
    witness: Option<&Export>,
    units: Option<&[Payload]>,
) -> TokenStream {
    let hidden = Ident::new(
        &format!("__sarek_{id}_{}", crate::syntax::ast::name(name)),
        Span::call_site(),
    );
    let exported = (visibility.to_string() == "pub").then(|| quote!(#[macro_export]));
    let define = |witness| {
        let answer = Answer::write(name, witness, units);
        quote! {
            #[doc(hidden)]
            #[allow(unused_macros, non_local_definitions, clippy::crate_in_macro_def)]
            #exported
            macro_rules! #hidden {
                ({ $($next:tt)* } $($rest:tt)*) => { $($next)*! { $($rest)* #answer } };
            }
        }
    };
    let definition = match witness.and_then(Export::condition) {
        Some(condition) => {
            let with = define(witness);
            let without = define(None);
            quote!(#[cfg(#condition)] #with #[cfg(not(#condition))] #without)
        }
        None => define(witness),
    };
    quote! {
        #definition
        #[doc(hidden)]
        #[allow(unused_imports, unreachable_pub)]
        #visibility use #hidden as #name;
    }
}
