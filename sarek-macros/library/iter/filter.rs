//! `Filter` and `FilterMap`.

#[derive(Clone)]
pub struct Filter<I, P> {
    iter: I,
    keep: P,
}

impl<I: Iterator, P: Fn(&I::Item) -> bool> Iterator for Filter<I, P> {
    type Item = I::Item;

    const __PROPERTIES: u32 = I::__PROPERTIES & (FUSED | ONE_SHOT | SEALED);

    fn next(&mut self) -> Option<I::Item> {
        self.iter.find(&mut self.keep)
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, self.iter.size_hint().1)
    }
    fn __pull(&mut self) -> Option<I::Item> {
        Pulled(&mut self.iter).find(&mut self.keep)
    }
    fn fold<B, F: Fn(B, I::Item) -> B>(self, init: B, mut f: F) -> B {
        let mut keep = self.keep;
        self.iter.fold(
            init,
            |folded, item| if keep(&item) { f(folded, item) } else { folded },
        )
    }
}

impl<I: DoubleEndedIterator, P: Fn(&I::Item) -> bool> DoubleEndedIterator for Filter<I, P> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.iter.rfind(&mut self.keep)
    }
    fn __pull_back(&mut self) -> Option<I::Item> {
        Pulled(Rev(&mut self.iter)).find(&mut self.keep)
    }
    fn rfold<B, F: Fn(B, I::Item) -> B>(self, init: B, f: F) -> B {
        Rev(self.iter).filter(self.keep).fold(init, f)
    }
}

#[derive(Clone)]
pub struct FilterMap<I, F> {
    iter: I,
    f: F,
}

impl<B, I: Iterator, F: Fn(I::Item) -> Option<B>> Iterator for FilterMap<I, F> {
    type Item = B;

    const __PROPERTIES: u32 = I::__PROPERTIES & (FUSED | ONE_SHOT | SEALED);

    fn next(&mut self) -> Option<B> {
        self.iter.find_map(&mut self.f)
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, self.iter.size_hint().1)
    }
    fn __pull(&mut self) -> Option<B> {
        search(&mut self.iter, &mut self.f)
    }
    fn fold<A, G: Fn(A, B) -> A>(self, init: A, mut g: G) -> A {
        let mut f = self.f;
        self.iter.fold(init, |folded, item| {
            if let Some(kept) = f(item) {
                g(folded, kept)
            } else {
                folded
            }
        })
    }
}

impl<B, I: DoubleEndedIterator, F: Fn(I::Item) -> Option<B>> DoubleEndedIterator
    for FilterMap<I, F>
{
    fn next_back(&mut self) -> Option<B> {
        search(Rev(&mut self.iter), &mut self.f)
    }
    fn rfold<A, G: Fn(A, B) -> A>(self, init: A, g: G) -> A {
        Rev(self.iter).filter_map(self.f).fold(init, g)
    }
}
