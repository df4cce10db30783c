//! The range types. `iter/range.rs` counts through them.

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Range<T> {
    pub start: T,
    pub end: T,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RangeInclusive<T> {
    start: T,
    end: T,
    /// Whether the last item has been taken. Neither bound can move past the other's type's end.
    exhausted: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RangeFrom<T> {
    pub start: T,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RangeTo<T> {
    pub end: T,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RangeToInclusive<T> {
    pub end: T,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RangeFull {}

impl<T: PartialOrd> Range<T> {
    pub fn contains(&self, item: &T) -> bool {
        self.start <= *item && *item < self.end
    }
    pub fn is_empty(&self) -> bool {
        !(self.start < self.end)
    }
}

impl<T> RangeInclusive<T> {
    pub fn new(start: T, end: T) -> RangeInclusive<T> {
        start..=end
    }
    pub fn start(&self) -> &T {
        &self.start
    }
    pub fn into_inner(self) -> (T, T) {
        (self.start, self.end)
    }
    pub fn end(&self) -> &T {
        &self.end
    }
}

impl<T: PartialOrd> RangeInclusive<T> {
    pub fn contains(&self, item: &T) -> bool {
        !self.exhausted && self.start <= *item && *item <= self.end
    }
    pub fn is_empty(&self) -> bool {
        self.exhausted || !(self.start <= self.end)
    }
}

impl<T: PartialOrd> RangeFrom<T> {
    pub fn contains(&self, item: &T) -> bool {
        self.start <= *item
    }
}

impl<T: PartialOrd> RangeTo<T> {
    pub fn contains(&self, item: &T) -> bool {
        *item < self.end
    }
}

impl<T: PartialOrd> RangeToInclusive<T> {
    pub fn contains(&self, item: &T) -> bool {
        *item <= self.end
    }
}
