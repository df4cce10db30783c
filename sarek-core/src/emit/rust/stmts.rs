//! Prints a thread's statements, each as one line of Rust: `%2 = add %0 %1` is `_v2 = u32::wrapping_add(_v0, _v1);`.

use std::fmt::Write;

use super::control::Jump;
use super::expr::{self, Expr};
use super::{Emitter, is_shared_by_workers, subgroup};
use crate::collections::CollectVec;
use crate::ids::Id;
use crate::ir::{
    Address, Const, FenceScope, Input, MessageId, Op, Operand, Scalar, Stmt, StmtKind, Value,
};

impl Emitter<'_> {
    /// Declares mutable variables that start as zero, in one `let`.
    pub(super) fn declare_zeroed(&mut self, variables: impl Iterator<Item = (String, Scalar)>) {
        let (mut names, mut zeros) = (String::new(), String::new());
        for (name, ty) in variables {
            names += &format!("mut {name}, ");
            zeros += &format!("{}, ", Expr(Const::zero(ty).into()));
        }
        if !names.is_empty() {
            line!(self, "let ({}) = ({});", names.trim_end(), zeros.trim_end());
        }
    }

    /// Prints statements in place. One `let` declares the values that they define, except those that
    /// are declared already: rustc recurses for each `let` in scope, and some thousands overflow its stack.
    pub(super) fn statements(&mut self, body: &[Stmt], is_declared: impl Fn(Value) -> bool) {
        let (mut names, mut types) = (String::new(), String::new());
        for &value in body.iter().flat_map(|stmt| stmt.kind.defined()) {
            if !is_declared(value) {
                names += &format!("{}, ", Expr(value.into()));
                types += &format!("{}, ", self.kernel.values[value].ty);
            }
        }
        if !names.is_empty() {
            line!(self, "let ({}): ({});", names.trim_end(), types.trim_end());
        }
        body.iter().for_each(|stmt| self.stmt(&stmt.kind));
    }

    fn stmt(&mut self, stmt: &StmtKind) {
        match stmt {
            StmtKind::Let(value, op) => {
                let known = self.row_variable(*value);
                let op = known.unwrap_or_else(|| self.op(op, self.kernel.values[*value].ty));
                line!(self, "{} = {op};", Expr((*value).into()));
            }
            StmtKind::Set(local, value) => line!(self, "_l{} = {};", local.index(), Expr(*value)),
            StmtKind::Store(address, value) => {
                let how = if self.may_race(address) {
                    "store"
                } else {
                    "write"
                };
                let value = expr::convert(Expr(*value), self.kernel.ty(*value), address.ty);
                line!(self, "{};", expr::access(how, address, &[&value]));
            }
            StmtKind::AtomicStore(address, value) => {
                line!(
                    self,
                    "{};",
                    expr::access("store", address, &[&Expr(*value)])
                );
            }
            StmtKind::LoadWide(..) | StmtKind::StoreWide(..) => {
                unreachable!("source IR has no wide access")
            }
            StmtKind::MatrixStore(..)
            | StmtKind::CopyAsync(..)
            | StmtKind::CommitCopies
            | StmtKind::WaitCopies(_) => unreachable!("matrices and copies are emulated"),
            StmtKind::Tile(_) | StmtKind::Assembly(_) => unreachable!("tiles become loops"),
            StmtKind::If(test, then, otherwise) => {
                self.open(format_args!("if {} {{", Expr(*test)));
                self.body(then);
                if !otherwise.is_empty() {
                    self.depth -= 1;
                    self.open("} else {");
                    self.body(otherwise);
                }
                self.close("}");
            }
            StmtKind::Block(label, body) => {
                self.open(format_args!("'b{}: {{", label.index()));
                self.body(body);
                self.close("}");
            }
            StmtKind::Loop(label, hints, body) => self.repeat(*label, *hints, body),
            StmtKind::Break(label) => self.jump_now(Jump::Break(*label)),
            StmtKind::Return => self.jump_now(Jump::Return),
            StmtKind::Barrier => line!(self, "rt::barrier().await;"),
            // A block stays on one thread of the host.
            StmtKind::Fence(FenceScope::Block) => {}
            StmtKind::Fence(FenceScope::Device) => line!(self, "rt::fence(rt::SeqCst);"),
            StmtKind::Check(test, message, args) => {
                let (test, record) = (Expr(*test), self.record(*message, args));
                let halt = self.jump(Jump::Halt);
                line!(self, "if !{test} {{ _cx.fault({record}); {halt}; }}");
            }
            StmtKind::Print(message, args) => {
                let record = self.record(*message, args);
                line!(self, "_cx.print({record});");
            }
        }
    }

    fn record(&self, message: MessageId, args: &[Operand]) -> String {
        let bits = |arg: &Operand| expr::bitcast(Expr(*arg), self.kernel.ty(*arg), Scalar::U64);
        let bits: Vec<_> = args.iter().map(bits).collect_vec();
        format!("{}, &[{}]", message.index(), bits.join(", "))
    }

    fn op(&self, op: &Op, ty: Scalar) -> String {
        match op {
            Op::MatrixFill(..) | Op::MatrixLoad(..) | Op::MatrixMulAdd(..) => {
                unreachable!("matrices are emulated")
            }
            Op::Input(Input::ThreadId(axis)) => format!("_t{}", axis.name()),
            Op::Input(Input::BlockId(axis)) => format!("_b{}", axis.name()),
            Op::Input(Input::Subgroup(which)) => {
                subgroup::input(*which, self.kernel.signature.block)
            }
            Op::Shuffle(op, a, operand) => subgroup::shuffle(*op, ty, Expr(*a), Expr(*operand)),
            Op::Vote(op, test) => subgroup::vote(*op, Expr(*test)),
            Op::Uniform(_, a) => Expr(*a).to_string(),
            Op::Input(input) => format!("_f{}", self.fields[input].0),
            Op::Get(local) => format!("_l{}", local.index()),
            Op::Unary(op, a) => expr::unary(*op, self.kernel.ty(*a), Expr(*a)),
            Op::Binary(op, a, b) => expr::binary(*op, ty, Expr(*a), Expr(*b)),
            Op::Compare(op, a, b) => expr::compare(*op, Expr(*a), Expr(*b)),
            Op::Fma(a, b, c, _) => {
                format!("{ty}::mul_add({}, {}, {})", Expr(*a), Expr(*b), Expr(*c))
            }
            Op::Dot(..) | Op::Unpack(..) | Op::Pack(..) | Op::Pairwise(..) => {
                unreachable!("{op:?} is lowered")
            }
            Op::Select(test, a, b) => {
                format!(
                    "if {} {{ {} }} else {{ {} }}",
                    Expr(*test),
                    Expr(*a),
                    Expr(*b)
                )
            }
            Op::Cast(a) => expr::convert(Expr(*a), self.kernel.ty(*a), ty),
            Op::Bitcast(a) => expr::bitcast(Expr(*a), self.kernel.ty(*a), ty),
            Op::Load(address) => {
                let how = if self.may_race(address) {
                    "load"
                } else {
                    "read"
                };
                expr::convert(expr::access(how, address, &[]), address.ty, ty)
            }
            Op::AtomicLoad(address) => expr::access("load", address, &[]),
            Op::Atomic(op, address, a) => expr::atomic(*op, address, Expr(*a)),
            Op::CompareExchange(address, expected, value) => expr::access(
                "compare_exchange",
                address,
                &[&Expr(*expected), &Expr(*value)],
            ),
        }
    }

    /// Whether another thread of the host may touch this scalar meanwhile.
    fn may_race(&self, address: &Address) -> bool {
        is_shared_by_workers(self.kernel, address)
            && !self.claims.contains_key(&(address.memory, address.ty))
    }
}
