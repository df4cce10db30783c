//! Thread coarsening: gives each thread of an `#[each]` kernel several elements.
//!
//! A thread loads what its elements hold, runs a copy of the body for each, and stores the results.
//! For `*y += a * x` on `f32`s, that is two loads of 16 bytes, four multiply-adds and one store.
//!
//! If the views are aligned and the block is full, a thread's elements are neighbours and those
//! accesses are wide. Otherwise they are a block's width apart, so that scalar accesses coalesce. A
//! heavy body has one more copy, in a loop, for that second case, which leaves the wide case free
//! of choices.
//!
//! The body must not run for an element past the end. A body with effects is skipped there. One
//! that only computes runs for the thread's first element again, so that no test stands between its
//! copies.

mod elements;
mod policy;
mod share;
mod template;
#[cfg(test)]
mod tests;

use std::mem::take;

use crate::analysis::usage;
use crate::ir::math::Math;
use crate::ir::{Address, Builder, Const, Kernel, StmtKind, contains};
use elements::Elements;
pub use policy::elements_per_thread;
use share::Share;
use template::Template;

/// The kernel that does the work of `count` threads in each, over a grid that much smaller.
pub(crate) fn coarsen_each(mut kernel: Kernel, count: u32) -> Kernel {
    let Some(span) = kernel
        .body
        .first()
        .map(|stmt| stmt.span)
        .filter(|_| count > 1)
    else {
        return kernel;
    };
    let elements = Elements::of(&kernel);
    let locals = usage::locals(&kernel);
    let mut body = take(&mut kernel.body);
    let mut b = Builder::new(kernel, span);
    let template = Template::new(&mut b, &mut body, &elements);
    let share = Share::new(&mut b, &elements, count);
    let has_effects = contains(&body, |stmt| match stmt {
        StmtKind::Let(_, op) => op.writes(),
        _ => {
            let shows = |at: &Address| !b.kernel.is_private(at.memory);
            matches!(stmt, StmtKind::Print(..)) || stmt.address().is_some_and(shows)
        }
    });
    let work = |b: &mut Builder, share: &Share| {
        share.transfer(b, false);
        for turn in 0..share.count {
            let run = |b: &mut Builder, position| {
                for &local in &locals {
                    b.set(local, Const::zero(b.kernel.locals[local].ty));
                }
                template.run(b, &body, share, turn, position);
            };
            if has_effects && share.is_wide != true.into() {
                share.if_exists(b, turn, run);
            } else {
                let position = share.position_or_first(b, turn);
                run(b, position);
            }
        }
        share.transfer(b, true);
    };
    if policy::is_heavy(&body) {
        let together = |b: &mut Builder| {
            let share = share.when_wide(b);
            work(b, &share);
        };
        b.branch(share.is_wide, together, |b| share.one_at_a_time(b, work));
    } else {
        let is_idle = b.ge(share.first, share.remaining);
        b.when(is_idle, |b| b.push(StmtKind::Return));
        work(&mut b, &share);
    }
    b.kernel
}
