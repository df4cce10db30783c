//! `Result` and its combinators. `irgen` relies on `Ok` being variant 0, and `Err` variant 1.

#[derive(Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Result<T, E> {
    Ok(T),
    Err(E),
}

impl<T: Clone, E: Clone> Clone for Result<T, E> {
    fn clone(&self) -> Result<T, E> {
        self.as_ref().map(T::clone).map_err(E::clone)
    }
    fn clone_from(&mut self, source: &Result<T, E>) {
        match (&mut *self, source) {
            (Ok(target), Ok(value)) => T::clone_from(target, value),
            (Err(target), Err(error)) => E::clone_from(target, error),
            _ => *self = Self::clone(source),
        }
    }
}

impl<T, E> Result<T, E> {
    pub fn as_ref(&self) -> Result<&T, &E> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(error),
        }
    }
    pub fn as_mut(&mut self) -> Result<&mut T, &mut E> {
        retype(self.as_ref())
    }
    pub fn as_deref(&self) -> Result<&T::Target, &E>
    where
        T: Deref,
    {
        self.as_ref().map(T::deref)
    }
    pub fn as_deref_mut(&mut self) -> Result<&mut T::Target, &mut E>
    where
        T: DerefMut,
    {
        self.as_mut().map(T::deref_mut)
    }
    pub fn is_ok(&self) -> bool {
        matches!(self, Ok(_))
    }
    pub fn is_err(&self) -> bool {
        matches!(self, Err(_))
    }
    pub fn is_ok_and(self, f: impl Fn(T) -> bool) -> bool {
        self.ok().is_some_and(f)
    }
    pub fn is_err_and(self, f: impl Fn(E) -> bool) -> bool {
        self.err().is_some_and(f)
    }
    pub fn ok(self) -> Option<T> {
        if let Ok(value) = self {
            Some(value)
        } else {
            None
        }
    }
    pub fn err(self) -> Option<E> {
        if let Err(error) = self {
            Some(error)
        } else {
            None
        }
    }
    pub fn unwrap(self) -> T {
        self.expect("called `Result::unwrap()` on an `Err` value")
    }
    pub fn expect(self, message: &str) -> T {
        self.unwrap_or_else(|error| panic!("{message}: {error:?}"))
    }
    pub fn unwrap_err(self) -> E {
        self.expect_err("called `Result::unwrap_err()` on an `Ok` value")
    }
    pub fn expect_err(self, message: &str) -> E {
        self.map_or_else(Ok, Err).expect(message)
    }
    pub fn unwrap_or(self, default: T) -> T {
        self.unwrap_or_else(|_| default)
    }
    pub fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.unwrap_or_else(|_| T::default())
    }
    pub fn map<U, F: Fn(T) -> U>(self, f: F) -> Result<U, E> {
        Ok(f(self?))
    }
    pub fn map_or<U, F: Fn(T) -> U>(self, default: U, f: F) -> U {
        self.ok().map_or(default, f)
    }
    pub fn map_or_else<U, D: Fn(E) -> U, F: Fn(T) -> U>(self, default: D, f: F) -> U {
        self.map(f).unwrap_or_else(default)
    }
    pub fn and<U>(self, other: Result<U, E>) -> Result<U, E> {
        self.and_then(|_| other)
    }
    pub fn or<F>(self, other: Result<T, F>) -> Result<T, F> {
        self.or_else(|_| other)
    }
    pub fn or_else<F, O: Fn(E) -> Result<T, F>>(self, f: O) -> Result<T, F> {
        self.map_or_else(f, Ok)
    }
    pub fn and_then<U, F: Fn(T) -> Result<U, E>>(self, f: F) -> Result<U, E> {
        f(self?)
    }
    pub fn unwrap_unchecked(self) -> T {
        self.ok()
            .expect("called `Result::unwrap_unchecked()` on an `Err` value")
    }
    pub fn unwrap_err_unchecked(self) -> E {
        self.err()
            .expect("called `Result::unwrap_err_unchecked()` on an `Ok` value")
    }
    pub fn inspect<F: Fn(&T)>(self, f: F) -> Result<T, E> {
        self.as_ref().map(f);
        self
    }
    pub fn inspect_err<F: Fn(&E)>(self, f: F) -> Result<T, E> {
        self.as_ref().map_err(f);
        self
    }
    pub fn iter(&self) -> result_Iter<T> {
        OptionIter(self.as_ref().ok())
    }
    pub fn iter_mut(&mut self) -> result_IterMut<T> {
        OptionIter(self.as_mut().ok())
    }

    pub fn unwrap_or_else(self, f: impl Fn(E) -> T) -> T {
        match self {
            Ok(value) => value,
            Err(error) => f(error),
        }
    }

    pub fn map_err<F, O: Fn(E) -> F>(self, f: O) -> Result<T, F> {
        match self {
            Ok(value) => Ok(value),
            Err(error) => Err(f(error)),
        }
    }
}

impl<T, E> Result<&T, E> {
    pub fn copied(self) -> Result<T, E> {
        self.map(|value| *value)
    }
    pub fn cloned(self) -> Result<T, E>
    where
        T: Clone,
    {
        self.map(T::clone)
    }
}

impl<T, E> Result<&mut T, E> {
    pub fn copied(self) -> Result<T, E> {
        self.map(|value| *value)
    }
    pub fn cloned(self) -> Result<T, E>
    where
        T: Clone,
    {
        self.map(|value| T::clone(value))
    }
}

impl<T, E> Result<Option<T>, E> {
    pub fn transpose(self) -> Option<Result<T, E>> {
        self.map_or_else(|error| Some(Err(error)), |value| value.map(Ok))
    }
}

impl<T, E> Result<Result<T, E>, E> {
    pub fn flatten(self) -> Result<T, E> {
        self?
    }
}

impl<T, E> IntoIterator for Result<T, E> {
    type Item = T;
    type IntoIter = result_IntoIter<T>;

    fn into_iter(self) -> result_IntoIter<T> {
        OptionIter(self.ok())
    }
}

impl<T, E> IntoIterator for &Result<T, E> {
    type Item = &T;
    type IntoIter = result_Iter<T>;

    fn into_iter(self) -> result_Iter<T> {
        self.iter()
    }
}

impl<T, E> IntoIterator for &mut Result<T, E> {
    type Item = &mut T;
    type IntoIter = result_IterMut<T>;

    fn into_iter(self) -> result_IterMut<T> {
        self.iter_mut()
    }
}

/// What `try_fold`'s closure may return.
trait Try {
    type Output;
    fn from_output(output: Self::Output) -> Self;
    fn output(self) -> Option<Self::Output>;
}

impl<T> Try for Option<T> {
    type Output = T;

    fn from_output(output: T) -> Option<T> {
        Some(output)
    }
    fn output(self) -> Option<T> {
        self
    }
}

impl<T, E> Try for Result<T, E> {
    type Output = T;

    fn from_output(output: T) -> Result<T, E> {
        Ok(output)
    }
    fn output(self) -> Option<T> {
        self.ok()
    }
}
