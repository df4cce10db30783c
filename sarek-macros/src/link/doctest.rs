//! Finds the text of the documentation test being compiled.
//!
//! rustdoc gives rustc such a test on standard input, where no macro can read it. But it also names
//! the documented file and a line in the environment, and the test is the code block around that line.

use std::env::var;
use std::path::Path;

use proc_macro2::Ident;

const PATH: &str = "UNSTABLE_RUSTDOC_TEST_PATH";

/// Whether the test comes from `file`. Its spans then name that file, with positions of their own.
pub fn is_in(file: &Path) -> bool {
    var(PATH).is_ok_and(|path| file == Path::new(&path))
}

/// The code block that `name` stands in, and the offset of the nearest word in it that is `name`.
pub fn around(name: &Ident) -> Option<(String, usize)> {
    let text = std::fs::read_to_string(var(PATH).ok()?).ok()?;
    let shift: isize = var("UNSTABLE_RUSTDOC_TEST_LINE").ok()?.parse().ok()?;
    let line = name.span().start().line.checked_add_signed(shift - 1)?;
    find(&text, line, &name.to_string())
}

/// `line` counts from zero. rustdoc moves some lines of a test, so it may be a little off.
fn find(text: &str, line: usize, name: &str) -> Option<(String, usize)> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let lines: Vec<_> = text.lines().map(code).enumerate().collect();
    let blocks = lines.split(|(_, code)| code.starts_with("```") || code.starts_with("~~~"));
    let uses = blocks.flat_map(|block| block.iter().map(move |line| (block, line)));
    let uses = uses.filter_map(|(block, (number, code))| {
        let (column, _) = code.match_indices(name).find(|(at, _)| {
            !code[..*at].ends_with(is_word) && !code[at + name.len()..].starts_with(is_word)
        })?;
        Some((block, *number, column))
    });
    let (block, number, column) = uses.min_by_key(|(_, number, _)| number.abs_diff(line))?;
    let before = block.iter().take_while(|(other, _)| *other < number);
    let offset = before.map(|(_, code)| code.len() + 1).sum::<usize>() + column;
    let codes: Vec<_> = block.iter().map(|(_, code)| *code).collect();
    Some((codes.join("\n"), offset))
}

/// A line without its comment's marker, or the `#` that hides it from readers.
fn code(line: &str) -> &str {
    let line = line.trim_start();
    let markers = ["///", "//!"].iter();
    let line = markers.fold(line, |line, marker| {
        line.strip_prefix(marker).unwrap_or(line)
    });
    let line = line.trim_start();
    line.strip_prefix("# ").unwrap_or(line)
}
