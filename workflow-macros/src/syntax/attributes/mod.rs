//! The attributes of workflows and nodes.

mod arguments;
mod outer;

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, Ident, Lit, LitStr, Meta, parse_quote};

pub(super) use self::arguments::step;
pub(super) use self::outer::parse_attributes;
use super::screening::check_expression;
use super::{Duration, Marker};
use crate::errors::{Errors, error_on, list, suggest};
use crate::text;

const OF_WORKFLOWS: [&str; 5] = ["on_failure", "timeout", "durable", "distributed", "testable"];
const OF_NODES: [&str; 15] = [
    "when",
    "on_failure",
    "retry",
    "timeout",
    "each",
    "spawn",
    "blocking",
    "catch_panic",
    "finally",
    "after",
    "repeat",
    "throttle",
    "withdraw_on",
    "undo",
    "commit",
];

const OF_SIGNALS: [&str; 4] = ["timeout", "when", "withdraw_on", "on_failure"];

pub(super) const OF_INPUTS: [(&str, Marker); 1] = [("context", Marker::Context)];
pub(super) const OF_PORTS: [(&str, Marker); 4] = [
    ("value", Marker::Value),
    ("idempotency_key", Marker::IdempotencyKey),
    ("attempt", Marker::Attempt),
    ("emit", Marker::Emit),
];

/// What an attribute says, and where its name stands.
pub struct Setting<T = ()> {
    pub value: T,
    pub span: Span,
}

#[derive(Default)]
pub struct WorkflowAttributes {
    pub docs: Vec<Attribute>,
    /// `cfg` and lints, which cover everything that is generated.
    pub scoped: Vec<Attribute>,
    /// The rest of Rust's own, which go on the type.
    pub plain: Vec<Attribute>,
    pub policy: Option<Setting<Policy>>,
    pub timeout: Option<Setting<Duration>>,
    /// The `timeout` counts from the run's first start.
    pub from_start: bool,
    /// Set by `#[distributed]` too.
    pub durable: Option<Setting<Durable>>,
    pub testable: Option<Setting>,
}

#[derive(Default)]
pub struct NodeAttributes {
    pub docs: Vec<Attribute>,
    /// Lints, and the attributes of other tools, which go on the body's function.
    pub plain: Vec<Attribute>,
    /// This macro's attributes, as written, without `#[…]`.
    pub texts: Vec<String>,
    pub when: Option<Setting<TokenStream>>,
    pub policy: Option<Setting<Policy>>,
    pub retry: Option<Setting<Retry>>,
    pub timeout: Option<Setting<Duration>>,
    pub each: Option<Setting<Each>>,
    pub spawn: Option<Setting>,
    pub blocking: Option<Setting>,
    pub catch_panic: Option<Setting>,
    /// With the step, if the node is a teardown.
    pub finally: Option<Setting<Option<Ident>>>,
    /// Without a step, if the node is an alert.
    pub undo: Option<Setting<Option<Ident>>>,
    pub commit: Option<Setting>,
    pub after: Option<Setting<Duration>>,
    pub repeat: Option<Setting<Repeat>>,
    pub throttles: Vec<Setting<Throttle>>,
    pub withdraw_on: Option<Setting<Ident>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    Continue,
    Skip,
    Ignore,
    FailFast,
    Drain,
}

pub struct Retry {
    pub retries: TokenStream,
    pub backoff: Option<Duration>,
    pub max_backoff: Option<Duration>,
    pub within: Option<Duration>,
    pub jitter: Option<TokenStream>,
    pub only: Option<TokenStream>,
    pub delay: Option<TokenStream>,
}

pub struct Each {
    pub port: Ident,
    pub limit: Option<TokenStream>,
    pub key: Option<TokenStream>,
    pub batch: Option<TokenStream>,
    pub linger: Option<Duration>,
    pub keeps_going: bool,
    pub finishes_all: bool,
}

#[derive(Default)]
pub struct Repeat {
    /// Takes the value of the round before.
    pub port: Option<Ident>,
    pub until: Option<TokenStream>,
    pub max: Option<TokenStream>,
    pub every: Option<Duration>,
    pub or_last: bool,
}

impl Repeat {
    /// Whether the node fails when its rounds run out.
    pub fn may_be_exhausted(&self) -> bool {
        self.until.is_some() && self.max.is_some() && !self.or_last
    }

    /// The user's code in the options.
    pub fn expressions(&self) -> TokenStream {
        let (until, max) = (&self.until, &self.max);
        let every = self.every.as_ref().and_then(Duration::expression);
        quote::quote!(#until; #max; #every)
    }
}

pub struct Throttle {
    pub throttle: TokenStream,
    pub cost: Option<TokenStream>,
}

pub struct Durable {
    pub name: Option<LitStr>,
    pub version: u32,
    pub is_distributed: bool,
}

impl WorkflowAttributes {
    pub fn read(attributes: Vec<Attribute>, errors: &mut Errors) -> Self {
        let mut read = Self::default();
        for attribute in attributes {
            read.add(attribute).unwrap_or_else(|error| errors.push(error));
        }
        let timeout = read.timeout.as_ref().and_then(|timeout| timeout.value.expression());
        check_expression(timeout.to_token_stream()).unwrap_or_else(|error| errors.push(error));
        read
    }

    fn add(&mut self, attribute: Attribute) -> syn::Result<()> {
        match &*text::compact(attribute.path()) {
            "on_failure" => set(&mut self.policy, &attribute, arguments::policy)?,
            "timeout" => {
                set(&mut self.timeout, &attribute, |it| Ok(arguments::workflow_timeout(it)?.0))?;
                self.from_start = arguments::workflow_timeout(&attribute)?.1;
            }
            "durable" | "distributed" => set(&mut self.durable, &attribute, arguments::durable)?,
            "testable" => set(&mut self.testable, &attribute, arguments::none)?,
            "doc" => self.docs.push(attribute),
            "cfg" => self.scoped.push(attribute),
            _ if is_lint(&attribute) => self.scoped.push(attribute),
            "deprecated" => {
                // The generated functions have to name the deprecated type.
                self.scoped.push(parse_quote!(#[allow(deprecated)]));
                self.plain.push(attribute);
            }
            "cfg_attr" => self.plain.push(attribute),
            name if name.contains("::") => self.plain.push(attribute),
            name if OF_NODES.contains(&name) => {
                let fault = format!("`{name}` is not an attribute of workflows");
                return Err(error_on(attribute.path(), fault, "put it on a node"));
            }
            name => return Err(unknown(&attribute, name, &OF_WORKFLOWS)),
        }
        Ok(())
    }
}

impl NodeAttributes {
    pub fn read(attributes: Vec<Attribute>, errors: &mut Errors) -> Self {
        let mut read = Self::default();
        for attribute in attributes {
            read.add(attribute).unwrap_or_else(|error| errors.push(error));
        }
        check_expression(read.expressions()).unwrap_or_else(|error| errors.push(error));
        read
    }

    fn add(&mut self, attribute: Attribute) -> syn::Result<()> {
        let name = text::compact(attribute.path());
        if OF_NODES.contains(&&*name) {
            self.texts.push(match &attribute.meta {
                Meta::List(list) => format!("{name}({})", list.tokens).replace('\n', " "),
                _ => name.clone(),
            });
        }
        match &*name {
            "when" => set(&mut self.when, &attribute, arguments::when)?,
            "on_failure" => set(&mut self.policy, &attribute, arguments::policy)?,
            "retry" => set(&mut self.retry, &attribute, arguments::retry)?,
            "timeout" => set(&mut self.timeout, &attribute, arguments::timeout)?,
            "each" => set(&mut self.each, &attribute, arguments::each)?,
            "spawn" => set(&mut self.spawn, &attribute, arguments::none)?,
            "blocking" => set(&mut self.blocking, &attribute, arguments::none)?,
            "catch_panic" => set(&mut self.catch_panic, &attribute, arguments::none)?,
            "finally" => set(&mut self.finally, &attribute, arguments::step)?,
            "undo" => set(&mut self.undo, &attribute, arguments::step)?,
            "commit" => set(&mut self.commit, &attribute, arguments::none)?,
            "after" => set(&mut self.after, &attribute, arguments::after)?,
            "repeat" => set(&mut self.repeat, &attribute, arguments::repeat)?,
            "withdraw_on" => set(&mut self.withdraw_on, &attribute, arguments::withdraw_on)?,
            "throttle" => {
                let (value, span) = (arguments::throttle(&attribute)?, attribute.path().span());
                self.throttles.push(Setting { value, span });
            }
            "doc" => self.docs.push(attribute),
            "cfg_attr" | "inline" | "cold" => self.plain.push(attribute),
            name if name.contains("::") || is_lint(&attribute) => self.plain.push(attribute),
            name if OF_WORKFLOWS.contains(&name) => {
                let fault = format!("`{name}` is not an attribute of nodes");
                return Err(error_on(attribute.path(), fault, "put it on the workflow"));
            }
            name => return Err(unknown(&attribute, name, &OF_NODES)),
        }
        Ok(())
    }

    /// All the user's code in these attributes.
    pub fn expressions(&self) -> TokenStream {
        let repeat = self.repeat.as_ref().map(|repeat| repeat.value.expressions());
        let mut all: Vec<Option<&TokenStream>> = vec![
            repeat.as_ref(),
            self.after.as_ref().and_then(|after| after.value.expression()),
            self.each.as_ref().and_then(|each| each.value.batch.as_ref()),
            self.each.as_ref().and_then(|each| each.value.linger.as_ref()?.expression()),
            self.when.as_ref().map(|when| &when.value),
            self.timeout.as_ref().and_then(|timeout| timeout.value.expression()),
            self.each.as_ref().and_then(|each| each.value.limit.as_ref()),
            self.each.as_ref().and_then(|each| each.value.key.as_ref()),
        ];
        if let Some(Setting { value: retry, .. }) = &self.retry {
            let durations = [&retry.backoff, &retry.max_backoff, &retry.within];
            all.extend(durations.map(|duration| duration.as_ref()?.expression()));
            all.extend([&retry.jitter, &retry.only, &retry.delay].map(Option::as_ref));
            all.push(Some(&retry.retries));
        }
        for Setting { value: Throttle { throttle, cost }, .. } in &self.throttles {
            all.extend([Some(throttle), cost.as_ref()]);
        }
        all.into_iter().flatten().flat_map(|tokens| quote::quote!(#tokens;)).collect()
    }

    /// The step that the node undoes or tears down.
    pub fn step(&self) -> Option<&Ident> {
        self.undo.as_ref().or(self.finally.as_ref())?.value.as_ref()
    }

    /// The name and span of the attribute that takes the body off the caller's task.
    pub fn thread(&self) -> Option<(&'static str, Span)> {
        let spawn = self.spawn.as_ref().map(|spawn| ("spawn", spawn.span));
        spawn.or(self.blocking.as_ref().map(|blocking| ("blocking", blocking.span)))
    }
}

/// Whether it is this macro, and not rustc, that knows the attribute.
pub fn is_ours(name: &str) -> bool {
    let is_marker = |&(known, _): &(&str, _)| known == name;
    OF_WORKFLOWS.contains(&name)
        || OF_NODES.contains(&name)
        || OF_INPUTS.iter().chain(&OF_PORTS).any(is_marker)
}

/// Takes out the attributes that make no sense on the signal `name`, and reports them.
pub fn of_signal(
    mut attributes: Vec<Attribute>,
    name: &str,
    errors: &mut Errors,
) -> NodeAttributes {
    attributes.retain(|attribute| {
        let word = text::compact(attribute.path());
        let is_refused = OF_NODES.contains(&&*word) && !OF_SIGNALS.contains(&&*word);
        if is_refused {
            let fault = format!("`{name}` is a signal, so it takes no `{word}`");
            let repair = format!("a signal only waits; its attributes are {}", list(&OF_SIGNALS));
            errors.on(attribute.path(), fault, repair);
        }
        !is_refused
    });
    NodeAttributes::read(attributes, errors)
}

pub fn is_lint(attribute: &Attribute) -> bool {
    ["allow", "expect", "warn", "deny", "forbid"]
        .iter()
        .any(|level| attribute.path().is_ident(level))
}

/// The text of the doc comments among `docs`.
pub fn doc_text(docs: &[Attribute]) -> String {
    let lines = docs.iter().filter_map(|doc| match &doc.meta.require_name_value().ok()?.value {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(line), .. }) => Some(line.value()),
        _ => None,
    });
    let lines: Vec<_> =
        lines.map(|line| line.strip_prefix(' ').unwrap_or(&line).to_owned()).collect();
    lines.join("\n")
}

fn set<T>(
    setting: &mut Option<Setting<T>>,
    attribute: &Attribute,
    read: fn(&Attribute) -> syn::Result<T>,
) -> syn::Result<()> {
    if setting.is_some() {
        let name = text::compact(attribute.path());
        let repair = match &*name {
            "when" => "join the conditions with `&&`",
            "durable" | "distributed" => "keep one; `distributed` includes `durable`",
            _ => "keep one",
        };
        return Err(error_on(attribute, format!("`{name}` repeats an earlier attribute"), repair));
    }
    *setting = Some(Setting { value: read(attribute)?, span: attribute.path().span() });
    Ok(())
}

fn unknown(attribute: &Attribute, name: &str, known: &[&str]) -> syn::Error {
    let repair = suggest(name, "attributes allowed here", known);
    error_on(attribute.path(), format!("unknown attribute `{name}`"), repair)
}
