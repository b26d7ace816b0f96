//! The macro works wherever it stands, and adds no warnings.

#![deny(warnings, clippy::pedantic, missing_docs, unused_results, unreachable_pub)]
#![deny(elided_lifetimes_in_paths, missing_debug_implementations, unused_qualifications)]
#![forbid(unsafe_code)]

use workflow_runtime::{Options, Status, workflow};

#[allow(dead_code, non_camel_case_types)]
mod shadowed {
    struct Option;
    struct Some;
    struct None;
    struct Ok;
    struct Err;
    struct Vec;
    struct Box;
    struct Duration;
    struct Options;
    struct Report;
    struct usize;
    struct bool;
    trait Clone {}
    trait From {}
    trait Future {}
    trait Send {}
    trait Sized {}
    trait Fn {}
    trait IntoIterator {}
    mod std {}
    mod core {}
    mod workflow_runtime {}
    const STATE: u8 = 0;
    #[allow(non_upper_case_globals)]
    const value: u8 = 0;

    type Text = ::std::string::String;

    async fn length(text: &str) -> u8 {
        ::std::future::ready(text.len()).await.try_into().unwrap()
    }

    ::workflow_runtime::workflow! {
        #[timeout(1h)]
        #[testable]
        pub(super) workflow Shadowed(words: [Text; 2]) -> ::std::io::Result<u8> {
            #[when(true)]
            #[each(word, limit = 1)]
            #[retry(1, jitter)]
            #[timeout(1s)]
            #[catch_panic]
            node length(word: &str) -> u8 = length;
            node sum(length: ::std::option::Option<&[u8]>) -> u8 { length.unwrap().iter().sum() }
            node kept(sum: Result<u8, &::std::io::Error>) -> u8 { sum.unwrap() }
            edge words -> length -> sum -> kept -> return;
        }
    }
}

#[tokio::test]
async fn the_prelude_may_be_shadowed() {
    assert_eq!(shadowed::Shadowed::run(["a".into(), "bc".into()]).await.unwrap(), 3);
}

#[tokio::test]
async fn the_macro_may_be_renamed_or_reexported() {
    mod facade {
        pub(super) use workflow_runtime::workflow as graph;
    }
    facade::graph! {
        workflow One() -> u8 {
            node one() -> u8 { 1 }
            edge one -> return;
        }
    }
    assert_eq!(One::run().await, 1);
}

#[tokio::test]
async fn names_may_be_keywords_or_the_macros_own() {
    workflow! {
        workflow r#Type(r#type: u8, options: u8, state: u8) -> u8 {
            node run(r#type: u8, options: u8) -> u8 { r#type + options }
            #[when(r#in > 0 && turn > 0)]
            node node(r#in: u8, turn: u8) -> u8 { r#in }
            node edge(node: Option<u8>) -> u8 { node.unwrap_or(0) }
            node r#move(edge: u8) -> u8 { edge }
            node workflow(mut r#move: u8) -> u8 { r#move += 1; r#move }
            node new(workflow: u8) -> u8 { workflow }
            edge [r#type, options] -> run -> node.r#in -> edge -> r#move -> workflow -> new -> return;
            edge state -> node.turn;
        }
    }
    let report = Type::run_with(Options::new(), 1, 2, 1).await;
    assert_eq!(report.status("move"), Some(Status::Succeeded));
    assert_eq!(report.into_result().unwrap(), 4);
}

#[tokio::test(start_paused = true)]
async fn every_part_may_come_from_another_macro() {
    macro_rules! declare {
        ($(#[$meta:meta])* $vis:vis $name:ident($input:ident: $ty:ty) -> $output:ty, $maybe:ty, $limit:literal, $test:expr, $body:block, $function:path) => {
            workflow! {
                $(#[$meta])*
                $vis workflow $name($input: $ty) -> $output {
                    #[when($test)]
                    #[timeout($limit)]
                    node first($input: $ty) -> $output $body
                    node second(first: $maybe) -> usize = $function;
                    edge $input -> first -> second -> return;
                }
            }
        };
    }
    async fn or_zero(length: Option<usize>) -> usize {
        tokio::task::yield_now().await;
        length.unwrap_or(0)
    }
    declare! {
        /// Documented.
        #[on_failure(fail_fast)]
        Length(text: &str) -> std::io::Result<usize>, Option<usize>, 1.5s, text != "skip", { Ok(text.len()) }, or_zero
    }
    assert_eq!((Length::run("abc").await.unwrap(), Length::run("skip").await.unwrap()), (3, 0));
}

#[tokio::test]
async fn generics_take_lifetimes_constants_defaults_and_where_clauses() {
    workflow! {
        workflow Join<'a, T: ?Sized, const N: usize, S = char>(parts: [&'a T; N], glue: S) -> String
        where
            T: AsRef<str>,
            S: ToString,
        {
            #[each(part)]
            node text(part: &'a T) -> &'a str { part.as_ref() }
            node join(text: &[&'a str], glue: S) -> String { format!("{N}: {}", text.join(&glue.to_string())) }
            edge parts -> text;
            edge [text, glue] -> join -> return;
        }
    }
    assert_eq!(Join::run(["a", "b"], '+').await, "2: a+b");
}

#[tokio::test]
async fn docs_lints_and_cfg_are_kept() {
    workflow! {
        #[cfg(any())]
        workflow Kept() -> Missing {}

        /// Documented.
        #[cfg(test)]
        #[allow(non_snake_case)]
        workflow Kept() -> u8 {
            /// Documented too.
            #[expect(unused_variables)]
            node Loud() -> u8 { let unused = 0; 1 }
            node quiet(#[allow(unused_variables)] Loud: u8) -> u8 { 2 }
            edge Loud -> quiet -> return;
        }
    }
    assert_eq!(Kept::run().await, 2);
}

#[tokio::test(start_paused = true)]
async fn cfg_attr_turns_our_attributes_on_and_off() {
    workflow! {
        #[cfg_attr(test, testable, allow(unused_variables))]
        #[cfg_attr(not(test), timeout(0s))]
        workflow Switched() -> Result<u8, String> {
            #[cfg_attr(test, cfg_attr(all(), retry(2)), on_failure(drain))]
            #[cfg_attr(any(), when(false))]
            #[cfg_attr(test, inline)]
            node fetch() -> Result<u8, String> { let unused = 0; Err("down".to_owned()) }
            edge fetch -> return;
        }
    }
    let attributes: Vec<_> = Switched::GRAPH.node("fetch").unwrap().attributes().collect();
    assert_eq!(attributes, ["retry(2)", "on_failure(drain)"]);
    assert_eq!(Switched::nodes().fetch().await, Switched::run().await);
}

#[tokio::test]
async fn a_deprecated_workflow_is_warned_about_only_where_it_is_used() {
    workflow! {
        #[deprecated]
        #[testable]
        #[durable]
        workflow Old() -> u8 {
            node one() -> u8 { 1 }
            edge one -> return;
        }
    }
    #[expect(deprecated)]
    let run = Old::run();
    assert_eq!(run.await, 1);
}

#[tokio::test]
async fn a_port_may_borrow_a_trait_object_with_several_bounds() {
    use std::fmt::Display;
    workflow! {
        workflow Show(item: Box<dyn Display + Sync>) -> String {
            node show(item: &(dyn Display + Sync)) -> String { item.to_string() }
            edge item -> show -> return;
        }
    }
    assert_eq!(Show::run(Box::new(1)).await, "1");
}

#[allow(non_upper_case_globals)]
#[tokio::test]
async fn constants_may_have_the_names_of_generated_parameters() {
    const options: usize = 1;
    const journal: usize = 2;
    const id: usize = 3;
    const kind: usize = 4;
    const vtable: usize = 5;
    const stand_in: usize = 6;
    workflow! {
        #[distributed]
        #[testable]
        #[timeout(std::time::Duration::from_secs(options as u64))]
        workflow Sum() -> std::io::Result<usize> {
            #[retry(id.try_into().unwrap())]
            node sum() -> usize { options + journal + id + kind + vtable + stand_in }
            edge sum -> return;
        }

        #[durable]
        workflow Count(bytes: [u8; id]) -> [u8; id] {
            node same(bytes: [u8; id]) -> [u8; id] { bytes }
            edge bytes -> same -> return;
        }
    }
    let runs = workflow_runtime::Journal::in_memory().unwrap();
    // `assert_eq!` has a variable called `kind`.
    assert!(matches!(Sum::run_durable(&runs, "a", Options::new()).await.output(), Some(21)));
    let count = Count::run_durable(&runs, "b", Options::new(), [7; 3]).await;
    assert!(matches!(count.output(), Some([7, 7, 7])));
}

#[allow(clippy::used_underscore_binding)]
#[tokio::test]
async fn nodes_ports_and_inputs_may_have_the_names_of_generated_variables() {
    async fn add(a: u8, b: u8) -> u8 {
        std::future::ready(a + b).await
    }
    workflow! {
        #[distributed]
        workflow Inner(__options: u8, __link: u8) -> u8 {
            node __given(__options: u8, __link: u8) -> u8 = add;
            edge [__options, __link] -> __given -> return;
        }

        #[distributed]
        #[testable]
        workflow Outer(__state: u8, #[context] __stand_ins: u8, __conclusion: u8) -> u8 {
            node __options(__state: u8, __stand_ins: u8) -> u8 = add;
            #[retry(__options.into())]
            node __link(__options: u8, __start: u8) -> u8 = workflow Inner;
            node __run(__link: u8, __stand_ins: u8) -> u8 = workflow Inner;
            edge __state -> __options -> __link -> __run -> return;
            edge __conclusion -> __link.__start;
        }
    }
    assert_eq!(Outer::run(1, 10, 100).await, 121);
}

#[tokio::test]
async fn an_item_in_a_body_has_a_self_of_its_own() {
    macro_rules! implement {
        ($name:ident $($items:tt)*) => { impl $name { $($items)* } };
    }
    workflow! {
        workflow Local() -> u8 {
            node make() -> u8 {
                struct Link<const N: u8 = 1>(Option<Box<Self>>);
                trait Count { fn count(&self) -> u8 where Self: Sized; }
                impl Count for Link<{ 2 - 1 }> {
                    fn count(&self) -> u8 { self.0.as_deref().map_or(0, Self::count) + 1 }
                }
                implement!(Link fn new() -> Self { Self(Some(Box::new(Self(None)))) });
                Link::new().count()
            }
            edge make -> return;
        }
    }
    assert_eq!(Local::run().await, 2);
}
