//! Each GPU target's list of lowering passes.
//!
//! Never shares a list between targets.

use crate::analysis::has_matrices;
use crate::emit::ptx::Target;
use crate::emit::vulkan;
use crate::ir::UnaryOp::{Abs, Neg};
use crate::layout::Layout;
use crate::legalize::atomics::{self, Adder};
use crate::legalize::routines::{casts, division};
use crate::legalize::subgroups::{self, Lanes};
use crate::legalize::{
    bools, copies, exact, exits, floats, inputs, ints, matrices, widen, workarounds,
};
use crate::legalize::{ieee, quotients};
use crate::opt::vectorize::{self, Memories};
use crate::opt::{simplify, tune};
use crate::text;
use crate::transform::{FaultMode, coarsen, elements_per_thread, lower_faults, run};
use crate::verify::Verified;

/// Runs the passes in order on `$kernel`. Each takes the kernel, then its own arguments.
macro_rules! lower {
    ($kernel:expr; $($($pass:ident)::+ ($($argument:expr),*);)*) => {{
        let kernel = $kernel;
        $(let kernel = run(stringify!($($pass)::+), kernel, |k| $($pass)::+(k $(, $argument)*));)*
        kernel
    }};
}

/// Lanes in a subgroup under CUDA.
const WARP: u32 = 32;

/// What the lists start from.
pub(crate) struct Source {
    id: u64,
    pub layout: Layout,
    tuned: Verified,
}

impl Source {
    pub(crate) fn new(kernel: &Verified) -> Self {
        Self::tuning(kernel, kernel.clone())
    }

    /// The same for PTX alone, whose subgroups' size is known before loops are unrolled.
    pub(crate) fn for_warps(kernel: &Verified) -> Self {
        if !subgroups::are_used(kernel) {
            return Self::new(kernel);
        }
        let fixed = run("fix_size", kernel.clone(), |kernel| {
            simplify(subgroups::fix_size(kernel, WARP))
        });
        Self::tuning(kernel, fixed)
    }

    /// Tunes `start`, which does what `kernel` does.
    fn tuning(kernel: &Verified, start: Verified) -> Self {
        let count = elements_per_thread(kernel);
        Self {
            id: text::id(&text::print(kernel)),
            layout: Layout::of(kernel),
            tuned: run("coarsen", tune(start), |tuned| coarsen(tuned, count)),
        }
    }

    /// The tuned kernel, with accesses to the report in place of its checks and prints.
    pub(crate) fn reporting(&self, mode: FaultMode) -> Verified {
        lower! { self.tuned.clone(); lower_faults(self.id, mode); }
    }
}

/// What the PTX emitter prints.
pub(crate) fn ptx(source: &Source, target: Target) -> Verified {
    finish_ptx(source.reporting(FaultMode::Exit), target)
}

/// The rest of that list, for a kernel that is [`reporting`](Source::reporting).
pub(crate) fn finish_ptx(mut kernel: Verified, target: Target) -> Verified {
    if !target.has_matrices_of(&kernel) {
        kernel = lower! { kernel; matrices::emulate(); };
    }
    if copies::are_used(&kernel) {
        kernel = match target.has_copies() {
            true => lower! { kernel; copies::await_at_exits(); },
            false => lower! { kernel; copies::by_scalars(); },
        };
    }
    lower! { kernel;
        inputs::split_grid();
        atomics::float_add(Adder::Flushing, Adder::Exact);
        widen::arithmetic();
        subgroups::primitives(Lanes::Fixed(WARP));
        floats::reciprocal_roots();
        floats::exact_reciprocals();
        floats::wide_nan_casts();
        floats::sign_bits(&[Neg, Abs]);
        ints::trailing_zeros();
        ints::mask_shifts();
        bools::casts();
        bools::logic_only();
        simplify();
        vectorize::merge(Memories::Addressed);
        matrices::plain_moves();
    }
}

/// What the SPIR-V and GLSL emitters print.
pub(crate) fn vulkan(source: &Source, target: vulkan::Target) -> Verified {
    let kernel = source.reporting(FaultMode::ReachBarriers);
    finish_vulkan(kernel, &source.layout, target)
}

/// The rest of that list, for a kernel that is [`reporting`](Source::reporting).
pub(crate) fn finish_vulkan(kernel: Verified, layout: &Layout, target: vulkan::Target) -> Verified {
    let buffer_adder = match target.float_atomics {
        true => Adder::Flushing,
        false => Adder::Absent,
    };
    let mut kernel = lower! { kernel;
        inputs::split_grid();
        inputs::index_bindings(layout);
        atomics::float_add(buffer_adder, Adder::Absent);
        widen::arithmetic();
        widen::own_arrays();
        subgroups::primitives(Lanes::Device);
        floats::reciprocal_roots();
        floats::exact_reciprocals();
        floats::min_max();
    };
    // The passes after these are right on a driver that flushes subnormals or splits `fma`.
    let has_faults = target.floats.affect(&kernel);
    if has_faults {
        kernel = lower! { kernel;
            simplify();
            ieee::single_operations(target.floats);
            ieee::guard_arithmetic(target.floats);
        };
    }
    if !target.floats.f32.splits_fma {
        kernel = lower! { kernel; quotients::try_quickly(); };
    }
    kernel = lower! { kernel;
        exact::divide_and_sqrt();
        division::wide_integers();
        casts::widen_f32();
        floats::saturate_casts();
        floats::rounding();
        floats::sign_bits(&[Neg]);
        ints::trailing_zeros();
        ints::bits_of_words();
        ints::mul_high();
        ints::signed_remainders();
        ints::mask_shifts();
        bools::casts();
        simplify();
    };
    if has_faults && target.floats.include_rewriting() {
        kernel = lower! { kernel; ieee::hide_operands(target.floats); };
    }
    lower! { kernel;
        vectorize::merge(Memories::Bound);
        workarounds::constant_factors();
        workarounds::float_casts();
        workarounds::negative_zeros();
        workarounds::sign_masks();
        workarounds::integer_idioms();
        copies::by_words();
        matrices::plain_moves();
        exits::structure();
    }
}

/// What the Rust emitter prints, if that is not the kernel itself.
pub(crate) fn for_host(kernel: &Verified) -> Option<Verified> {
    (has_matrices(kernel) || copies::are_used(kernel)).then(|| {
        lower! { kernel.clone();
            matrices::emulate();
            copies::by_scalars();
        }
    })
}
