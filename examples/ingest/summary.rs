//! What the run has found.

use crate::common::printable;
use crate::rejects::Destination;
use crate::sheet::Totals;
use crate::source::Reading;
use crate::tally::{Reject, Tally};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::io::{Write, stdout};
use std::path::Path;

/// How many rejects the terminal gets.
const SHOWN: usize = 5;

#[derive(Serialize, Deserialize)]
pub struct Summary {
    reading: Reading,
    totals: Totals,
    rejected: u64,
    first_rejects: Vec<String>,
    rejects_file: Option<String>,
}

impl Summary {
    /// Reads the finished tally, and writes the file of rejects.
    pub fn new(reading: Reading, tally: &Tally, destination: &Destination) -> Result<Self> {
        ensure!(tally.is(reading.edition)?, "the tally beside the journal is gone");
        let (mut rejected, mut first_rejects) = (0, Vec::new());
        tally.visit_rejects(|Reject { file, line, reason, .. }| {
            rejected += 1;
            if first_rejects.len() < SHOWN {
                first_rejects.push(format!("{file}: line {line}: {reason}"));
            }
            Ok(())
        })?;
        let rejects_file = destination.write(tally, rejected > 0)?;
        let rejects_file = rejects_file.map(|path| path.display().to_string());
        Ok(Self { reading, totals: tally.totals()?, rejected, first_rejects, rejects_file })
    }

    /// Fails, after printing, if the totals may lack more than the rejected rows.
    pub fn print(self, directory: &Path) -> Result<()> {
        let Self { reading: Reading { files, problems, .. }, totals, rejected, .. } = self;
        ensure!(files > 0, "no CSV file in {}", directory.display());
        let mut stdout = stdout().lock();
        for (product, quantity) in &totals {
            writeln!(stdout, "{quantity:8}  {}", printable(product))?;
        }
        writeln!(stdout, "ingested {} of {files} file(s)", files - problems.len())?;

        for reject in self.first_rejects {
            eprintln!("rejected {}", printable(reject));
        }
        if let Some(file) = self.rejects_file.filter(|_| rejected > 0) {
            eprintln!("{rejected} rejected row(s) are in {}", printable(file));
        }
        for problem in &problems {
            eprintln!("problem: {}", printable(problem));
        }
        let count = problems.len();
        ensure!(count == 0, "the totals may be wrong, as {count} file(s) had a problem");
        ensure!(rejected == 0 || !totals.is_empty(), "every row was rejected");
        Ok(())
    }
}
