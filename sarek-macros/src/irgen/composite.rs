//! Composite parameters: shaped arrays, and the `Option`s and structs that hold slices or arrays.
//!
//! The IR has only buffers and plain values, so a composite is declared as one IR parameter for each
//! of its parts, and the body gets the value that those make up:
//!
//! ```text
//! x: Array<f32, 2>       x: &[f32]   x.extents: [u32; 2]   x.strides: [u32; 2]
//! bias: Option<&[f32]>   bias.is_some: bool   bias: &[f32]
//! csr: Csr<'_>           csr.starts: &[u32]   csr.scale: f32
//! ```
//!
//! `sarek_rt::Argument` lists the host's parts in the same order.

use sarek_core::ir::{self, Input, Operand, Param, ParamId, ParamKind, Scalar};

use super::shape::Shape;
use super::value::Value;
use super::{Flow, IrGen};
use crate::typeck::{Head, Ty};

/// How many axes the library's arrays hold, and so the most that an array has.
const MAX_RANK: u32 = 4;

/// The IR parameters that one of a kernel's parameters has become.
pub(super) enum Declared {
    /// With its own type, less any `&[...]`.
    Single(ParamId, Ty),
    /// A reference to plain data, which is passed by value.
    Borrowed(Box<Self>),
    Array {
        data: Box<Declared>,
        extents: ParamId,
        strides: ParamId,
        rank: u32,
    },
    Option {
        is_some: ParamId,
        payload: Box<Declared>,
    },
    Struct(Vec<Declared>),
}

impl IrGen<'_> {
    /// Declares a parameter that has no attribute, or a part of such a parameter.
    pub(super) fn declare_parts(&mut self, name: &str, ty: &Ty) -> Flow<Declared> {
        if ty.is_ref() || ty.head == Head::FnPtr || !self.has_pointers(ty, 0)? {
            return self.declare_param(name.into(), ty, None);
        }
        if self.is_library_type(ty, "Array") {
            return self.declare_array(name, ty, false);
        }
        if self.is_library_type(ty, "ArrayMut") {
            let array = self.declare_array(name, ty, true)?;
            return Ok(Declared::Struct(vec![array]));
        }
        if self.is_library_type(ty, "Option") {
            let is_some = self.declare_part(name, "is_some", ir::Type::is_some());
            let payload = Box::new(self.declare_parts(name, ty.inner())?);
            return Ok(Declared::Option { is_some, payload });
        }
        match (ty.head, self.shape(ty)?) {
            (Head::Adt(def), Shape::Fields(fields)) if !def.in_library() => {
                let fields = fields.iter().enumerate().map(|(at, field)| {
                    let name = format!("{name}.{}", self.part_name(ty, at));
                    self.declare_parts(&name, field)
                });
                Ok(Declared::Struct(fields.collect::<Flow<_>>()?))
            }
            _ => self.error(format!(
                "a `{}` cannot cross between host and device, since only a struct or an `Option` \
                 can hold a kernel's slices and arrays",
                self.show(ty)
            )),
        }
    }

    fn declare_array(&mut self, name: &str, ty: &Ty, is_mutable: bool) -> Flow<Declared> {
        let rank = self.length(&ty.args()[1])?;
        if !(1..=MAX_RANK).contains(&rank) {
            return self.error(format!(
                "an array has from 1 to {MAX_RANK} axes, and this has {rank}"
            ));
        }
        let slice = Ty::new(Head::Slice, &ty.args()[..1]).reference(is_mutable);
        Ok(Declared::Array {
            data: Box::new(self.declare_param(name.into(), &slice, None)?),
            extents: self.declare_part(name, "extents", ir::Type::per_axis(rank)),
            strides: self.declare_part(name, "strides", ir::Type::per_axis(rank)),
            rank,
        })
    }

    fn declare_part(&mut self, whole: &str, part: &str, ty: ir::Type) -> ParamId {
        self.b.kernel.signature.params.push(Param {
            name: format!("{whole}.{part}"),
            ty,
            kind: ParamKind::Value,
        })
    }

    /// What the body gets for a parameter. `index` is the thread's element for `#[each]`.
    pub(super) fn argument(&mut self, declared: &Declared, index: Operand) -> Flow<Value> {
        match declared {
            Declared::Single(id, ty) => self.param(*id, ty, index),
            Declared::Borrowed(value) => Ok(self.argument(value, index)?.place().pointer()),
            Declared::Array {
                data,
                extents,
                strides,
                rank,
            } => {
                let data = self.argument(data, index)?;
                let axes = (0..MAX_RANK).map(|axis| {
                    let [extent, stride] = if axis < *rank {
                        [*extents, *strides].map(|id| self.size_arg(id, axis))
                    } else {
                        [1u64.into(), 0u64.into()]
                    };
                    Value::fields([extent.into(), stride.into()])
                });
                Ok(Value::fields([data, Value::fields(Vec::from_iter(axes))]))
            }
            Declared::Option { is_some, payload } => {
                let tag = self.b.input(Input::Arg(*is_some, 0));
                let some = Value::fields([self.argument(payload, index)?]);
                Ok(Value::fields([tag.into(), Value::unit(), some]))
            }
            Declared::Struct(fields) => {
                Value::try_fields(fields.iter().map(|field| self.argument(field, index)))
            }
        }
    }

    fn size_arg(&mut self, id: ParamId, leaf: u32) -> Operand {
        let size = self.b.input(Input::Arg(id, leaf));
        self.b.cast(size, Scalar::U64)
    }
}
