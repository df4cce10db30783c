//! The IR as text, which every binary embeds and which reads back exactly.
//!
//! The tables come first, and an entry's id is its position among the lines of its kind: `p0` is
//! the first parameter, `m0` the first memory, `$0` the first local, `@0` the first span and `msg0`
//! the first message. Values (`%0`) and labels (`'0`) are declared where they are defined. A
//! statement without a span has that of the one before it, and the first has `@0`.
//!
//! ```
//! use sarek_core::{text, verify};
//!
//! let source = r#"kernel "double" block 256 1 1
//! param "y" slice write f32
//! memory "y" buffer p0 0
//! spans "main.rs" 7 8
//! message @0 (u32) "no element " {0}
//! body {
//!   %0 u32 "i" = thread_id x
//!   %1 u32 = len p0
//!   %2 bool = lt %0 %1
//!   check %2 msg0(%0)
//!   @1 %3 f32 = load m0 f32[%0]
//!   %4 f32 = mul %3 2.0f32
//!   store m0 f32[%0] %4
//! }
//! "#;
//! let kernel = verify::parse(source)?;
//! assert_eq!(text::print(&kernel), source);
//! # Ok::<(), verify::ParseError>(())
//! ```
//!
//! The parser checks only the syntax. [`verify::parse`](crate::verify::parse) also runs the
//! verifier.

mod lex;
mod notes;
mod parse_body;
mod parse_tables;
mod print;
mod tiles;

use crate::ir::{Access, Align, Kernel, Style};

pub(crate) use notes::parse_noted;
pub use notes::print_noted;
pub(crate) use print::headline;
pub use print::print;

/// A place where text is not in the IR's syntax.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct SyntaxError {
    /// The line, from 1.
    pub line: usize,
    /// What is wrong there.
    pub problem: String,
}

/// Reads what [`print()`] wrote, without verifying it.
pub(crate) fn parse(text: &str) -> Result<Kernel, SyntaxError> {
    kernel(&mut lex::Tokens::new(text))
}

fn kernel(tokens: &mut lex::Tokens) -> Result<Kernel, SyntaxError> {
    let mut kernel = parse_tables::tables(tokens)?;
    parse_body::body(tokens, &mut kernel)?;
    Ok(kernel)
}

/// The id of the kernel that has this text: its 64-bit FNV-1a hash, or 1 in place of 0.
pub fn id(text: &str) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    text.bytes().fold(0xcbf2_9ce4_8422_2325, step).max(1)
}

const ACCESSES: [(Access, &str); 3] = [
    (Access::Read, "read"),
    (Access::Write, "write"),
    (Access::Atomic, "atomic"),
];

const ALIGNS: [(Align, &str); 3] = [
    (Align::Left, "left"),
    (Align::Center, "center"),
    (Align::Right, "right"),
];

/// Every style but the default one.
const STYLES: [(Style, &str); 7] = [
    (Style::Debug, "debug"),
    (Style::LowerHex, "hex"),
    (Style::UpperHex, "upper_hex"),
    (Style::Binary, "binary"),
    (Style::Octal, "octal"),
    (Style::LowerExp, "exp"),
    (Style::UpperExp, "upper_exp"),
];

#[cfg(test)]
mod tests;
