//! What a kernel takes: everything that a launch is checked against.

use std::fmt;

use super::Scalar;
use crate::collections::CollectVec;
use crate::ids::IdMap;

crate::ids! {
    /// A parameter's position in its signature.
    pub struct ParamId;
}

/// A kernel's name, parameters and block shape.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The user's name for the kernel. Any text: an emitter must escape it.
    pub name: String,
    /// The parameters, in declaration order.
    pub params: IdMap<ParamId, Param>,
    /// Threads per block, along each axis.
    pub block: [u32; 3],
}

impl Signature {
    /// Threads per block.
    pub fn block_size(&self) -> u64 {
        self.block.iter().copied().map(u64::from).product()
    }
}

/// One parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    /// The user's name for it. Any text: an emitter must escape it.
    pub name: String,
    /// The type of the value, or of one element.
    pub ty: Type,
    /// How it is passed.
    pub kind: ParamKind,
}

/// How a parameter is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ParamKind {
    /// By value.
    Value,
    /// A buffer, or a view of one.
    Slice(Access),
    /// A buffer with one element per thread. All of a kernel's have one length, which sets the
    /// grid. The body itself keeps threads beyond that length away.
    Each(Access),
    /// One buffer per scalar field of the element, all of one length.
    Soa(Access),
    /// Shared memory, of which the launch gives the length.
    Shared,
}

impl ParamKind {
    /// What the kernel may do to the parameter's device memory, if it has any.
    pub fn access(self) -> Option<Access> {
        match self {
            Self::Slice(access) | Self::Each(access) | Self::Soa(access) => Some(access),
            Self::Value | Self::Shared => None,
        }
    }
}

/// What a kernel may do to a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    /// `&[T]`: nothing writes it while the kernel runs.
    Read,
    /// `&mut [T]`.
    Write,
    /// `&[Atomic<T>]`, which counts as written.
    Atomic,
}

impl Access {
    /// Whether the kernel may change the buffer.
    pub fn writes(self) -> bool {
        self != Self::Read
    }
}

/// The type of data that crosses between host and device. [`crate::layout`] places its parts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A primitive type other than the next two.
    Scalar(Scalar),
    /// `usize`, held as a `u64`.
    Usize,
    /// `isize`, held as an `i64`.
    Isize,
    /// `[T; N]`.
    Array(Box<Type>, u32),
    /// `(A, B, ...)`.
    Tuple(Vec<Type>),
    /// A struct with its name and fields, or an enum. An enum's fields are a `u32` that holds the
    /// variant's position, then one tuple for each variant's fields. A position past the last
    /// variant means the last.
    Named(String, Vec<Type>),
}

impl Type {
    /// The scalar that holds this type, if it is a primitive one.
    pub fn scalar(&self) -> Option<Scalar> {
        match self {
            Self::Scalar(scalar) => Some(*scalar),
            Self::Usize => Some(Scalar::U64),
            Self::Isize => Some(Scalar::I64),
            Self::Array(..) | Self::Tuple(_) | Self::Named(..) => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Usize => f.write_str("usize"),
            Self::Isize => f.write_str("isize"),
            Self::Array(element, len) => write!(f, "[{element}; {len}]"),
            Self::Tuple(fields) => {
                let comma = if fields.len() == 1 { "," } else { "" };
                let fields: Vec<_> = fields.iter().map(Self::to_string).collect_vec();
                write!(f, "({}{comma})", fields.join(", "))
            }
            Self::Named(name, _) => f.write_str(name),
        }
    }
}

/// An axis of the grid or of a block.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Axis {
    X,
    Y,
    Z,
}

impl Axis {
    /// The three axes, in order.
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];

    /// `x`, `y` or `z`.
    pub fn name(self) -> &'static str {
        ["x", "y", "z"][self as usize]
    }
}
