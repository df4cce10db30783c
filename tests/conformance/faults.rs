//! What would panic on the host ends the kernel, names its line, and leaves the device usable.

use sarek::prelude::*;
use sarek::{Error, Result};

use crate::harness::on_each_device;

#[kernel]
fn count(#[each] out: &mut usize) {
    *out = global_id().x;
}

/// Checks that the next sync reports this fault, and that the device works afterwards.
#[track_caller]
fn expect_fault(gpu: &Device, name: &str, at: u32, text: &str) -> Result<()> {
    let error = gpu.sync().expect_err("the kernel faults");
    let Error::Fault {
        kernel,
        file,
        line,
        message,
        ..
    } = &error
    else {
        panic!("{error}");
    };
    assert_eq!(
        (&**kernel, &**file, *line, &**message),
        (name, file!(), at, text)
    );
    let mut out = gpu.zeros(3)?;
    count::launch(gpu, &mut out)?;
    assert_eq!(out.to_vec()?, [0, 1, 2]);
    Ok(())
}

#[test]
fn a_write_past_a_view_touches_nothing() {
    const LINE: u32 = line!() + 3;
    #[kernel(block = 1)]
    fn poke(at: usize, out: &mut [u8]) {
        out[at] = 1;
    }
    on_each_device(|gpu| {
        let mut all = gpu.zeros::<u8>(16)?;
        for at in [4, 9, 1 << 32, usize::MAX] {
            poke::launch(gpu, Grid::blocks(1), at, &mut all.view_mut(3..7)?)?;
            expect_fault(
                gpu,
                "poke",
                LINE,
                &format!("index out of bounds: the len is 4 but the index is {at}"),
            )?;
        }
        assert_eq!(all.to_vec()?, [0; 16]);
        Ok(())
    });
}

#[test]
fn a_fault_names_the_helpers_line_and_not_the_librarys() {
    const LINE: u32 = line!() + 4;
    #[device]
    fn first(x: &[u32]) -> u32 {
        let found = x.first();
        *found.unwrap()
    }
    #[kernel]
    fn read(x: &[u32], #[each] out: &mut u32) {
        *out = first(x);
    }
    on_each_device(|gpu| {
        read::launch(gpu, &gpu.zeros(0)?, &mut gpu.zeros(1)?)?;
        expect_fault(
            gpu,
            "read",
            LINE,
            "called `Option::unwrap()` on a `None` value",
        )
    });
}

#[test]
fn one_thread_faults_before_barriers() {
    const LINE: u32 = line!() + 6;
    #[kernel(block = 64)]
    fn rounds(n: u32, out: &mut [u32]) {
        let (cells, t) = (shared::<[u32; 64]>(), thread_id().x);
        for round in 0..n {
            let divisor = (global_id().x != 70 || round != 2) as u32;
            cells[t] = round / divisor;
            barrier();
            out[global_id().x] += cells[63 - t];
            barrier();
        }
    }
    on_each_device(|gpu| {
        rounds::launch(gpu, Grid::blocks(2), 5, &mut gpu.zeros(128)?)?;
        expect_fault(gpu, "rounds", LINE, "attempt to divide by zero")
    });
}

#[test]
fn a_loop_that_only_a_fault_ends() {
    const LINE: u32 = line!() + 6;
    #[kernel(block = 32)]
    fn endless(out: &mut [u32]) {
        let mut at = 0;
        loop {
            if thread_id().x == 5 {
                out[at] = 1;
            }
            at += 1;
            barrier();
        }
    }
    on_each_device(|gpu| {
        endless::launch(gpu, Grid::blocks(1), &mut gpu.zeros(10)?)?;
        expect_fault(
            gpu,
            "endless",
            LINE,
            "index out of bounds: the len is 10 but the index is 10",
        )
    });
}

#[test]
fn threads_that_wait_for_a_faulted_one_end() {
    const LINE: u32 = line!() + 4;
    #[kernel(block = 64)]
    fn wait(fail: bool, flag: &[Atomic<u32>]) {
        if thread_id().x == 0 {
            assert!(!fail, "no flag");
            flag[0].store(1);
        }
        barrier();
        while flag[0].load() == 0 {}
    }
    on_each_device(|gpu| {
        wait::launch(gpu, Grid::blocks(1), true, &mut gpu.zeros(1)?)?;
        expect_fault(gpu, "wait", LINE, "no flag")
    });
}

#[test]
fn debug_assertions_are_off_as_in_release_mode() {
    #[kernel]
    fn checked(#[each] out: &mut u32) {
        debug_assert!(*out > 0);
        *out += 1;
    }
    on_each_device(|gpu| {
        let mut out = gpu.zeros(1)?;
        checked::launch(gpu, &mut out)?;
        assert_eq!(out.to_vec()?, [1]);
        Ok(())
    });
}
