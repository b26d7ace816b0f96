//! A scratch package that depends on workflow-runtime, in which programs are built and run.

use anyhow::{Context, Result, ensure};
use std::env::consts::EXE_SUFFIX;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use wait4::Wait4;

pub struct Package {
    root: PathBuf,
}

/// One debug, non-incremental build of one program, whose dependencies were built already.
pub struct Build {
    pub succeeded: bool,
    pub messages: String,
    /// User and system time of cargo, the compiler and the linker.
    pub processor_time: Duration,
    pub wall_time: Duration,
    pub peak_bytes: u64,
}

impl Package {
    /// Creates the package under `target/`, where its programs stay for whoever wants to profile.
    pub fn create() -> Result<Self> {
        let benches = Path::new(env!("CARGO_MANIFEST_DIR"));
        let root = benches.join("target/build-cost");
        let manifest = r#"
            [workspace]

            [package]
            name = "scratch"
            edition = "2024"

            [dependencies]
            tokio = { version = "1", features = ["rt", "time", "test-util"] }
            workflow-runtime = { path = "../../../workflow-runtime" }
        "#;
        fs::create_dir_all(root.join("src/bin"))?;
        fs::write(root.join("Cargo.toml"), manifest)?;
        fs::copy(benches.join("Cargo.lock"), root.join("Cargo.lock"))?;
        let package = Self { root };
        package.build_and_run("dependencies", "fn main() {}")?;
        Ok(package)
    }

    pub fn build(&self, name: &str, source: &str) -> Result<Build> {
        // Writing the file is what makes cargo build it again.
        fs::write(self.root.join(format!("src/bin/{name}.rs")), source)?;
        let log = self.root.join("messages.txt");
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--quiet", "--target-dir", "target", "--bin", name]);
        cargo.current_dir(&self.root).stderr(File::create(&log)?);
        cargo.env("CARGO_INCREMENTAL", "0").env("RUSTC_WRAPPER", "");

        let start = Instant::now();
        let ended = cargo.spawn().context("cannot start cargo")?.wait4()?;
        Ok(Build {
            wall_time: start.elapsed(),
            processor_time: ended.rusage.utime + ended.rusage.stime,
            peak_bytes: ended.rusage.maxrss,
            succeeded: ended.status.success(),
            messages: fs::read_to_string(log)?,
        })
    }

    pub fn build_and_run(&self, name: &str, source: &str) -> Result<Build> {
        let build = self.build(name, source)?;
        ensure!(build.succeeded, "{name} does not build:\n{}", build.messages);
        let program = self.root.join(format!("target/debug/{name}{EXE_SUFFIX}"));
        let status = Command::new(program).status()?;
        ensure!(status.success(), "{name} ended with {status}");
        Ok(build)
    }
}
