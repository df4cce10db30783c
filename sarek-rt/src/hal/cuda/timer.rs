//! Times a stream's work with two events. Never waits for either.

use std::time::Duration;

use super::context::Context;
use super::driver::Called;
use super::event::Event;
use super::sys;
use crate::base::Result;
use crate::hal::{Fence, Timer};

pub(super) struct Events {
    start: Event,
    end: Event,
}

impl Events {
    pub fn start(context: Context, stream: sys::CUstream) -> Result<Self> {
        let timed = || Event::new(context, sys::CU_EVENT_DEFAULT);
        let (start, end) = (timed()?, timed()?);
        let mut events = Self { start, end };
        events.start.record(stream)?;
        Ok(events)
    }

    pub fn stop(&mut self, stream: sys::CUstream) -> Result<()> {
        self.end.record(stream)
    }
}

impl Timer for Events {
    fn elapsed(&self) -> Result<Option<Duration>> {
        if !self.end.is_reached()? {
            return Ok(None);
        }
        let mut millis = 0.0;
        // SAFETY: asking the event made its context current, and both are live.
        unsafe { sys::cuEventElapsedTime(&mut millis, self.start.handle, self.end.handle) }
            .called("cuEventElapsedTime")?;
        Ok(Some(Duration::from_nanos((f64::from(millis) * 1e6) as u64)))
    }
}
