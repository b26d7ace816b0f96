//! An item's record and idempotency key never pass to another item.

use std::cell::RefCell;
use std::collections::BTreeMap;

use workflow_runtime::{DurableErrorKind, Options, Status, workflow};

use crate::support::Act::{Fail, Hang};
use crate::support::{Error, Script, assert_trouble, place, script, suspend};

/// Pays once for each idempotency key.
#[derive(Default)]
struct Bank(RefCell<BTreeMap<String, char>>);

impl Bank {
    fn pay(&self, key: &str, name: char) {
        let path = key.split_once(':').unwrap().1.to_owned();
        assert_eq!(*self.0.borrow_mut().entry(path).or_insert(name), name, "{key} has passed on");
    }

    fn payments(&self) -> String {
        Vec::from_iter(self.0.borrow().iter().map(|(key, name)| format!("{key}={name}"))).join(" ")
    }
}

workflow! {
    #[durable]
    workflow Payroll(#[context] staff: &str, #[context] bank: &Bank) {
        node list(staff: &str) -> Vec<char> { staff.chars().collect() }
        #[each(name)]
        node pay(bank: &Bank, name: char, #[idempotency_key] key: String) { bank.pay(&key, name) }
        edge list -> pay;
    }
}

#[tokio::test]
async fn a_key_stays_with_its_item_through_reruns_that_change_the_list() {
    let (place, bank) = (place(), Bank::default());
    for staff in ["bcb", "abbbc", "d", "cba"] {
        let report =
            Payroll::run_durable(&place.journal, "may", Options::new(), staff, &bank).await;
        report.into_result().unwrap();
        place.journal.rerun_from("may", "list").unwrap();
    }
    assert_eq!(bank.payments(), "pay[0]=b pay[1]=c pay[2]=b pay[3]=a pay[4]=b pay[5]=d");
}

#[tokio::test(start_paused = true)]
async fn keys_within_nested_runs_follow_their_items_also_across_a_resume() {
    workflow! {
        #[durable]
        workflow Team(#[context] bank: &Bank, #[context] s: &Script, names: Vec<char>) -> Result<(), Error> {
            #[each(name)]
            node pay(bank: &Bank, s: &Script, name: char, #[idempotency_key] key: String) -> Result<u32, Error> {
                bank.pay(&key, name);
                s.step(name).await
            }
            edge names -> pay;
        }
        #[durable]
        workflow Firm(#[context] teams: &str, #[context] bank: &Bank, #[context] s: &Script) -> Result<(), Error> {
            node list(teams: &str) -> Vec<Vec<char>> {
                teams.split(' ').map(|team| team.chars().collect()).collect()
            }
            #[each(names)]
            node team(bank: &Bank, s: &Script, names: Vec<char>) -> Result<(), Error> = workflow Team;
            edge list -> team;
        }
    }
    let (place, bank) = (place(), Bank::default());
    let run = async |teams, s: Script| {
        Firm::run_durable(&place.journal, "a", Options::new(), teams, &bank, &s).await.into_result()
    };
    run("ab c", script([])).await.unwrap();
    place.journal.rerun_from("a", "list").unwrap();
    suspend(run("c d ab", script([("b", Hang), ("d", Hang)]))).await;
    run("", script([])).await.unwrap();
    assert_eq!(
        bank.payments(),
        "team[0]/pay[0]=a team[0]/pay[1]=b team[1]/pay[0]=c team[2]/pay[0]=d"
    );
}

workflow! {
    #[durable]
    workflow Load(#[context] s: &Script, files: Vec<char>) -> Result<Vec<char>, Error> {
        #[each(file, limit = 1)]
        node load(s: &Script, file: char) -> Result<char, Error> { s.step(file).await.map(|_| file) }
        edge files -> load -> return;
    }
    #[durable]
    workflow Direct(#[context] s: &Script, #[context] files: Vec<char>) -> Result<Vec<char>, Error> {
        #[each(file, limit = 1)]
        node load(s: &Script, file: char) -> Result<char, Error> { s.step(file).await.map(|_| file) }
        edge files -> load.file;
        edge load -> return;
    }
    #[durable]
    workflow Nesting(#[context] s: &Script, #[context] files: Vec<char>) -> Result<Vec<char>, Error> {
        node inner(s: &Script, files: Vec<char>) -> Result<Vec<char>, Error> = workflow Load;
        edge inner -> return;
    }
}

#[tokio::test(start_paused = true)]
async fn other_items_from_a_context_are_a_mismatch_also_in_a_nested_run() {
    let place = place();
    for id in ["load", "inner/load"] {
        let run = async |files: &str, s: &Script| {
            let (journal, files) = (&place.journal, files.chars().collect());
            match id {
                "load" => Direct::run_durable(journal, id, Options::new(), s, files).await,
                _ => Nesting::run_durable(journal, id, Options::new(), s, files).await,
            }
        };
        let s = script([]);
        suspend(run("bcd", &script([("d", Hang)]))).await;
        assert_trouble(run("abcd", &s).await, DurableErrorKind::Mismatch, &[id, "3 items", "4"]);
        assert_trouble(run("cbd", &s).await, DurableErrorKind::Mismatch, &[id, "other ones"]);
        assert_eq!(run("bcd", &s).await.into_result(), Ok(vec!['b', 'c', 'd']));
        assert_eq!(s.calls(), "d");

        place.journal.rerun_from(id, id).unwrap();
        assert_eq!(run("xy", &s).await.into_result(), Ok(vec!['x', 'y']));
    }
}

#[tokio::test(start_paused = true)]
async fn items_that_are_not_serialize_are_compared_by_their_number() {
    struct Handle(u32);
    workflow! {
        #[durable]
        workflow Open(#[context] s: &Script, #[context] handles: &[Handle]) -> Result<Vec<u32>, Error> {
            #[each(handle)]
            node open(s: &Script, handle: &Handle) -> Result<u32, Error> { s.step(handle.0).await }
            edge handles -> open.handle;
            edge open -> return;
        }
    }
    let place = place();
    let run = async |handles: &[Handle], s: Script| {
        Open::run_durable(&place.journal, "a", Options::new(), &s, handles).await
    };
    suspend(run(&[Handle(1), Handle(2)], script([("2", Hang)]))).await;
    assert_trouble(run(&[Handle(1)], script([])).await, DurableErrorKind::Mismatch, &["2 items"]);
    assert_eq!(run(&[Handle(1), Handle(2)], script([])).await.into_result(), Ok(vec![1, 1]));
}

workflow! {
    #[durable(name = "named")]
    workflow Named(#[context] s: &Script, #[context] names: &[&str]) -> Result<Vec<String>, Error> {
        #[each(name, limit = 1, key = |name| name)]
        node greet(s: &Script, name: &str, #[idempotency_key] key: String) -> Result<String, Error> {
            s.step(name).await.map(|_| key.split_once(':').unwrap().1.to_owned())
        }
        edge names -> greet.name;
        edge greet -> return;
    }
}

#[tokio::test(start_paused = true)]
async fn items_with_keys_may_come_and_go_between_calls() {
    let place = place();
    let run = async |names: &[&str], s: &Script| {
        Named::run_durable(&place.journal, "a", Options::new(), s, names).await
    };
    suspend(run(&["gone", "x/y", "10", "late"], &script([("late", Hang)]))).await;
    let (s, expected) =
        (script([]), ["greet[late]", "greet[10]", "greet[]", "greet[x%2Fy]", "greet[x%2Fy#2]"]);
    for _ in 0..2 {
        let report = run(&["late", "10", "", "x/y", "x/y"], &s).await;
        assert_eq!(report.status("greet[x%2Fy#2]"), Some(Status::Succeeded));
        assert_eq!(report.into_result().unwrap(), expected);
    }
    assert_eq!(s.calls(), "late  x/y");
    assert_eq!(place.journal.value::<Vec<String>>("a", "greet").unwrap().unwrap(), expected);
    assert_eq!(place.journal.value("a", "greet[]"), Ok(Some("greet[]".to_owned())));

    place.journal.rerun_from("a", "greet[x%2Fy]").unwrap();
    let s = script([]);
    run(&["late", "x/y"], &s).await.into_result().unwrap();
    assert_eq!(s.calls(), "x/y");
}

#[tokio::test(start_paused = true)]
async fn a_failure_names_its_item_after_a_resume_and_another_key_is_a_mismatch() {
    workflow! {
        #[durable(name = "named")]
        workflow Reformatted(#[context] names: &[&str]) -> Result<Vec<String>, Error> {
            #[each(name, key = |name| { name })]
            node greet(name: &str) -> String { name.to_owned() }
            edge names -> greet.name;
            edge greet -> return;
        }
        #[durable(name = "named")]
        workflow Rekeyed(#[context] names: &[&str]) -> Result<Vec<String>, Error> {
            #[each(name, key = |name| name.len())]
            node greet(name: &str) -> String { name.to_owned() }
            edge names -> greet.name;
            edge greet -> return;
        }
    }
    let (place, s, names) = (place(), script([("b c", Fail(1))]), ["a", "b c"]);
    let journal = &place.journal;
    let first = Named::run_durable(journal, "a", Options::new(), &s, &names).await;
    let again = Reformatted::run_durable(journal, "a", Options::new(), &names).await;
    assert_eq!([&first, &again].map(|report| report.failures()[0].item()), [Some("b c"); 2]);
    let report = Rekeyed::run_durable(journal, "a", Options::new(), &names).await;
    assert_trouble(report, DurableErrorKind::Mismatch, &["greet", "another `key`"]);
}
