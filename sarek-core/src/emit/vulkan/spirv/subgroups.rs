//! Chooses the instructions for shuffles and votes.

use spirv::{Capability, Op as Spv, Scope, Word};

use super::Emitter;
use crate::collections::MapEach;
use crate::emit::vulkan::interface::SubgroupFeature;
use crate::ir::{Scalar, ShuffleOp, VoteOp};

pub(super) fn capability(feature: SubgroupFeature) -> Capability {
    match feature {
        SubgroupFeature::Basic => Capability::GroupNonUniform,
        SubgroupFeature::Vote => Capability::GroupNonUniformVote,
        SubgroupFeature::Ballot => Capability::GroupNonUniformBallot,
        SubgroupFeature::Shuffle => Capability::GroupNonUniformShuffle,
    }
}

impl Emitter<'_> {
    fn subgroup(&mut self) -> Word {
        self.constant((Scope::Subgroup as u32).into())
    }

    pub fn shuffle(&mut self, op: ShuffleOp, ty: Scalar, a: Word, n: Word) -> Word {
        let instruction = match op {
            ShuffleOp::Index => Spv::GroupNonUniformShuffle,
            ShuffleOp::Xor => Spv::GroupNonUniformShuffleXor,
            ShuffleOp::Up | ShuffleOp::Down => unreachable!("{op:?} is lowered"),
        };
        let scope = self.subgroup();
        self.compute(instruction, ty, &[scope, a, n])
    }

    pub fn vote(&mut self, op: VoteOp, ty: Scalar, test: Word) -> Word {
        let operands = [self.subgroup(), test];
        match op {
            VoteOp::Any => self.compute(Spv::GroupNonUniformAny, ty, &operands),
            VoteOp::All => self.compute(Spv::GroupNonUniformAll, ty, &operands),
            VoteOp::Ballot => {
                let [two, four] = [2, 4].map_each(|words| self.vector(Scalar::U32, words));
                let all = self.result_of(Spv::GroupNonUniformBallot, four, &operands);
                let low = self.result_of(Spv::VectorShuffle, two, &[all, all, 0, 1]);
                self.compute(Spv::Bitcast, ty, &[low])
            }
        }
    }
}
