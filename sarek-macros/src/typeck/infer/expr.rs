//! Infers an expression by its kind. Literals, aggregates, fields, indexing and casts are handled
//! here.

use sarek_core::ir::Scalar;

use super::deref::MAX_DEREFS;
use super::{Adjustment, Expectation, FnCtxt, Resolution};
use crate::ids::DefId;
use crate::syntax::Prim;
use crate::syntax::ast::{Expr, ExprKind, Lit, Name, Path, TypeKind};
use crate::typeck::{Head, Predicate, Ty, VarKind};

impl FnCtxt<'_> {
    pub(super) fn expr(&mut self, expr: &Expr, expect: Expectation) -> Ty {
        let mut ty = self.expr_kind(expr, expect);
        if self.solver.refuses(&ty, expr.site) {
            ty = Ty::ERROR;
        }
        self.diverges |= self.solver.shallow(&ty).head == Head::Never;
        self.nodes[expr.id].ty = ty.clone();
        ty
    }

    pub(super) fn plain(&mut self, expr: &Expr) -> Ty {
        self.expr(expr, Expectation::None)
    }

    /// The expected type, if its head is known.
    fn expected(&self, expect: Expectation) -> Option<Ty> {
        match expect {
            Expectation::Ty(ty) => Some(self.solver.shallow(ty)),
            Expectation::None | Expectation::CastTo(_) => None,
        }
    }

    fn expr_kind(&mut self, expr: &Expr, expect: Expectation) -> Ty {
        match &expr.kind {
            ExprKind::Lit(lit) => self.literal(expr, lit, expect),
            ExprKind::Var(var) => self.vars[*var].clone(),
            ExprKind::Path(path) => self.value_path(expr.id, path),
            ExprKind::Tuple(fields) => self.tuple(fields, expect),
            ExprKind::Array(elements) => {
                let element = self.expected_element(expect);
                let mut merge = self.start_merge(Expectation::Ty(&element));
                for element in elements {
                    self.merge_expr(&mut merge, element);
                }
                Ty::array(merge.expected(), elements.len() as i128)
            }
            ExprKind::Repeat(value, len) => {
                let element = self.expected_element(expect);
                self.coerced(value, &element);
                Ty::new(Head::Array, [element, self.written(len)])
            }
            ExprKind::Struct(path, fields, rest) => {
                self.structure(expr, path, fields, rest.as_deref(), expect)
            }
            ExprKind::Field(base, name) => self.field(expr, base, name),
            ExprKind::Index(base, index) => self.index(expr, base, index),
            ExprKind::Deref(pointer) => {
                let ty = self.plain(pointer);
                let ty = self.solver.structurally_resolve(&ty);
                if ty.is_ref() {
                    return ty.inner().clone();
                }
                if let Some((target, step)) = self.deref_step(&ty) {
                    self.nodes[pointer.id].adjustments.push(step);
                    self.nodes[expr.id].resolution = Resolution::OverloadedDeref;
                    return target;
                }
                let problem = "is not a reference, and has no `Deref` in device code";
                self.unsuitable(expr.site, &ty, problem)
            }
            ExprKind::Ref(mutable, target) => {
                let wanted = self
                    .expected(expect)
                    .filter(Ty::is_ref)
                    .map(|ty| self.solver.shallow(ty.inner()));
                let wanted = wanted.filter(|ty| match ty.head {
                    Head::Slice => matches!(target.kind, ExprKind::Array(_)),
                    Head::Dyn(..) => matches!(target.kind, ExprKind::Closure(_)),
                    _ => true,
                });
                self.expr(
                    target,
                    wanted.as_ref().map_or(Expectation::None, Expectation::Ty),
                )
                .reference(*mutable)
            }
            ExprKind::Cast(value, ty) => {
                // An associated type gives a literal its hint as any other type does.
                let target = self.written(ty);
                let target = self.solver.structurally_resolve(&target);
                if target.is_ref() || target.head == Head::FnPtr {
                    self.coerced(value, &target)
                } else {
                    drop(self.expr(value, Expectation::CastTo(&target)))
                }
                self.literals.remove(&tail(value).id);
                self.adapt(&self.nodes[value.id].ty.clone(), expr.site);
                if matches!(ty.kind, TypeKind::Infer) {
                    self.adapt(&target, expr.site);
                }
                target
            }
            ExprKind::Assign(place, value) => {
                let ty = self.plain(place);
                self.coerced(value, &ty);
                Ty::UNIT
            }
            ExprKind::Unary(op, operand) => self.unary(expr, *op, operand, expect),
            ExprKind::Binary(op, left, right) => self.binary(expr, *op, left, right),
            ExprKind::AssignOp(op, place, value) => self.compound(expr, *op, place, value),
            ExprKind::Compare(op, left, right) => self.comparison(expr, *op, left, right),
            ExprKind::Call(callee, args) => self.call(expr, callee, args, expect),
            ExprKind::Method(receiver, method, args) => {
                self.method_call(expr, receiver, method, args, expect)
            }
            ExprKind::Closure(closure) => self.closure(expr, closure, expect),
            ExprKind::Panic(format) | ExprKind::Print(format) => {
                for arg in &format.args {
                    self.plain(arg);
                }
                if matches!(expr.kind, ExprKind::Panic(_)) {
                    Ty::NEVER
                } else {
                    Ty::UNIT
                }
            }
            ExprKind::Error => Ty::ERROR,
            _ => self.control(expr, expect),
        }
    }

    fn literal(&mut self, expr: &Expr, lit: &Lit, expect: Expectation) -> Ty {
        let (suffix, kind, fits): (_, _, fn(Prim) -> bool) = match lit {
            Lit::Bool(_) => return Ty::BOOL,
            Lit::Str(_) => return Ty::leaf(Head::Str).reference(false),
            Lit::Bytes(bytes) => {
                let len = Ty::leaf(Head::Const(bytes.len() as i128));
                return Ty::new(Head::Array, [Ty::scalar(Scalar::U8), len]).reference(false);
            }
            Lit::Int(_, suffix) => (suffix, VarKind::Int, Prim::is_int),
            Lit::Float(_, suffix) => (suffix, VarKind::Float, Prim::is_float),
        };
        let hint = match expect {
            // Only a `u8` can be cast to a `char`.
            Expectation::CastTo(ty) if ty.prim() == Some(Prim::Char) => {
                Some(Prim::Scalar(Scalar::U8))
            }
            Expectation::Ty(ty) | Expectation::CastTo(ty) => self.solver.shallow(ty).prim(),
            Expectation::None => None,
        };
        let prim: Option<Prim> = suffix.or(hint.filter(|prim| fits(*prim)));
        if suffix.is_none() {
            self.literals.insert(expr.id);
        }
        prim.map_or_else(
            || self.solver.fresh(kind),
            |prim| Ty::leaf(Head::Prim(prim)),
        )
    }

    fn tuple(&mut self, fields: &[Expr], expect: Expectation) -> Ty {
        let wanted = self
            .expected(expect)
            .filter(|ty| ty.head == Head::Tuple && ty.args().len() == fields.len());
        let types = fields.iter().enumerate().map(|(at, field)| {
            let ty = wanted
                .as_ref()
                .map_or_else(|| self.fresh(), |wanted| wanted.args()[at].clone());
            self.coerced(field, &ty);
            ty
        });
        Ty::tuple(types)
    }

    fn expected_element(&mut self, expect: Expectation) -> Ty {
        let wanted = self
            .expected(expect)
            .filter(|ty| matches!(ty.head, Head::Array | Head::Slice));
        wanted.map_or_else(|| self.fresh(), |wanted| wanted.inner().clone())
    }

    fn structure(
        &mut self,
        expr: &Expr,
        path: &Path,
        fields: &[(Name, Expr)],
        rest: Option<&Expr>,
        expect: Expectation,
    ) -> Ty {
        let (ty, variant) = self.struct_path(expr.id, path);
        if let Some(wanted) = self
            .expected(expect)
            .filter(|wanted| wanted.head == ty.head)
        {
            self.solver.unify(&ty, &wanted);
        }
        for (name, value) in fields {
            let (_, field) = self.named_field(value, &ty, variant, name);
            self.coerced(value, &field);
        }
        if let Some(rest) = rest {
            self.coerced(rest, &ty);
        }
        ty
    }

    /// The position and the type of a field of one of `ty`'s variants.
    pub(super) fn find_field(&mut self, ty: &Ty, variant: u32, name: &str) -> Option<(u32, Ty)> {
        let (at, field) = match ty.head {
            Head::Tuple => {
                let at: usize = name.parse().ok()?;
                (at, ty.args().get(at)?.clone())
            }
            Head::Adt(def) => {
                let at = self.tcx.field_position(def, variant, name)?;
                let declared = &self.tcx.fields(def)[variant as usize][at];
                (at, self.solver.instantiate(declared, ty.args()))
            }
            _ => return None,
        };
        Some((at as u32, field))
    }

    fn named_field(&mut self, at: &Expr, ty: &Ty, variant: u32, name: &str) -> (u32, Ty) {
        let found = self.find_field(ty, variant, name);
        found.unwrap_or_else(|| {
            let problem = format!("has no field `{name}` in device code");
            (0, self.unsuitable(at.site, ty, &problem))
        })
    }

    fn field(&mut self, expr: &Expr, base: &Expr, name: &str) -> Ty {
        let ty = self.plain(base);
        let mut ty = self.dereferenced(base, &ty);
        for _ in 0..MAX_DEREFS {
            let has_field =
                |def| self.tcx.field_position(def, 0, name).is_some() && !self.tcx.is_enum(def);
            if ty.head.adt().is_some_and(has_field) {
                break;
            }
            let Some((target, step)) = self.deref_step(&ty) else {
                break;
            };
            self.nodes[base.id].adjustments.push(step);
            ty = target;
        }
        let (at, field) = self.named_field(expr, &ty, 0, name);
        self.nodes[expr.id].resolution = Resolution::Field(at, ty.head.adt());
        field
    }

    fn index(&mut self, expr: &Expr, base: &Expr, index: &Expr) -> Ty {
        let ty = self.plain(base);
        let index_ty = self.plain(index);
        // rustc indexes the first type on the way that has any `Index`, which may be a reference.
        let mut ty = self.solver.structurally_resolve(&ty);
        while ty.is_ref() && !self.may_index(&ty, None) {
            self.nodes[base.id].adjustments.push(Adjustment::Deref);
            ty = self.solver.structurally_resolve(ty.inner());
        }
        for _ in 0..MAX_DEREFS {
            if !(ty.is_ref() || self.has_deref(&ty)) || self.may_index(&ty, None) {
                break;
            }
            let Some((target, step)) = self.deref_step(&ty) else {
                break;
            };
            self.nodes[base.id].adjustments.push(step);
            self.not_indexed
                .push((std::mem::replace(&mut ty, target), expr.site));
        }
        let is_overloaded = !matches!(
            self.solver.structurally_resolve(&index_ty).head,
            Head::Prim(_) | Head::Var(_) | Head::Never | Head::Error
        );
        let output = match ty.head {
            Head::Array | Head::Slice if !is_overloaded => {
                self.equate(index.site, &index_ty, &Ty::USIZE);
                ty.inner().clone()
            }
            Head::Var(_) | Head::Error => self.unsuitable(base.site, &ty, "cannot be indexed"),
            head => {
                if matches!(head, Head::Array | Head::Slice) {
                    self.adapt(&index_ty, index.site);
                }
                // An array passes on every index that its slice takes.
                if head == Head::Array
                    && let slice = Ty::new(Head::Slice, [ty.inner().clone()])
                    && (self.may_index(&slice, Some(&index_ty))
                        || !self.may_index(&ty, Some(&index_ty)))
                {
                    self.nodes[base.id].adjustments.push(Adjustment::Unsize);
                    ty = slice;
                }
                let args = [ty.clone(), index_ty.clone()];
                let output = self.project(expr.site, ("Index", "Output"), args);
                // A later coercion to `&part[..]` has to know that it is a slice.
                if matches!(ty.head, Head::Slice | Head::Str) {
                    self.solver.solve();
                }
                output
            }
        };
        self.nodes[expr.id].resolution = Resolution::Index(ty, index_ty);
        output
    }

    /// Whether `base` may implement `Index`, for this type of index or for any.
    fn may_index(&mut self, base: &Ty, index: Option<&Ty>) -> bool {
        let item = self.tcx.library_item("Index");
        self.solver.may_hold(|solver| {
            let index = index.map_or_else(|| solver.fresh(VarKind::Any), Ty::clone);
            solver.require(Predicate::holds(item, [base.clone(), index]));
            true
        })
    }
}

/// The expression that gives `value` its type, through blocks and prefix operators.
pub(super) fn tail(value: &Expr) -> &Expr {
    match &value.kind {
        ExprKind::Unary(_, inner)
        | ExprKind::Block(_, Some(inner))
        | ExprKind::Labelled(_, inner) => tail(inner),
        _ => value,
    }
}

impl crate::typeck::TyCtxt {
    /// The position of a variant's field.
    pub fn field_position(&self, def: DefId, variant: u32, name: &str) -> Option<usize> {
        let adt = self.adt(def)?;
        let mut fields = adt.variants.get(variant as usize)?.fields.iter();
        fields.position(|(field, _)| **field == *name)
    }
}
