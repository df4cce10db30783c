//! Random kernels that load and store runs of neighbouring scalars, in any order, with gaps and
//! repeats, through indices that may or may not be aligned and may or may not overlap.
//!
//! Each thread has a region of its own in each written memory, so there is no race.

use super::{Case, Rng};
use crate::ids::Id;
use crate::interp::{Arg, Launch};
use crate::ir::{
    Access, Address, Axis, BinaryOp, Builder, CompareOp, Const, Input, Kernel, Local, Location,
    LoopHints, Memory, MemoryInfo, Operand, Param, ParamId, ParamKind, Scalar, SharedLen,
    Signature, Space, Span, StmtKind, Type, Unroll,
};
use crate::verify::verify;

const THREADS: u32 = 4;

/// Scalars that each thread has in each memory.
const REGION: u32 = 64;

struct Writer {
    b: Builder,
    rng: Rng,
    /// The type of both buffers' scalars, and of the shared array's.
    ty: Scalar,
    thread: Operand,
    /// A hash of all that the thread has loaded.
    digest: Local,
}

/// The case that `seed` stands for. Its parameters are three slices of scalars and a `u32`.
pub fn neighbours(seed: u64) -> Case {
    let mut rng = Rng::new(seed);
    let (ty, len) = (rng.pick(&Scalar::ALL[1..]), THREADS * REGION);
    let params = [
        ("input", ty, ParamKind::Slice(Access::Read)),
        ("data", ty, ParamKind::Slice(Access::Write)),
        ("digest", Scalar::U32, ParamKind::Slice(Access::Write)),
        ("shift", Scalar::U32, ParamKind::Value),
    ];
    let params = params.map(|(name, ty, kind)| Param {
        name: name.into(),
        ty: Type::Scalar(ty),
        kind,
    });
    let mut kernel = Kernel::new(Signature {
        name: format!("neighbours_{seed}"),
        params: params.into_iter().collect(),
        block: [THREADS, 1, 1],
    });
    let buffer = |at| Space::Buffer {
        param: ParamId::new(at),
        column: 0,
    };
    for space in [
        buffer(0),
        buffer(1),
        Space::Shared(ty, SharedLen::Fixed(len)),
        buffer(2),
    ] {
        kernel.memories.push(MemoryInfo {
            name: "memory".into(),
            space,
        });
    }
    kernel.spans.push(Location {
        file: "neighbours.rs".into(),
        line: 1,
    });

    let mut numbers = || {
        let number = |_| {
            Const::number(ty, (rng.bits() as i32).into())
                .bits()
                .to_le_bytes()
        };
        let bytes = (0..len)
            .map(number)
            .flat_map(|bytes| bytes.into_iter().take(ty.size() as usize));
        Arg::buffer(len, bytes.collect())
    };
    let args = vec![
        numbers(),
        numbers(),
        Arg::buffer(THREADS, vec![0; 4 * THREADS as usize]),
        Arg::Value(rng.pick(&[0u32, 1, 2, 4, 16]).to_le_bytes().into()),
    ];
    let mut b = Builder::new(kernel, Span::new(0));
    let (thread, digest) = (
        b.input(Input::ThreadId(Axis::X)),
        b.local(Scalar::U32, None),
    );
    let mut writer = Writer {
        b,
        rng,
        ty,
        thread,
        digest,
    };
    writer.kernel();
    Case {
        kernel: verify(writer.b.kernel).expect("the generator keeps the IR's rules"),
        launch: Launch::new([1; 3], args),
    }
}

impl Writer {
    fn kernel(&mut self) {
        let start = self.b.binary(BinaryOp::Mul, self.thread, REGION);
        for offset in 0..REGION {
            let at = self.address(2, start, offset);
            self.b.push(StmtKind::Store(
                at,
                Const::number(self.ty, offset.into()).into(),
            ));
        }
        for _ in 0..6 {
            if self.rng.one_in(3) {
                self.three_times(start);
            } else {
                self.interleaved_runs(start);
            }
        }
        let (memory, ty, index) = (Memory::new(3), Scalar::U32, self.thread);
        let digest = self.b.get(self.digest);
        self.b
            .push(StmtKind::Store(Address { memory, ty, index }, digest));
    }

    fn three_times(&mut self, start: Operand) {
        let (b, unroll) = (&mut self.b, Unroll::By(1));
        let (iterations, label) = (b.local(Scalar::U32, None), b.kernel.labels.push(None));
        b.open();
        let before = b.get(iterations);
        let done = b.compare(CompareOp::Eq, before, 3u32);
        b.break_if(done, label);
        self.interleaved_runs(start);
        let b = &mut self.b;
        let after = b.binary(BinaryOp::Add, before, 1u32);
        b.set(iterations, after);
        let body = b.close();
        b.push(StmtKind::Loop(
            label,
            LoopHints {
                unroll,
                ..LoopHints::FINITE
            },
            body,
        ));
    }

    /// An index in the first half of the thread's region.
    fn base(&mut self, start: Operand) -> Operand {
        let (b, rng) = (&mut self.b, &mut self.rng);
        let any = b.get(self.digest);
        let argument = |b: &mut Builder| b.input(Input::Arg(ParamId::new(3), 0));
        let shift = match rng.below(5) {
            0 => argument(b),
            1 => b.binary(BinaryOp::And, any, rng.pick(&[3u32, 6, 12, 16])),
            2 => {
                let (shift, bit) = (argument(b), b.binary(BinaryOp::And, any, 1u32));
                b.binary(BinaryOp::Mul, shift, bit)
            }
            _ => 0u32.into(),
        };
        let base = b.binary(BinaryOp::Add, start, shift);
        b.cast(base, rng.pick(&[Scalar::U32, Scalar::U64]))
    }

    fn address(&mut self, memory: usize, base: Operand, offset: u32) -> Address {
        let step = Const::new(self.b.ty(base), offset.into());
        let mut index = self.b.binary(BinaryOp::Add, base, step);
        if self.rng.one_in(30) {
            index = self.b.cast(index, Scalar::U64);
        }
        Address {
            memory: Memory::new(memory),
            ty: self.ty,
            index,
        }
    }

    fn interleaved_runs(&mut self, start: Operand) {
        let bases = [self.base(start), self.base(start)];
        let mut accesses = Vec::new();
        for _ in 0..=self.rng.below(3) {
            let (memory, base) = (
                self.rng.pick(&[0, 1, 1, 1, 2]),
                bases[usize::from(self.rng.one_in(4))],
            );
            let stores = memory > 0 && self.rng.one_in(2);
            let (first, len) = (
                self.rng.pick(&[0, 0, 1, 4, 16]),
                self.rng.pick(&[2, 3, 4, 4, 8, 16]),
            );
            accesses.extend((first..first + len).map(|offset| (memory, base, offset, stores)));
        }
        for _ in 0..self.rng.pick(&[0, 0, 2, 30]) {
            let [a, b] = [(); 2].map(|()| self.rng.below(accesses.len()));
            accesses.swap(a, b);
        }
        for (memory, base, offset, stores) in accesses {
            let at = self.address(memory, base, offset);
            if self.rng.one_in(300) {
                let label = self.b.kernel.labels.push(None);
                self.b.open();
                self.access(at, stores);
                self.b.push(StmtKind::Break(label));
                let once = self.b.close();
                self.b.push(StmtKind::Loop(label, LoopHints::ROLLED, once));
                continue;
            }
            if !self.rng.one_in(25) {
                self.access(at, stores);
                continue;
            }
            let digest = self.b.get(self.digest);
            let test = self.b.compare(CompareOp::Lt, digest, 1u32 << 31);
            self.b.open();
            self.access(at, stores);
            if self.rng.one_in(8) {
                self.b.push(StmtKind::Return);
            }
            let then = self.b.close();
            self.b.push(StmtKind::If(test, then, Vec::new()));
        }
    }

    fn access(&mut self, at: Address, stores: bool) {
        let b = &mut self.b;
        let digest = b.get(self.digest);
        let mixed = b.binary(BinaryOp::Mul, digest, 0x9e37_79b1u32);
        let next = if stores {
            let value = b.cast(mixed, at.ty);
            b.push(StmtKind::Store(at, value));
            1u32.into()
        } else {
            let loaded = b.load(at);
            b.cast(loaded, Scalar::U32)
        };
        let digest = b.binary(BinaryOp::Add, mixed, next);
        b.set(self.digest, digest);
    }
}
