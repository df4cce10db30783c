//! The interface through which a race detector sees a launch's accesses and barriers.

use std::ops::ControlFlow;

use crate::ir::{Const, FenceScope, Memory, MessageId, Span};

/// Sees a launch's events in the order in which they happen.
pub trait Watcher {
    /// Comes before an access to memory that several threads reach and some may write.
    ///
    /// A break halts the thread. The block's others get to their next barrier, if they can without
    /// it, and then the launch ends with [`Stop::Halted`](super::Stop::Halted).
    fn access(&mut self, access: Access) -> ControlFlow<()>;

    /// Comes with anything else.
    fn event(&mut self, event: Event<'_>);
}

/// One thread's access to one scalar.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// The thread's position in its block, counted with x fastest.
    pub thread: u32,
    /// What it does.
    pub kind: AccessKind,
    /// The memory.
    pub memory: Memory,
    /// The bytes before the scalar.
    pub offset: u64,
    /// The statement's span.
    pub span: Span,
}

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    /// A plain load.
    Read,
    /// A plain store.
    Write,
    /// An atomic load, or an exchange that fails.
    AtomicRead,
    /// An atomic store.
    AtomicWrite,
    /// An atomic that reads and writes.
    AtomicUpdate,
    /// Part of a matrix's load, which on hardware any thread of the subgroup may do.
    MatrixRead,
    /// Part of a matrix's store, likewise.
    MatrixWrite,
    /// Part of a tile's load, which on hardware any thread of the block may do.
    TileRead,
    /// Part of a tile's store. Hardware picks the same thread as for a load through the same window.
    TileWrite,
    /// Part of a product's read of a window, which any thread of the block may do.
    FactorRead,
    /// Part of an asynchronous copy's destination, which the interpreter writes at once.
    Copy,
}

/// What happens between accesses. A `u32` is a thread, as in an [`Access`].
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// The next block starts. Blocks run in order, with x changing fastest.
    Block,
    /// The block passes a barrier, other than those inside a tile operation.
    Barrier(Span),
    /// A thread passes a fence.
    Fence(u32, FenceScope),
    /// A thread makes a batch of its copies.
    CommitCopies(u32),
    /// A thread waits for all but this many of its batches.
    WaitCopies(u32, u32),
    /// A float goes to other threads, through a shuffle or an atomic addition.
    Float(Const),
    /// A thread prints, with these bits as the arguments. The launch keeps no record of it.
    Print(MessageId, &'a [u64]),
}
