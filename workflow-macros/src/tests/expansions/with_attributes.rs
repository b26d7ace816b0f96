#[cfg_attr(
    doc,
    doc = " A workflow.\n \n # Graph\n \n <div style='overflow:auto;max-height:80vh;margin-bottom:1em'><svg viewBox='0 0 86 172' role='img' aria-label='The graph of the workflow' style='display:block;width:100%;max-width:86px;min-width:60px;font:14px var(--font-family-code,monospace)'><marker id='workflow-arrow' viewBox='0 0 8 8' refX='1' refY='4' markerWidth='7' markerHeight='7' orient='auto'><path d='M0 0L8 4L0 8z' fill='gray'></path></marker><g fill='none' stroke='gray' marker-end='url(#workflow-arrow)'><path d='M43 31C43 47 43 47 43 63V65'><title>urls -&gt; pages.url: Url</title></path><path d='M43 101C43 117 43 117 43 133V135'><title>pages -&gt; log.pages: Option&lt;Result&lt;Vec&lt;Page&gt;, &amp;Error&gt;&gt;</title></path></g><g fill='currentColor' text-anchor='middle'><rect x='13' y='1' width='60' height='30' rx='15' stroke='gray' style='fill:none'></rect><text x='43' y='21'>urls</text><rect x='9' y='71' width='68' height='30' rx='4' stroke='gray' style='fill:var(--code-block-background-color,none)'></rect><text x='43' y='91'>pages</text><rect x='17' y='141' width='52' height='30' rx='4' stroke='gray' style='fill:var(--code-block-background-color,none)'></rect><text x='43' y='161'>log</text></g></svg></div>\n \n # Nodes\n \n | Node | Takes | Gives | Notes |\n |---|---|---|---|\n | ` pages ` | ` client: &Client `<br>` url: Url ` from ` urls ` | ` Result<Page, Error> ` | ` #[when(client . is_online ())] `<br>` #[each(url , limit = 4)] `<br>` #[retry(2 , backoff = 50ms)] `<br>` #[timeout(2s)] ` |\n | ` log ` | ` pages: Option<Result<Vec<Page>, &Error>> ` | ` () ` | ` #[finally] ` |\n "
)]
#[allow(missing_copy_implementations, missing_debug_implementations)]
struct Crawl {
    _generics: runtime::__private::PhantomData<fn() -> ()>,
}
const _: () = {
    use runtime::__private as __wf;
    use __wf::{NoWorkflow as _, ProbeAny as _, ProbeConst as _, ProbeDeref as _};
    struct __Bodies(__wf::PhantomData<fn() -> ()>);
    #[allow(
        clippy::needless_pass_by_value,
        clippy::new_ret_no_self,
        clippy::option_option,
        clippy::ref_option,
        clippy::too_many_arguments,
        clippy::trivially_copy_pass_by_ref,
        clippy::unnecessary_wraps,
        clippy::unused_async,
        clippy::wrong_self_convention
    )]
    impl __Bodies {
        async fn pages(client: &Client, url: Url) -> Result<Page, Error> {
            let __given = fetch(client, url);
            let __future = {
                #[diagnostic::on_unimplemented(
                    message = "node `pages` needs an async function, but `fetch` returns `{Self}`",
                    label = "this function is not async",
                    note = "call it in a body, `{{ fetch(client, url) }}`, or mark the node `#[blocking]` if it is slow"
                )]
                trait __Async<Future, Impl> {
                    fn future(self) -> Future;
                }
                #[diagnostic::do_not_recommend]
                impl<T: __wf::IntoFuture> __Async<T::IntoFuture, ()> for T {
                    #[inline]
                    fn future(self) -> T::IntoFuture {
                        self.into_future()
                    }
                }
                #[diagnostic::do_not_recommend]
                impl<T: __wf::Decoy> __Async<T, __wf::bool> for T {
                    fn future(self) -> T {
                        self
                    }
                }
                __Async::future(__given)
            };
            __future.await
        }
        async fn log(pages: Option<Result<Vec<Page>, &Error>>) -> () {
            record(pages)
        }
    }
    enum __DetachedBodies {}
    #[allow(
        clippy::needless_pass_by_value,
        clippy::new_ret_no_self,
        clippy::option_option,
        clippy::ref_option,
        clippy::too_many_arguments,
        clippy::trivially_copy_pass_by_ref,
        clippy::unnecessary_wraps,
        clippy::unused_async,
        clippy::wrong_self_convention
    )]
    impl __DetachedBodies {}
    #[allow(deprecated)]
    static __ATTRIBUTES0: __wf::NodeAttributes = __wf::NodeAttributes {
        docs: "",
        texts: &[
            "when(client . is_online ())",
            "each(url , limit = 4)",
            "retry(2 , backoff = 50ms)",
            "timeout(2s)",
        ],
        policy: __wf::Policy::Continue,
        has_when: true,
        has_after: false,
        repeats: false,
        needs_slot: true,
        arms: &[],
        racers: &[],
        withdraws: &[],
        is_finally: false,
        cleanup: __wf::None,
        is_step: false,
        undo: __wf::None,
        is_commit: false,
        undoes_items: false,
        nests: false,
        signal: __wf::None,
        part: __wf::None,
        parts: &[],
        catches_panics: false,
        each: __wf::Some(__wf::Gathers::Values),
        each_port: 1,
        each_key: __wf::None,
        each_batch: __wf::None,
        finishes_all: false,
        judges_by_ports: false,
        reads_attempt: false,
        inner: __wf::None,
    };
    #[allow(deprecated)]
    static __ATTRIBUTES1: __wf::NodeAttributes = __wf::NodeAttributes {
        docs: "",
        texts: &["finally"],
        policy: __wf::Policy::Continue,
        has_when: false,
        has_after: false,
        repeats: false,
        needs_slot: true,
        arms: &[],
        racers: &[],
        withdraws: &[],
        is_finally: true,
        cleanup: __wf::None,
        is_step: false,
        undo: __wf::None,
        is_commit: false,
        undoes_items: false,
        nests: false,
        signal: __wf::None,
        part: __wf::None,
        parts: &[],
        catches_panics: false,
        each: __wf::None,
        each_port: 65535,
        each_key: __wf::None,
        each_batch: __wf::None,
        finishes_all: false,
        judges_by_ports: false,
        reads_attempt: false,
        inner: __wf::None,
    };
    static __GRAPH: __wf::Graph = __wf::graph(__wf::Plan {
        name: "Crawl",
        docs: "",
        stored_name: "Crawl",
        version: 1u32,
        timeout_reads: __wf::None,
        inputs: &[
            __wf::InputPlan {
                name: "client",
                ty: "&Client",
                is_context: true,
            },
            __wf::InputPlan {
                name: "urls",
                ty: "Vec<Url>",
                is_context: false,
            },
        ],
        nodes: &[
            __wf::NodePlan {
                name: "pages",
                ty: "Result<Page, Error>",
                ports: &[
                    __wf::PortPlan {
                        name: "client",
                        ty: "&Client",
                        accepts: __wf::Accepts::Value,
                        owns_failure: false,
                    },
                    __wf::PortPlan {
                        name: "url",
                        ty: "Url",
                        accepts: __wf::Accepts::Value,
                        owns_failure: false,
                    },
                ],
                edges: &[
                    __wf::EdgePlan {
                        source: __wf::Source::Input(0),
                        fields: "",
                        port: __wf::Some(0),
                        is_alternative: false,
                    },
                    __wf::EdgePlan {
                        source: __wf::Source::Input(1),
                        fields: "",
                        port: __wf::Some(1),
                        is_alternative: false,
                    },
                ],
                successors: &[1],
                predecessors: 0,
                place: 0,
                attributes: &__ATTRIBUTES0,
            },
            __wf::NodePlan {
                name: "log",
                ty: "()",
                ports: &[
                    __wf::PortPlan {
                        name: "pages",
                        ty: "Option<Result<Vec<Page>, &Error>>",
                        accepts: __wf::Accepts::Both,
                        owns_failure: false,
                    },
                ],
                edges: &[
                    __wf::EdgePlan {
                        source: __wf::Source::Node(0),
                        fields: "",
                        port: __wf::Some(0),
                        is_alternative: false,
                    },
                ],
                successors: &[],
                predecessors: 1,
                place: 1,
                attributes: &__ATTRIBUTES1,
            },
        ],
        order: &[0, 1],
        roots: &[0],
        finally: &[1],
        is_saga: false,
        output: __wf::Inlet {
            ports: &[],
            edges: &[],
        },
        routes: &[
            __wf::Route {
                waves: &[
                    __wf::Waves {
                        ends: 3u16,
                        outside: 0u16,
                        skipped: 0u16,
                        deciding: 0u16,
                        racing: 0u16,
                    },
                ],
                first_arm: 1u16,
            },
        ],
        has_keep_going: false,
    });
    #[allow(deprecated)]
    struct __State<'__run, '__input1> {
        workflow: __wf::PhantomData<Crawl>,
        lifetimes: __wf::PhantomData<(&'__run (), &'__input1 ())>,
        failures: __wf::Failures<Error>,
        lent_failures: &'__run __wf::LentFailures<Error>,
        input0: &'__input1 Client,
        cells0: (__wf::Option<Vec<Url>>, __wf::Option<Vec<Page>>),
    }
    impl<'__run, '__input1> __wf::State for __State<'__run, '__input1> {
        type Error = Error;
        const ROUTES: &'static [__wf::Route] = __wf::plan_of(&__GRAPH).routes;
        const LINKS: &'static __wf::Links = &__wf::Links {
            awaited: &[0u64, 1u64],
            finally: 2u64,
            decides: false,
            are_uneven: true,
        };
        #[inline]
        fn plan() -> &'static __wf::Plan {
            __wf::plan_of(&__GRAPH)
        }
        fn vtable() -> __wf::ErrorVtable<Error> {
            let __probe = &__wf::probe::<Error>();
            __wf::ErrorVtable {
                source: __probe.error_source(),
                message: __probe.error_message(),
            }
        }
        fn failures(&mut self) -> &mut __wf::Failures<Error> {
            &mut self.failures
        }
    }
    #[allow(unreachable_code)]
    impl<'__run, '__input1> __State<'__run, '__input1> {
        #[inline]
        fn nodes() -> impl __wf::Group<Self> {
            __wf::leaf((
                __wf::task_node::<
                    0usize,
                    _,
                    _,
                    _,
                    _,
                >(
                    |__state: &mut Self, __turn: &__wf::Turn<'_>| {
                        #[allow(clippy::let_unit_value, unused_variables)]
                        let client = &(*__state.input0);
                        #[allow(clippy::let_unit_value, unused_variables)]
                        let __port1 = __wf::take(&mut __state.cells0.0);
                        __wf::When::new(move || {
                            if {
                                let __setting: __wf::bool = client.is_online();
                                __setting
                            } {
                                __wf::Some(
                                    __wf::Slotted::new({
                                        let __limit = {
                                            let __setting: __wf::usize = 4;
                                            __setting
                                        };
                                        __wf::Each::new(
                                            {
                                                #[diagnostic::on_unimplemented(
                                                    message = "`pages.url` takes the items of a collection, but `urls` gives `{Self}`",
                                                    label = "expected a collection",
                                                    note = "`each` needs a `Vec`, or anything else that a `for` loop takes"
                                                )]
                                                trait __Collection<Items, Impl> {
                                                    fn items(self) -> Items;
                                                }
                                                #[diagnostic::do_not_recommend]
                                                impl<T: __wf::IntoIterator> __Collection<T::IntoIter, ()>
                                                for T {
                                                    #[inline]
                                                    fn items(self) -> T::IntoIter {
                                                        self.into_iter()
                                                    }
                                                }
                                                #[diagnostic::do_not_recommend]
                                                impl<T: __wf::Decoy> __Collection<T, __wf::bool> for T {
                                                    fn items(self) -> T {
                                                        self
                                                    }
                                                }
                                                let __given = __port1;
                                                __Collection::items(__given)
                                            },
                                            __limit,
                                            __wf::describe::<Self>,
                                            move |__item, __turn: &__wf::Turn<'_>| {
                                                let __port1 = {
                                                    #[diagnostic::on_unimplemented(
                                                        message = "mismatched types: `urls` has items of type `{Self}`, but `pages.url` takes `{Port}`",
                                                        label = "expected `{Port}`, found `{Self}`",
                                                    )]
                                                    trait __Fits<Port> {
                                                        fn fit(self) -> Port;
                                                    }
                                                    #[diagnostic::do_not_recommend]
                                                    impl<T> __Fits<T> for T {
                                                        #[inline]
                                                        fn fit(self) -> T {
                                                            self
                                                        }
                                                    }
                                                    let __given = __item;
                                                    __Fits::<Url>::fit(__given)
                                                };
                                                {
                                                    let __timeout = __wf::Duration::new(2u64, 0u32);
                                                    {
                                                        let __backoff = __wf::Backoff {
                                                            retries: {
                                                                let __setting: __wf::u32 = 2;
                                                                __setting
                                                            },
                                                            backoff: __wf::Duration::new(0u64, 50000000u32),
                                                            ..__wf::Backoff::DEFAULT
                                                        };
                                                        let __clone1 = {
                                                            #[diagnostic::on_unimplemented(
                                                                message = "`pages.url` is cloned for every attempt of `retry`, but `{Self}` does not implement `Clone`",
                                                                label = "this needs a copy",
                                                                note = "borrow it with a reference, put it in an `Arc`, or derive `Clone`"
                                                            )]
                                                            trait __Copies: __wf::Sized {
                                                                fn cloner(&self) -> fn(&Self) -> Self;
                                                            }
                                                            #[diagnostic::do_not_recommend]
                                                            impl<T: __wf::Clone> __Copies for T {
                                                                #[inline]
                                                                fn cloner(&self) -> fn(&T) -> T {
                                                                    T::clone
                                                                }
                                                            }
                                                            let __given = &__port1;
                                                            __Copies::cloner(__given)
                                                        };
                                                        __wf::Retry::new(
                                                            move || __backoff,
                                                            __wf::TokioClock,
                                                            __wf::describe::<Self>,
                                                            move |__turn: &__wf::Turn<'_>| {
                                                                #[allow(unused_variables)]
                                                                let __port1 = __clone1(&__port1);
                                                                {
                                                                    let __judge = {
                                                                        move |
                                                                            __output: Result<Page, Error>,
                                                                        | -> __wf::Exit<_, Error> {
                                                                            let __kind = (&__wf::probe::<Result<Page, Error>>())
                                                                                .output_kind();
                                                                            match __kind.split(__output) {
                                                                                __wf::Ok(__value) => __wf::Exit::Done(__value),
                                                                                #[allow(unreachable_code)]
                                                                                __wf::Err(__error) => {
                                                                                    let __advice = __wf::advise(
                                                                                        &__error,
                                                                                        |_| true,
                                                                                        |_| __wf::None,
                                                                                    );
                                                                                    __wf::Exit::Failed(
                                                                                        {
                                                                                            #[diagnostic::on_unimplemented(
                                                                                                message = "node `pages` fails with `{Self}`, which does not convert to the workflow's error `{E}`",
                                                                                                label = "`?` could not convert this error either",
                                                                                                note = "implement `From<{Self}>` for `{E}`, or use `map_err` in the node"
                                                                                            )]
                                                                                            trait __Raises<E, Kind> {
                                                                                                fn raise(self, _: Kind) -> E;
                                                                                            }
                                                                                            #[diagnostic::do_not_recommend]
                                                                                            impl<X: __wf::Raises<E, Kind>, E, Kind> __Raises<E, Kind>
                                                                                            for X {
                                                                                                #[inline]
                                                                                                fn raise(self, _: Kind) -> E {
                                                                                                    __wf::Raises::raise(self)
                                                                                                }
                                                                                            }
                                                                                            __Raises::<Error, _>::raise(__error, __kind)
                                                                                        },
                                                                                        __advice,
                                                                                    )
                                                                                }
                                                                            }
                                                                        }
                                                                    };
                                                                    __wf::Timeout::new(
                                                                        __wf::Judged::new(
                                                                            __wf::Inline::new(__Bodies::pages(client, __port1)),
                                                                            __judge,
                                                                        ),
                                                                        __wf::TokioClock,
                                                                        __timeout,
                                                                        {
                                                                            #[diagnostic::on_unimplemented(
                                                                                message = "node `pages` can fail with `TimedOut`, which does not convert to the workflow's error `{E}`",
                                                                                label = "this needs `{E}: From<TimedOut>`",
                                                                                note = "implement `From<workflow_runtime::TimedOut>` for `{E}`"
                                                                            )]
                                                                            trait __Converts<E> {
                                                                                fn convert(self) -> E;
                                                                            }
                                                                            #[diagnostic::do_not_recommend]
                                                                            impl<X, E: __wf::From<X>> __Converts<E> for X {
                                                                                fn convert(self) -> E {
                                                                                    E::from(self)
                                                                                }
                                                                            }
                                                                            |__error: __wf::TimedOut| __Converts::<
                                                                                Error,
                                                                            >::convert(__error)
                                                                        },
                                                                    )
                                                                }
                                                            },
                                                        )
                                                    }
                                                }
                                            },
                                        )
                                    }),
                                )
                            } else {
                                __wf::None
                            }
                        })
                    },
                    |__state: &mut Self, __value| {
                        __state.cells0.1 = __wf::Some({
                            #[diagnostic::on_unimplemented(
                                message = "mismatched types: `pages` gives `{Self}`, but `log.pages` takes `{Port}`",
                                label = "expected `{Port}`, found `{Self}`",
                                note = "in `Option<Result<Vec<Page>, &Error>>`, `Option` and `Result` stand for a skip and a failure of `pages`; the type of its value goes inside",
                                note = "`pages` has `each`, so it gives a `Vec` with a value for every item"
                            )]
                            trait __Fits<Port> {
                                fn fit(self) -> Port;
                            }
                            #[diagnostic::do_not_recommend]
                            impl<T> __Fits<T> for T {
                                #[inline]
                                fn fit(self) -> T {
                                    self
                                }
                            }
                            let __given = __value;
                            __Fits::<Vec<Page>>::fit(__given)
                        });
                    },
                ),
                (
                    |__state: &mut Self, __turn: &__wf::Turn<'_>| __Bodies::log({
                        let __error = match __turn.failure_at(0u16) {
                            __wf::Some(__found) => {
                                let __failure = __state
                                    .failures
                                    .lend(__found, __state.lent_failures);
                                __wf::Some({
                                    #[diagnostic::on_unimplemented(
                                        message = "mismatched types: a failure of `pages` arrives as `{E}`, but `log.pages` takes `&{Port}`",
                                        label = "expected the workflow's error type",
                                        note = "the error of a `Result` port is `{E}`, `&{E}`, `Failure<{E}>` or `&Failure<{E}>`"
                                    )]
                                    trait __Arrives<E, Port> {
                                        fn arrive(&self) -> &Port;
                                    }
                                    #[diagnostic::do_not_recommend]
                                    impl<E, Port: __wf::LentError<E>> __Arrives<E, Port>
                                    for __wf::Failure<E> {
                                        fn arrive(&self) -> &Port {
                                            Port::from_failure(self)
                                        }
                                    }
                                    __Arrives::<Error, Error>::arrive(__failure)
                                })
                            }
                            __wf::None => __wf::None,
                        };
                        __wf::received(&mut __state.cells0.1, __error)
                    }),
                    |__state: &mut Self, __turn: &mut __wf::Turn<'_>, __output: ()| {
                        let __value = __output;
                        __wf::TurnEnd::Succeeded
                    },
                ),
                __wf::Vacant,
                __wf::Vacant,
                __wf::Vacant,
                __wf::Vacant,
                __wf::Vacant,
                __wf::Vacant,
                __wf::Vacant,
                __wf::Vacant,
                __wf::Vacant,
                __wf::Vacant,
                __wf::Vacant,
                __wf::Vacant,
                __wf::Vacant,
                __wf::Vacant,
            ))
        }
    }
    const _: () = {
        #[allow(dead_code)]
        fn options() {}
        #[allow(
            clippy::missing_errors_doc,
            clippy::too_many_arguments,
            dead_code,
            deprecated
        )]
        impl Crawl {
            /// Runs this workflow, and gives its output.
            fn run(
                client: &Client,
                urls: Vec<Url>,
            ) -> impl __wf::Future<Output = Result<(), Error>> {
                __wf::map(
                    Self::__execute(__wf::unreported(), client, urls),
                    |__conclusion| {
                        let __result = __conclusion.output(Self::__FROM_TIMEOUT);
                        __result
                    },
                )
            }
            /// Runs this workflow with options, and tells what became of each node.
            async fn run_with(
                options: __wf::Options<'_>,
                client: &Client,
                urls: Vec<Url>,
            ) -> __wf::Report<(), Error> {
                Self::__execute(options, client, urls)
                    .await
                    .report(__wf::plan_of(&__GRAPH))
            }
        }
    };
    #[allow(clippy::all, clippy::pedantic, deprecated)]
    impl __wf::Signalled for Crawl {
        #[inline]
        fn has_signals() -> __wf::bool {
            false
        }
    }
    #[allow(
        clippy::missing_errors_doc,
        clippy::too_many_arguments,
        dead_code,
        deprecated
    )]
    impl Crawl {
        /// The nodes, ports and edges of this workflow.
        const GRAPH: &'static __wf::Graph = &__GRAPH;
        const __FROM_TIMEOUT: __wf::Option<fn(__wf::TimedOut) -> Error> = __wf::None;
        #[doc(hidden)]
        fn __run_nested(
            __link: __wf::ParentLink,
            (client, urls): (&Client, Vec<Url>),
        ) -> __wf::InnerRun<
            Self,
            impl __wf::Future<Output = __wf::Option<Result<(), Error>>>,
            false,
            impl __wf::Sized,
        > {
            __wf::InnerRun::new(
                __wf::map(
                    Self::__execute(__wf::nested_options(__link), client, urls),
                    |__conclusion| {
                        let __result = __wf::nested_output(
                            __conclusion.report(__wf::plan_of(&__GRAPH)),
                            Self::__FROM_TIMEOUT,
                        )?;
                        __wf::Some(__result)
                    },
                ),
                (),
            )
        }
        async fn __execute(
            __options: __wf::Options<'_>,
            client: &Client,
            urls: Vec<Url>,
        ) -> __wf::Conclusion<(), Error> {
            let __lent_failures = __wf::LentFailures::new(2usize);
            let mut __lent_values = ();
            let (__ending, __output, __failures) = {
                let mut __state = __State {
                    workflow: __wf::PhantomData::<Self>,
                    lifetimes: __wf::PhantomData,
                    failures: __wf::Failures::new(),
                    lent_failures: &__lent_failures,
                    input0: client,
                    cells0: (__wf::None, __wf::None),
                };
                __state.cells0.0 = __wf::Some(urls);
                let __ending = {
                    let __nodes = __wf::pin!(__State::nodes());
                    let mut __run = __wf::Run::<
                        1usize,
                        _,
                        _,
                    >::new(__options, &mut __state, __nodes);
                    if __run.go_straight().await {
                        __run.arrive()
                    } else {
                        __run.detour::<2usize, { __wf::words_for(2usize) }>().await
                    }
                };
                (__ending, __wf::Some(()), __state.failures)
            };
            let __failures = __lent_failures.restore(__failures);
            __wf::Conclusion::new(
                __wf::plan_of(&__GRAPH),
                __ending,
                __failures,
                __output,
            )
        }
    }
};
