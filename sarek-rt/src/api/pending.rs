//! [`Pending`]: a transfer that the host does not wait for.
//!
//! A future can be leaked, so it owns all the host memory that the device touches, and borrows none. A read
//! also downloads the fault flags of the launches that it may depend on. If those are clear, finishing the
//! read needs no further wait.

use std::fmt;
use std::future::Future;
use std::pin::Pin;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll};

use sarek_core::layout::report::FAULTED;

use super::buffer::check_lengths;
use crate::api::{Device, Pinned, Slice, capture};
use crate::base::{Rejected, Result};
use crate::element::{self, Element};
use crate::hal::{Fence, Queue};
use crate::sched::{
    Caller, Fault, MAX_ACCOUNTS, MemoryAccess, ReadbackBuffer, Scheduler, Verdict, poller, report,
};

/// A readback buffer starts with room for the fault flag of every account, and any elements follow.
const FLAG_BYTES: usize = size_of::<[u32; MAX_ACCOUNTS]>();

/// A transfer that has been queued. Await it on any executor, or call [`wait`](Self::wait).
///
/// A read gives the fault of an earlier launch, as a blocking one does. Only then, or if a kernel has
/// printed, does its last poll wait for the stream. Dropping it waits for the transfer.
#[must_use = "dropping it waits for the transfer"]
pub struct Pending<T> {
    /// It is dropped first, and waits until the device has finished with the rest.
    in_flight: InFlight,
    outcome: Option<Outcome<T>>,
}

enum Outcome<T> {
    Owned(T),
    /// It is decoded from the elements in the readback buffer.
    Downloaded {
        decode: fn(&[u8], usize) -> Result<T>,
        len: usize,
    },
}

/// A queued transfer.
struct InFlight {
    fence: Arc<dyn Fence>,
    device: Device,
    ticket: u64,
    readback: Option<ReadbackBuffer>,
    /// The bytes of elements in the readback buffer.
    room: usize,
    concerns: Concerns,
}

/// What a read must report. It is fixed when the read is queued, since another thread may poll it.
#[derive(Default)]
struct Concerns {
    known: Vec<Arc<Fault>>,
    suspects: Vec<Suspect>,
    may_print: bool,
}

/// An unchecked account, whose fault flag is copied after the elements.
struct Suspect {
    account: usize,
    verdict: Verdict,
    /// Whether it is on the read's own stream. Another stream may clear the flag before it is copied.
    is_in_order: bool,
}

impl Concerns {
    /// Those of a read that was just queued. Queues a copy of each suspect's flag.
    ///
    /// # Safety
    ///
    /// `flags` is [`FLAG_BYTES`] of pinned memory, which outlast the stream's work.
    unsafe fn of_read(sched: &mut Scheduler, stream: usize, flags: NonNull<u8>) -> Result<Self> {
        let caller = Caller::current(stream);
        let mut suspects = Vec::new();
        for account in sched.ledger.suspects(caller).iter() {
            let flag = report::words(sched.ledger.report(account), FAULTED..FAULTED + 1);
            // SAFETY: the report is live, and there is room for each account's flag.
            sched.run(stream, &[], |queue| unsafe {
                queue.download(flags.add(account * size_of::<u32>()), flag)
            })?;
            suspects.push(Suspect {
                account,
                verdict: sched.ledger.verdict(account),
                is_in_order: sched.ledger.caller(account).stream == stream,
            });
        }
        sched.post_failure(stream);
        Ok(Self {
            known: sched.ledger.faults.owed_to(caller),
            suspects,
            may_print: sched.has_unread_prints(),
        })
    }

    /// Gives the fault that concerns a read that has finished, given its downloaded flags.
    fn report(&self, device: &Device, flags: &[u8]) -> Result<()> {
        let is_flagged = |it: &&Suspect| element::decode_at::<u32>(flags, it.account) != 0;
        let caller = Caller::current(device.stream_id());
        let mut faults = self.known.clone();
        if self.may_print || self.suspects.iter().any(|it| is_flagged(&it)) {
            let mut sched = device.scheduler()?;
            for suspect in self.suspects.iter().filter(is_flagged) {
                if sched.ledger.is_open(suspect.account, &suspect.verdict) {
                    sched.check(suspect.account)?;
                }
            }
            sched.read_prints(caller.stream)?;
            faults.extend(sched.ledger.faults.harmless_owed_to(caller));
        }
        let suspects = self.suspects.iter();
        let suspects = suspects.filter(|it| is_flagged(it) || !it.is_in_order);
        faults.extend(suspects.filter_map(|it| it.verdict.get().cloned()));
        for fault in &faults {
            device.scheduler()?.ledger.faults.tell(fault, caller);
        }
        device.deliver(faults.first().map(|fault| fault.error.clone()))
    }
}

impl InFlight {
    /// Queues `transfer`, which is given room for `room` bytes in the readback buffer.
    ///
    /// # Safety
    ///
    /// The accessed bytes are live, and host memory that `transfer` names outlasts the result.
    unsafe fn start(
        device: &Device,
        access: MemoryAccess,
        room: usize,
        transfer: impl FnOnce(&mut dyn Queue, NonNull<u8>) -> Result<()>,
    ) -> Result<Self> {
        static TICKETS: AtomicU64 = AtomicU64::new(0);
        capture::refuse("an awaited transfer")?;
        let readback =
            device.with_room(|| device.scheduler()?.readback_pool.take(FLAG_BYTES + room))?;
        let mut sched = device.scheduler()?;
        let stream = device.stream_id();
        let queued = |sched: &mut Scheduler| {
            // SAFETY: the readback buffer has room after the flags.
            let room = unsafe { readback.start.add(FLAG_BYTES) };
            sched.run(stream, &[access], |queue| match access.bytes.len {
                0 => Ok(()),
                _ => transfer(queue, room),
            })?;
            let concerns = match access.writes {
                true => Concerns::default(),
                // SAFETY: the readback buffer starts with room for the flags.
                false => unsafe { Concerns::of_read(sched, stream, readback.start)? },
            };
            Ok((sched.signal(stream)?, concerns))
        };
        match queued(&mut sched) {
            Ok((fence, concerns)) => Ok(Self {
                fence,
                device: device.clone(),
                ticket: TICKETS.fetch_add(1, Relaxed),
                readback: Some(readback),
                room,
                concerns,
            }),
            Err(error) => {
                _ = sched.run(stream, &[], |queue| queue.wait());
                // SAFETY: whatever was queued has finished, or the device is lost.
                unsafe { sched.readback_pool.put(readback) };
                Err(error)
            }
        }
    }

    /// The readback buffer's flags, and its elements.
    ///
    /// # Safety
    ///
    /// The fence is reached.
    unsafe fn downloaded(&self) -> (&[u8], &[u8]) {
        let readback = self.readback.as_ref().expect("it lasts until the drop");
        let len = FLAG_BYTES + self.room;
        // SAFETY: the buffer is as long, it started as zeros, and the device has finished with it.
        unsafe { std::slice::from_raw_parts(readback.start.as_ptr(), len) }.split_at(FLAG_BYTES)
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        poller::cancel(self.ticket);
        // Waiting fails only once the device is lost, and then nothing runs.
        _ = self.fence.wait();
        let sched = self.device.scheduler_if_open();
        if let Some((readback, mut sched)) = self.readback.take().zip(sched) {
            // SAFETY: the transfer has finished.
            unsafe { sched.readback_pool.put(readback) };
        }
    }
}

impl<T> Pending<T> {
    /// Whether the transfer has finished.
    pub fn is_ready(&self) -> Result<bool> {
        self.in_flight.fence.is_reached()
    }

    /// Blocks this thread until the transfer has finished.
    pub fn wait(mut self) -> Result<T> {
        self.in_flight.fence.wait()?;
        // SAFETY: the fence is reached.
        unsafe { self.take() }
    }

    /// # Safety
    ///
    /// The fence is reached.
    unsafe fn take(&mut self) -> Result<T> {
        let outcome = self.outcome.take();
        let in_flight = &self.in_flight;
        // SAFETY: the caller's contract is the same.
        let (flags, elements) = unsafe { in_flight.downloaded() };
        in_flight.concerns.report(&in_flight.device, flags)?;
        match outcome.expect("a future is not polled after it is ready") {
            Outcome::Owned(value) => Ok(value),
            Outcome::Downloaded { decode, len } => decode(elements, len),
        }
    }
}

impl<T> Unpin for Pending<T> {}

impl<T> Future for Pending<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        if self.is_ready()? {
            // SAFETY: the fence is reached.
            return Poll::Ready(unsafe { self.take() });
        }
        let InFlight { ticket, fence, .. } = &self.in_flight;
        poller::wake_after(*ticket, fence, context.waker())?;
        Poll::Pending
    }
}

impl<T> fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pending({})", self.in_flight.device)
    }
}

impl<T: Element> Slice<T> {
    /// Queues a copy of the elements, as they are after all earlier launches, to the host.
    pub fn to_vec_async(&self) -> Result<Pending<Vec<T>>> {
        let from = self.region().bytes();
        let access = MemoryAccess::read(from);
        // SAFETY: the bytes are live, and the readback buffer, which the future owns, has room for them.
        let in_flight = unsafe {
            let download = |queue: &mut dyn Queue, to| queue.download(to, from);
            InFlight::start(self.device(), access, from.len as usize, download)?
        };
        let decode = element::decode_all;
        let len = self.len();
        let outcome = Some(Outcome::Downloaded { decode, len });
        Ok(Pending { in_flight, outcome })
    }
}

/// A transfer that owns pinned memory, or its refusal, which gives the memory back.
type Queued<T> = Result<Pending<Pinned<T>>, Rejected<Pinned<T>>>;

impl Device {
    /// Queues on this stream a copy of `values`, which is as long, over `to`. The future gives
    /// `values` back.
    pub fn write_async<T: Element>(&self, to: &mut Slice<T>, values: Pinned<T>) -> Queued<T> {
        self.transfer_pinned(to, values, true)
    }

    /// Queues on this stream a copy of `from` to `out`, which is as long. The future gives `out` back.
    pub fn read_async<T: Element>(&self, from: &Slice<T>, out: Pinned<T>) -> Queued<T> {
        self.transfer_pinned(from, out, false)
    }

    fn transfer_pinned<T: Element>(
        &self,
        slice: &Slice<T>,
        mut value: Pinned<T>,
        writes: bool,
    ) -> Queued<T> {
        let bytes = slice.region().bytes();
        let host = NonNull::from(&mut *value).cast();
        let start = || {
            self.check_owns("buffer", slice.device())?;
            self.check_owns("pinned memory", value.device())?;
            match writes {
                true => check_lengths(value.len(), slice.len())?,
                false => check_lengths(slice.len(), value.len())?,
            }
            // SAFETY: both sides are this device's and as long, and the future owns the host's.
            unsafe {
                let transfer = |queue: &mut dyn Queue, _| match writes {
                    true => queue.upload(bytes, host),
                    false => queue.download(host, bytes),
                };
                InFlight::start(self, MemoryAccess { bytes, writes }, 0, transfer)
            }
        };
        match start() {
            Ok(in_flight) => {
                let outcome = Some(Outcome::Owned(value));
                Ok(Pending { in_flight, outcome })
            }
            Err(error) => Err(Rejected::new(error, value)),
        }
    }
}
