//! `Iterator`. Every call is inlined, so a chain of adapters becomes one plain loop.
//!
//! A program can see which methods std calls, through closures with side effects, overridden
//! methods and the state left in a borrowed iterator. So each type here overrides what std's does,
//! and calls the same methods of the iterator inside it. Three hidden methods stand for those that
//! only std can override:
//!
//! | Here | In std |
//! |---|---|
//! | `__pull` | one step of `try_fold`, on which searches and most folds are built |
//! | `__advance` | `advance_by` |
//! | `__item_at` | `__iterator_get_unchecked` |

pub trait Iterator {
    type Item;

    /// The bits in `properties.rs`.
    const __PROPERTIES: u32 = 0;

    /// Whether this is a `Range`, which has `__next_by`.
    const __IS_RANGE: bool = false;

    fn next(&mut self) -> Option<Self::Item>;

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, None)
    }

    /// The next item of a search or a fold.
    fn __pull(&mut self) -> Option<Self::Item> {
        Self::next(self)
    }

    /// The next item of a `for` loop, which owns the iterator. An inclusive range has a quicker way.
    fn __next_in_loop(&mut self) -> Option<Self::Item> {
        Self::next(self)
    }

    /// Takes the next item of a `Range`, and passes over the `step - 1` after it.
    fn __next_by(&mut self, step: usize) -> Option<Self::Item>;

    /// The item `index` places ahead, without advancing. Needs `FOLD_ACCESS`.
    fn __item_at(&mut self, index: usize) -> Self::Item;

    /// Passes over `n` items, and returns how many of them were missing.
    fn __advance(&mut self, n: usize) -> usize {
        let mut jumped = 0;
        if is::<Self>(PURE) {
            jumped = n.min(Self::size_hint(self).0);
            if jumped > 0 {
                Self::nth(self, jumped - 1);
            }
        }
        advance_singly(self, n - jumped)
    }

    /// The sum of the items. A range has a closed form.
    fn __sum(self) -> Self::Item
    where
        Self::Item: Number,
    {
        sum_by_folding(self)
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        if Self::__advance(self, n) > 0 {
            return None;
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
        zip_iterators(self, U::into_iter(other))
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
    fn flat_map<U: IntoIterator, F: Fn(Self::Item) -> U>(
        self,
        f: F,
    ) -> FlatMap<Map<Self, F>, U::IntoIter, U> {
        flattened(Map { iter: self, f })
    }
    fn flatten(self) -> FlatMap<Self, <Self::Item as IntoIterator>::IntoIter, ()>
    where
        Self::Item: IntoIterator,
    {
        flattened(self)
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
    fn inspect<F: Fn(&Self::Item)>(self, f: F) -> Inspect<Self, F> {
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
        Fuse {
            iter: self,
            done: false,
        }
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

    fn fold<B, F: Fn(B, Self::Item) -> B>(self, init: B, f: F) -> B {
        fold_in_loop(Pulled(self), init, f)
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
        for item in Pulled(self) {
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

    fn for_each<F: Fn(Self::Item)>(self, mut f: F) {
        self.fold((), |(), item| f(item))
    }
    fn count(self) -> usize {
        if can_jump::<Self>() {
            count_by_jumping(self)
        } else {
            self.fold(0, |count, _| count + 1)
        }
    }
    fn last(self) -> Option<Self::Item> {
        if can_jump::<Self>() {
            last_by_jumping(self)
        } else {
            self.fold(None, |_, item| Some(item))
        }
    }
    fn collect<B: FromIterator<Self::Item>>(self) -> B {
        B::from_iter(self)
    }
    fn partition<B: Default + Extend<Self::Item>, F: Fn(&Self::Item) -> bool>(
        self,
        mut test: F,
    ) -> (B, B) {
        let mut sides = (B::default(), B::default());
        self.fold((), |(), item| {
            let side = if test(&item) {
                &mut sides.0
            } else {
                &mut sides.1
            };
            B::__extend_one(side, item)
        });
        sides
    }
    fn unzip<A, B, FromA: Default + Extend<A>, FromB: Default + Extend<B>>(self) -> (FromA, FromB)
    where
        Self: Iterator<Item = (A, B)>,
    {
        <(FromA, FromB) as FromIterator<(A, B)>>::from_iter(self)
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
        for item in Pulled(self) {
            if test(item) {
                return true;
            }
        }
        false
    }

    fn all<F: Fn(Self::Item) -> bool>(&mut self, mut test: F) -> bool {
        for item in Pulled(self) {
            if !test(item) {
                return false;
            }
        }
        true
    }

    fn find_map<B, F: Fn(Self::Item) -> Option<B>>(&mut self, f: F) -> Option<B> {
        search(self, f)
    }

    fn find<P: Fn(&Self::Item) -> bool>(&mut self, mut test: P) -> Option<Self::Item> {
        search(self, |item| if test(&item) { Some(item) } else { None })
    }

    fn position<P: Fn(Self::Item) -> bool>(&mut self, mut test: P) -> Option<usize> {
        search(
            self.enumerate(),
            |(at, item)| if test(item) { Some(at) } else { None },
        )
    }

    fn rposition<P: Fn(Self::Item) -> bool>(&mut self, test: P) -> Option<usize>
    where
        Self: DoubleEndedIterator + ExactSizeIterator,
    {
        let len = ExactSizeIterator::len(self);
        Some(len - 1 - Rev(self).position(test)?)
    }

    fn cmp<I: IntoIterator<Item = Self::Item>>(self, other: I) -> Ordering
    where
        Self::Item: Ord,
    {
        compare_items(self, I::into_iter(other), |a, b| Some(Ord::cmp(&a, &b))).unwrap_or(Equal)
    }

    fn partial_cmp<I: IntoIterator>(self, other: I) -> Option<Ordering>
    where
        Self::Item: PartialOrd<I::Item>,
    {
        compare_items(self, I::into_iter(other), |a, b| {
            PartialOrd::partial_cmp(&a, &b)
        })
    }

    fn eq<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialEq<I::Item>,
    {
        let other = I::into_iter(other);
        let are_trusted = is::<Self>(TRUSTED_LEN) && is::<I::IntoIter>(TRUSTED_LEN);
        if are_trusted && Self::size_hint(&self).1 != other.size_hint().1 {
            return false;
        }
        matches!(
            compare_items(self, other, |a, b| (a == b).then_some(Equal)),
            Some(Equal)
        )
    }

    fn ne<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialEq<I::Item>,
    {
        !Iterator::eq(self, other)
    }
    fn lt<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialOrd<I::Item>,
    {
        Iterator::partial_cmp(self, other).is_some_and(Ordering::is_lt)
    }
    fn le<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialOrd<I::Item>,
    {
        Iterator::partial_cmp(self, other).is_some_and(Ordering::is_le)
    }
    fn gt<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialOrd<I::Item>,
    {
        Iterator::partial_cmp(self, other).is_some_and(Ordering::is_gt)
    }
    fn ge<I: IntoIterator>(self, other: I) -> bool
    where
        Self::Item: PartialOrd<I::Item>,
    {
        Iterator::partial_cmp(self, other).is_some_and(Ordering::is_ge)
    }

    fn is_sorted(self) -> bool
    where
        Self::Item: PartialOrd,
    {
        self.is_sorted_by(|a, b| a <= b)
    }
    fn is_sorted_by_key<F: Fn(Self::Item) -> K, K: PartialOrd>(self, key: F) -> bool {
        self.map(key).is_sorted()
    }

    fn is_sorted_by<F: Fn(&Self::Item, &Self::Item) -> bool>(mut self, mut in_order: F) -> bool {
        let Some(mut last) = Self::next(&mut self) else {
            return true;
        };
        self.all(|item| {
            in_order(&last, &item) && {
                last = item;
                true
            }
        })
    }
}

/// The first result of `order` that is not `Equal`, or else the order of the lengths.
fn compare_items<A: Iterator, B: Iterator>(
    a: A,
    mut b: B,
    order: impl Fn(A::Item, B::Item) -> Option<Ordering>,
) -> Option<Ordering> {
    for item in Pulled(a) {
        let found = b.next().map_or(Some(Greater), |other| order(item, other));
        if !matches!(found, Some(Equal)) {
            return found;
        }
    }
    Some(if b.next().is_some() { Less } else { Equal })
}

impl<I: Iterator> Iterator for &mut I {
    type Item = I::Item;

    const __PROPERTIES: u32 = I::__PROPERTIES & (FUSED | TRUSTED_LEN | ONE_SHOT);

    fn next(&mut self) -> Option<I::Item> {
        I::next(*self)
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        I::size_hint(*self)
    }
    fn __pull(&mut self) -> Option<I::Item> {
        I::__pull(*self)
    }
    fn __advance(&mut self, n: usize) -> usize {
        I::__advance(*self, n)
    }
    fn nth(&mut self, n: usize) -> Option<I::Item> {
        I::nth(*self, n)
    }
    fn count(self) -> usize {
        if is::<I>(PURE) {
            count_by_jumping(self)
        } else {
            self.fold(0, |count, _| count + 1)
        }
    }
    fn last(self) -> Option<I::Item> {
        if is::<I>(PURE) {
            last_by_jumping(self)
        } else {
            self.fold(None, |_, item| Some(item))
        }
    }
}
