//! The one walk that every statement-by-statement lowering shares.
//!
//! Never decides what to replace.

use crate::ids::{Id, IdMap};
use crate::ir::{Body, Builder, Kernel, Op, Operand, Scalar, Span, Stmt, StmtKind, Value};

/// Shows `rule` each statement, outermost first. It may append statements, which go before that
/// one and are not shown to it, and it may change the statement. For a `Let` it may instead return
/// the operand that replaces the value.
pub(crate) fn statements(
    kernel: Kernel,
    mut rule: impl FnMut(&mut Builder, &mut StmtKind) -> Option<Operand>,
) -> Kernel {
    apply(kernel, &mut |b, stmt| match (rule(b, stmt), &*stmt) {
        (Some(operand), &StmtKind::Let(value, _)) => Fate::Becomes(value, operand),
        _ => Fate::Stays,
    })
}

/// What a rule makes of a statement.
enum Fate {
    Stays,
    Goes,
    /// It goes, and the operand replaces its value.
    Becomes(Value, Operand),
}

type Rule<'a> = &'a mut dyn FnMut(&mut Builder, &mut StmtKind) -> Fate;

fn apply(mut kernel: Kernel, rule: Rule) -> Kernel {
    let body = std::mem::take(&mut kernel.body);
    let replaced = kernel.values.map(|_| None);
    let mut builder = Builder::new(kernel, Span::new(0));
    Rewriter { replaced, rule }.append(&mut builder, body);
    builder.kernel
}

/// Replaces each operation for which `rule`, given its type, returns an operand.
pub(crate) fn ops(
    kernel: Kernel,
    mut rule: impl FnMut(&mut Builder, Scalar, Op) -> Option<Operand>,
) -> Kernel {
    statements(kernel, |b, stmt| match *stmt {
        StmtKind::Let(value, op) => rule(b, b.kernel.values[value].ty, op),
        _ => None,
    })
}

/// Shows `rule` each statement that has no others inside it. If it returns true, what it appended
/// takes that statement's place, and must define whichever of its values are still used.
pub(crate) fn replace(
    kernel: Kernel,
    mut rule: impl FnMut(&mut Builder, &StmtKind) -> bool,
) -> Kernel {
    apply(
        kernel,
        &mut |b, stmt| match stmt.bodies().next().is_none() && rule(b, stmt) {
            true => Fate::Goes,
            false => Fate::Stays,
        },
    )
}

/// Names the value that `operand` is, if it has no name yet.
pub(crate) fn name(b: &mut Builder, operand: Operand, name: impl Into<String>) -> Operand {
    if let Operand::Value(value) = operand {
        b.kernel.values[value].name.get_or_insert(name.into());
    }
    operand
}

struct Rewriter<'a> {
    replaced: IdMap<Value, Option<Operand>>,
    rule: Rule<'a>,
}

impl Rewriter<'_> {
    fn append(&mut self, b: &mut Builder, body: Body) {
        b.kernel.body.reserve(body.len());
        for Stmt { mut kind, span } in body {
            kind.for_each_operand_mut(|operand| {
                if let Operand::Value(value) = *operand
                    && let Some(replacement) = self.replaced[value]
                {
                    *operand = replacement;
                }
            });
            b.span = span;
            match (self.rule)(b, &mut kind) {
                Fate::Goes => {}
                Fate::Becomes(value, replacement) => {
                    self.replaced[value] = Some(replacement);
                    if let Some(users) = b.kernel.values[value].name.take() {
                        name(b, replacement, users);
                    }
                }
                Fate::Stays => {
                    for inner in kind.bodies_mut() {
                        *inner = b.body(|b| self.append(b, std::mem::take(inner)));
                    }
                    b.kernel.body.push(Stmt { kind, span });
                }
            }
        }
    }
}
