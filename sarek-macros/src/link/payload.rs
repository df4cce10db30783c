//! What a device item's macro hands over: its unit, and every unit that this one can reach.
//!
//! An answer is `[name (witness) unit...]`, the item's own unit first. It is `[]` for a path without a
//! macro, and `[_]` for an item whose error has been reported. A unit is `("id" {items} "links")`,
//! with a `mod` at its end if it is a whole module, and an `impl` if a body in it may hold one.

use std::rc::Rc;

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};

use super::Export;
use crate::db::{Link, Links};
use crate::syntax::RawItem;
use crate::syntax::ast::{self, Name};
use crate::typeck::TyCtxt;

/// One unit, with its names resolved at its own site.
#[derive(Clone)]
pub struct Payload {
    pub id: Rc<str>,
    tokens: Group,
}

impl Payload {
    pub fn new(id: &str, items: TokenStream, links: &Links, is_module: bool) -> Self {
        let lines = links.iter().filter_map(|(key, link)| match link {
            Link::Item(unit, name) => Some(format!("{key} {unit} {name};")),
            Link::Std(path) => Some(format!("{key} {path};")),
            Link::NotInGlob => Some(format!("{key} *;")),
            Link::Missing => None,
        });
        let links: String = lines.collect();
        let module = is_module.then(|| quote!(mod));
        let hides_impl = RawItem::split(items.clone())
            .iter()
            .any(RawItem::may_hold_impl);
        let hides_impl = hides_impl.then(|| quote!(impl));
        Self {
            id: id.into(),
            tokens: Group::new(
                Delimiter::Parenthesis,
                quote!(#id { #items } #links #module #hides_impl),
            ),
        }
    }

    fn read(tokens: Group) -> Option<Self> {
        let id = text(&tokens.stream().into_iter().next()?);
        Some(Self {
            id: id.into(),
            tokens,
        })
    }

    pub(super) fn declare(&self, tcx: &TyCtxt) {
        let parts: Vec<_> = self.tokens.stream().into_iter().collect();
        let [_, TokenTree::Group(items), links, flags @ ..] = &parts[..] else {
            return;
        };
        let links = text(links);
        let lines = links.split(';');
        let links = lines.filter_map(|line| match line.split(' ').collect::<Vec<_>>()[..] {
            [key, unit, name] => Some((key.into(), Link::Item(unit.into(), name.into()))),
            [key, "*"] => Some((key.into(), Link::NotInGlob)),
            [key, path] => Some((key.into(), Link::Std(path.into()))),
            _ => None,
        });
        let items = RawItem::split(items.stream());
        let unit = tcx.declare_unit(self.id.clone(), items, links.collect());
        let has_flag = |name: &str| flags.iter().any(|flag| flag.to_string() == name);
        if has_flag("mod") {
            tcx.declare_module(unit);
        }
        // Only parsing a body declares its `impl`s, and the unit was confirmed with all of them.
        if has_flag("impl") {
            tcx.contents(unit);
        }
    }
}

impl ToTokens for Payload {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.tokens.to_tokens(tokens);
    }
}

/// The contents of one of our own string literals.
pub(super) fn text(token: &TokenTree) -> String {
    let literal = syn::parse2::<syn::LitStr>(token.clone().into());
    literal.map(|text| text.value()).unwrap_or_default()
}

pub(super) fn group(token: &TokenTree) -> Option<Group> {
    match token {
        TokenTree::Group(group) => Some(group.clone()),
        _ => None,
    }
}

pub(super) enum Answer {
    NoMacro,
    Error,
    Item {
        name: Name,
        witness: TokenStream,
        units: Vec<Payload>,
    },
}

impl Answer {
    /// The tokens of the answer for `name`, whose own unit is the first of `units`.
    pub(super) fn write(
        name: &Ident,
        witness: Option<&Export>,
        units: Option<&[Payload]>,
    ) -> TokenStream {
        let witness = witness.map(Export::write);
        units.map_or_else(
            || quote!([_]),
            |units| quote!([#name (#witness) #(#units)*]),
        )
    }

    pub(super) fn read(answer: &Group) -> Self {
        let mut tokens = answer.stream().into_iter();
        let Some(TokenTree::Ident(name)) = tokens.next() else {
            return Self::NoMacro;
        };
        let Some(TokenTree::Group(witness)) = tokens.next() else {
            return Self::Error;
        };
        let units = tokens.filter_map(|unit| Payload::read(group(&unit)?));
        Self::Item {
            name: ast::name(&name),
            witness: witness.stream(),
            units: units.collect(),
        }
    }

    pub(super) fn link(self) -> Option<Link> {
        match self {
            Self::NoMacro => None,
            Self::Error => Some(Link::Missing),
            Self::Item { name, units, .. } => Some(Link::Item(units[0].id.clone(), name)),
        }
    }
}
