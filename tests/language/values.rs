//! How values reach ports.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::rc::Rc;
use std::sync::Arc;
use tokio::time::Duration;
use workflow_runtime::{Failure, Options, Status, workflow};

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("oops")]
struct Oops;

#[derive(Debug, PartialEq)]
struct Unique(u8);

/// Counts how often it and its copies were cloned.
#[derive(Default)]
struct Counted(Rc<Cell<usize>>);

impl Clone for Counted {
    fn clone(&self) -> Self {
        self.0.set(self.0.get() + 1);
        Self(Rc::clone(&self.0))
    }
}

#[tokio::test]
async fn a_value_that_is_also_borrowed_costs_a_clone_for_each_owner() {
    workflow! {
        workflow Input(value: Counted) {
            node a(_value: Counted) {}
            node b(_value: Counted) {}
            node c(_value: &Counted) {}
            edge value -> [a, b, c];
        }
        workflow Output(value: Counted) {
            node pass(value: Counted) -> Counted { value }
            node a(_value: Counted) {}
            node b(_value: Counted) {}
            node c(_value: &Counted) {}
            edge value -> pass -> [a, b, c];
        }
        workflow Field(pair: (Counted, Unique)) {
            node whole(_pair: (Counted, Unique)) {}
            node part(_value: Counted) {}
            edge pair -> whole;
            edge pair.0 -> part;
        }
    }
    let clones = [(); 3].map(|()| Rc::new(Cell::new(0)));
    Input::run(Counted(Rc::clone(&clones[0]))).await;
    Output::run(Counted(Rc::clone(&clones[1]))).await;
    Field::run((Counted(Rc::clone(&clones[2])), Unique(0))).await;
    assert_eq!(clones.map(|count| count.get()), [2, 2, 1]);
}

#[tokio::test]
async fn a_port_borrows_through_any_number_of_steps() {
    type Lookup = Result<Rc<Cow<'static, str>>, Oops>;
    workflow! {
        workflow Deep(shown: Box<dyn Display>, path: &std::path::PathBuf) -> Result<String, Oops> {
            node text() -> Lookup { Ok(Rc::new("text".into())) }
            node word() -> &'static str { "word" }
            node all(text: &str, shared: &Rc<Cow<'static, str>>, word: &str, fixed: &'static str, shown: &dyn Display, path: &std::path::Path) -> String {
                format!("{text} {} {word} {fixed} {shown} {}", Rc::strong_count(shared), path.display())
            }
            edge [text, word, shown, path] -> all -> return;
            edge text -> all.shared;
            edge word -> all.fixed;
        }
    }
    assert_eq!(Deep::run(Box::new(7), &"a/b".into()).await.unwrap(), "text 1 word word 7 a/b");
}

#[tokio::test]
async fn fields_are_lent_cloned_or_moved_at_any_depth() {
    struct Outer {
        name: String,
        inner: ((Unique, Unique), u8),
    }
    workflow! {
        workflow Lend(outer: Arc<Outer>) -> String {
            node pass(outer: Arc<Outer>) -> Arc<Outer> { outer }
            node show(name: &str, unique: &Unique, count: u8) -> String { format!("{name} {} {count}", unique.0) }
            edge outer -> pass;
            edge pass.name -> show;
            edge pass.inner.0.1 -> show.unique;
            edge pass.inner.1 -> show.count;
            edge show -> return;
        }
        workflow Move(outer: Outer) -> Unique {
            node spend(name: String, unique: Unique) { drop((name, unique)) }
            edge move outer.name -> spend;
            edge move outer.inner.0.0 -> spend.unique;
            edge move outer.inner.0.1 -> return;
        }
    }
    let outer = || Outer { name: "n".to_owned(), inner: ((Unique(1), Unique(2)), 3) };
    assert_eq!(Lend::run(Arc::new(outer())).await, "n 2 3");
    assert_eq!(Move::run(outer()).await, Unique(2));
}

#[tokio::test]
async fn inputs_may_be_unique_invariant_or_borrowed_for_a_named_lifetime() {
    workflow! {
        workflow Borrow<'a>(text: &'a String, log: &mut Vec<&str>, cell: &RefCell<&str>, cow: Cow<'_, str>) -> &'a str {
            node first(text: &'a str) -> &'a str { &text[..1] }
            node note(log: &mut Vec<&str>, cell: &RefCell<&str>, cow: Cow<'_, str>) {
                log.push("noted");
                cell.replace(if cow.is_empty() { "empty" } else { "full" });
            }
            edge text -> first -> return;
            edge [log, cell, cow] -> note;
        }
        workflow Same<'a>(text: &'a String) -> &'a str {
            edge text -> return;
        }
    }
    let (text, mut log, cell) = ("ab".to_owned(), Vec::new(), RefCell::new(""));
    assert_eq!(Borrow::run(&text, &mut log, &cell, "x".into()).await, "a");
    assert_eq!((log, cell.into_inner()), (vec!["noted"], "full"));
    assert_eq!(Same::run(&text).await, "ab");
}

#[tokio::test(start_paused = true)]
async fn attributes_read_contexts_and_ports() {
    struct Config {
        patience: Duration,
        retries: u32,
    }
    workflow! {
        #[timeout(config.patience * 10)]
        workflow Read(#[context] config: Config, #[context] width: usize, #[context] on: &bool, items: Vec<u8>, fatal: String) -> anyhow::Result<Option<Vec<u8>>> {
            #[when(*on && !item.is_empty())]
            #[each(item, limit = width)]
            #[timeout(config.patience * u32::from(item))]
            #[retry(config.retries, only = |error| error.to_string() != fatal)]
            node work(item: u8, fatal: String) -> anyhow::Result<u8> {
                anyhow::ensure!(item < 9, "fatal");
                Ok(item)
            }
            edge items -> work.item;
            edge fatal -> work -> return;
        }
    }
    let run = |on, items| {
        Read::run(
            Config { patience: Duration::from_secs(1), retries: 50 },
            2,
            on,
            items,
            "fatal".into(),
        )
    };
    assert_eq!(run(&true, vec![1, 2]).await.unwrap(), Some(vec![1, 2]));
    assert_eq!(run(&true, vec![]).await.unwrap(), None);
    assert_eq!(run(&false, vec![1]).await.unwrap(), None);
    assert_eq!(run(&true, vec![9]).await.unwrap_err().to_string(), "fatal");
}

#[tokio::test]
async fn a_context_feeds_ports_of_its_name_unless_they_have_an_edge() {
    workflow! {
        workflow Feed(#[context] base: u8, other: u8) -> (u8, u8) {
            node fed(base: u8, extra: u8) -> u8 { base + extra }
            node wired(base: u8) -> u8 { base }
            node both(fed: u8, wired: u8) -> (u8, u8) { (fed, wired) }
            edge other -> fed;
            edge other -> wired.base;
            edge [fed, wired] -> both -> return;
        }
    }
    assert_eq!(Feed::run(10, 1).await, (11, 1));
}

#[tokio::test]
async fn each_takes_any_collection_owned_or_lent() {
    struct Row(u8);
    struct Batch {
        names: Vec<String>,
    }
    type Fallible<T> = Result<T, Oops>;
    workflow! {
        workflow Items(range: std::ops::Range<u8>, slice: &[String], map: &BTreeMap<u8, u8>) -> Result<String, Oops> {
            #[each(n)]
            node rows(n: u8) -> Fallible<Row> { Ok(Row(n)) }
            #[each(row)]
            node numbers(row: &Row) -> u8 { row.0 }
            #[each(name)]
            node lengths(name: &str) -> usize { name.len() }
            #[each(entry)]
            node sums(entry: (&u8, &u8)) -> u8 { entry.0 + entry.1 }
            node set() -> Fallible<BTreeSet<u8>> { Ok([2, 1].into()) }
            #[each(n)]
            node sorted(n: u8) -> Row { Row(n) }
            node batch() -> Arc<Batch> { Arc::new(Batch { names: vec!["x".to_owned()] }) }
            #[each(name)]
            node lent(name: &str) -> usize { name.len() }
            #[each(name)]
            node owned(name: String) -> String { name }
            node all(numbers: Vec<u8>, lengths: &[usize], sums: Vec<u8>, sorted: &[Row], lent: Vec<usize>, owned: Vec<String>) -> String {
                format!("{numbers:?} {lengths:?} {sums:?} {} {lent:?} {owned:?}", sorted[0].0)
            }
            edge range -> rows -> numbers;
            edge slice -> lengths;
            edge map -> sums;
            edge set -> sorted;
            edge batch.names -> [lent, owned];
            edge [numbers, lengths, sums, sorted, lent, owned] -> all -> return;
        }
    }
    let run = async { Items::run(1..3, &["abc".to_owned()], &[(1, 2)].into()).await };
    assert_eq!(tokio::spawn(run).await.unwrap().unwrap(), r#"[1, 2] [3] [3] 1 [1] ["x"]"#);
}

#[tokio::test]
async fn option_and_result_are_values_where_no_skip_or_failure_can_come() {
    type Maybe = Option<u8>;
    workflow! {
        workflow Plain(given: Result<u8, Oops>, on: bool) -> Result<String, Oops> {
            node lookup() -> Option<u8> { None }
            #[when(on)]
            node skippable(on: bool) -> Option<u8> { Some(1) }
            node nested() -> Result<Result<u8, Oops>, Oops> { Ok(Err(Oops)) }
            node all(
                given: Result<u8, Oops>,
                lookup: Option<u8>,
                #[value] skippable: Option<u8>,
                aliased: Maybe,
                #[value] nested: Result<u8, Oops>,
            ) -> String {
                format!("{given:?} {lookup:?} {skippable:?} {aliased:?} {nested:?}")
            }
            node end(all: Option<String>) -> String { all.unwrap_or_default() }
            edge on -> skippable -> all.aliased;
            edge [given, lookup, skippable, nested] -> all -> end -> return;
        }
    }
    assert_eq!(
        Plain::run(Err(Oops), true).await.unwrap(),
        "Err(Oops) None Some(1) Some(1) Err(Oops)"
    );
    assert_eq!(Plain::run(Ok(1), false).await.unwrap(), "");
}

#[tokio::test]
async fn a_port_may_accept_both_a_skip_and_a_failure() {
    workflow! {
        workflow Both(n: u8) -> Result<String, Oops> {
            #[when(n > 0)]
            node source(n: u8) -> Result<String, Oops> { if n == 1 { Ok("one".into()) } else { Err(Oops) } }
            node show(a: Option<Result<&str, &Oops>>, b: Result<Option<String>, Failure<Oops>>) -> String {
                format!("{a:?} {:?}", b.map_err(|failure| failure.to_string()))
            }
            edge n -> source -> [show.a, show.b];
            edge show -> return;
        }
    }
    assert_eq!(Both::run(0).await.unwrap(), "None Ok(None)");
    assert_eq!(Both::run(1).await.unwrap(), r#"Some(Ok("one")) Ok(Some("one"))"#);
    let report = Both::run_with(Options::new(), 2).await;
    assert_eq!(report.failures().len(), 1);
    assert_eq!(report.into_result().unwrap(), r#"Some(Err(Oops)) Err("`source` failed: oops")"#);
}

#[tokio::test]
async fn a_type_parameter_is_never_fallible_and_an_alias_may_be() {
    struct Result<T>(T);
    type Parsed<T> = std::result::Result<T, Oops>;
    workflow! {
        workflow Pass<T: Clone>(value: T) -> std::result::Result<(T, u8), Oops> {
            node same(value: T) -> T { value }
            node aliased(same: &T) -> Parsed<T> { Ok(same.clone()) }
            node unrelated() -> Result<u8> { Result(1) }
            node end(aliased: &T, unrelated: Result<u8>) -> (T, u8) { (aliased.clone(), unrelated.0) }
            edge value -> same -> aliased;
            edge [aliased, unrelated] -> end -> return;
        }
    }
    assert_eq!(Pass::run(Err::<u8, _>(Oops)).await, Ok((Err(Oops), 1)));
}

#[tokio::test]
async fn any_error_type_will_do() {
    workflow! {
        workflow Text() -> Result<u8, &'static str> {
            node fail() -> Result<u8, &'static str> { Err("no") }
            node handle(fail: Result<u8, &'static str>) -> u8 { fail.unwrap_err().len() as u8 }
            edge fail -> handle -> return;
        }
        workflow Boxed() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
            node parse() -> Result<u8, std::num::ParseIntError> { "x".parse() }
        }
        workflow Bare() -> std::fmt::Result {
            node fail() -> std::fmt::Result { Err(std::fmt::Error) }
        }
        workflow Generic<E>(error: E) -> Result<(), E> {
            node fail(error: E) -> Result<(), E> { Err(error) }
            edge error -> fail;
        }
    }
    assert_eq!(Text::run().await, Ok(2));
    assert!(tokio::spawn(Boxed::run()).await.unwrap().unwrap_err().is::<std::num::ParseIntError>());
    assert_eq!(Bare::run().await, Err(std::fmt::Error));
    assert_eq!(Generic::run(Unique(1)).await, Err(Unique(1)));
}

#[tokio::test]
async fn a_workflow_may_be_empty_or_pass_its_input_through() {
    workflow! {
        workflow Empty() {}
        workflow Through(value: Unique) -> Unique { edge value -> return; }
        workflow Lone() { node only() {} }
    }
    assert!(Empty::run_with(Options::new()).await.into_result().is_ok());
    assert_eq!(Through::run(Unique(1)).await, Unique(1));
    assert_eq!(Lone::run_with(Options::new()).await.status("only"), Some(Status::Succeeded));
}

#[tokio::test]
async fn a_thread_is_free_of_generics_that_it_does_not_use() {
    workflow! {
        workflow Mixed<T: Display>(label: T) -> String {
            #[spawn]
            node one() -> u8 { 1 }
            #[blocking]
            node two() -> u8 { 2 }
            node show(label: T, one: u8, two: u8) -> String { format!("{label}{one}{two}") }
            edge [label, one, two] -> show -> return;
        }
        workflow Outer(label: &str) -> String {
            node inferred(label: &str) -> String = workflow Mixed;
            node named(label: String) -> String = workflow Mixed<String>;
            edge label -> inferred -> named -> return;
        }
    }
    assert_eq!(Outer::run(&String::from("n")).await, "n1212");
}
