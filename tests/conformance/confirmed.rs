//! Ordinary programs, wherever the checks of their lookups must stand.
#![deny(warnings)]

use std::ops::{Add as _, Index as _, Neg as _};

use sarek::prelude::*;

use crate::harness::singles;

#[device]
mod shapes {
    pub trait Shape {
        const SIDES: u32;
        const CORNERS: u32 = Self::SIDES;

        fn area(&self) -> u32;

        fn scaled(self, factor: u32) -> (Self, u32)
        where
            Self: Sized;

        fn lengths(&self) -> impl Iterator<Item = u64>;

        fn twice(&self) -> u32 {
            [self.area(), self.area()].iter().sum()
        }
    }

    #[derive(Clone, Copy)]
    pub struct Square(pub(crate) u32);

    impl Shape for Square {
        const SIDES: u32 = [1, 2, 3, 4].len() as u32;

        fn area(&self) -> u32 {
            #![allow(unused_variables)]
            let unused = 0;
            [self.0; 2].iter().product()
        }

        fn scaled(self, factor: u32) -> (Self, u32) {
            (Self(self.0 * factor), factor)
        }

        fn lengths(&self) -> impl Iterator<Item = u64> {
            [self.0; 4]
                .into_iter()
                .map(|side| u64::from(side))
                .take(self.all().len())
        }
    }

    impl Square {
        pub fn all(&self) -> [u32; 4] {
            [self.0; 4]
        }

        pub fn widened(&self) -> impl Iterator<Item = u64> {
            (0..self.all().len() as u32).map(|side| side.into())
        }

        pub const fn of(sides: [u32; 2]) -> Self {
            Self(sides.len() as u32 + sides[0])
        }
    }

    pub fn unit() -> Square {
        Square(1)
    }

    /// A type whose bound has no instance with a name.
    pub struct Mapped<F: Fn(u32) -> u32>(pub u32, pub F);

    impl<F: Fn(u32) -> u32> Iterator for Mapped<F> {
        type Item = u32;

        fn next(&mut self) -> Option<u32> {
            self.0 = self.0.checked_sub(1)?;
            Some((self.1)(self.0))
        }
    }

    impl<F: Fn(u32) -> u32> Mapped<F> {
        pub fn peek(&self) -> u32 {
            (self.1)(self.0)
        }
    }

    #[derive(Clone)]
    pub struct Framed<'a, S: Shape, const WIDTH: u8, const ROUND: bool>(pub &'a S);

    impl<S: Shape, const WIDTH: u8, const ROUND: bool> std::ops::Index<u32>
        for Framed<'_, S, WIDTH, ROUND>
    {
        type Output = S;

        fn index(&self, _: u32) -> &S {
            self.0
        }
    }

    pub fn inside<S: Shape + Clone, const WIDTH: u8>(frame: &Framed<S, WIDTH, true>) -> u32 {
        frame.clone().0.area() + frame[0].twice() + u32::from(WIDTH)
    }
}
use shapes::{Shape as _, Square};

#[device]
mod extensions {
    /// The host uses this as a trait object.
    pub trait Total {
        fn total(&self) -> u32;
    }

    impl Total for [u32] {
        fn total(&self) -> u32 {
            self.iter().sum()
        }
    }

    impl Total for u32 {
        fn total(&self) -> u32 {
            *self
        }
    }

    pub trait Apply<F, const TIMES: usize = 1> {
        fn apply(self, function: F) -> Self;
    }

    impl<F: Fn(u32) -> u32> Apply<F> for u32 {
        fn apply(self, function: F) -> u32 {
            function(self)
        }
    }

    pub struct Offset(pub i8);

    impl std::ops::Add<i8> for Offset {
        type Output = i8;

        fn add(self, other: i8) -> i8 {
            self.0.wrapping_add(other)
        }
    }
}
use extensions::{Apply as _, Total as _};

#[test]
fn a_device_trait_stays_dyn_compatible() {
    let total: &dyn extensions::Total = &7u32;
    assert_eq!(total.total(), 7);
}

#[device]
const BATCH: [u32; Square::SIDES as usize] = [Square::CORNERS; Square::SIDES as usize];

#[device]
#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Packed(u8, u32);

#[device]
#[unsafe(no_mangle)]
#[deny(unused)]
fn sarek_test_exported(values: [u32; 2]) -> usize {
    values.len()
}

macro_rules! sum_lengths {
    ($($value:ident: $ty:ty),*) => {
        #[device]
        fn lengths($($value: $ty),*) -> usize {
            0 $(+ $value.len())*
        }
    };
}
sum_lengths!(array: [u32; 2], slice: &[u32], borrowed: &mut [u32; 3], range: std::ops::Range<usize>);

#[kernel(block = Square::SIDES)]
fn has_a_traits_constant_as_its_block(y: &mut [usize]) {
    y[0] = block_dim().x;
}

#[test]
fn a_block_can_be_a_traits_constant() {
    crate::harness::on_each_device(|gpu| {
        let mut y = gpu.zeros(1)?;
        has_a_traits_constant_as_its_block::launch(gpu, Grid::blocks(1), &mut y)?;
        assert_eq!(y.to_vec()?, [4]);
        Ok(())
    });
}

agree! {
    for singles([3]) => fn members_of_every_kind(x: u32) -> [u64; 7] {
        let square = Square(x);
        let small = [square.area(), square.twice(), square.scaled(2).0.0, Square::CORNERS, shapes::unit().area()];
        let [a, b, c, d, e] = small.map(u64::from);
        [a, b, c, d, e, square.lengths().sum(), square.widened().sum()]
    }

    for singles([3]) => fn generic_types(x: u32) -> [u32; 3] {
        let mapped = shapes::Mapped(x, |n| n * x);
        [mapped.peek(), mapped.map(|n| n + 1).sum(), shapes::inside(&shapes::Framed::<_, 9, true>(&Square(x)))]
    }

    for singles([3]) => fn traits_imported_outside(x: u32) -> [u32; 7] {
        let (values, real) = ([x, extensions::Offset(1).0 as u32], x as f32);
        [values.total(), x.apply(|n| n + x), x.add(1), (x as i32).neg() as u32, *values[..].index(1), x.to_f32() as u32, f32::ONE.add(real) as u32]
    }

    for singles([3, 4]) => fn constants(x: u32) -> [u32; 4] {
        const SQUARE: Square = Square::of([1, 2]);
        let matched = match x {
            Square::SIDES => 1,
            _ => 2,
        };
        [BATCH.iter().sum(), SQUARE.area(), matched, const { BATCH.len() as u32 }]
    }

    for singles([3]) => fn tokens_that_a_macro_repeats(x: u32) -> usize {
        lengths([x; 2], &[x], &mut [x; 3], 0..x as usize) + sarek_test_exported([x; 2])
    }

    for singles([3]) => fn receivers_that_are_special_places(x: u32) -> [u32; 3] {
        let (packed, mut values) = (Packed(1, x), [x, 1, 2]);
        let mut change = || values[1..].reverse();
        change();
        let mut steps = 0..x;
        let mut next = || steps.next();
        [packed.1.add(u32::from(packed.0)), values[1], next().unwrap_or(9)]
    }

    for singles([3, -128]) => fn literals_that_an_impl_types(x: i8) -> [i8; 3] {
        use extensions::Offset;
        [Offset(x) + 1, Offset(x) + -128, (Offset(x) + 0x7f) >> 1 as u8]
    }

    for singles([3]) => fn items_in_a_body(x: u32) -> u32 {
        #[derive(Clone)]
        struct Local<T>(T);
        trait Double {
            fn double(&self) -> u32;
        }
        impl<T: Copy + Into<u32>> Double for Local<T> {
            fn double(&self) -> u32 {
                [self.0.into(); 2].iter().sum()
            }
        }
        Local(x).clone().double()
    }
}
