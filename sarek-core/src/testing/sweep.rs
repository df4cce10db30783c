//! Kernels that apply every exact operation to every pair of a type's awkward values. The expected
//! results come from host Rust, through [`Op::eval`].

use super::{Case, Rng};
use crate::ids::Id;
use crate::interp::{Arg, Launch};
use crate::ir::{
    Address, Axis, BinaryOp, Builder, CompareOp, Const, Half, Input, Memory, Op, Operand, Scalar,
    Side, Span, StmtKind, Subnormals, UnaryOp, Value,
};
use crate::verify::{self, verify};

const BLOCK: usize = 64;

/// Every exact operation on one type.
#[derive(Clone, Debug)]
pub struct Sweep {
    /// The kernel. It reads three operands for each thread from its first buffer, and writes each
    /// result to its second as a `u64`.
    pub case: Case,
    /// Each operation with its type. Its operands are constants, or the first three values.
    ops: Vec<(Op, Scalar)>,
    inputs: Vec<[Const; 3]>,
}

impl Sweep {
    /// The sweep over the edge values of `ty`, and then at least `random` other inputs.
    pub fn new(ty: Scalar, random: usize) -> Self {
        let (ops, inputs) = (operations(ty), inputs(ty, random));
        let (stored, count) = (ty.stored(), inputs.len() as u32);
        let tables = format!(
            r#"kernel "sweep_{ty}" block {BLOCK} 1 1
            param "operands" slice read {stored}  param "results" slice write u64
            memory "operands" buffer p0 0  memory "results" buffer p1 0
            spans "sweep.rs" 1  body {{ }}"#
        );
        let kernel = verify::parse(&tables).expect("the tables are well formed");
        let mut b = Builder::new(kernel.into_inner(), Span::new(0));
        let (block, thread) = (
            b.input(Input::BlockId(Axis::X)),
            b.input(Input::ThreadId(Axis::X)),
        );
        let first = b.binary(BinaryOp::Mul, block, BLOCK as u32);
        let id = b.binary(BinaryOp::Add, first, thread);
        let at = |b: &mut Builder, memory, ty, row: u32| Address {
            memory: Memory::new(memory),
            ty,
            index: b.binary(BinaryOp::Add, id, row * count),
        };
        let operands = [0, 1, 2].map(|row| {
            let at = at(&mut b, 0, stored, row);
            let loaded = b.load(at);
            match ty {
                Scalar::Bool => b.compare(CompareOp::Ne, loaded, 0u8),
                _ => loaded,
            }
        });
        for (row, &(mut op, ty)) in (0..).zip(&ops) {
            op.for_each_operand_mut(|a| *a = a.value().map_or(*a, |a| operands[a.index()]));
            if let Op::Binary(BinaryOp::Shl | BinaryOp::Shr, _, count) = &mut op {
                *count = b.cast(*count, Scalar::U32);
            }
            let mut result = b.op(ty, op);
            if ty.is_float() {
                result = b.bitcast(result, ty.unsigned());
            }
            let (at, result) = (at(&mut b, 1, Scalar::U64, row), b.cast(result, Scalar::U64));
            b.push(StmtKind::Store(at, result));
        }

        let rows = (0..3).flat_map(|row| inputs.iter().map(move |input| input[row].bits()));
        let bytes = rows.flat_map(|bits| bits.to_le_bytes().into_iter().take(ty.size() as usize));
        let results = ops.len() * inputs.len();
        let args = vec![
            Arg::buffer(3 * count, bytes.collect()),
            Arg::buffer(results as u32, vec![0; 8 * results]),
        ];
        let case = Case {
            kernel: verify(b.kernel).expect("the sweep keeps the IR's rules"),
            launch: Launch::new([count / BLOCK as u32, 1, 1], args),
        };
        Self { case, ops, inputs }
    }

    /// One line for each operation that has wrong `results`, which are the second buffer's bytes.
    /// What `options` rules out is not compared.
    pub fn mismatches(&self, results: &[u8]) -> Vec<String> {
        assert_eq!(results.len(), 8 * self.ops.len() * self.inputs.len());
        let rows = self.ops.iter().zip(results.chunks(8 * self.inputs.len()));
        let report = |(&(op, ty), row): (&(Op, Scalar), &[u8])| {
            let mut wrong = self
                .inputs
                .iter()
                .zip(row.chunks(8))
                .filter_map(|(input, bytes)| {
                    let got = u64::from_le_bytes(bytes.try_into().expect("a chunk has 8 bytes"));
                    let known = |a: Operand| a.value().map(|a| input[a.index()]).or(a.constant());
                    let want = op.eval(ty, known).expect("no divisor needs a check");
                    let mut operands = Vec::new();
                    op.for_each_operand(|a| operands.extend(known(a)));
                    (!agrees(op, want, got)).then_some((operands, want, got))
                });
            let (operands, want, got) = wrong.next()?;
            let (want, more) = (want.bits(), wrong.count());
            Some(format!(
                "{op:?} -> {ty} of {operands:x?} is {want:#x}, not {got:#x} ({more} more)"
            ))
        };
        rows.filter_map(report).collect()
    }
}

fn agrees(op: Op, want: Const, got: u64) -> bool {
    use BinaryOp::{Max, Min};
    let ty = want.ty();
    if !ty.is_float() {
        return got == want.int() as u64;
    }
    let (x, y) = (want.float(), Const::new(ty, got).float());
    match op {
        _ if got == want.bits() => true,
        Op::Unary(UnaryOp::Neg | UnaryOp::Abs, _)
        | Op::Bitcast(_)
        | Op::Select(..)
        | Op::Unpack(..) => false,
        Op::Binary(Min | Max, ..) if x == y => true,
        _ => x.is_nan() && y.is_nan(),
    }
}

fn operations(ty: Scalar) -> Vec<(Op, Scalar)> {
    use BinaryOp::*;
    use UnaryOp::*;
    let [x, y, z] = [0, 1, 2].map(|at| Operand::Value(Value::new(at)));
    let (unary, binary): (&[UnaryOp], &[BinaryOp]) = match ty {
        Scalar::Bool => (&[Not], &[And, Or, Xor]),
        _ if ty.is_float() => (
            &[Neg, Abs, Sqrt, Floor, Ceil, Trunc, RoundTiesEven],
            &[Add, Sub, Mul, Div, Min, Max],
        ),
        _ => (
            &[
                Neg,
                Not,
                CountOnes,
                LeadingZeros,
                TrailingZeros,
                ReverseBits,
            ],
            &[Add, Sub, Mul, And, Or, Xor, Shl, Shr, Min, Max],
        ),
    };
    let mut ops: Vec<_> = binary.iter().map(|&op| Op::Binary(op, x, y)).collect();
    let number = |value: f64| Operand::Const(Const::from(value).cast(ty));
    if ty.is_float() {
        ops.push(Op::Fma(x, y, z, Subnormals::Kept));
        ops.push(Op::Fma(number(0.1), number(30.0), x, Subnormals::Kept));
        // A driver is most tempted to simplify where it sees a constant.
        for constant in [0.0, -0.0, 1.0, -0.25, 3.0, f64::INFINITY, f64::NAN].map(number) {
            ops.extend(binary.iter().map(|&op| Op::Binary(op, x, constant)));
        }
        ops.extend([Sub, Div, Min].map(|op| Op::Binary(op, number(0.0), x)));
        ops.extend([Sub, Div].map(|op| Op::Binary(op, x, x)));
    } else if ty.is_int() {
        for divisor in [
            z,
            number(7.0),
            number(8.0),
            Const::new(ty, -3i64 as u64).into(),
        ] {
            ops.extend([Div, Rem].map(|op| Op::Binary(op, x, divisor)));
        }
        ops.extend(matches!(ty, Scalar::U32 | Scalar::U64).then_some(Op::Binary(MulHigh, x, y)));
        ops.extend(matches!(ty, Scalar::U32 | Scalar::I32).then_some(Op::Dot(x, y, z)));
    } else {
        ops.push(Op::Select(x, y, z));
    }

    let mut ops: Vec<_> = ops.into_iter().map(|op| (op, ty)).collect();
    ops.extend(unary.iter().map(|&op| (Op::Unary(op, x), op.result(ty))));
    for &half in Half::ALL {
        match ty {
            Scalar::F32 => ops.push((Op::Pack(half, x, y), Scalar::U32)),
            Scalar::U32 => {
                let unpack = |side: &Side| (Op::Unpack(half, *side, x), Scalar::F32);
                ops.extend(Side::ALL.iter().map(unpack));
            }
            _ => {}
        }
    }
    for &op in &CompareOp::ALL[..if ty == Scalar::Bool { 2 } else { 6 }] {
        ops.extend([x, y].map(|other| (Op::Compare(op, x, other), Scalar::Bool)));
    }
    for to in Scalar::ALL
        .into_iter()
        .filter(|to| ![ty, Scalar::Bool].contains(to))
    {
        if ty != Scalar::Bool || to.is_int() {
            ops.push((Op::Cast(x), to));
        }
        if ty != Scalar::Bool && to.size() == ty.size() {
            ops.push((Op::Bitcast(x), to));
        }
    }
    ops
}

fn edges(ty: Scalar) -> Vec<Const> {
    if ty == Scalar::Bool {
        return vec![false.into(), true.into()];
    }
    let with_bits = |bits| Const::new(ty, bits);
    let mut edges: Vec<Const> = if ty.is_float() {
        let whole = [7, 8, 16, 23, 31, 32, 52, 63, 64].map(|power| 2f64.powi(power));
        // The last two are a tie and an overflow as an `f32`.
        let others = [0.0, 0.1, 0.5, 1.0, 1.5, 2.5, 3.0, 16_777_217.0, 1e39];
        let numbers = whole
            .into_iter()
            .chain(others)
            .map(|x| Const::from(x).cast(ty));
        let infinity = Const::from(f64::INFINITY).cast(ty).bits();
        let least_normal = 1 << infinity.trailing_zeros();
        let below = |x: f64| Const::from(x).cast(ty).bits() - 1;
        let patterns = [1, 3, least_normal - 1, least_normal, infinity - 1, infinity];
        let patterns = patterns
            .into_iter()
            .chain([0.5, 2.0, 2f64.powi(31)].map(below));
        let nan = infinity | least_normal >> 1;
        numbers
            .chain(patterns.chain([nan]).map(with_bits))
            .collect()
    } else {
        let (width, min) = (u64::from(ty.bits()), Const::min(ty).bits());
        let shifts = [0, 1, 2, 7, width - 1, width, width + 1];
        // Ties between two floats, and numbers that would round twice on their way to an `f32`.
        let ties = [
            (1 << 24) + 1,
            (1 << 24) + 3,
            (1 << 53) + 1,
            (1 << 60) + (1 << 36) + 1,
        ];
        let large = [
            min,
            min + 1,
            1 << 32,
            0xffff_ffff,
            (1 << 63) + (1 << 39) + 1,
        ];
        shifts
            .into_iter()
            .chain(ties)
            .chain(large)
            .map(with_bits)
            .collect()
    };
    edges.extend(edges.clone().into_iter().map(|x| UnaryOp::Neg.eval(x)));
    edges.sort_by_key(|x| x.bits());
    edges.dedup();
    edges
}

/// Three operands for each thread. The third of an integer type can divide the first.
fn inputs(ty: Scalar, random: usize) -> Vec<[Const; 3]> {
    let (edges, mut rng) = (edges(ty), Rng::new(ty as u64));
    let pairs = edges
        .iter()
        .flat_map(|&x| edges.iter().map(move |&y| (x, y)));
    let mut pairs: Vec<_> = pairs.collect();
    let count = (pairs.len() + random).next_multiple_of(BLOCK);
    let mut any = || {
        let (bits, shift) = (rng.bits(), rng.below(ty.bits() as usize));
        let shift = if rng.one_in(4) { shift } else { 0 };
        Const::new(ty, Const::new(ty, bits).bits() >> shift)
    };
    pairs.resize_with(count, || (any(), any()));
    let third = |(x, y): (Const, Const)| match ty {
        Scalar::Bool => Const::new(ty, rng.bits()),
        // Only a fused multiply-add sees what the rounded product leaves out.
        _ if ty.is_float() && rng.one_in(2) => {
            UnaryOp::Neg.eval(BinaryOp::Mul.eval(x, y).unwrap_or(x))
        }
        _ if ty.is_float() => rng.pick(&edges),
        _ => BinaryOp::Div.eval(x, y).map_or(Const::new(ty, 1), |_| y),
    };
    let thirds: Vec<_> = pairs.iter().copied().map(third).collect();
    let inputs = pairs.into_iter().zip(thirds);
    inputs.map(|((x, y), z)| [x, y, z]).collect()
}
