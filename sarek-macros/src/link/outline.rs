//! Outlines a source file from its text: the imports and item names between each pair of braces.
//!
//! This is a lexer with a stack of brackets, and no parser. So it is fast, and takes any text, even
//! a file that is half edited. It misses the items that macros write.

use crate::syntax::INERT_ATTRIBUTES;

const KEYWORDS: &[&str] = &[
    "fn", "const", "static", "struct", "enum", "type", "trait", "mod", "impl",
];

/// The attributes that decide whether an item exists, or where its contents are.
const PLACING_ATTRIBUTES: &[&str] = &["cfg", "cfg_attr", "path"];

/// Macros that write no items.
#[rustfmt::skip]
const EXPRESSION_MACROS: &[&str] = &[
    "assert", "assert_eq", "assert_ne", "eprintln", "format", "matches", "panic", "print",
    "println", "vec",
];

pub struct Outline {
    pub text: String,
    pub line_starts: Vec<usize>,
    /// The whole file first, and each scope before those inside it.
    pub scopes: Vec<OutlineScope>,
}

/// The file itself, or what one pair of braces or one macro call in it holds.
#[derive(Default)]
pub struct OutlineScope {
    pub parent: Option<usize>,
    /// Its first and last bytes.
    pub extent: (usize, usize),
    /// What stands before its opening brace.
    pub header: Header,
    /// Its name, if it is a module.
    pub module: Option<String>,
    /// Its inner attributes among [`PLACING_ATTRIBUTES`], or for a macro call the call's.
    pub attributes: Vec<String>,
    pub uses: Vec<UseDecl>,
    pub items: Vec<OutlineItem>,
    /// Whether a macro that is called in it may write items.
    pub calls_macros: bool,
    pub has_extern: bool,
}

pub struct OutlineItem {
    pub name: String,
    pub line: usize,
    /// Where its name stands.
    pub offset: usize,
    pub header: Header,
    /// The contents of its attributes among [`PLACING_ATTRIBUTES`].
    pub attributes: Vec<String>,
    /// Its scope, if it is an inline module.
    pub body: Option<usize>,
}

pub struct UseDecl {
    /// From `use` to `;`.
    pub text: String,
    pub header: Header,
    pub attributes: Vec<String>,
}

/// What has been read of an item or a statement.
#[derive(Clone, Copy, Default)]
pub struct Header {
    /// Its first keyword.
    pub keyword: &'static str,
    /// Where its `pub` stands.
    pub visibility: Option<usize>,
    pub is_kernel: bool,
    pub is_device: bool,
    /// Whether it has an attribute that could be `#[device]`.
    pub is_marked: bool,
    /// Whether it defines or calls a macro, so that its code may end up elsewhere.
    pub is_macro: bool,
    pub defines_macro: bool,
}

impl Header {
    /// Whether it has an attribute that is neither Rust's nor Sarek's.
    pub fn may_be_rewritten(&self) -> bool {
        self.is_marked && !self.is_device && !self.is_kernel
    }
}

impl Outline {
    pub fn new(text: String) -> Self {
        let mut line_starts = vec![0];
        line_starts.extend(text.match_indices('\n').map(|(at, _)| at + 1));
        let mut scopes = vec![OutlineScope {
            extent: (0, text.len()),
            ..OutlineScope::default()
        }];
        let mut current = 0;
        let mut at = 0;
        let mut header = Header::default();
        let mut names_item = false;
        // For each open parenthesis or square bracket, whether it holds a macro's arguments.
        let mut brackets = Vec::new();
        let mut attributes = Vec::new();
        let mut opens_macro = false;
        while at < text.len() {
            let (token, rest) = text[at..].split_at(token_len(&text[at..]));
            let is_word = token.starts_with(|c: char| c.is_alphabetic() || c == '_');
            let keyword = KEYWORDS
                .iter()
                .find(|keyword| is_word && **keyword == token);
            let (opens, closes) = match token {
                "(" | "[" => {
                    brackets.push(opens_macro);
                    (opens_macro, false)
                }
                ")" | "]" => (false, brackets.pop() == Some(true)),
                _ => (token == "{", token == "}"),
            };
            opens_macro &= token == "!" || token.starts_with(char::is_whitespace);
            match token {
                "use" if header.keyword.is_empty() => {
                    let len = text[at..].find(';').map_or(token.len(), |end| end + 1);
                    scopes[current].uses.push(UseDecl {
                        text: text[at..at + len].into(),
                        header,
                        attributes: std::mem::take(&mut attributes),
                    });
                    (at, header) = (at + len, Header::default());
                    continue;
                }
                "#" if rest.starts_with("![") => {
                    scopes[current].attributes.extend(placing(&rest[2..]));
                }
                "#" if rest.starts_with('[') => {
                    let path = attribute_path(&rest[1..]);
                    attributes.extend(placing(&rest[1..]));
                    header.is_kernel |= path.ends_with("kernel");
                    header.is_device |= path.ends_with("device")
                        || path == "cfg_attr"
                            && attributes.last().is_some_and(|it| it.ends_with("device)"));
                    header.is_marked |= !INERT_ATTRIBUTES.contains(&path) && path != "derive";
                }
                _ if opens => {
                    let header = std::mem::take(&mut header);
                    let body = scopes.len();
                    let named = scopes[current].items.last_mut();
                    let module = named.filter(|_| header.keyword == "mod").map(|item| {
                        item.body = Some(body);
                        item.name.clone()
                    });
                    scopes.push(OutlineScope {
                        module,
                        attributes: std::mem::take(&mut attributes),
                        parent: Some(current),
                        extent: (at, text.len()),
                        header,
                        ..OutlineScope::default()
                    });
                    current = scopes.len() - 1;
                }
                _ if closes => {
                    attributes.clear();
                    scopes[current].extent.1 = at;
                    (current, header) = (scopes[current].parent.unwrap_or(0), Header::default());
                }
                "extern" => scopes[current].has_extern = true,
                "pub" if header.keyword.is_empty() => header.visibility = Some(at),
                ";" => {
                    attributes.clear();
                    header = Header::default();
                }
                _ if is_word
                    && rest.starts_with('!')
                    && !rest.starts_with("!=")
                    && !EXPRESSION_MACROS.contains(&token) =>
                {
                    (header.is_macro, opens_macro) = (true, true);
                    header.defines_macro = token == "macro_rules";
                    scopes[current].calls_macros |= !header.defines_macro;
                }
                _ if is_word && names_item && keyword.is_none() => {
                    let line = line_starts.partition_point(|start| *start <= at);
                    scopes[current].items.push(OutlineItem {
                        name: token.trim_start_matches("r#").into(),
                        line,
                        offset: at,
                        header,
                        attributes: std::mem::take(&mut attributes),
                        body: None,
                    });
                }
                _ => {}
            }
            if let Some(keyword) = keyword.filter(|next| {
                header.keyword.is_empty() || header.keyword == "const" && **next == "fn"
            }) {
                (header.keyword, names_item) = (keyword, *keyword != "impl");
            } else if !token.starts_with(char::is_whitespace) {
                names_item = false;
            }
            at += token.len();
        }
        Self {
            text,
            line_starts,
            scopes,
        }
    }

    /// An item's visibility as it is written, such as `pub(crate)`. Empty for a private item.
    pub fn visibility(&self, header: &Header) -> &str {
        let Some(rest) = header.visibility.map(|at| &self.text[at..]) else {
            return "";
        };
        let is_restricted = rest["pub".len()..].trim_start().starts_with('(');
        let end = rest.find(')').filter(|_| is_restricted);
        end.map_or("pub", |end| &rest[..=end])
    }

    /// The file that a scope names, if it is a call of `include!` with literals and `env!` alone.
    pub fn included(&self, scope: &OutlineScope) -> Option<String> {
        let (before, rest) = self.text.split_at(scope.extent.0);
        if !before.ends_with("include!") {
            return None;
        }
        let pieces: Vec<_> = rest[..scope.extent.1 - scope.extent.0].split('"').collect();
        let literals = pieces.chunks_exact(2).map(|pair| {
            if pair[0].trim_end().ends_with("env!(") {
                std::env::var(pair[1]).ok()
            } else {
                Some(pair[1].to_owned())
            }
        });
        literals.collect()
    }

    /// The innermost scope around a byte.
    pub fn scope_at(&self, offset: usize) -> Option<usize> {
        let holds = |scope: &OutlineScope| (scope.extent.0..=scope.extent.1).contains(&offset);
        self.scopes.iter().rposition(holds)
    }

    /// The scopes around a byte, innermost first.
    pub fn around(&self, offset: usize) -> impl Iterator<Item = &OutlineScope> + Clone {
        let innermost = self.scope_at(offset);
        std::iter::successors(innermost, |at| self.scopes[*at].parent).map(|at| &self.scopes[at])
    }
}

/// The path of the attribute whose contents start `text`.
fn attribute_path(text: &str) -> &str {
    text.split(['(', ']', '=', ' ']).next().unwrap_or_default()
}

/// The attribute whose contents start `text`, if it is one of [`PLACING_ATTRIBUTES`].
fn placing(text: &str) -> Option<String> {
    let mut end = PLACING_ATTRIBUTES
        .contains(&attribute_path(text))
        .then_some(0)?;
    while end < text.len() && !text[end..].starts_with(']') {
        end += token_len(&text[end..]);
    }
    Some(text[..end].into())
}

/// The tokens of `text` with their offsets. Each character of an operator is one.
pub fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut end = 0;
    let all = std::iter::from_fn(move || {
        let start = Some(end).filter(|start| *start < text.len())?;
        end += token_len(&text[start..]);
        Some((start, &text[start..end]))
    });
    all.filter(|(_, token)| {
        !matches!(
            token.as_bytes(),
            [b' ' | b'\n' | b'\r' | b'\t', ..] | [b'/', b'/' | b'*', ..]
        )
    })
}

/// The identifiers and keywords of `text`.
pub fn words(text: &str) -> Vec<&str> {
    let all = tokens(text).map(|(_, token)| token.trim_start_matches("r#"));
    all.filter(|token| token.starts_with(|c: char| c.is_alphabetic() || c == '_'))
        .collect()
}

/// The length of the word, comment, literal, run of spaces or other character that starts `text`.
fn token_len(text: &str) -> usize {
    let bytes = text.as_bytes();
    let run = |from: usize, fits: fn(u8) -> bool| {
        from + bytes[from..].iter().take_while(|byte| fits(**byte)).count()
    };
    let through = |from: usize, end: &str| {
        text[from..]
            .find(end)
            .map_or(text.len(), |at| from + at + end.len())
    };
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    match bytes {
        [b' ' | b'\n' | b'\r' | b'\t', ..] => run(0, |byte| byte.is_ascii_whitespace()),
        [b'/', b'/', ..] => through(2, "\n"),
        [b'/', b'*', ..] => {
            let mut at = 2;
            while at < bytes.len() && !bytes[at..].starts_with(b"*/") {
                at += if bytes[at..].starts_with(b"/*") {
                    token_len(&text[at..])
                } else {
                    1
                };
            }
            (at + 2).min(bytes.len())
        }
        [b'"', ..] => {
            let mut at = 1;
            while at < bytes.len() && bytes[at] != b'"' {
                at += 1 + usize::from(bytes[at] == b'\\');
            }
            (at + 1).min(bytes.len())
        }
        [b'\'', b'\\', _, ..] if text.is_char_boundary(3) => through(3, "'"),
        [b'\'', byte, b'\'', ..] if byte.is_ascii() => 3,
        [b'\'', ..] => run(1, is_word),
        [first, ..] if is_word(*first) => {
            let word = run(0, is_word);
            let hashes = run(word, |byte| byte == b'#');
            match (&text[..word], bytes.get(hashes)) {
                ("r" | "br" | "cr", Some(b'"')) => {
                    through(hashes + 1, &format!("\"{}", &text[word..hashes]))
                }
                ("r", _) => run(hashes, is_word),
                _ => word,
            }
        }
        _ => 1,
    }
}

#[cfg(test)]
mod tests {
    use super::Outline;

    const SOURCE: &str = r##"
        use a::{b, c}; // fn commented() {
        /* /* fn nested() { */ é */
        const TEXT: &str = "fn quoted() { \" }";
        #[device] pub const fn marked<'a>(x: &'a u8) -> char { let _ = r#"}"#; '}' }
        mod inner { #[kernel(block = 1)] fn r#loop() { '\''; } }
    "##;

    #[test]
    fn comments_and_literals_hide_what_they_hold() {
        let outline = Outline::new(SOURCE.into());
        let items = outline.scopes.iter().flat_map(|scope| &scope.items);
        let items: Vec<_> = items
            .map(|item| {
                (
                    &*item.name,
                    item.line,
                    item.header.is_marked,
                    item.header.is_kernel,
                )
            })
            .collect();
        assert_eq!(
            items,
            [
                ("TEXT", 4, false, false),
                ("marked", 5, true, false),
                ("inner", 6, false, false),
                ("loop", 6, true, true)
            ]
        );
        assert_eq!(outline.scopes[0].uses[0].text, "use a::{b, c};");
        assert_eq!(outline.around(SOURCE.find("'\\''").unwrap()).count(), 3);
    }

    #[test]
    fn a_file_that_is_cut_short_still_has_an_outline() {
        for (end, _) in SOURCE.char_indices() {
            assert_eq!(Outline::new(SOURCE[..end].into()).around(0).count(), 1);
        }
    }
}
