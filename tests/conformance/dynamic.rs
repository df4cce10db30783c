//! Function pointers and `&dyn`.

use sarek::prelude::*;

use crate::harness::{pairs, singles};

#[device]
mod indirect {
    pub fn double(x: u32) -> u32 {
        x * 2
    }

    pub fn inverse(x: u32) -> u32 {
        60 / x
    }

    pub const TABLE: [fn(u32) -> u32; 4] = [double, inverse, |x| x + 7, u32::count_zeros];

    #[derive(Clone, Copy)]
    pub struct State {
        pub step: fn(&mut u32) -> Option<State>,
    }

    pub fn start(x: &mut u32) -> Option<State> {
        *x += 3;
        Some(State {
            step: if *x % 2 == 0 { halve } else { finish },
        })
    }

    fn halve(x: &mut u32) -> Option<State> {
        *x /= 2;
        (*x > 3).then_some(State { step: start })
    }

    fn finish(x: &mut u32) -> Option<State> {
        *x *= 100;
        None
    }

    pub fn iterate(times: u32, f: fn(u32) -> u32, x: u32) -> u32 {
        if times == 0 {
            x
        } else {
            f(iterate(times - 1, f, x))
        }
    }

    pub trait Named {
        fn id(&self) -> u32 {
            0
        }
    }

    pub trait Shape: Named {
        fn area(&self) -> f32;
        fn grow(&mut self, by: f32);
    }

    pub struct Square(pub f32);
    pub struct Group<'a>(pub &'a [&'a dyn Shape]);

    impl Named for Square {
        fn id(&self) -> u32 {
            4
        }
    }

    impl Shape for Square {
        fn area(&self) -> f32 {
            self.0 * self.0
        }

        fn grow(&mut self, by: f32) {
            self.0 += by;
        }
    }

    impl Named for f32 {}

    impl Shape for f32 {
        fn area(&self) -> f32 {
            *self
        }

        fn grow(&mut self, by: f32) {
            *self *= by;
        }
    }

    impl Named for Group<'_> {}

    impl Shape for Group<'_> {
        fn area(&self) -> f32 {
            self.0.iter().map(|shape| shape.area()).sum()
        }

        fn grow(&mut self, _: f32) {}
    }

    impl dyn Shape + '_ {
        pub fn is_large(&self) -> bool {
            self.area() > 9.0
        }
    }

    pub fn twice<S: Shape + ?Sized>(shape: &mut S) {
        shape.grow(2.0);
        Shape::grow(shape, 1.5);
    }

    pub fn count_down(n: u32, visit: &mut dyn FnMut(u32)) {
        if n > 0 {
            visit(n);
            count_down(n - 1, visit);
        }
    }

    pub fn digits(items: &mut dyn Iterator<Item = u32>) -> u32 {
        let first = items.nth(1).unwrap_or(9);
        items
            .map(|it| it % 10)
            .fold(first, |all, digit| all * 10 + digit)
    }
}
use indirect::*;

agree! {
    for pairs(0..5usize, 0..6u32) => fn function_pointers(at: usize, x: u32) -> ([u32; 5], Option<u32>) {
        let mut f = match at {
            0 => double,
            1 => |x| x + 1,
            _ => inverse,
        };
        let first = f({
            f = TABLE[at];
            x + 1
        });
        let wrap = Some as fn(u32) -> Option<u32>;
        let (mut state, mut y) = (Some(State { step: start }), x * 5);
        while let Some(State { step }) = state {
            state = step(&mut y);
        }
        let all = [double, inverse].iter().map(|f| f(x + 2)).sum();
        ([first, f(x), y, all, iterate(x, TABLE[at & 2], 1)], wrap(x).map(f))
    }

    for singles(0..4usize) => fn trait_objects(at: usize) -> (f32, f32, u32, bool) {
        let (mut square, mut number) = (Square(at as f32), 2.5f32);
        twice::<dyn Shape>(if at % 2 == 0 { &mut square } else { &mut number });
        let inner = Group(&[&square, &number, &Square(3.0)]);
        let shapes: [&dyn Shape; 3] = [&number, &square, &inner];
        let named: &dyn Named = shapes[at];
        (shapes[at].area(), Group(&shapes[at..]).area(), named.id(), shapes[at].is_large())
    }

    for singles(0..5u32) => fn closures_and_iterators(n: u32) -> (u32, u32, u32, u32) {
        let (mut sum, mut product) = (0, 1);
        let (mut add, mut multiply) = (|x| sum += x, |x| product *= x);
        count_down(n, if n % 2 == 0 { &mut add } else { &mut multiply });
        let steps: [&dyn Fn(u32) -> u32; 3] = [&|x| x.pow(2) + n, &double, &TABLE[2]];
        let (mut up, mut down) = (n..7, (0..n).rev());
        let items: &mut dyn Iterator<Item = u32> = if n < 3 { &mut up } else { &mut down };
        (sum, product, steps.iter().fold(n, |x, step| step(x)), digits(items))
    }
}
