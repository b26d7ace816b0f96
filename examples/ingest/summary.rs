//! Adds the files up.

use crate::common::printable;
use crate::sales::Totals;
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::path::Path;

#[derive(Default, Serialize, Deserialize)]
pub struct Summary {
    totals: Totals,
    ingested: usize,
    problems: Vec<String>,
}

pub async fn merge(files: Vec<Result<Totals>>) -> Summary {
    let mut summary = Summary::default();
    for file in files {
        match file {
            Ok(totals) => {
                summary.ingested += 1;
                for (product, quantity) in totals {
                    *summary.totals.entry(product).or_default() += quantity;
                }
            }
            Err(error) => summary.problems.push(format!("{error:#}")),
        }
    }
    summary
}

impl Summary {
    pub fn print(self, directory: &Path) -> Result<()> {
        let Self { totals, ingested, problems } = self;
        for problem in &problems {
            eprintln!("skipped {}", printable(problem));
        }
        ensure!(ingested > 0, "no valid CSV file in {}", directory.display());
        for (product, quantity) in totals {
            println!("{quantity:8}  {}", printable(product));
        }
        println!("ingested {ingested} of {} file(s)", ingested + problems.len());
        Ok(())
    }
}
