//! How arguments reach a [`function`](super::function) that is not inlined.
//!
//! Data is copied. A reference is passed in one of two ways:
//!
//! | Way | The callee gets | Used for |
//! |---|---|---|
//! | by place | the caller's own place, with its indices as data | memory that threads share, large arrays, and a recursion's first call |
//! | by copy | a copy of the referent, which is copied back if it is `&mut` | small variables, so that all calls share one body; a recursion's own variables, which each call has anew |
//!
//! Rust's aliasing rules hide the copy: nothing else changes the referent during the call, and nothing else reads it
//! behind a `&mut`. The exceptions are a `Cell`, and a reference that outlives the call. Those go by place.

use sarek_core::ir::{LoopHints, Operand, Space};

use super::function::Mark;
use super::shape::Shape;
use super::value::{Place, Purity, Referent, Value, ValueKind, Window};
use super::{Failed, Flow, IrGen};
use crate::typeck::{Head, Ty};

/// The most scalars in a referent that is copied to let calls share a body.
const SMALL_REFERENT: u64 = 64;

/// What the callee must know of an argument at compile time.
#[derive(Clone, PartialEq)]
pub(super) enum Passing {
    /// An absent variant, or the tag of an enum that holds references.
    Known(Value),
    /// A value that holds no reference, which is one datum.
    Data(Ty),
    Fields(Vec<Passing>),
    List(Vec<Passing>),
    /// A `&` to a copy.
    Copy(Box<Passing>),
    /// A `&mut` to a copy of one datum.
    MutableCopy(Ty),
    /// A slice of an array, which is passed by one of those two. Its start and length follow.
    Slice(Box<Passing>),
    /// A `&dyn`, passed as a reference to its real type.
    Erased(Ty, Box<Passing>),
    /// The place's guards, indices and window are data.
    Place(Vec<ReferentShape>, Extent),
}

/// What is known of a place's window.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Whole,
    /// Part of an array, with the constant length that its type gives.
    Fixed(Operand),
    Slice,
}

#[derive(Clone, PartialEq)]
pub(super) struct ReferentShape {
    value: Value,
    frozen: bool,
    indices: usize,
    is_certain: bool,
}

/// Which referents are copied.
#[derive(Clone, Copy)]
pub(super) struct Policy {
    pub copies: bool,
    pub copies_small: bool,
    /// In a recursive call, the moment since which all storage belongs to the recursion.
    pub cycle: Option<Mark>,
}

/// What one call passes at run time.
pub(super) struct Arguments {
    policy: Policy,
    pub data: Vec<(Ty, Value)>,
    outputs: Vec<Output>,
}

/// A datum that is copied back.
struct Output {
    position: usize,
    to: Place,
    /// For a slice, its part of the datum. The rest of the array may have been lent too.
    part: Option<Window>,
}

impl Arguments {
    pub fn new(policy: Policy) -> Self {
        Self {
            policy,
            data: Vec::new(),
            outputs: Vec::new(),
        }
    }

    fn push_indices(&mut self, indices: impl IntoIterator<Item = Operand>) {
        (self.data).extend(indices.into_iter().map(|it| (Ty::USIZE, it.into())));
    }
}

/// How far the callee has read its parameters.
struct Received<'a> {
    params: std::slice::Iter<'a, Place>,
    /// Each parameter that gets a copy back, with that copy.
    copies: Vec<(Place, Place)>,
}

impl IrGen<'_> {
    /// Adds an argument of type `ty` to a call.
    pub(super) fn pass(&mut self, value: &Value, ty: &Ty, call: &mut Arguments) -> Flow<Passing> {
        if !self.has_pointers(ty, 0)? {
            call.data.push((ty.clone(), value.clone()));
            return Ok(Passing::Data(ty.clone()));
        } else if matches!(value.kind(), ValueKind::Absent) {
            return Ok(Passing::Known(value.clone()));
        }
        match self.shape(ty)? {
            Shape::Pointer => {
                let place = self.pointee(value);
                self.counted(|cx| match ty.head {
                    Head::FnPtr => cx.pass_place(place, None, call),
                    _ => cx.pass_reference(place, ty, call),
                })
            }
            Shape::Array(element, len) => {
                let slice = self.slice(&value.clone().place());
                let elements = self.read_elements(&slice, len.into())?;
                let each = elements.iter().map(|it| self.pass(it, &element, call));
                each.collect::<Flow<_>>().map(Passing::List)
            }
            shape => {
                let is_enum = matches!(shape, Shape::Enum(_));
                let has_known_variant = is_enum && value.field(0).scalar().is_some();
                // A reference in a variant that is not current points anywhere, and those in the
                // library's iterators reach more than their types say.
                let is_iterator = !is_enum && ty.head.adt().is_some_and(|def| def.in_library());
                let outer = call.policy;
                call.policy.copies &= is_enum == has_known_variant && !is_iterator;
                let each = shape.parts().into_iter().enumerate().map(|(at, part)| {
                    if has_known_variant && at == 0 {
                        return Ok(Passing::Known(value.field(0)));
                    }
                    self.pass(&value.field(at), &part, call)
                });
                let parts = each.collect::<Flow<_>>()?;
                call.policy = outer;
                Ok(Passing::Fields(parts))
            }
        }
    }

    fn pass_reference(&mut self, mut place: Place, ty: &Ty, call: &mut Arguments) -> Flow<Passing> {
        let is_mutable = ty.head == Head::Ref(true);
        let pointee = ty.inner();
        if let (Head::Dyn(..), [(real, inner)]) = (pointee.head, &self.by_real_type(&place)[..]) {
            let reference = real.clone().reference(is_mutable);
            let passing = self.pass_reference(inner.clone(), &reference, call)?;
            return Ok(Passing::Erased(real.clone(), Box::new(passing)));
        }
        let mut fixed_len = None;
        if let (Head::Array, Some(window)) = (pointee.head, &mut place.window) {
            window.len = u64::from(self.length(&pointee.args()[1])?).into();
            fixed_len = Some(window.len);
        }
        if let Some(copied) = self.copied_type(&place, pointee, is_mutable, call.policy)? {
            let mut whole = place.clone();
            let window = whole.window.take_if(|_| pointee.head == Head::Slice);
            // The array of a slice of chunks starts anywhere, and so may overhang its memory.
            if let Some(Window { start, len }) = window
                && whole.referents.iter().any(|it| !it.indices.is_empty())
                && !self.has_pointers(&copied, 0)?
            {
                whole = self.allocate(&copied, None)?;
                self.copy_slice(&whole.clone().sliced(start, len), &place)?;
            }
            let value = self.read(&whole.frozen())?;
            let mut passing = Passing::Copy(Box::new(self.pass(&value, &copied, call)?));
            if is_mutable {
                passing = Passing::MutableCopy(copied);
                call.outputs.push(Output {
                    position: call.data.len() - 1,
                    to: place,
                    part: window,
                });
            }
            if let Some(Window { start, len }) = window {
                passing = Passing::Slice(Box::new(passing));
                call.push_indices([start, len]);
            }
            return Ok(passing);
        }
        self.pass_place(place, fixed_len, call)
    }

    fn pass_place(
        &mut self,
        mut place: Place,
        fixed_len: Option<Operand>,
        call: &mut Arguments,
    ) -> Flow<Passing> {
        // A slot lists each referent once, so that a recursion cannot make the list grow.
        if place.only().is_none() {
            let slot = self.slots.add();
            self.write_slot(slot, &place)?;
            place = self.read_slot(slot);
        }
        let mut shapes = Vec::new();
        for referent in &place.referents {
            let is_certain = referent.guard == true.into();
            if !is_certain {
                call.data.push((Ty::BOOL, referent.guard.into()));
            }
            call.push_indices(referent.indices.iter().copied());
            if matches!(referent.value.kind(), ValueKind::Captured(_)) {
                return Err(Failed);
            }
            shapes.push(ReferentShape {
                value: self.spill(&referent.value)?,
                frozen: referent.frozen,
                indices: referent.indices.len(),
                is_certain,
            });
        }
        call.push_indices(place.window.iter().flat_map(|it| [it.start, it.len]));
        let extent = match (place.window, fixed_len) {
            (None, _) => Extent::Whole,
            (Some(_), Some(len)) => Extent::Fixed(len),
            (Some(_), None) => Extent::Slice,
        };
        Ok(Passing::Place(shapes, extent))
    }

    /// The type of the copy that stands in for a place, if any does. A slice's whole array is copied.
    fn copied_type(
        &mut self,
        place: &Place,
        pointee: &Ty,
        is_mutable: bool,
        policy: Policy,
    ) -> Flow<Option<Ty>> {
        let referents = &place.referents;
        let is_own = |referent: &Referent| self.is_private(&referent.value);
        let ty = match (pointee.head, place.only().map(|it| it.value.kind())) {
            _ if !policy.copies || referents.is_empty() => return Ok(None),
            (Head::Slice, Some(ValueKind::Array(_, len) | ValueKind::Repeat(_, len)))
                if is_own(&referents[0]) =>
            {
                Ty::array(pointee.inner().clone(), (*len).into())
            }
            (Head::Slice, Some(ValueKind::List(elements))) if is_own(&referents[0]) => {
                Ty::array(pointee.inner().clone(), elements.len() as i128)
            }
            (Head::Slice | Head::Str | Head::Dyn(..), _) => return Ok(None),
            _ if referents.iter().all(|it| it.frozen || is_own(it)) => pointee.clone(),
            _ => return Ok(None),
        };
        let is_constant = referents
            .iter()
            .all(|it| it.value.purity() == Purity::Constant);
        let Some(scalars) = self.immutable_scalars(&ty, 0)? else {
            return Ok(None);
        };
        if (is_mutable || is_constant) && self.has_pointers(&ty, 0)? {
            return Ok(None);
        }
        let is_in_cycle = |mark| referents.iter().any(|it| self.is_newer(&it.value, mark));
        let is_small = policy.copies_small && scalars <= SMALL_REFERENT;
        Ok((is_small || policy.cycle.is_some_and(is_in_cycle)).then_some(ty))
    }

    /// Whether no other thread can reach a referent.
    fn is_private(&self, referent: &Value) -> bool {
        let mut is_private = true;
        referent.for_each_column(&mut |column| {
            let space = &self.b.kernel.memories[column.memory].space;
            is_private &= matches!(space, Space::Private(..) | Space::Constant(..));
        });
        is_private
    }

    /// How many scalars and references a type has. `None` if it can change behind a `&`.
    fn immutable_scalars(&mut self, ty: &Ty, depth: usize) -> Flow<Option<u64>> {
        self.check_depth(depth)?;
        if self.is_library_type(ty, "Cell") || self.is_library_type(ty, "Atomic") {
            return Ok(None);
        }
        let (parts, times) = match self.shape(ty)? {
            Shape::Scalar(_) | Shape::Pointer => return Ok(Some(1)),
            Shape::Array(element, len) => (vec![element], len),
            shape => (shape.parts(), 1),
        };
        let mut sum = 0u64;
        for part in parts {
            match self.counted(|cx| cx.immutable_scalars(&part, depth + 1))? {
                Some(count) => sum = sum.saturating_add(count),
                None => return Ok(None),
            }
        }
        Ok(Some(sum.saturating_mul(times.into())))
    }

    /// After a call, updates the places for which the callee had a `&mut` to a copy.
    pub(super) fn copy_back(&mut self, call: &Arguments, params: &[Place]) -> Flow<()> {
        for Output { position, to, part } in &call.outputs {
            let copy = params[*position].clone().frozen();
            let Some(Window { start, len }) = *part else {
                let changed = self.read(&copy)?;
                self.write(to, &changed)?;
                continue;
            };
            self.copy_slice(to, &copy.sliced(start, len))?;
        }
        Ok(())
    }

    fn copy_slice(&mut self, to: &Place, from: &Place) -> Flow<()> {
        let len = self.len(from)?;
        self.for_each_index(len, LoopHints::FINITE, |cx, index| {
            let (to, from) = (cx.element(to, index)?, cx.element(from, index)?);
            let element = cx.read(&from)?;
            cx.write(&to, &element)
        })
    }

    /// The callee's side of a call: gives `body` its arguments, and then returns their changed copies.
    pub(super) fn receive(
        &mut self,
        passing: &[Passing],
        params: &[Place],
        body: impl FnOnce(&mut Self, Vec<Value>) -> Flow<()>,
    ) -> Flow<()> {
        let mut received = Received {
            params: params.iter(),
            copies: Vec::new(),
        };
        let args = self.rebuild_each(passing, &mut received)?;
        body(self, args)?;
        for (param, copy) in received.copies {
            let changed = self.read(&copy.frozen())?;
            self.write(&param, &changed)?;
        }
        Ok(())
    }

    fn rebuild_each(&mut self, passing: &[Passing], received: &mut Received) -> Flow<Vec<Value>> {
        passing
            .iter()
            .map(|it| self.rebuild(it, received))
            .collect()
    }

    fn rebuild(&mut self, passing: &Passing, received: &mut Received) -> Flow<Value> {
        Ok(match passing {
            Passing::Known(value) => value.clone(),
            Passing::Data(_) => self.read(received.params.next().ok_or(Failed)?)?,
            Passing::Fields(parts) => Value::fields(self.rebuild_each(parts, received)?),
            Passing::List(parts) => {
                Value::new(ValueKind::List(self.rebuild_each(parts, received)?))
            }
            Passing::Copy(pointee) => self.rebuild(pointee, received)?.place().pointer(),
            Passing::MutableCopy(ty) => {
                let param = received.params.next().ok_or(Failed)?;
                let value = self.read(&param.clone().frozen())?;
                let copy = self.stored(ty, None, &value)?;
                received.copies.push((param.clone(), copy.clone()));
                copy.pointer()
            }
            Passing::Erased(real, reference) => {
                let reference = self.rebuild(reference, received)?;
                let place = self.pointee(&reference);
                self.erase(place, real)?.pointer()
            }
            Passing::Slice(array) => {
                let array = self.rebuild(array, received)?;
                let array = self.pointee(&array);
                let array = self.slice(&array);
                let (start, len) = (self.operand_of(received)?, self.operand_of(received)?);
                self.window(&array, start, len).pointer()
            }
            Passing::Place(shapes, extent) => {
                let mut referents = Vec::new();
                for shape in shapes {
                    let guard = if shape.is_certain {
                        true.into()
                    } else {
                        self.operand_of(received)?
                    };
                    let indices = (0..shape.indices).map(|_| self.operand_of(received));
                    referents.push(Referent {
                        guard,
                        value: shape.value.clone(),
                        indices: indices.collect::<Flow<_>>()?,
                        frozen: shape.frozen,
                    });
                }
                let mut place = Place::among(referents);
                if *extent != Extent::Whole {
                    let (start, len) = (self.operand_of(received)?, self.operand_of(received)?);
                    place = match *extent {
                        Extent::Fixed(len) => place.sliced(start, len),
                        _ => place.sliced(start, len),
                    };
                }
                place.pointer()
            }
        })
    }

    fn operand_of(&mut self, received: &mut Received) -> Flow<Operand> {
        self.read_scalar(received.params.next().ok_or(Failed)?)
    }
}
