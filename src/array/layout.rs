//! [`Layout`]: where a shaped array's elements are, and the arithmetic of its views.
//!
//! The kernel library's `shaped.rs` computes the same layouts, and words each problem alike.

use std::array::from_fn;
use std::ops::{Bound, Range, RangeBounds};

/// The greatest extent, stride and length.
const MAX: usize = u32::MAX as usize;

/// What is wrong with a shape, an axis or an index.
pub(super) type Problem = String;

#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub extent: usize,
    pub stride: usize,
}

impl Axis {
    const UNIT: Self = Self::new(1, 0);

    /// A stride above the limit is never taken, since no array could hold its second element.
    const fn new(extent: usize, stride: usize) -> Self {
        let stride = if stride < MAX { stride } else { MAX };
        Self { extent, stride }
    }

    /// The stride of the axis before this one, if there is no gap between them.
    fn reach(self) -> usize {
        (self.extent * self.stride).min(MAX)
    }

    /// The distance from the first element to the last. The extent is not zero.
    fn last(self) -> usize {
        (self.extent - 1) * self.stride
    }
}

/// Each method that makes a layout keeps its elements among those that it was given.
#[derive(Clone, Copy)]
pub(super) struct Layout<const N: usize> {
    /// The position of the first element. It may be anything if there is none.
    pub start: usize,
    pub axes: [Axis; N],
}

impl<const N: usize> Layout<N> {
    fn unchecked(shape: [usize; N], strides: [usize; N]) -> Result<Self, Problem> {
        const { assert!(N >= 1 && N <= 4, "an array has from 1 to 4 axes") };
        if shape.iter().any(|extent| *extent > MAX) {
            return Err(format!("the shape {shape:?} has an extent of 2^32 or more"));
        }
        let axes = from_fn(|k| Axis::new(shape[k], strides[k]));
        Ok(Self { start: 0, axes })
    }

    /// All of `len` elements, in row-major order.
    pub fn dense(shape: [usize; N], len: usize) -> Result<Self, Problem> {
        let layout = Self::unchecked(shape, [0; N])?.row_major();
        if layout.len() != len || len > MAX {
            return Err(format!("the shape {shape:?} does not fit {len} elements"));
        }
        Ok(layout)
    }

    /// Some of `len` elements.
    pub fn strided(shape: [usize; N], strides: [usize; N], len: usize) -> Result<Self, Problem> {
        let layout = Self::unchecked(shape, strides)?;
        if layout.span().end > len.min(MAX) {
            return Err(format!(
                "the shape {shape:?} with strides {strides:?} reaches outside {len} elements"
            ));
        }
        Ok(layout)
    }

    /// Like [`strided`](Self::strided), if each axis steps over all that shorter strides reach.
    pub fn distinct(shape: [usize; N], strides: [usize; N], len: usize) -> Result<Self, Problem> {
        let layout = Self::strided(shape, strides, len)?;
        let axes = layout.axes;
        let is_nested = |outer: usize| {
            let inside = (0..N).filter(|&k| k != outer && axes[k].stride <= axes[outer].stride);
            let inside: usize = inside.map(|k| axes[k].last()).sum();
            axes[outer].extent == 1 || inside < axes[outer].stride
        };
        if layout.len() > 0 && !(0..N).all(is_nested) {
            return Err(format!(
                "the shape {shape:?} with strides {strides:?} may overlap itself, so it cannot be \
                 mutable"
            ));
        }
        Ok(layout)
    }

    pub fn shape(&self) -> [usize; N] {
        self.axes.map(|axis| axis.extent)
    }

    pub fn strides(&self) -> [usize; N] {
        self.axes.map(|axis| axis.stride)
    }

    pub fn len(&self) -> usize {
        self.shape().into_iter().fold(1, usize::saturating_mul)
    }

    /// The positions from the first element to the last.
    pub fn span(&self) -> Range<usize> {
        if self.len() == 0 {
            return 0..0;
        }
        let last: usize = self.axes.iter().map(|axis| axis.last().min(MAX)).sum();
        self.start..self.start + last + 1
    }

    /// Whether the elements fill their span in row-major order.
    pub fn is_row_major(&self) -> bool {
        let mut pairs = self.axes.iter().zip(self.row_major().axes);
        self.len() == 0 || pairs.all(|(own, dense)| own.extent == 1 || own.stride == dense.stride)
    }

    /// Each element's position, in row-major order.
    pub fn positions(self) -> impl Iterator<Item = usize> {
        (0..self.len()).map(move |mut number| {
            let mut position = self.start;
            for axis in self.axes.iter().rev() {
                position += number % axis.extent * axis.stride;
                number /= axis.extent;
            }
            position
        })
    }

    pub fn axis(&self, axis: usize) -> Result<Axis, Problem> {
        let problem = || format!("axis {axis} is out of bounds for an array of rank {N}");
        self.axes.get(axis).copied().ok_or_else(problem)
    }

    /// The distance to an index along an axis.
    fn step(&self, axis: usize, index: usize) -> Result<usize, Problem> {
        let Axis { extent, stride } = self.axis(axis)?;
        if index >= extent {
            return Err(format!(
                "index out of bounds: the extent of axis {axis} is {extent} but the index is {index}"
            ));
        }
        Ok(index * stride)
    }

    pub fn contains(&self, index: [usize; N]) -> bool {
        (0..N).all(|k| index[k] < self.axes[k].extent)
    }

    pub fn position(&self, index: [usize; N]) -> Result<usize, Problem> {
        (0..N).try_fold(self.start, |position, k| {
            Ok(position.wrapping_add(self.step(k, index[k])?))
        })
    }

    fn moved<const M: usize>(&self, distance: usize, axes: [Axis; M]) -> Layout<M> {
        let start = self.start.wrapping_add(distance);
        Layout { start, axes }
    }

    pub fn slice(mut self, axis: usize, range: impl RangeBounds<usize>) -> Result<Self, Problem> {
        let Axis { extent, stride } = self.axis(axis)?;
        let start = match range.start_bound() {
            Bound::Included(start) => *start,
            Bound::Excluded(start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(end) => end.saturating_add(1),
            Bound::Excluded(end) => *end,
            Bound::Unbounded => extent,
        };
        if start > end || end > extent {
            return Err(format!(
                "range {start}..{end} is out of bounds: the extent of axis {axis} is {extent}"
            ));
        }
        self.axes[axis].extent = end - start;
        Ok(self.moved(start * stride, self.axes))
    }

    pub fn step_by(mut self, axis: usize, step: usize) -> Result<Self, Problem> {
        let Axis { extent, stride } = self.axis(axis)?;
        if step == 0 {
            return Err("a step must not be zero".into());
        }
        self.axes[axis] = Axis::new(extent.div_ceil(step), stride.saturating_mul(step));
        Ok(self)
    }

    /// Fixes an axis at an index. `M` is `N - 1`.
    pub fn at<const M: usize>(self, axis: usize, index: usize) -> Result<Layout<M>, Problem> {
        let distance = self.step(axis, index)?;
        Ok(self.moved(distance, from_fn(|k| self.axes[k + usize::from(k >= axis)])))
    }

    pub fn permute(self, order: [usize; N]) -> Result<Self, Problem> {
        if !(0..N).all(|axis| order.contains(&axis)) {
            return Err(format!("{order:?} does not list each axis once"));
        }
        Ok(self.moved(0, order.map(|axis| self.axes[axis])))
    }

    pub fn t(mut self) -> Self {
        self.axes.swap(N.saturating_sub(2), N - 1);
        self
    }

    fn row_major(self) -> Self {
        self.restrided(|_| None)
    }

    /// Gives each axis the stride that `choose` has for it, or else the stride that leaves no gap.
    fn restrided(mut self, choose: impl Fn(usize) -> Option<usize>) -> Self {
        let mut dense = 1;
        for (k, axis) in self.axes.iter_mut().enumerate().rev() {
            axis.stride = choose(k).unwrap_or(dense);
            dense = axis.reach();
        }
        self
    }

    /// The same elements in row-major order under another shape. Strides can describe them if each
    /// gap between two old axes is also between two new ones.
    pub fn reshape<const M: usize>(self, shape: [usize; M]) -> Result<Option<Layout<M>>, Problem> {
        let new = self.moved(0, Layout::dense(shape, self.len())?.axes);
        if self.len() == 0 {
            return Ok(Some(new));
        }
        // A row-major stride counts the elements within one step of its axis.
        let new_steps = new.strides();
        let old = self.axes.into_iter().zip(self.row_major().strides());
        let old = old.filter(|(axis, _)| axis.extent > 1);
        let mut neighbours = old.clone().zip(old.clone().skip(1));
        let fits = neighbours.all(|((outer, step), (inner, _))| {
            outer.stride == inner.reach() || new_steps.contains(&step)
        });
        let stride = |k: usize| Some(old.clone().find(|it| it.1 == new_steps[k])?.0.stride);
        Ok(fits.then(|| new.restrided(stride)))
    }

    pub fn broadcast<const M: usize>(self, shape: [usize; M]) -> Result<Layout<M>, Problem> {
        const { assert!(M >= N, "broadcasting cannot remove axes") };
        let mut axes = Layout::unchecked(shape, [0; M])?.axes;
        for (k, axis) in axes.iter_mut().enumerate() {
            let old = (k + N).checked_sub(M).map_or(Axis::UNIT, |k| self.axes[k]);
            if old.extent == axis.extent {
                *axis = old;
            } else if old.extent != 1 {
                let old = self.shape();
                return Err(format!(
                    "the shape {old:?} cannot be broadcast to {shape:?}"
                ));
            }
        }
        Ok(self.moved(0, axes))
    }
}
