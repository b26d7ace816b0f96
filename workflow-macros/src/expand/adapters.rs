//! A node with attributes: the runtime's adapters, nested around its body.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use super::state::State;
use super::tokens::{at, option};
use super::{bodies, checks, durable, local, naming, outputs, ports, settings, testing};
use crate::graph::{Edge, Graph, Node, Source};
use crate::syntax::{Marker, Retry};
use crate::{text, types};

/// Statements that take the node's ports, and then give its task.
pub fn expand(state: &State<'_, '_>, index: usize) -> TokenStream {
    let (graph, node) = (state.graph, &state.graph.nodes[index]);
    let adapters = Adapters::new(graph, index);
    let ports = adapters.bind_ports(state);
    let prelude = durable::prelude(graph.syntax, node.syntax);
    let step_items = graph.keeps_items(index).then(|| state.step_items(index)).into_iter();
    let undone = graph.undone_each(index).map(|step| local::bind_undone(state, index, step));
    let task = durable::node(graph.syntax, node.syntax, adapters.around(adapters.each()));
    quote! {
        #prelude
        #(let __step_items = #step_items;)*
        #undone
        #ports
        #task
    }
}

/// The adapters of one node. Most methods give an expression for one adapter and those within it.
pub struct Adapters<'g, 'a> {
    graph: &'g Graph<'a>,
    pub index: usize,
    node: &'g Node<'a>,
    /// The variables that hold the ports.
    pub ports: Vec<Ident>,
    takes_stand_ins: bool,
    /// The function that words an error for observers.
    pub describe: TokenStream,
}

impl<'g, 'a> Adapters<'g, 'a> {
    pub fn new(graph: &'g Graph<'a>, index: usize) -> Self {
        let node = &graph.nodes[index];
        let expressions = node.syntax.attributes.expressions();
        // Only the ports that attributes read need the user's names.
        let names = node.syntax.ports.iter().enumerate().map(|(index, port)| {
            if text::mentions(&expressions, &port.name) {
                port.ident.clone()
            } else {
                format_ident!("__port{index}")
            }
        });
        let takes_stand_ins = graph.syntax.attributes.testable.is_some();
        let describe = quote!(__wf::describe::<Self>);
        Self { graph, index, node, ports: names.collect(), takes_stand_ins, describe }
    }

    /// For a worker of a cluster, which has no state of the run, and no stand-ins.
    pub fn on_worker(graph: &'g Graph<'a>, index: usize) -> Self {
        let name = &graph.syntax.name;
        let describe = quote!(__wf::remote::describe::<#name>);
        Self { takes_stand_ins: false, describe, ..Self::new(graph, index) }
    }

    /// Statements that take from the state the node's ports, its stand-in, and the contexts that its
    /// attributes read.
    pub fn bind_ports(&self, state: &State<'_, '_>) -> TokenStream {
        let contexts = self.node.contexts.iter().map(|&input| state.bind_context(input));
        let (names, values) = (&self.ports, local::receive_all(state, self.index));
        let number = self.index - self.graph.declared().start;
        let stand_in = self.takes_stand_ins.then(|| testing::bind_stand_in(number));
        quote! {
            #stand_in
            #(#contexts)*
            #(#[allow(clippy::let_unit_value, unused_variables)] let #names = #values;)*
        }
    }

    /// The adapters that go around all items, or around a whole pipeline.
    pub fn around(&self, task: TokenStream) -> TokenStream {
        let mut task = self.when(self.after(task));
        let mut racers = self.node.race.iter().flat_map(|&race| &self.graph.races[race]);
        if racers.any(|&racer| racer != self.index && self.graph.nodes[racer].syntax.is_signal()) {
            task = quote!(__wf::durable::contender(#task));
        }
        if self.node.is_withdrawable() { quote!(__wf::Withdrawable::new(#task)) } else { task }
    }

    fn when(&self, task: TokenStream) -> TokenStream {
        let own = settings::condition(self.node.syntax);
        let own = own.map(|condition| durable::condition(self.graph.syntax, condition));
        let condition = match (self.undoes_items(), own) {
            (false, None) => return task,
            (false, Some(own)) => own,
            (true, None) => quote!(!__undone.is_empty()),
            (true, Some(own)) => quote!(!__undone.is_empty() && (#own)),
        };
        quote!(__wf::When::new(move || if #condition { __wf::Some(#task) } else { __wf::None }))
    }

    fn after(&self, mut task: TokenStream) -> TokenStream {
        let attributes = &self.node.syntax.attributes;
        let waits = attributes.after.is_some() || attributes.repeat.is_some();
        if attributes.when.is_some() || waits || self.undoes_items() {
            task = quote!(__wf::Slotted::new(#task));
        }
        let Some(delay) = settings::after(self.node.syntax) else { return task };
        quote!(__wf::After::new(#delay, __wf::TokioClock, #task))
    }

    fn each(&self) -> TokenStream {
        if self.node.syntax.is_signal() {
            return self.signal();
        }
        let mut task = self.repeat();
        let Some((limit, items, bind_item)) = self.own_items().or_else(|| self.undone_items())
        else {
            return task;
        };
        task = durable::item(self.graph.syntax, task);
        let (is_kept, mut message) = (self.graph.keeps_items(self.index), self.describe.clone());
        if is_kept {
            task = quote!(__wf::Kept::new(__step_items, #message, #task));
            message = quote!(__wf::KeptError::message);
        }
        let keeps_going =
            self.node.syntax.attributes.each.as_ref().is_some_and(|it| it.value.keeps_going);
        if keeps_going {
            task = quote!(__wf::KeepGoing::new(#task, #message));
        }
        let ((cloners, copies), batch) =
            (self.shared_by_items(), settings::batch(self.node.syntax).into_iter());
        task = quote!(__wf::Each::new(#items, __limit, #message, move |__item, __turn: &__wf::Turn<'_>| {
            #bind_item
            #copies
            #task
        }));
        if is_kept {
            let gather = if keeps_going { quote!(results) } else { quote!(values) };
            task = quote!(__wf::Gathered::#gather(__step_items, __limit, #task));
        }
        quote!({
            let __limit = #limit;
            #(let __batch = #batch;)*
            #cloners
            #task
        })
    }

    /// Statements that make the cloners of the ports that all items share, and statements that give
    /// one item its own of those ports.
    pub fn shared_by_items(&self) -> (TokenStream, TokenStream) {
        let others = (0..self.ports.len()).filter(|&port| self.is_shared_by_items(port));
        let (copies, given) = (self.copies(others.clone()), self.given_by_run());
        (self.cloners(others), quote!(#copies #given))
    }

    /// For a node with `each`: its limit, its items, and a statement that binds the port from `__item`.
    fn own_items(&self) -> Option<(TokenStream, TokenStream, TokenStream)> {
        let port = self.node.each_port()?;
        let (name, (items, item)) = (&self.ports[port], self.keyed_items(port));
        let items = durable::items(self.graph.syntax, items);
        Some((settings::limit(self.node.syntax), items, quote!(let #name = #item;)))
    }

    /// [`Self::own_items`] for the undo of an `each`.
    fn undone_items(&self) -> Option<(TokenStream, TokenStream, TokenStream)> {
        let ports = (0..self.ports.len()).filter(|&port| !self.is_shared_by_items(port));
        let bind = |port: usize| {
            let (name, value) =
                (&self.ports[port], local::receive_undone(self.graph, self.edge(port)));
            quote!(let #name = #value;)
        };
        self.undoes_items()
            .then(|| (quote!(__undone.limit()), quote!(__undone), ports.map(bind).collect()))
    }

    fn undoes_items(&self) -> bool {
        self.graph.undone_each(self.index).is_some()
    }

    /// The wait for a signal, with its `timeout`.
    fn signal(&self) -> TokenStream {
        let (workflow, syntax) = (self.graph.syntax, self.node.syntax);
        let timeout = settings::timeout(syntax).zip(checks::timed_out(workflow, syntax));
        let timeout = timeout.map(|(limit, convert)| {
            let convert = convert.expression();
            quote!(.timeout(#limit, #convert))
        });
        let task = quote!(__wf::durable::Awaited::new(__codec) #timeout);
        if self.takes_stand_ins { testing::replaceable(&task, &[]) } else { task }
    }

    /// [`ports::items`], in batches of `__batch` if the `each` has `batch`.
    pub fn items(&self, port: usize) -> (TokenStream, TokenStream) {
        let name = &self.ports[port];
        let (items, item) = ports::items(self.graph, self.edge(port), &quote!(#name));
        if self.node.batch().is_none() {
            return (items, item);
        }
        (
            quote!(__wf::batches(__wf::Iterator::map(#items, |__item| #item), __batch)),
            quote!(__item),
        )
    }

    /// [`Self::items`], with their keys if the `each` has `key`.
    fn keyed_items(&self, port: usize) -> (TokenStream, TokenStream) {
        let (items, item) = self.items(port);
        let Some(key) = self.key(port) else { return (items, item) };
        let copies = self.read_by_key(port, &key);
        let items = quote!(__wf::Iterator::map(#items, |__item| #item));
        (quote!(__wf::Keyed::new(#items, { #copies move |__item| #key })), quote!(__item))
    }

    /// Statements that copy the other ports that the `key` of the items of `port` reads.
    pub fn read_by_key(&self, port: usize, key: &TokenStream) -> TokenStream {
        self.copies(self.node.syntax.ports_read_by(key).into_iter().filter(|&other| other != port))
    }

    /// The key of `__item`, which is a reference to what `port` takes.
    pub fn key(&self, port: usize) -> Option<TokenStream> {
        let key = self.node.syntax.attributes.each.as_ref()?.value.key.as_ref()?;
        // The closure gets one reference, whether the port owns its item or borrows it.
        let star = self.edge(port).reading.borrows.map(|_| quote!(*));
        Some(quote_spanned!(at(key.span())=> __wf::key_of(#star __item, #key)))
    }

    /// The rounds of the node or of one item, or just its attempts if it has no `repeat`.
    pub fn repeat(&self) -> TokenStream {
        let task = self.read_timeout();
        let Some(until) = self.until() else { return task };
        let (carried, all) = (self.node.repeat_port(), 0..self.ports.len());
        let others = all.filter(|&port| Some(port) != carried);
        let cloners = self.cloners(others.clone().filter(|&port| !self.is_shared_by_items(port)));
        let (copies, given) = (self.copies(others), self.given_by_run());
        let (keep, carry) = Option::unzip(self.carry().map(|(name, previous)| {
            let first = quote!(__wf::take(&mut __first));
            (
                quote!(let mut __first = __wf::Some(#name);),
                quote!(let #name = match __previous { __wf::Some(__value) => #previous, __wf::None => #first };),
            )
        }));
        let (workflow, syntax) = (self.graph.syntax, self.node.syntax);
        let codec = durable::rounds(workflow, self.node.source.is_some());
        let (value, queues) = (
            naming::body_value(workflow, syntax),
            Vec::from_iter(self.node.emit_ports().map(queue)),
        );
        let round = quote!(move |__previous: __wf::Option<#value>, __turn: &__wf::Turn<'_>| {
            #(let #queues = #queues.clone(); #queues.begin_round();)*
            #carry
            #copies
            #given
            __wf::Round::new(#until, #task)
        });
        let describe = &self.describe;
        quote!({
            #cloners
            #keep
            __wf::Repeat::new(__wf::TokioClock, #codec, #describe, #round)
        })
    }

    /// The port that takes the value of the round before, and that `__value` as the port takes it.
    pub fn carry(&self) -> Option<(&Ident, TokenStream)> {
        let port = self.node.repeat_port()?;
        Some((&self.ports[port], checks::loops(self.graph, self.edge(port))?.of(&quote!(__value))))
    }

    /// The options of the node's `repeat`, if it has one.
    pub fn until(&self) -> Option<TokenStream> {
        let (workflow, syntax) = (self.graph.syntax, self.node.syntax);
        let repeat = &syntax.attributes.repeat.as_ref()?.value;
        let until = repeat.until.clone().unwrap_or_else(|| quote!(|_| false));
        // The closure's parameter often has the name of the port that is carried.
        let read = syntax.ports_read_by(&until).into_iter();
        let copies = self.copies(read.filter(|&port| Some(port) != self.node.repeat_port()));
        let (value, rounds) = (naming::body_value(workflow, syntax), settings::rounds(repeat));
        let test = quote_spanned!(at(until.span())=> __wf::holds(__value, #until));
        let exhausted = option(checks::exhausted(workflow, syntax).map(|it| it.expression()));
        Some(quote!(__wf::Until {
            #rounds
            test: { #copies move |__value: &#value| #test },
            exhausted: #exhausted,
        }))
    }

    /// Whether every item gets a copy of `port`, so that `each` has made its cloner.
    fn is_shared_by_items(&self, port: usize) -> bool {
        self.node.each_port().is_some_and(|each| each != port)
            || self.undoes_items() && !self.graph.carries_undone_item(self.edge(port))
    }

    /// Statements that give the ports that the run feeds anew, for the item, round or attempt of
    /// `__turn`.
    pub fn given_by_run(&self) -> TokenStream {
        let edges = (0..self.ports.len()).map(|port| (&self.ports[port], self.edge(port)));
        let is_emitter =
            |edge: &Edge<'_>| self.graph.port(edge.target).is_some_and(|it| it.is(Marker::Emit));
        let given = edges.filter(|(_, edge)| edge.source == Source::Run && !is_emitter(edge)).map(
            |(name, edge)| {
                let given = local::given_by_run(self.graph, edge);
                quote!(#[allow(unused_variables)] let #name = #given;)
            },
        );
        given.collect()
    }

    /// Reads the `timeout` before the ports are moved into the body.
    fn read_timeout(&self) -> TokenStream {
        let limit = settings::timeout(self.node.syntax).into_iter();
        let task = self.retry();
        quote!({ #(let __timeout = #limit;)* #task })
    }

    fn retry(&self) -> TokenStream {
        let task = self.attempt(self.node.is_never_cut_short());
        let task = durable::attempt(self.graph.syntax, self.node.syntax, task);
        if self.node.syntax.attributes.retry.is_none() {
            return task;
        }
        let backoff = settings::backoff(self.node.syntax);
        // `each` and `repeat` have made the cloners for all ports but their own.
        let repeats = self.node.syntax.attributes.repeat.is_some();
        let has_cloner = |&port: &usize| {
            self.is_shared_by_items(port) || repeats && self.node.repeat_port() != Some(port)
        };
        let cloners = self.cloners((0..self.ports.len()).filter(|port| !has_cloner(port)));
        let (copies, given) = (self.copies(0..self.ports.len()), self.given_by_run());
        let keeping =
            durable::keeping_errors(self.graph.syntax).filter(|_| self.node.is_never_cut_short());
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
        if let Some(claims) = settings::claims(syntax) {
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
        (copies, quote_spanned!(span=> __wf::advise(&__error, #only, #delay)))
    }

    /// Statements that make a cloner for each of `ports` that needs one.
    pub fn cloners(&self, ports: impl Iterator<Item = usize>) -> TokenStream {
        let cloners = self.cloned(ports).filter_map(|(index, cloner)| {
            let name = &self.ports[index];
            let check = checks::port_cloner(self.graph, self.edge(index))?.of(&quote!(&#name));
            Some(quote!(let #cloner = #check;))
        });
        cloners.collect()
    }

    /// Statements that shadow each of `ports` by a copy from its cloner.
    fn copies(&self, ports: impl Iterator<Item = usize>) -> TokenStream {
        let copies = self.cloned(ports).map(|(index, cloner)| {
            let name = &self.ports[index];
            quote!(#[allow(unused_variables)] let #name = #cloner(&#name);)
        });
        copies.collect()
    }

    /// Those of `ports` that may not be `Copy`, each with the name of its cloner.
    fn cloned(&self, ports: impl Iterator<Item = usize>) -> impl Iterator<Item = (usize, Ident)> {
        let declared = &self.node.syntax.ports;
        // In a pipeline, the run gives each attempt its ports anew.
        let is_given =
            |index: usize| self.node.source.is_some() && declared[index].fed_by_run().is_some();
        ports
            .filter(move |&it| {
                !is_given(it)
                    && (!types::is_surely_copy(&declared[it].ty) || self.lent_port() == Some(it))
            })
            .map(|index| (index, format_ident!("__clone{index}")))
    }

    fn edge(&self, port: usize) -> &Edge<'_> {
        &self.graph.edges[self.node.ports[port]]
    }
}

/// The variable that holds the `Queue` behind the `#[emit]` port with this number.
pub fn queue(port: usize) -> Ident {
    format_ident!("__queue{port}")
}
