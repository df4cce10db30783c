//! Shuffles, votes and large shared arrays, on each GPU back end.

use sarek_core::testing::{self, Options};
use sarek_core::text;
use sarek_rt::{Args, Error, Grid};

use crate::kernels::from_text;
use crate::on_gpus;
use crate::random::{check, seed_count};

#[test]
fn random_kernels_agree_with_the_interpreter() {
    let seeds = seed_count(24);
    on_gpus(|gpu| {
        let options = Options {
            subgroups: Some(gpu.info().subgroup_size.threads),
            prints: false,
            ..Options::default()
        };
        (0..seeds).try_for_each(|seed| {
            let case = testing::generate(seed, options);
            check(gpu, &from_text(&text::print(&case.kernel)), &case)
        })
    });
}

/// Thread 3 fails the first check. Each ending hangs, or fails the second, if another thread acts
/// on what it reads from that one.
#[test]
fn a_fault_neither_hangs_a_subgroup_nor_is_blamed_on_another_thread() {
    let first = "%4 u32 = shuffle index %3 3u32";
    let endings = [
        format!("{first}  %5 bool = eq %4 77u32  check %5 msg1()"),
        "%4 u32 = shuffle xor %3 1u32  %5 bool = eq %4 77u32  check %5 msg1()".into(),
        "%4 bool = eq %3 77u32  %5 u64 = vote ballot %4  %6 u64 = and %5 8u64
        %7 bool = ne %6 0u64  check %7 msg1()"
            .into(),
        format!(
            "loop '0 {{ {first}  %5 u32 = uniform subgroup %4  %6 bool = eq %5 77u32
                if %6 {{ break '0 }} }}  barrier"
        ),
        "loop '0 { %4 u32 = uniform block %3  %5 bool = eq %4 77u32  barrier  if %5 { break '0 } }"
            .into(),
    ];
    for ending in endings {
        let kernel = from_text(&format!(
            r#"kernel "k" block 64 1 1  param "x" slice write u32  memory "x" buffer p0 0
            spans "k.rs" 1  message @0 () "real"  message @0 () "false"
            body {{
              %0 u32 = thread_id x  %1 u32 = load m0 u32[%0]  %2 bool = ne %1 0u32  check %2 msg0()
              %3 u32 = add %1 76u32  {ending}
            }}"#
        ));
        on_gpus(|gpu| {
            let data: Vec<u32> = (0..64).map(|thread| u32::from(thread != 3)).collect();
            let mut data = gpu.upload(&data)?;
            let mut args = Args::new();
            kernel.launch(gpu, Grid::blocks(50), args.set_slice_mut(0, &mut data))?;
            let error = gpu.sync().unwrap_err();
            assert!(error.to_string().ends_with("real"), "{error}: {ending}");
            Ok(())
        });
    }
}

#[test]
fn fixed_shared_arrays_may_take_all_that_the_device_has() {
    on_gpus(|gpu| {
        let most = gpu.info().limits.shared_bytes / 4;
        for spare in [64, 60] {
            // Each thread marks the end of each array, and then adds up its mirror image's marks.
            let len = most - 256 - spare;
            let last = most - 257 - spare;
            let kernel = from_text(&format!(
                r#"kernel "large" block 64 1 1  param "out" slice write u32  param "s" shared u32
                memory "out" buffer p0 0  memory "small" shared u32 256  memory "large" shared u32 {len}
                memory "s" shared u32 1 per p1  spans "k.rs" 1
                body {{
                  %0 u32 = thread_id x  %1 u32 = sub {last}u32 %0  %2 u32 = mul %0 100u32
                  %3 u32 = mul %0 10000u32  store m1 u32[%0] %0  store m2 u32[%1] %2  store m3 u32[%0] %3
                  barrier
                  %4 u32 = sub 63u32 %0  %5 u32 = sub {last}u32 %4  %6 u32 = load m1 u32[%4]
                  %7 u32 = load m2 u32[%5]  %8 u32 = load m3 u32[%4]  %9 u32 = add %6 %7
                  %10 u32 = add %9 %8  store m0 u32[%0] %10
                }}"#
            ));
            let mut out = gpu.zeros::<u32>(64)?;
            let mut args = Args::new();
            args.set_slice_mut(0, &mut out).set_shared(1, 64);
            let launched = kernel.launch(gpu, Grid::blocks(1), &args);
            if spare < 64 {
                assert!(matches!(launched, Err(Error::Limit { .. })), "{launched:?}");
                continue;
            }
            launched?;
            let expected: Vec<u32> = (0..64).rev().map(|thread| thread * 10101).collect();
            assert_eq!(out.to_vec()?, expected);
        }
        Ok(())
    });
}
