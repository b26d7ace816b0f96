//! What stands in an attribute's parentheses.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, Expr, Ident, LitInt, Meta, MetaList, Token};

use super::{Durable, Duration, Each, Policy, Repeat, Retry, Throttle};
use crate::errors::{error_at, error_on, suggest};
use crate::syntax::fragments::regroup_expressions;
use crate::text;

pub fn none(attribute: &Attribute) -> syn::Result<()> {
    let name = text::compact(attribute.path());
    let error = |_| {
        error_on(attribute, format!("`{name}` takes no arguments"), format!("write `#[{name}]`"))
    };
    attribute.meta.require_path_only().map(drop).map_err(error)
}

pub fn when(attribute: &Attribute) -> syn::Result<TokenStream> {
    parse(attribute, "a condition", "when(count > 0)", |input| {
        Ok(input.parse::<Expr>()?.into_token_stream())
    })
}

pub fn timeout(attribute: &Attribute) -> syn::Result<Duration> {
    parse(attribute, "a duration", "timeout(2s)", |input| {
        let limit = Duration::read(&input.parse()?)?;
        match from_start(input)? {
            None => Ok(limit),
            Some(word) => Err(error_on(
                word,
                "a node's `timeout` is a limit for each attempt, so it takes no `from_start`",
                "put it on the workflow's `timeout`, or limit all attempts with `retry(…, within = …)`",
            )),
        }
    })
}

/// The limit, and whether it counts `from_start`.
pub fn workflow_timeout(attribute: &Attribute) -> syn::Result<(Duration, bool)> {
    parse(attribute, "a duration", "timeout(2s)", |input| {
        Ok((Duration::read(&input.parse()?)?, from_start(input)?.is_some()))
    })
}

fn from_start(input: ParseStream<'_>) -> syn::Result<Option<Ident>> {
    if !input.peek2(Ident) {
        return Ok(None);
    }
    Ok(Options::parse(input, "timeout", &["from_start"])?.flag("from_start")?.cloned())
}

pub fn policy(attribute: &Attribute) -> syn::Result<Policy> {
    const NAMES: [&str; 5] = ["continue", "skip", "ignore", "fail_fast", "drain"];
    const POLICIES: [Policy; 5] =
        [Policy::Continue, Policy::Skip, Policy::Ignore, Policy::FailFast, Policy::Drain];
    parse(attribute, "a policy", "on_failure(fail_fast)", |input| {
        let word = input.call(Ident::parse_any)?;
        let name = word.to_string();
        let unknown = || {
            error_on(&word, format!("unknown policy `{name}`"), suggest(&name, "policies", &NAMES))
        };
        Ok(POLICIES[NAMES.iter().position(|known| *known == name).ok_or_else(unknown)?])
    })
}

pub fn retry(attribute: &Attribute) -> syn::Result<Retry> {
    parse(attribute, "the number of retries", "retry(3)", |input| {
        let retries: Expr = input.parse()?;
        if matches!(retries, Expr::Assign(_)) {
            return Err(error_on(
                retries,
                "`retry` begins with the number of retries",
                "write `#[retry(3, …)]`",
            ));
        }
        let known = ["backoff", "max_backoff", "jitter", "within", "only", "delay"];
        let options = Options::parse(input, "retry", &known)?;
        let duration = |name| options.value(name)?.map(Duration::read).transpose();
        let jitter = options.find("jitter").map(|(name, value)| match value {
            Some(value) => value.to_token_stream(),
            None => quote_spanned!(name.span()=> true),
        });
        Ok(Retry {
            retries: retries.into_token_stream(),
            backoff: duration("backoff")?,
            max_backoff: duration("max_backoff")?,
            within: duration("within")?,
            jitter,
            only: options.value("only")?.map(Expr::to_token_stream),
            delay: options.value("delay")?.map(Expr::to_token_stream),
        })
    })
}

pub fn each(attribute: &Attribute) -> syn::Result<Each> {
    parse(attribute, "the port that takes the items", "each(file)", |input| {
        let port = input.parse()?;
        if input.peek(Token![=]) {
            return Err(error_on(
                port,
                "`each` begins with the port that takes the items",
                "write `#[each(file, …)]`",
            ));
        }
        let options = Options::parse(
            input,
            "each",
            &["limit", "key", "batch", "linger", "keep_going", "finish_all"],
        )?;
        options.exclude("key", "batch", "a key names one item; remove one of the two")?;
        let repair = "keep `keep_going` for a `Vec` of `Result`s, or `finish_all` to fail the node";
        options.exclude("keep_going", "finish_all", repair)?;
        let limit = options.value("limit")?.map(Expr::to_token_stream);
        let number = limit.clone().and_then(|limit| syn::parse2::<LitInt>(limit).ok());
        if let Some(zero) = number.filter(|number| number.base10_digits() == "0") {
            return Err(error_on(
                zero,
                "with `limit = 0` no item could ever run",
                "make the limit at least 1",
            ));
        }
        if let Some((word, _)) = options.find("linger").filter(|_| options.find("batch").is_none())
        {
            let fault = "`linger` is how long a batch waits for more items, so it needs `batch`";
            return Err(error_on(word, fault, "add `batch = 500`, or remove `linger`"));
        }
        Ok(Each {
            linger: options.value("linger")?.map(Duration::read).transpose()?,
            port,
            limit,
            key: options.value("key")?.map(Expr::to_token_stream),
            batch: options.value("batch")?.map(Expr::to_token_stream),
            keeps_going: options.flag("keep_going")?.is_some(),
            finishes_all: options.flag("finish_all")?.is_some(),
        })
    })
}

pub fn after(attribute: &Attribute) -> syn::Result<Duration> {
    parse(attribute, "a duration", "after(24h)", |input| Duration::read(&input.parse()?))
}

pub fn withdraw_on(attribute: &Attribute) -> syn::Result<Ident> {
    parse(attribute, "the name of a node", "withdraw_on(upload)", |input| input.parse())
}

/// The step in `#[undo(step)]` and its like, which may go without one.
pub fn step(attribute: &Attribute) -> syn::Result<Option<Ident>> {
    let example = format!("{}(charge)", text::compact(attribute.path()));
    let named = || parse(attribute, "the name of a step", &example, |input| input.parse());
    attribute.meta.require_path_only().is_err().then(named).transpose()
}

pub fn throttle(attribute: &Attribute) -> syn::Result<Throttle> {
    parse(attribute, "a `Throttle`", "throttle(app.model)", |input| {
        let throttle: Expr = input.parse()?;
        if matches!(throttle, Expr::Assign(_) | Expr::Lit(_)) {
            let repair = "keep a `Throttle::new().concurrency(8)` in a context, and write \
                          `#[throttle(app.model)]`";
            return Err(error_on(throttle, "`throttle` begins with a `Throttle`", repair));
        }
        let options = Options::parse(input, "throttle", &["cost"])?;
        let cost = options.value("cost")?.map(Expr::to_token_stream);
        Ok(Throttle { throttle: throttle.into_token_stream(), cost })
    })
}

pub fn repeat(attribute: &Attribute) -> syn::Result<Repeat> {
    if let Meta::Path(_) = attribute.meta {
        return Ok(Repeat::default());
    }
    let example = "repeat(draft, until = |draft| draft.is_good, max = 5)";
    parse(attribute, "`until` or `max`", example, |input| {
        if let Ok(count) = input.fork().parse::<LitInt>() {
            let repair = format!("write `max = {count}`");
            return Err(error_on(count, "`repeat` begins with a port or an option", repair));
        }
        let is_port = |word: Ident| word != "or_last" && !input.peek2(Token![=]);
        let port = input.fork().parse().is_ok_and(is_port).then(|| input.parse()).transpose()?;
        let read = if port.is_some() { Options::parse } else { Options::parse_list };
        let options = read(input, "repeat", &["until", "max", "every", "or_last"])?;
        let (max, or_last) = (options.value("max")?, options.flag("or_last")?);
        if let (None, Some(word)) = (max, or_last) {
            let repair = "add `max = …`, or remove `or_last`";
            return Err(error_on(word, "without `max` there is no last round", repair));
        }
        Ok(Repeat {
            port,
            until: options.value("until")?.map(Expr::to_token_stream),
            max: max.map(Expr::to_token_stream),
            every: options.value("every")?.map(Duration::read).transpose()?,
            or_last: or_last.is_some(),
        })
    })
}

pub fn durable(attribute: &Attribute) -> syn::Result<Durable> {
    let name = text::compact(attribute.path());
    let mut durable = Durable { name: None, version: 1, is_distributed: name == "distributed" };
    if !matches!(attribute.meta, Meta::Path(_)) {
        parse(attribute, "a name or a version", &format!("{name}(version = 2)"), |input| {
            let options = Options::parse_list(input, &name, &["name", "version"])?;
            durable.name = options.literal("name", "a string", "\"orders\"", Some)?;
            let number = |version: LitInt| version.base10_parse().ok();
            let version =
                options.literal("version", "a whole number of 32 bits, from 0 up", "2", number)?;
            durable.version = version.unwrap_or(1);
            Ok(())
        })?;
    }
    Ok(durable)
}

/// Runs `parser` over the arguments, which must be there.
fn parse<T>(
    attribute: &Attribute,
    needs: &str,
    example: &str,
    parser: impl FnOnce(ParseStream<'_>) -> syn::Result<T>,
) -> syn::Result<T> {
    let (name, repair) = (text::compact(attribute.path()), format!("write it like `#[{example}]`"));
    let list = attribute.meta.require_list().ok().filter(|list| !list.tokens.is_empty());
    let list =
        list.ok_or_else(|| error_on(attribute, format!("`{name}` needs {needs}"), &repair))?;
    let tokens = regroup_expressions(list.tokens.clone());
    MetaList { tokens, ..list.clone() }.parse_args_with(|input: ParseStream<'_>| {
        let value = parser(input)?;
        input.parse::<Option<Token![,]>>()?;
        let rest: TokenStream = input.parse()?;
        let too_many = || error_on(&rest, format!("`{name}` takes only {needs}"), repair);
        if rest.is_empty() { Ok(value) } else { Err(too_many()) }
    })
}

/// A list of `name` and `name = value`.
struct Options(Vec<(Ident, Option<Expr>)>);

impl Options {
    /// Reads the list that may follow a first argument.
    fn parse(input: ParseStream<'_>, attribute: &str, known: &[&str]) -> syn::Result<Self> {
        if !input.is_empty() {
            input.parse::<Token![,]>()?;
        }
        Self::parse_list(input, attribute, known)
    }

    fn parse_list(input: ParseStream<'_>, attribute: &str, known: &[&str]) -> syn::Result<Self> {
        let mut options = Self(Vec::new());
        while !input.is_empty() {
            let ident = input.call(Ident::parse_any).map_err(|error| {
                error_at(error.span(), "expected an option", suggest("", "options", known))
            })?;
            let name = ident.to_string();
            if !known.contains(&&*name) {
                let fault = format!("`{attribute}` has no option `{name}`");
                return Err(error_on(ident, fault, suggest(&name, "options", known)));
            }
            if options.find(&name).is_some() {
                return Err(error_on(ident, format!("`{name}` is given twice"), "keep one"));
            }
            if !input.is_empty() && !input.peek(Token![=]) && !input.peek(Token![,]) {
                let fault = format!("expected `=` or `,` after `{name}`");
                return Err(error_at(input.span(), fault, format!("write `{name} = …`")));
            }
            let value = input.parse::<Option<Token![=]>>()?.map(|_| input.parse()).transpose()?;
            options.0.push((ident, value));
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(options)
    }

    fn find(&self, name: &str) -> Option<&(Ident, Option<Expr>)> {
        self.0.iter().find(|(ident, _)| ident == name)
    }

    fn value(&self, name: &str) -> syn::Result<Option<&Expr>> {
        let Some((ident, value)) = self.find(name) else { return Ok(None) };
        let missing =
            || error_on(ident, format!("`{name}` needs a value"), format!("write `{name} = …`"));
        value.as_ref().ok_or_else(missing).map(Some)
    }

    /// Refuses two options that cannot stand together.
    fn exclude(&self, one: &str, other: &str, repair: &str) -> syn::Result<()> {
        let Some((ident, _)) = self.find(one).and(self.find(other)) else { return Ok(()) };
        Err(error_on(ident, format!("`{other}` cannot stand beside `{one}`"), repair))
    }

    /// An option that is only there, or not.
    fn flag(&self, name: &str) -> syn::Result<Option<&Ident>> {
        match self.find(name) {
            Some((_, Some(value))) => Err(error_on(
                value,
                format!("`{name}` takes no value"),
                "write it alone, or leave it out",
            )),
            found => Ok(found.map(|(ident, _)| ident)),
        }
    }

    /// An option that takes `what`, as a literal that `read` accepts.
    fn literal<L: Parse, T>(
        &self,
        name: &str,
        what: &str,
        example: &str,
        read: impl FnOnce(L) -> Option<T>,
    ) -> syn::Result<Option<T>> {
        let Some(value) = self.value(name)? else { return Ok(None) };
        let repair = format!("write a literal, as in `{name} = {example}`");
        let read = L::parse.parse2(value.to_token_stream()).ok().and_then(read);
        read.map(Some).ok_or_else(|| error_on(value, format!("`{name}` takes {what}"), repair))
    }
}
