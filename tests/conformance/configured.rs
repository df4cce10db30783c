//! `#[cfg]`, `#[cfg_attr]` and `cfg!` inside device code.

#![allow(clippy::non_minimal_cfg)]

use sarek::prelude::*;

use crate::harness::singles;

#[device]
mod settings {
    #[cfg(any())]
    use no_such_crate::Word;
    #[cfg(all())]
    use std::cmp::max as pick;
    #[cfg(any())]
    use std::cmp::min as pick;

    #[cfg(target_pointer_width = "64")]
    pub type Word = u64;

    #[cfg_attr(all(), derive(Clone), cfg_attr(not(any()), derive(Copy)))]
    pub struct Options(#[cfg(any())] pub String, pub u32);

    #[derive(Clone, Copy)]
    pub enum Mode {
        #[cfg(any())]
        Missing,
        First,
        Second,
    }

    #[cfg(any())]
    macro_rules! step {
        () => {
            1
        };
    }
    #[cfg(not(any()))]
    macro_rules! step {
        () => {
            2
        };
    }

    pub trait Cost {
        fn cost(&self) -> u32 {
            1
        }
    }

    impl Cost for Options {
        #[cfg(test)]
        fn cost(&self) -> u32 {
            pick(self.0, step!())
        }
    }

    impl Cost for Mode {
        #[cfg(not(test))]
        fn cost(&self) -> u32 {
            2
        }
    }

    impl Options {
        #[cfg(test)]
        pub fn text(&self) -> String {
            format!("{}", self.0 + step!())
        }
    }
}

#[test]
fn a_member_for_tests_is_left_to_the_host() {
    assert_eq!(settings::Options(1).text(), "3");
}

#[kernel]
fn with_parameters(#[cfg(any())] missing: String, #[each] x: &mut u32) {
    #[cfg(debug_assertions)]
    let step = 1;
    #[cfg(not(debug_assertions))]
    let step = 2;
    *x += step;
}

#[test]
fn a_kernel_follows_the_builds_configuration() {
    crate::harness::on_each_device(|gpu| {
        let mut x = gpu.upload(&[0])?;
        with_parameters::launch(gpu, &mut x)?;
        assert_eq!(x.to_vec()?, [if cfg!(debug_assertions) { 1 } else { 2 }]);
        Ok(())
    });
}

macro_rules! with_attributes {
    ($(#[$meta:meta])*) => {
        #[sarek::device]
        fn forwarded(mut x: u32) -> u32 {
            $(#[$meta])*
            {
                x += 1;
            }
            x *= 2;
            x
        }
    };
}
with_attributes!(#[cfg(any())]);

agree! {
    for singles([1]) => fn an_attribute_comes_from_a_macro(x: u32) -> u32 {
        forwarded(x)
    }

    for singles(0..4) => fn items_and_members_are_configured(x: u32) -> [u64; 3] {
        use settings::{Cost, Mode, Options, Word};
        let options = Options(x);
        let copy = options;
        [(options.cost() + copy.0) as Word, Mode::Second as Word, Mode::First.cost() as Word]
    }

    for singles(0..4) => fn parts_of_expressions_are_configured(x: u32) -> [u32; 5] {
        struct Pair { #[cfg(any())] a: u8, b: u32 }
        fn last(#[cfg(any())] _: u8, value: u32) -> u32 {
            #[cfg(target_endian = "little")]
            { value + 1 }
            #[cfg(target_endian = "big")]
            { unknown!(value) }
        }
        let first;
        [#[cfg(any())] _, first, ..] = [x, 10, 20];
        let Pair { #[cfg(any())] a, b } = Pair { #[cfg(any())] a: 1, b: x };
        let arm = match x {
            #[cfg(any())]
            0 => 5,
            #[r#cfg(all())]
            1 => 6,
            _ => 7,
        };
        let flags = u32::from(cfg!(test)) + 2 * u32::from(core::cfg!(any(),));
        [first, #[cfg(any())] 0, last(#[cfg(any())] 0, b), arm, flags, (|#[cfg(any())] _, y| y)(x)]
    }
}
