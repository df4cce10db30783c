//! Lowers blocks, statements, branches, loops and jumps, with the help of `flow`.
//!
//! A `match` tests its arms in order. A `for` loop is desugared as in Rust, and inlining the
//! iterator's `next` leaves a plain induction variable:
//!
//! ```text
//! for i in 0..n { body }    =>    start = 0; loop { if !(start < n) { break }; i = start; start += 1; body }
//! ```

use sarek_core::ir::{Label, LoopHints, StmtKind, Unroll};

use super::flow::JoinId;
use super::pattern::Guard;
use super::place::Need;
use super::value::{Place, Value};
use super::{Failed, Flow, IrGen, Jump};
use crate::syntax::ast::{Arm, Expr, ExprKind, LabelId, Pat, PatKind, Stmt};
use crate::typeck::{Head, Resolution, Ty};

/// A `match` with more arms than this becomes a run of `if`s, not a nest of them.
const MAX_NESTED_ARMS: usize = 12;

impl IrGen<'_> {
    pub(super) fn control(&mut self, expr: &Expr, none: Option<Label>) -> Flow<Value> {
        let ty = self.type_of(expr.id);
        match &expr.kind {
            ExprKind::Block(stmts, tail)
                if self.frame().typed.body().const_blocks.contains(&expr.id) =>
            {
                let value = self.const_block(|cx| cx.block(stmts, tail.as_deref(), None))?;
                self.or_none(value, none)
            }
            ExprKind::Block(stmts, tail) => self.block(stmts, tail.as_deref(), none),
            ExprKind::If(test, then, otherwise) => {
                let first = |cx: &mut Self, failed| {
                    cx.condition(test, failed)?;
                    cx.expr_or(then, none)
                };
                self.attempt(ty, first, |cx| match otherwise {
                    Some(otherwise) => cx.expr_or(otherwise, none),
                    None => Ok(Value::unit()),
                })
            }
            ExprKind::Match(value, arms) => {
                let place = self.scrutinee(value, arms.iter().map(|arm| &arm.pat))?;
                self.arms(&ty, &place, arms, 0, none)
            }
            ExprKind::Labelled(label, block) => self.labelled(ty, none, |cx, end| {
                cx.frame_mut().exits.insert((*label, Jump::Break), end);
                cx.expr_or(block, none)
            }),
            ExprKind::Loop(label, body) => {
                let hints = self.hints(*label, false);
                self.emit_loop(ty, hints, none, |cx, end| {
                    cx.iteration(*label, end, |cx| cx.expr(body))
                })
            }
            ExprKind::While(label, test, body) => {
                let hints = self.hints(*label, false);
                self.emit_loop(ty, hints, None, |cx, end| {
                    cx.iteration(*label, end, |cx| {
                        cx.condition(test, cx.joins[end].label)?;
                        cx.expr(body)
                    })
                })
            }
            ExprKind::For(label, pat, items, body) => self.for_loop(expr, *label, pat, items, body),
            ExprKind::Break(label, value) => {
                self.leave(self.exit(*label, Jump::Break)?, value.as_deref())
            }
            ExprKind::Continue(label) => self.leave(self.exit(*label, Jump::Continue)?, None),
            ExprKind::Return(value) => match self.frame().output {
                Some(output) => self.leave(output, value.as_deref()),
                None => {
                    value.as_ref().map(|value| self.expr(value)).transpose()?;
                    self.end(StmtKind::Return)
                }
            },
            // rustc refuses whatever else is left, such as a `let` outside a condition.
            _ => Err(Failed),
        }
    }

    fn block(&mut self, stmts: &[Stmt], tail: Option<&Expr>, none: Option<Label>) -> Flow<Value> {
        for stmt in stmts {
            self.stmt(stmt)?;
        }
        let Some(tail) = tail else {
            return Ok(Value::unit());
        };
        self.at(tail.site);
        self.expr_or(tail, none)
    }

    /// rustc refuses a jump to a label that this call does not have.
    fn exit(&self, label: LabelId, jump: Jump) -> Flow<JoinId> {
        self.frame()
            .exits
            .get(&(label, jump))
            .copied()
            .ok_or(Failed)
    }

    fn stmt(&mut self, stmt: &Stmt) -> Flow<()> {
        let local = match stmt {
            Stmt::Expr(expr) => {
                self.at(expr.site);
                return self.expr(expr).map(drop);
            }
            Stmt::Let(local) => local,
        };
        let pat = &local.pat;
        self.at(pat.site);
        let Some(init) = &local.init else {
            return pat
                .vars()
                .into_iter()
                .try_for_each(|var| self.declare_storage(var, &Value::absent()));
        };
        let name = match pat.kind {
            PatKind::Bind { var, .. } if !self.frame().in_library => {
                Some(self.frame().typed.body().vars[var].name.clone())
            }
            _ => self.naming.clone(),
        };
        let outer = std::mem::replace(&mut self.naming, name);
        let place = self.scrutinee(init, [pat]);
        self.naming = outer;
        let place = place?;
        if let Some(otherwise) = &local.otherwise {
            let matched = self.test(pat, &place, &[])?;
            self.unless(matched, |cx| cx.expr(otherwise))?;
        }
        self.irrefutable(pat, &place)
    }

    /// The place that patterns are matched against.
    fn scrutinee<'a>(
        &mut self,
        value: &Expr,
        pats: impl IntoIterator<Item = &'a Pat>,
    ) -> Flow<Place> {
        let is_mutable = pats.into_iter().any(Pat::borrows_mutably);
        self.place(value, Need::borrow(is_mutable))
    }

    /// Goes to `failed` unless the condition holds, and binds what its `let`s match.
    pub(super) fn condition(&mut self, test: &Expr, failed: Label) -> Flow<()> {
        match &test.kind {
            ExprKind::And(left, right) if has_let(test) => {
                self.condition(left, failed)?;
                self.condition(right, failed)
            }
            ExprKind::Let(pat, value) => {
                let place = if self.wants_some(pat) && !self.is_place(value) && self.cells.is_none()
                {
                    Value::some(self.payload(value, failed)?).place()
                } else {
                    self.scrutinee(value, [pat])?
                };
                self.at(test.site.to(value.site));
                self.matches(pat, &place, None, Some(failed))
            }
            _ => {
                let holds = self.operand(test)?;
                self.at(test.site);
                self.leave_unless(holds, failed)
            }
        }
    }

    /// Whether the pattern is `Some(...)`, matched against an `Option` that it only reads.
    fn wants_some(&self, pat: &Pat) -> bool {
        let node = self.node(pat.id);
        matches!(pat.kind, PatKind::TupleStruct(..))
            && node.adjustments.is_empty()
            && self.is_library_type(&node.ty, "Option")
            && !pat.borrows_mutably()
    }

    /// Matches the arms from position `start` on.
    fn arms(
        &mut self,
        ty: &Ty,
        place: &Place,
        arms: &[Arm],
        start: usize,
        none: Option<Label>,
    ) -> Flow<Value> {
        let run = |cx: &mut Self, at: usize, failed| {
            let Arm { pat, guard, body } = &arms[at];
            let guard = guard.as_ref().map(|condition| Guard {
                condition,
                is_first: at == 0,
            });
            cx.at(pat.site);
            cx.matches(pat, place, guard, failed)?;
            cx.expr_or(body, none)
        };
        match &arms[start..] {
            [] => self.unreachable(),
            // rustc has checked that the arms cover every value.
            [Arm { guard: None, .. }] => run(self, start, None),
            left if left.len() <= MAX_NESTED_ARMS => self.attempt(
                ty.clone(),
                |cx, failed| run(cx, start, Some(failed)),
                |cx| cx.arms(ty, place, arms, start + 1, none),
            ),
            _ => self.labelled(ty.clone(), None, |cx, done| {
                let last = arms.len() - 1;
                (start..last)
                    .try_for_each(|at| cx.case(done, |cx, failed| run(cx, at, Some(failed))))?;
                cx.arms(ty, place, arms, last, none)
            }),
        }
    }

    /// The hints of the loop that is about to be emitted. It takes the location of its `#[unroll]`.
    fn hints(&mut self, label: LabelId, finite: bool) -> LoopHints {
        let asked = self.frame().typed.body().unrolled.get(&label).copied();
        let unroll = asked.map_or(Unroll::Auto, |(unroll, site)| {
            self.at(site);
            unroll
        });
        LoopHints { finite, unroll }
    }

    /// One iteration of the loop that ends at `end`.
    fn iteration(
        &mut self,
        label: LabelId,
        end: JoinId,
        body: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<()> {
        let iteration = self.labelled(Ty::UNIT, None, |cx, next| {
            cx.frame_mut()
                .exits
                .extend([((label, Jump::Break), end), ((label, Jump::Continue), next)]);
            body(cx)
        });
        iteration.map(drop)
    }

    fn for_loop(
        &mut self,
        expr: &Expr,
        label: LabelId,
        pat: &Pat,
        items: &Expr,
        body: &Expr,
    ) -> Flow<Value> {
        let Resolution::For(source, iterator) = self.node(expr.id).resolution.clone() else {
            return Err(Failed);
        };
        let source = self.monomorphize(&source);
        let iterator = self.monomorphize(&iterator);
        let value = self.expr(items)?;
        self.at(items.site);
        let value = self.call_library(("IntoIterator", "into_iter"), [source], [value], None)?;
        let name = pat
            .vars()
            .first()
            .map(|var| self.frame().typed.body().vars[*var].name.clone());
        let state = self.stored(&iterator, name.as_deref(), &value)?;
        let hints = self.hints(label, self.is_finite(&iterator));
        self.emit_loop(Ty::UNIT, hints, None, |cx, end| {
            let none = Some(cx.joins[end].label);
            let next = ("Iterator", "__next_in_loop");
            let item =
                cx.call_library(next, [iterator.clone()], [state.clone().pointer()], none)?;
            cx.bind_value(pat, item.payload())?;
            cx.iteration(label, end, |cx| cx.expr(body))
        })
    }

    /// Whether an iterator of this type is sure to end.
    fn is_finite(&self, iterator: &Ty) -> bool {
        let Head::Adt(def) = iterator.head else {
            return iterator.is_ref() && self.is_finite(iterator.inner());
        };
        let def = self.tcx.def(def);
        let mut inner = iterator.args().iter().map(|arg| self.is_finite(arg));
        def.in_library
            && match &*def.name {
                "Range" | "RangeInclusive" | "Iter" | "Chunks" | "ArrayIter" | "OptionIter"
                | "Take" | "RepeatN" | "Chars" | "CharIndices" | "Lines" => true,
                "RangeFrom" | "Repeat" | "FromFn" | "Successors" | "Cycle" | "FlatMap" => false,
                "Zip" => inner.any(|finite| finite),
                "Chain" => inner.all(|finite| finite),
                _ => inner.next().unwrap_or(false),
            }
    }

    fn leave(&mut self, join: JoinId, value: Option<&Expr>) -> Flow<Value> {
        let value = value.map_or(Ok(Value::unit()), |value| {
            self.expr_or(value, self.joins[join].none)
        })?;
        self.deliver(join, &value)
    }

    pub(super) fn question_mark(&mut self, expr: &Expr, value: &Expr) -> Flow<Value> {
        let ty = self.type_of(expr.id);
        let output = self.frame().output.ok_or(Failed)?;
        if let Resolution::Try(to, from) = self.node(expr.id).resolution.clone() {
            let errors = [self.monomorphize(&to), self.monomorphize(&from)];
            let result = self.expr(value)?;
            let is_ok = self.is_variant(&result.clone().place(), 0)?;
            self.unless(is_ok, |cx| {
                let mut error = result.field(2).field(0);
                if errors[0] != errors[1] {
                    cx.at(expr.site);
                    error = cx.call_library(("From", "from"), errors, [error], None)?;
                }
                cx.deliver(output, &Value::variant(2, 1, [error]))
            })?;
            return Ok(result.field(1).field(0));
        }
        match self.joins[output].none {
            Some(none) => self.payload(value, none),
            None => self.attempt(
                ty,
                |cx, none| cx.payload(value, none),
                |cx| cx.deliver(output, &Value::none()),
            ),
        }
    }
}

pub(super) fn has_let(test: &Expr) -> bool {
    match &test.kind {
        ExprKind::And(left, right) => has_let(left) || has_let(right),
        kind => matches!(kind, ExprKind::Let(..)),
    }
}
