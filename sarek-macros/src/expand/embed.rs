//! Compiles a kernel for every target, and writes the `static` that holds the results.

use proc_macro2::{Literal, TokenStream};
use quote::quote;
use sarek_core::analysis::has_matrices;
use sarek_core::emit::vulkan;
use sarek_core::pipeline::Lowering;
use sarek_core::target::Target;
use sarek_core::verify::Verified;

use super::sarek;
use crate::irgen::Lowered;
use crate::syntax::lex;

/// The body of a function that returns the kernel's `&'static Compiled`. `label` has its generic arguments.
pub fn embed(lowered: &Lowered, label: &str) -> Result<TokenStream, vulkan::Error> {
    let (written, kernel) = (&lowered.written, &lowered.optimized);
    let (sarek, general) = (sarek(), embedded(&kernel.checked, true)?);
    let compiled = match &kernel.unchecked {
        None => quote!(#sarek::Compiled::new(#general)),
        Some((premise, proven)) => {
            // Emulated matrices are slow to build, and the CPU is not where they are meant to be fast.
            let for_cpu = !has_matrices(proven);
            let (premise, proven) = (premise.print(), embedded(proven, for_cpu)?);
            let label = format!("proven {label}");
            quote!({
                static __SAREK_PROVEN: #sarek::Compiled = #sarek::Compiled::new(#proven).labelled(#label);
                #sarek::Compiled::with_proven(#general, #premise, &__SAREK_PROVEN)
            })
        }
    };
    Ok(quote! {
        static __SAREK_COMPILED: #sarek::Compiled = #compiled.labelled(#label).written_as(#written);
        &__SAREK_COMPILED
    })
}

/// An expression of type `Embedded`.
fn embedded(kernel: &Verified, for_cpu: bool) -> Result<TokenStream, vulkan::Error> {
    let sarek = sarek();
    let mut lowering = Lowering::new(kernel);
    let [cuda, vulkan] = Target::embedded(kernel).map(|target| lowering.lower(&target));
    let (ptx, glsl, spirv) = (cuda.ptx(), vulkan.glsl()?, vulkan.spirv()?);
    // One byte string costs rustc far less than a literal for each word.
    let (words, bytes) = (
        spirv.len(),
        spirv
            .iter()
            .flat_map(|word| word.to_le_bytes())
            .collect::<Vec<_>>(),
    );
    let bytes = Literal::byte_string(&bytes);
    let cpu = match for_cpu && cfg!(feature = "cpu") {
        true => {
            let entry = lex(&lowering.lower(&Target::HOST).rust());
            quote!(::core::option::Option::Some({ use #sarek::__private::cpu as rt; #entry }))
        }
        false => quote!(::core::option::Option::None),
    };
    let ir = lowering.text();
    Ok(quote!({
        static __SAREK_SPIRV: [::core::primitive::u32; #words] = #sarek::__private::words(#bytes);
        #sarek::__private::Embedded {
            ir: #ir,
            ptx: #ptx,
            glsl: #glsl,
            spirv: &__SAREK_SPIRV,
            cpu: #cpu,
        }
    }))
}
