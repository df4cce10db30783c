//! Prints a module's declarations, and names its registers.
//!
//! PTX aligns each parameter to its size, as [`Layout`] does, so declaring them in order gives its
//! offsets.

use std::fmt::{self, Write};

use super::carries::{self, CARRY_ISA, Carry};
use super::matrices::{fragment, fragment_len};
use super::places::Places;
use super::{entry_name, header};
use crate::analysis::usage::{self, Use};
use crate::analysis::{Holder, Matrices};
use crate::collections::{CollectVec, SortedMap};
use crate::emit::lines::{Line, Lines};
use crate::emit::names;
use crate::ids::{Id, IdMap};
use crate::ir::{
    Const, Input, Kernel, Local, Memory, Operand, Scalar, SharedLen, Space, Span, StmtKind, Value,
    contains, walk,
};
use crate::layout::{Binding, Layout, SharedLayout};
use crate::legalize::TensorMap;
use crate::target::CudaArch;
use crate::verify::Verified;

/// Appends one indented line to an [`Emitter`]'s text.
macro_rules! put {
    ($emitter:expr, $($format:tt)*) => {{
        $emitter.text.push_str("    ");
        writeln!($emitter.text, $($format)*)
    }};
}
pub(super) use put;

/// The address of a scalar in a buffer.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    pub size: u32,
    pub index: Operand,
    pub is_in_bounds: bool,
}

/// The state of printing one kernel.
pub(super) struct Emitter<'a> {
    pub kernel: &'a Kernel,
    layout: &'a Layout,
    shared: SharedLayout,
    /// The parameter that holds each input.
    pub params: SortedMap<Input, String>,
    pub uses: IdMap<Value, u32>,
    pub has_fence: bool,
    pub places: Places<'a>,
    pub matrices: Matrices,
    pub carries: IdMap<Value, Option<Carry>>,
    /// The values that are worth computing, now that accesses add their own constants.
    pub needed: IdMap<Value, bool>,
    /// What each buffer's address register holds, where that is known.
    pub cursors: SortedMap<Memory, Cursor>,
    pub memories: IdMap<Memory, Use>,
    /// The register of each value that the body defines.
    pub values: IdMap<Value, String>,
    pub locals: IdMap<Local, String>,
    /// Each memory's symbol. The register that holds its address is this after a `%`.
    pub symbols: IdMap<Memory, String>,
    lines: Lines,
    /// The source line of the last statement.
    line: Option<Line>,
    /// How many `if`s have been given labels.
    pub branches: u32,
    /// How many constants have been given registers.
    pub constants: u32,
    pub text: String,
}

/// Prints a kernel that is lowered for PTX. `layout` is that of its source IR.
pub(crate) fn emit(
    kernel: &Verified,
    layout: &Layout,
    mut arch: CudaArch,
    tensor_maps: usize,
) -> String {
    let carries = carries::find(kernel);
    if carries.values().any(Option::is_some) {
        arch.isa = arch.isa.max(CARRY_ISA);
    }
    let local = |(id, local): (Local, &crate::ir::Variable)| name("%l", id.index(), &local.name);
    let symbol = |id: Memory| name("m", id.index(), &Some(&kernel.memories[id].name));
    let places = Places::of(kernel);
    let mut emitter = Emitter {
        needed: usage::needed(kernel, |at| places.split(at).0),
        places,
        matrices: Matrices::of(kernel),
        carries,
        cursors: SortedMap::new(),
        kernel,
        layout,
        shared: SharedLayout::of(kernel),
        params: SortedMap::new(),
        uses: usage::use_counts(kernel),
        has_fence: contains(&kernel.body, |stmt| matches!(stmt, StmtKind::Fence(_))),
        memories: usage::memories(kernel),
        values: kernel.values.map(|_| String::new()),
        locals: kernel.locals.iter().map(local).collect(),
        symbols: kernel.memories.ids().map(symbol).collect(),
        lines: Lines::of(kernel),
        line: None,
        branches: 0,
        constants: 0,
        text: String::new(),
    };
    emitter
        .module(arch, tensor_maps)
        .expect("a string takes any text");
    emitter.text
}

/// A name that its prefix and number keep apart from every other, and from PTX's own.
#[inline(never)]
fn name(prefix: &str, number: usize, users: &Option<impl AsRef<str>>) -> String {
    match users.as_ref().map(|name| names::identifier(name.as_ref())) {
        Some(users) if !users.is_empty() => format!("{prefix}{number}_{users}"),
        _ => format!("{prefix}{number}"),
    }
}

/// The most registers that each thread of a block this large can have. A multiprocessor has four
/// files of 16,384, each warp lives in one, and a thread's come in eights.
fn registers_per_thread(threads: u64) -> u32 {
    let warps_per_file = threads.div_ceil(4 * 32).max(1);
    (16_384 / 32 / warps_per_file / 8 * 8) as u32
}

/// The type as arithmetic names it.
#[inline(never)]
pub(super) fn typed(ty: Scalar) -> &'static str {
    match ty {
        Scalar::Bool => "pred",
        Scalar::I8 => "s8",
        Scalar::I16 => "s16",
        Scalar::I32 => "s32",
        Scalar::I64 => "s64",
        _ => ty.name(),
    }
}

/// The type as registers and bitwise instructions name it.
pub(super) fn untyped(ty: Scalar) -> &'static str {
    match ty {
        Scalar::Bool => "pred",
        _ if ty.size() == 8 => "b64",
        _ => "b32",
    }
}

/// A number as an immediate operand.
#[inline(never)]
pub(super) fn literal(constant: Const) -> String {
    match constant.ty() {
        Scalar::F32 => format!("0f{:08X}", constant.bits()),
        Scalar::F64 => format!("0d{:016X}", constant.bits()),
        _ if constant.int().abs() < 1 << 20 => constant.int().to_string(),
        _ => format!("{:#x}", constant.bits()),
    }
}

impl Emitter<'_> {
    #[inline(never)]
    pub fn operand(&self, operand: Operand) -> String {
        match operand {
            Operand::Value(value) => self.values[value].clone(),
            Operand::Const(c) if c.ty() == Scalar::Bool => format!("%{}", c.is_true()),
            Operand::Const(constant) => literal(constant),
        }
    }

    fn used_memories(&self) -> Vec<Memory> {
        let ids = self.memories.ids();
        ids.filter(|id| self.memories[*id] != Use::None)
            .collect_vec()
    }

    fn module(&mut self, arch: CudaArch, tensor_maps: usize) -> fmt::Result {
        let signature = &self.kernel.signature;
        let title = names::comment(&signature.name);
        writeln!(self.text, "// `{title}`, compiled by Sarek.")?;
        let arch = arch.for_lowered(self.kernel);
        writeln!(self.text, "{}.address_size 64", header(arch))?;
        self.files()?;
        self.globals()?;
        write!(self.text, ".visible .entry {}(", entry_name(signature))?;
        self.parameters(tensor_maps)?;
        let [x, y, z] = signature.block;
        writeln!(self.text, "\n)\n.reqntid {x}, {y}, {z}")?;
        if let Some(asked) = self.kernel.max_registers {
            let most = asked.min(registers_per_thread(signature.block_size()));
            writeln!(self.text, ".maxnreg {most}")?;
        }
        writeln!(self.text, "{{")?;
        self.registers()?;
        self.coalesce_results(&self.kernel.body);
        self.addresses()?;
        self.body(&self.kernel.body)?;
        put!(self, "ret;\n}}")
    }

    /// PTX's strings are ASCII, and have no escapes.
    fn files(&mut self) -> fmt::Result {
        for (number, file) in (1..).zip(&self.lines.files) {
            let path = names::comment(file).replace('"', "?");
            writeln!(self.text, ".file {number} \"{path}\"")?;
        }
        writeln!(self.text)
    }

    /// Attributes the instructions that follow to a source line.
    pub fn locate(&mut self, span: Span) -> fmt::Result {
        let line = self.lines.of[span];
        if self.line.replace(line) == Some(line) {
            return Ok(());
        }
        put!(self, ".loc {} {} 0", line.file + 1, line.number)
    }

    fn globals(&mut self) -> fmt::Result {
        let mut launch_sized = self.shared.overflow_bytes > 0;
        for memory in self.used_memories() {
            match &self.kernel.memories[memory].space {
                Space::Shared(_, SharedLen::PerElement(..)) => launch_sized = true,
                // `.const` would serialise a warp whose threads read different entries.
                Space::Constant(ty, entries) => {
                    let symbol = &self.symbols[memory];
                    let len = entries.len().max(1);
                    write!(self.text, ".global .b{} {symbol}[{len}] = {{", ty.bits())?;
                    for at in 0..len {
                        let comma = if at == 0 { "" } else { "," };
                        let space = if at % 8 == 0 { "\n    " } else { " " };
                        let bits = entries.get(at).unwrap_or(&0);
                        write!(self.text, "{comma}{space}{bits:#x}")?;
                    }
                    writeln!(self.text, "\n}};\n")?;
                }
                _ => {}
            }
        }
        if launch_sized {
            writeln!(self.text, ".extern .shared .align 16 .b8 launch_sized[];\n")?;
        }
        Ok(())
    }

    fn address_parameter(&self, binding: Binding) -> String {
        let number = self
            .layout
            .binding(binding)
            .expect("a buffer has a binding");
        let users = names::binding(&self.kernel.signature, binding);
        name(
            "p",
            self.layout.address_offset(number) as usize,
            &Some(users),
        )
    }

    fn parameters(&mut self, tensor_maps: usize) -> fmt::Result {
        let mut declared = Vec::new();
        for field in self.layout.fields() {
            let users = names::field(&self.kernel.signature, self.layout, field.input);
            let name = name("p", field.offset as usize, &Some(users));
            declared.push(format!("\n    .param .{} {name}", typed(field.ty)));
            self.params.insert(field.input, name);
        }
        for (number, &binding) in (0..).zip(self.layout.bindings()) {
            if binding != Binding::Spill {
                let name = self.address_parameter(binding);
                declared.push(format!("\n    .param .u64 {name}"));
                self.params.insert(Input::ViewOffset(number), name);
            }
        }
        for name in (0..tensor_maps).map(TensorMap::parameter) {
            declared.push(format!("\n    .param .align 64 .b8 {name}[128]"));
        }
        self.text.write_str(&declared.join(","))
    }

    fn registers(&mut self) -> fmt::Result {
        let kernel = self.kernel;
        let locals = usage::locals(kernel);
        let mut registers = Vec::new();
        let declare =
            |registers: &mut Vec<_>, holder, ty, name: &str| match self.matrices.ty(holder) {
                Some(matrix) => {
                    registers.extend(fragment(name, matrix).into_iter().map(|part| ("b32", part)))
                }
                None => registers.push((untyped(ty), name.to_owned())),
            };
        let mut truths = [false; 2];
        walk(&kernel.body, &mut |stmt| {
            let is_one_of_several = !matches!(stmt.kind, StmtKind::Let(..));
            for &value in stmt
                .kind
                .defined()
                .iter()
                .filter(|value| is_one_of_several || self.needed[**value])
            {
                let variable = &kernel.values[value];
                self.values[value] = name("%v", registers.len(), &variable.name);
                declare(
                    &mut registers,
                    Holder::Operand(value.into()),
                    variable.ty,
                    &self.values[value],
                );
            }
            stmt.kind.for_each_operand(|operand| match operand {
                Operand::Const(c) if c.ty() == Scalar::Bool => truths[c.bits() as usize] = true,
                _ => {}
            });
        });
        for &local in &locals {
            declare(
                &mut registers,
                Holder::Local(local),
                kernel.locals[local].ty,
                &self.locals[local],
            );
        }
        let truths = [false, true]
            .into_iter()
            .filter(|&t| truths[usize::from(t)]);
        registers.extend(truths.clone().map(|truth| ("pred", format!("%{truth}"))));
        // Each access computes its address into one of these.
        let is_buffer = |id: &Memory| matches!(kernel.memories[*id].space, Space::Buffer { .. });
        let buffers = kernel.memories.ids().filter(is_buffer);
        registers.extend(buffers.map(|id| ("b64", format!("%in{}", id.index()))));
        registers.extend([
            ("b32", "%at32".into()),
            ("b32", "%step".into()),
            ("b64", "%at64".into()),
        ]);
        for memory in self.used_memories() {
            let shared = matches!(kernel.memories[memory].space, Space::Shared(..));
            let ty = if shared { "b32" } else { "b64" };
            registers.push((ty, format!("%{}", self.symbols[memory])));
        }

        for ty in ["pred", "b32", "b64"] {
            let of_type = registers.iter().filter(|register| register.0 == ty);
            let names: Vec<&str> = of_type.map(|register| &*register.1).collect_vec();
            for row in names.chunks(8) {
                put!(self, ".reg .{ty} {};", row.join(", "))?;
            }
        }
        self.text.push('\n');
        for truth in truths {
            put!(self, "mov.pred %{truth}, {};", u8::from(truth))?;
        }
        for local in locals
            .into_iter()
            .filter(|local| self.matrices.ty(Holder::Local(*local)).is_none())
        {
            let ty = untyped(kernel.locals[local].ty);
            put!(self, "mov.{ty} {}, 0;", self.locals[local])?;
        }
        Ok(())
    }

    /// Puts each memory's address in its register.
    fn addresses(&mut self) -> fmt::Result {
        for memory in self.used_memories() {
            let symbol = self.symbols[memory].clone();
            match self.kernel.memories[memory].space {
                Space::Buffer { param, column } => {
                    self.buffer_address(&symbol, Binding::Buffer { param, column })?;
                }
                Space::Report => self.buffer_address(&symbol, Binding::Report)?,
                Space::Constant(..) => put!(self, "mov.u64 %{symbol}, {symbol};")?,
                Space::Private(ty, len) | Space::Fragment(ty, len) => {
                    let len = len.max(1)
                        * self
                            .matrices
                            .ty(Holder::Memory(memory))
                            .map_or(1, fragment_len);
                    put!(self, ".local .{} {symbol}[{len}];", typed(ty))?;
                    put!(self, "mov.u64 %{symbol}, {symbol};")?;
                }
                Space::Shared(ty, SharedLen::Fixed(len)) => {
                    let mut overflow = self.shared.overflow.iter();
                    if let Some(&(_, offset)) = overflow.find(|array| array.0 == memory) {
                        self.launch_sized(&symbol, offset)?;
                        continue;
                    }
                    let (ty, len) = (typed(ty), len.max(1));
                    put!(self, ".shared .align 16 .{ty} {symbol}[{len}];")?;
                    put!(self, "mov.u32 %{symbol}, {symbol};")?;
                }
                Space::Shared(_, SharedLen::PerElement(..)) => {
                    self.launch_sized(&symbol, self.shared.overflow_bytes)?;
                    let arrays = self.shared.sized.iter();
                    for before in arrays.take_while(|array| array.memory != memory) {
                        let len = &self.params[&Input::Len(before.param)];
                        let bytes = before.element_bytes();
                        put!(self, "ld.param.u32 %at32, [{len}];")?;
                        put!(self, "mad.lo.u32 %{symbol}, %at32, {bytes}, %{symbol};")?;
                    }
                }
            }
        }
        Ok(())
    }

    fn launch_sized(&mut self, symbol: &str, offset: u64) -> fmt::Result {
        put!(self, "mov.u32 %{symbol}, launch_sized;")?;
        match offset {
            0 => Ok(()),
            // No launch is allowed so much that this truncates.
            _ => put!(self, "add.u32 %{symbol}, %{symbol}, {};", offset as u32),
        }
    }

    fn buffer_address(&mut self, symbol: &str, binding: Binding) -> fmt::Result {
        let parameter = self.address_parameter(binding);
        put!(self, "ld.param.u64 %{symbol}, [{parameter}];")?;
        put!(self, "cvta.to.global.u64 %{symbol}, %{symbol};")
    }
}
