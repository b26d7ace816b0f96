//! The adapters of `retry`, and those around one call of the body.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use super::{Adapters, queue};
use crate::expand::tokens::at;
use crate::expand::{bodies, checks, durable, naming, outputs, ports, settings, testing};
use crate::syntax::Retry;

impl Adapters<'_, '_> {
    /// Reads the `timeout` before the ports are moved into the body.
    pub(super) fn read_timeout(&self) -> TokenStream {
        let limit = settings::timeout(self.node.syntax).map(|it| self.with_item(it)).into_iter();
        let task = self.retry();
        quote!({ #(let __timeout = #limit;)* #task })
    }

    fn retry(&self) -> TokenStream {
        let task = self.attempt(self.node.is_never_cut_short());
        let task = durable::attempt(self.graph.syntax, self.node.syntax, task);
        if self.node.syntax.attributes.retry.is_none() {
            return task;
        }
        let backoff = self.with_item(settings::backoff(self.node.syntax));
        // `each` and `repeat` have made the cloners for all ports but their own.
        let repeats = self.node.syntax.attributes.repeat.is_some();
        let has_cloner = |&port: &usize| {
            self.is_shared_by_items(port) || repeats && self.node.repeat_port() != Some(port)
        };
        let cloners = self.cloners((0..self.ports.len()).filter(|port| !has_cloner(port)));
        let (copies, given) = (self.copies(0..self.ports.len()), self.given_by_run());
        let keeping = durable::keeping_errors(self.graph.syntax);
        let describe = &self.describe;
        quote!({
            let __backoff = #backoff;
            #cloners
            __wf::Retry::new(move || __backoff, __wf::TokioClock, #describe, move |__turn: &__wf::Turn<'_>| {
                #copies
                #given
                #task
            }) #keeping
        })
    }

    /// One call of the body, with its `timeout`, `catch_panic` and throttles. No stop reaches it
    /// if it `is_uncut`.
    pub fn attempt(&self, is_uncut: bool) -> TokenStream {
        let (workflow, syntax) = (self.graph.syntax, self.node.syntax);
        let (work, judge) = (durable::noting(workflow, syntax, self.work()), self.judge());
        let mut task = quote!(__wf::Judged::new(#work, __judge));
        if let Some(convert) = checks::timed_out(workflow, syntax) {
            let convert = convert.expression();
            task = quote!(__wf::Timeout::new(#task, __wf::TokioClock, __timeout, #convert));
        }
        if let Some(convert) = checks::panicked(workflow, syntax) {
            let convert = convert.expression();
            task = quote!(__wf::CatchPanic::new(#task, #convert));
        }
        if is_uncut {
            task = quote!(__wf::Uncut::new(#task));
        }
        if let Some(claims) = settings::claims(syntax).map(|it| self.with_item(it)) {
            task = quote!(__wf::Throttled::new(#claims, #task));
        }
        if self.node.cursor_port().is_some() && syntax.attributes.retry.is_some() {
            task = quote!(__wf::stream::Resuming::new(&__marks, #task));
        }
        let emitters = self.emitters();
        quote!({ #emitters let __judge = #judge; #task })
    }

    /// Statements that give the `#[emit]` ports their emitters for one attempt.
    fn emitters(&self) -> TokenStream {
        let bind = |port: usize| {
            let (name, queue) = (&self.ports[port], queue(port));
            let emitter = match self.node.cursor_port() {
                Some((with_cursor, _)) if with_cursor == port => {
                    quote!(#queue.resumable_emitter(&__marks))
                }
                _ => quote!(#queue.emitter()),
            };
            quote!(let #name = #emitter;)
        };
        self.node.emit_ports().map(bind).collect()
    }

    /// The port of a stage that borrows its item. Until the body is called, it holds a `Lent`.
    pub fn lent_port(&self) -> Option<usize> {
        self.node
            .each_port()
            .filter(|&it| self.edge(it).is_stream() && self.edge(it).reading.borrows.is_some())
    }

    /// An attribute's `expression`, which sees a lent item as the body does.
    pub(super) fn with_item(&self, expression: TokenStream) -> TokenStream {
        let read = self.node.syntax.ports_read_by(&expression);
        let Some(port) = self.lent_port().filter(|port| read.contains(port)) else {
            return expression;
        };
        let (name, item) = (&self.ports[port], &self.arguments()[port]);
        quote!({ #[allow(unused_variables)] let #name = #item; #expression })
    }

    /// What the body is called with.
    fn arguments(&self) -> Vec<TokenStream> {
        let argument = |(port, name): (usize, &Ident)| match self.lent_port() == Some(port) {
            true => ports::checked(self.graph, self.edge(port), &quote!(&*#name)),
            false => quote!(#name),
        };
        self.ports.iter().enumerate().map(argument).collect()
    }

    /// The body, on the thread where it runs.
    fn work(&self) -> TokenStream {
        let (syntax, ports) = (self.node.syntax, &self.arguments());
        let body = bodies::path(self.graph.syntax, syntax);
        let is_nested = syntax.body.workflow().is_some();
        let link = is_nested.then(|| quote!(__link,));
        let span = at(syntax.ident.span());
        let mut call = quote_spanned!(span=> #body(#link #(#ports),*));
        if self.lent_port().is_some() {
            // The future has to own the item that the body borrows.
            call = quote_spanned!(span=> async move { #call.await });
        }
        let is_spawned = syntax.attributes.spawn.is_some();
        let work = match syntax.attributes.blocking {
            Some(_) => quote_spanned!(span=> __wf::blocking(move || #call)),
            None if is_spawned => quote_spanned!(span=> __wf::spawned(#call)),
            None => quote!(__wf::Inline::new(#call)),
        };
        let work = if is_nested {
            quote!(__wf::Nested::new(#is_spawned, move |__link| #work))
        } else {
            work
        };
        if self.takes_stand_ins { testing::replaceable(&work, ports) } else { work }
    }

    /// A closure that turns the body's output into the attempt's exit.
    pub fn judge(&self) -> TokenStream {
        let (workflow, syntax) = (self.graph.syntax, self.node.syntax);
        let retry = syntax.attributes.retry.as_ref().map(|retry| &retry.value);
        let (copies, advice) = retry
            .map_or_else(|| (quote!(), quote!(__wf::Advice::GiveUp)), |retry| self.advice(retry));
        let (output, error) = (&syntax.output, naming::error_type(workflow));
        let (kind, raised) =
            (outputs::bind_kind(syntax), checks::raised(workflow, syntax).expression());
        quote!({
            #copies
            move |__output: #output| -> __wf::Exit<_, #error> {
                #kind
                match __kind.split(__output) {
                    __wf::Ok(__value) => __wf::Exit::Done(__value),
                    #[allow(unreachable_code)] // If the node is infallible, on older compilers.
                    __wf::Err(__error) => {
                        let __advice = #advice;
                        __wf::Exit::Failed(#raised, __advice)
                    }
                }
            }
        })
    }

    /// Copies of the ports that a retry's closures read, and what they say of `__error`.
    fn advice(&self, retry: &Retry) -> (TokenStream, TokenStream) {
        let (only, delay) = (&retry.only, &retry.delay);
        let read = self.node.syntax.ports_read_by(&quote!(#only; #delay));
        let copies = self.copies(read.into_iter());
        let span = at(only.as_ref().or(delay.as_ref()).map_or_else(Span::call_site, Spanned::span));
        let only = only.clone().unwrap_or_else(|| quote!(|_| true));
        let delay = delay.clone().unwrap_or_else(|| quote!(|_| __wf::None));
        (copies, self.with_item(quote_spanned!(span=> __wf::advise(&__error, #only, #delay))))
    }
}
