//! `= workflow Inner` in a durable workflow, where `Inner` has to be durable or distributed too.
//!
//! The plan and the workers use `Inner` besides the node's body, so each would report a mistake
//! in the node in its own way. So both name `Inner` through a witness, a constant that holds a
//! copy of the body. rustc drops the errors of the copy as repeats, and is silent about whatever
//! depends on a constant that has errors.

use proc_macro2::TokenStream;
use quote::quote;

use crate::expand::tokens::generated;
use crate::expand::{bodies, checks};
use crate::syntax::Workflow;

/// A constant for each nested workflow, which compiles if the workflow fits its node.
pub fn witnesses(workflow: &Workflow) -> TokenStream {
    let constants = workflow.nodes.iter().filter_map(|node| {
        let path = node.body.workflow()?;
        let (name, body) = (checks::witness(workflow, node)?, bodies::nested(workflow, node, path));
        let names = node.ports.iter().map(|port| generated(&port.ident));
        let types = node.ports.iter().map(|port| &port.ty);
        Some(quote! {
            #[allow(clippy::all, clippy::pedantic, deprecated, non_snake_case, non_upper_case_globals)]
            const #name: __wf::bool = {
                let _ = async |__link: __wf::ParentLink, #(#names: #types),*| #body;
                true
            };
        })
    });
    constants.collect()
}
