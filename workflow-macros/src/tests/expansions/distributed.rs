#[cfg_attr(
    doc,
    doc = " A workflow.\n \n # Graph\n \n <div style='overflow:auto;max-height:80vh;margin-bottom:1em'><svg viewBox='0 0 94 172' role='img' aria-label='The graph of the workflow' style='display:block;width:100%;max-width:94px;min-width:66px;font:14px var(--font-family-code,monospace)'><marker id='workflow-arrow' viewBox='0 0 8 8' refX='1' refY='4' markerWidth='7' markerHeight='7' orient='auto'><path d='M0 0L8 4L0 8z' fill='gray'></path></marker><g fill='none' stroke='gray' marker-end='url(#workflow-arrow)'><path d='M47 31C47 47 47 47 47 63V65'><title>order.card -&gt; charge.card: &amp;Card</title></path><path d='M47 101C47 117 47 117 47 133V135'><title>charge -&gt; return</title></path></g><g fill='currentColor' text-anchor='middle'><rect x='13' y='1' width='68' height='30' rx='15' stroke='gray' style='fill:none'></rect><text x='47' y='21'>order</text><rect x='9' y='71' width='76' height='30' rx='4' stroke='gray' style='fill:var(--code-block-background-color,none)'></rect><text x='47' y='91'>charge</text><rect x='9' y='141' width='76' height='30' rx='15' stroke='gray' style='fill:none'></rect><text x='47' y='161'>return</text></g></svg></div>\n \n # Nodes\n \n | Node | Takes | Gives | Notes |\n |---|---|---|---|\n | ` charge ` | ` card: &Card ` from ` order.card `<br>` key: String ` | ` Result<Receipt, Error> ` |  |\n "
)]
#[allow(missing_copy_implementations, missing_debug_implementations)]
struct Pay {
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
        async fn charge(card: &Card, key: String) -> Result<Receipt, Error> {
            let __given = charge(card, key);
            let __future = {
                #[diagnostic::on_unimplemented(
                    message = "node `charge` needs an async function, but `charge` returns `{Self}`",
                    label = "this function is not async",
                    note = "call it in a body, `{{ charge(card, key) }}`, or mark the node `#[blocking]` if it is slow"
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
        texts: &[],
        policy: __wf::Policy::Continue,
        has_when: false,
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
        name: "Pay",
        docs: "",
        stored_name: "Pay",
        version: 2u32,
        timeout_reads: __wf::None,
        inputs: &[
            __wf::InputPlan {
                name: "order",
                ty: "Order",
                is_context: false,
            },
        ],
        nodes: &[
            __wf::NodePlan {
                name: "charge",
                ty: "Result<Receipt, Error>",
                ports: &[
                    __wf::PortPlan {
                        name: "card",
                        ty: "&Card",
                        accepts: __wf::Accepts::Value,
                        owns_failure: false,
                    },
                    __wf::PortPlan {
                        name: "key",
                        ty: "String",
                        accepts: __wf::Accepts::Value,
                        owns_failure: false,
                    },
                ],
                edges: &[
                    __wf::EdgePlan {
                        source: __wf::Source::Input(0),
                        fields: ".card",
                        port: __wf::Some(0),
                        is_alternative: false,
                    },
                ],
                successors: &[],
                predecessors: 0,
                place: 0,
                attributes: &__ATTRIBUTES0,
            },
        ],
        order: &[0],
        roots: &[0],
        finally: &[],
        is_saga: false,
        output: __wf::Inlet {
            ports: &[
                __wf::PortPlan {
                    name: "return",
                    ty: "Receipt",
                    accepts: __wf::Accepts::Value,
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
        },
        routes: &[
            __wf::Route {
                waves: &[
                    __wf::Waves {
                        ends: 1u16,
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
    struct __State<'__run> {
        workflow: __wf::PhantomData<Pay>,
        lifetimes: __wf::PhantomData<(&'__run (),)>,
        failures: __wf::Failures<Error>,
        input0: &'__run Order,
        cells0: (__wf::Option<Receipt>,),
    }
    impl<'__run> __wf::State for __State<'__run> {
        type Error = Error;
        const ROUTES: &'static [__wf::Route] = __wf::plan_of(&__GRAPH).routes;
        const LINKS: &'static __wf::Links = &__wf::Links {
            awaited: &[0u64],
            finally: 0u64,
            decides: false,
            are_uneven: false,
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
    impl<'__run> __State<'__run> {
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
                        let __codec = {
                            use __value_codec_charge::__Records;
                            __Records::codec()
                        };
                        #[allow(clippy::let_unit_value, unused_variables)]
                        let __port0 = {
                            use __lends_0::__Lends;
                            let __given = &(*__state.input0).card;
                            __Lends::<Card, _>::lend(__given)
                        };
                        #[allow(clippy::let_unit_value, unused_variables)]
                        let __port1 = {
                            use __fits_2::__Fits;
                            let __given = __wf::durable::idempotency_key(__turn);
                            __Fits::<String>::fit(__given)
                        };
                        __wf::durable::recorded(
                            {
                                __wf::durable::booked({
                                    let __judge = {
                                        move |
                                            __output: Result<Receipt, Error>,
                                        | -> __wf::Exit<_, Error> {
                                            let __kind = (&__wf::probe::<Result<Receipt, Error>>())
                                                .output_kind();
                                            match __kind.split(__output) {
                                                __wf::Ok(__value) => __wf::Exit::Done(__value),
                                                #[allow(unreachable_code)]
                                                __wf::Err(__error) => {
                                                    let __advice = __wf::Advice::GiveUp;
                                                    __wf::Exit::Failed(
                                                        {
                                                            use __raised_charge::__Raises;
                                                            __Raises::<Error, _>::raise(__error, __kind)
                                                        },
                                                        __advice,
                                                    )
                                                }
                                            }
                                        }
                                    };
                                    __wf::Judged::new(
                                        ({
                                            use __wf::durable::ProbeOwnError as _;
                                            (&&&&__wf::probe::<(Result<Receipt, Error>, Error)>())
                                                .own_codec()
                                        })
                                            .noting(
                                                __wf::Inline::new(__Bodies::charge(__port0, __port1)),
                                            ),
                                        __judge,
                                    )
                                })
                            },
                            __codec.whole(),
                            <Pay as __wf::durable::Fails<_>>::errors,
                        )
                    },
                    |__state: &mut Self, __value| {
                        __state.cells0.0 = __wf::Some(__value);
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
        impl Pay {
            /// Runs this workflow, and gives its output.
            fn run(order: Order) -> impl __wf::Future<Output = Result<Receipt, Error>> {
                __wf::map(
                    Self::__execute(__wf::unreported(), order),
                    |__conclusion| {
                        let __result = __conclusion.output(Self::__FROM_TIMEOUT);
                        __result
                    },
                )
            }
            /// Runs this workflow with options, and tells what became of each node.
            async fn run_with(
                options: __wf::Options<'_>,
                order: Order,
            ) -> __wf::Report<Receipt, Error> {
                Self::__execute(options, order).await.report(__wf::plan_of(&__GRAPH))
            }
        }
    };
    #[allow(clippy::all, clippy::pedantic, deprecated)]
    impl __wf::Signalled for Pay {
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
    impl Pay {
        /// The nodes, ports and edges of this workflow.
        const GRAPH: &'static __wf::Graph = &__GRAPH;
        const __FROM_TIMEOUT: __wf::Option<fn(__wf::TimedOut) -> Error> = __wf::None;
        #[doc(hidden)]
        fn __run_nested(
            __link: __wf::ParentLink,
            (order,): (Order,),
        ) -> __wf::InnerRun<
            Self,
            impl __wf::Future<Output = __wf::Option<Result<Receipt, Error>>>,
            false,
            impl __wf::Sized,
        > {
            __wf::InnerRun::new(
                __wf::map(
                    Self::__execute(__wf::nested_options(__link), order),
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
            order: Order,
        ) -> __wf::Conclusion<Receipt, Error> {
            let __options = __wf::durable::with_keys(__options);
            let mut __lent_values = ();
            let (__ending, __output, __failures) = {
                let mut __state = __State {
                    workflow: __wf::PhantomData::<Self>,
                    lifetimes: __wf::PhantomData,
                    failures: __wf::Failures::new(),
                    input0: &order,
                    cells0: (__wf::None,),
                };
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
                        __run.detour::<1usize, { __wf::words_for(1usize) }>().await
                    }
                };
                (__ending, __state.cells0.0.take(), __state.failures)
            };
            __wf::Conclusion::new(
                __wf::plan_of(&__GRAPH),
                __ending,
                __failures,
                __output,
            )
        }
    }
    #[allow(deprecated)]
    impl __wf::durable::Durable for Pay {
        fn plan() -> &'static __wf::Plan {
            __wf::plan_of(&__GRAPH)
        }
    }
    #[allow(clippy::all, clippy::pedantic, deprecated)]
    impl __wf::durable::Fails<Error> for Pay {
        fn errors() -> __wf::durable::ErrorCodec<Error> {
            use __wf::durable::{ProbeConversion as _, ProbeNestedError as _};
            __wf::durable::ErrorCodec::with_own_errors(
                {
                    use __wf::durable::ProbeErrorKind as _;
                    let __probe = &__wf::probe::<Error>();
                    let __kind = __probe.error_kind();
                    let __vtable = __wf::ErrorVtable {
                        source: __probe.error_source(),
                        message: __probe.error_message(),
                    };
                    {
                        #[diagnostic::on_unimplemented(
                            message = "a failure of node `charge` cannot be recorded: `{Self}` is neither serde nor `From<RecordedError>`",
                            label = "the error type of a durable workflow",
                            note = "derive `Serialize` and `Deserialize` for it, or implement `From<workflow_runtime::RecordedError>`, which keeps its messages"
                        )]
                        trait __Records<Kind>: __wf::Sized {
                            fn codec(
                                _: Kind,
                                _: __wf::ErrorVtable<Self>,
                            ) -> __wf::durable::ErrorCodec<Self>;
                        }
                        #[diagnostic::do_not_recommend]
                        impl<E: __wf::durable::RecordsAs<Kind>, Kind> __Records<Kind>
                        for E {
                            fn codec(
                                _: Kind,
                                __vtable: __wf::ErrorVtable<E>,
                            ) -> __wf::durable::ErrorCodec<E> {
                                __wf::durable::RecordsAs::codec(__vtable)
                            }
                        }
                        __Records::codec(__kind, __vtable)
                    }
                },
                (&__wf::probe::<(__wf::TimedOut, Error)>()).conversion(),
                (&__wf::probe::<(__wf::Panicked, Error)>()).conversion(),
                (&__wf::probe::<(__wf::Exhausted, Error)>()).conversion(),
                |__node, __own| match __node {
                    "charge" => {
                        ({
                            use __wf::durable::ProbeOwnError as _;
                            (&&&&__wf::probe::<(Result<Receipt, Error>, Error)>())
                                .own_codec()
                        })
                            .revive(__own)
                    }
                    _ => __wf::None,
                },
            )
        }
    }
    const _: () = {
        #[allow(dead_code)]
        fn journal() {}
        #[allow(dead_code)]
        fn id() {}
        #[allow(dead_code)]
        fn options() {}
        #[allow(clippy::too_many_arguments, deprecated)]
        impl Pay {
            /// Runs this workflow against a journal. Calling again with the same id resumes the run.
            async fn run_durable(
                journal: &__wf::durable::Journal,
                id: &__wf::durable::str,
                options: __wf::Options<'_>,
                order: Order,
            ) -> __wf::Report<Receipt, Error> {
                __wf::durable::run_durable(
                        journal,
                        id,
                        __wf::plan_of(&__GRAPH),
                        (order,),
                        Self::__inputs,
                        options,
                        |__options, (order,)| __wf::map(
                            Self::__execute(__options, order),
                            |__conclusion| __conclusion.report(__wf::plan_of(&__GRAPH)),
                        ),
                    )
                    .await
            }
        }
    };
    #[allow(deprecated)]
    impl Pay {
        #[allow(clippy::all, clippy::pedantic, dead_code, unused_variables)]
        fn __inputs<'__given>(
            (order,): &'__given (Order,),
        ) -> __wf::durable::Inputs<'__given> {
            __wf::durable::Inputs::new([
                (
                    "order",
                    __wf::remote::InputCodec::input(
                        {
                            use __input_codec_order::__Sent;
                            <Order as __Sent>::codec()
                        },
                        order,
                    ),
                ),
            ])
        }
    }
    #[allow(
        clippy::multiple_bound_locations,
        deprecated,
        unused_mut,
        unused_parens,
        unused_variables
    )]
    const _: () = {
        use __wf::remote as __remote;
        fn __input_codec0() -> __remote::InputCodec<Order> {
            use __input_codec_order::__Sent;
            <Order as __Sent>::codec()
        }
        fn __codec0() -> __wf::durable::ValueCodec<Receipt> {
            use __value_codec_charge::__Records;
            __Records::codec()
        }
        fn __serve0<'__call>(
            __contexts: (),
            __call: __remote::Call<'__call>,
        ) -> __remote::Answering<'__call> {
            __wf::Box::pin(async move {
                let __ports = __call.reader::<Pay>();
                let mut __decoded0 = __ports.sent("order", &__input_codec0())?;
                let mut __cell = match &__decoded0 {
                    __wf::Some(__value) => {
                        __wf::Some({
                            use __lends_0::__Lends;
                            let __given = &(*__value).card;
                            __Lends::<Card, _>::lend(__given)
                        })
                    }
                    __wf::None => __wf::None,
                };
                let __port0 = __wf::take(&mut __cell);
                let mut __cell = __wf::Some({
                    use __fits_2::__Fits;
                    let __given = __call.idempotency_key();
                    __Fits::<String>::fit(__given)
                });
                let __port1 = __wf::take(&mut __cell);
                let __backoff = __wf::Backoff::DEFAULT;
                let __task = {
                    let __judge = {
                        move |__output: Result<Receipt, Error>| -> __wf::Exit<_, Error> {
                            let __kind = (&__wf::probe::<Result<Receipt, Error>>())
                                .output_kind();
                            match __kind.split(__output) {
                                __wf::Ok(__value) => __wf::Exit::Done(__value),
                                #[allow(unreachable_code)]
                                __wf::Err(__error) => {
                                    let __advice = __wf::Advice::GiveUp;
                                    __wf::Exit::Failed(
                                        {
                                            use __raised_charge::__Raises;
                                            __Raises::<Error, _>::raise(__error, __kind)
                                        },
                                        __advice,
                                    )
                                }
                            }
                        }
                    };
                    __wf::Judged::new(
                        ({
                            use __wf::durable::ProbeOwnError as _;
                            (&&&&__wf::probe::<(Result<Receipt, Error>, Error)>())
                                .own_codec()
                        })
                            .noting(
                                __wf::Inline::new(__Bodies::charge(__port0, __port1)),
                            ),
                        __judge,
                    )
                };
                let __exit = __call.attempt(0usize, __task, &__ports).await;
                __call.reply(__exit, __backoff, &__ports, __codec0())
            })
        }
        fn __serve<'__call>(
            __contexts: (),
            __call: __remote::Call<'__call>,
        ) -> __remote::Answering<'__call> {
            let __nodes: &[for<'__any> fn(
                (),
                __remote::Call<'__any>,
            ) -> __remote::Answering<'__any>] = &[__serve0];
            __call.dispatch::<Pay, ()>(__contexts, __nodes, __wf::None)
        }
        impl __remote::Nestable for Pay {}
        impl __remote::Distributed for Pay {
            type Contexts = ();
            type Inputs = (Order,);
            type Value = Receipt;
            type Error = Error;
        }
        impl __remote::Served<
            __remote::ContextsOf<Pay>,
            __remote::InputsOf<Pay>,
            Receipt,
            Error,
        > for Pay {
            type Output = Result<Receipt, Error>;
            type Arguments<'__call> = (__wf::Option<Order>,);
            fn serve<'__call>(
                __contexts: &'__call __remote::ContextsOf<Self>,
                __call: __remote::Call<'__call>,
            ) -> __remote::Answering<'__call> {
                __serve((), __call)
            }
            fn serve_nested<'__call>(
                mut __arguments: Self::Arguments<'__call>,
                __call: __remote::Call<'__call>,
            ) -> __remote::Answering<'__call> {
                __wf::Box::pin(async move { __serve((), __call).await })
            }
            fn inputs(__inputs: &__remote::InputsOf<Self>) -> __wf::durable::Inputs<'_> {
                __wf::durable::Inputs::new([
                    (
                        "order",
                        __input_codec0().input(__remote::Borrow::borrow(&__inputs.0)),
                    ),
                ])
            }
            fn with_inputs<__T>(
                mut __arguments: Self::Arguments<'_>,
                __take: impl __wf::FnOnce(__wf::durable::Inputs<'_>) -> __T,
            ) -> __T {
                __take(
                    __wf::durable::Inputs::new([
                        (
                            "order",
                            __input_codec0().input(&__wf::take(&mut __arguments.0)),
                        ),
                    ]),
                )
            }
            #[inline]
            fn decode_inputs(
                mut __stored: __remote::StoredArguments,
            ) -> __wf::Result<__remote::InputsOf<Self>, __remote::Trouble> {
                let __inputs = (__stored.take("order", __input_codec0())?,);
                __stored.finish()?;
                __wf::Ok(__inputs)
            }
            #[inline]
            fn execute(
                __contexts: __remote::ContextsOf<Self>,
                __inputs: __remote::InputsOf<Self>,
                __options: __wf::Options<'static>,
            ) -> __remote::Running<Receipt, Error> {
                __wf::Box::pin(async move {
                    Self::__execute(__options, __inputs.0)
                        .await
                        .report(__wf::plan_of(&__GRAPH))
                })
            }
            #[inline]
            fn check_records(__check: &mut __remote::RecordCheck<'_, Error>) {
                __check.node(0usize, __codec0());
            }
            fn value(
                __ports: &__remote::Reader<'_, Error>,
            ) -> __wf::Result<Receipt, __remote::Trouble> {
                let mut __decoded1 = __ports.value("charge", &__codec0().whole())?;
                let mut __cell = match __decoded1 {
                    __wf::Some(__value) => __wf::Some(__value),
                    __wf::None => __wf::None,
                };
                let __output = __wf::take(&mut __cell);
                __wf::Ok(__output)
            }
            fn output(
                __report: __wf::Report<Receipt, Error>,
            ) -> __wf::Option<Result<Receipt, Error>> {
                let __result = __wf::nested_output(__report, Self::__FROM_TIMEOUT)?;
                __wf::Some(__result)
            }
        }
    };
    #[allow(dead_code, non_snake_case, unused_imports)]
    mod __input_codec_order {
        use runtime::__private as __wf;
        #[diagnostic::on_unimplemented(
            message = "the input `order` cannot be sent to a worker: `{Self}` is not `Serialize + DeserializeOwned`",
            label = "this travels between processes",
            note = "derive both for it, or mark the input `#[context]` and give it to each worker"
        )]
        pub trait __Sent: __wf::remote::Own {
            fn codec() -> __wf::remote::InputCodec<Self>;
        }
        #[diagnostic::do_not_recommend]
        impl<T> __Sent for T
        where
            T: ?__wf::Sized + __wf::durable::Serialize
                + __wf::remote::Own<Owned: __wf::durable::DeserializeOwned>,
        {
            fn codec() -> __wf::remote::InputCodec<T> {
                __wf::remote::wire()
            }
        }
    }
    #[allow(dead_code, non_snake_case, unused_imports)]
    mod __raised_charge {
        use runtime::__private as __wf;
        #[diagnostic::on_unimplemented(
            message = "node `charge` fails with `{Self}`, which does not convert to the workflow's error `{E}`",
            label = "`?` could not convert this error either",
            note = "implement `From<{Self}>` for `{E}`, or use `map_err` in the node"
        )]
        pub trait __Raises<E, Kind> {
            fn raise(self, _: Kind) -> E;
        }
        #[diagnostic::do_not_recommend]
        impl<X: __wf::Raises<E, Kind>, E, Kind> __Raises<E, Kind> for X {
            #[inline]
            fn raise(self, _: Kind) -> E {
                __wf::Raises::raise(self)
            }
        }
    }
    #[allow(dead_code, non_snake_case, unused_imports)]
    mod __value_codec_charge {
        use runtime::__private as __wf;
        #[diagnostic::on_unimplemented(
            message = "the value of node `charge` cannot be recorded: `{Self}` is not `Serialize + DeserializeOwned`",
            label = "the output of a node in a durable workflow",
            note = "derive `Serialize` and `Deserialize` for it; pass a handle to the workflow as a `#[context]`, and stream items with `~>`"
        )]
        pub trait __Records: __wf::Sized {
            fn codec() -> __wf::durable::ValueCodec<Self>;
        }
        #[diagnostic::do_not_recommend]
        impl<T: __wf::durable::Serialize + __wf::durable::DeserializeOwned> __Records
        for T {
            #[inline]
            fn codec() -> __wf::durable::ValueCodec<T> {
                __wf::durable::ValueCodec::serde()
            }
        }
    }
    #[allow(dead_code, non_snake_case, unused_imports)]
    mod __fits_0 {
        use runtime::__private as __wf;
        #[diagnostic::on_unimplemented(
            message = "mismatched types: `order.card` gives `{Self}`, but `charge.card` takes `{Port}`",
            label = "expected `{Port}`, found `{Self}`",
        )]
        pub trait __Fits<Port> {
            fn fit(self) -> Port;
        }
        #[diagnostic::do_not_recommend]
        impl<T> __Fits<T> for T {
            #[inline]
            fn fit(self) -> T {
                self
            }
        }
    }
    #[allow(dead_code, non_snake_case, unused_imports)]
    mod __lends_0 {
        use runtime::__private as __wf;
        #[diagnostic::on_unimplemented(
            message = "mismatched types: `order.card` gives `{Self}`, but `charge.card` takes `&{U}`",
            label = "expected `&{U}`, found `{Self}`",
        )]
        pub trait __Lends<U: ?__wf::Sized, Path> {
            fn lend(&self) -> &U;
        }
        #[diagnostic::do_not_recommend]
        impl<
            T: ?__wf::Sized + __wf::Lends<U, Path>,
            U: ?__wf::Sized,
            Path,
        > __Lends<U, Path> for T {
            #[inline]
            fn lend(&self) -> &U {
                __wf::Lends::lend(self)
            }
        }
    }
    #[allow(dead_code, non_snake_case, unused_imports)]
    mod __field_cloner_0 {
        use runtime::__private as __wf;
        #[diagnostic::on_unimplemented(
            message = "`charge.card` needs a copy of `order.card`, but `{Self}` does not implement `Clone`",
            label = "this needs a copy",
            note = "write `edge move order.card -> …`, borrow it with a port of type `&{Self}`, or derive `Clone`"
        )]
        pub trait __Copies: __wf::Sized {
            fn cloner(&self) -> fn(&Self) -> Self;
        }
        #[diagnostic::do_not_recommend]
        impl<T: __wf::Clone> __Copies for T {
            #[inline]
            fn cloner(&self) -> fn(&T) -> T {
                T::clone
            }
        }
    }
    #[allow(dead_code, non_snake_case, unused_imports)]
    mod __field_codec_0 {
        use runtime::__private as __wf;
        #[diagnostic::on_unimplemented(
            message = "`order.card` cannot be sent to a worker: `{Self}` is not `Serialize + DeserializeOwned`",
            label = "this travels between processes",
            note = "every item of an `each` gets it apart; derive both for it, or pass the whole value"
        )]
        pub trait __Sent: __wf::remote::Own {
            fn codec() -> __wf::remote::InputCodec<Self>;
        }
        #[diagnostic::do_not_recommend]
        impl<T> __Sent for T
        where
            T: ?__wf::Sized + __wf::durable::Serialize
                + __wf::remote::Own<Owned: __wf::durable::DeserializeOwned>,
        {
            fn codec() -> __wf::remote::InputCodec<T> {
                __wf::remote::wire()
            }
        }
    }
    #[allow(dead_code, non_snake_case, unused_imports)]
    mod __fits_1 {
        use runtime::__private as __wf;
        #[diagnostic::on_unimplemented(
            message = "mismatched types: `charge` gives `{Self}`, but `return` takes `{Port}`",
            label = "expected `{Port}`, found `{Self}`",
        )]
        pub trait __Fits<Port> {
            fn fit(self) -> Port;
        }
        #[diagnostic::do_not_recommend]
        impl<T> __Fits<T> for T {
            #[inline]
            fn fit(self) -> T {
                self
            }
        }
    }
    #[allow(dead_code, non_snake_case, unused_imports)]
    mod __fits_2 {
        use runtime::__private as __wf;
        #[diagnostic::on_unimplemented(
            message = "mismatched types: `idempotency_key` gives `{Self}`, but `charge.key` takes `{Port}`",
            label = "expected `{Port}`, found `{Self}`",
        )]
        pub trait __Fits<Port> {
            fn fit(self) -> Port;
        }
        #[diagnostic::do_not_recommend]
        impl<T> __Fits<T> for T {
            #[inline]
            fn fit(self) -> T {
                self
            }
        }
    }
};
