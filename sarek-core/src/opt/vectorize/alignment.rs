//! A known-bits analysis for the low bits: how many trailing zeros each integer has. `4 * i + 8`
//! has two.
//!
//! Locals are followed through loops to a fixed point, with widening. Conditions are ignored.

use crate::collections::{CollectVec, SortedMap};
use crate::ids::IdMap;
use crate::ir::{
    BinaryOp, Const, Input, Kernel, Label, Local, Op, Operand, ParamKind, Space, Stmt, StmtKind,
    Value, contains,
};
use crate::layout::{Binding, GridUse, Layout, size_of};
use crate::opt::simplify;
use crate::transform::rewrite;

use crate::transform::pack::MAX_BYTES;

/// More zeros than this are never counted.
const MOST: u32 = 8;

/// From this round on, a local whose zeros a loop still lowers is widened to none.
const WIDEN_CHANGING: u32 = 2;

/// From this round on, so is every local that a loop sets.
const WIDEN_ALL: u32 = 8;

/// Counts of trailing zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Zeros {
    /// In every launch.
    pub known: u32,
    /// In a launch whose views are aligned, and whose lengths and integer arguments are round.
    pub likely: u32,
}

impl Zeros {
    const NONE: Self = Self::exactly(0);
    pub const ALL: Self = Self::exactly(MOST);

    pub const fn exactly(known: u32) -> Self {
        let known = if known < MOST { known } else { MOST };
        Self {
            known,
            likely: known,
        }
    }

    fn zip(self, other: Self, f: impl Fn(u32, u32) -> u32) -> Self {
        Self {
            known: f(self.known, other.known).min(MOST),
            likely: f(self.likely, other.likely).min(MOST),
        }
    }

    /// Those of a sum.
    pub fn least(self, other: Self) -> Self {
        self.zip(other, u32::min)
    }

    /// Those of a product.
    pub fn total(self, other: Self) -> Self {
        self.zip(other, |a, b| a + b)
    }

    /// The trailing zeros of the size of a buffer's elements, and so of the bytes in any view of it.
    pub fn of_element(kernel: &Kernel, space: &Space) -> u32 {
        let Space::Buffer { param, .. } = *space else {
            return MOST;
        };
        let param = &kernel.signature.params[param];
        match param.kind {
            ParamKind::Soa(_) => 0,
            _ => (size_of(&param.ty).trailing_zeros()).min(MAX_BYTES.trailing_zeros()),
        }
    }

    /// Those of the bytes before a view of a buffer.
    pub fn of_view(kernel: &Kernel, space: &Space) -> Self {
        if !matches!(space, Space::Buffer { .. }) {
            return Self::ALL;
        }
        let likely = MAX_BYTES.trailing_zeros();
        let binding = || Layout::new(&kernel.signature, GridUse::default()).binding_of(space);
        let is_aligned = kernel.ceilings.values().any(|ceiling| *ceiling == 0)
            && binding().is_some_and(|binding| kernel.is_aligned_view(binding));
        let known = if is_aligned {
            likely
        } else {
            Self::of_element(kernel, space)
        };
        Self { known, likely }
    }
}

/// Makes zero of each mask of low bits that gives zero in every launch. Only a kernel
/// with matrices or copies checks alignments, so others are left as they are.
pub(crate) fn settle_alignments(kernel: Kernel) -> Kernel {
    if !contains(&kernel.body, |stmt| {
        stmt.matrix().is_some() || stmt.is_copy()
    }) {
        return kernel;
    }
    let kernel = simplify(kernel);
    let alignment = Alignment::of(&kernel, &Layout::of(&kernel));
    rewrite::statements(kernel, |b, stmt| {
        let StmtKind::Let(value, Op::Binary(BinaryOp::And, a, Operand::Const(mask))) = *stmt else {
            return None;
        };
        let is_zero = b.ty(value).is_int() && mask.bits() >> alignment.zeros(a).known == 0;
        is_zero.then(|| Const::zero(b.ty(value)).into())
    })
}

pub(super) struct Alignment {
    values: IdMap<Value, Zeros>,
    /// What each local has at the current statement.
    locals: IdMap<Local, Zeros>,
    /// The least that each loop has been seen to give each local that it sets.
    loops: IdMap<Label, SortedMap<Local, Zeros>>,
    round: u32,
    /// Whether this round has lowered any of those.
    changed: bool,
}

/// For each local that some statements set: what it had before them, and the least that they gave
/// it.
type Sets = SortedMap<Local, (Zeros, Zeros)>;

impl Alignment {
    pub fn of(kernel: &Kernel, layout: &Layout) -> Self {
        let mut this = Self {
            values: kernel.values.side_table(Zeros::NONE),
            locals: IdMap::default(),
            loops: kernel.labels.map(|_| SortedMap::new()),
            round: 0,
            changed: true,
        };
        while std::mem::take(&mut this.changed) {
            this.locals = kernel.locals.side_table(Zeros::ALL);
            this.list(kernel, layout, &kernel.body);
            this.round += 1;
        }
        this
    }

    /// Goes through a list, and then gives the locals back what they had before it.
    fn list(&mut self, kernel: &Kernel, layout: &Layout, body: &[Stmt]) -> Sets {
        let mut sets = Sets::new();
        for stmt in body {
            match stmt.kind {
                StmtKind::Let(value, op) if kernel.values[value].ty.is_int() => {
                    self.values[value] = self.op(kernel, layout, op);
                }
                StmtKind::Set(local, a) if kernel.locals[local].ty.is_int() => {
                    self.set(&mut sets, local, self.zeros(a));
                }
                StmtKind::Loop(label, _, ref body) => {
                    for (local, zeros) in self.loops[label].clone() {
                        self.set(&mut sets, local, zeros.least(self.locals[local]));
                    }
                    let inner = self.list(kernel, layout, body);
                    self.carry_round(label, &inner);
                    self.join(&mut sets, inner);
                }
                ref other => {
                    let inner = other.bodies().map(|body| self.list(kernel, layout, body));
                    for inner in inner.collect_vec() {
                        self.join(&mut sets, inner);
                    }
                }
            }
        }
        sets.iter()
            .for_each(|(local, (before, _))| self.locals[*local] = *before);
        sets
    }

    fn set(&mut self, sets: &mut Sets, local: Local, zeros: Zeros) {
        let before = std::mem::replace(&mut self.locals[local], zeros);
        let (_, least) = sets.get_or_insert_with(local, || (before, zeros));
        *least = least.least(zeros);
    }

    /// Control may leave an inner list after any of its assignments, or before them all.
    fn join(&mut self, sets: &mut Sets, inner: Sets) {
        for (local, (_, least)) in inner {
            self.set(sets, local, least.least(self.locals[local]));
        }
    }

    /// Keeps what an iteration gives the next one, for the next round.
    fn carry_round(&mut self, label: Label, sets: &Sets) {
        for (&local, &(_, least)) in sets.iter() {
            let carried = self.loops[label].get_or_insert_with(local, || Zeros::ALL);
            let least = if self.round < WIDEN_ALL {
                least.least(*carried)
            } else {
                Zeros::NONE
            };
            if least != *carried {
                *carried = if self.round < WIDEN_CHANGING {
                    least
                } else {
                    Zeros::NONE
                };
                self.changed = true;
            }
        }
    }

    pub fn zeros(&self, operand: Operand) -> Zeros {
        match operand {
            Operand::Value(value) => self.values[value],
            Operand::Const(constant) => Zeros::exactly(constant.bits().trailing_zeros()),
        }
    }

    fn op(&self, kernel: &Kernel, layout: &Layout, op: Op) -> Zeros {
        use BinaryOp::{Add, And, Div, Max, Min, Mul, Or, Rem, Shl, Shr, Sub, Xor};
        let fewer = |a, by: u32| self.zeros(a).zip(Zeros::exactly(by), u32::saturating_sub);
        match op {
            Op::Input(Input::Arg(..) | Input::Len(_)) => Zeros {
                known: 0,
                likely: MOST,
            },
            Op::Input(Input::ViewOffset(binding)) => match layout.bindings()[binding as usize] {
                Binding::Buffer { param, column } => {
                    Zeros::of_view(kernel, &Space::Buffer { param, column })
                }
                Binding::Report | Binding::Spill => Zeros::NONE,
            },
            Op::Get(local) => self.locals[local],
            Op::Cast(a) if kernel.ty(a).is_int() => self.zeros(a),
            Op::Binary(Add | Sub | Rem | Or | Xor | Min | Max, a, b) | Op::Select(_, a, b) => {
                self.zeros(a).least(self.zeros(b))
            }
            Op::Binary(And, a, b) => self.zeros(a).zip(self.zeros(b), u32::max),
            Op::Binary(Mul, a, b) => self.zeros(a).total(self.zeros(b)),
            Op::Binary(op @ (Shl | Shr), a, Operand::Const(count)) => {
                let count = count.bits() as u32 % kernel.ty(a).bits();
                match op {
                    Shl => self.zeros(a).total(Zeros::exactly(count)),
                    _ => fewer(a, count),
                }
            }
            Op::Binary(Div, a, Operand::Const(by)) if by.bits().is_power_of_two() => {
                fewer(a, by.bits().trailing_zeros())
            }
            _ => Zeros::NONE,
        }
    }
}
