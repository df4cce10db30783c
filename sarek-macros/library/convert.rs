//! `From` and `Into` for lossless conversions, and `TryFrom` and `TryInto` for integers.

pub trait From<T> {
    fn from(value: T) -> Self;
}

pub trait Into<T> {
    fn into(self) -> T;
}

pub fn identity<T>(value: T) -> T {
    value
}

trait Widens<T>: Primitive {}

/// Another integer type, which has no `From<T>`.
trait Narrows<T>: Integer {}

impl<T> From<T> for T {
    fn from(value: T) -> T {
        value
    }
}

impl<T: Primitive, U: Widens<T>> From<T> for U {
    fn from(value: T) -> U {
        value as U
    }
}

impl<T, U: From<T>> Into<U> for T {
    fn into(self) -> U {
        U::from(self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TryFromIntError(());

#[derive(Clone, Copy, Debug)]
pub struct TryFromSliceError(());

pub trait TryFrom<T> {
    type Error;
    fn try_from(value: T) -> Result<Self, Self::Error>;
}

pub trait TryInto<T> {
    type Error;
    fn try_into(self) -> Result<T, Self::Error>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Infallible {}

impl From<Infallible> for TryFromIntError {
    fn from(never: Infallible) -> TryFromIntError {
        match never {}
    }
}

impl<T, U: From<T>> TryFrom<T> for U {
    type Error = Infallible;

    fn try_from(value: T) -> Result<U, Infallible> {
        Ok(U::from(value))
    }
}

impl<T: Integer, U: Narrows<T>> TryFrom<T> for U {
    type Error = TryFromIntError;

    fn try_from(value: T) -> Result<U, TryFromIntError> {
        narrowed(value)
    }
}

pub fn narrowed<T: Integer, U: Integer>(value: T) -> Result<U, TryFromIntError> {
    let converted = value as U;
    if converted as T == value && (converted < 0) == (value < 0) {
        Ok(converted)
    } else {
        Err(TryFromIntError(()))
    }
}

impl<T: Integer> TryFrom<T> for bool {
    type Error = TryFromIntError;

    fn try_from(value: T) -> Result<bool, TryFromIntError> {
        (value >> 1 == 0)
            .then_some(value == 1)
            .ok_or(TryFromIntError(()))
    }
}

impl<T: Copy, const N: usize> TryFrom<&mut [T]> for [T; N] {
    type Error = TryFromSliceError;

    fn try_from(slice: &mut [T]) -> Result<[T; N], TryFromSliceError> {
        <[T; N] as TryFrom<&[T]>>::try_from(slice)
    }
}

impl<T: Copy, const N: usize> TryFrom<&[T]> for [T; N] {
    type Error = TryFromSliceError;

    fn try_from(slice: &[T]) -> Result<[T; N], TryFromSliceError> {
        if slice.len() == N {
            Ok(from_fn(|i| *element(slice, i)))
        } else {
            Err(TryFromSliceError(()))
        }
    }
}

impl<T, const N: usize> TryFrom<&[T]> for &[T; N] {
    type Error = TryFromSliceError;

    fn try_from(slice: &[T]) -> Result<&[T; N], TryFromSliceError> {
        slice.as_array().ok_or(TryFromSliceError(()))
    }
}

impl<T, const N: usize> TryFrom<&mut [T]> for &mut [T; N] {
    type Error = TryFromSliceError;

    fn try_from(slice: &mut [T]) -> Result<&mut [T; N], TryFromSliceError> {
        slice.as_mut_array().ok_or(TryFromSliceError(()))
    }
}

impl<T, U: TryFrom<T>> TryInto<U> for T {
    type Error = U::Error;

    fn try_into(self) -> Result<U, U::Error> {
        U::try_from(self)
    }
}

impl<T> From<[T; 2]> for (T, T) {
    fn from([a, b]: [T; 2]) -> Self {
        (a, b)
    }
}

impl<T> From<(T, T)> for [T; 2] {
    fn from((a, b): (T, T)) -> Self {
        [a, b]
    }
}

impl<T> From<[T; 3]> for (T, T, T) {
    fn from([a, b, c]: [T; 3]) -> Self {
        (a, b, c)
    }
}

impl<T> From<(T, T, T)> for [T; 3] {
    fn from((a, b, c): (T, T, T)) -> Self {
        [a, b, c]
    }
}

impl<T> From<[T; 4]> for (T, T, T, T) {
    fn from([a, b, c, d]: [T; 4]) -> Self {
        (a, b, c, d)
    }
}

impl<T> From<(T, T, T, T)> for [T; 4] {
    fn from((a, b, c, d): (T, T, T, T)) -> Self {
        [a, b, c, d]
    }
}
