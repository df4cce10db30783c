//! Lets a check name any device type, even one that the user's code only ever infers.
//!
//! Where a struct or an enum is defined, an `impl` files it under a number. Any crate can then name
//! the type by a projection that needs no import:
//!
//! ```text
//! impl<T> Entry<Pair<T>, (PhantomData<T>,)> for Key<0x51f3> { type Type = Pair<T>; }
//! <Key<0x51f3> as Entry<_, (PhantomData<u32>,)>>::Type          is Pair<u32>
//! ```

use std::hash::Hash;

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use sarek_core::ir::Scalar;

use super::support;
use crate::ids::{DefId, UnitId};
use crate::link::{self, LocalUnit};
use crate::syntax::{DefKind, std_paths};
use crate::typeck::{EvalResult, Head, Solver, Ty, TyCtxt};

/// The `Key<N>` of something that `unit` defines.
pub fn key(tcx: &TyCtxt, unit: UnitId, name: impl Hash, span: Span) -> TokenStream {
    let support = support(span);
    let number = link::hash((tcx.unit_id(unit), name));
    let mut number = Literal::u64_unsuffixed(number);
    number.set_span(span);
    quote_spanned!(span=> #support::Key<#number>)
}

/// The structs and enums at the top of the unit.
pub fn own_types(local: &LocalUnit) -> Vec<(DefId, syn::DeriveInput)> {
    let parsed = |def: DefId| {
        let raw = local
            .tcx
            .def(def)
            .raw
            .clone()
            .filter(|raw| raw.kind == DefKind::Adt)?;
        Some((def, syn::parse2(raw.stream()).ok()?))
    };
    let items = local.tcx.top_level(local.unit);
    items.into_iter().filter_map(parsed).collect()
}

/// The `impl`s that file the unit's own types.
pub fn entries(local: &LocalUnit) -> TokenStream {
    let tcx = &local.tcx;
    let span = Span::call_site();
    let entry = |(def, item): (DefId, syn::DeriveInput)| {
        let params = item.generics.params.iter().filter_map(|param| match param {
            syn::GenericParam::Type(syn::TypeParam { ident, .. })
            | syn::GenericParam::Const(syn::ConstParam { ident, .. }) => Some(quote!(#ident)),
            syn::GenericParam::Lifetime(_) => None,
        });
        let listed = arguments_as_types(tcx, def, params.collect(), span);
        let support = support(span);
        let key = key(tcx, local.unit, &tcx.def(def).name, span);
        let name = &item.ident;
        let (generics, arguments, clause) = item.generics.split_for_impl();
        quote! {
            impl #generics #support::Entry<#name #arguments, #listed> for #key #clause {
                type Type = #name #arguments;
            }
        }
    };
    own_types(local).into_iter().map(entry).collect()
}

/// A tuple type that holds a type's generic arguments, constants too.
fn arguments_as_types(
    tcx: &TyCtxt,
    def: DefId,
    arguments: Vec<TokenStream>,
    span: Span,
) -> TokenStream {
    let params = tcx.generics(def);
    let support = support(span);
    let fields = params.iter().zip(arguments).map(|(param, argument)| {
        match tcx.const_param_type(param).and_then(|ty| ty.prim()) {
            Some(prim) => {
                let holder = Ident::new(prim.name(), span);
                quote_spanned!(span=> #support::constant::#holder<#argument>)
            }
            None => quote_spanned!(span=> ::core::marker::PhantomData<#argument>),
        }
    });
    quote_spanned!(span=> (#(#fields,)*))
}

/// Writes types for a check whose errors show at `span`.
#[derive(Clone, Copy)]
pub struct TypePrinter<'p> {
    pub tcx: &'p TyCtxt,
    pub span: Span,
}

/// A type whose generic arguments are left to inference, so that rustc takes every `impl` for it to
/// apply. Inference must end somewhere, so a check equates it with `instance` afterwards.
pub struct AnyInstance {
    pub pattern: TokenStream,
    pub instance: TokenStream,
}

impl TypePrinter<'_> {
    /// `None` for a generic parameter, a closure, an iterator, and a type declared in a body.
    pub fn exact(self, ty: &Ty) -> Option<TokenStream> {
        let arguments = ty
            .args()
            .iter()
            .enumerate()
            .map(|(at, argument)| match argument.head {
                Head::Const(value) if self.is_bool(ty, at) => {
                    let value = value != 0;
                    Some(quote!(#value))
                }
                Head::Const(value) => {
                    let value = Literal::i128_unsuffixed(value);
                    Some(quote!({ #value }))
                }
                _ => self.exact(argument),
            });
        self.with_arguments(ty.head, arguments.collect::<Option<_>>()?)
    }

    /// Every type that has the head of `ty`, behind the same references.
    pub fn any_instance(self, ty: &Ty) -> Option<AnyInstance> {
        if ty.is_ref() {
            let inner = self.any_instance(ty.inner())?;
            return Some(AnyInstance {
                pattern: self.with_arguments(ty.head, vec![inner.pattern])?,
                instance: self.with_arguments(ty.head, vec![inner.instance])?,
            });
        }
        let instance = self.some_instance(ty)?;
        let hole = quote_spanned!(self.span=> _);
        let pattern = match ty.head {
            Head::Adt(def) if !def.in_library() => self.projection(def, hole),
            // Neither std nor Sarek has a member for some constant arguments only.
            _ if (0..ty.args().len()).any(|at| self.const_type(ty, at).is_some()) => {
                instance.clone()
            }
            head => self.with_arguments(head, vec![hole; ty.args().len()])?,
        };
        Some(AnyInstance { pattern, instance })
    }

    /// `ty` itself, or `ty` with a stand-in for each argument that has no name here.
    fn some_instance(self, ty: &Ty) -> Option<TokenStream> {
        self.exact(ty).or_else(|| {
            let mut instances = self.stand_ins().into_iter().map(|stand_in| {
                let arguments =
                    ty.args()
                        .iter()
                        .enumerate()
                        .map(|(at, argument)| match argument.head {
                            Head::Const(_) => argument.clone(),
                            _ if self.const_type(ty, at).is_some() => Ty::leaf(Head::Const(1)),
                            _ if self.exact(argument).is_some() => argument.clone(),
                            _ => stand_in.clone(),
                        });
                Ty::new(ty.head, arguments.collect::<Vec<_>>())
            });
            instances.find_map(|instance| {
                self.exact(&instance)
                    .filter(|_| self.is_well_formed(&instance))
            })
        })
    }

    /// Two numbers, and each public type that implements a device trait.
    fn stand_ins(self) -> Vec<Ty> {
        let tcx = self.tcx;
        let is_public = |head| !matches!(head, Head::Adt(def) if !tcx.def(def).is_unrestricted());
        let impls = tcx.local_impls().into_iter();
        let implementors = impls
            .map(|id| tcx.type_of(id))
            .filter(|ty| !ty.mentions(&|head| !is_public(head)));
        [Scalar::U32, Scalar::F32]
            .map(Ty::scalar)
            .into_iter()
            .chain(implementors)
            .collect()
    }

    fn is_well_formed(self, ty: &Ty) -> bool {
        let Head::Adt(def) = ty.head else {
            return true;
        };
        let mut solver = Solver::concrete(self.tcx, self.span.into());
        let answer = solver.evaluate(|solver| {
            solver.require_impl(def, ty.args());
            true
        });
        answer == EvalResult::Yes
    }

    /// The type of argument `at` of `ty`, if that argument is a constant.
    fn const_type(self, ty: &Ty, at: usize) -> Option<Ty> {
        match ty.head {
            Head::Array => (at == 1).then_some(Ty::USIZE),
            Head::Adt(def) => self.tcx.const_param_type(&self.tcx.generics(def)[at]),
            _ => None,
        }
    }

    fn is_bool(self, ty: &Ty, at: usize) -> bool {
        self.const_type(ty, at) == Some(Ty::BOOL)
    }

    pub fn with_arguments(self, head: Head, arguments: Vec<TokenStream>) -> Option<TokenStream> {
        let tcx = self.tcx;
        let span = self.span;
        Some(match head {
            Head::Prim(prim) => {
                let name = Ident::new(prim.name(), span);
                quote_spanned!(span=> ::core::primitive::#name)
            }
            Head::Str => quote_spanned!(span=> ::core::primitive::str),
            Head::Tuple => quote_spanned!(span=> (#(#arguments,)*)),
            Head::Array | Head::Slice => quote_spanned!(span=> [#(#arguments);*]),
            Head::Ref(false) => quote_spanned!(span=> &#(#arguments)*),
            Head::Ref(true) => quote_spanned!(span=> &mut #(#arguments)*),
            Head::Adt(def) if def.in_library() => {
                let path = library_path(tcx, def)?;
                quote_spanned!(span=> #path<#(#arguments),*>)
            }
            Head::Adt(def) if !tcx.is_block_local(def) => {
                self.projection(def, arguments_as_types(tcx, def, arguments, span))
            }
            _ => return None,
        })
    }

    fn projection(self, def: DefId, arguments: TokenStream) -> TokenStream {
        let span = self.span;
        let def = self.tcx.def(def);
        let support = support(span);
        let key = key(self.tcx, def.unit, &def.name, span);
        quote_spanned!(span=> <#key as #support::Entry<_, #arguments>>::Type)
    }
}

/// The path of the real type or trait that an item of the library stands for, if users can name it.
pub fn library_path(tcx: &TyCtxt, def: DefId) -> Option<TokenStream> {
    let name = &tcx.def(def).name;
    let path = std_paths::of_library_item(name)?;
    let sarek = link::sarek();
    let names = path.split("::").map(|name| format_ident!("{name}"));
    Some(quote!(#sarek::__private #(::#names)*))
}
