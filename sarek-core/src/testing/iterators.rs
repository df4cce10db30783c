//! Random loops in the shapes that Rust's iterators give, whose bodies update memory at invariant
//! and at moving indices. Their bounds are often a constant apart, and near the ends of their type.

use super::{Case, Rng};
use crate::ids::Id;
use crate::interp::{Arg, Launch, Stop};
use crate::ir::math::Math;
use crate::ir::{
    Address, BinaryOp, Builder, Const, Input, Label, Local, LoopHints, Memory, MessageId, Op,
    Operand, ParamId, Scalar, Span, StmtKind, UnaryOp, Unroll,
};
use crate::verify::{self, verify};

/// Elements in each memory. A buffer may have one less.
const LEN: u32 = 8;

const INPUT: usize = 0;
const OUTPUT: usize = 1;
const TILE: usize = 2;
const ARRAY: usize = 3;

/// Launches of one kernel, by one thread. Each ends, but may fault.
pub fn iterators(seed: u64) -> Vec<Case> {
    use Scalar::{I8, I32, I64, U8, U32, U64};
    let mut rng = Rng::new(seed);
    let ty = rng.pick(&[U8, I8, U32, U32, I32, I32, U64, U64, I64]);
    let tables = format!(
        r#"kernel "iterators_{seed}" block 1 1 1
        param "input" slice read u32  param "output" slice write u32
        param "a" value {ty}  param "b" value {ty}
        memory "input" buffer p0 0  memory "output" buffer p1 0
        memory "tile" shared u32 {LEN}  memory "array" private u32 {LEN}
        local u32 "digest"  spans "iterators.rs" 1
        message @0 (u32) "bad " {{0}}
        body {{}}"#
    );
    let kernel = verify::parse(&tables).expect("the tables parse");
    let mut b = Builder::new(kernel.into_inner(), Span::new(0));
    let argument = |at| {
        let field = b.op(ty.widened(), Op::Input(Input::Arg(ParamId::new(at), 0)));
        b.cast(field, ty)
    };
    let mut generator = Generator {
        numbers: [2, 3].map(argument).into(),
        b,
        rng,
        ty,
        loops: Vec::new(),
    };
    generator.kernel();
    let kernel = verify(generator.b.kernel).expect("the generator keeps the IR's rules");

    let mut rng = generator.rng;
    let mut cases = Vec::new();
    for _ in 0..8 {
        let mut args = Vec::new();
        for _ in 0..2 {
            let len = LEN - u32::from(rng.one_in(6));
            let words = (0..len).flat_map(|_| (rng.below(LEN as usize) as u32).to_le_bytes());
            args.push(Arg::buffer(len, words.collect()));
        }
        let near = rng.pick(&[0, 0, 0, 9, Const::min(ty).int(), Const::max(ty).int() - 4]);
        for spread in [6, 40] {
            let number = Const::number(ty, near + rng.below(spread) as i128 - 1);
            let bytes = number.bits().to_le_bytes();
            args.push(Arg::Value(bytes[..ty.size() as usize].into()));
        }
        let mut case = Case {
            kernel: kernel.clone(),
            launch: Launch::new([1; 3], args),
        };
        case.launch.step_limit = 20_000;
        if matches!(case.expected().1, Ok(_) | Err(Stop::Fault { .. })) {
            case.launch.step_limit = 1_000_000;
            cases.push(case);
        }
    }
    cases
}

struct Generator {
    b: Builder,
    rng: Rng,
    /// The type that loops count in.
    ty: Scalar,
    /// The arguments, and the items of the loops around this point.
    numbers: Vec<Operand>,
    loops: Vec<Label>,
}

impl Generator {
    fn kernel(&mut self) {
        for index in 0..LEN {
            for memory in [TILE, ARRAY] {
                let at = address(memory, index.into());
                self.b.push(StmtKind::Store(at, (index * 5 % LEN).into()));
            }
        }
        self.repeat();
        (0..self.rng.below(4)).for_each(|_| self.statement());
        for index in 0..LEN {
            for memory in [TILE, ARRAY] {
                let held = self.b.load(address(memory, index.into()));
                self.observe(held);
            }
        }
        let digest = self.b.get(Local::new(0));
        self.b
            .push(StmtKind::Print(MessageId::new(0), vec![digest]));
    }

    fn constant(&self, number: usize) -> Operand {
        Const::number(self.ty, number as i128).into()
    }

    fn number(&mut self) -> Operand {
        self.rng.pick(&self.numbers)
    }

    fn observe(&mut self, value: Operand) {
        let (b, digest) = (&mut self.b, Local::new(0));
        let (before, value) = (b.get(digest), b.cast(value, Scalar::U32));
        let scaled = b.mul(before, 31u32);
        let after = b.add(scaled, value);
        b.set(digest, after);
    }

    fn bounds(&mut self) -> (Operand, Operand) {
        let (length, zero) = (self.rng.pick(&[1, 2, 3, 4, 7, 23, 70]), self.constant(0));
        let (length, a, other) = (self.constant(length), self.number(), self.number());
        let b = &mut self.b;
        let after = b.add(a, length);
        match self.rng.below(9) {
            0 | 1 => (zero, length),
            2 => (a, after),
            3 => (b.sub(a, length), after),
            4 => (a, b.at_most(after, other)),
            5 => {
                let clamped = b.at_least(a, length);
                (b.sub(clamped, length), b.at_most(after, other))
            }
            6 => (zero, b.at_most(other, length)),
            7 => (zero, other),
            _ => (a, other),
        }
    }

    /// Appends the start of an iteration, and returns its item.
    fn next(&mut self, shape: usize, locals: [Local; 2], limit: Operand, label: Label) -> Operand {
        let [counter, flag] = locals;
        let (one, step, most) = (self.constant(1), self.constant(3), Const::max(self.ty));
        let b = &mut self.b;
        let at = b.get(counter);
        let is_exhausted = b.get(flag);
        let (done, next) = match shape {
            // `a..b`
            0 | 1 => (b.ge(at, limit), b.add(at, one)),
            // `a..=b`
            2 => {
                let (is_past, is_last) = (b.gt(at, limit), b.equal(at, most));
                b.set(flag, is_last);
                (b.or(is_exhausted, is_past), b.add(at, one))
            }
            // `(a..b).step_by(3)`
            3 => {
                let (last, further) = (b.sub(most.into(), step), b.add(at, step));
                let fits = b.le(at, last);
                (b.ge(at, limit), b.select(fits, further, most))
            }
            // `while i + 3 <= b`
            4 => {
                let further = b.add(at, step);
                (b.gt(further, limit), further)
            }
            // `while i != b`
            5 => (b.equal(at, limit), b.add(at, one)),
            // `(a..b).rev()`
            6 => (b.ge(limit, at), b.sub(at, one)),
            // `(a..=b).rev()`
            _ => {
                let (is_past, is_last) = (b.gt(limit, at), b.equal(at, limit));
                b.set(flag, is_last);
                let moves = b.unary(UnaryOp::Not, is_last);
                let step = b.cast(moves, self.ty);
                (b.or(is_exhausted, is_past), b.sub(at, step))
            }
        };
        b.break_if(done, label);
        b.set(counter, next);
        at
    }

    fn repeat(&mut self) {
        let (shape, (low, high)) = (self.rng.below(8), self.bounds());
        let (start, limit) = if shape < 6 { (low, high) } else { (high, low) };
        let locals = [self.ty, Scalar::Bool].map(|ty| self.b.local(ty, None));
        self.b.set(locals[0], start);
        self.b.set(locals[1], false);
        let label = self.b.kernel.labels.push(None);
        self.loops.push(label);
        self.b.open();
        let item = self.next(shape, locals, limit, label);
        self.numbers.push(item);
        if self.rng.one_in(5) {
            let other = self.number();
            let test = self.b.le(item, other);
            self.when(test, Self::statement);
        } else {
            self.observe(item);
            (0..=self.rng.below(3)).for_each(|_| self.statement());
        }
        self.numbers.pop();
        self.loops.pop();
        let body = self.b.close();
        let unroll = match self.rng.below(8) {
            0 => Unroll::Full,
            1 => Unroll::By(3),
            _ => Unroll::Auto,
        };
        let finite = self.rng.one_in(2);
        let hints = LoopHints { finite, unroll };
        self.b.push(StmtKind::Loop(label, hints, body));
        let last = self.b.get(locals[0]);
        self.observe(last);
    }

    fn when(&mut self, test: Operand, then: fn(&mut Self)) {
        self.b.open();
        then(self);
        let then = self.b.close();
        self.b.push(StmtKind::If(test, then, Vec::new()));
    }

    fn check(&mut self, test: Operand, culprit: Operand) {
        let culprit = self.b.cast(culprit, Scalar::U32);
        let check = StmtKind::Check(test, MessageId::new(0), vec![culprit]);
        self.b.push(check);
    }

    /// A checked address in a memory.
    fn place(&mut self, memory: usize) -> Address {
        let (number, offset) = (self.number(), self.rng.below(2) as u32);
        let word = self.b.cast(number, Scalar::U32);
        let index = match self.rng.below(8) {
            0 => (self.rng.below(LEN as usize) as u32).into(),
            1 => self.b.add(word, offset),
            5 => {
                let other = self.number();
                let other = self.b.cast(other, Scalar::U32);
                let (first, stride) = (self.b.and(word, 3u32), self.b.and(other, 3u32));
                let stride = self.b.at_least(stride, offset);
                self.b.add(first, stride)
            }
            2 => {
                let at = self.place(INPUT);
                self.b.load(at)
            }
            3 | 4 => {
                let pair = self.b.and(word, LEN / 2 - 1);
                let first = self.b.mul(pair, 2u32);
                self.b.add(first, offset)
            }
            _ => {
                let first = self.b.binary(BinaryOp::Rem, word, LEN - 1);
                self.b.add(first, offset)
            }
        };
        let len = match memory {
            INPUT | OUTPUT => self.b.input(Input::Len(ParamId::new(memory))),
            _ => LEN.into(),
        };
        let is_inside = self.b.lt(index, len);
        self.check(is_inside, index);
        address(memory, index)
    }

    /// A condition that depends on all that has happened.
    fn test(&mut self, rarity: u32) -> Operand {
        let digest = self.b.get(Local::new(0));
        let rest = self.b.binary(BinaryOp::Rem, digest, rarity);
        self.b.equal(rest, 1u32)
    }

    /// Reads `input[id * width + column]`, or the same through a slice of the row, in 64 bits.
    fn read_row(&mut self) {
        let (at, column) = (self.place(INPUT), self.number());
        let (width, mask) = (
            self.rng.pick(&[2u64, 3, 1 << 33]),
            self.rng.pick(&[1u32, 3]),
        );
        let b = &mut self.b;
        let loaded = b.load(at);
        // This is below 4, which no interval shows.
        let id = b.and(loaded, !4u32);
        let (id, column) = (b.cast(id, Scalar::U64), b.cast(column, Scalar::U32));
        let (start, column) = (b.mul(id, width), b.and(column, mask));
        let (column, len) = (
            b.cast(column, Scalar::U64),
            b.input(Input::Len(ParamId::new(INPUT))),
        );
        let (index, len) = (b.add(start, column), b.cast(len, Scalar::U64));
        if self.rng.one_in(2) {
            let is_inside = self.b.lt(index, len);
            self.check(is_inside, index);
        } else {
            let starts_inside = self.b.le(start, len);
            self.check(starts_inside, start);
            let left = self.b.sub(len, start);
            let fits = self.b.le((u64::from(mask) + 1).into(), left);
            self.check(fits, left);
        }
        let loaded = self.b.load(address(INPUT, index));
        self.observe(loaded);
    }

    /// Copies an element to shared memory if it is inside the input, and waits.
    fn load_tile(&mut self) {
        let (number, offset) = (
            self.numbers[self.numbers.len() - 1],
            self.rng.below(3) as u32,
        );
        let b = &mut self.b;
        let word = b.cast(number, Scalar::U32);
        let (index, len) = (
            b.add(word, offset),
            b.input(Input::Len(ParamId::new(INPUT))),
        );
        let is_inside = b.lt(index, len);
        b.when(is_inside, |b| {
            let loaded = b.load(address(INPUT, index));
            b.push(StmtKind::Store(address(TILE, offset.into()), loaded));
        });
        b.push(StmtKind::Barrier);
    }

    /// Follows indices in the input until one is small, and then reads that element again.
    fn search(&mut self) {
        let (slot, start) = (self.b.local(Scalar::U32, None), self.place(INPUT).index);
        self.b.set(slot, start);
        let read = |this: &mut Self| {
            let index = this.b.get(slot);
            let len = this.b.input(Input::Len(ParamId::new(INPUT)));
            let is_inside = this.b.lt(index, len);
            this.check(is_inside, index);
            (index, this.b.load(address(INPUT, index)))
        };
        let label = self.b.kernel.labels.push(None);
        self.b.open();
        let (index, loaded) = read(self);
        let (next, is_found) = (self.b.add(index, 1u32), self.b.lt(loaded, 5u32));
        let steps_first = self.rng.one_in(3);
        if steps_first {
            self.b.set(slot, next);
        }
        self.b.break_if(is_found, label);
        self.b.set(slot, next);
        let body = self.b.close();
        self.b
            .push(StmtKind::Loop(label, LoopHints::default(), body));
        let (_, loaded) = read(self);
        self.observe(loaded);
    }

    fn statement(&mut self) {
        let memory = self.rng.pick(&[OUTPUT, OUTPUT, OUTPUT, TILE, ARRAY]);
        match self.rng.below(20) {
            0..=2 if self.loops.len() < 2 => self.repeat(),
            3..=5 => {
                let test = self.test(3);
                self.when(test, Self::statement);
            }
            6 if !self.loops.is_empty() => {
                let (test, label) = (self.test(7), self.rng.pick(&self.loops));
                self.b.break_if(test, label);
            }
            7 => {
                let test = self.test(11);
                self.b.when(test, |b| b.push(StmtKind::Return));
            }
            8 => {
                let (x, y) = (self.number(), self.number());
                let is_positive = self.b.gt(y, self.constant(0));
                self.check(is_positive, y);
                let op = self.rng.pick(&[BinaryOp::Div, BinaryOp::Rem]);
                let result = self.b.binary(op, x, y);
                self.observe(result);
            }
            9 => self.search(),
            16 => self.load_tile(),
            14 | 15 => self.read_row(),
            10..=13 => {
                let (at, digest) = (self.place(memory), self.b.get(Local::new(0)));
                let before = if self.rng.one_in(4) {
                    0u32.into()
                } else {
                    self.b.load(at)
                };
                let after = self.b.add(before, digest);
                self.b.push(StmtKind::Store(at, after));
            }
            _ => {
                let memory = self.rng.pick(&[INPUT, memory]);
                let at = self.place(memory);
                let loaded = self.b.load(at);
                self.observe(loaded);
            }
        }
    }
}

fn address(memory: usize, index: Operand) -> Address {
    let (memory, ty) = (Memory::new(memory), Scalar::U32);
    Address { memory, ty, index }
}
