//! Compiles a kernel for every target, and writes the `static` that holds the results.
//!
//! A kernel has a checked variant, and often an unchecked one. A debug build embeds only the IR of the
//! unchecked variant, to save the macro its lowering: a GPU lowers that IR at its first launch, and the CPU, whose
//! unoptimised code would gain little from it, runs the checked variant.
//!
//! A kernel with tiles embeds only IR for GPUs, since each device lowers tiles for its own hardware.

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use sarek_core::analysis::{has_matrices, has_tiles};
use sarek_core::emit::vulkan;
use sarek_core::pipeline::Lowering;
use sarek_core::target::Target;

use super::sarek;
use crate::irgen::Lowered;
use crate::link::invocation;
use crate::syntax::lex;

/// The body of a function that returns the kernel's `&'static Compiled`. `label` has its generic arguments.
pub fn embed(lowered: &Lowered, label: &str) -> Result<TokenStream, vulkan::Error> {
    let sarek = sarek();
    let (some, none) = (
        quote!(::core::option::Option::Some),
        quote!(::core::option::Option::None),
    );
    let mut checked = Lowering::new(&lowered.optimized.checked);
    let is_lowered_late = has_tiles(checked.source());
    let code = match is_lowered_late {
        true => none.clone(),
        false => gpu_code(&mut checked)?,
    };
    let mut cpu_entries = Vec::from_iter(cpu_entry(&mut checked));

    let mut unchecked = none.clone();
    if let Some((precondition, kernel)) = &lowered.optimized.unchecked {
        let mut lowering = Lowering::new(kernel);
        let mut code = none.clone();
        if !is_lowered_late && !invocation::is_debug_build() {
            code = gpu_code(&mut lowering)?;
            // Emulated matrices are slow to build, and the CPU is not where they are meant to be fast.
            if !has_matrices(kernel) {
                cpu_entries.extend(cpu_entry(&mut lowering));
            }
        }
        let (precondition, ir) = (precondition.print(), lowering.text());
        let label = format!("proven {label}");
        unchecked = quote!({
            static __SAREK_UNCHECKED: #sarek::Compiled = #sarek::Compiled::new(
                #sarek::__private::Embedded { ir: #ir, code: #code, label: #label, written: #some(__SAREK_WRITTEN), unchecked: #none }
            );
            #some((#precondition, &__SAREK_UNCHECKED))
        });
    }

    let (ir, written) = (checked.text(), &lowered.written);
    let compiled = match cpu_entries.is_empty() {
        true => quote!(&__SAREK_COMPILED),
        false => quote! {
            use #sarek::__private::cpu as rt;
            __SAREK_COMPILED.with_cpu(&[#(#cpu_entries),*])
        },
    };
    Ok(quote! {
        static __SAREK_WRITTEN: &::core::primitive::str = #written;
        static __SAREK_COMPILED: #sarek::Compiled = #sarek::Compiled::new(
            #sarek::__private::Embedded { ir: #ir, code: #code, label: #label, written: #some(__SAREK_WRITTEN), unchecked: #unchecked }
        );
        #compiled
    })
}

/// The expression for `Embedded::code`.
fn gpu_code(lowering: &mut Lowering<'_>) -> Result<TokenStream, vulkan::Error> {
    let sarek = sarek();
    let [cuda, vulkan] = Target::embedded(lowering.source()).map(|target| lowering.lower(&target));
    let (ptx, glsl, spirv) = (cuda.ptx(), vulkan.glsl()?, vulkan.spirv()?);
    // One byte string costs rustc far less than a literal for each word.
    let mut bytes = Vec::new();
    for word in &spirv {
        bytes.extend_from_slice(&word.to_le_bytes());
    }
    let (words, bytes) = (spirv.len(), Literal::byte_string(&bytes));
    Ok(quote!({
        static __SAREK_SPIRV: [::core::primitive::u32; #words] = #sarek::__private::words(#bytes);
        ::core::option::Option::Some((#ptx, #glsl, &__SAREK_SPIRV))
    }))
}

/// An expression of type `rt::Entry`, if the CPU back end is built.
fn cpu_entry(lowering: &mut Lowering<'_>) -> Option<TokenStream> {
    cfg!(feature = "cpu").then(|| lex(&lowering.lower(&Target::HOST).rust()))
}
