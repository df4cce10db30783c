//! Intrinsics: the library's functions that have no body, because the kernel language cannot say
//! what they do.
//!
//! An intrinsic is found by its name. One that is named like a unary or binary operation of the IR,
//! such as `pub fn sqrt(self) -> T;`, needs no code here. `collective`, `matrix` and `tile` hold
//! three more groups.

use sarek_core::ir::{
    Address, AtomicOp, BinaryOp, Const, FenceScope, Half, Op, Operand, OverflowOp, Scalar, Side,
    StmtKind, Subnormals, UnaryOp,
};

use super::collective::Collective;
use super::notes::Author;
use super::value::{Place, Referent, Value, ValueKind};
use super::{Failed, Flow, IrGen, matrix};
use crate::typeck::{Head, Ty};

impl IrGen<'_> {
    pub(super) fn intrinsic(&mut self, name: &str, generics: &[Ty], args: &[Value]) -> Flow<Value> {
        let scalar = |at: usize| generics[at].prim().map(|prim| prim.scalar()).ok_or(Failed);
        if let Some(kind) = Collective::named(name) {
            return self.collective((kind, name), generics, args);
        }
        if matrix::provides(name) {
            return self.matrix_intrinsic(name, generics, args);
        }
        if let Some(name) = name.strip_prefix("tile_") {
            return self.tile_intrinsic(name, generics, args);
        }
        if let Some(checked) = name.strip_prefix("must_fit_") {
            let op = OverflowOp::ALL.iter().find(|op| op.name() == checked);
            let op = *op.ok_or(Failed)?;
            if generics[0].is_wide() {
                return self.must_fit_wide(op, &generics[0], args);
            }
            let operands = self.scalars_of(args)?;
            let operands = [operands[0], operands[operands.len() - 1]];
            self.note_overflow(Author::Caller, (op, operands), None);
            return Ok(Value::unit());
        }
        Ok(match name {
            "unpack_f16" => self.unpack(Half::F16, &args[0])?,
            "unpack_bf16" => self.unpack(Half::Bf16, &args[0])?,
            "pack_f16" => self.pack(Half::F16, &args[0])?,
            "pack_bf16" => self.pack(Half::Bf16, &args[0])?,
            "block_fence" => self.fence(name, FenceScope::Block)?,
            "device_fence" => self.fence(name, FenceScope::Device)?,
            "is_in_loop" => Operand::from(self.loops > 0).into(),
            "refuse" => {
                let message = self.pointee(&args[0]);
                return match message.only().map(|referent| referent.value.kind()) {
                    Some(ValueKind::Text(text)) => self.error(&**text),
                    _ => Err(Failed),
                };
            }
            "retype" => args[0].clone(),
            "uninitialized" => Value::absent(),
            "has_fast_math" => Operand::from(self.b.kernel.fast_math).into(),
            "width" if self.tcx.is_half_type(&generics[0]) => Operand::from(16u32).into(),
            "is_floating" if self.tcx.is_half_type(&generics[0]) => Operand::from(true).into(),
            "width" => Operand::from(generics[0].prim().ok_or(Failed)?.bits()).into(),
            "is_signed" => Operand::from(scalar(0)?.is_signed()).into(),
            "is_floating" => Operand::from(scalar(0)?.is_float()).into(),
            "len" | "element" | "window" => {
                let slice = self.pointee(&args[0]);
                match self.scalars_of(&args[1..])?[..] {
                    [index] => self.element(&slice, index)?.pointer(),
                    [start, len] => self.window(&slice, start, len).pointer(),
                    _ => self.len(&slice)?.into(),
                }
            }
            "as_flattened" => {
                let rows = self.pointee(&args[0]);
                let len = self.length(&generics[1])?;
                self.flattened(&rows, len)?.pointer()
            }
            "chunked" => {
                let slice = self.pointee(&args[0]);
                let len = self.length(&generics[1])?;
                self.chunked(&slice, len)?.pointer()
            }
            "leading_array" => {
                let slice = self.pointee(&args[0]);
                let len = self.length(&generics[1])?;
                self.leading_array(&slice, len)?.pointer()
            }
            "slice_from_ref" => {
                let element = self.pointee(&args[0]);
                self.slice_of_one(element)?.pointer()
            }
            "bytes_of" => self.bytes_of(&generics[0], &args[0])?.pointer(),
            "writable" => self.writable(&args[0])?,
            "size_of" | "align_of" | "size_of_val" | "align_of_val" => {
                self.layout_query(name, &generics[0], args.first())?.into()
            }
            "variant_position"
                if generics[0]
                    .head
                    .adt()
                    .is_some_and(|it| self.tcx.is_enum(it)) =>
            {
                let value = self.pointee(&args[0]);
                self.read(&value.field(0))?
            }
            "variant_position" => Operand::from(0u32).into(),
            "hash_discriminant" => self.hash_discriminant(generics, args[0].clone(), &args[1])?,
            "as_bytes" => self.text_bytes(&args[0]).pointer(),
            "bitcast" if generics[0].is_wide() => args[0].clone(),
            "bitcast" => {
                let operand = self.scalar(&args[0])?;
                self.b.bitcast(operand, scalar(1)?).into()
            }
            "count_ones" | "leading_zeros" | "trailing_zeros" | "reverse_bits" | "min" | "max"
            | "mul_high"
                if generics[0].is_wide() =>
            {
                self.call_wide(name, generics.to_vec(), args.to_vec())?
            }
            _ => match (name.strip_prefix("atomic_"), args) {
                (Some(name), [atomic, operands @ ..]) => self.atomic(name, atomic, operands)?,
                _ => self.numeric(name, args)?.into(),
            },
        })
    }

    /// A copy of the bytes of a slice of integers.
    fn bytes_of(&mut self, element: &Ty, slice: &Value) -> Flow<Place> {
        let items = self.pointee(slice);
        let Some(len) = self.len(&items)?.constant() else {
            return self.error(format!(
                "device code hashes a `[{}]` only if its length is a constant; hash an array, or each element",
                self.show(element)
            ));
        };
        let size = i128::from(element.prim().ok_or(Failed)?.bits() / 8);
        let generics = vec![element.clone(), Ty::leaf(Head::Const(len.int() * size))];
        let copy = self.tcx.library_item("copied_bytes");
        let bytes = self.call(copy, generics, vec![slice.clone()], None)?;
        Ok(self.slice(&bytes.place()))
    }

    /// The bytes that a `&str` points to.
    pub(super) fn text_bytes(&mut self, text: &Value) -> Place {
        let mut place = self.pointee(text);
        for referent in &mut place.referents {
            if let ValueKind::Text(text) = referent.value.kind() {
                referent.value = Value::bytes(text.as_bytes());
            }
        }
        place
    }

    fn unpack(&mut self, half: Half, bits: &Value) -> Flow<Value> {
        let op = Op::Unpack(half, Side::Low, self.scalar(bits)?);
        Ok(self.b.op(Scalar::F32, op).into())
    }

    fn pack(&mut self, half: Half, number: &Value) -> Flow<Value> {
        let op = Op::Pack(half, self.scalar(number)?, 0f32.into());
        Ok(self.b.op(Scalar::U32, op).into())
    }

    fn scalars_of(&mut self, values: &[Value]) -> Flow<Vec<Operand>> {
        values.iter().map(|value| self.scalar(value)).collect()
    }

    /// The operation that has this name in the IR.
    fn numeric(&mut self, name: &str, args: &[Value]) -> Flow<Operand> {
        let unary = UnaryOp::ALL.iter().find(|op| op.name() == name);
        let binary = BinaryOp::ALL.iter().find(|op| op.name() == name);
        match (&self.scalars_of(args)?[..], unary, binary) {
            (&[a], Some(op), _) => Ok(self.b.unary(*op, a)),
            (&[a, b], _, Some(op)) => Ok(self.b.binary(*op, a, b)),
            (&[a, b, c], ..) if name == "mul_add" || name == "fma" => {
                let subnormals = if name == "fma" {
                    Subnormals::MayFlush
                } else {
                    Subnormals::Kept
                };
                Ok(self.b.op(self.b.ty(a), Op::Fma(a, b, c, subnormals)))
            }
            (&[a, b, sum], ..) if name == "dp4a" => {
                Ok(self.b.op(self.b.ty(sum), Op::Dot(a, b, sum)))
            }
            _ => self.error(format!("`{name}` has no body")),
        }
    }

    fn atomic(&mut self, name: &str, atomic: &Value, operands: &[Value]) -> Flow<Value> {
        let place = self.pointee(atomic).field(0);
        let operands = self.scalars_of(operands)?;
        let update = AtomicOp::ALL.iter().find(|op| op.name() == name);
        let previous = self.gather(&place, |cx, referent| {
            let address = cx.atomic_address(referent)?;
            // The library passes a half's bits as a `u32`.
            let is_half = address.ty == Scalar::U16;
            let narrowed = |&a| {
                if is_half {
                    cx.b.cast(a, Scalar::U16)
                } else {
                    a
                }
            };
            let operands: Vec<_> = operands.iter().map(narrowed).collect();
            let previous = match (update, &operands[..]) {
                (Some(op), &[value]) => cx.b.op(cx.b.ty(value), Op::Atomic(*op, address, value)),
                (_, &[expected, new]) => {
                    cx.b.op(address.ty, Op::CompareExchange(address, expected, new))
                }
                (_, &[value]) => {
                    cx.b.push(StmtKind::AtomicStore(address, value));
                    Const::zero(address.ty).into()
                }
                _ => cx.b.op(address.ty, Op::AtomicLoad(address)),
            };
            Ok(cx.b.cast(previous, cx.b.ty(previous).widened()))
        })?;
        Ok(if name == "store" {
            Value::unit()
        } else {
            previous.into()
        })
    }

    fn atomic_address(&mut self, referent: &Referent) -> Flow<Address> {
        match referent.value.kind() {
            ValueKind::Column(column) => Ok(self.address(column, referent)),
            _ => self.error("an `Atomic` lives in a buffer or in shared memory, and cannot be moved out; use it through a reference"),
        }
    }
}
