//! The variants of a kernel that has tiles, one for each way that launches lay their arrays out.
//!
//! A GPU moves a tile fastest if the code knows which axis of each window is contiguous, and that its lines
//! are aligned: see `sarek_core::opt::WindowClassifier`. The first launch of a class builds its variant, in
//! place of the code that the launch would otherwise have had the driver compile.

use once_cell::sync::OnceCell;
use sarek_core::opt::{WindowClass, WindowClassifier};

use crate::kernel::{Compiled, InputSource, Launch};

/// The most classes that get a variant. A launch of another class runs the general code.
const MAX_VARIANTS: usize = 32;

pub(crate) struct TiledVariants {
    classifier: WindowClassifier,
    variants: [OnceCell<(WindowClass, Box<Compiled>)>; MAX_VARIANTS],
}

impl Compiled {
    /// The variant of a kernel with tiles for a launch on a GPU. It may have to be built.
    pub(crate) fn tiled(&self, launch: &dyn Launch) -> &Self {
        let plan = self.plan();
        let TiledVariants {
            classifier,
            variants,
        } = &**self.tiled.get_or_init(|| {
            Box::new(TiledVariants {
                classifier: WindowClassifier::of(&plan.kernel),
                variants: [const { OnceCell::new() }; MAX_VARIANTS],
            })
        });
        let (mut aligned, mut binding) = (0u64, 0);
        launch.for_each_view(&mut |_, is_aligned| {
            aligned |= u64::from(is_aligned).unbounded_shl(binding);
            binding += 1;
        });
        let read = |input| {
            let source = InputSource::of(input, &plan.leaves);
            launch.read(&source.expect("a stride depends only on arguments"))
        };
        let class = classifier.classify(&read, &|binding| aligned.unbounded_shr(binding) & 1 == 1);
        let build = || {
            (
                class,
                Box::new(self.variant(classifier.assume(&plan.kernel, &class), "tiled", |_| ())),
            )
        };
        let mut variants = variants.iter().map(|slot| slot.get_or_init(build));
        variants
            .find(|(known, _)| *known == class)
            .map_or(self, |(_, kernel)| kernel)
    }
}
