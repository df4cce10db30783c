//! The iterators that make their own items, such as `repeat`, `from_fn` and `successors`.

#[derive(Clone)]
pub struct Repeat<T>(T);

pub fn repeat<T: Clone>(item: T) -> Repeat<T> {
    Repeat(item)
}

impl<T: Clone> Iterator for Repeat<T> {
    type Item = T;

    const __PROPERTIES: u32 = FUSED | TRUSTED_LEN | if T::__IS_TRIVIAL { SEALED | PURE } else { 0 };

    fn next(&mut self) -> Option<T> {
        Some(T::clone(&self.0))
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        (usize::MAX, None)
    }
    fn __advance(&mut self, _: usize) -> usize {
        0
    }
    fn count(self) -> usize {
        panic!("iterator is infinite")
    }
    fn last(self) -> Option<T> {
        panic!("iterator is infinite")
    }
}

impl<T: Clone> DoubleEndedIterator for Repeat<T> {
    fn next_back(&mut self) -> Option<T> {
        Self::next(self)
    }
    fn __advance_back(&mut self, _: usize) -> usize {
        0
    }
}

#[derive(Clone, Copy)]
pub struct RepeatWith<F>(F);

pub fn repeat_with<T, F: Fn() -> T>(f: F) -> RepeatWith<F> {
    RepeatWith(f)
}

impl<T, F: Fn() -> T> Iterator for RepeatWith<F> {
    type Item = T;

    const __PROPERTIES: u32 = FUSED | TRUSTED_LEN | SEALED;

    fn next(&mut self) -> Option<T> {
        Some((self.0)())
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        (usize::MAX, None)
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

    const __PROPERTIES: u32 = SEALED;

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

    const __PROPERTIES: u32 = FUSED | SEALED;

    fn next(&mut self) -> Option<T> {
        let item = self.next?;
        self.next = (self.f)(&item);
        Some(item)
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.next.is_some() {
            (1, None)
        } else {
            exactly(0)
        }
    }
}

pub struct RepeatN<T> {
    item: T,
    count: usize,
}

pub fn repeat_n<T: Clone>(item: T, count: usize) -> RepeatN<T> {
    RepeatN { item, count }
}

impl<T: Clone> Clone for RepeatN<T> {
    fn clone(&self) -> Self {
        if self.count == 0 {
            *self
        } else {
            repeat_n(T::clone(&self.item), self.count)
        }
    }
}

impl<T: Clone> Iterator for RepeatN<T> {
    type Item = T;

    const __PROPERTIES: u32 = FUSED | TRUSTED_LEN | if T::__IS_TRIVIAL { SEALED | PURE } else { 0 };

    /// The last item is the original.
    fn next(&mut self) -> Option<T> {
        self.count = self.count.checked_sub(1)?;
        Some(if self.count > 0 {
            T::clone(&self.item)
        } else {
            self.item
        })
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        exactly(self.count)
    }
    fn __advance(&mut self, n: usize) -> usize {
        let passed = n.min(self.count);
        self.count -= passed;
        n - passed
    }
    fn count(self) -> usize {
        self.count
    }
    fn last(self) -> Option<T> {
        (self.count > 0).then_some(self.item)
    }
}

impl<T: Clone> DoubleEndedIterator for RepeatN<T> {
    fn next_back(&mut self) -> Option<T> {
        Self::next(self)
    }
    fn __advance_back(&mut self, n: usize) -> usize {
        Self::__advance(self, n)
    }
}

impl<T: Clone> ExactSizeIterator for RepeatN<T> {}

#[derive(Clone)]
pub struct OnceWith<F>(Option<F>);

pub fn once_with<T, F: Fn() -> T>(make: F) -> OnceWith<F> {
    OnceWith(Some(make))
}

impl<T, F: Fn() -> T> Iterator for OnceWith<F> {
    type Item = T;

    const __PROPERTIES: u32 = FUSED | TRUSTED_LEN | ONE_SHOT | SEALED;

    fn next(&mut self) -> Option<T> {
        let mut make = self.0.take()?;
        Some(make())
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        exactly(self.0.is_some() as usize)
    }
}

impl<T, F: Fn() -> T> DoubleEndedIterator for OnceWith<F> {
    fn next_back(&mut self) -> Option<T> {
        Self::next(self)
    }
}

impl<T, F: Fn() -> T> ExactSizeIterator for OnceWith<F> {}
