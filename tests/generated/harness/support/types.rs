//! User types, with their methods, operators and hashes.

#[sarek::device]
pub mod items {
    use core::cmp::Ordering;
    use core::hash::{Hash, Hasher};
    use core::ops::{Add, AddAssign, Deref, DerefMut, Index, IndexMut, Mul, Not, Sub};

    use crate::support::{Digest, Ring, mix};

    #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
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

    /// `Deref` and `DerefMut` lead to different values.
    pub struct Buffered<T> {
        read: T,
        pub written: T,
    }

    impl<T> Buffered<T> {
        pub fn new(read: T, written: T) -> Self {
            Self { read, written }
        }
    }

    impl<T> Deref for Buffered<T> {
        type Target = T;

        fn deref(&self) -> &T {
            &self.read
        }
    }

    impl<T> DerefMut for Buffered<T> {
        fn deref_mut(&mut self) -> &mut T {
            &mut self.written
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

    #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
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

    /// Counts from the other end, so that a call of the wrong trait shows.
    impl<T, const N: usize> IndexMut<usize> for Vector<T, N> {
        fn index_mut(&mut self, at: usize) -> &mut T {
            &mut self.0[N - 1 - at]
        }
    }

    /// An index into a slice. Reads clamp to the last element, and writes wrap around.
    pub struct At(pub usize);

    impl<T> Index<At> for [T] {
        type Output = T;

        fn index(&self, at: At) -> &T {
            &self[at.0.min(self.len() - 1)]
        }
    }

    impl<T> IndexMut<At> for [T] {
        fn index_mut(&mut self, at: At) -> &mut T {
            &mut self[at.0 % self.len()]
        }
    }

    struct Mixer(u64);

    impl Hasher for Mixer {
        fn finish(&self) -> u64 {
            self.0
        }
        fn write(&mut self, bytes: &[u8]) {
            let mix_in = |hash: u64, byte: &u8| hash.wrapping_mul(31) ^ u64::from(*byte);
            self.0 = bytes.iter().fold(self.0 + 1, mix_in);
        }
    }

    /// Depends on each run of bytes that `Hash` writes.
    pub fn hashed(value: &impl Hash) -> u64 {
        let mut state = Mixer(0);
        value.hash(&mut state);
        state.finish()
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

    impl Digest for Level {
        fn digest(&self, h: &mut u64) {
            mix(*self as u64, h);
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
}
