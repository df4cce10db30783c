//! A dynamic happens-before race detector with shadow memory, after FastTrack (Flanagan and Freund).
//!
//! Two accesses to a scalar *conflict* if one writes and they are not both atomic. They *race* if neither
//! happens before the other. For each scalar, `shadow` keeps the epochs of a few earlier accesses: who
//! made each, and when. `order` says whether such an epoch happens before the current access.
//!
//! ```text
//! thread 31: read  tile[32]    no earlier write; epoch (block 1, thread 31, time 0) is kept
//! thread 32: write tile[32]    conflicts with that read; another thread, no barrier since: a race
//! ```
//!
//! With a `barrier()` between the two, the block's last barrier has time 1. The read's time is earlier,
//! so the read happens before the write.
//!
//! **No false alarms.** A report names two accesses that really happened, and `order` has every edge of
//! the language's memory model. The interpreter's own order of threads is no edge.
//!
//! **What is found.** The launch stops at the first race, so all earlier writes to a scalar are totally
//! ordered, and the last one stands for them all. Of the reads it keeps two, and replaces the first only
//! by a read that follows it. Where only barriers order accesses, two unordered reads are from different
//! threads, and a later writer is at most one of those. So if any read races with that write, one of the
//! two does. Fences can order a write after both and not after a third, which is then missed. Atomics
//! are kept in the same way.
//!
//! The detector also keeps a block's first write to each shared scalar, to find reads that precede it.

use std::ops::ControlFlow;

use sarek_core::ids::{Id, IdMap};
use sarek_core::interp::{Access, AccessKind, Event, Watcher};
use sarek_core::ir::Memory;

use super::Prepared;
use super::order::{Epoch, IN_FLIGHT, Order};
use super::shadow::{Class, Shadow};
use crate::kernel::cpu::Log;

/// The most memory that one launch's records of its accesses take.
pub(super) const MAX_BYTES: u64 = 4 << 30;

/// Why the detector halted a launch.
pub(super) enum Finding {
    /// The access conflicts with this earlier one.
    Race(Place, Epoch, Epoch),
    /// The access reads shared memory that has had no write, or only this one, which it need not follow.
    Unwritten(Place, Option<Epoch>, Epoch),
    TooManyBytes(u64),
    TooManyBarriers,
}

/// A memory, and an offset in it.
pub(super) type Place = (Memory, u64);

/// One thread's asynchronous copies.
#[derive(Clone, Default)]
struct Copies {
    batches: u64,
    /// Each scalar that is still to be awaited, with the batches before its own.
    in_flight: Vec<(Place, u64)>,
}

pub(super) struct Detector<'a> {
    kernel: &'a Prepared,
    /// Where prints go, if anywhere.
    log: Option<Log<'a>>,
    order: Order,
    shadows: IdMap<Memory, Shadow>,
    shadow_bytes: u64,
    /// By thread, as far as any has copied.
    copies: Vec<Copies>,
    /// The largest finite float that a thread has given others.
    pub largest_float: f64,
    pub finding: Option<Finding>,
}

impl<'a> Detector<'a> {
    pub fn new(kernel: &'a Prepared, log: Option<Log<'a>>) -> Self {
        let threads = kernel.program.kernel().signature.block_size() as usize;
        Self {
            kernel,
            log,
            order: Order::new(if kernel.has_fences { threads } else { 0 }),
            shadows: kernel.slots.map(|slots| Shadow::new(*slots)),
            shadow_bytes: 0,
            copies: Vec::new(),
            largest_float: 0.0,
            finding: None,
        }
    }

    fn copies(&mut self, thread: u32) -> &mut Copies {
        let len = self.copies.len().max(thread as usize + 1);
        self.copies.resize_with(len, Copies::default);
        &mut self.copies[thread as usize]
    }

    fn await_copies(&mut self, thread: u32, left: u32) {
        let Copies { batches, in_flight } = self.copies(thread);
        let is_done = |&(_, batch): &(Place, u64)| left == 0 || batch + u64::from(left) < *batches;
        let done = Vec::from_iter(in_flight.drain(..in_flight.partition_point(is_done)));
        for ((memory, offset), _) in done {
            let shadow = &mut self.shadows[memory];
            let (write, _) = shadow.slots.ranges[Class::Write as usize];
            shadow.epochs(offset, &mut self.shadow_bytes)[write].time = self.order.now;
        }
    }

    /// Remembers an access, and finds what is wrong with it.
    fn check_access(&mut self, scalar: Place, new: Epoch) -> Option<Finding> {
        let order = &self.order;
        let shadow = &mut self.shadows[scalar.0];
        let slots = shadow.slots;
        let class = Class::of(new.kind);
        let epochs = shadow.epochs(scalar.1, &mut self.shadow_bytes);
        // Each block has shared memory of its own.
        let oldest = if slots.is_shared { new.block } else { 1 };
        let is_unordered =
            |old: &Epoch| old.block >= oldest && !order.happens_before(old, &new, slots.is_scratch);
        // This loop runs for each access, and an iterator is slow in a debug build.
        let mut slot = 0;
        while slot < slots.racing {
            let old = &epochs[slot];
            if old.block >= oldest && class.conflicts(Class::of(old.kind)) && is_unordered(old) {
                return Some(Finding::Race(scalar, *old, new));
            }
            slot += 1;
        }
        let (start, end) = slots.ranges[class as usize];
        if start < end {
            let keeps_first = start + 1 < end && is_unordered(&epochs[start]);
            epochs[start + keeps_first as usize] = new;
        }
        if !slots.needs_writing {
            return None;
        }
        // Atomics do not race with each other, so only this finds one that may come before the store.
        let first = &mut epochs[slots.racing];
        let may_come_first = matches!(first.kind, AccessKind::AtomicWrite) && is_unordered(first);
        let only_writes =
            matches!(class, Class::Write) || matches!(new.kind, AccessKind::AtomicWrite);
        match (first.block >= oldest, only_writes) {
            (false, true) => *first = new,
            (false, false) => return Some(Finding::Unwritten(scalar, None, new)),
            // A reader may follow either store.
            (true, true) if may_come_first => first.kind = AccessKind::Write,
            (true, false) if may_come_first => {
                return Some(Finding::Unwritten(scalar, Some(*first), new));
            }
            (true, _) => {}
        }
        None
    }

    fn past_limit(&self) -> Option<Finding> {
        let mut bytes = self.shadow_bytes;
        if self.kernel.has_fences {
            bytes += self.order.bytes_in_use();
        }
        if self.order.now == IN_FLIGHT {
            return Some(Finding::TooManyBarriers);
        }
        (bytes > MAX_BYTES).then_some(Finding::TooManyBytes(bytes))
    }
}

impl Watcher for Detector<'_> {
    fn access(&mut self, access: Access) -> ControlFlow<()> {
        let scalar = (access.memory, access.offset);
        let mut epoch = Epoch {
            block: self.order.block,
            time: self.order.now,
            span: access.span,
            thread: access.thread as u16,
            kind: access.kind,
        };
        match access.kind {
            AccessKind::Copy => {
                let copies = self.copies(access.thread);
                copies.in_flight.push((scalar, copies.batches));
                epoch.time = IN_FLIGHT;
            }
            AccessKind::AtomicRead | AccessKind::AtomicWrite | AccessKind::AtomicUpdate
                if self.kernel.has_fences =>
            {
                self.order.atomic(&access);
            }
            _ => {}
        }
        let past_limit = self.past_limit();
        let found = past_limit.or_else(|| self.check_access(scalar, epoch));
        match (&self.finding, &found) {
            (_, None) => return ControlFlow::Continue(()),
            // A read that seemed to have no write may only have come before it.
            (None, _) | (Some(Finding::Unwritten(..)), Some(Finding::Race(..))) => {
                self.finding = found;
            }
            _ => {}
        }
        ControlFlow::Break(())
    }

    fn event(&mut self, event: Event<'_>) {
        match event {
            Event::Block => {
                self.order.start_block();
                self.copies.clear();
            }
            Event::Barrier(span) => self.order.barrier(!self.kernel.collectives.contains(&span)),
            Event::Fence(thread, scope) => self.order.fence(thread, scope),
            Event::CommitCopies(thread) => self.copies(thread).batches += 1,
            Event::WaitCopies(thread, left) => self.await_copies(thread, left),
            Event::Float(value) if value.float().is_finite() => {
                self.largest_float = self.largest_float.max(value.float().abs());
            }
            Event::Float(_) => {}
            Event::Print(message, args) => {
                self.log
                    .inspect(|log| log.print(message.index() as u32, args));
            }
        }
    }
}
