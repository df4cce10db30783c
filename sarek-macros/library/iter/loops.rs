//! The loops behind the provided methods of `Iterator`.

/// Gives a `for` loop the items of `__pull`.
pub struct Pulled<I>(I);

impl<I: Iterator> Iterator for Pulled<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.0.__pull()
    }
}

pub fn fold_in_loop<I: Iterator, B, F: Fn(B, I::Item) -> B>(iter: I, init: B, mut f: F) -> B {
    let mut folded = init;
    for item in iter {
        folded = f(folded, item);
    }
    folded
}

/// Folds the first `len` items of an iterator that has `FOLD_ACCESS`.
pub fn fold_by_index<I: Iterator, B, F: Fn(B, I::Item) -> B>(
    mut iter: I,
    len: usize,
    init: B,
    mut f: F,
) -> B {
    let mut folded = init;
    for index in 0..len {
        folded = f(folded, iter.__item_at(index));
    }
    folded
}

/// The first `Some` that `f` gives for an item.
pub fn search<I: Iterator, B, F: Fn(I::Item) -> Option<B>>(iter: I, mut f: F) -> Option<B> {
    for item in Pulled(iter) {
        if let Some(found) = f(item) {
            return Some(found);
        }
    }
    None
}

/// `__advance`, one item at a time.
pub fn advance_singly<I: Iterator>(mut iter: I, n: usize) -> usize {
    for passed in 0..n {
        if let Some(_) = iter.__pull() {
            continue;
        }
        return n - passed;
    }
    0
}

/// Whether `count` and `last` may pass over the items that `size_hint` promises with `__advance`.
/// That takes constant time where a release build on the host would fold the loop away.
pub fn can_jump<I: Iterator>() -> bool {
    is::<I>(PURE) || is::<I>(SEALED | TRUSTED_LEN)
}

/// Passes over all but `spared` of the items that `size_hint` promises, and returns their number.
fn jump<I: Iterator>(iter: &mut I, spared: usize) -> usize {
    let jumped = I::size_hint(iter).0.saturating_sub(spared);
    if jumped > 0 {
        I::__advance(iter, jumped);
    }
    jumped
}

pub fn count_by_jumping<I: Iterator>(mut iter: I) -> usize {
    let jumped = jump(&mut iter, 0);
    iter.fold(jumped, |count, _| count + 1)
}

pub fn last_by_jumping<I: Iterator>(mut iter: I) -> Option<I::Item> {
    jump(&mut iter, 1);
    iter.fold(None, |_, item| Some(item))
}

/// The size hint of `len` items.
pub fn exactly(len: usize) -> (usize, Option<usize>) {
    (len, Some(len))
}
