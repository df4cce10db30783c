//! Prints subgroup operations. Each lane is a future: it offers its value to `_cx.lanes`, yields until
//! the other lanes have offered theirs, and then reads the result.

use super::expr::{self, Expr};
use crate::ir::{Scalar, ShuffleOp, SubgroupInput, VoteOp};
use crate::target::CPU_SUBGROUP_SIZE as SUBGROUP_SIZE;

pub(super) fn input(which: SubgroupInput, [x, y, z]: [u32; 3]) -> String {
    let (thread, threads) = (format!("(_tx + {x} * (_ty + {y} * _tz))"), x * y * z);
    let first = format!("{thread} / {SUBGROUP_SIZE} * {SUBGROUP_SIZE}");
    match which {
        SubgroupInput::Lane => format!("{thread} % {SUBGROUP_SIZE}"),
        SubgroupInput::Size => SUBGROUP_SIZE.to_string(),
        SubgroupInput::Id => format!("{thread} / {SUBGROUP_SIZE}"),
        SubgroupInput::Count => threads.div_ceil(SUBGROUP_SIZE).to_string(),
        SubgroupInput::Threads => format!("rt::min({SUBGROUP_SIZE}, {threads} - {first})"),
    }
}

pub(super) fn shuffle(op: ShuffleOp, ty: Scalar, value: Expr, operand: Expr) -> String {
    let bits = format!("_cx.lanes.shuffle(rt::ShuffleOp::{op:?}, _t % {SUBGROUP_SIZE}, {operand})");
    let result = match ty {
        Scalar::Bool => format!("{bits} != 0"),
        _ if ty.is_float() => format!("{ty}::from_bits({bits} as {})", ty.unsigned()),
        _ => format!("{bits} as {ty}"),
    };
    after_offer(value, ty, &result)
}

pub(super) fn vote(op: VoteOp, test: Expr) -> String {
    after_offer(test, Scalar::Bool, &format!("_cx.lanes.{}()", op.name()))
}

fn after_offer(value: Expr, ty: Scalar, result: &str) -> String {
    let bits = expr::bitcast(value, ty, Scalar::U64);
    format!("{{ _cx.lanes.offer(_t % {SUBGROUP_SIZE}, {bits}).await; {result} }}")
}
