//! [`Block`]: what a kernel's CPU code sees of its launch, and the scheduler of its threads.
//!
//! All threads of a block run on one host thread, as coroutines. [`barrier`] is a future that is pending
//! exactly once. So one poll runs a thread up to its next barrier, and one round of polls takes the
//! whole block across that barrier.

use std::cell::Cell;
use std::pin::Pin;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Waker};

use sarek_core::target::CPU_SUBGROUP_SIZE;

use super::{Claim, Exchange, Input, Log, Row, Scratch, claim};
use crate::element::Element;

/// What all blocks of a launch share.
#[derive(Debug)]
pub(crate) struct Launch<'a> {
    /// The block of arguments.
    pub fields: &'a [u8],
    /// The exposed address of each binding's first element, and its length in bytes.
    pub buffers: &'a [(usize, usize)],
    /// The blocks in the grid.
    pub grid: [u32; 3],
    pub log: Log<'a>,
    /// Whether a thread of this launch has faulted.
    pub faulted: AtomicBool,
}

/// A block that is running, and the memory that its worker lends to each block in turn.
#[derive(Debug)]
pub struct Block<'a> {
    launch: &'a Launch<'a>,
    /// The block's position in the grid.
    pub id: [u32; 3],
    /// How many blocks run with it along x, itself included.
    pub(crate) count: u32,
    /// What the subgroup that is running exchanges.
    pub lanes: Exchange,
    /// Whether the thread that has just yielded did so in a spin loop.
    pub(super) has_spun: Cell<bool>,
    pub(super) scratch: &'a mut Scratch,
}

impl<'a> Block<'a> {
    pub(crate) fn new(launch: &'a Launch<'a>, scratch: &'a mut Scratch) -> Self {
        Self {
            launch,
            id: [0; 3],
            count: 1,
            lanes: Exchange::default(),
            has_spun: Cell::new(false),
            scratch,
        }
    }

    /// The field at `offset` in the block of arguments.
    #[inline(always)]
    pub fn field<T: Element>(&self, offset: usize) -> T {
        T::decode(&self.launch.fields[offset..offset + size_of::<T>()])
    }

    /// The first element of a binding.
    #[inline(always)]
    pub fn buffer(&self, binding: usize) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.launch.buffers[binding].0)
    }

    /// The whole of a binding.
    ///
    /// # Safety
    ///
    /// The kernel only reads it.
    #[inline(always)]
    pub unsafe fn input(&self, binding: usize) -> &'a Input {
        let len = self.launch.buffers[binding].1;
        // SAFETY: the launch keeps it alive, and no argument that is written overlaps it.
        unsafe { std::slice::from_raw_parts(self.buffer(binding).cast(), len) }
    }

    /// One row of the threads to run, in blocks that are `width` threads wide.
    #[inline(always)]
    pub fn row(&self, width: u64) -> Row {
        let first = u64::from(self.id[0]);
        Row::new(first * width..(first + u64::from(self.count)) * width)
    }

    /// Whether no two threads, in blocks of this shape, meet in the claims of their positions.
    pub fn confirm<const N: usize>(
        &self,
        block: [u64; 3],
        at: impl Fn([u64; 3]) -> [Claim; N],
    ) -> bool {
        // Through `dyn`, a user's build compiles the test once, and not once for each kernel.
        claim::are_apart(self.threads(block), &at)
    }

    /// The grid's threads along each axis.
    fn threads(&self, block: [u64; 3]) -> [u64; 3] {
        [0, 1, 2].map(|axis| u64::from(self.launch.grid[axis]) * block[axis])
    }

    /// This worker's array number `slot`, of `len` scalars. Slots are first asked for in order. It
    /// holds what the worker's last block left there.
    pub fn array<T>(&mut self, slot: usize, len: usize) -> *mut u8 {
        self.scratch.array(slot, len.saturating_mul(size_of::<T>()))
    }

    /// Whether the launch should end, because some thread has faulted.
    #[inline(always)]
    pub fn faulted(&self) -> bool {
        self.launch.faulted.load(Relaxed)
    }

    /// Reports a fault.
    #[cold]
    pub fn fault(&self, message: u32, args: &[u64]) {
        self.launch.faulted.store(true, Relaxed);
        self.launch.log.fault(message, args);
    }

    /// Has the host print a message.
    pub fn print(&self, message: u32, args: &[u64]) {
        self.launch.log.print(message, args);
    }

    /// Runs `count` threads, each subgroup in turn up to its next [`barrier`], until all have ended
    /// or any thread of the launch has faulted.
    #[inline(always)]
    pub fn interleave<F: Future<Output = ()>>(&self, count: u32, thread: impl Fn(u32) -> F) {
        let thread = |index| Some(thread(index));
        self.scratch.with_frames(
            count,
            thread,
            #[inline(always)]
            |threads| self.take_turns(threads),
        );
    }

    #[inline(always)]
    fn take_turns<F: Future<Output = ()>>(&self, threads: &mut [Option<F>]) {
        let mut context = Context::from_waker(Waker::noop());
        let mut running = threads.len();
        while running > 0 {
            for subgroup in threads.chunks_mut(CPU_SUBGROUP_SIZE as usize) {
                loop {
                    self.lanes.start_round(subgroup.len() as u32);
                    for slot in &mut *subgroup {
                        let Some(thread) = slot else { continue };
                        // SAFETY: a future never moves, and is dropped in place.
                        let thread = unsafe { Pin::new_unchecked(thread) };
                        if thread.poll(&mut context).is_ready() {
                            *slot = None;
                            running -= 1;
                        }
                        if self.faulted() {
                            return;
                        }
                    }
                    if !self.lanes.has_offers() {
                        break;
                    }
                }
            }
        }
    }
}

/// Lets every other thread of the block run up to its own next barrier.
#[inline(always)]
pub fn barrier() -> impl Future<Output = ()> {
    Barrier { arrived: false }
}

struct Barrier {
    arrived: bool,
}

impl Future for Barrier {
    type Output = ();

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<()> {
        match std::mem::replace(&mut self.arrived, true) {
            true => Poll::Ready(()),
            false => Poll::Pending,
        }
    }
}
