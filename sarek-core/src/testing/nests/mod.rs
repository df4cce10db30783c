//! Random loop nests whose indices are the kind that the optimiser reasons about, with buffers that
//! are just long enough for them, or one element short.

mod clamps;
mod walks;

use std::ops::Range;

use super::{Case, Rng};
use crate::analysis::divergent_barriers;
use crate::ids::Id;
use crate::interp::{Arg, Launch, Stop};
use crate::ir::{
    Address, Axis, BinaryOp, Body, Builder, CompareOp, Const, Input, Label, Local, LoopHints,
    Memory, MessageId, Op, Operand, ParamId, Scalar, Span, StmtKind, UnaryOp, Unroll,
};
use crate::verify::{self, verify};

const TABLES: &str = r#"kernel "nest" block 3 2 1
param "input" slice read u32
param "output" slice write u64
param "a" value usize
param "b" value usize
param "c" value u32
param "d" value i32
memory "input" buffer p0 0
memory "output" buffer p1 0
memory "array" private u32 6
local u64 "digest"
spans "nest.rs" 1
message @0 (u64 u64) "the len is " {0} " but the index is " {1}
body {}
"#;

const ARGUMENTS: [Scalar; 4] = [Scalar::U64, Scalar::U64, Scalar::U32, Scalar::I32];
/// Sums of bytes wrap so often that every rule about wrapping is put to the test.
const TYPES: [Scalar; 9] = {
    use Scalar::*;
    [U64, U64, U64, U32, I32, I64, U8, U8, I8]
};
const GRID: [u32; 3] = [2, 1, 1];
const THREADS: u32 = 12;
const ARRAY_LEN: u32 = 6;
const MAX_LEN: u32 = 1024;

/// Launches of one kernel. Each ends, but may fault.
pub fn nests(seed: u64) -> Vec<Case> {
    let mut kernel = verify::parse(TABLES)
        .expect("the tables parse")
        .into_inner();
    kernel.signature.name = format!("nest_{seed}");
    let mut rng = Rng::new(seed);
    let usual = rng.pick(&TYPES);
    let mut nest = Nest {
        b: Builder::new(kernel, Span::new(0)),
        rng,
        usual,
        values: Vec::new(),
        loops: Vec::new(),
        nesting: 0,
        statements_left: 2 + seed as usize % 6,
    };
    nest.kernel();
    let kernel = verify(nest.b.kernel).expect("the generator keeps the IR's rules");
    if !divergent_barriers(&kernel).is_empty() {
        return Vec::new();
    }
    let mut rng = nest.rng;

    let mut cases = Vec::new();
    for _ in 0..3 {
        let scalars = ARGUMENTS.map(|ty| {
            let value = number(&mut rng, ty, usual, 0..11);
            Arg::Value(value.bits().to_le_bytes()[..ty.size() as usize].into())
        });
        let case = |len: u32| {
            let input = (0..len).flat_map(|at| (at * 7 % 9).to_le_bytes()).collect();
            let output = Arg::buffer(THREADS, vec![0; 8 * THREADS as usize]);
            let args = [Arg::buffer(len, input), output]
                .into_iter()
                .chain(scalars.clone());
            let mut launch = Launch::new(GRID, args.collect());
            launch.step_limit = 20_000;
            let kernel = kernel.clone();
            Case { kernel, launch }
        };
        let outcome = |len: u32| case(len).expected().1;
        let lens: Vec<_> = (0..MAX_LEN).collect();
        match outcome(MAX_LEN) {
            Ok(_) => {
                let least = lens.partition_point(|len| outcome(*len).is_err()) as u32;
                cases.extend([least.saturating_sub(1), least, MAX_LEN].map(case));
            }
            // A load that started ahead of the failing check would pass the end of the least input.
            fault @ Err(Stop::Fault { .. }) => {
                let least = lens.partition_point(|len| outcome(*len) != fault) as u32;
                cases.extend([least, MAX_LEN].map(case));
            }
            Err(_) => {}
        }
    }
    for case in &mut cases {
        case.launch.step_limit = 1_000_000;
    }
    cases
}

/// Mostly a `small` number, and else one at which sums wrap, or narrowing would.
fn number(rng: &mut Rng, ty: Scalar, usual: Scalar, small: Range<usize>) -> Const {
    let value = match rng.below(24) {
        0 => rng.pick(&[0, 1 << 31, 1 << 32, Const::max(ty).int()]) + rng.below(5) as i128 - 3,
        1..=8 if usual.size() == 1 => rng.below(256) as i128,
        1..=3 if ty.is_signed() => -1 - rng.below(4) as i128,
        _ => (small.start + rng.below(small.len())) as i128,
    };
    Const::number(ty, value)
}

struct Nest {
    b: Builder,
    rng: Rng,
    /// The type of most values.
    usual: Scalar,
    /// The integers in scope, innermost last.
    values: Vec<Operand>,
    loops: Vec<Label>,
    nesting: usize,
    statements_left: usize,
}

impl Nest {
    fn kernel(&mut self) {
        let b = &mut self.b;
        for (at, ty) in ARGUMENTS.into_iter().enumerate() {
            self.values
                .push(b.op(ty, Op::Input(Input::Arg(ParamId::new(2 + at), 0))));
        }
        let inputs = [
            Input::BlockId(Axis::X),
            Input::ThreadId(Axis::X),
            Input::ThreadId(Axis::Y),
        ];
        let [block, x, y] = inputs.map(|input| {
            let id = b.input(input);
            b.cast(id, Scalar::U64)
        });
        let first = b.binary(BinaryOp::Mul, block, 3u64);
        let column = b.binary(BinaryOp::Add, first, x);
        self.values.extend([y, column]);
        for index in 0..ARRAY_LEN {
            b.push(StmtKind::Store(
                address(2, Scalar::U32, index.into()),
                index.into(),
            ));
        }
        while self.statements_left > 0 {
            self.statement();
        }
        let b = &mut self.b;
        let row = b.binary(BinaryOp::Mul, y, 6u64);
        let (index, digest) = (b.binary(BinaryOp::Add, row, column), b.get(Local::new(0)));
        self.checked(1, Scalar::U64, index, Input::Len(ParamId::new(1)));
        self.b
            .push(StmtKind::Store(address(1, Scalar::U64, index), digest));
    }

    fn ty(&mut self) -> Scalar {
        if self.rng.one_in(6) {
            self.rng.pick(&TYPES)
        } else {
            self.usual
        }
    }

    fn constant(&mut self, ty: Scalar) -> Operand {
        number(&mut self.rng, ty, self.usual, 1..6).into()
    }

    /// One of the values in scope, and more likely a recent one.
    fn value(&mut self, ty: Scalar) -> Operand {
        let len = self.values.len();
        let value = self.values[self.rng.below(len).max(self.rng.below(len))];
        self.b.cast(value, ty)
    }

    fn expression(&mut self, ty: Scalar, depth: usize) -> Operand {
        use BinaryOp::*;
        let Some(depth) = depth.checked_sub(1) else {
            return if self.rng.one_in(4) {
                self.constant(ty)
            } else {
                self.value(ty)
            };
        };
        let a = self.expression(ty, depth);
        let result = match self.rng.below(24) {
            0..=3 => a,
            4..=14 => {
                let (op, b) = (
                    self.rng
                        .pick(&[Add, Add, Add, Add, Mul, Mul, Sub, Min, Max, And]),
                    self.rng.below(depth + 1),
                );
                let b = self.expression(ty, b);
                self.b.binary(op, a, b)
            }
            15 => self
                .b
                .binary(self.rng.pick(&[Shl, Shr]), a, self.rng.below(3) as u32),
            16 | 17 => {
                let divisor = self.expression(ty, 0);
                let divisor = self.b.binary(Max, divisor, Const::number(ty, 1));
                self.b.binary(self.rng.pick(&[Div, Rem]), a, divisor)
            }
            20 => {
                let b = self.expression(ty, 0);
                self.b.binary(self.rng.pick(&[Or, Xor]), a, b)
            }
            21 => {
                let count = self.expression(Scalar::U32, 0);
                self.b.binary(self.rng.pick(&[Shl, Shr, Shr]), a, count)
            }
            22 if self.rng.one_in(3) => {
                let negated = self.b.unary(UnaryOp::Neg, a);
                self.b.binary(Max, a, negated)
            }
            22 => {
                let (low, high) = (Const::zero(ty), self.expression(ty, 0));
                let raised = self.b.binary(Max, a, low);
                self.b.binary(Min, raised, high)
            }
            19 if ty == Scalar::U64 && self.rng.one_in(2) => {
                let factor = self.rng.pick(&[0xd251_1f53u64, 0xffff_ffff, 0x1_8000_0001]);
                let product = self.b.binary(Mul, a, factor);
                self.b.binary(Shr, product, self.rng.pick(&[31u32, 32, 33]))
            }
            23 if ty == Scalar::U32 => {
                let scrambled = match self.rng.below(2) {
                    0 => self.b.unary(UnaryOp::ReverseBits, a),
                    _ => self.b.binary(Mul, a, 0x9e37_79b9u32),
                };
                let bits = self.expression(ty, 0);
                let count = self.b.binary(Sub, 32u32.into(), bits);
                self.b.binary(Shr, scrambled, count)
            }
            18 => {
                let (test, b) = (self.comparison(), self.expression(ty, 0));
                self.b.select(test, a, b)
            }
            _ => {
                let other = self.ty();
                let other = self.expression(other, depth);
                self.b.cast(other, ty)
            }
        };
        self.values.extend(result.value().map(Operand::from));
        result
    }

    fn comparison(&mut self) -> Operand {
        let ty = self.ty();
        let (b, a) = (self.expression(ty, 1), self.expression(ty, 1));
        if self.rng.one_in(10) {
            let by = Const::number(ty, 1 + self.rng.below(4) as i128);
            let op = self.rng.pick(&[BinaryOp::And, BinaryOp::Rem]);
            let rest = self.b.binary(op, a, by);
            return self.b.compare(CompareOp::Eq, rest, Const::zero(ty));
        }
        let op = if self.rng.one_in(2) {
            CompareOp::Lt
        } else {
            self.rng.pick(CompareOp::ALL)
        };
        self.b.compare(op, a, b)
    }

    fn check(&mut self, index: Operand, len: Operand) {
        let test = self.b.compare(CompareOp::Lt, index, len);
        self.b
            .push(StmtKind::Check(test, MessageId::new(0), vec![len, index]));
    }

    fn checked(&mut self, memory: usize, ty: Scalar, index: Operand, len: Input) -> Address {
        let len = self.b.input(len);
        let len = self.b.cast(len, Scalar::U64);
        self.check(index, len);
        address(memory, ty, index)
    }

    fn observe(&mut self, value: Operand) {
        let (b, digest) = (&mut self.b, Local::new(0));
        let (before, value) = (b.get(digest), b.cast(value, Scalar::U64));
        let scaled = b.binary(BinaryOp::Mul, before, 0x9e37_79b9_7f4a_7c15u64);
        let after = b.binary(BinaryOp::Add, scaled, value);
        b.set(digest, after);
    }

    /// Reads an element, and perhaps its neighbours.
    fn read(&mut self) {
        let ty = self.ty();
        let depth = self.rng.below(3);
        let start = self.expression(ty, depth);
        for _ in 0..self.rng.pick(&[1, 1, 3]) {
            let offset = Const::number(ty, self.rng.pick(&[0, 0, 0, 1, 2, -1]));
            let index = self.b.binary(BinaryOp::Add, start, offset);
            let index = self.b.cast(index, Scalar::U64);
            let at = self.checked(0, Scalar::U32, index, Input::Len(ParamId::new(0)));
            let loaded = self.b.load(at);
            self.observe(loaded);
            self.values.extend(self.rng.one_in(4).then_some(loaded));
        }
    }

    /// Makes the checks of `&input[id * size..][..size]`, and perhaps of its alignment, and reads it.
    fn slice(&mut self) {
        let size = self.rng.pick(&[2u64, 3, 4, 8]);
        let id = self.value(Scalar::U32);
        let (offset, lane) = (self.expression(Scalar::U64, 1), self.value(Scalar::U64));
        let b = &mut self.b;
        let id = b.cast(id, Scalar::U64);
        let mut start = b.binary(BinaryOp::Mul, id, size);
        if self.rng.one_in(2) {
            start = b.binary(
                self.rng.pick(&[BinaryOp::Add, BinaryOp::Sub]),
                start,
                offset,
            );
        }
        let len = b.input(Input::Len(ParamId::new(0)));
        let len = b.cast(len, Scalar::U64);
        let rest = b.binary(BinaryOp::Sub, len, start);
        let low_bits = b.binary(BinaryOp::And, start, self.rng.pick(&[0u64, 1, 1, 3, 2]));
        let tests = [
            b.compare(CompareOp::Le, start, len),
            b.compare(CompareOp::Ge, rest, size),
            b.compare(CompareOp::Eq, low_bits, 0u64),
        ];
        for (at, test) in tests.into_iter().enumerate() {
            let args = vec![Const::number(Scalar::U64, at as i128).into(), start];
            b.push(StmtKind::Check(test, MessageId::new(0), args));
        }
        let lane = b.binary(BinaryOp::Rem, lane, size + self.rng.below(2) as u64);
        let index = b.binary(BinaryOp::Add, start, lane);
        let at = self.checked(0, Scalar::U32, index, Input::Len(ParamId::new(0)));
        let loaded = self.b.load(at);
        self.observe(loaded);
    }

    /// Reads beside a flat index, under a condition on its row or its column.
    fn neighbour(&mut self) {
        use BinaryOp::*;
        let ty = self.ty();
        let (flat, width) = (self.expression(ty, 1), self.expression(ty, 0));
        let other = self.expression(ty, 0);
        let (b, one) = (&mut self.b, Const::number(ty, 1).into());
        let width = b.binary(Max, width, one);
        let mut row = b.binary(Div, flat, width);
        let whole = b.binary(Mul, row, width);
        let mut column = match self.rng.below(2) {
            0 => b.binary(Rem, flat, width),
            _ => b.binary(Sub, flat, whole),
        };
        if self.rng.one_in(3) {
            row = b.binary(Shr, flat, 2u32);
            column = b.binary(And, flat, Const::number(ty, 3));
        }
        let part = self.rng.pick(&[row, column]);
        let next = b.binary(Add, part, one);
        let test = match self.rng.below(3) {
            0 => b.compare(CompareOp::Gt, part, Const::zero(ty)),
            1 => b.compare(CompareOp::Lt, next, width),
            _ => b.compare(CompareOp::Lt, next, other),
        };
        let then = self.nested(|this| {
            let (op, by) = (this.rng.pick(&[Add, Sub]), this.rng.pick(&[one, width]));
            let index = match this.rng.below(4) {
                0 => this.b.binary(Add, whole, column),
                _ => this.b.binary(op, flat, by),
            };
            this.values.extend([row, column]);
            this.element(index);
        });
        self.b.push(StmtKind::If(test, then, Body::new()));
    }

    fn update_array(&mut self) {
        let (index, value) = (self.value(Scalar::U64), self.value(Scalar::U32));
        let index = self.b.binary(
            BinaryOp::Rem,
            index,
            u64::from(ARRAY_LEN) + self.rng.below(2) as u64,
        );
        self.check(index, u64::from(ARRAY_LEN).into());
        let before = self.b.load(address(2, Scalar::U32, index));
        self.b
            .push(StmtKind::Store(address(2, Scalar::U32, index), value));
        self.observe(before);
    }

    fn statement(&mut self) {
        self.statements_left = self.statements_left.saturating_sub(1);
        match self.rng.below(16) {
            _ if self.statements_left == 0 => self.read(),
            0..=3 if self.loops.len() < 2 => self.repeat(),
            4..=6 => {
                let mut test = self.comparison();
                if self.rng.one_in(3) {
                    let (op, other) = (
                        self.rng.pick(&[BinaryOp::And, BinaryOp::Or]),
                        self.comparison(),
                    );
                    test = self.b.binary(op, test, other);
                }
                let [then, otherwise] = [2, 4].map(|rarity| {
                    self.nested(|this| match this.loops.last().copied() {
                        Some(label) if this.rng.one_in(8) => this.b.push(StmtKind::Break(label)),
                        _ if this.rng.one_in(12) => this.b.push(StmtKind::Return),
                        _ if rarity == 2 || this.rng.one_in(rarity) => this.statement(),
                        _ => {}
                    })
                });
                self.b.push(StmtKind::If(test, then, otherwise));
            }
            7 => self.update_array(),
            13 => self.neighbour(),
            12 if self.rng.one_in(2) => self.slice(),
            8..=11 if self.loops.len() < 2 => self.walk(),
            14 if self.loops.is_empty() => self.clamped_walk(),
            _ => self.read(),
        }
    }

    fn nested(&mut self, f: impl FnOnce(&mut Self)) -> Body {
        let values = self.values.len();
        self.b.open();
        self.nesting += 1;
        f(self);
        self.nesting -= 1;
        self.values.truncate(values);
        self.b.close()
    }

    fn repeat(&mut self) {
        // A loop that waits is counted from the arguments alone.
        let waits = self.nesting == 0 && self.rng.one_in(4);
        let hidden = self.values.split_off(if waits {
            ARGUMENTS.len()
        } else {
            self.values.len()
        });
        let ty = self.ty();
        let from_zero = if self.rng.one_in(2) {
            Const::zero(ty).into()
        } else {
            self.expression(ty, 0)
        };
        let (mut start, mut bound) = (from_zero, self.expression(ty, 1));
        let step = match self.rng.below(6) {
            0 => self.value(ty),
            1 | 2 => self.constant(ty),
            _ => Const::number(ty, 1).into(),
        };
        let mut goes_on = self.rng.pick(&[
            CompareOp::Lt,
            CompareOp::Lt,
            CompareOp::Lt,
            CompareOp::Le,
            CompareOp::Ne,
        ]);
        let mut op = BinaryOp::Add;
        if self.rng.one_in(4) {
            (start, bound, goes_on, op) = (bound, start, goes_on.swapped(), BinaryOp::Sub);
        }
        let [counter, second] = [ty, Scalar::U64].map(|ty| self.b.local(ty, None));
        let (first, stride) = (
            self.expression(Scalar::U64, 0),
            self.expression(Scalar::U64, 0),
        );
        self.b.set(counter, start);
        self.b.set(second, first);

        self.values.extend(hidden);
        let label = self.b.kernel.labels.push(None);
        self.loops.push(label);
        let body = self.nested(|this| {
            let b = &mut this.b;
            let (at, other) = (b.get(counter), b.get(second));
            let test = b.compare(goes_on, at, bound);
            let done = b.unary(UnaryOp::Not, test);
            b.break_if(done, label);
            let (next, further) = (
                b.binary(op, at, step),
                b.binary(BinaryOp::Add, other, stride),
            );
            b.set(counter, next);
            b.set(second, further);
            this.values.extend([other, at, at]);
            if waits {
                if !this.rng.one_in(3) {
                    this.read();
                }
                this.b.push(StmtKind::Barrier);
            }
            (0..=this.rng.below(2)).for_each(|_| this.statement());
        });
        self.loops.pop();
        let unroll = self.rng.pick(&[
            Unroll::Auto,
            Unroll::Auto,
            Unroll::Auto,
            Unroll::Full,
            Unroll::By(2),
            Unroll::By(3),
        ]);
        let finite = self.rng.one_in(2);
        self.b
            .push(StmtKind::Loop(label, LoopHints { finite, unroll }, body));
        if self.rng.one_in(4) {
            let last = self.b.get(counter);
            self.observe(last);
        }
    }
}

fn address(memory: usize, ty: Scalar, index: Operand) -> Address {
    let memory = Memory::new(memory);
    Address { memory, ty, index }
}
