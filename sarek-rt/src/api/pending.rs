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
use crate::hal::{Engine, Fence};
use crate::sched::{
    Caller, Fault, Landing, MAX_ACCOUNTS, Queue, Touch, Verdict, poller, report, with_room,
};

/// A landing starts with room for the fault flag of every account, and any elements follow.
const FLAG_BYTES: usize = size_of::<[u32; MAX_ACCOUNTS]>();

/// A transfer that has been queued. Await it on any executor, or call [`wait`](Self::wait).
///
/// A read gives the fault of an earlier launch, as a blocking one does. Only then, or if a kernel has
/// printed, does its last poll wait for the stream. Dropping it waits for the transfer.
#[must_use = "dropping it waits for the transfer"]
pub struct Pending<T> {
    /// It is dropped first, and waits until the device has finished with the rest.
    flight: Flight,
    outcome: Option<Outcome<T>>,
}

enum Outcome<T> {
    Owned(T),
    /// A function makes it of this many landed bytes, which hold this many elements.
    Landed(fn(&[u8], usize) -> Result<T>, usize, usize),
}

/// A queued transfer.
struct Flight {
    fence: Arc<dyn Fence>,
    stream: Device,
    ticket: u64,
    landing: Option<Landing>,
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
    /// Whether it is on the read's own lane. Another lane may clear the flag before it is copied.
    is_in_order: bool,
}

impl Concerns {
    /// Those of a read that was just queued. Queues a copy of each suspect's flag.
    ///
    /// # Safety
    ///
    /// `flags` is [`FLAG_BYTES`] of pinned memory, which outlast the lane's work.
    unsafe fn of_read(queue: &mut Queue, lane: usize, flags: NonNull<u8>) -> Result<Self> {
        let (caller, mut suspects) = (Caller::current(lane), Vec::new());
        for account in queue.ledger.suspects(caller).iter() {
            let flag = report::words(queue.ledger.report(account), FAULTED..FAULTED + 1);
            // SAFETY: the report is live, and there is room for each account's flag.
            queue.run(lane, &[], |engine| unsafe {
                engine.download(flags.add(account * size_of::<u32>()), flag)
            })?;
            suspects.push(Suspect {
                account,
                verdict: queue.ledger.verdict(account),
                is_in_order: queue.ledger.caller(account).lane == lane,
            });
        }
        queue.post_failure(lane);
        Ok(Self {
            known: queue.ledger.faults.owed_to(caller),
            suspects,
            may_print: queue.has_unread_prints(),
        })
    }

    /// Gives the fault that concerns a read that has finished, given its landed flags.
    fn report(&self, stream: &Device, flags: &[u8]) -> Result<()> {
        let is_flagged = |it: &&Suspect| element::decode_at::<u32>(flags, it.account) != 0;
        let (caller, mut faults) = (Caller::current(stream.lane()), self.known.clone());
        if self.may_print || self.suspects.iter().any(|it| is_flagged(&it)) {
            let mut queue = stream.queue()?;
            for suspect in self.suspects.iter().filter(is_flagged) {
                if queue.ledger.is_open(suspect.account, &suspect.verdict) {
                    queue.check(suspect.account)?;
                }
            }
            queue.read_prints(caller.lane)?;
            faults.extend(queue.ledger.faults.harmless_owed_to(caller));
        }
        let suspects = self.suspects.iter();
        let suspects = suspects.filter(|it| is_flagged(it) || !it.is_in_order);
        faults.extend(suspects.filter_map(|it| it.verdict.get().cloned()));
        for fault in &faults {
            stream.queue()?.ledger.faults.tell(fault, caller);
        }
        stream.deliver(faults.first().map(|fault| fault.error.clone()))
    }
}

impl Flight {
    /// Queues `transfer`, which is given room for `room` bytes in the landing.
    ///
    /// # Safety
    ///
    /// The touched bytes are live, and host memory that `transfer` names outlasts the flight.
    unsafe fn start(
        stream: &Device,
        touch: Touch,
        room: usize,
        transfer: impl FnOnce(&mut dyn Engine, NonNull<u8>) -> Result<()>,
    ) -> Result<Self> {
        static TICKETS: AtomicU64 = AtomicU64::new(0);
        capture::refuse("an awaited transfer")?;
        let landing = with_room(stream, || stream.queue()?.take_landing(FLAG_BYTES + room))?;
        let (mut queue, lane) = (stream.queue()?, stream.lane());
        let queued = |queue: &mut Queue| {
            // SAFETY: the landing has room after the flags.
            let room = unsafe { landing.start.add(FLAG_BYTES) };
            let is_empty = touch.bytes.len == 0;
            queue.run(lane, &[touch], |engine| {
                if is_empty {
                    Ok(())
                } else {
                    transfer(engine, room)
                }
            })?;
            let concerns = match touch.writes {
                true => Concerns::default(),
                // SAFETY: the landing starts with room for the flags.
                false => unsafe { Concerns::of_read(queue, lane, landing.start)? },
            };
            Ok((queue.mark(lane)?, concerns))
        };
        match queued(&mut queue) {
            Ok((fence, concerns)) => Ok(Self {
                fence,
                stream: stream.clone(),
                ticket: TICKETS.fetch_add(1, Relaxed),
                landing: Some(landing),
                concerns,
            }),
            Err(error) => {
                _ = queue.run(lane, &[], |engine| engine.wait());
                // SAFETY: whatever was queued has finished, or the device is lost.
                unsafe { queue.put_landing(landing) };
                Err(error)
            }
        }
    }

    /// The landing's first `len` bytes.
    ///
    /// # Safety
    ///
    /// The fence is reached, and the landing is as long.
    unsafe fn landed(&self, len: usize) -> &[u8] {
        let landing = self.landing.as_ref().expect("it lasts until the drop");
        // SAFETY: pinned memory starts as zeros, and the device has finished with it.
        unsafe { std::slice::from_raw_parts(landing.start.as_ptr(), len) }
    }
}

impl Drop for Flight {
    fn drop(&mut self) {
        poller::cancel(self.ticket);
        // Waiting fails only once the device is lost, and then nothing runs.
        _ = self.fence.wait();
        if let Some((landing, mut queue)) = self.landing.take().zip(self.stream.queue_if_open()) {
            // SAFETY: the transfer has finished.
            unsafe { queue.put_landing(landing) };
        }
    }
}

impl<T> Pending<T> {
    /// Whether the transfer has finished.
    pub fn is_ready(&self) -> Result<bool> {
        self.flight.fence.is_reached()
    }

    /// Blocks this thread until the transfer has finished.
    pub fn wait(mut self) -> Result<T> {
        self.flight.fence.wait()?;
        // SAFETY: the fence is reached.
        unsafe { self.take() }
    }

    /// # Safety
    ///
    /// The fence is reached.
    unsafe fn take(&mut self) -> Result<T> {
        let outcome = self.outcome.take();
        // SAFETY: the caller's contract, and every landing has the flags.
        let flags = unsafe { self.flight.landed(FLAG_BYTES) };
        self.flight.concerns.report(&self.flight.stream, flags)?;
        match outcome.expect("a future is not polled after it is ready") {
            Outcome::Owned(value) => Ok(value),
            Outcome::Landed(decode, bytes, len) => {
                // SAFETY: the flight was started with room for these bytes.
                decode(
                    unsafe { &self.flight.landed(FLAG_BYTES + bytes)[FLAG_BYTES..] },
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
        poller::wake_after(self.flight.ticket, &self.flight.fence, context.waker())?;
        Poll::Pending
    }
}

impl<T> fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pending({})", self.flight.stream)
    }
}

impl<T: Element> Slice<T> {
    /// Queues a copy of the elements, as they are after all earlier launches, to the host.
    pub fn to_vec_async(&self) -> Result<Pending<Vec<T>>> {
        let from = self.region().bytes();
        // SAFETY: the bytes are live, and the landing, which the flight owns, has room for them.
        let flight = unsafe {
            let download = |engine: &mut dyn Engine, to| engine.download(to, from);
            Flight::start(
                self.device(),
                Touch::read(from),
                from.len as usize,
                download,
            )?
        };
        let outcome = Some(Outcome::Landed(
            element::decode_all,
            from.len as usize,
            self.len(),
        ));
        Ok(Pending { flight, outcome })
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
                Flight::start(self, Touch { bytes, writes }, 0, |engine, _| match writes {
                    true => engine.upload(bytes, host),
                    false => engine.download(host, bytes),
                })
            }
        };
        match start() {
            Ok(flight) => {
                let outcome = Some(Outcome::Owned(value));
                Ok(Pending { flight, outcome })
            }
            Err(error) => Err(Rejected::new(error, value)),
        }
    }
}
