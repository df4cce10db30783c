//! The type that has a kernel's name, with its typed `launch`.
//!
//! It follows from the signature's syntax alone. The runtime checks it against the IR's signature.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote};

use super::host::{self, HostType, atomic_contents, plain};
use super::kernel::KernelFn;
use super::sarek;
use crate::syntax::ParamAttr;

pub fn launcher(written: &KernelFn) -> TokenStream {
    let (sarek, function) = (sarek(), &written.function);
    let (visibility, name) = (&function.vis, &function.sig.ident);
    let docs: Vec<_> = function
        .attrs
        .iter()
        .filter(|attr| attr.path().is_ident("doc"))
        .collect();
    let default_doc = docs.is_empty().then(|| quote!(#[doc = "A kernel."]));
    let generics = bare_generics(&function.sig.generics);
    let (params, arguments, _) = generics.split_for_impl();
    let types = generics.type_params().map(|param| &param.ident);

    let [device, grid, args] =
        ["device", "grid", "args"].map(|name| Ident::new(name, Span::mixed_site()));
    let inputs = function.sig.inputs.iter().filter_map(|input| {
        if let syn::FnArg::Typed(input) = input {
            Some(input)
        } else {
            None
        }
    });
    let inputs: Vec<_> = inputs
        .zip(&written.param_attrs)
        .enumerate()
        .map(|(at, (input, attribute))| Input::new(at, input, *attribute, &generics))
        .collect();
    let (declarations, setters) = (
        inputs.iter().map(|input| &input.declaration),
        inputs.iter().map(|input| &input.setter),
    );
    let elements = inputs
        .iter()
        .flat_map(|input| &input.elements)
        .filter(|_| !generics.params.is_empty());
    let predicates = bounds(&function.sig.generics);
    let (grid_param, launch) = match written.param_attrs.contains(&Some(ParamAttr::Each)) {
        true => (None, quote!(launch_each(#device, &#args))),
        false => (
            Some(quote!(#grid: #sarek::Grid,)),
            quote!(launch(#device, #grid, &#args)),
        ),
    };
    let is_instance =
        (!generics.params.is_empty()).then(|| quote!(Self: #sarek::__private::Instance,));
    // As for any function, `#[inline]` leaves code generation to the crates that call it.
    let is_inline = function
        .attrs
        .iter()
        .any(|attr| attr.path().is_ident("inline"));
    let inline = is_inline.then(|| quote!(#[inline]));
    quote! {
        #(#docs)*
        #default_doc
        #[allow(non_camel_case_types, dead_code, missing_debug_implementations, missing_copy_implementations, clippy::all, clippy::pedantic)]
        #visibility struct #name #params {
            _instance: ::core::marker::PhantomData<fn() -> (#(#types,)*)>,
        }

        #[allow(dead_code, non_snake_case, private_interfaces, private_bounds, clippy::all, clippy::pedantic)]
        impl #params #name #arguments where #(#predicates,)* {
            /// The code that is embedded for this kernel.
            #inline
            pub fn compiled() -> &'static #sarek::Compiled where #is_instance {
                <Self as #sarek::__private::Instance>::compiled()
            }

            /// Queues the kernel on a device.
            #inline
            pub fn launch(#device: &#sarek::Device, #grid_param #(#declarations),*) -> #sarek::Result<()>
            where
                #is_instance
                #(#elements: #sarek::Element,)*
            {
                let mut #args = #sarek::Args::new();
                let _ = &mut #args;
                #(#args.#setters;)*
                Self::compiled().#launch
            }
        }
    }
}

/// The type and const parameters, without bounds or defaults.
pub fn bare_generics(generics: &syn::Generics) -> syn::Generics {
    let params = generics.params.iter().filter_map(|param| match param {
        syn::GenericParam::Lifetime(_) => None,
        syn::GenericParam::Type(syn::TypeParam { ident, .. }) => Some(quote!(#ident)),
        syn::GenericParam::Const(syn::ConstParam { ident, ty, .. }) => {
            Some(quote!(const #ident: #ty))
        }
    });
    syn::parse_quote!(<#(#params),*>)
}

/// The bounds on types, wherever they are written.
fn bounds(generics: &syn::Generics) -> impl Iterator<Item = TokenStream> {
    let inline = generics
        .type_params()
        .map(|syn::TypeParam { ident, bounds, .. }| quote!(#ident: #bounds));
    let clause = generics
        .where_clause
        .iter()
        .flat_map(|clause| &clause.predicates);
    inline.chain(
        clause
            .filter(|predicate| matches!(predicate, syn::WherePredicate::Type(_)))
            .map(|predicate| quote!(#predicate)),
    )
}

/// One parameter of `launch`.
struct Input {
    declaration: TokenStream,
    /// The call that puts it in the `Args`.
    setter: TokenStream,
    /// The types that must be `Element`s.
    elements: Vec<TokenStream>,
}

impl Input {
    fn new(
        at: usize,
        input: &syn::PatType,
        attribute: Option<ParamAttr>,
        generics: &syn::Generics,
    ) -> Self {
        let sarek = sarek();
        let name = match &*input.pat {
            syn::Pat::Ident(pat) => pat.ident.clone(),
            _ => format_ident!("arg{at}", span = Span::mixed_site()),
        };
        let is_by_value =
            attribute.is_none() && !matches!(plain(&input.ty), syn::Type::Reference(_));
        if let Some(composite) = HostType::of(&input.ty, at).filter(|_| is_by_value) {
            let ty = host::elided(composite.tokens);
            // A struct's elements are hidden, so each type parameter in it counts as one.
            let params = generics.type_params().map(|param| &param.ident);
            let params = params.filter(|param| host::mentions(ty.clone(), &param.to_string()));
            return Self {
                elements: match composite.element {
                    Some(element) => vec![quote!(#element)],
                    None => params.map(|param| quote!(#param)).collect(),
                },
                declaration: quote!(#name: #ty),
                setter: quote!(set(#at, #name)),
            };
        }
        let (mut mutable, mut element, mut is_buffer) =
            (false, plain(&input.ty), attribute.is_some());
        if let syn::Type::Reference(reference) = element {
            (mutable, element, is_buffer) =
                (reference.mutability.is_some(), plain(&reference.elem), true);
        }
        let is_slice = matches!(element, syn::Type::Slice(_));
        if let syn::Type::Slice(slice) = element {
            element = plain(&slice.elem);
        }
        let contents = atomic_contents(element);
        if let Some(inner) = &contents {
            (mutable, element) = (true, inner);
        }
        let (ty, setter) = match (attribute, mutable) {
            (Some(ParamAttr::Shared), _) => {
                return Self {
                    declaration: quote!(#name: ::core::primitive::usize),
                    setter: quote!(set_shared(#at, #name)),
                    elements: Vec::new(),
                };
            }
            (Some(ParamAttr::Soa), false) => (
                quote!(&#sarek::SoaBuffer<#element>),
                quote!(set_soa(#at, #name)),
            ),
            (Some(ParamAttr::Soa), true) => (
                quote!(&mut #sarek::SoaBuffer<#element>),
                quote!(set_soa_mut(#at, #name)),
            ),
            _ if !is_buffer => (quote!(#element), quote!(set_value(#at, &#name))),
            (None, false) if !is_slice => (quote!(&#element), quote!(set_value(#at, #name))),
            (_, false) => (
                quote!(&#sarek::Slice<#element>),
                quote!(set_slice(#at, #name)),
            ),
            (_, true) => (
                quote!(&mut #sarek::Slice<#element>),
                quote!(set_slice_mut(#at, #name)),
            ),
        };
        Self {
            declaration: quote!(#name: #ty),
            setter,
            elements: vec![quote!(#element)],
        }
    }
}
