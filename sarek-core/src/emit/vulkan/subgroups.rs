//! Patches a finished SPIR-V module with a device's subgroup size and its promise of reconvergence.

use spirv::{BuiltIn, Decoration, ExecutionMode, Op};

use super::encode::{BOUND, HEADER_WORDS, instructions, put, string};

/// The module for a device whose subgroups have `size` lanes.
///
/// The size becomes a constant, so that the driver can fold what tests it. If the device
/// `reconverges`, as `shaderSubgroupUniformControlFlow` says, the module also asks that a subgroup
/// comes together again after each branch: Vulkan 1.2 promises that only for a whole block.
pub fn for_subgroups(module: &[u32], size: u32, reconverges: bool) -> Vec<u32> {
    let Some(header) = module.get(..HEADER_WORDS) else {
        return module.to_vec();
    };
    let size_variable = [Decoration::BuiltIn as u32, BuiltIn::SubgroupSize as u32];
    let variable = instructions(module).find_map(|instruction| match instruction {
        (Some(Op::Decorate), [_, variable, rest @ ..]) if rest == size_variable => Some(*variable),
        _ => None,
    });
    // The type and the id of a load of the size.
    let size_load = |instruction: (Option<Op>, &[u32])| match instruction {
        (Some(Op::Load), &[_, ty, id, from, ..]) if Some(from) == variable => Some((ty, id)),
        _ => None,
    };

    let (mut fitted, constant) = (header.to_vec(), header[BOUND]);
    fitted[BOUND] = constant.saturating_add(1);
    let mut word = instructions(module).find_map(size_load).map(|load| load.0);
    let mut needs_extension = reconverges;
    for instruction @ (op, words) in instructions(module) {
        if op != Some(Op::Capability) && std::mem::take(&mut needs_extension) {
            let name = string("SPV_KHR_subgroup_uniform_control_flow");
            put(&mut fitted, Op::Extension, &[&name]);
        }
        if let Some(word) = word.take_if(|_| op == Some(Op::Function)) {
            put(&mut fitted, Op::Constant, &[&[word, constant, size]]);
        }
        match size_load(instruction) {
            Some((ty, id)) => put(&mut fitted, Op::CopyObject, &[&[ty, id, constant]]),
            None => fitted.extend_from_slice(words),
        }
        if let (Some(Op::EntryPoint), &[_, _, main, ..], true) = (op, words, reconverges) {
            let mode = ExecutionMode::SubgroupUniformControlFlowKHR as u32;
            put(&mut fitted, Op::ExecutionMode, &[&[main, mode]]);
        }
    }
    fitted
}
