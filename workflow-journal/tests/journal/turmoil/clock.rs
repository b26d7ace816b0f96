//! A system clock that is set while the processes run.

use std::fs;
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;
use workflow_runtime::RunState;

use super::cluster::Cluster;
use super::events::Request;
use super::setting;
use super::shop::Quirk;
use super::traffic::{Traffic, place};

const HOUR: i64 = 3600;
const PATIENCE: Duration = Duration::from_secs(600);

/// The clock of one cluster.
struct Clock {
    directory: TempDir,
    shift: i64,
}

impl Clock {
    fn with_cluster() -> (Self, Cluster) {
        let directory = tempfile::tempdir().unwrap();
        let [library, link] = ["clock.so", "shift"].map(|name| directory.path().join(name));
        // The bundled SQLite needs a C compiler too.
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/journal/turmoil/clock.c");
        let built =
            Command::new("cc").args(["-shared", "-fPIC", source, "-o"]).arg(&library).status();
        assert!(built.unwrap().success());
        let variables = vec![("LD_PRELOAD", library.into()), ("CLOCK_SHIFT", link.into())];
        (Self { directory, shift: 0 }, Cluster::start_with(PATIENCE, variables))
    }

    fn move_by(&mut self, seconds: i64) {
        self.shift += seconds;
        let [next, link] = ["next", "shift"].map(|name| self.directory.path().join(name));
        std::os::unix::fs::symlink(self.shift.to_string(), &next).unwrap();
        fs::rename(next, link).unwrap();
    }
}

#[test]
fn a_clock_that_is_set_back_delays_only_the_waits_that_had_begun() {
    let (mut clock, mut cluster) = Clock::with_cluster();
    fs::write(cluster.path("stall"), "").unwrap();
    for id in ["approved", "cancelled", "ignored"] {
        cluster.ask(place(id, true, None)).unwrap();
        cluster.until("it is reminded", |it| it.run(id).status("remind").is_some());
    }
    cluster.ask(place("interrupted", false, Some(Quirk::Stalls))).unwrap();
    cluster.until("it charges", |it| it.has_begun("interrupted", "charge"));
    let deadline = cluster.run("ignored").wakes_at().unwrap();

    clock.move_by(-HOUR);
    cluster.ask(Request::Decide("approved".into(), true)).unwrap();
    cluster.ask(Request::Cancel("cancelled".into())).unwrap();
    cluster.ask(place("new", false, Some(Quirk::AnswerLostOnce))).unwrap();
    cluster.until_at_most_unfinished(2);
    assert!(cluster.run("new").started_at() < cluster.run("approved").started_at());

    (0..2).for_each(|worker| cluster.kill(worker));
    fs::remove_file(cluster.path("stall")).unwrap();
    (0..2).for_each(|worker| cluster.restart(worker));
    cluster.until_at_most_unfinished(1);
    assert_eq!(cluster.run("ignored").wakes_at(), Some(deadline));

    clock.move_by(2 * HOUR);
    assert_eq!(cluster.ask(Request::Decide("ignored".into(), true)), Err("Refused".into()));
    let evidence = cluster.finish();
    evidence.assert_sound();
    let states = ["approved", "interrupted", "new", "cancelled", "ignored"]
        .map(|id| evidence.endings[id].state);
    let (shipped, others) = states.split_at(3);
    assert_eq!(shipped, [RunState::Succeeded; 3]);
    assert_eq!(others, [RunState::Cancelled, RunState::Failed]);
}

#[test]
fn a_wait_ends_when_the_clock_has_jumped_past_it_while_its_run_was_in_memory() {
    let (mut clock, mut cluster) = Clock::with_cluster();
    fs::write(cluster.path("stall"), "").unwrap();
    cluster.next_to_begin("remind", place("ignored", true, Some(Quirk::Stalls)));
    clock.move_by(HOUR);
    fs::remove_file(cluster.path("stall")).unwrap();
    let evidence = cluster.finish();
    evidence.assert_sound();
    assert_eq!(evidence.endings["ignored"].state, RunState::Failed);
}

#[test]
fn a_clock_that_jumps_back_and_forth_amid_kills_loses_no_order() {
    let seed = setting("JOURNAL_SEED", 1);
    let (mut random, mut traffic) = (fastrand::Rng::with_seed(seed), Traffic::new(seed));
    let (mut clock, mut cluster) = Clock::with_cluster();
    for round in 1..=20 {
        let victim = cluster.next_to_begin("reserve", traffic.order());
        clock.move_by(random.i64(-HOUR..HOUR / 2));
        for _ in 0..3 {
            let _ = cluster.ask(traffic.next());
        }
        if round % 4 == 0 {
            cluster.kill(victim);
            cluster.restart(victim);
        }
    }
    cluster.until("all waits have passed", |it| {
        clock.move_by(HOUR);
        it.unfinished() == 0
    });
    let evidence = cluster.finish();
    println!("{}", evidence.summary());
    evidence.assert_sound();
}
