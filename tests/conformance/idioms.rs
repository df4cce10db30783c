//! Rust as people write it: traits, generics and std, all together.

use std::cmp::{self, Ordering};
use std::ops::{Add, Mul, Range, Sub};
use std::{array, mem};

use sarek::prelude::*;

#[device]
mod toolkit {
    use std::iter::Sum;
    use std::ops::*;
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    #[repr(C)]
    pub struct V3(pub f32, pub f32, pub f32);
    impl V3 {
        pub const ZERO: V3 = V3::splat(0.0);
        pub const N: usize = 3;
        pub const fn splat(v: f32) -> Self {
            Self(v, v, v)
        }
        #[inline(always)]
        pub fn dot(self, o: Self) -> f32 {
            self.0 * o.0 + self.1 * o.1 + self.2 * o.2
        }
        pub fn to_array(&self) -> [f32; Self::N] {
            [self.0, self.1, self.2]
        }
        pub fn map(self, f: impl Fn(f32) -> f32) -> Self {
            Self(f(self.0), f(self.1), f(self.2))
        }
        pub fn max(self, o: Self) -> Self {
            V3(self.0.max(o.0), f32::max(self.1, o.1), self.2)
        }
        pub fn iter(&self) -> impl Iterator<Item = f32> + '_ {
            (0..3).map(move |i| self.to_array()[i])
        }
    }
    impl Add for V3 {
        type Output = V3;
        fn add(self, o: V3) -> V3 {
            V3(self.0 + o.0, self.1 + o.1, self.2 + o.2)
        }
    }
    impl<'a> Add<&'a V3> for &'a V3 {
        type Output = V3;
        fn add(self, o: &V3) -> V3 {
            *self + *o
        }
    }
    impl Sub for V3 {
        type Output = V3;
        fn sub(self, o: V3) -> V3 {
            self + o * -1.0
        }
    }
    impl Mul<f32> for V3 {
        type Output = V3;
        fn mul(self, k: f32) -> V3 {
            self.map(|c| c * k)
        }
    }
    impl Mul for V3 {
        type Output = V3;
        fn mul(self, o: V3) -> V3 {
            V3(self.0 * o.0, self.1 * o.1, self.2 * o.2)
        }
    }
    impl Mul<V3> for f32 {
        type Output = V3;
        fn mul(self, v: V3) -> V3 {
            v * self
        }
    }
    impl MulAssign<f32> for V3 {
        fn mul_assign(&mut self, k: f32) {
            *self = *self * k
        }
    }
    impl Sum for V3 {
        fn sum<I: Iterator<Item = V3>>(iter: I) -> V3 {
            iter.fold(V3::ZERO, Add::add)
        }
    }
    impl From<[f32; 3]> for V3 {
        fn from([x, y, z]: [f32; 3]) -> Self {
            V3(x, y, z)
        }
    }
    pub trait Rng {
        fn next_u32(&mut self) -> u32;
        fn unit(&mut self) -> f32 {
            (self.next_u32() >> 8) as f32 / (1 << 24) as f32
        }
        fn pick<T: Copy>(&mut self, from: &[T]) -> T
        where
            Self: Sized,
        {
            from[self.next_u32() as usize % from.len()]
        }
    }
    #[derive(Clone)]
    pub struct Lcg {
        s: u64,
    }
    impl Lcg {
        pub fn new(s: impl Into<u64>) -> Self {
            Lcg { s: s.into() }
        }
    }
    impl Default for Lcg {
        fn default() -> Self {
            Self::new(5u8)
        }
    }
    impl Rng for Lcg {
        fn next_u32(&mut self) -> u32 {
            self.s = self.s.wrapping_mul(6364136223846793005).wrapping_add(1);
            (self.s >> 33) as u32
        }
    }
    impl<R: Rng + ?Sized> Rng for &mut R {
        fn next_u32(&mut self) -> u32 {
            (**self).next_u32()
        }
    }
    pub trait Monoid: Copy {
        type Of;
        const ID: Self;
        fn op(self, o: Self) -> Self;
        fn get(self) -> Self::Of;
    }
    #[derive(Clone, Copy)]
    pub struct MaxU(pub u32);
    impl Monoid for MaxU {
        type Of = u32;
        const ID: Self = MaxU(0);
        fn op(self, o: Self) -> Self {
            MaxU(self.0.max(o.0))
        }
        fn get(self) -> u32 {
            self.0
        }
    }
    pub fn red<M, I>(it: I) -> M::Of
    where
        M: Monoid,
        I: IntoIterator<Item = M>,
    {
        it.into_iter().fold(M::ID, M::op).get()
    }
    pub struct Img<'a, T> {
        pub data: &'a mut [T],
        pub w: usize,
    }
    impl<'a, T> Index<(usize, usize)> for Img<'a, T> {
        type Output = T;
        fn index(&self, (x, y): (usize, usize)) -> &T {
            &self.data[y * self.w + x]
        }
    }
    impl<T> IndexMut<(usize, usize)> for Img<'_, T> {
        fn index_mut(&mut self, (x, y): (usize, usize)) -> &mut T {
            &mut self.data[y * self.w + x]
        }
    }
    #[derive(Clone, Copy)]
    pub struct Mat<const R: usize, const C: usize>(pub [[f32; C]; R]);
    impl<const R: usize, const K: usize, const C: usize> Mul<Mat<K, C>> for Mat<R, K> {
        type Output = Mat<R, C>;
        fn mul(self, o: Mat<K, C>) -> Mat<R, C> {
            Mat(core::array::from_fn(|r| {
                core::array::from_fn(|c| (0..K).map(|k| self.0[r][k] * o.0[k][c]).sum())
            }))
        }
    }
    pub trait Scalar: Copy + Add<Output = Self> + Mul<Output = Self> {
        const ZERO: Self;
        fn from_f32(v: f32) -> Self;
    }
    impl Scalar for f32 {
        const ZERO: f32 = 0.0;
        fn from_f32(v: f32) -> f32 {
            v
        }
    }
    impl Scalar for f64 {
        const ZERO: f64 = 0.0;
        fn from_f32(v: f32) -> f64 {
            v as f64
        }
    }
    pub fn poly<T: Scalar>(x: T, c: &[f32]) -> T {
        c.iter().rev().fold(T::ZERO, |a, &c| a * x + T::from_f32(c))
    }
    /// Only the host sees this, so it may allocate.
    #[cfg(test)]
    pub mod host {
        pub fn inputs() -> Vec<(u32,)> {
            vec![(0,), (1,), (2,), (3,), (7,)]
        }
    }
}
use toolkit::*;
#[device]
#[derive(Debug, Clone, Copy, PartialEq)]
enum Failure {
    Bad,
    Worse(u8),
}
#[device]
fn parse(a: u32) -> Result<u32, Failure> {
    if a == 0 {
        Err(Failure::Bad)
    } else if a == 1 {
        Err(Failure::Worse(3))
    } else {
        Ok(a)
    }
}
#[device]
fn lerp<T>(a: T, b: T, t: f32) -> T
where
    T: Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T> + Copy,
{
    a + (b - a) * t
}
#[device]
fn span(r: Range<u32>) -> u32 {
    r.end - r.start
}
#[device]
fn pick<const B: bool>(a: u32) -> u32 {
    if B { a } else { 9 }
}
#[device]
fn apply<F: FnOnce(u32) -> R, R>(f: F) -> R {
    f(3)
}
#[device]
fn norm<T: Float>(x: &[T]) -> T {
    x.iter().map(|&v| v * v).sum::<T>().sqrt() * T::from_f32(0.5) * T::from(3u8)
        + T::from_f64(1.0)
        + T::MAX.min(T::ZERO)
}

agree! {
    for host::inputs() => fn operators_on_values_and_references(a: u32) -> f64 {
        let p = V3::splat(a as f32);
        let q = (2.0 * p - p * 0.5) * p;
        q.dot(&p + &q) as f64
    }

    for host::inputs() => fn a_users_sum_and_an_opaque_iterator(a: u32) -> f64 {
        let s: V3 = (0..a).map(|i| V3::from([i as f32, 1.0, 2.0])).sum();
        s.iter().map(f64::from).sum()
    }

    for host::inputs() => fn a_trait_through_a_reference(a: u32) -> f64 {
        let mut r = Lcg::new(a);
        fn go(mut r: impl Rng) -> f32 {
            r.unit()
        }
        let mut c = r.clone();
        (go(&mut r) + r.pick(&[1.0, 2.0, 3.0]) + c.unit() + Lcg::default().unit()) as f64
    }

    for host::inputs() => fn associated_types_and_constants(a: u32) -> f64 {
        red([1, a, 2].map(MaxU)) as f64
    }

    for host::inputs() => fn indexing_a_borrowed_image(a: u32) -> f64 {
        let mut d = [0i32; 6];
        let mut im = Img { data: &mut d, w: 3 };
        im[(a as usize % 3, 1)] += 4;
        im[(0, 0)] = im[(1, 1)] + 1;
        d.iter().enumerate().map(|(i, v)| i as i32 * v + v).sum::<i32>() as f64
    }

    for host::inputs() => fn const_generic_matrices(a: u32) -> f64 {
        let m = Mat([[1.0, a as f32], [2.0, 3.0], [0.5, 0.0]]) * Mat([[1.0], [2.0]]);
        m.0.iter().flatten().sum::<f32>() as f64
    }

    for host::inputs() => fn a_users_own_number_trait(a: u32) -> f64 {
        poly(a as f64, &[1.0, 2.0, 3.0]) + poly(0.5f32, &[a as f32]) as f64
    }

    for host::inputs() => fn results(a: u32) -> f64 {
        fn f(a: u32) -> Result<u32, Failure> {
            Ok(parse(a)? + 1)
        }
        match f(a) {
            Ok(v) => v as f64,
            Err(Failure::Worse(n)) => -(n as f64),
            Err(_) => 0.5,
        }
    }

    for host::inputs() => fn operator_bounds(a: u32) -> f64 {
        lerp(V3::ZERO, V3::splat(4.0), a as f32).max(V3::default()).1 as f64
            + lerp(1.0, 3.0, 0.25) as f64
    }

    for host::inputs() => fn std_functions(a: u32) -> f64 {
        (span(1..a + 4) + pick::<true>(a) + pick::<false>(a) + apply(|v| v + a) + cmp::max(a, 2))
            as f64
    }

    for host::inputs() => fn moving_values(a: u32) -> f64 {
        let mut x: [u32; 4] = array::from_fn(|i| i as u32 ^ a);
        let mut y = [9; 4];
        mem::swap(&mut x, &mut y);
        let z = mem::take(&mut y[1]);
        (x[0] + z + y[1] + mem::replace(&mut y[2], 0)) as f64
    }

    for host::inputs() => fn folding_floats(a: u32) -> f64 {
        let xs = [3.0f32, a as f32, 1.5];
        let (i, m) = xs
            .iter()
            .copied()
            .enumerate()
            .min_by(|x, y| x.1.partial_cmp(&y.1).unwrap_or(Ordering::Equal))
            .unwrap();
        i as f64
            + m as f64
            + xs.iter().cloned().fold(f32::NEG_INFINITY, f32::max) as f64
            + *xs.iter().max_by(|a, b| a.total_cmp(b)).unwrap() as f64
    }

    for host::inputs() => fn the_preludes_bounds(a: u32) -> f64 {
        norm(&[a as f64, 2.0])
    }

    for host::inputs() => fn neighbours(a: u32) -> f64 {
        let mut n = 0;
        for (dx, dy) in [(-1i32, 0i32), (1, 0), (0, -1)] {
            let Some(x) = a.checked_add_signed(dx + dy) else { continue };
            n += x
        }
        n as f64
    }

    for host::inputs() => fn nested_arrays(a: u32) -> f64 {
        let t = [[1u8, 2], [3, 4]];
        let mut s = 0u32;
        for &[x, y] in &t {
            s += u32::from(x) * a + y as u32
        }
        for i in (0..t.len()).rev() {
            s = s * 2 + t[i][0] as u32
        }
        s as _
    }

    for host::inputs() => fn peeking(a: u32) -> f64 {
        let mut it = (0..a).peekable();
        let mut n = 0;
        while let Some(v) = it.next() {
            if it.peek().is_some() {
                n += v
            }
        }
        n as f64
    }

    for host::inputs() => fn sizes_and_old_names(a: u32) -> f64 {
        (core::mem::size_of::<u64>() as u32 + a + u32::max_value().min(1) + core::u32::MAX.min(2))
            as f64
    }

    for host::inputs() => fn options_in_place(a: u32) -> f64 {
        let o = Some(a).filter(|v| *v > 1).map(|v| v as f32).unwrap_or_default();
        let mut z = None;
        *z.get_or_insert(2.0) += o;
        z.insert(1.0).clone() as f64
    }

    for host::inputs() => fn wrapping(a: u32) -> f64 {
        let w = std::num::Wrapping(a) * std::num::Wrapping(3);
        w.0 as f64
    }

    for host::inputs() => fn a_wrapping_number_is_assigned_plain_ones(a: u32) -> f64 {
        let mut w = std::num::Wrapping(a);
        w *= 0x9e37_79b9;
        w += u32::MAX;
        w ^= a;
        w -= 5;
        w /= 3;
        w |= 9;
        w &= !2;
        w %= 1_000_003;
        w.0 as f64
    }

    for host::inputs() => fn ascii_and_float_ranges(a: u32) -> f64 {
        let c = (a as u8 + b'0').is_ascii_digit();
        let r = (0.0..=2.0).contains(&(a as f32));
        (c as u8 + r as u8) as f64
    }

    for host::inputs() => fn overlapping_copies(a: u32) -> f64 {
        let mut t = [5, 3, 8];
        t.iter_mut().zip([1, 2, 3].iter()).for_each(|(x, y)| *x += y * a);
        t.copy_within(0..2, 1);
        (t.iter().rposition(|v| *v > 5).unwrap_or(9) + t.iter().rev().skip(1).count()) as f64
    }

    for host::inputs() => fn sources(a: u32) -> f64 {
        let (x, y): (u32, u32) = (0..a).fold((0, 1), |(x, y), _| (y, x + y));
        let s = std::iter::successors(Some(a), |n| (*n > 0).then(|| n / 2)).count();
        (x + y) as f64 + s as f64
    }

    for host::inputs() => fn short_circuiting_folds(a: u32) -> f64 {
        (0..a).try_fold(1u32, |p, i| p.checked_mul(i + 1000)).map_or(-1.0, f64::from)
            + (0..a)
                .map(|v| v as f64)
                .inspect(|_| {})
                .map_while(|v| (v < 2.0).then_some(v))
                .sum::<f64>()
            + [1, 2].iter().cycle().take(a as usize).sum::<i32>() as f64
    }
}
