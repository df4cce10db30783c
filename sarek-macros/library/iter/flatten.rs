//! `flat_map` and `flatten`, which share one type.

/// The items of each item of `I`, which come from iterators of type `U`. Only the derive uses
/// `Mapped`: std's `flat_map` is `Clone` only if its closure's result is.
#[derive(Clone)]
pub struct FlatMap<I, U, Mapped> {
    outer: Fuse<I>,
    front: Option<U>,
    back: Option<U>,
}

pub type iter_FlatMap<I, U: IntoIterator, F> = FlatMap<Map<I, F>, U::IntoIter, U>;
pub type iter_Flatten<I: Iterator> = FlatMap<I, <I::Item as IntoIterator>::IntoIter, ()>;

pub fn flattened<I, U, Mapped>(iter: I) -> FlatMap<I, U, Mapped> {
    FlatMap {
        outer: Fuse { iter, done: false },
        front: None,
        back: None,
    }
}

impl<I: Default, U> Default for FlatMap<I, U, ()> {
    fn default() -> FlatMap<I, U, ()> {
        flattened(I::default())
    }
}

/// The first `Some` that `next` gives for an inner iterator, from one end: for `near`, then for
/// each item of `next_outer`, and then for `far`.
fn next_inner<P: IntoIterator<IntoIter = U>, U: Iterator, T>(
    (near, far): (&mut Option<U>, &mut Option<U>),
    mut next_outer: impl Fn() -> Option<P>,
    mut next: impl Fn(&mut U) -> Option<T>,
) -> Option<T> {
    if is::<U>(ONE_SHOT) {
        loop {
            if let Some(item) = next(&mut P::into_iter(next_outer()?)) {
                return Some(item);
            }
        }
    }
    loop {
        if let Some(inner) = near
            && let Some(item) = next(inner)
        {
            return Some(item);
        }
        *near = None;
        if let Some(part) = next_outer() {
            *near = Some(P::into_iter(part));
        } else {
            return next_or_end(far, next);
        }
    }
}

/// Folds the inner iterators themselves, from one end.
fn fold_inner<I: Iterator<Item = P>, P: IntoIterator<IntoIter = U>, U, B>(
    (near, outer, far): (Option<U>, I, Option<U>),
    init: B,
    mut f: impl Fn(B, U) -> B,
) -> B {
    let folded = near.map_or(init, |inner| f(init, inner));
    let folded = outer.fold(folded, |folded, part| f(folded, P::into_iter(part)));
    far.map_or(folded, |inner| f(folded, inner))
}

impl<I: Iterator<Item = P>, P: IntoIterator<IntoIter = U>, U: Iterator, Mapped> Iterator
    for FlatMap<I, U, Mapped>
{
    type Item = U::Item;

    const __PROPERTIES: u32 = I::__PROPERTIES
        & (FUSED | U::__PROPERTIES & SEALED | if P::__LEN.is_some() { TRUSTED_LEN } else { 0 });

    fn next(&mut self) -> Option<U::Item> {
        next_inner(
            (&mut self.front, &mut self.back),
            || self.outer.next(),
            U::next,
        )
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (lower, upper) = self.outer.size_hint();
        let unopened = match P::__LEN {
            Some(0) if is::<U>(ONE_SHOT) => exactly(0),
            Some(len) => (
                lower.saturating_mul(len),
                upper.and_then(|upper| upper.checked_mul(len)),
            ),
            None if is::<U>(ONE_SHOT) => (0, upper),
            None => (0, upper.filter(|upper| lower == 0 && *upper == 0)),
        };
        add_hints(
            add_hints(hint_of(&self.front), hint_of(&self.back)),
            unopened,
        )
    }

    fn __pull(&mut self) -> Option<U::Item> {
        next_inner(
            (&mut self.front, &mut self.back),
            || self.outer.__pull(),
            U::__pull,
        )
    }

    fn __advance(&mut self, mut n: usize) -> usize {
        if n > 0 || !is::<U>(ONE_SHOT) {
            next_inner(
                (&mut self.front, &mut self.back),
                || self.outer.__pull(),
                |inner| pass_over(inner, &mut n, U::__advance),
            );
        }
        n
    }

    fn fold<B, F: Fn(B, U::Item) -> B>(self, init: B, mut f: F) -> B {
        fold_inner(
            (self.front, self.outer, self.back),
            init,
            |folded, inner: U| inner.fold(folded, &mut f),
        )
    }

    fn count(self) -> usize {
        fold_inner(
            (self.front, self.outer, self.back),
            0,
            |count: usize, inner: U| count + inner.count(),
        )
    }

    fn last(self) -> Option<U::Item> {
        fold_inner(
            (self.front, self.outer, self.back),
            None,
            |last, inner: U| inner.last().or(last),
        )
    }
}

impl<
    I: DoubleEndedIterator<Item = P>,
    P: IntoIterator<IntoIter = U>,
    U: DoubleEndedIterator,
    Mapped,
> DoubleEndedIterator for FlatMap<I, U, Mapped>
{
    fn next_back(&mut self) -> Option<U::Item> {
        next_inner(
            (&mut self.back, &mut self.front),
            || self.outer.next_back(),
            U::next_back,
        )
    }

    fn __pull_back(&mut self) -> Option<U::Item> {
        next_inner(
            (&mut self.back, &mut self.front),
            || self.outer.__pull_back(),
            U::__pull_back,
        )
    }

    fn __advance_back(&mut self, mut n: usize) -> usize {
        if n > 0 || !is::<U>(ONE_SHOT) {
            next_inner(
                (&mut self.back, &mut self.front),
                || self.outer.__pull_back(),
                |inner| pass_over(inner, &mut n, U::__advance_back),
            );
        }
        n
    }

    fn rfold<B, F: Fn(B, U::Item) -> B>(self, init: B, mut f: F) -> B {
        fold_inner(
            (self.back, Rev(self.outer), self.front),
            init,
            |folded, inner: U| inner.rfold(folded, &mut f),
        )
    }
}
