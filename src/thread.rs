//! A thread's place in its grid, and what its block shares.
//!
//! These let rustc check a kernel's body. Only a launch gives them a meaning.

/// A position or an extent along three axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dim3 {
    /// Along the first axis, in which neighbouring threads differ.
    pub x: usize,
    /// Along the second axis.
    pub y: usize,
    /// Along the third axis.
    pub z: usize,
}

#[track_caller]
fn only_in_a_kernel(name: &str) -> ! {
    panic!("`{name}()` has a meaning only in a kernel that is launched, and the host called it")
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// # Panics
        ///
        /// If the host calls it.
        #[track_caller]
        pub fn $name() -> Dim3 {
            only_in_a_kernel(stringify!($name))
        }
    )*};
}

ids! {
    /// The thread's position in the whole grid: `block_id() * block_dim() + thread_id()`.
    global_id;
    /// The thread's position in its block.
    thread_id;
    /// The block's position in the grid.
    block_id;
    /// The threads in a block.
    block_dim;
    /// The blocks in the grid.
    grid_dim;
}

/// Waits for every thread of the block, whose earlier writes then become visible to all of them.
///
/// A barrier that some threads may not reach is a compile error.
///
/// # Panics
///
/// If the host calls it.
#[track_caller]
pub fn barrier() {
    only_in_a_kernel("barrier")
}

/// An `A` that the threads of a block share, whose contents are unspecified until written.
///
/// Each call is its own allocation, also each inlined call of a helper. A call in a loop is a
/// compile error.
///
/// # Panics
///
/// If the host calls it.
#[track_caller]
pub fn shared<'a, A>() -> &'a mut A {
    only_in_a_kernel("shared")
}
