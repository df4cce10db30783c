//! Appends statements to a kernel, folding operations on constants as it goes.

use super::{
    Address, BinaryOp, Body, CompareOp, Const, Input, Kernel, Label, Local, LoopHints, Op, Operand,
    Scalar, Span, StmtKind, UnaryOp, Variable, ends_in_jump,
};
use crate::ids::Id;

/// Builds a kernel's body. The front end and every pass that adds code use it.
pub struct Builder {
    /// The kernel, whose `body` is the list that statements now go to.
    pub kernel: Kernel,
    /// The location that new statements get.
    pub span: Span,
    outer: Vec<Body>,
}

impl Builder {
    /// Starts at the end of the kernel's body.
    #[inline(never)]
    pub fn new(kernel: Kernel, span: Span) -> Self {
        let outer = Vec::new();
        Self {
            kernel,
            span,
            outer,
        }
    }

    /// Takes the kernel's body out, for a pass that appends its statements anew.
    #[inline(never)]
    pub(crate) fn rebuild(mut kernel: Kernel) -> (Self, Body) {
        let body = std::mem::take(&mut kernel.body);
        (Self::new(kernel, Span::new(0)), body)
    }

    /// An operand's type.
    pub fn ty(&self, operand: impl Into<Operand>) -> Scalar {
        self.kernel.ty(operand.into())
    }

    /// Whether the current list has ended in a `Break` or `Return`.
    pub fn is_terminated(&self) -> bool {
        ends_in_jump(&self.kernel.body)
    }

    /// Appends a statement, or drops it if the current list has ended.
    #[inline(never)]
    pub fn push(&mut self, kind: StmtKind) {
        if !self.is_terminated() {
            self.kernel.body.push(kind.at(self.span));
        }
    }

    /// Starts a new list, until the matching [`Builder::close`].
    #[inline(never)]
    pub fn open(&mut self) {
        self.outer.push(std::mem::take(&mut self.kernel.body));
    }

    /// Returns the list that the last [`Builder::open`] started.
    #[inline(never)]
    pub fn close(&mut self) -> Body {
        let outer = self.outer.pop().expect("every `close` follows an `open`");
        std::mem::replace(&mut self.kernel.body, outer)
    }

    /// Returns the statements that `f` appends.
    pub fn body(&mut self, f: impl FnOnce(&mut Self)) -> Body {
        self.open();
        f(self);
        self.close()
    }

    /// Appends an `if` without an `else`.
    pub fn when(&mut self, test: Operand, then: impl FnOnce(&mut Self)) {
        self.branch(test, then, |_| {});
    }

    /// Appends an `if`.
    pub fn branch(
        &mut self,
        test: Operand,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        self.open();
        then(self);
        self.open();
        otherwise(self);
        self.close_if(test);
    }

    /// Closes two lists, as the arms of an `if`.
    #[inline(never)]
    fn close_if(&mut self, test: Operand) {
        let otherwise = self.close();
        let then = self.close();
        self.push(StmtKind::If(test, then, otherwise));
    }

    /// Appends a block, which `f` may leave through the label that it gets.
    pub fn block(&mut self, f: impl FnOnce(&mut Self, Label)) {
        let label = self.kernel.labels.push(None);
        let body = self.body(|b| f(b, label));
        self.push(StmtKind::Block(label, body));
    }

    /// Appends a loop, which `f` may leave through the label that it gets.
    pub fn repeat(&mut self, hints: LoopHints, f: impl FnOnce(&mut Self, Label)) {
        let label = self.kernel.labels.push(None);
        let body = self.body(|b| f(b, label));
        self.push(StmtKind::Loop(label, hints, body));
    }

    /// Leaves `label` if `test` holds.
    #[inline(never)]
    pub(crate) fn break_if(&mut self, test: Operand, label: Label) {
        self.when(test, |b| b.push(StmtKind::Break(label)));
    }

    /// Declares a local.
    #[inline(never)]
    pub fn local(&mut self, ty: Scalar, name: Option<&str>) -> Local {
        let name = name.map(str::to_owned);
        self.kernel.locals.push(Variable { ty, name })
    }

    /// Reads a local.
    #[inline(never)]
    pub fn get(&mut self, local: Local) -> Operand {
        self.op(self.kernel.locals[local].ty, Op::Get(local))
    }

    /// Changes a local.
    #[inline(never)]
    pub fn set(&mut self, local: Local, value: impl Into<Operand>) {
        self.push(StmtKind::Set(local, value.into()));
    }

    /// Defines a value of type `ty`, or gives the constant that the operation folds to.
    #[inline(never)]
    pub fn op(&mut self, ty: Scalar, op: Op) -> Operand {
        if let Some(constant) = op.eval(ty, Operand::constant) {
            return constant.into();
        }
        let value = self.kernel.new_value(ty);
        self.push(StmtKind::Let(value, op));
        value.into()
    }

    /// Reads an input that is a `u32`.
    #[inline(never)]
    pub fn input(&mut self, input: Input) -> Operand {
        self.op(Scalar::U32, Op::Input(input))
    }

    /// Reads memory, as the address's type.
    #[inline(never)]
    pub fn load(&mut self, address: Address) -> Operand {
        self.op(address.ty, Op::Load(address))
    }

    /// Applies a unary operator.
    #[inline(never)]
    pub fn unary(&mut self, op: UnaryOp, a: Operand) -> Operand {
        self.op(op.result(self.ty(a)), Op::Unary(op, a))
    }

    /// Applies a binary operator.
    #[inline(never)]
    pub fn binary(&mut self, op: BinaryOp, a: Operand, b: impl Into<Operand>) -> Operand {
        self.op(self.ty(a), Op::Binary(op, a, b.into()))
    }

    /// Compares two operands.
    #[inline(never)]
    pub fn compare(&mut self, op: CompareOp, a: Operand, b: impl Into<Operand>) -> Operand {
        self.op(Scalar::Bool, Op::Compare(op, a, b.into()))
    }

    /// `a` if `test` holds, else `b`.
    #[inline(never)]
    pub fn select(
        &mut self,
        test: Operand,
        a: impl Into<Operand>,
        b: impl Into<Operand>,
    ) -> Operand {
        let (a, b) = (a.into(), b.into());
        match test.constant().map(Const::is_true) {
            Some(true) => a,
            Some(false) => b,
            None => self.op(self.ty(a), Op::Select(test, a, b)),
        }
    }

    /// `a as ty`.
    #[inline(never)]
    pub fn cast(&mut self, a: Operand, ty: Scalar) -> Operand {
        if self.ty(a) == ty {
            return a;
        }
        self.op(ty, Op::Cast(a))
    }

    /// The bits of `a`, as a `ty`.
    #[inline(never)]
    pub fn bitcast(&mut self, a: Operand, ty: Scalar) -> Operand {
        if self.ty(a) == ty {
            return a;
        }
        self.op(ty, Op::Bitcast(a))
    }
}
