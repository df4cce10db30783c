//! Prints and parses a kernel's [`Notes`], as lines that go before its text:
//! `overflow %4 @1 add %2 %3`.

use std::fmt::Write;

use super::lex::{Parsed, Tokens};
use super::parse_body::operand;
use super::print::Text;
use crate::ids::Id;
use crate::ir::{Kernel, Notes, Overflow, OverflowOp};

/// The kernel as text, after its notes.
pub fn print_noted(kernel: &Kernel, notes: &Notes) -> String {
    let mut text = String::new();
    write(&mut text, kernel, notes).expect("a string takes any text");
    text
}

fn write(text: &mut String, kernel: &Kernel, notes: &Notes) -> std::fmt::Result {
    for (value, overflow) in notes.overflows.iter() {
        let value = value.index();
        let span = overflow.span.index();
        let [a, b] = &overflow.operands;
        let op = overflow.op.name();
        let a = Text(a);
        let b = Text(b);
        write!(text, "overflow %{value} @{span} {op} {a} {b}")?;
        for (test, wanted) in &overflow.guards {
            let word = if *wanted { "if" } else { "unless" };
            write!(text, " {word} {}", Text(test))?;
        }
        text.push('\n');
    }
    for span in &notes.collectives {
        writeln!(text, "collective @{}", span.index())?;
    }
    for (word, memories) in [("scratch", &notes.scratch), ("payload", &notes.payloads)] {
        for memory in memories {
            writeln!(text, "{word} m{}", memory.index())?;
        }
    }
    if notes.ignores_width {
        text.push_str("ignores_width\n");
    }
    write!(text, "{}", Text(kernel))
}

/// Reads what [`print_noted`] wrote. Text without notes has none.
pub(crate) fn parse_noted(text: &str) -> Result<(Kernel, Notes), super::SyntaxError> {
    let (t, mut notes) = (&mut Tokens::new(text), Notes::default());
    loop {
        if t.eat("overflow") {
            notes.overflows.insert(t.id("%")?, overflow(t)?);
        } else if t.eat("collective") {
            notes.collectives.push(t.id("@")?);
        } else if t.eat("scratch") {
            notes.scratch.push(t.id("m")?);
        } else if t.eat("payload") {
            notes.payloads.push(t.id("m")?);
        } else if t.eat("ignores_width") {
            notes.ignores_width = true;
        } else {
            return Ok((super::kernel(t)?, notes));
        }
    }
}

fn overflow(t: &mut Tokens) -> Parsed<Overflow> {
    let span = t.id("@")?;
    let op = t.named(OverflowOp::ALL, OverflowOp::name);
    let op = op.ok_or_else(|| t.expected("an operation that overflows"))?;
    let operands = [operand(t)?, operand(t)?];
    let mut guards = Vec::new();
    while let Some(wanted) = t
        .eat("if")
        .then_some(true)
        .or_else(|| t.eat("unless").then_some(false))
    {
        guards.push((operand(t)?, wanted));
    }
    Ok(Overflow {
        op,
        operands,
        guards,
        span,
    })
}
