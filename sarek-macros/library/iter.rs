//! The iterator traits. Every call is inlined, so a chain of adapters becomes one plain loop.

pub trait IntoIterator {
    type Item;
    type IntoIter: Iterator<Item = Self::Item>;
    fn into_iter(self) -> Self::IntoIter;
}

impl<I: Iterator> IntoIterator for I {
    type Item = I::Item;
    type IntoIter = I;

    fn into_iter(self) -> I {
        self
    }
}

impl<T, const N: usize> IntoIterator for [T; N] {
    type Item = T;
    type IntoIter = ArrayIter<T, N>;

    fn into_iter(self) -> ArrayIter<T, N> {
        ArrayIter {
            array: self,
            indices: 0..N,
        }
    }
}

impl<T> IntoIterator for &[T] {
    type Item = &T;
    type IntoIter = Iter<T, &T>;

    fn into_iter(self) -> Iter<T, &T> {
        self.iter()
    }
}

impl<T> IntoIterator for &mut [T] {
    type Item = &mut T;
    type IntoIter = Iter<T, &mut T>;

    fn into_iter(self) -> Iter<T, &mut T> {
        self.iter_mut()
    }
}

impl<T, const N: usize> IntoIterator for &[T; N] {
    type Item = &T;
    type IntoIter = Iter<T, &T>;

    fn into_iter(self) -> Iter<T, &T> {
        self.iter()
    }
}

impl<T, const N: usize> IntoIterator for &mut [T; N] {
    type Item = &mut T;
    type IntoIter = Iter<T, &mut T>;

    fn into_iter(self) -> Iter<T, &mut T> {
        self.iter_mut()
    }
}

pub trait Iterator {
    type Item;
    fn next(&mut self) -> Option<Self::Item>;

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        for _ in 0..n {
            Self::next(self)?;
        }
        Self::next(self)
    }

    fn by_ref(&mut self) -> &mut Self {
        self
    }
    fn rev(self) -> Rev<Self> {
        Rev(self)
    }
    fn copied<T>(self) -> Copied<Self>
    where
        Self: Iterator<Item = &T>,
    {
        Copied(self)
    }
    fn cloned<T>(self) -> Cloned<Self>
    where
        Self: Iterator<Item = &T>,
    {
        Cloned(self)
    }
    fn enumerate(self) -> Enumerate<Self> {
        Enumerate {
            iter: self,
            count: 0,
        }
    }
    fn map<B, F: Fn(Self::Item) -> B>(self, f: F) -> Map<Self, F> {
        Map { iter: self, f }
    }
    fn zip<U: IntoIterator>(self, other: U) -> Zip<Self, U::IntoIter> {
        Zip(self, U::into_iter(other))
    }
    fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::IntoIter> {
        Chain(Some(self), Some(U::into_iter(other)))
    }
    fn take(self, n: usize) -> Take<Self> {
        Take { iter: self, n }
    }
    fn skip(self, n: usize) -> Skip<Self> {
        Skip { iter: self, n }
    }
    fn filter<P: Fn(&Self::Item) -> bool>(self, keep: P) -> Filter<Self, P> {
        Filter { iter: self, keep }
    }
    fn filter_map<B, F: Fn(Self::Item) -> Option<B>>(self, f: F) -> FilterMap<Self, F> {
        FilterMap { iter: self, f }
    }
    fn take_while<P: Fn(&Self::Item) -> bool>(self, keep: P) -> TakeWhile<Self, P> {
        TakeWhile {
            iter: self,
            keep,
            done: false,
        }
    }
    fn skip_while<P: Fn(&Self::Item) -> bool>(self, skip: P) -> SkipWhile<Self, P> {
        SkipWhile {
            iter: self,
            skip,
            done: false,
        }
    }
    fn flat_map<U: IntoIterator, F: Fn(Self::Item) -> U>(self, f: F) -> FlatMap<Self, F, U> {
        FlatMap {
            iter: self,
            f,
            current: None,
        }
    }
    fn flatten(self) -> FlatMap<Self, Identity, Self::Item>
    where
        Self::Item: IntoIterator,
    {
        FlatMap {
            iter: self,
            f: Identity,
            current: None,
        }
    }
    fn scan<S, B, F: Fn(&mut S, Self::Item) -> Option<B>>(
        self,
        state: S,
        f: F,
    ) -> Scan<Self, S, F> {
        Scan {
            iter: self,
            state,
            f,
        }
    }

    fn inspect<F: Fn(&Self::Item)>(self, mut f: F) -> Inspect<Self, F> {
        Inspect { iter: self, f }
    }
    fn map_while<B, F: Fn(Self::Item) -> Option<B>>(self, f: F) -> MapWhile<Self, F> {
        MapWhile { iter: self, f }
    }
    fn peekable(self) -> Peekable<Self> {
        Peekable {
            iter: self,
            peeked: None,
        }
    }
    fn fuse(self) -> Fuse<Self> {
        Fuse(Some(self))
    }
    fn cycle(self) -> Cycle<Self>
    where
        Self: Clone,
    {
        Cycle {
            first: Self::clone(&self),
            iter: self,
        }
    }

    fn step_by(self, step: usize) -> StepBy<Self> {
        assert!(step != 0, "assertion failed: step != 0");
        StepBy {
            iter: self,
            step,
            started: false,
        }
    }

    /// The next item of a `for` loop, which owns the iterator. An inclusive range has a quicker way.
    fn __next_in_loop(&mut self) -> Option<Self::Item> {
        Self::next(self)
    }

    /// The next item of `step_by(step)`. A range has a quicker way.
    fn __next_by(&mut self, step: usize, started: bool) -> Option<Self::Item> {
        Self::nth(self, if started { step - 1 } else { 0 })
    }

    /// How many items `step_by` passes over before its next.
    fn __lead(&self, step: usize, started: bool) -> usize {
        if started { step - 1 } else { 0 }
    }

    fn fold<B, F: Fn(B, Self::Item) -> B>(self, init: B, mut f: F) -> B {
        let mut folded = init;
        for item in self {
            folded = f(folded, item);
        }
        folded
    }

    fn reduce<F: Fn(Self::Item, Self::Item) -> Self::Item>(mut self, f: F) -> Option<Self::Item> {
        let first = Self::next(&mut self)?;
        Some(self.fold(first, f))
    }

    fn try_fold<B, F: Fn(B, Self::Item) -> R, R: Try<Output = B>>(
        &mut self,
        init: B,
        mut f: F,
    ) -> R {
        let mut folded = init;
        for item in self {
            let outcome = f(folded, item);
            let Some(next) = R::output(outcome) else {
                return outcome;
            };
            folded = next;
        }
        R::from_output(folded)
    }

    fn try_for_each<F: Fn(Self::Item) -> R, R: Try<Output = ()>>(&mut self, mut f: F) -> R {
        Self::try_fold(self, (), |(), item| f(item))
    }

    fn rposition<P: Fn(Self::Item) -> bool>(&mut self, test: P) -> Option<usize>
    where
        Self: DoubleEndedIterator + ExactSizeIterator,
    {
        let len = ExactSizeIterator::len(self);
        Some(len - 1 - Rev(self).position(test)?)
    }

    fn for_each<F: Fn(Self::Item)>(self, mut f: F) {
        self.fold((), |(), item| f(item))
    }
    fn count(self) -> usize {
        self.fold(0, |count, _| count + 1)
    }
    fn last(self) -> Option<Self::Item> {
        self.fold(None, |_, item| Some(item))
    }
    fn sum<S: Sum<Self::Item>>(self) -> S {
        S::sum(self)
    }
    fn product<P: Product<Self::Item>>(self) -> P {
        P::product(self)
    }
    fn max(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.max_by(Ord::cmp)
    }
    fn min(self) -> Option<Self::Item>
    where
        Self::Item: Ord,
    {
        self.min_by(Ord::cmp)
    }
    fn max_by<F: Fn(&Self::Item, &Self::Item) -> Ordering>(
        self,
        mut order: F,
    ) -> Option<Self::Item> {
        self.reduce(|a, b| if order(&a, &b).is_gt() { a } else { b })
    }
    fn min_by<F: Fn(&Self::Item, &Self::Item) -> Ordering>(
        self,
        mut order: F,
    ) -> Option<Self::Item> {
        self.reduce(|a, b| if order(&a, &b).is_gt() { b } else { a })
    }

    fn max_by_key<K: Ord, F: Fn(&Self::Item) -> K>(self, mut key: F) -> Option<Self::Item> {
        Some(
            self.map(|item| (key(&item), item))
                .max_by(|a, b| K::cmp(&a.0, &b.0))?
                .1,
        )
    }

    fn min_by_key<K: Ord, F: Fn(&Self::Item) -> K>(self, mut key: F) -> Option<Self::Item> {
        Some(
            self.map(|item| (key(&item), item))
                .min_by(|a, b| K::cmp(&a.0, &b.0))?
                .1,
        )
    }

    fn any<F: Fn(Self::Item) -> bool>(&mut self, mut test: F) -> bool {
        for item in self {
            if test(item) {
                return true;
            }
        }
        false
    }

    fn all<F: Fn(Self::Item) -> bool>(&mut self, mut test: F) -> bool {
        !Self::any(self, |item| !test(item))
    }

    fn find_map<B, F: Fn(Self::Item) -> Option<B>>(&mut self, mut f: F) -> Option<B> {
        for item in self {
            if let Some(found) = f(item) {
                return Some(found);
            }
        }
        None
    }

    fn find<P: Fn(&Self::Item) -> bool>(&mut self, mut test: P) -> Option<Self::Item> {
        Self::find_map(self, |item| if test(&item) { Some(item) } else { None })
    }

    fn position<P: Fn(Self::Item) -> bool>(&mut self, mut test: P) -> Option<usize> {
        self.enumerate()
            .find_map(|(at, item)| if test(item) { Some(at) } else { None })
    }
}

pub trait DoubleEndedIterator: Iterator {
    fn next_back(&mut self) -> Option<Self::Item>;

    fn rfind<P: Fn(&Self::Item) -> bool>(&mut self, test: P) -> Option<Self::Item> {
        Rev(self).find(test)
    }

    fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
        for _ in 0..n {
            Self::next_back(self)?;
        }
        Self::next_back(self)
    }
}

pub trait ExactSizeIterator: Iterator {
    fn len(&self) -> usize;
}

impl<I: Iterator> Iterator for &mut I {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        I::next(*self)
    }
    fn nth(&mut self, n: usize) -> Option<I::Item> {
        I::nth(*self, n)
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for &mut I {
    fn next_back(&mut self) -> Option<I::Item> {
        I::next_back(*self)
    }
    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        I::nth_back(*self, n)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for &mut I {
    fn len(&self) -> usize {
        I::len(*self)
    }
}
