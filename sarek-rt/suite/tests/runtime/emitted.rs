//! What PTX and Vulkan shaders compute on real drivers, against host Rust and the interpreter.

use sarek_core::interp::{Arg, Launch};
use sarek_core::ir::Scalar;
use sarek_core::testing::{Options, Sweep, generate, nests};
use sarek_core::{opt, text};
use sarek_rt::Device;

use crate::kernels::from_text;
use crate::on_gpus;
use crate::random::{check, run, seed_count};

/// Runs a kernel whose parameters are all `f32` or `u32` buffers, given as their bits.
fn run_text(gpu: &Device, source: &str, blocks: u32, buffers: &[&[u32]]) -> Vec<Vec<u32>> {
    let bytes = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let args = buffers
        .iter()
        .map(|words| Arg::buffer(words.len() as u32, bytes(words)));
    let after = run(
        gpu,
        &from_text(source),
        &Launch::new([blocks, 1, 1], args.collect()),
    );
    let words = |bytes: Vec<u8>| {
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|w| u32::from_le_bytes(*w))
            .collect()
    };
    after.unwrap().into_iter().flatten().map(words).collect()
}

#[test]
fn every_operation_agrees_with_rust_on_edge_values() {
    on_gpus(|gpu| {
        let mut wrong = Vec::new();
        for ty in Scalar::ALL {
            let sweep = Sweep::new(ty, if ty.is_float() { 4000 } else { 500 });
            let kernel = from_text(&text::print(&sweep.case.kernel));
            let results = run(gpu, &kernel, &sweep.case.launch)?.pop().flatten();
            wrong.extend(sweep.mismatches(&results.unwrap()));
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
        Ok(())
    });
}

#[test]
fn optimised_random_kernels_agree_with_the_interpreter() {
    let count = seed_count(40);
    on_gpus(|gpu| {
        let options = Options {
            prints: false,
            ..Options::default()
        };
        (1000..1000 + count).try_for_each(|seed| {
            let case = generate(seed, options);
            let kernel = opt::optimize(case.kernel.clone()).checked;
            check(gpu, &from_text(&text::print(&kernel)), &case)
        })
    });
}

#[test]
fn both_forms_of_loop_nests_agree_with_the_interpreter() {
    for seed in 0..seed_count(20) {
        let cases = nests(seed);
        // Where even the longest buffer faults, the other threads may run for a very long time.
        let groups = cases.chunk_by(|a, b| a.launch.args[2..] == b.launch.args[2..]);
        let ending = groups.filter(|group| group.iter().any(|case| case.expected().1.is_ok()));
        let cases: Vec<_> = ending.flatten().collect();
        let Some(first) = cases.first() else { continue };
        let opt::Optimized { checked, unchecked } = opt::optimize(first.kernel.clone());
        let checked = from_text(&text::print(&checked));
        let unchecked = unchecked
            .map(|(precondition, kernel)| (precondition, from_text(&text::print(&kernel))));
        on_gpus(|gpu| {
            cases.iter().try_for_each(|case| {
                check(gpu, &checked, case)?;
                let unchecked = unchecked
                    .as_ref()
                    .filter(|(precondition, _)| case.meets(precondition));
                unchecked.map_or(Ok(()), |(_, kernel)| check(gpu, kernel, case))
            })
        });
    }
}

#[test]
fn contended_float_additions_all_arrive() {
    // Each block sums in shared memory, and all threads also add straight to the buffer.
    let source = r#"kernel "sums" block 64 1 1
        param "sum" slice atomic f32  param "x" slice read f32
        memory "sum" buffer p0 0  memory "x" buffer p1 0  memory "partial" shared u32 1
        spans "sums.rs" 1  body {
          %0 u32 = thread_id x  %1 bool = eq %0 0u32  %2 f32 = load m1 f32[0u32]
          if %1 { atomic_store m2 u32[0u32] 0u32 }  barrier
          %3 f32 = atomic float_add m0 u32[0u32] %2  %4 f32 = atomic float_add m2 u32[0u32] %2
          barrier
          if %1 { %5 u32 = atomic_load m2 u32[0u32]  %6 f32 = bitcast %5
                  %7 f32 = atomic float_add m0 u32[1u32] %6 } }"#;
    on_gpus(|gpu| {
        for x in [1.5, 2f32.powi(-120), f32::from_bits(3)] {
            let after = run_text(gpu, source, 20, &[&[0, 0], &[x.to_bits()]]);
            assert_eq!(after[0], [(1280.0 * x).to_bits(); 2], "{x:e}");
        }
        Ok(())
    });
}

#[test]
fn a_barrier_orders_buffer_memory() {
    // 50 times over, each thread takes the element of a thread in another subgroup, and adds one.
    let source = r#"kernel "rotate" block 128 1 1  param "x" slice write u32
        memory "x" buffer p0 0  local u32  spans "rotate.rs" 1  body {
          %0 u32 = thread_id x  %1 u32 = add %0 37u32  %2 u32 = and %1 127u32
          loop '0 finite {
            %3 u32 = load m0 u32[%2]  barrier  %4 u32 = add %3 1u32  store m0 u32[%0] %4  barrier
            %5 u32 = get $0  %6 u32 = add %5 1u32  set $0 %6
            %7 bool = eq %6 50u32  if %7 { break '0 } } }"#;
    let before: Vec<u32> = (0..128).map(|at| at * 1000).collect();
    let expected: Vec<u32> = (0..128)
        .map(|at| before[(at + 37 * 50) % 128] + 50)
        .collect();
    on_gpus(|gpu| {
        assert_eq!(run_text(gpu, source, 1, &[&before])[0], expected);
        Ok(())
    });
}

#[test]
fn awkward_constants_keep_their_bits() {
    let values = [-0.0, 1e-40, 7.038531e-26, 0.1, f32::MAX, f32::NEG_INFINITY].map(f32::to_bits);
    let table = values.map(|bits| format!("{:?}", f32::from_bits(bits)));
    let stores = (6..)
        .zip(&table)
        .map(|(at, x)| format!("store m0 f32[{at}u32] {x}f32 "));
    let source = format!(
        r#"kernel "constants" block 6 1 1  param "out" slice write f32
        memory "out" buffer p0 0  memory "table" constant f32 [{}]  spans "constants.rs" 1
        body {{ %0 u32 = thread_id x  %1 f32 = load m1 f32[%0]  store m0 f32[%0] %1  {} }}"#,
        table.join(" "),
        stores.collect::<String>(),
    );
    on_gpus(|gpu| {
        let after = run_text(gpu, &source, 1, &[&[1; 12]]);
        assert_eq!(after[0], [values, values].concat());
        Ok(())
    });
}

#[test]
fn fast_math_is_close() {
    let source = r#"kernel "fast" block 1 1 1 fast_math  param "x" slice write f32
        memory "x" buffer p0 0  spans "fast.rs" 1  body { %0 f32 = load m0 f32[0u32]
          %1 f32 = native_sin %0  store m0 f32[0u32] %1  %2 f32 = native_cos %0  store m0 f32[1u32] %2
          %3 f32 = native_exp2 %0  store m0 f32[2u32] %3  %4 f32 = native_log2 %0  store m0 f32[3u32] %4
          %5 f32 = sqrt %0  store m0 f32[4u32] %5  %6 f32 = div 5.0f32 %0  store m0 f32[5u32] %6 }"#;
    let x = 2.7f32;
    let expected = [x.sin(), x.cos(), x.exp2(), x.log2(), x.sqrt(), 5.0 / x];
    on_gpus(|gpu| {
        let after = run_text(gpu, source, 1, &[&[x.to_bits(); 6]]);
        for (&got, want) in after[0].iter().zip(expected) {
            // Vulkan allows `sin` and `cos` this much.
            let close = (f32::from_bits(got) - want).abs() <= 2f32.powi(-11);
            assert!(close, "{want}");
        }
        Ok(())
    });
}
