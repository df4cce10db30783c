//! Builds SPIR-V from the GLSL with shaderc, and puts back what glslang loses on the way.
//!
//! Never optimises: the driver does, and it knows the float controls.

use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Module, Operand};
use rspirv::spirv::{Decoration, GlslStd450Op, Op};
use shaderc::{CompileOptions, Compiler, EnvVersion, ShaderKind, TargetEnv};

use super::module::FLOAT_MODES;
use super::{Error, Interface};
use crate::ir::Kernel;

pub(super) fn build(glsl: &str, kernel: &Kernel, interface: &Interface) -> Result<Vec<u32>, Error> {
    let mut module = compile(glsl)
        .map_err(|error| Error(format!("shaderc could not build the GLSL: {error}")))?;
    ask_for_every_width(&mut module, interface);
    if !kernel.fast_math {
        keep_fma_whole(&mut module);
    }
    Ok(module.assemble())
}

fn compile(glsl: &str) -> Result<Module, Box<dyn std::error::Error>> {
    let (compiler, mut options) = (Compiler::new()?, CompileOptions::new()?);
    options.set_target_env(TargetEnv::Vulkan, EnvVersion::Vulkan1_2 as u32);
    let kind = ShaderKind::Compute;
    let artifact = compiler.compile_into_spirv(glsl, kind, "kernel", "main", Some(&options))?;
    Ok(dr::load_words(artifact.as_binary())?)
}

/// glslang keeps each execution mode only for the last width that asks for it.
fn ask_for_every_width(module: &mut Module, interface: &Interface) {
    let float_modes = FLOAT_MODES.map(|(mode, _)| Operand::ExecutionMode(mode));
    for mut instruction in std::mem::take(&mut module.execution_modes) {
        if !float_modes.contains(&instruction.operands[1]) {
            module.execution_modes.push(instruction);
            continue;
        }
        for width in interface.float_widths() {
            instruction.operands[2] = Operand::LiteralBit32(width);
            module.execution_modes.push(instruction.clone());
        }
    }
}

/// `precise` does not mark an `fma`, which a driver may then split and fuse anew.
fn keep_fma_whole(module: &mut Module) {
    let fma = Operand::LiteralExtInstInteger(GlslStd450Op::Fma as u32);
    let body = module
        .functions
        .iter()
        .flat_map(dr::Function::all_inst_iter);
    let calls = body.filter(|call| call.class.opcode == Op::ExtInst && call.operands[1] == fma);
    for id in calls.filter_map(|call| call.result_id) {
        let operands = vec![
            Operand::IdRef(id),
            Operand::Decoration(Decoration::NoContraction),
        ];
        module
            .annotations
            .push(Instruction::new(Op::Decorate, None, None, operands));
    }
}
