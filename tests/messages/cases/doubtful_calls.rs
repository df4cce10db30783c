//! Calls that rustc cannot be made to confirm.
#![allow(dead_code, unused_imports)]

#[sarek::device]
mod std_has_the_name {
    pub trait Extension: Sized {
        fn as_mut_slice(&mut self) -> Option<u32> {
            None
        }

        fn escape_ascii(self) -> u8 {
            0
        }
    }

    impl<T> Extension for T {}

    pub fn on_an_iterator(x: u32) -> Option<u32> {
        (x..9).peekable().as_mut_slice()
    }

    pub fn on_a_number(x: u8) {
        x.escape_ascii();
    }
}

#[sarek::device]
mod a_bound_has_the_name {
    pub trait Extension {
        fn encode(&self, _: &mut [u8]) {}
    }

    impl<T> Extension for T {}

    pub fn store<T: sarek::prelude::Number>(number: T, bytes: &mut [u8]) {
        number.encode(bytes);
    }
}

#[sarek::device]
mod two {
    pub trait First {
        fn cost(&self) -> u32 {
            1
        }
    }

    pub trait Second {
        fn cost(&self) -> u32 {
            2
        }
    }

    impl First for u32 {}

    impl Second for u32 {}

    pub fn id(x: u32) -> u32 {
        x
    }
}
use two::Second;

#[sarek::device]
fn either_may_be_imported(x: u32) -> u32 {
    two::id(x).cost()
}

#[sarek::device]
mod generic {
    pub struct Holder<T>(pub T);

    pub trait Fast {}

    pub trait Rough {
        fn cost(&self) -> u32 {
            1
        }
    }

    impl<T> Rough for Holder<T> {}

    impl<T: Fast> Holder<T> {
        pub fn cost(&self) -> u32 {
            100
        }
    }

    pub fn a_blanket_impl_may_be_out_of_sight<T>(holder: Holder<T>) -> u32 {
        holder.cost()
    }
}

fn main() {}
