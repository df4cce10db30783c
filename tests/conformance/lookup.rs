//! Which of several methods of one name a call takes.

use crate::harness::singles;

#[sarek::device]
mod bounded {
    pub struct Token(pub u32);

    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Plain<T>(pub T);

    pub trait Fallback {
        fn copies(&self) -> u32 {
            1
        }

        fn equates(&self) -> u32 {
            1
        }

        fn orders(&self) -> u32 {
            1
        }

        fn defaults(&self) -> u32 {
            1
        }
    }

    pub struct Holder<T>(pub T);

    impl<T> Fallback for Holder<T> {}

    impl<T: Copy> Holder<T> {
        pub fn copies(&self) -> u32 {
            2
        }
    }

    impl<T: Eq> Holder<T> {
        pub fn equates(&self) -> u32 {
            2
        }
    }

    impl<T: Ord> Holder<T> {
        pub fn orders(&self) -> u32 {
            2
        }
    }

    impl<T: Default> Holder<T> {
        pub fn defaults(&self) -> u32 {
            2
        }
    }

    #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
    pub struct Pair<T>(pub T, pub T);

    impl Pair<f32> {
        pub fn max(&self, other: Self) -> Self {
            Self(self.0.max(other.0), self.1.max(other.1))
        }
    }
}

#[sarek::device]
mod exact {
    pub trait Exact {
        fn cost(&self) -> u32;
    }

    impl Exact for u32 {
        fn cost(&self) -> u32 {
            100
        }
    }

    pub fn opaque(x: u32) -> impl Exact {
        x
    }

    pub trait Source {
        type Item: Exact;

        fn item(&self) -> Self::Item;
    }

    impl Source for u32 {
        type Item = u32;

        fn item(&self) -> u32 {
            *self
        }
    }
}

#[sarek::device]
mod rough {
    pub trait Rough {
        fn cost(&self) -> u32 {
            1
        }
    }

    impl<T> Rough for T {}

    pub trait Plan<T: super::exact::Exact> {
        fn total(&self, x: T) -> u32 {
            x.cost()
        }
    }

    impl Plan<u32> for () {}

    pub fn of_an_opaque(x: u32) -> u32 {
        super::exact::opaque(x).cost()
    }

    pub fn of_a_parameter(x: impl super::exact::Exact) -> u32 {
        x.cost()
    }

    pub fn of_an_associated_type(x: impl super::exact::Source) -> u32 {
        x.item().cost()
    }
}

#[sarek::device]
mod hidden {
    pub struct Secret(pub u32);

    impl Secret {
        fn cost(&self) -> u32 {
            100
        }

        pub(super) fn shared(&self) -> u32 {
            self.cost() + self.0
        }
    }

    pub trait Public {
        fn cost(&self) -> u32 {
            1
        }
    }

    impl Public for Secret {}
}

#[sarek::device]
mod receivers {
    #[derive(Clone, Copy)]
    pub struct Step(pub u32);

    impl Step {
        pub fn late(&mut self) -> u32 {
            self.0
        }
    }

    pub trait Early: Sized {
        fn late(self) -> u32 {
            1000
        }
    }

    impl Early for Step {}

    pub trait Layer {
        fn layer(self) -> u32;
    }

    impl Layer for u32 {
        fn layer(self) -> u32 {
            0
        }
    }

    impl Layer for &u32 {
        fn layer(self) -> u32 {
            1
        }
    }

    impl Layer for &mut u32 {
        fn layer(self) -> u32 {
            2
        }
    }
}

#[sarek::device]
mod returned {
    pub trait Series {
        fn items(&self, count: u32) -> impl Iterator<Item = u32> {
            0..count
        }

        fn first<T: Into<u64>>(&self, otherwise: T) -> Option<impl Into<u64>>;
    }

    impl Series for u8 {
        fn first<T: Into<u64>>(&self, otherwise: T) -> Option<impl Into<u64>> {
            Some(otherwise)
        }
    }

    impl Series for u16 {
        fn items(&self, count: u32) -> impl Iterator<Item = u32> {
            (5..count + 5).rev()
        }

        #[allow(refining_impl_trait)]
        fn first<T: Into<u64>>(&self, _: T) -> Option<u16> {
            Some(*self)
        }
    }

    pub fn digest(series: impl Series) -> u64 {
        let items = series.items(3).fold(0, |digits, item| digits * 10 + item);
        u64::from(items) + series.first(1000u32).map_or(0, Into::into)
    }
}

agree! {
    for singles([300]) => fn an_impl_decides_its_methods_impl_trait(x: u16) -> [u64; 3] {
        use returned::{Series, digest};
        [digest(x as u8), digest(x), Series::first(&x, 0u8).unwrap().swap_bytes().into()]
    }

    for singles([7]) => fn copy_follows_from_the_parts(x: u32) -> [u32; 8] {
        use bounded::{Fallback, Holder, Plain, Token};
        let mut y = x;
        [
            Holder(x).copies(),
            Holder(Token(x)).copies(),
            Holder(Plain(x)).copies(),
            Holder(Plain(Token(x))).copies(),
            Holder((x, [Token(x)])).copies(),
            Holder(&Token(x)).copies(),
            Holder(&mut y).copies(),
            Holder(x..x).copies(),
        ]
    }

    for singles([7]) => fn comparisons_follow_from_the_parts(x: u32) -> [u32; 8] {
        use bounded::{Fallback, Holder, Pair, Plain};
        let real = x as f32;
        [
            Holder(x).equates(),
            Holder(real).equates(),
            Holder(Plain(real)).equates(),
            Holder(Some((x, real))).equates(),
            Holder((x, x)).orders(),
            Holder((x, real)).orders(),
            Holder(Pair(real, real)).orders(),
            Holder(Pair(Plain(x), Plain(x))).defaults(),
        ]
    }

    for singles([0, 7]) => fn a_derive_needs_its_bounds(x: u32) -> (f32, u32) {
        use bounded::Pair;
        (Pair(x as f32, 1.0).max(Pair(2.0, 5.0)).1, Pair(x, 1).max(Pair(2, 5)).1)
    }

    for singles([7]) => fn only_a_parameters_bound_needs_no_import(x: u32) -> [u32; 4] {
        use rough::Plan;
        [().total(x), rough::of_a_parameter(x), rough::of_an_opaque(x), rough::of_an_associated_type(x)]
    }

    for singles([7]) => fn a_private_method_is_passed_over(x: u32) -> [u32; 2] {
        use hidden::{Public, Secret};
        [Secret(x).cost(), Secret(x).shared()]
    }

    for singles([7]) => fn the_earliest_step_wins(x: u32) -> [u32; 6] {
        use receivers::{Early, Layer, Step};
        let (mut step, mut y) = (Step(x), x);
        [step.late(), (&mut step).late(), x.layer(), (&x).layer(), (&mut y).layer(), (&&x).layer()]
    }

    for singles([7]) => fn a_trait_is_in_scope_in_its_block_alone(x: u32) -> [u32; 2] {
        let near = {
            use exact::Exact;
            x.cost()
        };
        let far = {
            use rough::Rough;
            x.cost()
        };
        [near, far]
    }
}
