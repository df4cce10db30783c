//! Statements: effects and structured control flow.

use super::{
    Address, FenceScope, Group, Label, Local, MatrixType, Memory, MessageId, Op, Operand, Order,
    Span, TileOp, Value,
};

/// Statements that run in order. Nothing follows a `Break` or `Return` in its own list.
pub type Body = Vec<Stmt>;

/// A statement, and where in the user's source it came from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stmt {
    /// What it does.
    pub kind: StmtKind,
    /// Its source location.
    pub span: Span,
}

/// What a statement does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StmtKind {
    /// Defines a value.
    Let(Value, Op),
    /// Changes a local.
    Set(Local, Operand),
    /// Writes memory. The operand has the address's type, or its
    /// [`widened`](super::Scalar::widened) one, which is truncated.
    Store(Address, Operand),
    /// Writes a 32- or 64-bit integer, with relaxed ordering.
    AtomicStore(Address, Operand),
    /// Reads one, two or four scalars of at least 32 bits, from the address on, in one access of at
    /// most 16 bytes. Its offset in its binding or array is a multiple of its size, and it may
    /// reach a buffer's bytes as any type, and a narrow shared array's as `u32`s.
    /// Only lowering for a target makes this statement and the
    /// next.
    LoadWide(Vec<Value>, Address),
    /// Writes scalars under the same rules.
    StoreWide(Address, Vec<Operand>),
    /// Writes the last operand, which is a C, where [`Op::MatrixLoad`] would read it.
    MatrixStore(MatrixType, Order, Address, Operand, Operand),
    /// Starts a copy of [16 bytes](super::PIECE_BYTES) to the first address, in a shared array of
    /// fixed length, from the second, in a read-only buffer. Both are aligned as a matrix is. Until
    /// it is awaited, any access to its destination is a race.
    CopyAsync(Address, Address),
    /// Makes one batch of the thread's copies that are in none.
    CommitCopies,
    /// Waits for all of the thread's batches but this many of the latest.
    WaitCopies(u32),
    /// Loads, stores or multiplies tiles. It orders the thread's own accesses as a barrier does, but
    /// promises nothing about other threads'.
    Tile(Box<TileOp>),
    /// Instructions in the target's own language. Only the lowering of tiles for PTX makes this.
    Assembly(Box<Assembly>),
    /// Runs the first body if the condition holds, else the second.
    If(Operand, Body, Body),
    /// Runs the body once.
    Block(Label, Body),
    /// Runs the body again and again. Rust's `continue` leaves a block inside it.
    Loop(Label, LoopHints, Body),
    /// Goes to the end of an enclosing block or loop.
    Break(Label),
    /// Ends the thread.
    Return,
    /// Waits for the whole block, whose earlier writes to any memory then become visible to it.
    Barrier,
    /// Acquires and releases: in that scope, the thread's earlier accesses come before its later
    /// ones.
    Fence(FenceScope),
    /// Faults with the message unless the condition holds. Nothing after a failed check runs.
    Check(Operand, MessageId, Vec<Operand>),
    /// Has the host print the message.
    Print(MessageId, Vec<Operand>),
}

/// Inline assembly, which may have any effect. No pass moves it, or moves an access across it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Assembly {
    /// The instructions. `#0`, `#1` and so on stand for the results and then the operands, and `#m` for
    /// the memory's address.
    pub text: String,
    /// The values that it defines.
    pub results: Vec<Value>,
    /// What it reads.
    pub operands: Vec<Operand>,
    /// The memory whose address it needs.
    pub memory: Option<Memory>,
}

/// What the front end knows of a loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct LoopHints {
    /// The loop ends whatever memory holds, as one over a bounded range does.
    pub finite: bool,
    /// How far the user wants it unrolled.
    pub unroll: Unroll,
}

impl LoopHints {
    /// The hints of a loop of which nothing is known but that it ends.
    pub const FINITE: Self = Self {
        finite: true,
        unroll: Unroll::Auto,
    };

    /// The hints of a loop that ends, and that neither Sarek nor a driver should unroll.
    pub const ROLLED: Self = Self {
        finite: true,
        unroll: Unroll::By(1),
    };
}

/// How far to unroll a loop.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Unroll {
    /// As the compiler and the driver see fit.
    #[default]
    Auto,
    /// Until no loop is left.
    Full,
    /// To this many copies of the body, at least one. A driver is told to leave `By(1)` alone.
    By(u32),
}

/// An iterator over up to two lists. Unoptimised, a chain of std's adapters costs far more.
struct Bodies<T>(Option<T>, Option<T>);

impl<T> Iterator for Bodies<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        match self {
            Self(None, None) => None,
            Self(None, body) | Self(body, _) => body.take(),
        }
    }
}

impl<T> DoubleEndedIterator for Bodies<T> {
    fn next_back(&mut self) -> Option<T> {
        self.1.take().or_else(|| self.0.take())
    }
}

/// Calls `$f` on a reference to each operand of `$stmt`, or after a `*` on the operand itself. An
/// access's indices come first.
macro_rules! visit_operands {
    ($stmt:expr, $visit:ident, $iter:ident, $f:ident $($deref:tt)?) => {
        match $stmt {
            Self::Let(_, op) => op.$visit($f),
            Self::Set(_, a) | Self::If(a, ..) | Self::LoadWide(_, Address { index: a, .. }) => {
                $f($($deref)? a);
            }
            Self::Store(Address { index: a, .. }, b)
            | Self::AtomicStore(Address { index: a, .. }, b)
            | Self::CopyAsync(Address { index: a, .. }, Address { index: b, .. }) => {
                $f($($deref)? a);
                $f($($deref)? b);
            }
            Self::MatrixStore(_, _, Address { index: a, .. }, b, c) => {
                [a, b, c].into_iter().for_each(|a| $f($($deref)? a));
            }
            Self::Check(a, _, rest) | Self::StoreWide(Address { index: a, .. }, rest) => {
                $f($($deref)? a);
                rest.into_iter().for_each(|a| $f($($deref)? a));
            }
            Self::Print(_, args) => args.into_iter().for_each(|a| $f($($deref)? a)),
            Self::Tile(op) => op.$visit($f),
            Self::Assembly(assembly) => (assembly.operands.$iter()).for_each(|a| $f($($deref)? a)),
            Self::Block(..) | Self::Loop(..) | Self::Break(_) | Self::Return => {}
            Self::Barrier | Self::CommitCopies | Self::WaitCopies(_) | Self::Fence(_) => {}
        }
    };
}

impl StmtKind {
    /// The statement that does this at `span`.
    pub fn at(self, span: Span) -> Stmt {
        Stmt { kind: self, span }
    }

    /// Whether this is an `if`, a block or a loop.
    #[inline(always)]
    pub fn has_bodies(&self) -> bool {
        matches!(self, Self::If(..) | Self::Block(..) | Self::Loop(..))
    }

    /// The statement lists directly inside this statement.
    #[inline(never)]
    pub fn bodies(&self) -> impl DoubleEndedIterator<Item = &Body> {
        match self {
            Self::If(_, then, otherwise) => Bodies(Some(then), Some(otherwise)),
            Self::Block(_, body) | Self::Loop(_, _, body) => Bodies(Some(body), None),
            _ => Bodies(None, None),
        }
    }

    /// The statement lists directly inside this statement, mutably.
    #[inline(never)]
    pub fn bodies_mut(&mut self) -> impl DoubleEndedIterator<Item = &mut Body> {
        match self {
            Self::If(_, then, otherwise) => Bodies(Some(then), Some(otherwise)),
            Self::Block(_, body) | Self::Loop(_, _, body) => Bodies(Some(body), None),
            _ => Bodies(None, None),
        }
    }

    /// The memory that this statement itself touches, if any. A copy also has a
    /// [source](Self::source).
    #[inline(never)]
    pub fn address(&self) -> Option<&Address> {
        match self {
            Self::Let(_, op) => op.address(),
            Self::Store(address, _) | Self::AtomicStore(address, _) => Some(address),
            Self::LoadWide(_, address) | Self::StoreWide(address, _) => Some(address),
            Self::MatrixStore(_, _, address, ..) | Self::CopyAsync(address, _) => Some(address),
            _ => None,
        }
    }

    /// The memory that this statement itself touches, if any, mutably.
    pub(crate) fn address_mut(&mut self) -> Option<&mut Address> {
        match self {
            Self::Let(_, Op::Load(at) | Op::AtomicLoad(at))
            | Self::Let(_, Op::Atomic(_, at, _) | Op::CompareExchange(at, ..))
            | Self::Let(_, Op::MatrixLoad(_, _, at, _))
            | Self::MatrixStore(_, _, at, ..)
            | Self::CopyAsync(at, _)
            | Self::Store(at, _)
            | Self::LoadWide(_, at)
            | Self::StoreWide(at, _)
            | Self::AtomicStore(at, _) => Some(at),
            _ => None,
        }
    }

    /// What a copy reads.
    pub fn source(&self) -> Option<&Address> {
        match self {
            Self::CopyAsync(_, from) => Some(from),
            _ => None,
        }
    }

    /// Calls `f` on its address, on a copy's source and on a tile operation's addresses, which it may
    /// replace.
    pub(crate) fn for_each_address_mut(&mut self, f: &mut dyn FnMut(&mut Address)) {
        if let Some(at) = self.address_mut() {
            f(at);
        }
        match self {
            Self::CopyAsync(_, from) => f(from),
            Self::Tile(op) => op.for_each_address_mut(f),
            _ => {}
        }
    }

    /// The type that a matrix operation names.
    pub fn matrix(&self) -> Option<MatrixType> {
        match self {
            Self::Let(_, op) => op.matrix(),
            Self::MatrixStore(ty, ..) => Some(*ty),
            _ => None,
        }
    }

    /// Whether it starts, commits or awaits an asynchronous copy.
    pub(crate) fn is_copy(&self) -> bool {
        matches!(
            self,
            Self::CopyAsync(..) | Self::CommitCopies | Self::WaitCopies(_)
        )
    }

    /// How many scalars a wide access reaches.
    pub fn width(&self) -> Option<u32> {
        match self {
            Self::LoadWide(values, _) => Some(values.len() as u32),
            Self::StoreWide(_, operands) => Some(operands.len() as u32),
            _ => None,
        }
    }

    /// The values that this statement itself defines.
    pub fn defined(&self) -> &[Value] {
        match self {
            Self::Let(value, _) => std::slice::from_ref(value),
            Self::LoadWide(values, _) => values,
            Self::Assembly(assembly) => &assembly.results,
            _ => &[],
        }
    }

    /// The values that this statement itself defines, mutably.
    pub fn defined_mut(&mut self) -> &mut [Value] {
        match self {
            Self::Let(value, _) => std::slice::from_mut(value),
            Self::LoadWide(values, _) => values,
            Self::Assembly(assembly) => &mut assembly.results,
            _ => &mut [],
        }
    }

    /// The threads that must all run this statement itself together, if any.
    pub fn group(&self) -> Option<Group> {
        match self {
            Self::Let(_, op) => op.group(),
            Self::MatrixStore(..) => Some(Group::Subgroup),
            Self::Barrier | Self::Tile(_) => Some(Group::Block),
            _ => None,
        }
    }

    /// Whether this statement itself is a barrier or a [convergent](Op::is_convergent) operation.
    pub(crate) fn is_convergent(&self) -> bool {
        self.group().is_some()
    }

    /// Whether this is a barrier or a tile operation.
    pub(crate) fn waits_for_block(&self) -> bool {
        matches!(self, Self::Barrier | Self::Tile(_))
    }

    /// Whether other threads' writes may appear here, and this thread's may be seen.
    pub(crate) fn orders_memory(&self) -> bool {
        matches!(
            self,
            Self::Barrier
                | Self::Fence(_)
                | Self::WaitCopies(_)
                | Self::Tile(_)
                | Self::Assembly(_)
        )
    }

    /// Whether this is a `Break` or a `Return`.
    #[inline(always)]
    pub fn is_jump(&self) -> bool {
        matches!(self, Self::Break(_) | Self::Return)
    }

    /// Whether this is a check that always fails.
    pub fn always_faults(&self) -> bool {
        matches!(self, Self::Check(Operand::Const(test), ..) if !test.is_true())
    }

    /// Calls `f` on each operand of this statement itself.
    #[inline(always)]
    pub fn for_each_operand(&self, mut f: impl FnMut(Operand)) {
        self.visit(&mut f);
    }

    /// Calls `f` on each operand of this statement itself, which it may replace.
    #[inline(always)]
    pub fn for_each_operand_mut(&mut self, mut f: impl FnMut(&mut Operand)) {
        self.visit_mut(&mut f);
    }

    #[inline(never)]
    fn visit(&self, f: &mut dyn FnMut(Operand)) {
        visit_operands!(self, visit, iter, f *);
    }

    #[inline(never)]
    fn visit_mut(&mut self, f: &mut dyn FnMut(&mut Operand)) {
        visit_operands!(self, visit_mut, iter_mut, f);
    }
}
