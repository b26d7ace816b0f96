//! Seeded scripts for one workflow with every attribute: the same report as without a journal,
//! and no outcome lost or repeated wherever the run is dropped.

use std::collections::BTreeSet;
use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;

use workflow_runtime::__private::backend::inspect;
use workflow_runtime::{Options, Report, Status, workflow};

use crate::support::{Act, Error, Place, Script, after, place, script};

// Each step is named as its node is in the journal.
workflow! {
    #[durable]
    workflow Part(#[context] s: &Script, n: u32) -> Result<u32, Error> {
        node a(s: &Script, n: u32) -> Result<u32, Error> { s.step(format!("parts[{n}]/a")).await }
        node b(s: &Script, n: u32) -> Result<u32, Error> { s.step(format!("parts[{n}]/b")).await }
        #[finally]
        node z(s: &Script, n: u32) -> Result<u32, Error> { s.step(format!("parts[{n}]/z")).await }
        edge n -> [a, b, z];
        edge a => b -> return;
    }

    #[durable]
    workflow Everything(#[context] s: &Script, items: [u32; 3]) -> Result<u32, Error> {
        #[on_failure(fail_fast)]
        node fast(s: &Script) -> Result<u32, Error> { s.step("fast").await }
        #[on_failure(drain)]
        node drains(s: &Script) -> Result<u32, Error> { s.step("drains").await }
        #[on_failure(ignore)]
        node hint(s: &Script) -> Result<u32, Error> { s.step("hint").await }
        #[when(hint.is_some())]
        #[on_failure(skip)]
        node extra(s: &Script, hint: Option<u32>) -> Result<u32, Error> { s.step("extra").await }
        #[each(n, limit = 2, keep_going)]
        node loose(s: &Script, n: u32) -> Result<u32, Error> { s.step(format!("loose[{n}]")).await }
        #[each(n, limit = 2)]
        node parts(s: &Script, n: u32) -> Result<u32, Error> = workflow Part;
        node sum(s: &Script, extra: Option<u32>, loose: &[Result<u32, Error>], parts: Result<&[u32], &Error>) -> Result<u32, Error> {
            let parts: u32 = parts.unwrap_or_default().iter().sum();
            Ok(s.step("sum").await? + extra.unwrap_or(0) + loose.iter().flatten().sum::<u32>() + parts)
        }
        #[finally]
        node tidy(s: &Script) -> Result<u32, Error> { s.step("tidy").await }

        edge items -> [loose, parts];
        edge hint -> extra;
        edge [extra, loose, parts] -> sum -> return;
    }
}

/// What each step does. No two end at the same time, so that a commit cannot change their order.
struct Scenario {
    acts: Vec<(String, Act)>,
    stop: Option<(bool, u64)>,
}

impl Scenario {
    fn new(seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let items = (0..3).flat_map(|n| {
            [format!("loose[{n}]")]
                .into_iter()
                .chain(["a", "b", "z"].map(|node| format!("parts[{n}]/{node}")))
        });
        let steps = ["fast", "drains", "hint", "extra", "sum", "tidy"]
            .map(String::from)
            .into_iter()
            .chain(items);
        let acts = steps.zip(1..).map(|(step, index)| {
            let seconds = (random.u64(1..10) << 20) + (1 << index);
            (step, if random.u8(..7) == 0 { Act::Fail(seconds) } else { Act::Pass(seconds) })
        });
        let acts = acts.collect();
        Self { acts, stop: random.bool().then(|| (random.bool(), (random.u64(..25) << 20) + 1)) }
    }

    fn script(&self) -> Script {
        script(self.acts.iter().map(|(step, act)| (&**step, *act)))
    }

    fn options(&self) -> Options<'static> {
        match self.stop {
            Some((true, seconds)) => Options::new().drain_on(after(seconds)),
            Some((false, seconds)) => Options::new().cancel_on(after(seconds)),
            None => Options::new(),
        }
    }

    async fn run(&self, place: &Place, s: &Script) -> Report<u32, Error> {
        Everything::run_durable(&place.journal, "id", self.options(), s, [0, 1, 2]).await
    }
}

fn words(report: Report<u32, Error>) -> String {
    format!("{report:?}") + &format!("{:?}", report.into_result())
}

fn calls(s: &Script) -> BTreeSet<String> {
    s.calls().split_whitespace().map(String::from).collect()
}

fn recorded(place: &Place) -> BTreeSet<String> {
    let recordings = inspect(&place.journal, "id").map(|run| run.recordings).unwrap_or_default();
    let has_outcome = |status| matches!(status, Some(Status::Succeeded | Status::Failed));
    recordings.into_iter().filter(|node| has_outcome(node.status)).map(|node| node.path).collect()
}

#[tokio::test(start_paused = true)]
async fn a_journal_changes_no_report() {
    let place = place();
    for seed in 0..60 {
        let scenario = Scenario::new(seed);
        let (plain, first, second) = (scenario.script(), scenario.script(), scenario.script());
        let expected = words(Everything::run_with(scenario.options(), &plain, [0, 1, 2]).await);
        assert_eq!(words(scenario.run(&place, &first).await), expected, "seed {seed}");
        assert_eq!(words(scenario.run(&place, &second).await), expected, "seed {seed}");
        assert_eq!((calls(&first), &*second.calls()), (calls(&plain), ""), "seed {seed}");
        place.journal.remove("id").unwrap();
    }
}

#[tokio::test(start_paused = true)]
async fn a_run_may_be_dropped_at_any_poll() {
    let place = place();
    for seed in 0..60 {
        let (scenario, mut random) = (Scenario::new(seed), fastrand::Rng::with_seed(seed));
        let (mut all_calls, mut before) = (BTreeSet::new(), BTreeSet::new());
        let report = loop {
            let (s, mut polls) = (scenario.script(), random.u32(1..20));
            let report = {
                let mut run = pin!(scenario.run(&place, &s));
                poll_fn(|cx| match run.as_mut().poll(cx) {
                    Poll::Pending if polls == 0 => Poll::Ready(None),
                    polled => {
                        polls = polls.saturating_sub(1);
                        polled.map(Some)
                    }
                })
                .await
            };
            let now = recorded(&place);
            assert!(calls(&s).is_disjoint(&before) && now.is_superset(&before), "seed {seed}");
            before = now;
            all_calls.extend(calls(&s));
            if let Some(report) = report {
                break words(report);
            }
        };
        assert!(!report.contains("Durable"), "seed {seed}: {report}");
        let begun = all_calls.iter().filter_map(|call| call.strip_suffix("/a"));
        for finally in begun.map(|part| format!("{part}/z")).chain(["tidy".to_owned()]) {
            assert!(before.contains(&finally), "seed {seed}: {finally} never ran");
        }
        assert_eq!(words(scenario.run(&place, &script([])).await), report, "seed {seed}");

        place.journal.rerun_failed("id").unwrap();
        let healed =
            Everything::run_durable(&place.journal, "id", Options::new(), &script([]), [0, 1, 2])
                .await;
        assert_eq!(healed.into_result(), Ok(8), "seed {seed}");
        place.journal.remove("id").unwrap();
    }
}
