//! Arrays and slices: indexing, copying, and constant tables.
//!
//! An array in memory is a structure of arrays, with one column for each scalar of its element. A
//! slice is an array's place with a *window*: a start and a length. A constant array stays a list
//! of values until a run-time index needs it in constant memory. An array of references is never in
//! memory, so a run-time index into it gives a place with one referent for each element.

use sarek_core::ir::{BinaryOp, CompareOp, LoopHints, Operand, Scalar, Space, Unroll};

use super::storage::dense;
use super::value::{Column, Place, Purity, Referent, Value, ValueKind};
use super::{Flow, IrGen};
use crate::typeck::Ty;

/// An array of up to this many elements is copied without a loop, so that it can stay in registers.
const UNROLLED_COPY: u64 = 32;

/// The most scalars of one kind in a constant table: what one SPIR-V instruction can list.
const MAX_TABLE: u64 = 65_532;

impl IrGen<'_> {
    /// The array of type `ty` that has these elements.
    pub(super) fn array(&mut self, ty: &Ty, elements: Vec<Value>) -> Flow<Value> {
        let list = Value::new(ValueKind::List(elements));
        if list.purity() == Purity::Constant || self.has_pointers(ty, 0)? {
            return Ok(list);
        }
        Ok(view(self.stored(ty, None, &list)?))
    }

    /// The array or slice as a slice, whose referents are arrays and not views of them.
    pub(super) fn slice(&mut self, place: &Place) -> Place {
        if place.window.is_some() {
            return place.clone();
        }
        let mut referents = Vec::new();
        for referent in &place.referents {
            match referent.value.kind() {
                ValueKind::View(pointer) => {
                    let viewed = self.pointee(pointer);
                    let viewed = self.slice(&viewed.frozen());
                    referents.extend(self.guarded(viewed, referent.guard).referents);
                }
                _ => referents.push(referent.clone()),
            }
        }
        let len = referents
            .iter()
            .find_map(|referent| match referent.value.kind() {
                ValueKind::List(elements) => Some(elements.len() as u64),
                ValueKind::Repeat(_, len) | ValueKind::Array(_, len) => Some((*len).into()),
                _ => None,
            });
        let window = None;
        Place { referents, window }.sliced(0u64.into(), len.unwrap_or(0).into())
    }

    /// The number of elements in a [`IrGen::slice`].
    pub(super) fn len(&mut self, slice: &Place) -> Flow<Operand> {
        slice
            .window
            .map_or_else(|| self.unreachable(), |window| Ok(window.len))
    }

    /// The same, for a slice that stands for an array.
    fn fixed_len(&mut self, slice: &Place) -> Flow<u64> {
        match self.len(slice)?.constant() {
            Some(len) => Ok(len.bits()),
            None => self.refuse_part(),
        }
    }

    /// A `&[T; N]` into a longer array has a window, so it cannot share storage with one that has none.
    pub(super) fn refuse_part<T>(&mut self) -> Flow<T> {
        self.error("Sarek cannot follow this part of an array; copy it to a variable first, or make it a slice")
    }

    /// Part of a slice, which is known to be within it.
    pub(super) fn window(&mut self, slice: &Place, start: Operand, len: Operand) -> Place {
        match slice.window {
            Some(outer) => slice.clone().sliced(self.add(outer.start, start), len),
            None => slice.clone(),
        }
    }

    /// A slice of arrays of `len` elements, as a slice of their elements.
    pub(super) fn flattened(&mut self, rows: &Place, len: u32) -> Flow<Place> {
        let mut referents = Vec::new();
        for referent in &rows.referents {
            let mut concat = |rows: &mut dyn Iterator<Item = &Value>| {
                let mut elements = Vec::new();
                for row in rows {
                    self.scalars(elements.len() as u64)?;
                    if matches!(row.kind(), ValueKind::Array(..)) {
                        return self.refuse_part();
                    }
                    let slice = self.slice(&row.clone().place());
                    elements.extend(match row.kind() {
                        ValueKind::List(own) => own.clone(),
                        _ => self.read_elements(&slice, len.into())?,
                    });
                }
                Ok(ValueKind::List(elements))
            };
            let value = match referent.value.kind() {
                ValueKind::List(rows) => concat(&mut rows.iter())?,
                ValueKind::Repeat(row, count) => {
                    concat(&mut std::iter::repeat_n(row, *count as usize))?
                }
                ValueKind::Array(row, count) => match row.kind() {
                    ValueKind::Array(element, _) => ValueKind::Array(
                        // Its rows have no gaps between them.
                        with_strides(element, referent.indices.len(), &|_| Vec::new()),
                        count.saturating_mul(len),
                    ),
                    ValueKind::List(_) => return self.refuse_part(),
                    _ => ValueKind::Absent,
                },
                _ => ValueKind::Absent,
            };
            referents.push(Referent {
                value: Value::new(value),
                ..referent.clone()
            });
        }
        let flat = Place::among(referents);
        let mut scaled = |bound| self.b.binary(BinaryOp::Mul, bound, u64::from(len));
        Ok(match rows.window {
            Some(rows) => flat.sliced(scaled(rows.start), scaled(rows.len)),
            None => flat,
        })
    }

    /// A slice as a slice of arrays of `len` elements. Where it starts becomes one more index of each
    /// referent, so it need not be a multiple of `len`.
    pub(super) fn chunked(&mut self, slice: &Place, len: u32) -> Flow<Place> {
        let Some(window) = slice.window else {
            return Ok(slice.clone());
        };
        let mut referents = Vec::new();
        for referent in &slice.referents {
            let mut referent = referent.clone();
            let whole = referent.value.clone();
            let mut in_memory = |element: &Value, count: u32, frozen: bool| {
                let split = |stride: u64| vec![stride, stride * u64::from(len), stride];
                let element = with_strides(element, referent.indices.len(), &split);
                referent.indices.push(window.start);
                referent.frozen |= frozen;
                ValueKind::Array(Value::new(ValueKind::Array(element, len)), count / len)
            };
            let chunks = match (whole.kind(), window.start.constant()) {
                (ValueKind::Array(element, count), _) => in_memory(element, *count, false),
                (ValueKind::Repeat(element, count), _) => ValueKind::Repeat(
                    Value::new(ValueKind::Repeat(element.clone(), len)),
                    count / len,
                ),
                (ValueKind::List(elements), Some(start)) => {
                    let rest = elements.get(start.bits() as usize..).unwrap_or_default();
                    let chunk = |chunk: &[Value]| Value::new(ValueKind::List(chunk.to_vec()));
                    ValueKind::List(rest.chunks_exact(len as usize).map(chunk).collect())
                }
                (ValueKind::List(_), None) if whole.is_scattered() => return self.refuse_part(),
                (ValueKind::List(elements), None) => {
                    in_memory(&self.table(&whole, elements)?, elements.len() as u32, true)
                }
                _ => ValueKind::Absent,
            };
            referent.value = Value::new(chunks);
            referents.push(referent);
        }
        let count = self.b.binary(BinaryOp::Div, window.len, u64::from(len));
        Ok(Place::among(referents).sliced(0u64.into(), count))
    }

    /// The first `len` elements of a slice, as an array. That has no window if it can do without, so that
    /// one reference can point to it or to a whole array.
    pub(super) fn leading_array(&mut self, slice: &Place, len: u32) -> Flow<Place> {
        if len == 0 || slice.referents.iter().any(|it| it.value.is_scattered()) {
            return Ok(self.window(slice, 0u64.into(), u64::from(len).into()));
        }
        let chunks = self.chunked(slice, len)?;
        self.element(&chunks, 0u64.into())
    }

    /// The slice whose only element is in this place.
    pub(super) fn slice_of_one(&mut self, mut element: Place) -> Flow<Place> {
        if element.window.is_some() {
            return self.refuse_part();
        }
        for referent in &mut element.referents {
            referent.value = Value::new(ValueKind::Repeat(referent.value.clone(), 1));
        }
        Ok(element.sliced(0u64.into(), 1u64.into()))
    }

    /// An element of a slice, which is known to be within it.
    pub(super) fn element(&mut self, slice: &Place, index: Operand) -> Flow<Place> {
        let index = self.add(
            slice.window.map_or(0u64.into(), |window| window.start),
            index,
        );
        let mut referents = Vec::new();
        for referent in &slice.referents {
            let at = |value: &Value| Referent {
                value: value.clone(),
                ..referent.clone()
            };
            let indexed = |value: &Value| Referent {
                indices: [&referent.indices[..], &[index]].concat(),
                ..at(value)
            };
            match (referent.value.kind(), index.constant()) {
                (ValueKind::Array(element, _), _) => referents.push(indexed(element)),
                (ValueKind::Repeat(element, _), _) => referents.push(at(element)),
                (ValueKind::List(elements), Some(known)) => {
                    referents.extend(elements.get(known.bits() as usize).map(at))
                }
                (ValueKind::List(elements), None) if referent.value.is_scattered() => {
                    for (position, element) in (0u64..).zip(elements) {
                        let is_here =
                            self.counted(|cx| Ok(cx.b.compare(CompareOp::Eq, index, position)))?;
                        referents.push(Referent {
                            guard: self.both(referent.guard, is_here),
                            ..at(element)
                        });
                    }
                }
                (ValueKind::List(elements), None) => {
                    referents.push(Referent {
                        frozen: true,
                        ..indexed(&self.table(&referent.value, elements)?)
                    });
                }
                _ => {}
            }
        }
        Ok(Place::among(referents))
    }

    /// Faults unless the index is within the slice.
    pub(super) fn check_index(&mut self, slice: &Place, index: Operand) -> Flow<()> {
        let len = self.len(slice)?;
        let within = self.b.compare(CompareOp::Lt, index, len);
        let texts = ["index out of bounds: the len is ", " but the index is "];
        self.check(within, &texts, &[len, index])
    }

    pub(super) fn read_array(&mut self, place: &Place) -> Flow<Value> {
        let slice = self.slice(place);
        let len = self.fixed_len(&slice)?;
        let changing = slice.referents.iter().find(|referent| {
            !referent.frozen && matches!(referent.value.kind(), ValueKind::Array(..))
        });
        // The one element of `slice_of_one` may be storage, which a view would not copy.
        let is_scattered = |Referent { value, .. }: &Referent| {
            value.is_scattered()
                || value.has_pointers()
                || matches!(value.kind(), ValueKind::Repeat(_, 1))
        };
        match changing.map(|referent| referent.value.kind()) {
            Some(ValueKind::Array(element, _)) => {
                let element = self.storage_like(element, &[len as u32])?;
                let copy = Value::new(ValueKind::Array(element, len as u32)).place();
                self.copy_array(&copy, &slice)?;
                Ok(view(copy))
            }
            _ if place.window.is_none() && !slice.referents.iter().any(is_scattered) => {
                Ok(view(Place {
                    window: None,
                    ..slice
                }))
            }
            _ => Ok(Value::new(ValueKind::List(
                self.read_elements(&slice, len)?,
            ))),
        }
    }

    pub(super) fn read_elements(&mut self, slice: &Place, len: u64) -> Flow<Vec<Value>> {
        let elements = (0..len).map(|at| {
            let element = self.element(slice, at.into())?;
            self.counted(|cx| cx.read(&element))
        });
        elements.collect()
    }

    /// Copies the array `from` to the array `to`, which does not overlap it.
    pub(super) fn copy_array(&mut self, to: &Place, from: &Place) -> Flow<()> {
        let to = self.slice(to);
        let from = self.slice(&from.clone().frozen());
        let len = self.fixed_len(&from)?;
        let copy = |cx: &mut Self, index: Operand| {
            let to = cx.element(&to, index)?;
            let from = cx.element(&from, index)?;
            let element = cx.counted(|cx| cx.read(&from))?;
            cx.write(&to, &element)
        };
        let (mut longest, mut hints) = (UNROLLED_COPY, LoopHints::FINITE);
        if (to.referents.iter()).any(|it| self.is_tile_storage(&it.value)) {
            self.mark_tile_operation();
            self.mark_tile_choices(&to);
            self.mark_tile_choices(&from);
            // Only a GPU's lowering unrolls a tile's loops, and it unrolls them all.
            (longest, hints.unroll) = (1, Unroll::Full);
        }
        let mut referents = to.referents.iter().chain(&from.referents);
        if len <= longest || referents.any(|it| it.value.is_scattered()) {
            return (0..len).try_for_each(|index| copy(self, index.into()));
        }
        self.for_each_index(len.into(), hints, copy)
    }

    /// A loop in which `copy` gets each index below `len`.
    pub(super) fn for_each_index(
        &mut self,
        len: Operand,
        hints: LoopHints,
        copy: impl Fn(&mut Self, Operand) -> Flow<()>,
    ) -> Flow<()> {
        let counter = self.b.local(Scalar::U64, Some("copied"));
        self.b.set(counter, 0u64);
        let copied = self.emit_loop(Ty::UNIT, hints, None, |cx, end| {
            let index = cx.b.get(counter);
            let more = cx.b.compare(CompareOp::Lt, index, len);
            cx.leave_unless(more, cx.joins[end].label)?;
            copy(cx, index)?;
            let next = cx.b.binary(BinaryOp::Add, index, 1u64);
            cx.b.set(counter, next);
            Ok(())
        });
        copied.map(drop)
    }

    /// The columns of constant memory that hold the elements of a constant list.
    fn table(&mut self, list: &Value, elements: &[Value]) -> Flow<Value> {
        if let Some((_, table)) = self.tables.iter().find(|(known, _)| known == list) {
            return Ok(table.clone());
        }
        let table = self.columns(elements, &[elements.len() as u32])?;
        self.tables.push((list.clone(), table.clone()));
        Ok(table)
    }

    /// `cells` has the same part of every element of nested arrays of these lengths.
    fn columns(&mut self, cells: &[Value], lengths: &[u32]) -> Flow<Value> {
        self.check_table(cells.len() as u64)?;
        let is_present = |cell: &&Value| !matches!(cell.kind(), ValueKind::Absent);
        let Some(sample) = cells.iter().find(is_present) else {
            return Ok(Value::absent());
        };
        match sample.kind() {
            ValueKind::Scalar(sample) => {
                let ty = self.b.ty(*sample);
                let bits = cells
                    .iter()
                    .map(|cell| cell.scalar().map_or(0, |value| value.bits()));
                let memory = self.memory("table", Space::Constant(ty.stored(), bits.collect()));
                Ok(Value::new(ValueKind::Column(Column {
                    memory,
                    ty,
                    last_variant: None,
                    offset: 0,
                    strides: dense(lengths).0,
                })))
            }
            ValueKind::Fields(fields) => {
                let column = |at| {
                    let column: Vec<_> = cells.iter().map(|cell| cell.field(at)).collect();
                    self.columns(&column, lengths)
                };
                Value::try_fields((0..fields.len()).map(column))
            }
            _ => {
                let sample = self.slice(&sample.clone().place());
                let len = self.fixed_len(&sample)?;
                let mut inner = Vec::new();
                self.check_table(cells.len() as u64 * len)?;
                for cell in cells {
                    let slice = self.slice(&cell.clone().place());
                    inner.extend(self.read_elements(&slice, len)?);
                }
                let element = self.columns(&inner, &[lengths, &[len as u32]].concat())?;
                Ok(Value::new(ValueKind::Array(element, len as u32)))
            }
        }
    }

    fn check_table(&mut self, entries: u64) -> Flow<()> {
        if entries > MAX_TABLE {
            self.error(format!(
                "a constant table has at most {MAX_TABLE} entries; keep larger data in a buffer"
            ))
        } else {
            Ok(())
        }
    }
}

/// The value of an array that nothing changes any more.
fn view(array: Place) -> Value {
    Value::new(ValueKind::View(array.frozen().pointer()))
}

/// The storage of an element, with what `replace` gives in place of the stride of the array at this depth
/// around it.
fn with_strides(storage: &Value, depth: usize, replace: &dyn Fn(u64) -> Vec<u64>) -> Value {
    let changed = |part| with_strides(part, depth, replace);
    Value::new(match storage.kind() {
        ValueKind::Fields(parts) => ValueKind::Fields(parts.iter().map(changed).collect()),
        ValueKind::List(parts) => ValueKind::List(parts.iter().map(changed).collect()),
        ValueKind::Array(element, len) => ValueKind::Array(changed(element), *len),
        ValueKind::Column(column) => {
            let (outer, inner) = (&column.strides[..depth], &column.strides[depth + 1..]);
            ValueKind::Column(Column {
                strides: [outer, &replace(column.strides[depth]), inner].concat(),
                ..*column
            })
        }
        _ => ValueKind::Absent,
    })
}
