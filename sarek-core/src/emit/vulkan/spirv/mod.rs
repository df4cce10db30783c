//! Prints legalised IR as SPIR-V 1.5. This file has the module and its structured control flow, and
//! `saxpy.spvasm` is a whole module.
//!
//! An SSA value becomes an id, and a local a `Function` variable. Every integer is declared
//! unsigned, since each instruction says how it reads its operands.

mod declare;
mod matrices;
mod ops;
mod subgroups;
mod writer;

use spirv::{
    AddressingModel, Capability, ExecutionMode, ExecutionModel, FunctionControl, LoopControl,
    MemoryModel, MemorySemantics, Op as Spv, Scope, SelectionControl, StorageClass, Word,
};

use super::encode::string;
use super::interface::{Interface, View, view};
use crate::collections::{CollectVec, HashedMap, MapEach, SortedMap};
use crate::emit::lines::Lines;
use crate::ids::IdMap;
use crate::ir::{
    Const, Entry, FenceScope, Kernel, Label, Local, LoopHints, Operand, Scalar, Stmt, StmtKind,
    Unroll, Value,
};
use crate::verify::Verified;
use writer::{Section, Writer};

struct Emitter<'a> {
    kernel: &'a Kernel,
    interface: &'a Interface<'a>,
    b: Writer,
    /// The import of `GLSL.std.450`.
    library: Word,
    /// The id of each scalar type, or 0 until it is declared.
    types: [Word; Scalar::ALL.len()],
    constants: HashedMap<Const, Word>,
    /// Every variable outside the function, which the entry point lists.
    globals: Vec<Word>,
    built_ins: SortedMap<spirv::BuiltIn, Word>,
    /// The argument block's variable.
    block: (Word, StorageClass),
    arrays: SortedMap<View, (Word, StorageClass)>,
    values: IdMap<Value, Word>,
    locals: IdMap<Local, Word>,
    /// The block at which each label's construct merges.
    ends: IdMap<Label, Word>,
    lines: Lines,
    /// The id of each of their files.
    files: Vec<Word>,
}

pub(super) fn emit(kernel: &Verified, interface: &Interface) -> Vec<u32> {
    let mut b = Writer::default();
    let (library, name) = (b.id(), string("GLSL.std.450"));
    b.put(Section::Entry, Spv::ExtInstImport, &[&[library], &name]);
    let memory = if interface.has_matrices() {
        MemoryModel::Vulkan
    } else {
        MemoryModel::GLSL450
    };
    let model = [AddressingModel::Logical as Word, memory as Word];
    b.put(Section::Entry, Spv::MemoryModel, &[&model]);
    let mut emitter = Emitter {
        kernel,
        interface,
        library,
        b,
        types: Default::default(),
        constants: HashedMap::default(),
        globals: Vec::new(),
        built_ins: SortedMap::new(),
        block: (0, StorageClass::PushConstant),
        arrays: SortedMap::new(),
        values: kernel.values.side_table(0),
        locals: kernel.locals.side_table(0),
        ends: kernel.labels.side_table(0),
        lines: Lines::of(kernel),
        files: Vec::new(),
    };
    emitter.declare_files();
    emitter.capabilities();
    let main = emitter.function();
    emitter.entry_point(main);
    emitter.b.finish()
}

impl Emitter<'_> {
    fn capabilities(&mut self) {
        let needs = self.interface;
        let stores = |bits| needs.narrow_storage.contains(&bits);
        let has_floats = needs.float_widths().next().is_some();
        let has_bf16 = needs.entries.contains(&Entry::Bf16);
        let mut declare = |capability: Capability, is_needed| {
            if is_needed {
                let operand = [capability as Word];
                self.b.put(Section::Needs, Spv::Capability, &[&operand]);
            }
        };
        declare(Capability::Shader, true);
        declare(Capability::Float64, needs.types.contains(&Scalar::F64));
        declare(Capability::Int64, needs.has_ints(64));
        declare(Capability::Int16, needs.has_ints(16));
        declare(Capability::Int8, needs.has_ints(8));
        declare(Capability::StorageBuffer16BitAccess, stores(16));
        declare(Capability::StorageBuffer8BitAccess, stores(8));
        declare(Capability::Int64Atomics, needs.wide_atomics);
        declare(Capability::AtomicFloat32AddEXT, needs.float_atomics);
        declare(Capability::DotProduct, needs.dots);
        declare(Capability::DotProductInput4x8BitPacked, needs.dots);
        for (_, capability) in needs.float_modes() {
            declare(capability, has_floats);
        }
        for feature in needs.subgroups.iter() {
            declare(subgroups::capability(*feature), true);
        }
        let has_matrices = needs.has_matrices();
        declare(Capability::CooperativeMatrixKHR, has_matrices);
        declare(Capability::VulkanMemoryModel, has_matrices);
        declare(Capability::VulkanMemoryModelDeviceScope, has_matrices);
        declare(Capability::Float16, needs.entries.contains(&Entry::F16));
        declare(Capability::BFloat16TypeKHR, has_bf16);
        declare(Capability::BFloat16CooperativeMatrixKHR, has_bf16);
        for (name, is_needed) in [
            ("SPV_KHR_cooperative_matrix", has_matrices),
            ("SPV_KHR_bfloat16", has_bf16),
            ("SPV_KHR_integer_dot_product", needs.dots),
            ("SPV_EXT_shader_atomic_float_add", needs.float_atomics),
        ] {
            if is_needed {
                self.b.put(Section::Needs, Spv::Extension, &[&string(name)]);
            }
        }
    }

    fn function(&mut self) -> Word {
        let void = self.b.ty(Spv::TypeVoid, &[]);
        let ty = self.b.ty(Spv::TypeFunction, &[void]);
        let main = self.result_of(Spv::Function, void, &[FunctionControl::NONE.bits(), ty]);
        let first = self.b.id();
        self.b.begin_block(first);
        self.declare_block();
        self.declare_arrays();
        self.declare_locals();
        self.body(&self.kernel.body);
        self.b.end_block(Spv::Return, &[]);
        self.append(Spv::FunctionEnd, &[]);
        main
    }

    fn entry_point(&mut self, main: Word) {
        let signature = &self.kernel.signature;
        self.name(main, Some(&signature.name));
        let b = &mut self.b;
        let entry = [ExecutionModel::GLCompute as Word, main];
        b.put(
            Section::Entry,
            Spv::EntryPoint,
            &[&entry, &string("main"), &self.globals],
        );
        let mut set = |mode: ExecutionMode, operands: &[Word]| {
            b.put(
                Section::Entry,
                Spv::ExecutionMode,
                &[&[main, mode as Word], operands],
            );
        };
        set(ExecutionMode::LocalSize, &signature.block);
        for width in self.interface.float_widths() {
            for (mode, _) in self.interface.float_modes() {
                set(mode, &[width]);
            }
        }
    }

    /// Appends an instruction that has no result.
    #[inline(never)]
    fn append(&mut self, op: Spv, operands: &[Word]) {
        self.b.put(Section::Code, op, &[operands]);
    }

    /// Appends an instruction whose result has the type with id `ty`.
    #[inline(never)]
    fn result_of(&mut self, op: Spv, ty: Word, operands: &[Word]) -> Word {
        self.b.result(Section::Code, op, ty, operands)
    }

    /// Appends an instruction whose result is a scalar.
    #[inline(never)]
    fn compute(&mut self, op: Spv, ty: Scalar, operands: &[Word]) -> Word {
        let ty = self.ty(ty);
        self.result_of(op, ty, operands)
    }

    #[inline(never)]
    fn operand(&mut self, operand: Operand) -> Word {
        match operand {
            Operand::Value(value) => self.values[value],
            Operand::Const(constant) => self.constant(constant),
        }
    }

    fn body(&mut self, body: &[Stmt]) {
        for stmt in body {
            let line = self.lines.of[stmt.span];
            self.b.locate(self.files[line.file], line.number);
            self.stmt(&stmt.kind);
        }
    }

    /// Appends a block that runs `body`, and then goes to `next` unless that left already.
    fn block(&mut self, id: Word, body: &[Stmt], next: Word) {
        self.b.begin_block(id);
        self.body(body);
        self.b.end_block(Spv::Branch, &[next]);
    }

    fn stmt(&mut self, stmt: &StmtKind) {
        let pointer = stmt
            .address()
            .map(|at| self.element(view(stmt, at), at.index));
        let loaded = stmt
            .defined()
            .first()
            .and_then(|value| self.interface.matrices.of_operand(*value));
        if let Some(ty) = stmt.matrix().or(loaded) {
            return self.matrix(ty, stmt, pointer);
        }
        match (stmt, pointer) {
            (&StmtKind::Let(value, op), _) => {
                let variable = &self.kernel.values[value];
                self.values[value] = match pointer {
                    Some(pointer) => self.access(variable.ty, op, pointer),
                    None => self.op(variable.ty, op),
                };
                self.name(self.values[value], variable.name.as_deref());
            }
            (&StmtKind::Set(local, a), _) => {
                let a = self.operand(a);
                self.append(Spv::Store, &[self.locals[local], a]);
            }
            (&StmtKind::Store(at, a), Some(pointer)) => {
                let (from, a) = (self.kernel.ty(a), self.operand(a));
                let a = self.cast(a, from, at.ty);
                self.append(Spv::Store, &pointer.operands(Some(a)));
            }
            (&StmtKind::AtomicStore(_, a), Some(pointer)) => {
                let [scope, relaxed] = self.ordering(pointer);
                let a = self.operand(a);
                self.append(Spv::AtomicStore, &[pointer.id, scope, relaxed, a]);
            }
            (StmtKind::LoadWide(values, at), Some(pointer)) => {
                let scalar = self.ty(at.ty);
                let ty = self.vector(at.ty, values.len() as u32);
                let whole = self.result_of(Spv::Load, ty, &pointer.operands(None));
                for (position, &value) in (0..).zip(values) {
                    self.values[value] = match values.len() {
                        1 => whole,
                        _ => self.result_of(Spv::CompositeExtract, scalar, &[whole, position]),
                    };
                }
            }
            (StmtKind::StoreWide(at, operands), Some(pointer)) => {
                let parts: Vec<_> = operands.iter().map(|a| self.operand(*a)).collect_vec();
                let ty = self.vector(at.ty, parts.len() as u32);
                let whole = match parts[..] {
                    [only] => only,
                    _ => self.result_of(Spv::CompositeConstruct, ty, &parts),
                };
                self.append(Spv::Store, &pointer.operands(Some(whole)));
            }
            (StmtKind::If(test, then, otherwise), _) => self.branch(*test, [then, otherwise]),
            (StmtKind::Block(label, body), _) => self.once(*label, body),
            (StmtKind::Loop(label, hints, body), _) => self.repeat(*label, *hints, body),
            (StmtKind::Break(label), _) => self.b.end_block(Spv::Branch, &[self.ends[*label]]),
            (StmtKind::Return, _) => self.b.end_block(Spv::Return, &[]),
            (StmtKind::Barrier, _) => self.barrier(),
            (StmtKind::Fence(scope), _) => self.fence(*scope),
            _ => unreachable!("faults and copies are lowered, and a store has an address"),
        }
    }

    fn branch(&mut self, test: Operand, sides: [&[Stmt]; 2]) {
        let (test, end) = (self.operand(test), self.b.id());
        let then = self.b.id();
        let otherwise = if sides[1].is_empty() {
            end
        } else {
            self.b.id()
        };
        self.append(Spv::SelectionMerge, &[end, SelectionControl::NONE.bits()]);
        self.b
            .end_block(Spv::BranchConditional, &[test, then, otherwise]);
        self.block(then, sides[0], end);
        if otherwise != end {
            self.block(otherwise, sides[1], end);
        }
        self.b.begin_block(end);
    }

    /// A `switch` with one case is the construct that can be left and is no loop.
    fn once(&mut self, label: Label, body: &[Stmt]) {
        let zero = self.constant(0u32.into());
        let start = self.b.id();
        let end = self.b.id();
        self.ends[label] = end;
        self.append(Spv::SelectionMerge, &[end, SelectionControl::NONE.bits()]);
        self.b.end_block(Spv::Switch, &[zero, start]);
        self.block(start, body, end);
        self.b.begin_block(end);
    }

    fn repeat(&mut self, label: Label, hints: LoopHints, body: &[Stmt]) {
        let control = match hints.unroll {
            Unroll::By(1) => LoopControl::DONT_UNROLL,
            _ => LoopControl::NONE,
        };
        let [header, start, again, end] = [(); 4].map_each(|()| self.b.id());
        self.ends[label] = end;
        self.b.end_block(Spv::Branch, &[header]);
        self.b.begin_block(header);
        self.append(Spv::LoopMerge, &[end, again, control.bits()]);
        self.b.end_block(Spv::Branch, &[start]);
        self.block(start, body, again);
        self.block(again, &[], header);
        self.b.begin_block(end);
    }

    /// The memory semantics of a barrier or a fence.
    fn semantics(&mut self) -> Word {
        let mut semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
        semantics.set(
            MemorySemantics::UNIFORM_MEMORY,
            self.interface.barriers_order_buffers,
        );
        semantics.set(
            MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE,
            self.interface.has_matrices(),
        );
        self.constant(semantics.bits().into())
    }

    fn barrier(&mut self) {
        let block = self.constant((Scope::Workgroup as u32).into());
        let semantics = self.semantics();
        self.append(Spv::ControlBarrier, &[block, block, semantics]);
    }

    fn fence(&mut self, scope: FenceScope) {
        let scope = match scope {
            FenceScope::Block => Scope::Workgroup,
            FenceScope::Device => Scope::Device,
        };
        let operands = [self.constant((scope as u32).into()), self.semantics()];
        self.append(Spv::MemoryBarrier, &operands);
    }
}
