#![allow(dead_code, unused_macros, unused_variables)]

use sarek::prelude::*;

macro_rules! unmarked {
    ($x:expr) => {
        $x
    };
}

#[kernel]
fn calls_an_unmarked_macro(#[each] y: &mut u32) {
    *y = unmarked!(*y);
}

#[device]
fn formats_a_variable_that_is_renamed(x: u32) {
    macro_rules! show {
        ($e:expr) => {
            let x = 1;
            println!("{x} {}", $e);
        };
    }
    show!(x);
}

macro_rules! writes_an_item {
    ($e:expr) => {
        #[device]
        fn forwards_a_fragment() -> u32 {
            macro_rules! is_zero {
                (0) => {
                    1
                };
                ($other:expr) => {
                    0
                };
            }
            is_zero!($e)
        }
    };
}
writes_an_item!(0);

#[device]
fn passes_a_call_that_rustc_takes_for_a_type() -> u32 {
    macro_rules! is_type {
        ($ty:ty) => {
            1
        };
        ($value:expr) => {
            0
        };
    }
    is_type!(name(argument))
}

macro_rules! cfg {
    ($($any:tt)*) => {
        true
    };
}

#[device]
fn calls_another_cfg() -> bool {
    cfg!(any())
}

fn main() {}
