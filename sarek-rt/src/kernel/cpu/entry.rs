//! [`Entry`]: the function pointers of a kernel's CPU code, and the macro that wraps the emitter's output
//! in those functions.

use std::mem::MaybeUninit;

use super::Block;

/// A kernel as code that rustc compiled.
#[derive(Clone, Copy, Debug)]
pub struct Entry {
    /// The most blocks, side by side along x, that one call of `run` takes.
    pub blocks: u32,
    /// Runs some blocks.
    pub run: unsafe fn(&mut Block<'_>),
    /// Whether the launch's blocks may run on several threads of the host at once.
    pub is_parallel: fn(&Block<'_>) -> bool,
}

/// A buffer that is only read. As a function's parameter, it tells rustc that no store changes it.
pub type Input = [MaybeUninit<u8>];

/// Makes an [`Entry`] from its three fields. `run` also names a variable for each [`Input`], with
/// its binding.
///
/// Every function is generic or `#[inline]`, so that rustc compiles it only where the entry is used.
///
/// The code goes in a module of its own, where no name of the user's is in scope. A module cannot
/// see the imports of the block around it, so `$crate` carries the path in.
#[doc(hidden)]
#[macro_export]
macro_rules! __cpu_entry {
    ($blocks:literal, |$cx:ident $(, $input:ident = $binding:literal)*| $run:tt, $is_parallel:expr) => {{
        // Lints are named singly: allowing a group fails where the user forbids any member of it.
        #[allow(invalid_nan_comparisons, unreachable_code, unused_assignments)]
        #[allow(unused_comparisons, unused_labels, unused_mut, unused_unsafe)]
        #[allow(clippy::all, clippy::pedantic, clippy::nursery)]
        mod kernel {
            use $crate::cpu as rt;

            #[inline(never)]
            unsafe fn portable<Lazy>($cx: &mut rt::Block<'_> $(, $input: &rt::Input)*) $run

            #[inline]
            unsafe fn run($cx: &mut rt::Block<'_>) {
                $(let $input = unsafe { $cx.input($binding) };)*
                // By default, code for x86-64 has narrow vectors and calls a function for each
                // `mul_add`. A debug build is spared the time that a second copy takes.
                #[cfg(all(target_arch = "x86_64", not(target_feature = "fma"), not(debug_assertions)))]
                if ::std::is_x86_feature_detected!("avx2") && ::std::is_x86_feature_detected!("fma") {
                    #[target_feature(enable = "avx2,fma")]
                    #[inline]
                    unsafe fn wide($cx: &mut rt::Block<'_> $(, $input: &rt::Input)*) $run

                    return unsafe { wide($cx $(, $input)*) };
                }
                unsafe { portable::<()>($cx $(, $input)*) }
            }

            pub(super) const ENTRY: rt::Entry = rt::Entry {
                blocks: $blocks,
                run,
                is_parallel: $is_parallel,
            };
        }
        kernel::ENTRY
    }};
}

pub use __cpu_entry as entry;
