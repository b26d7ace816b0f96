//! Two searches of a folder of Markdown pages. Each finds one section.

use anyhow::{Context, Result};
use std::collections::HashSet;
use std::path::PathBuf;

/// The most characters of a section that go into a prompt.
const LONGEST_SOURCE: usize = 8_000;

pub struct Library {
    pages: Vec<PathBuf>,
}

impl Library {
    /// Lists the pages, so that a wrong folder is refused before a request is paid for.
    pub fn open(folder: PathBuf) -> Result<Self> {
        let listed = folder.read_dir().and_then(|all| all.map(|file| Ok(file?.path())).collect());
        let mut pages: Vec<PathBuf> =
            listed.with_context(|| format!("cannot read {}", folder.display()))?;
        pages.retain(|page| page.extension().is_some_and(|end| end.eq_ignore_ascii_case("md")));
        anyhow::ensure!(!pages.is_empty(), "{} has no Markdown page", folder.display());
        pages.sort();
        Ok(Self { pages })
    }

    /// Finds the section whose heading has the most keywords.
    pub async fn by_heading(&self, keywords: &str) -> Result<String> {
        let found = self.best(keywords, |section| section.lines().next().unwrap_or("")).await?;
        found.with_context(|| format!("no heading mentions {keywords:?}"))
    }

    /// Finds the section whose whole text has the most keywords.
    pub async fn by_text(&self, keywords: &str) -> Result<String> {
        let found = self.best(keywords, |section| section).await?;
        found.with_context(|| format!("no page mentions {keywords:?}"))
    }

    async fn best(&self, keywords: &str, part: fn(&str) -> &str) -> Result<Option<String>> {
        let keywords = words(keywords);
        let (mut best, mut most) = (None, 0);
        for page in &self.pages {
            let text = tokio::fs::read_to_string(page).await;
            let text = text.with_context(|| format!("cannot read {}", page.display()))?;
            for section in text.split("\n## ") {
                let hits = words(part(section)).intersection(&keywords).count();
                if hits > most {
                    (best, most) = (Some(section.chars().take(LONGEST_SOURCE).collect()), hits);
                }
            }
        }
        Ok(best)
    }
}

fn words(text: &str) -> HashSet<String> {
    let words = text.split(|character: char| !character.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
