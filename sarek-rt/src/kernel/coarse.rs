//! The coarsened variants of a kernel, in which a GPU thread runs several of the launch's threads.
//!
//! `sarek_core::opt::coarsen` needs to know a little about a launch: the rough size of its grid, which
//! views are aligned, and which row lengths are multiples of 2, 4, 8 or 16. A kernel gets a variant for
//! each of the first few such classes that it is launched with. The variant is built by that launch, in
//! place of the code that the launch would otherwise have had the driver compile.

use std::sync::Arc;

use once_cell::sync::OnceCell;
use sarek_core::ir::Input;
use sarek_core::opt::{GridClass, LaunchClass, coarsen, coarsening_inputs};

use crate::kernel::{Compiled, Explainer, InputSource, LaunchPlan};

/// The most classes that a kernel is coarsened for. A launch of another class takes a variant that
/// assumes less than the launch offers, or runs uncoarsened.
const MAX_VARIANTS: usize = 4;

/// A grid-stride loop is coarsened over a small grid too, if a view has this many bytes.
const LARGE_VIEW: u64 = 4 << 20;

/// The most inputs and views that [`Facts`] has bits for.
const MAX_INPUTS: usize = 8;
const MAX_VIEWS: u32 = 31;

/// How a coarsened variant came about.
pub(crate) struct Origin {
    /// The variant that it stands in for.
    pub plan: Arc<LaunchPlan>,
    pub class: LaunchClass,
    pub facts: Facts,
}

/// What a launch offers, as a set: a variant is right for every launch that has all of its bits.
///
/// From the lowest bit up, there is one for [`LaunchClass::is_small`], one for each aligned view, and
/// one for each trailing zero of each input.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Facts(u64);

impl Facts {
    fn input_shift(position: usize) -> u32 {
        1 + MAX_VIEWS + LaunchClass::MAX_ZEROS * position as u32
    }

    fn is_subset(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    fn class(self, grid: GridClass, inputs: &[(Input, InputSource)]) -> LaunchClass {
        let zeros = |(position, &(input, _)): (usize, &(Input, _))| {
            let ones = (self.0 >> Self::input_shift(position)).trailing_ones();
            (input, ones.min(LaunchClass::MAX_ZEROS))
        };
        LaunchClass {
            grid,
            blocks: None,
            is_small: self.0 & 1 == 1,
            aligned_views: Vec::from_iter(
                (0..MAX_VIEWS).filter(|view| self.0 >> (1 + view) & 1 == 1),
            ),
            trailing_zeros: Vec::from_iter(inputs.iter().enumerate().map(zeros)),
        }
    }
}

/// A launch, as far as the choice of a variant looks at it.
pub(crate) trait Launch {
    /// The blocks along each axis.
    fn blocks(&self) -> [u32; 3];
    /// The bits of an input.
    fn read(&self, input: &InputSource) -> u64;
    /// Calls `f` on each buffer binding's view in order, with its bytes and whether it counts as aligned.
    fn for_each_view(&self, f: &mut dyn FnMut(u64, bool));
}

struct Variant {
    grid: GridClass,
    facts: Facts,
    /// `None` if coarsening does not pay for this class.
    kernel: Option<Box<Compiled>>,
}

pub(crate) struct CoarseVariants {
    /// The inputs whose trailing zeros matter, or `None` for a kernel that cannot be coarsened.
    inputs: OnceCell<Option<Vec<(Input, InputSource)>>>,
    variants: [OnceCell<Variant>; MAX_VARIANTS],
}

impl CoarseVariants {
    pub const fn new() -> Self {
        Self {
            inputs: OnceCell::new(),
            variants: [const { OnceCell::new() }; MAX_VARIANTS],
        }
    }
}

impl Compiled {
    /// The coarsened variant for a launch on a GPU, if there is to be one. It may have to be built.
    #[inline]
    pub(crate) fn coarsened(&self, launch: &impl Launch) -> Option<&Self> {
        let plan = self.plan();
        let grid = match GridClass::of(launch.blocks(), plan.kernel.signature.block_size()) {
            Some(grid) => grid,
            None if plan.may_stride && has_large_view(launch) => GridClass::SMALL,
            None => return None,
        };
        self.coarsened_for(grid, launch)
    }

    fn coarsened_for(&self, grid: GridClass, launch: &dyn Launch) -> Option<&Self> {
        // Code that was made for one device may do what its IR does not say.
        if self.is_for_one_device {
            return None;
        }
        let plan = self.plan();
        let inputs = self.coarse.inputs.get_or_init(|| sources(plan));
        let inputs = inputs.as_deref()?;
        let facts = facts(plan, inputs, launch);
        for slot in &self.coarse.variants {
            let variant = slot.get_or_init(|| Variant {
                grid,
                facts,
                kernel: self.build(facts, facts.class(grid, inputs)),
            });
            if (variant.grid, variant.facts) == (grid, facts) {
                return variant.kernel.as_deref();
            }
        }
        let variants = self.coarse.variants.iter().filter_map(OnceCell::get);
        let valid = variants.filter(|variant| variant.facts.is_subset(facts));
        let kernels = valid.filter_map(|variant| variant.kernel.as_deref());
        kernels
            .filter(|kernel| kernel.plan().coarsening <= grid.max_factor())
            .max_by_key(|kernel| kernel.plan().coarsening)
    }

    #[cold]
    fn build(&self, facts: Facts, class: LaunchClass) -> Option<Box<Self>> {
        let plan = Arc::clone(self.plan());
        let coarse = coarsen(&plan.kernel, &class)?;
        let explainer = Explainer::from_env().unwrap_or_default();
        explainer.say([&*plan], || format!("coarsened: {coarse}"));
        let origin = Origin { plan, class, facts };
        let factor = coarse.factor();
        Some(Box::new(self.variant(coarse.kernel, "coarsened", |plan| {
            plan.coarsening = factor;
            plan.origin = Some(origin);
        })))
    }
}

fn has_large_view(launch: &dyn Launch) -> bool {
    let mut found = false;
    launch.for_each_view(&mut |bytes, _| found |= bytes >= LARGE_VIEW);
    found
}

fn sources(plan: &LaunchPlan) -> Option<Vec<(Input, InputSource)>> {
    let inputs = coarsening_inputs(&plan.kernel)?
        .into_iter()
        .take(MAX_INPUTS);
    inputs
        .map(|input| Some((input, InputSource::of(input, &plan.leaves)?)))
        .collect()
}

fn facts(plan: &LaunchPlan, inputs: &[(Input, InputSource)], launch: &dyn Launch) -> Facts {
    let mut axes = launch.blocks().into_iter().zip(plan.kernel.signature.block);
    let mut is_small =
        axes.all(|(blocks, threads)| u64::from(blocks) * u64::from(threads) <= LaunchClass::SMALL);
    let mut bits = 0;
    let mut view = 0;
    launch.for_each_view(&mut |bytes, is_aligned| {
        is_small &= bytes <= LaunchClass::SMALL;
        if is_aligned && view < MAX_VIEWS {
            bits |= 1 << (1 + view);
        }
        view += 1;
    });
    for (position, (_, source)) in inputs.iter().enumerate() {
        let zeros = launch
            .read(source)
            .trailing_zeros()
            .min(LaunchClass::MAX_ZEROS);
        bits |= ((1 << zeros) - 1) << Facts::input_shift(position);
    }
    Facts(bits | u64::from(is_small))
}
