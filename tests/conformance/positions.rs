//! Threads that never wait may be run in any grouping, and each still sees its own position.

use sarek::Backend;
use sarek::prelude::*;

use crate::harness::on_each_device;

/// Tests of the position, in several types, some of which wrap within a row.
#[device]
fn tests(x: usize, y: usize, shift: usize) -> [bool; 10] {
    let (moved, narrow) = (x.wrapping_add(shift), (x as u32).wrapping_add(shift as u32));
    [
        x < y * 100,
        x == y + 2047,
        x.wrapping_sub(y) >= 3,
        moved > 40,
        (moved as i64) < 0,
        (narrow as i32) <= -7,
        narrow as usize + 5 < 50,
        i64::from(narrow as i32) - 9 > y as i64,
        70 != moved as u8,
        shift.wrapping_sub(x) < 60,
    ]
}

#[kernel(block = (24, 2))]
fn mark(width: usize, shift: usize, marks: &mut [([bool; 10], [u32; 2])]) {
    let (x, y) = (global_id().x, global_id().y);
    if x < width {
        let ids = [block_id().x as u32, thread_id().x as u32];
        marks[y * width + width - 1 - x] = (tests(x, y, shift), ids);
    }
}

#[test]
fn tests_of_the_position_change_at_the_right_thread() {
    let (width, height) = (2101, 4);
    on_each_device(|gpu| {
        for edge in [0, 1 << 31, 1 << 32, 1 << 63] {
            let (shift, mut marks) = (usize::wrapping_sub(edge, 33), gpu.zeros(width * height)?);
            mark::launch(
                gpu,
                Grid::threads((width, height)),
                width,
                shift,
                &mut marks,
            )?;
            for (at, found) in marks.to_vec()?.into_iter().enumerate() {
                let (x, y) = (width - 1 - at % width, at / width);
                let expected = (tests(x, y, shift), [x as u32 / 24, x as u32 % 24]);
                assert_eq!(found, expected, "at {x}, {y} with a shift of {shift}");
            }
        }
        Ok(())
    });
}

#[kernel(block = 64)]
fn count_rows(width: usize, pitch: usize, counts: &mut [u32]) {
    if global_id().x < width {
        counts[global_id().y * pitch + global_id().x] += 1;
    }
}

/// The kernel has plain accesses, so a lost update here would be undefined behaviour.
#[test]
fn the_cpu_keeps_rows_that_overlap_on_one_thread() {
    on_each_device(|gpu| {
        if gpu.backend() == Backend::Cpu {
            let (rows, mut counts) = (20_000, gpu.zeros(64)?);
            count_rows::launch(gpu, Grid::blocks((1, rows)), 64, 0, &mut counts)?;
            assert_eq!(counts.to_vec()?, [rows as u32; 64]);
        }
        Ok(())
    });
}
