//! Turns the words of `layout::report` into a fault and printed text. Never touches a device.

use sarek_core::ids::Id;
use sarek_core::ir::{Kernel, Message, MessageId};
use sarek_core::layout::report::{
    FAULT, FAULTED, LOG, LOG_USED, LOG_WORDS, RECORD_ARGS, RECORD_KERNEL, RECORD_MESSAGE,
    record_words,
};

use crate::{Error, Result};

const OVERFLOW: &str = "sarek: the device's print log overflowed, so some output is missing; \
                        print less between two syncs\n";

/// What kernels have said since the host last listened.
#[must_use]
pub(crate) struct Report {
    pub printed: String,
    pub fault: Option<Error>,
}

impl Report {
    /// Reads the report's words, up to the end of the used part of the log.
    pub fn decode<'k>(words: &[u32], kernel: impl Fn(u64) -> Option<&'k Kernel>) -> Self {
        let mut printed = String::new();
        let mut log = &words[LOG as usize..];
        while let Some(record) = Record::read(log, &kernel) {
            printed.push_str(&record.text);
            log = &log[record_words(record.message.args.len()) as usize..];
        }
        if words[LOG_USED as usize] > LOG_WORDS {
            printed.push_str(OVERFLOW);
        }
        let fault = (words[FAULTED as usize] != 0).then(|| {
            Record::read(&words[FAULT as usize..], &kernel).map_or_else(damaged, Record::into_fault)
        });
        Self { printed, fault }
    }

    /// Prints the text, and returns the fault.
    pub fn deliver(self) -> Result<()> {
        if !self.printed.is_empty() {
            print!("{}", self.printed);
        }
        self.fault.map_or(Ok(()), Err)
    }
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
