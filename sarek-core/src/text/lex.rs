//! The lexer: splits text into words, brackets and quoted strings, and reads ids, numbers and
//! types.

use std::str::FromStr;

use super::SyntaxError;
use crate::ids::Id;
use crate::ir::{Const, Scalar, Variable};

pub(super) type Parsed<T> = Result<T, SyntaxError>;

pub(super) struct Tokens<'a> {
    text: &'a str,
    /// The next token, which is empty at the end of the text.
    next: &'a str,
    /// What follows that token.
    rest: &'a str,
}

fn is_bracket(byte: u8) -> bool {
    matches!(byte, b'(' | b')' | b'[' | b']' | b'{' | b'}')
}

/// The length of the token that `text` starts with.
fn token_len(text: &[u8]) -> usize {
    let mut len = 1;
    match text.first() {
        None => 0,
        Some(&first) if is_bracket(first) => 1,
        Some(b'"') => {
            while len < text.len() && text[len] != b'"' {
                len += if text[len] == b'\\' { 2 } else { 1 };
            }
            text.len().min(len + 1)
        }
        Some(_) => {
            let ends = |byte: u8| byte.is_ascii_whitespace() || is_bracket(byte);
            while len < text.len() && !ends(text[len]) {
                len += 1;
            }
            len
        }
    }
}

fn unquote(token: &str) -> Option<String> {
    let mut rest = token.strip_prefix('"')?.strip_suffix('"')?;
    let mut text = String::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        let (code, after) = escape.split_at_checked(1)?;
        rest = after;
        text.push_str(plain);
        text.push(match code {
            "n" => '\n',
            "r" => '\r',
            "t" => '\t',
            "\\" | "\"" | "'" => code.chars().next()?,
            "u" => {
                let (digits, after) = after.strip_prefix('{')?.split_once('}')?;
                rest = after;
                char::from_u32(u32::from_str_radix(digits, 16).ok()?)?
            }
            _ => return None,
        });
    }
    Some(text + rest)
}

/// Reads a number that has no suffix, if `ty` holds it.
pub(super) fn number(digits: &str, ty: Scalar) -> Option<Const> {
    if let Some(hex) = digits.strip_prefix("0x") {
        let bits = u64::from_str_radix(hex, 16).ok()?;
        return Some(Const::new(ty, bits)).filter(|number| number.bits() == bits);
    }
    match ty {
        Scalar::F32 => digits.parse::<f32>().ok().map(Const::from),
        Scalar::F64 => digits.parse::<f64>().ok().map(Const::from),
        _ => {
            let value = digits.parse().ok()?;
            Some(Const::number(ty, value)).filter(|number| number.int() == value)
        }
    }
}

/// Reads an id such as `%7`.
pub(super) fn id<K: Id>(token: &str, prefix: &str) -> Option<K> {
    let index: u32 = token.strip_prefix(prefix)?.parse().ok()?;
    Some(K::new(index as usize))
}

impl<'a> Tokens<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        let mut tokens = Self {
            text,
            next: "",
            rest: text,
        };
        tokens.advance();
        tokens
    }

    #[inline(never)]
    fn advance(&mut self) {
        let rest = self.rest.trim_ascii_start();
        (self.next, self.rest) = rest.split_at(token_len(rest.as_bytes()));
    }

    pub(super) fn peek(&self) -> &'a str {
        self.next
    }

    #[inline(never)]
    pub(super) fn error(&self, problem: String) -> SyntaxError {
        let read = &self.text[..self.text.len() - self.rest.len()];
        let line = 1 + read.matches('\n').count();
        SyntaxError { line, problem }
    }

    #[inline(never)]
    pub(super) fn expected(&self, what: &str) -> SyntaxError {
        self.error(match self.next {
            "" => format!("expected {what}, found the end of the text"),
            token => format!(
                "expected {what}, found `{:.40}`",
                token.escape_debug().to_string()
            ),
        })
    }

    /// Takes the next token if `read` understands it.
    pub(super) fn accept<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        read(self.next).inspect(|_| self.advance())
    }

    /// Takes the next token, which `read` must understand.
    pub(super) fn take<T>(
        &mut self,
        what: &str,
        read: impl FnOnce(&'a str) -> Option<T>,
    ) -> Parsed<T> {
        self.accept(read).ok_or_else(|| self.expected(what))
    }

    /// Takes the next token if it is `word`.
    #[inline(never)]
    pub(super) fn eat(&mut self, word: &str) -> bool {
        let is_next = self.next == word;
        if is_next {
            self.advance();
        }
        is_next
    }

    #[inline(never)]
    pub(super) fn expect(&mut self, word: &str) -> Parsed<()> {
        if self.eat(word) {
            return Ok(());
        }
        Err(self.expected(&format!("`{word}`")))
    }

    /// Takes the next token if it is the name of one of `items`.
    #[inline(never)]
    pub(super) fn named<T: Copy>(&mut self, items: &[T], name: fn(T) -> &'static str) -> Option<T> {
        self.accept(|token| items.iter().copied().find(|item| name(*item) == token))
    }

    /// Takes the next token if `table` lists it.
    pub(super) fn listed<T: Copy>(&mut self, table: &[(T, &'static str)]) -> Option<T> {
        self.named(table, |entry| entry.1).map(|entry| entry.0)
    }

    /// Reads items between two brackets.
    pub(super) fn list<T>(
        &mut self,
        [open, close]: [&str; 2],
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    #[inline(never)]
    pub(super) fn count<T: FromStr>(&mut self) -> Parsed<T> {
        self.take("a count", |token| token.parse().ok())
    }

    #[inline(never)]
    pub(super) fn id<K: Id>(&mut self, prefix: &str) -> Parsed<K> {
        let id = self.accept(|token| id(token, prefix));
        id.ok_or_else(|| self.expected(&format!("an id such as `{prefix}0`")))
    }

    #[inline(never)]
    pub(super) fn string(&mut self) -> Parsed<String> {
        self.take("a string", unquote)
    }

    #[inline(never)]
    pub(super) fn optional_string(&mut self) -> Option<String> {
        self.accept(unquote)
    }

    #[inline(never)]
    pub(super) fn scalar(&mut self) -> Parsed<Scalar> {
        let ty = self.named(&Scalar::ALL, Scalar::name);
        ty.ok_or_else(|| self.expected("a type"))
    }

    #[inline(never)]
    pub(super) fn variable(&mut self) -> Parsed<Variable> {
        let (ty, name) = (self.scalar()?, self.optional_string());
        Ok(Variable { ty, name })
    }
}
