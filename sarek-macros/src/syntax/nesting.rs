//! Limits how deeply tokens nest, before syn sees them. syn recurses without a limit, and
//! unoptimised it overflows rustc's stack at about 200 levels of a type.
//!
//! The depth is estimated from each token's neighbours, without parsing. `&&Vec<(u8,)>` counts as
//! two prefix operators, one angle bracket and one group. The estimate may be too high, as for
//! `A < b`.

use proc_macro2::{Delimiter, Punct, Spacing, TokenTree};

use super::Diagnostic;

/// How deeply brackets, generic arguments, prefix operators, closures and assignments may nest.
const MAX_LEVELS: usize = 128;

/// How many tokens one expression, pattern or type may have outside its brackets. Operators in a
/// row make a tree as deep as the row is long.
const MAX_ROW: usize = 4096;

/// Follows the tokens between one pair of brackets.
#[derive(Default)]
pub(super) struct Nesting {
    /// The levels around the brackets.
    outside: usize,
    /// The levels that last until the next separator, such as an assignment's.
    lasting: usize,
    /// The operators before the present operand.
    prefixes: usize,
    /// Each `if` and the like that has not reached its braces.
    heads: usize,
    /// The lasting levels outside each open `<`, and just inside it.
    angles: Vec<(usize, usize)>,
    in_closure_parameters: bool,
    row: usize,
    last: Last,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Last {
    /// An operand may come next.
    #[default]
    Opening,
    /// The first character of an operator, which the next one continues.
    Joint(char),
    Operand,
    /// A name that begins with a capital, as a type's does.
    Capital,
    Braces,
}

impl Nesting {
    /// For the contents of the group that was the last token.
    pub fn inside(&self) -> Self {
        Self::at(self.levels() + 1)
    }

    fn at(outside: usize) -> Self {
        Self {
            outside,
            ..Self::default()
        }
    }

    fn levels(&self) -> usize {
        self.outside + self.lasting + self.prefixes + self.heads
    }

    fn open(&mut self) {
        self.lasting += 1 + std::mem::take(&mut self.prefixes);
    }

    /// Takes the next token, and fails if it is past a limit.
    pub fn step(&mut self, token: &TokenTree, next: Option<&TokenTree>) -> Result<(), Diagnostic> {
        self.row += 1;
        self.last = match token {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                self.heads = self.heads.saturating_sub(1);
                Last::Braces
            }
            TokenTree::Group(_) | TokenTree::Literal(_) => Last::Operand,
            TokenTree::Ident(ident) => self.word(&ident.to_string()),
            TokenTree::Punct(punct) => self.punct(punct, next),
        };
        let levels = self.levels() + usize::from(matches!(token, TokenTree::Group(_)));
        let message = if levels > MAX_LEVELS {
            format!(
                "device code nests at most {MAX_LEVELS} brackets, generic arguments, prefix \
                 operators, closures and assignments; give part of this a name"
            )
        } else if self.row > MAX_ROW {
            format!(
                "device code has at most {MAX_ROW} tokens in a row without a `,` or `;`; give \
                 part of this a name"
            )
        } else {
            return Ok(());
        };
        Err(Diagnostic::new(token.span(), message))
    }

    fn word(&mut self, word: &str) -> Last {
        if self.last == Last::Braces && self.heads == 0 && !matches!(word, "else" | "as") {
            *self = Self::at(self.outside);
        }
        match word {
            "if" | "match" | "while" | "for" => self.heads += 1,
            "return" | "break" | "yield" | "become" | "dyn" | "impl" => self.open(),
            "as" | "const" | "else" | "in" | "let" | "move" | "mut" | "raw" => {}
            _ if self.last == Last::Joint('\'') => {}
            _ if word.starts_with(char::is_uppercase) => return Last::Capital,
            _ => return Last::Operand,
        }
        Last::Opening
    }

    fn punct(&mut self, punct: &Punct, next: Option<&TokenTree>) -> Last {
        let this = punct.as_char();
        let last = self.last;
        let joined = match next {
            Some(TokenTree::Punct(next)) if punct.spacing() == Spacing::Joint => next.as_char(),
            _ => ' ',
        };
        let is_prefix = matches!(last, Last::Opening | Last::Joint(_));
        match (this, last) {
            (';', _) | ('>', Last::Joint('=')) => *self = Self::at(self.outside),
            (',', _) if self.in_closure_parameters => {}
            (',', _) => match self.angles.last() {
                Some(&(_, inside)) => (self.lasting, self.prefixes, self.row) = (inside, 0, 0),
                None => *self = Self::at(self.outside),
            },
            ('|', _) if self.in_closure_parameters => self.in_closure_parameters = false,
            ('&' | '|' | '<', Last::Joint(first)) if first == this => {}
            ('=', Last::Joint('=' | '<' | '>' | '!' | '.')) | (':', _) => {}
            ('=', _) if matches!(joined, '=' | '>') => return Last::Joint(this),
            ('-', _) if joined == '>' => return Last::Joint(this),
            ('=' | '@', _) | ('>', Last::Joint('-')) => self.open(),
            ('|', _) if is_prefix => {
                self.open();
                self.in_closure_parameters = true;
            }
            ('<', _) if is_prefix || last == Last::Capital && !matches!(joined, '=' | '<') => {
                let outside = self.lasting;
                self.open();
                self.angles.push((outside, self.lasting));
            }
            ('>', _) if !self.angles.is_empty() => {
                (self.lasting, self.prefixes) = (self.angles.pop().unwrap_or_default().0, 0);
                return Last::Operand;
            }
            ('.', Last::Joint('.')) | ('\'', _) => return Last::Joint(this),
            ('&' | '*' | '!' | '-' | '.', _) if is_prefix => self.prefixes += 1,
            ('?', _) => return Last::Operand,
            _ => {
                self.prefixes = 0;
                if joined != ' ' {
                    return Last::Joint(this);
                }
            }
        }
        Last::Opening
    }
}

#[cfg(test)]
mod tests {
    use crate::syntax::{lex, prepare};

    #[test]
    fn what_is_long_and_flat_is_not_deep() {
        for part in [
            "let a: Option<&mut [u8]> = &mut *b;",
            "A << 1, B < 2 && true; -1, |a, b| a | b,",
            "A << 1, -2, &3, x < y, f::<A, B>(), ",
            "if N < x { a = b }",
            "if a == b {} else",
            "0..=1 | -3..=-2 |",
            "| A | B if C < d => { e }",
            "*a * -*b + !c? as u8 +",
            "a <= b && &c != &d || A >= B &&",
            "#[inline] fn f<'a, T: A<B = C>>(a: &'a T) -> impl D + 'a {}",
        ] {
            assert!(prepare(lex(&part.repeat(200))).is_ok(), "{part}");
        }
    }

    #[test]
    fn every_way_of_nesting_counts() {
        let ways = "! - * & && .. || |a,b| a= a+= a@ return match if! A< A<B, a::< < &'a &mut \
                    *const fn()-> impl";
        for part in ways.split_whitespace() {
            let error = prepare(lex(&format!("{part} ").repeat(200))).err();
            assert!(
                error.is_some_and(|error| error.message.contains("nests")),
                "{part}"
            );
        }
    }
}
