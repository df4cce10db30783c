//! Holds what a device's kernels have printed until a sync, a read or the process's exit.

use std::io::Write;
use std::sync::Mutex;

use crate::base::lock;
use crate::sched::at_exit;

/// More text than this is printed without waiting for a sync.
const HELD_BYTES: usize = 1 << 20;

/// The text has a lock of its own. Printing it must not hold the device's lock, which a thread that has locked standard output may be awaiting.
#[derive(Default)]
pub(crate) struct Output(Mutex<String>);

impl Output {
    pub fn hold(&self, text: &str) {
        lock(&self.0).push_str(text);
    }

    fn take(&self) -> String {
        std::mem::take(&mut lock(&self.0))
    }

    /// Prints the text with `print!`, which a test harness captures.
    pub fn flush(&self) {
        let text = self.take();
        if !text.is_empty() {
            print!("{text}");
        }
    }

    /// Prints the text now if there is much of it, or if no exit handler would print it.
    pub fn flush_if_due(&self) {
        if !at_exit::will_run() || lock(&self.0).len() > HELD_BYTES {
            self.flush();
        }
    }

    /// Prints the text as the process exits, when a closed pipe is no reason to panic.
    pub fn flush_at_exit(&self) {
        let text = self.take();
        if !text.is_empty() {
            write_unlocked(std::io::stdout(), &text);
        }
    }
}

/// Writes to a standard stream without its lock, which another thread may hold until the process
/// has ended. By then std has flushed the stream.
#[cfg(unix)]
pub(crate) fn write_unlocked(stream: impl std::os::fd::AsFd, text: &str) {
    let file = stream.as_fd().try_clone_to_owned().map(std::fs::File::from);
    _ = file.and_then(|mut file| file.write_all(text.as_bytes()));
}

#[cfg(not(unix))]
pub(crate) fn write_unlocked(mut stream: impl Write, text: &str) {
    _ = stream.write_all(text.as_bytes());
}
