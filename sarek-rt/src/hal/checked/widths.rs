//! Compares a launch's results at two subgroup widths.
//!
//! Never compares what the order of atomics or the rounding of a sum may change.

use sarek_core::analysis::{Sensitivity, sensitivities};
use sarek_core::ids::Id;
use sarek_core::interp::{Arg, Launch};
use sarek_core::ir::{
    Const, Format, Input, Kernel, Location, Notes, Op, Param, ParamId, ParamKind, Space, StmtKind,
    Style, walk,
};
use sarek_core::layout::{self, Leaf};

use super::wording;
use crate::base::Error;

/// The widths at which a launch is run again: the least and the most that a device has.
pub(super) const EXTREMES: [u32; 2] = [4, 64];

/// A rounded float may change by this part of the largest that is in its buffer or was summed.
const TOLERANCE: f64 = 1.0 / 1024.0;

/// What must not depend on the width, in a kernel that does not ask for it.
pub(super) struct Comparison {
    /// The kernel's first `subgroup::` call.
    location: Location,
    columns: Vec<(ParamId, usize, Sensitivity)>,
}

fn scalar(bytes: &[u8], leaf: &Leaf) -> Const {
    let (mut bits, size) = ([0; 8], leaf.ty.size() as usize);
    bits[..size].copy_from_slice(&bytes[leaf.offset as usize..][..size]);
    Const::new(leaf.ty, u64::from_le_bytes(bits))
}

/// Whether an argument is the width, so that the host may have fitted the launch to it.
pub(super) fn is_told_width(kernel: &Kernel, launch: &Launch) -> bool {
    let is_width = |value: Const| value.ty().is_int() && value.int() == launch.subgroup_size.into();
    let mut args = kernel.signature.params.values().zip(&launch.args);
    args.any(|(param, arg)| {
        let mut leaves = std::iter::once(&param.ty)
            .filter(|_| param.kind == ParamKind::Value)
            .flat_map(layout::leaves);
        leaves.any(|leaf| is_width(scalar(arg.bytes(), &leaf)))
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
        let written = kernel
            .memories
            .iter()
            .filter_map(|(id, memory)| match memory.space {
                Space::Buffer { param, column } if !kernel.is_read_only(id) => {
                    Some((id, (param, column as usize)))
                }
                _ => None,
            });
        let (memories, columns): (Vec<_>, Vec<_>) = written.unzip();
        let columns = columns.into_iter().zip(sensitivities(kernel, &memories));
        let columns = columns.map(|((param, column), sensitivity)| (param, column, sensitivity));
        let columns = columns
            .filter(|column| column.2 != Sensitivity::Unordered)
            .collect();
        Some(Self { location, columns })
    }

    /// The error for something that happens only at another width.
    pub fn error(&self, kernel: &Kernel, what: &str) -> Error {
        let message = format!(
            "the result depends on the subgroup width: {what}; take the width from \
             `subgroup::size()`, or assert it"
        );
        wording::fault(kernel, &self.location, message)
    }

    /// The first difference between two finished launches, whose threads summed floats up to `largest`.
    pub fn difference(
        &self,
        kernel: &Kernel,
        launches: [&Launch; 2],
        largest: f64,
    ) -> Option<String> {
        self.columns.iter().find_map(|&(param, column, sensitivity)| {
            let bytes = launches.map(|launch| match &launch.args[param.index()] {
                Arg::Buffer { columns, .. } => &columns[column][..],
                Arg::Value(_) | Arg::Shared(_) => &[],
            });
            if bytes[0] == bytes[1] {
                return None;
            }
            let param = &kernel.signature.params[param];
            let scale = (sensitivity == Sensitivity::Rounded).then_some(largest);
            let (index, values) = first_difference((param, column), bytes, scale)?;
            let format = Format { style: Style::Debug, ..Format::default() };
            let ([a, b], [own, other]) = (values.map(|value| format.apply(value)), launches.map(|launch| launch.subgroup_size));
            Some(format!("`{}[{index}]` has {a} with subgroups of {own}, and {b} with subgroups of {other}", param.name))
        })
    }
}

/// An element's index, and a scalar of it in each column. With a `scale`, floats may be rounded.
fn first_difference(
    (param, column): (&Param, usize),
    bytes: [&[u8]; 2],
    scale: Option<f64>,
) -> Option<(usize, [Const; 2])> {
    let (mut leaves, mut size) = (
        layout::leaves(&param.ty),
        layout::size_of(&param.ty) as usize,
    );
    if let ParamKind::Soa(_) = param.kind {
        let ty = leaves[column].ty;
        (leaves, size) = (vec![Leaf { ty, offset: 0 }], ty.size() as usize);
    }
    let mut pairs = (0..bytes[0].len() / size).flat_map(|index| {
        let pair = move |leaf| {
            (
                index,
                bytes.map(|bytes| scalar(&bytes[index * size..], leaf)),
            )
        };
        leaves.iter().map(pair)
    });
    let floats = pairs.clone().filter(|(_, [a, _])| a.ty().is_float());
    let finite = floats
        .map(|(_, [a, _])| a.float().abs())
        .filter(|a| a.is_finite());
    let allowed = scale.map(|scale| finite.fold(scale, f64::max) * TOLERANCE);
    pairs.find(|&(_, [a, b])| {
        if !a.ty().is_float() {
            return a != b;
        }
        let (a, b) = (a.float(), b.float());
        match allowed {
            // One order of a sum may overflow where another does not.
            Some(allowed) => (a - b).is_finite() && (a - b).abs() > allowed,
            None => a != b && !(a.is_nan() && b.is_nan()),
        }
    })
}
