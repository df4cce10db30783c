//! Collective operations of a subgroup or a block: shuffles, votes, reductions and scans.
//!
//! These declarations let rustc type-check a kernel's body, and panic on the host. The implementations
//! are in the kernel-language library of `sarek-macros`.

/// The reductions and scans, which a subgroup and a block both have.
macro_rules! folds {
    ($group:literal) => {
        kernel_only! {
            #[doc = concat!("Whether `test` holds in any thread of the ", $group, ".")]
            fn any(test: bool) -> bool;
            #[doc = concat!("Whether `test` holds in every thread of the ", $group, ".")]
            fn all(test: bool) -> bool;
            #[doc = concat!("The sum of the ", $group, "'s values, added in an unspecified order.")]
            fn sum<T: Number>(value: T) -> T;
            #[doc = concat!("The least of the ", $group, "'s values. A NaN loses to a number.")]
            fn min<T: Number>(value: T) -> T;
            #[doc = concat!("The greatest of the ", $group, "'s values. A NaN loses to a number.")]
            fn max<T: Number>(value: T) -> T;
            #[doc = concat!("The ", $group, "'s values, combined in the threads' order.")]
            ///
            /// `combine` must be associative, and need not be commutative. Which threads call it,
            /// and how often, is unspecified.
            fn reduce<T: Copy>(value: T, combine: impl Fn(T, T) -> T) -> T;
            #[doc = concat!("The sum of the ", $group, "'s values up to and including this thread's.")]
            fn inclusive_sum<T: Number>(value: T) -> T;
            #[doc = concat!("The sum of the ", $group, "'s values before this thread's.")]
            fn exclusive_sum<T: Number>(value: T) -> T;
            /// What [`reduce`] gives for the values up to and including this thread's.
            fn inclusive_scan<T: Copy>(value: T, combine: impl Fn(T, T) -> T) -> T;
            /// What [`reduce`] gives for the values before this thread's. The first thread gets
            /// `identity`.
            fn exclusive_scan<T: Copy>(value: T, identity: T, combine: impl Fn(T, T) -> T) -> T;
        }
    };
}

/// What the threads of a subgroup, which NVIDIA calls a warp, do together.
///
/// A block's threads are counted with `x` fastest, and each run of [`size`](subgroup::size) of them
/// is a subgroup. The last may be shorter. Apart from the four ids, every thread of a subgroup must
/// be shown to reach each call.
pub mod subgroup {
    use crate::Number;

    kernel_only! {
        /// The threads in a full subgroup: 32 under CUDA and on the CPU, and under Vulkan a power of
        /// two from 4 to 64.
        fn size() -> usize;
        /// The thread's position in its subgroup.
        fn lane() -> usize;
        /// The subgroup's position in its block.
        fn id() -> usize;
        /// The subgroups in a block.
        fn count() -> usize;
        /// The value of the thread in `lane`, or this thread's own if there is none.
        fn shuffle<T: Copy>(value: T, lane: usize) -> T;
        /// [`shuffle`] from `lane() ^ mask`.
        fn shuffle_xor<T: Copy>(value: T, mask: usize) -> T;
        /// [`shuffle`] from `delta` lanes below this one.
        fn shuffle_up<T: Copy>(value: T, delta: usize) -> T;
        /// [`shuffle`] from `delta` lanes above this one.
        fn shuffle_down<T: Copy>(value: T, delta: usize) -> T;
        /// A bit for each lane, set where `test` holds.
        fn ballot(test: bool) -> u64;
    }

    folds!("subgroup");
}

/// What the threads of a block do together.
///
/// Threads are counted with `x` fastest. As with [`barrier`](crate::barrier), every thread of the
/// block must be shown to reach each call, but a call does not order the kernel's own accesses to
/// memory. The result of a broadcast, a vote or a reduction may decide who reaches a barrier.
pub mod block {
    use crate::Number;

    kernel_only! {
        /// The value of one thread, which every thread must be shown to name alike. It is a fault
        /// if the block has no such thread.
        fn broadcast<T: Copy>(value: T, thread: usize) -> T;
    }

    folds!("block");
}
