//! Two workers and a client, each a process, on one file: killed, out of space, or with a clock
//! that is set back.
//!
//! `JOURNAL_KILLS=1000 cargo test -p workflow-journal killed_at_random -- --nocapture` kills more of
//! them, and `JOURNAL_SEED` draws other orders and moments.

mod audit;
#[cfg(target_os = "linux")]
mod clock;
mod cluster;
#[cfg(target_os = "linux")]
mod disk;
mod events;
mod roles;
mod shop;
mod tampering;
mod traffic;

use std::thread::sleep;
use std::time::Duration;

use self::audit::interrupted;
use self::cluster::Cluster;
use self::traffic::Traffic;

/// Short enough that some answers come too late, and some just in time.
const BRIEF_PATIENCE: Duration = Duration::from_millis(300);
/// Longer than a worker takes to notice that another has died.
const LONG_OUTAGE: Duration = Duration::from_millis(600);
/// The nodes that the kills are aimed at, in turn.
const TARGETS: [&str; 5] = ["reserve", "charge", "ship", "refund", "release"];

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |number| number.parse().expect(name))
}

/// Whether half the `kills` have hit a node in flight, and each target is among those nodes.
fn has_hit_enough(cluster: &Cluster, kills: u64) -> bool {
    let events = cluster.events();
    let hits = interrupted(&events);
    let is_hit = |target| hits.values().any(|nodes| nodes.contains(target));
    hits.len() as u64 >= kills / 2 && TARGETS.iter().all(is_hit)
}

#[test]
fn two_workers_that_are_killed_at_random_ship_or_undo_every_order() {
    let (wanted, seed) = (setting("JOURNAL_KILLS", 20), setting("JOURNAL_SEED", 1));
    let (mut random, mut traffic) = (fastrand::Rng::with_seed(seed), Traffic::new(seed));
    let (mut cluster, mut kills) = (Cluster::start(BRIEF_PATIENCE), 0);

    // On a busy machine a kill may come after the node that it was aimed at, and more are needed.
    while kills < wanted || !has_hit_enough(&cluster, wanted) {
        assert!(kills < 100 + 2 * wanted, "too few hits: {:?}", interrupted(&cluster.events()));
        cluster.until_at_most_unfinished(20);
        let victim = match TARGETS.get(kills as usize % (TARGETS.len() + 1)) {
            Some(node) => {
                (0..random.u8(..6)).for_each(|_| cluster.tell(traffic.next()));
                cluster.next_to_begin(node, traffic.order_that_reaches(node))
            }
            // It dies wherever it is, perhaps still opening the file.
            None => random.usize(..2),
        };
        cluster.tell(traffic.next());
        sleep(Duration::from_micros(random.u64(..20_000)));
        cluster.kill(victim);
        kills += 1;
        if kills % 10 == 0 {
            sleep(LONG_OUTAGE);
        }
        cluster.restart(victim);
    }
    cluster.until_at_most_unfinished(0);
    let released = cluster.released;
    let evidence = cluster.finish();
    println!("{kills} kills, {released} held runs released; {}", evidence.summary());
    evidence.assert_sound();
}
