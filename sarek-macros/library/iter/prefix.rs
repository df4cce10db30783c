//! The adapters whose closure decides where the items start or end, such as `TakeWhile` and
//! `SkipWhile`.

#[derive(Clone)]
pub struct TakeWhile<I, P> {
    iter: I,
    keep: P,
    done: bool,
}

impl<I: Iterator, P: Fn(&I::Item) -> bool> TakeWhile<I, P> {
    fn next_kept(&mut self, next: impl Fn(&mut I) -> Option<I::Item>) -> Option<I::Item> {
        if self.done {
            return None;
        }
        let item = next(&mut self.iter)?;
        if (self.keep)(&item) {
            return Some(item);
        }
        self.done = true;
        None
    }
}

impl<I: Iterator, P: Fn(&I::Item) -> bool> Iterator for TakeWhile<I, P> {
    type Item = I::Item;

    const __PROPERTIES: u32 = I::__PROPERTIES & (FUSED | SEALED);

    fn next(&mut self) -> Option<I::Item> {
        self.next_kept(I::next)
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        (
            0,
            if self.done {
                Some(0)
            } else {
                self.iter.size_hint().1
            },
        )
    }
    fn __pull(&mut self) -> Option<I::Item> {
        self.next_kept(I::__pull)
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

    const __PROPERTIES: u32 = I::__PROPERTIES & (FUSED | SEALED);

    fn next(&mut self) -> Option<I::Item> {
        self.iter.find(|item| {
            self.done = self.done || !(self.skip)(item);
            self.done
        })
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, self.iter.size_hint().1)
    }
    fn __pull(&mut self) -> Option<I::Item> {
        if self.done {
            self.iter.__pull()
        } else {
            Self::next(self)
        }
    }
    fn fold<B, F: Fn(B, I::Item) -> B>(mut self, mut init: B, mut f: F) -> B {
        if !self.done {
            let Some(first) = self.next() else {
                return init;
            };
            init = f(init, first);
        }
        self.iter.fold(init, f)
    }
}

#[derive(Clone)]
pub struct MapWhile<I, F> {
    iter: I,
    f: F,
}

impl<B, I: Iterator, F: Fn(I::Item) -> Option<B>> Iterator for MapWhile<I, F> {
    type Item = B;

    const __PROPERTIES: u32 = I::__PROPERTIES & SEALED;

    fn next(&mut self) -> Option<B> {
        (self.f)(self.iter.next()?)
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, self.iter.size_hint().1)
    }
    fn __pull(&mut self) -> Option<B> {
        (self.f)(self.iter.__pull()?)
    }
}

#[derive(Clone)]
pub struct Scan<I, S, F> {
    iter: I,
    state: S,
    f: F,
}

impl<B, I: Iterator, S, F: Fn(&mut S, I::Item) -> Option<B>> Iterator for Scan<I, S, F> {
    type Item = B;

    const __PROPERTIES: u32 = I::__PROPERTIES & SEALED;

    fn next(&mut self) -> Option<B> {
        let item = self.iter.next()?;
        (self.f)(&mut self.state, item)
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, self.iter.size_hint().1)
    }
    fn __pull(&mut self) -> Option<B> {
        let item = self.iter.__pull()?;
        (self.f)(&mut self.state, item)
    }
}
