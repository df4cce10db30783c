//! The driver for peephole passes: shows each statement to a rule, and applies what the rule
//! builds.
//!
//! ```text
//! rewrite::ops(kernel, |b, _, op| match op {
//!     Op::Unary(UnaryOp::TrailingZeros, a) => {
//!         let reversed = b.unary(UnaryOp::ReverseBits, a);
//!         Some(b.unary(UnaryOp::LeadingZeros, reversed))
//!     }
//!     _ => None,
//! })
//! ```

use std::mem::take;
use std::ops::Range;

use crate::ids::IdMap;
use crate::ir::{Body, Builder, Kernel, Op, Operand, Scalar, Stmt, StmtKind, Value};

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

#[inline(never)]
fn apply(kernel: Kernel, rule: Rule) -> Kernel {
    let (b, mut body) = Builder::rebuild(kernel);
    let replaced = IdMap::default();
    let mut rewriter = Rewriter { b, replaced, rule };
    rewriter.list(&mut body);
    rewriter.b.kernel.body = body;
    rewriter.b.kernel
}

/// Replaces each operation for which `rule`, given its type, returns an operand.
pub(crate) fn ops(
    kernel: Kernel,
    mut rule: impl FnMut(&mut Builder, Scalar, Op) -> Option<Operand>,
) -> Kernel {
    apply(kernel, &mut |b, stmt| match *stmt {
        StmtKind::Let(value, op) => match rule(b, b.kernel.values[value].ty, op) {
            Some(operand) => Fate::Becomes(value, operand),
            None => Fate::Stays,
        },
        _ => Fate::Stays,
    })
}

/// Shows `rule` each statement that has no others inside it. If it returns true, what it appended
/// takes that statement's place, and must define whichever of its values are still used.
pub(crate) fn replace(
    kernel: Kernel,
    mut rule: impl FnMut(&mut Builder, &StmtKind) -> bool,
) -> Kernel {
    apply(kernel, &mut |b, stmt| {
        let is_replaced = !stmt.has_bodies() && rule(b, stmt);
        if is_replaced { Fate::Goes } else { Fate::Stays }
    })
}

/// Names the value that `operand` is, if it has no name yet.
#[inline(never)]
pub(crate) fn name(b: &mut Builder, operand: Operand, name: impl Into<String>) -> Operand {
    if let Operand::Value(value) = operand {
        b.kernel.values[value].name.get_or_insert(name.into());
    }
    operand
}

struct Rewriter<'a> {
    /// Its list holds only what the rule has just appended.
    b: Builder,
    /// What stands for each value that is gone. It is empty until there is one.
    replaced: IdMap<Value, Option<Operand>>,
    rule: Rule<'a>,
}

/// A change to a list: `inserted` takes the place of the statements in `range`.
struct Splice {
    range: Range<usize>,
    inserted: Body,
}

impl Rewriter<'_> {
    /// Most rules change few statements, so this works in place and splices afterwards.
    fn list(&mut self, body: &mut Body) {
        let mut splices = Vec::new();
        let mut rest = body.as_mut_slice();
        let mut at = 0;
        while let [stmt, later @ ..] = rest {
            let stays = self.stmt(stmt);
            if !stays || !self.b.kernel.body.is_empty() {
                let range = at..at + usize::from(!stays);
                let inserted = take(&mut self.b.kernel.body);
                splices.push(Splice { range, inserted });
            }
            if stays && stmt.kind.has_bodies() {
                for inner in stmt.kind.bodies_mut() {
                    self.list(inner);
                }
            }
            rest = later;
            at += 1;
        }
        let mut pieces = Vec::new();
        while let Some(Splice { range, inserted }) = splices.pop() {
            pieces.push(body.split_off(range.end));
            pieces.push(inserted);
            body.truncate(range.start);
        }
        while let Some(mut piece) = pieces.pop() {
            body.append(&mut piece);
        }
    }

    /// Applies the rule, and returns whether the statement stays.
    fn stmt(&mut self, Stmt { kind, span }: &mut Stmt) -> bool {
        if !self.replaced.is_empty() {
            kind.for_each_operand_mut(|operand| {
                if let Operand::Value(value) = *operand
                    && let Some(replacement) = self.replaced[value]
                {
                    *operand = replacement;
                }
            });
        }
        self.b.span = *span;
        match (self.rule)(&mut self.b, kind) {
            Fate::Stays => true,
            Fate::Goes => false,
            Fate::Becomes(value, replacement) => {
                if self.replaced.is_empty() {
                    self.replaced = self.b.kernel.values.side_table(None);
                }
                self.replaced[value] = Some(replacement);
                if let Some(users) = self.b.kernel.values[value].name.take() {
                    name(&mut self.b, replacement, users);
                }
                false
            }
        }
    }
}
