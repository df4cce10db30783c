//! Leaves only the subgroup operations that hardware has: shuffles of 32-bit words, which read no
//! lane that lacks a thread. A `u64` takes two shuffles. Marks of uniformity go, since fault
//! lowering was their last use.

use crate::analysis::usage;
use crate::collections::MapEach;
use crate::ir::math::Math;
use crate::ir::{
    Axis, BinaryOp, Builder, Input, Kernel, MAX_SUBGROUP_SIZE, Op, Operand, Scalar, ShuffleOp,
    SubgroupInput,
};
use crate::target::Subgroups;
use crate::transform::rewrite;

/// Makes constants of what follows from subgroups of `size` lanes, so that loops over a block's
/// subgroups can be unrolled.
pub(crate) fn fix_size(kernel: Kernel, size: u32) -> Kernel {
    let block = BlockShape::of(&kernel, Subgroups::Fixed(size));
    rewrite::ops(kernel, |b, _, op| match op {
        Op::Input(Input::Subgroup(which @ (SubgroupInput::Size | SubgroupInput::Count))) => {
            Some(block.input(b, which))
        }
        Op::Input(Input::Subgroup(SubgroupInput::Threads)) if block.is_full() => Some(size.into()),
        _ => None,
    })
}

/// It follows [`widen::arithmetic`](super::widen::arithmetic).
pub(crate) fn primitives(kernel: Kernel, lanes: Subgroups) -> Kernel {
    let flattens = lanes == Subgroups::Device && usage::has_subgroups(&kernel);
    let block = BlockShape::of(&kernel, lanes);
    let mut kernel = rewrite::ops(kernel, |b, _, op| match op {
        Op::Input(Input::Subgroup(which)) => Some(block.input(b, which)),
        Op::Input(Input::ThreadId(axis)) if flattens => Some(block.thread_id(b, axis)),
        Op::Shuffle(op, a, n) => {
            let (op, n) = block.confined(b, op, n);
            Some(by_words(b, a, &|b, word| {
                b.op(b.ty(word), Op::Shuffle(op, word, n))
            }))
        }
        Op::Uniform(_, a) => Some(a),
        _ => None,
    });
    if flattens {
        kernel.signature.block = [block.threads, 1, 1];
    }
    kernel
}

struct BlockShape {
    shape: [u32; 3],
    threads: u32,
    lanes: Subgroups,
}

impl BlockShape {
    fn of(kernel: &Kernel, lanes: Subgroups) -> Self {
        Self {
            shape: kernel.signature.block,
            threads: kernel.signature.block_size() as u32,
            lanes,
        }
    }

    /// Whether no subgroup is partial.
    fn is_full(&self) -> bool {
        self.threads.is_multiple_of(match self.lanes {
            Subgroups::Fixed(size) => size,
            Subgroups::Device => MAX_SUBGROUP_SIZE,
        })
    }

    fn input(&self, b: &mut Builder, which: SubgroupInput) -> Operand {
        use SubgroupInput::{Count, Id, Lane, Size, Threads};
        match (which, self.lanes) {
            (Lane | Size | Id, Subgroups::Device) => b.input(Input::Subgroup(which)),
            (Size, Subgroups::Fixed(size)) => size.into(),
            (Lane | Id, Subgroups::Fixed(size)) => {
                let number = Axis::ALL
                    .into_iter()
                    .rev()
                    .fold(0u32.into(), |outer, axis| {
                        let before = b.mul(outer, self.shape[axis as usize]);
                        let id = b.input(Input::ThreadId(axis));
                        b.add(before, id)
                    });
                match which {
                    Lane => b.and(number, size - 1),
                    _ => b.shr(number, size.trailing_zeros()),
                }
            }
            (Count, _) => {
                let size = self.input(b, Size);
                let padded = b.add(size, self.threads - 1);
                b.div(padded, size)
            }
            (Threads, _) if self.is_full() => self.input(b, Size),
            (Threads, _) => {
                let (id, size) = (self.input(b, Id), self.input(b, Size));
                let before = b.mul(id, size);
                let rest = b.sub(self.threads.into(), before);
                b.at_most(rest, size)
            }
        }
    }

    fn thread_id(&self, b: &mut Builder, axis: Axis) -> Operand {
        let extent = self.shape[axis as usize];
        if extent == 1 {
            return 0u32.into();
        }
        let [id, size, lane] = [SubgroupInput::Id, SubgroupInput::Size, SubgroupInput::Lane]
            .map_each(|which| self.input(b, which));
        let before = b.mul(id, size);
        let number = b.add(before, lane);
        let row = b.div(number, self.shape[..axis as usize].iter().product::<u32>());
        b.binary(BinaryOp::Rem, row, extent)
    }

    /// The same shuffle, with an operand for which hardware gives the right answer.
    fn confined(&self, b: &mut Builder, op: ShuffleOp, n: Operand) -> (ShuffleOp, Operand) {
        let threads = self.input(b, SubgroupInput::Threads);
        let native = match op {
            ShuffleOp::Index => false,
            ShuffleOp::Xor => true,
            ShuffleOp::Up | ShuffleOp::Down => self.lanes != Subgroups::Device,
        };
        if native && self.is_full() {
            let near = b.lt(n, threads);
            return (op, b.select(near, n, 0u32));
        }
        let lane = self.input(b, SubgroupInput::Lane);
        // A longer distance finds no lane either, but could wrap round to one.
        let n = b.at_most(n, MAX_SUBGROUP_SIZE);
        let source = match op {
            ShuffleOp::Index => n,
            ShuffleOp::Xor => b.xor(lane, n),
            ShuffleOp::Up => b.sub(lane, n),
            ShuffleOp::Down => b.add(lane, n),
        };
        let exists = b.lt(source, threads);
        (ShuffleOp::Index, b.select(exists, source, lane))
    }
}

/// Passes each 32-bit word of `a` through `shuffle`.
fn by_words(
    b: &mut Builder,
    a: Operand,
    shuffle: &impl Fn(&mut Builder, Operand) -> Operand,
) -> Operand {
    match b.ty(a) {
        Scalar::Bool => {
            let word = b.select(a, 1u32, 0u32);
            let word = shuffle(b, word);
            b.unequal(word, 0u32)
        }
        ty if ty.size() == 8 => {
            let bits = b.bitcast(a, Scalar::U64);
            let [low, high] = [bits, b.shr(bits, 32u32)].map_each(|half| {
                let word = b.cast(half, Scalar::U32);
                let word = shuffle(b, word);
                b.cast(word, Scalar::U64)
            });
            let high = b.shl(high, 32u32);
            let bits = b.or(high, low);
            b.bitcast(bits, ty)
        }
        _ => shuffle(b, a),
    }
}
