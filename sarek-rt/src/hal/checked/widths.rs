//! Differential testing across subgroup widths: compares the buffers that two runs of a launch leave.
//!
//! `sarek_core::analysis::sensitivities` says how each buffer may differ in a correct kernel. A buffer
//! that depends on the order of atomics is skipped, and one that holds reordered float sums is compared
//! within a tolerance.

use sarek_core::analysis::{Sensitivity, sensitivities};
use sarek_core::ids::Id;
use sarek_core::interp::{Arg, Launch};
use sarek_core::ir::{
    Const, Format, Input, Kernel, Location, Memory, Notes, Op, Param, ParamId, ParamKind, Space,
    StmtKind, Style, walk,
};
use sarek_core::layout::{self, Leaf};

use crate::base::Error;

/// The widths at which a launch is run again: the least and the most that a device has.
pub(super) const EXTREMES: [u32; 2] = [4, 64];

/// A rounded float may change by this part of the largest that is in its buffer or was summed.
const TOLERANCE: f64 = 1.0 / 1024.0;

/// What must not depend on the width, in a kernel that does not ask for it.
pub(super) struct Comparison {
    /// The kernel's first `subgroup::` call.
    location: Location,
    columns: Vec<Column>,
}

/// A buffer that the kernel writes, or one column of a `#[soa]` buffer.
struct Column {
    param: ParamId,
    index: usize,
    is_rounded: bool,
}

fn scalar(bytes: &[u8], leaf: &Leaf) -> Const {
    let mut bits = [0; 8];
    let size = leaf.ty.size() as usize;
    bits[..size].copy_from_slice(&bytes[leaf.offset as usize..][..size]);
    Const::new(leaf.ty, u64::from_le_bytes(bits))
}

/// Whether an argument is the width, so that the host may have fitted the launch to it.
pub(super) fn is_told_width(kernel: &Kernel, launch: &Launch) -> bool {
    let is_width = |value: Const| value.ty().is_int() && value.int() == launch.subgroup_size.into();
    let mut args = kernel.signature.params.values().zip(&launch.args);
    args.any(|(param, arg)| {
        let has_width = |leaf: &Leaf| is_width(scalar(arg.bytes(), leaf));
        param.kind == ParamKind::Value && layout::leaves(&param.ty).iter().any(has_width)
    })
}

impl Comparison {
    /// There is none if the kernel has no `subgroup::` call, or asks for the width.
    pub fn new(kernel: &Kernel, notes: &Notes) -> Option<Self> {
        let mut first = None;
        walk(&kernel.body, &mut |stmt| {
            if let StmtKind::Let(_, Op::Shuffle(..) | Op::Vote(..) | Op::Input(Input::Subgroup(_))) =
                stmt.kind
                && !notes.collectives.contains(&stmt.span)
            {
                first.get_or_insert(stmt.span);
            }
        });
        let location = kernel.spans[first.filter(|_| notes.ignores_width)?].clone();
        let is_written = |id: &Memory| {
            matches!(kernel.memories[*id].space, Space::Buffer { .. }) && !kernel.is_read_only(*id)
        };
        let written = Vec::from_iter(kernel.memories.ids().filter(is_written));
        let mut columns = Vec::new();
        for (id, sensitivity) in written.iter().zip(sensitivities(kernel, &written)) {
            if let Space::Buffer { param, column } = kernel.memories[*id].space
                && sensitivity != Sensitivity::Unordered
            {
                columns.push(Column {
                    param,
                    index: column as usize,
                    is_rounded: sensitivity == Sensitivity::Rounded,
                });
            }
        }
        Some(Self { location, columns })
    }

    /// The error for something that happens only at another width.
    pub fn error(&self, kernel: &Kernel, what: &str) -> Error {
        let message = format!(
            "the result depends on the subgroup width: {what}; take the width from \
             `subgroup::size()`, or assert it"
        );
        Error::fault(kernel, &self.location, message)
    }

    /// The first difference between two finished launches, whose threads summed floats up to `largest`.
    pub fn difference(
        &self,
        kernel: &Kernel,
        launches: [&Launch; 2],
        largest: f64,
    ) -> Option<String> {
        self.columns.iter().find_map(|column| {
            let bytes = launches.map(|launch| match &launch.args[column.param.index()] {
                Arg::Buffer { columns, .. } => &columns[column.index][..],
                Arg::Value(_) | Arg::Shared(_) => &[],
            });
            if bytes[0] == bytes[1] {
                return None;
            }
            let param = &kernel.signature.params[column.param];
            let scale = column.is_rounded.then_some(largest);
            let (index, values) = first_difference(param, column.index, bytes, scale)?;
            let format = Format {
                style: Style::Debug,
                ..Format::default()
            };
            let [first, second] = [0, 1].map(|run| {
                let value = format.apply(values[run]);
                format!("{value} with subgroups of {}", launches[run].subgroup_size)
            });
            Some(format!(
                "`{}[{index}]` has {first}, and {second}",
                param.name
            ))
        })
    }
}

/// An element's index, and a scalar of it in each column. With a `scale`, floats may be rounded.
fn first_difference(
    param: &Param,
    column: usize,
    bytes: [&[u8]; 2],
    scale: Option<f64>,
) -> Option<(usize, [Const; 2])> {
    let mut leaves = layout::leaves(&param.ty);
    let mut size = layout::size_of(&param.ty) as usize;
    if let ParamKind::Soa(_) = param.kind {
        let ty = leaves[column].ty;
        leaves = vec![Leaf { ty, offset: 0 }];
        size = ty.size() as usize;
    }
    let mut pairs = (0..bytes[0].len() / size).flat_map(|index| {
        let values = move |leaf| bytes.map(|bytes| scalar(&bytes[index * size..], leaf));
        leaves.iter().map(move |leaf| (index, values(leaf)))
    });
    let floats = pairs.clone().filter(|(_, [a, _])| a.ty().is_float());
    let magnitudes = floats.map(|(_, [a, _])| a.float().abs());
    let finite = magnitudes.filter(|a| a.is_finite());
    let allowed = scale.map(|scale| finite.fold(scale, f64::max) * TOLERANCE);
    pairs.find(|&(_, [a, b])| {
        if !a.ty().is_float() {
            return a != b;
        }
        let a = a.float();
        let b = b.float();
        match allowed {
            // One order of a sum may overflow where another does not.
            Some(allowed) => (a - b).is_finite() && (a - b).abs() > allowed,
            None => a != b && !(a.is_nan() && b.is_nan()),
        }
    })
}
