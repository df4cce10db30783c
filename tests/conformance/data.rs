//! Structs, enums, traits, generics and constants.

use std::cmp::Ordering;

use sarek::prelude::*;

use crate::harness::{pairs, singles};

#[device]
pub mod geometry {
    use std::ops::{Add, AddAssign, Index, IndexMut, Mul, Neg};

    use sarek::Float;

    #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
    pub struct Vector<T> {
        pub x: T,
        pub y: T,
    }

    impl<T: Float> Vector<T> {
        pub const UNIT: Self = Self {
            x: T::ONE,
            y: T::ZERO,
        };

        pub fn new(x: T, y: T) -> Self {
            Self { x, y }
        }

        pub fn length(&self) -> T {
            (self.x * self.x + self.y * self.y).sqrt()
        }

        pub fn flip(&mut self) {
            *self = Self {
                x: self.y,
                y: self.x,
            };
        }
    }

    impl<T: Add<Output = T>> Add for Vector<T> {
        type Output = Self;
        fn add(self, other: Self) -> Self {
            Self {
                x: self.x + other.x,
                y: self.y + other.y,
            }
        }
    }

    impl<T: Float> AddAssign for Vector<T> {
        fn add_assign(&mut self, other: Self) {
            *self = *self + other;
        }
    }

    impl<T: Float> Mul<T> for Vector<T> {
        type Output = Self;
        fn mul(self, by: T) -> Self::Output {
            Self::new(self.x * by, self.y * by)
        }
    }

    impl Mul<Vector<f32>> for f32 {
        type Output = Vector<f32>;
        fn mul(self, vector: Vector<f32>) -> Vector<f32> {
            vector * self
        }
    }

    impl<T: Float> Neg for Vector<T> {
        type Output = Self;
        fn neg(self) -> Self {
            self * -T::ONE
        }
    }

    impl<T> Index<usize> for Vector<T> {
        type Output = T;
        fn index(&self, axis: usize) -> &T {
            if axis == 0 { &self.x } else { &self.y }
        }
    }

    impl<T> IndexMut<usize> for Vector<T> {
        fn index_mut(&mut self, axis: usize) -> &mut T {
            if axis == 0 { &mut self.x } else { &mut self.y }
        }
    }

    impl From<(f32, f32)> for Vector<f32> {
        fn from((x, y): (f32, f32)) -> Self {
            Self { x, y }
        }
    }

    impl<T: std::fmt::Display> std::fmt::Display for Vector<T> {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            write!(f, "{} {}", self.x, self.y)
        }
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
    pub enum Shape {
        #[default]
        Point,
        Circle(f32),
        Box {
            corner: Vector<f32>,
            solid: bool,
        },
    }

    pub trait Area {
        const SIDES: u32;
        fn area(&self) -> f32;
        fn doubled(&self) -> f32 {
            self.area() * 2.0 + Self::SIDES as f32
        }
    }

    impl Area for Shape {
        const SIDES: u32 = 1;
        fn area(&self) -> f32 {
            use Shape::*;
            match self {
                Point => 0.0,
                Circle(radius) => std::f32::consts::PI * radius * radius,
                Self::Box {
                    corner: Vector { x, y },
                    ..
                } => x * y,
            }
        }
    }

    pub struct Square(pub f32);

    impl Square {
        /// A method call on a `Square` means this one, and one on a `T: Area` means the trait's.
        pub fn area(&self) -> f32 {
            -1.0
        }
    }

    impl Area for Square {
        const SIDES: u32 = 4;
        fn area(&self) -> f32 {
            self.0 * self.0
        }
        fn doubled(&self) -> f32 {
            Area::area(self) + 1000.0
        }
    }

    pub fn total<A: Area>(shape: &A) -> f32 {
        shape.area() + shape.doubled()
    }

    pub struct Stack<T, const N: usize> {
        items: [T; N],
        len: usize,
    }

    impl<T: Copy + Default, const N: usize> Stack<T, N> {
        pub fn new() -> Self {
            Stack {
                items: [T::default(); N],
                len: 0,
            }
        }

        pub fn push(&mut self, item: T) {
            self.items[self.len] = item;
            self.len += 1;
        }

        pub fn pop(&mut self) -> Option<T> {
            self.len = self.len.checked_sub(1)?;
            Some(self.items[self.len])
        }
    }
}

use geometry::{Area, Shape, Square, Stack, Vector};

#[device]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(i16)]
enum Level {
    Low = -5,
    Middle,
    High = 1 << 9,
    Out = 7,
}

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Record(u8, Option<(i64, bool)>, [i16; 3]);

#[device]
#[derive(Clone, Copy, Debug, PartialEq)]
struct Marker;

#[device]
type Pair<T> = (T, T);

#[device]
const SIDE: usize = 3;

#[device]
const fn triangle(n: usize) -> usize {
    let (mut sum, mut i) = (0, 0);
    while i <= n {
        sum += i;
        i += 1;
    }
    sum
}

#[device]
const CRC: [u32; 256] = {
    let (mut table, mut i) = ([0; 256], 0);
    while i < 256 {
        let (mut entry, mut bit) = (i as u32, 0);
        while bit < 8 {
            entry = (entry >> 1) ^ (0xedb8_8320 * (entry & 1));
            bit += 1;
        }
        table[i] = entry;
        i += 1;
    }
    table
};

#[device]
const SHAPES: &[Shape] = &[
    Shape::Circle(2.0),
    Shape::Point,
    Shape::Box {
        corner: Vector { x: 1.0, y: 8.0 },
        solid: true,
    },
];

#[device]
fn longest<T: Copy + PartialOrd, const N: usize>(rows: [[T; N]; 2]) -> (T, usize) {
    (
        if rows[0][N - 1] > rows[1][0] {
            rows[0][N - 1]
        } else {
            rows[1][0]
        },
        N,
    )
}

fn shapes() -> [Shape; 5] {
    let corner = Vector { x: 2.0, y: -3.0 };
    [
        Shape::Point,
        Shape::Circle(1.5),
        Shape::Circle(f32::NAN),
        Shape::Box {
            corner,
            solid: false,
        },
        Shape::Box {
            corner,
            solid: true,
        },
    ]
}

fn records() -> [Record; 4] {
    [
        Record::default(),
        Record(0, Some((-1, true)), [1, 2, 3]),
        Record(0, Some((-1, true)), [1, 2, 4]),
        Record(9, None, [0; 3]),
    ]
}

const LEVELS: [Level; 4] = [Level::Low, Level::Middle, Level::High, Level::Out];

agree! {
    for pairs([Vector { x: 3.0, y: 4.0 }], 0..2usize) => fn operators_and_methods(v: Vector<f32>, axis: usize) -> ([Vector<f32>; 3], f64) {
        let mut w = -v + 0.5 * Vector::UNIT;
        w += (1.0, 2.0).into();
        w[axis] *= v[1 - axis];
        let before = w;
        w.flip();
        ([before, w, Vector { y: 9.0, ..v }], (Vector::new(0.1, 0.2) * 3.0f64).length())
    }

    for singles(shapes()) => fn traits_dispatch_statically(shape: Shape) -> [f32; 5] {
        let square = Square(3.0);
        [shape.area(), geometry::total(&shape), square.area(), geometry::total(&square), <Square as Area>::SIDES as f32]
    }

    for singles(shapes()) => fn a_payload_changes_in_place(shape: Shape) -> Shape {
        let mut shape = shape;
        match &mut shape {
            Shape::Circle(radius) => *radius += 1.0,
            Shape::Box { corner, solid: solid @ true } => (corner.y, *solid) = (0.0, false),
            other => *other = Shape::Circle(7.0),
        }
        shape
    }

    for pairs(shapes(), shapes()) => fn derived_on_an_enum(a: Shape, b: Shape) -> ([bool; 4], Option<Ordering>, Shape, Shape) {
        ([a == b, a != b, a < b, a >= b], a.partial_cmp(&b), b.clone(), Shape::default())
    }

    for pairs(records(), records()) => fn derived_on_a_struct(a: Record, b: Record) -> (bool, Ordering, Record, Record, Marker) {
        (a == b, a.cmp(&b).then(Ordering::Less).reverse(), a.max(b), Record::default(), Marker)
    }

    for pairs(LEVELS, LEVELS) => fn discriminants(a: Level, b: Level) -> (i32, u8, bool, i8) {
        (a as i32, b as u8, a < b, a.cmp(&b) as i8)
    }

    for singles(0..6u8) => fn generic_types(a: u8) -> Pair<(u8, usize)> {
        let mut stack = Stack::<_, { SIDE + 1 }>::new();
        (0..a).for_each(|item| stack.push(item * 2));
        let top = stack.pop().unwrap_or(99);
        (longest([[1, top], [5, 6]]), longest::<u8, 1>([[a], [stack.pop().unwrap_or_default()]]))
    }

    for singles([0usize, 1, 2, 200, 256]) => fn constants(a: usize) -> (u32, usize, Option<Shape>, u8, i8) {
        const LOCAL: [[i8; SIDE]; 2] = [[1, 2, 3], [-4; SIDE]];
        let sized = [0u8; triangle(SIDE) * 2];
        (CRC[a], sized.len(), SHAPES.get(a).copied(), b"sarek"[a % 5], LOCAL[a % 2][a % SIDE])
    }

    for singles([1u32]) => fn a_derived_clone_copies_only_if_it_knows_of_copy(a: u32) -> [u32; 3] {
        #[derive(Copy)]
        struct Counts(u32);
        #[allow(clippy::non_canonical_clone_impl)]
        impl Clone for Counts {
            fn clone(&self) -> Self {
                Self(self.0 + 1)
            }
        }
        #[derive(Clone, Copy)]
        struct Together(Counts);
        #[rustfmt::skip]
        #[derive(Copy)]
        #[derive(Clone)]
        struct CopyFirst(Counts);
        #[rustfmt::skip]
        #[derive(Clone)]
        #[derive(Copy)]
        struct CopyLater(Counts);
        let all = Clone::clone(&(Together(Counts(a)), CopyFirst(Counts(a)), CopyLater(Counts(a))));
        [all.0.0.0, all.1.0.0, all.2.0.0]
    }

    for singles(shapes()) => fn derived_debug(shape: Shape) -> u8 {
        panic!("{shape:.1?} {:?}", (Record(1, Some((2, false)), [3; 3]), Marker, Level::Low))
    }
}
