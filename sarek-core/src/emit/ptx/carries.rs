//! Prints the carry of a 64-bit sum with the carry flag, since `ptxas` keeps a comparison as written.
//!
//! ```text
//! %sum = add %a, %b;  %carry = select (lt %sum, %a), 1, 0;  %high = add %x, %carry
//!     =>    add.cc.u64 _, %a, %b;  addc.u64 %high, %x, 0;
//! ```
//!
//! The sum is repeated, so that nothing stands between the two instructions. `ptxas` merges it with
//! the first sum, and drops the comparison.

use std::fmt::{self, Write};

use super::module::{Emitter, put};
use crate::ids::IdMap;
use crate::ir::{BinaryOp, CompareOp, Kernel, Op, Operand, Scalar, StmtKind, Value, walk};
use crate::target::IsaVersion;

/// The first version that has `add.cc.u64`.
pub(super) const CARRY_ISA: IsaVersion = IsaVersion { major: 4, minor: 3 };

/// A value that is `addend` plus the carry of the sum of `terms`.
#[derive(Clone, Copy)]
pub(super) struct Carry {
    terms: [Operand; 2],
    addend: Operand,
}

pub(super) fn find(kernel: &Kernel) -> IdMap<Value, Option<Carry>> {
    let mut ops = kernel.values.map(|_| None);
    let mut carries = kernel.values.map(|_| None);
    walk(&kernel.body, &mut |stmt| {
        let StmtKind::Let(value, op) = stmt.kind else {
            return;
        };
        ops[value] = Some(op);
        let op_of = |operand: Operand| ops[operand.value()?];
        let carry_in = |op: Option<Op>, addend| {
            let Op::Select(test, one, zero) = op? else {
                return None;
            };
            let Op::Compare(CompareOp::Lt, sum, term) = op_of(test)? else {
                return None;
            };
            let Op::Binary(BinaryOp::Add, a, b) = op_of(sum)? else {
                return None;
            };
            let is_carry = kernel.ty(sum) == Scalar::U64
                && (term == a || term == b)
                && [one, zero] == [1u64.into(), 0u64.into()];
            let terms = [a, b];
            is_carry.then_some(Carry { terms, addend })
        };
        carries[value] = match op {
            Op::Binary(BinaryOp::Add, a, b) => {
                carry_in(op_of(b), a).or_else(|| carry_in(op_of(a), b))
            }
            _ => carry_in(Some(op), 0u64.into()),
        };
    });
    carries
}

impl Emitter<'_> {
    pub(super) fn carry(&mut self, value: Value, Carry { terms, addend }: Carry) -> fmt::Result {
        let [a, b, addend] = [terms[0], terms[1], addend].map(|it| self.operand(it));
        let result = &self.values[value];
        put!(
            self,
            "{{ .reg .b64 %sum; add.cc.u64 %sum, {a}, {b}; addc.u64 {result}, {addend}, 0; }}"
        )
    }
}
