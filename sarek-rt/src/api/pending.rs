//! Transfers that the host does not wait for.
//!
//! Never borrows the host's memory: a future can be leaked, so it owns all that the device touches.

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
    /// A function makes it of this many landed bytes, which hold this many elements.
    Landed(fn(&[u8], usize) -> Result<T>, usize, usize),
}

/// A queued transfer.
struct InFlight {
    fence: Arc<dyn Fence>,
    device: Device,
    ticket: u64,
    readback: Option<ReadbackBuffer>,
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
        let (caller, mut suspects) = (Caller::current(stream), Vec::new());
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

    /// Gives the fault that concerns a read that has finished, given its landed flags.
    fn report(&self, device: &Device, flags: &[u8]) -> Result<()> {
        let is_flagged = |it: &&Suspect| element::decode_at::<u32>(flags, it.account) != 0;
        let (caller, mut faults) = (Caller::current(device.stream_id()), self.known.clone());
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
    /// The touched bytes are live, and host memory that `transfer` names outlasts the flight.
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
        let (mut sched, stream) = (device.scheduler()?, device.stream_id());
        let queued = |sched: &mut Scheduler| {
            // SAFETY: the readback buffer has room after the flags.
            let room = unsafe { readback.start.add(FLAG_BYTES) };
            let is_empty = access.bytes.len == 0;
            sched.run(stream, &[access], |queue| {
                if is_empty {
                    Ok(())
                } else {
                    transfer(queue, room)
                }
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

    /// The readback buffer's first `len` bytes.
    ///
    /// # Safety
    ///
    /// The fence is reached, and the readback buffer is as long.
    unsafe fn landed(&self, len: usize) -> &[u8] {
        let readback = self.readback.as_ref().expect("it lasts until the drop");
        // SAFETY: pinned memory starts as zeros, and the device has finished with it.
        unsafe { std::slice::from_raw_parts(readback.start.as_ptr(), len) }
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        poller::cancel(self.ticket);
        // Waiting fails only once the device is lost, and then nothing runs.
        _ = self.fence.wait();
        if let Some((readback, mut sched)) =
            self.readback.take().zip(self.device.scheduler_if_open())
        {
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
        // SAFETY: the caller's contract, and every readback buffer has the flags.
        let flags = unsafe { self.in_flight.landed(FLAG_BYTES) };
        self.in_flight
            .concerns
            .report(&self.in_flight.device, flags)?;
        match outcome.expect("a future is not polled after it is ready") {
            Outcome::Owned(value) => Ok(value),
            Outcome::Landed(decode, bytes, len) => {
                // SAFETY: the flight was started with room for these bytes.
                decode(
                    unsafe { &self.in_flight.landed(FLAG_BYTES + bytes)[FLAG_BYTES..] },
                    len,
                )
            }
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
        poller::wake_after(
            self.in_flight.ticket,
            &self.in_flight.fence,
            context.waker(),
        )?;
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
        // SAFETY: the bytes are live, and the readback buffer, which the flight owns, has room for them.
        let in_flight = unsafe {
            let download = |queue: &mut dyn Queue, to| queue.download(to, from);
            InFlight::start(
                self.device(),
                MemoryAccess::read(from),
                from.len as usize,
                download,
            )?
        };
        let outcome = Some(Outcome::Landed(
            element::decode_all,
            from.len as usize,
            self.len(),
        ));
        Ok(Pending { in_flight, outcome })
    }
}

/// A transfer that owns pinned memory, or its refusal, which gives the memory back.
type Lent<T> = Result<Pending<Pinned<T>>, Rejected<Pinned<T>>>;

impl Device {
    /// Queues on this stream a copy of `values`, which is as long, over `to`. The future gives
    /// `values` back.
    pub fn write_async<T: Element>(&self, to: &mut Slice<T>, values: Pinned<T>) -> Lent<T> {
        self.lend(to, values, true)
    }

    /// Queues on this stream a copy of `from` to `out`, which is as long. The future gives `out` back.
    pub fn read_async<T: Element>(&self, from: &Slice<T>, out: Pinned<T>) -> Lent<T> {
        self.lend(from, out, false)
    }

    fn lend<T: Element>(&self, slice: &Slice<T>, mut value: Pinned<T>, writes: bool) -> Lent<T> {
        let (bytes, host) = (slice.region().bytes(), NonNull::from(&mut *value).cast());
        let start = || {
            self.check_owns("buffer", slice.device())?;
            self.check_owns("pinned memory", value.device())?;
            match writes {
                true => check_lengths(value.len(), slice.len())?,
                false => check_lengths(slice.len(), value.len())?,
            }
            // SAFETY: both sides are this device's and as long, and the future owns the host's.
            unsafe {
                InFlight::start(
                    self,
                    MemoryAccess { bytes, writes },
                    0,
                    |queue, _| match writes {
                        true => queue.upload(bytes, host),
                        false => queue.download(host, bytes),
                    },
                )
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
