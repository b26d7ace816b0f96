//! A `macro_rules!` fragment is one operand, as it is in plain Rust.

#![deny(warnings)]

use std::fmt::Debug;
use std::io;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tokio::time::{Instant, sleep};
use workflow_runtime::workflow;

/// Runs `#[when(…)]` on each condition, and compares with what plain Rust makes of the same tokens.
macro_rules! assert_conditions {
    ($([$($condition:tt)*])*) => {$({
        workflow! {
            workflow Guarded() -> Option<()> {
                #[when($($condition)*)]
                node body() {}
                edge body -> return;
            }
        }
        assert_eq!(Guarded::run().await.is_some(), $($condition)*, "{}", stringify!($($condition)*));
    })*};
}

const YES: bool = true;
const NO: bool = false;

#[tokio::test]
async fn in_a_condition() {
    struct Holder {
        call: fn() -> bool,
    }
    impl Holder {
        fn call(&self) -> bool {
            false
        }
    }
    const HOLDER: Holder = Holder { call: || true };
    const fn constant<const N: i32>() -> i32 {
        N
    }
    macro_rules! negate {
        ($value:expr) => {
            !$value
        };
    }
    macro_rules! check {
        ($either:expr, $sum:expr, $minus:literal, $not:expr, $range:expr, $field:expr, $closure:expr) => {
            assert_conditions! {
                [$either]
                [!$either]
                [$either && !YES]
                [!YES == $either]
                [$sum * 2 == 6]
                [10 - $sum == 7]
                [[0, 1, 2, 3, 4, 5, 6][$sum * 2] == 6]
                [$minus.abs() == 1]
                [matches!(-1, $minus..=0)]
                [match -1 { $minus..=0 => true, _ => false }]
                [$not.count_ones() == 7]
                [$range.len() == 2]
                [$field()]
                [$closure(1) == 2]
                [if !($either) { false } else { let double = $sum * 2; double == 6 }]
                [negate!(!$either)]
                [constant::<{ $sum * 2 }>() == 6]
            }
            assert!(!HOLDER.call());
        };
    }
    check!(YES || HOLDER.call(), 1 + 2, -1_i32, !1_u8, 1..3, HOLDER.call, |n: u8| n + 1);
}

#[tokio::test]
async fn a_pattern_or_a_type_in_a_condition() {
    macro_rules! check {
        ($small:pat, $some:pat, $number:ty) => {
            assert_conditions! {
                [match 2 { n @ $small => n == 2, _ => false }]
                [match &Some(2) { &$some => true, _ => false }]
                [1_u8 as $number < 2]
            }
        };
    }
    check!(1 | 2 | 5, None | Some(2), u32);
}

#[tokio::test]
async fn through_several_macros_and_cfg_attr() {
    macro_rules! inner {
        ($held:expr) => {
            workflow! {
                workflow Deploy() -> Option<bool> {
                    #[cfg_attr(all(), when(!$held))]
                    node push() -> bool { !$held }
                    edge push -> return;
                }
            }
            assert_eq!(Deploy::run().await, (!$held).then_some(true));
        };
    }
    macro_rules! outer {
        ($held:expr) => {{
            {
                inner!($held);
            }
            {
                inner!(!$held);
            }
            {
                inner!($held && !YES);
            }
        }};
    }
    outer!(NO || YES);
}

#[tokio::test(start_paused = true)]
async fn in_counts_and_durations() {
    const SECOND: Duration = Duration::from_secs(1);
    macro_rules! declare {
        ($two:expr, $wait:expr, $option:meta) => {
            workflow! {
                workflow Retried(#[context] calls: &AtomicU32) -> io::Result<()> {
                    #[retry($two * 2, backoff = $wait * 2, $option, only = |_| $two * 2 == 4)]
                    #[timeout($wait * 3)]
                    node hang(calls: &AtomicU32) {
                        calls.fetch_add(1, Relaxed);
                        sleep(Duration::MAX).await;
                    }
                }
                #[timeout($wait * 5)]
                workflow Limited() -> io::Result<()> {
                    node hang() { sleep(Duration::MAX).await }
                }
                workflow Wide(items: [u8; 12]) {
                    #[each(_item, limit = $two * 3)]
                    node nap(_item: u8) { sleep(SECOND).await }
                    edge items -> nap;
                }
            }
        };
    }
    declare!(1 + 1, SECOND + SECOND, max_backoff = 4s);
    async fn seconds(run: impl Future) -> u64 {
        let start = Instant::now();
        run.await;
        start.elapsed().as_secs()
    }
    let calls = AtomicU32::new(0);
    assert_eq!(seconds(Retried::run(&calls)).await, 5 * 6 + 4 * 4);
    assert_eq!(calls.into_inner(), 5);
    assert_eq!(seconds(Limited::run()).await, 10);
    assert_eq!(seconds(Wide::run([0; 12])).await, 2);
}

#[tokio::test]
async fn in_bodies() {
    macro_rules! declare {
        ($sum:expr, $object:ty) => {
            declare!($sum, $object, { $sum * 10 });
        };
        ($sum:expr, $object:ty, $block:block) => {
            workflow! {
                workflow Bodies() -> String {
                    node written() -> u8 { $sum * 2 }
                    node passed() -> u8 $block
                    node text(written: u8, passed: u8) -> String {
                        let all: &$object = &(written, passed, [0; $sum * 2].len());
                        format!("{all:?} {}", $sum * 3)
                    }
                    edge [written, passed] -> text -> return;
                }
            }
        };
    }
    declare!(1 + 2, dyn Debug + Sync);
    assert_eq!(Bodies::run().await, "(6, 30, 6) 9");
}

#[tokio::test]
async fn in_types_generics_and_paths() {
    struct Count<const N: usize>;
    async fn count<const N: usize>() -> usize {
        N
    }
    macro_rules! declare {
        ($n:expr, $object:ty, $text:ty) => {
            workflow! {
                workflow Length<const N: usize>(#[allow(unused_variables)] count: Count<N>) -> usize {
                    node length() -> usize { N }
                    edge length -> return;
                }
                workflow Shapes<T: AsRef<[u8]> + From<[u8; $n * 2]>>(
                    bytes: [u8; $n * 2],
                    shown: &$object,
                    words: Vec<$text>,
                ) -> ([u8; 10 - $n], String)
                where
                    [u8; $n * 3]: Into<[u8; 9]>,
                {
                    node kept(bytes: [u8; 2 * $n]) -> usize { T::from(bytes).as_ref().len() }
                    node marker() -> Count<$n> { Count }
                    node braced(_marker: &Count<$n>) -> Count<{ $n * 2 }> { Count }
                    node nested(braced: Count<6>) -> usize = workflow Length<{ $n * 2 }>;
                    node called() -> usize = count::<$n>;
                    node all(kept: usize, nested: usize, called: usize, shown: &$object, words: Vec<$text>)
                        -> ([u8; 10 - $n], String)
                    {
                        ([0; 7], format!("{kept} {nested} {called} {shown:?} {words:?}"))
                    }
                    edge bytes -> kept;
                    edge marker -> braced -> nested;
                    edge [kept, nested, called, shown, words] -> all -> return;
                }
            }
        };
    }
    declare!(1 + 2, dyn Debug + Sync, &str);
    let output = Shapes::<Vec<u8>>::run([0; 6], &'x', vec!["y"]).await;
    assert_eq!(output, ([0; 7], r#"6 6 3 'x' ["y"]"#.to_owned()));
}

#[test]
fn the_graph_shows_no_added_parentheses() {
    macro_rules! declare {
        ($n:expr, $text:ty) => {
            workflow! {
                workflow Texts(bytes: [u8; $n * 2], words: Vec<$text>) {
                    #[when($n * 2 > 0)]
                    node take(_bytes: [u8; ($n) * 2], _words: &[$text]) -> [u8; 1 + $n] { [0; 7] }
                    edge bytes -> take._bytes;
                    edge words -> take._words;
                }
            }
        };
    }
    declare!(2 * 3, &str);
    let inputs = Vec::from_iter(Texts::GRAPH.inputs().map(|input| input.ty()));
    assert_eq!(inputs, ["[u8; 2*3*2]", "Vec<&str>"]);
    let node = Texts::GRAPH.nodes().next().unwrap();
    let ports = Vec::from_iter(node.ports().map(|port| port.ty()));
    assert_eq!((&ports[..], node.ty()), (&["[u8; (2*3)*2]", "&[&str]"][..], "[u8; 1 + 2*3]"));
    assert_eq!(Vec::from_iter(node.attributes()), ["when(2 * 3 * 2 > 0)"]);
}
