//! `Cycle`.

#[derive(Clone)]
pub struct Cycle<I> {
    first: I,
    iter: I,
}

impl<I: Iterator + Clone> Cycle<I> {
    fn next_or_restart(&mut self, next: impl Fn(&mut I) -> Option<I::Item>) -> Option<I::Item> {
        next(&mut self.iter).or_else(|| {
            self.iter = I::clone(&self.first);
            next(&mut self.iter)
        })
    }
}

impl<I: Iterator + Clone> Iterator for Cycle<I> {
    type Item = I::Item;

    const __PROPERTIES: u32 = I::__PROPERTIES & (SEALED | PURE) | FUSED;

    fn next(&mut self) -> Option<I::Item> {
        self.next_or_restart(I::next)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let (lower, upper) = self.first.size_hint();
        if lower > 0 {
            (usize::MAX, None)
        } else {
            (0, upper.filter(|upper| *upper == 0))
        }
    }

    fn __pull(&mut self) -> Option<I::Item> {
        self.next_or_restart(I::__pull)
    }

    fn __advance(&mut self, n: usize) -> usize {
        let mut missing = self.iter.__advance(n);
        while missing > 0 {
            self.iter = I::clone(&self.first);
            let round = missing - self.iter.__advance(missing);
            if round == 0 {
                break;
            }
            missing -= round;
            if is::<I>(PURE) {
                // Whole rounds end where this one did.
                missing %= round;
            }
        }
        missing
    }
}
