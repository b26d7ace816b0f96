//! Workers and servers that die, with real processes and `kill -9`.

use std::fs::{self, OpenOptions};
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tempfile::TempDir;
use workflow_runtime::{DurableErrorKind, Options, Status, workflow};
use workflow_temporal::{Client, Distributed, Worker};

use crate::support::*;

workflow! {
    /// `middle` waits for the file `go`, and takes its worker down if there is a file `poison`.
    #[distributed]
    workflow Relay(#[context] directory: &Path, n: u32) -> Result<u32, Problem> {
        node first(directory: &Path, n: u32) -> u32 { trace(directory, "first"); n + 1 }
        node middle(directory: &Path, first: u32) -> u32 {
            trace(directory, "middle");
            if directory.join("poison").exists() {
                std::process::exit(1);
            }
            until(|| directory.join("go").exists()).await;
            first * 10
        }
        node last(directory: &Path, middle: u32) -> u32 { trace(directory, "last"); middle + 2 }
        #[undo(middle)]
        node undo_middle(directory: &Path) { trace(directory, "undo_middle"); }
        #[finally]
        node tidy(directory: &Path) { trace(directory, "tidy"); }

        edge n -> first -> middle -> last -> return;
    }
}

/// Leaves the node's name and its process's id in a file that outlives the process.
pub fn trace(directory: &Path, node: &str) {
    let mut file =
        OpenOptions::new().create(true).append(true).open(directory.join("trace")).unwrap();
    file.write_all(format!("{node} {}\n", std::process::id()).as_bytes()).unwrap();
}

pub async fn until(mut condition: impl FnMut() -> bool) {
    while !condition() {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "the worker process that the other tests here start"]
async fn worker_process() {
    work::<Relay>().await;
}

/// Serves `W` for the [`Fleet`] that has started this process, if one has.
pub async fn work<W: Distributed<Contexts = (Arc<Path>,)>>() {
    let Ok(settings) = std::env::var("RELAY_WORKER") else { return };
    let [url, queue, directory] = settings.lines().collect::<Vec<_>>()[..] else { panic!() };
    let client = Client::connect(url, "default", queue).await.unwrap();
    let input_closed = tokio::task::spawn_blocking(|| std::io::stdin().read(&mut [0]));
    let worker = Worker::new(&client).register::<W>((Path::new(directory).into(),));
    worker.grace(Duration::ZERO).run(input_closed).await.unwrap();
}

/// A queue with its worker processes.
pub struct Fleet {
    /// The name of the test that is a worker.
    worker: &'static str,
    url: String,
    queue: String,
    directory: TempDir,
    pub workers: Vec<Child>,
}

impl Fleet {
    fn new(server: &Server, workers: usize) -> Self {
        Self::of("faults::worker_process", server, workers)
    }

    pub fn of(worker: &'static str, server: &Server, workers: usize) -> Self {
        let (queue, directory) = (unique("fleet"), tempfile::tempdir().unwrap());
        let mut fleet = Self { worker, url: server.url(), queue, directory, workers: Vec::new() };
        (0..workers).for_each(|_| fleet.hire());
        fleet
    }

    pub fn hire(&mut self) {
        let settings = format!("{}\n{}\n{}", self.url, self.queue, self.directory.path().display());
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--ignored", "--exact", self.worker]).env("RELAY_WORKER", settings);
        self.workers.push(command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap());
    }

    pub async fn client(&self) -> Client {
        Client::connect(&self.url, "default", &self.queue).await.unwrap().patience(LONGEST_WAIT)
    }

    fn trace(&self) -> Vec<(String, u32)> {
        let trace = fs::read_to_string(self.directory.path().join("trace")).unwrap_or_default();
        let lines = trace.lines().map(|line| line.split_once(' ').unwrap());
        lines.map(|(node, process)| (node.to_owned(), process.parse().unwrap())).collect()
    }

    pub fn nodes_run(&self) -> String {
        Vec::from_iter(self.trace().into_iter().map(|(node, _)| node)).join(" ")
    }

    /// Takes the worker that is in the middle of `middle` off the books.
    async fn worker_in_middle(&mut self) -> Child {
        no_hang(until(|| self.nodes_run().ends_with("middle"))).await;
        let (_, process) = self.trace().pop().unwrap();
        let index = self.workers.iter().position(|worker| worker.id() == process).unwrap();
        self.workers.remove(index)
    }

    pub fn touch(&self, file: &str) {
        fs::write(self.directory.path().join(file), "").unwrap();
    }
}

pub fn kill(mut worker: Child) {
    worker.kill().unwrap();
    worker.wait().unwrap();
}

impl Drop for Fleet {
    fn drop(&mut self) {
        self.workers.drain(..).for_each(kill);
    }
}

#[tokio::test]
async fn a_killed_workers_node_restarts_on_the_other_and_no_finished_node_does() {
    let mut fleet = Fleet::new(&SERVER, 2);
    let client = fleet.client().await;
    let run = client.start::<Relay>(&unique("run"), Options::new(), (3,)).await.unwrap();
    kill(fleet.worker_in_middle().await);
    let killed_at = Instant::now();
    fleet.touch("go");

    assert_eq!(no_hang(run.report()).await.into_result().unwrap(), 42);
    println!("the run ended {:?} after the kill", killed_at.elapsed());
    assert_eq!(fleet.nodes_run(), "first middle middle last tidy");
}

#[tokio::test]
async fn a_worker_that_shuts_down_hands_its_node_on() {
    let mut fleet = Fleet::new(&SERVER, 2);
    let client = fleet.client().await;
    let id = unique("run");
    let run = client.start::<Relay>(&id, Options::new(), (3,)).await.unwrap();
    let mut leaving = fleet.worker_in_middle().await;
    assert!(tokio::task::spawn_blocking(move || leaving.wait()).await.unwrap().unwrap().success());
    fleet.touch("go");

    assert_eq!(no_hang(run.report()).await.into_result().unwrap(), 42);
    assert_eq!(fleet.nodes_run(), "first middle middle last tidy");
    let history = SERVER.cli(&["workflow", "show", "--workflow-id", &id]).unwrap();
    assert!(!history.contains("ActivityTaskTimedOut"), "it counted as a death:\n{history}");
}

#[tokio::test]
async fn a_run_outlasts_all_its_workers_and_its_client() {
    let mut fleet = Fleet::new(&SERVER, 1);
    let (client, id) = (fleet.client().await, unique("run"));
    client.start::<Relay>(&id, Options::new(), (3,)).await.unwrap();
    kill(fleet.worker_in_middle().await);
    let message = diagnosis::<Relay>(&client, &id, || (3,), DurableErrorKind::Backend).await;
    assert_names(&message, &["no worker", &fleet.queue]);
    drop(client);

    fleet.touch("go");
    fleet.hire();
    let run = fleet.client().await.start::<Relay>(&id, Options::new(), (3,)).await.unwrap();
    assert_eq!(no_hang(run.report()).await.into_result().unwrap(), 42);
    assert_eq!(fleet.nodes_run(), "first middle middle last tidy");
}

#[tokio::test]
async fn a_fifth_death_under_one_node_ends_the_run() {
    let fleet = Fleet::new(&SERVER, 6);
    fleet.touch("poison");
    let report = run::<Relay>(&fleet.client().await, (3,)).await;

    assert_eq!(report.status("tidy"), Some(Status::Succeeded));
    let message = trouble(report, DurableErrorKind::Crashed);
    assert_names(&message, &["5 workers", "node `middle` may have taken effect"]);
    assert_eq!(fleet.nodes_run(), "first middle middle middle middle middle tidy");
}

#[tokio::test]
async fn a_run_outlasts_a_restart_of_the_server() {
    let mut server = Server::on_disk();
    let mut fleet = Fleet::new(&server, 1);
    let client = fleet.client().await;
    let patient = client.start::<Relay>("relay", Options::new(), (3,)).await.unwrap();
    let patient = tokio::spawn(patient.report());
    let hasty = client.patience(Duration::from_secs(1));
    let hasty = hasty.start::<Relay>("relay", Options::new(), (3,)).await.unwrap();
    let worker = fleet.worker_in_middle().await;
    fleet.workers.push(worker);

    server.kill();
    let message = trouble(no_hang(hasty.report()).await, DurableErrorKind::Backend);
    assert_names(&message, &["server", "unreachable"]);
    server.start();
    fleet.touch("go");

    assert_eq!(no_hang(patient).await.unwrap().into_result().unwrap(), 42);
    // `middle` starts again if the outage outlasted its heartbeat.
    assert_eq!(fleet.nodes_run().replace("middle middle", "middle"), "first middle last tidy");
}

#[tokio::test]
async fn a_report_that_the_server_withholds_ends_the_wait() {
    // The server then turns down every long poll, such as the one for a run's end.
    let server = Server::with("frontend.namespaceCount=0");
    let client = client_of(&server).await.patience(Duration::from_secs(1));
    let run = client.start::<Relay>("relay", Options::new(), (3,)).await.unwrap();
    server.cli(&["workflow", "terminate", "--workflow-id", "relay"]).unwrap();
    let message = trouble(no_hang(run.report()).await, DurableErrorKind::Backend);
    assert_names(&message, &["has ended", "report has not come"]);
}

#[tokio::test]
async fn an_unreachable_server_is_named() {
    let url = format!("http://127.0.0.1:{}", free_port());
    let error = Client::connect(&url, "default", "queue").await.unwrap_err();
    assert_eq!(error.kind(), DurableErrorKind::Backend);
    assert_names(&error.to_string(), &[&url, "refused"]);
    assert!(std::error::Error::source(&error).is_some());
}
