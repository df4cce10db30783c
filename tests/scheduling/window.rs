//! The launch window fuses what it should, and declines the rest.

use std::time::Duration;

use sarek::prelude::*;
use sarek::{Backend, Error, Result};

use crate::kernels::{Kernel, add, narrow, poke, stride, words};
use crate::{child, eventually, on_each_device, on_each_gpu, warm_up};

/// How many of `body`'s launches are fused once it has repeated, and into how many. The
/// poller may flush a slow thread's window, so the best of several iterations counts.
fn fused(gpu: &Device, mut body: impl FnMut() -> Result<()>) -> Result<(u64, u64)> {
    let mut iteration = || body().and_then(|()| gpu.sync());
    warm_up(gpu, &mut iteration)?;
    let mut best = (0, 0);
    for _ in 0..30 {
        let before = gpu.fusion_stats();
        iteration()?;
        let after = gpu.fusion_stats();
        let found = (
            after.launches - before.launches,
            after.dispatches - before.dispatches,
        );
        best = std::cmp::min_by_key(best, found, |&(launches, fused)| (!launches, fused));
    }
    Ok(best)
}

/// The iterations that [`fused`] makes.
const TRIPS: u32 = 48;

fn zeros<const N: usize>(gpu: &Device, len: usize) -> [Buffer<u32>; N] {
    std::array::from_fn(|_| gpu.zeros(len).unwrap())
}

#[test]
fn independent_launches_of_any_sizes_become_one_or_are_split_at_128_bytes() {
    on_each_gpu(|gpu| {
        let lens = [1, 255, 256, 257, 1000, 3, 700, 512];
        let input = words(1, 1000);
        let mut outputs = lens.map(|len| gpu.zeros(len).unwrap());
        let x = gpu.upload(&input)?;
        let found = fused(gpu, || {
            let mut launches = outputs.iter_mut().zip(0..);
            launches.try_for_each(|(y, step)| Kernel::Add.launch(gpu, step, &x, y))
        })?;
        // A member takes 28 bytes of push constants, and the grid's base takes 4.
        assert_eq!(
            found,
            (
                8,
                if gpu.backend() == Backend::Vulkan {
                    2
                } else {
                    1
                }
            )
        );
        for (y, step) in outputs.iter().zip(0..) {
            let mut expected = vec![0; y.len()];
            (0..TRIPS).for_each(|_| Kernel::Add.on_host(step, &input, &mut expected));
            assert_eq!(y.to_vec()?, expected);
        }
        Ok(())
    });
}

#[test]
fn members_keep_their_barriers_shared_memory_and_grids() {
    on_each_gpu(|gpu| {
        let kernels = [
            Kernel::Mirror,
            Kernel::Ring(77),
            Kernel::Blend,
            Kernel::Stride,
        ];
        let input = words(2, 900);
        let x = gpu.upload(&input)?;
        let mut outputs = kernels.map(|_| gpu.upload(&input).unwrap());
        let found = fused(gpu, || {
            let mut launches = kernels.iter().zip(&mut outputs);
            launches.try_for_each(|(kernel, y)| kernel.launch(gpu, 3, &x, y))
        })?;
        assert_eq!(found, (4, 1));
        for (kernel, y) in kernels.iter().zip(&outputs) {
            let mut expected = input.clone();
            (0..TRIPS).for_each(|_| kernel.on_host(3, &input, &mut expected));
            assert_eq!(y.to_vec()?, expected, "{kernel:?}");
        }
        Ok(())
    });
}

#[test]
fn conflicts_follow_from_the_ranges_of_views() {
    on_each_gpu(|gpu| {
        let [mut y] = zeros(gpu, 100);
        for (second, expected) in [(50, (2, 1)), (49, (0, 0))] {
            let found = fused(gpu, || {
                poke::launch(gpu, Grid::blocks(1), 0, &mut y.view_mut(..50)?)?;
                poke::launch(gpu, Grid::blocks(1), 0, &mut y.view_mut(second..)?)
            })?;
            assert_eq!(found, expected);
        }
        assert_eq!(y.view(49..51)?.to_vec()?, [TRIPS, TRIPS]);
        Ok(())
    });
}

#[kernel(fast_math)]
fn loose(y: &mut [u32]) {
    y[thread_id().x] += 1;
}

#[kernel]
fn chatty(y: &mut [u32]) {
    if y[thread_id().x] == 12345 {
        println!("never");
    }
}

#[test]
fn it_declines() {
    type Second = fn(&Device, &mut Buffer<u32>, &mut Buffer<u32>, &mut Buffer<u32>) -> Result<()>;
    const ONE: usize = 256;
    // Each follows a launch that reads `x` and writes `y`.
    let cases: [(&str, Second); 9] = [
        ("a read of what was written", |gpu, _, y, z| {
            Kernel::Add.launch(gpu, 1, y, z)
        }),
        ("a write of what was read", |gpu, x, _, z| {
            Kernel::Add.launch(gpu, 1, z, x)
        }),
        ("an atomic", |gpu, x, _, z| {
            Kernel::Tally.launch(gpu, 1, z, x)
        }),
        ("another block shape", |gpu, _, _, z| {
            narrow::launch(gpu, Grid::threads(ONE), 1, z)
        }),
        ("a large grid", |gpu, x, _, z| {
            add::launch(gpu, Grid::blocks(1025), 1, x, z)
        }),
        ("two dimensions", |gpu, _, _, z| {
            stride::launch(gpu, Grid::blocks((1, 2)), &mut z.view_mut(..0)?)
        }),
        ("fast math", |gpu, _, _, z| {
            loose::launch(gpu, Grid::blocks(1), z)
        }),
        ("a print", |gpu, _, _, z| {
            chatty::launch(gpu, Grid::blocks(1), z)
        }),
        ("a fill in between", |gpu, x, _, z| {
            z.fill(1).and_then(|()| Kernel::Add.launch(gpu, 1, x, z))
        }),
    ];
    on_each_gpu(|gpu| {
        for (name, second) in cases {
            let [mut x, mut y, mut z] = zeros(gpu, ONE);
            let found = fused(gpu, || {
                Kernel::Add.launch(gpu, 1, &x, &mut y)?;
                second(gpu, &mut x, &mut y, &mut z)
            })?;
            assert_eq!(found, (0, 0), "{name}");
        }
        Ok(())
    });
}

#[kernel(instances(N = [1, 2]))]
fn bump<const N: usize>(y: &mut [u32]) {
    y[thread_id().x] += N as u32;
}

fn bump_both(gpu: &Device, [a, b]: &mut [Buffer<u32>; 2]) -> Result<()> {
    bump::<1>::launch(gpu, Grid::blocks(1), a)?;
    bump::<2>::launch(gpu, Grid::blocks(1), b)
}

#[test]
fn only_what_repeats_is_built_and_a_held_launch_runs_with_no_further_call() {
    on_each_gpu(|gpu| {
        eventually(|| gpu.fusion_stats().building == 0);
        let before = gpu.fusion_stats();
        let mut buffers = zeros(gpu, 256);
        (0..15).try_for_each(|_| bump_both(gpu, &mut buffers))?;
        gpu.sync()?;
        assert_eq!(gpu.fusion_stats(), before);
        assert_eq!(fused(gpu, || bump_both(gpu, &mut buffers))?, (2, 1));

        let mut launched = 15 + TRIPS;
        let mut held = 0;
        for _ in 0..20 {
            bump::<1>::launch(gpu, Grid::blocks(1), &mut buffers[0])?;
            launched += 1;
            held += gpu.fusion_stats().held;
            eventually(|| gpu.fusion_stats().held == 0);
        }
        assert!(held > 0);
        assert_eq!(buffers[0].to_vec()?, [launched; 256]);
        Ok(())
    });
}

#[test]
fn every_other_operation_and_a_large_launch_flush_it() {
    on_each_gpu(|gpu| {
        let [mut a, mut b] = zeros(gpu, 9);
        let [mut c] = zeros(gpu, 9);
        let first = |a: &mut Buffer<u32>| poke::launch(gpu, Grid::blocks(1), 0, a);
        assert_eq!(
            fused(gpu, || first(&mut a).and_then(|()| first(&mut b)))?,
            (2, 1)
        );
        for operation in 0..7 {
            first(&mut a)?;
            match operation {
                0 => c.to_vec().map(drop),
                1 => c.copy_from(&b),
                2 => c.write(&[1; 9]),
                3 => gpu.time(|| Ok(())).map(drop),
                4 => gpu.event().map(drop),
                5 => poke::launch(gpu, Grid::blocks(1025), 0, &mut c),
                _ => gpu.sync(),
            }?;
            assert_eq!(gpu.fusion_stats().held, 0, "{operation}");
        }
        assert_eq!(a.to_vec()?[0], TRIPS + 7);
        Ok(())
    });
}

#[test]
fn a_fault_names_its_member_and_spares_earlier_ones() {
    on_each_gpu(|gpu| {
        let x = gpu.upload(&[1u32; 600])?;
        let [mut y, mut z] = zeros(gpu, 600);
        let mut both = |at: &Buffer<u32>| {
            Kernel::Mirror.launch(gpu, 0, &x, &mut y)?;
            gather_at::launch(gpu, Grid::blocks(2), at, &mut z)
        };
        let good = gpu.upload(&[5u32])?;
        let bad = gpu.upload(&[600u32])?;
        assert_eq!(fused(gpu, || both(&good))?, (2, 1));
        let before = gpu.fusion_stats().launches;
        for _ in 0..11 {
            both(&bad)?;
            let expected = Error::Fault {
                kernel: "gather_at".into(),
                file: file!().into(),
                line: GATHER_LINE,
                message: "index out of bounds: the len is 600 but the index is 600".into(),
            };
            assert_eq!(gpu.sync(), Err(expected));
        }
        assert!(gpu.fusion_stats().launches > before);
        let mut expected = vec![0; 600];
        Kernel::Mirror.on_host(0, &[1; 600], &mut expected);
        assert_eq!(y.to_vec()?, expected);
        Ok(())
    });
}

#[kernel]
fn gather_at(at: &[u32], y: &mut [u32]) {
    if global_id().x == 300 {
        y[at[0] as usize] += 1;
    }
}

const GATHER_LINE: u32 = line!() - 4;

#[test]
#[ignore = "another test runs it with each setting of the switches"]
fn repeat_a_pair() {
    on_each_device(|gpu| {
        let mut buffers = zeros(gpu, 256);
        let (launches, _) = fused(gpu, || bump_both(gpu, &mut buffers))?;
        poke::launch(gpu, Grid::blocks(1025), 0, &mut buffers[0])?;
        let is_wanted = gpu.backend() != Backend::Cpu && std::env::var_os("SAREK_FUSION").is_none();
        assert_eq!(launches > 0, is_wanted);
        Ok(())
    });
}

#[test]
fn one_variable_turns_it_off_and_another_explains() {
    let run = |variables| {
        let output = child("window::repeat_a_pair", variables);
        (
            output.status.success(),
            String::from_utf8(output.stderr).unwrap(),
        )
    };
    let (passed, said) = run(&[("SAREK_FUSION", "0"), ("SAREK_EXPLAIN", "1")]);
    let is_of_fusion = |line: &str| line.starts_with("sarek: ") && !line.contains(": coarsened: ");
    assert!(passed && !said.lines().any(is_of_fusion), "{said}");
    let (passed, said) = run(&[("SAREK_FUSION", "off")]);
    assert!(
        !passed && said.contains(r#"SAREK_FUSION is "off", and must be 0 or 1"#),
        "{said}"
    );
    let (passed, said) = run(&[("SAREK_EXPLAIN", "1")]);
    assert!(passed, "{said}");
    on_each_gpu(|gpu| {
        for line in [
            "`bump`, `bump`: independent, and seen 16 times\n",
            &format!("`bump`, `bump`: fused into one kernel on {gpu}\n"),
            "`poke`: runs at once, since it has more than 1024 blocks\n",
        ] {
            assert_eq!(said.matches(line).count(), 1, "{line} in {said}");
        }
        Ok(())
    });
}

#[test]
#[ignore = "another test runs it, and it ends its process"]
fn exit_while_building() {
    let launch = || {
        for gpu in Device::all() {
            let mut buffers = zeros(&gpu, 256);
            (0..17).for_each(|_| bump_both(&gpu, &mut buffers).unwrap());
        }
    };
    // Its end is not the process's, whatever its name.
    let thread = std::thread::Builder::new().name("main".into());
    thread.spawn(launch).unwrap().join().unwrap();
    match std::env::var("DELAY").unwrap().parse() {
        Ok(millis) => std::thread::sleep(Duration::from_millis(millis)),
        Err(_) => {
            for gpu in Device::all()
                .iter()
                .filter(|gpu| gpu.backend() != Backend::Cpu)
            {
                eventually(|| gpu.fusion_stats().kernels == 1);
            }
        }
    }
    std::process::exit(42);
}

#[test]
fn a_program_may_exit_while_its_work_starts_or_a_kernel_is_built() {
    for delay in ["0", "5", "20", "built"] {
        let output = child("window::exit_while_building", &[("DELAY", delay)]);
        assert_eq!(output.status.code(), Some(42), "{output:?}");
    }
}
