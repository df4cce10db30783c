//! The steps of multi-word arithmetic. Each gives its lower word first.

impl<T: Unsigned> T {
    pub fn carrying_add(self, other: T, carry: bool) -> (T, bool) {
        let partial = self + other;
        let sum = partial + carry as T;
        (sum, (partial < self) | (sum < partial))
    }

    pub fn borrowing_sub(self, other: T, borrow: bool) -> (T, bool) {
        let partial = self - other;
        (
            partial - borrow as T,
            (self < other) | (partial < borrow as T),
        )
    }

    pub fn carrying_mul(self, other: T, carry: T) -> (T, T) {
        let high = if T::BITS < 32 {
            ((self as u32 * other as u32) >> T::BITS) as T
        } else {
            mul_high(self, other)
        };
        let low = self * other + carry;
        (low, high + (low < carry) as T)
    }

    pub fn carrying_mul_add(self, other: T, carry: T, addend: T) -> (T, T) {
        let (low, high) = self.carrying_mul(other, carry);
        (low + addend, high + (low + addend < addend) as T)
    }
}
