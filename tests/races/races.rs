//! A race leaves a value that some thread wrote, and is no undefined behaviour on the host.
//!
//! The assertions check the first half of that, and `scripts/check-races` the second.

use std::sync::{Mutex, PoisonError};

use sarek::Result;
use sarek::prelude::*;

/// Enough that each worker takes some blocks.
const THREADS: usize = 1 << 15;

/// Runs `test` on the CPU. Tests take turns, so that each has all of the workers.
fn on_cpu(test: impl Fn(&Device) -> Result<()>) {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let cpu = Device::named("cpu").unwrap();
    (0..8).try_for_each(|_| test(&cpu)).unwrap();
}

#[test]
fn every_thread_updates_one_number() {
    #[kernel(instances(T = [u8, i16, u32, u64, f32, f64]))]
    fn raise<T: Copy + PartialOrd>(x: &[T], y: &mut [T]) {
        let mine = x[global_id().x % x.len()];
        if y[1] <= mine {
            y[1] = mine;
        }
    }
    macro_rules! check {
        ($($ty:ty)*) => {$(on_cpu(|cpu| {
            let x = [1, 2, 3].map(|n| n as $ty);
            let zero = 0 as $ty;
            let mut y = cpu.zeros::<$ty>(3)?;
            raise::launch(cpu, Grid::threads(THREADS), &cpu.upload(&x)?, &mut y)?;
            let y = y.to_vec()?;
            assert!(x.contains(&y[1]) && [y[0], y[2]] == [zero; 2], "{y:?}");
            Ok(())
        });)*};
    }
    check!(u8 i16 u32 u64 f32 f64);
}

/// The index is linear, so only the arguments say whether threads meet.
#[test]
fn rows_overlap_or_keep_apart_as_the_pitch_says() {
    #[kernel(block = (16, 4))]
    fn count(pitch: usize, y: &mut [u32]) {
        let id = global_id();
        y[id.y * pitch + id.x] += 1;
    }
    const ROWS: usize = THREADS / 64;
    on_cpu(|cpu| {
        for pitch in [0, 1, 63, 64] {
            let mut y = cpu.zeros((ROWS - 1) * pitch + 64)?;
            count::launch(cpu, Grid::threads((64, ROWS)), pitch, &mut y)?;
            let mut most = vec![0; y.len()];
            (0..THREADS).for_each(|at| most[at / 64 * pitch + at % 64] += 1);
            let mut counts = y.to_vec()?.into_iter().zip(most);
            assert!(counts.all(|(count, most)| (1..=most).contains(&count)));
        }
        Ok(())
    });
}

#[test]
fn a_thread_writes_its_own_element_and_reads_another() {
    #[kernel]
    fn spread(y: &mut [u32]) {
        let i = global_id().x;
        y[i] = y[y.len() - 1 - i] | 1;
    }
    on_cpu(|cpu| {
        let mut y = cpu.upload(&vec![6; THREADS])?;
        spread::launch(cpu, Grid::threads(THREADS), &mut y)?;
        assert_eq!(y.to_vec()?, vec![7; THREADS]);
        Ok(())
    });
}

#[test]
fn a_narrow_index_wraps_onto_other_threads() {
    #[kernel]
    fn wrap(y: &mut [usize]) {
        let i = global_id().x;
        y[i as u8 as usize] = i;
    }
    on_cpu(|cpu| {
        let mut y = cpu.zeros(256)?;
        wrap::launch(cpu, Grid::threads(THREADS), &mut y)?;
        let mut values = y.to_vec()?.into_iter().enumerate();
        assert!(values.all(|(at, value)| value % 256 == at));
        Ok(())
    });
}

#[test]
fn an_enum_that_threads_tear_is_still_valid() {
    #[device]
    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Slot {
        Flag(bool),
        Pair(u8, u64),
    }
    #[kernel]
    fn tear(y: &mut [Slot]) {
        y[0] = match y[0] {
            Slot::Flag(_) => Slot::Pair(200, 9),
            Slot::Pair(..) => Slot::Flag(true),
        };
    }
    on_cpu(|cpu| {
        let mut y = cpu.upload(&[Slot::Flag(false); 2])?;
        tear::launch(cpu, Grid::threads(THREADS), &mut y)?;
        let y = y.to_vec()?;
        assert!(matches!(y[0], Slot::Flag(_) | Slot::Pair(0 | 1 | 200, _)));
        assert_eq!(y[1], Slot::Flag(false));
        Ok(())
    });
}

#[test]
fn blocks_with_barriers_race_in_both_memories() {
    #[kernel(block = 64)]
    fn mix(y: &mut [usize]) {
        let tile = shared::<[usize; 4]>();
        let t = thread_id().x;
        tile[t % 4] = t;
        barrier();
        y[t % 4] = tile[t % 4].max(y[t % 4]);
    }
    on_cpu(|cpu| {
        let mut y = cpu.zeros(4)?;
        mix::launch(cpu, Grid::threads(THREADS), &mut y)?;
        let mut values = y.to_vec()?.into_iter().enumerate();
        assert!(values.all(|(at, value)| value < 64 && value % 4 == at));
        Ok(())
    });
}

/// An index that changed between its check and its use would reach past the view.
#[test]
fn an_index_that_others_change_stays_in_bounds() {
    #[kernel]
    fn chase(index: &mut [usize], y: &mut [u8]) {
        let at = index[0];
        index[0] = global_id().x % 8;
        if at < y.len() {
            y[at] = 1;
        }
    }
    on_cpu(|cpu| {
        let mut index = cpu.zeros(1)?;
        let mut y = cpu.zeros(8)?;
        let grid = Grid::threads(THREADS);
        chase::launch(cpu, grid, &mut index, &mut y.view_mut(..4)?)?;
        let y = y.to_vec()?;
        assert_eq!((y[0], &y[4..]), (1, &[0; 4][..]));
        Ok(())
    });
}

#[test]
fn every_block_faults_at_once() {
    #[kernel]
    fn overrun(y: &mut [u32]) {
        y[0] += 1;
        y[thread_id().x] = 1;
    }
    on_cpu(|cpu| {
        overrun::launch(cpu, Grid::threads(THREADS), &mut cpu.zeros(255)?)?;
        let fault = cpu.sync().unwrap_err().to_string();
        assert!(fault.ends_with("the len is 255 but the index is 255"));
        Ok(())
    });
}

#[test]
#[ignore = "it is undefined behaviour, which shows `scripts/check-races` that its tool sees one"]
fn a_real_race() {
    static mut SHARED: u32 = 0;
    // SAFETY: none, on purpose.
    let write = || unsafe { (&raw mut SHARED).write_volatile(1) };
    std::thread::scope(|scope| [(); 2].map(|()| drop(scope.spawn(write))));
}
