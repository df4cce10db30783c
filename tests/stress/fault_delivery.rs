//! Which threads hear of a fault: the thread that launched the kernel, and those that use its results.

use std::fmt::Debug;
use std::sync::Barrier;
use std::thread;

use sarek::prelude::*;
use sarek::{Buffer, Error, Result, Slice};

use crate::harness::{advance, after, assert_usable, on_each_device};

#[kernel(block = 1)]
fn refuse(id: u32, #[each] y: &mut u32) {
    assert!(id == 0, "{id}");
    *y = 1;
}

/// The `id` of the launch that faulted.
#[track_caller]
fn culprit<T: Debug>(outcome: Result<T>) -> u32 {
    match outcome {
        Err(Error::Fault { message, .. }) => message.parse().unwrap(),
        other => panic!("a fault was expected: {other:?}"),
    }
}

/// A buffer whose launch faults.
fn spoiled(gpu: &Device, id: u32) -> Result<Buffer<u32>> {
    let mut y = gpu.zeros(1)?;
    refuse::launch(gpu, id, &mut y)?;
    Ok(y)
}

fn on_another_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(work).join().unwrap())
}

#[test]
fn no_call_of_another_thread_takes_a_fault() {
    let calls: [fn(&Device) -> Result<()>; 5] = [
        assert_usable,
        Device::sync,
        |gpu| spoiled(gpu, 0)?.to_vec_async()?.wait().map(drop),
        |gpu| gpu.time(|| spoiled(gpu, 0).map(drop)).map(drop),
        |gpu| gpu.stream()?.sync(),
    ];
    on_each_device(|gpu| {
        for call in calls {
            let mine = spoiled(gpu, 7)?;
            on_another_thread(|| call(gpu))?;
            assert_eq!(culprit(mine.to_vec()), 7);
            gpu.sync()?;
        }
        Ok(())
    });
}

#[test]
fn every_thread_that_uses_a_faulted_launchs_results_hears_of_it() {
    type Use = fn(&Device, &Slice<u32>) -> Result<Vec<u32>>;
    let uses: [Use; 5] = [
        |_, x| x.to_vec(),
        |_, x| x.to_vec_async()?.wait(),
        |gpu, x| {
            let mut y = gpu.zeros(1)?;
            y.copy_from(x)?;
            y.to_vec()
        },
        |gpu, x| {
            let stream = gpu.stream()?;
            let mut y = stream.zeros(1)?;
            advance::launch(&stream, 1, x, &mut y)?;
            y.to_vec()
        },
        |gpu, x| {
            let mut y = gpu.zeros(1)?;
            gpu.record(|| advance::launch(gpu, 1, x, &mut y))?
                .replay()?;
            on_another_thread(|| y.to_vec())
        },
    ];
    on_each_device(|gpu| {
        for using in uses {
            let mut x = spoiled(gpu, 3)?;
            assert_eq!(culprit(on_another_thread(|| using(gpu, &x))), 3);
            assert_eq!(culprit(gpu.sync()), 3);
            assert_eq!(culprit(on_another_thread(|| using(gpu, &x))), 3);
            x.fill(2)?;
            on_another_thread(|| using(gpu, &x))?;
        }
        Ok(())
    });
}

#[test]
fn a_fault_ends_no_loop_of_another_thread() {
    on_each_device(|gpu| {
        let mine = spoiled(gpu, 1)?;
        let theirs = on_another_thread(|| {
            let mut y = gpu.zeros(1)?;
            count_down::launch(gpu, Grid::blocks(1), &gpu.upload(&[5000])?, &mut y)?;
            y.to_vec()
        })?;
        assert_eq!((theirs[0], culprit(mine.to_vec())), (after(5000, 0), 1));
        Ok(())
    });

    /// Nothing shows that its loop ends, so the loop watches for faults.
    #[kernel(block = 1)]
    fn count_down(steps: &[u32], y: &mut [u32]) {
        let mut left = steps[0];
        while left != 0 {
            y[0] = after(1, y[0]);
            left -= steps[y[0] as usize % steps.len()].min(1);
        }
    }
}

#[test]
fn each_of_a_hundred_threads_gets_its_own_fault() {
    on_each_device(|gpu| {
        let launched = &Barrier::new(100);
        let work = |id: u32| {
            let id = id * (id % 2);
            let y = spoiled(gpu, id);
            launched.wait();
            match y.unwrap().to_vec() {
                Ok(y) => assert_eq!((id, y), (0, vec![1])),
                fault => assert_eq!(culprit(fault), id),
            }
        };
        thread::scope(|scope| (0..100).for_each(|id| _ = scope.spawn(move || work(id))));
        Ok(())
    });
}

#[test]
fn a_replays_fault_goes_to_the_thread_that_replayed() {
    on_each_device(|gpu| {
        let mut y = gpu.zeros(1)?;
        let graph = gpu.record(|| refuse::launch(gpu, 4, &mut y))?;
        let replay = || graph.replay().and_then(|()| gpu.sync());
        assert_eq!(culprit(on_another_thread(replay)), 4);
        gpu.sync()?;
        assert_eq!(culprit(replay()), 4);
        Ok(())
    });
}

#[test]
fn a_sync_gives_the_fault_of_a_thread_that_has_ended() {
    on_each_device(|gpu| {
        on_another_thread(|| spoiled(gpu, 5).map(drop))?;
        assert_eq!(culprit(gpu.sync()), 5);
        gpu.sync()
    });
}

#[test]
fn a_sync_gives_the_fault_of_a_pools_thread_that_wrote_its_buffer() {
    on_each_device(|gpu| {
        let pool = rayon::ThreadPoolBuilder::new().build().unwrap();
        let mut y = gpu.zeros(1)?;
        pool.install(|| refuse::launch(gpu, 6, &mut y))?;
        assert_eq!(culprit(gpu.sync()), 6);
        Ok(())
    });
}
