//! [`Args`]: a launch's arguments, by index. Generated `launch` functions fill one too, so every launch is
//! validated by the same code.

use std::cell::Cell;
use std::ops::Range;
use std::{fmt, iter, mem};

use crate::api::{Region, Slice, SoaBuffer};
use crate::base::Result;
use crate::element::{self, Element, ElementType};

/// The arguments of a launch that is chosen at run time.
///
/// Set them in any order, each by its parameter's position; the last write to an index wins. A
/// launch checks them against the kernel's signature and reports every problem at once. The store
/// holds handles and not borrows: it keeps its buffers alive, and serves any number of launches.
#[derive(Clone)]
pub struct Args {
    /// By rising index.
    entries: Entries,
    /// Every value, in the device's representation.
    values: Vec<u8>,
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
}

#[derive(Clone)]
pub(crate) struct BufferArg {
    pub element: ElementType,
    pub region: Region,
    pub is_mutable: bool,
    pub is_soa: bool,
}

impl Args {
    /// An empty store.
    #[inline]
    pub fn new() -> Self {
        let (entries, values) = SPARE
            .try_with(|spare| (spare.0.take(), spare.1.take()))
            .unwrap_or_default();
        Self { entries, values }
    }

    /// Sets a parameter that is passed by value.
    #[inline]
    pub fn set_value<T: Element>(&mut self, index: usize, value: &T) -> &mut Self {
        let start = self.values.len();
        let size = element::size::<T>();
        self.values.extend(iter::repeat_n(0, size));
        value.encode(&mut self.values[start..][..size]);
        let place = start..start + size;
        self.set(index, Arg::Value(ElementType::of::<T>(), place))
    }

    /// Sets a `&[T]` or `#[each] T` parameter.
    #[inline]
    pub fn set_slice<T: Element>(&mut self, index: usize, slice: &Slice<T>) -> &mut Self {
        self.set(index, BufferArg::new::<T>(slice.region()).into())
    }

    /// Sets a `&mut [T]`, `&[Atomic<T>]` or `#[each] &mut T` parameter. As in Rust, it also serves
    /// where [`set_slice`](Self::set_slice) would.
    #[inline]
    pub fn set_slice_mut<T: Element>(&mut self, index: usize, slice: &mut Slice<T>) -> &mut Self {
        self.set(index, BufferArg::new::<T>(slice.region()).mutable().into())
    }

    /// Sets a `#[soa] &[T]` parameter.
    pub fn set_soa<T: Element>(&mut self, index: usize, buffer: &SoaBuffer<T>) -> &mut Self {
        self.set(index, BufferArg::new::<T>(&buffer.region).soa().into())
    }

    /// Sets a `#[soa] &mut [T]` parameter.
    pub fn set_soa_mut<T: Element>(
        &mut self,
        index: usize,
        buffer: &mut SoaBuffer<T>,
    ) -> &mut Self {
        let buffer = BufferArg::new::<T>(&buffer.region).soa().mutable();
        self.set(index, buffer.into())
    }

    /// Sets the length, in elements, of a `#[shared]` parameter.
    pub fn set_shared(&mut self, index: usize, len: usize) -> &mut Self {
        self.set(index, Arg::Shared(len))
    }

    #[inline(always)]
    fn set(&mut self, index: usize, arg: Arg) -> &mut Self {
        if self.is_past_the_end(index) {
            self.entries.push((index, arg));
        } else {
            self.set_out_of_order(index, arg);
        }
        self
    }

    #[inline]
    fn is_past_the_end(&self, index: usize) -> bool {
        self.entries.last().is_none_or(|last| last.0 < index)
    }

    fn set_out_of_order(&mut self, index: usize, arg: Arg) {
        match self.position(index) {
            Ok(at) => {
                if let Arg::Value(_, old) = mem::replace(&mut self.entries[at].1, arg) {
                    self.reclaim(old);
                }
            }
            Err(at) => self.entries.insert(at, (index, arg)),
        }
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

    #[inline]
    fn position(&self, index: usize) -> Result<usize, usize> {
        match self.entries.get(index) {
            Some(entry) if entry.0 == index => Ok(index),
            _ if self.is_past_the_end(index) => Err(self.entries.len()),
            _ => self.entries.binary_search_by_key(&index, |entry| entry.0),
        }
    }

    /// The bytes of an [`Arg::Value`].
    #[inline]
    pub(crate) fn bytes(&self, place: &Range<usize>) -> &[u8] {
        &self.values[place.clone()]
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> Option<&Arg> {
        self.position(index).ok().map(|at| &self.entries[at].1)
    }

    /// An argument of a store that has passed validation, and so has no gaps.
    #[inline]
    pub(crate) fn validated(&self, index: usize) -> &Arg {
        &self.entries[index].1
    }

    /// The arguments from `index` on, in order.
    #[inline]
    pub(crate) fn from(&self, index: usize) -> &[(usize, Arg)] {
        let (Ok(at) | Err(at)) = self.position(index);
        &self.entries[at..]
    }

    /// Every argument with its index, in order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (usize, &Arg)> {
        self.entries.iter().map(|(index, arg)| (*index, arg))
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
    fn new<T: Element>(region: &Region) -> Self {
        Self {
            element: ElementType::of::<T>(),
            region: region.clone(),
            is_mutable: false,
            is_soa: false,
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
        }
    }
}

impl fmt::Debug for Args {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries = self.iter().map(|(index, arg)| (index, arg.to_string()));
        f.debug_map().entries(entries).finish()
    }
}
