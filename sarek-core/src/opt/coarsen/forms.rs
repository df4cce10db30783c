//! Guesses how each index moves through memory, for the cost model. Nothing but speed depends on a guess.

use super::template::Template;
use crate::ids::{Id, IdMap};
use crate::ir::{BinaryOp, Local, Op, Operand, Stmt, StmtKind, Value};

/// What an integer that is no constant is taken to be, as a factor or a divisor.
pub(super) const TYPICAL_EXTENT: u64 = 1024;

#[derive(Clone, Copy, Default)]
pub(super) struct Form {
    /// A linear hash of the value without its constant term. Indices with one hash are neighbours.
    pub terms: u64,
    pub constant: i64,
    /// How far the value moves from one logical thread to the next along x.
    pub step: f64,
    /// A bit for each enclosing loop that changes the value. The outermost loop has the lowest.
    pub moves_in: u32,
    /// How many loops enclose its definition.
    pub depth: u32,
}

pub(super) struct Forms {
    values: IdMap<Value, Form>,
    /// The step of what each local was last set to.
    steps: IdMap<Local, f64>,
}

impl Forms {
    pub fn of(template: &Template) -> Self {
        let mut this = Self {
            values: template.kernel.values.side_table(Form::default()),
            steps: template.kernel.locals.side_table(0.0),
        };
        for (id, step) in [(template.block, 0.0), (template.thread, 1.0)] {
            this.values[id].terms = hash(id);
            this.values[id].step = step;
        }
        this.list(&template.body, 0);
        this
    }

    pub fn get(&self, operand: Operand) -> Form {
        match operand {
            Operand::Value(value) => self.values[value],
            Operand::Const(constant) => Form {
                constant: constant.signed() as i64,
                ..Form::default()
            },
        }
    }

    fn list(&mut self, body: &[Stmt], depth: u32) {
        for Stmt { kind, .. } in body {
            match *kind {
                StmtKind::Let(value, op) => self.values[value] = self.op(value, op, depth),
                StmtKind::Set(local, operand) => self.steps[local] = self.get(operand).step,
                _ => {}
            }
            for inner in kind.bodies() {
                self.list(inner, depth + u32::from(matches!(kind, StmtKind::Loop(..))));
            }
        }
    }

    fn op(&self, value: Value, op: Op, depth: u32) -> Form {
        let mut form = Form {
            terms: hash(value),
            depth,
            ..Form::default()
        };
        op.for_each_operand(|operand| {
            let own = self.get(operand);
            form.step = form.step.max(own.step);
            form.moves_in |= own.moves_in;
        });
        let extent = |operand: Operand| match operand {
            Operand::Const(constant) => (constant.signed().unsigned_abs() as f64).max(1.0),
            Operand::Value(_) => TYPICAL_EXTENT as f64,
        };
        let shift = |count: Operand| 2f64.powf(extent(count) % 32.0);
        match op {
            Op::Get(local) => {
                form.step = self.steps[local];
                form.moves_in = 1u32.unbounded_shl(depth) >> 1;
            }
            // At best, neighbouring threads load neighbouring indices.
            Op::Load(_) => form.step = form.step.min(1.0),
            Op::Binary(BinaryOp::Mul, _, by) => form.step *= extent(by),
            Op::Binary(BinaryOp::Div, _, by) => form.step /= extent(by),
            Op::Binary(BinaryOp::Shl, _, count) => form.step *= shift(count),
            Op::Binary(BinaryOp::Shr, _, count) => form.step /= shift(count),
            _ => {}
        }
        let (a, b, factor) = match op {
            Op::Cast(a) => (a, a, 0),
            Op::Binary(BinaryOp::Add, a, b) => (a, b, 1),
            Op::Binary(BinaryOp::Sub, a, b) => (a, b, -1),
            Op::Binary(BinaryOp::Mul, a, Operand::Const(by)) => (0u32.into(), a, by.bits() as i64),
            _ => return form,
        };
        let (a, b) = (self.get(a), self.get(b));
        Form {
            terms: a.terms.wrapping_add(b.terms.wrapping_mul(factor as u64)),
            constant: a.constant.wrapping_add(b.constant.wrapping_mul(factor)),
            ..form
        }
    }
}

fn hash(value: Value) -> u64 {
    let spread = (value.index() as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    spread.swap_bytes()
}
