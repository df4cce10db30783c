//! Implements `Element` for a `#[device]` struct or enum.
//!
//! The `impl` has a bound `Field: Element` for each field, so a type with any other field just
//! lacks the trait. It computes no offset itself: it lists the fields, and the runtime's encoder
//! places them.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DataEnum, DeriveInput, Fields, Ident, Type};

/// The implementation, or nothing for a type that can never be an element. `krate` is the path of
/// the `sarek` crate.
pub fn derive(item: &DeriveInput, krate: &TokenStream) -> TokenStream {
    let paths = Paths {
        element: quote!(#krate::Element),
        private: quote!(#krate::__private),
        name: item.ident.unraw().to_string(),
        bytes: Ident::new("__sarek_bytes", Span::mixed_site()),
        cursor: Ident::new("__sarek_fields", Span::mixed_site()),
    };
    let (fields, parts): (Vec<_>, _) = match &item.data {
        Data::Struct(data) => (data.fields.iter().collect(), paths.of_struct(&data.fields)),
        Data::Enum(data) if !data.variants.is_empty() => {
            let fields = data.variants.iter().flat_map(|variant| &variant.fields);
            (fields.collect(), paths.of_enum(data))
        }
        Data::Enum(_) | Data::Union(_) => return TokenStream::new(),
    };
    let types: Vec<_> = fields.iter().map(|field| &field.ty).collect();
    let borrows = item.generics.lifetimes().next().is_some();
    if borrows || is_packed(item) || !types.iter().all(|ty| may_be_element(ty)) {
        return TokenStream::new();
    }

    let ident = &item.ident;
    let (generics, arguments, clause) = item.generics.split_for_impl();
    let predicates = clause.into_iter().flat_map(|clause| &clause.predicates);
    let Paths {
        element,
        private,
        bytes,
        ..
    } = &paths;
    let Parts {
        shape,
        plain,
        ty,
        encode,
        decode,
    } = parts;
    // rustc rejects a false bound that names no parameter, unless it is higher-ranked. With the
    // binder, a field that is no element just leaves the type without the trait.
    quote! {
        #[automatically_derived]
        #[allow(deprecated)]
        unsafe impl #generics #element for #ident #arguments
        where
            #(#predicates,)*
            #(for<'__sarek> #types: #element,)*
            Self: 'static,
        {
            const SHAPE: #private::Shape = #shape;
            const PLAIN: ::core::primitive::bool = #plain;

            fn ty() -> #private::Type {
                #ty
            }
            fn encode(&self, #bytes: &mut [::core::primitive::u8]) {
                #encode
            }
            fn decode(#bytes: &[::core::primitive::u8]) -> Self {
                #decode
            }
        }
    }
}

/// A packed struct's fields cannot be borrowed.
fn is_packed(item: &DeriveInput) -> bool {
    let lists = item
        .attrs
        .iter()
        .filter_map(|attr| attr.meta.require_list().ok());
    let mut hints = lists
        .filter(|list| list.path.is_ident("repr"))
        .flat_map(|list| list.tokens.clone());
    hints.any(|hint| hint.to_string() == "packed")
}

pub fn may_be_element(ty: &Type) -> bool {
    match ty {
        Type::Path(_) | Type::Macro(_) => true,
        Type::Array(array) => may_be_element(&array.elem),
        Type::Group(group) => may_be_element(&group.elem),
        Type::Paren(paren) => may_be_element(&paren.elem),
        Type::Tuple(tuple) => tuple.elems.iter().all(may_be_element),
        _ => false,
    }
}

/// The names that the generated code uses.
struct Paths {
    element: TokenStream,
    private: TokenStream,
    name: String,
    bytes: Ident,
    cursor: Ident,
}

/// The body of each of the trait's items.
struct Parts {
    shape: TokenStream,
    plain: TokenStream,
    ty: TokenStream,
    encode: TokenStream,
    decode: TokenStream,
}

impl Paths {
    /// `<Field as Element>::item` for each field.
    fn each(&self, fields: &Fields, item: TokenStream) -> Vec<TokenStream> {
        let element = &self.element;
        let types = fields.iter().map(|field| &field.ty);
        types.map(|ty| quote!(<#ty as #element>::#item)).collect()
    }

    fn shape(&self, fields: &Fields) -> TokenStream {
        let private = &self.private;
        let shapes = self.each(fields, quote!(SHAPE));
        quote!(#private::struct_shape(&[#(#shapes),*]))
    }

    /// The braces of a struct expression that decodes each field in turn.
    fn take(&self, fields: &Fields) -> TokenStream {
        let cursor = &self.cursor;
        let members = fields.members();
        quote!({ #(#members: #cursor.take()),* })
    }

    fn of_struct(&self, fields: &Fields) -> Parts {
        let Self {
            private,
            name,
            bytes,
            cursor,
            ..
        } = self;
        let members: Vec<_> = fields.members().collect();
        let [plains, shapes, types] =
            [quote!(PLAIN), quote!(SHAPE), quote!(ty())].map(|item| self.each(fields, item));
        let take = self.take(fields);
        Parts {
            shape: self.shape(fields),
            plain: quote! {
                #private::is_plain(
                    ::core::mem::size_of::<Self>(),
                    &[#((#plains, #shapes, ::core::mem::offset_of!(Self, #members))),*],
                )
            },
            ty: quote!(#private::struct_type(#name, [#(#types),*])),
            encode: quote!(#private::Encoder::new(#bytes)#(.put(&self.#members))*;),
            decode: quote! {
                let #cursor = &mut #private::Decoder::new(#bytes);
                Self #take
            },
        }
    }

    fn of_enum(&self, data: &DataEnum) -> Parts {
        let Self {
            private,
            name,
            bytes,
            cursor,
            ..
        } = self;
        let shapes = data
            .variants
            .iter()
            .map(|variant| self.shape(&variant.fields));
        let shapes = quote!([#(#shapes),*]);
        let variants = Ident::new("__sarek_variants", Span::mixed_site());
        let mut types = Vec::new();
        let mut encoders = Vec::new();
        let mut decoders = Vec::new();
        for (position, variant) in data.variants.iter().enumerate() {
            let ident = &variant.ident;
            let fields = &variant.fields;
            let field_types = self.each(fields, quote!(ty()));
            types.push(quote!(&[#(#field_types),*]));

            let members = fields.members();
            let binding = |at| format_ident!("__sarek_{}", at, span = Span::mixed_site());
            let bindings: Vec<_> = (0..fields.len()).map(binding).collect();
            encoders.push(quote! {
                Self::#ident { #(#members: #bindings),* } => {
                    #private::Encoder::variant(#bytes, #variants, #position)#(.put(#bindings))*;
                }
            });

            let is_last = position + 1 == data.variants.len();
            let tag = if is_last {
                quote!(_)
            } else {
                quote!(#position)
            };
            let take = self.take(fields);
            decoders.push(quote!((#tag, #cursor) => Self::#ident #take,));
        }
        Parts {
            shape: quote!(#private::enum_shape(&#shapes)),
            plain: quote!(false),
            ty: quote!(#private::enum_type(#name, &[#(#types),*])),
            encode: quote! {
                let #variants = const { &#shapes };
                match self { #(#encoders)* }
            },
            decode: quote! {
                match &mut #private::Decoder::variant(#bytes, const { &#shapes }) { #(#decoders)* }
            },
        }
    }
}
