//! How tiled kernels spread their work over a device.

use crate::DeviceKind;
use crate::prelude::*;

/// What a device that does not report its multiprocessors is taken to have.
const ASSUMED_MULTIPROCESSORS: u32 = 32;

/// How many blocks it takes to give each multiprocessor one.
pub fn multiprocessors(gpu: &Device) -> usize {
    (gpu.info().multiprocessors).unwrap_or(ASSUMED_MULTIPROCESSORS) as usize
}

/// Whether kernels run on the host's cores, where a large tile gains nothing and wastes work at the edges.
pub fn is_on_host(gpu: &Device) -> bool {
    matches!(gpu.info().kind, DeviceKind::Cpu | DeviceKind::Software)
}

/// The quotient and the remainder. A GPU divides slowly, and a block does so before it can load anything, so
/// the usual quotient of 0 is a shortcut. A divisor of 0 counts as 1.
#[device]
pub fn div_rem(dividend: u32, divisor: u32) -> (u32, u32) {
    let divisor = divisor.max(1);
    if dividend < divisor {
        (0, dividend)
    } else {
        (dividend / divisor, dividend % divisor)
    }
}

/// The row and column of cell number `index`, where cells are counted column by column within each
/// group of rows. Blocks that run at the same time then share few rows and few columns, whose data stay
/// in the L2 cache. With groups of two:
///
/// ```text
/// 0 2 4
/// 1 3 5
/// 6 7 8
/// ```
#[device]
pub fn grouped_cell(index: u32, [rows, columns]: [u32; 2], group: u32) -> [usize; 2] {
    let (nth_group, within) = div_rem(index, group.min(rows) * columns);
    let top = nth_group * group;
    let (column, row) = div_rem(within, group.min(rows - top));
    [(top + row) as usize, column as usize]
}

#[test]
fn cells_are_counted_by_groups_of_rows() {
    let cells = [0, 1, 2, 3, 4, 5, 6, 7, 8].map(|index| grouped_cell(index, [3, 3], 2));
    assert_eq!(cells.map(|[row, _]| row), [0, 1, 0, 1, 0, 1, 2, 2, 2]);
    assert_eq!(cells.map(|[_, column]| column), [0, 0, 1, 1, 2, 2, 0, 1, 2]);
}
