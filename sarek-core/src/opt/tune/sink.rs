//! Sinks the arithmetic that only a fault's message needs to where the check has failed. It would
//! otherwise take instructions and registers in every run.
//!
//! ```text
//! %3 = sub %len %start;  check %ok msg(%3)   =>   if !%ok { %3 = sub %len %start;  check false msg(%3) }
//! ```

use crate::analysis::usage;
use crate::ids::IdMap;
use crate::ir::{Builder, Kernel, Op, Operand, StmtKind, UnaryOp, Value, walk};
use crate::opt::bounds::has_checks;
use crate::opt::remove_dead_code;
use crate::transform::rewrite;

/// How many operations deep an operand is computed again.
const MAX_DEPTH: u32 = 4;

pub(super) fn message_operands(kernel: Kernel) -> Kernel {
    if !has_checks(&kernel.body) {
        return kernel;
    }
    let cold = cold_values(&kernel);
    let is_work = |b: &Builder, a: &Operand| match a.value().and_then(|a| cold[a]) {
        Some(Op::Cast(from)) => b.ty(from).is_signed(),
        op => matches!(op, Some(Op::Binary(..))),
    };
    let mut changed = false;
    let mut kernel = rewrite::replace(kernel, |b, stmt| {
        let StmtKind::Check(test, message, args) = stmt else {
            return false;
        };
        if !args.iter().any(|arg| is_work(b, arg)) {
            return false;
        }
        let fails = b.unary(UnaryOp::Not, *test);
        b.when(fails, |b| {
            let mut args = args.clone();
            for arg in &mut args {
                *arg = recompute(b, &cold, *arg, MAX_DEPTH);
            }
            b.push(StmtKind::Check(false.into(), *message, args));
        });
        changed = true;
        true
    });
    if changed {
        remove_dead_code(&mut kernel);
    }
    kernel
}

/// The operation of each value that only messages read, directly or through other such values.
fn cold_values(kernel: &Kernel) -> IdMap<Value, Option<Op>> {
    let mut other_uses = usage::use_counts(kernel);
    let mut cold = kernel.values.side_table(None);
    let mut stmts = Vec::new();
    walk(&kernel.body, &mut |stmt| stmts.push(&stmt.kind));
    for stmt in stmts.into_iter().rev() {
        let is_unused = |value: &Value| other_uses[*value] == 0;
        let is_cold = stmt.defined().first().is_some_and(is_unused);
        let mut forget = |a: Operand| {
            if let Operand::Value(value) = a {
                other_uses[value] -= 1;
            }
        };
        match stmt {
            StmtKind::Check(_, _, args) => args.iter().copied().for_each(forget),
            StmtKind::Let(value, op) if is_cold && op.is_speculatable() => {
                op.for_each_operand(&mut forget);
                cold[*value] = Some(*op);
            }
            _ => {}
        }
    }
    cold
}

fn recompute(
    b: &mut Builder,
    cold: &IdMap<Value, Option<Op>>,
    operand: Operand,
    depth: u32,
) -> Operand {
    let op = operand.value().and_then(|value| cold[value]);
    let Some(mut op) = op.filter(|_| depth > 0) else {
        return operand;
    };
    op.for_each_operand_mut(|a| *a = recompute(b, cold, *a, depth - 1));
    b.op(b.ty(operand), op)
}
