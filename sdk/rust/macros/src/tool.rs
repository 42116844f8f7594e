//! `#[tool]`: leaves the function as it is, and registers it with its schemas.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::parse::Parser;
use syn::{
    Attribute, Error, Expr, FnArg, GenericArgument, ItemFn, Lit, LitStr, Pat, PathArguments, Result, ReturnType, Type,
};

pub fn expand(options: TokenStream, function: TokenStream) -> Result<TokenStream> {
    let mut function: ItemFn = syn::parse2(function)?;
    let ident = function.sig.ident.clone();
    let mut name = ident.unraw().to_string();
    let mut hints = Vec::new();
    let read_option = syn::meta::parser(|option| {
        match option.path.require_ident()?.to_string().as_str() {
            "read_only" => hints.push("readOnlyHint"),
            "idempotent" => hints.push("idempotentHint"),
            "destructive" => hints.push("destructiveHint"),
            "name" => name = option.value()?.parse::<LitStr>()?.value(),
            _ => return Err(option.error("the options are read_only, idempotent, destructive and name = \"…\"")),
        }
        Ok(())
    });
    read_option.parse2(options)?;
    if function.sig.asyncness.is_some() || !function.sig.generics.params.is_empty() {
        return Err(Error::new_spanned(&function.sig, "a tool is a plain function: neither async nor generic"));
    }
    let description = doc_comment(&function.attrs);
    if description.is_empty() {
        return Err(Error::new_spanned(&ident, "a tool needs a doc comment, which is what the model reads"));
    }
    let (fields, passed): (Vec<_>, Vec<_>) = function.sig.inputs.iter_mut().map(argument).collect::<Result<_>>()?;
    let call = quote!(#ident(#(#passed),*));
    let (data, result) = match &function.sig.output {
        ReturnType::Default => (quote!(()), quote!({ #call; Ok(()) })),
        ReturnType::Type(_, returned) => match success_type(returned) {
            Some(data) => (quote!(#data), quote!(#call.map_err(::core::convert::Into::into))),
            None => (quote!(#returned), quote!(Ok(#call))),
        },
    };
    Ok(quote! {
        #function

        const _: () = {
            use ::terret_sdk::__private::{Described as _, Undescribed as _};

            #[::terret_sdk::data]
            #[serde(deny_unknown_fields)]
            struct __Arguments { #(#fields),* }

            ::terret_sdk::__private::inventory::submit!(::terret_sdk::__private::Tool {
                name: #name,
                description: #description,
                hints: &[#(#hints),*],
                place: (::core::file!(), ::core::line!()),
                input_schema: ::terret_sdk::__private::input_schema::<__Arguments>,
                output_schema: || (&::terret_sdk::__private::Output::<#data>(::core::marker::PhantomData)).schema(),
                call: |__json| ::terret_sdk::__private::call(__json, |__arguments: __Arguments| #result),
            });
        };
    })
}

/// A field of the arguments' struct, and the expression that passes it to the function.
fn argument(input: &mut FnArg) -> Result<(TokenStream, TokenStream)> {
    let FnArg::Typed(input) = input else { return Err(Error::new_spanned(input, "a tool cannot take `self`")) };
    let Pat::Ident(pattern) = &*input.pat else {
        return Err(Error::new_spanned(&input.pat, "a tool's argument needs a plain name, which the model uses"));
    };
    // Rust allows no doc comments on arguments, so they move to the field.
    let attributes = std::mem::take(&mut input.attrs);
    let name = &pattern.ident;
    Ok(match &*input.ty {
        Type::Reference(borrowed) => {
            let owned = &borrowed.elem;
            (quote!(#(#attributes)* #name: ::std::boxed::Box<#owned>), quote!(&__arguments.#name))
        }
        owned => (quote!(#(#attributes)* #name: #owned), quote!(__arguments.#name)),
    })
}

/// The `T` of a `Result<T, …>`.
fn success_type(returned: &Type) -> Option<&Type> {
    let Type::Path(path) = returned else { return None };
    let last = path.path.segments.last().filter(|segment| segment.ident == "Result")?;
    let PathArguments::AngleBracketed(generics) = &last.arguments else { return None };
    if let GenericArgument::Type(data) = generics.args.first()? { Some(data) } else { None }
}

fn doc_comment(attributes: &[Attribute]) -> String {
    let lines = attributes.iter().filter(|attribute| attribute.path().is_ident("doc")).filter_map(|attribute| {
        let Expr::Lit(literal) = &attribute.meta.require_name_value().ok()?.value else { return None };
        if let Lit::Str(line) = &literal.lit { Some(line.value().trim().to_owned()) } else { None }
    });
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}
