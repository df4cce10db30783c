//! The CPU back end: a pool of threads runs a launch's blocks, and the launch waits for them.
//!
//! The blocks are numbered in row-major order. Each worker takes the next chunk of numbers from an atomic
//! counter until none is left, so uneven blocks balance themselves.

mod interpret;
mod workers;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};

use sarek_core::target::CPU_SUBGROUP_SIZE;

use super::host::{self, Host, Runner};
use crate::base::{Backend, Error, Result, lock};
use crate::hal::{Adapter, Bytes, Dispatch, Execution, Origin, Program};
use crate::kernel::LaunchPlan;
use crate::kernel::cpu::{Block, Entry, Launch, Log, Scratch};
use workers::Workers;

/// How many chunks of blocks each worker takes on average, so that uneven blocks even out.
const CHUNKS_PER_WORKER: u64 = 16;

pub(super) fn adapter() -> Adapter {
    let name = format!("{} host", std::env::consts::ARCH);
    Adapter {
        info: host::info(name, Backend::Cpu, CPU_SUBGROUP_SIZE),
        origin: Origin::Listed(0),
        execution: Execution::Immediate,
        open: Box::new(|_| Ok(Arc::new(Host(Cpu::new()?)))),
    }
}

#[derive(Clone)]
struct Cpu {
    workers: Arc<Mutex<Workers>>,
    /// Where the last launch's buffers were. It is kept for its capacity.
    buffers: Vec<(usize, usize)>,
}

/// The CPU builds nothing: a kernel's code is in its plan.
struct Precompiled;

impl Program for Precompiled {}

impl Cpu {
    fn new() -> Result<Self> {
        let failed = |error| Error::driver("starting the CPU device's threads", error);
        Ok(Self {
            workers: Arc::new(Mutex::new(Workers::start().map_err(failed)?)),
            buffers: Vec::new(),
        })
    }

    /// Runs every block.
    ///
    /// # Safety
    ///
    /// `launch` holds arguments that were validated for the kernel that `entry` runs.
    unsafe fn run_blocks(pool: &mut Workers, entry: Entry, launch: &Launch<'_>) {
        let [width, height, depth] = launch.grid.map(u64::from);
        let total = width * height * depth;
        let workers = match (entry.is_parallel)(&Block::new(launch, &mut Scratch::default())) {
            true => total.min(pool.count() as u64),
            // The kernel's plain accesses could race.
            false => 1,
        };
        let chunk = total.div_ceil(workers * CHUNKS_PER_WORKER);
        let next = AtomicU64::new(0);
        pool.run(workers as usize, &|scratch| {
            let mut block = Block::new(launch, scratch);
            let starts = std::iter::repeat_with(|| next.fetch_add(chunk, Relaxed));
            for mut at in starts.take_while(|start| *start < total) {
                let end = total.min(at + chunk);
                while at < end {
                    if block.faulted() {
                        return;
                    }
                    let x = at % width;
                    let row = at / width;
                    let count = (end - at).min(width - x).min(entry.blocks.into());
                    block.id = [x, row % height, row / height].map(|id| id as u32);
                    block.count = count as u32;
                    // SAFETY: the caller vouches for the arguments, the blocks are inside the
                    // grid, and there are other workers only if the entry allows them.
                    unsafe { (entry.run)(&mut block) };
                    at += count;
                }
            }
        });
    }
}

impl Runner for Cpu {
    fn load(_: &LaunchPlan) -> Arc<dyn Program> {
        Arc::new(Precompiled)
    }

    unsafe fn run(&mut self, _: &dyn Program, dispatch: &Dispatch, log: Log) -> Result<()> {
        let (_, buffers) = dispatch.bindings.split_last().expect("the report is bound");
        let Some(entry) = dispatch.plan.cpu else {
            // SAFETY: the caller's contract is the same.
            return unsafe { interpret::run(dispatch, log) };
        };
        let place = |bytes: &Bytes| ((bytes.memory.0 + bytes.offset) as usize, bytes.len as usize);
        self.buffers.clear();
        self.buffers.extend(buffers.iter().map(place));
        let launch = Launch {
            fields: dispatch.block,
            buffers: &self.buffers,
            grid: dispatch.blocks,
            log,
            faulted: AtomicBool::new(false),
        };
        let mut workers = lock(&self.workers);
        // SAFETY: the caller has validated the arguments for this kernel.
        unsafe { Self::run_blocks(&mut workers, entry, &launch) };
        Ok(())
    }
}
