//! Splits the text of one scope into items, with their extents and their marks.
//!
//! Statements come out as items of no kind. Like the rest of an [`Outline`], this is only a hint.

use std::ops::Range;

use super::outline::{Outline, tokens};

const KEYWORDS: &[&str] = &[
    "const",
    "enum",
    "fn",
    "impl",
    "let",
    "macro_rules",
    "mod",
    "static",
    "struct",
    "trait",
    "type",
    "use",
];

#[derive(Default)]
pub struct ScopeItem {
    /// Its bytes, without its attributes.
    pub extent: Range<usize>,
    /// Where its last pair of braces opens.
    pub braces: usize,
    /// `!` for a macro's call.
    pub keyword: &'static str,
    pub name: String,
    /// Whether it has `#[device]`, perhaps in a `cfg_attr`.
    pub is_marked: bool,
    /// The `cfg` predicates under which it exists and has that mark.
    pub conditions: Vec<String>,
}

impl ScopeItem {
    /// Takes note of what stands between an attribute's brackets.
    fn attribute(&mut self, text: &str) {
        let is_device = |path: &str| {
            path.rsplit(':')
                .next()
                .is_some_and(|last| last.trim() == "device")
        };
        let (name, list) = text.split_once('(').unwrap_or((text, ""));
        let list = list.trim_end().strip_suffix(')').unwrap_or(list);
        let mut depth = 0;
        let mut parts = list.split(|symbol| {
            depth += i32::from(symbol == '(') - i32::from(symbol == ')');
            symbol == ',' && depth == 0
        });
        match (name.trim(), parts.next()) {
            ("cfg", Some(predicate)) => self.conditions.push(predicate.into()),
            ("cfg_attr", Some(predicate)) if parts.any(is_device) => {
                self.conditions.push(predicate.into());
                self.is_marked = true;
            }
            _ => self.is_marked |= is_device(text),
        }
    }

    /// Takes a token outside any brackets.
    fn token(&mut self, token: &str) {
        let is_word = token.starts_with(|c: char| c.is_alphabetic() || c == '_');
        let keyword = KEYWORDS.iter().find(|keyword| **keyword == token);
        match (self.keyword, keyword) {
            _ if !self.name.is_empty() => {}
            ("", Some(keyword)) | ("const", Some(keyword @ &"fn")) => self.keyword = keyword,
            ("", None) if token == "!" => (self.keyword, self.name) = ("!", "!".into()),
            ("", None) => {}
            _ if is_word => self.name = token.trim_start_matches("r#").into(),
            _ => {}
        }
    }
}

pub fn scope_items(file: &Outline, scope: usize) -> Vec<ScopeItem> {
    let (start, end) = file.scopes[scope].extent;
    let start = start + usize::from(scope > 0);
    let mut items = Vec::new();
    let mut item = ScopeItem::default();
    let mut tokens = tokens(&file.text[start..end])
        .map(|(at, token)| (start + at, token))
        .peekable();
    // Where the present attribute's brackets open, or will.
    let (mut depth, mut attribute) = (0, None);
    while let Some((at, token)) = tokens.next() {
        let has_begun = !item.extent.is_empty();
        depth += i32::from(matches!(token, "(" | "[" | "{"))
            - i32::from(matches!(token, ")" | "]" | "}"));
        match (token, attribute) {
            ("#", None) if !has_begun => attribute = Some(at),
            ("]", Some(hash)) if depth == 0 => {
                attribute = None;
                let text = file.text[hash + 1..at].trim_start();
                text.strip_prefix('[')
                    .into_iter()
                    .for_each(|text| item.attribute(text));
            }
            (_, Some(_)) => {}
            _ => {
                item.extent = if has_begun { item.extent.start } else { at }..at + token.len();
                match (token, depth) {
                    ("{", 1) => item.braces = at,
                    (_, 0) => item.token(token),
                    _ => {}
                }
                let goes_on = ["const", "let", "static", "type", "use"].contains(&item.keyword)
                    || matches!(tokens.peek(), Some((_, ">" | ",")));
                if depth == 0 && (token == ";" || token == "}" && !goes_on) {
                    item.braces = item.braces.max(item.extent.start);
                    items.push(std::mem::take(&mut item));
                }
            }
        }
    }
    items
}
