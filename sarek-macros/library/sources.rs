//! The iterators that make their own items.

#[derive(Clone)]
pub struct Repeat<T>(T);

pub fn repeat<T: Clone>(item: T) -> Repeat<T> {
    Repeat(item)
}

impl<T: Clone> Iterator for Repeat<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        Some(T::clone(&self.0))
    }
}

#[derive(Clone)]
pub struct FromFn<F>(F);

/// `iter::from_fn`, since the arrays' has that name here.
pub fn iter_from_fn<T, F: Fn() -> Option<T>>(f: F) -> FromFn<F> {
    FromFn(f)
}

impl<T, F: Fn() -> Option<T>> Iterator for FromFn<F> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        (self.0)()
    }
}

#[derive(Clone)]
pub struct Successors<T, F> {
    next: Option<T>,
    f: F,
}

pub fn successors<T, F: Fn(&T) -> Option<T>>(first: Option<T>, f: F) -> Successors<T, F> {
    Successors { next: first, f }
}

impl<T, F: Fn(&T) -> Option<T>> Iterator for Successors<T, F> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        let item = self.next?;
        self.next = (self.f)(&item);
        Some(item)
    }
}
