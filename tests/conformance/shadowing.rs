//! Names that mean one thing in one place and another nearby.
#![allow(dead_code, reason = "what is hidden goes unused")]

use sarek::prelude::*;

use crate::harness::singles;

#[device]
fn hidden_parameter<const N: usize>() -> (usize, usize) {
    let inner = {
        const N: usize = 3;
        [0; N].len() + N
    };
    (inner, N)
}

#[device]
fn shifted(x: u32) -> u32 {
    x + 100
}

macro_rules! with_a_closure_of_its_own {
    ($name:ident($x:ident) $value:expr) => {
        #[device]
        fn $name($x: u32) -> (u32, u32) {
            let shifted = |x: u32| x << 1;
            (shifted($x), $value)
        }
    };
}

with_a_closure_of_its_own!(both_meanings(x) shifted(x));

macro_rules! with_a_body_before_an_attribute {
    ($body:block) => {
        #[device]
        mod hashing {
            pub trait Hash {
                fn hash(self) -> u32;
            }

            impl Hash for u32 {
                fn hash(self) -> u32 {
                    self ^ seed()
                }
            }

            fn seed() -> u32 $body

            #[inline]
            pub fn hashed(x: u32) -> u32 {
                x.hash()
            }
        }
    };
}

with_a_body_before_an_attribute!({ 0x55 });

agree! {
    for singles([0]) => fn an_item_in_a_body_hides_a_generic_parameter(_x: u32) -> (usize, usize) {
        hidden_parameter::<5>()
    }

    for singles(0..3) => fn a_macros_variable_does_not_hide_a_function(x: u32) -> (u32, u32) {
        both_meanings(x)
    }

    for singles(0..3) => fn a_trait_may_have_the_name_of_a_host_trait(x: u32) -> u32 {
        hashing::hashed(x)
    }

    for singles(0..4usize) => fn a_slice_is_borrowed_for_a_blanket_method(at: usize) -> u32 {
        u32::from_le_bytes([1u8, 2, 3, 4, 5, 6][at..at + 4].try_into().unwrap())
    }
}
