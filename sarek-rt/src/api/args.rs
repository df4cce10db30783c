//! [`Args`]: a launch's arguments, by index. Generated `launch` functions fill one too, so every launch is
//! validated by the same code.

use std::cell::Cell;
use std::ops::Range;
use std::{fmt, iter};

use crate::api::{Argument, Parts, Region, Slice, SoaBuffer};
use crate::element::{Element, ElementType};

/// The arguments of a launch that is chosen at run time.
///
/// Set them in any order, each by its parameter's position; the last write to an index wins. A
/// launch checks them against the kernel's signature and reports every problem at once. The store
/// holds handles and not borrows: it keeps its buffers alive, and serves any number of launches.
#[derive(Clone)]
pub struct Args {
    /// By rising index, with one entry for each part of an argument.
    entries: Entries,
    /// Every value, in the device's representation.
    values: Vec<u8>,
    /// Whether an entry may be [`Arg::Absent`].
    pub(super) has_absent: bool,
}

type Entries = Vec<(usize, Arg)>;

thread_local! {
    /// The emptied vectors of this thread's last store, so that its next one allocates nothing.
    static SPARE: (Cell<Entries>, Cell<Vec<u8>>) =
        const { (Cell::new(Vec::new()), Cell::new(Vec::new())) };
}

#[derive(Clone)]
pub(crate) enum Arg {
    /// A value, and where [`Args::bytes`] finds it.
    Value(ElementType, Range<usize>),
    Buffer(BufferArg),
    Shared(usize),
    /// A buffer in a `None`.
    Absent(ElementType),
    /// A shaped array of the host's memory, which fits no parameter.
    HostArray,
}

#[derive(Clone)]
pub(crate) struct BufferArg {
    pub element: ElementType,
    pub region: Region,
    pub is_mutable: bool,
    pub is_soa: bool,
    /// Whether the next two entries are its extents and strides.
    pub is_shaped: bool,
}

impl Args {
    /// An empty store.
    #[inline]
    pub fn new() -> Self {
        let (entries, values) = SPARE
            .try_with(|spare| (spare.0.take(), spare.1.take()))
            .unwrap_or_default();
        Self {
            entries,
            values,
            has_absent: false,
        }
    }

    /// Sets a parameter that is passed by value.
    #[inline]
    pub fn set_value<T: Element>(&mut self, index: usize, value: &T) -> &mut Self {
        self.parts(index).value(value);
        self
    }

    /// Sets a `&[T]` or `#[each] T` parameter.
    #[inline]
    pub fn set_slice<T: Element>(&mut self, index: usize, slice: &Slice<T>) -> &mut Self {
        self.set_part(index, BufferArg::new::<T>(slice.region()).into())
    }

    /// Sets a `&mut [T]`, `&[Atomic<T>]` or `#[each] &mut T` parameter. As in Rust, it also serves
    /// where [`set_slice`](Self::set_slice) would.
    #[inline]
    pub fn set_slice_mut<T: Element>(&mut self, index: usize, slice: &mut Slice<T>) -> &mut Self {
        self.set_part(index, BufferArg::new::<T>(slice.region()).mutable().into())
    }

    /// Sets a `#[soa] &[T]` parameter.
    pub fn set_soa<T: Element>(&mut self, index: usize, buffer: &SoaBuffer<T>) -> &mut Self {
        self.set_part(index, BufferArg::new::<T>(&buffer.region).soa().into())
    }

    /// Sets a `#[soa] &mut [T]` parameter.
    pub fn set_soa_mut<T: Element>(
        &mut self,
        index: usize,
        buffer: &mut SoaBuffer<T>,
    ) -> &mut Self {
        let buffer = BufferArg::new::<T>(&buffer.region).soa().mutable();
        self.set_part(index, buffer.into())
    }

    /// Sets the length, in elements, of a `#[shared]` parameter.
    pub fn set_shared(&mut self, index: usize, len: usize) -> &mut Self {
        self.set_part(index, Arg::Shared(len))
    }

    /// Sets any parameter that has no attribute. Only this sets a shaped array, or an `Option` or a
    /// struct that holds slices or arrays.
    #[inline]
    pub fn set<Kind>(&mut self, index: usize, argument: impl Argument<Kind>) -> &mut Self {
        argument.put(&mut self.parts(index));
        self
    }

    #[inline(always)]
    fn set_part(&mut self, index: usize, arg: Arg) -> &mut Self {
        self.parts(index).push(arg);
        self
    }

    /// Removes the argument at `index`, and starts its successor.
    #[inline(always)]
    fn parts(&mut self, index: usize) -> Parts<'_> {
        let at = if self.entries.last().is_none_or(|last| last.0 < index) {
            self.entries.len()
        } else {
            self.remove(index)
        };
        let args = self;
        Parts { args, index, at }
    }

    /// Gives the position among the entries at which the argument was, or would have been.
    fn remove(&mut self, index: usize) -> usize {
        let at = self.entries.partition_point(|entry| entry.0 < index);
        while self.entries.get(at).is_some_and(|entry| entry.0 == index) {
            if let (_, Arg::Value(_, old)) = self.entries.remove(at) {
                self.reclaim(old);
            }
        }
        at
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, at: usize, index: usize, arg: Arg) {
        self.has_absent |= matches!(arg, Arg::Absent(_));
        if at == self.entries.len() {
            self.entries.push((index, arg));
        } else {
            self.entries.insert(at, (index, arg));
        }
    }

    /// Adds zero bytes for a value, and gives their place.
    #[inline]
    pub(super) fn reserve(&mut self, size: usize) -> Range<usize> {
        let start = self.values.len();
        self.values.extend(iter::repeat_n(0, size));
        start..start + size
    }

    /// Closes the gap that a replaced value leaves.
    fn reclaim(&mut self, gap: Range<usize>) {
        for (_, arg) in &mut self.entries {
            if let Arg::Value(_, place) = arg
                && place.start >= gap.end
            {
                *place = place.start - gap.len()..place.end - gap.len();
            }
        }
        self.values.drain(gap);
    }

    /// The bytes of an [`Arg::Value`].
    #[inline]
    pub(crate) fn bytes(&self, place: &Range<usize>) -> &[u8] {
        &self.values[place.clone()]
    }

    #[inline]
    pub(super) fn bytes_mut(&mut self, place: &Range<usize>) -> &mut [u8] {
        &mut self.values[place.clone()]
    }

    /// The entry at a position. Once the store has passed validation, that is the position of the
    /// IR's parameter.
    #[inline]
    pub(crate) fn part(&self, at: usize) -> &Arg {
        &self.entries[at].1
    }

    /// Every part of every argument, in order, with its argument's index.
    #[inline]
    pub(crate) fn entries(&self) -> &[(usize, Arg)] {
        &self.entries
    }
}

impl Default for Args {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Args {
    fn drop(&mut self) {
        self.entries.clear();
        self.values.clear();
        // A thread that is ending has no use for them.
        _ = SPARE.try_with(|(entries, values)| {
            entries.swap(Cell::from_mut(&mut self.entries));
            values.swap(Cell::from_mut(&mut self.values));
        });
    }
}

impl BufferArg {
    #[inline]
    pub(super) fn new<T: Element>(region: &Region) -> Self {
        Self {
            element: ElementType::of::<T>(),
            region: region.clone(),
            is_mutable: false,
            is_soa: false,
            is_shaped: false,
        }
    }

    fn mutable(mut self) -> Self {
        self.is_mutable = true;
        self
    }

    fn soa(mut self) -> Self {
        self.is_soa = true;
        self
    }
}

impl From<BufferArg> for Arg {
    fn from(buffer: BufferArg) -> Self {
        Self::Buffer(buffer)
    }
}

impl fmt::Display for Arg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(ty, _) => write!(f, "a value of type `{}`", (ty.describe)()),
            Self::Buffer(buffer) => {
                let soa = buffer.is_soa.then_some("struct-of-arrays ");
                let ty = (buffer.element.describe)();
                write!(f, "a {}buffer of `{ty}`", soa.unwrap_or_default())
            }
            Self::Shared(_) => f.write_str("a length of shared memory"),
            Self::Absent(ty) => write!(f, "a buffer of `{}`", (ty.describe)()),
            Self::HostArray => f.write_str("an array in the host's memory"),
        }
    }
}

impl fmt::Debug for Args {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries = self
            .entries
            .iter()
            .map(|(index, arg)| (index, arg.to_string()));
        f.debug_map().entries(entries).finish()
    }
}
