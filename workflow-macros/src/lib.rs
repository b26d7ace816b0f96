//! The procedural macro behind `workflow-runtime`.
use proc_macro::TokenStream;
/// x
/// Expands `workflow!`.
#[proc_macro]
pub fn expand(i: TokenStream) -> TokenStream {
    i
}
