//! Lowers place expressions: variables, fields, dereferences, indexing and temporaries.
//!
//! rustc evaluates the operands of a place from left to right, but follows the references in it only
//! when it uses the place. The two orders differ when an index points a reference elsewhere:
//!
//! ```text
//! rows[i][{ rows = other; j }]    is an element of `other`
//! ```
//!
//! So a place keeps the projections that lead to it, and follows them again after such an index. An
//! overloaded index is a call, which borrows its base before it evaluates the index.

use sarek_core::ir::Operand;

use super::value::{Place, Value};
use super::{Failed, Flow, IrGen};
use crate::syntax::ast::{Expr, ExprKind};
use crate::typeck::{Adjustment, Head, Resolution, Ty};

/// What the context of a place expression does with the place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    Read,
    /// Changes it, so a temporary must be storage, and an overloaded index calls `IndexMut`.
    Write,
    /// Changes what a reference in it points to. An overloaded index calls `IndexMut` for this too.
    WriteThrough,
}

impl Need {
    pub(super) fn borrow(mutable: bool) -> Self {
        if mutable { Self::Write } else { Self::Read }
    }

    /// What is needed of a reference, if this is needed of what it points to.
    fn through(self) -> Self {
        match self {
            Self::Read => Self::Read,
            Self::Write | Self::WriteThrough => Self::WriteThrough,
        }
    }
}

#[derive(Clone, Copy)]
enum Projection {
    Field(usize),
    Deref,
    Unsize,
    /// By an index that has passed its bounds check.
    Element(Operand),
}

/// A place, and the way to it from a variable or a temporary.
struct Projected {
    root: Place,
    projections: Vec<Projection>,
    place: Place,
}

impl From<Place> for Projected {
    fn from(root: Place) -> Self {
        Self {
            place: root.clone(),
            root,
            projections: Vec::new(),
        }
    }
}

impl IrGen<'_> {
    pub(super) fn is_place(&self, expr: &Expr) -> bool {
        matches!(
            expr.kind,
            ExprKind::Var(_) | ExprKind::Field(..) | ExprKind::Index(..) | ExprKind::Deref(_)
        ) || !self.node(expr.id).adjustments.is_empty()
    }

    /// The place of an expression, adjusted. Any other value gets a temporary.
    pub(super) fn place(&mut self, expr: &Expr, need: Need) -> Flow<Place> {
        Ok(self.projected(expr, need)?.place)
    }

    /// The value in the place of an expression.
    pub(super) fn value_in_place(&mut self, expr: &Expr) -> Flow<Value> {
        // A `&mut` cannot be moved out of an indexed place, so to take it is to reborrow it.
        let node = self.node(expr.id);
        let need = if node.ty.head == Head::Ref(true) && node.adjustments.is_empty() {
            Need::WriteThrough
        } else {
            Need::Read
        };
        let place = self.place(expr, need)?;
        self.read(&place)
    }

    fn projected(&mut self, expr: &Expr, need: Need) -> Flow<Projected> {
        let steps = self.node(expr.id).adjustments.clone();
        let before = |need: Need, step: &Adjustment| match step {
            Adjustment::Deref => need.through(),
            Adjustment::OverloadedDeref => Need::borrow(need != Need::Read),
            Adjustment::Unsize | Adjustment::Erase => need,
            Adjustment::Reify => Need::Read,
            Adjustment::Borrow(mutable) => Need::borrow(*mutable),
        };
        let need_before = |at: usize| steps[at..].iter().rev().fold(need, before);
        let unadjusted = self.counted(|cx| cx.unadjusted(expr, need_before(0)))?;
        let mut ty = self.node(expr.id).ty.clone();
        let unadjusted = self.with_array_len(unadjusted, &ty);
        steps
            .iter()
            .enumerate()
            .try_fold(unadjusted, |base, (at, step)| match step {
                Adjustment::Deref => {
                    let pointee = self.project(base, Projection::Deref)?;
                    ty = if ty.is_ref() {
                        ty.inner().clone()
                    } else {
                        Ty::ERROR
                    };
                    Ok(self.with_array_len(pointee, &ty))
                }
                Adjustment::OverloadedDeref => {
                    let method = match need_before(at) {
                        Need::Read => ("Deref", "deref"),
                        Need::Write | Need::WriteThrough => ("DerefMut", "deref_mut"),
                    };
                    let types = [self.monomorphize(&ty)];
                    let target = self.tcx.library_member("Deref", "Target");
                    ty = self.normalize(Ty::new(Head::Projection(target), types.clone()));
                    self.at(expr.site);
                    let pointer = self.call_library(method, types, [base.place.pointer()], None)?;
                    let pointee = self.pointee(&pointer).into();
                    Ok(self.with_array_len(pointee, &ty))
                }
                Adjustment::Unsize => {
                    ty = Ty::ERROR;
                    self.project(base, Projection::Unsize)
                }
                Adjustment::Erase => {
                    let real = self.monomorphize(&std::mem::replace(&mut ty, Ty::ERROR));
                    Ok(self.erase(base.place, &real)?.into())
                }
                Adjustment::Reify => {
                    let real = self.monomorphize(&std::mem::replace(&mut ty, Ty::ERROR));
                    Ok(self
                        .erase(Value::unit().place(), &real)?
                        .pointer()
                        .place()
                        .into())
                }
                Adjustment::Borrow(mutable) => {
                    ty = ty.clone().reference(*mutable);
                    Ok(base.place.pointer().place().into())
                }
            })
    }

    fn with_array_len(&mut self, mut base: Projected, ty: &Ty) -> Projected {
        self.fix_array_len(&mut base.place, ty);
        base
    }

    /// A reference to part of an array keeps its length in a variable, although its type `ty` fixes that.
    pub(super) fn fix_array_len(&mut self, place: &mut Place, ty: &Ty) {
        if let Some(window) = &mut place.window
            && window.len.constant().is_none()
            && (ty.head == Head::Array || ty.is_abstract())
            && let ty = self.monomorphize(ty)
            && ty.head == Head::Array
            && let Some(len) = ty.args()[1].constant()
        {
            window.len = (len as u64).into();
        }
    }

    fn unadjusted(&mut self, expr: &Expr, need: Need) -> Flow<Projected> {
        match (&expr.kind, self.node(expr.id).resolution.clone()) {
            (ExprKind::Var(var), _) => {
                Ok(self.frame().vars.get(var).cloned().ok_or(Failed)?.into())
            }
            (ExprKind::Field(base, _), Resolution::Field(at, _)) => {
                let base = self.projected(base, need)?;
                self.project(base, Projection::Field(at as usize))
            }
            (ExprKind::Deref(value), Resolution::OverloadedDeref) => self.projected(value, need),
            (ExprKind::Deref(pointer), _) => {
                let pointer = self.projected(pointer, need.through())?;
                self.project(pointer, Projection::Deref)
            }
            (ExprKind::Index(base, index), Resolution::Index(base_ty, index_ty)) => {
                // Generic code calls `Index`, whichever types it is given.
                if is_builtin_index(&base_ty, &index_ty) {
                    let base = self.projected(base, need)?;
                    return self.builtin_index(expr, base, index);
                }
                let base = self.projected(base, Need::borrow(need != Need::Read))?;
                let types = [self.monomorphize(&base_ty), self.monomorphize(&index_ty)];
                let args = [base.place.pointer(), self.expr(index)?];
                let method = match need {
                    Need::Read => ("Index", "index"),
                    Need::Write | Need::WriteThrough => ("IndexMut", "index_mut"),
                };
                self.at(expr.site);
                let element = self.call_library(method, types, args, None)?;
                Ok(self.pointee(&element).into())
            }
            _ => {
                let value = self.rvalue(expr, None)?;
                let ty = self.node(expr.id).ty.clone();
                Ok(self.temporary(&ty, value, need == Need::Write)?.into())
            }
        }
    }

    fn builtin_index(&mut self, expr: &Expr, mut base: Projected, index: &Expr) -> Flow<Projected> {
        let writes = self.slots.writes();
        let index = self.operand(index)?;
        self.at(expr.site);
        if self.slots.writes() != writes {
            let mut projections = base.projections.into_iter();
            base = projections.try_fold(base.root.into(), |base, next| self.project(base, next))?;
        }
        let slice = self.project(base, Projection::Unsize)?;
        self.check_index(&slice.place, index)?;
        self.project(slice, Projection::Element(index))
    }

    fn project(&mut self, mut base: Projected, projection: Projection) -> Flow<Projected> {
        base.place = match projection {
            Projection::Field(at) => base.place.field(at),
            Projection::Deref => self.deref(&base.place),
            Projection::Unsize => self.slice(&base.place),
            Projection::Element(index) => self.element(&base.place, index)?,
        };
        base.projections.push(projection);
        Ok(base)
    }
}

fn is_builtin_index(base: &Ty, index: &Ty) -> bool {
    matches!(base.head, Head::Array | Head::Slice) && *index == Ty::USIZE
}
