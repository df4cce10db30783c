//! Imports and items that hide a name in only one namespace, or in only one block.
#![allow(
    dead_code,
    unused_imports,
    non_local_definitions,
    reason = "what is hidden goes unused"
)]

use sarek::prelude::*;

use crate::harness::singles;

mod slow {
    pub mod scale {}

    #[sarek::device]
    pub fn scale(x: u32) -> u32 {
        x * 100
    }

    #[sarek::device]
    pub const STEP: u32 = 5;
}

mod fast {
    #[sarek::device]
    pub fn scale(x: u32) -> u32 {
        x * 2
    }

    #[sarek::device]
    pub const STEP: u32 = 7;
}

#[device]
mod scale {
    pub const STEP: u32 = 11;

    pub fn scale(x: u32) -> u32 {
        x * 3
    }
}

#[device]
fn halved(x: u32) -> u32 {
    x / 2
}

#[device]
fn beside_a_module(x: u32) -> u32 {
    use slow::scale::{self as halved};
    halved(x)
}

#[device]
fn through_an_outer_block(x: u32) -> u32 {
    use fast as scale;
    {
        use scale::scale;
        scale(x)
    }
}

#[device]
fn named_as_its_module(x: u32) -> u32 {
    use scale::scale;
    scale(x) + scale::STEP
}

#[device]
fn through_an_outer_alias(x: u32) -> u32 {
    use slow as chosen;
    {
        use self::fast as slow;
        use chosen::*;
        STEP + x
    }
}

#[device]
mod sizes {
    pub trait Size {
        const N: u32;
    }

    pub struct T;

    impl Size for T {
        const N: u32 = 1;
    }

    impl Size for u32 {
        const N: u32 = 2;
    }

    pub fn tenfold<T: Size>() -> u32 {
        const T: u32 = 10;
        T * T::N
    }
}

#[device]
mod signs {
    use std::ops::*;

    pub struct Neg;

    pub struct Signed(pub u32);

    impl std::ops::Neg for Signed {
        type Output = u32;

        fn neg(self) -> u32 {
            1
        }
    }

    impl Signed {
        pub fn neg(&self) -> u32 {
            2
        }
    }

    pub fn negated(x: u32) -> u32 {
        Signed(x).neg()
    }
}

#[device]
mod values {
    pub struct Token(pub u32);

    pub trait Value {
        fn value(self) -> u32;
    }

    impl Value for &Token {
        fn value(self) -> u32 {
            1
        }
    }

    fn never_called() {
        impl Value for Token {
            fn value(self) -> u32 {
                2
            }
        }
    }

    pub fn value_of(x: u32) -> u32 {
        Token(x).value()
    }
}

agree! {
    for singles([7]) => fn only_a_lone_name_names_a_format_argument(x: u32) -> (u32, u32) {
        let (mut array, mut pair) = ([1, 2], (3, 4));
        print!("{:.0?}{:.0?}{none:.0}", array[0] = x, pair.1 = x, none = "");
        (array[0], pair.1)
    }

    for singles(0..4) => fn an_import_of_self_hides_no_function(x: u32) -> u32 {
        beside_a_module(x)
    }

    for singles(0..4) => fn an_import_named_as_its_root_starts_in_the_outer_block(x: u32) -> u32 {
        through_an_outer_block(x)
    }

    for singles(0..4) => fn an_imported_function_does_not_hide_its_module(x: u32) -> u32 {
        named_as_its_module(x)
    }

    for singles(0..4) => fn an_alias_means_what_it_meant_where_it_stands(x: u32) -> u32 {
        through_an_outer_alias(x)
    }

    for singles([0]) => fn a_constant_does_not_hide_a_type_parameter(_x: u32) -> u32 {
        sizes::tenfold::<u32>()
    }

    for singles([0]) => fn a_struct_hides_a_globs_trait(x: u32) -> u32 {
        signs::negated(x)
    }

    for singles([0]) => fn an_impl_inside_an_uncalled_function_applies(x: u32) -> u32 {
        values::value_of(x)
    }
}
