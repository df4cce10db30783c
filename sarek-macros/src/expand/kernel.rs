//! Expands `#[kernel]`: a type that launches it, the function for rustc to check, and its code.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use super::errors::Errors;
use super::{assumptions, confirm, embed, launch, sarek};
use crate::ids::DefId;
use crate::irgen::{self, Instance};
use crate::link::{LocalUnit, Request};
use crate::syntax::ast::{self, ItemKind, TypeKind};
use crate::syntax::{self, DefKind, KernelOptions, ParamAttr, RawItem, Site, unroll};
use crate::typeck::{Ty, TyCtxt};

/// The most instances that one kernel is compiled for.
const MAX_INSTANCES: usize = 256;

/// A kernel as it is written.
pub struct KernelFn {
    raw: RawItem,
    /// The function without its markers, and with an empty body.
    pub function: syn::ItemFn,
    pub param_attrs: Vec<Option<ParamAttr>>,
    options: KernelOptions,
}

impl KernelFn {
    fn parse(request: &Request) -> syn::Result<Self> {
        let raw = RawItem::split(request.item.clone())
            .into_iter()
            .next()
            .filter(|item| item.kind == DefKind::Fn && item.braces().is_some());
        let raw = raw.ok_or_else(|| {
            syn::Error::new(
                proc_macro2::Span::call_site(),
                "`#[kernel]` goes on a function",
            )
        })?;
        let mut function: syn::ItemFn = syn::parse2(raw.with_contents(TokenStream::new()))?;
        let param_attrs = function.sig.inputs.iter_mut().map(|input| match input {
            syn::FnArg::Typed(typed) => syntax::take_param_attr(&mut typed.attrs),
            syn::FnArg::Receiver(receiver) => Err(syn::Error::new_spanned(
                receiver,
                "a kernel is a free function, with no `self`",
            )),
        });
        let param_attrs = param_attrs.collect::<syn::Result<_>>()?;
        let arguments = syntax::prepare(request.arguments.clone())
            .map_err(|error| syn::Error::new(error.site.start, error.message))?;
        Ok(Self {
            raw,
            function,
            param_attrs,
            options: KernelOptions::parse(arguments)?,
        })
    }

    fn body(&self) -> TokenStream {
        self.raw.braces().to_token_stream()
    }

    /// The function with this body as ordinary Rust, for rustc's checks and for editors. Nothing calls it.
    fn kept(&self, body: TokenStream) -> TokenStream {
        let attrs = self
            .function
            .attrs
            .iter()
            .filter(|attr| !attr.path().is_ident("doc") && !attr.path().is_ident("unroll"));
        let mut signature = self.function.sig.clone();
        signature.ident = Ident::new("__sarek_kernel", signature.ident.span());
        let body = unroll::for_host(body);
        // A constant that only the attribute names is in use too.
        let generics = &signature.generics;
        let numbers = self.options.numbers().into_iter().flatten();
        let clause = &generics.where_clause;
        quote! {
            #[allow(dead_code, clippy::too_many_arguments, clippy::missing_const_for_fn)]
            const _: () = {
                #(#attrs)* #signature #body
                #[allow(clippy::all, clippy::pedantic)]
                fn __sarek_block #generics () #clause { #(let _ = #numbers;)* }
            };
        }
    }
}

/// `request` has the kernel's macros expanded. rustc checks the `original`.
pub fn start(request: &Request, original: &Request) -> syn::Result<TokenStream> {
    let written = KernelFn::parse(request)?;
    let original = KernelFn::parse(original)?;
    let (launcher, kept, compiled) = (
        launch::launcher(&written),
        original.kept(original.body()),
        compile(&written, request),
    );
    let misplaced = super::misplaced_attributes(&request.item);
    Ok(quote!(#misplaced #launcher #kept #compiled))
}

pub fn resume(request: &Request) -> syn::Result<TokenStream> {
    Ok(compile(&KernelFn::parse(request)?, request))
}

/// Declares the kernel, and the alias that holds its attribute's arguments.
fn declare(written: &KernelFn, request: &Request) -> (LocalUnit, DefId, DefId) {
    let local = LocalUnit::new(request, Vec::new());
    let def = local.tcx.declare_kernel(local.unit, written.raw.clone());
    let arguments = local.tcx.declare_kernel_arguments(def, &written.options);
    (local, def, arguments)
}

/// The checks of the kernel's lookups, and the edited copy of the kernel that holds the rest of them.
fn confirmation(local: &LocalUnit, request: &Request) -> TokenStream {
    let declare = |request: &Request| Some(declare(&KernelFn::parse(request).ok()?, request).0);
    let confirm::Confirmation { items, edited } = confirm::confirm(local, request, declare);
    let copy = edited.map(|edited| match KernelFn::parse(&edited) {
        Ok(edited) => {
            confirm::copies::beside(edited.kept(confirm::copies::dead_block(&edited.body())))
        }
        Err(error) => error.to_compile_error(),
    });
    quote!(#items #copy)
}

fn compile(written: &KernelFn, request: &Request) -> TokenStream {
    let (mut local, def, arguments) = declare(written, request);
    if let Err(calls) = super::check(&mut local, request) {
        return calls;
    }
    let tcx = &local.tcx;
    let instances = (!tcx.has_errors())
        .then(|| instances(tcx, written, def, arguments))
        .flatten();
    let checks = (!tcx.has_errors()).then(|| assumptions::checks(&local));
    let confirmed = (!tcx.has_errors()).then(|| confirmation(&local, request));

    let (sarek, name) = (sarek(), &written.function.sig.ident);
    let implement = |generics: TokenStream, arguments: TokenStream, code: TokenStream| {
        quote! {
            impl #generics #sarek::__private::Instance for #name #arguments {
                #[inline]
                fn compiled() -> &'static #sarek::Compiled { #code }
            }
        }
    };
    if let Some(instances) = instances.filter(|_| !tcx.has_errors()) {
        let instances = instances.into_iter().map(|(arguments, code)| {
            implement(TokenStream::new(), quote!(<#(#arguments),*>), code)
        });
        return quote!(#(#instances)* #checks #confirmed);
    }
    // With this, the errors are not followed by one at each launch.
    let generics = launch::bare_generics(&written.function.sig.generics);
    let (generics, arguments, _) = generics.split_for_impl();
    let stand_in = implement(
        generics.to_token_stream(),
        arguments.to_token_stream(),
        quote!(::core::unreachable!()),
    );
    let errors = Errors::take(&local);
    let (certain, delayed) = (
        errors.certain(),
        errors.plant(written.body()).map(|body| written.kept(body)),
    );
    quote!(#stand_in #certain #delayed)
}

/// Each instance's generic arguments as they are written, and its embedded code.
fn instances<'w>(
    tcx: &TyCtxt,
    written: &'w KernelFn,
    def: DefId,
    arguments: DefId,
) -> Option<Vec<(Vec<&'w syn::GenericArgument>, TokenStream)>> {
    let signature = &written.function.sig;
    if tcx.signature(def).output != Ty::UNIT {
        tcx.error(
            Site::of(&signature.output),
            "a kernel returns nothing; write its results to a `&mut [T]`",
        );
    }
    let item = tcx.item(arguments);
    let ItemKind::Alias(Some(ast::Type {
        kind: TypeKind::Tuple(lists),
        ..
    })) = &item.kind
    else {
        return None;
    };
    let fields = |at: usize| {
        if let TypeKind::Tuple(fields) = &lists[at].kind {
            &fields[..]
        } else {
            &[]
        }
    };
    let listed = &written.options.instances;
    let params = tcx.generics(def);
    for (at, name) in listed.iter().map(|list| &list.param).enumerate() {
        if params.iter().all(|param| param.name != ast::name(name))
            || listed[..at].iter().any(|other| other.param == *name)
        {
            tcx.error(
                name.span(),
                format!("`{name}` must be one of the kernel's generic parameters, listed once"),
            );
        }
    }
    // For each instance and each parameter so far, the list and the position in it.
    let mut choices: Vec<Vec<(usize, usize)>> = vec![Vec::new()];
    for param in params.iter() {
        let Some(at) = listed
            .iter()
            .position(|list| ast::name(&list.param) == param.name)
        else {
            let message = format!(
                "a generic kernel lists what to compile it for; write `#[kernel(instances({} = [...]))]`",
                param.name.replace("__impl", "T")
            );
            tcx.error(signature.ident.span(), message);
            return None;
        };
        let extend = |choice: &Vec<(usize, usize)>| {
            let tied = choice
                .iter()
                .find(|(list, _)| listed[*list].group == listed[at].group);
            let positions = tied.map_or(0..listed[at].arguments.len(), |(_, nth)| *nth..nth + 1);
            Vec::from_iter(positions.map(|nth| [&choice[..], &[(at, nth)]].concat()))
        };
        choices = choices.iter().flat_map(extend).collect();
        if choices.len() > MAX_INSTANCES {
            tcx.error(
                listed[at].param.span(),
                format!("a kernel has at most {MAX_INSTANCES} instances"),
            );
            return None;
        }
    }
    let compile = |choice: Vec<(usize, usize)>| {
        let argument = |((list, nth), param): ((usize, usize), _)| {
            let ty = tcx.lower_generic_arg(arguments, &fields(list + 3)[nth], param);
            (&listed[list].arguments[nth], ty)
        };
        let (tokens, args): (Vec<_>, Vec<Ty>) =
            choice.into_iter().zip(params.iter()).map(argument).unzip();
        let numbers = |at: usize, what: &str| {
            let evaluate = |number: &ast::Type| {
                Some((
                    whole_number(tcx, arguments, number, &args, what)?,
                    number.site,
                ))
            };
            fields(at).iter().map(evaluate).collect::<Option<Vec<_>>>()
        };
        let block = numbers(0, "a block's extent")?;
        let max_registers = numbers(1, "`max_registers`")?.pop();
        let recursion_limit = numbers(2, "`recursion_limit`")?.pop();
        let instance = Instance {
            def,
            args,
            block,
            fast_math: written.options.fast_math,
            max_registers,
            recursion_limit,
            param_attrs: &written.param_attrs,
        };
        let kernel = irgen::kernel(tcx, &instance)?;
        let code = embed::embed(&kernel, &quote!(#(#tokens),*).to_string())
            .map_err(|error| tcx.error(signature.ident.span(), error.to_string()));
        Some((tokens, code.ok()?))
    };
    choices.into_iter().map(compile).collect()
}

/// Unlike an array's length, a number in the attribute may compute with the kernel's const parameters.
fn whole_number(
    tcx: &TyCtxt,
    owner: DefId,
    number: &ast::Type,
    args: &[Ty],
    what: &str,
) -> Option<i128> {
    let value = match number.kind {
        TypeKind::Const(def) => tcx
            .const_eval(def, args)?
            .scalar
            .filter(|value| value.ty().is_int())
            .map(|value| value.int()),
        _ => tcx.lower_ty(owner, number).subst(args).constant(),
    };
    if value.is_none() && !tcx.has_errors() {
        tcx.error(number.site, format!("{what} is a whole number"));
    }
    value
}
