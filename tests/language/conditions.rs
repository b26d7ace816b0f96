//! `#[cfg]` and `#[cfg_attr]` within a workflow.

#![deny(warnings)]

use std::cell::Cell;

use workflow_runtime::{Attempt, Graph, Options, workflow};

use crate::support::{Error, Outcome, fail};

fn nodes(graph: &Graph) -> Vec<&'static str> {
    graph.nodes().map(|node| node.name()).collect()
}

#[tokio::test]
async fn two_nodes_bear_one_name_under_opposite_conditions() {
    workflow! {
        workflow Greet(name: &str) -> String {
            #[cfg(not(test))]
            node greet(name: &str) -> String = absent::greet;
            #[cfg(test)]
            node greet(name: &str) -> String { format!("hello, {name}") }

            #[cfg(test)]
            #[cfg(any())]
            #[absent_attribute]
            node audit(greet: absent::Entry, twice: impl Sized, twice: str) = absent::log;
            #[cfg(false)]
            edge greet -> audit;
            #[cfg(not(test))]
            signal approval: absent::Approval;

            #[cfg(all(),)]
            edge name -> greet -> return;
        }
    }
    let report = Greet::run_with(Options::new(), "you").await;
    assert_eq!((nodes(Greet::GRAPH), report.status("audit")), (vec!["greet"], None));
    assert_eq!(report.into_result().unwrap(), "hello, you");
}

#[tokio::test]
async fn a_condition_removes_inputs_ports_and_names_in_lists() {
    workflow! {
        workflow Sum(#[cfg(not(test))] extra: absent::Extra, #[cfg(test)] a: u8) -> u8 {
            node b() -> u8 { 2 }
            node last() {}
            node sum(a: u8, #[cfg(not(test))] extra: absent::Extra, #[cfg(test)] b: u8) -> u8 {
                #[cfg(not(test))]
                let a = a + extra;
                a + b
            }
            edge [a, #[cfg(not(test))] extra, #[cfg(test)] b] -> sum -> return;
            edge b => [#[cfg(not(test))] gone] => sum => last;
            edge first [#[cfg(not(test))] gone] => last;
        }
    }
    let edges = Vec::from_iter(Sum::GRAPH.edges().map(|edge| edge.to_string()));
    assert_eq!(edges, ["sum => last", "a -> sum.a", "b -> sum.b", "sum -> return"]);
    assert_eq!(Sum::run(1).await, 3);
}

#[tokio::test]
async fn a_condition_removes_arms_and_their_nodes() {
    enum Sink {
        File,
        #[cfg(not(test))]
        Cloud(String),
        Nowhere,
    }
    workflow! {
        workflow Store(sink: Sink) -> Option<&'static str> {
            node file() -> &'static str { "file" }
            #[cfg(not(test))]
            node cloud(bucket: String) -> &'static str = absent::upload;
            edge match sink {
                #[cfg(test)]
                Sink::File => [file, #[cfg(not(test))] cloud],
                #[cfg(not(test))]
                Sink::Cloud(bucket) => cloud,
                Sink::Nowhere => [],
            }
            #[cfg(not(test))]
            edge match sink { #[cfg(not(test))] _ => cloud }
            edge file -> return;
        }
    }
    assert_eq!(Store::run(Sink::File).await, Some("file"));
    assert_eq!(Store::run(Sink::Nowhere).await, None);
}

#[tokio::test(start_paused = true)]
async fn cfg_attr_holds_conditions_and_markers_at_any_depth() {
    workflow! {
        #[cfg_attr(test, cfg(any()))]
        workflow Flaky() { node gone() = absent::gone; }

        #[cfg_attr(not(test), cfg_attr(unix, durable))]
        workflow Flaky(#[cfg_attr(test, context)] calls: &Cell<u32>) -> Result<(), Error> {
            #[cfg_attr(test, cfg(not(test)))]
            node gone() = absent::gone;
            #[cfg_attr(not(test), cfg(not(test)))]
            #[cfg_attr(test, inline, cfg_attr(all(), retry(2)))]
            node call(calls: &Cell<u32>, #[cfg_attr(test, attempt)] at: Attempt) -> Outcome {
                calls.set(at.number());
                fail("down")
            }
        }
    }
    let calls = Cell::new(0);
    assert_eq!((Flaky::run(&calls).await, calls.get()), (fail("down"), 3));
}

/// One call of the macro for each answer would never end, and one for each condition would pass the
/// recursion limit.
#[tokio::test]
async fn a_workflow_has_hundreds_of_conditions() {
    macro_rules! square {
        ($($name:ident $text:literal)*) => { square!(@ [$($text)*] $($name $text)*); };
        (@ $all:tt $($name:ident $text:literal)*) => { square!(@@ $($name $text $all)*); };
        (@@ $($name:ident $text:literal [$($other:literal)*])*) => {
            workflow! {
                workflow Wide() {$(
                    $(#[cfg(any(test, target_os = $text, target_os = $other))])*
                    node $name() {}
                    $(#[cfg(all(not(test), target_os = $text, target_os = $other))] node $name() = absent;)*
                )*}
            }
        };
    }
    square!(
        a "aix" b "android" c "freebsd" d "fuchsia" e "haiku" f "ios"
        g "linux" h "macos" i "netbsd" j "openbsd" k "solaris" l "windows"
    );
    assert_eq!(nodes(Wide::GRAPH).concat(), "abcdefghijkl");
    Wide::run().await;
}

#[tokio::test]
async fn fragments_keep_their_meaning_beside_a_condition() {
    macro_rules! declare {
        ($condition:meta, #[$gate:meta], $limit:expr, $port:ident, $body:block) => {
            workflow! {
                workflow Passed($port: u8) -> Option<u8> {
                    #[$gate]
                    node gone() = absent::gone;
                    #[cfg($condition)]
                    #[when($port == $limit * 2)]
                    node kept($port: u8) -> u8 $body
                    edge $port -> kept -> return;
                }
            }
        };
    }
    declare!(all(test, not(any())), #[cfg(not(test))], 1 + 1, n, { n + 1 });
    assert_eq!((Passed::run(4).await, Passed::run(3).await), (Some(5), None));
}
