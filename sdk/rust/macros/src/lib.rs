//! The attributes of `terret-sdk`, which documents them.

mod policy;
mod tool;

use proc_macro::TokenStream;
use quote::quote;

#[proc_macro_attribute]
pub fn tool(options: TokenStream, function: TokenStream) -> TokenStream {
    tool::expand(options.into(), function.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

#[proc_macro_attribute]
pub fn policy(options: TokenStream, function: TokenStream) -> TokenStream {
    policy::expand(options.into(), function.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

#[proc_macro_attribute]
pub fn data(_: TokenStream, item: TokenStream) -> TokenStream {
    let item = proc_macro2::TokenStream::from(item);
    let derived = quote! {
        #[derive(
            ::terret_sdk::__private::serde::Serialize,
            ::terret_sdk::__private::serde::Deserialize,
            ::terret_sdk::__private::schemars::JsonSchema,
        )]
        #[serde(crate = "::terret_sdk::__private::serde")]
        #[schemars(crate = "::terret_sdk::__private::schemars")]
        #item
    };
    derived.into()
}
