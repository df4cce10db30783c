use sarek::prelude::*;

#[device]
mod calls {
    pub struct Wrapper<T>(pub T);

    pub trait Kind {
        fn kind(self) -> u32;
    }

    impl<T: Fn()> Kind for Wrapper<T> {
        fn kind(self) -> u32 {
            1
        }
    }

    impl<T> Kind for &Wrapper<T> {
        fn kind(self) -> u32 {
            2
        }
    }

    pub fn of(closure: impl FnMut()) -> u32 {
        Wrapper(closure).kind()
    }
}

trait Host: Sized {
    fn isqrt(self) -> Self {
        self
    }
}
impl Host for u32 {}
impl Host for i32 {}

#[device]
fn is_square() -> bool {
    let found: Option<u32> = Some(16).filter(|&number| number.isqrt() == 4);
    found.is_some()
}

fn main() {}
