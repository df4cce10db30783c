//! Finds the memories that are reached on both sides of a barrier, at any index. Only those are
//! declared coherent, since that keeps a buffer out of the nearest cache.

use crate::ids::IdMap;
use crate::ir::{Kernel, Memory, Stmt, StmtKind};

pub(super) struct BarrierSpans {
    /// Barriers so far.
    barriers: u32,
    /// Whether there is a fence. Two threads need not pass the same one, so it may order anything.
    fenced: bool,
    /// For each memory, the fewest and the most barriers that precede an access.
    spans: IdMap<Memory, Option<(u32, u32)>>,
    /// The memories that the outermost loop has reached so far, if there is one.
    in_loop: Option<Vec<Memory>>,
}

impl BarrierSpans {
    pub fn of(kernel: &Kernel) -> Self {
        let mut this = Self {
            barriers: 0,
            fenced: false,
            spans: kernel.memories.side_table(None),
            in_loop: None,
        };
        this.visit(&kernel.body);
        this
    }

    pub fn crosses(&self, memory: Memory) -> bool {
        self.fenced || self.spans[memory].is_some_and(|(first, last)| first != last)
    }

    fn reach(&mut self, memory: Memory, barriers: u32) {
        let (first, last) = self.spans[memory].get_or_insert((barriers, barriers));
        (*first, *last) = (barriers.min(*first), barriers.max(*last));
    }

    fn visit(&mut self, body: &[Stmt]) {
        for stmt in body {
            if let Some(at) = stmt.kind.address() {
                self.reach(at.memory, self.barriers);
                self.in_loop.iter_mut().for_each(|all| all.push(at.memory));
            }
            match &stmt.kind {
                StmtKind::Barrier => self.barriers += 1,
                StmtKind::Fence(_) => self.fenced = true,
                // An access in a loop is on both sides of each of its barriers.
                StmtKind::Loop(_, _, body) if self.in_loop.is_none() => {
                    let before = self.barriers;
                    self.in_loop = Some(Vec::new());
                    self.visit(body);
                    for memory in self.in_loop.take().into_iter().flatten() {
                        self.reach(memory, before);
                        self.reach(memory, self.barriers);
                    }
                }
                other => other.bodies().for_each(|body| self.visit(body)),
            }
        }
    }
}
