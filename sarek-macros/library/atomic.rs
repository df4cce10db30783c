//! Atomic operations, all with relaxed ordering. An `Atomic<f32>` holds its value's bits.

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

impl Atomic<f32> {
    fn as_bits(&self) -> &Atomic<u32> {
        retype(self)
    }

    pub fn load(&self) -> f32 {
        bitcast(atomic_load(self.as_bits()))
    }
    pub fn store(&self, value: f32) {
        atomic_store(self.as_bits(), bitcast(value))
    }
    pub fn swap(&self, value: f32) -> f32 {
        bitcast(atomic_swap(self.as_bits(), bitcast(value)))
    }
    pub fn fetch_add(&self, value: f32) -> f32 {
        atomic_float_add(self, value)
    }
    pub fn fetch_sub(&self, value: f32) -> f32 {
        atomic_float_add(self, -value)
    }
    pub fn fetch_min(&self, value: f32) -> f32 {
        self.combine(|found| found.min(value))
    }
    pub fn fetch_max(&self, value: f32) -> f32 {
        self.combine(|found| found.max(value))
    }

    pub fn compare_exchange(&self, current: f32, new: f32) -> Result<f32, f32> {
        let found = atomic_compare_exchange(self.as_bits(), bitcast(current), bitcast(new));
        if found == current.to_bits() {
            Ok(bitcast(found))
        } else {
            Err(bitcast(found))
        }
    }

    fn combine(&self, f: impl Fn(f32) -> f32) -> f32 {
        let mut old = atomic_load(self.as_bits());
        loop {
            let new = f(bitcast(old)).to_bits();
            if new == old {
                return bitcast(old);
            }
            let found = atomic_compare_exchange(self.as_bits(), old, new);
            if found == old {
                return bitcast(old);
            }
            old = found;
        }
    }
}
