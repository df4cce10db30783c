//! Prints a shader's extensions and declarations, as its [`Interface`](super::Interface) lists
//! them.

use std::fmt::{self, Write};

use super::Emitter;
use super::spelling::{
    Names, bits_literal, bits_type, has_decimal, literal, type_name, vector_name,
};
use crate::analysis::Holder;
use crate::analysis::usage;
use crate::collections::{CollectVec, MapEach};
use crate::emit::names;
use crate::emit::vulkan::interface::{Buffer, Storage, SubgroupFeature};
use crate::ir::{Const, Entry, Op, Scalar, StmtKind, Unroll, walk};

/// A declared array.
pub(super) struct Array {
    pub name: String,
    /// Whether it is a table of floats that is declared by their bits, because some entry has no
    /// decimal.
    pub holds_bits: bool,
}

fn holds_bits(ty: Scalar, storage: Storage) -> bool {
    let plain = |&bits: &u64| has_decimal(Const::new(ty, bits));
    matches!(storage, Storage::Constant(entries) if ty.is_float() && !entries.iter().all(plain))
}

fn buffer_qualifiers(buffer: Buffer) -> String {
    let word = |applies: bool, word: &'static str| if applies { word } else { "" };
    format!(
        "layout(set = 0, binding = {}, std430) {}{}{}buffer",
        buffer.binding,
        word(!buffer.aliased, "restrict "),
        word(buffer.coherent, "coherent "),
        word(buffer.read_only, "readonly "),
    )
}

impl Emitter<'_> {
    pub fn header(&mut self) -> fmt::Result {
        let signature = &self.kernel.signature;
        let needs = self.interface;
        let (mut scopes, mut attributes) =
            (needs.barriers_order_buffers || needs.has_matrices(), false);
        let has = |feature| needs.subgroups.contains(&feature);
        walk(&self.kernel.body, &mut |stmt| {
            use StmtKind::{AtomicStore, Let, Loop};
            attributes |= matches!(stmt.kind, Loop(_, hints, _) if hints.unroll == Unroll::By(1));
            scopes |= matches!(stmt.kind, Let(_, Op::AtomicLoad(_)) | AtomicStore(..));
        });
        let stores = |bits| needs.narrow_storage.contains(&bits);
        let has_floats = needs.float_widths().next().is_some();
        let has_f16 = needs.entries.contains(&Entry::F16);
        let [int64, int16, int8] = [64, 16, 8].map_each(|bits| needs.has_ints(bits));
        let extensions = [
            ("EXT_shader_explicit_arithmetic_types_int64", int64),
            ("EXT_shader_explicit_arithmetic_types_int16", int16),
            ("EXT_shader_explicit_arithmetic_types_int8", int8),
            ("EXT_shader_16bit_storage", stores(16)),
            ("EXT_shader_8bit_storage", stores(8)),
            ("EXT_shader_atomic_int64", needs.wide_atomics),
            ("EXT_shader_atomic_float", needs.float_atomics),
            ("EXT_integer_dot_product", needs.dots),
            ("EXT_spirv_intrinsics", has_floats),
            ("KHR_memory_scope_semantics", scopes),
            ("KHR_cooperative_matrix", needs.has_matrices()),
            ("EXT_shader_explicit_arithmetic_types_float16", has_f16),
            ("EXT_bfloat16", needs.entries.contains(&Entry::Bf16)),
            ("EXT_control_flow_attributes", attributes),
            ("KHR_shader_subgroup_basic", has(SubgroupFeature::Basic)),
            ("KHR_shader_subgroup_vote", has(SubgroupFeature::Vote)),
            ("KHR_shader_subgroup_ballot", has(SubgroupFeature::Ballot)),
            ("KHR_shader_subgroup_shuffle", has(SubgroupFeature::Shuffle)),
        ];
        let title = names::comment(&signature.name);
        writeln!(self.text, "#version 460\n// `{title}`, compiled by Sarek.")?;
        for (extension, _) in extensions.iter().filter(|(_, needed)| *needed) {
            writeln!(self.text, "#extension GL_{extension} : require")?;
        }
        if needs.has_matrices() {
            writeln!(self.text, "#pragma use_vulkan_memory_model")?;
        }
        for width in needs.float_widths() {
            for (mode, capability) in needs.float_modes() {
                let (number, capability) = (mode as u32, capability as u32);
                let arguments = format!("capabilities = [{capability}], {number}, {width}");
                writeln!(self.text, "spirv_execution_mode({arguments}); // {mode:?}")?;
            }
        }
        let [x, y, z] = signature.block;
        let shape = format!("local_size_x = {x}, local_size_y = {y}, local_size_z = {z}");
        writeln!(self.text, "\nlayout({shape}) in;")
    }

    pub fn declare_block(&mut self) -> fmt::Result {
        if self.interface.members.is_empty() {
            return Ok(());
        }
        let qualifiers = match self.interface.spill {
            Some(binding) => format!("layout(set = 0, binding = {binding}, std140) uniform"),
            None => "layout(push_constant, std430) uniform".into(),
        };
        writeln!(self.text, "{qualifiers} Args {{")?;
        let mut names = Names::default();
        for member in &self.interface.members {
            let ty = member.ty.map_or("uvec2", type_name);
            let offset = member.offset;
            let name = names.fresh(Some(&member.name));
            writeln!(self.text, "    layout(offset = {offset}) {ty} {name};")?;
            self.members.push(name);
        }
        writeln!(self.text, "}} args;")
    }

    pub fn declare_globals(&mut self) -> fmt::Result {
        for (number, (&view, &storage)) in self.interface.arrays.iter().enumerate() {
            let name = self.names.fresh(Some(&self.kernel.memories[view.0].name));
            let (ty, text) = (vector_name(view.1, view.2), &mut self.text);
            let holds_bits = holds_bits(view.1, storage);
            match storage {
                Storage::Buffer(buffer) => {
                    let qualifiers = buffer_qualifiers(buffer);
                    writeln!(text, "{qualifiers} Buffer{number} {{ {ty} {name}[]; }};")?;
                }
                Storage::Shared(len) => writeln!(text, "shared {ty} {name}[{len}];")?,
                Storage::LaunchSized(id) => {
                    writeln!(text, "layout(constant_id = {id}) const uint len{id} = 1u;")?;
                    writeln!(text, "shared {ty} {name}[len{id}];")?;
                }
                Storage::Constant(entries) => table(text, &name, view.1, entries, holds_bits)?,
                Storage::Private(_) => {}
            }
            self.arrays.insert(view, Array { name, holds_bits });
        }
        Ok(())
    }

    pub fn declare_locals(&mut self) -> fmt::Result {
        for (view, storage) in self.interface.arrays.iter() {
            if let Storage::Private(len) = storage {
                let ty = self.held_name(Holder::Memory(view.0), view.1);
                let name = &self.arrays[view].name;
                writeln!(self.text, "    {ty} {name}[{len}];")?;
            }
        }
        for local in usage::locals(self.kernel) {
            let variable = &self.kernel.locals[local];
            let name = self.names.fresh(variable.name.as_deref());
            let holder = Holder::Local(local);
            let zero = literal(Const::zero(variable.ty)).text;
            let ty = self.held_name(holder, variable.ty);
            match self.interface.matrices.ty(holder) {
                Some(_) => writeln!(self.text, "    {ty} {name};")?,
                None => writeln!(self.text, "    {ty} {name} = {zero};")?,
            }
            self.locals[local] = name;
        }
        Ok(())
    }
}

fn table(text: &mut String, name: &str, ty: Scalar, entries: &[u64], as_bits: bool) -> fmt::Result {
    let declared = if as_bits {
        bits_type(ty).0
    } else {
        type_name(ty)
    };
    writeln!(text, "const {declared} {name}[{}] = {{", entries.len())?;
    for row in entries.chunks(8) {
        let entry = |&bits: &u64| match Const::new(ty, bits) {
            constant if as_bits => bits_literal(constant),
            constant => literal(constant).text,
        };
        let row: Vec<_> = row.iter().map(entry).collect_vec();
        writeln!(text, "    {},", row.join(", "))?;
    }
    writeln!(text, "}};")
}
