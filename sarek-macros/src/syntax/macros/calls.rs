//! Finds the macro that a call names, and expands the call by one step.

use std::collections::BTreeMap;
use std::rc::Rc;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::Token;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;

use super::rules::Rules;
use super::tree::{Tree, each_token, group};
use super::{Expander, Question};
use crate::syntax::tokens::prepare_expansion;
use crate::syntax::{Diagnostic, ModPath, Site, std_paths};

/// Twice rustc's default.
const MAX_DEPTH: usize = 256;

/// How many tokens the macros of one unit may write, counting each step of a recursion.
const MAX_TOKENS: usize = 4_000_000;

/// Stands for `$` in the rules that a macro hands over, since its own transcriber could not write one.
const DOLLAR: &str = "__sarek_dollar";

/// A macro's rules, as the macro itself can write them.
pub fn escape_rules(rules: TokenStream) -> TokenStream {
    map_tokens(rules, &|token| match &token {
        TokenTree::Punct(it) if it.as_char() == '$' => Ident::new(DOLLAR, it.span()).into(),
        _ => token,
    })
}

fn unescape_rules(rules: TokenStream) -> TokenStream {
    map_tokens(rules, &|token| match &token {
        TokenTree::Ident(it) if it == DOLLAR => {
            let mut dollar = proc_macro2::Punct::new('$', proc_macro2::Spacing::Alone);
            dollar.set_span(it.span());
            dollar.into()
        }
        _ => token,
    })
}

/// The tokens, with what `map` makes of each one that is no group.
pub fn map_tokens(tokens: TokenStream, map: &dyn Fn(TokenTree) -> TokenTree) -> TokenStream {
    let mapped = tokens.into_iter().map(|token| match token {
        TokenTree::Group(it) => group(it.delimiter(), it.span(), map_tokens(it.stream(), map)),
        token => map(token),
    });
    mapped.collect()
}

impl Expander<'_> {
    /// Enters a `macro_rules!` in the present scope.
    pub(super) fn define(&mut self, name: &Ident, definition: &syn::Macro) {
        let trees = self.handles.arguments(&definition.tokens);
        match Rules::parse(
            &trees,
            Ident::new("crate", name.span()),
            self.krate.is_before_2021,
        ) {
            Some(rules) => self.scopes.define(self.handles.name(name), rules),
            None => self.fail(Diagnostic::new(
                name.span(),
                "Sarek cannot parse this macro's rules",
            )),
        }
    }

    /// The last name of the macro's path.
    pub(super) fn last_name(&self, call: &syn::Macro) -> Ident {
        self.handles
            .read(&call.path.segments[call.path.segments.len() - 1].ident)
            .0
    }

    /// The rules of the macro that `call` names. `None` for std's, and for one that has yet to answer.
    /// `may_ask` says whether a macro from outside the unit is device code.
    fn rules(&mut self, call: &syn::Macro, may_ask: bool) -> Option<Rc<Rules>> {
        let last = self.last_name(call);
        let name = self.handles.name(&last);
        if call.path.get_ident().is_some()
            && let Some(rules) = self.scopes.rules(&name)
        {
            return Some(rules);
        } else if !may_ask || self.is_for_host || std_paths::MACROS.contains(&&*name) {
            return None;
        }
        let idents = call
            .path
            .segments
            .iter()
            .map(|it| self.handles.read(&it.ident).0);
        let path = ModPath {
            global: call.path.leading_colon.is_some(),
            idents: idents.collect(),
        };
        let refusal = if !path.global && self.imported.contains(&path.names()[0]) {
            Some(format!(
                "Sarek cannot follow an import in a body to a macro; write the whole path of `{name}!`"
            ))
        } else if path.idents.len() == 1 && (self.krate.is_marked)(&name) == Some(false) {
            Some(not_device_code(&name))
        } else {
            None
        };
        if let Some(message) = refusal {
            self.fail(Diagnostic::new(Site::of(&path), message));
            return None;
        }
        let key = format!("{}!{}", path.key(), self.macro_modules);
        if let Some(rules) = self.learnt.get(&key) {
            return Some(rules.clone());
        }
        let real: Vec<_> = path
            .idents
            .iter()
            .map(|it| self.handles.root(it.clone()))
            .collect();
        let answer = self.answer(key.clone(), || Question::Macro(path.with(&real)))?;
        let Some(rules) = self.read_answer(answer) else {
            self.fail(Diagnostic::new(Site::of(&path), not_device_code(&name)));
            return None;
        };
        Some(self.learnt.entry(key).or_insert(Rc::new(rules)).clone())
    }

    /// Reads `"crate's id" $crate is_before_2021 { rules }`.
    fn read_answer(&mut self, answer: TokenStream) -> Option<Rules> {
        let [
            TokenTree::Literal(id),
            TokenTree::Ident(root),
            TokenTree::Ident(is_before_2021),
            TokenTree::Group(rules),
        ] = &Vec::from_iter(answer)[..]
        else {
            return None;
        };
        let name = format_ident!("__sarek_crate_{}", id.to_string().trim_matches('"'));
        self.handles.crates.push((name.clone(), root.clone()));
        Rules::parse(
            &Tree::read(unescape_rules(rules.stream())),
            name,
            is_before_2021 == "true",
        )
    }

    /// Expands `call` by one step, parses the result, and has `finish` expand the calls in that.
    /// `None` if the call stays as it is.
    pub(super) fn expand<T>(
        &mut self,
        call: &syn::Macro,
        may_ask: bool,
        parse: fn(ParseStream) -> syn::Result<T>,
        finish: impl FnOnce(&mut Self, &mut T),
    ) -> Option<T> {
        let tokens = self.transcribe(call, may_ask)?;
        let mut parsed = parse
            .parse2(tokens)
            .map_err(|error| self.fail(error.into()))
            .ok()?;
        self.depth += 1;
        finish(self, &mut parsed);
        self.depth -= 1;
        Some(parsed)
    }

    fn transcribe(&mut self, call: &syn::Macro, may_ask: bool) -> Option<TokenStream> {
        let rules = self.rules(call, may_ask).filter(|_| !self.has_failed)?;
        let mut contexts = BTreeMap::new();
        let (scopes, written) = (&mut self.scopes, &mut self.written);
        let mut mark = |old| {
            *contexts
                .entry(old)
                .or_insert_with(|| scopes.extend(old, &rules))
        };
        let trees = rules.apply(&self.handles.arguments(&call.tokens), &mut mark);
        trees
            .iter()
            .for_each(|trees| each_token(trees, &mut |_| *written += 1));
        let message = match trees {
            Err(message) => message.into(),
            _ if self.depth >= MAX_DEPTH => {
                format!("macros in device code nest at most {MAX_DEPTH} deep")
            }
            _ if self.written > MAX_TOKENS => {
                format!("the macros of one device item write at most {MAX_TOKENS} tokens")
            }
            Ok(trees) => {
                return prepare_expansion(self.handles.lower(&trees))
                    .map_err(|error| self.fail(error))
                    .ok();
            }
        };
        self.fail(Diagnostic::new(self.last_name(call).span(), message));
        None
    }

    /// Visits the arguments of a call that stays in the code.
    pub(super) fn unexpanded(&mut self, call: &mut syn::Macro) {
        let name = self.handles.name(&self.last_name(call));
        let trees = self.handles.arguments(&call.tokens);
        if &*name == "stringify" {
            return;
        } else if !std_paths::EXPRESSION_MACROS.contains(&&*name) && &*name != "cfg" {
            return self.pin(&trees, true);
        }
        self.pin(&trees, false);
        let tokens = match prepare_expansion(self.handles.lower(&trees)) {
            Ok(tokens) => tokens,
            Err(error) => return self.fail(error),
        };
        let visited = match &*name {
            "cfg" if self.holds(tokens.clone()) => Ok(quote!(all())),
            "cfg" => Ok(quote!(any())),
            "matches" => self.arguments_of_matches(tokens),
            _ => self.arguments_of_format(tokens),
        };
        match visited {
            Ok(tokens) => call.tokens = tokens,
            Err(error) => self.fail(error.into()),
        }
    }

    fn arguments_of_format(&mut self, tokens: TokenStream) -> syn::Result<TokenStream> {
        let mut arguments = Punctuated::<syn::Expr, Token![,]>::parse_terminated.parse2(tokens)?;
        for argument in &mut arguments {
            let is_named = crate::syntax::parse::argument_name(argument).is_some();
            match argument {
                syn::Expr::Assign(named) if is_named => self.visit_expr_mut(&mut named.right),
                _ => self.visit_expr_mut(argument),
            }
        }
        Ok(arguments.into_token_stream())
    }

    fn arguments_of_matches(&mut self, tokens: TokenStream) -> syn::Result<TokenStream> {
        let (mut value, mut pat) = crate::syntax::parse::arguments_of_matches.parse2(tokens)?;
        self.visit_expr_mut(&mut value);
        self.scoped(|expander| expander.pattern(&mut pat, true));
        Ok(quote!(#value, #pat))
    }

    /// Notes the variables that tokens mention where they cannot be renamed: in format strings, and
    /// with `has_names` as identifiers.
    pub(super) fn pin(&mut self, trees: &[Tree], has_names: bool) {
        let mut mentions = Vec::new();
        each_token(trees, &mut |token| {
            let names: Vec<_> = if token.is_literal() {
                let holes = token.text.split('{').skip(1);
                holes
                    .filter_map(|hole| hole.split(['}', ':', ' ']).next())
                    .collect()
            } else {
                Vec::from_iter(has_names.then(|| token.text.trim_start_matches("r#")))
            };
            let mention = |name: &str| (name.to_owned(), token.context, token.first.span());
            mentions.extend(names.into_iter().map(mention));
        });
        for (name, context, span) in mentions {
            let meant = self.scopes.resolve(&name, context);
            self.pinned.extend(meant.map(|class| (class, span)));
        }
    }

    /// Checks a definition that the host gets as plain tokens, which have no contexts.
    pub(super) fn refuse_mixed_contexts(&mut self, definition: &syn::Macro) {
        let mut contexts = BTreeMap::new();
        let mut mixed = None::<Span>;
        each_token(&self.handles.arguments(&definition.tokens), &mut |token| {
            let is_name =
                matches!(token.first, TokenTree::Ident(_)) && !super::tree::is_keyword(&token.text);
            if is_name
                && *contexts.entry(token.text.clone()).or_insert(token.context) != token.context
            {
                mixed = Some(token.first.span());
            }
        });
        if let Some(span) = mixed {
            let message = "a macro that another macro defines has this name from both; rename one";
            self.fail(Diagnostic::new(span, message));
        }
    }
}

fn not_device_code(name: &str) -> String {
    format!("`{name}!` is not device code: add `#[device]` to its `macro_rules!`")
}
