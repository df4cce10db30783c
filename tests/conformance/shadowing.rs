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

macro_rules! with_a_variable_of_its_own {
    ($name:ident($x:ident) $value:expr) => {
        #[device]
        fn $name($x: u32) -> [u32; 2] {
            let shifted = |x: u32| x << 1;
            [[$x].map(shifted)[0], $value]
        }
    };
}

with_a_variable_of_its_own!(both_values(x)[x].map(shifted)[0]);

mod tools {
    use sarek::device;

    #[device]
    pub fn shifted(x: u32) -> u32 {
        x + 7
    }

    #[device]
    pub enum Side {
        Left,
        Right,
    }
}

#[device]
fn through_globs(x: u32) -> [u32; 4] {
    let outer = shifted(x);
    use crate::data::geometry::*;
    let inner = {
        use std::cmp::*;
        use tools::*;
        let side = if x > 0 { Side::Left } else { Side::Right };
        max(shifted(x), hidden_parameter::<5>().1 as u32) + side as u32
    };
    let is_point = matches!(Some(Shape::Point), Some(Shape::Point));
    [outer, inner, u32::from(is_point), u32::MAX]
}

#[device]
mod scaling {
    #[derive(Clone, Copy)]
    pub struct Length(pub f32);

    impl std::ops::Mul<f32> for Length {
        type Output = f32;

        fn mul(self, factor: f32) -> f32 {
            self.0 * factor
        }
    }

    impl From<i8> for Length {
        fn from(whole: i8) -> Self {
            Self(whole.into())
        }
    }

    impl Length {
        pub fn doubled(self) -> f32 {
            assert!(self * 0.5 < 1.0);
            self * 2.0 + Self::from(-128) * -0.1
        }
    }
}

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

#[device]
#[allow(non_camel_case_types)]
enum Step {
    shifted(u32),
    N,
}

#[device]
fn through_variants<const N: usize>(x: u32) -> (u32, bool) {
    use Step::*;
    let value = if let Step::shifted(inner) = shifted(x) {
        inner
    } else {
        0
    };
    (value, matches!(N, Step::N))
}

#[device]
const YES: bool = true;

#[device]
const NO: bool = false;

agree! {
    for singles(0..3) => fn a_globs_variant_hides_a_function_and_a_parameter(x: u32) -> (u32, bool) {
        through_variants::<1>(x)
    }

    for singles(0..2) => fn a_name_in_an_irrefutable_or_pattern_may_be_a_constant(x: u32) -> [u32; 2] {
        let ((YES, first, _) | (NO, _, first)) = (x > 0, 10, 20);
        let ((None, second, _) | (Some(_), _, second)) = (x.checked_sub(1), 30, 40);
        [first, second]
    }

    for singles([0]) => fn an_item_in_a_body_hides_a_generic_parameter(_x: u32) -> (usize, usize) {
        hidden_parameter::<5>()
    }

    for singles(0..3) => fn a_macros_variable_does_not_hide_a_function(x: u32) -> (u32, u32) {
        both_meanings(x)
    }

    for singles(0..3) => fn nor_a_function_that_is_a_value(x: u32) -> [u32; 2] {
        both_values(x)
    }

    for singles(0..3) => fn a_glob_in_a_body_hides_what_is_outside_it(x: u32) -> [u32; 4] {
        through_globs(x)
    }

    for singles([0.3f32, 9.0]) => fn a_literal_takes_the_type_of_the_only_impl(x: f32) -> f32 {
        scaling::Length(x) * 0.1 + scaling::Length(x).doubled()
    }

    for singles(0..3) => fn a_trait_may_have_the_name_of_a_host_trait(x: u32) -> u32 {
        hashing::hashed(x)
    }

    for singles(0..4usize) => fn a_slice_is_borrowed_for_a_blanket_method(at: usize) -> u32 {
        u32::from_le_bytes([1u8, 2, 3, 4, 5, 6][at..at + 4].try_into().unwrap())
    }
}
