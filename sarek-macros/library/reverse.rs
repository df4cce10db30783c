//! `cmp::Reverse`.

#[derive(Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Reverse<T>(pub T);

impl<T: Clone> Clone for Reverse<T> {
    fn clone(&self) -> Reverse<T> {
        Reverse(T::clone(&self.0))
    }
    fn clone_from(&mut self, source: &Reverse<T>) {
        T::clone_from(&mut self.0, &source.0)
    }
}

impl<T: PartialOrd> PartialOrd for Reverse<T> {
    fn partial_cmp(&self, other: &Reverse<T>) -> Option<Ordering> {
        T::partial_cmp(&other.0, &self.0)
    }
    fn lt(&self, other: &Reverse<T>) -> bool {
        other.0 < self.0
    }
    fn le(&self, other: &Reverse<T>) -> bool {
        other.0 <= self.0
    }
    fn gt(&self, other: &Reverse<T>) -> bool {
        other.0 > self.0
    }
    fn ge(&self, other: &Reverse<T>) -> bool {
        other.0 >= self.0
    }
}

impl<T: Ord> Ord for Reverse<T> {
    fn cmp(&self, other: &Reverse<T>) -> Ordering {
        T::cmp(&other.0, &self.0)
    }
}
