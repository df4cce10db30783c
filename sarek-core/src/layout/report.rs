//! The `u32` words through which a device reports a fault or prints.
//!
//! A launch binds one such array, zeroed at first and after every report. A kernel that does not
//! print needs only the words before the [`LOG`]. A *record* is the kernel's 64-bit id, the
//! message's position in that kernel, and then each argument's bits, zero-extended to 64.
//! A 64-bit number takes two words, the low one first.

use crate::ir::Message;

/// Nonzero once a thread has faulted. The thread that changes it writes the [`FAULT`] record.
pub const FAULTED: u32 = 0;

/// The words of the [`LOG`] that prints have asked for. A print adds its record's length and
/// writes the record only if all of it fits; one that finds the count past [`LOG_WORDS`] adds
/// nothing, so that it cannot wrap.
pub const LOG_USED: u32 = 1;

/// Where the fault's record starts.
pub const FAULT: u32 = 2;

/// Where the log starts: the records of prints, end to end.
pub const LOG: u32 = FAULT + record_words(Message::MAX_ARGS);

/// The log's capacity.
pub const LOG_WORDS: u32 = 1 << 24;

/// The length of the whole array.
pub const WORDS: u32 = LOG + LOG_WORDS;

/// Where in a record the kernel's id is. It is never zero.
pub const RECORD_KERNEL: u32 = 0;

/// Where in a record the message's position is.
pub const RECORD_MESSAGE: u32 = 2;

/// Where in a record the arguments start.
pub const RECORD_ARGS: u32 = 3;

/// The length of a record that has this many arguments.
pub const fn record_words(args: usize) -> u32 {
    RECORD_ARGS + 2 * args as u32
}
