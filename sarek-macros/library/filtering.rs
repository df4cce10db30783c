//! The adapters whose closure decides how many items there are.

#[derive(Clone)]
pub struct Filter<I, P> {
    iter: I,
    keep: P,
}

impl<I: Iterator, P: Fn(&I::Item) -> bool> Iterator for Filter<I, P> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.iter.find(&mut self.keep)
    }
}

impl<I: DoubleEndedIterator, P: Fn(&I::Item) -> bool> DoubleEndedIterator for Filter<I, P> {
    fn next_back(&mut self) -> Option<I::Item> {
        Rev(&mut self.iter).find(&mut self.keep)
    }
}

#[derive(Clone)]
pub struct FilterMap<I, F> {
    iter: I,
    f: F,
}

impl<B, I: Iterator, F: Fn(I::Item) -> Option<B>> Iterator for FilterMap<I, F> {
    type Item = B;

    fn next(&mut self) -> Option<B> {
        self.iter.find_map(&mut self.f)
    }
}

impl<B, I: DoubleEndedIterator, F: Fn(I::Item) -> Option<B>> DoubleEndedIterator
    for FilterMap<I, F>
{
    fn next_back(&mut self) -> Option<B> {
        Rev(&mut self.iter).find_map(&mut self.f)
    }
}

#[derive(Clone)]
pub struct TakeWhile<I, P> {
    iter: I,
    keep: P,
    done: bool,
}

impl<I: Iterator, P: Fn(&I::Item) -> bool> Iterator for TakeWhile<I, P> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        if self.done {
            return None;
        }
        let item = self.iter.next()?;
        if (self.keep)(&item) {
            return Some(item);
        }
        self.done = true;
        None
    }
}

#[derive(Clone)]
pub struct SkipWhile<I, P> {
    iter: I,
    skip: P,
    done: bool,
}

impl<I: Iterator, P: Fn(&I::Item) -> bool> Iterator for SkipWhile<I, P> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.iter.find(|item| {
            self.done = self.done || !(self.skip)(item);
            self.done
        })
    }
}

/// What `flat_map` and `flatten` do to an item before they run through it.
trait Expand<T, U> {
    fn expand(&mut self, item: T) -> U;
}

#[derive(Clone)]
pub struct Identity;

impl<T> Expand<T, T> for Identity {
    fn expand(&mut self, item: T) -> T {
        item
    }
}

impl<T, U, F: Fn(T) -> U> Expand<T, U> for F {
    fn expand(&mut self, item: T) -> U {
        self(item)
    }
}

#[derive(Clone)]
pub struct FlatMap<I, F, U: IntoIterator> {
    iter: I,
    f: F,
    current: Option<U::IntoIter>,
}

impl<I: Iterator, F: Expand<I::Item, U>, U: IntoIterator> Iterator for FlatMap<I, F, U> {
    type Item = U::Item;

    fn next(&mut self) -> Option<U::Item> {
        loop {
            if let Some(current) = &mut self.current
                && let Some(item) = Iterator::next(current)
            {
                return Some(item);
            }
            self.current = None;
            self.current = Some(U::into_iter(F::expand(&mut self.f, self.iter.next()?)));
        }
    }
}
