//! `--timeline FILE`.

use anyhow::{Context, Result};
use std::fmt::Display;
use std::fs::{self, File};
use std::path::PathBuf;
use workflow_runtime::{Options, Report};

#[derive(clap::Args)]
pub struct Timeline {
    /// Writes the run's timeline as a web page, or as a Chrome trace if FILE ends in `.json`
    #[arg(long = "timeline", id = "timeline", value_name = "FILE")]
    file: Option<PathBuf>,
}

impl Timeline {
    /// The options of a run that can be saved. It fails now if saving would fail afterwards.
    pub fn options<'a>(&self) -> Result<Options<'a>> {
        let Some(file) = &self.file else { return Ok(Options::new()) };
        let opened = File::options().create(true).append(true).open(file);
        opened.with_context(|| format!("cannot write {}", file.display()))?;
        Ok(Options::new().timed())
    }

    /// Writes the file, if one was asked for.
    pub fn save<T, E: Display>(&self, report: &Report<T, E>) -> Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        let text = match file.extension().is_some_and(|end| end == "json") {
            true => report.chrome_trace().context("the run was not timed")?,
            false => report.html(),
        };
        fs::write(file, text).with_context(|| format!("cannot write {}", file.display()))
    }
}
