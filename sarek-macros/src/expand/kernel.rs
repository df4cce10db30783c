//! Expands `#[kernel]`: a type that launches it, the function for rustc to check, and its code.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};

use super::errors::Errors;
use super::{assumptions, confirm, embed, launch, sarek};
use crate::ast::{self, ItemKind, TypeKind};
use crate::diagnostic::Site;
use crate::link::{Home, Request};
use crate::lower::{self, Instance};
use crate::parse::skim::{self, Kind, RawItem};
use crate::parse::{self, KernelOptions, Marker, unroll};
use crate::resolve::{DefId, Program};
use crate::types::Ty;

/// The most instances that one kernel is compiled for.
const MAX_INSTANCES: usize = 256;

/// A kernel as it is written.
pub struct Written {
    raw: RawItem,
    /// The function without its markers, and with an empty body.
    pub function: syn::ItemFn,
    pub markers: Vec<Option<Marker>>,
    options: KernelOptions,
}

impl Written {
    fn parse(request: &Request) -> syn::Result<Self> {
        let raw = skim::items(request.item.clone())
            .into_iter()
            .next()
            .filter(|item| item.kind == Kind::Fn && item.braces().is_some());
        let raw = raw.ok_or_else(|| {
            syn::Error::new(
                proc_macro2::Span::call_site(),
                "`#[kernel]` goes on a function",
            )
        })?;
        let mut function: syn::ItemFn = syn::parse2(raw.with_contents(TokenStream::new()))?;
        let markers = function.sig.inputs.iter_mut().map(|input| match input {
            syn::FnArg::Typed(typed) => parse::take_marker(&mut typed.attrs),
            syn::FnArg::Receiver(receiver) => Err(syn::Error::new_spanned(
                receiver,
                "a kernel is a free function, with no `self`",
            )),
        });
        let markers = markers.collect::<syn::Result<_>>()?;
        let arguments = parse::prepare(request.arguments.clone())
            .map_err(|error| syn::Error::new(error.site.start, error.message))?;
        Ok(Self {
            raw,
            function,
            markers,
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
        let (generics, extents) = (&signature.generics, &self.options.block);
        let clause = &generics.where_clause;
        quote! {
            #[allow(dead_code, clippy::too_many_arguments, clippy::missing_const_for_fn)]
            const _: () = {
                #(#attrs)* #signature #body
                #[allow(clippy::all, clippy::pedantic)]
                fn __sarek_block #generics () #clause { #(let _ = #extents;)* }
            };
        }
    }
}

pub fn start(request: &Request) -> syn::Result<TokenStream> {
    let written = Written::parse(request)?;
    let (launcher, kept, compiled) = (
        launch::launcher(&written),
        written.kept(written.body()),
        compile(&written, request),
    );
    let misplaced = super::misplaced_attributes(&request.item);
    Ok(quote!(#misplaced #launcher #kept #compiled))
}

pub fn resume(request: &Request) -> syn::Result<TokenStream> {
    Ok(compile(&Written::parse(request)?, request))
}

/// Declares the kernel, and the alias that holds its attribute's arguments.
fn declare(written: &Written, request: &Request) -> (Home, DefId, DefId) {
    let home = Home::new(request, Vec::new());
    let def = home.program.declare_kernel(home.unit, written.raw.clone());
    let arguments = parse::kernel_arguments(&home.program, def, &written.options);
    (home, def, arguments)
}

/// The checks of the kernel's lookups, and the edited copy of the kernel that holds the rest of them.
fn confirmation(home: &Home, request: &Request) -> TokenStream {
    let declare = |request: &Request| Some(declare(&Written::parse(request).ok()?, request).0);
    let confirm::Confirmation { items, edited } = confirm::confirm(home, request, declare);
    let copy = edited.map(|edited| match Written::parse(&edited) {
        Ok(edited) => {
            confirm::copies::beside(edited.kept(confirm::copies::dead_block(&edited.body())))
        }
        Err(error) => error.to_compile_error(),
    });
    quote!(#items #copy)
}

fn compile(written: &Written, request: &Request) -> TokenStream {
    let (mut home, def, arguments) = declare(written, request);
    if let Err(calls) = super::check(&mut home, request) {
        return calls;
    }
    let program = &home.program;
    let instances = (!program.has_errors())
        .then(|| instances(program, written, def, arguments))
        .flatten();
    let checks = (!program.has_errors()).then(|| assumptions::checks(&home));
    let confirmed = (!program.has_errors()).then(|| confirmation(&home, request));

    let (sarek, name) = (sarek(), &written.function.sig.ident);
    let implement = |generics: TokenStream, arguments: TokenStream, code: TokenStream| {
        quote! {
            impl #generics #sarek::__private::Instance for #name #arguments {
                fn compiled() -> &'static #sarek::Compiled { #code }
            }
        }
    };
    if let Some(instances) = instances.filter(|_| !program.has_errors()) {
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
    let errors = Errors::take(&home);
    let (certain, doubted) = (
        errors.certain(),
        errors.plant(written.body()).map(|body| written.kept(body)),
    );
    quote!(#stand_in #certain #doubted)
}

/// Each instance's generic arguments as they are written, and its embedded code.
fn instances<'w>(
    program: &Program,
    written: &'w Written,
    def: DefId,
    arguments: DefId,
) -> Option<Vec<(Vec<&'w syn::GenericArgument>, TokenStream)>> {
    let signature = &written.function.sig;
    if program.signature(def).output != Ty::UNIT {
        program.error(
            Site::of(&signature.output),
            "a kernel returns nothing; write its results to a `&mut [T]`",
        );
    }
    let item = program.item(arguments);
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
    let params = program.generics(def);
    for (at, (name, _)) in listed.iter().enumerate() {
        if params.iter().all(|param| param.name != ast::name(name))
            || listed[..at].iter().any(|(other, _)| other == name)
        {
            program.error(
                name.span(),
                format!("`{name}` must be one of the kernel's generic parameters, listed once"),
            );
        }
    }
    let mut choices = vec![(Vec::new(), Vec::new())];
    for param in params.iter() {
        let Some(at) = listed
            .iter()
            .position(|(name, _)| ast::name(name) == param.name)
        else {
            let message = format!(
                "a generic kernel lists what to compile it for; write `#[kernel(instances({} = [...]))]`",
                param.name.replace("__impl", "T")
            );
            program.error(signature.ident.span(), message);
            return None;
        };
        let options = listed[at]
            .1
            .iter()
            .zip(fields(at + 1))
            .map(|(tokens, ty)| (tokens, program.convert_argument(arguments, ty, param)));
        let options: Vec<_> = options.collect();
        let extend = |(tokens, types): &(Vec<_>, Vec<_>)| {
            let extended = options.iter().map(|(token, ty)| {
                (
                    [&tokens[..], &[*token]].concat(),
                    [&types[..], std::slice::from_ref(ty)].concat(),
                )
            });
            extended.collect::<Vec<_>>()
        };
        choices = choices.iter().flat_map(extend).collect();
        if choices.len() > MAX_INSTANCES {
            program.error(
                listed[at].0.span(),
                format!("a kernel has at most {MAX_INSTANCES} instances"),
            );
            return None;
        }
    }
    let compile = |(tokens, args): (Vec<_>, Vec<Ty>)| {
        let extent = |extent: &ast::Type| {
            Some((
                block_extent(program, arguments, extent, &args)?,
                extent.site,
            ))
        };
        let block = fields(0).iter().map(extent).collect::<Option<_>>()?;
        let instance = Instance {
            def,
            args,
            block,
            fast_math: written.options.fast_math,
            markers: &written.markers,
        };
        let kernel = lower::kernel(program, &instance)?;
        let code = embed::embed(&kernel, &quote!(#(#tokens),*).to_string())
            .map_err(|error| program.error(signature.ident.span(), error.to_string()));
        Some((tokens, code.ok()?))
    };
    choices.into_iter().map(compile).collect()
}

/// Unlike an array's length, a block's extent may compute with the kernel's const parameters.
fn block_extent(program: &Program, owner: DefId, extent: &ast::Type, args: &[Ty]) -> Option<i128> {
    let value = match extent.kind {
        TypeKind::Const(def) => program
            .evaluate(def, args)?
            .scalar()
            .filter(|value| value.ty().is_int())
            .map(|value| value.int()),
        _ => program.convert(owner, extent).subst(args).constant(),
    };
    if value.is_none() && !program.has_errors() {
        program.error(extent.site, "a block's extent is a whole number");
    }
    value
}
