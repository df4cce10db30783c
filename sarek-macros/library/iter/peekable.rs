//! `Peekable`.

pub struct Peekable<I: Iterator> {
    iter: I,
    /// What `iter` has given ahead of time, which may be its end.
    peeked: Option<Option<I::Item>>,
}

impl<I: Iterator + Clone> Clone for Peekable<I>
where
    I::Item: Clone,
{
    fn clone(&self) -> Peekable<I> {
        Peekable {
            iter: I::clone(&self.iter),
            peeked: Clone::clone(&self.peeked),
        }
    }
}

impl<I: Iterator> Peekable<I> {
    pub fn peek(&mut self) -> Option<&I::Item> {
        self.peeked.get_or_insert_with(|| self.iter.next()).as_ref()
    }
    pub fn peek_mut(&mut self) -> Option<&mut I::Item> {
        retype(self.peek())
    }
    pub fn next_if_eq<T: ?Sized>(&mut self, expected: &T) -> Option<I::Item>
    where
        I::Item: PartialEq<T>,
    {
        self.next_if(|item| *item == *expected)
    }
    pub fn next_if_map<R>(&mut self, f: impl Fn(I::Item) -> Result<R, I::Item>) -> Option<R> {
        let outcome = Self::next(self).map(f).transpose();
        self.peeked = match outcome {
            Ok(Some(mapped)) => return Some(mapped),
            Ok(None) => Some(None),
            Err(item) => Some(Some(item)),
        };
        None
    }
    pub fn next_if_map_mut<R>(&mut self, f: impl Fn(&mut I::Item) -> Option<R>) -> Option<R> {
        self.next_if_map(|mut item| f(&mut item).ok_or(item))
    }
    pub fn next_if(&mut self, wanted: impl Fn(&I::Item) -> bool) -> Option<I::Item> {
        if wanted(self.peek()?) {
            self.peeked.take()?
        } else {
            None
        }
    }
}

impl<I: Iterator> Iterator for Peekable<I> {
    type Item = I::Item;

    const __PROPERTIES: u32 = I::__PROPERTIES & (FUSED | TRUSTED_LEN | SEALED);

    fn next(&mut self) -> Option<I::Item> {
        self.peeked.take().unwrap_or_else(|| self.iter.next())
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        match self.peeked {
            Some(None) => exactly(0),
            _ => add_hints(
                exactly(self.peeked.is_some() as usize),
                self.iter.size_hint(),
            ),
        }
    }
    fn __pull(&mut self) -> Option<I::Item> {
        self.peeked.take().unwrap_or_else(|| self.iter.__pull())
    }
    fn nth(&mut self, mut n: usize) -> Option<I::Item> {
        if let Some(peeked) = self.peeked.take() {
            if n == 0 || peeked.is_none() {
                return peeked;
            }
            n -= 1;
        }
        self.iter.nth(n)
    }
    fn fold<B, F: Fn(B, I::Item) -> B>(self, init: B, mut f: F) -> B {
        let folded = match self.peeked {
            Some(None) => return init,
            Some(Some(first)) => f(init, first),
            None => init,
        };
        self.iter.fold(folded, f)
    }
    fn count(self) -> usize {
        match self.peeked {
            Some(None) => 0,
            _ => self.peeked.is_some() as usize + self.iter.count(),
        }
    }
    fn last(self) -> Option<I::Item> {
        match self.peeked {
            Some(None) => None,
            _ => self.iter.last().or(self.peeked.flatten()),
        }
    }
}

impl<I: DoubleEndedIterator> Peekable<I> {
    /// What `next_back` gives, or else the peeked item, which leaves the end in its place.
    fn next_from_back(&mut self, next_back: impl Fn(&mut I) -> Option<I::Item>) -> Option<I::Item> {
        if let Some(None) = self.peeked {
            return None;
        }
        next_back(&mut self.iter).or_else(|| self.peeked.as_mut()?.take())
    }

    /// Ends a search from the back that gave `outcome`. `iter` is asked again after that.
    fn end_search<R>(&mut self, outcome: R) -> R {
        if let Some(None) = self.peeked {
            self.peeked = None;
        }
        outcome
    }
}

impl<I: DoubleEndedIterator> DoubleEndedIterator for Peekable<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.next_from_back(I::next_back)
    }
    fn __pull_back(&mut self) -> Option<I::Item> {
        self.next_from_back(I::__pull_back)
            .or_else(|| self.end_search(None))
    }
    fn rfind<P: Fn(&I::Item) -> bool>(&mut self, test: P) -> Option<I::Item> {
        let found = Pulled(Rev(&mut *self)).find(test);
        self.end_search(found)
    }
    fn try_rfold<B, F: Fn(B, I::Item) -> R, R: Try<Output = B>>(&mut self, init: B, f: F) -> R {
        let folded = Rev(&mut *self).try_fold(init, f);
        self.end_search(folded)
    }
    fn rfold<B, F: Fn(B, I::Item) -> B>(self, init: B, mut f: F) -> B {
        if let Some(None) = self.peeked {
            return init;
        }
        let folded = self.iter.rfold(init, &mut f);
        self.peeked
            .flatten()
            .map_or(folded, |first| f(folded, first))
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Peekable<I> {}
