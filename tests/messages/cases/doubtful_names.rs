//! A name means something else to rustc than it seems to.
#![allow(dead_code, non_camel_case_types, unused_imports)]

use sarek::prelude::*;

#[device]
mod values {
    pub enum Value {
        Error(u32),
        Value(u32),
    }
    use self::Value::*;

    fn a_variant_is_named_as_its_enum(value: Value) -> u32 {
        match value {
            Value(number) => number,
            _ => 0,
        }
    }
}

#[device]
enum Turn {
    _0,
    _90,
}

#[device]
fn a_variant_looks_like_a_variable() -> u32 {
    use Turn::*;
    let cost = |turn| match turn {
        _0 => 1,
        _ => 2,
    };
    cost(Turn::_90)
}

#[device]
fn an_enum_looks_like_a_module() -> u32 {
    enum side {
        Left,
    }
    use side::*;
    Left as u32
}

#[device]
mod leaks {
    pub trait Leak {
        type Out;
    }

    #[allow(non_local_definitions)]
    fn a_type_leaves_its_body() {
        pub struct Own;
        impl Leak for u8 {
            type Out = Own;
        }
    }
}

#[device]
mod tags {
    pub trait Tag<T> {
        fn tag(self, tag: Option<T>) -> u32;
    }

    impl Tag<u8> for u32 {
        fn tag(self, _: Option<u8>) -> u32 {
            1
        }
    }

    #[allow(unreachable_code)]
    fn a_type_may_fall_back(x: u32) -> u32 {
        let tag = if x == 0 { Some(return 0) } else { None };
        Tag::tag(x, tag)
    }
}

#[device]
mod clones {
    use std::marker::Copy as Plain;

    #[derive(Copy)]
    pub struct Counter(pub u32);

    impl Clone for Counter {
        fn clone(&self) -> Self {
            Self(self.0 + 1)
        }
    }

    #[derive(Plain, Clone)]
    pub struct Holder(pub Counter);
}

#[kernel]
fn copy_is_renamed(#[each] x: &mut u32) {
    *x = clones::Holder(clones::Counter(*x)).clone().0.0;
}

fn main() {}
