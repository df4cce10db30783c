//! A known-bits analysis for the low bits: how many trailing zeros each integer has. `4 * i + 8`
//! has two.
//!
//! Phis are followed through loops to a fixed point. Conditions are ignored.

use crate::analysis::{Merge, Ssa, Step};
use crate::ids::IdMap;
use crate::ir::{
    BinaryOp, Const, Input, Kernel, Op, Operand, ParamKind, Space, StmtKind, Value, contains,
};
use crate::layout::{Binding, GridUse, Layout, size_of};
use crate::opt::simplify;
use crate::transform::rewrite;

use crate::transform::pack::MAX_BYTES;

/// More zeros than this are never counted.
const MOST: u32 = 8;

/// From this round on, a loop parameter has no zeros.
const WIDEN_ALL: u32 = 10;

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
}

impl Alignment {
    /// Starts from the most zeros, and lowers them until no loop parameter changes.
    pub fn of(kernel: &Kernel, layout: &Layout) -> Self {
        let ssa = Ssa::of(kernel);
        let values = ssa.values.map(|value| match value.ty.is_int() {
            true => Zeros::ALL,
            false => Zeros::NONE,
        });
        let mut this = Self { values };
        for round in 0.. {
            let mut has_changed = false;
            for step in &ssa.steps {
                match *step {
                    Step::Define(value) if ssa.values[value].ty.is_int() => {
                        this.values[value] = match ssa.values[value].op {
                            Some(Op::Get(_)) => this.zeros(ssa.root(value.into())),
                            Some(op) => this.op(kernel, layout, op),
                            None => Zeros::NONE,
                        };
                    }
                    Step::Merge(id) => drop(this.join(&ssa.merges[id], round >= WIDEN_ALL)),
                    Step::Repeat(id) => has_changed |= this.join(&ssa.merges[id], false),
                    _ => {}
                }
            }
            if !has_changed {
                break;
            }
        }
        this
    }

    /// Lowers each phi to its inputs, and says whether that changed any.
    fn join(&mut self, merge: &Merge, gives_up: bool) -> bool {
        let mut has_changed = false;
        for phi in &merge.phis {
            let mut zeros = self.values[phi.value];
            for input in &phi.inputs {
                zeros = zeros.least(self.zeros(*input));
            }
            if gives_up && merge.is_loop {
                zeros = Zeros::NONE;
            }
            has_changed |= std::mem::replace(&mut self.values[phi.value], zeros) != zeros;
        }
        has_changed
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
