//! [`Error`], which every fallible call returns, and [`Rejected`], which also gives back an argument.

use std::fmt;

use sarek_core::ir::{Kernel, Location, Type};

use crate::base::{ArgProblem, Backend};

/// A result whose error is Sarek's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. `Debug` prints the same text as `Display`, so that `unwrap` and `?` in
/// `main` read well.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A back end has no device.
    #[error("no {backend} device: {reason}")]
    Absent {
        /// The back end.
        backend: Backend,
        /// Why it has none.
        reason: String,
    },

    /// No device answers to what was asked for.
    #[error("{0}")]
    NoDevice(String),

    /// A launch's arguments do not fit the kernel's signature.
    #[error("wrong arguments for kernel `{kernel}`:{}", list(.problems))]
    Args {
        /// The kernel's name.
        kernel: String,
        /// Everything that is wrong, by rising index.
        problems: Vec<ArgProblem>,
    },

    /// A kernel with `#[each]` parameters was given a grid, or another kernel was given none.
    #[error("kernel `{kernel}` {}", if *.has_each {
        "has `#[each]` parameters, which set its grid: use `launch_each`"
    } else {
        "has no `#[each]` parameter, so it needs a grid: use `launch`"
    })]
    WrongLaunch {
        /// The kernel's name.
        kernel: String,
        /// Whether it has `#[each]` parameters.
        has_each: bool,
    },

    /// A kernel did what would panic in Rust. The device is still usable.
    #[error("kernel `{kernel}` faulted at {file}:{line}: {message}")]
    Fault {
        /// The kernel's name.
        kernel: String,
        /// The source file of the operation that faulted.
        file: String,
        /// Its line, from 1.
        line: u32,
        /// What Rust's panic would say.
        message: String,
    },

    /// A kernel needs what the device lacks.
    #[error("kernel `{kernel}` needs {}, which {device} lacks", .missing.join(", "))]
    Unsupported {
        /// The kernel's name.
        kernel: String,
        /// The device's name and back end.
        device: String,
        /// The name of each feature that is missing.
        missing: Vec<String>,
    },

    /// A kernel has cooperative matrices that the device cannot run.
    #[error("kernel `{kernel}` needs {needed}, which {device} cannot run: {why}")]
    Matrices {
        /// The kernel's name.
        kernel: String,
        /// Their shape and their entries.
        needed: String,
        /// The device's name and back end.
        device: String,
        /// What the device has instead, or why that is unknown.
        why: String,
    },

    /// Something is larger than the device or Sarek allows.
    #[error("too many {what}: {needed}, where the limit is {limit}")]
    Limit {
        /// What was counted.
        what: String,
        /// How many were asked for.
        needed: u128,
        /// How many are allowed.
        limit: u64,
    },

    /// A view does not lie inside its buffer.
    #[error("range {start}..{end} is out of bounds for a slice of length {len}")]
    Range {
        /// The first element.
        start: u128,
        /// One past the last element.
        end: u128,
        /// The length of the buffer or view.
        len: usize,
    },

    /// An array's shape or strides do not fit its buffer.
    #[error("{0}")]
    Shape(String),

    /// The two sides of a copy differ in length.
    #[error("cannot copy {from} elements to a slice of length {to}; use a view of the longer side")]
    Length {
        /// The source's length.
        from: usize,
        /// The destination's length.
        to: usize,
    },

    /// One of `sarek::algorithms` was given arguments that do not fit each other.
    #[error("wrong arguments for `{algorithm}`: {problem}")]
    Algorithm {
        /// The function's name.
        algorithm: &'static str,
        /// What is wrong.
        problem: String,
    },

    /// A type's bytes differ between host and device, so it cannot be pinned or shared with another
    /// library.
    #[error(
        "`{0}` cannot be pinned or shared, since it is converted on its way to the device: use \
         numbers, or arrays or `#[repr(C)]` structs of them with no padding"
    )]
    NotPlain(Type),

    /// A type cannot be stored as one array per field.
    #[error(
        "`{0}` cannot be a struct of arrays: that takes a struct, tuple, array or enum that holds \
         no atomic"
    )]
    NotFlat(Type),

    /// The device has no room for an allocation. It is still usable.
    #[error("out of memory while allocating {bytes} bytes")]
    OutOfMemory {
        /// The size of the allocation.
        bytes: u64,
    },

    /// A kernel could not be built for a device.
    #[error("kernel `{kernel}` failed to build: {log}")]
    Build {
        /// The kernel's name.
        kernel: String,
        /// What the compiler said.
        log: String,
    },

    /// Something was given to a device that does not hold it.
    #[error("the {what} belongs to another device, {owner}")]
    OtherDevice {
        /// What was given.
        what: &'static str,
        /// The name and back end of the device that holds it.
        owner: String,
    },

    /// Something was done inside [`Device::record`](crate::Device::record) that cannot be replayed.
    #[error("{0} cannot be part of a recording; do it before `record`, or between replays")]
    Recording(String),

    /// Another library's stream, device or memory is not one that Sarek can use.
    #[error("{0}")]
    Interop(String),

    /// An environment variable that is a switch has another value.
    #[error("{name} is {value:?}, and must be 0 or 1")]
    Switch {
        /// The variable.
        name: &'static str,
        /// Its value.
        value: String,
    },

    /// A call to a driver or to the operating system failed.
    #[error("{call} failed: {message}")]
    Driver {
        /// What was called.
        call: &'static str,
        /// What it answered.
        message: String,
    },

    /// The Vulkan validation layer, which `SAREK_VULKAN_VALIDATION=1` enables, complained.
    #[error("the Vulkan validation layer reported:{}", list(.0))]
    Validation(Vec<String>),
}

impl Error {
    pub(crate) fn build(kernel: &str, log: impl fmt::Display) -> Self {
        let kernel = kernel.to_owned();
        let log = log.to_string();
        Self::Build { kernel, log }
    }

    pub(crate) fn driver(call: &'static str, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self::Driver { call, message }
    }

    pub(crate) fn fault(kernel: &Kernel, location: &Location, message: impl Into<String>) -> Self {
        Self::Fault {
            kernel: kernel.signature.name.clone(),
            file: location.file.to_string(),
            line: location.line,
            message: message.into(),
        }
    }

    /// Fails if `needed` is past `limit`.
    #[inline]
    pub(crate) fn check_limit(
        needed: impl Into<u128>,
        limit: impl Into<u64>,
        what: impl FnOnce() -> String,
    ) -> Result<()> {
        let needed = needed.into();
        let limit = limit.into();
        if needed <= limit.into() {
            return Ok(());
        }
        Err(Self::limit(what(), needed, limit))
    }

    #[cold]
    pub(crate) fn limit(what: String, needed: u128, limit: u64) -> Self {
        Self::Limit {
            what,
            needed,
            limit,
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The error of a call that takes something by value, with that value, so that nothing is lost. `?`
/// turns it into an [`Error`].
pub struct Rejected<V>(Box<(Error, V)>);

impl<V> Rejected<V> {
    pub(crate) fn new(error: Error, value: V) -> Self {
        Self(Box::new((error, value)))
    }

    /// Why the call failed, and what it was given.
    pub fn into_parts(self) -> (Error, V) {
        *self.0
    }
}

impl<V> From<Rejected<V>> for Error {
    fn from(rejected: Rejected<V>) -> Self {
        rejected.into_parts().0
    }
}

impl<V> fmt::Display for Rejected<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0.0, f)
    }
}

impl<V> fmt::Debug for Rejected<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl<V> std::error::Error for Rejected<V> {}

/// One line for each item.
pub(crate) fn list(items: &[impl fmt::Display]) -> String {
    items.iter().map(|item| format!("\n  - {item}")).collect()
}
