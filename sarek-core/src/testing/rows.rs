//! Random kernels of independent threads, for coarsening. They compute on their ids in every integer
//! type, near the ends of its range too, and use the results in indices, branches, loops and checks.
//!
//! Each thread writes only its own slots of the output, so there is no race.

use super::{Case, Rng};
use crate::ids::Id;
use crate::interp::{Arg, Launch};
use crate::ir::math::Math;
use crate::ir::{
    Access, Address, AtomicOp, Axis, BinaryOp, Body, Builder, CompareOp, Const, Input, Kernel,
    Label, Local, Location, LoopHints, Memory, MemoryInfo, Message, MessageId, Op, Operand, Param,
    ParamId, ParamKind, Scalar, Signature, Space, Span, StmtKind, Type, UnaryOp,
};
use crate::verify::verify;

/// Scalars in the input.
const INPUT_LEN: u32 = 256;

/// Scalars that each thread has in the output.
const SLOTS: u32 = 3;

const INTEGERS: [Scalar; 8] = [
    Scalar::U32,
    Scalar::U32,
    Scalar::U64,
    Scalar::I32,
    Scalar::I64,
    Scalar::U8,
    Scalar::I8,
    Scalar::U16,
];

const NUMBERS: [i128; 20] = [
    0,
    1,
    1,
    2,
    3,
    4,
    7,
    8,
    15,
    16,
    16,
    32,
    48,
    50,
    127,
    -1,
    -2,
    -16,
    -40,
    0x7fff_ffe0,
];

struct Writer {
    b: Builder,
    rng: Rng,
    /// The type of the input's and the output's scalars.
    ty: Scalar,
    /// The thread's number in the grid, and how many threads there are.
    id: Operand,
    threads: u32,
    /// Whether a thread's slots are neighbours, or else a whole grid apart.
    has_adjacent_slots: bool,
    values: Vec<Operand>,
    locals: Vec<Local>,
    labels: Vec<Label>,
    /// A hash of all that the thread has observed.
    digest: Local,
}

/// The case that `seed` stands for. Its parameters are four slices of scalars and two `u32`s.
pub fn rows(seed: u64) -> Case {
    let mut rng = Rng::new(seed);
    let ty = rng.pick(&INTEGERS);
    let block = rng.pick(&[[16, 1, 1], [32, 1, 1], [8, 2, 1], [12, 1, 1], [1, 3, 1]]);
    let grid = [rng.pick(&[1, 3, 4, 9]), rng.pick(&[1, 1, 2]), 1];
    let width = block[0] * grid[0];
    let threads = width * block[1] * grid[1];
    let params = [
        (ty, ParamKind::Slice(Access::Read), INPUT_LEN),
        (ty, ParamKind::Slice(Access::Write), SLOTS * threads),
        (Scalar::U32, ParamKind::Slice(Access::Write), threads),
        (Scalar::U32, ParamKind::Slice(Access::Atomic), 4),
        (Scalar::U32, ParamKind::Value, 0),
        (Scalar::U32, ParamKind::Value, 0),
    ];
    let mut kernel = Kernel::new(Signature {
        name: format!("rows_{seed}"),
        params: Default::default(),
        block,
    });
    let mut args = Vec::new();
    for (ty, kind, len) in params {
        let name = format!("p{}", args.len());
        let param = kernel.signature.params.push(Param {
            name: name.clone(),
            ty: Type::Scalar(ty),
            kind,
        });
        if kind == ParamKind::Value {
            args.push(Arg::Value((rng.pick(&NUMBERS) as u32).to_le_bytes().into()));
            continue;
        }
        let space = Space::Buffer { param, column: 0 };
        kernel.memories.push(MemoryInfo { name, space });
        let bytes = (0..len * ty.size()).map(|_| rng.bits() as u8);
        args.push(Arg::buffer(len, bytes.collect()));
    }
    let span = kernel.spans.push(Location {
        file: "rows.rs".into(),
        line: 1,
    });
    kernel.messages.push(Message {
        span,
        args: Vec::new(),
        pieces: Vec::new(),
    });

    let mut b = Builder::new(kernel, Span::new(0));
    let [x, y] = [Axis::X, Axis::Y].map(|axis| {
        let own = b.input(Input::BlockId(axis));
        let first = b.mul(own, block[axis as usize]);
        let thread = b.input(Input::ThreadId(axis));
        b.add(first, thread)
    });
    let row = b.mul(y, width);
    let inputs = [
        Input::ThreadId(Axis::X),
        Input::BlockId(Axis::X),
        Input::GridDim(Axis::X),
        Input::Arg(ParamId::new(4), 0),
        Input::Arg(ParamId::new(5), 0),
    ];
    let mut values = inputs.map(|input| b.input(input)).to_vec();
    let signed = b.cast(x, Scalar::I32);
    // These wrap or change their sign inside a row.
    values.extend([y, b.sub(x, 2u32), b.sub(signed, 96i32), x, x]);
    let mut writer = Writer {
        id: b.add(row, x),
        threads,
        has_adjacent_slots: rng.one_in(2),
        locals: vec![
            b.local(Scalar::U32, None),
            b.local(rng.pick(&INTEGERS), None),
        ],
        digest: b.local(Scalar::U32, None),
        labels: Vec::new(),
        values,
        b,
        rng,
        ty,
    };
    writer.list(3);
    let digest = writer.b.get(writer.digest);
    let at = address(2, Scalar::U32, writer.id);
    writer.b.push(StmtKind::Store(at, digest));
    Case {
        kernel: verify(writer.b.kernel).expect("the generator keeps the IR's rules"),
        launch: Launch::new(grid, args),
    }
}

fn address(memory: usize, ty: Scalar, index: Operand) -> Address {
    let memory = Memory::new(memory);
    Address { memory, ty, index }
}

impl Writer {
    /// A value in scope, and most often a recent one.
    fn value(&mut self) -> Operand {
        let recent = self
            .rng
            .pick(&[2, 4, usize::MAX, usize::MAX])
            .min(self.values.len());
        self.values[self.values.len() - 1 - self.rng.below(recent)]
    }

    fn value_as(&mut self, ty: Scalar) -> Operand {
        let value = self.value();
        self.b.cast(value, ty)
    }

    /// A constant, an argument or any value.
    fn second(&mut self, ty: Scalar) -> Operand {
        match self.rng.below(4) {
            0 => self.value_as(ty),
            1 => self.b.cast(self.values[3 + self.rng.below(2)], ty),
            _ => Const::number(ty, self.rng.pick(&NUMBERS)).into(),
        }
    }

    fn test(&mut self) -> Operand {
        let a = self.value();
        let ty = self.b.ty(a);
        let near = self.b.sub(a, Const::number(ty, 3));
        let second = self.second(ty);
        let mut operands = [a, self.rng.pick(&[near, second, second, second])];
        operands.rotate_left(self.rng.below(2));
        let op = self.rng.pick(CompareOp::ALL);
        self.b.compare(op, operands[0], operands[1])
    }

    fn arithmetic(&mut self) -> Operand {
        use BinaryOp::*;
        let a = self.value();
        let ty = self.b.ty(a);
        let mut second = self.second(ty);
        let ops = [
            Add, Add, Sub, Mul, Div, Rem, And, Or, Xor, Shl, Shr, Min, Max,
        ];
        let op = self.rng.pick(&ops);
        match op {
            Shl | Shr => second = self.rng.pick(&[0u32, 1, 2, 3, 5, 33]).into(),
            Div | Rem if self.rng.one_in(2) => second = Const::number(ty, 48).into(),
            Div | Rem if second.constant().is_none_or(|it| it.int() <= 0) => {
                let small = self.b.and(second, Const::number(ty, 63));
                second = self.b.or(small, Const::number(ty, 64));
            }
            Div | Rem => {}
            _ if self.rng.one_in(4) => return self.b.binary(op, second, a),
            _ => {}
        }
        self.b.binary(op, a, second)
    }

    fn observe(&mut self, value: Operand) {
        let wide = self.b.cast(value, Scalar::U64);
        let high = self.b.shr(wide, 29u32);
        let folded = self.b.xor(wide, high);
        let word = self.b.cast(folded, Scalar::U32);
        let before = self.b.get(self.digest);
        let mixed = self.b.mul(before, 0x9e37_79b1u32);
        let after = self.b.add(mixed, word);
        self.b.set(self.digest, after);
    }

    /// Observes the input at an index that is made from `value`.
    fn load(&mut self, value: Operand) -> Operand {
        let any = self.b.cast(value, Scalar::U32);
        let op = self
            .rng
            .pick(&[BinaryOp::And, BinaryOp::And, BinaryOp::Min]);
        let index = self.b.binary(op, any, INPUT_LEN - 1);
        let loaded = self.b.load(address(0, self.ty, index));
        self.observe(loaded);
        loaded
    }

    fn own_slot(&mut self) -> Address {
        let slot = self.rng.below(SLOTS as usize) as u32;
        let index = if self.has_adjacent_slots {
            let first = self.b.mul(self.id, SLOTS);
            self.b.add(first, slot)
        } else {
            self.b.add(self.id, slot * self.threads)
        };
        address(1, self.ty, index)
    }

    /// A store to `at`, or to a slot that may be another.
    fn store_near(&mut self, at: Address) -> Body {
        self.b.open();
        let other = self.own_slot();
        let value = self.value_as(self.ty);
        self.b
            .push(StmtKind::Store(self.rng.pick(&[at, other]), value));
        self.b.close()
    }

    fn nested(&mut self, depth: u32, label: Option<Label>) -> Body {
        let (values, labels) = (self.values.len(), self.labels.len());
        self.labels.extend(label);
        self.b.open();
        self.list(depth);
        self.values.truncate(values);
        self.labels.truncate(labels);
        self.b.close()
    }

    fn list(&mut self, depth: u32) {
        for _ in 0..=self.rng.below(4 + 4 * depth as usize) {
            if let Some(value) = self.stmt(depth) {
                self.values.push(value);
                self.observe(value);
                // Coarsening speculates only on the values that steer a kernel.
                if self.rng.one_in(2) {
                    self.load(value);
                }
            }
        }
    }

    fn stmt(&mut self, depth: u32) -> Option<Operand> {
        let local = self.rng.pick(&self.locals);
        let ty = self.rng.pick(&INTEGERS);
        let kind = match self.rng.below(28) {
            0..3 => return Some(self.value_as(ty)),
            3 => {
                let a = self.value();
                return Some(self.b.unary(UnaryOp::Neg, a));
            }
            4 | 5 => {
                let (test, a) = (self.test(), self.value());
                let second = self.second(self.b.ty(a));
                let near = self.b.add(a, Const::number(self.b.ty(a), 1));
                let mut arms = [a, self.rng.pick(&[second, near])];
                arms.rotate_left(self.rng.below(2));
                return Some(self.b.select(test, arms[0], arms[1]));
            }
            6..10 => {
                let any = self.value();
                let loaded = self.load(any);
                return self.rng.one_in(4).then_some(loaded);
            }
            10 | 22 => {
                let at = self.own_slot();
                let loaded = self.b.load(at);
                self.observe(loaded);
                StmtKind::Store(at, self.b.add(loaded, Const::number(self.ty, 1)))
            }
            11 => StmtKind::Store(self.own_slot(), self.value_as(self.ty)),
            12 => StmtKind::Set(local, self.value_as(self.b.kernel.locals[local].ty)),
            13 => return Some(self.b.get(local)),
            14 | 15 if depth > 0 => {
                let test = self.test();
                StmtKind::If(test, self.nested(depth - 1, None), self.nested(0, None))
            }
            21 if depth > 0 => {
                let (test, at) = (self.test(), self.own_slot());
                let [then, otherwise] = [depth - 1, 0].map(|depth| {
                    let mut arm = self.nested(depth, None);
                    arm.append(&mut self.store_near(at));
                    arm
                });
                StmtKind::If(test, then, otherwise)
            }
            16 if depth > 0 => {
                self.counted_loop(depth - 1);
                return None;
            }
            17 if depth > 0 => {
                let label = self.b.kernel.labels.push(None);
                StmtKind::Block(label, self.nested(depth - 1, Some(label)))
            }
            18 => {
                let jump = match self.labels.len() {
                    0 => StmtKind::Return,
                    count => StmtKind::Break(self.labels[self.rng.below(count)]),
                };
                StmtKind::If(self.test(), vec![jump.at(self.b.span)], Vec::new())
            }
            19 if self.rng.one_in(4) => StmtKind::Check(self.test(), MessageId::new(0), Vec::new()),
            20 if self.rng.one_in(3) => {
                let (any, amount) = (self.value_as(Scalar::U32), self.value_as(Scalar::U32));
                let at = address(3, Scalar::U32, self.b.and(any, 3u32));
                self.b
                    .op(Scalar::U32, Op::Atomic(AtomicOp::Add, at, amount));
                return None;
            }
            _ => return Some(self.arithmetic()),
        };
        self.b.push(kind);
        None
    }

    /// A loop from a small value, up to a constant or to a little past its start.
    fn counted_loop(&mut self, depth: u32) {
        let any = self.value_as(Scalar::U32);
        let start = self.b.and(any, self.rng.pick(&[0u32, 63, 63]));
        let near = self.b.add(start, 40u32);
        let end = self.rng.pick(&[near, 48u32.into(), 50u32.into()]);
        let counter = self.b.local(Scalar::U32, None);
        let label = self.b.kernel.labels.push(None);
        self.b.set(counter, start);
        self.b.open();
        let current = self.b.get(counter);
        let is_done = self.b.ge(current, end);
        self.b.break_if(is_done, label);
        self.values.push(current);
        let inner = self.nested(depth, Some(label));
        self.values.pop();
        self.b.kernel.body.extend(inner);
        let next = self.b.add(current, 16u32);
        self.b.set(counter, next);
        let body = self.b.close();
        let hints = self.rng.pick(&[LoopHints::FINITE, LoopHints::ROLLED]);
        self.b.push(StmtKind::Loop(label, hints, body));
    }
}
