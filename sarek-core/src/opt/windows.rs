//! Specialises a kernel's tile [windows](Window) for the way that a launch lays its arrays out.
//!
//! Strides are arguments, but the instructions that move a tile depend on which axis is contiguous and on
//! alignment. So the runtime classifies each launch, and builds a variant for each class:
//!
//! ```text
//! window m0 u16[%4] %5 %6 %7 %8   =>   window aligned m0 u16[%4] %5 %6 %7 1u32
//! ```

use crate::analysis::{LaunchValue, Ssa};
use crate::ir::{Input, Kernel, PIECE_BYTES, Space, StmtKind, Window, walk, walk_mut};
use crate::layout::{Binding, Layout};
use crate::transform::run;
use crate::verify::Verified;

/// The most sources that a class describes. Any others get the general code.
const MAX_SOURCES: usize = 32;

/// What decides the class of the windows that have one buffer and the same strides.
#[derive(PartialEq)]
struct Source {
    binding: u32,
    scalar_bytes: u32,
    strides: [Option<LaunchValue>; 2],
}

impl Source {
    fn of(kernel: &Kernel, layout: &Layout, ssa: &Ssa, window: &Window) -> Option<Self> {
        let Space::Buffer { param, column } = kernel.memories[window.at.memory].space else {
            return None;
        };
        Some(Self {
            binding: layout.binding(Binding::Buffer { param, column })?,
            scalar_bytes: window.at.ty.size(),
            strides: window.stride.map(|stride| LaunchValue::of(ssa, stride)),
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct SourceClass {
    /// The axis whose stride is 1.
    contiguous: Option<u8>,
    is_aligned: bool,
}

/// What a launch's windows have in common with those of other launches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WindowClass([SourceClass; MAX_SOURCES]);

/// Classifies the launches of one kernel.
pub struct WindowClassifier {
    sources: Vec<Source>,
}

impl WindowClassifier {
    /// Finds what a kernel's windows depend on.
    pub fn of(kernel: &Kernel) -> Self {
        let (layout, ssa) = (Layout::of(kernel), Ssa::of(kernel));
        let mut sources = Vec::new();
        walk(&kernel.body, &mut |stmt| {
            let StmtKind::Tile(op) = &stmt.kind else {
                return;
            };
            for window in op.windows() {
                let source = Source::of(kernel, &layout, &ssa, window);
                sources.extend(source.filter(|source| !sources.contains(source)));
            }
        });
        sources.truncate(MAX_SOURCES);
        Self { sources }
    }

    /// The class of a launch, given the bits of its inputs and whether each binding's view is aligned.
    pub fn classify(
        &self,
        read: &dyn Fn(Input) -> u64,
        is_aligned: &dyn Fn(u32) -> bool,
    ) -> WindowClass {
        let mut class = WindowClass([SourceClass::default(); MAX_SOURCES]);
        for (source, class) in self.sources.iter().zip(&mut class.0) {
            let strides = source
                .strides
                .each_ref()
                .map(|it| it.as_ref()?.evaluate(read));
            let (axis, other) = match strides {
                [other, Some(1)] => (1, other),
                [Some(1), other] => (0, other),
                _ => continue,
            };
            let bytes = other.map(|stride| stride * u64::from(source.scalar_bytes));
            class.contiguous = Some(axis);
            class.is_aligned = is_aligned(source.binding)
                && bytes.is_some_and(|bytes| {
                    bytes.is_multiple_of(PIECE_BYTES.into()) && bytes < Window::MAX_ALIGNED_BYTES
                });
        }
        class
    }

    /// The variant of the classifier's kernel for the launches of a class.
    pub fn assume(&self, kernel: &Verified, class: &WindowClass) -> Verified {
        let (layout, ssa) = (Layout::of(kernel), Ssa::of(kernel));
        run("assume windows", kernel.clone(), |mut variant| {
            let Kernel { body, ceilings, .. } = &mut variant;
            let mut assume = |window: &mut Window| {
                let source = Source::of(kernel, &layout, &ssa, window);
                let mut classes = self.sources.iter().zip(class.0);
                let Some((source, class)) =
                    classes.find(|(known, _)| Some(*known) == source.as_ref())
                else {
                    return;
                };
                if let Some(axis) = class.contiguous {
                    window.stride[usize::from(axis)] = 1u32.into();
                }
                window.is_aligned = class.is_aligned;
                if class.is_aligned {
                    ceilings.insert(Input::ViewOffset(source.binding), 0);
                }
            };
            walk_mut(body, &mut |stmt| {
                if let StmtKind::Tile(op) = &mut stmt.kind {
                    op.for_each_window_mut(&mut assume);
                }
            });
            variant
        })
    }
}
