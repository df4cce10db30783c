//! A launch's *key*: the values that a kernel can be specialised for, as a row of words.
//!
//! ```text
//! fn blur(radius: u32, gain: f32, x: &[f32], y: &mut [f32])
//!
//! grid x, y, z   aligned views   x.len()   y.len()   radius
//! 16, 1, 1       0b11            4096      4096      3
//! ```
//!
//! Floats are left out. They often change, and a constant float saves no instruction.

use std::iter::zip;

use sarek_core::ir::{Axis, Const, Input, Op, ParamKind, StmtKind, walk};
use sarek_core::layout::Field;
use sarek_core::opt::KnownInputs;
use sarek_core::target::Target;

use crate::base::BitSet;
use crate::element::Element;
use crate::hal::view_alignment;
use crate::kernel::LaunchPlan;
use crate::sched::PackedArgs;

/// The position of the word that has a bit for each aligned view. The grid comes before it.
const ALIGNED: usize = 3;

/// The position of the first word that comes from the argument block.
const FIELDS: usize = 4;

/// Some of the words of a key, which a variant is built for.
#[derive(Clone, PartialEq)]
pub(super) struct Pattern {
    pub words: BitSet,
    pub key: Box<[u64]>,
}

/// Whether two keys agree on these words.
#[inline]
pub(super) fn agree(words: BitSet, a: &[u64], b: &[u64]) -> bool {
    words.iter().all(|word| a[word] == b[word])
}

/// What each word of one kernel's keys stands for.
pub(super) struct KeyLayout {
    /// The lengths, and the integer arguments that the kernel reads, as far as there is room.
    fields: Vec<Field>,
    /// The buffer bindings that have a bit.
    views: usize,
    /// The bytes at a multiple of which a view counts as aligned.
    alignment: u64,
    /// The words of `#[shared]` lengths. Every variant is built for those.
    pub required: BitSet,
    /// The words of all lengths.
    pub lengths: BitSet,
}

impl KeyLayout {
    /// The words of the grid.
    pub const GRID: BitSet = BitSet::first(ALIGNED);

    /// There is none for a kernel whose lengths do not fit in a key.
    pub fn new(plan: &LaunchPlan, target: &Target) -> Option<Self> {
        let mut read = Vec::new();
        walk(&plan.kernel.body, &mut |stmt| {
            if let StmtKind::Let(_, Op::Input(input @ Input::Arg(..))) = stmt.kind {
                read.push(input);
            }
        });
        let all = plan.layout.fields().iter().copied();
        let is_len = |field: &Field| matches!(field.input, Input::Len(_));
        let mut fields = Vec::from_iter(all.clone().filter(is_len));
        let lens = fields.len();
        let room = (BitSet::CAPACITY - FIELDS).checked_sub(lens)?;
        let arguments = all.filter(|field| field.ty.is_int() && read.contains(&field.input));
        fields.extend(arguments.take(room));

        let lengths = BitSet::first(FIELDS + lens).difference(BitSet::first(FIELDS));
        let params = &plan.kernel.signature.params;
        let is_shared = |word: usize| matches!(fields[word - FIELDS].input, Input::Len(param) if params[param].kind == ParamKind::Shared);
        Some(Self {
            required: lengths.filter(is_shared),
            lengths,
            fields,
            views: plan.view_offsets.len().min(BitSet::CAPACITY),
            alignment: view_alignment(target),
        })
    }

    /// The words in a key.
    pub fn len(&self) -> usize {
        FIELDS + self.fields.len()
    }

    /// Writes a launch's key.
    #[inline]
    pub fn read(&self, packed: &PackedArgs, key: &mut [u64]) {
        key[..ALIGNED].copy_from_slice(&packed.grid.map(u64::from));
        let views = packed.bindings[..self.views].iter().rev();
        let are_aligned = views.map(|view| view.offset & (self.alignment - 1) == 0);
        key[ALIGNED] = are_aligned.fold(0, |bits, bit| bits << 1 | u64::from(bit));
        for (word, field) in zip(&mut key[FIELDS..], &self.fields) {
            let bytes = &packed.block[field.offset as usize..];
            *word = match field.ty.size() {
                8 => u64::decode(&bytes[..8]),
                _ => u32::decode(&bytes[..4]).into(),
            };
        }
    }

    /// What every launch that matches `pattern` has in common, on a device that takes `dispatch` blocks at once.
    pub fn known(&self, pattern: &Pattern, dispatch: [u32; 3]) -> KnownInputs {
        let mut known = KnownInputs::new();
        for word in pattern.words.iter() {
            let bits = pattern.key[word];
            match word {
                ..ALIGNED => {
                    let axis = Axis::ALL[word];
                    known.insert(Input::GridDim(axis), bits);
                    if bits <= dispatch[word].into() {
                        known.insert(Input::BlockBase(axis), 0);
                    }
                }
                ALIGNED => {
                    let views = (0..self.views as u32).filter(|view| bits >> view & 1 == 1);
                    known.extend(views.map(|view| (Input::ViewOffset(view), 0)));
                }
                FIELDS.. => {
                    let field = self.fields[word - FIELDS];
                    known.insert(field.input, Const::new(field.ty, bits).int() as u64);
                }
            }
        }
        known
    }

    /// What a word stands for, in the kernel's own names.
    pub fn name(&self, plan: &LaunchPlan, word: usize) -> String {
        let params = &plan.kernel.signature.params;
        match word {
            ..ALIGNED => format!("grid_dim().{}", Axis::ALL[word].name()),
            ALIGNED => "the views' alignment".into(),
            FIELDS.. => match self.fields[word - FIELDS].input {
                Input::Len(param) => format!("{}.len()", params[param].name),
                Input::Arg(param, leaf) if plan.leaves[param].len() > 1 => {
                    format!("{}.{leaf}", params[param].name)
                }
                Input::Arg(param, _) => params[param].name.clone(),
                _ => unreachable!("a key has only lengths and arguments from the block"),
            },
        }
    }

    /// A pattern as a list, such as `grid_dim().x = 16, 2 of 2 views aligned, x.len() = 4096`.
    pub fn describe(&self, plan: &LaunchPlan, pattern: &Pattern) -> String {
        let is_trivial = |word| (1..ALIGNED).contains(&word) && pattern.key[word] == 1;
        let term = |word| {
            let bits = pattern.key[word];
            let value = match word {
                ..ALIGNED => bits.into(),
                ALIGNED => return format!("{} of {} views aligned", bits.count_ones(), self.views),
                FIELDS.. => Const::new(self.fields[word - FIELDS].ty, bits).int(),
            };
            format!("{} = {value}", self.name(plan, word))
        };
        let words = pattern.words.filter(|word| !is_trivial(word));
        Vec::from_iter(words.iter().map(term)).join(", ")
    }
}
