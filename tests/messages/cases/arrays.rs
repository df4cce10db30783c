use sarek::prelude::*;

#[kernel]
fn five_axes(_x: Array<f32, 5>) {}

#[kernel]
fn no_axes(y: &mut [f32]) {
    let _ = Array::from_slice(y, []);
}

#[kernel]
fn wrong_rank(x: Array<f32, 2>, y: &mut [f32]) {
    y[0] = x[[0, 0, 0]];
}

#[kernel]
fn read_only(x: Array<f32, 2>) {
    x[[0, 0]] = 1.0;
}

#[kernel]
fn private_field(x: Array<f32, 1>, y: &mut [f32]) {
    y[0] = x.data[9];
}

#[kernel]
fn host_method(x: Array<f32, 1>) {
    let _ = x.device();
}

#[kernel]
fn in_a_tuple(_x: (Array<f32, 1>, f32)) {}

#[device]
struct Rows<'a> {
    starts: &'a [u32],
}

#[kernel]
fn no_lifetime(_rows: Rows) {}

#[kernel]
fn takes_both(_rows: Rows<'_>, _y: ArrayMut<u32, 1>) {}

fn launch(gpu: &Device, buffer: &Buffer<u32>) -> sarek::Result<()> {
    takes_both::launch(gpu, Grid::blocks(1), Rows { starts: &[0] }, Array::new(buffer, [1])?)
}

fn main() {}
