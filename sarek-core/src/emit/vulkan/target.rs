//! The description of a Vulkan device that a shader is compiled for.

use crate::ids::Id;
use crate::ir::math::Math;
use crate::ir::{
    AtomicOp, Axis, Builder, Input, Kernel, LoopHints, Message, Op, Piece, Scalar, Span, StmtKind,
    Unroll, contains, redirect,
};
use crate::legalize::ieee::FloatFaults;
use crate::transform::run;
use crate::verify::Verified;

/// What a device has, and what its driver gets wrong. The default is a device with every feature and
/// no fault, which is what the embedded shaders are compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// Whether it has [`BufferFloat32AtomicAdd`](super::Requirement::BufferFloat32AtomicAdd).
    /// Without it, adding to an atomic `f32` takes a compare-exchange loop.
    pub float_atomics: bool,
    /// The float operations that it gets wrong.
    pub floats: FloatFaults,
    /// The number of iterations after which the driver ends a thread's loops, if it does. Kernels
    /// for such a driver go through [`with_loop_check`].
    pub loop_limit: Option<u32>,
}

impl Default for Target {
    fn default() -> Self {
        Self {
            float_atomics: true,
            floats: FloatFaults::default(),
            loop_limit: None,
        }
    }
}

impl Target {
    /// Whether the shader that `kernel` has for the default target is right for this one.
    pub fn runs_default_shader(self, kernel: &Kernel) -> bool {
        let adds_atomically =
            |stmt: &StmtKind| matches!(stmt, StmtKind::Let(_, Op::Atomic(AtomicOp::FloatAdd, ..)));
        !self.floats.affect(kernel)
            && (self.float_atomics || !contains(&kernel.body, adds_atomically))
    }
}

/// `source`, with a fault for each thread whose loops the driver has cut short.
///
/// Mesa's lavapipe 22.3 gives a thread one budget of iterations for all its loops, and after that
/// ends each loop at its first. So a thread finishes with a short loop, and faults if that did not
/// run to its end. It has six iterations, since the driver computes values an iteration early.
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
        let hints = LoopHints {
            unroll: Unroll::By(1),
            ..LoopHints::FINITE
        };
        b.set(count, 0u32);
        b.repeat(hints, |b, done| {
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
