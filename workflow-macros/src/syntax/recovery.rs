//! Going on after a syntax error.

use proc_macro2::TokenTree;
use syn::parse::ParseStream;
use syn::parse::discouraged::Speculative;
use syn::{Attribute, Ident, Token, Visibility, token};

use super::signature::parse_braces;
use super::{Broken, keyword};
use crate::errors::{error_at, nearest};

/// The error for what begins neither a node nor an edge.
pub fn unexpected_item(input: ParseStream<'_>) -> syn::Error {
    let found =
        input.fork().parse::<TokenTree>().map(|token| token.to_string()).unwrap_or_default();
    let likely = nearest(&found, ["node", "edge", "signal"]).filter(|nearest| nearest.is_likely);
    let repair = match &*found {
        "async" | "fn" => "write `node name(…)`: the body of a node is async already".to_owned(),
        "pub" => "remove `pub`: nodes are private to their workflow".to_owned(),
        "match" => "begin the line with `edge`".to_owned(),
        "return" => "write `edge name -> return;`".to_owned(),
        "," => "remove the comma".to_owned(),
        "let" | "use" | "const" | "static" | "struct" | "enum" | "type" | "workflow" => {
            "a workflow holds only nodes and edges; move this out of it".to_owned()
        }
        _ if begins_chain(input) => "begin the line with `edge`".to_owned(),
        _ => likely.map_or_else(
            || "write `node name(port: Type) -> Output { … }` or `edge a -> b;`".to_owned(),
            |nearest| format!("did you mean `{}`?", nearest.name),
        ),
    };
    error_at(input.span(), "expected `node` or `edge`", repair)
}

/// Whether an edge follows, without its keyword.
pub fn begins_chain(input: ParseStream<'_>) -> bool {
    input.peek(token::Bracket)
        || input.peek2(Token![->])
        || input.peek2(Token![=>])
        || input.peek2(Token![~])
        || input.peek2(Token![.])
}

/// Passes over an item that did not parse.
pub fn skip_item(input: ParseStream<'_>) {
    skip_attributes_and_visibility(input);
    let _ = input.parse::<Token![async]>();
    while parse_braces(input).is_none() {
        let is_over = input.parse::<Token![;]>().is_ok() || input.parse::<TokenTree>().is_err();
        let next_begins = input.peek(Token![#])
            || (input.peek(keyword::node)
                || input.peek(keyword::signal)
                || input.peek(keyword::edge))
                && input.peek2(Ident)
            || input.peek(keyword::edge) && input.peek2(Token![match]);
        if is_over || next_begins {
            return;
        }
    }
}

fn skip_attributes_and_visibility(input: ParseStream<'_>) -> Visibility {
    let attempt = input.fork();
    let visibility = attempt.call(Attribute::parse_outer).and_then(|_| attempt.parse());
    visibility.inspect(|_| input.advance_to(&attempt)).unwrap_or(Visibility::Inherited)
}

/// Skips to the next workflow, and keeps what callers need of the broken one.
pub fn salvage(input: ParseStream<'_>, error: syn::Error) -> Broken {
    let mut conditions = input.fork().call(Attribute::parse_outer).unwrap_or_default();
    conditions.retain(|attribute| attribute.path().is_ident("cfg"));
    let visibility = skip_attributes_and_visibility(input);
    let _ = input.parse::<Token![async]>();
    let lacks_keyword = input.peek2(token::Paren) || input.peek2(token::Brace);
    if !lacks_keyword || input.peek(keyword::workflow) || !input.peek(Ident) {
        let _ = input.parse::<TokenTree>();
    }
    let name = input.parse().ok();
    let generics = Box::new(input.fork().parse().unwrap_or_default());

    loop {
        let ahead = input.fork();
        skip_attributes_and_visibility(&ahead);
        if input.is_empty() || ahead.peek(keyword::workflow) && ahead.peek2(Ident) {
            return Broken { error, conditions, visibility, name, generics };
        }
        let _ = input.parse::<TokenTree>();
    }
}
