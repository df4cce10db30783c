//! What a kernel takes: everything that a launch is checked against.

use std::fmt;
use std::ops::Range;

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

    /// For each parameter as it is written, its range of [`params`](Self::params).
    ///
    /// A shaped array, or an `Option` or a struct that holds memory, has several *parts*. Those are
    /// neighbours whose names agree up to a dot, as `x`, `x.extents` and `x.strides` do.
    pub fn declared(&self) -> Vec<Range<usize>> {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        let mut previous = None::<&Param>;
        for (at, param) in self.params.values().enumerate() {
            let continues = previous.replace(param).is_some_and(|previous| {
                let has_dot = previous.name.contains('.') || param.name.contains('.');
                has_dot && previous.declared_name() == param.declared_name()
            });
            match ranges.last_mut() {
                Some(range) if continues => range.end += 1,
                _ => ranges.push(at..at + 1),
            }
        }
        ranges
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

impl Param {
    /// The name of the [declared](Signature::declared) parameter that this is, or is a part of.
    pub fn declared_name(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }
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

const ATOMIC: &str = "Atomic<..>";

impl Type {
    /// The type of a shaped array's extents, and of its strides. No struct can have its name.
    pub fn per_axis(rank: u32) -> Self {
        let words = Self::Array(Box::new(Self::Scalar(Scalar::U32)), rank);
        Self::Named(format!("PerAxis<{rank}>"), vec![words])
    }

    /// The type of the flag that says whether an `Option` of memory is `Some`.
    pub fn is_some() -> Self {
        Self::Named("Option<..>".into(), vec![Self::Scalar(Scalar::Bool)])
    }

    /// Whether `#[soa]` can store it, with a column for each scalar: it has fields or elements, and no atomic.
    pub fn has_columns(&self) -> bool {
        self.scalar().is_none() && !self.holds_atomics()
    }

    /// The type of an `Atomic` that is a field of an element. No struct can have its name.
    pub fn atomic(contents: Self) -> Self {
        Self::Named(ATOMIC.into(), vec![contents])
    }

    /// Whether any part of it is an [`atomic`](Self::atomic), which can change behind a shared reference.
    pub fn holds_atomics(&self) -> bool {
        match self {
            Self::Named(name, _) if name == ATOMIC => true,
            Self::Tuple(fields) | Self::Named(_, fields) => fields.iter().any(Self::holds_atomics),
            Self::Array(element, _) => element.holds_atomics(),
            _ => false,
        }
    }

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
