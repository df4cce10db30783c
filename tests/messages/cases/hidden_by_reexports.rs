#![allow(dead_code, non_snake_case, unused_imports, unused_variables)]

mod base {
    #[sarek::device]
    pub fn gain(x: u32) -> u32 {
        x + 1
    }

    #[sarek::device]
    pub const TABLE: [u32; 2] = [1, 2];

    #[sarek::device]
    pub type Word = u32;

    #[sarek::device]
    pub struct Meters(u32);

    macro_rules! define {
        ($name:ident) => {
            #[sarek::device]
            pub fn $name(x: u32) -> u32 {
                x
            }
        };
    }
    define!(written);
}

mod tuned {
    pub use crate::base::*;

    pub fn gain(x: u32) -> u32 {
        x + 100
    }

    pub fn written(x: u32) -> u32 {
        x + 100
    }

    pub fn Meters(x: u32) -> Meters {
        unimplemented!()
    }

    pub const TABLE: [u32; 2] = [3, line!()];

    pub type Word = u8;
}

mod api {
    pub use crate::tuned::{Meters, TABLE, Word, gain, written};
}

#[sarek::kernel]
fn function(#[each] y: &mut u32) {
    *y = api::gain(*y);
}

#[sarek::kernel]
fn written_by_a_macro(#[each] y: &mut u32) {
    *y = api::written(*y);
}

#[sarek::kernel]
fn table(#[each] y: &mut u32) {
    *y = api::TABLE[1];
}

#[sarek::kernel]
fn alias(#[each] y: &mut u32) {
    *y = *y as api::Word as u32;
}

#[sarek::kernel]
fn private_constructor(#[each] y: &mut u32) {
    let _ = api::Meters(*y);
}

mod hides_privately {
    pub use crate::base::*;

    #[allow(hidden_glob_reexports)]
    fn gain() {}
}

fn gain(x: u32) -> u32 {
    x + 200
}

#[sarek::kernel]
fn import_of_only_the_macro(#[each] y: &mut u32) {
    use hides_privately::gain;
    *y = gain(*y);
}

mod glob_in_a_function {
    #[sarek::device]
    fn max(a: u32, b: u32) -> u32 {
        a ^ b
    }

    fn host() {
        use std::cmp::*;

        #[sarek::kernel]
        fn uses_it(#[each] y: &mut u32) {
            *y = max(*y, 1);
        }
    }
}

fn main() {
    mod outer {
        mod inner {
            #[sarek::device]
            pub fn far(x: u32) -> u32 {
                x
            }
        }
        pub use inner::far;
    }

    #[sarek::kernel]
    fn cannot_be_confirmed(#[each] y: &mut u32) {
        *y = outer::far(*y);
    }
}
