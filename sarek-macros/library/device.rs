//! The intrinsics of Sarek's prelude: thread ids, barriers, fences and shared memory.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dim3 {
    pub x: usize,
    pub y: usize,
    pub z: usize,
}

pub fn global_id() -> Dim3;
pub fn thread_id() -> Dim3;
pub fn block_id() -> Dim3;
pub fn block_dim() -> Dim3;
pub fn grid_dim() -> Dim3;
pub fn barrier();
pub fn shared<A>() -> &mut A;
pub fn block_fence();
pub fn device_fence();
