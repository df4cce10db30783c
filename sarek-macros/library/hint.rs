//! `std::hint`. None of these tells the optimiser anything, and the `unsafe` ones keep their checks.

pub fn black_box<T>(value: T) -> T {
    value
}

pub fn spin_loop() {}

pub fn cold_path() {}

pub fn select_unpredictable<T>(test: bool, if_true: T, if_false: T) -> T {
    if test { if_true } else { if_false }
}

pub fn assert_unchecked(test: bool) {
    assert!(test, "`hint::assert_unchecked` was given `false`")
}

pub fn unreachable_unchecked() -> ! {
    panic!("`hint::unreachable_unchecked` was reached")
}
