//! Prints IR as Rust for the CPU back end: one function that runs some blocks, which rustc then optimises.
//!
//! The function takes one of two shapes:
//!
//! | The kernel's threads | Are printed as | See |
//! |---|---|---|
//! | never wait for each other | iterations of a loop along a row of the grid, which LLVM can vectorise | [`rows`] |
//! | meet at barriers, shuffles, votes or spin loops | futures, which the runtime polls in turn | [`spins`], [`subgroup`] |
//!
//! An SSA value `%7` becomes the variable `_v7`, a local `_l7`, a memory `_m7`, and the argument at offset 8
//! `_f8`. The code names only primitive types and `rt`, the runtime's support module. None of the user's
//! text may reach it.

// Before `line!`, which would hide std's from the snapshots.
#[cfg(test)]
mod tests;

/// Appends a line at the current depth.
macro_rules! line {
    ($emitter:expr, $($format:tt)*) => {{
        let indent = 4 * $emitter.depth;
        // Writing to a string cannot fail.
        let _ = writeln!($emitter.out, "{:indent$}{}", "", format_args!($($format)*));
    }};
}

mod control;
mod expr;
mod outlining;
mod rows;
mod spins;
mod stmts;
mod subgroup;

use std::fmt::Write;

use crate::analysis::{Claim, Part, Positions, claims};
use crate::collections::{CollectVec, MapEach, SortedMap, SortedSet};
use crate::ids::{Id, IdMap};
use crate::ir::{
    Access, Address, Const, Input, Kernel, Label, Memory, Op, ParamId, ParamKind, Scalar,
    SharedLen, Space, StmtKind, Value, walk,
};
use crate::layout::{Binding, Layout};
use crate::verify::Verified;

use expr::Expr;
use outlining::Outlining;

/// The bytes of private arrays that a thread keeps on its stack, where they can become registers.
/// Others are on the heap, so that no array can overflow the stack.
const STACK_BYTES: u64 = 1024;

/// Where the generated code keeps a memory.
#[derive(Clone, Copy)]
enum Home {
    Unused,
    /// Wherever a pointer that the whole block shares says.
    Block,
    /// In an array of this length on the thread's stack.
    Stack(Scalar, u32),
    /// In this many bytes for each thread, of an array that the block shares.
    Striped(u64),
}

pub(crate) fn emit(kernel: &Verified) -> String {
    let spin_loops = spins::spin_loops(kernel);
    let mut waits = !spin_loops.is_empty();
    let mut used = kernel.memories.side_table(false);
    walk(&kernel.body, &mut |stmt| {
        waits |= meets_other_threads(&stmt.kind);
        if let Some(address) = stmt.kind.address() {
            used[address.memory] = true;
        }
    });
    let positions = (!waits).then(|| Positions::of(kernel));
    let claims = |positions| claims(kernel, positions, |at| is_shared_by_workers(kernel, at));
    let mut emitter = Emitter {
        kernel,
        positions: positions.as_ref(),
        claims: positions.as_ref().map(claims).unwrap_or_default(),
        spin_loops,
        settled: Vec::new(),
        fields: SortedMap::new(),
        homes: kernel.memories.map(|_| Home::Unused),
        outlining: Outlining::of(kernel),
        out: String::new(),
        depth: 0,
    };
    emitter.entry(&Layout::of(kernel), &used);
    emitter.out
}

fn meets_other_threads(stmt: &StmtKind) -> bool {
    matches!(
        stmt,
        StmtKind::Barrier | StmtKind::Let(_, Op::Shuffle(..) | Op::Vote(..))
    )
}

/// Whether several threads of the host can reach this memory while one writes it. A block stays on
/// one such thread, so only buffers are at risk.
fn is_shared_by_workers(kernel: &Kernel, address: &Address) -> bool {
    let Space::Buffer { param, .. } = kernel.memories[address.memory].space else {
        return false;
    };
    match kernel.signature.params[param].kind {
        ParamKind::Each(_) => false,
        kind => kind.access().is_some_and(Access::writes),
    }
}

fn binding(layout: &Layout, param: ParamId, column: u32) -> u32 {
    let binding = layout.binding(Binding::Buffer { param, column });
    binding.expect("a verified buffer has a binding")
}

/// Every name in the output starts with `_`, so that rustc minds none that goes unused.
struct Emitter<'a> {
    kernel: &'a Kernel,
    /// Absent if threads wait for each other, so that each is a future and not one iteration of a loop.
    positions: Option<&'a Positions>,
    /// The parts of buffers that take plain accesses.
    claims: SortedMap<Part, Claim>,
    /// The loops that yield to the block's other threads in each iteration.
    spin_loops: SortedSet<Label>,
    /// The tests that are made once for each loop over threads.
    settled: Vec<Value>,
    /// The offset and type of each input that is a field of the block.
    fields: SortedMap<Input, (u32, Scalar)>,
    homes: IdMap<Memory, Home>,
    outlining: Option<Outlining>,
    out: String,
    depth: usize,
}

impl Emitter<'_> {
    fn open(&mut self, text: impl std::fmt::Display) {
        line!(self, "{text}");
        self.depth += 1;
    }

    fn close(&mut self, text: &str) {
        self.depth -= 1;
        line!(self, "{text}");
    }

    fn threads_are_futures(&self) -> bool {
        self.positions.is_none()
    }

    /// Whether the statement itself, apart from those inside it, is printed with an `.await`.
    fn is_waiting(&self, stmt: &StmtKind) -> bool {
        match stmt {
            StmtKind::Loop(label, ..) => self.spin_loops.contains(label),
            other => meets_other_threads(other),
        }
    }

    /// Prints the call of `entry!`, whose documentation names its parts.
    fn entry(&mut self, layout: &Layout, used: &IdMap<Memory, bool>) {
        let memories = self.kernel.memories.iter().filter(|entry| used[entry.0]);
        let (mut inputs, mut is_one_block) = (String::new(), self.threads_are_futures());
        for (memory, info) in memories {
            is_one_block |= matches!(info.space, Space::Shared(..));
            if let Space::Buffer { param, column } = info.space
                && self.kernel.is_read_only(memory)
            {
                let (at, binding) = (memory.index(), binding(layout, param, column));
                inputs += &format!(", _r{at} = {binding}");
            }
        }
        let blocks = match is_one_block {
            true => 1,
            false => rows::ROW_THREADS.div_ceil(self.kernel.signature.block[0]),
        };
        self.open("rt::entry!(");
        self.open(format_args!("{blocks}, |_cx{inputs}| {{"));
        self.fields(layout);
        self.memories(layout, used);
        self.threads();
        self.close("},");
        match self.positions {
            Some(positions) if !self.claims.is_empty() => self.confirm_claims(positions),
            _ => line!(self, "|_| true"),
        }
        self.close(")");
    }

    /// Reads the arguments, once for the whole block.
    fn fields(&mut self, layout: &Layout) {
        line!(self, "let [_bx, _by, _bz] = _cx.id;");
        for field in layout.fields() {
            if let input @ (Input::Len(_) | Input::Arg(..) | Input::GridDim(_)) = field.input {
                self.field((field.offset, field.ty));
                self.fields.insert(input, (field.offset, field.ty));
            }
        }
    }

    fn field(&mut self, (offset, ty): (u32, Scalar)) {
        line!(self, "let _f{offset}: {ty} = _cx.field({offset});");
    }

    /// Gives each memory that is used a home, and declares those that outlive a thread.
    fn memories(&mut self, layout: &Layout, used: &IdMap<Memory, bool>) {
        let (mut slots, mut stack_bytes) = (0.., 0);
        let mut array = |ty: Scalar, len: String| {
            let slot = slots.next().unwrap_or(0);
            format!("_cx.array::<{ty}>({slot}, {len})")
        };
        for (memory, info) in self.kernel.memories.iter().filter(|entry| used[entry.0]) {
            let at = memory.index();
            self.homes[memory] = Home::Block;
            let start = match info.space {
                Space::Buffer { .. } if self.kernel.is_read_only(memory) => {
                    format!("_r{at}.as_ptr().cast::<u8>().cast_mut()")
                }
                Space::Buffer { param, column } => {
                    format!("_cx.buffer({})", binding(layout, param, column))
                }
                Space::Shared(ty, SharedLen::Fixed(len)) => array(ty, len.to_string()),
                Space::Shared(ty, SharedLen::PerElement(param, each)) => {
                    let (offset, _) = self.fields[&Input::Len(param)];
                    array(ty, format!("_f{offset} as usize * {each}"))
                }
                Space::Private(ty, len) | Space::Fragment(ty, len) => {
                    let bytes = u64::from(len) * u64::from(ty.size());
                    if stack_bytes + bytes <= STACK_BYTES {
                        stack_bytes += bytes;
                        self.homes[memory] = Home::Stack(ty, len);
                        continue;
                    }
                    let mut len = u64::from(len);
                    if self.threads_are_futures() {
                        self.homes[memory] = Home::Striped(bytes);
                        len *= self.kernel.signature.block_size();
                    }
                    array(ty, len.to_string())
                }
                Space::Constant(ty, ref table) => {
                    let bits: Vec<_> = table.iter().map(u64::to_string).collect_vec();
                    let (ty, len, bits) = (ty.unsigned(), bits.len(), bits.join(", "));
                    line!(self, "static _T{at}: [{ty}; {len}] = [{bits}];");
                    format!("_T{at}.as_ptr().cast::<u8>().cast_mut()")
                }
                Space::Report => unreachable!("source IR has no report memory"),
            };
            line!(self, "let _m{at} = {start};");
        }
    }

    fn threads(&mut self) {
        let [x, y, z] = self.kernel.signature.block;
        let depth = self.depth;
        if let Some(positions) = self.positions {
            self.open_rows(positions);
        } else {
            line!(self, "let _cx = &*_cx;");
            let schedule = match self.spin_loops.is_empty() {
                true => "interleave",
                false => "interleave_spinning",
            };
            self.open(format_args!(
                "_cx.{schedule}({}, |_t| async move {{",
                x * y * z
            ));
            let plane = x * y;
            line!(
                self,
                "let (_tx, _ty, _tz) = (_t % {x}, _t / {x} % {y}, _t / {plane});"
            );
        }
        line!(
            self,
            "// SAFETY: the kernel's checks keep each access in bounds."
        );
        self.open("unsafe {");
        self.thread_state();
        self.body(&self.kernel.body);
        while self.depth > depth + 1 {
            self.close("}");
        }
        self.close(if self.threads_are_futures() {
            "});"
        } else {
            "}"
        });
    }

    /// The variables, with their types, that any statement of a thread may read.
    fn thread_context(&self) -> Vec<(String, &'static str)> {
        let mut context = vec![("_cx".into(), "&rt::Block<'_>")];
        let ids = ["_bx", "_by", "_bz", "_tx", "_ty", "_tz"];
        context.extend(ids.map(|id| (id.into(), "u32")));
        if self.threads_are_futures() {
            context.push(("_t".into(), "u32"));
        } else {
            context.extend(["_x", "_y", "_z"].map_each(|position| (position.into(), "u64")));
        }
        for (offset, ty) in self.fields.values() {
            context.push((format!("_f{offset}"), ty.name()));
        }
        for test in &self.settled {
            context.push((format!("_c{}", test.index()), "bool"));
        }
        context
    }

    fn thread_state(&mut self) {
        for (memory, home) in self.homes.iter() {
            let at = memory.index();
            match *home {
                Home::Stack(ty, len) => {
                    let zero = Expr(Const::zero(ty).into());
                    line!(self, "let mut _a{at} = [{zero}; {len}];");
                    line!(self, "let _m{at} = _a{at}.as_mut_ptr().cast::<u8>();");
                }
                Home::Striped(bytes) => {
                    line!(self, "let _m{at} = _m{at}.add(_t as usize * {bytes});");
                }
                Home::Unused | Home::Block => {}
            }
        }
        let locals = self.kernel.locals.iter();
        self.declare_zeroed(locals.map(|(local, each)| (format!("_l{}", local.index()), each.ty)));
    }
}
