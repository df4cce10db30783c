//! `Option` and its combinators. `irgen` relies on `None` being variant 0, and `Some` variant 1.

#[derive(Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Option<T> {
    None,
    Some(T),
}

impl<T: Clone> Clone for Option<T> {
    fn clone(&self) -> Option<T> {
        self.as_ref().cloned()
    }
    fn clone_from(&mut self, source: &Option<T>) {
        match (&mut *self, source) {
            (Some(target), Some(value)) => T::clone_from(target, value),
            _ => *self = Self::clone(source),
        }
    }
}

impl<T> Default for Option<T> {
    fn default() -> Option<T> {
        None
    }
}

impl<T> Option<T> {
    pub fn is_some(&self) -> bool {
        matches!(self, Some(_))
    }
    pub fn is_none(&self) -> bool {
        matches!(self, None)
    }
    pub fn is_some_and(self, f: impl Fn(T) -> bool) -> bool {
        self.map_or(false, f)
    }
    pub fn is_none_or(self, f: impl Fn(T) -> bool) -> bool {
        self.map_or(true, f)
    }
    pub fn as_ref(&self) -> Option<&T> {
        if let Some(value) = self {
            Some(value)
        } else {
            None
        }
    }
    pub fn as_mut(&mut self) -> Option<&mut T> {
        if let Some(value) = self {
            Some(value)
        } else {
            None
        }
    }
    pub fn as_deref(&self) -> Option<&T::Target>
    where
        T: Deref,
    {
        self.as_ref().map(T::deref)
    }
    pub fn as_deref_mut(&mut self) -> Option<&mut T::Target>
    where
        T: DerefMut,
    {
        self.as_mut().map(T::deref_mut)
    }
    pub fn as_slice(&self) -> &[T] {
        self.as_ref().map(slice_from_ref).unwrap_or_default()
    }
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        retype(self.as_slice())
    }
    pub fn unwrap(self) -> T {
        self.expect("called `Option::unwrap()` on a `None` value")
    }
    pub fn expect(self, message: &str) -> T {
        if let Some(value) = self {
            value
        } else {
            panic!("{message}")
        }
    }
    pub fn unwrap_or(self, default: T) -> T {
        if let Some(value) = self {
            value
        } else {
            default
        }
    }
    pub fn unwrap_or_else(self, f: impl Fn() -> T) -> T {
        if let Some(value) = self { value } else { f() }
    }
    pub fn unwrap_or_default(self) -> T
    where
        T: Default,
    {
        self.unwrap_or_else(T::default)
    }
    pub fn map<U, F: Fn(T) -> U>(self, f: F) -> Option<U> {
        Some(f(self?))
    }
    pub fn map_or<U, F: Fn(T) -> U>(self, default: U, f: F) -> U {
        if let Some(value) = self {
            f(value)
        } else {
            default
        }
    }
    pub fn map_or_else<U, D: Fn() -> U, F: Fn(T) -> U>(self, default: D, f: F) -> U {
        if let Some(value) = self {
            f(value)
        } else {
            default()
        }
    }
    pub fn and<U>(self, other: Option<U>) -> Option<U> {
        if self.is_some() { other } else { None }
    }
    pub fn and_then<U, F: Fn(T) -> Option<U>>(self, f: F) -> Option<U> {
        f(self?)
    }
    pub fn or(self, other: Option<T>) -> Option<T> {
        if self.is_some() { self } else { other }
    }
    pub fn or_else(self, f: impl Fn() -> Option<T>) -> Option<T> {
        if self.is_some() { self } else { f() }
    }
    pub fn xor(self, other: Option<T>) -> Option<T> {
        if self.is_some() == other.is_some() {
            None
        } else {
            self.or(other)
        }
    }
    pub fn zip<U>(self, other: Option<U>) -> Option<(T, U)> {
        Some((self?, other?))
    }
    pub fn ok_or<E>(self, error: E) -> Result<T, E> {
        if let Some(value) = self {
            Ok(value)
        } else {
            Err(error)
        }
    }
    pub fn ok_or_else<E, F: Fn() -> E>(self, error: F) -> Result<T, E> {
        self.ok_or(()).map_err(|()| error())
    }
    pub fn take(&mut self) -> Option<T> {
        replace(self, None)
    }
    pub fn replace(&mut self, value: T) -> Option<T> {
        replace(self, Some(value))
    }
    pub fn insert(&mut self, value: T) -> &mut T {
        *self = Some(value);
        self.as_mut().unwrap()
    }
    pub fn get_or_insert(&mut self, value: T) -> &mut T {
        self.get_or_insert_with(|| value)
    }
    pub fn iter(&self) -> option_Iter<T> {
        OptionIter(self.as_ref())
    }
    pub fn iter_mut(&mut self) -> option_IterMut<T> {
        OptionIter(self.as_mut())
    }

    pub fn unwrap_unchecked(self) -> T {
        self.unwrap()
    }
    pub fn get_or_insert_default(&mut self) -> &mut T
    where
        T: Default,
    {
        self.get_or_insert_with(T::default)
    }
    pub fn take_if<P: Fn(&mut T) -> bool>(&mut self, test: P) -> Option<T> {
        if self.as_mut().is_some_and(test) {
            self.take()
        } else {
            None
        }
    }
    pub fn inspect<F: Fn(&T)>(self, f: F) -> Option<T> {
        self.as_ref().map(f);
        self
    }

    pub fn filter(self, keep: impl Fn(&T) -> bool) -> Option<T> {
        let value = self?;
        if keep(&value) { Some(value) } else { None }
    }

    pub fn get_or_insert_with(&mut self, f: impl Fn() -> T) -> &mut T {
        if self.is_none() {
            *self = Some(f());
        }
        self.as_mut().unwrap()
    }
}

impl<T> Option<&T> {
    pub fn copied(self) -> Option<T> {
        Some(*self?)
    }
    pub fn cloned(self) -> Option<T>
    where
        T: Clone,
    {
        Some(T::clone(self?))
    }
}

impl<T> Option<&mut T> {
    pub fn cloned(self) -> Option<T>
    where
        T: Clone,
    {
        Some(T::clone(self?))
    }
    pub fn copied(self) -> Option<T> {
        Some(*self?)
    }
}

impl<T> Option<Option<T>> {
    pub fn flatten(self) -> Option<T> {
        self?
    }
}

impl<T, U> Option<(T, U)> {
    pub fn unzip(self) -> (Option<T>, Option<U>) {
        (self.map(|pair| pair.0), self.map(|pair| pair.1))
    }
}

impl<T, E> Option<Result<T, E>> {
    pub fn transpose(self) -> Result<Option<T>, E> {
        self.map_or(Ok(None), |result| result.map(Some))
    }
}

impl bool {
    pub fn then<T, F: Fn() -> T>(self, f: F) -> Option<T> {
        if self { Some(f()) } else { None }
    }
    pub fn then_some<T>(self, value: T) -> Option<T> {
        if self { Some(value) } else { None }
    }
}

impl<T> From<T> for Option<T> {
    fn from(value: T) -> Option<T> {
        Some(value)
    }
}

impl<T> From<&Option<T>> for Option<&T> {
    fn from(option: &Option<T>) -> Self {
        option.as_ref()
    }
}

impl<T> From<&mut Option<T>> for Option<&mut T> {
    fn from(option: &mut Option<T>) -> Self {
        option.as_mut()
    }
}

impl<T> IntoIterator for Option<T> {
    type Item = T;
    type IntoIter = option_IntoIter<T>;

    fn into_iter(self) -> option_IntoIter<T> {
        OptionIter(self)
    }
}

impl<T> IntoIterator for &Option<T> {
    type Item = &T;
    type IntoIter = option_Iter<T>;

    fn into_iter(self) -> option_Iter<T> {
        self.iter()
    }
}

impl<T> IntoIterator for &mut Option<T> {
    type Item = &mut T;
    type IntoIter = option_IterMut<T>;

    fn into_iter(self) -> option_IterMut<T> {
        self.iter_mut()
    }
}
