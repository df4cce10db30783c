//! Finds the left factors that `wgmma` can take from their registers as they are.
//!
//! `ptxas` 12.8 and 13.0 take such registers to be dead after the `wgmma`, even if they were set before its
//! loop, and the next iteration then multiplies whatever has replaced them. So a factor that may be invariant
//! is copied in each iteration, by an xor with a zero that `ptxas` cannot see through.
//!
//! A factor is *fresh* if every entry depends on a product of the same iteration, as attention's weights do.
//! No compiler can compute it before the loop, so it needs no copy.

use super::product;
use crate::collections::SortedMap;
use crate::ids::IdMap;
use crate::ir::{Factor, Kernel, Local, Memory, Op, Operand, Stmt, StmtKind, Value};

/// For each of a kernel's products in order, whether its left factor is fresh or it is in no loop.
pub(super) fn of_products(kernel: &Kernel) -> Vec<bool> {
    let mut search = Search {
        loops: 0,
        fresh_in: kernel.values.side_table(0),
        products: Vec::new(),
    };
    search.list(&kernel.body, &mut Iteration::default());
    search.products
}

/// One iteration of a loop so far.
#[derive(Default)]
struct Iteration {
    /// The loop's number, from 1. The kernel's body has 0.
    number: u32,
    /// For each variable that has been written, whether all of those writes were fresh.
    locals: SortedMap<Local, bool>,
    fragments: SortedMap<Memory, bool>,
}

struct Search {
    loops: u32,
    /// The number of the loop in which each value is fresh.
    fresh_in: IdMap<Value, u32>,
    products: Vec<bool>,
}

impl Search {
    fn list(&mut self, body: &[Stmt], iteration: &mut Iteration) {
        for Stmt { kind, .. } in body {
            let is_fresh = |a: Operand| {
                a.value()
                    .is_some_and(|a| self.fresh_in[a] == iteration.number)
            };
            match *kind {
                StmtKind::Let(value, op) => {
                    let mut depends = match op {
                        Op::Get(local) => iteration.locals.get(&local) == Some(&true),
                        Op::Load(at) => iteration.fragments.get(&at.memory) == Some(&true),
                        _ => false,
                    };
                    op.for_each_operand(|a| depends |= is_fresh(a));
                    self.fresh_in[value] = if depends { iteration.number } else { 0 };
                }
                StmtKind::Set(local, a) => note(&mut iteration.locals, local, is_fresh(a)),
                StmtKind::Store(at, a) => note(&mut iteration.fragments, at.memory, is_fresh(a)),
                StmtKind::Loop(_, _, ref inner) => {
                    self.loops += 1;
                    self.list(
                        inner,
                        &mut Iteration {
                            number: self.loops,
                            ..Iteration::default()
                        },
                    );
                }
                _ => kind.bodies().for_each(|inner| self.list(inner, iteration)),
            }
            if let Some(product) = product(kind) {
                let is_fresh = matches!(product.factors[0], Factor::Held(at) if iteration.fragments.get(&at.memory) == Some(&true));
                self.products.push(is_fresh || iteration.number == 0);
                iteration.fragments.insert(product.sum.memory, true);
            }
        }
    }
}

fn note<K: Ord + Copy>(variables: &mut SortedMap<K, bool>, variable: K, is_fresh: bool) {
    let were_fresh = variables.get(&variable) != Some(&false);
    variables.insert(variable, were_fresh && is_fresh);
}
