//! Seeded random programs give the host's bits on every device, however they are scheduled.

use std::ops::Range;
use std::thread;

use fastrand::Rng;
use sarek::{Backend, Device, Result};

use crate::program::{self, Bank, Model};
use crate::{on_each_device, warm_up};

/// `SAREK_SCHEDULES=20..40` chooses others.
fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("SAREK_SCHEDULES") else {
        return 0..3;
    };
    let (start, end) = range
        .split_once("..")
        .expect("SAREK_SCHEDULES is FIRST..END");
    start.parse().unwrap()..end.parse().unwrap()
}

fn streams(gpu: &Device, others: usize) -> Result<Vec<Device>> {
    let others = (0..others).map(|_| Ok(Device::clone(&*gpu.stream()?)));
    [Ok(gpu.clone())].into_iter().chain(others).collect()
}

/// Repeats a body until it is fused, and then goes on while its views move.
fn run_loop(seed: u64, streams: Vec<Device>) -> Result<()> {
    let gpu = streams[0].clone();
    let random = &mut Rng::with_seed(seed);
    let mut body = program::generate(random, true);
    let mut model = Model::new(seed);
    let mut bank = Bank::new(&model, streams)?;
    let mut step = 0;
    warm_up(&gpu, || {
        step += 1;
        model.run(&body, step);
        bank.run(&body, step)
    })?;
    for step in 0..40 {
        model.run(&body, step);
        bank.run(&body, step)?;
        if step % 8 == 7 {
            assert!(bank.matches(&model)?, "seed {seed} on {gpu}: {body:#?}");
        }
        if step % 2 == 1 {
            program::disturb(&mut body, random);
        }
    }
    Ok(())
}

/// Runs `test` with fusion off and on, and checks that it fused only when it could.
fn off_and_on(test: impl Fn(&Device) -> Result<()>) {
    on_each_device(|gpu| {
        for is_on in [false, true] {
            gpu.set_fusion(is_on)?;
            let before = gpu.fusion_stats().launches;
            test(gpu)?;
            let fused = gpu.fusion_stats().launches - before;
            assert_eq!(
                fused > 0,
                is_on && gpu.backend() != Backend::Cpu,
                "{fused} on {gpu}"
            );
        }
        Ok(())
    });
}

#[test]
fn loops_on_one_stream() {
    off_and_on(|gpu| seeds().try_for_each(|seed| run_loop(seed, streams(gpu, 0)?)));
}

#[test]
fn loops_on_three_streams() {
    off_and_on(|gpu| seeds().try_for_each(|seed| run_loop(seed, streams(gpu, 2)?)));
}

#[test]
fn loops_on_several_threads() {
    off_and_on(|gpu| {
        thread::scope(|scope| {
            // Odd seeds share the main stream, and each even one has its own.
            let run = |seed: u64| match seed % 2 {
                0 => run_loop(seed, streams(gpu, 1)?.split_off(1)),
                _ => run_loop(seed, streams(gpu, 0)?),
            };
            let threads = (seeds().start..)
                .take(4)
                .map(|seed| scope.spawn(move || run(seed)));
            let threads: Vec<_> = threads.collect();
            threads
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap())
        })
    });
}

#[test]
fn recordings() {
    on_each_device(|gpu| {
        let mut commands = [0, 0];
        for (seed, is_on) in seeds().flat_map(|seed| [(seed, false), (seed, true)]) {
            gpu.set_fusion(is_on)?;
            let random = &mut Rng::with_seed(seed + 1000);
            let [recorded, between] =
                [false, true].map(|replaces| program::generate(random, replaces));
            let streams = streams(gpu, seed as usize % 2)?;
            let mut model = Model::new(seed);
            let recorder = streams.last().unwrap().clone();
            let mut bank = Bank::new(&model, streams)?;
            let graph = recorder.record(|| bank.run(&recorded, 77))?;
            commands[usize::from(is_on)] += graph.commands();
            for _ in 0..3 {
                graph.replay()?;
                model.run(&recorded, 77);
            }
            bank.run(&between, 5)?;
            model.run(&between, 5);
            assert!(bank.matches(&model)?, "seed {seed} on {gpu}: {recorded:#?}");
        }
        assert_eq!(
            commands[1] < commands[0],
            gpu.backend() != Backend::Cpu,
            "{commands:?}"
        );
        Ok(())
    });
}
