//! The one intermediate representation.
//!
//! A [`Kernel`] is a single function, with every call inlined and every aggregate split into
//! scalars. Its body is a tree of labelled blocks, loops and `if`s. A [`Value`] is defined once,
//! and is visible to the later statements of its own list and to whatever those contain. State
//! that changes, or that leaves a list, goes through a [`Local`]. There are no pointers: an access
//! names a [`Memory`] and an index.
//!
//! Never knows a target.

mod builder;
mod eval;
mod group;
mod kernel;
pub(crate) mod math;
mod matrix;
mod message;
mod notes;
mod op;
mod scalar;
mod signature;
mod stmt;
mod walk;

pub use builder::Builder;
pub use group::{FenceScope, Group, MAX_SUBGROUP_SIZE, ShuffleOp, SubgroupInput, VoteOp};
pub use kernel::{
    Kernel, Label, Local, Location, Memory, MemoryInfo, MessageId, SharedLen, Space, Span, Value,
    Variable,
};
pub use matrix::{Entry, MatrixType, Order, PIECE_BYTES, Role};
pub use message::{Align, Format, Message, Piece, Style};
pub use notes::{Notes, Overflow, OverflowOp};
pub use op::{Address, AtomicOp, BinaryOp, CompareOp, Input, Op, Operand, Subnormals, UnaryOp};
pub use scalar::{Const, Scalar};
pub use signature::{Access, Axis, Param, ParamId, ParamKind, Signature, Type};
pub use stmt::{Body, LoopHints, Stmt, StmtKind, Unroll};
pub(crate) use walk::redirect;
pub use walk::{contains, size, walk, walk_mut};

/// The most blocks, loops and `if`s that may enclose a statement.
pub const MAX_DEPTH: usize = 256;

/// The deepest that a parameter's type, or the choices of a message, may nest.
pub const MAX_TYPE_DEPTH: usize = 64;
