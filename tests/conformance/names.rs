//! Device items are found by any path, and no name changes what code means.
#![allow(non_snake_case)]

use sarek::prelude::*;

use crate::harness::{on_each_device, singles};

mod outer {
    use sarek::device;

    pub mod inner {
        use sarek::device;

        #[device]
        const SECRET: u32 = 40;

        #[device]
        fn private(a: u32) -> u32 {
            a + SECRET
        }

        #[device]
        pub fn public(a: u32) -> u32 {
            private(a) + super::defined_later(a)
        }
    }

    #[device]
    pub(super) fn defined_later(a: u32) -> u32 {
        a * 1000
    }

    #[device]
    pub mod parent {
        pub const BASE: u32 = 7;

        pub mod child {
            pub fn get() -> u32 {
                super::BASE + 1
            }
        }
    }
}

use outer::inner::public as renamed;
use outer::*;

agree! {
    for singles([1u32]) => fn by_any_path(a: u32) -> [u32; 6] {
        use self::outer::inner as nested;
        [renamed(a), crate::names::outer::inner::public(a), nested::public(a), defined_later(a), parent::child::get(), parent::BASE]
    }

    for singles([2u32]) => fn a_variable_may_have_a_functions_name(a: u32) -> u32 {
        let renamed = renamed(a);
        let (r#loop, main, é, gl_Position, _1) = (renamed, 1, 2, 3, 4);
        r#loop + main + é + gl_Position + _1
    }
}

mod singles_pi {
    use std::cmp::{Ordering::Less, max};
    use std::f32::consts::{self, PI};

    agree! {
        for [(1u8,)] => fn imported_from_std(a: u8) -> (f64, f32, u8, bool) {
            ((PI * 2.0) as f64, consts::E, max(a, 3), a.cmp(&2) == Less)
        }
    }
}

mod doubles_pi {
    use std::f64::consts::{TAU as TURN, *};

    agree! {
        for [(1u8,)] => fn imported_by_glob_or_alias(_a: u8) -> (f64, f64) {
            ((PI * 2.0).sqrt(), TURN)
        }
    }
}

mod own_pi {
    use sarek::device;

    #[device]
    const PI: f32 = 3.0;

    #[device]
    fn max(a: u8, b: u8) -> u8 {
        a ^ b
    }

    agree! {
        for [(1u8,)] => fn the_users_own_wins(a: u8) -> (f32, u8) {
            (PI, max(a, 3))
        }
    }
}

/// Generated code names every variant and field, and must not be warned of one.
#[deny(deprecated)]
#[allow(dead_code)]
#[device]
mod retired {
    pub enum Mode {
        Current,
        #[deprecated]
        Old,
    }

    #[deprecated]
    pub struct Legacy(pub u32);

    pub struct Settings {
        #[deprecated]
        pub scale: f32,
    }
}

macro_rules! written_by_a_macro {
    ($name:ident, $a:ident, $sum:expr, $negative:expr, $ty:ty) => {
        agree! {
            for [(5,)] => fn $name($a: $ty) -> [$ty; 4] {
                // Hygiene keeps this `a` apart from the caller's.
                let a = 100;
                assert!($sum * 2 == ($a + 1) * 2);
                [$sum * 2, a, $negative.pow(2), <$ty>::MAX]
            }
        }
    };
}

written_by_a_macro!(fragments_keep_their_meaning, a, a + 1, -3i32, i32);

macro_rules! calls_a_fragment {
    ($name:ident, $holder:ident, $callee:expr, $sum:expr) => {
        agree! {
            for [(5,)] => fn $name(a: i32) -> i32 {
                struct Holder<F> {
                    call: F,
                }
                #[allow(dead_code)]
                impl<F> Holder<F> {
                    fn call(&self) -> i32 {
                        -1
                    }
                }
                let $holder = Holder { call: || a };
                assert_eq!($callee(), a);
                $callee() * $sum
            }
        }
    };
}

calls_a_fragment!(a_field_in_a_fragment_is_no_method, it, it.call, 1 + 2);

macro_rules! patterns_and_statements {
    ($name:ident, $a:ident, $either:pat, $mutable:pat, $statement:stmt) => {
        agree! {
            for [(0,), (1,), (2,), (8,)] => fn $name($a: u32) -> u32 {
                match $a {
                    0 => return 7,
                    mut small @ $either => {
                        small += 10;
                        small
                    }
                    _ => {
                        $statement;
                        let &$mutable = &($a + 1);
                        $a += 1;
                        $a
                    }
                }
            }
        }
    };
}

patterns_and_statements!(fragments_of_other_kinds, a, _n @ 1 | _n @ 2, mut a, let a = a / 2);

#[test]
fn a_kernel_may_have_any_name() {
    use sarek::{barrier as wait, thread_id as me};

    #[device]
    fn main(device: u32) -> u32 {
        device + 1
    }
    #[kernel(block = 2)]
    fn main(device: u32, grid: &[u32], args: &mut [u32]) {
        wait();
        args[me().x] = main(device) + grid[0];
    }
    on_each_device(|gpu| {
        let mut out = gpu.zeros(2)?;
        main::launch(gpu, Grid::blocks(1), 1, &gpu.upload(&[10])?, &mut out)?;
        assert_eq!(out.to_vec()?, [12, 12]);
        Ok(())
    });
}

mod hides_the_prelude {
    use sarek::prelude::*;

    use crate::harness::on_each_device;

    mod noise {
        #[sarek::device]
        pub fn noise(a: u32) -> u32 {
            a ^ 0xff
        }
    }
    use noise::noise;

    #[device]
    struct Grid(u32);

    #[device]
    fn cells(grid: Grid) -> u32 {
        noise(grid.0)
    }

    #[kernel]
    fn count(#[each] out: &mut u32) {
        *out = cells(Grid(1));
    }

    #[test]
    fn an_item_may_have_the_name_of_a_globs_item_or_a_module() {
        on_each_device(|gpu| {
            let mut out = gpu.zeros(1)?;
            count::launch(gpu, &mut out)?;
            assert_eq!(out.to_vec()?, [0xfe]);
            Ok(())
        });
    }
}

mod only_imported {
    use sarek::device;

    macro_rules! extension {
        ($module:ident $name:ident $method:ident $factor:literal) => {
            #[device]
            pub mod $module {
                pub trait $name {
                    fn $method(self) -> u32;
                }

                impl $name for u32 {
                    fn $method(self) -> u32 {
                        self * $factor
                    }
                }
            }
        };
    }

    extension!(doubling Double double 2);
    extension!(tripling Triple triple 3);

    mod facade {
        pub use super::doubling::*;
        pub use super::tripling::*;
    }

    #[device]
    mod user {
        use super::facade::*;

        fn sibling(x: u32) -> u32 {
            x.triple()
        }

        pub fn run(x: u32) -> u32 {
            #[allow(unused_imports)]
            use super::facade::{Double as _, Triple};
            x.double() + sibling(x)
        }
    }

    agree! {
        for [(5u32,)] => fn an_import_in_a_body_brings_a_traits_methods(x: u32) -> u32 {
            user::run(x)
        }
    }
}
