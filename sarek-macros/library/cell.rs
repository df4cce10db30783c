//! `Cell`. `irgen` gives storage to every variable and temporary that holds one.

#[derive(Debug, Default)]
pub struct Cell<T> {
    value: T,
}

/// The same place, to be written. It must be storage.
fn writable<T>(value: &T) -> &mut T;

impl<T> Cell<T> {
    pub fn new(value: T) -> Self {
        Cell { value }
    }
    pub fn get(&self) -> T {
        self.value
    }
    pub fn set(&self, value: T) {
        *writable(&self.value) = value;
    }
    pub fn replace(&self, value: T) -> T {
        replace(writable(&self.value), value)
    }
    pub fn swap(&self, other: &Self) {
        swap(writable(&self.value), writable(&other.value))
    }
    pub fn update(&self, f: impl Fn(T) -> T) {
        self.set(f(self.get()))
    }
    pub fn take(&self) -> T
    where
        T: Default,
    {
        self.replace(T::default())
    }
    pub fn get_mut(&mut self) -> &mut T {
        &mut self.value
    }
    pub fn into_inner(self) -> T {
        self.value
    }
}

impl<T> From<T> for Cell<T> {
    fn from(value: T) -> Self {
        Cell { value }
    }
}

impl<T: Copy> Clone for Cell<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: Copy + PartialEq> PartialEq for Cell<T> {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl<T: Copy + Eq> Eq for Cell<T> {}

impl<T: Copy + PartialOrd> PartialOrd for Cell<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        T::partial_cmp(&self.get(), &other.get())
    }
    fn lt(&self, other: &Self) -> bool {
        self.get() < other.get()
    }
    fn le(&self, other: &Self) -> bool {
        self.get() <= other.get()
    }
    fn gt(&self, other: &Self) -> bool {
        self.get() > other.get()
    }
    fn ge(&self, other: &Self) -> bool {
        self.get() >= other.get()
    }
}

impl<T: Copy + Ord> Ord for Cell<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        T::cmp(&self.get(), &other.get())
    }
}
