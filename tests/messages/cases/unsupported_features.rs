//! Each module uses one feature several times, and gets one error.

use sarek::prelude::*;

#[device]
mod heap {
    pub struct Path(Vec<u32>, Box<u32>);

    pub fn digits(x: u32) -> Vec<u32> {
        vec![x % 10, x / 10]
    }
}

#[device]
mod pointers {
    pub fn read(x: &u32, p: *const u32) -> u32 {
        unsafe { *p + core::ptr::read(&raw const *x) }
    }
}

#[device]
mod pointer_methods {
    pub fn is_aligned(x: &[u32]) -> bool {
        x.as_ptr().is_aligned() && x[1..].as_ptr().is_aligned()
    }
}

#[device]
mod unions {
    pub union Word {
        bits: u32,
        float: f32,
    }

    impl Word {
        pub fn new(float: f32) -> Word {
            Word { float }
        }
    }
}

#[device]
mod traits {
    use core::any::Any;

    pub fn first<T: Any>(a: T, _: impl Any) -> T {
        a
    }
}

#[device]
mod implementations {
    use std::pin::Pin;
    use std::task::{Context, Poll};

    pub struct Never;

    impl std::future::Future for Never {
        type Output = ();

        fn poll(self: Pin<&mut Self>, _: &mut Context) -> Poll<()> {
            Poll::Pending
        }
    }
}

#[kernel]
fn uses_them(x: &mut [u32]) {
    x[0] = heap::digits(x[0])[0] + traits::first(1, 2);
}

#[kernel]
fn closure_size(#[each] x: &mut usize) {
    *x = size_of_val(&|| 1);
}

#[kernel]
fn guard_moves_a_cell(#[each] x: &mut u32) {
    *x = match std::cell::Cell::new(*x) {
        first if first.replace(7) > 9 => 0,
        second => second.get(),
    };
}

fn main() {}
