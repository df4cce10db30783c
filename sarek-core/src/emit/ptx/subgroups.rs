//! Prints shuffles and votes. The mask always names the whole warp: PTX does not wait for a lane
//! that has exited or has no thread.

use std::fmt::{self, Write};

use super::module::{Emitter, put};
use crate::collections::MapEach;
use crate::ir::{Operand, ShuffleOp, Value, VoteOp};

const WARP: &str = "0xffffffff";

impl Emitter<'_> {
    pub fn shuffle(&mut self, value: Value, op: ShuffleOp, operands: [Operand; 2]) -> fmt::Result {
        let (mode, last_lane) = match op {
            ShuffleOp::Index => ("idx", 31),
            ShuffleOp::Xor => ("bfly", 31),
            ShuffleOp::Up => ("up", 0),
            ShuffleOp::Down => ("down", 31),
        };
        let result = &self.values[value];
        let [a, n] = operands.map_each(|a| self.operand(a));
        put!(
            self,
            "shfl.sync.{mode}.b32 {result}, {a}, {n}, {last_lane}, {WARP};"
        )
    }

    pub fn vote(&mut self, value: Value, op: VoteOp, test: Operand) -> fmt::Result {
        let (result, test) = (&self.values[value], self.operand(test));
        if op != VoteOp::Ballot {
            return put!(
                self,
                "vote.sync.{}.pred {result}, {test}, {WARP};",
                op.name()
            );
        }
        put!(self, "vote.sync.ballot.b32 %at32, {test}, {WARP};")?;
        put!(self, "cvt.u64.u32 {result}, %at32;")
    }
}
