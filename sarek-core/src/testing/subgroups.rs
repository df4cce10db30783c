//! Random shuffles, votes and marks, and control flow that only a subgroup agrees on.

use super::{Generator, Known};
use crate::ir::{
    BinaryOp, CompareOp, Group, Input, Op, Operand, Scalar, ShuffleOp, SubgroupInput, VoteOp,
};

impl Generator {
    /// Observes one subgroup operation, which whole subgroups must reach.
    pub(super) fn subgroup_operation(&mut self) {
        let item = match self.rng.below(6) {
            0 => {
                let which = self.rng.pick(SubgroupInput::ALL);
                self.b.input(Input::Subgroup(which))
            }
            1 => self.vote(),
            _ => {
                let ty = self.rng.pick(&Scalar::ALL);
                let (op, own) = (self.rng.pick(ShuffleOp::ALL), self.value(ty, false));
                let n = match self.rng.below(4) {
                    0 => self.value(Scalar::U32, false),
                    1 => self.value_below(70, false),
                    2 => self.value_below(8, false),
                    _ => (1u32 << self.rng.below(7)).into(),
                };
                self.b.op(ty, Op::Shuffle(op, own, n))
            }
        };
        let (ty, uniform) = (self.b.ty(item), false);
        self.values.push(Known { item, ty, uniform });
        self.observe(item);
    }

    fn vote(&mut self) -> Operand {
        let (op, test) = (self.rng.pick(VoteOp::ALL), self.value(Scalar::Bool, false));
        let ty = match op {
            VoteOp::Ballot => Scalar::U64,
            VoteOp::Any | VoteOp::All => Scalar::Bool,
        };
        self.b.op(ty, Op::Vote(op, test))
    }

    /// A `u32` below `end` that each subgroup agrees on, and that whole subgroups must reach.
    pub(super) fn agreed_below(&mut self, end: u32) -> Operand {
        let any = match self.rng.below(3) {
            0 => self.b.input(Input::Subgroup(SubgroupInput::Id)),
            1 => self.vote(),
            _ => {
                let own = self.value(Scalar::U32, false);
                let first = self
                    .b
                    .op(Scalar::U32, Op::Shuffle(ShuffleOp::Index, own, 0u32.into()));
                self.b.op(Scalar::U32, Op::Uniform(Group::Subgroup, first))
            }
        };
        let any = self.b.cast(any, Scalar::U32);
        self.b.binary(BinaryOp::Rem, any, end)
    }

    /// A condition of the same kind.
    pub(super) fn agreed_test(&mut self) -> Operand {
        let bit = self.agreed_below(2);
        self.b.compare(CompareOp::Eq, bit, 0u32)
    }
}
