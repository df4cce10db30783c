use sarek::prelude::*;

#[kernel(instances(N = [0]))]
fn asserts<const N: u32>(#[each] y: &mut u32) {
    if *y == 1 {
        const { assert!(N > 0) };
    }
}

#[kernel(instances(N = [0]))]
fn overflows<const N: u32>(#[each] y: &mut u32) {
    *y = const { N - 1 };
}

#[device]
mod sizes {
    pub struct Size<const N: u32>;

    impl<const N: u32> Size<N> {
        pub const LAST: u32 = N - 1;
    }
}

#[kernel(instances(N = [0]))]
fn overflows_in_a_member<const N: u32>(#[each] y: &mut u32) {
    *y = sizes::Size::<N>::LAST;
}

fn main() {}
