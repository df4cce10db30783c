//! Sarek's side of each workload in `peers.py`.

use anyhow::Result;
use half::{bf16, f16};
use rayon::prelude::*;
use sarek::algorithms::{self, AttentionOptions, Epilogue, GemmInput};
use sarek::prelude::*;

use super::model::{Batch, Config, Model};
use super::{Row, Table, check};

type Measure = fn(&mut Table) -> Result<()>;

pub const WORKLOADS: &[(&str, Measure)] = &[
    ("gemm_bf16", |table| {
        gemm::<bf16>(table, "bfloat16", &GEMM_SIZES)
    }),
    ("gemm_f16", |table| {
        gemm::<f16>(table, "float16", &GEMM_SIZES[..2])
    }),
    ("linear", linear),
    ("attention", attention),
    ("gpt2", gpt2),
];

/// m, n and k.
const GEMM_SIZES: [[usize; 3]; 6] = [
    [4096, 4096, 4096],
    [8192, 8192, 8192],
    [1024, 1024, 1024],
    [8192, 3072, 768],
    [3000, 1000, 512],
    [64, 4096, 4096],
];

/// Numbers from `-scale` to `scale`, each a hash of its position and the seed.
fn noise(len: usize, seed: u32, scale: f32) -> impl IndexedParallelIterator<Item = f32> {
    (0..len as u32).into_par_iter().map(move |at| {
        let mix = |bits: u32| (bits ^ bits >> 16).wrapping_mul(0x45d_9f3b);
        let bits = mix(mix(at.wrapping_add(seed.wrapping_mul(0x9e37_79b9))));
        ((bits >> 8) as f32 / (1 << 23) as f32 - 1.0) * scale
    })
}

fn random<T: Number>(gpu: &Device, len: usize, seed: u32, scale: f32) -> Result<Buffer<T>> {
    Ok(gpu.upload(&noise(len, seed, scale).map(T::from_f32).collect::<Vec<_>>())?)
}

fn product_row(work: String, [m, n, k]: [usize; 3]) -> Row {
    Row {
        work,
        size: format!("{m} x {n} x {k}"),
        amount: ((2 * m * n * k) as f64 / 1e12, "TFLOP/s"),
    }
}

fn shrunk(table: &Table, size: [usize; 3]) -> [usize; 3] {
    size.map(|side| side.div_ceil(table.size.pick(128, 16, 1)))
}

/// `b` is stored transposed, as a linear layer's weights are.
fn gemm<T: Number + GemmInput<T>>(
    table: &mut Table,
    dtype: &str,
    sizes: &[[usize; 3]],
) -> Result<()> {
    for &size in sizes {
        let (gpu, size @ [m, n, k]) = (table.gpu, shrunk(table, size));
        let (a, b) = (
            random::<T>(gpu, m * k, 0, 1.0)?,
            random::<T>(gpu, n * k, 1, 1.0)?,
        );
        let (a, b) = (Array::new(&a, [m, k])?, Array::new(&b, [n, k])?);
        let call = |c: &mut Buffer<T>| {
            algorithms::gemm(
                gpu,
                a,
                b.t(),
                ArrayMut::new(c, [m, n])?,
                Epilogue::default(),
            )
        };
        let own = table.measure(&mut gpu.zeros(m * n)?, call, |c| c)?;
        let row = product_row(format!("`gemm` of {dtype}"), size);
        table.compare(&row, &own, &format!("gemm {dtype} {m} {n} {k}"))?;
    }
    Ok(())
}

#[device]
fn gelu(x: f32) -> f32 {
    x / (1.0 + (-1.595_769 * (x + 0.044715 * x * x * x)).exp())
}

/// The kernel of docs/tile-tutorial.md.
#[kernel(block = 256, fast_math)]
fn linear_gelu(x: Array<f16, 2>, w: Array<f16, 2>, bias: Array<f32, 1>, mut y: ArrayMut<f16, 2>) {
    let (row, column) = (block_id().y * 128, block_id().x * 256);
    let mut sum = Tile::<f32, 128, 256>::zeros();
    for k in (0..x.extent(1)).step_by(64) {
        sum.add_product(
            x.tile::<128, 64>([row, k]),
            w.tile::<256, 64>([column, k]).t(),
        );
    }
    let bias = bias.tile([column]).load();
    y.store(
        [row, column],
        sum.zip_columns(bias, |sum, bias| f16::from_f32(gelu(sum + bias))),
    );
}

fn linear(table: &mut Table) -> Result<()> {
    for size in [GEMM_SIZES[3], GEMM_SIZES[0]] {
        let (gpu, size @ [m, n, k]) = (table.gpu, shrunk(table, size));
        let (x, w, bias) = (
            random(gpu, m * k, 0, 1.0)?,
            random(gpu, n * k, 1, 0.125)?,
            random(gpu, n, 2, 1.0)?,
        );
        let (x, w, bias) = (
            Array::new(&x, [m, k])?,
            Array::new(&w, [n, k])?,
            Array::new(&bias, [n])?,
        );
        let grid = Grid::blocks((n.div_ceil(256), m.div_ceil(128)));
        let call = |y: &mut Buffer<f16>| {
            linear_gelu::launch(gpu, grid, x, w, bias, ArrayMut::new(y, [m, n])?)
        };
        let own = table.measure(&mut gpu.zeros(m * n)?, call, |y| y)?;
        let row = product_row("the tutorial's linear and GELU".into(), size);
        table.compare(&row, &own, &format!("linear {m} {n} {k}"))?;
    }
    Ok(())
}

/// Each case runs again with a paged cache, whose pages are shuffled.
fn attention(table: &mut Table) -> Result<()> {
    let gpu = table.gpu;
    let (sequences, tokens) = (table.size.pick(1, 1, 4), table.size.pick(32, 256, 4096));
    let page_len = tokens.min(128);
    for size in [64, 128] {
        let heads = table.size.pick(128, 256, 2048) / size;
        let shape = [sequences, heads, tokens, size];
        let len = shape.iter().product();
        let [q, k, v] = [0, 1, 2].map(|seed| random::<f16>(gpu, len, seed, 2.0));
        let (q, k, v) = (q?, k?, v?);

        let pages_each = tokens / page_len;
        let mut pages = Vec::from_iter(0..(sequences * pages_each) as u32);
        fastrand::Rng::with_seed(1).shuffle(&mut pages);
        let paged = |whole: &Buffer<f16>| {
            let (mut cache, run) = (gpu.zeros(len)?, page_len * size);
            for from in 0..len / run {
                let (sequence, head) = (from / pages_each / heads, from / pages_each % heads);
                let to = pages[sequence * pages_each + from % pages_each] as usize * heads + head;
                let source = whole.view(from * run..(from + 1) * run)?;
                cache
                    .view_mut(to * run..(to + 1) * run)?
                    .copy_from(&source)?;
            }
            anyhow::Ok(cache)
        };
        let (paged_k, paged_v, on_device) = (paged(&k)?, paged(&v)?, gpu.upload(&pages)?);

        for causal in [false, true] {
            let measure = |[k, v]: [&Buffer<f16>; 2], cache_shape, pages| {
                let inputs = (
                    Array::new(&q, shape)?,
                    Array::new(k, cache_shape)?,
                    Array::new(v, cache_shape)?,
                );
                let options = AttentionOptions {
                    causal,
                    pages,
                    ..AttentionOptions::default()
                };
                let call = |out: &mut Buffer<f16>| {
                    algorithms::attention(gpu, inputs, ArrayMut::new(out, shape)?, options)
                };
                table.measure(&mut gpu.zeros(len)?, call, |out| out)
            };
            let whole = measure([&k, &v], shape, None)?;
            let page_table = Array::new(&on_device, [sequences, pages_each])?;
            let paged = measure(
                [&paged_k, &paged_v],
                [pages.len(), heads, page_len, size],
                Some(page_table),
            )?;

            let flops = 4 * len * tokens / if causal { 2 } else { 1 };
            let mut row = Row {
                work: "`attention`".into(),
                size: format!("{shape:?}{}", if causal { ", causal" } else { "" }),
                amount: (flops as f64 / 1e12, "TFLOP/s"),
            };
            let request = format!(
                "attention {sequences} {heads} {tokens} {size} {}",
                u8::from(causal)
            );
            table.compare(&row, &whole, &request)?;
            row.work = format!("`attention`, pages of {page_len}");
            check(&row, &paged.samples, &whole.samples)?;
            table.print(&row, &paged, ("Sarek without pages", whole.seconds));
        }
    }
    Ok(())
}

/// GPT-2 small with random weights: a batch of prompts, and then the last token of one prompt again.
fn gpt2(table: &mut Table) -> Result<()> {
    let pick = |small, whole| table.size.pick(small, small, whole);
    let config = Config {
        vocabulary: pick(100, 50257),
        positions: pick(16, 1024),
        layers: pick(1, 12),
        heads: pick(1, 12),
        width: pick(64, 768),
        inner_width: pick(64, 3072),
        epsilon: 1e-5,
    };
    let cases = [
        (pick(2, 8), config.positions, false),
        (1, config.positions / 2, true),
    ];
    let model = Model::new(table.gpu, config, |name, shape| {
        let seed = (1..)
            .zip(name.bytes())
            .map(|(at, byte)| at * u32::from(byte))
            .sum();
        let mean = f32::from(name.contains("ln_") && name.ends_with("weight"));
        Ok(noise(shape.iter().product(), seed, 0.04)
            .map(|value| value + mean)
            .collect())
    })?;
    for (sequences, len, decodes) in cases {
        let tokens =
            Vec::from_iter((0..sequences * len).map(|at| (at * 7919 % config.vocabulary) as u32));
        let mut batch = Batch::new(&model, &Vec::from_iter(tokens.chunks(len)))?;
        batch.read_prompts()?;
        let call = |batch: &mut Batch| match decodes {
            true => batch.rewind().and_then(|()| batch.step()),
            false => batch.read_prompts(),
        };
        let own = table.measure(&mut batch, call, |batch| batch.logits())?;
        let start = if decodes { len - 1 } else { 0 };
        let row = Row {
            work: "GPT-2 small".into(),
            size: if decodes {
                format!("token {len} of one sequence")
            } else {
                format!("{sequences} x {len} tokens")
            },
            amount: ((sequences * (len - start)) as f64, "tokens/s"),
        };
        table.compare(&row, &own, &format!("gpt2 {sequences} {len} {start}"))?;
    }
    Ok(())
}
