//! Where the values and failures lie on a worker: in the request's `__ports`, and in `__contexts`.
//!
//! Each port decodes its own copy of its source, so no whole value is cloned.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::{Index, Lifetime, Type, parse_quote};

use super::codecs;
use crate::expand::ports::{self, FailureSupply, Port, Supply};
use crate::expand::tokens::{at, option};
use crate::expand::{arms, checks, naming};
use crate::graph::{Edge, Graph, Source};
use crate::syntax::{Marker, Parameter};
use crate::{text, types};

/// What a request is for. The two differ only for a node with `each`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    Node,
    Item,
}

/// Statements that bind `name` to the port that `edge` feeds.
pub fn bind_port(
    graph: &Graph<'_>,
    edge: &Edge<'_>,
    subject: Subject,
    name: &Ident,
) -> TokenStream {
    let (statements, port) = receive(graph, edge, subject);
    let port = port.required();
    quote!(#statements let #name = #port;)
}

/// The body of the function that gives the workflow's output.
pub fn output(graph: &Graph<'_>) -> TokenStream {
    let Some(edge) = graph.output else { return quote!(__wf::Ok(())) };
    let port = bind_port(graph, &graph.edges[edge], Subject::Node, &format_ident!("__output"));
    quote!(#port __wf::Ok(__output))
}

/// Statements that decode what `edge` and its alternatives bring, and the port that is made of it.
pub fn receive(graph: &Graph<'_>, edge: &Edge<'_>, subject: Subject) -> (TokenStream, Port) {
    let is_one_item = subject == Subject::Item && graph.carries_items(edge);
    let edges = graph.alternatives(edge).iter().take(if is_one_item { 1 } else { usize::MAX });
    let (mut statements, contents): (TokenStream, Vec<_>) =
        edges.map(|edge| content(graph, edge, subject)).unzip();
    let content = ports::merge(contents);
    let failure = edge.reading.error.and(graph.port(edge.target)).map(|port| {
        let name = match edge.target.node().map(|node| &graph.nodes[node]) {
            Some(part) if part.source.is_some() => format!("{}.{}", part.syntax.name, port.name),
            _ => port.name.clone(),
        };
        let decoded = format_ident!("__failure{}", edge.number);
        statements.extend(quote!(let #decoded = __ports.failure(#name)?;));
        if graph.carries_undone_item(edge) {
            return FailureSupply { lookup: quote!(&#decoded), failure: quote!(__found.error()) };
        }
        let and = graph.lent_error(edge).map(|_| quote!(&));
        FailureSupply { lookup: quote!(#and #decoded), failure: quote!(__found) }
    });
    statements.extend(quote!(let mut __cell = #content;));
    (statements, ports::assemble(graph, edge, quote!(__cell), failure))
}

/// Statements that bind an input under its own name, as an attribute's expression sees it.
pub fn bind_input(graph: &Graph<'_>, input: usize) -> TokenStream {
    let (name, decoded) = (&graph.inputs[input].syntax.ident, format_ident!("__input{input}"));
    let decode = decode(graph, Source::Input(input), &decoded);
    let read = graph
        .is_owned_context(Source::Input(input))
        .then(|| quote!(let #name = (&__wf::probe_of(#name)).read_context(#name);));
    quote! {
        #decode
        let #name = __wf::take(&mut #decoded);
        #read
    }
}

/// The numbers of the inputs that are contexts, in the order of `__contexts`.
pub fn contexts<'g>(graph: &'g Graph<'_>) -> impl Iterator<Item = usize> + 'g {
    (0..graph.inputs.len()).filter(|&input| graph.is_context(input))
}

/// The type of `__contexts`: a tuple with a reference to each context, for this `lifetime`.
pub fn contexts_type(graph: &Graph<'_>, lifetime: &str) -> TokenStream {
    let references = contexts(graph).map(|input| {
        let ty = &graph.inputs[input].syntax.ty;
        let reference = if graph.is_reference(input) { ty.clone() } else { parse_quote!(&#ty) };
        with_lifetime(&reference, lifetime)
    });
    quote!((#(#references,)*))
}

/// A copy with this `lifetime` for each that is elided.
pub fn with_lifetime(ty: &Type, lifetime: &str) -> Type {
    types::name_lifetimes(ty, |span| Lifetime::new(lifetime, at(span)))
}

/// Whether the items of an `each` get this field without the rest of its value.
pub fn is_sent_apart(graph: &Graph<'_>, edge: &Edge<'_>) -> bool {
    let has_items = edge.target.node().is_some_and(|node| graph.nodes[node].each_port().is_some());
    has_items && !edge.fields.is_empty() && !graph.carries_items(edge) && is_sent(graph, edge)
}

/// Whether the edge's value comes with a request, and not from the worker.
pub fn is_sent(graph: &Graph<'_>, edge: &Edge<'_>) -> bool {
    match edge.source {
        Source::Input(input) => !graph.is_context(input),
        Source::Node(_) => true,
        Source::Run | Source::Stream(..) => false,
    }
}

/// The variable for the edge's decoded value, which the port may borrow.
pub fn variable(edge: &Edge<'_>) -> Ident {
    format_ident!("__decoded{}", edge.number)
}

/// Statements that bind `variable` to an `Option` of the source's value. A context is always a
/// reference, even if it is declared without `&`.
pub fn decode(graph: &Graph<'_>, source: Source, variable: &Ident) -> TokenStream {
    let name = graph.source_name(source);
    match source {
        Source::Run | Source::Stream(..) => TokenStream::new(),
        Source::Node(node) => {
            let form = codecs::form(graph, node);
            quote!(let mut #variable = __ports.value(#name, &#form)?;)
        }
        Source::Input(input) => {
            if let Some(position) = contexts(graph).position(|context| context == input) {
                let position = Index::from(position);
                return quote!(let mut #variable = __wf::Some(__contexts.#position););
            }
            let (codec, ty) =
                (codecs::of_input(graph, input), types::pointee(&graph.inputs[input].syntax.ty));
            let lend = graph.is_reference(input).then(|| {
                quote!(let mut #variable = #variable.as_ref().map(__remote::Borrow::<#ty>::borrow);)
            });
            quote!(let mut #variable = __ports.sent(#name, &#codec())?; #lend)
        }
    }
}

/// Statements that decode the edge's value, and an `Option` of the content of the port's cell.
fn content(graph: &Graph<'_>, edge: &Edge<'_>, subject: Subject) -> (TokenStream, TokenStream) {
    let (decoded, is_borrowed) = (variable(edge), edge.reading.borrows.is_some());
    let mapped = |by_reference: bool, content: TokenStream| {
        let and = by_reference.then(|| quote!(&));
        quote!(match #and #decoded { __wf::Some(__value) => __wf::Some(#content), __wf::None => __wf::None })
    };
    if subject == Subject::Item && graph.carries_items(edge) {
        let (port, codec) =
            (graph.target_text(edge.target), checks::item_codec(graph, edge).expression());
        let item = match edge.reading.borrows {
            Some(pointee) => quote!(__remote::Borrow::<#pointee>::borrow(__value)),
            None => quote!(__value),
        };
        return (quote!(let #decoded = __ports.item(#port, &#codec)?;), mapped(is_borrowed, item));
    }
    if subject == Subject::Item && is_sent_apart(graph, edge) {
        let (name, codec) =
            (graph.source_text(edge), checks::field_codec(graph, edge).expression());
        let field = ports::checked(graph, edge, &quote!(__value));
        return (quote!(let #decoded = __ports.sent(#name, &#codec)?;), mapped(is_borrowed, field));
    }

    if edge.source == Source::Run {
        let given = match graph.port(edge.target) {
            Some(port) if port.is(Marker::Attempt) => quote!(__call.attempt_port()),
            Some(Parameter { key_of: Some(step), .. }) => {
                let has_its_items =
                    edge.target.node().and_then(|it| graph.undone_each(it)).is_some();
                let step = text::name(step);
                quote!(__call.step_key(#step, #has_its_items))
            }
            _ => quote!(__call.idempotency_key()),
        };
        return (TokenStream::new(), option(Some(ports::checked(graph, edge, &given))));
    }
    if let Some(choice) = graph.bound_by(edge) {
        return binding(graph, choice, edge);
    }

    if let Some(step) = edge.source_node().filter(|_| graph.carries_undone_item(edge)) {
        // The request has the value of one item under the name of the step.
        let (name, codec) = (graph.source_name(edge.source), codecs::of_node(graph, step));
        let ty = naming::spelt_body_value(graph.syntax, graph.nodes[step].syntax);
        let supply =
            Supply { value: if is_borrowed { quote!((*__value)) } else { quote!(__value) }, ty };
        let content = ports::convert(graph, edge, &supply, |part| own(graph, edge, &supply, part));
        return (
            quote!(let #decoded = __ports.value(#name, &#codec().whole())?;),
            mapped(is_borrowed, content),
        );
    }

    let is_reference = graph.is_owned_context(edge.source)
        || ports::borrowed_input(edge).is_some_and(|input| graph.is_lent_as_is(input));
    let value = if is_borrowed || is_reference { quote!((*__value)) } else { quote!(__value) };
    let spelt = edge
        .source_node()
        .and_then(|node| naming::spelt_value(graph.syntax, graph.nodes[node].syntax));
    let supply = match edge.source {
        Source::Input(input) if is_borrowed => Supply::lent_input(graph, input, &quote!(__value)),
        Source::Input(input) => Supply { value, ty: Some(&graph.inputs[input].syntax.ty) },
        Source::Node(_) | Source::Run | Source::Stream(..) => Supply { value, ty: spelt.as_ref() },
    };
    let content = ports::convert(graph, edge, &supply, |part| own(graph, edge, &supply, part));
    (decode(graph, edge.source, &decoded), mapped(is_borrowed && !is_reference, content))
}

/// Moves the `part` that `edge` carries, or clones it where a move cannot work.
fn own(graph: &Graph<'_>, edge: &Edge<'_>, supply: &Supply<'_>, part: TokenStream) -> TokenStream {
    let cloner = match checks::context_cloner(graph, edge) {
        Some(check) => check.of(&quote!(&#part)),
        None if edge.is_move || edge.fields.is_empty() => return part,
        // A local run clones the field too, and a type with `Drop` gives up no field.
        None => supply.cloner(graph, edge),
    };
    quote!({ let __clone = #cloner; __clone(&#part) })
}

/// Statements that decode the source of a match into `variable`, and an `Option` of what the
/// `match` is on.
pub fn matched(graph: &Graph<'_>, choice: usize, variable: &Ident) -> (TokenStream, TokenStream) {
    let (edge, syntax) = (graph.edge_to(choice, 0), graph.matches[choice].syntax);
    let is_lent = syntax.is_by_reference;
    let is_reference = graph.is_owned_context(edge.source)
        || is_lent && matches!(edge.source, Source::Input(input) if graph.is_reference(input));
    let value = if is_lent || is_reference { quote!((*__value)) } else { quote!(__value) };
    let supply = Supply { value, ty: None };
    let scrutinee = arms::scrutinee(graph, choice, &supply, |part| own(graph, edge, &supply, part));
    let and = (is_lent && !is_reference).then(|| quote!(&));
    (
        decode(graph, edge.source, variable),
        quote!(match #and #variable { __wf::Some(__value) => __wf::Some(#scrutinee), __wf::None => __wf::None }),
    )
}

/// [`content`] for a binding. The source is matched again, by the arm that was chosen.
fn binding(graph: &Graph<'_>, choice: usize, edge: &Edge<'_>) -> (TokenStream, TokenStream) {
    let (statements, matched) = matched(graph, choice, &variable(edge));
    let arms = arms::arms(graph, choice).filter(|arm| arm.feeds(edge));
    let body = |arm: arms::ArmOf<'_, '_>| option(Some(arm.content(edge, true)));
    let chosen =
        arms::chosen(arms, false, body, &quote!(return __wf::Err(__remote::misfit(&__chooser))));
    let content = quote!(match #matched {
        __wf::Some(__matched) => { let mut __chooser = __ports.chooser(#choice)?; #chosen }
        __wf::None => __wf::None,
    });
    (statements, content)
}
