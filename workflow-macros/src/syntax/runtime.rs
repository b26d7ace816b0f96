//! What the runtime's `workflow!` says about its own crate: `$crate [tokio durable];`.
//!
//! The macro cannot ask its own features. Cargo builds a macro once, so a build dependency on the
//! runtime would turn on features that the program's runtime lacks.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream};
use syn::{Ident, Token, bracketed};

/// The runtime crate that generated code calls. As tokens, it is the crate's path.
pub struct Runtime {
    path: TokenTree,
    features: Vec<Ident>,
}

impl Runtime {
    pub fn has_feature(&self, name: &str) -> bool {
        self.features.iter().any(|feature| feature == name)
    }
}

impl Parse for Runtime {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let mut runtime = Self { path: input.parse()?, features: Vec::new() };
        let list;
        bracketed!(list in input);
        while !list.is_empty() {
            runtime.features.push(list.parse()?);
        }
        input.parse::<Token![;]>()?;
        Ok(runtime)
    }
}

impl ToTokens for Runtime {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.path.to_tokens(tokens);
    }
}
