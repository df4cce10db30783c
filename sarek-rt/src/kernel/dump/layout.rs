//! Writes the `.layout` file: tables of a kernel's argument block, bindings, element types and shared memory.

use std::fmt::{Result, Write};

use sarek_core::ir::{Access, Input, ParamId, ParamKind, Type};
use sarek_core::layout::{Binding, Shape, field_offsets};

use crate::kernel::LaunchPlan;

pub(super) fn describe(plan: &LaunchPlan) -> String {
    let mut text = String::new();
    let sections = [heading, block, bindings, elements, shared];
    for section in sections {
        section(plan, &mut text).expect("a string takes any text");
    }
    text
}

/// A user's text, on one line.
fn quoted(text: impl ToString) -> String {
    format!("`{}`", text.to_string().escape_debug())
}

fn name(plan: &LaunchPlan, param: ParamId) -> String {
    quoted(&plan.kernel.signature.params[param].name)
}

fn heading(plan: &LaunchPlan, out: &mut String) -> Result {
    let [x, y, z] = plan.kernel.signature.block;
    let name = quoted(plan.name());
    writeln!(out, "Kernel {name}, in blocks of {x} x {y} x {z} threads")?;
    if let factor @ 2.. = plan.coarsening {
        writeln!(
            out,
            "A thread runs {factor} of the launch's, so the grid's x is divided by {factor}"
        )?;
    }
    match plan.elements_per_thread {
        1 => Ok(()),
        count => writeln!(out, "A thread of a GPU handles {count} elements"),
    }
}

fn block(plan: &LaunchPlan, out: &mut String) -> Result {
    let layout = &plan.layout;
    let size = layout.size();
    let declared = layout.declared_size();
    let home = match layout.spills() {
        true => "a uniform buffer",
        false => "push constants",
    };
    writeln!(
        out,
        "\nArgument block: {size} bytes, {declared} of them declared, in {home} under Vulkan\n  \
         offset  type  holds"
    )?;
    for field in layout.fields() {
        let holds = match field.input {
            Input::Len(param) => format!("the length of {}", name(plan, param)),
            Input::Arg(param, _) if plan.leaves[param].len() == 1 => name(plan, param),
            Input::Arg(param, leaf) => format!("scalar {leaf} of {}", name(plan, param)),
            Input::ViewOffset(number) => format!("the bytes before the view in binding {number}"),
            Input::BlockBase(axis) => format!("a split grid's first block along {}", axis.name()),
            Input::GridDim(axis) => format!("the grid's blocks along {}", axis.name()),
            Input::ThreadId(_) | Input::BlockId(_) | Input::DispatchId(_) | Input::Subgroup(_) => {
                unreachable!("the hardware's ids have no field")
            }
        };
        let ty = field.ty.name();
        writeln!(out, "  {:>6}  {ty:<4}  {holds}", field.offset)?;
    }
    Ok(())
}

fn bindings(plan: &LaunchPlan, out: &mut String) -> Result {
    out.push_str("\nBindings of set 0, and the offsets of their addresses under CUDA\n");
    out.push_str("  number  CUDA  holds\n");
    for (number, &binding) in (0..).zip(plan.layout.bindings()) {
        let address = plan.layout.address_offset(number).to_string();
        let (address, holds) = match binding {
            Binding::Buffer { param, column } => (&*address, buffer(plan, param, column)),
            Binding::Report => (&*address, "the report of faults and prints".into()),
            Binding::Spill => ("-", "the argument block".into()),
        };
        writeln!(out, "  {number:>6}  {address:>4}  {holds}")?;
    }
    Ok(())
}

fn buffer(plan: &LaunchPlan, id: ParamId, column: u32) -> String {
    let param = &plan.kernel.signature.params[id];
    let name = name(plan, id);
    let access = match param.kind.access() {
        Some(Access::Write) => "written",
        Some(Access::Atomic) => "atomic",
        _ => "read",
    };
    match param.kind {
        ParamKind::Soa(_) => {
            let ty = quoted(plan.leaves[id][column as usize].ty);
            format!("scalar {column} of {name}: {ty} elements, {access}")
        }
        _ => format!("{name}: {} elements, {access}", quoted(&param.ty)),
    }
}

/// Each struct, enum and tuple in the elements of a buffer, once.
fn elements(plan: &LaunchPlan, out: &mut String) -> Result {
    let params = plan.kernel.signature.params.values();
    let buffers = params.filter(|p| matches!(p.kind, ParamKind::Slice(_) | ParamKind::Each(_)));
    let mut types = Vec::new();
    buffers.for_each(|param| aggregates(&param.ty, &mut types));
    for (ty, fields) in types {
        let Shape { size, align } = Shape::of(ty);
        let ty = quoted(ty);
        writeln!(out, "\n{ty}: {size} bytes, aligned to {align}")?;
        writeln!(out, "  offset  type")?;
        for (field, offset) in fields.iter().zip(field_offsets(fields)) {
            writeln!(out, "  {offset:>6}  {}", quoted(field))?;
        }
    }
    Ok(())
}

fn aggregates<'t>(ty: &'t Type, found: &mut Vec<(&'t Type, &'t [Type])>) {
    match ty {
        Type::Array(element, _) => aggregates(element, found),
        Type::Tuple(fields) | Type::Named(_, fields)
            if !fields.is_empty() && found.iter().all(|known| known.0 != ty) =>
        {
            found.push((ty, fields));
            fields.iter().for_each(|field| aggregates(field, found));
        }
        _ => {}
    }
}

fn shared(plan: &LaunchPlan, out: &mut String) -> Result {
    let shared = &plan.shared;
    if shared.fixed_bytes > 0 || !shared.sized.is_empty() {
        let bytes = shared.fixed_bytes;
        writeln!(out, "\nShared memory: {bytes} bytes in fixed arrays")?;
    }
    for (number, array) in shared.sized.iter().enumerate() {
        let count = array.per_element;
        let ty = array.ty;
        let name = name(plan, array.param);
        writeln!(
            out,
            "  {count} `{ty}` for each element of {name}, in all as many as specialization constant {number}"
        )?;
    }
    Ok(())
}
