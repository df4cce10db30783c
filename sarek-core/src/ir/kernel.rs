//! A kernel, and the tables that its statements index.

use std::fmt;
use std::sync::Arc;

use super::{Access, Body, Input, Message, Operand, ParamId, Scalar, Signature};
use crate::collections::SortedMap;
use crate::ids::IdMap;

crate::ids! {
    /// The result of one operation.
    pub struct Value;
    /// A mutable scalar of one thread's own. It starts as zero.
    pub struct Local;
    /// An array of scalars that loads and stores can reach.
    pub struct Memory;
    /// The name of one block or loop.
    pub struct Label;
    /// A fault's or a printed line's text.
    pub struct MessageId;
    /// A place in the user's source.
    pub struct Span;
}

/// One kernel. A table may have entries that no statement uses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Kernel {
    /// What a launch passes.
    pub signature: Signature,
    /// Whether floats may be contracted, and `/` and `sqrt` approximated.
    pub fast_math: bool,
    /// The most registers that a thread should get, on a target that lets a kernel say so.
    pub max_registers: Option<u32>,
    /// Inputs that every launch keeps between zero and this, inclusive.
    pub ceilings: SortedMap<Input, u32>,
    /// Each value's type and name.
    pub values: IdMap<Value, Variable>,
    /// Each local's type and name.
    pub locals: IdMap<Local, Variable>,
    /// Where each memory lives.
    pub memories: IdMap<Memory, MemoryInfo>,
    /// Each label's name, if it has one.
    pub labels: IdMap<Label, Option<String>>,
    /// What checks and prints say.
    pub messages: IdMap<MessageId, Message>,
    /// Source locations.
    pub spans: IdMap<Span, Location>,
    /// What each thread runs.
    pub body: Body,
}

impl Kernel {
    /// A kernel that does nothing.
    pub fn new(signature: Signature) -> Self {
        Self {
            signature,
            fast_math: false,
            max_registers: None,
            ceilings: SortedMap::new(),
            values: IdMap::default(),
            locals: IdMap::default(),
            memories: IdMap::default(),
            labels: IdMap::default(),
            messages: IdMap::default(),
            spans: IdMap::default(),
            body: Body::new(),
        }
    }

    /// An operand's type.
    #[inline]
    pub fn ty(&self, operand: Operand) -> Scalar {
        match operand {
            Operand::Value(value) => self.values[value].ty,
            Operand::Const(constant) => constant.ty(),
        }
    }

    /// Declares a value that has no name.
    pub fn new_value(&mut self, ty: Scalar) -> Value {
        self.values.push(Variable { ty, name: None })
    }

    /// The bytes in all of one thread's arrays, where `held_as` gives the type that holds each
    /// scalar.
    pub fn local_bytes(&self, held_as: fn(Scalar) -> Scalar) -> u64 {
        let bytes = self.memories.values().map(|info| match info.space {
            Space::Private(ty, len) | Space::Fragment(ty, len) => {
                u64::from(held_as(ty).size()) * u64::from(len)
            }
            _ => 0,
        });
        bytes.sum()
    }

    /// Whether nothing writes `memory` while the kernel runs.
    #[inline(never)]
    pub fn is_read_only(&self, memory: Memory) -> bool {
        match self.memories[memory].space {
            Space::Buffer { param, .. } => {
                self.signature.params[param].kind.access() == Some(Access::Read)
            }
            Space::Constant(..) => true,
            Space::Shared(..) | Space::Private(..) | Space::Fragment(..) | Space::Report => false,
        }
    }

    /// Whether a binding's view starts at a multiple of 16 bytes in every launch.
    pub(crate) fn is_aligned_view(&self, binding: u32) -> bool {
        self.ceilings.get(&Input::ViewOffset(binding)) == Some(&0)
    }

    /// Whether each thread has a copy of `memory` of its own.
    pub(crate) fn is_private(&self, memory: Memory) -> bool {
        matches!(self.memories[memory].space, Space::Private(..))
    }
}

/// A value's or a local's type and name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    /// Its type.
    pub ty: Scalar,
    /// A name for readers. Any text, and not unique: an emitter must escape it.
    pub name: Option<String>,
}

/// An array of scalars. No two memories overlap, unless both are only read.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MemoryInfo {
    /// A name for readers. Any text, and not unique: an emitter must escape it.
    pub name: String,
    /// Where it lives.
    pub space: Space,
}

/// Where a memory lives.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// A buffer argument, from the first element of its view.
    Buffer {
        /// The parameter that passes it.
        param: ParamId,
        /// Which field of a [`Soa`](super::ParamKind::Soa) parameter; otherwise 0.
        column: u32,
    },
    /// One array per block, unspecified until written.
    Shared(Scalar, SharedLen),
    /// One array of this length per thread, unspecified until written.
    Private(Scalar, u32),
    /// The same, for an array that [tile operations](super::TileOp) name. Passes treat it as memory that
    /// other threads may write. Lowering makes it `Private`.
    Fragment(Scalar, u32),
    /// A read-only table, as the bits of its entries.
    Constant(Scalar, Arc<[u64]>),
    /// The `u32` words through which a device reports faults and prints. Only lowering makes it.
    Report,
}

/// The length of a shared array, in scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SharedLen {
    /// Known when the kernel is compiled.
    Fixed(u32),
    /// This many for each element of a [`Shared`](super::ParamKind::Shared) parameter.
    PerElement(ParamId, u32),
}

/// A place in the user's source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// The file's path, as `file!()` gives it. Any text: an emitter must escape it.
    pub file: Arc<str>,
    /// The line, from 1.
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
