//! Decodes a *report*, the buffer into which kernels write faults and prints. A record there is a kernel's
//! id, a message's number and the message's arguments. `sarek_core::layout::report` has the format.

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
    let kernel = |id| (id == plan.id).then_some(&*plan.kernel);
    while let Some((_, message, printed)) = decode(log, kernel) {
        text.push_str(&printed);
        log = &log[record_words(message.args.len()) as usize..];
    }
    text
}

/// The fault whose record this is. `kernel` finds a kernel by its id.
pub(crate) fn fault<'k>(record: &[u32], kernel: impl Fn(u64) -> Option<&'k Kernel>) -> Error {
    let Some((kernel, message, text)) = decode(record, kernel) else {
        let why = "the device flagged one, but its record names no message of a known kernel";
        return Error::driver("reading a kernel's fault", why);
    };
    Error::fault(kernel, &kernel.spans[message.span], text)
}

/// The record at the start of `words`, if a whole one is there: its kernel, its message and its text.
fn decode<'k>(
    words: &[u32],
    kernel: impl Fn(u64) -> Option<&'k Kernel>,
) -> Option<(&'k Kernel, &'k Message, String)> {
    let word = |at: u32| words.get(at as usize).copied();
    let wide = |at: u32| Some(u64::from(word(at)?) | u64::from(word(at + 1)?) << 32);
    let kernel = kernel(wide(RECORD_KERNEL)?)?;
    let id = MessageId::new(word(RECORD_MESSAGE)? as usize);
    let message = kernel.messages.get(id)?;
    let args = (0..message.args.len() as u32).map(|at| wide(RECORD_ARGS + 2 * at));
    let text = message.render(&args.collect::<Option<Vec<_>>>()?);
    Some((kernel, message, text))
}
