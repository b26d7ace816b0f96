//! The procedural macro behind `workflow_runtime::workflow!`. Depend on that crate instead.
//!
//! Data moves one way: tokens, `syntax`, a checked `graph`, and the code that `expand` writes.
//! In rust-analyzer, `editor` writes a sketch in place of that code.

mod editor;
mod errors;
mod expand;
mod graph;
mod syntax;
#[cfg(test)]
mod tests;
mod text;
mod types;

use proc_macro2::TokenStream;

use editor::Host;
use syntax::{Declaration, Runtime};

/// Takes the path of the runtime crate, its features in brackets, a semicolon, and the declarations.
#[doc(hidden)]
#[proc_macro]
pub fn expand(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    compile(input.into(), Host::current()).into()
}

/// Takes the input of [`expand!`], on an item that tells which of its conditions hold.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn settle(
    input: proc_macro::TokenStream,
    question: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    syntax::settle_conditions(input.into(), question.into()).into()
}

fn compile(input: TokenStream, host: Host) -> TokenStream {
    if let Some(refused) = syntax::refuse_deep(&input) {
        return refused.into_iter().map(expand::broken).collect();
    }
    if let Some(question) = syntax::ask_conditions(&input) {
        return question;
    }
    match syntax::parse(host.worth_checking(&input)) {
        Ok((runtime, mut declarations)) => {
            graph::check_nesting(&mut declarations);
            let errors = graph::check_namesakes(&mut declarations);
            let workflows = match host {
                Host::Editor => editor::expand(&runtime, input, declarations),
                Host::Compiler => {
                    declarations.into_iter().map(|it| compile_one(&runtime, it)).collect()
                }
            };
            [workflows, errors].into_iter().collect()
        }
        Err(error) => error.into_compile_error(),
    }
}

fn compile_one(runtime: &Runtime, declaration: Declaration) -> TokenStream {
    let (workflow, mut errors) = match declaration {
        Declaration::Read(workflow, errors) => (workflow, errors),
        Declaration::Broken(broken) => return expand::broken(broken),
    };
    match graph::check(runtime, &workflow, &mut errors) {
        Some(graph) => expand::workflow(runtime, &graph),
        None => expand::fallback(runtime, &workflow, errors),
    }
}
