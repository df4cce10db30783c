//! Watches one launch for races, and for reads of shared memory that nothing wrote.
//!
//! Never words a message.

use std::ops::ControlFlow;

use sarek_core::ids::{Id, IdMap};
use sarek_core::interp::{Access, AccessKind, Event, Watcher};
use sarek_core::ir::Memory;

use super::Prepared;
use super::order::{IN_FLIGHT, Order, Stamp};
use super::shadow::{Class, Shadow};
use crate::kernel::cpu::Log;

/// The most memory that one launch's records of its accesses take.
pub(super) const MAX_BYTES: u64 = 4 << 30;

/// Why the detector halted a launch.
pub(super) enum Finding {
    /// The access conflicts with this earlier one.
    Race(Scalar, Stamp, Stamp),
    /// The access reads shared memory that has had no write, or only this one, which it need not follow.
    Unwritten(Scalar, Option<Stamp>, Stamp),
    TooManyBytes(u64),
    TooManyBarriers,
}

/// A memory, and an offset in it.
pub(super) type Scalar = (Memory, u64);

/// One thread's asynchronous copies.
#[derive(Clone, Default)]
struct Copies {
    batches: u64,
    /// Each scalar that is still to be awaited, with the batches before its own.
    in_flight: Vec<(Scalar, u64)>,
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
            shadows: kernel.shapes.map(|shape| Shadow::new(*shape)),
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
        let is_done = |&(_, batch): &(Scalar, u64)| left == 0 || batch + u64::from(left) < *batches;
        let done = Vec::from_iter(in_flight.drain(..in_flight.partition_point(is_done)));
        for ((memory, offset), _) in done {
            let shadow = &mut self.shadows[memory];
            let (write, _) = shadow.shape.slots[Class::Write as usize];
            shadow.stamps(offset, &mut self.shadow_bytes)[write].time = self.order.now;
        }
    }

    /// Remembers an access, and finds what is wrong with it.
    fn judge(&mut self, scalar: Scalar, new: Stamp) -> Option<Finding> {
        let (order, shadow) = (&self.order, &mut self.shadows[scalar.0]);
        let (shape, class) = (shadow.shape, Class::of(new.kind));
        let stamps = shadow.stamps(scalar.1, &mut self.shadow_bytes);
        // Each block has shared memory of its own.
        let oldest = if shape.is_shared { new.block } else { 1 };
        let is_unordered =
            |old: &Stamp| old.block >= oldest && !order.orders(old, &new, shape.is_scratch);
        let mut slot = 0;
        while slot < shape.racing {
            let old = &stamps[slot];
            if old.block >= oldest && class.conflicts(Class::of(old.kind)) && is_unordered(old) {
                return Some(Finding::Race(scalar, *old, new));
            }
            slot += 1;
        }
        let (start, end) = shape.slots[class as usize];
        if start < end {
            let keeps_first = start + 1 < end && is_unordered(&stamps[start]);
            stamps[start + keeps_first as usize] = new;
        }
        if !shape.needs_writing {
            return None;
        }
        // Atomics do not race with each other, so only this finds one that may come before the store.
        let first = &mut stamps[shape.racing];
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
        match self.order.now {
            IN_FLIGHT => Some(Finding::TooManyBarriers),
            _ if bytes > MAX_BYTES => Some(Finding::TooManyBytes(bytes)),
            _ => None,
        }
    }
}

impl Watcher for Detector<'_> {
    fn access(&mut self, access: Access) -> ControlFlow<()> {
        let scalar = (access.memory, access.offset);
        let mut stamp = Stamp {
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
                stamp.time = IN_FLIGHT;
            }
            AccessKind::AtomicRead | AccessKind::AtomicWrite | AccessKind::AtomicUpdate
                if self.kernel.has_fences =>
            {
                self.order.atomic(&access);
            }
            _ => {}
        }
        let found = match self.past_limit() {
            None => self.judge(scalar, stamp),
            limit => limit,
        };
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
