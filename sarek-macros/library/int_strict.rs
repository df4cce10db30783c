//! The integer methods that fault on overflow, also in release mode. The `unchecked` ones do too.

impl<T: Integer> T {
    pub fn strict_add(self, other: T) -> T {
        self.checked_add(other)
            .expect("attempt to add with overflow")
    }
    pub fn strict_sub(self, other: T) -> T {
        self.checked_sub(other)
            .expect("attempt to subtract with overflow")
    }
    pub fn strict_mul(self, other: T) -> T {
        self.checked_mul(other)
            .expect("attempt to multiply with overflow")
    }
    pub fn strict_neg(self) -> T {
        self.checked_neg().expect("attempt to negate with overflow")
    }
    pub fn strict_shl(self, count: u32) -> T {
        self.checked_shl(count)
            .expect("attempt to shift left with overflow")
    }
    pub fn strict_shr(self, count: u32) -> T {
        self.checked_shr(count)
            .expect("attempt to shift right with overflow")
    }
    pub fn strict_pow(self, exponent: u32) -> T {
        self.checked_pow(exponent)
            .expect("attempt to multiply with overflow")
    }
    pub fn strict_div(self, other: T) -> T {
        self / other
    }
    pub fn strict_rem(self, other: T) -> T {
        self % other
    }
    pub fn strict_div_euclid(self, other: T) -> T {
        self.div_euclid(other)
    }
    pub fn strict_rem_euclid(self, other: T) -> T {
        self.rem_euclid(other)
    }
    pub fn unchecked_add(self, other: T) -> T {
        self.strict_add(other)
    }
    pub fn unchecked_sub(self, other: T) -> T {
        self.strict_sub(other)
    }
    pub fn unchecked_mul(self, other: T) -> T {
        self.strict_mul(other)
    }
    pub fn unchecked_shl(self, count: u32) -> T {
        self.strict_shl(count)
    }
    pub fn unchecked_shr(self, count: u32) -> T {
        self.strict_shr(count)
    }
}

impl<T: Signed> T {
    pub fn strict_abs(self) -> T {
        self.checked_abs().expect("attempt to negate with overflow")
    }
    pub fn strict_add_unsigned(self, other: T::Unsigned) -> T {
        self.checked_add_unsigned(other)
            .expect("attempt to add with overflow")
    }
    pub fn strict_sub_unsigned(self, other: T::Unsigned) -> T {
        self.checked_sub_unsigned(other)
            .expect("attempt to subtract with overflow")
    }
    pub fn unchecked_neg(self) -> T {
        self.strict_neg()
    }
}

impl<T: Unsigned> T {
    pub fn strict_add_signed(self, other: T::Signed) -> T {
        self.checked_add_signed(other)
            .expect("attempt to add with overflow")
    }
    pub fn strict_sub_signed(self, other: T::Signed) -> T {
        self.checked_sub_signed(other)
            .expect("attempt to subtract with overflow")
    }
}
