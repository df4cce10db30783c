//! With a second `impl` outside the module, rustc would infer another type in each function.
#![allow(dead_code)]

#[sarek::device]
mod sources {
    pub struct Source;

    pub trait Take<T> {
        fn take(&self, _: T) {}
    }

    impl Take<&[u32]> for Source {}

    pub trait Byte<T: Default> {
        fn byte(&self) -> T {
            T::default()
        }
    }

    impl Byte<u8> for Source {}

    pub trait Check<T> {
        fn check(&self) -> Option<T> {
            None
        }
    }

    impl Check<u8> for Source {}

    pub trait Pair<T> {
        fn pair(&self) -> T;
    }

    impl Pair<&'static (u8, u8)> for Source {
        fn pair(&self) -> &'static (u8, u8) {
            &(1, 2)
        }
    }
}
use sources::{Byte, Check, Pair, Source, Take};

#[sarek::device]
fn an_argument_is_coerced(x: u32) {
    Source.take(&[x, x])
}

#[sarek::device]
fn a_pattern_has_a_literal() -> bool {
    matches!(Source.byte(), 1)
}

#[sarek::device]
fn a_result_is_cast() -> u32 {
    Source.byte() as u32
}

#[sarek::device]
fn a_pattern_sees_through_a_reference() {
    let (_, _) = Source.pair();
}

#[sarek::device]
fn a_question_mark_diverges() -> Option<u32> {
    Check::check(&Source)?;
    Some(1)
}

#[sarek::device]
fn a_branch_diverges(is_done: bool) {
    let _ = if is_done { return } else { Byte::byte(&Source) };
}

#[sarek::device]
fn a_written_type_is_accepted() -> Option<u8> {
    let byte: u8 = Check::check(&Source)?;
    Some(byte)
}

fn main() {}
