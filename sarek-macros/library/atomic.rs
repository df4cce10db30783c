//! Atomic operations, all with relaxed ordering. An atomic float holds its value's bits.

pub struct Atomic<T>(T);

fn atomic_load<T>(atomic: &Atomic<T>) -> T;
fn atomic_store<T>(atomic: &Atomic<T>, value: T);
fn atomic_swap<T>(atomic: &Atomic<T>, value: T) -> T;
fn atomic_add<T>(atomic: &Atomic<T>, value: T) -> T;
fn atomic_min<T>(atomic: &Atomic<T>, value: T) -> T;
fn atomic_max<T>(atomic: &Atomic<T>, value: T) -> T;
fn atomic_and<T>(atomic: &Atomic<T>, value: T) -> T;
fn atomic_or<T>(atomic: &Atomic<T>, value: T) -> T;
fn atomic_xor<T>(atomic: &Atomic<T>, value: T) -> T;
fn atomic_compare_exchange<T>(atomic: &Atomic<T>, current: T, new: T) -> T;
fn atomic_float_add(atomic: &Atomic<f32>, value: f32) -> f32;
fn atomic_f16_add(atomic: &Atomic<f16>, bits: u32) -> u32;
fn atomic_bf16_add(atomic: &Atomic<bf16>, bits: u32) -> u32;

impl<T: Integer> Atomic<T> {
    pub fn load(&self) -> T {
        atomic_load(self)
    }
    pub fn store(&self, value: T) {
        atomic_store(self, value)
    }
    pub fn swap(&self, value: T) -> T {
        atomic_swap(self, value)
    }
    pub fn fetch_add(&self, value: T) -> T {
        atomic_add(self, value)
    }
    pub fn fetch_sub(&self, value: T) -> T {
        atomic_add(self, -value)
    }
    pub fn fetch_min(&self, value: T) -> T {
        atomic_min(self, value)
    }
    pub fn fetch_max(&self, value: T) -> T {
        atomic_max(self, value)
    }
    pub fn fetch_and(&self, value: T) -> T {
        atomic_and(self, value)
    }
    pub fn fetch_or(&self, value: T) -> T {
        atomic_or(self, value)
    }
    pub fn fetch_xor(&self, value: T) -> T {
        atomic_xor(self, value)
    }

    pub fn compare_exchange(&self, current: T, new: T) -> Result<T, T> {
        let found = atomic_compare_exchange(self, current, new);
        if found == current {
            Ok(found)
        } else {
            Err(found)
        }
    }
}

trait AtomicFloat: Float {
    type Word: Unsigned;
    fn to_word(self) -> Self::Word;
    fn from_word(word: Self::Word) -> Self;
    fn add_to(self, atomic: &Atomic<Self>) -> Self;
}

impl AtomicFloat for f32 {
    type Word = u32;

    fn to_word(self) -> u32 {
        self.to_bits()
    }
    fn from_word(word: u32) -> f32 {
        f32::from_bits(word)
    }
    fn add_to(self, atomic: &Atomic<f32>) -> f32 {
        atomic_float_add(atomic, self)
    }
}

impl AtomicFloat for f64 {
    type Word = u64;

    fn to_word(self) -> u64 {
        self.to_bits()
    }
    fn from_word(word: u64) -> f64 {
        f64::from_bits(word)
    }
    fn add_to(self, atomic: &Atomic<f64>) -> f64 {
        atomic.combine(|found| found + self)
    }
}

impl AtomicFloat for f16 {
    type Word = u32;

    fn to_word(self) -> u32 {
        self.to_bits() as u32
    }
    fn from_word(word: u32) -> f16 {
        f16::from_bits(word as u16)
    }
    fn add_to(self, atomic: &Atomic<f16>) -> f16 {
        Self::from_word(atomic_f16_add(atomic, self.to_word()))
    }
}

impl AtomicFloat for bf16 {
    type Word = u32;

    fn to_word(self) -> u32 {
        self.to_bits() as u32
    }
    fn from_word(word: u32) -> bf16 {
        bf16::from_bits(word as u16)
    }
    fn add_to(self, atomic: &Atomic<bf16>) -> bf16 {
        Self::from_word(atomic_bf16_add(atomic, self.to_word()))
    }
}

impl<T: AtomicFloat> Atomic<T> {
    fn as_bits(&self) -> &Atomic<T::Word> {
        retype(self)
    }

    pub fn load(&self) -> T {
        T::from_word(atomic_load(self.as_bits()))
    }
    pub fn store(&self, value: T) {
        atomic_store(self.as_bits(), value.to_word())
    }
    pub fn fetch_add(&self, value: T) -> T {
        value.add_to(self)
    }
    pub fn fetch_sub(&self, value: T) -> T {
        (-value).add_to(self)
    }
    pub fn fetch_min(&self, value: T) -> T {
        self.combine(|found| found.min(value))
    }
    pub fn fetch_max(&self, value: T) -> T {
        self.combine(|found| found.max(value))
    }

    pub fn swap(&self, value: T) -> T {
        if width::<T>() == 16 {
            self.combine(|_| value)
        } else {
            T::from_word(atomic_swap(self.as_bits(), value.to_word()))
        }
    }

    pub fn compare_exchange(&self, current: T, new: T) -> Result<T, T> {
        let found = atomic_compare_exchange(self.as_bits(), current.to_word(), new.to_word());
        if found == current.to_word() {
            Ok(T::from_word(found))
        } else {
            Err(T::from_word(found))
        }
    }

    fn combine(&self, f: impl Fn(T) -> T) -> T {
        let mut old = atomic_load(self.as_bits());
        loop {
            let new = f(T::from_word(old)).to_word();
            if new == old {
                return T::from_word(old);
            }
            let found = atomic_compare_exchange(self.as_bits(), old, new);
            if found == old {
                return T::from_word(old);
            }
            old = found;
        }
    }
}
