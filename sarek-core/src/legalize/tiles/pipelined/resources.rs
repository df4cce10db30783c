//! Divides a multiprocessor among the blocks of a pipelined kernel, and a block's share among its roles.
//!
//! A block of up to 128 consumers shares its multiprocessor with a second block, so that one multiplies while
//! the other stores its results. `max_registers` asks for as many blocks as that cap allows. The ring takes
//! all of a block's share of shared memory.
//!
//! | Consumers on Hopper | Blocks | Registers of a consumer | of a producer | Shared memory |
//! |---|---|---|---|---|
//! | 128 | 2 | 216 | 40 | 113 KiB |
//! | 256 | 1 | 232 | 40 | 227 KiB |
//! | 384 | 1 | 152 | 40 | 227 KiB |

use super::panels::{self, Panels};
use super::stores::{self, PANEL_BYTES};
use crate::ir::{Factor, Kernel, Product, TileFormat};
use crate::layout::SharedLayout;
use crate::target::CudaArch;
use crate::verify::MAX_BLOCK_THREADS;

/// The threads that issue a `wgmma` or a `setmaxnreg` together.
pub(super) const WARPGROUP: u32 = 128;

/// A product is split along `k` until the ring has this many slots.
const MIN_SLOTS: u32 = 3;
const MAX_SLOTS: u32 = 8;

/// Room for the ring's barriers, and for the scalars that fault lowering adds.
const BOOKKEEPING_BYTES: u32 = 256;

/// What CUDA keeps of each block's shared memory.
const RESERVED_BYTES: u32 = 1024;

/// The registers of a multiprocessor. They are in four files, and each warp lives in one.
const REGISTERS: u32 = 65_536;
const MAX_REGISTERS: u32 = 240;

/// The registers of a producer that makes bulk copies, and of one that has many plain loads in flight.
const BULK_REGISTERS: u32 = 40;
const GATHER_REGISTERS: u32 = 72;

/// The registers that each role has after `setmaxnreg`.
#[derive(Clone, Copy)]
pub(super) struct Reallocation {
    pub producer: u32,
    pub consumer: u32,
}

pub(super) struct Resources {
    pub arch: CudaArch,
    /// The user's threads.
    pub consumers: u32,
    pub producers: u32,
    /// Whether the consumers are whole warpgroups, on an architecture that has instructions for those.
    pub has_warpgroups: bool,
    /// Whether every window may be copied in bulk.
    pub is_all_bulk: bool,
    /// The registers that each thread starts with.
    pub registers: u32,
    pub reallocation: Option<Reallocation>,
    pub slots: u32,
    pub slot_bytes: u32,
    /// Room for the factors that consumers hold, and cannot multiply from their registers.
    pub scratch_bytes: u32,
    /// Each consumer warp's room for the tiles that TMA stores, if any.
    pub outbox_bytes: u32,
}

impl Resources {
    /// There is no division if the architecture lacks an instruction, or the products do not fit.
    pub fn divide(kernel: &Kernel, products: &[Product], arch: CudaArch) -> Option<Self> {
        let consumers = kernel.signature.block[0];
        let has_warpgroups = arch.has_warpgroups() && consumers.is_multiple_of(WARPGROUP);
        let formats: Vec<TileFormat> = products.iter().map(|product| product.format).collect();
        let arch = arch.for_pipeline(&formats, has_warpgroups)?;
        let is_all_bulk = products.iter().all(|product| {
            (0..2).all(|side| match product.factors[side] {
                Factor::Window(window) => panels::allows_bulk(product, side, &window),
                Factor::Held(_) | Factor::Transposed(_) => true,
            })
        });
        let producers = if is_all_bulk && !has_warpgroups && consumers <= WARPGROUP {
            32
        } else {
            WARPGROUP
        };
        let shared = SharedLayout::of(kernel);
        if products.is_empty()
            || consumers + producers > MAX_BLOCK_THREADS
            || !shared.sized.is_empty()
        {
            return None;
        }
        let producer = if is_all_bulk {
            BULK_REGISTERS
        } else {
            GATHER_REGISTERS
        };
        let most_blocks = match kernel.max_registers {
            Some(cap) if has_warpgroups => REGISTERS / (consumers * cap + producers * producer),
            Some(cap) => REGISTERS / ((consumers + producers) * cap.max(producer)),
            None if consumers <= WARPGROUP && (has_warpgroups || is_all_bulk) => 2,
            None => 1,
        };
        let scratch_bytes = products.iter().map(panels::scratch_bytes).max()?;
        let largest_store = if arch.has_tensor_maps() {
            stores::largest(kernel)
        } else {
            0
        };
        let warps = consumers / 32;
        let fixed = u32::try_from(shared.fixed_bytes).ok()?;
        let overhead = RESERVED_BYTES + Panels::ALIGNMENT + BOOKKEEPING_BYTES + scratch_bytes;
        (1..=most_blocks.max(1)).rev().find_map(|blocks| {
            let room = (arch.shared_bytes() / blocks)
                .checked_sub(overhead)?
                .checked_sub(fixed)?;
            let bytes = |product| {
                Some(panels::slot_bytes(
                    product,
                    depth_within(product, room / MIN_SLOTS)?,
                ))
            };
            let slot_bytes = products
                .iter()
                .try_fold(0, |most, it| Some(bytes(it)?.max(most)))?;

            // An outbox pays only if it takes most of a tile at once.
            let spare = (room - MIN_SLOTS * slot_bytes) / warps / PANEL_BYTES * PANEL_BYTES;
            let outbox_bytes = if 2 * spare >= largest_store {
                spare.min(largest_store)
            } else {
                0
            };

            let warps_per_file = (blocks * (consumers + producers)).div_ceil(4 * 32);
            let registers = (REGISTERS / 4 / 32 / warps_per_file / 8 * 8).min(MAX_REGISTERS);
            let spare = registers.saturating_sub(producer) * producers / consumers / 8 * 8;
            let consumer = (registers + spare).min(MAX_REGISTERS);
            let reallocates = has_warpgroups && consumer > registers;
            Some(Self {
                arch,
                consumers,
                producers,
                has_warpgroups,
                is_all_bulk,
                registers,
                reallocation: reallocates.then_some(Reallocation { producer, consumer }),
                slots: ((room - warps * outbox_bytes) / slot_bytes.max(1)).min(MAX_SLOTS),
                slot_bytes,
                scratch_bytes,
                outbox_bytes,
            })
        })
    }

    /// How much of a product's `k` one slot holds.
    pub fn depth(&self, product: &Product) -> u32 {
        depth_within(product, self.slot_bytes).expect("a slot has room for part of each product")
    }

    /// The bytes in the slots, the scratch and the outboxes. The ring's barriers come after those.
    pub fn data_bytes(&self) -> u32 {
        self.slots * self.slot_bytes + self.scratch_bytes + self.consumers / 32 * self.outbox_bytes
    }

    /// The size of the shared array that has all of that.
    pub fn shared_bytes(&self) -> u32 {
        Panels::ALIGNMENT + self.data_bytes() + 16 * (self.slots + 1)
    }
}

/// The longest equal part of a product's `k` whose windows fit in this many bytes.
fn depth_within(product: &Product, bytes: u32) -> Option<u32> {
    let (k, step) = (product.shape[2], product.format.depth_step());
    let depths = (1..=k / step).rev().map(|steps| steps * step);
    depths
        .filter(|depth| k.is_multiple_of(*depth))
        .find(|depth| panels::slot_bytes(product, *depth) <= bytes)
}
