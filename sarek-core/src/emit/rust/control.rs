//! Prints loops and jumps. The IR's structured control flow maps onto Rust's labelled blocks and loops.

use std::fmt::Write;

use super::Emitter;
use crate::collections::SortedSet;
use crate::ids::Id;
use crate::ir::{Label, LoopHints, Stmt, StmtKind, contains, walk};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Jump {
    /// After a fault, stops all the threads that the function runs.
    Halt,
    /// Ends one thread.
    Return,
    Break(Label),
}

impl Emitter<'_> {
    /// The expression that makes a jump from here.
    pub(super) fn jump(&mut self, jump: Jump) -> String {
        let outlining = self.outlining.as_mut();
        if let Some(number) = outlining.and_then(|outlining| outlining.escape(jump)) {
            return format!("break 'run {number}");
        }
        match jump {
            Jump::Break(label) => format!("break 'b{}", label.index()),
            Jump::Return if !self.threads_are_futures() => "break 'thread".into(),
            Jump::Return | Jump::Halt => "return".into(),
        }
    }

    pub(super) fn jump_now(&mut self, jump: Jump) {
        let jump = self.jump(jump);
        line!(self, "{jump};");
    }

    pub(super) fn repeat(&mut self, label: Label, hints: LoopHints, body: &[Stmt]) {
        let memories = self.memories_to_copy(body);
        if !memories.is_empty() {
            self.open(format_args!("{{ let ({memories}) = ({memories});"));
        }
        self.open(format_args!("'b{}: loop {{", label.index()));
        if !hints.finite {
            // The loop may be waiting for a thread that has faulted.
            let halt = self.jump(Jump::Halt);
            line!(self, "if _cx.faulted() {{ {halt}; }}");
        }
        self.body(body);
        if self.spin_loops.contains(&label) {
            line!(self, "_cx.spin().await;");
        }
        self.close("}");
        if !memories.is_empty() {
            self.close("}");
        }
    }

    /// The pointers that an innermost loop of a future uses, as a list. A future keeps them in memory, which
    /// LLVM takes any store to change, so it would not vectorise the loop without copies.
    fn memories_to_copy(&self, body: &[Stmt]) -> String {
        let is_obstacle =
            |stmt: &StmtKind| matches!(stmt, StmtKind::Loop(..)) || self.is_waiting(stmt);
        if !self.threads_are_futures() || contains(body, is_obstacle) {
            return String::new();
        }
        let mut memories = SortedSet::new();
        walk(body, &mut |stmt| {
            memories.extend(stmt.kind.address().map(|at| at.memory))
        });
        memories
            .iter()
            .map(|memory| format!("_m{},", memory.index()))
            .collect()
    }
}
