//! `Chain`. The iterator at the end that items are taken from is dropped once it has ended. The
//! other iterator is kept, and is asked again after a `None`.

#[derive(Clone)]
pub struct Chain<A, B>(Option<A>, Option<B>);

pub fn iter_chain<A: IntoIterator, B: IntoIterator<Item = A::Item>>(
    a: A,
    b: B,
) -> Chain<A::IntoIter, B::IntoIter> {
    Chain(Some(A::into_iter(a)), Some(B::into_iter(b)))
}

impl<A: Default, B: Default> Default for Chain<A, B> {
    fn default() -> Chain<A, B> {
        Chain(Some(A::default()), Some(B::default()))
    }
}

/// What `next` gives. Drops the iterator if that is `None`.
pub fn next_or_end<I, T>(
    iter: &mut Option<I>,
    mut next: impl Fn(&mut I) -> Option<T>,
) -> Option<T> {
    let item = next(iter.as_mut()?);
    if item.is_none() {
        *iter = None;
    }
    item
}

/// Passes over `n` items with `advance`, and lowers `n` to the number that were missing. `None` if
/// any were.
pub fn pass_over<I>(
    iter: &mut I,
    n: &mut usize,
    advance: impl Fn(&mut I, usize) -> usize,
) -> Option<()> {
    *n = advance(iter, *n);
    if *n == 0 { Some(()) } else { None }
}

/// The size hint of two iterators in a row.
pub fn add_hints(a: (usize, Option<usize>), b: (usize, Option<usize>)) -> (usize, Option<usize>) {
    (
        a.0.saturating_add(b.0),
        a.1.zip(b.1).and_then(|(a, b)| a.checked_add(b)),
    )
}

/// The size hint of an iterator that may have been dropped.
pub fn hint_of<I: Iterator>(iter: &Option<I>) -> (usize, Option<usize>) {
    iter.as_ref().map_or(exactly(0), I::size_hint)
}

impl<A: Iterator, B: Iterator<Item = A::Item>> Iterator for Chain<A, B> {
    type Item = A::Item;

    const __PROPERTIES: u32 =
        A::__PROPERTIES & B::__PROPERTIES & (FUSED | TRUSTED_LEN | SEALED | PURE);

    fn next(&mut self) -> Option<A::Item> {
        next_or_end(&mut self.0, A::next).or_else(|| B::next(self.1.as_mut()?))
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        add_hints(hint_of(&self.0), hint_of(&self.1))
    }
    fn __pull(&mut self) -> Option<A::Item> {
        next_or_end(&mut self.0, A::__pull).or_else(|| B::__pull(self.1.as_mut()?))
    }
    fn __advance(&mut self, mut n: usize) -> usize {
        next_or_end(&mut self.0, |a| pass_over(a, &mut n, A::__advance))
            .or_else(|| pass_over(self.1.as_mut()?, &mut n, B::__advance));
        n
    }
    fn nth(&mut self, mut n: usize) -> Option<A::Item> {
        next_or_end(&mut self.0, |a| {
            pass_over(a, &mut n, A::__advance).and_then(|()| A::next(a))
        })
        .or_else(|| B::nth(self.1.as_mut()?, n))
    }
    fn fold<C, F: Fn(C, A::Item) -> C>(self, init: C, mut f: F) -> C {
        let folded = self.0.map_or(init, |a| a.fold(init, &mut f));
        self.1.map_or(folded, |b| b.fold(folded, f))
    }
    fn count(self) -> usize {
        self.0.map_or(0, A::count) + self.1.map_or(0, B::count)
    }
    fn last(self) -> Option<A::Item> {
        let last_of_a = self.0.and_then(A::last);
        self.1.and_then(B::last).or(last_of_a)
    }
    fn find<P: Fn(&A::Item) -> bool>(&mut self, mut test: P) -> Option<A::Item> {
        next_or_end(&mut self.0, |a| A::find(a, &mut test))
            .or_else(|| B::find(self.1.as_mut()?, test))
    }
}

impl<A: DoubleEndedIterator, B: DoubleEndedIterator<Item = A::Item>> DoubleEndedIterator
    for Chain<A, B>
{
    fn next_back(&mut self) -> Option<A::Item> {
        next_or_end(&mut self.1, B::next_back).or_else(|| A::next_back(self.0.as_mut()?))
    }
    fn __pull_back(&mut self) -> Option<A::Item> {
        next_or_end(&mut self.1, B::__pull_back).or_else(|| A::__pull_back(self.0.as_mut()?))
    }
    fn __advance_back(&mut self, mut n: usize) -> usize {
        next_or_end(&mut self.1, |b| pass_over(b, &mut n, B::__advance_back))
            .or_else(|| pass_over(self.0.as_mut()?, &mut n, A::__advance_back));
        n
    }
    fn nth_back(&mut self, mut n: usize) -> Option<A::Item> {
        next_or_end(&mut self.1, |b| {
            pass_over(b, &mut n, B::__advance_back).and_then(|()| B::next_back(b))
        })
        .or_else(|| A::nth_back(self.0.as_mut()?, n))
    }
    fn rfold<C, F: Fn(C, A::Item) -> C>(self, init: C, mut f: F) -> C {
        let folded = self.1.map_or(init, |b| b.rfold(init, &mut f));
        self.0.map_or(folded, |a| a.rfold(folded, f))
    }
    fn rfind<P: Fn(&A::Item) -> bool>(&mut self, mut test: P) -> Option<A::Item> {
        next_or_end(&mut self.1, |b| B::rfind(b, &mut test))
            .or_else(|| A::rfind(self.0.as_mut()?, test))
    }
}
