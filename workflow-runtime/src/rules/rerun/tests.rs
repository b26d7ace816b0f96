use super::*;
use crate::model::Outcome::{Cancelled, Failed, Succeeded, UpstreamFailed};
use crate::model::{Encoding, Record, RecordedStop, StopCause, StoredValue};

fn history(records: &[(&str, Outcome)], stopped_scopes: &[&str]) -> History {
    let mut history = History::default();
    for (sequence, &(path, outcome)) in (0..).zip(records) {
        let path = Path::parse(path);
        let (scope, last) = path.split_scope().unwrap();
        let value = StoredValue { encoding: Encoding::Json, text: String::new() };
        let record = Record { sequence, outcome, value, own_error: None };
        history.scope(&scope).node(&last.node).records.insert(last.item.clone(), record);
    }
    for scope in stopped_scopes {
        let cause = StopCause::Cancelled;
        let stop =
            RecordedStop { cause, aborts: true, running: Vec::new(), panic: None, left: None };
        history.scope(&Path::parse_scope(scope)).stop = Some(stop);
    }
    history
}

fn sorted(forgotten: &[Forget]) -> String {
    let texts = BTreeSet::from_iter(forgotten.iter().map(|forget| format!("{forget:?}")));
    Vec::from_iter(texts).join(" ")
}

fn rerun_from(graph: &StoredGraph, history: &History, path: &str) -> Option<String> {
    from(graph, history, true, &Path::parse(path)).as_deref().ok().map(sorted)
}

fn failed(graph: &StoredGraph, history: &History) -> Vec<Forget> {
    super::failed(graph, history, None).unwrap()
}

#[test]
fn a_run_without_a_failure_or_a_stop_has_nothing_to_forget() {
    let graph = StoredGraph::sketch(&["a", "finally tidy"]);
    assert_eq!(failed(&graph, &history(&[("a", Succeeded), ("tidy", Succeeded)], &[])), []);
}

#[test]
fn a_failed_item_goes_with_its_node_its_successors_and_the_finally_nodes() {
    let graph = StoredGraph::sketch(&["a", "each b <- a", "c <- b", "finally tidy"]);
    let records = [
        ("a", Succeeded),
        ("b[0]", Succeeded),
        ("b[1]", Failed),
        ("b", Failed),
        ("c", UpstreamFailed),
        ("tidy", Succeeded),
    ];
    assert_eq!(
        sorted(&failed(&graph, &history(&records, &[]))),
        "Node(c) Node(tidy) Outcome(b) Outcome(b[1]) Stop()"
    );
}

#[test]
fn a_failed_finally_node_spares_the_other_finally_nodes() {
    let graph = StoredGraph::sketch(&["finally one", "finally other"]);
    let history = history(&[("one", Failed), ("other", Succeeded)], &[]);
    assert_eq!(sorted(&failed(&graph, &history)), "Outcome(one)");
}

#[test]
fn a_stop_is_forgotten_in_the_nested_runs_that_it_cut_short() {
    let graph = StoredGraph::sketch(&["a", "outer", "outer/inner", "finally outer/tidy"]);
    let records = [
        ("a", Succeeded),
        ("outer/inner", Cancelled),
        ("outer/tidy", Succeeded),
        ("outer", Cancelled),
    ];
    assert_eq!(
        rerun_from(&graph, &history(&records, &["", "outer/"]), "a").unwrap(),
        "Node(a) Node(outer/tidy) Outcome(outer) Outcome(outer/inner) Stop() Stop(outer)"
    );
}

#[test]
fn a_path_without_an_item_stands_for_every_item() {
    let graph = StoredGraph::sketch(&["each all", "all/one", "all/two <- one", "sum <- all"]);
    let history = history(&[("all[0]/one", Succeeded), ("all[1]/one", Succeeded)], &[]);
    assert_eq!(
        rerun_from(&graph, &history, "all[1]/two").unwrap(),
        "Node(all[1]/two) Node(sum) Outcome(all) Outcome(all[1]) Stop() Stop(all[1])"
    );
    assert!(rerun_from(&graph, &history, "all/two").unwrap().contains("Node(all[0]/two)"));
    assert_eq!(rerun_from(&graph, &history, "all[2]/two"), None);
}

#[test]
fn a_failure_stays_unless_it_would_stop_the_run_again() {
    let graph = StoredGraph::sketch(&["good", "stops fatal", "mild"]);
    let history = history(&[("good", Succeeded), ("mild", Failed), ("fatal", Failed)], &[""]);
    assert_eq!(rerun_from(&graph, &history, "good").unwrap(), "Node(good) Outcome(fatal) Stop()");
}
