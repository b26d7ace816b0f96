#[cfg_attr(
    doc,
    doc = " A workflow.\n \n # Graph\n \n <div style='overflow:auto;max-height:80vh;margin-bottom:1em'><svg viewBox='0 0 94 242' role='img' aria-label='The graph of the workflow' style='display:block;width:100%;max-width:94px;min-width:66px;font:14px var(--font-family-code,monospace)'><marker id='workflow-arrow' viewBox='0 0 8 8' refX='1' refY='4' markerWidth='7' markerHeight='7' orient='auto'><path d='M0 0L8 4L0 8z' fill='gray'></path></marker><g fill='none' stroke='gray' marker-end='url(#workflow-arrow)'><path d='M47 31C47 47 47 47 47 63V65'><title>id -&gt; user.id: u32</title></path><path d='M47 101C47 117 47 117 47 133V135'><title>user.name -&gt; text.name: &amp;str</title></path><path d='M47 171C47 187 47 187 47 203V205'><title>text -&gt; return</title></path></g><g fill='currentColor' text-anchor='middle'><rect x='26' y='1' width='42' height='30' rx='15' stroke='gray' style='fill:none'></rect><text x='47' y='21'>id</text><rect x='17' y='71' width='60' height='30' rx='4' stroke='gray' style='fill:var(--code-block-background-color,none)'></rect><text x='47' y='91'>user</text><rect x='17' y='141' width='60' height='30' rx='4' stroke='gray' style='fill:var(--code-block-background-color,none)'></rect><text x='47' y='161'>text</text><rect x='9' y='211' width='76' height='30' rx='15' stroke='gray' style='fill:none'></rect><text x='47' y='231'>return</text></g></svg></div>\n \n # Nodes\n \n | Node | Takes | Gives | Notes |\n |---|---|---|---|\n | ` user ` | ` id: u32 ` | ` Result<User, Error> ` |  |\n | ` text ` | ` name: &str ` from ` user.name ` | ` String ` |  |\n "
)]
#[allow(missing_copy_implementations, missing_debug_implementations)]
struct Greet {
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
        fn user(id: u32) -> impl __wf::Future<Output = Result<User, Error>> {
            let __given = load_user(id);
            let __future = {
                #[diagnostic::on_unimplemented(
                    message = "node `user` needs an async function, but `load_user` returns `{Self}`",
                    label = "this function is not async",
                    note = "call it in a body, `{{ load_user(id) }}`, or mark the node `#[blocking]` if it is slow"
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
            __wf::map(__future, |__output| -> Result<User, Error> { __output })
        }
        async fn text(name: &str) -> String {
            format!("Hello, {name}")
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
        name: "Greet",
        docs: "",
        stored_name: "Greet",
        version: 1u32,
        timeout_reads: __wf::None,
        inputs: &[
            __wf::InputPlan {
                name: "id",
                ty: "u32",
                is_context: false,
            },
        ],
        nodes: &[
            __wf::NodePlan {
                name: "user",
                ty: "Result<User, Error>",
                ports: &[
                    __wf::PortPlan {
                        name: "id",
                        ty: "u32",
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
                ],
                successors: &[1],
                predecessors: 0,
                place: 0,
                attributes: &__ATTRIBUTES0,
            },
            __wf::NodePlan {
                name: "text",
                ty: "String",
                ports: &[
                    __wf::PortPlan {
                        name: "name",
                        ty: "&str",
                        accepts: __wf::Accepts::Value,
                        owns_failure: false,
                    },
                ],
                edges: &[
                    __wf::EdgePlan {
                        source: __wf::Source::Node(0),
                        fields: ".name",
                        port: __wf::Some(0),
                        is_alternative: false,
                    },
                ],
                successors: &[],
                predecessors: 1,
                place: 1,
                attributes: &__ATTRIBUTES0,
            },
        ],
        order: &[0, 1],
        roots: &[0],
        finally: &[],
        is_saga: false,
        output: __wf::Inlet {
            ports: &[
                __wf::PortPlan {
                    name: "return",
                    ty: "String",
                    accepts: __wf::Accepts::Value,
                    owns_failure: false,
                },
            ],
            edges: &[
                __wf::EdgePlan {
                    source: __wf::Source::Node(1),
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
    struct __State<'__run> {
        workflow: __wf::PhantomData<Greet>,
        lifetimes: __wf::PhantomData<(&'__run (),)>,
        failures: __wf::Failures<Error>,
        cells0: (__wf::Option<u32>, __wf::Option<&'__run str>, __wf::Option<String>),
        lent_values0: (__wf::LentValue<'__run, User>,),
    }
    impl<'__run> __wf::State for __State<'__run> {
        type Error = Error;
        const ROUTES: &'static [__wf::Route] = __wf::plan_of(&__GRAPH).routes;
        const LINKS: &'static __wf::Links = &__wf::Links {
            awaited: &[0u64, 1u64],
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
                (
                    |__state: &mut Self, __turn: &__wf::Turn<'_>| __Bodies::user(
                        __wf::take(&mut __state.cells0.0),
                    ),
                    |
                        __state: &mut Self,
                        __turn: &mut __wf::Turn<'_>,
                        __output: Result<User, Error>|
                    {
                        match __output {
                            __wf::Ok(__value) => {
                                let __value = __state.lent_values0.0.keep(__value);
                                __state.cells0.1 = __wf::Some({
                                    #[diagnostic::on_unimplemented(
                                        message = "mismatched types: `user.name` gives `{Self}`, but `text.name` takes `&{U}`",
                                        label = "expected `&{U}`, found `{Self}`",
                                    )]
                                    trait __Lends<U: ?__wf::Sized, Path> {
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
                                    let __given = &(*__value).name;
                                    __Lends::<str, _>::lend(__given)
                                });
                                __wf::TurnEnd::Succeeded
                            }
                            __wf::Err(__error) => {
                                __wf::fail(__state, __turn, 0usize, __error)
                            }
                        }
                    },
                ),
                (
                    |__state: &mut Self, __turn: &__wf::Turn<'_>| __Bodies::text(
                        __wf::take(&mut __state.cells0.1),
                    ),
                    |__state: &mut Self, __turn: &mut __wf::Turn<'_>, __output: String| {
                        let __value = __output;
                        __state.cells0.2 = __wf::Some(__value);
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
        impl Greet {
            /// Runs this workflow, and gives its output.
            fn run(id: u32) -> impl __wf::Future<Output = Result<String, Error>> {
                __wf::map(
                    Self::__execute(__wf::unreported(), id),
                    |__conclusion| {
                        let __result = __conclusion.output(Self::__FROM_TIMEOUT);
                        __result
                    },
                )
            }
            /// Runs this workflow with options, and tells what became of each node.
            async fn run_with(
                options: __wf::Options<'_>,
                id: u32,
            ) -> __wf::Report<String, Error> {
                Self::__execute(options, id).await.report(__wf::plan_of(&__GRAPH))
            }
        }
    };
    #[allow(clippy::all, clippy::pedantic, deprecated)]
    impl __wf::Signalled for Greet {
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
    impl Greet {
        /// The nodes, ports and edges of this workflow.
        const GRAPH: &'static __wf::Graph = &__GRAPH;
        const __FROM_TIMEOUT: __wf::Option<fn(__wf::TimedOut) -> Error> = __wf::None;
        #[doc(hidden)]
        fn __run_nested(
            __link: __wf::ParentLink,
            (id,): (u32,),
        ) -> __wf::InnerRun<
            Self,
            impl __wf::Future<Output = __wf::Option<Result<String, Error>>>,
            false,
            impl __wf::Sized,
        > {
            __wf::InnerRun::new(
                __wf::map(
                    Self::__execute(__wf::nested_options(__link), id),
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
            id: u32,
        ) -> __wf::Conclusion<String, Error> {
            let mut __lent_values = ((__wf::None,),);
            let (__ending, __output, __failures) = {
                let mut __state = __State {
                    workflow: __wf::PhantomData::<Self>,
                    lifetimes: __wf::PhantomData,
                    failures: __wf::Failures::new(),
                    cells0: (__wf::None, __wf::None, __wf::None),
                    lent_values0: (__wf::LentValue::new(&mut (__lent_values.0).0),),
                };
                __state.cells0.0 = __wf::Some(id);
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
                (__ending, __state.cells0.2.take(), __state.failures)
            };
            __wf::Conclusion::new(
                __wf::plan_of(&__GRAPH),
                __ending,
                __failures,
                __output,
            )
        }
    }
};
