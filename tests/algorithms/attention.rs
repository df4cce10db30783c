//! Attention, beside its formula in `f64`.

use half::{bf16, f16};
use sarek::Result;
use sarek::algorithms::{AttentionOptions, Real, attention};
use sarek::prelude::*;

use crate::devices::on_each_device;
use crate::strided::Order::{self, ColumnMajor, RowMajor, Scattered};
use crate::strided::{Entry, Strided, indices};
use crate::{affordable, builds_slowly, refusal};

#[derive(Clone, Copy, Debug)]
struct Case {
    /// Of the queries, and of the keys.
    heads: [usize; 2],
    queries: usize,
    /// The keys that each sequence has room for.
    capacity: usize,
    size: usize,
    causal: bool,
    /// One for each sequence. With none, there is one full sequence.
    lengths: &'static [u32],
    page_len: Option<usize>,
    order: Order,
}

const PLAIN: Case = Case {
    heads: [1, 1],
    queries: 70,
    capacity: 140,
    size: 64,
    causal: false,
    lengths: &[],
    page_len: None,
    order: RowMajor,
};

fn check<T: Real + Entry>(gpu: &Device, case: Case) -> Result<()> {
    let Case {
        heads: [heads, key_heads],
        queries,
        capacity,
        size,
        order,
        ..
    } = case;
    let sequences = case.lengths.len().max(1);
    let len = |sequence| {
        case.lengths
            .get(sequence)
            .map_or(capacity, |&len| len as usize)
    };
    let page_len = case.page_len.unwrap_or(capacity).max(1);
    let pages_each = capacity.div_ceil(page_len).max(1);
    let pages = sequences * pages_each;
    // The table lists the pages from the last to the first.
    let renumbered = |page: usize| case.page_len.map_or(page, |_| pages - 1 - page);
    let place = |sequence: usize, head: usize, key: usize, column| {
        let page = renumbered(sequence * pages_each + key / page_len);
        [page, head / (heads / key_heads), key % page_len, column]
    };

    let shape = [sequences, heads, queries, size];
    let q = Strided::<T, 4>::random(gpu, shape, order, 3.0, 1)?;
    let cache = |seed| {
        let shape = [pages, key_heads, page_len.min(capacity), size];
        let mut cache = Strided::<T, 4>::random(gpu, shape, order, 1.0, seed)?;
        cache.replace(|[page, _, key, _]| {
            let page = renumbered(page);
            (page % pages_each * page_len + key >= len(page / pages_each)).then_some(f64::NAN)
        })?;
        Ok::<_, sarek::Error>(cache)
    };
    let (k, v) = (cache(2)?, cache(3)?);

    let scale = (case.size != 64).then_some(0.2);
    let weights = |[sequence, head, query]: [usize; 3]| {
        let hidden = if case.causal { queries - 1 - query } else { 0 };
        let weight = |key| {
            let term =
                |at| q.at([sequence, head, query, at]) * k.at(place(sequence, head, key, at));
            ((0..size).map(term).sum::<f64>() * scale.map_or(0.125, f64::from)).exp()
        };
        let weights = Vec::from_iter((0..len(sequence).saturating_sub(hidden)).map(weight));
        let total: f64 = weights.iter().sum();
        Vec::from_iter(weights.into_iter().map(|weight| weight / total))
    };
    let weights = Vec::from_iter(indices([sequences, heads, queries]).map(weights));
    let expected = |[sequence, head, query, column]: [usize; 4], _| {
        let weights = weights[(sequence * heads + head) * queries + query]
            .iter()
            .enumerate();
        weights
            .map(|(key, weight)| weight * v.at(place(sequence, head, key, column)))
            .sum()
    };

    let lengths = gpu.upload(case.lengths)?;
    let table = gpu.upload(&Vec::from_iter(
        (0..pages).map(|page| renumbered(page) as u32),
    ))?;
    let options = AttentionOptions {
        causal: case.causal,
        scale,
        lengths: Array::new(&lengths, [sequences]).ok(),
        pages: case
            .page_len
            .and(Some(Array::new(&table, [sequences, pages_each])?)),
    };
    let views = [q.view()?, k.view()?, v.view()?];
    let inputs = (views[0].array()?, views[1].array()?, views[2].array()?);
    // Each weight is rounded to `T` before it multiplies a value.
    let slack = 1e-5 + T::ROUNDING;
    let mut out = Strided::<T, 4>::random(gpu, shape, order, 1.0, 4)?;
    out.check(
        &format!("{case:?}"),
        |out| attention(gpu, inputs, out, options),
        slack,
        expected,
    )
}

fn check_each_type(cases: &[Case]) {
    on_each_device(|gpu| {
        for (at, &case) in affordable(gpu, cases, 1).iter().enumerate() {
            check::<f16>(gpu, case)?;
            if builds_slowly(gpu) {
                continue;
            }
            if at % 2 == 0 {
                check::<f32>(gpu, case)?;
            } else {
                check::<bf16>(gpu, case)?;
            }
        }
        Ok(())
    });
}

#[test]
fn prompts_take_any_mask_head_size_and_strides() {
    let causal = Case {
        causal: true,
        ..PLAIN
    };
    check_each_type(&[
        PLAIN,
        Case {
            queries: 140,
            size: 128,
            ..causal
        },
        // The first queries see no key.
        Case {
            capacity: 3,
            size: 80,
            order: ColumnMajor,
            ..causal
        },
        Case {
            heads: [4, 2],
            queries: 5,
            size: 7,
            lengths: &[9, 0],
            order: Scattered,
            ..causal
        },
        Case {
            queries: 2,
            capacity: 0,
            ..PLAIN
        },
        Case {
            queries: 0,
            ..PLAIN
        },
    ]);
}

#[test]
fn a_gpu_takes_many_queries_in_taller_tiles() {
    let long = Case {
        queries: 2000,
        capacity: 130,
        size: 8,
        ..PLAIN
    };
    on_each_device(|gpu| match gpu.info().multiprocessors {
        Some(_) => check::<f16>(gpu, long).and(check::<bf16>(
            gpu,
            Case {
                causal: true,
                ..long
            },
        )),
        None => Ok(()),
    });
}

#[test]
fn a_cache_may_be_paged() {
    let paged = Case {
        queries: 9,
        causal: true,
        lengths: &[131, 20],
        ..PLAIN
    };
    check_each_type(&[
        Case {
            page_len: Some(48),
            ..paged
        },
        Case {
            page_len: Some(128),
            size: 128,
            ..paged
        },
    ]);
}

#[test]
fn decoding_splits_the_keys() {
    let decoding = Case {
        queries: 1,
        capacity: 400,
        causal: true,
        ..PLAIN
    };
    check_each_type(&[
        Case {
            heads: [6, 2],
            lengths: &[390, 1, 0],
            ..decoding
        },
        Case {
            queries: 3,
            size: 128,
            lengths: &[301],
            page_len: Some(100),
            ..decoding
        },
    ]);
}

#[test]
fn wrong_arguments_are_refused_or_fault() {
    on_each_device(|gpu| {
        let (x, mut out) = (gpu.zeros::<f16>(48)?, gpu.zeros::<f16>(48)?);
        let x = Array::new(&x, [1, 3, 2, 8])?;
        let mut out = ArrayMut::new(&mut out, x.shape())?;
        let mut run = |k, options| attention(gpu, (x, k, k), out.view_mut(), options);
        let plain = AttentionOptions::default();
        assert_eq!(
            refusal(run(x.slice(1, ..2), plain)),
            "wrong arguments for `attention`: the 3 heads of `q` are no multiple of the 2 of `k`"
        );
        assert!(refusal(run(x.slice(3, ..4), plain)).contains("`k` has the shape [1, 3, 2, 4]"));
        let scale = Some(0.0);
        assert!(refusal(run(x, AttentionOptions { scale, ..plain })).contains("`scale` is 0"));

        let three = gpu.upload(&[3])?;
        let lengths = Some(Array::new(&three, [1])?);
        run(x, AttentionOptions { lengths, ..plain })?;
        let fault = gpu.sync().unwrap_err().to_string();
        assert!(
            fault.ends_with("a sequence has 3 keys, but room for 2"),
            "{fault}"
        );
        let pages = Some(Array::new(&three, [1, 1])?);
        run(x, AttentionOptions { pages, ..plain })?;
        let fault = gpu.sync().unwrap_err().to_string();
        assert!(
            fault.ends_with("the table lists page 3, but there are 1"),
            "{fault}"
        );
        Ok(())
    });
}
