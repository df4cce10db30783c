//! Builds SPIR-V from the GLSL with shaderc, and puts back what glslang loses on the way.
//!
//! shaderc's optimiser stays off: the driver optimises, and it knows the float controls.

use std::collections::HashMap;

use rspirv::binary::Assemble;
use rspirv::dr::{self, Instruction, Module, Operand};
use rspirv::spirv::{Decoration, GlslStd450Op, Op, SourceLanguage};
use shaderc::{CompileOptions, Compiler, EnvVersion, ShaderKind, TargetEnv};

use super::float_controls::FLOAT_MODES;
use super::glsl::heading;
use super::interface::Storage;
use super::{Error, Interface};
use crate::emit::lines::Lines;
use crate::ir::Kernel;

pub(super) fn build(glsl: &str, kernel: &Kernel, interface: &Interface) -> Result<Vec<u32>, Error> {
    let mut module = compile(glsl)
        .map_err(|error| Error(format!("shaderc could not build the GLSL: {error}")))?;
    ask_for_every_width(&mut module, interface);
    mark_aliases(&mut module, interface);
    name_rust_lines(&mut module, glsl, kernel);
    if !kernel.fast_math {
        keep_fma_whole(&mut module);
    }
    Ok(module.assemble())
}

fn compile(glsl: &str) -> Result<Module, Box<dyn std::error::Error>> {
    let compiler = Compiler::new()?;
    let mut options = CompileOptions::new()?;
    options.set_target_env(TargetEnv::Vulkan, EnvVersion::Vulkan1_2 as u32);
    options.set_generate_debug_info();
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

/// GLSL's buffers may overlap unless they are `restrict`. SPIR-V's may not unless they are
/// `Aliased`, which glslang leaves out.
fn mark_aliases(module: &mut Module, interface: &Interface) {
    let is_aliased = |number: u32| {
        interface.arrays.iter().any(|(_, storage)| match storage {
            Storage::Buffer(buffer) => buffer.aliased && buffer.binding == number,
            _ => false,
        })
    };
    let marks = module.annotations.iter().filter_map(|annotation| {
        let [variable, Operand::Decoration(Decoration::Binding), number] = &annotation.operands[..]
        else {
            return None;
        };
        is_aliased(number.unwrap_literal_bit32())
            .then(|| decoration(variable.unwrap_id_ref(), Decoration::Aliased))
    });
    let marks: Vec<_> = marks.collect();
    module.annotations.extend(marks);
}

fn decoration(id: u32, decoration: Decoration) -> Instruction {
    let operands = vec![Operand::IdRef(id), Operand::Decoration(decoration)];
    Instruction::new(Op::Decorate, None, None, operands)
}

/// glslang names the lines of the GLSL, each of which has the Rust line of the heading above it.
fn name_rust_lines(module: &mut Module, glsl: &str, kernel: &Kernel) {
    let lines = Lines::of(kernel);
    let header = module.header.as_mut().expect("it was loaded");
    let first_file = header.bound;
    header.bound += lines.files.len() as u32;
    let declare = |(id, path): (u32, &String)| {
        let unknown = SourceLanguage::Unknown.into();
        let version = Operand::LiteralBit32(0);
        let source = vec![unknown, version, Operand::IdRef(id)];
        [
            Instruction::new(Op::String, None, Some(id), vec![path.as_str().into()]),
            Instruction::new(Op::Source, None, None, source),
        ]
    };
    module.debug_string_source = (first_file..).zip(&lines.files).flat_map(declare).collect();
    module.debug_module_processed.clear();
    (module.types_global_values).retain(|global| global.class.opcode != Op::Line);

    let headings = kernel.spans.values().map(heading);
    let headings: HashMap<_, _> = headings.zip(lines.of.values().copied()).collect();
    let mut line = None;
    let of_glsl = glsl.lines().map(|text| {
        line = headings.get(text.trim_start()).copied().or(line);
        line
    });
    let of_glsl: Vec<_> = of_glsl.collect();
    for block in module
        .functions
        .iter_mut()
        .flat_map(|main| &mut main.blocks)
    {
        let mut last = None;
        block.instructions.retain_mut(|instruction| {
            if instruction.class.opcode != Op::Line {
                return true;
            }
            let own = instruction.operands[1].unwrap_literal_bit32() as usize;
            let line = of_glsl.get(own.wrapping_sub(1)).copied().flatten();
            let Some(line) = line.filter(|&line| last.replace(line) != Some(line)) else {
                return false;
            };
            instruction.operands[0] = Operand::IdRef(first_file + line.file as u32);
            instruction.operands[1] = Operand::LiteralBit32(line.number);
            true
        });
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
        (module.annotations).push(decoration(id, Decoration::NoContraction));
    }
}
