#![allow(dead_code, unused_imports, unused_variables)]

use sarek::prelude::*;

mod device_side {
    #[sarek::device]
    pub fn scale(x: u32) -> u32 {
        x * 2
    }
}

mod host_side {
    pub use super::device_side::*;

    pub fn scale(x: u32) -> u32 {
        x * 3
    }
}

#[kernel]
fn through_a_module(#[each] y: &mut u32) {
    *y = host_side::scale(*y);
}

mod through_two_globs {
    use super::host_side::*;

    #[sarek::kernel]
    fn uses_it(#[each] y: &mut u32) {
        *y = scale(*y);
    }
}

#[kernel]
fn a_glob_hides_a_variable(#[each] y: &mut u32) {
    let max = |a: u32, _: u32| a;
    {
        use std::cmp::*;
        *y = max(*y, 1);
    }
}

#[device]
fn needs_drop<T>() -> bool {
    true
}

#[kernel]
fn a_glob_hides_a_device_item(#[each] y: &mut u32) {
    use std::mem::*;
    *y = needs_drop::<u32>() as u32;
}

fn main() {}
