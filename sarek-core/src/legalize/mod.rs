//! Legalisation: passes that replace what a target lacks with what it has.
//!
//! The function `legalize` is the one list of passes, and the [`Target`] says which of them run. For example,
//! `lacks_masked_shifts` turns on the pass that makes a shift wrap its count as Rust's does:
//!
//! ```text
//! %2 u32 = shl %0 %1   =>   %3 u32 = and %1 31u32;  %2 u32 = shl %0 %3
//! ```
//!
//! Each pass keeps a kernel's meaning under the interpreter, and keeps the numbering of its
//! memories and messages. Afterwards the kernel no longer relies on the cases in which the target
//! disagrees with Rust. A pass may use any operation that a later pass replaces.

mod atomics;
mod bools;
mod copies;
mod exact;
mod exits;
mod floats;
mod halves;
mod ieee;
mod inputs;
mod ints;
pub(crate) mod matrices;
mod parts;
mod quotients;
mod routines;
pub(crate) mod subgroups;
#[cfg(test)]
mod tests;
pub(crate) mod tiles;
mod widen;
mod workarounds;

pub use tiles::TensorMap;
pub use workarounds::with_loop_check;

use crate::ir::Kernel;
use crate::layout::Layout;
use crate::opt::{cluster, divide, ladders, simplify, vectorize};
use crate::target::{Addressing, Copies, FloatCasts, Target};
use crate::transform::{passes, verified};
use crate::verify::Verified;

/// A kernel that its target's printer can take. [`emit`](crate::emit) gives it a method for each
/// language.
#[derive(Clone, Debug)]
pub struct Legalized {
    /// The IR.
    pub kernel: Verified,
    /// Where the arguments go. This is the source IR's layout, whatever the passes have removed.
    pub layout: Layout,
    /// What the kernel is legal for.
    pub target: Target,
    /// The tensor maps that a CUDA launch passes after its other arguments. A kernel that has any waits for
    /// the kernel in front of it by itself, so it may be started early.
    pub tensor_maps: Vec<TensorMap>,
}

/// Makes `kernel` legal for `target`. For a GPU, its faults must be lowered already.
pub(crate) fn legalize(mut kernel: Kernel, layout: Layout, target: &Target) -> Legalized {
    let Target {
        simt,
        integers,
        floats,
        memory,
        driver,
        ..
    } = *target;
    let is_gpu = simt.is_some();
    let has_halves = halves::occur_in(&kernel);

    // Whole features, then positions and widths.
    passes! { kernel;
        if simt.is_some_and(|simt| simt.breaks_one_level) => ladders::flatten();
        if !target.matrices.covers(&kernel) => matrices::emulate();
        if memory.copies == Copies::Async => copies::await_at_exits();
        if memory.copies == Copies::Scalars => copies::by_scalars();
        if is_gpu => inputs::split_grid();
        if memory.addressing == Addressing::Bindings => inputs::index_bindings(&layout);
        if is_gpu => inputs::zeros();
        atomics::float_add(memory.buffer_float_add, memory.shared_float_add);
        if has_halves && memory.addressing == Addressing::Bindings => atomics::halves_in_words();
        if has_halves => atomics::half_add(memory.half_adds);
        if has_halves => halves::select_arithmetic(&floats);
        if has_halves => halves::conversions(&floats);
        if integers.lacks_dot => ints::dot();
        if integers.lacks_narrow_arithmetic => widen::arithmetic();
        if integers.lacks_narrow_arrays => widen::own_arrays();
    }
    if let Some(simt) = simt {
        passes! { kernel;
            subgroups::primitives(simt.subgroups);
            divide::reduce(integers.lacks_mul_high);
            floats::reciprocal_roots();
            floats::exact_reciprocals();
        }
    }
    passes! { kernel; if floats.lacks_min_max => floats::min_max(); }

    // The passes after these are right on a driver that flushes subnormals or splits `fma`.
    let has_float_faults = driver.floats.affect(&kernel);
    if has_float_faults {
        passes! { kernel;
            simplify();
            ieee::single_operations(driver.floats);
            ieee::guard_arithmetic(driver.floats);
        }
    }

    // Single operations. Those that are lowered later need no exact `Neg` or `Abs`.
    if let Some(free) = floats.inexact_signs {
        passes! { kernel; floats::sign_bits(free, !floats.approximates_division); }
    }
    if floats.approximates_division {
        let splits_fma = driver.floats.f32.splits_fma || driver.floats.f64.splits_fma;
        passes! { kernel;
            if !splits_fma => quotients::try_quickly(driver.is_probed);
            exact::divide_and_sqrt();
        }
    }
    passes! { kernel;
        if driver.miscompiles_with_routines => routines::division::wide_integers();
        if driver.miscompiles_with_routines => routines::casts::widen_f32();
        if floats.casts == FloatCasts::Undefined => floats::saturate_casts();
        if floats.casts == FloatCasts::SaturateButWideNan => floats::wide_nan_casts();
        if floats.lacks_exact_rounding => floats::rounding();
    }
    passes! { kernel;
        if integers.lacks_trailing_zeros => ints::trailing_zeros();
        if integers.lacks_wide_bit_counts => ints::bits_of_words();
        if integers.lacks_mul_high => ints::mul_high();
        if integers.lacks_signed_remainder => ints::signed_remainders();
        if integers.lacks_masked_shifts => ints::mask_shifts();
        if integers.lacks_bool_casts => bools::casts();
        if integers.lacks_bool_selects => bools::logic_only();
        if is_gpu => simplify();
    }

    // Simplifying again would undo these.
    passes! { kernel;
        if has_float_faults && driver.floats.include_rewriting() => ieee::hide_operands(driver.floats);
        if is_gpu => vectorize::merge(memory.addressing);
        if is_gpu && has_halves => halves::pair();
        if is_gpu => cluster::branches();
    }
    if driver.miscompiles_patterns {
        passes! { kernel;
            workarounds::constant_factors();
            workarounds::float_casts();
            workarounds::half_round_trips();
            workarounds::negative_zeros();
            workarounds::sign_masks();
            workarounds::integer_idioms();
        }
    }
    passes! { kernel;
        if memory.copies == Copies::Words => copies::by_words();
        matrices::plain_moves();
        if simt.is_some_and(|simt| simt.breaks_one_level) => exits::structure();
    }
    Legalized {
        kernel: verified("legalize", kernel),
        layout,
        target: *target,
        tensor_maps: Vec::new(),
    }
}
