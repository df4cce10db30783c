//! Multiplies on Hopper's tensor cores. Each warpgroup takes 64 rows at a time, and reads the factors from
//! shared memory through *descriptors*.
//!
//! A part's instructions are one piece of assembly that ends with their wait, so that nothing can touch the
//! sums in between. That would make `ptxas` serialise them. While one warpgroup waits, the multiprocessor's
//! other warpgroups keep the tensor cores busy.

use std::fmt::Write;

use super::consumer::{Left, Part, Staged};
use super::{define, vector};
use crate::collections::CollectVec;
use crate::ir::math::Math;
use crate::ir::{Builder, Operand, StmtKind, TileFormat};

/// The most columns of one instruction.
const MAX_COLUMNS: u32 = 256;

/// `ptxas` refuses an instruction unless its sums and this many more fit the registers that a thread starts with.
const SPARE_REGISTERS: u32 = 32;

/// The assembly so far, and its operands. Those are numbered from the end of the results.
struct Listing {
    text: String,
    results: usize,
    operands: Vec<Operand>,
}

impl Listing {
    fn name(&mut self, operand: Operand) -> String {
        self.operands.push(operand);
        format!("#{}", self.results + self.operands.len() - 1)
    }

    fn line(&mut self, line: impl std::fmt::Display) {
        writeln!(self.text, "{line}").expect("a string takes any text");
    }

    /// Sets a register to the descriptor of the factor from a row or column and a `k` on. `base` is the low
    /// word of the descriptor of the factor's start.
    fn describe(
        &mut self,
        b: &mut Builder,
        register: &str,
        staged: Staged,
        base: Operand,
        [outer, depth]: [u32; 2],
    ) {
        let panels = staged.panels;
        let place = panels.locate(b, outer, staged.first + depth);
        let offset = panels.unswizzled(b, place);
        let offset = b.shr(offset, 4u32);
        let low = b.add(base, offset);
        // The high word has the bytes from 8 lines to the next 8, and the swizzle: 1 for 128 bytes, 3 for 32.
        let high = (8 * panels.width / 16) | (8 - panels.width.trailing_zeros()) << 30;
        let low = self.name(low);
        self.line(format_args!("mov.b64 {register}, {{{low}, {high:#x}}};"));
    }
}

/// The low word of a descriptor: an address and the bytes from one panel to the next, each in 16s.
fn low_word(b: &mut Builder, staged: Staged, offset: Operand) -> Operand {
    let address = b.add(staged.start, offset);
    let address = b.shr(address, 4u32);
    let address = b.and(address, 0x3fffu32);
    let panels = staged.panels;
    let pitch = if panels.is_k_major {
        1
    } else {
        panels.lines * panels.width / 16
    };
    b.or(address, pitch << 16)
}

/// A thread starts with this many `registers`. A left factor that is not [fresh](super::freshness) is xor-ed
/// with `zero`.
pub(super) fn multiply(b: &mut Builder, part: &Part, registers: u32, zero: Option<Operand>) {
    let mut most_columns = MAX_COLUMNS;
    while most_columns > 64 && most_columns / 2 + SPARE_REGISTERS > registers {
        most_columns /= 2;
    }
    let (format, n) = (part.product.format, part.product.shape[1]);
    let mut sums = Vec::new();
    for band in 0..part.bands() {
        sums.extend((0..n / 8).flat_map(|nth| part.sums(b, band, nth)));
    }
    let mut listing = Listing {
        text: String::new(),
        results: sums.len(),
        operands: Vec::new(),
    };
    listing.line("{\n.reg .b64 left, right;");
    if part.accumulates {
        for (position, at) in sums.iter().enumerate() {
            let before = listing.name(b.load(*at));
            listing.line(format_args!("mov.b32 #{position}, {before};"));
        }
    }
    let steps = (0..part.depth)
        .step_by(format.depth_step() as usize)
        .collect_vec();
    let held = |band, depth| (0..4).map(move |word| format!("held{band}_{depth}_{word}"));
    let left_base = match part.left {
        Left::Staged(staged) => {
            let warpgroup = b.shr(part.warp, 2u32);
            let row = b.mul(warpgroup, 64u32);
            let place = staged.panels.locate(b, row, 0u32);
            let offset = staged.panels.unswizzled(b, place);
            Some((staged, low_word(b, staged, offset)))
        }
        Left::Registers(fragment, first) => {
            for (band, &depth) in
                (0..part.bands()).flat_map(|band| steps.iter().map(move |it| (band, it)))
            {
                for (register, word) in
                    held(band, depth).zip(part.held_words(b, fragment, band, first + depth))
                {
                    let word = listing.name(zero.map_or(word, |zero| b.xor(word, zero)));
                    listing.line(format_args!(
                        ".reg .b32 {register};\nmov.b32 {register}, {word};"
                    ));
                }
            }
            None
        }
    };
    let right_base = low_word(b, part.right, 0u32.into());

    let (sum_type, factor_type) = part.type_names();
    let transposes = |staged: Staged| format!(", {}", u8::from(!staged.panels.is_k_major));
    let options = match format {
        TileFormat::I8 | TileFormat::U8 => String::new(),
        TileFormat::F16 | TileFormat::Bf16 => {
            let left = left_base.map(|(staged, _)| transposes(staged));
            format!(
                ", 1, 1{}{}",
                left.unwrap_or_default(),
                transposes(part.right)
            )
        }
        _ => ", 1, 1".into(),
    };
    listing.line("wgmma.fence.sync.aligned;");
    for &depth in &steps {
        for band in 0..part.bands() {
            let left = match left_base {
                Some((staged, base)) => {
                    listing.describe(b, "left", staged, base, [band * part.band_pitch(), depth]);
                    "left".into()
                }
                None => format!("{{{}}}", held(band, depth).collect_vec().join(", ")),
            };
            for column in (0..n).step_by(most_columns as usize) {
                let columns = most_columns.min(n - column);
                listing.describe(b, "right", part.right, right_base, [column, depth]);
                let first = ((band * n + column) / 2) as usize;
                listing.line(format_args!(
                    "wgmma.mma_async.sync.aligned.m64n{columns}k{}.{sum_type}.{factor_type}.{factor_type} \
                     {}, {left}, right, {}{options};",
                    format.depth_step(),
                    vector(first..first + columns as usize / 2),
                    u8::from(part.accumulates || depth > 0),
                ));
            }
        }
    }
    listing.line("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 0;\n}");
    let results = define(
        b,
        listing.text,
        &vec![format.sum(); sums.len()],
        &listing.operands,
    );
    for (at, result) in sums.into_iter().zip(results) {
        b.push(StmtKind::Store(at, result));
    }
}
