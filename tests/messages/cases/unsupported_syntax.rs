use sarek::prelude::*;

#[kernel]
fn everything(y: &mut [f32]) {
    let list = vec![1.0];
    let raw: *const f32 = &raw const y[0];
    y[0] = unsafe { *raw };
    let _ = list;
}

#[device]
fn dynamic(f: &dyn Fn(f32) -> f32, g: fn(f32) -> f32) -> f32 {
    f(g(1.0))
}

#[device]
fn allocates() -> usize {
    Vec::<u8>::new().len() + std::env::args().len()
}

fn main() {}
