//! The intrinsics for tiles.
//!
//! A `Tile` has the [shape](Shape) of an array, whose length the block's [`TileLayout`] gives. An array
//! that a tile statement names becomes a [fragment](Space::Fragment), so a product works on the user's own
//! variable:
//!
//! ```text
//! let mut sum = Tile::<f32, 64, 32>::zeros();      m2 "sum" fragment f32 16
//! sum.add_product(a, b);                           tile_product f16 64 32 16 ... m2 f32[0u32] accumulates
//! ```

use sarek_core::ir::{
    Address, Factor, Operand, Product, Scalar, Space, StmtKind, TileFormat, TileLayout, TileOp,
    Window,
};

use super::shape::Shape;
use super::value::{Place, Referent, Value, ValueKind};
use super::{Failed, Flow, IrGen};
use crate::typeck::Ty;

/// What a product does once it has a factor.
type WithFactor<'a, 'p> = &'a mut dyn FnMut(&mut IrGen<'p>, Factor) -> Flow<()>;

impl<'p> IrGen<'p> {
    /// The intrinsic that is called `tile_` and then `name`.
    pub(super) fn tile_intrinsic(
        &mut self,
        name: &str,
        generics: &[Ty],
        args: &[Value],
    ) -> Flow<Value> {
        match name {
            "fragment" => {
                let tile = self.pointee(&args[0]);
                let entries = self.slice(&tile);
                self.mark_tile_choices(&entries);
                return Ok(entries.pointer());
            }
            "frozen" => {
                let tile = self.pointee(&args[0]);
                return self.read(&tile.frozen());
            }
            "is_line" => return self.refuse_unless_line(generics).map(|()| Value::unit()),
            "product" => return self.product(generics, args).map(|()| Value::unit()),
            _ => {}
        }
        let layout = self.tile_layout(generics)?;
        let axis = || Ok(args[0].scalar().ok_or(Failed)?.bits() as usize);
        Ok(match name {
            "held" => Operand::from(u64::from(layout.held()[axis()?])).into(),
            "position" => {
                let nth = self.scalar(&args[1])?;
                let nth = self.b.cast(nth, Scalar::U32);
                let position = layout.position(&mut self.b, axis()?, nth);
                self.b.cast(position, Scalar::U64).into()
            }
            "repeat" => Value::new(ValueKind::Repeat(args[0].clone(), layout.fragment_len())),
            "load" => self.load_tile(&generics[0], layout, &args[0], &args[1])?,
            "store" => {
                self.store_tile(&generics[0], layout, &args[0], &args[1])?;
                Value::unit()
            }
            _ => {
                self.mark_tile_operation();
                Value::unit()
            }
        })
    }

    fn load_tile(
        &mut self,
        entry: &Ty,
        layout: TileLayout,
        view: &Value,
        fill: &Value,
    ) -> Flow<Value> {
        let fill = self.number_in(entry, &fill.clone().place())?;
        let fill = self.read_scalar(&fill)?;
        let tile = self.allocate_tile(entry, layout)?;
        let to = self.as_fragment(entry, &tile)?.ok_or(Failed)?;
        self.with_window(entry, view, &mut |cx, from| {
            let shape = layout.shape();
            cx.push_tile(TileOp::Load {
                shape,
                to,
                from,
                fill,
            });
            Ok(())
        })?;
        self.read(&tile.frozen())
    }

    fn store_tile(
        &mut self,
        entry: &Ty,
        layout: TileLayout,
        view: &Value,
        tile: &Value,
    ) -> Flow<()> {
        let from = self.fragment_of(entry, layout, tile)?;
        self.with_window(entry, view, &mut |cx, to| {
            // rustc refuses a write through `&`, and its message is the one to show.
            if cx.b.kernel.is_read_only(to.at.memory) {
                cx.tcx.give_up();
            }
            let shape = layout.shape();
            cx.push_tile(TileOp::Store { shape, to, from });
            Ok(())
        })
    }

    fn product(&mut self, generics: &[Ty], args: &[Value]) -> Flow<()> {
        let ([input, depth, sum_ty, a_ty, b_ty], [sum, a, b, accumulates, is_tf32]) =
            (generics, args)
        else {
            return Err(Failed);
        };
        let is_set = |flag: &Value| flag.scalar().is_some_and(|flag| flag.is_true());
        let format = match is_set(is_tf32) {
            true => TileFormat::Tf32,
            false => self.tile_format(input)?,
        };
        let layout = self.tile_layout(sum_ty.args())?;
        let [m, n] = layout.shape();
        let shape = [m, n, self.length(depth)?];
        self.check_product(input, format, shape)?;

        // An index or a reference may choose the sum at run time, and then the product works on a copy.
        let (entry, place) = (sum_ty.inner(), self.pointee(sum));
        let mut copy = None;
        let sum = match self.as_fragment(entry, &place)? {
            Some(own) => own,
            None => {
                let storage = copy.insert(self.allocate_tile(entry, layout)?);
                self.copy_array(storage, &place)?;
                self.as_fragment(entry, storage)?.ok_or(Failed)?
            }
        };
        self.with_factor(a_ty, a, &mut |cx, left| {
            cx.with_factor(b_ty, b, &mut |cx, right| {
                cx.push_tile(TileOp::Product(Product {
                    format,
                    shape,
                    factors: [left, right],
                    sum,
                    accumulates: is_set(accumulates),
                }));
                Ok(())
            })
        })?;
        copy.map_or(Ok(()), |copy| self.copy_array(&place, &copy))
    }

    fn tile_format(&mut self, input: &Ty) -> Flow<TileFormat> {
        let name = self.show(input);
        let name = name.strip_prefix("f8").unwrap_or(&name);
        let mut formats = TileFormat::ALL.iter().copied();
        formats.find(|format| format.name() == name).ok_or(Failed)
    }

    fn with_factor(&mut self, ty: &Ty, factor: &Value, then: WithFactor<'_, 'p>) -> Flow<()> {
        let entry = ty.inner();
        if self.is_library_type(ty, "TileView") {
            return self.with_window(entry, factor, &mut |cx, window| {
                then(cx, Factor::Window(window))
            });
        }
        let factor = if self.is_tile(ty) {
            let layout = self.tile_layout(ty.args())?;
            Factor::Held(self.fragment_of(entry, layout, factor)?)
        } else {
            let held = self.shape(ty)?.parts().remove(0);
            let layout = self.tile_layout(held.args())?;
            Factor::Transposed(self.fragment_of(entry, layout, &factor.field(0))?)
        };
        then(self, factor)
    }

    /// Runs what `then` emits for whichever memory a `TileView` is in.
    fn with_window(
        &mut self,
        entry: &Ty,
        view: &Value,
        then: &mut dyn FnMut(&mut Self, Window) -> Flow<()>,
    ) -> Flow<()> {
        let mut pair = |field: usize| -> Flow<[Operand; 2]> {
            let pair = view.field(field);
            Ok([self.scalar(&pair.field(0))?, self.scalar(&pair.field(1))?])
        };
        let (extent, stride) = (pair(1)?, pair(2)?);
        let data = self.pointee(&view.field(0));
        let first = self.first_number(entry, &data)?;
        self.dispatch(&first, |cx, referent| {
            let at = cx.address_of(referent);
            let is_reachable = |at: &Address| {
                let space = &cx.b.kernel.memories[at.memory].space;
                matches!(space, Space::Buffer { .. } | Space::Shared(..))
            };
            let Some(at) = at.filter(is_reachable) else {
                return cx.error(
                    "a tile's window is in a buffer or in shared memory, and this array is a \
                     thread's own or a constant; use `Tile::from_fn` to read it",
                );
            };
            let window = Window {
                at,
                extent,
                stride,
                is_aligned: false,
            };
            then(cx, window)
        })
    }

    fn push_tile(&mut self, op: TileOp) {
        self.source_map.tile_operations.insert(self.b.span);
        self.b.push(StmtKind::Tile(Box::new(op)));
    }

    fn allocate_tile(&mut self, entry: &Ty, layout: TileLayout) -> Flow<Place> {
        let array = Ty::array(entry.clone(), layout.fragment_len().into());
        let storage = self.allocate(&array, None)?;
        self.note_tile_storage(&storage.referents[0].value);
        Ok(storage)
    }

    /// A fragment that holds a tile: the tile's own storage if it has any, or else a copy.
    fn fragment_of(&mut self, entry: &Ty, layout: TileLayout, tile: &Value) -> Flow<Address> {
        if let Some(own) = self.as_fragment(entry, &tile.clone().place())? {
            return Ok(own);
        }
        let copy = self.allocate_tile(entry, layout)?;
        self.write(&copy, tile)?;
        self.as_fragment(entry, &copy)?.ok_or(Failed)
    }

    /// Makes a fragment of a tile's storage, if that is at a constant place in a thread's own memory.
    fn as_fragment(&mut self, entry: &Ty, tile: &Place) -> Flow<Option<Address>> {
        let entries = self.slice(tile);
        let first = self.first_number(entry, &entries)?;
        let Some(at) = first.only().and_then(|referent| self.address_of(referent)) else {
            return Ok(None);
        };
        let space = &mut self.b.kernel.memories[at.memory].space;
        let (Space::Private(ty, len) | Space::Fragment(ty, len)) = *space else {
            return Ok(None);
        };
        Ok(at.index.constant().map(|start| {
            *space = Space::Fragment(ty, len);
            let index = (start.bits() as u32).into();
            Address { index, ..at }
        }))
    }

    fn address_of(&mut self, referent: &Referent) -> Option<Address> {
        match referent.value.kind() {
            ValueKind::Column(column) => Some(self.address(column, referent)),
            _ => None,
        }
    }

    fn first_number(&mut self, entry: &Ty, slice: &Place) -> Flow<Place> {
        let first = self.element(slice, 0u64.into())?;
        self.number_in(entry, &first)
    }

    /// The one scalar of an entry that is a number, or a struct around one as `f16` is.
    fn number_in(&mut self, entry: &Ty, place: &Place) -> Flow<Place> {
        let (mut ty, mut place) = (entry.clone(), place.clone());
        loop {
            match self.counted(|cx| cx.shape(&ty))? {
                Shape::Scalar(scalar) if scalar != Scalar::Bool => return Ok(place),
                Shape::Fields(mut fields)
                    if fields.len() == 1 && !self.is_library_type(&ty, "Atomic") =>
                {
                    (ty, place) = (fields.remove(0), place.field(0));
                }
                _ => {
                    return self.error(format!(
                        "only tiles of numbers are loaded and stored, and this holds `{}`; keep \
                         numbers in the array, and `map` the tile",
                        self.show(entry)
                    ));
                }
            }
        }
    }

    pub(super) fn is_tile(&self, ty: &Ty) -> bool {
        self.is_library_type(ty, "Tile")
    }

    /// Remembers that the memories in `storage` hold tiles.
    pub(super) fn note_tile_storage(&mut self, storage: &Value) {
        let memories = &mut self.tile_memories;
        storage.for_each_column(&mut |column| _ = memories.insert(column.memory));
    }

    pub(super) fn is_tile_storage(&self, storage: &Value) -> bool {
        let mut found = false;
        if !self.tile_memories.is_empty() {
            storage.for_each_column(&mut |it| found |= self.tile_memories.contains(&it.memory));
        }
        found
    }
}
