//! Checks that a device has a kernel's cooperative matrices. Never emulates one that it lacks.

use std::fmt;

use sarek_core::ir::{Entry, MatrixType, Role};

use crate::base::{
    CooperativeMatrices, DeviceInfo, Error, MatrixConfig, MatrixScalar, Result, list,
};
use crate::kernel::LaunchPlan;

fn scalar(entry: Entry) -> MatrixScalar {
    match entry {
        Entry::F16 => MatrixScalar::F16,
        Entry::Bf16 => MatrixScalar::Bf16,
        Entry::I8 => MatrixScalar::I8,
        Entry::U8 => MatrixScalar::U8,
        Entry::F32 => MatrixScalar::F32,
        Entry::I32 => MatrixScalar::I32,
        Entry::U32 => MatrixScalar::U32,
    }
}

impl MatrixConfig {
    /// The product that has a factor of this type.
    pub(crate) fn of(factor: MatrixType) -> Self {
        let [m, n, k] = factor.shape.map(u32::from);
        let [a, b, c, result] = [
            factor.entry,
            factor.entry,
            factor.entry.sum(),
            factor.entry.sum(),
        ]
        .map(scalar);
        Self {
            m,
            n,
            k,
            a,
            b,
            c,
            result,
        }
    }

    /// Whether a matrix of this type is one of the product's.
    fn has(&self, ty: MatrixType) -> bool {
        let is_whole = self.c == scalar(ty.entry.sum()) && self.result == self.c;
        let has_factors = ty.role == Role::C || [self.a, self.b] == [scalar(ty.entry); 2];
        is_whole && has_factors && [self.m, self.n, self.k] == ty.shape.map(u32::from)
    }
}

impl fmt::Display for MatrixConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            m,
            n,
            k,
            a,
            b,
            c,
            result,
        } = self;
        f.pad(&format!("{m}x{n}x{k} {a:?} * {b:?} + {c:?} = {result:?}").to_lowercase())
    }
}

pub(crate) fn check(plan: &LaunchPlan, info: &DeviceInfo) -> Result<()> {
    let (threads, lanes) = (
        plan.kernel.signature.block_size(),
        info.subgroup_size.threads,
    );
    for &ty in &plan.matrices {
        let why = match &info.cooperative_matrices {
            CooperativeMatrices::Emulated => continue,
            CooperativeMatrices::Unknown(reason) => {
                format!("its matrices are unknown, since {reason}")
            }
            CooperativeMatrices::Known(all) if all.is_empty() => "it has none".into(),
            CooperativeMatrices::Known(all) if !all.iter().any(|config| config.has(ty)) => {
                format!("it has only:{}", list(all))
            }
            _ if threads.is_multiple_of(lanes.into()) => continue,
            _ => format!("a block of {threads} threads does not fill its subgroups of {lanes}"),
        };
        let [m, n, k] = ty.shape;
        return Err(Error::Matrices {
            kernel: plan.name().to_owned(),
            needed: format!("{m}x{n}x{k} matrices of {}", ty.entry.name()),
            device: info.to_string(),
            why,
        });
    }
    Ok(())
}

#[cfg(test)]
mod tests {

    use super::*;
    use crate::tests::mock;

    fn refusal(matrices: CooperativeMatrices, lanes: u32) -> Option<String> {
        let ir = r#"kernel "k" block 32 1 1 spans "k.rs" 1 body { %0 u32 = matrix_fill a f16 16 8 16 0u16 }"#;
        let mut info = mock::info();
        info.cooperative_matrices = matrices;
        info.subgroup_size.threads = lanes;
        let error = check(
            &LaunchPlan::new(sarek_core::verify::parse(ir).unwrap(), 1),
            &info,
        )
        .err()?
        .to_string();
        let start = "kernel `k` needs 16x8x16 matrices of f16, which a test (CPU) cannot run: ";
        Some(error.strip_prefix(start).unwrap().to_owned())
    }

    #[test]
    fn a_refusal_says_what_the_device_has() {
        use CooperativeMatrices::{Emulated, Known, Unknown};
        let only = |c| {
            let (a, b, result) = (MatrixScalar::F16, MatrixScalar::F16, c);
            Known(vec![MatrixConfig {
                m: 16,
                n: 8,
                k: 16,
                a,
                b,
                c,
                result,
            }])
        };
        let cases = [
            (Emulated, 64, None),
            (only(MatrixScalar::F32), 32, None),
            (
                only(MatrixScalar::F32),
                64,
                Some("a block of 32 threads does not fill its subgroups of 64"),
            ),
            (
                only(MatrixScalar::F16),
                32,
                Some("it has only:\n  - 16x8x16 f16 * f16 + f16 = f16"),
            ),
            (Known(Vec::new()), 32, Some("it has none")),
            (
                Unknown("a call failed".into()),
                32,
                Some("its matrices are unknown, since a call failed"),
            ),
        ];
        for (matrices, lanes, expected) in cases {
            assert_eq!(refusal(matrices, lanes).as_deref(), expected);
        }
    }
}
