//! Progress on a terminal: a bar for the run, and a line for each running node.

use std::collections::{HashMap, VecDeque};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use console::style;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use crate::model::Status;

/// How many running nodes get a line. An `each` always does.
const MOST_LINES: usize = 10;
const TICK: Duration = Duration::from_millis(100);

const RUN: &str = "{prefix:26!.bold} {bar:24.green/dim} {pos}/{len} nodes, {elapsed}{wide_msg}";
const NODE: &str = "{spinner:.cyan} {prefix:24} {elapsed:.dim}{wide_msg}";
const ITEMS: &str =
    "{spinner:.cyan} {prefix:24!} {bar:24.cyan/dim} {human_pos}/{human_len}{wide_msg}";
const UNCOUNTED_ITEMS: &str = "{spinner:.cyan} {prefix:24!} {human_pos} items{wide_msg}";

/// Shared, so that runs at the same time do not draw over each other.
static SCREEN: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// The lines of one run. They are cleared when it is dropped.
pub(super) struct Bars {
    run: ProgressBar,
    shown: HashMap<String, Line>,
    /// Running nodes that have no line yet, and when they started.
    hidden: VecDeque<(String, Instant)>,
    /// What those nodes will have after their time, once they get a line.
    notes: HashMap<String, String>,
}

struct Line {
    bar: ProgressBar,
    counts_items: bool,
}

impl Bars {
    /// `None` if standard error is no terminal.
    pub fn new(workflow: &str, nodes: usize) -> Option<Self> {
        if SCREEN.is_hidden() {
            return None;
        }
        let run = SCREEN.add(bar(RUN, workflow));
        run.set_length(nodes as u64);
        run.enable_steady_tick(TICK);
        Some(Self { run, shown: HashMap::new(), hidden: VecDeque::new(), notes: HashMap::new() })
    }

    pub fn start(&mut self, node: &str) {
        self.hidden.push_back((node.to_owned(), Instant::now()));
        self.fill();
    }

    /// Says what a node that has started is doing.
    pub fn note(&mut self, node: &str, note: String) {
        match self.shown.get(node) {
            Some(line) => line.bar.set_message(note),
            None => _ = self.notes.insert(node.to_owned(), note),
        }
    }

    pub fn count(&mut self, node: &str, done: usize, items: Option<usize>, note: String) {
        if !self.shown.contains_key(node) {
            self.reveal(
                self.hidden.iter().position(|(name, _)| name == node).unwrap_or(usize::MAX),
            );
            self.fill();
        }
        let Some(Line { bar, counts_items }) = self.shown.get_mut(node) else { return };
        if !std::mem::replace(counts_items, true) {
            items.inspect(|&items| bar.set_length(items as u64));
            bar.set_style(look(if items.is_some() { ITEMS } else { UNCOUNTED_ITEMS }));
        }
        bar.set_position(done as u64);
        if bar.message() != note {
            bar.set_message(note);
        }
    }

    pub fn settle(&mut self, node: &str, settled: usize) {
        match self.shown.remove(node) {
            Some(line) => SCREEN.remove(&line.bar),
            None => self.hidden.retain(|(name, _)| name != node),
        }
        self.notes.remove(node);
        self.run.set_position(settled as u64);
        self.fill();
    }

    /// Prints a line that stays, above the bars. It has no status if it is about a retry.
    pub fn say(&self, status: Option<Status>, line: &str) {
        let mark = match status {
            Some(Status::Succeeded) => style("✓").green(),
            Some(Status::Failed) => style("✗").red(),
            Some(_) => style("-").dim(),
            None => style("↻").yellow(),
        };
        self.run.println(format!("{} {line}", mark.for_stderr()));
    }

    fn fill(&mut self) {
        while self.shown.len() < MOST_LINES && !self.hidden.is_empty() {
            self.reveal(0);
        }
        self.run.set_message(match self.hidden.len() {
            0 => String::new(),
            hidden => format!(", {} running", hidden + self.shown.len()),
        });
    }

    fn reveal(&mut self, position: usize) {
        let Some((node, start)) = self.hidden.remove(position) else { return };
        let bar = SCREEN.insert_before(&self.run, bar(NODE, &node).with_elapsed(start.elapsed()));
        bar.set_message(self.notes.remove(&node).unwrap_or_default());
        bar.enable_steady_tick(TICK);
        self.shown.insert(node, Line { bar, counts_items: false });
    }
}

fn bar(template: &str, name: &str) -> ProgressBar {
    let bar = ProgressBar::hidden().with_style(look(template)).with_prefix(name.to_owned());
    bar.with_finish(ProgressFinish::AndClear)
}

fn look(template: &str) -> ProgressStyle {
    let style = ProgressStyle::with_template(template).expect("the templates above are valid");
    style.progress_chars("━╸─").tick_chars("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏ ")
}
