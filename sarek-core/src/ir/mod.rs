//! The intermediate representation, which every stage reads and writes.
//!
//! A [`Kernel`] is a single function, with no calls, and every aggregate split into
//! scalars. Control flow is structured: the body is a tree of labelled blocks, loops and `if`s, and
//! `break` is the only jump besides `return`.
//!
//! A [`Value`] is in SSA form: one statement defines it, and it is visible to the later statements
//! of that list and to whatever those contain. There are no phi nodes. State that changes, or that
//! leaves a list, goes through a mutable [`Local`]. There are no pointers either: an access names a
//! [`Memory`] and an index. Here is `for i in 0..n { y[i] = 0 }` in the [text form](crate::text),
//! with `n` in `%0`:
//!
//! ```text
//! loop '0 finite {
//!   %1 u32 = get $0
//!   %2 bool = ge %1 %0
//!   if %2 { break '0 }
//!   %3 u32 = len p0
//!   %4 bool = lt %1 %3
//!   check %4 msg0(%1 %3)
//!   store m0 u32[%1] 0u32
//!   %5 u32 = add %1 1u32
//!   set $0 %5
//! }
//! ```
//!
//! *Source IR* is what the front end and the optimiser give. Lowering for a target removes its
//! checks and prints, and adds wide accesses and a few inputs.

mod builder;
mod eval;
mod group;
mod half;
mod kernel;
pub(crate) mod math;
mod matrix;
mod message;
mod notes;
mod op;
mod scalar;
mod signature;
mod stmt;
mod tile;
mod walk;

pub use builder::Builder;
pub use group::{FenceScope, Group, MAX_SUBGROUP_SIZE, ShuffleOp, SubgroupInput, VoteOp};
pub use half::{Half, Side};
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
pub use stmt::{Assembly, Body, LoopHints, Stmt, StmtKind, Unroll};
pub use tile::{Factor, Product, TileFormat, TileLayout, TileOp, Window};
pub use walk::{contains, size, walk, walk_mut};
pub(crate) use walk::{ends_in_jump, escapes, redirect};

/// The most blocks, loops and `if`s that may enclose a statement.
pub const MAX_DEPTH: usize = 256;

/// The deepest that a parameter's type, or the choices of a message, may nest.
pub const MAX_TYPE_DEPTH: usize = 64;
