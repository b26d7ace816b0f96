//! Starts, kills and asks the processes, and gathers what they report.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, PipeWriter, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tempfile::TempDir;
use workflow_runtime::{Journal, RunInfo, RunState};

use super::audit::{Ending, Evidence};
use super::events::{Event, Fact, Request};
use super::roles::{CLIENT, PATIENCE, WORKER};
use crate::support::as_child;

const SIGKILL: i32 = 9;

pub struct Cluster {
    /// Two workers, and then the client.
    pub processes: Vec<Child>,
    /// How often a run was held, because five kills in a row had hit it.
    pub released: usize,
    journal: Journal,
    variables: Vec<(&'static str, OsString)>,
    pipe: PipeWriter,
    events: Arc<Mutex<Vec<Event>>>,
    reader: JoinHandle<()>,
    requests: usize,
    /// The orders that were not seen to end.
    open: BTreeSet<String>,
    directory: TempDir,
}

impl Cluster {
    pub fn start(patience: Duration) -> Self {
        Self::start_with(patience, Vec::new())
    }

    pub fn start_with(patience: Duration, mut variables: Vec<(&'static str, OsString)>) -> Self {
        variables.push((PATIENCE, patience.as_millis().to_string().into()));
        let (directory, (lines, pipe)) = (tempfile::tempdir().unwrap(), io::pipe().unwrap());
        let events = Arc::new(Mutex::new(Vec::new()));
        let gathered = Arc::clone(&events);
        let reader = thread::spawn(move || {
            for line in BufReader::new(lines).lines() {
                gathered.lock().unwrap().extend(Event::parse(&line.unwrap()));
            }
        });
        let journal = Journal::open(directory.path().join("runs.db")).unwrap();
        let (processes, released, requests, open) = Default::default();
        let mut cluster = Self {
            processes,
            released,
            journal,
            variables,
            pipe,
            events,
            reader,
            requests,
            open,
            directory,
        };
        cluster.processes = [WORKER, WORKER, CLIENT].map(|role| cluster.spawn(role)).into();
        cluster
    }

    fn spawn(&self, role: &str) -> Child {
        // A write past the limit on file size then fails, as on a full disk, and is no death.
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"trap "" XFSZ; exec "$0" "$@""#]).arg(std::env::current_exe().unwrap());
        let mut command = as_child(shell, role, self.directory.path());
        command.arg("--ignored").envs(self.variables.iter().cloned());
        command.stdin(Stdio::piped()).stdout(self.pipe.try_clone().unwrap()).spawn().unwrap()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn events(&self) -> MutexGuard<'_, Vec<Event>> {
        self.events.lock().unwrap()
    }

    pub fn has_begun(&self, order: &str, node: &str) -> bool {
        let began = Fact::Began(node.into());
        self.events().iter().any(|event| event.order == order && event.fact == began)
    }

    pub fn run(&self, id: &str) -> RunInfo {
        self.journal.run_info(id).unwrap().expect(id)
    }

    pub fn kill(&mut self, worker: usize) {
        let victim = &mut self.processes[worker];
        Event { process: victim.id(), order: String::new(), fact: Fact::Doomed }
            .write_to(&self.pipe);
        victim.kill().unwrap();
        assert_eq!(victim.wait().unwrap().signal(), Some(SIGKILL), "it had ended by itself");
    }

    pub fn restart(&mut self, worker: usize) {
        self.processes[worker] = self.spawn(WORKER);
    }

    /// Has the client make a request.
    pub fn tell(&mut self, request: Request) {
        let line = serde_json::to_string(&request).unwrap() + "\n";
        self.processes[2].stdin.as_ref().unwrap().write_all(line.as_bytes()).unwrap();
        self.open.insert(request.id().to_owned());
        self.requests += 1;
    }

    /// Like `tell`, and waits for the answer.
    pub fn ask(&mut self, request: Request) -> Result<(), String> {
        self.tell(request);
        self.until_answered();
        let answer = |event: &Event| match &event.fact {
            Fact::Answered(_, answer) => Some(answer.clone()),
            _ => None,
        };
        self.events().iter().rev().find_map(answer).unwrap()
    }

    fn until_answered(&mut self) {
        self.until("the client has its answers", |it| {
            let events = it.events();
            events.iter().filter(|event| matches!(event.fact, Fact::Answered(..))).count()
                == it.requests
        });
    }

    /// Places an order, and says which worker is the next to begin `node`, for that order or another.
    pub fn next_to_begin(&mut self, node: &str, order: Request) -> usize {
        let (before, began, mut worker) = (self.events().len(), Fact::Began(node.into()), None);
        self.tell(order);
        self.until("the node begins", |it| {
            let alive = |event: &Event| it.processes.iter().position(|it| it.id() == event.process);
            worker = it.events()[before..].iter().filter(|it| it.fact == began).find_map(alive);
            worker.is_some()
        });
        worker.unwrap()
    }

    /// Meanwhile releases held runs, as an operator would.
    pub fn until_at_most_unfinished(&mut self, most: usize) {
        self.until_answered();
        self.until("orders end", |it| it.unfinished() <= most);
    }

    /// No request may be under way, since a cancellation could release a held run first.
    pub fn unfinished(&mut self) -> usize {
        self.open.retain(|id| {
            let Some(run) = self.journal.run_info(id).unwrap() else { return false };
            if let Some(why) = run.held() {
                assert!(why.contains("has crashed 5 times"), "{why}");
                self.journal.rerun_failed(id).unwrap();
                self.released += 1;
            }
            run.state() == RunState::Unfinished
        });
        self.open.len()
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, mut holds: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        while !holds(self) {
            for process in &mut self.processes {
                assert_eq!(process.try_wait().unwrap(), None, "a process has ended by itself");
            }
            if start.elapsed() > Duration::from_secs(60) {
                let runs = self.open.iter().filter_map(|id| self.journal.run_info(id).unwrap());
                let runs = Vec::from_iter(runs.filter(|run| run.state() == RunState::Unfinished));
                panic!("gave up waiting until {what}: {runs:#?}");
            }
            thread::sleep(Duration::from_millis(2));
        }
    }

    /// Lets all orders end, and then all processes.
    pub fn finish(mut self) -> Evidence {
        self.until_at_most_unfinished(0);
        for process in &mut self.processes {
            // `wait` closes its standard input.
            assert!(process.wait().unwrap().success());
        }
        drop(self.pipe);
        self.reader.join().unwrap();
        let ending = |run: RunInfo| {
            let approval = self.journal.value(run.id(), "approval").unwrap();
            (run.id().to_owned(), Ending { state: run.state(), approval })
        };
        let endings = self.journal.runs().unwrap().into_iter().map(ending).collect();
        Evidence { events: std::mem::take(&mut self.events.lock().unwrap()), endings }
    }
}
