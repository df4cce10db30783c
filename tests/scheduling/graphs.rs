//! Recordings replay what they took down, and chain `#[each]` kernels only where that is legal.

use sarek::prelude::*;
use sarek::{Backend, Error, Graph, Result};

use crate::kernels::{Kernel, blend, gather, poke, round, words};
use crate::{fault, on_each_device, on_each_gpu};

#[test]
fn nothing_runs_until_a_replay_and_buffers_change_between_replays() {
    on_each_device(|gpu| {
        let mut x = gpu.upload(&words(1, 700))?;
        let mut y = gpu.zeros(700)?;
        let mut expected = vec![0; 700];
        let kernels = [Kernel::Add, Kernel::Mirror, Kernel::Ring(3), Kernel::Tally];
        let graph = gpu.record(|| {
            kernels
                .iter()
                .try_for_each(|kernel| kernel.launch(gpu, 4, &x, &mut y))
        })?;
        assert_eq!((graph.commands(), y.to_vec()?), (4, expected.clone()));
        for seed in 0..3 {
            let input = words(seed, 700);
            x.write(&input)?;
            graph.replay()?;
            kernels
                .iter()
                .for_each(|kernel| kernel.on_host(4, &input, &mut expected));
            assert_eq!(y.to_vec()?, expected);
        }
        Ok(())
    });
}

#[test]
fn a_graph_keeps_its_buffers_and_makes_them_afresh() {
    on_each_device(|gpu| {
        let before = gpu.memory_use().buffers;
        let mut y = gpu.zeros::<u32>(3)?;
        let graph = gpu.record(|| {
            let mut uploaded = gpu.upload(&[1u32, 2, 3])?;
            let mut zeros = gpu.zeros::<u32>(3)?;
            poke::launch(gpu, Grid::blocks(1), 0, &mut uploaded)?;
            blend::launch(gpu, &uploaded, &mut zeros)?;
            y.copy_from(&zeros)
        })?;
        for _ in 0..3 {
            // These would take the recording's memory, if it had gone back to the pool.
            let others = [gpu.upload(&[9u32; 3])?, gpu.upload(&[9u32; 3])?];
            graph.replay()?;
            assert_eq!(y.to_vec()?, [2, 3, 5]);
            assert!(others.iter().all(|other| other.to_vec() == Ok(vec![9; 3])));
        }
        graph.replay()?;
        drop((y, graph));
        assert_eq!(gpu.memory_use().buffers, before);
        Ok(())
    });
}

#[test]
fn long_recordings_and_every_kind_of_transfer_replay() {
    on_each_device(|gpu| {
        let mut counts = gpu.zeros::<u32>(300_000)?;
        let mut odd = gpu.zeros::<[u8; 3]>(9)?;
        let mut copy = gpu.zeros::<u32>(300_000)?;
        let graph = gpu.record(|| {
            (0..300).try_for_each(|at| poke::launch(gpu, Grid::blocks(1), at % 2, &mut counts))?;
            copy.copy_from(&counts)?;
            odd.view_mut(1..8)?.fill([1, 2, 3])
        })?;
        (0..3).try_for_each(|_| graph.replay())?;
        assert_eq!(copy.view(..3)?.to_vec()?, [450, 450, 0]);
        assert_eq!(odd.view(6..)?.to_vec()?, [[1, 2, 3], [1, 2, 3], [0; 3]]);
        let empty = gpu.record(|| Ok(()))?;
        assert_eq!((empty.replay(), empty.commands()), (Ok(()), 0));
        Ok(())
    });
}

#[test]
fn a_chain_is_one_pass_with_the_same_bits() {
    on_each_device(|gpu| {
        // The longer one is too large to go side by side, and neither starts at a whole vector.
        for len in [5, 1_100_001] {
            gpu.set_fusion(true)?;
            let input = words(3, len + 1);
            let mut expected = words(4, len + 3);
            let x = gpu.upload(&input)?;
            let mut y = gpu.upload(&expected)?;
            let kernels = [Kernel::Blend, Kernel::Round, Kernel::Gather, Kernel::Round];
            let graph = gpu.record(|| {
                let x = x.view(1..)?;
                let mut y = y.view_mut(3..)?;
                (0..)
                    .zip(kernels)
                    .try_for_each(|(step, kernel)| kernel.launch(gpu, step, &x, &mut y))
            })?;
            assert_eq!(
                graph.commands(),
                if gpu.backend() == Backend::Cpu { 4 } else { 1 }
            );
            graph.replay()?;
            for (step, kernel) in (0..).zip(kernels) {
                kernel.on_host(step, &input[1..], &mut expected[3..]);
            }
            assert!(y.to_vec()? == expected);
        }
        Ok(())
    });
}

#[test]
fn a_chain_needs_one_length_and_one_range_through_each() {
    type Second = fn(&Device, &mut Buffer<u32>, &mut Buffer<u32>, &mut Buffer<u32>) -> Result<()>;
    // Each follows a launch that reads `x[..8]` as a slice, and writes `y[..8]` through `#[each]`.
    let cases: [(&str, usize, Second); 6] = [
        ("the same range", 1, |gpu, _, y, z| {
            blend::launch(gpu, &y.view(..8)?, z)
        }),
        ("nothing in common", 1, |gpu, _, _, z| {
            round::launch(gpu, 1, z)
        }),
        ("another length", 2, |gpu, _, y, _| {
            round::launch(gpu, 1, &mut y.view_mut(..7)?)
        }),
        ("another start", 2, |gpu, _, y, z| {
            blend::launch(gpu, &y.view(1..)?, z)
        }),
        ("a slice of what was written", 2, |gpu, _, y, z| {
            gather::launch(gpu, &y.view(..8)?, z)
        }),
        ("a write of the slice", 2, |gpu, x, _, _| {
            round::launch(gpu, 1, x)
        }),
    ];
    on_each_gpu(|gpu| {
        for (name, commands, second) in cases {
            let run = |records: bool| {
                let [mut x, mut y, mut z] = [(1, 8), (2, 9), (3, 8)]
                    .map(|(seed, len)| gpu.upload(&words(seed, len)).unwrap());
                let mut both = || {
                    gather::launch(gpu, &x, &mut y.view_mut(..8)?)?;
                    second(gpu, &mut x, &mut y, &mut z)
                };
                if records {
                    let graph = gpu.record(both)?;
                    assert_eq!(graph.commands(), commands, "{name}");
                    graph.replay()?;
                } else {
                    both()?;
                }
                Ok::<_, Error>([x.to_vec()?, y.to_vec()?, z.to_vec()?])
            };
            assert_eq!(run(true)?, run(false)?, "{name}");
        }
        Ok(())
    });
}

#[kernel]
fn divide(#[each] x: u32, #[each] y: &mut u32) {
    *y /= x;
}

#[test]
fn a_replay_reports_the_member_that_faulted_and_the_graph_still_works() {
    on_each_device(|gpu| {
        gpu.set_fusion(true)?;
        let mut x = gpu.upload(&[1u32, 0, 2])?;
        let mut y = gpu.zeros::<u32>(3)?;
        let graph = gpu.record(|| {
            blend::launch(gpu, &x, &mut y)?;
            divide::launch(gpu, &x, &mut y)
        })?;
        graph.replay()?;
        assert_eq!(
            fault(gpu.sync()),
            ("divide".into(), "attempt to divide by zero".into())
        );
        x.fill(2)?;
        y.fill(2)?;
        graph.replay()?;
        assert_eq!(y.to_vec()?, [6, 6, 7]);
        Ok(())
    });
}

#[test]
fn what_cannot_be_replayed_is_refused_and_ends_nothing() {
    on_each_device(|gpu| {
        let mut y = gpu.zeros::<u32>(1)?;
        let inner = gpu.record(|| Ok(()))?;
        let event = gpu.event()?;
        let refused: [(&str, &dyn Fn() -> Result<()>); 8] = [
            ("a sync", &|| gpu.sync()),
            ("a read", &|| y.to_vec().map(drop)),
            ("an awaited transfer", &|| y.to_vec_async().map(drop)),
            ("a timer", &|| gpu.time(|| Ok(())).map(drop)),
            ("an event", &|| gpu.event().map(drop)),
            ("a wait for an event", &|| gpu.wait_for(&event)),
            ("a replay", &|| inner.replay()),
            ("another recording", &|| gpu.record(|| Ok(())).map(drop)),
        ];
        for (what, work) in refused {
            assert_eq!(gpu.record(work).unwrap_err(), Error::Recording(what.into()));
        }
        for other in Device::all().iter().filter(|other| *other != gpu) {
            let error = gpu
                .record(|| other.zeros::<u8>(1).map(drop))
                .unwrap_err()
                .to_string();
            assert!(
                error.starts_with(&format!("work on another device, {other}, cannot")),
                "{error}"
            );
        }
        let panics = || -> Result<Graph> { gpu.record(|| panic!("on purpose")) };
        assert!(std::panic::catch_unwind(panics).is_err());
        poke::launch(gpu, Grid::blocks(1), 0, &mut y)?;
        assert_eq!(y.to_vec()?, [1]);
        Ok(())
    });
}
