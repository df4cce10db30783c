//! Makes a finished SPIR-V module reach its buffers by device address instead of by descriptor.
//!
//! NVIDIA's driver checks each access through a storage buffer's descriptor against the binding's
//! range, whether or not robust access is enabled. An access through a pointer has no such check.
//!
//! ```text
//! %x = OpVariable StorageBuffer         %address = OpLoad (a new member of the push constants)
//! %p = OpAccessChain %x 0 %i       =>   %x = OpConvertUToPtr %address
//! %v = OpLoad %p                        %p = OpAccessChain %x 0 %i
//!                                       %v = OpLoad %p Aligned 4
//! ```

use spirv::{AddressingModel, Capability, Decoration, MemoryAccess, Op, StorageClass, Word};

use super::encode::{BOUND, HEADER_WORDS, instructions, put};
use crate::collections::{CollectVec, HashedMap, SortedMap};
use crate::layout::Layout;

const BOUND_BUFFER: Word = StorageClass::StorageBuffer as Word;
const PUSHED: Word = StorageClass::PushConstant as Word;

/// The module with no storage buffer's descriptor. It finds the address of each binding in its push
/// constants, at [`Layout::address_offset`]. The layout must not [spill](Layout::spills).
pub fn with_addresses(module: &[Word], layout: &Layout) -> Vec<Word> {
    let old = Declarations::of(module);
    if old.buffers.is_empty() {
        return module.to_vec();
    }
    let mut bound = module[BOUND];
    let new = Additions::new(&old, layout, &mut bound);
    let mut out = module[..HEADER_WORDS].to_vec();
    let capability = Capability::PhysicalStorageBufferAddresses as Word;
    put(&mut out, Op::Capability, &[&[capability]]);
    if old.wide.is_none() {
        put(&mut out, Op::Capability, &[&[Capability::Int64 as Word]]);
    }

    let (mut decorations, mut globals) = (Some(new.decorations), Some(new.globals));
    let mut code = Some(new.code);
    let mut is_in_block = false;
    for (op, words) in instructions(module) {
        let additions = match op {
            Some(Op::Decorate | Op::MemberDecorate) => decorations.take(),
            Some(Op::Function) => globals.take(),
            // A function's variables come first.
            Some(Op::Variable | Op::Line | Op::NoLine) => None,
            _ => code.take_if(|_| is_in_block),
        };
        out.extend(additions.unwrap_or_default());
        is_in_block |= op == Some(Op::Label);
        match (op, words) {
            // An index counts as signed, and that of a byte can have its top bit set.
            (Some(Op::AccessChain), &[_, ty, id, buffer, member, index])
                if old.accesses.get(&id) == Some(&1) =>
            {
                put(&mut out, Op::UConvert, &[&[new.wide, bound, index]]);
                let operands = [ty, id, buffer, member, bound];
                put(&mut out, Op::AccessChain, &[&operands]);
                bound += 1;
            }
            _ => old.rewrite(&mut out, op, words, new.block),
        }
    }
    out[BOUND] = bound;
    out
}

/// A storage buffer's variable.
#[derive(Clone, Copy)]
struct Buffer {
    pointer_type: Word,
    binding: u32,
}

/// What a module declares, by id.
#[derive(Default)]
struct Declarations<'m> {
    buffers: SortedMap<Word, Buffer>,
    /// The variable of the push constants, and the struct that it holds.
    block: Option<(Word, Word)>,
    /// The instruction that declares each type.
    types: HashedMap<Word, (Op, &'m [Word])>,
    /// The bytes that each pointer into a buffer reaches.
    accesses: HashedMap<Word, u32>,
    /// The offset of each struct's members.
    offsets: SortedMap<(Word, u32), u32>,
    /// Each variable that is `NonWritable` or `Coherent`, and each struct whose first member is.
    qualifiers: Vec<[Word; 2]>,
    /// The type `u32`, which every index has.
    word: Word,
    /// The type `u64`.
    wide: Option<Word>,
}

impl<'m> Declarations<'m> {
    fn of(module: &'m [Word]) -> Self {
        let mut found = Self::default();
        let mut bindings = SortedMap::new();
        for (op, words) in instructions(module) {
            let Some(op) = op else { continue };
            match (op, &words[1..]) {
                (Op::TypeInt, &[id, 32, 0]) => found.word = id,
                (Op::TypeInt, &[id, 64, 0]) => found.wide = Some(id),
                (Op::Decorate, &[id, how, binding]) if how == Decoration::Binding as Word => {
                    bindings.insert(id, binding);
                }
                (Op::Decorate, &[id, how]) | (Op::MemberDecorate, &[id, 0, how])
                    if how == Decoration::NonWritable as Word
                        || how == Decoration::Coherent as Word =>
                {
                    found.qualifiers.push([id, how]);
                }
                (Op::MemberDecorate, &[id, member, how, offset])
                    if how == Decoration::Offset as Word =>
                {
                    found.offsets.insert((id, member), offset);
                }
                (Op::Variable, &[pointer_type, id, BOUND_BUFFER]) => {
                    let binding = bindings[&id];
                    let buffer = Buffer {
                        pointer_type,
                        binding,
                    };
                    found.buffers.insert(id, buffer);
                }
                (Op::Variable, &[ty, id, PUSHED]) => found.block = Some((id, found.pointee(ty))),
                (Op::AccessChain, &[ty, id, base, ..]) if found.buffers.contains_key(&base) => {
                    let bytes = found.size(found.pointee(ty));
                    found.accesses.get_or_insert_with(id, || bytes);
                }
                _ => {}
            }
            if let Op::TypeInt | Op::TypeFloat | Op::TypeVector | Op::TypeStruct | Op::TypePointer =
                op
            {
                (found.types).get_or_insert_with(words[1], || (op, &words[2..]));
            }
        }
        found
    }

    fn declaration(&self, ty: Word) -> (Op, &'m [Word]) {
        *self.types.get(&ty).expect("a type precedes its uses")
    }

    fn pointee(&self, pointer_type: Word) -> Word {
        self.declaration(pointer_type).1[1]
    }

    /// The bytes in a scalar or a vector.
    fn size(&self, ty: Word) -> u32 {
        match self.declaration(ty) {
            (Op::TypeVector, &[part, count]) => self.size(part) * count,
            (_, operands) => operands[0] / 8,
        }
    }

    /// Appends what takes an instruction's place. `block` is the variable of the push constants.
    fn rewrite(&self, out: &mut Vec<Word>, op: Option<Op>, words: &[Word], block: Word) {
        let is_buffer = |id: &Word| self.buffers.contains_key(id);
        let Some(op) = op else {
            return out.extend_from_slice(words);
        };
        let operands = &words[1..];
        match (op, operands) {
            (Op::MemoryModel, &[_, memory]) => {
                let addressing = AddressingModel::PhysicalStorageBuffer64 as Word;
                put(out, op, &[&[addressing, memory]]);
            }
            (Op::EntryPoint, _) => {
                // The model, the function, and two words for the name `main`.
                let (start, interface) = operands.split_at(4);
                let kept = interface.iter().copied();
                let kept = kept.filter(|id| !is_buffer(id) && *id != block);
                put(out, op, &[start, &kept.collect_vec(), &[block]]);
            }
            (Op::Decorate, [id, ..]) if is_buffer(id) => {}
            (Op::Variable, [_, _, BOUND_BUFFER | PUSHED]) => {}
            (Op::TypePointer, &[id, BOUND_BUFFER, pointee]) => {
                let class = StorageClass::PhysicalStorageBuffer as Word;
                put(out, op, &[&[id, class, pointee]]);
            }
            (Op::Load, &[_, _, pointer, ..]) => self.align(out, op, operands, pointer, 3),
            (Op::Store, &[pointer, ..]) => self.align(out, op, operands, pointer, 2),
            (Op::CooperativeMatrixLoadKHR, &[_, _, pointer, ..]) => {
                self.align(out, op, operands, pointer, 5);
            }
            (Op::CooperativeMatrixStoreKHR, &[pointer, ..]) => {
                self.align(out, op, operands, pointer, 4);
            }
            _ => out.extend_from_slice(words),
        }
    }

    /// Appends an access, with the alignment that one through a device address must state. Its memory
    /// operands start at position `at`.
    fn align(&self, out: &mut Vec<Word>, op: Op, operands: &[Word], pointer: Word, at: usize) {
        let Some(&bytes) = self.accesses.get(&pointer) else {
            return put(out, op, &[operands]);
        };
        let (fixed, memory) = operands.split_at(at);
        let (mask, rest) = memory.split_first().unwrap_or((&0, &[]));
        let aligned = MemoryAccess::ALIGNED.bits();
        if mask & aligned == 0 {
            put(out, op, &[fixed, &[mask | aligned, bytes], rest]);
        } else {
            put(out, op, &[operands]);
        }
    }
}

/// The instructions that declare the longer push constants, and that read the addresses from them.
struct Additions {
    decorations: Vec<Word>,
    globals: Vec<Word>,
    code: Vec<Word>,
    /// The variable of the push constants. It keeps its id, and its members keep their positions.
    block: Word,
    /// The type `u64`.
    wide: Word,
}

impl Additions {
    fn new(old: &Declarations, layout: &Layout, bound: &mut Word) -> Self {
        let mut id = || std::mem::replace(bound, *bound + 1);
        let (mut decorations, mut globals, mut code) = (Vec::new(), Vec::new(), Vec::new());
        let wide = old.wide.unwrap_or_else(&mut id);
        if old.wide.is_none() {
            put(&mut globals, Op::TypeInt, &[&[wide, 64, 0]]);
        }

        // Each member's type and offset.
        let mut members = Vec::new();
        if let Some((_, ty)) = old.block {
            let types = (0..).zip(old.declaration(ty).1);
            members.extend(types.map(|(at, member)| (*member, old.offsets[&(ty, at)])));
        }
        let first_address = members.len() as u32;
        let bindings = 0..layout.bindings().len() as u32;
        members.extend(bindings.map(|binding| (wide, layout.address_offset(binding))));

        let block = old.block.map_or_else(&mut id, |block| block.0);
        let [ty, to_block, to_wide] = [id(), id(), id()];
        let types = members.iter().map(|member| member.0).collect_vec();
        put(&mut globals, Op::TypeStruct, &[&[ty], &types]);
        put(&mut globals, Op::TypePointer, &[&[to_block, PUSHED, ty]]);
        put(&mut globals, Op::TypePointer, &[&[to_wide, PUSHED, wide]]);
        put(&mut globals, Op::Variable, &[&[to_block, block, PUSHED]]);
        let is_block = [ty, Decoration::Block as Word];
        put(&mut decorations, Op::Decorate, &[&is_block]);
        for (at, member) in (0..).zip(&members) {
            let offset = [ty, at, Decoration::Offset as Word, member.1];
            put(&mut decorations, Op::MemberDecorate, &[&offset]);
        }

        for (&variable, buffer) in old.buffers.iter() {
            let [position, field, address] = [id(), id(), id()];
            let member = first_address + buffer.binding;
            put(&mut globals, Op::Constant, &[&[old.word, position, member]]);
            let chain = [to_wide, field, block, position];
            put(&mut code, Op::AccessChain, &[&chain]);
            put(&mut code, Op::Load, &[&[wide, address, field]]);
            let cast = [buffer.pointer_type, variable, address];
            put(&mut code, Op::ConvertUToPtr, &[&cast]);
        }
        // What a variable said of its buffer, the buffer's one member says now. glslang has said it there too.
        for &[variable, how] in &old.qualifiers {
            let ty = old
                .buffers
                .get(&variable)
                .map(|buffer| old.pointee(buffer.pointer_type));
            if let Some(ty) = ty.filter(|ty| !old.qualifiers.contains(&[*ty, how])) {
                put(&mut decorations, Op::MemberDecorate, &[&[ty, 0, how]]);
            }
        }
        Self {
            decorations,
            globals,
            code,
            block,
            wide,
        }
    }
}
