//! `--timeline FILE`.

use anyhow::{Context, Result, ensure};
use std::fmt::Display;
use std::fs::File;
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
        ensure!(cfg!(feature = "timeline"), "`--timeline` needs cargo's `--features timeline`");
        let opened = File::options().create(true).append(true).open(file);
        opened.with_context(|| format!("cannot write {}", file.display()))?;
        Ok(Options::new().timed())
    }

    /// Writes the file, if one was asked for.
    #[cfg(feature = "timeline")]
    pub fn save<T, E: Display>(&self, report: &Report<T, E>) -> Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        let text = match file.extension().is_some_and(|end| end == "json") {
            true => report.chrome_trace().context("the run was not timed")?,
            false => report.html(),
        };
        std::fs::write(file, text).with_context(|| format!("cannot write {}", file.display()))
    }

    /// Writes nothing, because [`options`](Self::options) has refused a file.
    #[cfg(not(feature = "timeline"))]
    pub fn save<T, E: Display>(&self, _: &Report<T, E>) -> Result<()> {
        Ok(())
    }
}
