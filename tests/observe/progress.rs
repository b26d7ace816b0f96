//! Feature `progress`. It writes to standard error, so each test watches a process of its own.

use std::env;
use std::io::Error;
use std::path::Path;
use std::process::Command;
use std::thread::sleep;

use workflow_runtime::{Journal, Options, workflow};

use crate::workflows::{ms, nap};

/// Set in the child to a file, whose coming lets the last item finish.
const GATE: &str = "PROGRESS_GATE";
const CHILD: [&str; 3] = ["--exact", "progress::plain_lines_go_to_a_pipe", "--nocapture"];

workflow! {
    #[durable]
    workflow Crawl(#[context] gate: &Path) -> Result<(), Error> {
        node list() -> Vec<u8> { nap(250).await; (0..8).collect() }

        #[each(page, limit = 1, keep_going)]
        #[allow(deprecated, reason = "the test reads the failures, and no node does")]
        node fetch(gate: &Path, page: u8) -> Result<(), Error> {
            nap(2_000).await;
            while page == 7 && !gate.exists() {
                sleep(ms(10));
            }
            if page == 1 { Err(Error::other("gone")) } else { Ok(()) }
        }

        #[retry(1)]
        node ping() -> Result<(), Error> { Err(Error::other("\x1b[2J\nno")) }

        node tell() {}

        edge list -> fetch;
        edge ping => tell;
    }
}

#[tokio::test(start_paused = true)]
async fn plain_lines_go_to_a_pipe() {
    if let Some(gate) = env::var_os(GATE) {
        return drop(Crawl::run_with(Options::new().progress(), Path::new(&gate)).await);
    }
    let child = Command::new(env::current_exe().unwrap()).args(CHILD).env(GATE, ".").output();
    let expected = r"[Crawl 0/4] list started
[Crawl 0/4] ping started
[Crawl 0/4] ping failed attempt 1, retrying in 100ms: \u{1b}[2J\nno
[Crawl 1/4] ping failed: \u{1b}[2J\nno (100ms)
[Crawl 2/4] tell upstream failed: `ping` failed
[Crawl 3/4] list succeeded (250ms)
[Crawl 3/4] fetch started
[Crawl 3/4] fetch: 3/8 items, 1 failed, 10s left
[Crawl 3/4] fetch: 6/8 items, 1 failed, 4s left
[Crawl 4/4] fetch succeeded (16s, 8/8 items, 1 failed)
";
    assert_eq!(String::from_utf8(child.unwrap().stderr).unwrap(), expected);
}

#[tokio::test(start_paused = true)]
async fn what_a_journal_gives_is_marked_and_does_not_count_as_speed() {
    const NAME: &str = "progress::what_a_journal_gives_is_marked_and_does_not_count_as_speed";
    if let Some(gate) = env::var_os(GATE) {
        let folder = tempfile::tempdir().unwrap();
        let journal = Journal::open(folder.path().join("runs.db")).unwrap();
        let run = |options| Crawl::run_durable(&journal, "id", options, Path::new(&gate));
        tokio::time::timeout(ms(7_000), run(Options::new())).await.unwrap_err();
        return drop(run(Options::new().progress()).await);
    }
    let mut child = Command::new(env::current_exe().unwrap());
    let child = child.args(["--exact", NAME, "--nocapture"]).env(GATE, ".").output();
    let lines = String::from_utf8(child.unwrap().stderr).unwrap();
    assert!(lines.contains("list succeeded (recorded earlier)\n"), "{lines}");
    assert!(lines.contains("fetch: 6/8 items, 1 failed, 4s left\n"), "{lines}");
}

#[tokio::test(start_paused = true)]
async fn waits_and_rounds_show_and_a_long_loop_says_little() {
    const NAME: &str = "progress::waits_and_rounds_show_and_a_long_loop_says_little";
    workflow! {
        workflow Watch(is_on: bool) {
            #[after(1s)]
            #[repeat(max = 5_000, every = 10s)]
            node poll() {}
            edge match is_on { true => poll, false => [] }
        }
    }
    if env::var_os(GATE).is_some() {
        return drop(Watch::run_with(Options::new().progress(), true).await);
    }
    let mut child = Command::new(env::current_exe().unwrap());
    let child = child.args(["--exact", NAME, "--nocapture"]).env(GATE, ".").output();
    let text = String::from_utf8(child.unwrap().stderr).unwrap();
    let lines: Vec<_> = text.lines().collect();
    let first = ["poll waits 1s", "poll started", "poll@1 started"];
    assert_eq!(lines[..3], first.map(|line| format!("[Watch 0/1] {line}")));
    assert_eq!(lines.last(), Some(&"[Watch 1/1] poll succeeded (13h 53min, 5000 rounds)"));
    assert!(lines.len() < 50, "{text}");
}

/// A tmux server of the test's own.
struct Terminal(tempfile::TempDir);

impl Terminal {
    fn tmux(&self) -> Command {
        let mut tmux = Command::new("tmux");
        tmux.args(["-u", "-f", "/dev/null", "-S"]).arg(self.0.path().join("socket"));
        tmux
    }

    /// The screen, once it shows `text`.
    fn wait_for(&self, text: &str) -> String {
        let mut screen = String::new();
        for _ in 0..600 {
            let capture = self.tmux().args(["capture-pane", "-p"]).output().unwrap();
            screen = String::from_utf8(capture.stdout).unwrap();
            if screen.contains(text) {
                return screen;
            }
            sleep(ms(50));
        }
        panic!("{text:?} never showed on:\n{screen}");
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.tmux().arg("kill-server").status();
    }
}

#[test]
#[ignore = "needs tmux"]
fn bars_are_drawn_on_a_terminal_and_cleared_at_the_end() {
    let terminal = Terminal(tempfile::tempdir().unwrap());
    let gate = terminal.0.path().join("gate");
    let mut tmux = terminal.tmux();
    tmux.env(GATE, &gate).args(["new-session", "-d", "-x", "100", "-y", "24"]);
    tmux.args(["sh", "-c", r#""$@" >/dev/null; echo ended; read _"#, "sh"]);
    assert!(tmux.arg(env::current_exe().unwrap()).args(CHILD).status().unwrap().success());

    terminal.wait_for("3/4 nodes");
    let screen = terminal.wait_for("7/8");
    let bar = screen.lines().find(|line| line.contains("fetch")).unwrap();
    assert!(bar.contains('━') && bar.contains("left, 1 failed"), "{screen}");

    std::fs::write(gate, "").unwrap();
    let expected = r"↻ ping failed attempt 1, retrying in 100ms: \u{1b}[2J\nno
✗ ping failed: \u{1b}[2J\nno (100ms)
- tell upstream failed: `ping` failed
✓ list succeeded (250ms)
✓ fetch succeeded (16s, 8/8 items, 1 failed)
ended";
    assert_eq!(terminal.wait_for("ended").trim_end(), expected);
}
