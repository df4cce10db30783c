//! Outlines a source file from its text: the imports and item names between each pair of braces.
//!
//! Never parses. It takes whatever text it is given, and may be wrong about what macros do.

use crate::parse::INERT_ATTRIBUTES;

const KEYWORDS: &[&str] = &[
    "fn", "const", "static", "struct", "enum", "type", "trait", "mod", "impl",
];

/// Macros that write no items.
const EXPRESSION_MACROS: &[&str] = &[
    "assert",
    "assert_eq",
    "assert_ne",
    "eprintln",
    "format",
    "matches",
    "panic",
    "print",
    "println",
    "vec",
];

pub struct Outline {
    pub text: String,
    pub line_starts: Vec<usize>,
    /// The whole file first, and each scope before those inside it.
    pub scopes: Vec<Scope>,
}

/// The file itself, or what one pair of braces in it holds.
#[derive(Default)]
pub struct Scope {
    pub parent: Option<usize>,
    /// Its first and last bytes.
    pub extent: (usize, usize),
    /// What stands before its opening brace.
    pub header: Header,
    /// Its name, if it is a module.
    pub module: Option<String>,
    pub uses: Vec<String>,
    /// Whether it has a `pub use`.
    pub exports: bool,
    pub items: Vec<Item>,
    /// Whether a macro that is called in it may write items.
    pub calls_macros: bool,
}

pub struct Item {
    pub name: String,
    pub line: usize,
    pub header: Header,
}

/// What has been read of an item or a statement.
#[derive(Clone, Copy, Default)]
pub struct Header {
    /// Its first keyword.
    pub keyword: &'static str,
    pub is_public: bool,
    pub is_kernel: bool,
    pub is_device: bool,
    /// Whether it has an attribute that could be `#[device]`.
    pub is_marked: bool,
    /// Whether it defines or calls a macro, so that its code may end up elsewhere.
    pub is_macro: bool,
}

impl Outline {
    pub fn new(text: String) -> Self {
        let line_starts: Vec<_> = [0]
            .into_iter()
            .chain(text.match_indices('\n').map(|(at, _)| at + 1))
            .collect();
        let mut scopes = vec![Scope {
            extent: (0, text.len()),
            ..Scope::default()
        }];
        let (mut current, mut at, mut header, mut names_item) = (0, 0, Header::default(), false);
        while at < text.len() {
            let (token, rest) = text[at..].split_at(token_len(&text[at..]));
            let is_word = token.starts_with(|c: char| c.is_alphabetic() || c == '_');
            let keyword = KEYWORDS
                .iter()
                .find(|keyword| is_word && **keyword == token);
            match token {
                "use" if header.keyword.is_empty() => {
                    let len = text[at..].find(';').map_or(token.len(), |end| end + 1);
                    scopes[current].uses.push(text[at..at + len].into());
                    scopes[current].exports |= header.is_public;
                    (at, header) = (at + len, Header::default());
                    continue;
                }
                "#" if rest.starts_with('[') => {
                    let path = rest[1..]
                        .split(['(', ']', '=', ' '])
                        .next()
                        .unwrap_or_default();
                    header.is_kernel |= path.ends_with("kernel");
                    header.is_device |= path.ends_with("device");
                    header.is_marked |= !INERT_ATTRIBUTES.contains(&path) && path != "derive";
                }
                "{" => {
                    let header = std::mem::take(&mut header);
                    let named = scopes[current]
                        .items
                        .last()
                        .filter(|_| header.keyword == "mod");
                    scopes.push(Scope {
                        module: named.map(|item| item.name.clone()),
                        parent: Some(current),
                        extent: (at, text.len()),
                        header,
                        ..Scope::default()
                    });
                    current = scopes.len() - 1;
                }
                "}" => {
                    scopes[current].extent.1 = at;
                    (current, header) = (scopes[current].parent.unwrap_or(0), Header::default());
                }
                "pub" => header.is_public = true,
                ";" => header = Header::default(),
                _ if is_word
                    && rest.starts_with('!')
                    && !rest.starts_with("!=")
                    && !EXPRESSION_MACROS.contains(&token) =>
                {
                    header.is_macro = true;
                    scopes[current].calls_macros |= token != "macro_rules";
                }
                _ if is_word && names_item && keyword.is_none() => {
                    let line = line_starts.partition_point(|start| *start <= at);
                    scopes[current].items.push(Item {
                        name: token.trim_start_matches("r#").into(),
                        line,
                        header,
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

    /// The scopes around a byte, innermost first.
    pub fn around(&self, offset: usize) -> impl Iterator<Item = &Scope> + Clone {
        let innermost = self
            .scopes
            .iter()
            .rposition(|scope| (scope.extent.0..=scope.extent.1).contains(&offset));
        std::iter::successors(innermost, |at| self.scopes[*at].parent).map(|at| &self.scopes[at])
    }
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
        assert_eq!(outline.scopes[0].uses, ["use a::{b, c};"]);
        assert_eq!(outline.around(SOURCE.find("'\\''").unwrap()).count(), 3);
    }

    #[test]
    fn a_file_that_is_cut_short_still_has_an_outline() {
        for (end, _) in SOURCE.char_indices() {
            assert_eq!(Outline::new(SOURCE[..end].into()).around(0).count(), 1);
        }
    }
}
