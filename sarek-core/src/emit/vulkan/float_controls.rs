//! Fits a finished SPIR-V module's float controls to a device. A module asks for every mode that
//! Rust's arithmetic needs, and [`adapt`] removes those that the device lacks.

use spirv::{Capability, ExecutionMode, Op};

use super::encode::{HEADER_WORDS, instructions};
use crate::collections::CollectVec;

/// Each float-control mode, with the capability that it needs.
pub(super) const FLOAT_MODES: [(ExecutionMode, Capability); 3] = [
    (
        ExecutionMode::SignedZeroInfNanPreserve,
        Capability::SignedZeroInfNanPreserve,
    ),
    (ExecutionMode::RoundingModeRTE, Capability::RoundingModeRTE),
    (ExecutionMode::DenormPreserve, Capability::DenormPreserve),
];

/// The float-control modes that a device has for one width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatModes {
    /// `shaderSignedZeroInfNanPreserveFloatN`.
    pub signed_zero_inf_nan_preserve: bool,
    /// `shaderRoundingModeRTEFloatN`.
    pub rounding_mode_rte: bool,
    /// `shaderDenormPreserveFloatN`.
    pub denorm_preserve: bool,
}

/// What `VkPhysicalDeviceFloatControlsProperties` says. The default has no mode at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatControls {
    /// The modes for `f32`.
    pub f32: FloatModes,
    /// The modes for `f64`.
    pub f64: FloatModes,
    /// Whether `roundingModeIndependence` is other than `NONE`, so that the two widths may differ.
    pub rounding_independent: bool,
    /// Whether `denormBehaviorIndependence` is other than `NONE`.
    pub denorm_independent: bool,
    /// Whether the device has `shaderDenormPreserveFloat16`, and can set it for that width alone.
    pub f16_denorm_preserve: bool,
}

impl FloatControls {
    /// Whether the device has the mode at this position of [`FLOAT_MODES`] for `width`.
    fn has(&self, mode: usize, width: u32) -> bool {
        let of = if width == 64 { self.f64 } else { self.f32 };
        let signed_zero = of.signed_zero_inf_nan_preserve;
        [signed_zero, of.rounding_mode_rte, of.denorm_preserve][mode]
    }

    /// Whether a module may ask for that mode. The answer is the same for every module, so that a
    /// [`Probe`](crate::target::Probe) runs under the modes that kernels get.
    fn allows(&self, mode: usize, width: u32) -> bool {
        let is_independent = [true, self.rounding_independent, self.denorm_independent][mode];
        self.has(mode, width) && (is_independent || (self.has(mode, 32) && self.has(mode, 64)))
    }
}

/// The position in [`FLOAT_MODES`] and the width that an instruction asks for.
fn float_mode((op, words): (Option<Op>, &[u32])) -> Option<(usize, u32)> {
    let (Some(Op::ExecutionMode), &[_, _, mode, width]) = (op, words) else {
        return None;
    };
    let position = FLOAT_MODES.iter().position(|each| each.0 as u32 == mode);
    Some((position?, width))
}

/// The module without the float-control modes that the device lacks, or their capabilities.
///
/// A device that has `DenormPreserve` for `f16` and not for `f32` is asked for the former. NVIDIA's
/// driver is such a one, and then keeps `f32` subnormals too, in everything but `fma`.
pub fn adapt(module: &[u32], device: &FloatControls) -> Vec<u32> {
    let granted_width = |(mode, width): (usize, u32)| {
        if device.allows(mode, width) {
            return Some(width);
        }
        let asks_for_subnormals = FLOAT_MODES[mode].0 == ExecutionMode::DenormPreserve;
        (asks_for_subnormals && width == 32 && device.f16_denorm_preserve).then_some(16)
    };
    let mut granted: Vec<_> = instructions(module).filter_map(float_mode).collect_vec();
    granted.retain(|asked| granted_width(*asked).is_some());
    let is_unused = |capability: u32| {
        let mode = FLOAT_MODES.iter().position(|m| m.1 as u32 == capability);
        mode.is_some_and(|mode| granted.iter().all(|each| each.0 != mode))
    };
    let mut adapted = module[..HEADER_WORDS.min(module.len())].to_vec();
    for instruction in instructions(module) {
        match (instruction, float_mode(instruction)) {
            ((Some(Op::Capability), &[_, capability]), _) if is_unused(capability) => {}
            ((_, words), Some(asked)) => {
                if let Some(width) = granted_width(asked) {
                    adapted.extend([words[0], words[1], words[2], width]);
                }
            }
            ((_, words), None) => adapted.extend_from_slice(words),
        }
    }
    adapted
}
