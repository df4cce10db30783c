//! Reads the `use` declarations and the item names around a token, from the file that it is in.
//!
//! Nothing else tells `use std::f64::consts::PI` from a `#[device] const PI`. What it finds is only
//! a hint: it picks which question rustc is asked, or it refuses a program. It never picks a value.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::SystemTime;

use proc_macro2::{Ident, Span};

use crate::ast::{self, Name};
use crate::resolve::{Route, imports};

/// Where a name comes from, as far as its file shows.
pub enum Hint {
    /// An editor, or a generated file.
    NoSource,
    /// An item, on one of these lines of this file. There are none if it is in an outer module.
    Defined { file: String, lines: Vec<usize> },
    /// A `use`, which is `contested` if a glob could bring in a macro of the same name.
    Imported { route: Route, contested: bool },
    /// Neither, but perhaps one of these globs.
    Unseen(Vec<Vec<Name>>),
}

impl Hint {
    /// Whether the name certainly is not the item whose own name stands at `span`.
    pub fn excludes(&self, span: Span) -> bool {
        matches!(self, Self::Defined { file, lines } if !lines.is_empty() && (*file != span.file() || !lines.contains(&span.start().line)))
    }

    /// The path that the name is imported from, if its macro could come from elsewhere.
    pub fn contested_import(&self) -> Option<&Route> {
        match self {
            Self::Imported {
                route,
                contested: true,
            } => Some(route),
            _ => None,
        }
    }
}

/// The file itself, or what one pair of braces in it holds.
#[derive(Default)]
struct Scope {
    parent: Option<usize>,
    /// Its first and last bytes.
    extent: (usize, usize),
    /// The keyword of the item that it belongs to.
    keyword: &'static str,
    uses: Vec<String>,
    items: Vec<(String, usize)>,
}

struct File {
    text: String,
    line_starts: Vec<usize>,
    scopes: Vec<Scope>,
}

pub fn hint(ident: &Ident) -> Hint {
    let (span, name) = (ident.span(), ast::name(ident));
    let Some((file, offset)) = read(span)
        .and_then(|file| Some((file.offset(span, &name)?, file)))
        .map(|(offset, file)| (file, offset))
    else {
        return Hint::NoSource;
    };
    let innermost = file
        .scopes
        .iter()
        .rposition(|scope| (scope.extent.0..=scope.extent.1).contains(&offset));
    let scopes =
        std::iter::successors(innermost, |at| file.scopes[*at].parent).map(|at| &file.scopes[at]);
    let (mut globs, mut in_own_module) = (Vec::new(), true);
    for scope in scopes
        .clone()
        .filter(|scope| !["impl", "trait"].contains(&scope.keyword))
    {
        let lines: Vec<_> = scope
            .items
            .iter()
            .filter(|item| *item.0 == *name)
            .map(|item| item.1)
            .collect();
        if !lines.is_empty() {
            return Hint::Defined {
                file: span.file(),
                lines: if in_own_module { lines } else { Vec::new() },
            };
        }
        let relevant = scope
            .uses
            .iter()
            .filter(|text| text.contains('*') || text.contains(&*name));
        let found: Vec<_> = relevant
            .filter_map(|text| syn::parse_str(text).ok())
            .flat_map(|item| imports(&item))
            .collect();
        let (named, unnamed): (Vec<_>, Vec<_>) =
            found.into_iter().partition(|import| import.name.is_some());
        globs.extend(unnamed.iter().map(|glob| glob.route.names()));
        let mut named = named
            .into_iter()
            .filter(|import| import.name.as_ref() == Some(&name));
        if let Some(mut import) = named.next() {
            let has_rival = globs
                .iter()
                .any(|glob| !crate::resolve::std_paths::is_known_module(glob));
            import
                .route
                .idents
                .iter_mut()
                .for_each(|ident| ident.set_span(span));
            return Hint::Imported {
                route: import.route,
                contested: has_rival && in_own_module && named.next().is_none(),
            };
        }
        // Past a module, only `use super::*` would bring a name in.
        if scope.keyword == "mod"
            && !globs
                .iter()
                .any(|glob| matches!(&*glob[0], "super" | "crate"))
        {
            break;
        }
        in_own_module &= scope.keyword != "mod";
    }
    Hint::Unseen(globs)
}

/// The file that `span` is in. Most expansions in a row are in the same one.
fn read(span: Span) -> Option<Rc<File>> {
    thread_local!(static LAST: RefCell<Option<((PathBuf, SystemTime), Rc<File>)>> = const { RefCell::new(None) });
    let path = span.local_file()?;
    let version = (path.clone(), path.metadata().ok()?.modified().ok()?);
    LAST.with_borrow_mut(|last| {
        if last.as_ref().is_none_or(|(known, _)| *known != version) {
            *last = Some((
                version,
                Rc::new(File::scan(std::fs::read_to_string(path).ok()?)),
            ));
        }
        last.as_ref().map(|(_, file)| file.clone())
    })
}

impl File {
    /// Where `span` starts, if `name` really stands there.
    fn offset(&self, span: Span, name: &str) -> Option<usize> {
        let start = *self.line_starts.get(span.start().line.checked_sub(1)?)?;
        let offset = start
            + self.text[start..]
                .char_indices()
                .nth(span.start().column)?
                .0;
        let rest = &self.text[offset..];
        rest.strip_prefix("r#")
            .unwrap_or(rest)
            .starts_with(name)
            .then_some(offset)
    }

    fn scan(text: String) -> Self {
        const KEYWORDS: [&str; 9] = [
            "fn", "const", "static", "struct", "enum", "type", "trait", "mod", "impl",
        ];
        let line_starts: Vec<_> = [0]
            .into_iter()
            .chain(text.match_indices('\n').map(|(at, _)| at + 1))
            .collect();
        let mut scopes = vec![Scope {
            extent: (0, text.len()),
            ..Scope::default()
        }];
        // `keyword` is the first since the last item or statement ended.
        let (mut current, mut at, mut keyword, mut names_item) = (0, 0, "", false);
        while at < text.len() {
            let token = &text[at..at + token_len(&text[at..])];
            let is_word = token.starts_with(|c: char| c.is_alphabetic() || c == '_');
            let found = KEYWORDS
                .iter()
                .find(|keyword| is_word && **keyword == token);
            match token {
                "use" if keyword.is_empty() => {
                    let len = text[at..].find(';').map_or(token.len(), |end| end + 1);
                    scopes[current].uses.push(text[at..at + len].into());
                    at += len;
                    continue;
                }
                "{" => {
                    scopes.push(Scope {
                        parent: Some(current),
                        extent: (at, text.len()),
                        keyword,
                        ..Scope::default()
                    });
                    (current, keyword) = (scopes.len() - 1, "");
                }
                "}" => {
                    scopes[current].extent.1 = at;
                    (current, keyword) = (scopes[current].parent.unwrap_or(0), "");
                }
                ";" => keyword = "",
                _ if is_word && names_item && found.is_none() => {
                    let line = line_starts.partition_point(|start| *start <= at);
                    scopes[current]
                        .items
                        .push((token.trim_start_matches("r#").into(), line));
                }
                _ => {}
            }
            if let Some(found) =
                found.filter(|found| keyword.is_empty() || keyword == "const" && **found == "fn")
            {
                (keyword, names_item) = (found, *found != "impl");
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
