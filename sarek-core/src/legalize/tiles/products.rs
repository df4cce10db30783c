//! Schedules products through shared memory, on any target.
//!
//! A product is cut along k into *chunks* that fit the device's shared memory. [`staging`] reads each
//! chunk, and a [`Multiplier`] stores it and multiplies it: on [`cooperative`](super::cooperative) matrices if
//! the target has them for the format, and otherwise in [`loops`](super::loops).
//!
//! Take the outermost loop in which only products touch a sum. Nothing there can tell when their terms are
//! added, which allows two things:
//!
//! - Cooperative matrices accumulate throughout the loop, and reach the fragments only after it.
//! - If the loop has one product, each chunk is multiplied *late*, while the next chunk's loads are in
//!   flight. That is software pipelining, but no load moves, so the loop may have any shape:
//!
//! ```text
//! loop {                       loop {
//!     ..                           ..
//!     sum += a * b      =>         fetch a and b;  if staged { multiply };  barrier;  store a and b;  barrier
//! }                            }
//!                              if staged { multiply }
//! ```
//!
//! Any other product pipelines its own chunks in the same way, and ends with the last.
//!
//! All products share one array. Each use of it starts with a barrier, which ends the use before.

use std::mem::take;
use std::slice::from_ref;

use super::cooperative::{Accumulators, Cooperative, Dealing};
use super::loops::Loops;
use super::pipelined::product as product_of;
use super::staging::{self, Chunk, Source};
use super::{for_each, layout_of, shared_array, transfers};
use crate::collections::MapEach;
use crate::ir::math::{Math, shifted};
use crate::ir::{
    Address, Body, Builder, Const, Factor, Kernel, Local, Operand, Product, Scalar, SharedLen,
    Space, Span, Stmt, StmtKind, contains, escapes, walk,
};
use crate::layout::SharedLayout;
use crate::target::{Addressing, Language, Target};

/// The shared memory that is left for the scalars of this and later lowerings.
const RESERVED_BYTES: u32 = 128;

/// The most words that a thread of a GPU has in flight.
const MAX_FETCHED_WORDS: u32 = 32;

/// The most shared words for each thread, in a product that has no loop to itself. Only other blocks can hide
/// its loads, and NVIDIA's Vulkan driver gives all the blocks on a multiprocessor 48 KiB between them.
const WORDS_PER_THREAD: u32 = 24;

/// Multiplies the chunks of one product. `stage` is the start of the shared words that hold a chunk.
pub(super) trait Multiplier {
    /// A chunk's rows of the left factor, and its length along k.
    fn chunk(&self) -> [u32; 2];

    /// The shared words that a chunk of both factors takes.
    fn words(&self) -> u32;

    /// Comes before the first chunk.
    fn start(&self, _: &mut Builder) {}

    /// Comes after the last chunk.
    fn finish(&self, _: &mut Builder) {}

    /// Stores the thread's share of a chunk of the left factor, for side 0, or of the right one.
    fn put(&self, b: &mut Builder, stage: Address, side: usize, source: &Source);

    /// Adds the product of the chunk that starts at this row.
    fn multiply(&self, b: &mut Builder, stage: Address, first_row: u32);
}

/// How large a chunk may be.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// In shared memory.
    pub words: u32,
    /// In all the threads' registers, while it is fetched.
    fetched_words: u32,
}

impl Limits {
    /// The longest chunk along k that is a multiple of `step`, divides k, and fits. Failing that, `step`.
    pub fn depth(self, product: &Product, step: u32, words: &dyn Fn(u32) -> u32) -> u32 {
        let is_fetched = |side: &usize| matches!(product.factors[*side], Factor::Window(_));
        let lines: u32 = (0..2)
            .filter(is_fetched)
            .map(|side| product.shape[side])
            .sum();
        let k = product.shape[2];
        let fits = |depth: &u32| {
            let fetched = lines * depth * product.format.scalar().size() / 4;
            k.is_multiple_of(*depth) && words(*depth) <= self.words && fetched <= self.fetched_words
        };
        let mut depths = (1..=k / step).map(|steps| steps * step);
        depths.rfind(fits).unwrap_or(step)
    }
}

/// The shared arrays of a kernel's products, each declared on first use.
#[derive(Default)]
pub(super) struct Scratch {
    /// That of the loops, and that of the matrices. Vulkan gives an array one width of access.
    arrays: [Option<(Address, u32)>; 2],
    flag: Option<Address>,
}

impl Scratch {
    /// The start of at least this many words.
    fn words(&mut self, b: &mut Builder, has_matrices: bool, words: u32) -> Address {
        let declare = || (shared_array(b, "staged", Scalar::U32, 0), 0);
        let (at, len) = self.arrays[usize::from(has_matrices)].get_or_insert_with(declare);
        *len = words.max(*len);
        b.kernel.memories[at.memory].space = Space::Shared(Scalar::U32, SharedLen::Fixed(*len));
        *at
    }

    /// A word that is zero when the block starts.
    pub fn flag(&mut self, b: &mut Builder) -> Address {
        *(self.flag).get_or_insert_with(|| shared_array(b, "met_tiny", Scalar::U32, 1))
    }
}

/// A product that is ready for its chunks.
struct Stream {
    multiplier: Box<dyn Multiplier>,
    stage: Address,
    /// If chunks are multiplied late, whether shared memory holds one that is still to be.
    is_staged: Option<Local>,
}

impl Stream {
    fn push(&self, b: &mut Builder, product: &Product, target: &Target) {
        let ([m, n, k], [rows, depth]) = (product.shape, self.multiplier.chunk());
        for first_row in (0..m).step_by(rows as usize) {
            let mut chunk = |b: &mut Builder, nth: Operand| {
                let term = b.mul(nth, depth);
                let chunks = [
                    ([first_row.into(), term], [rows, depth]),
                    ([term, 0u32.into()], [depth, n]),
                ];
                let chunks = chunks.map_each(|(first, shape)| Chunk { first, shape });
                let mut sources =
                    [0, 1].map_each(|side| Source::of(b, product, side, chunks[side]));
                if target.simt.is_some() {
                    let index = match target.memory.addressing {
                        Addressing::Pointers => Scalar::U64,
                        Addressing::Bindings => Scalar::U32,
                    };
                    staging::fetch(b, &mut sources, chunks, index);
                }
                self.flush(b);
                b.push(StmtKind::Barrier);
                for (side, source) in sources.iter().enumerate() {
                    self.multiplier.put(b, self.stage, side, source);
                }
                b.push(StmtKind::Barrier);
                match self.is_staged {
                    Some(is_staged) => b.set(is_staged, true),
                    None => self.multiplier.multiply(b, self.stage, first_row),
                }
            };
            for_each(b, k / depth, false, &mut chunk);
        }
    }

    fn finish(&self, b: &mut Builder) {
        self.flush(b);
        self.multiplier.finish(b);
    }

    /// Multiplies the late chunk, if there is one.
    fn flush(&self, b: &mut Builder) {
        if let Some(is_staged) = self.is_staged {
            let is_staged = b.get(is_staged);
            b.when(is_staged, |b| self.multiplier.multiply(b, self.stage, 0));
        }
    }
}

fn products_in(body: &[Stmt]) -> Vec<(Product, Span)> {
    let mut products = Vec::new();
    walk(body, &mut |stmt| {
        products.extend(product_of(&stmt.kind).map(|product| (product, stmt.span)));
    });
    products
}

/// Whether the statements use the memory of `sum` for anything but adding products to it.
fn is_observed(body: &[Stmt], sum: Address) -> bool {
    contains(body, |stmt| {
        let StmtKind::Tile(_) = stmt else {
            return stmt.address().is_some_and(|at| at.memory == sum.memory);
        };
        let mut uses = 0;
        stmt.clone()
            .for_each_address_mut(&mut |at| uses += u32::from(at.memory == sum.memory));
        let adds = product_of(stmt).is_some_and(|it| it.accumulates && it.sum.memory == sum.memory);
        uses > u32::from(adds)
    })
}

/// Whether a statement is a loop, or the block that a loop is left through, and is left only at its end.
fn is_closed_loop(stmt: &Stmt) -> bool {
    let is_loop = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Loop(..));
    let loops = match &stmt.kind {
        StmtKind::Block(_, body) => body.iter().any(is_loop),
        _ => is_loop(stmt),
    };
    loops && !escapes(from_ref(stmt))
}

/// Replaces every tile operation.
pub(super) fn lower(kernel: Kernel, target: &Target) -> Kernel {
    let shared = SharedLayout::of(&kernel);
    let taken = u32::try_from(shared.fixed_bytes).unwrap_or(u32::MAX);
    let free = (target.tiles.shared_bytes - RESERVED_BYTES).saturating_sub(taken);
    let threads = kernel.signature.block[0];
    let mut scheduler = Scheduler {
        target,
        threads,
        // Arrays that the launch sizes get the other half.
        words: if shared.sized.is_empty() {
            free / 4
        } else {
            free / 8
        },
        scratch: Scratch::default(),
        open: Vec::new(),
        late: None,
    };
    let products = products_in(&kernel.body);
    let has_matrices = |(product, _): &(Product, Span)| scheduler.dealing(product).is_some();
    if products.iter().any(has_matrices) && !products.iter().all(has_matrices) {
        scheduler.words /= 2;
    }
    let (mut b, body) = Builder::rebuild(kernel);
    let body = b.body(|b| scheduler.list(b, body));
    if let Some(flag) = scheduler.scratch.flag {
        b.push(StmtKind::AtomicStore(flag, 0u32.into()));
        b.push(StmtKind::Barrier);
    }
    b.kernel.body.extend(body);
    b.kernel
}

struct Scheduler<'a> {
    target: &'a Target,
    threads: u32,
    /// The most words in each of the scratch arrays.
    words: u32,
    scratch: Scratch,
    /// The accumulators that outlive the current loop's iterations.
    open: Vec<Accumulators>,
    /// That of the only product in the current loop.
    late: Option<Stream>,
}

impl Scheduler<'_> {
    fn is_gpu(&self) -> bool {
        self.target.simt.is_some()
    }

    fn dealing(&self, product: &Product) -> Option<Dealing> {
        Dealing::of(product, self.threads, &self.target.tiles, self.words)
    }

    fn list(&mut self, b: &mut Builder, body: Body) {
        for stmt in body {
            b.span = stmt.span;
            match (&stmt.kind, product_of(&stmt.kind)) {
                (_, Some(product)) => self.product(b, &product),
                (StmtKind::Tile(transfer), None) => transfers::lower(b, transfer, self.target),
                (kind, _) if kind.has_bodies() => self.compound(b, stmt),
                _ => b.kernel.body.push(stmt),
            }
        }
    }

    fn compound(&mut self, b: &mut Builder, mut stmt: Stmt) {
        let (outer, mut is_late) = (self.open.len(), false);
        if self.is_gpu() && self.late.is_none() && is_closed_loop(&stmt) {
            let products = products_in(from_ref(&stmt));
            for (product, span) in &products {
                if !is_observed(from_ref(&stmt), product.sum) {
                    b.span = *span;
                    self.accumulators(b, product);
                    if products.len() == 1 {
                        self.late = Some(self.stream(b, product, true));
                        is_late = true;
                    }
                }
            }
        }
        let span = b.span;
        for inner in stmt.kind.bodies_mut() {
            *inner = b.body(|b| self.list(b, take(inner)));
        }
        b.kernel.body.push(stmt);
        b.span = span;
        if let Some(stream) = self.late.take_if(|_| is_late) {
            stream.finish(b);
        }
        self.close(b, outer);
    }

    fn product(&mut self, b: &mut Builder, product: &Product) {
        if let Some(stream) = &self.late {
            return stream.push(b, product, self.target);
        }
        if !product.accumulates {
            self.clear(b, product);
        }
        let outer = self.open.len();
        let stream = self.stream(b, product, false);
        stream.push(b, product, self.target);
        stream.finish(b);
        self.close(b, outer);
    }

    fn clear(&self, b: &mut Builder, product: &Product) {
        let len = layout_of(b, [product.shape[0], product.shape[1]]).fragment_len();
        for_each(b, len, self.is_gpu(), &mut |b, nth| {
            let at = shifted(b, product.sum, nth);
            b.push(StmtKind::Store(at, Const::zero(at.ty).into()));
        });
    }

    /// The matrices that take a product's terms, which are opened if they are new.
    fn accumulators(&mut self, b: &mut Builder, product: &Product) -> Option<Accumulators> {
        let dealing = self.dealing(product)?;
        let mut open = self.open.iter();
        if let Some(known) = open.find(|it| it.sum == product.sum && it.dealing == dealing) {
            return Some(known.clone());
        }
        (self.open).push(Accumulators::zeros(b, dealing, product.sum));
        self.open.last().cloned()
    }

    /// Adds all but the first `outer` of the open accumulators to their fragments.
    fn close(&mut self, b: &mut Builder, outer: usize) {
        for accumulators in self.open.split_off(outer) {
            let declared = self.scratch.arrays[1].map_or(0, |(_, len)| len);
            let (slab, words) = accumulators.slab(declared, self.words);
            let at = self.scratch.words(b, true, words);
            accumulators.finish(b, at, slab);
        }
    }

    fn stream(&mut self, b: &mut Builder, product: &Product, is_in_loop: bool) -> Stream {
        let limits = Limits {
            words: match self.is_gpu() && !is_in_loop {
                true => self.words.min(WORDS_PER_THREAD * self.threads),
                false => self.words,
            },
            fetched_words: match self.is_gpu() {
                true => MAX_FETCHED_WORDS * self.threads,
                false => u32::MAX,
            },
        };
        let accumulators = self.accumulators(b, product);
        let has_matrices = accumulators.is_some();
        // A `wmma` factor of `f16` takes twice the registers that its entries fill, and would be spilled.
        let may_carry = is_in_loop && self.target.language == Language::Spirv;
        let multiplier: Box<dyn Multiplier> = match accumulators {
            Some(accumulators) => Box::new(Cooperative::plan(
                b,
                product,
                accumulators,
                limits,
                may_carry,
            )),
            None => Box::new(Loops::plan(
                b,
                product,
                self.target,
                limits,
                &mut self.scratch,
            )),
        };
        multiplier.start(b);
        let [rows, depth] = multiplier.chunk();
        let has_more = is_in_loop || (self.is_gpu() && depth < product.shape[2]);
        let is_late = has_more && rows == product.shape[0];
        let is_staged = is_late.then(|| b.local(Scalar::Bool, Some("is_staged")));
        is_staged.inspect(|is_staged| b.set(*is_staged, false));
        Stream {
            stage: self.scratch.words(b, has_matrices, multiplier.words()),
            multiplier,
            is_staged,
        }
    }
}
