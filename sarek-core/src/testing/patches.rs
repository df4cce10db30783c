//! Random straight runs in which long branches patch locals, as the math library's rare cases do.
//! Few locals and few addresses make the statements depend on each other in every way. Also random
//! blocks that move values between locals and leave early, as an insertion sort does.

use super::fixture::{kernel, launch};
use super::{Case, Rng};
use crate::ids::Id;
use crate::ir::math::Math;
use crate::ir::{Address, BinaryOp, Builder, Local, Memory, Operand, Scalar, Span, StmtKind};
use crate::verify::verify;

/// The case that `seed` stands for.
pub(crate) fn patches(seed: u64) -> Case {
    let mut b = Builder::new(kernel("").into_inner(), Span::new(0));
    b.kernel.signature.block = [1; 3];
    let mut rng = Rng::new(seed);
    let locals = Vec::from_iter((0..4).map(|_| b.local(Scalar::U32, None)));
    let mut values = vec![Operand::from(3u32)];
    for _ in 0..40 {
        let (local, a) = (rng.pick(&locals), rng.pick(&values));
        match rng.below(16) {
            0..=2 => values.push(b.load(address(0, &mut rng))),
            3 => values.push(b.load(address(1, &mut rng))),
            4 => b.push(StmtKind::Store(address(1, &mut rng), a)),
            5..=7 => b.set(local, a),
            8 => values.push(b.get(local)),
            9 | 10 => values.push(b.add(a, rng.pick(&values))),
            _ => {
                let test = b.gt(a, rng.below(8) as u32);
                b.when(test, |b| arm(b, &mut rng, &locals, &values));
            }
        }
    }
    observed(b, &mut rng, &locals)
}

/// The block with many exits that `seed` stands for.
pub(crate) fn ladders(seed: u64) -> Case {
    let mut b = Builder::new(kernel("").into_inner(), Span::new(0));
    b.kernel.signature.block = [1; 3];
    let mut rng = Rng::new(seed);
    let locals = Vec::from_iter((0..4).map(|_| b.local(Scalar::U32, None)));
    for &local in &locals {
        let loaded = b.load(address(0, &mut rng));
        b.set(local, loaded);
    }
    let label = b.kernel.labels.push(None);
    let rung = |b: &mut Builder, rng: &mut Rng, local| {
        let (held, other) = (b.get(local), b.get(rng.pick(&locals)));
        let test = b.gt(held, rng.below(14) as u32);
        let mut arm = |exits| {
            b.body(|b| {
                if rng.one_in(2) {
                    b.set(rng.pick(&locals), held);
                }
                if exits {
                    b.push(StmtKind::Break(label));
                }
            })
        };
        let (leaves, stays) = (
            arm(local != locals[1] || seed.is_multiple_of(2)),
            arm(false),
        );
        b.push(match rng.one_in(4) {
            true => StmtKind::If(test, stays, leaves),
            false => StmtKind::If(test, leaves, stays),
        });
        b.set(local, other);
    };
    let body = b.body(|b| locals.iter().for_each(|local| rung(b, &mut rng, *local)));
    b.push(StmtKind::Block(label, body));
    observed(b, &mut rng, &locals)
}

/// Ends a kernel with stores of what its locals hold.
fn observed(mut b: Builder, rng: &mut Rng, locals: &[Local]) -> Case {
    for (at, &local) in (0u32..).zip(locals) {
        let at = Address {
            index: at.into(),
            ..address(1, rng)
        };
        let (stored, held) = (b.load(at), b.get(local));
        let both = b.xor(stored, held);
        b.push(StmtKind::Store(at, both));
    }
    Case {
        kernel: verify(b.kernel).expect("the generator keeps the IR's rules"),
        launch: launch(&[0; 4].map(|_| rng.below(10) as u32), 0),
    }
}

fn address(memory: usize, rng: &mut Rng) -> Address {
    Address {
        memory: Memory::new(memory),
        ty: Scalar::U32,
        index: (rng.below(4) as u32).into(),
    }
}

fn arm(b: &mut Builder, rng: &mut Rng, locals: &[Local], values: &[Operand]) {
    let mut result = match rng.below(3) {
        0 => b.get(rng.pick(locals)),
        _ => rng.pick(values),
    };
    for _ in 0..8 {
        let op = rng.pick(&[BinaryOp::Add, BinaryOp::Xor]);
        result = b.binary(op, result, rng.below(9) as u32);
    }
    b.set(rng.pick(locals), result);
    match rng.below(24) {
        0 => b.push(StmtKind::Return),
        1 => b.push(StmtKind::Store(address(1, rng), result)),
        _ => {}
    }
}
