//! Decides which values are printed where they are used, to give `y[i] = a * x[i]` and not a line
//! for each.
//!
//! A value qualifies if no effect or control flow stands between its definition and its use.

use crate::emit::vulkan::interface::must_not_contract;
use crate::ids::IdMap;
use crate::ir::{Kernel, Op, Operand, Stmt, StmtKind, Value};

/// Whether each value's expression can stand where the value is used.
pub(super) fn inlinable(kernel: &Kernel, uses: &IdMap<Value, u32>) -> IdMap<Value, bool> {
    let mut finder = Finder {
        kernel,
        uses,
        run: 0,
        candidates: kernel.values.side_table(None),
    };
    finder.visit(&kernel.body);
    finder.candidates.map(Option::is_some)
}

#[derive(Clone, Copy)]
struct Candidate {
    /// The run that must hold all its uses, unless it never changes and costs nothing.
    run: Option<u32>,
    exact: bool,
}

struct Finder<'a> {
    kernel: &'a Kernel,
    uses: &'a IdMap<Value, u32>,
    /// Numbers the runs of statements that have neither effects nor control flow between them.
    run: u32,
    candidates: IdMap<Value, Option<Candidate>>,
}

impl Finder<'_> {
    fn visit(&mut self, body: &[Stmt]) {
        for Stmt { kind, .. } in body {
            let exact = matches!(kind, StmtKind::Let(v, op) if must_not_contract(self.kernel, self.kernel.values[*v].ty, op));
            let mut all_constant = true;
            kind.for_each_operand(|operand| {
                let Operand::Value(value) = operand else {
                    return;
                };
                all_constant = false;
                self.candidates[value].take_if(|candidate| {
                    candidate.run.is_some_and(|run| run != self.run) || (candidate.exact && !exact)
                });
            });
            match *kind {
                StmtKind::Let(value, op)
                    if !op.writes() && !op.is_convergent() && !matches!(op, Op::AtomicLoad(_)) =>
                {
                    let (run, once) = (Some(self.run), self.uses[value] == 1);
                    let candidate = match op {
                        Op::Input(_) => Some(None),
                        Op::Get(_) => Some(run),
                        Op::Load(_) => once.then_some(run),
                        // glslang would fold a chain of `f32` constants in double precision.
                        _ => (once && !all_constant).then_some(run),
                    };
                    let named = self.kernel.values[value].name.is_some();
                    let kept = named && !matches!(op, Op::Input(_) | Op::Get(_));
                    let candidate = candidate.filter(|_| !kept);
                    self.candidates[value] = candidate.map(|run| Candidate { run, exact });
                }
                _ => {
                    self.run += 1;
                    for inner in kind.bodies() {
                        self.visit(inner);
                        self.run += 1;
                    }
                }
            }
        }
    }
}
