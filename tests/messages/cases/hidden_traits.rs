//! An import that a macro cannot see decides which method rustc takes.
#![allow(dead_code)]

#[sarek::device]
mod costs {
    pub trait Cost {
        fn cost(&self) -> u32;
    }

    impl Cost for u32 {
        fn cost(&self) -> u32 {
            *self
        }
    }

    pub struct Apply<F>(pub F);

    impl<F: Fn() -> u32> Apply<F> {
        pub fn cost(&self) -> u32 {
            2
        }
    }
}

mod at_an_earlier_step {
    trait Host: Sized {
        fn len(self) -> usize {
            1
        }

        fn cost(self) -> u32 {
            100
        }

        fn nth(self, _: usize) -> Option<u32> {
            None
        }
    }

    impl<T> Host for T {}

    #[sarek::kernel]
    fn on_an_array(#[each] x: [u32; 4], #[each] y: &mut usize) {
        *y = x.len();
    }

    #[sarek::device]
    fn on_a_parameter(x: impl crate::costs::Cost) -> u32 {
        x.cost()
    }

    #[sarek::device]
    fn on_an_iterator(x: u32) -> Option<u32> {
        (0..x).map(|n| n + 1).nth(2)
    }
}

mod in_place_of_the_chosen_method {
    trait Host {
        fn cost(&self) -> u32 {
            100
        }

        fn add(&self, _: u32) -> u32 {
            100
        }

        fn to_f32(&self) -> f32 {
            100.0
        }
    }

    impl<T> Host for T {}

    #[sarek::device]
    fn a_device_trait_is_not_in_scope(x: u32) -> u32 {
        crate::costs::Cost::cost(&x) + x.cost()
    }

    #[sarek::device]
    fn an_operator_is_not_in_scope(x: u32) -> u32 {
        x.add(1)
    }

    #[sarek::device]
    fn number_is_not_in_scope(x: u32) -> f32 {
        x.to_f32()
    }

    #[sarek::device]
    fn the_closure_is_only_fn_mut(apply: crate::costs::Apply<impl FnMut() -> u32>) -> u32 {
        apply.cost()
    }
}

mod before_a_number_has_a_type {
    trait Host: Sized {
        fn pow(self, _: u32) -> i32 {
            100
        }
    }

    impl Host for i32 {}

    #[sarek::device]
    fn on_a_literal() -> i32 {
        2.pow(3)
    }
}

fn main() {}
