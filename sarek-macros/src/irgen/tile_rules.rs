//! Reports each misuse of a tile at the user's tokens: a shape that the block cannot hold, a product
//! that hardware has no form for, and an operation on which a block's threads may disagree.

use sarek_core::analysis;
use sarek_core::ir::{CompareOp, Group, Op, Scalar, StmtKind, TileFormat, TileLayout};
use sarek_core::verify::{MAX_TILE_DEPTH, Verified};

use super::value::Place;
use super::{Flow, IrGen, SourceMap};
use crate::typeck::{Ty, TyCtxt};

pub(super) const TILE_IN_MEMORY: &str = "a tile is spread over its block's registers, so it cannot be \
    an argument, or be put in a buffer or in shared memory; `store` it to an `ArrayMut` instead";

impl IrGen<'_> {
    /// The rows and the columns, which are the last two generic arguments.
    fn tile_shape(&mut self, generics: &[Ty]) -> Flow<[u32; 2]> {
        let sizes = &generics[generics.len() - 2..];
        Ok([self.length(&sizes[0])?, self.length(&sizes[1])?])
    }

    /// The layout of a tile whose generic arguments end in its rows and columns.
    pub(super) fn tile_layout(&mut self, generics: &[Ty]) -> Flow<TileLayout> {
        if self.has_each_params() {
            return self.error(
                "a tile belongs to a block, and a kernel with `#[each]` parameters has no blocks; \
                 take arrays instead",
            );
        }
        if generics[0].is_wide() {
            return self.error("a tile's elements have at most 64 bits");
        }
        let (shape, block) = (self.tile_shape(generics)?, self.b.kernel.signature.block);
        TileLayout::new(shape, block).map_or_else(|| self.error(misfit(shape, block)), Ok)
    }

    pub(super) fn refuse_unless_line(&mut self, generics: &[Ty]) -> Flow<()> {
        match self.tile_shape(generics)? {
            [1, _] => Ok(()),
            [rows, columns] => self.error(format!(
                "a tile of an array with one axis has one row or one column, and this is {rows} x \
                 {columns}; use `zip_rows` or `zip_columns` to repeat it, or `reshape` the array"
            )),
        }
    }

    pub(super) fn check_product(
        &mut self,
        input: &Ty,
        format: TileFormat,
        [m, n, k]: [u32; 3],
    ) -> Flow<()> {
        let step = format.depth_step();
        if m == 1 || n == 1 {
            self.error(format!(
                "a product has more than one row and more than one column, and this is {m} x {n}; \
                 multiply by a vector with `zip_columns` and `reduce_rows`"
            ))
        } else if !(1..=MAX_TILE_DEPTH).contains(&k) || !k.is_multiple_of(step) {
            self.error(format!(
                "in a product of `{}` tiles, the left factor's columns are a multiple of {step} up \
                 to {MAX_TILE_DEPTH}, and this has {k}; a window reads zeros past its array's edge",
                self.show(input)
            ))
        } else {
            Ok(())
        }
    }

    /// Emits a statement that does nothing, and that the whole block must reach. The first pass
    /// removes it.
    pub(super) fn mark_tile_operation(&mut self) {
        self.source_map.tile_operations.insert(self.b.span);
        let mark = self.b.kernel.new_value(Scalar::U32);
        (self.b).push(StmtKind::Let(mark, Op::Uniform(Group::Block, 0u32.into())));
    }

    /// Marks each index and condition that chooses a tile, so that the block must agree on it.
    pub(super) fn mark_tile_choices(&mut self, entries: &Place) {
        for referent in &entries.referents {
            let choices = referent.indices.iter().chain([&referent.guard]);
            for &choice in choices.filter(|choice| choice.constant().is_none()) {
                let number = self.b.cast(choice, Scalar::U64);
                let test = self.b.compare(CompareOp::Ne, number, 0u64);
                self.b.open();
                self.mark_tile_operation();
                let marked = self.b.close();
                self.b.push(StmtKind::If(test, marked, Vec::new()));
            }
        }
    }
}

/// Why a block cannot hold a tile, and what would fit.
fn misfit([rows, columns]: [u32; 2], block: [u32; 3]) -> String {
    let [threads, height, depth] = block;
    if [height, depth] != [1, 1] {
        return format!(
            "a block that holds tiles has one axis, and this is {threads} x {height} x {depth}; \
             give `block` one number"
        );
    }
    if !threads.is_multiple_of(32) {
        return format!(
            "a block that holds tiles has a multiple of 32 threads, and this has {threads}; \
             try `block = {}`",
            threads.next_multiple_of(32)
        );
    }
    let step = TileLayout::COLUMN_STEP;
    if columns != 1 && (columns == 0 || !columns.is_multiple_of(step)) {
        return format!(
            "a tile has one column or a multiple of {step}, and this has {columns}; try {}, since \
             loads and stores clip to the array",
            u64::from(columns.max(1)).next_multiple_of(step.into())
        );
    }
    let fits = |threads: &u32| TileLayout::new([rows, columns], [*threads, 1, 1]).is_some();
    let blocks = (32..=1024).step_by(32).filter(fits);
    let nearest = blocks.min_by_key(|other| other.abs_diff(threads));
    let or_block = nearest.map_or(String::new(), |threads| format!(", or `block = {threads}`"));
    let step = threads / 2;
    if rows != 1 && (rows == 0 || !rows.is_multiple_of(step)) {
        return format!(
            "in a block of {threads} threads, a tile has one row or a multiple of {step}, and this \
             has {rows}; try {} rows{or_block}",
            u64::from(rows.max(1)).next_multiple_of(step.into())
        );
    }
    format!(
        "a thread holds at most {} entries of a tile, and {rows} x {columns} is too large for \
         {threads} threads; try a smaller tile{or_block}",
        TileLayout::MAX_FRAGMENT
    )
}

impl SourceMap {
    /// Reports the first tile operation that some threads may miss, or may give other operands. Later
    /// ones mostly have the same cause.
    pub(super) fn refuse_divergent_tiles(&self, tcx: &TyCtxt, kernel: &Verified) {
        if self.tile_operations.is_empty() {
            return;
        }
        let mut missed = analysis::divergent_barriers(kernel).into_iter();
        if let Some(found) = missed.find(|found| self.tile_operations.contains(&found.barrier)) {
            let cause = self.sites[found.cause];
            if found.cause == found.barrier {
                return tcx.error(cause, DIFFERS);
            }
            tcx.error(
                self.sites[found.barrier],
                "every thread of a block must reach this operation on a tile, and some may not",
            );
            tcx.error(
                cause,
                "this may differ between the threads of a block, and it decides which of them reach \
                 an operation on a tile; branch on `block_id()`, an argument or `Tile::reduce`, or \
                 move the test into `map`",
            );
        } else if let Some(span) = analysis::divergent_tiles(kernel).first() {
            tcx.error(self.sites[*span], DIFFERS);
        }
    }
}

const DIFFERS: &str = "every thread of a block must give this operation the same tiles, array, origin \
    and fill, and one may differ; compute them from `block_id()`, arguments and `&` parameters, \
    or pass them through `block::broadcast`";
