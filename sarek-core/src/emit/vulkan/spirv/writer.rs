//! Collects instructions in the sections of a module, and gives out ids.
//!
//! rspirv's builder does this too, but would add a quarter to a user's clean build. The tests check
//! the result with `spirv-val`.

use spirv::{MAGIC_NUMBER, Op, Word};

use crate::collections::HashedMap;
use crate::emit::vulkan::encode::put;

const VERSION_1_5: Word = 0x0001_0500;

/// In the order that a module has them.
#[derive(Clone, Copy)]
pub(super) enum Section {
    /// Capabilities, then extensions.
    Needs,
    /// Imports, the memory model, the entry point and its modes.
    Entry,
    /// The source files.
    Files,
    Names,
    Decorations,
    /// Types, constants and the variables outside the function.
    Globals,
    Code,
}

#[derive(Default)]
pub(super) struct Writer {
    sections: [Vec<Word>; Section::Code as usize + 1],
    last_id: Word,
    types: HashedMap<(Op, Vec<Word>), Word>,
    /// Whether the last block has yet to end.
    is_open: bool,
    /// The file's id and the line that the block's next instruction has.
    line: Option<[Word; 2]>,
}

impl Writer {
    pub fn id(&mut self) -> Word {
        self.last_id += 1;
        self.last_id
    }

    pub fn put(&mut self, section: Section, op: Op, operands: &[&[Word]]) {
        put(&mut self.sections[section as usize], op, operands);
    }

    /// Appends an instruction whose result has the type `ty`.
    #[inline(never)]
    pub fn result(&mut self, section: Section, op: Op, ty: Word, operands: &[Word]) -> Word {
        let id = self.id();
        self.put(section, op, &[&[ty, id], operands]);
        id
    }

    /// Declares a type that is unlike any other, so that it can be decorated.
    pub fn own_type(&mut self, op: Op, operands: &[Word]) -> Word {
        let id = self.id();
        self.put(Section::Globals, op, &[&[id], operands]);
        id
    }

    /// Declares a type, unless it has been.
    pub fn ty(&mut self, op: Op, operands: &[Word]) -> Word {
        let key = (op, operands.to_vec());
        if let Some(id) = self.types.get(&key) {
            return *id;
        }
        let id = self.own_type(op, operands);
        *self.types.get_or_insert_with(key, || id)
    }

    pub fn begin_block(&mut self, id: Word) {
        self.put(Section::Code, Op::Label, &[&[id]]);
        (self.is_open, self.line) = (true, None);
    }

    /// Attributes the rest of the block to a source line.
    pub fn locate(&mut self, file: Word, line: u32) {
        if self.line.replace([file, line]) != Some([file, line]) {
            self.put(Section::Code, Op::Line, &[&[file, line, 0]]);
        }
    }

    /// Ends the block with a jump, unless it has ended.
    pub fn end_block(&mut self, op: Op, operands: &[Word]) {
        if std::mem::take(&mut self.is_open) {
            self.put(Section::Code, op, &[operands]);
        }
    }

    pub fn finish(self) -> Vec<Word> {
        let header = vec![MAGIC_NUMBER, VERSION_1_5, 0, self.last_id + 1, 0];
        [header, self.sections.concat()].concat()
    }
}
