//! The intrinsics for a thread's position in its grid, barriers, fences and shared memory.
//!
//! These declarations let rustc type-check a kernel's body, and panic on the host. In a kernel, the
//! macro compiles each call to the device's own operation.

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
pub(crate) fn only_in_a_kernel(name: &str) -> ! {
    panic!("`{name}()` has a meaning only in a kernel that is launched, and the host called it")
}

/// Declares functions that the host cannot run.
macro_rules! kernel_only {
    ($(
        $(#[$doc:meta])*
        fn $name:ident $(<$param:ident: $bound:ident>)? ($($arg:ident: $input:ty),*) $(-> $output:ty)?;
    )*) => {$(
        $(#[$doc])*
        ///
        /// # Panics
        ///
        /// If the host calls it.
        #[track_caller]
        pub fn $name $(<$param: $bound>)? ($($arg: $input),*) $(-> $output)? {
            $(let _ = $arg;)*
            $crate::thread::only_in_a_kernel(stringify!($name))
        }
    )*};
}

kernel_only! {
    /// The thread's position in the whole grid: `block_id() * block_dim() + thread_id()`.
    fn global_id() -> Dim3;
    /// The thread's position in its block.
    fn thread_id() -> Dim3;
    /// The block's position in the grid.
    fn block_id() -> Dim3;
    /// The threads in a block.
    fn block_dim() -> Dim3;
    /// The blocks in the grid.
    fn grid_dim() -> Dim3;
    /// Waits for every thread of the block, whose earlier writes then become visible to all of them.
    ///
    /// A barrier that some threads may not reach is a compile error.
    fn barrier();
    /// [`device_fence`], between the threads of one block only.
    fn block_fence();
    /// Orders this thread's accesses to memory, as std's `fence(AcqRel)` does.
    ///
    /// If one thread writes data, fences and then changes an [`Atomic`](crate::Atomic), another that
    /// sees the change and then fences also sees the data.
    fn device_fence();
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
