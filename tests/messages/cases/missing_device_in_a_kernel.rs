use sarek::prelude::*;

fn plain(x: f32) -> f32 {
    x
}

const LIMIT: Option<f32> = None;

#[device]
enum Side {
    Left,
}
use Side::Left;

#[kernel]
fn uses_them(#[each] y: &mut f32) {
    let _ = (Left, helpers::LINE_OF_AT);
    *y = plain(*y).min(LIMIT.unwrap_or(1.0));
}

fn main() {}
