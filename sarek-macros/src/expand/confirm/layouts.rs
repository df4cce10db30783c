//! Has rustc confirm each size and alignment that device code has asked for.
//!
//! The check cannot name a private type, or one that a body declares. rustc's layout follows from a type's fields and its
//! `repr` alone, so the check declares a *twin* with the same:
//!
//! ```text
//! #[repr(C)] struct Twin0<F0, F1>(F0, F1);
//! const _: () = assert!(size_of::<Twin0<u8, u32>>() == 8 && align_of::<Twin0<u8, u32>>() == 4);
//! ```

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote, quote_spanned};

use super::generated_at;
use super::registry::TypePrinter;
use crate::ids::DefId;
use crate::syntax::ast::Repr;
use crate::typeck::{AssumedLayout, Head, Solver, Ty, TyCtxt};

pub fn check(tcx: &TyCtxt, assumed: &AssumedLayout) -> Option<TokenStream> {
    let span = generated_at(assumed.site.start);
    let mut twins = Twins {
        printer: TypePrinter { tcx, span },
        declarations: Vec::new(),
    };
    let shown = assumed.ty.display(tcx, None);
    let Some(ty) = twins.name(&assumed.ty) else {
        let message = format!(
            "device code cannot know the size or the alignment of `{shown}`, which is or holds a closure, an iterator or a type that may be unsized"
        );
        tcx.error(assumed.site, message);
        return None;
    };
    let (size, align) = (assumed.size as usize, assumed.align as usize);
    let message = format!(
        "Sarek takes `{shown}` to have the size {size} and the alignment {align}, and rustc lays it out differently; give it `#[repr(C)]`"
    );
    let declarations = twins.declarations;
    Some(quote_spanned! {span=> {
        #(#declarations)*
        const _: () = ::core::assert!(
            ::core::mem::size_of::<#ty>() == #size && ::core::mem::align_of::<#ty>() == #align,
            "{}",
            #message
        );
    }})
}

struct Twins<'p> {
    printer: TypePrinter<'p>,
    declarations: Vec<TokenStream>,
}

impl Twins<'_> {
    /// A type that has the layout of `ty`.
    fn name(&mut self, ty: &Ty) -> Option<TokenStream> {
        let tcx = self.printer.tcx;
        let is_private = |def: DefId| !def.in_library() && !tcx.def(def).is_unrestricted();
        if !ty.mentions(&|head| head.adt().is_some_and(is_private))
            && let Some(exact) = self.printer.exact(ty)
        {
            return Some(exact);
        }
        match ty.head {
            Head::Const(len) => Some(quote!({ #len as ::core::primitive::usize })),
            Head::FnDef(_) | Head::Ctor(..) => Some(quote!(())),
            Head::Adt(def) if tcx.is_library_item(def, "PhantomData") => Some(quote!(())),
            Head::Never => Some(quote!(::core::convert::Infallible)),
            Head::Ref(_) if matches!(ty.inner().head, Head::Slice | Head::Str) => {
                Some(quote!(&[()]))
            }
            Head::Ref(_) if self.is_sized(ty.inner()) => Some(quote!(&())),
            Head::Adt(def) if !def.in_library() => self.twin(def, ty),
            head => {
                let arguments = ty.args().iter().map(|argument| self.name(argument));
                let arguments = arguments.collect::<Option<_>>()?;
                self.printer.with_arguments(head, arguments)
            }
        }
    }

    /// Whether a reference to `ty` is certain to be one word.
    fn is_sized(&self, ty: &Ty) -> bool {
        match ty.head {
            Head::Adt(def) => self
                .fields(def, ty)
                .iter()
                .flat_map(|it| it.last())
                .all(|it| self.is_sized(it)),
            Head::Tuple => ty.args().iter().all(|field| self.is_sized(field)),
            head => matches!(
                head,
                Head::Prim(_) | Head::Ref(_) | Head::Array | Head::Closure(..)
            ),
        }
    }

    /// The types of each variant's fields.
    fn fields(&self, def: DefId, ty: &Ty) -> Vec<Vec<Ty>> {
        let tcx = self.printer.tcx;
        let concrete = |field: &Ty| {
            let mut solver = Solver::concrete(tcx, self.printer.span.into());
            let field = solver.instantiate(field, ty.args());
            solver.solve();
            solver.resolve(&field)
        };
        let variants = tcx.fields(def);
        variants
            .iter()
            .map(|it| it.iter().map(concrete).collect())
            .collect()
    }

    fn twin(&mut self, def: DefId, ty: &Ty) -> Option<TokenStream> {
        let tcx = self.printer.tcx;
        let adt = tcx.adt(def).filter(|_| tcx.maybe_unsized(def).is_empty())?;
        let (mut arguments, mut variants) = (Vec::new(), Vec::new());
        for (at, fields) in self.fields(def, ty).iter().enumerate() {
            let params = (arguments.len()..).take(fields.len()).map(param);
            let payload = (!fields.is_empty()).then(|| quote!((#(#params),*)));
            for field in fields {
                arguments.push(self.name(field)?);
            }
            let discriminant = match adt.variants[at].discriminant {
                Some(given) => {
                    let value = Literal::i128_unsuffixed(tcx.const_eval(given, &[])?.scalar?.int());
                    quote!(= #value)
                }
                None => TokenStream::new(),
            };
            let name = adt.is_enum.then(|| format_ident!("V{at}"));
            variants.push(quote!(#name #payload #discriminant));
        }
        let name = format_ident!("Twin{}", self.declarations.len());
        let (hints, params) = (hints(adt.repr), (0..arguments.len()).map(param));
        self.declarations.push(if adt.is_enum {
            quote!(#(#[repr(#hints)])* enum #name<#(#params),*> { #(#variants),* })
        } else {
            quote!(#(#[repr(#hints)])* struct #name<#(#params),*> #(#variants)*;)
        });
        Some(quote!(#name<#(#arguments),*>))
    }
}

fn param(at: usize) -> Ident {
    format_ident!("F{at}")
}

fn hints(repr: Repr) -> Vec<TokenStream> {
    let int = repr.int.map(|int| format_ident!("{}", int.name()));
    let [packed, align] = [repr.packed, repr.align].map(|bytes| bytes.map(Literal::u64_unsuffixed));
    let hints = [
        repr.is_c.then(|| quote!(C)),
        int.map(|int| quote!(#int)),
        packed.map(|bytes| quote!(packed(#bytes))),
        align.map(|bytes| quote!(align(#bytes))),
    ];
    hints.into_iter().flatten().collect()
}
