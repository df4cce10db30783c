//! Stores tiles by TMA. Every block reaches its epilogue at about the same time, so plain stores would keep
//! the tensor cores waiting on the memory's bandwidth.
//!
//! Each warp has an *outbox* in shared memory. It puts a band of 16 rows there, starts the copy, and goes on.
//! A tile that is larger than the outbox goes in several *parcels*, each once the last has been read.
//!
//! The copies are asynchronous, so a warp waits for its own before whatever could tell: a barrier, a later
//! tile access to the same buffer, and its end. Where the threads store a tile to that buffer themselves,
//! a fence follows. TMA writes no buffer that other statements write, and none in a kernel that has a fence.

use super::super::transfers::{self, join};
use super::super::{entry, layout_of, stepped};
use super::boxes::{self, Maps};
use super::panels::Panels;
use super::resources::Resources;
use super::{blank, emit, fence_async_proxy, is_first_lane, product, vector};
use crate::analysis::{LaunchValue, Ssa};
use crate::collections::SortedMap;
use crate::ir::math::Math;
use crate::ir::{
    Address, Axis, Builder, FenceScope, Input, Kernel, Memory, Op, Operand, Order, StmtKind,
    TileLayout, TileOp, Window, contains, walk,
};
use crate::target::Target;
use crate::transform::rewrite;

/// The rows of a band.
const BAND: u32 = 16;

/// The bytes of each row of a parcel are a multiple of this.
const WIDTH: u32 = 128;

/// What an outbox's size is a multiple of.
pub(super) const PANEL_BYTES: u32 = BAND * WIDTH;

/// The bytes that each warp holds of a store that TMA could make.
fn bytes_per_warp(op: &TileOp, threads: u32) -> Option<u32> {
    let TileOp::Store {
        shape: [rows, columns],
        to,
        ..
    } = *op
    else {
        return None;
    };
    let size = to.at.ty.size();
    let is_boxed = to.is_aligned && to.order() == Some(Order::RowMajor);
    let has_panels = rows > 1 && matches!(size, 2 | 4) && (columns * size).is_multiple_of(WIDTH);
    (is_boxed && has_panels).then_some(rows * columns * size / (threads / 32))
}

/// The outbox that would hold any of a kernel's stores whole.
pub(super) fn largest(kernel: &Kernel) -> u32 {
    let mut most = 0;
    walk(&kernel.body, &mut |stmt| {
        if let StmtKind::Tile(op) = &stmt.kind {
            most = most.max(bytes_per_warp(op, kernel.signature.block[0]).unwrap_or(0));
        }
    });
    let has_fence = contains(&kernel.body, |stmt| matches!(stmt, StmtKind::Fence(_)));
    if has_fence { 0 } else { most }
}

/// The row stride of the stores that TMA makes to each buffer.
pub(super) type Strides = SortedMap<Memory, LaunchValue>;

/// Lowers the loads and stores of source IR, but leaves the stores that TMA makes.
pub(super) fn split(source: &Kernel, resources: &Resources, target: &Target) -> (Kernel, Strides) {
    let ssa = Ssa::of(source);
    let stride_of = |op: &TileOp| {
        let window = op.windows().next()?;
        bytes_per_warp(op, resources.consumers).filter(|_| resources.outbox_bytes > 0)?;
        Some((window.at.memory, LaunchValue::of(&ssa, window.stride[0])?))
    };
    let mut strides = Strides::new();
    walk(&source.body, &mut |stmt| {
        if let StmtKind::Tile(op) = &stmt.kind {
            strides.extend(stride_of(op));
        }
    });
    walk(&source.body, &mut |stmt| {
        if let Some(at) = stmt
            .kind
            .address()
            .filter(|_| !matches!(stmt.kind, StmtKind::Let(_, Op::Load(_))))
        {
            strides.remove(&at.memory);
        }
    });
    let kernel = rewrite::replace(source.clone(), |b, stmt| {
        let (StmtKind::Tile(op), None) = (stmt, product(stmt)) else {
            return false;
        };
        let window = *op.windows().next().expect("a load or a store has a window");
        let Some(stride) = strides.get(&window.at.memory) else {
            transfers::lower(b, op, target);
            return true;
        };
        await_earlier(b, op, window);
        let by_threads = |b: &mut Builder, op: &TileOp| {
            transfers::lower(b, op, target);
            if let TileOp::Store { .. } = op {
                b.push(StmtKind::Fence(FenceScope::Device));
            }
        };
        if stride_of(op).is_none_or(|(_, own)| own != *stride) {
            by_threads(b, op);
            return true;
        }
        let mut ragged = **op;
        ragged.for_each_window_mut(&mut |window| window.is_aligned = false);
        let is_whole = boxes::is_whole(b, &window);
        b.branch(
            is_whole,
            |b| b.push(stmt.clone()),
            |b| by_threads(b, &ragged),
        );
        true
    });
    (kernel, strides)
}

/// Appends a store that has an empty window, which only waits for the warp's earlier stores.
fn await_earlier(b: &mut Builder, op: &TileOp, mut window: Window) {
    let (TileOp::Load {
        shape, to: from, ..
    }
    | TileOp::Store { shape, from, .. }) = *op
    else {
        unreachable!("a product is no transfer");
    };
    blank(&mut window);
    b.push(StmtKind::Tile(Box::new(TileOp::Store {
        shape,
        to: window,
        from,
    })));
}

/// The warp waits until its copies have been written.
pub(super) fn finish(b: &mut Builder) {
    emit(
        b,
        "cp.async.bulk.wait_group 0;\nbar.warp.sync 0xffffffff;",
        &[],
    );
}

/// The thread waits until its copies have left shared memory, which ends with the block.
pub(super) fn vacate(b: &mut Builder) {
    emit(b, "cp.async.bulk.wait_group.read 0;", &[]);
}

pub(super) struct Outbox<'a> {
    /// The address of the warp's own.
    pub start: Operand,
    pub bytes: u32,
    pub warp: Operand,
    pub strides: &'a Strides,
}

impl Outbox<'_> {
    /// Makes a store that [`split`] has left.
    pub fn send(
        &self,
        b: &mut Builder,
        shape: [u32; 2],
        window: Window,
        fragment: Address,
        maps: &mut Maps,
    ) {
        if !window.is_aligned {
            return finish(b);
        }
        let stride = self
            .strides
            .get(&window.at.memory)
            .expect("`split` has noted it")
            .clone();
        let (layout, size) = (layout_of(b, shape), window.at.ty.size());
        let panels_in_row = shape[1] * size / WIDTH;
        let fitting =
            (1..=self.bytes / PANEL_BYTES).rfind(|count| panels_in_row.is_multiple_of(*count));
        let panels = Panels {
            is_k_major: true,
            lines: BAND,
            line_bytes: fitting.expect("an outbox has a panel") * WIDTH,
            width: WIDTH,
            size,
        };
        let own_rows = self.own_rows(b, window);
        let boxes = maps.boxes(b, panels, own_rows, stride);
        let (bands, columns) = (layout.held()[0] / 2, panels.line_bytes / size);
        let mut used = 0;
        for band in 0..bands {
            for column in (0..shape[1]).step_by(columns as usize) {
                if used + panels.bytes() > self.bytes {
                    vacate(b);
                    emit(b, "bar.warp.sync 0xffffffff;", &[]);
                    used = 0;
                }
                let parcel = b.add(self.start, used);
                used += panels.bytes();
                pack(b, parcel, panels, (fragment, layout), band, column);
                fence_async_proxy(b);
                emit(b, "bar.warp.sync 0xffffffff;", &[]);
                let is_first = is_first_lane(b);
                b.when(is_first, |b| {
                    boxes.store(b, parcel, [band * shape[0] / bands, column])
                });
            }
        }
    }

    /// The window from the warp's first row on.
    fn own_rows(&self, b: &mut Builder, mut window: Window) -> Window {
        let row = b.mul(self.warp, BAND);
        let skipped = b.at_most(row, window.extent[0]);
        window.at = stepped(b, window.at, &window, 0, skipped);
        window.extent[0] = b.sub(window.extent[0], skipped);
        window
    }
}

/// Puts the warp's band of a tile, from a column on, in the panels at `to`.
fn pack(
    b: &mut Builder,
    to: Operand,
    panels: Panels,
    (fragment, layout): (Address, TileLayout),
    band: u32,
    first: u32,
) {
    let thread = b.input(Input::ThreadId(Axis::X));
    let pair = |b: &mut Builder, half: u32, column: u32| {
        [0, 1].map(|side| {
            let at = entry(
                b,
                fragment,
                layout,
                2 * band + half,
                (first + column) / 4 + side,
            );
            b.load(at)
        })
    };
    let columns = panels.line_bytes / panels.size;
    if panels.size == 2 {
        // Each thread names a line of one of four matrices of 8 by 8.
        let (line, byte) = (b.and(thread, 15u32), b.and(thread, 16u32));
        let own = panels.advance(b, to, [line, byte]);
        let text = format!(
            "stmatrix.sync.aligned.m8n8.x4.shared.b16 [#0], {};",
            vector(1..5)
        );
        for column in (0..columns).step_by(16) {
            let mut operands = vec![panels.advance(b, own, [0u32.into(), (2 * column).into()])];
            for (half, offset) in [(0, 0), (1, 0), (0, 8), (1, 8)] {
                let [low, high] = pair(b, half, column + offset);
                operands.push(join(b, low, high));
            }
            emit(b, &text, &operands);
        }
        return;
    }
    let (row, column) = (layout.origin(b, 0), layout.origin(b, 1));
    let (line, byte) = (b.and(row, 7u32), b.mul(column, 4u32));
    let own = panels.advance(b, to, [line, byte]);
    for column in (0..columns).step_by(8) {
        for half in 0..2 {
            let at = panels.advance(b, own, [(8 * half).into(), (4 * column).into()]);
            let [low, high] = pair(b, half, column);
            emit(b, "st.shared.v2.b32 [#0], {#1, #2};", &[at, low, high]);
        }
    }
}
