//! rustc confirms a device item by a witness, however the item is re-exported.

use crate::harness::singles;

mod facade {
    mod private {
        use sarek::device;

        #[device]
        pub fn by_name<T: Into<u32>>(x: T) -> u32 {
            x.into() + 1
        }

        #[device]
        pub(crate) const RENAMED: [u32; 2] = [20, 30];

        #[device]
        pub struct Meters(pub u32);

        #[device]
        pub fn configured(x: u32) -> u32 {
            x * 3
        }

        macro_rules! define {
            ($name:ident) => {
                #[device]
                pub fn $name(x: u32) -> u32 {
                    x * 5
                }
            };
        }
        define!(written);

        pub mod hides_a_glob {
            #[allow(unused_imports, reason = "the item hides one of these")]
            use std::cmp::*;

            use sarek::device;

            define!(max);
        }

        pub mod moved {
            #[sarek::device]
            pub fn inside(x: u32) -> u32 {
                x * 7
            }
        }
    }

    mod collected {
        mod first {
            #[sarek::device]
            pub fn globbed(x: u32) -> u32 {
                x * 11
            }
        }
        pub use first::*;
    }

    pub use collected::globbed;
    pub(crate) use private::RENAMED as TABLE;
    #[cfg(test)]
    pub use private::configured;
    #[cfg(not(test))]
    pub use private::written as configured;
    pub use private::{Meters, by_name, hides_a_glob, moved, written};
}

mod relay {
    pub use super::facade::moved::inside;
    pub use super::facade::{Meters, by_name, configured, globbed, written};
}

mod clashing {
    mod left {
        #[sarek::device]
        pub fn twin(x: u32) -> u32 {
            x + 1000
        }
    }

    mod hiding {
        pub use super::left::*;

        pub fn twin(x: u32) -> u32 {
            x + 2000
        }
    }

    pub use hiding::*;
    pub use left::twin as left_twin;
}

#[test]
fn the_host_may_hide_a_device_item() {
    assert_eq!(clashing::twin(1), 2001);
}

macro_rules! unnamed_by_its_caller {
    () => {
        #[sarek::device]
        pub fn fixed(x: u32) -> u32 {
            x * 13
        }
    };
}

mod generated {
    unnamed_by_its_caller!();
}

use generated::fixed;
use relay::{Meters, by_name};

agree! {
    for singles([2u32]) => fn through_named_reexports(x: u32) -> [u32; 9] {
        [
            by_name(x),
            facade::TABLE[1],
            Meters(x).0,
            relay::configured(x),
            relay::written(x),
            relay::inside(x),
            relay::globbed(x),
            clashing::left_twin(x),
            facade::hides_a_glob::max(x),
        ]
    }
}

mod child {
    use super::*;

    agree! {
        for singles([2u32]) => fn through_the_parents_imports(x: u32) -> [u32; 2] {
            [by_name(x), fixed(x)]
        }
    }
}

#[allow(deprecated, clippy::legacy_numeric_constants)]
mod old_modules {
    use core::u8;
    use std::f32;

    agree! {
        for [(1u8,)] => fn a_primitive_may_share_its_name_with_stds_module(x: u8) -> (f32, u8, u16) {
            (f32::consts::PI + f32::EPSILON + f32::from(x), u8::MAX, std::u16::MAX)
        }
    }
}
