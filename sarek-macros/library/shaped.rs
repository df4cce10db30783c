//! Shaped views. `src/array` in the `sarek` crate is the host's side, and words each panic alike.
//!
//! An array's invariant is that each index within its extents is an element of `data`. The host
//! establishes that for a parameter and `from_slice` does for a slice, so an access checks only
//! its axes.

/// The greatest extent, stride and length.
const MAX: usize = 0xffff_ffff;

#[derive(Clone, Copy)]
pub struct ArrayAxis {
    extent: usize,
    stride: usize,
}

/// An array's axes, and then unit axes. A tuple stays in SSA values, where `[_; N]` would not.
#[derive(Clone, Copy)]
pub struct ArrayAxes(ArrayAxis, ArrayAxis, ArrayAxis, ArrayAxis);

pub struct Array<T, const N: usize> {
    /// Starts at the element whose indices are all zero. Its length means nothing.
    data: &[T],
    axes: ArrayAxes,
}

impl<T, const N: usize> Copy for Array<T, N> {}

impl<T, const N: usize> Clone for Array<T, N> {
    fn clone(&self) -> Self {
        *self
    }
}

pub struct ArrayMut<T, const N: usize>(Array<T, N>);

/// A compile error at the user's call, if it is lowered.
fn refuse(message: &str);

fn new_axis(extent: usize, stride: usize) -> ArrayAxis {
    ArrayAxis { extent, stride }
}

fn new_axes<const N: usize>(axis: impl Fn(usize) -> ArrayAxis) -> ArrayAxes {
    if N == 0 || N > 4 {
        refuse("an array has from 1 to 4 axes");
    }
    let unit = new_axis(1, 0);
    ArrayAxes(
        axis(0),
        if N > 1 { axis(1) } else { unit },
        if N > 2 { axis(2) } else { unit },
        if N > 3 { axis(3) } else { unit },
    )
}

fn nth(axes: ArrayAxes, axis: usize) -> ArrayAxis {
    if axis == 0 {
        axes.0
    } else if axis == 1 {
        axes.1
    } else if axis == 2 {
        axes.2
    } else {
        axes.3
    }
}

fn checked_axis<const N: usize>(axes: ArrayAxes, axis: usize) -> ArrayAxis {
    assert!(
        axis < N,
        "axis {axis} is out of bounds for an array of rank {}",
        N
    );
    nth(axes, axis)
}

fn replaced<const N: usize>(axes: ArrayAxes, axis: usize, new: ArrayAxis) -> ArrayAxes {
    new_axes::<N>(|k| if k == axis { new } else { nth(axes, k) })
}

fn all_axes<const N: usize>(test: impl Fn(usize) -> bool) -> bool {
    let second = if N > 1 { test(0) & test(1) } else { test(0) };
    let third = if N > 2 { second & test(2) } else { second };
    if N > 3 { third & test(3) } else { third }
}

fn any_axis<const N: usize>(test: impl Fn(usize) -> bool) -> bool {
    !all_axes::<N>(|k| !test(k))
}

fn sum_axes<const N: usize>(term: impl Fn(usize) -> usize) -> usize {
    let second = if N > 1 { term(0) + term(1) } else { term(0) };
    let third = if N > 2 { second + term(2) } else { second };
    if N > 3 { third + term(3) } else { third }
}

/// The distance to an index along an axis. Faults if the index is outside it.
fn checked_step(along: ArrayAxis, axis: usize, index: usize) -> usize {
    let extent = along.extent;
    assert!(
        index < extent,
        "index out of bounds: the extent of axis {axis} is {extent} but the index is {index}"
    );
    index * along.stride
}

/// The array that starts `offset` elements on, which may be anywhere if it is empty.
fn moved<T, const N: usize>(data: &[T], offset: usize, axes: ArrayAxes) -> Array<T, N> {
    let data = window(data, offset, 0);
    Array { data, axes }
}

/// The stride of the axis before this one, if there is no gap between them.
fn reach(axis: ArrayAxis) -> usize {
    (axis.extent * axis.stride).min(MAX)
}

/// These extents, with the strides that `choose` makes of each axis and its stride without a gap.
fn restrided<const N: usize>(axes: ArrayAxes, choose: impl Fn(usize, usize) -> usize) -> ArrayAxes {
    let after = |k: usize, inner: ArrayAxis| {
        if k >= N {
            nth(axes, k)
        } else if k + 1 == N {
            new_axis(nth(axes, k).extent, choose(k, 1))
        } else {
            new_axis(nth(axes, k).extent, choose(k, reach(inner)))
        }
    };
    let fourth = after(3, axes.3);
    let third = after(2, fourth);
    let second = after(1, third);
    ArrayAxes(after(0, second), second, third, fourth)
}

fn row_major<const N: usize>(axes: ArrayAxes) -> ArrayAxes {
    restrided::<N>(axes, |_, dense| dense)
}

/// A shape's axes, with no strides yet.
fn extents<const N: usize>(shape: &[usize; N]) -> ArrayAxes {
    let axes = new_axes::<N>(|k| new_axis(shape[k], 0));
    assert!(
        all_axes::<N>(|k| nth(axes, k).extent <= MAX),
        "the shape {shape:?} has an extent of 2^32 or more"
    );
    axes
}

fn count<const N: usize>(axes: ArrayAxes) -> usize {
    let first = axes.0.extent * axes.1.extent;
    if N > 2 {
        first.saturating_mul(axes.2.extent * axes.3.extent)
    } else {
        first
    }
}

/// The axes of `old`'s elements in row-major order under another shape, and whether strides can
/// describe them. They can if each gap between two old axes is also between two new ones.
fn reshaped<const N: usize, const M: usize>(
    old: ArrayAxes,
    shape: &[usize; M],
) -> (ArrayAxes, bool) {
    // A row-major stride counts the elements within one step of its axis.
    let old_steps = row_major::<N>(old);
    let new_steps = dense_axes(shape, count::<N>(old));
    let old_step = |k: usize| nth(old_steps, k).stride;
    let is_long = |k: usize| nth(old, k).extent > 1;
    let is_empty = count::<N>(old) == 0;
    let axes = restrided::<M>(new_steps, |new, dense| {
        let matches =
            |k: usize| !is_empty & is_long(k) & (old_step(k) == nth(new_steps, new).stride);
        let matched = sum_axes::<N>(|k| matches(k) as usize * nth(old, k).stride);
        if any_axis::<N>(matches) {
            matched
        } else {
            dense
        }
    });
    let is_kept = |k: usize| any_axis::<M>(|new| nth(new_steps, new).stride == old_step(k));
    let continues = |k: usize| {
        any_axis::<N>(|inner| {
            let is_next = is_long(inner) & (reach(nth(old_steps, inner)) == old_step(k));
            is_next & (reach(nth(old, inner)) == nth(old, k).stride)
        })
    };
    let fits = all_axes::<N>(|k| !is_long(k) | is_kept(k) | continues(k));
    (axes, is_empty | fits)
}

/// The axes of `len` elements in row-major order. Faults unless the shape has as many.
fn dense_axes<const N: usize>(shape: &[usize; N], len: usize) -> ArrayAxes {
    let axes = row_major::<N>(extents(shape));
    assert!(
        (count::<N>(axes) == len) & (len <= MAX),
        "the shape {shape:?} does not fit {len} elements"
    );
    axes
}

fn per_axis<const N: usize>(value: impl Fn(usize) -> usize) -> [usize; N] {
    let mut values = [value(0); N];
    if N > 1 {
        values[1] = value(1);
    }
    if N > 2 {
        values[2] = value(2);
    }
    if N > 3 {
        values[3] = value(3);
    }
    values
}

/// Whether each axis steps over all that the axes with shorter strides reach.
fn is_nested<const N: usize>(axes: ArrayAxes) -> bool {
    all_axes::<N>(|outer| {
        let stride = nth(axes, outer).stride;
        let inside = sum_axes::<N>(|k| {
            let axis = nth(axes, k);
            let is_inside = (k != outer) & (axis.stride <= stride);
            is_inside as usize * (axis.extent - 1) * axis.stride
        });
        (nth(axes, outer).extent == 1) | (inside < stride)
    })
}

fn fixed<T, const N: usize, const M: usize>(
    array: Array<T, N>,
    axis: usize,
    index: usize,
) -> Array<T, M> {
    let old = array.axes;
    let offset = checked_step(checked_axis::<N>(old, axis), axis, index);
    let axes = new_axes::<M>(|k| nth(old, if k < axis { k } else { k + 1 }));
    moved(array.data, offset, axes)
}

impl<T, const N: usize> Array<T, N> {
    pub fn from_slice(data: &[T], shape: [usize; N]) -> Self {
        let axes = dense_axes(&shape, data.len());
        Array { data, axes }
    }

    pub fn from_slice_with_strides(data: &[T], shape: [usize; N], strides: [usize; N]) -> Self {
        let sizes = extents(&shape);
        let axes = new_axes::<N>(|k| new_axis(nth(sizes, k).extent, strides[k].min(MAX)));
        let last = sum_axes::<N>(|k| ((shape[k] - 1) * nth(axes, k).stride).min(MAX));
        let array = Array { data, axes };
        assert!(
            Array::<T, N>::is_empty(&array) | (last < data.len().min(MAX)),
            "the shape {shape:?} with strides {strides:?} reaches outside {} elements",
            data.len()
        );
        array
    }

    pub fn extent(&self, axis: usize) -> usize {
        checked_axis::<N>(self.axes, axis).extent
    }
    pub fn stride(&self, axis: usize) -> usize {
        checked_axis::<N>(self.axes, axis).stride
    }
    pub fn shape(&self) -> [usize; N] {
        per_axis(|k| nth(self.axes, k).extent)
    }
    pub fn strides(&self) -> [usize; N] {
        per_axis(|k| nth(self.axes, k).stride)
    }
    pub fn len(&self) -> usize {
        count::<N>(self.axes)
    }
    pub fn is_empty(&self) -> bool {
        any_axis::<N>(|k| nth(self.axes, k).extent == 0)
    }

    pub fn get(&self, index: [usize; N]) -> Option<&T> {
        let axes = self.axes;
        if all_axes::<N>(|k| index[k] < nth(axes, k).extent) {
            let offset = sum_axes::<N>(|k| index[k] * nth(axes, k).stride);
            Some(element(self.data, offset))
        } else {
            None
        }
    }

    pub fn slice(self, axis: usize, range: impl Bounds) -> Self {
        let ArrayAxis { extent, stride } = checked_axis::<N>(self.axes, axis);
        let (start, last, is_inclusive) = Bounds::bounds(range, extent);
        let end = if is_inclusive & !Bounds::is_exhausted(range) {
            last.saturating_add(1)
        } else {
            last
        };
        assert!(
            (start <= end) & (end <= extent),
            "range {start}..{end} is out of bounds: the extent of axis {axis} is {extent}"
        );
        let axes = replaced::<N>(self.axes, axis, new_axis(end - start, stride));
        moved(self.data, start * stride, axes)
    }

    pub fn split_at(self, axis: usize, mid: usize) -> (Self, Self) {
        (self.slice(axis, ..mid), self.slice(axis, mid..))
    }

    pub fn step_by(self, axis: usize, step: usize) -> Self {
        let old = checked_axis::<N>(self.axes, axis);
        assert!(step != 0, "a step must not be zero");
        let step = step.min(MAX);
        let stride = reach(new_axis(step, old.stride));
        let new = new_axis((old.extent + step - 1) / step, stride);
        moved(self.data, 0, replaced::<N>(self.axes, axis, new))
    }

    pub fn permute(self, order: [usize; N]) -> Self {
        assert!(
            all_axes::<N>(|axis| any_axis::<N>(|k| order[k] == axis)),
            "{order:?} does not list each axis once"
        );
        moved(self.data, 0, new_axes::<N>(|k| nth(self.axes, order[k])))
    }

    pub fn t(self) -> Self {
        let swapped = |k: usize| {
            if N > 1 && k + 2 >= N {
                2 * N - 3 - k
            } else {
                k
            }
        };
        moved(self.data, 0, new_axes::<N>(|k| nth(self.axes, swapped(k))))
    }

    pub fn try_reshape<const M: usize>(self, shape: [usize; M]) -> Option<Array<T, M>> {
        let (axes, fits) = reshaped::<N, M>(self.axes, &shape);
        if fits {
            Some(moved(self.data, 0, axes))
        } else {
            None
        }
    }

    pub fn reshape<const M: usize>(self, shape: [usize; M]) -> Array<T, M> {
        let (axes, fits) = reshaped::<N, M>(self.axes, &shape);
        assert!(
            fits,
            "the shape {:?} with strides {:?} cannot become {shape:?} without a copy",
            self.shape(),
            self.strides()
        );
        moved(self.data, 0, axes)
    }

    pub fn broadcast<const M: usize>(self, shape: [usize; M]) -> Array<T, M> {
        if M < N {
            refuse("broadcasting cannot remove axes");
        }
        let sizes = extents(&shape);
        let old = |k: usize| {
            if k + N < M {
                new_axis(1, 0)
            } else {
                nth(self.axes, k + N - M)
            }
        };
        let is_same = |k: usize| old(k).extent == nth(sizes, k).extent;
        assert!(
            all_axes::<M>(|k| is_same(k) | (old(k).extent == 1)),
            "the shape {:?} cannot be broadcast to {shape:?}",
            self.shape()
        );
        let stride = |k: usize| if is_same(k) { old(k).stride } else { 0 };
        let axes = new_axes::<M>(|k| new_axis(nth(sizes, k).extent, stride(k)));
        moved(self.data, 0, axes)
    }
}

impl<T, const N: usize> Index<[usize; N]> for Array<T, N> {
    type Output = T;

    fn index(&self, index: [usize; N]) -> &T {
        let axes = self.axes;
        let offset = sum_axes::<N>(|k| checked_step(nth(axes, k), k, index[k]));
        element(self.data, offset)
    }
}

impl<T> Index<usize> for Array<T, 1> {
    type Output = T;

    fn index(&self, index: usize) -> &T {
        element(self.data, checked_step(self.axes.0, 0, index))
    }
}

impl<T> Array<T, 2> {
    pub fn at(self, axis: usize, index: usize) -> Array<T, 1> {
        fixed(self, axis, index)
    }
}

impl<T> Array<T, 3> {
    pub fn at(self, axis: usize, index: usize) -> Array<T, 2> {
        fixed(self, axis, index)
    }
}

impl<T> Array<T, 4> {
    pub fn at(self, axis: usize, index: usize) -> Array<T, 3> {
        fixed(self, axis, index)
    }
}
