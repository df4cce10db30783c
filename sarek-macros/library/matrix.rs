//! Cooperative matrices. Each type wraps the `u32` handle that stands for the matrix in the IR.

pub trait MatrixInput {
    type Sum: Number;
}

impl MatrixInput for f16 {
    type Sum = f32;
}

impl MatrixInput for bf16 {
    type Sum = f32;
}

impl MatrixInput for i8 {
    type Sum = i32;
}

impl MatrixInput for u8 {
    type Sum = u32;
}

#[derive(Clone, Copy)]
pub struct MatrixA<T, const M: usize, const N: usize, const K: usize>(u32, PhantomData<T>);

#[derive(Clone, Copy)]
pub struct MatrixB<T, const M: usize, const N: usize, const K: usize>(u32, PhantomData<T>);

#[derive(Clone, Copy)]
pub struct MatrixC<T, const M: usize, const N: usize, const K: usize>(u32, PhantomData<T>);

// `X` is one of those three types.
fn matrix_fill<X, T>(each: T) -> u32;
fn matrix_load<X, T>(by_rows: bool, first: &T, stride: u32) -> u32;
fn matrix_store<X, T>(by_rows: bool, first: &T, stride: u32, matrix: u32);
fn matrix_mul_add<X>(a: u32, b: u32, c: u32) -> u32;

/// Checks that `count` lines of `len` entries, `stride` apart, are in `memory` and aligned.
fn check_lines<T>(memory: &[T], count: usize, len: usize, stride: usize) {
    assert!(
        stride >= len && stride <= 1 << 24,
        "a matrix's stride is {stride}, and must be from {len} to 16777216"
    );
    let needed = (count - 1) * stride + len;
    assert!(
        needed <= memory.len(),
        "matrix out of bounds: the len is {} but the matrix needs {needed}",
        memory.len()
    );
    let align = (len * bytes_in::<T>()).min(16);
    let (start, step) = (byte_offset(element(memory, 0)), stride * bytes_in::<T>());
    assert!(
        step & (align - 1) == 0,
        "a matrix's stride is {step} bytes, and must be a multiple of {align}"
    );
    assert!(
        start & (align - 1) == 0,
        "a matrix starts at byte {start}, which is not a multiple of {align}"
    );
}

fn loaded<X, T>(by_rows: bool, from: &[T], count: usize, len: usize, stride: usize) -> u32 {
    check_lines(from, count, len, stride);
    matrix_load::<X, T>(by_rows, element(from, 0), stride as u32)
}

impl<T, const M: usize, const N: usize, const K: usize> MatrixA<T, M, N, K> {
    pub fn fill(each: T) -> Self {
        Self(matrix_fill::<Self, T>(each), PhantomData)
    }
    pub fn load_row_major(from: &[T], stride: usize) -> Self {
        Self(loaded::<Self, T>(true, from, M, K, stride), PhantomData)
    }
    pub fn load_column_major(from: &[T], stride: usize) -> Self {
        Self(loaded::<Self, T>(false, from, K, M, stride), PhantomData)
    }
}

impl<T: MatrixInput, const M: usize, const N: usize, const K: usize> MatrixA<T, M, N, K> {
    pub fn mul_add(
        self,
        b: MatrixB<T, M, N, K>,
        c: MatrixC<T::Sum, M, N, K>,
    ) -> MatrixC<T::Sum, M, N, K> {
        MatrixC(matrix_mul_add::<Self>(self.0, b.0, c.0), PhantomData)
    }
}

impl<T, const M: usize, const N: usize, const K: usize> MatrixB<T, M, N, K> {
    pub fn fill(each: T) -> Self {
        Self(matrix_fill::<Self, T>(each), PhantomData)
    }
    pub fn load_row_major(from: &[T], stride: usize) -> Self {
        Self(loaded::<Self, T>(true, from, K, N, stride), PhantomData)
    }
    pub fn load_column_major(from: &[T], stride: usize) -> Self {
        Self(loaded::<Self, T>(false, from, N, K, stride), PhantomData)
    }
}

impl<T, const M: usize, const N: usize, const K: usize> MatrixC<T, M, N, K> {
    pub fn fill(each: T) -> Self {
        Self(matrix_fill::<Self, T>(each), PhantomData)
    }
    pub fn load_row_major(from: &[T], stride: usize) -> Self {
        Self(loaded::<Self, T>(true, from, M, N, stride), PhantomData)
    }
    pub fn load_column_major(from: &[T], stride: usize) -> Self {
        Self(loaded::<Self, T>(false, from, N, M, stride), PhantomData)
    }
    pub fn store_row_major(self, to: &mut [T], stride: usize) {
        check_lines(to, M, N, stride);
        matrix_store::<Self, T>(true, element(to, 0), stride as u32, self.0)
    }
    pub fn store_column_major(self, to: &mut [T], stride: usize) {
        check_lines(to, N, M, stride);
        matrix_store::<Self, T>(false, element(to, 0), stride as u32, self.0)
    }
}
