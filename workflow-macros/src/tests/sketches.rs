//! What an editor gets. `editor-tests` asks the real one; these checks need no server.

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{ImplItem, ItemImpl, Visibility};

use super::{expand, valid_programs};
use crate::{Host, compile, text, types};

pub fn sketch(declarations: TokenStream) -> TokenStream {
    compile(quote!(runtime [tokio durable journal]; #declarations), Host::Editor)
}

/// The public functions and constants of the type `W`, each with its number of parameters.
fn members(expansion: TokenStream) -> BTreeSet<(String, usize)> {
    struct Members(BTreeSet<(String, usize)>);

    impl VisitMut for Members {
        fn visit_item_impl_mut(&mut self, block: &mut ItemImpl) {
            let items =
                block.items.iter().filter(|_| types::arguments_of("W", &block.self_ty).is_some());
            let members = items.filter_map(|item| match item {
                ImplItem::Fn(it) => Some((&it.vis, text::name(&it.sig.ident), it.sig.inputs.len())),
                ImplItem::Const(it) => Some((&it.vis, text::name(&it.ident), 0)),
                _ => None,
            });
            let public =
                members.filter(|(visibility, ..)| matches!(visibility, Visibility::Public(_)));
            self.0.extend(public.map(|(_, name, parameters)| (name, parameters)));
            visit_mut::visit_item_impl_mut(self, block);
        }
    }

    let mut members = Members(BTreeSet::new());
    members.visit_file_mut(&mut syn::parse2(expansion).unwrap());
    members.0
}

#[test]
fn a_sketch_has_the_members_of_the_real_type_but_for_the_hidden_ones() {
    let (testable, signal) = (quote!(#[testable]), quote!(signal s: u8;));
    for (attributes, signal) in [
        (quote!(), None),
        (quote!(#testable), None),
        (quote!(#[durable]), None),
        (quote!(#[durable] #testable), Some(&signal)),
        (quote!(#[distributed] #testable), None),
        (quote!(#[distributed]), Some(&signal)),
    ] {
        let program = quote!(#attributes pub workflow W(#[context] a: u8, id: u8) { #signal });
        let mut real = members(expand(program.clone()));
        real.retain(|(name, _)| !name.starts_with("__"));
        assert!(real.len() > 2, "{real:?}");
        assert_eq!(members(sketch(program)), real, "with {attributes}");
    }
}

#[test]
fn valid_programs_have_valid_sketches() {
    for program in valid_programs() {
        let sketch = sketch(program);
        assert!(!sketch.to_string().contains("compile_error"), "{sketch}");
        syn::parse2::<syn::File>(sketch.clone())
            .unwrap_or_else(|error| panic!("{error}: {sketch}"));
    }
}

#[test]
fn a_sketch_keeps_all_bodies_and_ends_with_the_compilers_errors() {
    let items = quote!(node a() { first_body() } node b(x) { second_body() } edge a -> ; node c() { third_body() });
    for program in [quote!(workflow W() { #items }), quote!(workflow W(x) { #items })] {
        let [sketch, real] = [sketch, expand].map(|expand| expand(program.clone()).to_string());
        let (code, _) = sketch.split_once("compile_error").unwrap();
        for body in ["first_body", "second_body", "third_body"] {
            assert!(code.contains(body), "no `{body}` in {sketch}");
        }
        assert_eq!(sketch.matches("compile_error").count(), real.matches("compile_error").count());
    }
}

#[test]
fn the_editor_is_known_by_the_name_of_its_program_and_not_of_its_folder() {
    let hosts = [
        ("/rust/libexec/rust-analyzer-proc-macro-srv", Host::Editor),
        ("/nix/libexec/.rust-analyzer-proc-macro-srv-wrapped", Host::Editor),
        ("rust-analyzer-proc-macro-srv.exe", Host::Editor),
        ("/bin/rust-analyzer", Host::Editor),
        ("/rust-analyzer/bin/rustc", Host::Compiler),
        ("clippy-driver.exe", Host::Compiler),
        ("", Host::Compiler),
    ];
    for (program, host) in hosts {
        assert_eq!(Host::of(program.as_ref()), host, "for {program}");
    }
}

#[test]
fn the_compiler_gets_nothing_that_is_meant_for_an_editor() {
    let broken = [quote!(workflow W(x) { node a() {} }), quote!(workflow W() { node a(x) {} })];
    for program in valid_programs().into_iter().chain(broken) {
        let expanded = expand(program).to_string();
        assert!(
            !expanded.contains("rust_analyzer") && !expanded.contains("__workflow"),
            "{expanded}"
        );
    }
}

#[test]
fn deep_nesting_is_refused_in_a_signature_and_left_alone_in_a_body() {
    let errors = |program: String| {
        sketch(program.parse().unwrap()).to_string().matches("compile_error").count()
    };
    let nested = |depth, open: &str, close: &str| {
        format!("{}mut T{}", open.repeat(depth), close.repeat(depth))
    };
    assert_ne!(
        errors(format!("workflow W<T>() {{ node a(x: {}) {{}} }}", nested(5000, "Vec<", ">"))),
        0
    );
    assert_eq!(
        errors(format!("workflow W<T>() {{ node a() {{ {} }} }}", nested(1000, "(", ")"))),
        0
    );
}
