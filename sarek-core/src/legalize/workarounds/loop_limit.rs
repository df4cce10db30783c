//! Detects a driver that ends a thread's loops early, and turns the wrong result into a fault.

use crate::ids::Id;
use crate::ir::math::Math;
use crate::ir::{
    Axis, Builder, Input, LoopHints, Message, Piece, Scalar, Span, StmtKind, redirect,
};
use crate::transform::run;
use crate::verify::Verified;

/// `source`, with a fault for each thread whose loops the driver has cut short.
///
/// Mesa's lavapipe 22.3 gives a thread one budget of iterations for all its loops, and after that
/// ends each loop after one iteration. So a thread finishes with a short loop, and faults if that
/// did not run to its end. It has six iterations, since the driver computes values an iteration
/// early.
pub fn with_loop_check(source: &Verified) -> Verified {
    run("with_loop_check", source.clone(), |mut kernel| {
        let span = Span::new(0);
        let text = "the driver ended a loop early, since it limits the iterations of a thread; \
                    give each thread less work, or update the driver";
        let message = kernel.messages.push(Message {
            pieces: vec![Piece::Text(text.into())],
            args: Vec::new(),
            span,
        });
        let mut body = std::mem::take(&mut kernel.body);
        let mut b = Builder::new(kernel, span);
        b.block(|b, end| {
            redirect(&mut body, StmtKind::Return, end);
            b.kernel.body = body;
        });

        // `n * n + n` is even, though no compiler can tell. So this counts 1, 4, 13, 40, 121, 364.
        let unknown = b.input(Input::ThreadId(Axis::X));
        let block = b.input(Input::BlockId(Axis::X));
        let unknown = b.add(unknown, block);
        let square = b.mul(unknown, unknown);
        let even = b.add(square, unknown);
        let zero = b.and(even, 1u32);
        let bound = b.add(zero, 300u32);
        let count = b.local(Scalar::U32, Some("canary"));
        b.set(count, 0u32);
        b.repeat(LoopHints::ROLLED, |b, done| {
            let before = b.get(count);
            let tripled = b.mul(before, 3u32);
            let after = b.add(tripled, 1u32);
            b.set(count, after);
            let is_done = b.ge(after, bound);
            b.break_if(is_done, done);
        });
        let last = b.get(count);
        let has_finished = b.equal(last, 364u32);
        b.push(StmtKind::Check(has_finished, message, Vec::new()));
        b.kernel
    })
}
