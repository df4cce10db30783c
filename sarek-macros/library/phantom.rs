//! `PhantomData`, which has its traits whatever `T` is.

pub struct PhantomData<T>;

/// Stands for the raw pointer that is like the reference `R`, inside a `PhantomData`.
pub enum RawPointer<R> {}

impl<T> Debug for PhantomData<T> {}

impl<T> Clone for PhantomData<T> {
    fn clone(&self) -> PhantomData<T> {
        PhantomData
    }
}

impl<T> Copy for PhantomData<T> {}

impl<T> Default for PhantomData<T> {
    fn default() -> PhantomData<T> {
        PhantomData
    }
}

impl<T> PartialEq for PhantomData<T> {
    fn eq(&self, _: &PhantomData<T>) -> bool {
        true
    }
}

impl<T> Eq for PhantomData<T> {}

impl<T> PartialOrd for PhantomData<T> {
    fn partial_cmp(&self, _: &PhantomData<T>) -> Option<Ordering> {
        Some(Equal)
    }
}

impl<T> Ord for PhantomData<T> {
    fn cmp(&self, _: &PhantomData<T>) -> Ordering {
        Equal
    }
}

impl<T> Hash for PhantomData<T> {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}
