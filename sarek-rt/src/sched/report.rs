//! Reads the words of `layout::report`, and turns them into a fault or into printed text.

use std::ops::Range;

use sarek_core::ids::Id;
use sarek_core::ir::{Kernel, Message, MessageId};
use sarek_core::layout::report::{RECORD_ARGS, RECORD_KERNEL, RECORD_MESSAGE, record_words};

use crate::base::{Error, Result};
use crate::element;
use crate::hal::{Bytes, Queue};
use crate::kernel::LaunchPlan;

/// Some of a report's words.
pub(crate) fn words(report: Bytes, range: Range<u32>) -> Bytes {
    report.part(4 * u64::from(range.start), 4 * range.len() as u64)
}

/// Waits for a queue, and copies out some words.
///
/// # Safety
///
/// They are live memory of the queue's device.
pub(crate) unsafe fn read(queue: &mut dyn Queue, from: Bytes) -> Result<Vec<u32>> {
    // SAFETY: the caller vouches for the memory, and a read fills what it is given.
    unsafe { element::read_plain(from.len as usize / 4, |out| queue.read(from, out)) }
}

/// The text of the records that one launch left in the log.
pub(crate) fn printed(mut log: &[u32], plan: &LaunchPlan) -> String {
    let mut text = String::new();
    while let Some(record) = Record::read(log, |id| (id == plan.id).then_some(&*plan.kernel)) {
        text.push_str(&record.text);
        log = &log[record_words(record.message.args.len()) as usize..];
    }
    text
}

/// The fault whose record this is. `kernel` finds a kernel by its id.
pub(crate) fn fault<'k>(record: &[u32], kernel: impl Fn(u64) -> Option<&'k Kernel>) -> Error {
    Record::read(record, kernel).map_or_else(damaged, Record::into_fault)
}

fn damaged() -> Error {
    Error::Driver {
        call: "reading a kernel's fault",
        message: "the device flagged one, but its record names no message of a known kernel".into(),
    }
}

struct Record<'k> {
    kernel: &'k Kernel,
    message: &'k Message,
    text: String,
}

impl<'k> Record<'k> {
    /// The record at the start of `words`, if a whole one is there.
    fn read(words: &[u32], kernel: impl Fn(u64) -> Option<&'k Kernel>) -> Option<Self> {
        let word = |at: u32| words.get(at as usize).copied();
        let wide = |at: u32| Some(u64::from(word(at)?) | u64::from(word(at + 1)?) << 32);
        let kernel = kernel(wide(RECORD_KERNEL)?)?;
        let message = kernel
            .messages
            .get(MessageId::new(word(RECORD_MESSAGE)? as usize))?;
        let args = (0..message.args.len() as u32).map(|at| wide(RECORD_ARGS + 2 * at));
        let text = message.render(&args.collect::<Option<Vec<_>>>()?);
        Some(Self {
            kernel,
            message,
            text,
        })
    }

    fn into_fault(self) -> Error {
        let location = &self.kernel.spans[self.message.span];
        Error::Fault {
            kernel: self.kernel.signature.name.clone(),
            file: location.file.to_string(),
            line: location.line,
            message: self.text,
        }
    }
}
