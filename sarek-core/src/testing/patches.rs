//! Random straight runs in which long branches patch locals, as the math library's rare cases do.
//! Few locals and few addresses make the statements depend on each other in every way.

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
    for (at, local) in (0u32..).zip(locals) {
        let at = Address {
            index: at.into(),
            ..address(1, &mut rng)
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
