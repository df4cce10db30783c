//! Type checking: types, what items declare about them, the trait solver and inference.
//!
//! Everything is a memoised query on [`TyCtxt`], as in rustc. `query` answers from an item's
//! signature, `infer` from its body, and both ask `traits` whether a bound holds.

mod advice;
mod infer;
mod lower;
mod query;
mod std_names;
mod traits;
mod ty;

use std::any::Any;
use std::ops::Deref;
use std::rc::Rc;

use sarek_core::ir::Const;

pub use infer::{
    Adjustment, Inherent, NodeInfo, Pick, PickKind, PlaceElem, Resolution, TypeckResults, UseKind,
};
pub use std_names::InStd;
pub use traits::{EvalResult, Goal, ImplSource, Solver, VarKind};
pub use ty::{Head, MAX_PARTS, Predicate, Ty, too_large};

use crate::db::DefDb;
use crate::ids::DefId;

/// The item database, with the queries about types. One expansion has one of these.
pub struct TyCtxt {
    db: DefDb,
    pub queries: query::Queries,
    evaluator: Evaluator,
}

/// Evaluates a constant for some generic arguments. A type such as `[u8; N * 2]` needs its length's
/// value, which needs IR, so `irgen` provides this function.
pub type Evaluator = fn(&TyCtxt, DefId, &[Ty]) -> Option<ConstValue>;

/// An evaluated constant.
#[derive(Clone)]
pub struct ConstValue {
    /// Its value, if its type is primitive.
    pub scalar: Option<Const>,
    /// The evaluator's own form of it.
    pub value: Rc<dyn Any>,
}

impl TyCtxt {
    pub fn new(evaluator: Evaluator) -> Self {
        Self {
            db: DefDb::default(),
            queries: query::Queries::default(),
            evaluator,
        }
    }
}

impl Deref for TyCtxt {
    type Target = DefDb;

    fn deref(&self) -> &DefDb {
        &self.db
    }
}
