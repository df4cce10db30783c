//! Puts the questions of macro expansion to rustc, by callbacks like those of linking.
//!
//! A marked `macro_rules!` gets one more rule, which hands over the macro's other rules. So rustc
//! resolves the macro's name, as it would for a call. For a `cfg` predicate, two macros of one name
//! answer `true` and `false`, and the predicate decides which of them exists.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};

use super::callback::{Request, Stage, answering_rule};
use super::id::crate_id;
use super::invocation;
use super::modules::is_marked_macro;
use crate::syntax::RawItem;
use crate::syntax::macros::{Crate, Question, escape_rules};
use crate::syntax::unroll::for_host;

/// Starts a call that asks a user's macro for its rules. rustc shows it if the macro has no rule for it.
pub(super) const ASKS: &str = "this_macro_is_not_device_code";

impl Request {
    /// Items that get answers and come back to us, when `written` items have gone to the host.
    pub fn ask_for_expansion(
        &self,
        questions: &BTreeMap<String, Question>,
        written: usize,
    ) -> TokenStream {
        static PREDICATES: AtomicUsize = AtomicUsize::new(0);
        // A macro may be called only in code that a predicate rules out.
        let is_cfg = |question: &Question| matches!(question, Question::Cfg(_));
        let has_cfgs = questions.values().any(is_cfg);
        let (mut keys, mut macros, mut definitions) = (Vec::new(), Vec::new(), TokenStream::new());
        for (key, question) in questions.iter().filter(|(_, it)| is_cfg(it) == has_cfgs) {
            keys.push(key.clone());
            macros.push(match question {
                Question::Macro(path) => path.to_token_stream(),
                Question::Cfg(predicate) => {
                    let name =
                        format_ident!("__sarek_cfg_{}", PREDICATES.fetch_add(1, Ordering::Relaxed));
                    let [yes, no] =
                        [true, false].map(|holds| answering_rule(None, quote!([#holds])));
                    definitions.extend(quote! {
                        #[cfg(#predicate)] macro_rules! #name { #yes }
                        #[cfg(not(#predicate))] macro_rules! #name { #no }
                    });
                    quote!(#name)
                }
            });
        }
        let asks = (!has_cfgs).then(|| format_ident!("{ASKS}"));
        let state = self.state(Stage::Expanding(written), keys);
        let (first, rest) = (&macros[0], &macros[1..]);
        quote!(#definitions #first! { #asks #({ #rest })* #state })
    }
}

pub fn this_crate() -> Crate {
    Crate {
        is_marked: is_marked_macro,
        is_before_2021: invocation::is_before_2021(),
    }
}

/// The definition of a macro, with a first rule that answers `["crate's id" $crate is_before_2021 { rules }]`.
pub fn answering_macro(definition: &RawItem) -> TokenStream {
    let mut tokens = definition.tokens.clone();
    if let Some(TokenTree::Group(rules)) = tokens.get_mut(definition.keyword_position() + 3) {
        let (id, escaped) = (crate_id(), escape_rules(rules.stream()));
        let is_before_2021 = invocation::is_before_2021();
        let rule = answering_rule(
            Some(format_ident!("{ASKS}")),
            quote!([#id $crate #is_before_2021 { #escaped }]),
        );
        let own = for_host(rules.stream());
        let span = rules.span();
        *rules = Group::new(rules.delimiter(), quote!(#rule #own));
        rules.set_span(span);
    }
    quote!(#[allow(unused_macros, unused_macro_rules, clippy::crate_in_macro_def)] #(#tokens)*)
}
