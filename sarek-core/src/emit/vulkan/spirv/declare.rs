//! Declares a module's types, constants and variables, each once, and builds pointers into them.

use spirv::{BuiltIn, Decoration, MemoryAccess, Op as Spv, SourceLanguage, StorageClass, Word};

use super::Emitter;
use super::writer::Section;
use crate::analysis::Holder;
use crate::analysis::usage;
use crate::collections::CollectVec;
use crate::emit::names;
use crate::emit::vulkan::encode::string;
use crate::emit::vulkan::interface::{Buffer, Storage, View};
use crate::ir::{Const, Input, Operand, Scalar, SubgroupInput};

/// A pointer to a scalar or a vector.
#[derive(Clone, Copy)]
pub(super) struct Pointer {
    pub id: Word,
    pub class: StorageClass,
    /// Whether barriers must order its accesses, in a shader with Vulkan's memory model. In any
    /// other, its variable says so.
    is_ordered: bool,
}

impl Pointer {
    /// The memory operands of a plain access.
    pub fn access(self) -> Option<Word> {
        self.is_ordered
            .then_some(MemoryAccess::NON_PRIVATE_POINTER.bits())
    }

    /// The operands of a load, or of a store of `value`.
    pub fn operands(self, value: Option<Word>) -> Vec<Word> {
        [self.id]
            .into_iter()
            .chain(value)
            .chain(self.access())
            .collect_vec()
    }
}

/// The type as which `ty` is declared.
pub(super) fn declared(ty: Scalar) -> Scalar {
    if ty.is_int() { ty.unsigned() } else { ty }
}

/// An identifier as the operand of `OpName`. MoltenVK copies these into Metal source, where `half`,
/// `new` or `max` would not compile, so each one ends with `_`, as no reserved word does.
fn debug_name(identifier: &str) -> Vec<Word> {
    string(&format!("{identifier}_"))
}

impl Emitter<'_> {
    #[inline(never)]
    pub fn ty(&mut self, ty: Scalar) -> Word {
        let id = &mut self.types[ty as usize];
        if *id == 0 {
            *id = match ty {
                Scalar::Bool => self.b.ty(Spv::TypeBool, &[]),
                Scalar::F32 | Scalar::F64 => self.b.ty(Spv::TypeFloat, &[ty.bits()]),
                _ => self.b.ty(Spv::TypeInt, &[ty.bits(), 0]),
            };
        }
        *id
    }

    #[inline(never)]
    pub fn constant(&mut self, constant: Const) -> Word {
        let (ty, bits) = (constant.ty(), constant.bits());
        let key = Const::new(declared(ty), bits);
        let ty_id = self.ty(ty);
        let words = [bits as Word, (bits >> 32) as Word];
        let (op, len) = match ty {
            Scalar::Bool if constant.is_true() => (Spv::ConstantTrue, 0),
            Scalar::Bool => (Spv::ConstantFalse, 0),
            _ => (Spv::Constant, ty.size().div_ceil(4) as usize),
        };
        let declare = || self.b.result(Section::Globals, op, ty_id, &words[..len]);
        *self.constants.get_or_insert_with(key, declare)
    }

    #[inline(never)]
    pub fn name(&mut self, id: Word, users: Option<&str>) {
        if let Some(name) = users.map(names::identifier).filter(|name| !name.is_empty()) {
            self.b
                .put(Section::Names, Spv::Name, &[&[id], &debug_name(&name)]);
        }
    }

    /// The language is unknown, since older validators refuse SPIR-V's number for Rust.
    pub fn declare_files(&mut self) {
        for path in &self.lines.files {
            let (id, b) = (self.b.id(), &mut self.b);
            b.put(Section::Files, Spv::String, &[&[id], &string(path)]);
            let source = [SourceLanguage::Unknown as Word, 0, id];
            b.put(Section::Files, Spv::Source, &[&source]);
            self.files.push(id);
        }
    }

    #[inline(never)]
    pub fn decorate(&mut self, id: Word, decoration: Decoration, number: Option<u32>) {
        let operands = [&[id, decoration as Word], number.as_slice()];
        self.b.put(Section::Decorations, Spv::Decorate, &operands);
    }

    fn global(&mut self, op: Spv, ty: Word, operands: &[Word]) -> Word {
        self.b.result(Section::Globals, op, ty, operands)
    }

    fn variable(&mut self, class: StorageClass, pointee: Word, initial: Option<Word>) -> Word {
        let ty = self.b.ty(Spv::TypePointer, &[class as Word, pointee]);
        let operands = [&[class as Word], initial.as_slice()].concat();
        if class == StorageClass::Function {
            return self.result_of(Spv::Variable, ty, &operands);
        }
        let id = self.global(Spv::Variable, ty, &operands);
        self.globals.push(id);
        id
    }

    /// A struct for a buffer or push constants, given each member's type and offset.
    fn block_type(&mut self, members: &[(Word, u32)]) -> Word {
        let types: Vec<_> = members.iter().map(|member| member.0).collect_vec();
        let id = self.b.own_type(Spv::TypeStruct, &types);
        self.decorate(id, Decoration::Block, None);
        for (position, member) in (0..).zip(members) {
            let operands = [id, position, Decoration::Offset as Word, member.1];
            self.b
                .put(Section::Decorations, Spv::MemberDecorate, &[&operands]);
        }
        id
    }

    fn bound(&mut self, class: StorageClass, block: Word, binding: u32) -> Word {
        let id = self.variable(class, block, None);
        self.decorate(id, Decoration::DescriptorSet, Some(0));
        self.decorate(id, Decoration::Binding, Some(binding));
        id
    }

    fn bind(&mut self, block: Word, buffer: Buffer) -> Word {
        let id = self.bound(StorageClass::StorageBuffer, block, buffer.binding);
        for (decoration, applies) in [
            (Decoration::NonWritable, buffer.read_only),
            (
                Decoration::Coherent,
                buffer.coherent && !self.interface.has_matrices(),
            ),
            (Decoration::Aliased, buffer.aliased),
            (Decoration::Restrict, !buffer.aliased),
        ] {
            if applies {
                self.decorate(id, decoration, None);
            }
        }
        id
    }

    pub fn declare_block(&mut self) {
        let interface = self.interface;
        if interface.members.is_empty() {
            return;
        }
        let mut members = Vec::new();
        for member in &interface.members {
            let ty = match member.ty {
                Some(ty) => self.ty(ty),
                None => self.vector(Scalar::U32, 2),
            };
            members.push((ty, member.offset));
        }
        let ty = self.block_type(&members);
        for (position, member) in (0..).zip(&interface.members) {
            self.b.put(
                Section::Names,
                Spv::MemberName,
                &[&[ty, position], &debug_name(&member.name)],
            );
        }
        self.block = match interface.spill {
            Some(binding) => {
                let class = StorageClass::Uniform;
                (self.bound(class, ty, binding), class)
            }
            None => {
                let class = StorageClass::PushConstant;
                (self.variable(class, ty, None), class)
            }
        };
        self.b.put(
            Section::Names,
            Spv::Name,
            &[&[self.block.0], &string("args")],
        );
    }

    pub fn declare_arrays(&mut self) {
        for (&view, &storage) in self.interface.arrays.iter() {
            let array = self.array(view, storage);
            self.name(array.0, Some(&self.kernel.memories[view.0].name));
            self.arrays.insert(view, array);
        }
    }

    /// A scalar type, or a vector of more than one.
    pub fn vector(&mut self, ty: Scalar, width: u32) -> Word {
        let scalar = self.ty(ty);
        match width {
            1 => scalar,
            _ => self.b.ty(Spv::TypeVector, &[scalar, width]),
        }
    }

    fn element_type(&mut self, (memory, ty, width): View) -> Word {
        (self.held_type(Holder::Memory(memory))).unwrap_or_else(|| self.vector(ty, width))
    }

    fn array(&mut self, view @ (_, ty, width): View, storage: Storage) -> (Word, StorageClass) {
        let element = self.element_type(view);
        let (class, len) = match storage {
            Storage::Buffer(buffer) => {
                let array = self.b.own_type(Spv::TypeRuntimeArray, &[element]);
                self.decorate(array, Decoration::ArrayStride, Some(ty.size() * width));
                let block = self.block_type(&[(array, 0)]);
                return (self.bind(block, buffer), StorageClass::StorageBuffer);
            }
            Storage::Shared(len) => (StorageClass::Workgroup, self.constant(len.into())),
            Storage::LaunchSized(number) => {
                let word = self.ty(Scalar::U32);
                let len = self.global(Spv::SpecConstant, word, &[1]);
                self.decorate(len, Decoration::SpecId, Some(number));
                (StorageClass::Workgroup, len)
            }
            Storage::Private(len) => (StorageClass::Function, self.constant(len.into())),
            Storage::Constant(entries) => {
                let len = entries.len() as u32;
                (StorageClass::Private, self.constant(len.into()))
            }
        };
        let array = self.b.ty(Spv::TypeArray, &[element, len]);
        let Storage::Constant(entries) = storage else {
            return (self.variable(class, array, None), class);
        };
        let entries = entries.iter().map(|&bits| Const::new(ty, bits));
        let entries: Vec<_> = entries.map(|entry| self.constant(entry)).collect_vec();
        let table = self.global(Spv::ConstantComposite, array, &entries);
        let id = self.variable(class, array, Some(table));
        self.decorate(id, Decoration::NonWritable, None);
        (id, class)
    }

    pub fn declare_locals(&mut self) {
        for local in usage::locals(self.kernel) {
            let variable = &self.kernel.locals[local];
            let class = StorageClass::Function;
            let (ty, zero) = match self.held_type(Holder::Local(local)) {
                Some(matrix) => (matrix, None),
                None => (
                    self.ty(variable.ty),
                    Some(self.constant(Const::zero(variable.ty))),
                ),
            };
            self.locals[local] = self.variable(class, ty, zero);
            self.name(self.locals[local], variable.name.as_deref());
        }
    }

    fn chain(
        &mut self,
        class: StorageClass,
        pointee: Word,
        path: &[Word],
        is_ordered: bool,
    ) -> Pointer {
        let ty = self.b.ty(Spv::TypePointer, &[class as Word, pointee]);
        let id = self.result_of(Spv::AccessChain, ty, path);
        Pointer {
            id,
            class,
            is_ordered,
        }
    }

    /// Points to the element of an array that starts at the scalar with this index.
    pub fn element(&mut self, view: View, index: Operand) -> Pointer {
        let (array, class) = self.arrays[&view];
        let mut index = self.operand(index);
        if view.2 > 1 {
            let shift = self.constant(view.2.trailing_zeros().into());
            index = self.compute(Spv::ShiftRightLogical, Scalar::U32, &[index, shift]);
        }
        let pointee = self.element_type(view);
        let is_modelled = self.interface.has_matrices();
        if let Storage::Buffer(buffer) = self.interface.arrays[&view] {
            let path = [array, self.constant(0u32.into()), index];
            return self.chain(class, pointee, &path, is_modelled && buffer.coherent);
        }
        self.chain(
            class,
            pointee,
            &[array, index],
            is_modelled && class == StorageClass::Workgroup,
        )
    }

    /// Points to an input of type `ty`.
    pub fn input(&mut self, ty: Scalar, input: Input) -> Pointer {
        let ((variable, class), position) = match input {
            Input::ThreadId(axis) => (self.built_in(BuiltIn::LocalInvocationId, 3), axis as u32),
            Input::DispatchId(axis) => (self.built_in(BuiltIn::WorkgroupId, 3), axis as u32),
            Input::Subgroup(which) => {
                let which = match which {
                    SubgroupInput::Lane => BuiltIn::SubgroupLocalInvocationId,
                    SubgroupInput::Size => BuiltIn::SubgroupSize,
                    SubgroupInput::Id => BuiltIn::SubgroupId,
                    _ => unreachable!("{which:?} is lowered"),
                };
                let (id, class) = self.built_in(which, 1);
                return Pointer {
                    id,
                    class,
                    is_ordered: false,
                };
            }
            _ => (self.block, self.interface.positions[&input]),
        };
        let position = self.constant(position.into());
        let ty = self.ty(ty);
        self.chain(class, ty, &[variable, position], false)
    }

    fn built_in(&mut self, which: BuiltIn, words: u32) -> (Word, StorageClass) {
        if !self.built_ins.contains_key(&which) {
            let ty = self.vector(Scalar::U32, words);
            let id = self.variable(StorageClass::Input, ty, None);
            self.decorate(id, Decoration::BuiltIn, Some(which as Word));
            self.built_ins.insert(which, id);
        }
        (self.built_ins[&which], StorageClass::Input)
    }
}
