//! The rules of one `macro_rules!`: parses them, and transcribes the first that matches.

use proc_macro2::{Delimiter, Ident, Span};

use super::fragment::Kind;
use super::hygiene::Context;
use super::matcher::{Bindings, Matcher};
use super::tree::{Token, Tree, Trees};

/// A metavariable's name, which is hygienic too.
pub type Variable = (std::rc::Rc<str>, Context);

/// A part of a rule's matcher or of its transcriber.
pub enum Part {
    Tree(Tree),
    Group(Delimiter, Span, Vec<Part>),
    /// `$name:kind` in a matcher.
    Fragment(Variable, Kind),
    /// `$name` in a transcriber, with those two trees.
    Variable(Variable, [Tree; 2]),
    Repetition(Repetition),
}

/// `$(parts) separator operator`
pub struct Repetition {
    pub parts: Vec<Part>,
    pub separator: Option<Tree>,
    pub at_least_once: bool,
    pub at_most_once: bool,
    /// The metavariables inside it, at any depth.
    pub variables: Vec<Variable>,
}

pub struct Rules {
    /// Each rule's matcher and transcriber.
    rules: Vec<[Vec<Part>; 2]>,
    /// The name that `$crate` becomes.
    root: Ident,
}

impl Rules {
    /// `None` if the definition is malformed. Before the 2021 edition, `pat` means `pat_param`.
    pub fn parse(definition: &[Tree], root: Ident, is_before_2021: bool) -> Option<Self> {
        let pat = if is_before_2021 {
            Kind::PatParam
        } else {
            Kind::Pat
        };
        let rules = definition.chunks(4).map(|rule| match rule {
            [
                Tree::Group(.., matcher),
                arrow,
                Tree::Group(.., transcriber),
                ..,
            ] if arrow.text() == "=>" => {
                Some([parts(matcher, Some(pat))?, parts(transcriber, None)?])
            }
            _ => None,
        });
        let rules = rules.collect::<Option<_>>()?;
        Some(Self { rules, root })
    }

    /// What a call with these arguments expands to. `mark` gives the context of each token that the
    /// macro itself writes.
    pub fn apply(
        &self,
        arguments: &[Tree],
        mark: &mut dyn FnMut(Context) -> Context,
    ) -> Result<Vec<Tree>, &'static str> {
        for [matcher, transcriber] in &self.rules {
            let Some(bindings) = Matcher::run(matcher, arguments, self.rules.len() == 1)? else {
                continue;
            };
            let mut output = Vec::new();
            let mut state = Transcriber {
                bindings: &bindings,
                root: &self.root,
                mark,
                iteration: Vec::new(),
            };
            state.write(transcriber, &mut output)?;
            return Ok(output);
        }
        Err("no rule of the macro matches this call")
    }
}

/// The parts of a matcher, in which `pat` names this kind. Without one, the parts of a transcriber.
fn parts(mut trees: &[Tree], pat: Option<Kind>) -> Option<Vec<Part>> {
    let mut parts = Vec::new();
    while let [first, others @ ..] = trees {
        let is_dollar = first.text() == "$";
        let (part, rest) = match (first, others) {
            (_, [Tree::Group(Delimiter::Parenthesis, _, inner), rest @ ..]) if is_dollar => {
                repetition(self::parts(inner, pat)?, rest)?
            }
            (_, [second @ Tree::Token(name), rest @ ..]) if is_dollar && name.is_word() => {
                let variable = (name.text.clone(), name.context);
                match rest {
                    _ if pat.is_none() => (
                        Part::Variable(variable, [first.clone(), second.clone()]),
                        rest,
                    ),
                    [_, kind, rest @ ..] if kind.text() == "pat" => {
                        (Part::Fragment(variable, pat?), rest)
                    }
                    [_, kind, rest @ ..] => {
                        (Part::Fragment(variable, Kind::named(kind.text())?), rest)
                    }
                    _ => return None,
                }
            }
            (Tree::Group(delimiter, span, inner), _) => (
                Part::Group(*delimiter, *span, self::parts(inner, pat)?),
                others,
            ),
            _ => (Part::Tree(first.clone()), others),
        };
        parts.push(part);
        trees = rest;
    }
    Some(parts)
}

/// The repetition of `parts`, and what follows its operator.
fn repetition(parts: Vec<Part>, after: &[Tree]) -> Option<(Part, &[Tree])> {
    fn collect(parts: &[Part], variables: &mut Vec<Variable>) {
        for part in parts {
            match part {
                Part::Tree(_) => {}
                Part::Group(.., parts) => collect(parts, variables),
                Part::Fragment(name, _) | Part::Variable(name, _) => variables.push(name.clone()),
                Part::Repetition(inner) => variables.extend_from_slice(&inner.variables),
            }
        }
    }
    let is_operator = |tree: &Tree| ["*", "+", "?"].contains(&tree.text());
    let at = after.iter().take(2).position(is_operator)?;
    let mut variables = Vec::new();
    collect(&parts, &mut variables);
    let repetition = Repetition {
        parts,
        separator: after[..at].first().cloned(),
        at_least_once: after[at].text() == "+",
        at_most_once: after[at].text() == "?",
        variables,
    };
    Some((Part::Repetition(repetition), &after[at + 1..]))
}

struct Transcriber<'t> {
    bindings: &'t Bindings,
    root: &'t Ident,
    mark: &'t mut dyn FnMut(Context) -> Context,
    /// The position in each repetition around the present part, outermost first.
    iteration: Vec<usize>,
}

impl Transcriber<'_> {
    fn write(&mut self, parts: &[Part], output: &mut Vec<Tree>) -> Result<(), &'static str> {
        for part in parts {
            match part {
                Part::Tree(tree) => output.push(self.marked(tree)),
                Part::Group(delimiter, span, parts) => {
                    let mut inner = Vec::new();
                    self.write(parts, &mut inner)?;
                    output.push(Tree::Group(*delimiter, *span, inner.into()));
                }
                Part::Variable(name, [dollar, _]) if &*name.0 == "crate" => {
                    let mut root = self.root.clone();
                    root.set_span(dollar.span());
                    output.push(Tree::Token(Token {
                        text: root.to_string().into(),
                        first: root.into(),
                        context: Context::ROOT,
                    }));
                }
                Part::Variable(name, written) => match self.bindings.get(name, &self.iteration)? {
                    Some(tree) => output.push(tree.clone()),
                    // It belongs to a macro that this one defines.
                    None => output.extend(written.iter().map(|tree| self.marked(tree))),
                },
                Part::Fragment(..) => unreachable!("only a matcher has specifiers"),
                Part::Repetition(repetition) => self.repeat(repetition, output)?,
            }
        }
        Ok(())
    }

    fn repeat(
        &mut self,
        repetition: &Repetition,
        output: &mut Vec<Tree>,
    ) -> Result<(), &'static str> {
        let variables = repetition.variables.iter();
        let mut counts = variables.filter_map(|name| self.bindings.count(name, &self.iteration));
        let count = counts
            .next()
            .filter(|count| counts.all(|other| other == *count));
        for at in 0..count.ok_or("this macro's metavariables do not repeat together")? {
            let separator = repetition.separator.iter().filter(|_| at > 0);
            output.extend(separator.map(|tree| self.marked(tree)));
            self.iteration.push(at);
            self.write(&repetition.parts, output)?;
            self.iteration.pop();
        }
        Ok(())
    }

    fn marked(&mut self, tree: &Tree) -> Tree {
        let mut all = |trees: &Trees| trees.iter().map(|tree| self.marked(tree)).collect();
        match tree {
            Tree::Group(delimiter, span, trees) => Tree::Group(*delimiter, *span, all(trees)),
            Tree::Fragment(kind, span, trees) => Tree::Fragment(*kind, *span, all(trees)),
            Tree::Token(token) => Tree::Token(Token {
                context: (self.mark)(token.context),
                ..token.clone()
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::lex;

    #[test]
    fn a_pattern_ends_at_a_bar_before_2021() {
        let definition = Tree::read(lex("($($p:pat)|+) => { $($p)* }"));
        let patterns = |is_before_2021| {
            let root = Ident::new("crate", Span::call_site());
            let rules = Rules::parse(&definition, root, is_before_2021).unwrap();
            let written = rules.apply(&Tree::read(lex("1 | 4 | 7")), &mut |context| context);
            written.unwrap().len()
        };
        assert_eq!([true, false].map(patterns), [3, 1]);
    }
}
