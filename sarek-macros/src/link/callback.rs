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
use super::questions::ASKS;
use super::{Export, Payload, sarek};
use crate::syntax::{Diagnostic, ModPath, Site};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitKind {
    Kernel,
    Device,
    /// The contents of a `#[device] mod`.
    Module,
}

/// What a round of expansion has to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Expand macros and apply `cfg`. The host already has this many of the items.
    Expanding(usize),
    /// Make one unit of a [group](super::Group)'s items.
    Joining,
    Linking,
}

/// What an attribute marks, and what has been learnt for it so far.
pub struct Request {
    pub kind: UnitKind,
    pub stage: Stage,
    pub arguments: TokenStream,
    pub item: TokenStream,
    /// Each question of this stage, with its macro's answer.
    pub answers: Vec<(String, Group)>,
    /// What an earlier stage of this round has refused.
    pub error: Option<Diagnostic>,
}

impl Request {
    pub fn new(kind: UnitKind, stage: Stage, arguments: TokenStream, item: TokenStream) -> Self {
        Self {
            kind,
            stage,
            arguments,
            item,
            answers: Vec::new(),
            error: None,
        }
    }

    /// Reads what [`Request::state`] wrote, and the answers that have been added to it.
    pub fn resume(tokens: TokenStream) -> Option<Self> {
        let is_prefix = |token: &TokenTree| matches!(token, TokenTree::Ident(it) if it == ASKS);
        let tokens: Vec<_> = tokens.into_iter().skip_while(is_prefix).collect();
        let [
            TokenTree::Ident(kind),
            stage,
            TokenTree::Group(arguments),
            TokenTree::Group(item),
            keys,
            answers @ ..,
        ] = &tokens[..]
        else {
            return None;
        };
        let kind = [UnitKind::Kernel, UnitKind::Device, UnitKind::Module]
            .into_iter()
            .find(|known| *kind == format!("{known:?}"))?;
        let stage = match &*text(stage) {
            "Joining" => Stage::Joining,
            "Linking" => Stage::Linking,
            other => Stage::Expanding(
                other
                    .strip_prefix("Expanding(")?
                    .strip_suffix(')')?
                    .parse()
                    .ok()?,
            ),
        };
        let keys = text(keys);
        let keys = keys.split(' ').map(String::from);
        Some(Self {
            answers: keys.zip(answers.iter().filter_map(group)).collect(),
            ..Self::new(kind, stage, arguments.stream(), item.stream())
        })
    }

    /// The end of a chain of calls, which resumes at `stage` with an answer for each of `keys` more.
    pub(super) fn state(&self, stage: Stage, keys: Vec<String>) -> TokenStream {
        let sarek = sarek();
        let arguments = &self.arguments;
        let item = &self.item;
        let asked = self.answers.iter().map(|(key, _)| key.clone());
        let keys = Vec::from_iter(asked.chain(keys)).join(" ");
        let answers = self.answers.iter().map(|(_, answer)| answer);
        let kind = format_ident!("{}", format!("{:?}", self.kind));
        let stage = format!("{stage:?}");
        quote!({ #sarek::__private::resume } #kind #stage (#arguments) (#item) #keys #(#answers)*)
    }

    /// What the path that has this key has answered.
    pub(super) fn answer(&self, key: &str) -> Option<Answer> {
        let (_, answer) = self.answers.iter().find(|(known, _)| known == key)?;
        Some(Answer::read(answer))
    }

    /// Items that call the macro of each of `paths`, and then come back to us.
    pub fn ask(&self, paths: &[ModPath]) -> TokenStream {
        let sarek = sarek();
        let state = self.state(Stage::Linking, paths.iter().map(ModPath::key).collect());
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

/// The rule of a macro that passes `answer` on. A call starts with `prefix`, if there is one.
pub(super) fn answering_rule(prefix: Option<Ident>, answer: TokenStream) -> TokenStream {
    quote! {
        (#prefix { $($next:tt)* } $($rest:tt)*) => { $($next)*! { #prefix $($rest)* #answer } };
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
        let rule = answering_rule(None, Answer::write(name, witness, units));
        quote! {
            #[doc(hidden)]
            #[allow(unused_macros, non_local_definitions, clippy::crate_in_macro_def)]
            #exported
            macro_rules! #hidden { #rule }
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
