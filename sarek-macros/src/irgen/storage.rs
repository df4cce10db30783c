//! Allocates storage for a type: a tree with one IR local or one column of memory for each scalar.
//!
//! A private or shared `[(f32, u8); 16]` is two memories, of 16 `f32`s and of 16 `u8`s. In a buffer
//! the same two columns have offsets and strides within one memory, as `sarek_core::layout` places
//! them.

use sarek_core::ir::{Memory, MemoryInfo, ParamId, Scalar, SharedLen, Space};
use sarek_core::layout;

use super::shape::Shape;
use super::tile_rules::TILE_IN_MEMORY;
use super::value::{Column, Place, Value, ValueKind};
use super::{Failed, Flow, IrGen};
use crate::typeck::Ty;

/// The most scalars of one kind in an array of one thread's own, or in a shared one.
const MAX_SCALARS: u64 = 1 << 18;

/// How much all of a thread's arrays may take.
const MAX_PRIVATE_MIB: u64 = 16;

/// The most elements in an array that holds references.
const MAX_LIST: u32 = 256;

/// Where storage is made. All but a buffer of whole elements keep one array for each scalar field.
#[derive(Clone, Copy)]
pub(super) enum StorageClass {
    Private,
    Shared,
    /// The elements of a `#[shared]` parameter.
    SharedParam(ParamId),
    /// The elements of a buffer, laid out by `layout`.
    Buffer(Memory),
    /// The elements of a `#[soa]` parameter.
    Soa(ParamId),
}

/// Where in the whole a part of a type stands.
#[derive(Clone, Default)]
struct Position {
    name: String,
    /// In a buffer, bytes from the start of the element.
    offset: u64,
    /// The length of each array around it, outermost first.
    lengths: Vec<u32>,
    /// In a buffer, the bytes between the elements of each of those arrays.
    byte_strides: Vec<u64>,
    last_variant: Option<u32>,
    /// Whether it is part of an enum's variant, outside a thread's own storage.
    is_payload: bool,
    depth: usize,
}

impl Position {
    fn named(name: &str) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }
}

impl IrGen<'_> {
    /// Storage of this thread's own.
    pub(super) fn allocate(&mut self, ty: &Ty, name: Option<&str>) -> Flow<Place> {
        Ok(self
            .storage(ty, StorageClass::Private, name.unwrap_or_default())?
            .place())
    }

    /// Storage of this thread's own that holds `value`.
    pub(super) fn stored(&mut self, ty: &Ty, name: Option<&str>, value: &Value) -> Flow<Place> {
        let storage = self.allocate(ty, name)?;
        self.write(&storage, value).map(|()| storage)
    }

    pub(super) fn storage(&mut self, ty: &Ty, class: StorageClass, name: &str) -> Flow<Value> {
        self.build(ty, class, Position::named(name))
    }

    /// Storage for the elements of a parameter, whose number only a launch gives.
    pub(super) fn elements(
        &mut self,
        element: &Ty,
        class: StorageClass,
        name: &str,
    ) -> Flow<Value> {
        self.build_array(element, 1, class, Position::named(name))
    }

    fn build(&mut self, ty: &Ty, class: StorageClass, mut at: Position) -> Flow<Value> {
        at.depth += 1;
        self.check_depth(at.depth)?;
        let is_private = matches!(class, StorageClass::Private);
        let node = match self.counted(|cx| cx.shape(ty))? {
            Shape::Scalar(scalar) => self.leaf(scalar, class, at)?,
            Shape::Pointer if is_private => ValueKind::Slot(self.slots.add()),
            Shape::Pointer => {
                return self.error("shared memory cannot hold references; store indices instead");
            }
            Shape::Array(..) if !is_private && self.is_tile(ty) => {
                return self.error(TILE_IN_MEMORY);
            }
            Shape::Array(element, len)
                if is_private && at.lengths.is_empty() && self.has_pointers(&element, 0)? =>
            {
                if len > MAX_LIST {
                    return self.error(format!("an array of references has at most {MAX_LIST} elements; store indices instead"));
                }
                let elements = (0..len).map(|_| self.build(&element, class, at.clone()));
                ValueKind::List(elements.collect::<Flow<_>>()?)
            }
            // Each element has columns of its own.
            Shape::Array(element, len) if matches!(class, StorageClass::Soa(_)) => {
                let elements = (0..len).map(|index| {
                    let name = format!("{}_{index}", at.name);
                    self.build(&element, class, Position { name, ..at.clone() })
                });
                ValueKind::List(elements.collect::<Flow<_>>()?)
            }
            Shape::Array(element, len) => {
                let storage = self.build_array(&element, len, class, at)?;
                if self.is_tile(ty) {
                    self.note_tile_storage(&storage);
                }
                return Ok(storage);
            }
            // Atomic operations are on integers, so a float is held as its bits. A half has a word to
            // itself, except in a buffer, whose layout the host shares.
            Shape::Fields(_) if self.is_library_type(ty, "Atomic") => {
                let scalar = match ty.inner().prim().map(|prim| prim.scalar()) {
                    Some(scalar) if scalar.is_float() => scalar.unsigned(),
                    Some(scalar) => scalar,
                    None if matches!(class, StorageClass::Buffer(_)) => Scalar::U16,
                    None => Scalar::U32,
                };
                ValueKind::Fields(vec![Value::new(self.leaf(scalar, class, at)?)])
            }
            shape => {
                let last_variant = match &shape {
                    Shape::Enum(variants) if !is_private => {
                        Some(variants.len().saturating_sub(1) as u32)
                    }
                    _ => None,
                };
                let parts = shape.parts();
                let offsets = self.offsets(&parts, class)?;
                let parts = parts.iter().enumerate().map(|(index, part)| {
                    let mut at = at.clone();
                    if !at.name.is_empty() {
                        at.name = format!("{}_{}", at.name, self.part_name(ty, index));
                    }
                    at.offset += offsets.get(index).unwrap_or(&0);
                    at.last_variant = last_variant.filter(|_| index == 0);
                    at.is_payload |= last_variant.is_some() && index > 0;
                    self.build(part, class, at)
                });
                ValueKind::Fields(parts.collect::<Flow<_>>()?)
            }
        };
        Ok(Value::new(node))
    }

    pub(super) fn part_name(&self, ty: &Ty, index: usize) -> String {
        match ty.head.adt().and_then(|def| self.tcx.adt(def)) {
            None => index.to_string(),
            Some(adt) if !adt.is_enum => adt.variants[0].fields[index].0.to_string(),
            Some(_) if index == 0 => "tag".into(),
            Some(adt) => adt.variants[index - 1].name.to_string(),
        }
    }

    fn build_array(
        &mut self,
        element: &Ty,
        len: u32,
        class: StorageClass,
        mut at: Position,
    ) -> Flow<Value> {
        if let StorageClass::Buffer(_) = class {
            let contents = self.atomic_contents(element);
            let data = self
                .data_type(contents.as_ref().unwrap_or(element))?
                .ok_or(Failed)?;
            at.byte_strides.push(layout::size_of(&data));
        }
        at.lengths.push(len);
        Ok(Value::new(ValueKind::Array(
            self.build(element, class, at)?,
            len,
        )))
    }

    /// In a buffer, the offset of each part.
    fn offsets(&mut self, parts: &[Ty], class: StorageClass) -> Flow<Vec<u64>> {
        if !matches!(class, StorageClass::Buffer(_)) {
            return Ok(Vec::new());
        }
        let parts = parts.iter().map(|part| self.data_type(part)?.ok_or(Failed));
        Ok(layout::field_offsets(&parts.collect::<Flow<Vec<_>>>()?))
    }

    fn leaf(&mut self, ty: Scalar, class: StorageClass, at: Position) -> Flow<ValueKind> {
        let Position {
            name, last_variant, ..
        } = at;
        let (strides, count) = dense(&at.lengths);
        let space = match class {
            StorageClass::Private if at.lengths.is_empty() => {
                let name = Some(&*name).filter(|name| !name.is_empty());
                return Ok(ValueKind::Local(self.b.local(ty, name)));
            }
            StorageClass::Buffer(memory) => {
                let size = u64::from(ty.size());
                let strides = at.byte_strides.iter().map(|bytes| bytes / size).collect();
                return Ok(ValueKind::Column(Column {
                    memory,
                    ty,
                    last_variant,
                    offset: at.offset / size,
                    strides,
                }));
            }
            StorageClass::Private => Space::Private(ty.stored(), self.scalars(count)?),
            StorageClass::Shared => {
                Space::Shared(ty.stored(), SharedLen::Fixed(self.scalars(count)?))
            }
            StorageClass::SharedParam(param) => Space::Shared(
                ty.stored(),
                SharedLen::PerElement(param, self.scalars(count)?),
            ),
            StorageClass::Soa(param) => {
                let memories = self.b.kernel.memories.values();
                let is_column = |space: &Space| matches!(space, Space::Buffer { param: of, .. } if *of == param);
                let column = memories.filter(|info| is_column(&info.space)).count();
                Space::Buffer {
                    param,
                    column: column as u32,
                }
            }
        };
        let memory = self.memory(&name, space);
        self.notes.payloads.extend(at.is_payload.then_some(memory));
        Ok(ValueKind::Column(Column {
            memory,
            ty,
            last_variant,
            offset: 0,
            strides,
        }))
    }

    /// The length of a memory that holds `count` scalars. No target has empty arrays.
    pub(super) fn scalars(&mut self, count: u64) -> Flow<u32> {
        if count > MAX_SCALARS {
            self.error(format!("an array in device code holds at most {MAX_SCALARS} scalars; keep larger data in a buffer"))
        } else {
            Ok(count.max(1) as u32)
        }
    }

    /// Fails if the local arrays so far are too large together.
    pub(super) fn check_private_bytes(&mut self) -> Flow<()> {
        if self.b.kernel.local_bytes(|ty| ty) > MAX_PRIVATE_MIB << 20 {
            self.error(format!("after inlining, a kernel's local arrays and their copies take at most {MAX_PRIVATE_MIB} MiB; keep larger data in a buffer"))
        } else {
            Ok(())
        }
    }

    pub(super) fn memory(&mut self, name: &str, space: Space) -> Memory {
        let name = if name.is_empty() {
            self.naming.as_deref().unwrap_or("array")
        } else {
            name
        };
        self.b.kernel.memories.push(MemoryInfo {
            name: name.into(),
            space,
        })
    }

    /// Private storage of the same shape as the storage `like`, inside arrays of these lengths.
    pub(super) fn storage_like(&mut self, like: &Value, lengths: &[u32]) -> Flow<Value> {
        Ok(Value::new(match like.kind() {
            ValueKind::Fields(parts) => {
                return Value::try_fields(parts.iter().map(|it| self.storage_like(it, lengths)));
            }
            ValueKind::List(parts) => {
                let parts = parts.iter().map(|it| self.storage_like(it, lengths));
                ValueKind::List(parts.collect::<Flow<_>>()?)
            }
            ValueKind::Array(element, len) => ValueKind::Array(
                self.storage_like(element, &[lengths, &[*len]].concat())?,
                *len,
            ),
            ValueKind::Column(column) => {
                let at = Position {
                    lengths: lengths.to_vec(),
                    ..Position::default()
                };
                let copy = Value::new(self.leaf(column.ty, StorageClass::Private, at)?);
                if self.is_tile_storage(like) {
                    self.note_tile_storage(&copy);
                }
                return Ok(copy);
            }
            _ => ValueKind::Absent,
        }))
    }
}

/// The strides of nested arrays that have no gaps, and their number of elements in all.
pub(super) fn dense(lengths: &[u32]) -> (Vec<u64>, u64) {
    let mut strides = vec![0; lengths.len()];
    let mut count = 1u64;
    for (stride, len) in strides.iter_mut().zip(lengths).rev() {
        *stride = count;
        count = count.saturating_mul((*len).into());
    }
    (strides, count)
}
