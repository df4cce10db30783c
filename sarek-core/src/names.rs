//! Turns the user's names into ones that are inert in generated code.
//!
//! Never knows a target's reserved words.

/// The most characters that are kept of a name.
const MAX_LEN: usize = 48;

/// The ASCII letters and digits of `name`, with one `_` for each run of other characters between
/// them. It may be empty, or start with a digit.
pub(crate) fn identifier(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let mut text = words.join("_");
    text.truncate(MAX_LEN);
    text.truncate(text.trim_end_matches('_').len());
    text
}
