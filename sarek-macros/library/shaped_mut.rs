//! `ArrayMut`, which wraps an `Array` whose elements are distinct.

impl<T, const N: usize> ArrayMut<T, N> {
    pub fn from_slice(data: &mut [T], shape: [usize; N]) -> Self {
        Self(Array::from_slice(data, shape))
    }

    pub fn from_slice_with_strides(data: &mut [T], shape: [usize; N], strides: [usize; N]) -> Self {
        let array = Array::<T, N>::from_slice_with_strides(data, shape, strides);
        assert!(
            array.is_empty() | is_nested::<N>(array.axes),
            "the shape {shape:?} with strides {strides:?} may overlap itself, so it cannot be mutable"
        );
        Self(array)
    }

    pub fn view(&self) -> Array<T, N> {
        self.0
    }
    pub fn view_mut(&mut self) -> Self {
        Self(self.0)
    }
    pub fn extent(&self, axis: usize) -> usize {
        self.0.extent(axis)
    }
    pub fn stride(&self, axis: usize) -> usize {
        self.0.stride(axis)
    }
    pub fn shape(&self) -> [usize; N] {
        self.0.shape()
    }
    pub fn strides(&self) -> [usize; N] {
        self.0.strides()
    }
    pub fn len(&self) -> usize {
        self.0.len()
    }
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
    pub fn get(&self, index: [usize; N]) -> Option<&T> {
        self.0.get(index)
    }
    pub fn get_mut(&mut self, index: [usize; N]) -> Option<&mut T> {
        retype(self.0.get(index))
    }
    pub fn slice(self, axis: usize, range: impl Bounds) -> Self {
        Self(self.0.slice(axis, range))
    }
    pub fn split_at(self, axis: usize, mid: usize) -> (Self, Self) {
        let (before, after) = self.0.split_at(axis, mid);
        (Self(before), Self(after))
    }
    pub fn step_by(self, axis: usize, step: usize) -> Self {
        Self(self.0.step_by(axis, step))
    }
    pub fn permute(self, order: [usize; N]) -> Self {
        Self(self.0.permute(order))
    }
    pub fn t(self) -> Self {
        Self(self.0.t())
    }
    pub fn try_reshape<const M: usize>(self, shape: [usize; M]) -> Option<ArrayMut<T, M>> {
        Some(ArrayMut(self.0.try_reshape(shape)?))
    }
    pub fn reshape<const M: usize>(self, shape: [usize; M]) -> ArrayMut<T, M> {
        ArrayMut(self.0.reshape(shape))
    }
}

impl<T, const N: usize> Index<[usize; N]> for ArrayMut<T, N> {
    type Output = T;

    fn index(&self, index: [usize; N]) -> &T {
        &self.0[index]
    }
}

impl<T, const N: usize> IndexMut<[usize; N]> for ArrayMut<T, N> {
    fn index_mut(&mut self, index: [usize; N]) -> &mut T {
        retype(&self.0[index])
    }
}

impl<T> Index<usize> for ArrayMut<T, 1> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        &self.0[index]
    }
}

impl<T> IndexMut<usize> for ArrayMut<T, 1> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        retype(&self.0[index])
    }
}

impl<T> ArrayMut<T, 2> {
    pub fn at(self, axis: usize, index: usize) -> ArrayMut<T, 1> {
        ArrayMut(fixed(self.0, axis, index))
    }
}

impl<T> ArrayMut<T, 3> {
    pub fn at(self, axis: usize, index: usize) -> ArrayMut<T, 2> {
        ArrayMut(fixed(self.0, axis, index))
    }
}

impl<T> ArrayMut<T, 4> {
    pub fn at(self, axis: usize, index: usize) -> ArrayMut<T, 3> {
        ArrayMut(fixed(self.0, axis, index))
    }
}
