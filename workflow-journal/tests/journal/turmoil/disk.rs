//! A disk that fills up under all three processes, and has room again later.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
use workflow_runtime::RunState;

use super::cluster::Cluster;
use super::events::{Fact, Request};
use super::shop::Quirk;
use super::traffic::{Traffic, place};
use super::{BRIEF_PATIENCE, setting};

/// No file can be written past `size`. `None` lifts the limit.
fn limit(cluster: &Cluster, size: Option<u64>) {
    let usual = getrlimit(Resource::Fsize);
    for process in &cluster.processes {
        let limit = Rlimit { current: size.or(usual.current), ..usual };
        prlimit(Some(Pid::from_child(process)), Resource::Fsize, limit).unwrap();
    }
}

/// A worker that cannot make its very first commit gives up, so each has to get past that.
fn until_both_work(cluster: &mut Cluster) {
    let (mut has_worked, mut orders) = ([false; 2], 0);
    cluster.until("both workers have begun a node", |it| {
        orders += 1;
        has_worked[it.next_to_begin("reserve", place(&format!("early-{orders}"), false, None))] =
            true;
        has_worked == [true; 2]
    });
}

fn full() -> Result<(), String> {
    Err("Backend".into())
}

#[test]
fn workers_outlast_a_disk_that_fills_up_in_the_middle_of_a_commit() {
    let mut random = fastrand::Rng::with_seed(setting("JOURNAL_SEED", 1));
    for _ in 0..3 {
        let (mut cluster, mut traffic) =
            (Cluster::start(BRIEF_PATIENCE), Traffic::new(random.u64(..)));
        until_both_work(&mut cluster);
        // The log grows with each commit, until SQLite begins it anew at 4 MB.
        let log = fs::metadata(cluster.path("runs.db-wal")).unwrap().len();
        limit(&cluster, Some(log.min(2_000_000) + random.u64(500_000..1_500_000)));
        cluster.until("a request fails", |it| it.ask(traffic.next()) == full());
        for _ in 0..5 {
            let _ = cluster.ask(traffic.next());
        }
        limit(&cluster, None);
        cluster.ask(traffic.order()).unwrap();
        let evidence = cluster.finish();
        println!("{}", evidence.summary());
        evidence.assert_sound();
    }
}

#[test]
fn a_charge_that_cannot_be_recorded_goes_no_further_until_there_is_room() {
    let mut cluster = Cluster::start(Duration::from_secs(3600));
    until_both_work(&mut cluster);
    fs::write(cluster.path("stall"), "").unwrap();
    cluster.ask(place("waits", true, None)).unwrap();
    cluster.ask(place("stalls", false, Some(Quirk::Stalls))).unwrap();
    cluster.until("one waits", |it| it.run("waits").waiting_for() == ["approval"]);
    cluster.until("one charges", |it| it.has_begun("stalls", "charge"));

    limit(&cluster, Some(0));
    fs::remove_file(cluster.path("stall")).unwrap();
    assert_eq!(cluster.ask(place("new", false, None)), full());
    assert_eq!(cluster.ask(Request::Decide("waits".into(), false)), full());
    assert_eq!(cluster.ask(Request::Cancel("waits".into())), full());
    // Long enough for the workers to try again.
    sleep(Duration::from_millis(1500));
    assert!(!cluster.has_begun("stalls", "ship"));

    limit(&cluster, None);
    cluster.ask(place("new", false, None)).unwrap();
    cluster.ask(Request::Decide("waits".into(), true)).unwrap();
    let evidence = cluster.finish();
    evidence.assert_sound();
    for id in ["waits", "stalls", "new"] {
        assert_eq!(evidence.endings[id].state, RunState::Succeeded, "{id}");
    }
    let charges = evidence
        .events
        .iter()
        .filter(|it| it.order == "stalls" && it.fact == Fact::Began("charge".into()));
    assert_eq!(charges.count(), 2, "the first was not recorded, and no other could begin");
}
