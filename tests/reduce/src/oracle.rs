//! What a case must give, by the interpreter, and whether Vulkan promises that.
//!
//! An edit can undo a lowering, and then a device may rightly differ. So a case also runs with each
//! liberty that a driver may take, and counts only if that changes nothing.

use sarek_core::ids::{Id, IdMap};
use sarek_core::interp::{self, Arg, Launch};
use sarek_core::ir::{
    Access, Address, Axis, BinaryOp, Body, Builder, CompareOp, Const, Input, Memory, MemoryInfo,
    Op, Operand, Scalar, Space, Span, StmtKind, UnaryOp, Value,
};
use sarek_core::verify::{Verified, verify};

use crate::case::{Case, Output, REPORT_WORDS, add_buffer};

/// Enough for a generated function, and few enough that an edit which never ends is found quickly.
const STEPS_PER_CALL: u64 = 200_000;

/// A case's kernel as it is on a driver that takes every liberty.
pub struct Oracle(Verified);

impl Oracle {
    pub fn of(case: &Case) -> Self {
        let mut kernel = case.kernel.clone().into_inner();
        let body = std::mem::take(&mut kernel.body);
        let mut b = Builder::new(kernel, Span::new(0));
        let twins = add_twins(&mut b);
        rewrite(&mut b, body, &|b, mut stmt| {
            track_writes(b, &twins, &stmt);
            if let StmtKind::Let(value, op) = &mut stmt {
                let result = sloppy(b, b.ty(*value), *op);
                *op = Op::Select(true.into(), result, result);
            }
            b.push(stmt);
        });
        Self(verify(b.kernel).expect("the liberties keep the IR's rules"))
    }

    /// What every right driver gives for a case that has this oracle's kernel, if they all agree.
    pub fn expect(&self, case: &Case) -> Option<Output> {
        let exact = run(&case.kernel, case, None, 1)?;
        (exact == run(&self.0, case, None, 16)?).then(|| Output {
            hashes: words(&exact[1]).collect(),
            report: (exact[2].bytes().chunks(4))
                .map(|word| u32::from_le_bytes(word.try_into().expect("a word is whole")))
                .collect(),
        })
    }
}

/// What each value last held, if its statement ran.
pub struct Trace(Vec<u64>);

impl Trace {
    pub fn of(case: &Case) -> Self {
        let mut kernel = case.kernel.clone().into_inner();
        let (body, len) = (std::mem::take(&mut kernel.body), 2 * kernel.values.len());
        let memory = add_buffer(&mut kernel, "trace", Access::Write);
        let mut b = Builder::new(kernel, Span::new(0));
        rewrite(&mut b, body, &|b, stmt| {
            let values = stmt.defined().to_vec();
            b.push(stmt);
            for value in values {
                for (word, bits) in (0..).zip([1u64.into(), bits_of(b, value.into())]) {
                    let (ty, index) = (Scalar::U64, (2 * value.index() as u32 + word).into());
                    b.push(StmtKind::Store(Address { memory, ty, index }, bits));
                }
            }
        });
        let kernel = verify(b.kernel).expect("tracing keeps the IR's rules");
        let args = run(&kernel, case, Some(buffer(&vec![0; len], len)), 8);
        Self(words(&args.expect("the oracle has run this case")[4]).collect())
    }

    pub fn bits(&self, value: Value) -> Option<u64> {
        let at = 2 * value.index();
        (self.0[at] != 0).then(|| self.0[at + 1])
    }
}

/// The bits of `a`, zero-extended to a `u64`.
pub fn bits_of(b: &mut Builder, a: Operand) -> Operand {
    let bits = match b.ty(a) {
        Scalar::Bool => b.select(a, 1u32, 0u32),
        ty => b.bitcast(a, ty.unsigned()),
    };
    b.cast(bits, Scalar::U64)
}

fn run(kernel: &Verified, case: &Case, extra: Option<Arg>, slowdown: u64) -> Option<Vec<Arg>> {
    let calls = case.calls.len();
    let mut args = vec![
        buffer(case.calls.as_flattened(), calls),
        buffer(&vec![0; calls], calls),
        Arg::buffer(REPORT_WORDS as u32, vec![0; 4 * REPORT_WORDS]),
        buffer(&case.pool, case.pool.len()),
    ];
    args.extend(extra);
    let mut launch = Launch::new([case.blocks(), 1, 1], args);
    launch.step_limit = STEPS_PER_CALL * calls as u64 * slowdown;
    interp::run(kernel, &mut launch).ok().map(|_| launch.args)
}

fn buffer(words: &[u64], len: usize) -> Arg {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    Arg::buffer(len as u32, bytes.collect())
}

fn words(arg: &Arg) -> impl Iterator<Item = u64> {
    let word = |bytes: &[u8]| u64::from_le_bytes(bytes.try_into().expect("a word is whole"));
    arg.bytes().chunks(8).map(word)
}

/// Appends what `replace` appends for each statement of `body`, innermost first.
fn rewrite(b: &mut Builder, body: Body, replace: &impl Fn(&mut Builder, StmtKind)) {
    for mut stmt in body {
        for inner in stmt.kind.bodies_mut() {
            *inner = b.body(|b| rewrite(b, std::mem::take(inner), replace));
        }
        replace(b, stmt.kind);
    }
}

/// Gives each private array a twin, whose elements say whether its own have been written.
fn add_twins(b: &mut Builder) -> IdMap<Memory, Option<Memory>> {
    b.kernel.memories.clone().map(|info| {
        let Space::Private(_, len) = info.space else {
            return None;
        };
        let (name, space) = ("written".into(), Space::Private(Scalar::U32, len));
        Some(b.kernel.memories.push(MemoryInfo { name, space }))
    })
}

/// Marks the private element that `stmt` writes, or requires a mark on the one that it reads.
fn track_writes(b: &mut Builder, twins: &IdMap<Memory, Option<Memory>>, stmt: &StmtKind) {
    let Some((memory, index)) = stmt
        .address()
        .and_then(|at| Some((twins[at.memory]?, at.index)))
    else {
        return;
    };
    let ty = Scalar::U32;
    let twin = Address { memory, ty, index };
    if let StmtKind::Store(..) = stmt {
        b.push(StmtKind::Store(twin, 1u32.into()));
    } else {
        // The interpreter starts private memory as a pattern that is not 1.
        let mark = b.load(twin);
        let is_written = b.compare(CompareOp::Eq, mark, 1u32);
        require(b, is_written);
    }
}

/// `op`, as badly as a driver may do it.
fn sloppy(b: &mut Builder, ty: Scalar, mut op: Op) -> Operand {
    match op {
        // Threads run in the opposite order, which shows a race.
        Op::Input(Input::ThreadId(Axis::X)) => {
            let (last, id) = (b.kernel.signature.block[0] - 1, b.op(ty, op));
            return b.binary(BinaryOp::Sub, last.into(), id);
        }
        Op::Binary(BinaryOp::Shl | BinaryOp::Shr, _, count) => {
            let defined = b.compare(CompareOp::Lt, count, ty.bits());
            require(b, defined);
        }
        Op::Cast(a) if ty.is_int() && b.ty(a).is_float() => {
            let whole = b.unary(UnaryOp::Trunc, a);
            let (least, past) = (Const::min(ty).int(), Const::max(ty).int() + 1);
            for (order, bound) in [(CompareOp::Ge, least), (CompareOp::Lt, past)] {
                let defined = b.compare(order, whole, Const::number(b.ty(a), bound));
                require(b, defined);
            }
        }
        Op::Unary(..) | Op::Binary(..) | Op::Compare(..) | Op::Fma(..) | Op::Cast(_) => {}
        // A choice between floats may become their minimum.
        Op::Select(..) => {}
        _ => return b.op(ty, op),
    }
    op.for_each_operand_mut(|a| *a = flush(b, *a));
    let mut result = b.op(ty, op);
    if !ty.is_float() || matches!(op, Op::Select(..)) {
        return result;
    }
    if let Op::Binary(BinaryOp::Div, ..) | Op::Unary(UnaryOp::Sqrt | UnaryOp::NativeRsqrt, _) = op {
        let nudge = Const::new(ty, Const::number(ty, 1).bits() + 1);
        result = b.binary(BinaryOp::Mul, result, nudge);
    } else if let Op::Unary(UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Trunc, _) = op {
        result = b.binary(BinaryOp::Add, result, Const::zero(ty));
    }
    let (result, is_nan) = (flush(b, result), b.compare(CompareOp::Ne, result, result));
    b.select(is_nan, Const::new(ty, u64::MAX), result)
}

/// Stops the interpreter, by a division by zero, unless `holds`.
fn require(b: &mut Builder, holds: Operand) {
    let divisor = b.cast(holds, Scalar::U32);
    b.binary(BinaryOp::Div, 1u32.into(), divisor);
}

fn flush(b: &mut Builder, a: Operand) -> Operand {
    let least_normal = match b.ty(a) {
        Scalar::F32 => Const::from(f32::MIN_POSITIVE),
        Scalar::F64 => Const::from(f64::MIN_POSITIVE),
        _ => return a,
    };
    let size = b.unary(UnaryOp::Abs, a);
    let is_subnormal = b.compare(CompareOp::Lt, size, least_normal);
    let zero = b.binary(BinaryOp::Mul, a, Const::zero(b.ty(a)));
    b.select(is_subnormal, zero, a)
}
