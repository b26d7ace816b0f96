//! `#[name(first, option = value, flag)]`.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};

use super::tokens::{self, Tokens, begins_with, begins_with_pair, group, is_punct, is_word};

/// The options that need no value.
const FLAGS: [&str; 5] = ["jitter", "keep_going", "finish_all", "or_last", "from_start"];

pub struct Attribute {
    /// The first word, or nothing if a longer path begins with that.
    pub name: String,
    /// There is at least one if there are parentheses.
    pub arguments: Vec<Argument>,
    brackets: Group,
}

pub struct Argument {
    pub option: Option<String>,
    pub value: Vec<TokenTree>,
}

impl Attribute {
    pub fn is(&self, name: &str) -> bool {
        self.name == name
    }

    pub fn is_doc(&self) -> bool {
        self.is("doc")
    }

    pub fn is_lint(&self) -> bool {
        matches!(&*self.name, "allow" | "expect" | "warn" | "deny" | "forbid")
    }

    /// Whether it belongs to another tool, as `#[tracing::instrument]` does.
    pub fn is_foreign(&self) -> bool {
        self.name.is_empty() && syn::parse2::<syn::Meta>(self.brackets.stream()).is_ok()
    }

    /// The first argument, unless that is an option.
    pub fn first(&self) -> Option<&Argument> {
        self.arguments.first().filter(|first| first.option.is_none())
    }

    /// The node or port that the first argument names.
    pub fn subject(&self) -> Option<&Ident> {
        tokens::name(self.first()?.value.first()?)
    }

    pub fn has(&self, option: &str) -> bool {
        self.arguments.iter().any(|argument| argument.option.as_deref() == Some(option))
    }
}

impl Argument {
    /// The value, completed if it is half typed.
    pub fn expression(&self) -> TokenStream {
        tokens::expression(&self.value)
    }
}

impl ToTokens for Attribute {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let brackets = &self.brackets;
        tokens.extend(quote!(# #brackets));
    }
}

/// Whether what has these attributes is part of its workflow. Conditions are settled before this
/// reading, so a `cfg` that is still there is false.
pub fn is_kept(attributes: &[Attribute]) -> bool {
    !attributes.iter().any(|attribute| attribute.is("cfg"))
}

/// The attributes that `tokens` begin with, and the rest.
pub fn read(mut tokens: &Tokens) -> (Vec<Attribute>, &Tokens) {
    let mut attributes = Vec::new();
    while begins_with(tokens, '#') {
        let is_inner = begins_with(&tokens[1..], '!');
        tokens = &tokens[1 + usize::from(is_inner)..];
        if let Some(brackets) = tokens.first().and_then(|it| group(it, Delimiter::Bracket)) {
            attributes.extend((!is_inner).then(|| attribute(brackets)));
            tokens = &tokens[1..];
        }
    }
    (attributes, tokens)
}

fn attribute(brackets: &Group) -> Attribute {
    let (name, arguments) = match &tokens::flatten(brackets.stream())[..] {
        [TokenTree::Ident(name), TokenTree::Group(list), ..] => {
            (name.to_string(), arguments(name, list))
        }
        [TokenTree::Ident(name), rest @ ..] if !begins_with(rest, ':') => {
            (name.to_string(), Vec::new())
        }
        _ => (String::new(), Vec::new()),
    };
    Attribute { name, arguments, brackets: brackets.clone() }
}

fn arguments(attribute: &Ident, list: &Group) -> Vec<Argument> {
    let list = tokens::flatten(list.stream());
    // Any other comma is within an expression, as in `size::<A, B>()`.
    let separates = |&index: &usize| {
        let rest = &list[index + 1..];
        is_punct(&list[index], ',') && (rest.len() < 2 || option(rest).is_some())
    };
    let argument = |(position, tokens): (usize, &Tokens)| {
        // A port may have the name of a flag. Only one flag can come first.
        let is_port = position == 0
            && matches!(tokens, [word] if !(attribute == "repeat" && is_word(word, "or_last")));
        match option(tokens).filter(|_| !is_port) {
            Some((name, value)) => Some(Argument { option: Some(name), value }),
            None => (position == 0).then(|| Argument { option: None, value: tokens.to_vec() }),
        }
    };
    let pieces = tokens::split_at(&list, (0..list.len()).filter(separates));
    pieces.into_iter().enumerate().filter_map(argument).collect()
}

/// The name of the option that `tokens` begin with, and its value.
fn option(tokens: &Tokens) -> Option<(String, Vec<TokenTree>)> {
    let [TokenTree::Ident(name), rest @ ..] = tokens else { return None };
    let name = name.to_string();
    if begins_with(rest, '=') && !begins_with_pair(rest, ['=', '=']) {
        return Some((name, rest[1..].to_vec()));
    }
    let is_flag = FLAGS.contains(&&*name) && (rest.is_empty() || begins_with(rest, ','));
    is_flag.then(|| (name, Vec::from_iter(quote!(true))))
}
