//! Prefix sums in one pass over memory: a variant of Merrill and Garland's *decoupled look-back* that is
//! deterministic and needs no forward-progress guarantee.
//!
//! Each block scans one tile, and learns the sum of the earlier tiles from *slots* in global memory.
//! Tiles form groups of `BLOCK`. Tile `n` publishes its own sum in slot `n + 1` or, if it ends a group,
//! the sum of all tiles so far. So the prefix of tile `n` is the sum of the slots from the start of its
//! group up to `n`, and the block reads them all at once, one slot per thread. With groups of 4:
//!
//! ```text
//! slot     1    2    3    4          5    6
//! holds    t0   t1   t2   t0+..+t3   t4   t5       prefix of tile 6 = slot 4 + slot 5 + slot 6
//! ```
//!
//! **Progress.** Vulkan and the CPU do not promise that the block being waited for is running. So a
//! wait is bounded. If a slot stays empty, the waiting block sums that tile itself, fills the slot, and
//! tries its own tile again (this is known as *decoupled fallback*). Every iteration moves to an earlier
//! tile or fills a slot, so a block finishes even if it runs alone.
//!
//! **Determinism.** The classic look-back stops at whichever prefix happens to be ready, so its float
//! sums vary from run to run. Here the slots that a tile adds, and their order, depend only on its
//! index. A slot therefore has one possible value, and two blocks may safely fill it at once.

use super::scalar::by_width;
use super::tile::{BLOCK, get_or, put, run_len};
use super::word::{Word, add, identity};
use super::{Scalar, require_same_len};
use crate::__private::{Instance, reinterpret, reinterpret_mut};
use crate::prelude::*;
use crate::{DeviceKind, Result, Slice};

/// The 16-byte runs that a thread holds: enough work to hide the latency of its block's look-back.
#[device]
const RUNS: usize = 8;

/// Queues a prefix sum that sets `dst[i]` to the sum of `src[..=i]`. The slices must be equally long.
///
/// Integers wrap. Floats are added in a tree that depends only on the position and the device, so
/// each run gives the same bits.
pub fn inclusive_scan<T: Scalar>(gpu: &Device, src: &Slice<T>, dst: &mut Slice<T>) -> Result<()> {
    require_same_len("inclusive_scan", ("src", src.len()), ("dst", dst.len()))?;
    scan(gpu, true, src, dst)
}

/// Like [`inclusive_scan`], but sets `dst[i]` to the sum of `src[..i]`. `dst[0]` is zero.
pub fn exclusive_scan<T: Scalar>(gpu: &Device, src: &Slice<T>, dst: &mut Slice<T>) -> Result<()> {
    require_same_len("exclusive_scan", ("src", src.len()), ("dst", dst.len()))?;
    scan(gpu, false, src, dst)
}

fn scan<T: Scalar>(
    gpu: &Device,
    inclusive: bool,
    src: &Slice<T>,
    dst: &mut Slice<T>,
) -> Result<()> {
    by_width!(T, W => {
        let src = reinterpret(src)?;
        let mut dst = reinterpret_mut(dst)?;
        if T::IS_FLOAT {
            scan_words::<W, true>(gpu, inclusive, &src, &mut dst)
        } else {
            scan_words::<W, false>(gpu, inclusive, &src, &mut dst)
        }
    })
}

fn scan_words<W: Word, const FLOAT: bool>(
    gpu: &Device,
    inclusive: bool,
    src: &Slice<W>,
    dst: &mut Slice<W>,
) -> Result<()>
where
    scan_tiles<W, FLOAT>: Instance,
{
    let tiles = src.len().div_ceil(tile_len::<W>());
    // A GPU starts blocks roughly in order, so earlier tiles are already under way. The host's cores
    // each take a stretch of the grid instead, so there a block takes its tile from an atomic counter.
    let by_ticket = matches!(gpu.info().kind, DeviceKind::Cpu | DeviceKind::Software);
    let mut slots = gpu.zeros(tiles * slots::words::<W>())?;
    let grid = Grid::blocks(tiles);
    scan_tiles::<W, FLOAT>::launch(gpu, grid, inclusive, by_ticket, src, dst, &mut slots)
}

#[device]
fn tile_len<W: Integer>() -> usize {
    BLOCK * RUNS * run_len::<W>()
}

/// A slot is several 32-bit words, each with 22 bits of the value and a "filled" bit of its own. So
/// publishing a value needs neither a fence nor 64-bit atomics.
#[device]
mod slots {
    use sarek::prelude::*;

    const PAYLOAD_BITS: u32 = 22;
    const FILLED: u32 = 1 << PAYLOAD_BITS;

    /// How often an empty slot is polled before the fallback. A poll takes about 0.5 µs on a GPU.
    const MAX_POLLS: u32 = 256;

    pub fn words<W: Integer>() -> usize {
        W::BITS.div_ceil(PAYLOAD_BITS) as usize
    }

    /// The next tile that no block has taken. No tile fills slot 0, so the count is kept there.
    pub fn take_ticket(slots: &[Atomic<u32>]) -> u32 {
        if slots.is_empty() {
            0
        } else {
            slots[0].fetch_add(1)
        }
    }

    /// Publishes `value`. The slot after the last tile does not exist, and is skipped.
    pub fn fill<W: Integer>(slots: &[Atomic<u32>], slot: u32, value: W) {
        let first = slot as usize * words::<W>();
        if first + words::<W>() <= slots.len() {
            for k in 0..words::<W>() {
                let payload = (value >> (k as u32 * PAYLOAD_BITS)).to_usize() as u32;
                slots[first + k].store(payload & (FILLED - 1) | FILLED);
            }
        }
    }

    /// The slot's value, or `None` if it is still empty after [`MAX_POLLS`] reads.
    pub fn wait<W: Integer>(slots: &[Atomic<u32>], slot: u32) -> Option<W> {
        let first = slot as usize * words::<W>();
        if first + words::<W>() <= slots.len() {
            #[unroll(1)]
            for _ in 0..MAX_POLLS {
                let (mut value, mut filled) = (W::ZERO, FILLED);
                for k in 0..words::<W>() {
                    let word = slots[first + k].load();
                    let payload = W::from_usize((word & (FILLED - 1)) as usize);
                    value |= payload << (k as u32 * PAYLOAD_BITS);
                    filled &= word;
                }
                if filled != 0 {
                    return Some(value);
                }
            }
        }
        None
    }
}

/// An exclusive scan, in place, of the sums of a tile's runs. The last thread returns the tile's total.
#[device]
fn scan_runs<W: Word, const FLOAT: bool>(sums: &mut [W; BLOCK * RUNS]) -> W {
    let first = thread_id().x * RUNS;
    barrier();
    let (mut earlier, mut total) = ([W::ZERO; RUNS], identity::<W, FLOAT>());
    for run in 0..RUNS {
        earlier[run] = total;
        total = add::<W, FLOAT>(total, sums[first + run]);
    }
    let before = block::exclusive_scan(total, identity::<W, FLOAT>(), add::<W, FLOAT>);
    for run in 0..RUNS {
        sums[first + run] = add::<W, FLOAT>(before, earlier[run]);
    }
    barrier();
    add::<W, FLOAT>(before, total)
}

/// Returns `seed` plus the sum of all earlier tiles, and the highest slot that was still empty. The sum
/// is valid only if that slot is 0.
#[device]
fn look_back<W: Word, const FLOAT: bool>(slots: &[Atomic<u32>], tile: u32, seed: W) -> (W, u32) {
    let slot = tile - tile % BLOCK as u32 + thread_id().x as u32;
    let (mut part, mut missing) = (identity::<W, FLOAT>(), 0);
    if slot == 0 {
        part = seed;
    } else if slot <= tile {
        match slots::wait(slots, slot) {
            Some(value) => part = value,
            None => missing = slot,
        }
    }
    block::reduce((part, missing), |a, b| {
        (add::<W, FLOAT>(a.0, b.0), a.1.max(b.1))
    })
}

/// Scans one tile per block. A full tile stays in registers between the sum and the output. A partial
/// last tile is read twice instead.
#[kernel(block = BLOCK, instances(W = [u32, u64], FLOAT = [false, true]))]
fn scan_tiles<W: Word, const FLOAT: bool>(
    inclusive: bool,
    by_ticket: bool,
    src: &[W],
    dst: &mut [W],
    slots: &[Atomic<u32>],
) {
    let (t, sums) = (thread_id().x, shared::<[W; BLOCK * RUNS]>());
    let start = |tile: u32| tile as usize * tile_len::<W>();
    let position =
        |tile: u32, run: usize| start(tile) + t * run_len::<W>() + run * BLOCK * run_len::<W>();
    let read = |at: usize| get_or(src, at, W::ZERO);
    let seed = if inclusive {
        identity::<W, FLOAT>()
    } else {
        W::ZERO
    };

    let mut own = block_id().x as u32;
    if by_ticket {
        own = block::broadcast(if t == 0 { slots::take_ticket(slots) } else { 0 }, 0);
    }
    let (mut tile, mut before, mut held) = (own, seed, [[W::ZERO; 4]; RUNS]);
    // The look-back with its fallback: `tile` is the block's own, or one whose slot was missing. This
    // is a `for` because a `loop` would also poll for faults.
    #[unroll(1)]
    for _ in 0..usize::MAX {
        // This ends the live range of the previous iteration's elements, which frees their registers.
        held = [[W::ZERO; 4]; RUNS];
        if start(tile) + tile_len::<W>() <= src.len() {
            #[unroll]
            for run in 0..RUNS {
                for k in 0..run_len::<W>() {
                    held[run][k] = src[position(tile, run) + k];
                }
            }
            #[unroll]
            for run in 0..RUNS {
                sums[run * BLOCK + t] = sum_run::<W, FLOAT>(|k| held[run][k]);
            }
        } else {
            #[unroll(1)]
            for run in 0..RUNS {
                sums[run * BLOCK + t] = sum_run::<W, FLOAT>(|k| read(position(tile, run) + k));
            }
        }
        let total = scan_runs::<W, FLOAT>(sums);
        let (has_total, ends_group) = (t == BLOCK - 1, tile as usize % BLOCK == BLOCK - 1);
        if has_total & !ends_group {
            slots::fill(slots, tile + 1, total);
        }
        let (earlier, missing) = look_back::<W, FLOAT>(slots, tile, seed);
        if has_total & ends_group & (missing == 0) {
            slots::fill(slots, tile + 1, add::<W, FLOAT>(earlier, total));
        }
        if (missing == 0) & (tile == own) {
            before = earlier;
            break;
        }
        tile = if missing == 0 { own } else { missing - 1 };
    }

    let step = |sum: &mut W, value: W| {
        let earlier = *sum;
        *sum = add::<W, FLOAT>(earlier, value);
        if inclusive { *sum } else { earlier }
    };
    // `dst` is as long as `src`, so this is true exactly when `held` has the tile.
    if start(own) + tile_len::<W>() <= dst.len() {
        #[unroll]
        for run in 0..RUNS {
            let mut sum = add::<W, FLOAT>(before, sums[run * BLOCK + t]);
            for k in 0..run_len::<W>() {
                dst[position(own, run) + k] = step(&mut sum, held[run][k]);
            }
        }
    } else {
        #[unroll(1)]
        for run in 0..RUNS {
            let mut sum = add::<W, FLOAT>(before, sums[run * BLOCK + t]);
            #[unroll(1)]
            for k in 0..run_len::<W>() {
                let at = position(own, run) + k;
                put(dst, at, step(&mut sum, read(at)));
            }
        }
    }
}

#[device]
fn sum_run<W: Word, const FLOAT: bool>(element: impl Fn(usize) -> W) -> W {
    let mut sum = element(0);
    for k in 1..run_len::<W>() {
        sum = add::<W, FLOAT>(sum, element(k));
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::algorithms::devices::{on_each_device, skip};

    /// The block with the last ticket runs alone, so it finds every slot empty.
    #[test]
    fn a_block_that_gets_no_help_gives_the_same_bits() {
        let last = BLOCK + 2;
        let start = last * tile_len::<u32>();
        let values: Vec<_> = (0..start + 100).map(|at| (at as f32).sin()).collect();
        on_each_device(|gpu| {
            // So much polling exceeds lavapipe 22.3's limit on a thread's loop iterations.
            if gpu.quirks()?.loop_limit.is_some() {
                skip(format!("{gpu} ends long loops early"));
                return Ok(());
            }
            let src = gpu.upload(&values)?;
            let (mut usual, mut alone) = (gpu.zeros(src.len())?, gpu.zeros(src.len())?);
            inclusive_scan(gpu, &src, &mut usual)?;

            let mut slots = gpu.zeros((last + 1) * slots::words::<u32>())?;
            slots.view_mut(..1)?.fill(last as u32)?;
            let (src, grid) = (reinterpret(&src)?, Grid::blocks(1));
            scan_tiles::<u32, true>::launch(gpu, grid, true, true, &src, &mut alone, &mut slots)?;

            let expected = reinterpret::<u32, f32>(&usual)?.view(start..)?.to_vec()?;
            assert_eq!(alone.view(start..)?.to_vec()?, expected, "on {gpu}");
            let is_untouched = alone.view(..start)?.to_vec()?.iter().all(|&word| word == 0);
            assert!(is_untouched, "on {gpu}, it wrote another block's tile");
            Ok(())
        });
    }
}
