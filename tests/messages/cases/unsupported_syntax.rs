use sarek::prelude::*;

#[kernel]
fn everything(y: &mut [f32]) {
    let list = vec![1.0];
    let raw: *const f32 = &raw const y[0];
    y[0] = unsafe { *raw };
    let _ = list;
}

#[kernel]
fn takes_an_object(f: &dyn Fn(f32) -> f32, y: &mut [f32]) {
    y[0] = f(1.0);
}

#[kernel]
fn takes_a_function(f: fn(f32) -> f32, y: &mut [f32]) {
    y[0] = f(1.0);
}

#[device]
fn allocates() -> usize {
    Vec::<u8>::new().len() + std::env::args().len()
}

fn main() {}
