//! [`attention`]: checks the arguments, and divides the work among blocks.
//!
//! `flash` has the algorithm, and `kernels` its instances. Decoding has too few queries to fill a device,
//! so two things change there. The heads that share keys become the rows of one tile, which reads those
//! keys once. And the keys are split into parts, whose results a second launch joins (Flash-Decoding).

mod flash;
mod kernels;

use std::f32::consts::LOG2_E;

use super::schedule::{is_on_host, multiprocessors};
use super::{Real, require, require_shape};
use crate::__private::scratch;
use crate::Result;
use crate::prelude::*;
use crate::tuner::is_refusal;
use flash::{Inputs, Parts};
pub(super) use kernels::AttentionKernels;
use kernels::Instance;

const NAME: &str = "attention";

const MAX_HEAD_SIZE: usize = 128;

/// The kernels add positions as `i32`s.
const MAX_TOKENS: usize = 1 << 30;

/// The tiles of queries that a head needs, for any but the smallest tile to be used.
const MIN_TILES: usize = 10;

/// The most parts into which a sequence's keys are split.
const MAX_PARTS: usize = 32;

/// The fewest keys that are worth a second launch to split them.
const MIN_KEYS_TO_SPLIT: usize = 256;

/// Which keys [`attention`] uses, and how it scales their scores. By default each query sees every key.
#[derive(Clone, Copy, Debug, Default)]
pub struct AttentionOptions<'a> {
    /// Hides from each query the keys that follow it. The queries are a sequence's last tokens, so the
    /// last query sees all of the keys.
    pub causal: bool,
    /// Multiplies the scores. It must be positive, and is `1 / sqrt(head size)` by default.
    pub scale: Option<f32>,
    /// How many keys each sequence has. The device reads these, so a graph can be replayed as they grow.
    pub lengths: Option<Array<'a, u32, 1>>,
    /// Makes `k` and `v` a paged cache, of shape `[pages, key heads, keys in a page, head size]`. Row `s`
    /// lists the pages of sequence `s` in order. Pages of a multiple of 128 keys are fastest.
    pub pages: Option<Array<'a, u32, 2>>,
}

/// Queues `out = softmax(scale * q * kᵀ) * v` for each head of each sequence, without storing the scores.
///
/// `q` and `out` have the shape `[sequences, heads, queries, head size]`, and `k` and `v` have
/// `[sequences, key heads, keys, head size]`. The heads are a multiple of the key heads, and neighbouring
/// heads share a key head. A head's size is at most 128. A query that sees no key gets zeros.
///
/// A length or a page that `k` has no room for is a fault.
pub fn attention<T: Real>(
    gpu: &Device,
    (q, k, v): (Array<T, 4>, Array<T, 4>, Array<T, 4>),
    mut out: ArrayMut<T, 4>,
    options: AttentionOptions,
) -> Result<()> {
    check([q.shape(), k.shape(), v.shape(), out.shape()], &options)?;
    if out.is_empty() {
        return Ok(());
    }
    let [sequences, heads, queries, size] = q.shape();
    let mut inputs = Inputs {
        q,
        k,
        v,
        lengths: options.lengths,
        pages: options.pages,
        scale: options.scale.unwrap_or((size as f32).sqrt().recip()) * LOG2_E,
        causal: options.causal,
    };
    if queries == 1 {
        // An axis can always be split without a copy. A lone query sees every key.
        let grouped = [sequences, k.extent(1), heads / k.extent(1), size];
        (inputs.q, inputs.causal) = (q.reshape(grouped), false);
        out = out.reshape(grouped);
    }

    let fitting = T::INSTANCES.iter().filter(|it| it.head_size >= size);
    let head_size = fitting.clone().map(|it| it.head_size).min();
    let mut instances = fitting.filter(|it| Some(it.head_size) == head_size);
    let smallest = instances.next_back().expect("some kernel takes each size");
    // A taller tile wastes more at the last queries and on the diagonal, so it needs many queries.
    for instance in instances.filter(|it| MIN_TILES * it.queries <= queries && !is_on_host(gpu)) {
        match launch(gpu, instance, inputs, out.view_mut()) {
            Err(error) if is_refusal(&error) => {}
            outcome => return outcome,
        }
    }
    launch(gpu, smallest, inputs, out)
}

fn check([q, k, v, out]: [[usize; 4]; 4], options: &AttentionOptions) -> Result<()> {
    let [sequences, heads, queries, size] = q;
    let [pages, key_heads, keys, _] = k;
    let pages = options.pages.map_or(sequences, |_| pages);
    require_shape(NAME, ("k", &k), &[pages, key_heads, keys, size])?;
    require_shape(NAME, ("v", &v), &k)?;
    require_shape(NAME, ("out", &out), &q)?;
    if let Some(lengths) = options.lengths {
        require_shape(NAME, ("lengths", &lengths.shape()), &[sequences])?;
    }
    if let Some(table) = options.pages {
        require_shape(
            NAME,
            ("pages", &table.shape()),
            &[sequences, table.extent(1)],
        )?;
    }
    require(NAME, heads.is_multiple_of(key_heads), || {
        format!("the {heads} heads of `q` are no multiple of the {key_heads} of `k`")
    })?;
    require(NAME, size <= MAX_HEAD_SIZE, || {
        format!("a head's size is {size}, and the most is {MAX_HEAD_SIZE}")
    })?;
    let tokens = queries.max(keys * options.pages.map_or(1, |table| table.extent(1)));
    require(NAME, tokens <= MAX_TOKENS, || {
        format!("a sequence has room for {tokens} tokens, and the most is {MAX_TOKENS}")
    })?;
    let scale = options.scale.unwrap_or(1.0);
    require(NAME, scale > 0.0 && scale.is_normal(), || {
        format!("`scale` is {scale}, and must be a positive, normal number")
    })
}

fn launch<T: Real>(
    gpu: &Device,
    instance: &Instance<T>,
    inputs: Inputs<T>,
    mut out: ArrayMut<T, 4>,
) -> Result<()> {
    let [sequences, heads, queries, size] = out.shape();
    let blocks = sequences * heads * queries.div_ceil(instance.queries);
    let capacity = inputs.k.extent(2) * inputs.pages.map_or(1, |pages| pages.extent(1));
    let to_fill = 2 * multiprocessors(gpu) / blocks;
    let count = to_fill.min(capacity.div_ceil(instance.keys)).min(MAX_PARTS);
    if count < 2 || capacity < MIN_KEYS_TO_SPLIT {
        return (instance.launch)(gpu, Grid::blocks(blocks), inputs, out, None);
    }
    let rows = sequences * count * heads * queries;
    let (mut values, mut log_totals) = (scratch(gpu, rows * size)?, scratch(gpu, rows)?);
    let mut values = ArrayMut::new(&mut values, [sequences * count, heads, queries, size])?;
    let mut log_totals = ArrayMut::new(&mut log_totals, [sequences * count, heads, queries, 1])?;
    let parts = Parts {
        values: values.view_mut(),
        log_totals: log_totals.view_mut(),
    };
    let grid = Grid::blocks((blocks, count));
    (instance.launch)(gpu, grid, inputs, out.view_mut(), Some(parts))?;
    let grid = Grid::threads((queries * size, heads, sequences));
    T::JOIN(gpu, grid, values.view(), log_totals.view(), out)
}
