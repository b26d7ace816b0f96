//! A real Temporal server on a free loopback port.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// The `temporal` command, which the script installs if it is missing.
static CLI: LazyLock<PathBuf> = LazyLock::new(|| {
    // Packages at different depths include this file.
    let folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    let script = folders.map(|it| it.join("scripts/install-temporal")).find(|it| it.exists());
    let found = Command::new(script.unwrap()).stderr(Stdio::inherit()).output().unwrap();
    assert!(found.status.success(), "these tests need the Temporal CLI; see above");
    String::from_utf8(found.stdout).unwrap().trim_end().into()
});

/// Runs the server until its own input closes, so that the server ends with the tests however
/// they end.
const SUPERVISOR: &str = r#""$@" & read -r _; kill -9 $!; wait"#;

pub struct Server {
    port: u16,
    database: Option<TempDir>,
    settings: Vec<&'static str>,
    supervisor: Option<Child>,
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

impl Server {
    pub fn in_memory() -> Self {
        Self::new(None, None)
    }

    pub fn on_disk() -> Self {
        Self::new(Some(tempfile::tempdir().unwrap()), None)
    }

    /// With one value of its dynamic configuration changed.
    pub fn with(setting: &'static str) -> Self {
        Self::new(None, Some(setting))
    }

    fn new(database: Option<TempDir>, setting: Option<&'static str>) -> Self {
        let settings =
            ["frontend.enableServerVersionCheck=false"].into_iter().chain(setting).collect();
        let mut server = Self { port: free_port(), database, settings, supervisor: None };
        server.start();
        server
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    pub fn start(&mut self) {
        let mut command = Command::new("sh");
        command.args(["-c", SUPERVISOR, "sh"]).arg(&*CLI);
        command.args(["server", "start-dev", "--ip", "127.0.0.1", "--headless"]);
        command.args(["--port", &self.port.to_string(), "--log-level", "never"]);
        command.args(self.settings.iter().flat_map(|setting| ["--dynamic-config-value", setting]));
        if let Some(directory) = &self.database {
            command.arg("--db-filename").arg(directory.path().join("temporal.db"));
        }
        // The server spends much of a test collecting garbage otherwise.
        command.env("GOGC", "400");
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        self.supervisor = Some(command.spawn().unwrap());

        let deadline = Instant::now() + Duration::from_secs(60);
        while self.cli(&["operator", "namespace", "describe", "-n", "default"]).is_err() {
            assert!(Instant::now() < deadline, "the server did not start: {command:?}");
            std::thread::sleep(Duration::from_millis(200));
        }
    }

    /// As `kill -9`.
    pub fn kill(&mut self) {
        if let Some(mut supervisor) = self.supervisor.take() {
            supervisor.wait().unwrap(); // Closes its input first.
        }
    }

    /// What Temporal's own command line prints.
    pub fn cli(&self, arguments: &[&str]) -> Result<String, String> {
        let output = Command::new(&*CLI)
            .args(arguments)
            .args(["--address", &format!("127.0.0.1:{}", self.port)])
            .args(["--disable-config-file", "--disable-config-env"])
            .output()
            .unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}
