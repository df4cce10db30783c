//! The known ways in which a driver departs from its specification, or from IEEE 754 where the
//! specification lets it. A [`Probe`](super::Probe) finds those that vary between devices.

use crate::ir::{AtomicOp, BinaryOp, Kernel, Op, Operand, Scalar, StmtKind, Subnormals, contains};

/// What a driver gets wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DriverFaults {
    /// The float operations that it gets wrong.
    pub floats: FloatFaults,
    /// The number of iterations after which it ends a thread's loops, if it does. Kernels for such
    /// a driver go through [`with_loop_check`](crate::legalize::with_loop_check).
    pub loop_limit: Option<u32>,
    /// It miscompiles a shader that calls one of its library routines, such as 64-bit division.
    pub miscompiles_with_routines: bool,
    /// It rewrites certain patterns, such as `x as f32 as f64`, into something less exact.
    pub miscompiles_patterns: bool,
    /// A probe has run on it, so a shader need not find out whether `fma` is fused.
    pub is_probed: bool,
}

impl DriverFaults {
    /// A correct driver.
    pub const NONE: Self = Self {
        floats: FloatFaults {
            f32: WidthFaults::NONE,
            f64: WidthFaults::NONE,
        },
        loop_limit: None,
        miscompiles_with_routines: false,
        miscompiles_patterns: false,
        is_probed: false,
    };
}

/// What a driver gets wrong in floats of one width. To flush is to read a subnormal operand as
/// zero, or to give zero for a subnormal result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct WidthFaults {
    /// Addition or subtraction flushes.
    pub flushes_add: bool,
    /// Multiplication flushes.
    pub flushes_mul: bool,
    /// `fma` flushes.
    pub flushes_fma: bool,
    /// Comparisons flush.
    pub flushes_compare: bool,
    /// A cast to this width from a wider float flushes.
    pub flushes_cast: bool,
    /// `fma` rounds the product before it adds.
    pub splits_fma: bool,
    /// Arithmetic is rewritten by rules that change results, such as `x + 0.0` to `x`, or a product
    /// and a sum to an `fma`.
    pub rewrites: bool,
    /// Comparisons assume that no operand is a NaN.
    pub ignores_nan: bool,
}

impl WidthFaults {
    const NONE: Self = Self {
        flushes_add: false,
        flushes_mul: false,
        flushes_fma: false,
        flushes_compare: false,
        flushes_cast: false,
        splits_fma: false,
        rewrites: false,
        ignores_nan: false,
    };

    /// Whether any operation flushes.
    pub fn flushes(self) -> bool {
        self.flushes_add
            || self.flushes_mul
            || self.flushes_fma
            || self.flushes_compare
            || self.flushes_cast
    }
}

/// What a driver gets wrong in floats. The default has no faults.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatFaults {
    /// The faults in `f32`.
    pub f32: WidthFaults,
    /// The faults in `f64`.
    pub f64: WidthFaults,
}

impl FloatFaults {
    /// The faults in `ty`. An integer type has none.
    #[inline(never)]
    pub(crate) fn of(self, ty: Scalar) -> WidthFaults {
        match ty {
            Scalar::F32 => self.f32,
            Scalar::F64 => self.f64,
            _ => WidthFaults::default(),
        }
    }

    /// Whether the driver rewrites arithmetic or ignores NaNs, in either width.
    pub(crate) fn include_rewriting(self) -> bool {
        [self.f32, self.f64]
            .iter()
            .any(|faults| faults.rewrites || faults.ignores_nan)
    }

    /// Whether the faults could change what `kernel` computes. `fast_math` accepts them.
    pub fn affect(self, kernel: &Kernel) -> bool {
        let is_affected = |stmt: &StmtKind| {
            let StmtKind::Let(value, op) = *stmt else {
                return false;
            };
            let faults = self.of(kernel.values[value].ty);
            // Most float operations are lowered to arithmetic and comparisons.
            let mut is_rewritten = false;
            op.for_each_operand(|a| {
                let faults = self.of(kernel.ty(a));
                is_rewritten |= faults.rewrites || faults.ignores_nan;
            });
            match op {
                _ if is_rewritten => true,
                Op::Binary(BinaryOp::Add | BinaryOp::Sub, ..) => faults.flushes_add,
                Op::Atomic(AtomicOp::FloatAdd, ..) => faults.flushes_add,
                Op::Binary(BinaryOp::Mul, ..) => faults.flushes_mul,
                // This may become a product with the reciprocal.
                Op::Binary(BinaryOp::Div, _, Operand::Const(_)) => faults.flushes_mul,
                Op::Binary(BinaryOp::Min | BinaryOp::Max, ..) => faults.flushes_compare,
                Op::Compare(_, a, _) => self.of(kernel.ty(a)).flushes_compare,
                Op::Fma(.., Subnormals::MayFlush) => faults.splits_fma,
                Op::Fma(..) => faults.flushes_fma || faults.splits_fma,
                Op::Cast(a) => faults.flushes_cast && kernel.ty(a) == Scalar::F64,
                _ => false,
            }
        };
        !kernel.fast_math && contains(&kernel.body, is_affected)
    }
}
