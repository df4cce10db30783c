//! [`Stream`] and [`Event`]. The scheduler orders the streams' uses of buffers by itself, so events are for
//! the host, and for work that shares no buffer.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use crate::api::{Device, capture};
use crate::base::Result;
use crate::hal::Fence;

/// A queue of work that runs beside the device's others, from [`Device::stream`].
///
/// It dereferences to a [`Device`], so `&stream` goes wherever `&gpu` does. Any stream may use any
/// of the device's buffers, and the results are those of program order: an operation waits, on the
/// device, for whatever another stream does to the same elements.
#[derive(Clone, Debug)]
pub struct Stream(Device);

impl Deref for Stream {
    type Target = Device;
    fn deref(&self) -> &Device {
        &self.0
    }
}

/// A point in a stream's work, from [`Device::event`].
#[derive(Clone)]
pub struct Event {
    /// It is dropped before the device's handle, which keeps its driver open.
    fence: Arc<dyn Fence>,
    stream: Device,
}

impl Event {
    /// Whether all the work before it has finished.
    pub fn is_reached(&self) -> Result<bool> {
        self.fence.is_reached()
    }

    /// Waits until it has. Faults and prints are left to the next sync or read.
    pub fn wait(&self) -> Result<()> {
        self.fence.wait()?;
        self.stream.state.timings.emit_all();
        Ok(())
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Event({})", self.stream)
    }
}

impl Device {
    /// Makes a stream. A device has at most 63, and one lasts as long as the buffers that it made.
    pub fn stream(&self) -> Result<Stream> {
        let lease = self.scheduler()?.open_stream(None)?;
        Ok(Stream(self.with_lease(lease)))
    }

    /// Starts this stream's work so far, and gives the point at which it ends.
    pub fn event(&self) -> Result<Event> {
        capture::refuse("an event")?;
        let mut sched = self.scheduler()?;
        let stream = self.stream_id();
        // A user's own stream may have work that the scheduler has not counted.
        sched.run(stream, &[], |_| Ok(()))?;
        let fence = sched.signal(stream)?;
        let stream = self.clone();
        Ok(Event { fence, stream })
    }

    /// Holds this stream's later work back until `event` is reached. The host waits only if the
    /// event is another device's.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        capture::refuse("a wait for an event")?;
        if event.stream != *self {
            return event.wait();
        }
        let mut sched = self.scheduler()?;
        let stream = self.stream_id();
        sched.run(stream, &[], |_| Ok(()))?;
        // The event's stream passes its faults on to this account.
        sched.account(stream)?;
        sched.follow(stream, event.stream.stream_id(), &*event.fence)
    }
}
