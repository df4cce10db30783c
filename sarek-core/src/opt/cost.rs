//! A rough cost model, which judges whether a copy of some code without its checks is worth
//! compiling.
//!
//! It counts instructions twice: as if every loop ran once, and as if every loop ran eight times.

use crate::collections::MapEach;
use crate::ir::{BinaryOp, Kernel, Op, Scalar, Stmt, StmtKind};

/// A check compares, branches, and keeps the loads after it from starting early.
const CHECK: f64 = 6.0;

/// A division of 64-bit integers is a long routine.
const WIDE_DIVISION: f64 = 60.0;

/// The share of the work that a copy must save, to be worth its room and its compile time.
const MIN_SAVING: f64 = 0.02;

/// Instructions run, roughly.
#[derive(Clone, Copy, Default)]
struct Work {
    all: f64,
    /// Those of checks and wide divisions.
    avoidable: f64,
}

/// The work if every loop makes one iteration, and if it makes eight.
#[derive(Clone, Copy)]
pub(super) struct Cost([Work; 2]);

impl Cost {
    pub(super) fn of(kernel: &Kernel, body: &[Stmt]) -> Self {
        Self([1.0, 8.0].map_each(|iterations| work(kernel, body, iterations)))
    }

    /// Whether a copy that avoided all that it might would pay.
    pub(super) fn may_fall(self) -> bool {
        self.0
            .iter()
            .any(|work| work.avoidable > MIN_SAVING * work.all)
    }

    /// Whether a copy that has this cost in place of `original` pays.
    pub(super) fn pays(self, original: Self) -> bool {
        let mut pairs = original.0.iter().zip(self.0);
        pairs.any(|(before, after)| before.avoidable - after.avoidable > MIN_SAVING * before.all)
    }
}

fn work(kernel: &Kernel, body: &[Stmt], iterations: f64) -> Work {
    let mut total = Work::default();
    for stmt in body {
        let (plain, avoidable) = match stmt.kind {
            StmtKind::Let(_, Op::Get(_) | Op::Input(_)) | StmtKind::Set(..) => (0.0, 0.0),
            StmtKind::Let(value, Op::Binary(BinaryOp::Div | BinaryOp::Rem, ..))
                if matches!(kernel.values[value].ty, Scalar::U64 | Scalar::I64) =>
            {
                (0.0, WIDE_DIVISION)
            }
            StmtKind::Check(..) => (0.0, CHECK),
            _ => (1.0, 0.0),
        };
        total.all += plain + avoidable;
        total.avoidable += avoidable;
        let times = if let StmtKind::Loop(..) = stmt.kind {
            iterations
        } else {
            1.0
        };
        for inner in stmt.kind.bodies() {
            let inner = work(kernel, inner, iterations);
            total.all += times * inner.all;
            total.avoidable += times * inner.avoidable;
        }
    }
    total
}
