//! Reports a mistake once, though a distributed workflow checks most types twice.
//!
//! Its ports are wired for a local run and again for a worker. rustc drops an error that repeats
//! another exactly, so it is enough that both checks name the same trait.

use std::cell::RefCell;
use std::collections::BTreeMap;

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

/// By their text, the items of each check and the module that holds them.
type Checks = BTreeMap<String, (Ident, TokenStream)>;

thread_local! {
    /// `Some` during [`with_shared_checks`], which spares every check a parameter.
    static SHARED: RefCell<Option<Checks>> = const { RefCell::new(None) };
}

/// What `expand` gives, with a module for each distinct check in it.
pub fn with_shared_checks(
    runtime: &TokenStream,
    expand: impl FnOnce() -> TokenStream,
) -> TokenStream {
    SHARED.set(Some(Checks::new()));
    let expanded = expand();
    let (modules, items): (Vec<_>, Vec<_>) =
        SHARED.take().unwrap_or_default().into_values().unzip();
    quote!(#expanded #(mod #modules { use #runtime::__private as __wf; #items })*)
}

/// Statements that bring the trait `name` into scope. `items` declares it with a visibility.
pub fn declare(name: &TokenStream, items: impl FnOnce(TokenStream) -> TokenStream) -> TokenStream {
    SHARED.with_borrow_mut(|shared| {
        let Some(checks) = shared else { return items(quote!()) };
        let items = items(quote!(pub));
        let next = format_ident!("__check{}", checks.len());
        let (module, _) = checks.entry(items.to_string()).or_insert((next, items));
        quote!(use #module::#name;)
    })
}
