#![allow(dead_code, non_camel_case_types, non_snake_case, unused)]

mod module_named_like_a_primitive {
    mod u32 {
        pub const MAX: u32 = 9;
    }

    #[sarek::device]
    fn largest() -> u32 {
        u32::MAX
    }
}

mod module_named_std {
    mod std {
        pub mod cmp {
            pub use core::cmp::min as max;
        }
    }

    #[sarek::device]
    fn larger(x: u32) -> u32 {
        std::cmp::max(x, 1)
    }
}

mod own_panic {
    macro_rules! panic {
        ($($message:tt)*) => {
            loop {}
        };
    }

    #[sarek::device]
    fn stops() {
        panic!("stop");
    }
}

#[sarek::device]
fn macro_imported_in_a_body(x: u32) {
    use std::assert_ne as assert_eq;
    assert_eq!(x, 1);
}

macro_rules! define_min {
    ($name:ident) => {
        fn $name(a: u32, _: u32) -> u32 {
            a
        }
    };
}

#[sarek::device]
mod written_beside_a_glob {
    use std::cmp::*;

    define_min!(min);

    fn smaller(x: u32) -> u32 {
        min(x, 1)
    }
}

#[sarek::device]
enum Step {
    up,
    down,
}

#[sarek::device]
fn variant_hides_a_variable() -> u32 {
    let down = 7u32;
    {
        use Step::*;
        down as u32
    }
}

#[derive(Default)]
struct Unit;

#[sarek::device]
fn unit_struct_in_a_let() {
    let Unit = Default::default();
    let _ = Unit;
}

mod values_named_like_types {
    #[sarek::device]
    pub struct Pair(pub u32);

    #[sarek::device]
    pub type Couple = Pair;

    pub fn Couple(x: u32) -> Pair {
        Pair(x + 1)
    }

    #[sarek::device]
    pub struct Empty {}

    pub const Empty: u32 = 1;

    #[sarek::device]
    pub enum Single {
        Only,
    }

    pub const Single: u32 = 1;

    #[sarek::device]
    fn enum_as_a_value() -> u32 {
        Single as u32
    }

    #[sarek::device]
    fn alias_as_a_constructor() -> u32 {
        Couple(1).0
    }

    #[sarek::device]
    fn braced_struct_as_a_value() {
        let _ = Empty;
    }
}

fn main() {}
