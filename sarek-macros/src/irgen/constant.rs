//! Constant evaluation.
//!
//! A constant's body is lowered like a kernel's. Usually it folds to a constant value on the way.
//! If it has loops or mutable variables, the emitted IR is made to store the value in a buffer, and
//! `sarek-core`'s interpreter runs it.

use std::rc::Rc;

use sarek_core::interp::{self, Arg, Launch};
use sarek_core::ir::{Access, Const, Operand, Param, ParamKind, Scalar, Space};
use sarek_core::{layout, verify};

use super::call::Callee;
use super::inlining::{Plan, until_settled};
use super::shape::Shape;
use super::storage::StorageClass;
use super::value::{Purity, Value, ValueKind};
use super::{Failed, Flow, IrGen};
use crate::ids::DefId;
use crate::typeck::{ConstValue, Head, Ty, TyCtxt};

/// How many steps of the interpreter one constant may take.
const MAX_STEPS: u64 = 20_000_000;

/// The [`Evaluator`](crate::typeck::Evaluator) of constants. `None` after an error.
pub fn eval_const(tcx: &TyCtxt, def: DefId, args: &[Ty]) -> Option<ConstValue> {
    let (_, value) = until_settled(Plan::for_constant(), |plan| {
        let mut cx = IrGen::new(tcx, def, [1; 3]);
        cx.inlining.plan = plan;
        let value = cx.evaluate(def, args);
        (cx, value)
    });
    value.ok().map(wrapped)
}

fn wrapped(value: Value) -> ConstValue {
    ConstValue {
        scalar: value.scalar(),
        value: Rc::new(value),
    }
}

/// The fields of a constant tuple, the elements of an array or a slice, or what a reference points to.
pub fn const_parts(whole: &ConstValue) -> Option<Vec<ConstValue>> {
    fn parts(whole: &Value) -> Option<Vec<Value>> {
        Some(match whole.kind() {
            ValueKind::Fields(parts) | ValueKind::List(parts) => parts.clone(),
            ValueKind::Repeat(part, len) => vec![part.clone(); *len as usize],
            ValueKind::View(pointer) => parts(parts(pointer)?.first()?)?,
            ValueKind::Pointer(place) => {
                let pointee = &place.only().filter(|it| it.indices.is_empty())?.value;
                let Some(window) = place.window else {
                    return Some(vec![pointee.clone()]);
                };
                let (start, len) = (window.start.constant()?.int(), window.len.constant()?.int());
                let elements = parts(pointee)?.into_iter().skip(start as usize);
                vec![Value::new(ValueKind::List(
                    elements.take(len as usize).collect(),
                ))]
            }
            _ => return None,
        })
    }
    Some(
        parts(whole.value.downcast_ref()?)?
            .into_iter()
            .map(wrapped)
            .collect(),
    )
}

impl IrGen<'_> {
    /// The value of a constant, which may be a trait's.
    pub(super) fn constant(&mut self, def: DefId, args: Vec<Ty>) -> Flow<Value> {
        let Callee::Item(def, args) = self.callee(def, args)? else {
            return Err(Failed);
        };
        let constant = self.tcx.const_eval(def, &args).ok_or(Failed)?;
        constant.value.downcast_ref().cloned().ok_or(Failed)
    }

    fn evaluate(&mut self, def: DefId, args: &[Ty]) -> Flow<Value> {
        let mut frame = self.frame_for(def, args.to_vec())?;
        frame.is_const = true;
        let typed = frame.typed.clone();
        let ty = self.normalize(frame.typed.output.subst(args));
        if !def.in_library() {
            self.at(typed.body().value.site);
        }

        let value = self.inline(frame, None, Vec::new(), None);
        let value = value.or_else(|_| self.refuse_panic())?;
        if value.purity() == Purity::Constant {
            return Ok(value);
        }
        let (mut types, mut parts) = (Vec::new(), Vec::new());
        self.map_computed(&ty, &value, &mut |ty, part| {
            types.push(ty.clone());
            parts.push(part.clone());
            part.clone()
        })?;
        let results = self.interpret(&Ty::tuple(types), &Value::fields(parts))?;
        let mut results = (0..).map(|at| results.field(at));
        self.map_computed(&ty, &value, &mut |_, _| {
            results.next().unwrap_or_else(Value::absent)
        })
    }

    /// The value, with what `replace` gives for each part that holds no reference and is not a constant yet.
    /// A reference then points to a copy.
    fn map_computed(
        &mut self,
        ty: &Ty,
        value: &Value,
        replace: &mut dyn FnMut(&Ty, &Value) -> Value,
    ) -> Flow<Value> {
        if value.purity() == Purity::Constant {
            return Ok(value.clone());
        } else if !self.has_pointers(ty, 0)? {
            return Ok(replace(ty, value));
        }
        let mut inside = |cx: &mut Self, ty: &Ty, part: &Value| {
            cx.counted(|cx| cx.map_computed(ty, part, replace))
        };
        match self.shape(ty)? {
            Shape::Pointer if ty.head == Head::FnPtr => self.refuse_references(),
            Shape::Pointer => {
                let place = self.pointee(value);
                let len = place.window.and_then(|window| window.len.constant());
                let pointee = match (ty.inner().head, len) {
                    (Head::Slice, Some(len)) => Ty::array(ty.inner().inner().clone(), len.int()),
                    (Head::Slice | Head::Str, _) => return self.refuse_references(),
                    _ => ty.inner().clone(),
                };
                let contents = self.read(&place)?;
                let copy = inside(self, &pointee, &contents)?.place();
                let is_slice = ty.inner().head == Head::Slice;
                Ok(if is_slice { self.slice(&copy) } else { copy }.pointer())
            }
            Shape::Array(element, len) => {
                let slice = self.slice(&value.clone().place());
                let elements = self.read_elements(&slice, len.into())?;
                let elements = elements.iter().map(|it| inside(self, &element, it));
                Ok(Value::new(ValueKind::List(elements.collect::<Flow<_>>()?)))
            }
            Shape::Enum(_) if value.field(0).scalar().is_none() => self.refuse_references(),
            shape => {
                let parts = shape.parts().into_iter().enumerate();
                Value::try_fields(parts.map(|(at, part)| inside(self, &part, &value.field(at))))
            }
        }
    }

    /// Lowers `const { … }` in place. What would be a fault elsewhere is a compile error there.
    pub(super) fn const_block(
        &mut self,
        emit: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        let outer = std::mem::replace(&mut self.frame_mut().is_const, true);
        let value = emit(self);
        self.frame_mut().is_const = outer;
        value.or_else(|_| self.refuse_panic())
    }

    fn refuse_panic<T>(&mut self) -> Flow<T> {
        if self.tcx.has_errors() {
            return Err(Failed);
        }
        self.error("this constant panics")
    }

    fn refuse_references<T>(&mut self) -> Flow<T> {
        self.error("in a constant, no loop or `mut` variable can decide a slice's length, or the variant of an enum that holds a reference; use an array or an index")
    }

    /// Runs the statements so far, to learn what `value` comes to.
    fn interpret(&mut self, ty: &Ty, value: &Value) -> Flow<Value> {
        let Some(data) = self.data_type(ty)? else {
            return self.refuse_references();
        };
        self.scalars(layout::leaf_count(&data))?;
        let param = self.b.kernel.signature.params.push(Param {
            name: "value".into(),
            ty: data.clone(),
            kind: ParamKind::Slice(Access::Write),
        });
        let memory = self.memory("value", Space::Buffer { param, column: 0 });
        let output = self.elements(ty, StorageClass::Buffer(memory), "value")?;
        let output = self.element(&output.place(), 0u64.into())?;
        self.write(&output, value)?;
        self.lower_calls();
        self.check_private_bytes()?;

        let buffer = Arg::buffer(1, vec![0; layout::size_of(&data) as usize]);
        let mut launch = Launch::new([1; 3], vec![buffer]);
        launch.step_limit = MAX_STEPS;
        let kernel = verify::verify(self.b.kernel.clone()).map_err(|error| error.to_string());
        if let Err(error) = kernel
            .and_then(|kernel| interp::run(&kernel, &mut launch).map_err(|stop| stop.to_string()))
        {
            return self.error(format!("Sarek cannot evaluate this constant: {error}"));
        }
        let bytes = launch.args[0].bytes();
        let mut leaves = layout::leaves(&data).into_iter();
        self.assemble(ty, &mut |_, ty| {
            let start = leaves.next().map_or(0, |leaf| leaf.offset as usize);
            let mut bits = [0; 8];
            bits[..ty.size() as usize].copy_from_slice(&bytes[start..][..ty.size() as usize]);
            Const::new(ty, u64::from_le_bytes(bits)).into()
        })
    }

    /// The value of a data type whose scalars `next` gives, in declaration order.
    pub(super) fn assemble(
        &mut self,
        ty: &Ty,
        next: &mut dyn FnMut(&mut Self, Scalar) -> Operand,
    ) -> Flow<Value> {
        match self.shape(ty)? {
            Shape::Scalar(scalar) => Ok(next(self, scalar).into()),
            Shape::Array(element, len) => {
                let elements = (0..len)
                    .map(|_| self.counted(|cx| cx.assemble(&element, next)))
                    .collect::<Flow<_>>()?;
                self.array(ty, elements)
            }
            shape => Value::try_fields(shape.parts().iter().map(|it| self.assemble(it, next))),
        }
    }
}
