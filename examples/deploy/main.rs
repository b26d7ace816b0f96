//! Child processes under `fail_fast`: a failure, Ctrl-C or SIGTERM kills the running steps, and a
//! `finally` node tears down whatever they set up. Needs a Unix shell.
//!
//! ```text
//! cargo run -p deploy --example deploy -- my-pipeline.sh   # see examples/data/pipeline.sh
//! ```

mod script;

use anyhow::Result;
use clap::Parser;
use example_common as common;
use script::Script;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use workflow_runtime::workflow;

workflow! {
    /// Releases a build once it has passed three checks, which run side by side.
    #[on_failure(fail_fast)]
    workflow Deploy(#[context] script: &Script) -> Result<()> {
        node build(script: &Script) -> Result<PathBuf> {
            let artifact = script.scratch().join("artifact");
            script.run("build", &[&artifact]).await?;
            Ok(artifact)
        }
        node provision(script: &Script) -> Result<()> { script.run("provision", &[]).await }

        node unit_tests(script: &Script, artifact: &Path) -> Result<()> {
            script.run("unit-tests", &[artifact]).await
        }
        node integration_tests(script: &Script, artifact: &Path) -> Result<()> {
            script.run("integration-tests", &[artifact]).await
        }
        node scan(script: &Script, artifact: &Path) -> Result<()> {
            script.run("scan", &[artifact]).await
        }

        node release(script: &Script, artifact: &Path) -> Result<()> {
            script.run("release", &[artifact]).await
        }

        #[finally]
        #[timeout(1min)]
        node tear_down(script: &Script) -> Result<()> { script.run("tear-down", &[]).await }

        edge build -> [unit_tests, integration_tests, scan, release];
        edge provision => integration_tests;
        edge [unit_tests, integration_tests, scan] => release;
    }
}

/// Builds, checks and releases, by running the steps of a shell script.
#[derive(Parser)]
struct Args {
    /// Called as `sh SCRIPT STEP [ARTIFACT]`, in a scratch directory
    #[arg(default_value_os_t = common::sample("pipeline.sh"))]
    script: PathBuf,
    #[command(flatten)]
    timeline: common::Timeline,
}

#[tokio::main]
async fn main() -> ExitCode {
    common::exit(run(Args::parse()).await)
}

async fn run(args: Args) -> Result<()> {
    let script = Script::open(&args.script)?;
    let options = args.timeline.options()?.cancel_on(common::asked_to_stop()?);
    let report = Deploy::run_with(options, &script).await;
    args.timeline.save(&report)?;
    report.into_result()?;
    println!("deployed");
    Ok(())
}
