//! `#[policy]`: leaves the function as it is, and exports it as the component's policy.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::Parser;
use syn::{Error, ItemFn, Result};

pub fn expand(options: TokenStream, function: TokenStream) -> Result<TokenStream> {
    const STAGES: &str = "name the stages at which to ask it: input, tool_call, tool_result or answer";
    let function: ItemFn = syn::parse2(function)?;
    let mut stages = Vec::new();
    let read_stage = syn::meta::parser(|option| match option.path.require_ident()?.to_string().as_str() {
        stage @ ("input" | "tool_call" | "tool_result" | "answer") => {
            stages.push(stage.replace('_', "-"));
            Ok(())
        }
        _ => Err(option.error(STAGES)),
    });
    read_stage.parse2(options)?;
    let ident = &function.sig.ident;
    if stages.is_empty() {
        return Err(Error::new_spanned(ident, STAGES));
    }
    Ok(quote! {
        #[cfg_attr(not(target_family = "wasm"), allow(dead_code))]
        #function

        #[cfg(target_family = "wasm")]
        const _: () = {
            // Any plainer name could hide the function.
            use ::terret_sdk::__private::policy as __sdk;

            struct __Policy;

            impl __sdk::Guest for __Policy {
                fn stages() -> ::std::vec::Vec<::std::string::String> {
                    ::std::vec![#(#stages.into()),*]
                }

                fn check(
                    __stage: ::std::string::String,
                    __subject: ::std::string::String,
                ) -> ::core::result::Result<__sdk::HostVerdict, __sdk::HostFailure> {
                    __sdk::check(&__stage, &__subject, #ident)
                }
            }

            __sdk::bindings::export!(__Policy with_types_in __sdk::bindings);
        };
    })
}
