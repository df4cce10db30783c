//! Seeded chains of views agree with a model that lists each element's position.

use fastrand::Rng;
use sarek::prelude::*;
use sarek::{ArgProblemKind, Args, Error};

use crate::harness::*;

type Index = [usize; 4];

const LEN: usize = 120;

/// A shape, and each element's position in its buffer, in row-major order.
struct Model {
    shape: Index,
    positions: Vec<usize>,
}

fn indices([a, b, c, d]: Index) -> impl Iterator<Item = Index> {
    (0..a * b * c * d).map(move |n| [n / d / c / b, n / d / c % b, n / d % c, n % d])
}

impl Model {
    fn at(&self, index: Index) -> usize {
        self.positions[(0..4).fold(0, |number, k| number * self.shape[k] + index[k])]
    }

    /// The array of this shape whose each element is this one's at `source(index)`.
    fn gather(&self, shape: Index, source: impl Fn(Index) -> Index) -> Self {
        let positions = indices(shape).map(|index| self.at(source(index))).collect();
        Self { shape, positions }
    }

    /// Whether a step along each axis always moves the same distance forwards.
    fn has_strides(&self) -> bool {
        let stride = |k: usize| self.at(with([0; 4], k, 1)).checked_sub(self.at([0; 4]));
        indices(self.shape).all(|index| {
            let steps = (0..4).filter(|&k| index[k] > 0);
            let distance: Option<usize> = steps.map(|k| Some(index[k] * stride(k)?)).sum();
            distance.is_some_and(|distance| self.at(index) == self.at([0; 4]) + distance)
        })
    }
}

fn with(mut index: Index, axis: usize, value: usize) -> Index {
    index[axis] = value;
    index
}

fn shape_of(mut len: usize, random: &mut Rng) -> Index {
    let mut shape = [1; 4];
    if len == 0 {
        return with([2; 4], random.usize(..4), 0);
    }
    while let Some(factor) = (2..=len).find(|factor| len % factor == 0) {
        shape[random.usize(..4)] *= factor;
        len /= factor;
    }
    shape
}

fn random_view<'a>(buffer: &'a mut Buffer<u32>, random: &mut Rng) -> (ArrayMut<'a, u32, 4>, Model) {
    let shape = shape_of(LEN, random);
    let mut array = ArrayMut::new(buffer, shape).unwrap();
    let positions = (0..LEN).collect();
    let mut model = Model { shape, positions };
    for _ in 0..random.usize(..7) {
        let (shape, axis) = (model.shape, random.usize(..4));
        (array, model) = match random.u8(..6) {
            0 | 1 => {
                let start = random.usize(..=shape[axis] / 2);
                let end = shape[axis] - random.usize(..=shape[axis] / 2);
                let shape = with(shape, axis, end - start);
                let source = |index: Index| with(index, axis, index[axis] + start);
                (array.slice(axis, start..end), model.gather(shape, source))
            }
            2 => {
                let step = random.usize(1..4);
                let shape = with(shape, axis, shape[axis].div_ceil(step));
                let source = |index: Index| with(index, axis, index[axis] * step);
                (array.step_by(axis, step), model.gather(shape, source))
            }
            3 => {
                let mut order = [0, 1, 2, 3];
                random.shuffle(&mut order);
                let source =
                    |index: Index| (0..4).fold([0; 4], |old, k| with(old, order[k], index[k]));
                (
                    array.permute(order),
                    model.gather(order.map(|k| shape[k]), source),
                )
            }
            4 if shape[axis] > 0 => {
                let at = random.usize(..shape[axis]);
                let model = model.gather(with(shape, axis, 1), |index| with(index, axis, at));
                (array.at(axis, at).reshape(model.shape), model)
            }
            _ => {
                let shape = shape_of(model.positions.len(), random);
                let positions = model.positions.clone();
                let reshaped = Model { shape, positions };
                let is_allowed = array.view().try_reshape(shape).is_some();
                assert_eq!(is_allowed, reshaped.has_strides(), "{array:?} as {shape:?}");
                if !is_allowed {
                    continue;
                }
                (array.reshape(shape), reshaped)
            }
        };
        assert_eq!(array.shape(), model.shape);
    }
    (array, model)
}

#[kernel(block = 32)]
fn add(x: Array<u32, 4>, mut y: ArrayMut<u32, 4>) {
    let [_, b, c, d] = y.shape();
    let n = global_id().x;
    if n < y.len() {
        let index = [n / d / c / b, n / d / c % b, n / d % c, n % d];
        y[index] += x[index];
    }
}

#[test]
fn views_read_write_and_launch_as_the_model_says() {
    on_each_device(|gpu| {
        for seed in 0..300 {
            let mut expected = Vec::from_iter(0..LEN as u32);
            let mut buffer = gpu.upload(&expected)?;
            let (mut array, model) = random_view(&mut buffer, &mut Rng::with_seed(seed));
            let positions = Vec::from_iter(model.positions.iter().map(|at| *at as u32));
            assert_eq!(array.to_vec()?, positions, "seed {seed}");

            let mut dense = gpu.zeros(array.len())?;
            let grid = Grid::threads(array.len());
            add::launch(
                gpu,
                grid,
                array.view(),
                ArrayMut::new(&mut dense, model.shape)?,
            )?;
            assert_eq!(dense.to_vec()?, positions, "seed {seed}");

            let values = Vec::from_iter((1..=array.len() as u32).map(|n| n * 1000));
            array.write(&values)?;
            add::launch(gpu, grid, Array::new(&dense, model.shape)?, array)?;
            for (&at, value) in model.positions.iter().zip(values) {
                expected[at] += value;
            }
            assert_eq!(buffer.to_vec()?, expected, "seed {seed}");
        }
        Ok(())
    });
}

#[test]
fn a_launch_is_refused_exactly_when_two_views_share_an_element() {
    on_each_device(|gpu| {
        let mut buffer = gpu.zeros(LEN)?;
        let mut interleaved = 0;
        for seed in 0..4000 {
            let random = &mut Rng::with_seed(seed);
            let mut args = Args::new();
            let [read, written] = [0, 1].map(|index| {
                let (array, model) = random_view(&mut buffer, random);
                args.set(index, array);
                model.positions
            });
            let is_shared = read.iter().any(|at| written.contains(at));
            match add::compiled().launch(gpu, Grid::blocks(0), &args) {
                Ok(()) => assert!(!is_shared, "seed {seed}"),
                Err(Error::Args { problems, .. }) => {
                    assert!(is_shared, "seed {seed}");
                    assert_eq!(problems[0].kind, ArgProblemKind::Overlap { other: 0 });
                }
                Err(other) => return Err(other),
            }
            let spans_meet = read.iter().min() < written.iter().max()
                && written.iter().min() < read.iter().max();
            interleaved += usize::from(spans_meet && !is_shared);
        }
        assert!(interleaved > 100, "only {interleaved} pairs interleave");
        Ok(())
    });
}
