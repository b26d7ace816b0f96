//! The user's expressions outside bodies: the arguments of attributes, and the guards of arms.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use quote::quote;

use super::outline::{Argument, Arm, Attribute, End, Node, Parameter};
use super::scope::Scope;
use super::{bindings, reads, values};

/// Statements that hold the user's expressions.
#[derive(Default)]
pub struct Settings {
    pub statements: TokenStream,
    /// The expressions read the contexts from variables of their own. These statements mention the
    /// places again, for a function that has the inputs.
    pub context_uses: TokenStream,
}

impl Settings {
    /// The attributes of `node`, for a function that has its ports.
    pub fn of_node(scope: &Scope<'_>, node: &Node) -> Self {
        let mut settings = Self::default();
        for attribute in &node.attributes {
            for argument in attribute.arguments.iter().filter(|it| !is_literal(it)) {
                settings.add_argument(scope, node, attribute, argument);
            }
        }
        settings
    }

    /// A `match`, whose arms do nothing.
    pub fn of_match(scope: &Scope<'_>, is_by_reference: bool, source: &End, arms: &[Arm]) -> Self {
        let arms = arms.iter().map(|Arm { pattern, guard, .. }| {
            let guard = guard.iter();
            bindings::guard(quote!(#pattern #(if #guard)* => {}))
        });
        let arms = quote!({ #(#arms)* });
        let uses = |context| reads::mentions(context, &quote!(match () #arms));
        let context_uses = scope.workflow.contexts().map(uses).collect();
        let (value, and) = (values::of(scope, source), is_by_reference.then(|| quote!(&)));
        let contexts = values::declare_contexts(scope.workflow.contexts());
        // The server reports a missing arm on those tokens of the source that have the user's spans.
        let mut matched = Group::new(Delimiter::Parenthesis, quote!(__matched));
        source.name.iter().for_each(|name| matched.set_span(name.span()));
        let statements = quote!(let __matched = #and #value; #contexts match #matched #arms);
        Self { statements, context_uses }
    }

    fn add_argument(
        &mut self,
        scope: &Scope<'_>,
        node: &Node,
        attribute: &Attribute,
        argument: &Argument,
    ) {
        let option = argument.option.as_deref();
        let expression = bindings::guard(argument.expression());
        let Some(statement) = statement(node, &attribute.name, option, &expression) else { return };
        let sees_collection = matches!(
            (&*attribute.name, option),
            ("when" | "after", None) | ("each", Some("limit" | "batch"))
        );
        // Some ports mean something else here than in the body.
        let (mut variables, mut port_uses) = (quote!(), quote!());
        for port in &node.ports {
            let Some(name) = &port.name else { continue };
            let value = match node.each_port() {
                Some(each) if sees_collection && std::ptr::eq(each, port) => {
                    values::collection(scope, node, port)
                }
                _ if port.is_plain => continue,
                _ => values::any(&port.ty),
            };
            variables.extend(quote!(let #name = #value;));
            port_uses.extend(reads::mentions(port, &expression));
        }
        let is_seen = |context: &&Parameter| context.name.iter().all(|it| node.port(it).is_none());
        let contexts = scope.workflow.contexts().filter(is_seen);
        self.context_uses.extend(contexts.clone().map(|it| reads::mentions(it, &expression)));
        let contexts = values::declare_contexts(contexts);
        self.statements.extend(quote!({ #variables #contexts #statement } #port_uses));
    }
}

/// A statement for the workflow's own `timeout`, for a function that has its inputs.
pub fn workflow_timeout(scope: &Scope<'_>) -> Option<TokenStream> {
    let timeout = scope.workflow.attributes.iter().find(|attribute| attribute.is("timeout"))?;
    let limit = bindings::guard(timeout.first().filter(|limit| !is_literal(limit))?.expression());
    Some(quote!({ let _: __workflow::Duration = #limit; }))
}

/// A literal names nothing, and one such as `2s` is no Rust.
fn is_literal(argument: &Argument) -> bool {
    matches!(argument.value[..], [TokenTree::Literal(_)])
}

/// A statement that gives `expression` the type that the option takes, if it takes an expression.
fn statement(
    node: &Node,
    attribute: &str,
    option: Option<&str>,
    expression: &TokenStream,
) -> Option<TokenStream> {
    let typed = |ty| quote!(let _: __workflow::#ty = #expression;);
    let outcome = || values::outcome(node);
    let advise = |only, delay| {
        let outcome = outcome();
        quote!(__workflow::advise(&#outcome.unwrap_err(), #only, #delay);)
    };
    Some(match (attribute, option) {
        ("when", None) | ("retry", Some("jitter")) => typed(quote!(bool)),
        ("retry", None) | ("repeat", Some("max")) | ("throttle", Some("cost")) => {
            typed(quote!(u32))
        }
        ("each", Some("limit" | "batch")) => typed(quote!(usize)),
        ("timeout" | "after", None)
        | ("retry", Some("backoff" | "max_backoff" | "within"))
        | ("each", Some("linger"))
        | ("repeat", Some("every")) => typed(quote!(Duration)),
        ("throttle", None) => quote!(let _ = &#expression;),
        ("retry", Some("only")) => advise(expression, &quote!(|_| __workflow::None)),
        ("retry", Some("delay")) => advise(&quote!(|_| true), expression),
        ("repeat", Some("until")) => {
            let outcome = outcome();
            quote!(__workflow::holds(&#outcome.unwrap(), #expression);)
        }
        ("each", Some("key")) => {
            // The closure gets one reference, whether the port owns its item or borrows it.
            let port = node.each_port()?;
            let (and, item) = ((!port.is_reference()).then(|| quote!(&)), values::any(&port.ty));
            quote!(__workflow::key_of(#and #item, #expression);)
        }
        _ => return None,
    })
}
