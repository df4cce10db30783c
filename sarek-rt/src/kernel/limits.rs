//! Checks, before a kernel's first build, that a device can run it: the block's shape, the local arrays,
//! the bindings and the cooperative matrices. A GPU that lacks a matrix refuses the kernel, and the
//! error lists the matrices that it has.

use std::fmt;

use sarek_core::ir::{Axis, Entry, MatrixType, Role, Scalar};
use sarek_core::target::Target;

use crate::base::{
    CooperativeMatrices, DeviceInfo, Error, MatrixConfig, MatrixScalar, Result, list,
};
use crate::kernel::LaunchPlan;

/// Checks the limits that do not depend on a launch's arguments.
pub(crate) fn check(plan: &LaunchPlan, info: &DeviceInfo, target: &Target) -> Result<()> {
    let limits = &info.limits;
    let signature = &plan.kernel.signature;
    let check = |needed: u64, limit: u64, what: &str| {
        let what = || format!("{what} for kernel `{}` on {info}", plan.name());
        Error::check_limit(needed, limit, what)
    };
    let threads = signature.block_size();
    check(threads, limits.block_threads.into(), "threads in a block")?;
    for axis in Axis::ALL {
        let what = format!("threads along {} in a block", axis.name());
        let at = axis as usize;
        check(signature.block[at].into(), limits.block[at].into(), &what)?;
    }
    if target.integers.lacks_narrow_arrays {
        let what = "bytes of local arrays, at 4 or more to a number,";
        let bytes = plan.kernel.local_bytes(Scalar::widened);
        check(bytes, limits.local_bytes, what)?;
    } else {
        let bytes = plan.kernel.local_bytes(|ty| ty);
        check(bytes, limits.local_bytes, "bytes of local arrays")?;
    }
    check_matrices(plan, info)?;
    let bindings = plan.layout.bindings().len() as u64;
    check(bindings, limits.bindings.into(), "buffer bindings")
}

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
        let a = scalar(factor.entry);
        let c = scalar(factor.entry.sum());
        Self {
            m,
            n,
            k,
            a,
            b: a,
            c,
            result: c,
        }
    }

    /// The type of the product's left factor, if the IR has that product.
    pub(crate) fn factor(&self) -> Option<MatrixType> {
        let [m, n, k] = [self.m, self.n, self.k].map(|size| u8::try_from(size).ok());
        let (role, shape) = (Role::A, [m?, n?, k?]);
        let mut types = Entry::ALL
            .iter()
            .map(|&entry| MatrixType { role, entry, shape });
        types.find(|ty| ty.is_valid() && self.has(*ty))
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
        let Self { m, n, k, a, b, .. } = self;
        let types = format!("{a:?} * {b:?} + {:?} = {:?}", self.c, self.result);
        f.pad(&format!("{m}x{n}x{k} {}", types.to_lowercase()))
    }
}

fn check_matrices(plan: &LaunchPlan, info: &DeviceInfo) -> Result<()> {
    let threads = plan.kernel.signature.block_size();
    let lanes = info.subgroup_size.threads;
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

    #[test]
    fn a_refusal_of_matrices_says_what_the_device_has() {
        use CooperativeMatrices::{Emulated, Known, Unknown};
        let ir = r#"kernel "k" block 32 1 1 spans "k.rs" 1 body { %0 u32 = matrix_fill a f16 16 8 16 0u16 }"#;
        let plan = LaunchPlan::new(sarek_core::verify::parse(ir).unwrap(), 1);
        let refusal = |matrices, lanes| {
            let mut info = mock::info();
            info.cooperative_matrices = matrices;
            info.subgroup_size.threads = lanes;
            let error = check_matrices(&plan, &info).err()?.to_string();
            let start = "kernel `k` needs 16x8x16 matrices of f16, which a test (CPU) cannot run: ";
            Some(error.strip_prefix(start).unwrap().to_owned())
        };
        let exact = MatrixConfig::of(plan.matrices[0]);
        let mut narrow = exact;
        narrow.c = MatrixScalar::F16;
        narrow.result = MatrixScalar::F16;

        assert_eq!(refusal(Emulated, 64), None);
        assert_eq!(refusal(Known(vec![exact]), 32), None);
        let why = "a block of 32 threads does not fill its subgroups of 64";
        assert_eq!(refusal(Known(vec![exact]), 64).unwrap(), why);
        let why = "it has only:\n  - 16x8x16 f16 * f16 + f16 = f16";
        assert_eq!(refusal(Known(vec![narrow]), 32).unwrap(), why);
        assert_eq!(refusal(Known(Vec::new()), 32).unwrap(), "it has none");
        let why = "its matrices are unknown, since a call failed";
        assert_eq!(refusal(Unknown("a call failed".into()), 32).unwrap(), why);
    }
}
