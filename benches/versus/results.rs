//! Chooses which pairs of contenders to compare, and computes their speed ratios and geometric means.

use std::fmt;

use sarek::{Backend, Device};

use crate::cuda::Cuda;
use crate::measure::{Contender, Row};

/// Sarek's code picks AVX2 and FMA at run time, and the rayon code has them only if the build does.
pub const RAYON_IS_TUNED: bool = cfg!(any(not(target_arch = "x86_64"), target_feature = "fma"));

pub struct Results<'a> {
    pub contenders: &'a [Contender],
    pub cuda: Option<&'a Cuda>,
    pub rounds: usize,
    pub rows: Vec<(&'static str, Row)>,
    /// `#[each]` beside CUDA's own copy, which counts towards no mean.
    pub copy: Option<Row>,
}

/// One contender's speed over another's.
#[derive(Clone, Copy)]
pub struct Comparison {
    pub subject: Contender,
    pub baseline: Contender,
}

impl Comparison {
    pub fn ratio(self, row: &Row) -> Option<f64> {
        Some(row.timing(self.baseline)?.seconds / row.timing(self.subject)?.seconds)
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} / {}", self.subject, self.baseline)
    }
}

pub struct Summary {
    pub workloads: usize,
    pub geometric_mean: f64,
    pub lowest: (&'static str, f64),
}

impl Results<'_> {
    /// A ratio means something only between two runs on the same kind of hardware.
    pub fn comparisons(&self) -> Vec<Comparison> {
        let is_baseline = |baseline, gpu: &Device| match baseline {
            Contender::Cpp => self
                .cuda
                .is_some_and(|cuda| cuda.device.name() == gpu.name()),
            Contender::Rayon => gpu.backend() == Backend::Cpu && RAYON_IS_TUNED,
            Contender::Sarek(other) => {
                (gpu.backend(), other.backend()) == (Backend::Vulkan, Backend::Cuda)
                    && other.name() == gpu.name()
            }
        };
        let mut comparisons = Vec::new();
        for &baseline in self.contenders {
            for &subject in self.contenders {
                if matches!(subject, Contender::Sarek(gpu) if is_baseline(baseline, gpu)) {
                    comparisons.push(Comparison { subject, baseline });
                }
            }
        }
        comparisons
    }

    pub fn summary(&self, comparison: Comparison) -> Option<Summary> {
        let ratio = |(name, row): &(_, Row)| Some((*name, comparison.ratio(row)?));
        let ratios: Vec<_> = self.rows.iter().filter_map(ratio).collect();
        let logs = ratios.iter().map(|entry| entry.1.ln());
        Some(Summary {
            workloads: ratios.len(),
            geometric_mean: (logs.sum::<f64>() / ratios.len() as f64).exp(),
            lowest: ratios.into_iter().min_by(|a, b| a.1.total_cmp(&b.1))?,
        })
    }
}
