//! Type checking: types, what items declare about them, the trait solver and inference.
//!
//! Everything is a memoised query on [`TyCtxt`], as in rustc. `query` answers from an item's
//! signature, `infer` from its body, and both ask `traits` whether a bound holds.

mod advice;
mod classes;
mod infer;
mod lower;
mod object;
mod query;
mod std_names;
mod traits;
mod ty;

use std::any::Any;
use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use sarek_core::ir::Const;

pub use infer::{
    Adjustment, Inherent, NodeInfo, Pick, PickKind, PlaceElem, Resolution, TypeckResults, UseKind,
};
pub use query::AssumedLayout;
pub use std_names::InStd;
pub use traits::{EvalResult, Goal, ImplSource, Solver, VarKind};
pub use ty::{Head, MAX_PARTS, Predicate, Ty, too_large};

use crate::db::DefDb;
use crate::ids::DefId;

/// The item database, with the queries about types. Each expansion makes its own.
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

thread_local! {
/// What earlier expansions have worked out about the library. An expansion can use two at once.
static LIBRARIES: RefCell<Vec<(DefDb, query::Queries)>> = const { RefCell::new(Vec::new()) };
}

impl TyCtxt {
    /// A context that holds only the library.
    pub fn new(evaluator: Evaluator) -> Self {
        let cached = LIBRARIES.with_borrow_mut(Vec::pop);
        let (db, queries) = cached.unwrap_or_else(|| (DefDb::with_library(), Default::default()));
        Self {
            db,
            queries,
            evaluator,
        }
    }
}

/// Leaves the library's parsed and typed items to the next expansion.
///
/// No answer about the library depends on the user's code, so the order of expansions changes no
/// result. But rustc's tokens are valid for one expansion only: the `Span`s and `Ident`s in the
/// library's syntax trees may be copied, and must not be read, emitted or put in an error.
impl Drop for TyCtxt {
    fn drop(&mut self) {
        if !std::thread::panicking()
            && let Some(db) = std::mem::take(&mut self.db).into_library()
        {
            let queries = std::mem::take(&mut self.queries).into_library();
            LIBRARIES.with_borrow_mut(|libraries| libraries.push((db, queries)));
        }
    }
}

impl Deref for TyCtxt {
    type Target = DefDb;

    fn deref(&self) -> &DefDb {
        &self.db
    }
}
