//! The methods that `#[derive]` would write for structs and enums, and that std has for tuples.
//!
//! Each calls the same method on the fields in turn: `a == b` on a `Point` is
//! `a.x == b.x && a.y == b.y`. An enum's discriminant is computed here too, since derived
//! comparisons order variants by it.

use std::collections::BTreeSet;

use sarek_core::ir::{BinaryOp, CompareOp, Const, Operand, Scalar};

use super::shape::Shape;
use super::value::{Place, Value, ValueKind};
use super::{Failed, Flow, IrGen};
use crate::ids::DefId;
use crate::syntax::Prim;
use crate::typeck::{Head, Ty};

/// The position of `Ordering::Equal`.
const EQUAL: u32 = 1;

/// What to do with the fields of one variant, or of a struct.
type OnFields<'f, 'p> = &'f mut dyn FnMut(&mut IrGen<'p>, Option<u32>, &[Ty]) -> Flow<Value>;

/// Whether `ty` is a tuple that has its own version of this provided method. std's tuples pass
/// each comparison operator on to their fields, which derived `impl`s do not.
pub(super) fn tuples_override(method: &str, ty: &Ty) -> bool {
    ty.head == Head::Tuple && *ty != Ty::UNIT && ["ne", "lt", "le", "gt", "ge"].contains(&method)
}

impl<'p> IrGen<'p> {
    /// The required method of `Clone`, `Default`, `Hash`, `PartialEq`, `PartialOrd` or `Ord`, or a method
    /// that tuples override.
    pub(super) fn derived(
        &mut self,
        method: DefId,
        generics: &[Ty],
        args: &[Value],
    ) -> Flow<Value> {
        let ty = &generics[0];
        let sides: Vec<_> = args.iter().map(|arg| self.pointee(arg)).collect();
        match (&*self.tcx.def(method).name, &sides[..]) {
            ("default", _) => self.default(method, ty),
            ("hash", [value, _]) => self.hash(method, generics, value, &args[1]),
            ("clone", [value]) if self.clones_by_copying(ty) => self.read(value),
            ("clone", _) if self.is_clone_in_doubt(ty) => self.error(format!(
                "the derived `clone` of `{}` skips a field's own `clone` if a derive beside it is `Copy` renamed; write `Copy` by that name, or `#[derive(Clone)]` alone and first",
                ty.display(self.tcx, None)
            )),
            ("clone", [value]) => self.by_variant(ty, ty, value, &mut |cx, variant, fields| {
                let cloned = fields
                    .iter()
                    .enumerate()
                    .map(|(at, field)| cx.call_on_field(method, field, &sides, variant, at));
                let cloned = cloned.collect::<Flow<_>>()?;
                match (ty.head, variant) {
                    (Head::Adt(def), Some(variant)) => cx.construct(def, variant, cloned),
                    _ => Ok(Value::fields(cloned)),
                }
            }),
            ("eq", [left, right]) => {
                let same = self.compare_variants(ty, CompareOp::Eq, left, right)?;
                let equal = self.short_circuit(BinaryOp::And, same, |cx| {
                    let equal =
                        cx.by_variant(&Ty::BOOL, ty, left, &mut |cx, variant, fields| {
                            cx.join_fields(BinaryOp::And, method, fields, &sides, variant)
                        })?;
                    cx.scalar(&equal)
                });
                Ok(equal?.into())
            }
            ("ne", _) => self.join_fields(BinaryOp::Or, method, ty.args(), &sides, None),
            ("lt" | "le", [left, right]) => self.order_tuples(method, EQUAL - 1, ty, [left, right]),
            ("gt" | "ge", [left, right]) => self.order_tuples(method, EQUAL + 1, ty, [left, right]),
            (name, [left, right]) => self.order(method, name == "partial_cmp", ty, [left, right]),
            _ => Err(Failed),
        }
    }

    /// Hashes an enum's discriminant, unless it has only one variant, and then each field.
    fn hash(
        &mut self,
        method: DefId,
        generics: &[Ty],
        value: &Place,
        state: &Value,
    ) -> Flow<Value> {
        let (ty, hasher) = (&generics[0], &generics[1]);
        if matches!(self.shape(ty)?, Shape::Enum(variants) if variants.len() > 1) {
            let position = self.read(&value.field(0))?;
            self.hash_discriminant(generics, position, state)?;
        }
        self.by_variant(&Ty::UNIT, ty, value, &mut |cx, variant, fields| {
            let payload = variant.map_or(value.clone(), |it| value.field(it as usize + 1));
            for (at, field) in fields.iter().enumerate() {
                let args = vec![payload.field(at).pointer(), state.clone()];
                cx.call(method, vec![field.clone(), hasher.clone()], args, None)?;
            }
            Ok(Value::unit())
        })
    }

    /// `generics` are the type and the hasher. The discriminant of any other type than an enum is `0u8`.
    pub(super) fn hash_discriminant(
        &mut self,
        generics: &[Ty],
        position: Value,
        state: &Value,
    ) -> Flow<Value> {
        let (prim, number) = match generics[0].head {
            Head::Adt(def) if self.tcx.is_enum(def) => (
                self.tcx
                    .adt(def)
                    .ok_or(Failed)?
                    .repr
                    .int
                    .unwrap_or(Prim::Isize),
                self.discriminant(def, &Value::fields([position]).place())?,
            ),
            _ => (Prim::Scalar(Scalar::U8), 0u8.into()),
        };
        let ty = Ty::leaf(Head::Prim(prim));
        let number = if prim.is_wide() {
            self.cast_to_wide(number, ty.clone())?
        } else {
            self.b.cast(number, prim.scalar()).into()
        };
        let args = [number.place().pointer(), state.clone()];
        self.call_library(("Hash", "hash"), [ty, generics[1].clone()], args, None)
    }

    /// Whether a clone of `ty` calls no field's `clone`.
    fn clones_by_copying(&self, ty: &Ty) -> bool {
        match ty.head {
            Head::Adt(def) => self.tcx.adt(def).is_some_and(|adt| adt.clones_by_copying),
            Head::Tuple | Head::Closure(..) => false,
            _ => true,
        }
    }

    /// Whether rustc may clone `ty` by copying, and so skip a hand-written `clone` inside it.
    fn is_clone_in_doubt(&self, ty: &Ty) -> bool {
        let adt = ty.head.adt().and_then(|def| self.tcx.adt(def));
        if !adt.is_some_and(|adt| adt.may_clone_by_copying) {
            return false;
        }
        let mut seen = BTreeSet::new();
        let mut parts = vec![ty.clone()];
        while let Some(part) = parts.pop() {
            if part.is_ref() {
                continue;
            }
            parts.extend(part.args().iter().cloned());
            if let Head::Adt(def) = part.head
                && !def.in_library()
                && seen.insert(def)
            {
                if !self.tcx.derives(def, "Clone") {
                    return true;
                }
                parts.extend(self.tcx.fields(def).iter().flatten().cloned());
            }
        }
        false
    }

    fn default(&mut self, method: DefId, ty: &Ty) -> Flow<Value> {
        match (self.shape(ty)?, ty.head) {
            (Shape::Enum(_), Head::Adt(def)) => {
                let adt = self.tcx.adt(def).ok_or(Failed)?;
                let variant = adt.variants.iter().position(|it| it.is_default);
                self.construct(def, variant.ok_or(Failed)? as u32, Vec::new())
            }
            (shape, _) => {
                let fields = shape
                    .parts()
                    .into_iter()
                    .map(|field| self.call(method, vec![field], Vec::new(), None));
                Value::try_fields(fields)
            }
        }
    }

    /// What `f` gives for the fields of the variant that `place` holds, or for a struct's.
    fn by_variant(
        &mut self,
        output: &Ty,
        ty: &Ty,
        place: &Place,
        f: OnFields<'_, 'p>,
    ) -> Flow<Value> {
        let variants = match self.shape(ty)? {
            Shape::Enum(variants) => variants,
            shape => return f(self, None, &shape.parts()),
        };
        self.labelled(output.clone(), None, |cx, done| {
            let Some((last, most)) = variants.split_last() else {
                return cx.unreachable();
            };
            for (variant, fields) in (0..).zip(most) {
                let is_current = cx.is_variant(place, variant)?;
                cx.when(is_current, |cx| {
                    f(cx, Some(variant), fields.args()).and_then(|value| cx.deliver(done, &value))
                })?;
            }
            f(cx, Some(most.len() as u32), last.args())
        })
    }

    /// Calls the trait's method on the same field of each side.
    fn call_on_field(
        &mut self,
        method: DefId,
        ty: &Ty,
        sides: &[Place],
        variant: Option<u32>,
        at: usize,
    ) -> Flow<Value> {
        let field = |side: &Place| match variant {
            Some(variant) => side.field(variant as usize + 1).field(at).pointer(),
            None => side.field(at).pointer(),
        };
        let generics = vec![ty.clone(); self.tcx.parent_count(method)];
        self.call(method, generics, sides.iter().map(field).collect(), None)
    }

    /// Calls the method on each pair of fields, and joins the answers with `&&` or `||`.
    fn join_fields(
        &mut self,
        op: BinaryOp,
        method: DefId,
        fields: &[Ty],
        sides: &[Place],
        variant: Option<u32>,
    ) -> Flow<Value> {
        let mut joined = (op == BinaryOp::And).into();
        for (at, field) in fields.iter().enumerate() {
            joined = self.short_circuit(op, joined, |cx| {
                let answer = cx.call_on_field(method, field, sides, variant, at)?;
                cx.scalar(&answer)
            })?;
        }
        Ok(joined.into())
    }

    /// `<`, `<=`, `>` or `>=`: true if the fields before the last have the `Ordering` at position
    /// `wanted`. If those are equal, the last field's own operator decides.
    fn order_tuples(
        &mut self,
        method: DefId,
        wanted: u32,
        ty: &Ty,
        sides: [&Place; 2],
    ) -> Flow<Value> {
        let (last, rest) = ty.args().split_last().ok_or(Failed)?;
        let partial_cmp = self.tcx.library_member("PartialOrd", "partial_cmp");
        let found = self.order(partial_cmp, true, &Ty::new(Head::Tuple, rest), sides)?;
        let is_wanted = self.is_some_ordering(&found, wanted)?;
        let holds = self.short_circuit(BinaryOp::Or, is_wanted, |cx| {
            let is_tie = cx.is_some_ordering(&found, EQUAL)?;
            cx.short_circuit(BinaryOp::And, is_tie, |cx| {
                let sides = sides.map(Place::clone);
                let answer = cx.call_on_field(method, last, &sides, None, rest.len())?;
                cx.scalar(&answer)
            })
        });
        Ok(holds?.into())
    }

    /// Whether an `Option<Ordering>` holds the `Ordering` at this position.
    fn is_some_ordering(&mut self, found: &Value, position: u32) -> Flow<Operand> {
        let is_some = self.is_variant(&found.clone().place(), 1)?;
        self.short_circuit(BinaryOp::And, is_some, |cx| {
            cx.is_variant(&found.payload().place(), position)
        })
    }

    /// Compares two discriminants. Those of anything but an enum are equal.
    fn compare_variants(
        &mut self,
        ty: &Ty,
        op: CompareOp,
        left: &Place,
        right: &Place,
    ) -> Flow<Operand> {
        let (Shape::Enum(_), Head::Adt(def)) = (self.shape(ty)?, ty.head) else {
            return Ok((op == CompareOp::Eq).into());
        };
        let mut key = |side: &Place| match op {
            CompareOp::Eq => self.read_scalar(&side.field(0)),
            _ => self.discriminant(def, side),
        };
        let left = key(left)?;
        let right = key(right)?;
        Ok(self.b.compare(op, left, right))
    }

    /// `cmp`, or `partial_cmp`: by variant, and then by the first field that differs.
    fn order(
        &mut self,
        method: DefId,
        partial: bool,
        ty: &Ty,
        [left, right]: [&Place; 2],
    ) -> Flow<Value> {
        let output = self.tcx.signature(method).output.clone();
        let result = |position| {
            let ordering = Value::variant(3, position, []);
            if partial {
                Value::some(ordering)
            } else {
                ordering
            }
        };
        let sides = [left.clone(), right.clone()];
        self.labelled(output.clone(), None, |cx, done| {
            for (op, position) in [(CompareOp::Lt, EQUAL - 1), (CompareOp::Gt, EQUAL + 1)] {
                let differs = cx.compare_variants(ty, op, left, right)?;
                cx.when(differs, |cx| cx.deliver(done, &result(position)))?;
            }
            cx.by_variant(&output, ty, left, &mut |cx, variant, fields| {
                for (at, field) in fields.iter().enumerate() {
                    let found = cx.call_on_field(method, field, &sides, variant, at)?;
                    let is_equal = if partial {
                        cx.is_some_ordering(&found, EQUAL)?
                    } else {
                        cx.is_variant(&found.clone().place(), EQUAL)?
                    };
                    cx.unless(is_equal, |cx| cx.deliver(done, &found))?;
                }
                Ok(result(EQUAL))
            })
        })
    }

    /// One variant's discriminant. It evaluates no later variant's, which may name this variant.
    pub(super) fn known_discriminant(&mut self, def: DefId, variant: usize) -> Flow<Operand> {
        let adt = self.tcx.adt(def).ok_or(Failed)?;
        let mut earlier = (0..).zip(adt.variants[..=variant].iter().rev());
        let Some((steps, given)) = earlier.find_map(|(steps, it)| Some((steps, it.discriminant?)))
        else {
            return Ok((variant as u32).into());
        };
        let given = self.constant(given, Vec::new())?.scalar().ok_or(Failed)?;
        Ok(Const::number(given.ty(), given.int() + steps).into())
    }

    /// The number that `as` gives for an enum.
    pub(super) fn discriminant(&mut self, def: DefId, place: &Place) -> Flow<Operand> {
        let tag = self.read_scalar(&place.field(0))?;
        let adt = self.tcx.adt(def).ok_or(Failed)?;
        let mut values = Vec::<i128>::new();
        let mut ty = Scalar::U32;
        for variant in &adt.variants {
            let given = variant
                .discriminant
                .map(|def| self.constant(def, Vec::new())?.scalar().ok_or(Failed))
                .transpose()?;
            ty = given.map_or(ty, Const::ty);
            values.push(given.map_or_else(|| values.last().map_or(0, |last| last + 1), Const::int));
        }
        if values.windows(2).all(|pair| pair[1] == pair[0] + 1) {
            let position = self.b.cast(tag, ty);
            let first = Const::number(ty, values.first().copied().unwrap_or(0));
            return Ok(self.b.binary(BinaryOp::Add, position, first));
        }
        let entry = |value| Operand::from(Const::number(ty, value)).into();
        let table = Value::new(ValueKind::List(values.into_iter().map(entry).collect()));
        let table = self.slice(&table.place());
        let index = self.b.cast(tag, Scalar::U64);
        let entry = self.element(&table, index)?;
        self.read_scalar(&entry)
    }
}
