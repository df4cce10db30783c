//! The device code that generated functions use: user types, traits and generic helpers.

#[allow(dead_code, reason = "a short range of seeds does not use every item")]
#[sarek::device]
pub mod items {
    use core::cmp::Ordering;
    use core::ops::{Add, AddAssign, Index, IndexMut, Mul, Not, Sub};

    use half::{bf16, f16};

    /// Makes `value` count towards the hash.
    pub fn see<T: Digest>(value: T, h: &mut u64) -> T {
        value.digest(h);
        value
    }

    fn mix(bits: u64, h: &mut u64) {
        *h = (*h ^ bits).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ (*h >> 29);
    }

    pub trait Digest {
        fn digest(&self, h: &mut u64);

        fn weight(&self) -> u32 {
            let mut h = 7;
            self.digest(&mut h);
            (h >> 32) as u32
        }
    }

    impl Digest for bool {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for u8 {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for i8 {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for u16 {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for i16 {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for u32 {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for i32 {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for u64 {
        fn digest(&self, h: &mut u64) {
            mix(*self, h);
        }
    }

    impl Digest for i64 {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for usize {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for isize {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for Ordering {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for Level {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
        }
    }

    impl Digest for f32 {
        fn digest(&self, h: &mut u64) {
            mix(tidy(*self).to_bits() as u64, h);
        }
    }

    impl Digest for f64 {
        fn digest(&self, h: &mut u64) {
            mix(tidy(*self).to_bits(), h);
        }
    }

    impl Digest for f16 {
        fn digest(&self, h: &mut u64) {
            mix(
                if self.is_nan() {
                    1 << 16
                } else {
                    self.to_bits() as u64
                },
                h,
            );
        }
    }

    impl Digest for bf16 {
        fn digest(&self, h: &mut u64) {
            mix(
                if self.is_nan() {
                    1 << 16
                } else {
                    self.to_bits() as u64
                },
                h,
            );
        }
    }

    impl<A: Digest, B: Digest> Digest for (A, B) {
        fn digest(&self, h: &mut u64) {
            self.0.digest(h);
            self.1.digest(h);
        }
    }

    impl<A: Digest, B: Digest, C: Digest> Digest for (A, B, C) {
        fn digest(&self, h: &mut u64) {
            let (a, b, c) = self;
            a.digest(h);
            b.digest(h);
            c.digest(h);
        }
    }

    impl<T: Digest> Digest for [T] {
        fn digest(&self, h: &mut u64) {
            for element in self {
                element.digest(h);
            }
        }
    }

    impl<T: Digest, const N: usize> Digest for [T; N] {
        fn digest(&self, h: &mut u64) {
            self.as_slice().digest(h);
        }
    }

    impl<T: Digest> Digest for Option<T> {
        fn digest(&self, h: &mut u64) {
            match self {
                Some(value) => value.digest(h),
                None => mix(0xdead, h),
            }
        }
    }

    impl<A: Digest, B: Digest> Digest for Pair<A, B> {
        fn digest(&self, h: &mut u64) {
            self.first.digest(h);
            self.second.digest(h);
        }
    }

    impl<A: Digest, B: Digest> Digest for Either<A, B> {
        fn digest(&self, h: &mut u64) {
            if let Self::Left(left) | Self::Both(left, _) = self {
                left.digest(h);
            }
            mix(0xe17e, h);
            if let Self::Right { value } | Self::Both(_, value) = self {
                value.digest(h);
            }
        }
    }

    impl<T: Digest, const N: usize> Digest for Vector<T, N> {
        fn digest(&self, h: &mut u64) {
            self.0.digest(h);
        }
    }

    pub trait Ring: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
        const ZERO: Self;
        const ONE: Self;

        fn doubled(self) -> Self {
            self * (Self::ONE + Self::ONE)
        }
    }

    impl Ring for u8 {
        const ZERO: Self = 0;
        const ONE: Self = 1;
    }

    impl Ring for i8 {
        const ZERO: Self = 0;
        const ONE: Self = 1;
    }

    impl Ring for u16 {
        const ZERO: Self = 0;
        const ONE: Self = 1;
    }

    impl Ring for i16 {
        const ZERO: Self = 0;
        const ONE: Self = 1;
    }

    impl Ring for u32 {
        const ZERO: Self = 0;
        const ONE: Self = 1;
    }

    impl Ring for i32 {
        const ZERO: Self = 0;
        const ONE: Self = 1;
    }

    impl Ring for u64 {
        const ZERO: Self = 0;
        const ONE: Self = 1;
    }

    impl Ring for i64 {
        const ZERO: Self = 0;
        const ONE: Self = 1;
    }

    impl Ring for usize {
        const ZERO: Self = 0;
        const ONE: Self = 1;
    }

    impl Ring for isize {
        const ZERO: Self = 0;
        const ONE: Self = 1;
    }

    impl Ring for f32 {
        const ZERO: Self = 0.0;
        const ONE: Self = 1.0;
    }

    impl Ring for f64 {
        const ZERO: Self = 0.0;
        const ONE: Self = 1.0;
    }

    /// Settles what Rust leaves open about floats.
    pub trait Specified: Ring + PartialOrd {
        const QUIET_NAN: Self;

        /// `min`, with one result for zeros of either sign.
        fn least(self, other: Self) -> Self;

        /// `max`, likewise.
        fn most(self, other: Self) -> Self;
    }

    impl Specified for f32 {
        const QUIET_NAN: Self = f32::NAN;

        fn least(self, other: Self) -> Self {
            if self == 0.0 && other == 0.0 {
                0.0
            } else {
                self.min(other)
            }
        }

        fn most(self, other: Self) -> Self {
            if self == 0.0 && other == 0.0 {
                0.0
            } else {
                self.max(other)
            }
        }
    }

    impl Specified for f64 {
        const QUIET_NAN: Self = f64::NAN;

        fn least(self, other: Self) -> Self {
            if self == 0.0 && other == 0.0 {
                0.0
            } else {
                self.min(other)
            }
        }

        fn most(self, other: Self) -> Self {
            if self == 0.0 && other == 0.0 {
                0.0
            } else {
                self.max(other)
            }
        }
    }

    /// Makes all NaNs the same one.
    #[allow(clippy::eq_op, reason = "only a NaN differs from itself")]
    pub fn tidy<T: Specified>(value: T) -> T {
        if value == value { value } else { T::QUIET_NAN }
    }

    #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
    pub enum Level {
        Low = -3,
        #[default]
        Middle,
        High = 200,
        Off = 7,
    }

    impl Level {
        const ALL: [Self; 4] = [Self::Low, Self::Middle, Self::High, Self::Off];

        pub fn of(number: u8) -> Self {
            Self::ALL[number as usize % Self::ALL.len()]
        }

        pub fn next(self) -> Self {
            match self {
                Self::Low => Self::Middle,
                Self::Middle => Self::High,
                Self::High | Self::Off => Self::Off,
            }
        }
    }

    impl Not for Level {
        type Output = Self;

        fn not(self) -> Self {
            if self == Self::Off {
                Self::Low
            } else {
                Self::Off
            }
        }
    }

    impl From<bool> for Level {
        fn from(high: bool) -> Self {
            if high { Self::High } else { Self::default() }
        }
    }

    #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
    pub struct Pair<A, B> {
        pub first: A,
        pub second: B,
    }

    impl<A, B> Pair<A, B> {
        pub fn new(first: A, second: B) -> Self {
            Self { first, second }
        }

        pub fn flipped(self) -> Pair<B, A> {
            Pair::new(self.second, self.first)
        }

        pub fn into_first(self) -> A {
            self.first
        }

        pub fn second(&self) -> &B {
            &self.second
        }
    }

    #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
    pub enum Either<A, B> {
        Left(A),
        #[default]
        Neither,
        Right {
            value: B,
        },
        Both(A, B),
    }

    impl<A, B> Either<A, B> {
        pub fn of(kind: u8, left: A, right: B) -> Self {
            match kind {
                0 => Self::Neither,
                1 => Self::Left(left),
                2 => Self::Right { value: right },
                _ => Self::Both(left, right),
            }
        }

        pub fn left(self) -> Option<A> {
            let (Self::Left(left) | Self::Both(left, _)) = self else {
                return None;
            };
            Some(left)
        }

        pub fn flipped(self) -> Either<B, A> {
            match self {
                Self::Neither => Either::Neither,
                Self::Left(value) => Either::Right { value },
                Self::Right { value } => Either::Left(value),
                Self::Both(left, right) => Either::Both(right, left),
            }
        }
    }

    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    pub struct Vector<T, const N: usize>(pub [T; N]);

    impl<T: Ring, const N: usize> Vector<T, N> {
        pub fn splat(value: T) -> Self {
            Self([value; N])
        }

        pub fn dot(self, other: Self) -> T {
            self.0
                .iter()
                .zip(&other.0)
                .fold(T::ZERO, |sum, (&a, &b)| sum + a * b)
        }
    }

    impl<T: Ring, const N: usize> Add for Vector<T, N> {
        type Output = Self;

        fn add(mut self, other: Self) -> Self {
            self += other;
            self
        }
    }

    impl<T: Ring, const N: usize> AddAssign for Vector<T, N> {
        fn add_assign(&mut self, other: Self) {
            for (own, other) in self.0.iter_mut().zip(other.0) {
                *own = *own + other;
            }
        }
    }

    impl<T: Ring, const N: usize> Sub for Vector<T, N> {
        type Output = Self;

        fn sub(self, other: Self) -> Self {
            Self(core::array::from_fn(|at| self[at] - other[at]))
        }
    }

    impl<T: Ring, const N: usize> Mul<T> for Vector<T, N> {
        type Output = Self;

        fn mul(self, factor: T) -> Self {
            Self(self.0.map(|own| own * factor))
        }
    }

    impl<T, const N: usize> Index<usize> for Vector<T, N> {
        type Output = T;

        fn index(&self, at: usize) -> &T {
            &self.0[at]
        }
    }

    impl<T, const N: usize> IndexMut<usize> for Vector<T, N> {
        fn index_mut(&mut self, at: usize) -> &mut T {
            &mut self.0[at]
        }
    }

    /// Has comparisons of its own, for derived ones to call.
    #[derive(Clone)]
    pub struct Backwards<T>(pub T);

    impl<T: Ord> PartialEq for Backwards<T> {
        fn eq(&self, other: &Self) -> bool {
            self.0 == other.0
        }
    }

    impl<T: Ord> PartialOrd for Backwards<T> {
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
            Some(other.0.cmp(&self.0))
        }
    }

    /// Is not `Copy`.
    pub struct Stack<T, const N: usize> {
        items: [T; N],
        top: usize,
    }

    impl<T: Copy, const N: usize> Stack<T, N> {
        pub fn filled(item: T) -> Self {
            Self {
                items: [item; N],
                top: 0,
            }
        }

        pub fn push(&mut self, item: T) {
            self.top = (self.top + 1) % N;
            self.items[self.top] = item;
        }

        pub fn pop(&mut self) {
            self.top = self.top.checked_sub(1).unwrap_or(N - 1);
        }

        pub fn into_top(self) -> T {
            self.items[self.top]
        }
    }

    /// Halves a number until it is zero.
    pub struct Halves(pub u8);

    impl Iterator for Halves {
        type Item = u8;

        fn next(&mut self) -> Option<u8> {
            let Self(left) = self;
            *left /= 2;
            (*left > 0).then_some(*left)
        }
    }

    pub fn both<A, B, E: Default>(kept: Result<A, E>, needed: Option<B>) -> Result<A, E> {
        let kept = kept?;
        needed.map(|_| kept).ok_or(E::default())
    }

    pub trait Itself {
        fn itself(&mut self) -> &mut Self {
            self
        }
    }

    impl<T: Copy> Itself for T {}

    pub fn pick<T>(first: bool, a: T, b: T) -> T {
        if first { a } else { b }
    }

    pub fn square<T: Ring>(value: T) -> T {
        value * value
    }

    pub fn apply<A, B>(value: A, function: impl FnOnce(A) -> B) -> B {
        function(value)
    }

    pub fn twice<T, F: FnMut(T) -> T>(value: T, mut function: F) -> T {
        let once = function(value);
        apply(once, &mut function)
    }

    pub fn constantly<T: Copy>(value: T) -> impl Fn() -> T {
        move || value
    }

    pub fn longer<'a, T>(a: &'a [T], b: &'a [T]) -> &'a [T] {
        if a.len() > b.len() {
            return a;
        }
        b
    }

    pub fn cycled<'a, T: Copy>(mut a: &'a T, mut b: &'a T, mut c: &'a T, turns: u8) -> T {
        for _ in 0..turns {
            (a, b, c) = (b, c, a);
        }
        *a
    }

    pub fn nth_of<T: Copy, const N: usize>(array: [T; N], mut skipped: usize) -> T {
        let mut rest = &array[..];
        while let [_, tail @ ..] = rest
            && !tail.is_empty()
            && skipped > 0
        {
            (rest, skipped) = (tail, skipped - 1);
        }
        rest[0]
    }

    pub fn length<T, const N: usize>(_: [T; N]) -> usize {
        N
    }

    pub fn reversed<T: Copy, const N: usize>(array: [T; N]) -> [T; N] {
        let mut result = array;
        for at in 0..N {
            result[N - 1 - at] = array[at];
        }
        result
    }

    pub fn given<A, B>(kept: Option<A>, needed: Option<B>) -> Option<A> {
        needed?;
        kept
    }

    pub fn overwrite<T>(place: &mut T, value: T, wanted: bool) {
        if wanted {
            *place = value;
        }
    }

    pub fn shift<T: Copy>(slice: &mut [T], mut carried: T) {
        for element in slice {
            core::mem::swap(element, &mut carried);
        }
    }

    pub fn exchange<T>(slice: &mut [T], at: usize) {
        let (front, back) = slice.split_at_mut(at.min(slice.len()));
        if let ([first, ..], [.., last]) = (front, back) {
            core::mem::swap(first, last);
        }
    }
}
