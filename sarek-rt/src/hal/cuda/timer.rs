//! Times a stream's work with two events.

use std::time::Duration;

use super::{Called, Context, Cuda, Event, sys};
use crate::base::Result;
use crate::hal::{Fence, Queue, Timer, downcast_mut};

pub(super) struct Events {
    start: Event,
    end: Event,
}

impl Events {
    pub fn start(context: Context, stream: sys::CUstream) -> Result<Self> {
        let mut start = Event::new(context, sys::CU_EVENT_DEFAULT)?;
        let end = Event::new(context, sys::CU_EVENT_DEFAULT)?;
        start.record(stream)?;
        Ok(Self { start, end })
    }
}

impl Timer for Events {
    fn stop(&mut self, queue: &mut dyn Queue) -> Result<()> {
        self.end.record(downcast_mut::<Cuda>(queue).stream)
    }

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
