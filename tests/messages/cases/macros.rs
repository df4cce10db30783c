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

macro_rules! writes_counts {
    ($sum:expr, $choice:expr) => {
        #[device]
        fn counts_a_fragments_tokens() -> u32 {
            macro_rules! count {
                ($a:tt $b:tt) => {
                    2
                };
            }
            count!($choice 1)
        }

        #[device]
        fn looks_for_parentheses() -> u32 {
            macro_rules! is_list {
                (($list:expr)) => {
                    1
                };
                ($other:expr) => {
                    0
                };
            }
            is_list!($sum)
        }
    };
}
writes_counts!(1 + 2, if true { 1 } else { 2 });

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
