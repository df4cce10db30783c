//! `FromIterator` and `Extend`, and folds that stop at the first `None` or `Err`.

pub trait FromIterator<A> {
    fn from_iter<I: IntoIterator<Item = A>>(iter: I) -> Self;
}

pub trait Extend<A> {
    fn extend<I: IntoIterator<Item = A>>(&mut self, iter: I);
    fn __extend_one(&mut self, item: A) {
        Self::extend(self, Some(item))
    }
}

impl FromIterator<()> for () {
    fn from_iter<I: IntoIterator<Item = ()>>(iter: I) {
        I::into_iter(iter).for_each(drop)
    }
}

impl Extend<()> for () {
    fn extend<I: IntoIterator<Item = ()>>(&mut self, iter: I) {
        I::into_iter(iter).for_each(drop)
    }
}

impl<A, B, FromA: Default + Extend<A>, FromB: Default + Extend<B>> FromIterator<(A, B)>
    for (FromA, FromB)
{
    fn from_iter<I: IntoIterator<Item = (A, B)>>(iter: I) -> Self {
        let mut both = (FromA::default(), FromB::default());
        <Self as Extend<(A, B)>>::extend(&mut both, iter);
        both
    }
}

impl<A, B, FromA: Extend<A>, FromB: Extend<B>> Extend<(A, B)> for (FromA, FromB) {
    fn extend<I: IntoIterator<Item = (A, B)>>(&mut self, iter: I) {
        I::into_iter(iter).for_each(|pair| <Self as Extend<(A, B)>>::__extend_one(self, pair))
    }
    fn __extend_one(&mut self, (a, b): (A, B)) {
        FromA::__extend_one(&mut self.0, a);
        FromB::__extend_one(&mut self.1, b);
    }
}

/// Gives what each item of `iter` holds, and `None` for an item that holds nothing, which it keeps.
struct UntilFailure<I: Iterator> {
    iter: I,
    failure: &mut Option<I::Item>,
}

impl<R: Try, I: Iterator<Item = R>> Iterator for UntilFailure<I> {
    type Item = R::Output;

    fn next(&mut self) -> Option<R::Output> {
        let item = self.iter.__pull()?;
        let output = R::output(item);
        if output.is_none() {
            *self.failure = Some(item);
        }
        output
    }
    fn size_hint(&self) -> (usize, Option<usize>) {
        if self.failure.is_some() {
            exactly(0)
        } else {
            (0, self.iter.size_hint().1)
        }
    }
}

/// What `consume` makes of the items' contents, or the item that stopped it.
fn until_failure<I: Iterator, T>(
    iter: I,
    consume: impl Fn(UntilFailure<I>) -> T,
) -> Result<T, I::Item> {
    let mut failure = None;
    let value = consume(UntilFailure {
        iter,
        failure: &mut failure,
    });
    failure.map_or(Ok(value), Err)
}

/// The error of the `Result` that stopped a fold.
fn error_of<T, E>(failure: Result<T, E>) -> E {
    failure.err().unwrap()
}

impl<A, T: FromIterator<A>> FromIterator<Option<A>> for Option<T> {
    fn from_iter<I: IntoIterator<Item = Option<A>>>(iter: I) -> Self {
        until_failure(I::into_iter(iter), |items| T::from_iter(items)).ok()
    }
}

impl<A, E, T: FromIterator<A>> FromIterator<Result<A, E>> for Result<T, E> {
    fn from_iter<I: IntoIterator<Item = Result<A, E>>>(iter: I) -> Self {
        until_failure(I::into_iter(iter), |items| T::from_iter(items)).map_err(error_of)
    }
}

impl<A, T: Sum<A>> Sum<Option<A>> for Option<T> {
    fn sum<I: Iterator<Item = Option<A>>>(iter: I) -> Self {
        until_failure(iter, |items| T::sum(items)).ok()
    }
}

impl<A, E, T: Sum<A>> Sum<Result<A, E>> for Result<T, E> {
    fn sum<I: Iterator<Item = Result<A, E>>>(iter: I) -> Self {
        until_failure(iter, |items| T::sum(items)).map_err(error_of)
    }
}

impl<A, T: Product<A>> Product<Option<A>> for Option<T> {
    fn product<I: Iterator<Item = Option<A>>>(iter: I) -> Self {
        until_failure(iter, |items| T::product(items)).ok()
    }
}

impl<A, E, T: Product<A>> Product<Result<A, E>> for Result<T, E> {
    fn product<I: Iterator<Item = Result<A, E>>>(iter: I) -> Self {
        until_failure(iter, |items| T::product(items)).map_err(error_of)
    }
}
