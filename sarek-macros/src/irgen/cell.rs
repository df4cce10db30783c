//! Interior mutability. An immutable variable or a temporary is usually a value with no storage, but one
//! that holds a `Cell` can change through a shared reference, and so is stored like a `mut` variable.

use super::shape::Shape;
use super::value::{Place, Purity, Value, ValueKind};
use super::{Flow, IrGen};
use crate::syntax::ast::{Expr, ExprKind, Pat};
use crate::typeck::Ty;

impl IrGen<'_> {
    /// Whether a value of this type of the current function holds a `Cell`, other than behind a reference.
    pub(super) fn needs_storage(&mut self, ty: &Ty) -> Flow<bool> {
        if self.cells.is_none() {
            return Ok(false);
        }
        let ty = self.monomorphize(ty);
        self.holds_cell(&ty, 0)
    }

    /// The same, for a type without generic parameters.
    pub(super) fn holds_cell(&mut self, ty: &Ty, depth: usize) -> Flow<bool> {
        match self.cells.as_ref().map(|known| known.get(ty)) {
            None => return Ok(false),
            Some(Some(holds)) => return Ok(*holds),
            Some(None) => self.check_depth(depth)?,
        }
        let parts = match self.shape(ty)? {
            Shape::Array(element, _) => vec![element],
            shape => shape.parts(),
        };
        let mut holds = self.is_library_type(ty, "Cell");
        for part in parts {
            holds = holds || self.holds_cell(&part, depth + 1)?;
        }
        self.cells.get_or_insert_default().insert(ty.clone(), holds);
        Ok(holds)
    }

    /// A temporary that holds a value of this type of the current function.
    pub(super) fn temporary(&mut self, ty: &Ty, value: Value, is_mutable: bool) -> Flow<Place> {
        // Like rustc, this takes `&mut []` for a constant.
        let is_empty = matches!(value.kind(), ValueKind::List(elements) if elements.is_empty());
        if is_empty || !is_mutable && !self.needs_storage(ty)? {
            return Ok(value.place());
        }
        let ty = self.monomorphize(ty);
        self.stored(&ty, None, &value)
    }

    /// A guard sees a variable that is bound by value in its old place, where a later arm would find any
    /// change to a `Cell`. Here the variable has moved by then.
    pub(super) fn refuse_moved_cells(&mut self, pat: &Pat, guard: &Expr) -> Flow<()> {
        if self.cells.is_none() {
            return Ok(());
        }
        let (bound, typed) = (pat.vars(), self.frame().typed.clone());
        for used in guard.descendants() {
            if let ExprKind::Var(var) = used.kind
                && bound.contains(&var)
                && self.needs_storage(&typed.vars[var])?
            {
                self.at(used.site);
                return self.error("a guard cannot use a variable that takes a `Cell` by value; match on a reference");
            }
        }
        Ok(())
    }

    /// The reference through which a `Cell` is changed.
    pub(super) fn writable(&mut self, pointer: &Value) -> Flow<Value> {
        let place = self.pointee(pointer);
        let is_fixed = |value: &Value| value.purity() != Purity::Stored && *value != Value::unit();
        if place
            .referents
            .iter()
            .any(|it| it.frozen || is_fixed(&it.value))
        {
            return self
                .error("Sarek cannot change this `Cell` where it is; put it in a variable first");
        }
        Ok(pointer.clone())
    }
}
