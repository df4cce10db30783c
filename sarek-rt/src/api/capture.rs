//! Collects a thread's operations while [`Device::record`] runs, in place of queuing them. The capture is
//! thread-local, so other threads go on using the device.

use std::cell::{Cell, RefCell};

use crate::api::{Device, Region};
use crate::base::{Error, Result};
use crate::hal::{Bytes, Transfers};
use crate::sched::Step;

thread_local! {
    static CAPTURE: RefCell<Option<Capture>> = const { RefCell::new(None) };
    /// Whether there is one. Every launch asks, and this needs no destructor.
    static IS_ON: Cell<bool> = const { Cell::new(false) };
}

pub(crate) struct Capture {
    stream: Device,
    pub(crate) steps: Vec<Step>,
    /// Every buffer that the steps name.
    pub(crate) regions: Vec<Region>,
}

fn replace(capture: Option<Capture>) -> Option<Capture> {
    IS_ON.set(capture.is_some());
    CAPTURE.replace(capture)
}

/// Whether this thread is recording.
#[inline]
pub(crate) fn is_on() -> bool {
    IS_ON.get()
}

/// Fails if this thread is recording.
#[inline]
pub(crate) fn refuse(what: &str) -> Result<()> {
    match is_on() {
        true => Err(Error::Recording(what.to_owned())),
        false => Ok(()),
    }
}

/// Runs `work`, and captures what it does on this thread.
pub(crate) fn record(stream: &Device, work: impl FnOnce() -> Result<()>) -> Result<Capture> {
    struct Stop;
    impl Drop for Stop {
        fn drop(&mut self) {
            replace(None);
        }
    }

    refuse("another recording")?;
    let _stop = Stop;
    replace(Some(Capture {
        stream: stream.clone(),
        steps: Vec::new(),
        regions: Vec::new(),
    }));
    work()?;
    Ok(replace(None).expect("nothing else ends a recording"))
}

/// Lets `work` add steps for `device` to this thread's recording. What it does to the device itself
/// is run, and not recorded.
pub(crate) fn extend(device: &Device, work: impl FnOnce(&mut Capture) -> Result<()>) -> Result<()> {
    let mut capture = replace(None).expect("this thread is recording");
    let outcome = match capture.stream == *device {
        true => work(&mut capture),
        false => Err(Error::Recording(format!(
            "work on another device, {device},"
        ))),
    };
    replace(Some(capture));
    outcome
}

impl Capture {
    pub fn keep(&mut self, region: &Region) {
        self.regions.push(region.clone());
    }
}

impl Transfers for Capture {
    /// The host's bytes are stored on the device, and each replay copies them from there.
    unsafe fn write(&mut self, to: Bytes, data: &[u8]) -> Result<()> {
        let stored = Region::upload(&self.stream, 0, data)?;
        let from = stored.bytes();
        self.regions.push(stored);
        self.steps.push(Step::Copy { to, from });
        Ok(())
    }

    unsafe fn copy(&mut self, to: Bytes, from: Bytes) -> Result<()> {
        self.steps.push(Step::Copy { to, from });
        Ok(())
    }

    unsafe fn fill(&mut self, to: Bytes, word: u32) -> Result<()> {
        self.steps.push(Step::Fill { to, word });
        Ok(())
    }
}
