//! Cuts a routine into segments, which hold no call and end in jumps to each other.
//!
//! Only the blocks and loops around a call are taken apart:
//!
//! ```text
//! 'l: loop {                 0: goto 1
//!     if c { break 'l }      1: if c { goto 3 }  call f, then goto 2
//!     f(); x                 2: x; goto 1
//! }                          3: y
//! y
//! ```

use super::CallGraph;
use crate::collections::SortedMap;
use crate::ids::Id;
use crate::ir::{Body, Kernel, Label, Span, Stmt, StmtKind, ends_in_jump};

pub(super) struct Segment {
    /// Every path through it ends in a jump.
    pub body: Body,
    /// The function that a jump to this segment calls first.
    pub callee: Option<usize>,
    /// Whether that call may enter this routine again.
    pub is_reentered: bool,
}

/// What follows a routine's last statement.
#[derive(Clone, Copy)]
pub(super) enum End {
    /// The statements after the region.
    Exit,
    /// The segment that the function's epilogue has chosen.
    Return,
}

/// Where a jump that leaves its segment goes.
#[derive(Clone, Copy)]
pub(super) enum Target {
    Segment(usize),
    End(End),
}

pub(super) struct Segments {
    /// The routine starts at the first.
    pub list: Vec<Segment>,
    /// A `Break` to any other label stays in its segment, or leaves the region.
    pub targets: SortedMap<Label, Target>,
    /// Whether every loop that was taken apart is sure to end.
    pub is_finite: bool,
}

impl Segments {
    pub fn of(kernel: &mut Kernel, graph: &CallGraph, body: Body, end: End) -> Self {
        let start = kernel.labels.push(None);
        let last = kernel.labels.push(None);
        let mut cutter = Cutter {
            kernel,
            graph,
            aliases: Vec::new(),
            segments: Self {
                list: Vec::new(),
                targets: [(last, Target::End(end))].into_iter().collect(),
                is_finite: true,
            },
        };
        let first = cutter.begin(start, None);
        cutter.segments.list[first].body = cutter.cut(body, last);
        let mut segments = cutter.segments;
        for (label, next) in cutter.aliases {
            segments.targets.insert(label, segments.targets[&next]);
        }
        segments
    }
}

struct Cutter<'a> {
    kernel: &'a mut Kernel,
    graph: &'a CallGraph,
    /// Each block or loop that was taken apart, with the label of what follows it.
    aliases: Vec<(Label, Label)>,
    segments: Segments,
}

impl Cutter<'_> {
    fn begin(&mut self, label: Label, callee: Option<usize>) -> usize {
        let at = self.segments.list.len();
        self.segments.targets.insert(label, Target::Segment(at));
        self.segments.list.push(Segment {
            body: Body::new(),
            callee,
            is_reentered: false,
        });
        at
    }

    /// Gives what `body` runs before it first needs a new segment, and makes segments of the rest.
    /// Control goes to `next` after `body`.
    fn cut(&mut self, body: Body, next: Label) -> Body {
        let mut head = Body::new();
        let mut current: Option<usize> = None;
        let mut span = Span::new(0);
        let count = body.len();
        for (at, stmt) in body.into_iter().enumerate() {
            span = stmt.span;
            if !self.graph.has_call(std::slice::from_ref(&stmt)) {
                self.body(current, &mut head).push(stmt);
                continue;
            }
            let callee = self.graph.callee(&stmt.kind);
            let goes_on = callee.is_some() || at + 1 < count;
            let after = if goes_on {
                self.kernel.labels.push(None)
            } else {
                next
            };
            let start = self.take_apart(stmt, after);
            self.body(current, &mut head).extend(start);
            if !goes_on {
                return head;
            }
            current = Some(self.begin(after, callee));
        }
        let last = self.body(current, &mut head);
        if !ends_in_jump(last) {
            last.push(StmtKind::Break(next).at(span));
        }
        head
    }

    fn body<'s>(&'s mut self, segment: Option<usize>, head: &'s mut Body) -> &'s mut Body {
        segment.map_or(head, |at| &mut self.segments.list[at].body)
    }

    /// The same as [`Cutter::cut`], for one statement that is or holds a call.
    fn take_apart(&mut self, Stmt { kind, span }: Stmt, after: Label) -> Body {
        let start = match kind {
            StmtKind::If(test, then, otherwise) => {
                StmtKind::If(test, self.cut(then, after), self.cut(otherwise, after))
            }
            StmtKind::Block(label, body) => {
                self.aliases.push((label, after));
                return self.cut(body, after);
            }
            StmtKind::Loop(label, hints, body) => {
                self.aliases.push((label, after));
                self.segments.is_finite &= hints.finite;
                let again = self.kernel.labels.push(None);
                let at = self.begin(again, None);
                self.segments.list[at].body = self.cut(body, again);
                StmtKind::Break(again)
            }
            _ => StmtKind::Break(after),
        };
        vec![start.at(span)]
    }
}
