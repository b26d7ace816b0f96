use rustix::process::{Pid, Signal, kill_process};
use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use std::{fs, thread};
use tempfile::TempDir;

/// The examples' executables. Cargo is asked for them, as `--test examples` does not build them.
static EXAMPLES: LazyLock<HashMap<String, PathBuf>> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--examples", "--message-format=json-render-diagnostics"]);
    let output = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    let executable = |message: serde_json::Value| {
        Some((message["target"]["name"].as_str()?.into(), message["executable"].as_str()?.into()))
    };
    messages.map(Result::unwrap).filter_map(executable).collect()
});

/// A temporary directory, in which examples run.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn start(&self, example: &str, arguments: &[&str]) -> Running {
        self.start_with(example, arguments, &[])
    }

    pub fn start_with(
        &self,
        example: &str,
        arguments: &[&str],
        variables: &[(&str, &str)],
    ) -> Running {
        let mut command = Command::new(&EXAMPLES[example]);
        command.args(arguments).envs(variables.iter().copied()).current_dir(&self.0);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        Running { stdout: BufReader::new(child.stdout.take().unwrap()), child }
    }

    pub fn run(&self, example: &str, arguments: &[&str]) -> Ended {
        self.start(example, arguments).wait()
    }
}

/// An example's process, which is killed if it is dropped.
pub struct Running {
    child: Child,
    stdout: BufReader<ChildStdout>,
}

impl Running {
    pub fn next_line(&mut self) -> String {
        (&mut self.stdout).lines().next().expect("a line").unwrap()
    }

    /// Reads standard error up to a line that has `words`.
    pub fn await_note(&mut self, words: &str) {
        let mut lines = BufReader::with_capacity(1, self.child.stderr.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().contains(words)), "no line has {words:?}");
    }

    pub fn ctrl_c(&self) {
        self.signal(Signal::INT);
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Waits for the end. No example writes enough here to fill a pipe.
    pub fn wait(mut self) -> Ended {
        eventually("the example ends", || self.child.try_wait().unwrap().is_some());
        let (mut stdout, mut stderr) = (String::new(), String::new());
        self.stdout.read_to_string(&mut stdout).unwrap();
        self.child.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
        let mut printed = stdout.chars().chain(stderr.chars());
        assert!(printed.all(|c| c == '\n' || !c.is_control()), "{stdout:?} {stderr:?}");
        Ended { code: self.child.wait().unwrap().code(), stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

/// What an example left behind, which held no control character but line ends.
#[derive(Debug)]
pub struct Ended {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ended {
    /// Returns the output of an example that must have succeeded.
    #[track_caller]
    pub fn output(&self) -> &str {
        assert_eq!(self.code, Some(0), "{self:#?}");
        &self.stdout
    }

    /// Checks for a failure that is told in one line, which names each cause once.
    #[track_caller]
    pub fn assert_error(&self, causes: &[&str]) {
        assert_eq!(self.code, Some(1), "{self:#?}");
        assert!(
            self.stderr.starts_with("error: ") && self.stderr.lines().count() == 1,
            "{self:#?}"
        );
        for cause in causes {
            assert_eq!(self.stderr.matches(cause).count(), 1, "{cause:?} in {self:#?}");
        }
    }
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(90), "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}
