//! Tells a finished SPIR-V module what a device's subgroups are like.
//!
//! Never knows which route built the module, or asks a driver.

use rspirv::binary::Assemble;
use rspirv::dr::{self, Builder, Instruction, Operand};
use rspirv::spirv::{BuiltIn, ExecutionMode, Op};

/// The module for a device whose subgroups have `size` lanes.
///
/// The size becomes a constant, so that the driver can fold what tests it. If the device
/// `reconverges`, as `shaderSubgroupUniformControlFlow` says, the module also asks that a subgroup
/// comes together again after each branch: Vulkan 1.2 promises that only for a whole block.
pub fn for_subgroups(module: &[u32], size: u32, reconverges: bool) -> Vec<u32> {
    let Ok(module) = dr::load_words(module) else {
        return module.to_vec();
    };
    let mut b = Builder::new_from_module(module);
    fix_size(&mut b, size);
    if reconverges {
        b.extension("SPV_KHR_subgroup_uniform_control_flow");
        for entry in b.module_ref().entry_points.clone() {
            let main = entry.operands[1].unwrap_id_ref();
            b.execution_mode(main, ExecutionMode::SubgroupUniformControlFlowKHR, []);
        }
    }
    b.module().assemble()
}

fn fix_size(b: &mut Builder, size: u32) {
    let built_in = Operand::BuiltIn(BuiltIn::SubgroupSize);
    let mut decorations = b.module_ref().annotations.iter();
    let Some(decoration) = decorations.find(|each| each.operands.contains(&built_in)) else {
        return;
    };
    let (variable, word) = (decoration.operands[0].clone(), b.type_int(32, 0));
    let size = vec![Operand::IdRef(b.constant_bit32(word, size))];
    for each in b.module_mut().all_inst_iter_mut() {
        if each.class.opcode == Op::Load && each.operands[0] == variable {
            *each = Instruction::new(
                Op::CopyObject,
                each.result_type,
                each.result_id,
                size.clone(),
            );
        }
    }
}
