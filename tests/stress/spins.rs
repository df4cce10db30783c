//! Threads that wait for others of their block by spinning on an atomic. No GPU promises them
//! progress, so these run on the CPU and on the checked device.

use sarek::prelude::*;
use sarek::{Backend, Result};

use crate::harness::watchdog;

/// More than two subgroups, of which the last is short.
#[device]
const THREADS: usize = 70;

fn on_host_devices(test: impl Fn(&Device) -> Result<()>) {
    let _watch = watchdog();
    for backend in [Backend::Cpu, Backend::Checked] {
        for gpu in backend.devices().iter().flatten().take(1) {
            test(gpu).unwrap_or_else(|error| panic!("on {gpu}: {error}"));
        }
    }
}

/// The ways in which a thread may wait for `flag` to leave zero.
#[device]
fn wait(way: u32, flag: &Atomic<u32>, note: &mut u32) {
    match way {
        0 => while flag.load() == 0 {},
        1 => while flag.fetch_add(0) == 0 {},
        2 => while flag.compare_exchange(0, 0).is_ok() {},
        3 => _ = (0..u64::MAX).find(|_| flag.load() != 0),
        4 => {
            // The value reaches the test through memory, on the next iteration.
            while *note == 0 {
                *note = flag.load();
            }
        }
        _ => 'outer: loop {
            for _ in 0..3 {
                if flag.load() != 0 {
                    break 'outer;
                }
            }
        },
    }
}

#[test]
fn each_way_of_spinning_sees_a_later_threads_store() {
    #[kernel(block = THREADS)]
    fn follow(way: u32, flags: &[Atomic<u32>], notes: &mut [u32], y: &mut [u32]) {
        let flag = &flags[block_id().x];
        if thread_id().x == THREADS - 1 {
            flag.store(5 + block_id().x as u32);
        }
        wait(way, flag, &mut notes[global_id().x]);
        y[global_id().x] = flag.load();
    }
    on_host_devices(|gpu| {
        for way in 0..6 {
            let mut notes = gpu.zeros(2 * THREADS)?;
            let mut y = gpu.zeros(2 * THREADS)?;
            follow::launch(
                gpu,
                Grid::blocks(2),
                way,
                &mut gpu.zeros(2)?,
                &mut notes,
                &mut y,
            )?;
            assert_eq!(y.to_vec()?, [[5; THREADS], [6; THREADS]].concat());
        }
        Ok(())
    });
}

#[test]
fn threads_take_turns_in_reverse_and_still_meet_at_barriers_and_subgroup_operations() {
    #[kernel(block = THREADS)]
    fn relay(y: &mut [(u32, u32, u32)]) {
        let turn = shared::<Atomic<u32>>();
        let t = thread_id().x;
        if t == 0 {
            turn.store(0);
        }
        barrier();
        while turn.load() as usize != THREADS - 1 - t {}
        let place = turn.fetch_add(1);
        let lanes = subgroup::sum(place) * u32::from(subgroup::size() == 32);
        barrier();
        y[t] = (place, lanes, turn.load());
    }
    on_host_devices(|gpu| {
        let mut y = gpu.zeros(THREADS)?;
        let places = Vec::from_iter((0..THREADS as u32).rev());
        let sum = |t: usize| places.chunks(32).nth(t / 32).unwrap().iter().sum();
        let expected = Vec::from_iter((0..THREADS).map(|t| (places[t], sum(t), THREADS as u32)));
        relay::launch(gpu, Grid::blocks(1), &mut y)?;
        assert_eq!(y.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn a_subgroup_spins_together_until_another_releases_it() {
    #[kernel(block = THREADS)]
    fn vote(flag: &[Atomic<u32>], y: &mut [u32]) {
        if thread_id().x == THREADS - 1 {
            flag[0].store(9);
        }
        while subgroup::any(flag[0].load() == 0) {}
        y[thread_id().x] = flag[0].load();
    }
    on_host_devices(|gpu| {
        let mut y = gpu.zeros(THREADS)?;
        vote::launch(gpu, Grid::blocks(1), &mut gpu.zeros(1)?, &mut y)?;
        assert_eq!(y.to_vec()?, [9; THREADS]);
        Ok(())
    });
}

#[test]
fn a_lock_that_the_last_thread_opens_is_taken_by_every_thread() {
    #[kernel(block = THREADS)]
    fn count(lock: &[Atomic<u32>], total: &mut [u32]) {
        if thread_id().x == THREADS - 1 {
            lock[0].store(0);
        }
        while lock[0].compare_exchange(0, 1).is_err() {}
        device_fence();
        total[0] += 1;
        device_fence();
        lock[0].swap(0);
    }
    on_host_devices(|gpu| {
        let mut total = gpu.zeros(1)?;
        count::launch(gpu, Grid::blocks(1), &mut gpu.upload(&[1])?, &mut total)?;
        assert_eq!(total.to_vec()?, [THREADS as u32]);
        Ok(())
    });
}

#[test]
fn a_spin_for_a_thread_that_faults_ends() {
    #[kernel(block = THREADS)]
    fn abandoned(flag: &[Atomic<u32>]) {
        if thread_id().x == THREADS - 1 {
            flag[1].store(1);
        }
        while flag[0].load() == 0 {}
    }
    on_host_devices(|gpu| {
        let mut flag = gpu.zeros(1)?;
        abandoned::launch(gpu, Grid::blocks(1), &mut flag)?;
        let error = flag.to_vec().unwrap_err().to_string();
        assert!(
            error.ends_with("the len is 1 but the index is 1"),
            "{error}"
        );
        Ok(())
    });
}
