//! The operations that define a value.
//!
//! Each means what release-mode Rust means by it. A pass, not an emitter, makes up for a target
//! that disagrees.

use super::{
    Axis, Const, Group, Half, Local, MatrixType, Memory, Order, ParamId, Scalar, ShuffleOp, Side,
    SubgroupInput, Value, VoteOp,
};

/// What an operation reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A value defined earlier.
    Value(Value),
    /// A constant.
    Const(Const),
}

impl Operand {
    /// The constant, if this is one.
    #[inline(always)]
    pub fn constant(self) -> Option<Const> {
        match self {
            Self::Const(constant) => Some(constant),
            Self::Value(_) => None,
        }
    }

    /// The value, if this is one.
    #[inline(always)]
    pub fn value(self) -> Option<Value> {
        match self {
            Self::Value(value) => Some(value),
            Self::Const(_) => None,
        }
    }
}

impl From<Value> for Operand {
    #[inline(always)]
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl<T: Into<Const>> From<T> for Operand {
    fn from(constant: T) -> Self {
        Self::Const(constant.into())
    }
}

/// One scalar in memory. An earlier [`Check`](super::StmtKind::Check) keeps it in bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    /// The memory that holds it.
    pub memory: Memory,
    /// Its type, never `bool`. A buffer may be reached as several types, each byte always as the
    /// same one; any other memory has one.
    pub ty: Scalar,
    /// A `u32` or `u64` that counts scalars of type `ty` from the start of the memory.
    pub index: Operand,
}

/// What an [`Op::Fma`] asks of a device that flushes subnormals to zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subnormals {
    /// They are kept, as in Rust, even if that takes a guard.
    Kept,
    /// They may be kept or flushed. The code around the operation is right either way.
    MayFlush,
}

/// An operation. Its type is that of the value that it defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Something that the launch provides.
    Input(Input),
    /// An operation on one operand.
    Unary(UnaryOp, Operand),
    /// An operation on two operands of the result's type, but for a shift's count.
    Binary(BinaryOp, Operand, Operand),
    /// Compares two operands of one type. Only `Ne` holds for a NaN.
    Compare(CompareOp, Operand, Operand),
    /// `a * b + c` on floats, rounded once.
    Fma(Operand, Operand, Operand, Subnormals),
    /// The dot product of the first two operands' four bytes, added to the third with wrapping. All
    /// are `u32`s or all are `i32`s, and the bytes are signed if the type is.
    Dot(Operand, Operand, Operand),
    /// One [16-bit float](Half) of a `u32`, as an `f32`.
    Unpack(Half, Side, Operand),
    /// Rounds two `f32`s to 16-bit floats, which become the low and the high side of a `u32`.
    Pack(Half, Operand, Operand),
    /// Adds, subtracts or multiplies the 16-bit floats of two `u32`s, side by side. Only lowering for
    /// a target makes this.
    Pairwise(Half, BinaryOp, Operand, Operand),
    /// The second operand if the first is true, else the third.
    Select(Operand, Operand, Operand),
    /// Rust's `as`, from any type but `bool` to any number, or from `bool` to an integer.
    Cast(Operand),
    /// The same bits, as another number type of the same size.
    Bitcast(Operand),
    /// A local's current value.
    Get(Local),
    /// Reads memory. The result has the address's type, or its [`Scalar::widened`] one.
    Load(Address),
    /// Reads a 32- or 64-bit integer, with relaxed ordering.
    ///
    /// A `u16` in a buffer may be atomic too, for loads, stores, exchanges and sums of halves. As for
    /// a plain access, the operands and the result may then be widened.
    AtomicLoad(Address),
    /// Updates a 32- or 64-bit integer with relaxed ordering, and gives what it held before.
    Atomic(AtomicOp, Address, Operand),
    /// Stores the second operand if the integer equals the first, and gives what it held before.
    /// It never fails spuriously.
    CompareExchange(Address, Operand, Operand),
    /// The first operand, of any type, as another lane of the subgroup has it. The second is a
    /// `u32`. After a fault the result may be anything.
    Shuffle(ShuffleOp, Operand, Operand),
    /// Combines a `bool` from each thread of the subgroup.
    Vote(VoteOp, Operand),
    /// The operand, which the whole group is promised to agree on.
    Uniform(Group, Operand),
    /// A [matrix](MatrixType) that has the operand, which may be widened, as every entry.
    ///
    /// A whole, full subgroup runs each matrix operation, and agrees on its operands.
    MatrixFill(MatrixType, Operand),
    /// Reads a matrix from a buffer or a shared array of fixed length. The operand is the `u32`
    /// count of scalars from one row or column to the next. Earlier checks keep it in bounds and
    /// [aligned](MatrixType::alignment), counting from a view that starts at a multiple of 16
    /// bytes.
    ///
    /// Once lowered, the address and the count may be in `u32`s, which are reached four at a time.
    MatrixLoad(MatrixType, Order, Address, Operand),
    /// `A * B + C`, given the type of A. Integers wrap, and floats are added in any order.
    MatrixMulAdd(MatrixType, Operand, Operand, Operand),
}

/// Something that the launch provides. All but [`Input::Arg`] are `u32`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Input {
    /// The thread's position in its block.
    ThreadId(Axis),
    /// The block's position in the grid.
    BlockId(Axis),
    /// Blocks in the grid.
    GridDim(Axis),
    /// A fact about the thread's subgroup.
    Subgroup(SubgroupInput),
    /// Elements in a buffer or `#[shared]` parameter.
    Len(ParamId),
    /// One of the [`leaves`](crate::layout::leaves) of a by-value parameter, by position. It has
    /// the leaf's [`field_type`](crate::layout::field_type).
    Arg(ParamId, u32),
    /// The block's position as the hardware counts it, in one part of a split grid.
    /// Only lowering for a target makes this input and those below.
    DispatchId(Axis),
    /// Where in the grid that part starts.
    BlockBase(Axis),
    /// Bytes from the start of a binding to the first element of the view bound to it. It is a
    /// multiple of every power of two up to 16 that divides the element's size. Under CUDA it is
    /// the low word of the view's address, and only its low four bits count.
    ViewOffset(u32),
}

macro_rules! operators {
    ($($(#[$doc:meta])* $name:ident { $($(#[$each:meta])* $variant:ident = $text:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $(#[doc = concat!("`", $text, "`.")] $(#[$each])* $variant,)*
        }

        impl $name {
            /// Every operator of this kind.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The operator's name in the text form.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }
    )*};
}
pub(super) use operators;

operators! {
    /// An operation on one operand. The result has the operand's type, except that the three bit
    /// counts give a `u32`.
    UnaryOp {
        /// Wraps for an integer, signed or not; flips a float's sign bit.
        Neg = "neg",
        /// Of an integer or a `bool`.
        Not = "not",
        /// Clears a float's sign bit.
        Abs = "abs",
        /// Correctly rounded, unless the kernel has `fast_math`.
        Sqrt = "sqrt",
        Floor = "floor",
        Ceil = "ceil",
        Trunc = "trunc",
        RoundTiesEven = "round_ties_even",
        CountOnes = "count_ones",
        LeadingZeros = "leading_zeros",
        TrailingZeros = "trailing_zeros",
        ReverseBits = "reverse_bits",
        /// The hardware's approximation, for `f32` only, as are the next four.
        NativeSin = "native_sin",
        NativeCos = "native_cos",
        NativeExp2 = "native_exp2",
        NativeLog2 = "native_log2",
        /// The reciprocal of the square root.
        NativeRsqrt = "native_rsqrt",
    }

    /// An operation on two operands. Integers wrap, and floats round once.
    BinaryOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        /// The upper half of the product of two `u32`s or two `u64`s.
        MulHigh = "mul_high",
        /// For integers, an earlier check excludes a zero divisor and `MIN / -1`. For floats it is
        /// correctly rounded, unless the kernel has `fast_math`.
        Div = "div",
        /// Integers only, under the same checks as `Div`. It takes the dividend's sign.
        Rem = "rem",
        /// Of integers or `bool`s, as are the next two.
        And = "and",
        Or = "or",
        Xor = "xor",
        /// The count is a `u32`, masked to the type's width.
        Shl = "shl",
        /// Arithmetic for a signed type. The count is as for `Shl`.
        Shr = "shr",
        /// For floats, a NaN loses to a number, and either zero may win over the other.
        Min = "min",
        /// Like `Min`.
        Max = "max",
    }

    /// A comparison of two numbers. `bool`s have `Eq` and `Ne` only.
    CompareOp {
        Eq = "eq",
        Ne = "ne",
        Lt = "lt",
        Le = "le",
        Gt = "gt",
        Ge = "ge",
    }

    /// How an atomic operation combines memory with its operand.
    AtomicOp {
        Add = "add",
        Min = "min",
        Max = "max",
        And = "and",
        Or = "or",
        Xor = "xor",
        Swap = "swap",
        /// The address is a `u32` that holds an `f32`'s bits. The operand and result are `f32`s.
        FloatAdd = "float_add",
        /// Adds `f16`s, whose bits are a `u16` or the whole value of a `u32`.
        F16Add = "f16_add",
        /// The same, for `bf16`s.
        Bf16Add = "bf16_add",
    }
}

impl UnaryOp {
    /// The result's type for an operand of type `operand`.
    pub fn result(self, operand: Scalar) -> Scalar {
        match self {
            Self::CountOnes | Self::LeadingZeros | Self::TrailingZeros => Scalar::U32,
            _ => operand,
        }
    }

    /// Whether this is one of the hardware's approximations, whose bits only the device knows.
    pub(crate) fn is_native(self) -> bool {
        use UnaryOp::*;
        matches!(
            self,
            NativeSin | NativeCos | NativeExp2 | NativeLog2 | NativeRsqrt
        )
    }
}

impl BinaryOp {
    /// Whether the operands may be exchanged. Those of `Min` and `Max` may not, because their order
    /// may choose between two zeros.
    pub(crate) fn commutes(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | MulHigh | And | Or | Xor)
    }
}

impl CompareOp {
    /// The operator as Rust and GLSL write it.
    pub(crate) fn symbol(self) -> &'static str {
        match self {
            Self::Eq => "==",
            Self::Ne => "!=",
            Self::Lt => "<",
            Self::Le => "<=",
            Self::Gt => ">",
            Self::Ge => ">=",
        }
    }

    /// The comparison that says the same with its operands exchanged.
    pub(crate) fn swapped(self) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            Self::Gt => Self::Lt,
            Self::Ge => Self::Le,
        }
    }

    /// The comparison that says the opposite. With a NaN, that is so only for `Eq` and `Ne`.
    pub(crate) fn negated(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Lt => Self::Ge,
            Self::Le => Self::Gt,
            Self::Gt => Self::Le,
            Self::Ge => Self::Lt,
        }
    }
}

impl AtomicOp {
    /// The format that it adds in, if that is a 16-bit one.
    pub(crate) fn half(self) -> Option<Half> {
        match self {
            Self::F16Add => Some(Half::F16),
            Self::Bf16Add => Some(Half::Bf16),
            _ => None,
        }
    }

    /// The operator that gives the new contents from the old and the operand. A swap has none, and
    /// nor has a sum of [halves](Self::half).
    pub(crate) fn combiner(self) -> Option<BinaryOp> {
        Some(match self {
            Self::Add | Self::FloatAdd => BinaryOp::Add,
            Self::Min => BinaryOp::Min,
            Self::Max => BinaryOp::Max,
            Self::And => BinaryOp::And,
            Self::Or => BinaryOp::Or,
            Self::Xor => BinaryOp::Xor,
            Self::Swap | Self::F16Add | Self::Bf16Add => return None,
        })
    }
}

/// Calls `$f` on a reference to each operand of `$op`, or after a `*` on the operand itself.
macro_rules! visit_operands {
    ($op:expr, $f:ident $($deref:tt)?) => {
        match $op {
            Op::Input(_) | Op::Get(_) => {}
            Op::Unary(_, a)
            | Op::Cast(a)
            | Op::Bitcast(a)
            | Op::Unpack(_, _, a)
            | Op::Vote(_, a)
            | Op::Uniform(_, a)
            | Op::MatrixFill(_, a)
            | Op::Load(Address { index: a, .. })
            | Op::AtomicLoad(Address { index: a, .. }) => $f($($deref)? a),
            Op::Binary(_, a, b)
            | Op::Compare(_, a, b)
            | Op::Pack(_, a, b)
            | Op::Pairwise(_, _, a, b)
            | Op::Shuffle(_, a, b)
            | Op::MatrixLoad(_, _, Address { index: a, .. }, b)
            | Op::Atomic(_, Address { index: a, .. }, b) => {
                $f($($deref)? a);
                $f($($deref)? b);
            }
            Op::Fma(a, b, c, _)
            | Op::Dot(a, b, c)
            | Op::Select(a, b, c)
            | Op::MatrixMulAdd(_, a, b, c)
            | Op::CompareExchange(Address { index: a, .. }, b, c) => {
                $f($($deref)? a);
                $f($($deref)? b);
                $f($($deref)? c);
            }
        }
    };
}

impl Op {
    /// The memory that the operation touches, if any.
    pub fn address(&self) -> Option<&Address> {
        match self {
            Self::Load(address)
            | Self::AtomicLoad(address)
            | Self::Atomic(_, address, _)
            | Self::MatrixLoad(_, _, address, _)
            | Self::CompareExchange(address, ..) => Some(address),
            _ => None,
        }
    }

    /// Whether the operation gives the same result, and cannot fault, wherever its operands are
    /// in scope.
    #[inline(never)]
    pub(crate) fn is_speculatable(&self) -> bool {
        match self {
            Self::Binary(BinaryOp::Div | BinaryOp::Rem, _, divisor) => divisor
                .constant()
                .is_some_and(|divisor| divisor.ty().is_float() || divisor.int() > 0),
            Self::Get(_) => false,
            _ => self.address().is_none() && !self.is_convergent(),
        }
    }

    /// Whether the operation changes memory.
    #[inline(always)]
    pub fn writes(&self) -> bool {
        matches!(self, Self::Atomic(..) | Self::CompareExchange(..))
    }

    /// The threads that must all run the operation together, if any.
    pub fn group(&self) -> Option<Group> {
        match *self {
            Self::Shuffle(..) | Self::Vote(..) => Some(Group::Subgroup),
            Self::Uniform(group, _) => Some(group),
            Self::MatrixFill(..) | Self::MatrixLoad(..) | Self::MatrixMulAdd(..) => {
                Some(Group::Subgroup)
            }
            _ => None,
        }
    }

    /// The type that a matrix operation names.
    pub fn matrix(&self) -> Option<MatrixType> {
        match *self {
            Self::MatrixFill(ty, _) | Self::MatrixLoad(ty, ..) | Self::MatrixMulAdd(ty, ..) => {
                Some(ty)
            }
            _ => None,
        }
    }

    /// Whether a group of threads runs the operation together. A pass never moves such an operation, merges
    /// it with another, or changes which threads reach it together.
    pub fn is_convergent(&self) -> bool {
        self.group().is_some()
    }

    /// Calls `f` on each operand.
    #[inline(always)]
    pub fn for_each_operand(&self, mut f: impl FnMut(Operand)) {
        self.visit(&mut f);
    }

    /// Calls `f` on each operand, which it may replace.
    #[inline(always)]
    pub fn for_each_operand_mut(&mut self, mut f: impl FnMut(&mut Operand)) {
        self.visit_mut(&mut f);
    }

    // These two are not generic, so that they are compiled once and not for each caller.
    #[inline(never)]
    pub(super) fn visit(&self, f: &mut dyn FnMut(Operand)) {
        visit_operands!(self, f *);
    }

    #[inline(never)]
    pub(super) fn visit_mut(&mut self, f: &mut dyn FnMut(&mut Operand)) {
        visit_operands!(self, f);
    }
}
