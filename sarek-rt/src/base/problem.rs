//! What can be wrong with an argument of a launch. `Error::Args` holds a list of these.

use std::fmt;

use crate::base::DeviceInfo;

/// One thing that is wrong with a launch's arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ArgProblem {
    /// The argument's index.
    pub index: usize,
    /// The name of the parameter at that index, if there is one.
    pub name: Option<String>,
    /// What is wrong.
    pub kind: ArgProblemKind,
}

/// What is wrong with an argument.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ArgProblemKind {
    /// It was never set.
    #[error("is missing")]
    Missing,
    /// The kernel has no parameter at its index.
    #[error("is unexpected: the kernel has no such parameter")]
    Unexpected,
    /// It has the wrong type, or is passed in the wrong way.
    #[error("must be {expected}, but is {found}")]
    WrongType {
        /// What the parameter takes.
        expected: String,
        /// What was set.
        found: String,
    },
    /// The kernel writes it, and it was not set mutably.
    #[error("is written by the kernel, so it must be mutable")]
    NotMutable,
    /// It shares elements with an earlier argument, and the kernel writes one of the two.
    #[error("overlaps argument {other}, and the kernel writes one of them")]
    Overlap {
        /// The earlier argument's index.
        other: usize,
    },
    /// It lives on another device than the launch's.
    #[error("is a buffer of another device, {device}")]
    OtherDevice {
        /// The device that holds it.
        device: &'static DeviceInfo,
    },
    /// It is for an `#[each]` parameter, and differs in length from the first such.
    #[error("has {len} elements, but `#[each]` argument {other} has {expected}")]
    EachLength {
        /// Its length.
        len: usize,
        /// The first `#[each]` argument's index.
        other: usize,
        /// That argument's length.
        expected: usize,
    },
    /// Matrices or asynchronous copies reach it, and it starts at no multiple of 16 bytes.
    #[error("starts {excess} bytes past a multiple of 16, which matrices and `copy_async` need")]
    Misaligned {
        /// The bytes from the last multiple.
        excess: u64,
    },
    /// It is a length of shared memory, and not below 2^32.
    #[error("asks for {len} elements of shared memory, but a slice has fewer than 2^32")]
    TooLong {
        /// The length.
        len: usize,
    },
}

impl fmt::Display for ArgProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "argument {} (`{name}`) {}", self.index, self.kind),
            None => write!(f, "argument {} {}", self.index, self.kind),
        }
    }
}
