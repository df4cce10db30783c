//! Prints loops and jumps.
//!
//! rustc's borrow checker takes quadratic time over one function, so a long kernel's long loops go in
//! closures of their own. Never puts there one that waits, since a closure cannot.

use std::fmt::Write;

use super::Emitter;
use crate::ids::Id;
use crate::ids::sorted::SortedSet;
use crate::ir::{Label, LoopHints, Stmt, StmtKind, contains, size, walk};

/// The statements in a long kernel, and in a long loop.
pub(super) const LONG_KERNEL: usize = 1024;
const LONG_LOOP: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Jump {
    /// After a fault, stops all the threads that the function runs.
    Halt,
    Return,
    Break(Label),
}

impl Jump {
    /// What a closure returns to have its caller make this jump. Zero is for none.
    fn number(self) -> usize {
        match self {
            Self::Halt => 1,
            Self::Return => 2,
            Self::Break(label) => 3 + label.index(),
        }
    }
}

/// The closure that is being printed.
#[derive(Default)]
pub(super) struct Closure {
    labels: SortedSet<Label>,
    escapes: SortedSet<Jump>,
}

impl Emitter<'_> {
    /// The expression that makes a jump from here.
    pub(super) fn jump(&mut self, jump: Jump) -> String {
        let is_waiting = self.waits();
        match (jump, &mut self.closure) {
            (Jump::Break(label), inside)
                if inside
                    .as_ref()
                    .is_none_or(|closure| closure.labels.contains(&label)) =>
            {
                format!("break 'b{}", label.index())
            }
            (_, Some(closure)) => {
                closure.escapes.insert(jump);
                format!("return {}", jump.number())
            }
            (Jump::Return, None) if !is_waiting => "break 'thread".into(),
            (_, None) => "return".into(),
        }
    }

    pub(super) fn jump_now(&mut self, jump: Jump) {
        let jump = self.jump(jump);
        line!(self, "{jump};");
    }

    pub(super) fn repeat(&mut self, label: Label, hints: LoopHints, body: &[Stmt]) {
        let waits = |stmt: &StmtKind| match stmt {
            StmtKind::Loop(inner, ..) => self.spin_loops.contains(inner),
            other => other.is_convergent(),
        };
        let is_short = !self.is_long || size(body) < LONG_LOOP;
        if is_short || self.spin_loops.contains(&label) || contains(body, waits) {
            return self.plain_loop(label, hints, body);
        }
        let mut closure = Closure::default();
        closure.labels.insert(label);
        walk(body, &mut |stmt| {
            if let StmtKind::Block(label, _) | StmtKind::Loop(label, ..) = stmt.kind {
                closure.labels.insert(label);
            }
        });
        let outer = self.closure.replace(closure);
        self.open("match (|| -> u32 {");
        self.plain_loop(label, hints, body);
        line!(self, "0");
        self.depth -= 1;
        self.open("})() {");
        let closure = std::mem::replace(&mut self.closure, outer).expect("it was set above");
        for escape in closure.escapes {
            let jump = self.jump(escape);
            line!(self, "{} => {jump},", escape.number());
        }
        line!(self, "_ => {{}}");
        self.close("}");
    }

    fn plain_loop(&mut self, label: Label, hints: LoopHints, body: &[Stmt]) {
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
    }
}
