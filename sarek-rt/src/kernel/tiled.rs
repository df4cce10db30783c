//! The variants of a kernel that has tiles: one for each way that launches lay their arrays out, and for
//! each setting of its flags.
//!
//! A GPU moves a tile fastest if the code knows which axis of each window is contiguous, and that its lines
//! are aligned: see `WindowClassifier` and `Switches` in `sarek_core::opt`. The first launch of a class builds its
//! variant, in place of the code that the launch would otherwise have had the driver compile.

use once_cell::sync::OnceCell;
use sarek_core::opt::{Setting, Switches, WindowClass, WindowClassifier};

use crate::kernel::{Compiled, InputSource, Launch};

/// The most variants in a [`Table`].
const MAX_VARIANTS: usize = 32;

/// Variants by their key, in the order of their first launches.
struct Table<K>([OnceCell<(K, Box<Compiled>)>; MAX_VARIANTS]);

impl<K: Copy + PartialEq> Table<K> {
    fn new() -> Self {
        Self([const { OnceCell::new() }; MAX_VARIANTS])
    }

    /// The variant for `key`, unless the table is full of others.
    fn get_or_build(&self, key: K, build: &dyn Fn() -> Compiled) -> Option<&Compiled> {
        let mut variants =
            (self.0.iter()).map(|slot| slot.get_or_init(|| (key, Box::new(build()))));
        variants
            .find(|(known, _)| *known == key)
            .map(|(_, kernel)| &**kernel)
    }
}

pub(crate) struct TiledVariants {
    classifier: WindowClassifier,
    switches: Switches,
    by_setting: Table<(WindowClass, Setting)>,
    /// For the launches that come once `by_setting` is full. After these, launches run the general code.
    by_layout: Table<WindowClass>,
}

impl Compiled {
    /// The variant of a kernel with tiles for a launch on a GPU. It may have to be built.
    pub(crate) fn tiled(&self, launch: &dyn Launch) -> &Self {
        let plan = self.plan();
        let tiled = self.tiled.get_or_init(|| {
            Box::new(TiledVariants {
                classifier: WindowClassifier::of(&plan.kernel),
                switches: Switches::of(&plan.kernel),
                by_setting: Table::new(),
                by_layout: Table::new(),
            })
        });
        let (mut aligned, mut binding) = (0u64, 0);
        launch.for_each_view(&mut |_, is_aligned| {
            aligned |= u64::from(is_aligned).unbounded_shl(binding);
            binding += 1;
        });
        let read = |input| {
            let source = InputSource::of(input, &plan.leaves);
            launch.read(&source.expect("a class depends only on arguments"))
        };
        let TiledVariants {
            classifier,
            switches,
            by_setting,
            by_layout,
        } = &**tiled;
        let class = classifier.classify(&read, &|binding| aligned.unbounded_shr(binding) & 1 == 1);
        let setting = switches.setting(&read);
        let for_layout = || classifier.assume(&plan.kernel, &class);
        let compiled = |kernel| self.variant(kernel, "tiled", |_| ());
        by_setting
            .get_or_build((class, setting), &|| {
                compiled(switches.assume(&for_layout(), setting))
            })
            .or_else(|| by_layout.get_or_build(class, &|| compiled(for_layout())))
            .unwrap_or(self)
    }
}
