//! `#[device]` on `impl`s, traits, `static`s, macros' calls and modules that have a file.

use std::ops::{Add, Mul, Neg};

use sarek::prelude::*;

use crate::harness::singles;

#[device]
impl Complex {
    const I: Self = Self { re: 0, im: 1 };

    fn norm(self) -> i32 {
        dot(self, self)
    }
}

#[device]
#[derive(Clone, Copy, Debug)]
struct Complex {
    re: i32,
    im: i32,
}

/// It needs the type and an `impl`, and another `impl` needs it.
#[device]
fn dot(a: Complex, b: Complex) -> i32 {
    (a * b.conjugate()).re
}

#[device]
impl Mul for Complex {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let re = self.re * other.re - self.im * other.im;
        let im = self.re * other.im + self.im * other.re;
        Self { re, im }
    }
}

#[cfg(any())]
#[device]
impl Complex {
    fn conjugate(self) -> Self {
        self
    }
}

#[cfg_attr(test, sarek::device)]
impl Complex {
    fn conjugate(self) -> Self {
        Self {
            im: -self.im,
            ..self
        }
    }
}

impl Complex {
    fn text(self) -> String {
        format!("{}+{}i", self.re, self.im)
    }
}

#[device]
macro_rules! scalar_operators {
    ($($scalar:ty)*) => {$(
        impl Add<Complex> for $scalar {
            type Output = Complex;

            fn add(self, other: Complex) -> Complex {
                Complex { re: self as i32 + other.re, ..other }
            }
        }
    )*};
}

#[device]
scalar_operators!(u8 i16);

#[device]
trait Halve: Sized {
    fn halve(self) -> Self;

    fn quarter(self) -> Self {
        self.halve().halve()
    }
}

#[device]
impl Halve for i32 {
    fn halve(self) -> Self {
        self / 2
    }
}

#[device]
impl<T: Halve> Halve for (T, T) {
    fn halve(self) -> Self {
        (self.0.halve(), self.1.halve())
    }
}

#[device]
fn by_a_trait_in_scope(x: i32) -> (i32, i32) {
    (x, x * 3).quarter()
}

mod elsewhere {
    use super::Halve as _;

    #[sarek::device]
    pub fn by_an_import(x: i32) -> i32 {
        x.halve()
    }

    #[sarek::device]
    pub mod inner {
        use crate::marks::Halve;

        pub fn by_the_modules_import(x: i32) -> i32 {
            i32::quarter(x)
        }
    }
}

macro_rules! modular {
    ($name:ident, $modulus:expr) => {
        #[device]
        struct $name(u32);

        #[device]
        impl $name {
            fn reduced(self) -> u32 {
                self.0 % $modulus
            }
        }
    };
}

modular!(Clock, 12);
modular!(Week, 3 + 4);

#[device]
static SQUARES: [u32; 4] = [0, 1, 4, 9];

#[device]
mod tables {
    use std::sync::atomic::AtomicU32;

    pub static CALLS: AtomicU32 = AtomicU32::new(0);
    pub static ROWS: [&[u8]; 2] = [&[1, 2], &[3]];

    pub fn entry(at: usize) -> &'static u32 {
        &super::SQUARES[at]
    }
}

const INCREMENT: u32 = 1;

#[device]
mod in_a_file {
    include!("marks/in_a_file.rs");
}

#[test]
fn the_host_keeps_what_has_no_mark() {
    assert_eq!((Complex::I * Complex::I).text(), "-1+0i");
    assert_eq!(tables::CALLS.load(std::sync::atomic::Ordering::Relaxed), 0);
}

#[test]
fn an_impl_stands_beside_its_type_in_a_function() {
    #[device]
    struct Step(u32);

    #[device]
    impl Neg for Step {
        type Output = u32;

        fn neg(self) -> u32 {
            !self.0
        }
    }

    #[kernel]
    fn negate(#[each] x: &mut u32) {
        *x = -Step(*x);
    }

    crate::harness::on_each_device(|gpu| {
        let mut x = gpu.upload(&[1])?;
        negate::launch(gpu, &mut x)?;
        assert_eq!(x.to_vec()?, [!1]);
        Ok(())
    });
}

agree! {
    for singles([5, 30]) => fn a_macro_marks_a_type_and_its_impl(x: u32) -> (u32, u32) {
        (Clock(x).reduced(), Week(x).reduced())
    }

    for singles(-2..3) => fn impls_stand_beside_their_type(x: i32) -> (i32, i32) {
        let z = 2u8 + (-3i16 + Complex { re: x, im: 2 } * Complex::I);
        (z.norm(), dot(z, Complex::I))
    }

    for singles([-9, 0, 100]) => fn a_traits_methods_need_no_path(x: i32) -> ((i32, i32), i32, i32) {
        (by_a_trait_in_scope(x), elsewhere::by_an_import(x), elsewhere::inner::by_the_modules_import(x))
    }

    for singles(0..5) => fn statics_are_tables(at: usize) -> u32 {
        static OFFSET: u32 = 7;
        tables::entry(at) + SQUARES[3 - at] + u32::from(tables::ROWS[0][at % 2]) + OFFSET
    }

    for singles([0, 5]) => fn a_module_has_a_file(seed: u32) -> u32 {
        in_a_file::Generator::new(seed).next()
    }
}
