//! A test case: a legalised kernel with its arguments, and its text form.
//!
//! The text is a `call` line for each element of the first argument, a `pool` line for each element
//! of the last, and then the IR.

use anyhow::{Context, Result, bail};
use sarek_core::ids::{Id, IdMap};
use sarek_core::ir::{
    Access, Kernel, Memory, MemoryInfo, Param, ParamId, ParamKind, Scalar, Space, Span, Type,
    walk_mut,
};
use sarek_core::layout::report;
use sarek_core::target::Target;
use sarek_core::verify::{self, Verified, verify};
use sarek_core::{pipeline, text};

/// The words of the report that a kernel without prints can reach.
pub const REPORT_WORDS: usize = report::LOG as usize;

/// The parameters of a generated kernel: its calls, and a hash for each.
const SOURCE_PARAMS: usize = 2;

#[derive(Clone)]
pub struct Case {
    /// It takes the calls, their hashes, the report and the pool.
    pub kernel: Verified,
    pub calls: Vec<[u64; 4]>,
    /// Values that the kernel once computed, and now loads so that no driver can fold them.
    pub pool: Vec<u64>,
}

/// What a launch leaves behind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Output {
    pub hashes: Vec<u64>,
    pub report: Vec<u32>,
}

impl Output {
    pub fn has_faulted(&self) -> bool {
        self.report[report::FAULTED as usize] != 0
    }
}

impl Case {
    /// Reads what [`Case::print`] wrote, or a generated kernel's source IR, which it lowers for
    /// `target`.
    pub fn parse(text: &str, target: Target) -> Result<Self> {
        let (data, ir) = text.split_at(text.find("kernel ").context("there is no kernel")?);
        let (mut calls, mut pool) = (Vec::new(), Vec::new());
        for line in data.lines() {
            let mut words = line.split_whitespace();
            let kind = words.next();
            let words = words.map(|word| u64::from_str_radix(word, 16));
            match (kind, words.collect::<Result<Vec<_>, _>>().as_deref()) {
                (Some("call"), Ok(&[a, b, c, function])) => calls.push([a, b, c, function]),
                (Some("pool"), Ok(&[bits])) => pool.push(bits),
                _ => bail!("`{line}` is not `call` with four hex numbers, or `pool` with one"),
            }
        }
        let mut kernel = verify::parse(ir)?;
        if kernel.signature.params.len() == SOURCE_PARAMS {
            kernel = verify(with_own_buffers(pipeline::lower(&kernel, &target).kernel))?;
        }
        Ok(Self {
            kernel,
            calls,
            pool,
        })
    }

    pub fn print(&self) -> String {
        let call =
            |[a, b, c, function]: &[u64; 4]| format!("call {a:x} {b:x} {c:x} {function:x}\n");
        let pool = self.pool.iter().map(|bits| format!("pool {bits:x}\n"));
        let data: String = self.calls.iter().map(call).chain(pool).collect();
        data + &text::print(&self.kernel)
    }

    pub fn blocks(&self) -> u32 {
        (self.calls.len() as u32).div_ceil(self.kernel.signature.block[0])
    }

    pub fn pool_memory(&self) -> Memory {
        Memory::new(self.kernel.memories.len() - 1)
    }
}

/// Makes the grid explicit and the report an ordinary buffer, so that the runtime reads nothing
/// into the kernel. Adds the pool, and drops what only faults' texts need.
fn with_own_buffers(lowered: Verified) -> Kernel {
    let mut kernel = lowered.into_inner();
    kernel.messages = IdMap::default();
    kernel.spans = kernel.spans.values().take(1).cloned().collect();
    walk_mut(&mut kernel.body, &mut |stmt| stmt.span = Span::new(0));
    for param in kernel.signature.params.values_mut() {
        param.kind = param.kind.access().map_or(param.kind, ParamKind::Slice);
    }
    let report = add_param(&mut kernel, "report", Scalar::U32, Access::Write);
    for memory in kernel.memories.values_mut() {
        if memory.space == Space::Report {
            memory.space = buffer(report);
        }
    }
    add_buffer(&mut kernel, "pool", Access::Read);
    kernel
}

/// Adds a last parameter, of `u64`s.
pub fn add_buffer(kernel: &mut Kernel, name: &str, access: Access) -> Memory {
    let space = buffer(add_param(kernel, name, Scalar::U64, access));
    let name = name.into();
    kernel.memories.push(MemoryInfo { name, space })
}

fn add_param(kernel: &mut Kernel, name: &str, ty: Scalar, access: Access) -> ParamId {
    kernel.signature.params.push(Param {
        name: name.into(),
        ty: Type::Scalar(ty),
        kind: ParamKind::Slice(access),
    })
}

fn buffer(param: ParamId) -> Space {
    Space::Buffer { param, column: 0 }
}
