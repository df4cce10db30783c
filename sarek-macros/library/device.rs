//! The intrinsics of Sarek's prelude: thread ids, barriers, fences, shared memory and `dp4a`.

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
pub fn dp4a<T: Integer>(a: T, b: T, sum: T) -> T;
