//! In each module, rustc calls the inherent `neg`, since an item hides the glob's trait.
#![allow(dead_code, non_snake_case, unused_imports)]

#[sarek::device]
mod by_a_module {
    use std::ops::*;

    mod Neg {}

    #[derive(Clone, Copy)]
    pub struct Number;

    impl std::ops::Neg for Number {
        type Output = u32;

        fn neg(self) -> u32 {
            1
        }
    }

    impl Number {
        pub fn neg(&self) -> u32 {
            2
        }
    }

    fn negated() -> u32 {
        Number.neg()
    }
}

macro_rules! declare {
    ($name:ident) => {
        struct $name;
    };
}

#[sarek::device]
mod by_a_macro {
    use std::ops::*;

    use super::by_a_module::Number;

    declare!(Neg);

    fn negated() -> u32 {
        Number.neg()
    }
}

fn main() {}
