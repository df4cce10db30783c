//! Small edits that fit a finished SPIR-V module to a driver or to a launch. They work on the
//! binary, so they apply to modules from Sarek's own emitter and from shaderc alike.

use spirv::{Capability, Decoration, GlslStd450Op, Op};

use super::encode::{BOUND, HEADER_WORDS, instructions, put, string};
use crate::collections::{SortedMap, SortedSet};

/// A module that starts with the header of `module`, and has no instruction yet.
fn header(module: &[u32]) -> Vec<u32> {
    module[..HEADER_WORDS.min(module.len())].to_vec()
}

/// The module with `OpFmaKHR` in place of each `Fma` of one of these `widths`. That instruction is
/// always fused, and needs `VK_KHR_shader_fma`.
pub fn with_fused_fma(module: &[u32], widths: &[u32]) -> Vec<u32> {
    let mut types = Vec::new();
    let mut body = Vec::new();
    let mut is_used = false;
    let mut after_capabilities = 0;
    for instruction @ (op, words) in instructions(module) {
        match instruction {
            (Some(Op::TypeFloat), &[_, id, width]) if widths.contains(&width) => types.push(id),
            // Sarek imports no instruction set but `GLSL.std.450`.
            (Some(Op::ExtInst), &[_, ty, id, _, function, x, y, z])
                if function == GlslStd450Op::Fma as u32 && types.contains(&ty) =>
            {
                put(&mut body, Op::FmaKHR, &[&[ty, id, x, y, z]]);
                is_used = true;
                continue;
            }
            _ => {}
        }
        body.extend_from_slice(words);
        if op == Some(Op::Capability) {
            after_capabilities = body.len();
        }
    }
    let mut patched = header(module);
    patched.extend_from_slice(&body[..after_capabilities]);
    if is_used {
        let capability = Capability::FMAKHR as u32;
        put(&mut patched, Op::Capability, &[&[capability]]);
        put(&mut patched, Op::Extension, &[&string("SPV_KHR_fma")]);
    }
    patched.extend_from_slice(&body[after_capabilities..]);
    patched
}

/// The module with a conversion from `f16` in place of each `UnpackHalf2x16` of a widened `u16`.
/// NVIDIA's driver spends an instruction on the widening. The result needs `shaderFloat16`.
pub fn with_half_conversions(module: &[u32]) -> Vec<u32> {
    let (mut short, mut half, mut float) = (None, None, None);
    // The `u16`s that are loaded, and then the `u16` that each word is widened from.
    let (mut loaded, mut sources) = (SortedSet::new(), SortedMap::new());
    let mut unpacked = SortedMap::new();
    for instruction in instructions(module) {
        match instruction {
            (Some(Op::TypeInt), &[_, id, 16, 0]) => short = Some(id),
            (Some(Op::TypeFloat), &[_, id, 16]) => half = Some(id),
            (Some(Op::TypeFloat), &[_, id, 32]) => float = Some(id),
            (Some(Op::Load), &[_, ty, id, ..]) if short == Some(ty) => _ = loaded.insert(id),
            (Some(Op::UConvert), &[_, _, id, source]) if loaded.contains(&source) => {
                sources.insert(id, source);
            }
            (Some(Op::ExtInst), &[_, _, id, _, function, word])
                if function == GlslStd450Op::UnpackHalf2x16 as u32 =>
            {
                unpacked.extend(sources.get(&word).map(|source| (id, *source)));
            }
            _ => {}
        }
    }
    let Some(float) = float.filter(|_| !unpacked.is_empty()) else {
        return module.to_vec();
    };
    let mut ids = module[BOUND]..;
    let mut id = || ids.next().expect("the range has no end");
    let (zero, has_half, half) = (id(), half.is_some(), half.unwrap_or_else(&mut id));
    let mut patched = header(module);
    for capability in [Capability::Float16, Capability::Int16] {
        put(&mut patched, Op::Capability, &[&[capability as u32]]);
    }
    for (op, words) in instructions(module) {
        match (op, words) {
            (Some(Op::ExtInst), &[_, ty, pair, ..]) if unpacked.contains_key(&pair) => {
                let (narrow, wide) = (id(), id());
                put(
                    &mut patched,
                    Op::Bitcast,
                    &[&[half, narrow, unpacked[&pair]]],
                );
                put(&mut patched, Op::FConvert, &[&[float, wide, narrow]]);
                put(
                    &mut patched,
                    Op::CompositeConstruct,
                    &[&[ty, pair, wide, zero]],
                );
            }
            _ => patched.extend_from_slice(words),
        }
        if op == Some(Op::TypeFloat) && words[1] == float {
            put(&mut patched, Op::ConstantNull, &[&[float, zero]]);
            if !has_half {
                put(&mut patched, Op::TypeFloat, &[&[half, 16]]);
            }
        }
    }
    patched[BOUND] = id();
    patched
}

/// The module without `NoContraction`. MoltenVK turns an operation that has it into a call to an
/// unoptimised helper, whose `-1.0 * 0.0` is `+0.0`. A shader is exact without the decoration if
/// its target has [`rewrites`](crate::target::WidthFaults::rewrites).
pub fn without_no_contraction(module: &[u32]) -> Vec<u32> {
    let mut patched = header(module);
    for instruction in instructions(module) {
        match instruction {
            (Some(Op::Decorate), &[_, _, decoration])
                if decoration == Decoration::NoContraction as u32 => {}
            (_, words) => patched.extend_from_slice(words),
        }
    }
    patched
}

/// The module with constant lengths for its launch-sized shared arrays, where it had specialisation
/// constants. MoltenVK before 1.3 sizes such an array by the constant's default. An array has at
/// least one element.
pub fn with_shared_lens(module: &[u32], lens: &[u32]) -> Vec<u32> {
    let mut patched = header(module);
    let mut values = SortedMap::new();
    for instruction in instructions(module) {
        match instruction {
            (Some(Op::Decorate), &[_, id, decoration, number])
                if decoration == Decoration::SpecId as u32 =>
            {
                values.insert(id, lens[number as usize].max(1));
            }
            (Some(Op::SpecConstant), &[_, ty, id, _]) => {
                put(&mut patched, Op::Constant, &[&[ty, id, values[&id]]]);
            }
            (_, words) => patched.extend_from_slice(words),
        }
    }
    patched
}

/// Whether the module has a fence, which is a memory barrier that makes no thread wait.
pub fn has_fence(module: &[u32]) -> bool {
    instructions(module).any(|(op, _)| op == Some(Op::MemoryBarrier))
}
