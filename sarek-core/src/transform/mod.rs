//! Passes that a kernel's meaning needs on a GPU, and the tools that all passes share.
//!
//! `calls` lowers calls, `faults` lowers checks and prints, and `each` gives a thread several `#[each]` elements.
//! `rewrite`, `copy`, `guards` and `pack` are the tools, and `passes!` runs a list of passes.

mod calls;
pub(crate) mod copy;
mod each;
mod faults;
pub(crate) mod guards;
pub(crate) mod pack;
pub(crate) mod rewrite;

pub use calls::{Function, lower_calls};
pub(crate) use copy::copy;
pub(crate) use each::coarsen_each;
pub use each::elements_per_thread;
pub(crate) use faults::lower_faults;

use crate::ir::Kernel;
use crate::verify::{self, Verified};

/// Whether the IR is verified after every pass, so that a failure names the pass. Otherwise it is
/// verified once for each stage, which is several times cheaper in an unoptimised macro.
const VERIFY_EACH_PASS: bool = cfg!(any(test, feature = "testing"));

/// Runs passes in order on the variable `$kernel`. Each pass takes the kernel and then its own
/// arguments, and may have a condition: `if is_gpu => ints::mask_shifts();`.
macro_rules! passes {
    ($kernel:ident;) => {};
    ($kernel:ident; if $condition:expr => $($pass:ident)::+ ($($argument:expr),*); $($rest:tt)*) => {
        if $condition {
            passes!($kernel; $($pass)::+ ($($argument),*););
        }
        passes!($kernel; $($rest)*);
    };
    ($kernel:ident; $($pass:ident)::+ ($($argument:expr),*); $($rest:tt)*) => {
        $kernel = $($pass)::+($kernel $(, $argument)*);
        $crate::transform::checkpoint(stringify!($($pass)::+), &$kernel);
        passes!($kernel; $($rest)*);
    };
}
pub(crate) use passes;

/// Verifies what `pass` has just given, in a build for testing.
pub(crate) fn checkpoint(pass: &str, kernel: &Kernel) {
    if VERIFY_EACH_PASS {
        verified(pass, kernel.clone());
    }
}

/// Applies a pass, and verifies the result.
pub(crate) fn run(name: &str, kernel: Verified, pass: impl FnOnce(Kernel) -> Kernel) -> Verified {
    verified(name, pass(kernel.into_inner()))
}

/// Verifies the result of a pass or a stage.
///
/// # Panics
///
/// If the IR is broken. That is a bug in Sarek, and the message names the pass.
#[inline(never)]
pub(crate) fn verified(pass: &str, kernel: Kernel) -> Verified {
    verify::verify_to_depth(kernel, verify::MAX_LOWERED_DEPTH).unwrap_or_else(|error| {
        panic!("a bug in Sarek: the pass `{pass}` broke the IR: {error}");
    })
}
