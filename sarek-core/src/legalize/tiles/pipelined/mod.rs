//! Tile products on NVIDIA GPUs from `sm_80` on, by *warp specialisation*.
//!
//! The block gains *producer* warps, which copy the factors' windows into a [ring](ring) of slots in shared
//! memory. The user's threads become *consumers*: at each product they wait for the next slot, multiply, and
//! release the slot.
//!
//! The producers run a backward slice of the kernel: the products' windows, and all that decides them. So
//! they follow any control flow, and run as far ahead as the ring allows, also from one outer iteration
//! into the next. No loop has to be recognised:
//!
//! ```text
//!                                   producers                        consumers
//! for page in pages {               for page in pages {              for page in pages {
//!     let k = cache.at(page);   =>      acquire a slot                   check page
//!     s = q * k.tile(..);               copy the window into it          wait; s = q * slot; release
//!     softmax(s) ...                }                                    softmax(s) ...
//! }                                                                  }
//! ```
//!
//! | Module | Does |
//! |---|---|
//! | [`resources`] | divides a multiprocessor's registers and shared memory |
//! | [`panels`] | lays a factor out in shared memory |
//! | [`producer`], [`fill`] | slice the kernel, and copy windows by TMA, `cp.async` or plain loads |
//! | [`consumer`] | multiplies by [`wgmma`], by [`mma`]`.sync`, or for exact `f32` by [`fma`] |
//!
//! **Faults.** Only consumers check and report. A consumer that has faulted still takes part in each
//! product, as it would in a barrier. The producers run ahead of the checks, so they guard each of their
//! own accesses. They stop once any consumer has ended: all consumers take the same slots, so no
//! other consumer can need a slot that is not yet filled.

mod consumer;
mod fill;
mod fma;
mod mma;
mod panels;
mod producer;
mod resources;
mod ring;
#[cfg(test)]
mod tests;
mod wgmma;

use std::mem::{replace, take};

pub use fill::TensorMap;

use super::{release_fragments, shared_array, transfers};
use crate::ir::math::Math;
use crate::ir::{
    Assembly, Axis, Body, Builder, Input, Kernel, Memory, Op, Operand, Product, Scalar, ShuffleOp,
    StmtKind, TileOp, Unroll, Value, contains, redirect, walk, walk_mut,
};
use crate::opt::simplify;
use crate::target::{Language, Target};
use crate::transform::rewrite;
use resources::Resources;
use ring::Ring;

/// The hardware barriers. All threads meet once at barrier 0.
const PRODUCERS_BARRIER: u32 = 1;
const CONSUMERS_BARRIER: u32 = 2;

/// A kernel whose products can be pipelined.
pub(crate) struct Pipeline {
    resources: Resources,
    /// The producers' slice of the source.
    slice: Kernel,
    /// The target, with an architecture that has the instructions used here.
    pub target: Target,
}

impl Pipeline {
    /// Plans the pipeline of source IR, if the target has one and the kernel allows it.
    pub fn plan(source: &Kernel, target: &Target) -> Option<Self> {
        let Language::Ptx(arch) = target.language else {
            return None;
        };
        let mut products = Vec::new();
        walk(&source.body, &mut |stmt| {
            products.extend(product(&stmt.kind))
        });
        let resources = Resources::divide(source, &products, arch)?;
        Some(Self {
            slice: producer::slice(source)?,
            target: Target {
                language: Language::Ptx(resources.arch),
                ..*target
            },
            resources,
        })
    }

    /// The source IR that consumers run. Its only tile operations are products, whose windows are empty
    /// and keep only their order.
    pub fn consumers(&self, source: &Kernel) -> Kernel {
        let mut kernel = rewrite::replace(source.clone(), |b, stmt| match stmt {
            StmtKind::Tile(op) if product(stmt).is_none() => {
                transfers::lower(b, op, &self.target);
                true
            }
            _ => false,
        });
        walk_mut(&mut kernel.body, &mut |stmt| match &mut stmt.kind {
            StmtKind::Tile(op) => op.for_each_window_mut(&mut |window| {
                window.at.index = 0u32.into();
                window.extent = [0u32.into(); 2];
                window.stride = window
                    .stride
                    .map(|stride| u32::from(stride == 1u32.into()).into());
                window.is_aligned = false;
            }),
            StmtKind::Loop(_, hints, body)
                if hints.unroll == Unroll::Auto && contains(body, |it| product(it).is_some()) =>
            {
                hints.unroll = Unroll::By(1);
            }
            _ => {}
        });
        simplify(release_fragments(kernel))
    }

    /// Joins the producers to the consumers, whose faults have been lowered. Gives the whole kernel, and the
    /// tensor maps that a launch must pass after its other arguments.
    pub fn join(&self, consumers: Kernel) -> (Kernel, Vec<TensorMap>) {
        let resources = &self.resources;
        let (mut b, body) = Builder::rebuild(consumers);
        let stages = shared_array(&mut b, "stages", Scalar::U8, resources.shared_bytes());
        let ring = Ring::initialise(&mut b, resources, stages.memory);
        let thread = b.input(Input::ThreadId(Axis::X));
        let warp = b.shr(thread, 5u32);
        // The shuffle shows `ptxas` that a warp agrees on the number.
        let warp = b.op(
            Scalar::U32,
            Op::Shuffle(ShuffleOp::Index, warp, 0u32.into()),
        );
        let is_producer = b.ge(warp, resources.consumers / 32);
        let (span, prologue) = (b.span, take(&mut b.kernel.body));

        let kernel = Kernel { body, ..b.kernel };
        let mut kernel = consumer::lower(kernel, resources, &ring, warp);
        let mut consuming = take(&mut kernel.body);
        let (mut kernel, maps) = producer::lower(kernel, &self.slice, resources, &ring);
        let mut producing = replace(&mut kernel.body, prologue);

        let mut b = Builder::new(kernel, span);
        let role = |b: &mut Builder, change: &str, registers: Option<u32>, body: &mut Body| {
            if let Some(registers) = registers {
                emit(
                    b,
                    format!("setmaxnreg.{change}.sync.aligned.u32 {registers};"),
                    &[],
                );
            }
            b.block(|b, end| {
                redirect(body, StmtKind::Return, end);
                b.kernel.body.append(body);
            });
        };
        let registers = resources.reallocation;
        let produce = |b: &mut Builder| {
            role(b, "dec", registers.map(|it| it.producer), &mut producing);
            ring.drain(b);
        };
        let consume = |b: &mut Builder| {
            role(b, "inc", registers.map(|it| it.consumer), &mut consuming);
            ring.stop_producers(b);
        };
        b.branch(is_producer, produce, consume);
        b.kernel.signature.block[0] += resources.producers;
        b.kernel.max_registers = Some(resources.registers);
        (simplify(release_fragments(b.kernel)), maps)
    }
}

fn product(stmt: &StmtKind) -> Option<Product> {
    match stmt {
        StmtKind::Tile(op) => match **op {
            TileOp::Product(product) => Some(product),
            TileOp::Load { .. } | TileOp::Store { .. } => None,
        },
        _ => None,
    }
}

/// Appends assembly that has results of these types, and gives them.
fn define(
    b: &mut Builder,
    text: impl Into<String>,
    types: &[Scalar],
    operands: &[Operand],
) -> Vec<Operand> {
    let results: Vec<Value> = types.iter().map(|ty| b.kernel.new_value(*ty)).collect();
    let defined = results.iter().copied().map(Operand::from).collect();
    b.push(StmtKind::Assembly(Box::new(Assembly {
        text: text.into(),
        results,
        operands: operands.into(),
        memory: None,
    })));
    defined
}

/// Appends assembly that has no result.
fn emit(b: &mut Builder, text: impl Into<String>, operands: &[Operand]) {
    define(b, text, &[], operands);
}

/// A memory's address: a `u32` for shared memory, and a `u64` for a buffer.
fn address_of(b: &mut Builder, memory: Memory, ty: Scalar) -> Operand {
    let address = b.kernel.new_value(ty);
    b.push(StmtKind::Assembly(Box::new(Assembly {
        text: format!("mov.{ty} #0, #m;"),
        results: vec![address],
        operands: Vec::new(),
        memory: Some(memory),
    })));
    address.into()
}

/// `{#4, #5, #6}`: a vector of the results or operands at these positions.
fn vector(positions: impl Iterator<Item = usize>) -> String {
    let names: Vec<String> = positions.map(|position| format!("#{position}")).collect();
    format!("{{{}}}", names.join(", "))
}

/// Makes the threads' earlier stores to shared memory visible to `wgmma`, and orders them before TMA's.
fn fence_async_proxy(b: &mut Builder) {
    emit(b, "fence.proxy.async.shared::cta;", &[]);
}

/// Waits for the threads of one role.
fn meet(b: &mut Builder, barrier: u32, threads: u32) {
    emit(b, format!("barrier.sync {barrier}, {threads};"), &[]);
}
