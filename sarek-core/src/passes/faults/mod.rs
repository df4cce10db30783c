//! Turns checks and prints into plain accesses to the report words.

mod report;

use crate::ids::Id;
use crate::ir::{Body, Builder, Kernel, Label, Span, StmtKind, UnaryOp};
use report::Reporter;

/// What a thread does once it has faulted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultMode {
    /// It returns. For targets where a thread that has exited never holds up a barrier.
    Exit,
    /// It stops touching memory, but still reaches every barrier.
    ReachBarriers,
}

/// Replaces every `Check` and `Print` of the kernel whose id is `id`.
pub fn lower_faults(kernel: Kernel, id: u64, _mode: FaultMode) -> Kernel {
    if kernel.body.is_empty() {
        return kernel;
    }
    let mut b = Builder::new(kernel, Span::new(0));
    let mut reporter = Reporter::new(&mut b, id);
    let body = std::mem::take(&mut b.kernel.body);
    b.block(|b, fault| {
        lower(b, &mut reporter, fault, body);
        b.push(StmtKind::Return);
    });
    reporter.report(&mut b);
    let _ = Reporter::has_faulted;
    b.kernel
}

fn lower(b: &mut Builder, reporter: &mut Reporter, fault: Label, body: Body) {
    for mut stmt in body {
        b.span = stmt.span;
        match stmt.kind {
            StmtKind::Check(test, message, args) => {
                let failed = b.unary(UnaryOp::Not, test);
                b.when(failed, |b| {
                    reporter.remember(b, message, &args);
                    b.push(StmtKind::Break(fault));
                });
            }
            StmtKind::Print(message, args) => reporter.print(b, message, &args),
            _ => {
                for inner in stmt.kind.bodies_mut() {
                    *inner = b.body(|b| lower(b, reporter, fault, std::mem::take(inner)));
                }
                b.kernel.body.push(stmt);
            }
        }
    }
}
