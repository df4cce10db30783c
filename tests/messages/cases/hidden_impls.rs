//! An `impl` outside any device module changes what rustc does.
#![allow(dead_code)]

use sarek::prelude::*;

#[device]
mod lengths {
    pub struct Length(pub f32);

    impl std::ops::Mul<f32> for Length {
        type Output = f32;

        fn mul(self, factor: f32) -> f32 {
            self.0 * factor
        }
    }

    impl std::ops::Index<usize> for Length {
        type Output = f32;

        fn index(&self, _: usize) -> &f32 {
            &self.0
        }
    }

    pub trait Width {
        fn width(self) -> u32;
    }

    impl Width for i8 {
        fn width(self) -> u32 {
            8
        }
    }

    pub struct Holder<T>(pub T);

    pub trait Fast {}

    pub trait Rough {
        fn cost(&self) -> u32 {
            1
        }

        fn size(&self) -> u32 {
            1
        }
    }

    impl<T> Rough for Holder<T> {}

    impl<T: Fast> Holder<T> {
        pub fn cost(&self) -> u32 {
            100
        }
    }
}
use lengths::{Holder, Length, Rough, Width};

impl std::ops::Mul<f64> for Length {
    type Output = f32;

    fn mul(self, factor: f64) -> f32 {
        (f64::from(self.0) * factor) as f32
    }
}

#[kernel]
fn a_literal_has_a_second_type(#[each] y: &mut f32) {
    *y = Length(*y) * 0.1;
}

impl Width for i32 {
    fn width(self) -> u32 {
        32
    }
}

macro_rules! repeats {
    ($literal:literal) => {
        #[device]
        fn a_macro_repeats_the_least_value() -> u32 {
            Width::width($literal) + Width::width($literal)
        }
    };
}
repeats!(-128);

impl lengths::Fast for u32 {}

#[device]
fn a_bound_holds(x: u32) -> u32 {
    Holder(x).cost()
}

impl Holder<u8> {
    fn size(&self) -> u32 {
        8
    }
}

#[device]
fn an_inherent_method_types_the_literal() -> u32 {
    Holder(1).size()
}

#[device]
#[derive(Clone)]
struct Counter(u32);

impl Counter {
    fn clone(&self) -> Self {
        Self(self.0 + 1)
    }
}

#[device]
fn an_inherent_function_wins(counter: &Counter) -> Counter {
    Counter::clone(counter)
}

impl std::ops::Index<usize> for &Length {
    type Output = f32;

    fn index(&self, _: usize) -> &f32 {
        &0.0
    }
}

#[device]
fn a_reference_is_indexed(length: &Length) -> f32 {
    length[0]
}

#[device]
#[derive(Clone)]
struct Tally(u32);

impl Copy for Tally {}

#[device]
fn a_closure_copies(mut tally: Tally) -> u32 {
    let mut count = || {
        tally.0 += 1;
        tally
    };
    count().0 + tally.0
}

#[device]
mod keys {
    pub struct First;

    impl std::ops::Index<First> for (u32,) {
        type Output = u32;

        fn index(&self, _: First) -> &u32 {
            &self.0
        }
    }

    fn a_reference_to_a_tuple_is_indexed(tuple: &(u32,)) -> u32 {
        tuple[First]
    }
}

impl std::ops::Index<keys::First> for &(u32,) {
    type Output = u32;

    fn index(&self, _: keys::First) -> &u32 {
        &9
    }
}

fn main() {}
