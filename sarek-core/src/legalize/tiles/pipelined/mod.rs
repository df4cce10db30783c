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
//! | [`stores`] | writes tiles by TMA, whose tensor maps [`boxes`] describes |
//! | [`consumer`] | multiplies by [`wgmma`], by [`mma`]`.sync`, or for exact `f32` by [`fma`] |
//!
//! **Launches overlap.** A kernel that has tensor maps may start before the kernel in front of it has ended. It
//! sets up its ring, and then waits for that kernel before it reaches any buffer.
//!
//! **Faults.** Only consumers check and report. A consumer that has faulted still takes part in each
//! product, as it would in a barrier. The producers run ahead of the checks, so they guard each of their
//! own accesses. They stop once the consumers have ended.

mod boxes;
mod consumer;
mod fill;
mod fma;
mod freshness;
mod mma;
mod panels;
mod producer;
mod resources;
mod ring;
mod stores;
#[cfg(test)]
mod tests;
mod wgmma;

use std::mem::take;

pub use boxes::TensorMap;

use super::{release_fragments, shared_array};
use crate::ir::math::Math;
use crate::ir::{
    Assembly, Axis, Body, Builder, Input, Kernel, Memory, Op, Operand, Product, Scalar, ShuffleOp,
    StmtKind, TileOp, Unroll, Value, Window, contains, redirect, walk, walk_mut,
};
use crate::opt::{hoist_invariants, simplify};
use crate::target::{Language, Target};
use boxes::Maps;
use resources::Resources;
use ring::Ring;
use stores::Strides;

/// A kernel whose products can be pipelined.
pub(crate) struct Pipeline {
    resources: Resources,
    /// The producers' slice of the source.
    slice: Kernel,
    /// The source, with only the loads and stores of tiles lowered.
    consumers: Kernel,
    store_strides: Strides,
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
        let slice = producer::slice(source)?;
        let (consumers, store_strides) = stores::split(source, &resources, target);
        Some(Self {
            slice,
            consumers,
            store_strides,
            target: Target {
                language: Language::Ptx(resources.arch),
                ..*target
            },
            resources,
        })
    }

    /// The source IR that consumers run. Its only tile operations are products, whose windows are empty
    /// and keep only their order, and the stores that TMA makes.
    pub fn consumers(&self) -> Kernel {
        let mut kernel = self.consumers.clone();
        walk_mut(&mut kernel.body, &mut |stmt| match &mut stmt.kind {
            StmtKind::Tile(op) if matches!(**op, TileOp::Product(_)) => {
                op.for_each_window_mut(&mut blank)
            }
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
        let mut maps = Maps::default();
        let role = Role {
            resources,
            ring: &ring,
            warp,
        };
        let mut kernel = consumer::lower(kernel, &role, &self.store_strides, &mut maps);
        let mut consuming = take(&mut kernel.body);
        let has_checks = contains(&self.consumers.body, |stmt| {
            matches!(stmt, StmtKind::Check(..))
        });
        let mut kernel = producer::lower(kernel, &self.slice, &role, &mut maps, has_checks);
        let mut producing = take(&mut kernel.body);

        let mut b = Builder::new(kernel, span);
        let thread = b.input(Input::ThreadId(Axis::X));
        let is_leader = b.equal(thread, resources.consumers);
        b.when(is_leader, |b| maps.prefetch(b));
        b.kernel.body.extend(prologue);
        let overlaps_launches = !maps.0.is_empty();
        if overlaps_launches {
            emit(&mut b, "griddepcontrol.wait;", &[]);
        }
        producing.splice(..0, b.body(|b| ring.dismiss_idle(b, warp)));
        let run = |b: &mut Builder, change: &str, registers: Option<u32>, body: &mut Body| {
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
            run(b, "dec", registers.map(|it| it.producer), &mut producing);
            if overlaps_launches {
                emit(b, "griddepcontrol.launch_dependents;", &[]);
            }
            ring.drain(b, warp);
        };
        let consume = |b: &mut Builder| {
            run(b, "inc", registers.map(|it| it.consumer), &mut consuming);
            ring.stop_producers(b);
            if resources.outbox_bytes > 0 {
                stores::vacate(b);
            }
        };
        b.branch(is_producer, produce, consume);
        b.kernel.signature.block[0] += resources.producers;
        b.kernel.max_registers = Some(resources.registers);
        (
            hoist_invariants(simplify(release_fragments(b.kernel))),
            maps.0,
        )
    }
}

/// What the code of either role builds on.
struct Role<'a> {
    resources: &'a Resources,
    ring: &'a Ring<'a>,
    /// The number of the thread's warp in the block.
    warp: Operand,
}

pub(super) fn product(stmt: &StmtKind) -> Option<Product> {
    match stmt {
        StmtKind::Tile(op) => match **op {
            TileOp::Product(product) => Some(product),
            TileOp::Load { .. } | TileOp::Store { .. } => None,
        },
        _ => None,
    }
}

/// Empties a window, and keeps only its order.
fn blank(window: &mut Window) {
    window.at.index = 0u32.into();
    window.extent = [0u32.into(); 2];
    window.stride = window
        .stride
        .map(|stride| u32::from(stride == 1u32.into()).into());
    window.is_aligned = false;
}

fn lane(b: &mut Builder) -> Operand {
    let thread = b.input(Input::ThreadId(Axis::X));
    b.and(thread, 31u32)
}

fn is_first_lane(b: &mut Builder) -> Operand {
    let lane = lane(b);
    b.equal(lane, 0u32)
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
