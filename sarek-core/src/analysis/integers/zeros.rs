//! A known-bits analysis for the low bits: how many trailing zeros each integer has. `4 * i + 8`
//! has two.
//!
//! Loop parameters are followed to a fixed point, with widening. Conditions are ignored.

use super::{Ssa, Step};
use crate::ids::IdMap;
use crate::ir::{BinaryOp, Input, Kernel, Op, Operand, PIECE_BYTES, ParamKind, Space, Value};
use crate::layout::{Binding, GridUse, Layout, size_of};

/// More zeros than this are never counted.
const MOST: u32 = 8;

/// From this round on, a parameter whose zeros its loop still lowers is widened to none.
const WIDEN_CHANGING: u32 = 3;

/// From this round on, so is every loop parameter.
const WIDEN_ALL: u32 = 8;

/// Counts of trailing zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Zeros {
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
            _ => (size_of(&param.ty).trailing_zeros()).min(PIECE_BYTES.trailing_zeros()),
        }
    }

    /// Those of the bytes before a view of a buffer.
    pub fn of_view(kernel: &Kernel, space: &Space) -> Self {
        if !matches!(space, Space::Buffer { .. }) {
            return Self::ALL;
        }
        let likely = PIECE_BYTES.trailing_zeros();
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

pub(crate) struct Alignment {
    values: IdMap<Value, Zeros>,
}

impl Alignment {
    pub fn of(kernel: &Kernel, layout: &Layout, ssa: &Ssa) -> Self {
        let mut this = Self {
            values: ssa.values.side_table(Zeros::NONE),
        };
        let mut round = 0;
        while this.round(kernel, layout, ssa, round) {
            round += 1;
        }
        this
    }

    /// Goes through the kernel once, and says whether a loop parameter may not have settled yet.
    fn round(&mut self, kernel: &Kernel, layout: &Layout, ssa: &Ssa, round: u32) -> bool {
        let mut changed = false;
        for step in &ssa.steps {
            match *step {
                Step::Define(value) => {
                    let definition = &ssa.values[value];
                    self.values[value] = match definition.op {
                        Some(Op::Get(_)) => self.zeros(definition.root),
                        Some(op) if definition.ty.is_int() => self.op(kernel, layout, op),
                        _ => Zeros::NONE,
                    };
                }
                Step::Merge(id) => {
                    let merge = &ssa.merges[id];
                    // The first round guesses that a loop's end gives what its start does.
                    let is_guess = merge.is_loop && round == 0;
                    for phi in &merge.phis {
                        let inputs = if is_guess {
                            &phi.inputs[..1]
                        } else {
                            &phi.inputs[..]
                        };
                        let mut least = Zeros::ALL;
                        for input in inputs {
                            least = least.least(self.zeros(*input));
                        }
                        if merge.is_loop && !is_guess {
                            let before = self.values[phi.value];
                            least = least.least(before);
                            if round >= WIDEN_ALL || (round >= WIDEN_CHANGING && least != before) {
                                least = Zeros::NONE;
                            }
                            changed |= least != before;
                        }
                        changed |= is_guess;
                        self.values[phi.value] = least;
                    }
                }
                _ => {}
            }
        }
        changed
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
