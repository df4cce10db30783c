//! rustc passes over what is private, and finds something else.
#![allow(dead_code)]

mod outer {
    #[sarek::device]
    pub mod inner {
        pub struct Secret {
            pub(super) value: u32,
        }

        impl Secret {
            pub(super) fn cost(&self) -> u32 {
                100
            }
        }

        pub trait Cost {
            fn cost(&self) -> u32 {
                1
            }
        }

        impl Cost for Secret {}
    }
}
use outer::inner::{Cost, Secret};

#[sarek::device]
fn a_method(secret: &Secret) -> u32 {
    secret.cost()
}

pub struct Target {
    pub value: u32,
}

impl std::ops::Deref for Secret {
    type Target = Target;

    fn deref(&self) -> &Target {
        &Target { value: 0 }
    }
}

#[sarek::device]
fn a_field(secret: &Secret) -> u32 {
    secret.value
}

fn main() {}
