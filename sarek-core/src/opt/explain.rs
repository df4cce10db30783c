//! Tells a kernel's author which checks a GPU still makes, and why, and what a launch must meet to
//! be spared the others.

use super::{Precondition, tune};
use crate::analysis::Ssa;
use crate::collections::SortedSet;
use crate::ir::{Input, Kernel, Location, Op, Operand, Piece, Space, Stmt, StmtKind, Unroll, walk};

/// Describes the variants that [`optimize`](super::optimize) gave, in lines for a person to read.
pub fn explain(checked: &Kernel, unchecked: Option<(&Precondition, &Kernel)>) -> String {
    let name = &checked.signature.name;
    let mut text = String::new();
    let kernel = match unchecked {
        Some((precondition, kernel)) => {
            text += &format!("A launch of `{name}` runs the unchecked variant if:\n");
            for term in precondition.terms() {
                text += &format!("  {term}\n");
            }
            kernel
        }
        None => {
            text += &format!("`{name}` has no unchecked variant.\n");
            checked
        }
    };
    let checks = remaining_checks(kernel, unchecked.is_some());
    text += if checks.is_empty() {
        "No check remains.\n"
    } else {
        "These checks remain:\n"
    };
    for line in checks {
        text += &format!("  {line}\n");
    }
    text
}

/// A line for each check. Checks that would have the same line have one.
fn remaining_checks(kernel: &Kernel, is_unchecked: bool) -> Vec<String> {
    // Unrolling settles more checks, and keeps the numbering of messages.
    let mut survivors = SortedSet::new();
    walk(&tune(kernel.clone()).body, &mut |stmt| {
        if let StmtKind::Check(_, message, _) = stmt.kind {
            survivors.insert(message);
        }
    });
    let mut checks = Vec::new();
    find_checks(&kernel.body, false, &mut checks);
    let mut in_the_open = SortedSet::new();
    for (stmt, is_fallback) in &checks {
        if let (StmtKind::Check(_, message, _), false) = (&stmt.kind, is_fallback) {
            in_the_open.insert(*message);
        }
    }
    let ssa = Ssa::of(kernel);
    let mut lines = Vec::new();
    for (stmt, is_fallback) in checks {
        let StmtKind::Check(test, id, _) = stmt.kind else {
            continue;
        };
        if !survivors.contains(&id) || is_fallback && in_the_open.contains(&id) {
            continue;
        }
        let message = &kernel.messages[id];
        let location = &kernel.spans[message.span];
        let reason = match is_fallback {
            true => {
                "it is made once before its loop, and in the loop only if that fails".to_owned()
            }
            false => reason(kernel, &ssa, test, location, is_unchecked),
        };
        let line = format!("{location}: \"{}\": {reason}", outline(&message.pieces));
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines
}

/// Finds each check, and whether it is in the copy of a versioned loop that runs if the guard fails.
fn find_checks<'k>(body: &'k [Stmt], is_fallback: bool, found: &mut Vec<(&'k Stmt, bool)>) {
    let hint = |arm: &[Stmt]| match arm {
        [
            Stmt {
                kind: StmtKind::Loop(_, hints, _),
                ..
            },
        ] => Some(hints.unroll),
        _ => None,
    };
    for stmt in body {
        match &stmt.kind {
            StmtKind::Check(..) => found.push((stmt, is_fallback)),
            StmtKind::If(_, fast, slow)
                if hint(fast).is_some() && hint(slow) == Some(Unroll::By(1)) =>
            {
                find_checks(fast, is_fallback, found);
                find_checks(slow, true, found);
            }
            other => other
                .bodies()
                .for_each(|inner| find_checks(inner, is_fallback, found)),
        }
    }
}

/// A message, with `_` for each number.
fn outline(pieces: &[Piece]) -> String {
    let mut text = String::new();
    for piece in pieces {
        text += match piece {
            Piece::Text(literal) => literal,
            _ => "_",
        };
    }
    text
}

/// Names the nearest thing that a test follows from and that the prover cannot see through. Data
/// comes before a loop's variable, since a variable that depends on data is no easier.
fn reason(
    kernel: &Kernel,
    ssa: &Ssa,
    test: Operand,
    here: &Location,
    is_unchecked: bool,
) -> String {
    let mut sources = vec![test];
    let mut seen = SortedSet::new();
    let mut variable = None;
    let mut depends_on_launch = false;
    let mut next = 0;
    while let Some(&operand) = sources.get(next) {
        next += 1;
        let Some(value) = ssa
            .root(operand)
            .value()
            .filter(|value| seen.insert(*value))
        else {
            continue;
        };
        let definition = &ssa.values[value];
        let place = match &kernel.spans[definition.span] {
            there if there.file == here.file => format!("line {}", there.line),
            there => there.to_string(),
        };
        if let Some(at) = definition.op.as_ref().and_then(Op::address) {
            let memory = &kernel.memories[at.memory];
            let kind = match memory.space {
                Space::Private(..) => "an array",
                _ => "memory",
            };
            let name = &memory.name;
            return format!("it depends on a value from {kind}, loaded from `{name}` at {place}");
        }
        match (definition.op, ssa.phi(value.into())) {
            (Some(op), _) if op.is_convergent() => {
                return format!("it depends on a value from other threads, at {place}");
            }
            _ if definition.ty.is_float() => return format!("it depends on a float, at {place}"),
            (Some(Op::Input(Input::Len(_) | Input::Arg(..))), _) => depends_on_launch = true,
            (Some(op), None) => op.for_each_operand(|a| sources.push(a)),
            (_, Some((merge, phi))) => {
                if merge.is_loop && ssa.recurrence(merge, phi).is_none() && variable.is_none() {
                    let name = phi
                        .local
                        .and_then(|local| kernel.locals[local].name.as_ref());
                    let name = name.map_or("a variable".to_owned(), |name| format!("`{name}`"));
                    variable = Some(format!(
                        "no bound was found for {name}, which changes in the loop at {place}"
                    ));
                }
                sources.extend(&phi.inputs);
            }
            (None, None) => {}
        }
    }
    variable.unwrap_or_else(|| match depends_on_launch && !is_unchecked {
        true => "it depends on the launch, and a second variant would save too little".to_owned(),
        false => "it does not follow from the conditions before it".to_owned(),
    })
}
