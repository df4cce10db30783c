//! Sarek is not certain of these closures' kinds or captures, and the result would show it.
#![allow(dead_code, unused)]

#[sarek::device]
mod closures {
    fn once<F: FnOnce() -> u32>(call: F) -> F {
        call
    }

    fn a_bound_decides_the_kind(mut n: u32) -> u32 {
        let mut next = once({
            move || {
                n += 1;
                n
            }
        });
        next()
    }
}

#[sarek::device]
mod tables {
    struct Table<F>(F);

    impl<F> std::ops::Index<u8> for Table<F> {
        type Output = F;

        fn index(&self, _: u8) -> &F {
            &self.0
        }
    }

    fn shared<F: Fn() -> u32>(call: F) -> F {
        call
    }

    fn the_kind_decides_the_index(n: u32) -> u32 {
        Table(shared(move || n))[0]()
    }
}

#[sarek::device]
mod sums {
    struct Sum(u32);

    impl std::ops::AddAssign<&mut u32> for Sum {
        fn add_assign(&mut self, other: &mut u32) {
            self.0 += *other;
        }
    }

    fn an_operand_is_repointed<'a>(mut sum: Sum, mut a: &'a mut u32, mut b: &'a mut u32) {
        let swap = || {
            sum += a;
            std::mem::swap(&mut a, &mut b);
        };
    }

    fn an_operand_is_a_field(mut sum: Sum, mut pair: (u32, &mut u32)) {
        let add = || {
            (&mut pair).0 += 1;
            sum += pair.1;
        };
    }
}

#[sarek::device]
fn a_packed_field_is_taken(n: u32) -> u32 {
    #[repr(packed)]
    struct Packed(u32);
    let packed = Packed(n);
    (move || packed.0)()
}

#[sarek::device]
fn a_closure_may_be_copy(n: u32) {
    let ranges = [0..n];
    let mut pair = (n, move || {
        let [_] = ranges;
    });
    let bump = || {
        pair.0 += 1;
        let taken = pair;
    };
}

fn main() {}
