//! Runs the steps of a shell script, each as a process that dies with its future.

use crate::common::printable;
use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process_group};
use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::process::Stdio;
use tempfile::TempDir;
use tokio::process::{Child, Command};

pub struct Script {
    path: PathBuf,
    scratch: TempDir,
}

impl Script {
    pub fn open(path: &Path) -> Result<Self> {
        fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { path: path::absolute(path)?, scratch: TempDir::new()? })
    }

    /// The directory in which the steps run.
    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// Runs one step, and prints its output when it ends.
    pub async fn run(&self, step: &str, arguments: &[&Path]) -> Result<()> {
        let log_path = self.scratch().join(format!("{step}.log"));
        let log = File::create(&log_path)?;
        let mut command = Command::new("sh");
        command.arg(&self.path).arg(step).args(arguments).current_dir(self.scratch());
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).process_group(0);

        let mut running = Running { step, child: command.spawn().context("cannot start sh")? };
        println!("[{step}] started");
        let status = running.child.wait().await?;
        for line in String::from_utf8_lossy(&tokio::fs::read(log_path).await?).lines() {
            println!("[{step}] {}", printable(line));
        }
        ensure!(status.success(), "{status}");
        println!("[{step}] done");
        Ok(())
    }
}

/// Kills a step's whole process group. `kill_on_drop` would spare the programs that it started.
struct Running<'a> {
    step: &'a str,
    child: Child,
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        // A child that has been waited for has no id.
        let group = self.child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        if group.is_some_and(|group| kill_process_group(group, Signal::KILL).is_ok()) {
            println!("[{}] killed", self.step);
        }
    }
}
