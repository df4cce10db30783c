//! Random constants and expressions, and the checks that they need.

use super::{Generator, Known};
use crate::ir::{
    Axis, BinaryOp, CompareOp, Const, Format, Half, Input, Message, MessageId, Op, Operand, Piece,
    Scalar, Side, StmtKind, Subnormals, UnaryOp,
};
use crate::layout::field_type;

const FLOATS: [f64; 22] = [
    0.0,
    0.0,
    1.0,
    1.0,
    0.1,
    0.5,
    1.5,
    2.5,
    127.5,
    256.0,
    65535.9,
    16_777_217.0,
    2_147_483_648.0,
    4_294_967_296.0,
    9_223_372_036_854_775_808.0,
    18_446_744_073_709_551_616.0,
    1e-40,
    1e-310,
    f32::MAX as f64,
    f64::MAX,
    f64::INFINITY,
    f64::NAN,
];

impl Generator {
    pub(super) fn number_type(&mut self) -> Scalar {
        self.rng.pick(&Scalar::ALL[1..])
    }

    pub(super) fn constant(&mut self, ty: Scalar) -> Const {
        let bits = self.rng.bits();
        if ty.is_float() {
            let size = match self.rng.below(3) {
                0 => self.rng.pick(&FLOATS),
                _ => (bits >> 11) as f64 / (1u64 << self.rng.pick(&[20, 44, 50, 56])) as f64,
            };
            return Const::from(if self.rng.one_in(3) { -size } else { size }).cast(ty);
        }
        let edges = [Const::min(ty).bits(), Const::max(ty).bits(), u64::MAX];
        let bits = match self.rng.below(6) {
            0 => self.rng.pick(&edges),
            1 => bits % 2,
            2 => bits % 70,
            3 => (1u64 << (bits % u64::from(ty.bits()))) - self.rng.below(2) as u64,
            _ => bits,
        };
        Const::new(ty, bits)
    }

    /// The bytes of `len` random scalars.
    pub(super) fn bytes(&mut self, ty: Scalar, len: u32) -> Vec<u8> {
        let scalars = (0..len).map(|_| self.constant(ty).bits().to_le_bytes());
        let scalars = scalars.flat_map(|bytes| bytes.into_iter().take(ty.size() as usize));
        scalars.collect()
    }

    /// A random expression, which is the same in a whole block if `uniform` says so.
    pub(super) fn value(&mut self, ty: Scalar, uniform: bool) -> Operand {
        let depth = self.rng.below(3);
        self.expression(ty, uniform, depth)
    }

    /// A random `u32` below `end`.
    pub(super) fn value_below(&mut self, end: u32, uniform: bool) -> Operand {
        let any = self.value(Scalar::U32, uniform);
        self.b.binary(BinaryOp::Rem, any, end)
    }

    pub(super) fn expression(&mut self, ty: Scalar, uniform: bool, depth: usize) -> Operand {
        let item = match depth.checked_sub(1) {
            None => self.leaf(ty, uniform),
            Some(depth) => self.operation(ty, uniform, depth),
        };
        if item.value().is_some() {
            self.values.push(Known { item, ty, uniform });
        }
        item
    }

    fn leaf(&mut self, ty: Scalar, uniform: bool) -> Operand {
        let (wanted, agreed) = (ty, uniform);
        let fits = move |ty, uniform| ty == wanted && (uniform || !agreed);
        let found = match self.rng.below(8) {
            0 | 1 => Some(self.constant(ty).into()),
            2..=4 => {
                let known = self.rng.pick_if(&self.values, |x| fits(x.ty, x.uniform));
                known.map(|known| known.item)
            }
            5 => {
                let known = self.rng.pick_if(&self.locals, |x| fits(x.ty, x.uniform));
                known.map(|known| self.b.get(known.item))
            }
            _ => None,
        };
        found.unwrap_or_else(|| {
            let source = self.source(uniform);
            self.convert(source, ty)
        })
    }

    /// A value of any type that no pass can know.
    fn source(&mut self, uniform: bool) -> Operand {
        let axis = self.rng.pick(&Axis::ALL);
        match self.rng.below(if uniform { 6 } else { 12 }) {
            0 => self.b.input(Input::BlockId(axis)),
            1 => self.b.input(Input::GridDim(axis)),
            2 | 3 => {
                let (param, ty) = self.rng.pick(&self.scalars);
                let field = self.b.op(field_type(ty), Op::Input(Input::Arg(param, 0)));
                self.convert(field, ty)
            }
            4 | 5 => self.read_anywhere(uniform),
            6 => self.b.input(Input::ThreadId(axis)),
            _ => self.read_by_thread(),
        }
    }

    pub(super) fn convert(&mut self, a: Operand, to: Scalar) -> Operand {
        let from = self.b.ty(a);
        if from == to {
            return a;
        }
        if to == Scalar::Bool {
            return self.b.compare(CompareOp::Gt, a, Const::zero(from));
        }
        let a = match from {
            Scalar::Bool if to.is_float() => self.b.cast(a, Scalar::U32),
            _ => a,
        };
        self.b.cast(a, to)
    }

    fn operation(&mut self, ty: Scalar, uniform: bool, depth: usize) -> Operand {
        let operand = |this: &mut Self, ty| {
            let depth = depth.saturating_sub(this.rng.below(2));
            this.expression(ty, uniform, depth)
        };
        match self.rng.below(12) {
            0..=7 if ty == Scalar::Bool && !self.rng.one_in(4) => {
                let from = self.rng.pick(&Scalar::ALL);
                let op = self.rng.pick_if(CompareOp::ALL, |op| op.accepts(from));
                let (a, b) = (operand(self, from), operand(self, from));
                self.b.compare(op.expect("every type has `eq`"), a, b)
            }
            0 | 1 => {
                let from = self.rng.pick(&Scalar::ALL);
                let a = operand(self, from);
                self.convert(a, ty)
            }
            2 if ty != Scalar::Bool => {
                let from = self
                    .rng
                    .pick_if(&Scalar::ALL[1..], |from| from.size() == ty.size());
                let a = operand(self, from.unwrap_or(ty));
                let a = self.without_nan(a);
                let cast = self.b.bitcast(a, ty);
                self.without_nan(cast)
            }
            3 | 4 => {
                let counts = ty == Scalar::U32 && self.rng.one_in(2);
                let from = if counts {
                    self.rng.pick(&Scalar::ALL[1..9])
                } else {
                    ty
                };
                let op = self.rng.pick_if(UnaryOp::ALL, |op| {
                    op.accepts(from) && op.result(from) == ty && !op.is_native()
                });
                let a = operand(self, from);
                self.b.unary(op.expect("every type has `neg` or `not`"), a)
            }
            5 if ty.is_float() => {
                let [a, b, c] = [ty; 3].map(|ty| operand(self, ty));
                self.b.op(ty, Op::Fma(a, b, c, Subnormals::Kept))
            }
            5 if matches!(ty, Scalar::U32 | Scalar::I32) => {
                let [a, b, c] = [ty; 3].map(|ty| operand(self, ty));
                self.b.op(ty, Op::Dot(a, b, c))
            }
            6 if ty == Scalar::F32 => {
                let (half, side) = (self.rng.pick(Half::ALL), self.rng.pick(Side::ALL));
                let word = operand(self, Scalar::U32);
                self.b.op(ty, Op::Unpack(half, side, word))
            }
            6 if ty == Scalar::U32 => {
                let [low, high] = [Scalar::F32; 2].map(|ty| {
                    let a = operand(self, ty);
                    self.without_nan(a)
                });
                let half = self.rng.pick(Half::ALL);
                self.b.op(ty, Op::Pack(half, low, high))
            }
            7 if ty == Scalar::U32 => {
                let words = [ty; 2].map(|ty| operand(self, ty));
                self.pair_of_halves(words)
            }
            8 => {
                let [test, a, b] = [Scalar::Bool, ty, ty].map(|ty| operand(self, ty));
                self.b.select(test, a, b)
            }
            9 if self.flow.is_uniform() || !uniform => self.if_value(ty, uniform, depth),
            _ => {
                let op = self.rng.pick_if(BinaryOp::ALL, |op| op.accepts(ty));
                let op = op.expect("every type has `add` or `and`");
                let shifts = matches!(op, BinaryOp::Shl | BinaryOp::Shr);
                let a = operand(self, ty);
                let b = operand(self, if shifts { Scalar::U32 } else { ty });
                self.binary(op, a, b)
            }
        }
    }

    /// A word whose sides come from a few 16-bit operations, which are mostly alike on both sides.
    fn pair_of_halves(&mut self, words: [Operand; 2]) -> Operand {
        const OPERATORS: &[BinaryOp] = &[BinaryOp::Add, BinaryOp::Sub, BinaryOp::Mul];
        let half = self.rng.pick(Half::ALL);
        let mut sides = Vec::new();
        for word in words {
            // Numbers below 2 give no NaN, whose bits would be unspecified.
            let word = self.b.binary(BinaryOp::And, word, 0xbfff_bfffu32);
            let low = self.b.binary(BinaryOp::And, word, 0xffffu32);
            sides.push([low, self.b.binary(BinaryOp::Shr, word, 16u32)]);
        }
        sides.push([0x3800u32, 0x8003].map(Operand::from));
        let mut last = sides[0];
        for _ in 0..1 + self.rng.below(3) {
            let (mut other, mut op) = (self.rng.pick(&sides), self.rng.pick(OPERATORS));
            for side in 0..2 {
                if self.rng.one_in(6) {
                    other.reverse();
                    op = self.rng.pick(OPERATORS);
                }
                let [x, y] = [last[side], other[side]]
                    .map(|bits| self.b.op(Scalar::F32, Op::Unpack(half, Side::Low, bits)));
                let result = self.b.binary(op, x, y);
                last[side] = self.b.op(Scalar::U32, Op::Pack(half, result, 0f32.into()));
            }
            sides.push(last);
        }
        let high = self.b.binary(BinaryOp::Shl, last[1], 16u32);
        self.b.binary(BinaryOp::Or, high, last[0])
    }

    fn binary(&mut self, op: BinaryOp, a: Operand, mut b: Operand) -> Operand {
        let ty = self.b.ty(a);
        if ty.is_int() && matches!(op, BinaryOp::Div | BinaryOp::Rem) {
            if !self.takes_risk() {
                let fine = self.divides(a, b);
                b = self.b.select(fine, b, Const::number(ty, 3));
            }
            let fine = self.divides(a, b);
            self.check(fine, "cannot divide", &[a, b]);
        }
        let result = self.b.binary(op, a, b);
        if ty.is_float() && matches!(op, BinaryOp::Min | BinaryOp::Max) {
            // Adding zero turns either zero into the positive one.
            return self.b.binary(BinaryOp::Add, result, Const::zero(ty));
        }
        result
    }

    fn divides(&mut self, a: Operand, b: Operand) -> Operand {
        let ty = self.b.ty(a);
        let nonzero = self.b.compare(CompareOp::Ne, b, Const::zero(ty));
        if !ty.is_signed() {
            return nonzero;
        }
        let not_least = self.b.compare(CompareOp::Ne, a, Const::min(ty));
        let not_minus_one = self.b.compare(CompareOp::Ne, b, Const::number(ty, -1));
        let fits = self.b.binary(BinaryOp::Or, not_least, not_minus_one);
        self.b.binary(BinaryOp::And, nonzero, fits)
    }

    /// Whether the next check should be one that may fail.
    pub(super) fn takes_risk(&mut self) -> bool {
        self.risky && self.rng.one_in(10)
    }

    /// `a`, with a number in place of any NaN.
    pub(super) fn without_nan(&mut self, a: Operand) -> Operand {
        let ty = self.b.ty(a);
        if !ty.is_float() {
            return a;
        }
        let is_nan = self.b.compare(CompareOp::Ne, a, a);
        self.b.select(is_nan, Const::number(ty, 12345), a)
    }

    /// Makes the kernel's output depend on `a`.
    pub(super) fn observe(&mut self, a: Operand) {
        let (ty, mut bits) = (self.b.ty(a), self.without_nan(a));
        if ty.is_float() {
            bits = self.b.bitcast(bits, ty.unsigned());
        }
        let (bits, digest) = (self.b.cast(bits, Scalar::U64), self.b.get(self.digest));
        let digest = self.b.binary(BinaryOp::Mul, digest, 0x0100_0000_01b3u64);
        let digest = self.b.binary(BinaryOp::Add, digest, bits);
        self.b.set(self.digest, digest);
    }

    pub(super) fn check(&mut self, test: Operand, text: &str, args: &[Operand]) {
        let message = self.message(text, args);
        self.b.push(StmtKind::Check(test, message, args.to_vec()));
    }

    pub(super) fn message(&mut self, text: &str, args: &[Operand]) -> MessageId {
        let hole = |at| [Piece::Text(" ".into()), Piece::Arg(at, Format::default())];
        let holes = (0..args.len() as u32).flat_map(hole);
        let message = Message {
            pieces: [Piece::Text(text.into())]
                .into_iter()
                .chain(holes)
                .collect(),
            args: args.iter().map(|arg| self.b.ty(*arg)).collect(),
            span: self.b.span,
        };
        self.b.kernel.messages.push(message)
    }

    /// Up to three values of any types, for a message.
    pub(super) fn message_args(&mut self) -> Vec<Operand> {
        let arg = |this: &mut Self| {
            let ty = this.rng.pick(&Scalar::ALL);
            let value = this.expression(ty, false, 0);
            this.without_nan(value)
        };
        (0..self.rng.below(4)).map(|_| arg(self)).collect()
    }
}
