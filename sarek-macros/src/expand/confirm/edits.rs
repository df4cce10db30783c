//! Replaces the tokens that chosen nodes of the syntax tree were parsed from.
//!
//! A span does not identify a token, since a macro may repeat a token or give one span to many. So
//! the tokens are numbered and parsed again, and each node of that second tree shows its token:
//!
//! ```text
//! a.len() + b.len() * 2      =>      a.len_0() + b.len_1() * 2
//! ```

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{Group, Ident, Literal, Spacing, TokenStream, TokenTree};

use crate::ids::DefId;
use crate::link::{LocalUnit, Request};
use crate::syntax::Site;
use crate::syntax::ast::{self, Expr, ExprKind, Item, Lit, Name, NodeId};

/// A token of an item, by the part of its tree that holds it.
#[derive(Clone, Copy)]
pub enum Token {
    /// The name in a method call.
    Method(NodeId),
    /// The last name of the path at this position among the item's paths.
    Path(usize),
    Literal(NodeId),
}

/// A token, and what takes its place.
pub enum Edit {
    Name(Ident, TokenStream),
    Literal(Site, TokenStream),
}

#[derive(Default)]
pub struct Edits(Vec<(DefId, Token, Edit)>);

impl Edits {
    pub fn add(&mut self, owner: DefId, token: Token, edit: Edit) {
        self.0.push((owner, token, edit));
    }

    /// The request with each edit made. `None` if there are no edits.
    pub fn apply(
        self,
        local: &LocalUnit,
        request: &Request,
        declare: impl FnOnce(&Request) -> Option<LocalUnit>,
    ) -> Option<Request> {
        if self.0.is_empty() {
            return None;
        }
        let mut wanted = Wanted::default();
        for (_, _, edit) in &self.0 {
            match edit {
                Edit::Name(name, _) => drop(wanted.names.insert(ast::name(name))),
                Edit::Literal(..) => wanted.literals = true,
            }
        }
        let numbered = declare(&wanted.replace(request, |number, token| {
            Some(numbered(number, token).into())
        }))?;
        let twins: BTreeMap<_, _> = std::iter::zip(
            local.tcx.contents(local.unit),
            numbered.tcx.contents(numbered.unit),
        )
        .collect();
        let mut numbers = BTreeMap::new();
        let mut replacements = BTreeMap::new();
        for (owner, token, edit) in self.0 {
            let numbers = numbers.entry(owner).or_insert_with(|| {
                let item = numbered.tcx.item(*twins.get(&owner)?);
                Numbers::read(&local.tcx.item(owner), &item)
            });
            let (site, replacement) = match edit {
                Edit::Name(name, replacement) => (name.span().into(), replacement),
                Edit::Literal(site, replacement) => (site, replacement),
            };
            match numbers.as_ref().and_then(|numbers| numbers.of(token)) {
                Some(number) => drop(replacements.insert(number, replacement)),
                None => local.tcx.error(site, "Sarek cannot have rustc confirm what this means; move it into a `#[device]` function of its own"),
            }
        }
        Some(wanted.replace(request, |number, _| replacements.remove(&number)))
    }
}

/// Which tokens get numbers.
#[derive(Default)]
struct Wanted {
    /// These names, after a `.` or a `::`.
    names: BTreeSet<Name>,
    /// Whether every unsuffixed number does, unless it names a field.
    literals: bool,
}

impl Wanted {
    /// The request with what `replacement` gives for each such token, and its number, in its place.
    fn replace(
        &self,
        request: &Request,
        mut replacement: impl FnMut(usize, &TokenTree) -> Option<TokenStream>,
    ) -> Request {
        let mut count = 0;
        let mut replace = |token: &TokenTree| {
            count += 1;
            replacement(count - 1, token)
        };
        let arguments = self.replace_in(&request.arguments, &mut replace);
        let item = self.replace_in(&request.item, &mut replace);
        Request::new(request.kind, request.stage, arguments, item)
    }

    fn replace_in(
        &self,
        tokens: &TokenStream,
        replace: &mut dyn FnMut(&TokenTree) -> Option<TokenStream>,
    ) -> TokenStream {
        let tokens: Vec<_> = tokens.clone().into_iter().collect();
        let mut result = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            let replaced = match token {
                TokenTree::Group(group) => {
                    let mut replaced =
                        Group::new(group.delimiter(), self.replace_in(&group.stream(), replace));
                    replaced.set_span(group.span());
                    result.push(replaced.into());
                    continue;
                }
                _ if self.includes(&tokens[..at], token) => replace(token),
                _ => None,
            };
            match replaced {
                Some(replaced) => result.extend(replaced),
                None => result.push(token.clone()),
            }
        }
        result.into_iter().collect()
    }

    fn includes(&self, before: &[TokenTree], token: &TokenTree) -> bool {
        let punct = |back: usize| match before.iter().nth_back(back) {
            Some(TokenTree::Punct(punct)) => Some((punct.as_char(), punct.spacing())),
            _ => None,
        };
        let follows = |symbol| punct(0).is_some_and(|(last, _)| last == symbol);
        let follows_two = |symbol| follows(symbol) && punct(1) == Some((symbol, Spacing::Joint));
        let follows_dot = follows('.') && !follows_two('.');
        match token {
            TokenTree::Ident(ident) => {
                (follows_dot || follows_two(':')) && self.names.contains(&ast::name(ident))
            }
            TokenTree::Literal(literal) if self.literals && !follows_dot => {
                match syn::Lit::new(literal.clone()) {
                    syn::Lit::Int(number) => number.suffix().is_empty(),
                    syn::Lit::Float(number) => number.suffix().is_empty(),
                    _ => false,
                }
            }
            _ => false,
        }
    }
}

/// A token that parses as `token` does, and shows `number`.
fn numbered(number: usize, token: &TokenTree) -> TokenTree {
    match token {
        TokenTree::Ident(ident) => {
            Ident::new(&format!("{}_{number}", ast::name(ident)), ident.span()).into()
        }
        _ => Literal::usize_unsuffixed(number).into(),
    }
}

/// The numbers of one item's tokens.
struct Numbers {
    nodes: BTreeMap<NodeId, usize>,
    paths: BTreeMap<usize, usize>,
}

impl Numbers {
    /// `None` if the numbers have changed the shape of the tree.
    fn read(original: &Item, numbered: &Item) -> Option<Self> {
        let in_name = |original: &str, numbered: &str| {
            numbered
                .strip_prefix(original)?
                .strip_prefix('_')?
                .parse()
                .ok()
        };
        let [before, after] = [original, numbered].map(|item| {
            item.body()
                .map(|body| body.value.descendants())
                .unwrap_or_default()
        });
        if before.len() != after.len() || original.paths.len() != numbered.paths.len() {
            return None;
        }
        let in_node = |(original, numbered): (&Expr, &Expr)| {
            let number = match (&original.kind, &numbered.kind) {
                (ExprKind::Method(_, before, _), ExprKind::Method(_, after, _)) => {
                    in_name(&before.name, &after.name)?
                }
                (ExprKind::Lit(_), ExprKind::Lit(Lit::Int(number, None))) => {
                    number.unsigned_abs().try_into().ok()?
                }
                _ => return None,
            };
            Some((original.id, number))
        };
        let paths = std::iter::zip(&original.paths, &numbered.paths).enumerate();
        Some(Self {
            nodes: std::iter::zip(before, after).filter_map(in_node).collect(),
            paths: paths
                .filter_map(|(at, (before, after))| {
                    Some((at, in_name(&before.last().name, &after.last().name)?))
                })
                .collect(),
        })
    }

    fn of(&self, token: Token) -> Option<usize> {
        match token {
            Token::Method(node) | Token::Literal(node) => self.nodes.get(&node).copied(),
            Token::Path(position) => self.paths.get(&position).copied(),
        }
    }
}
