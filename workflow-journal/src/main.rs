//! Lists, shows, signals, stops and repairs the runs in a journal.

mod answer;
mod arguments;
mod console;
mod json;
mod plain;
mod timeline;
mod times;
mod view;

use std::io::{ErrorKind, Write, stdout};
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use workflow_runtime::__private::backend::printable;
use workflow_runtime::{DurableError, Journal};

use answer::Answer;
use arguments::{Arguments, Command, Runs, ids_then};

fn main() -> ExitCode {
    let Arguments { command, json } = Arguments::parse();
    let mut printer = Printer { is_json: json, has_failed: false };
    if let Err(error) = execute(command, &mut printer) {
        printer.error(&error, None);
    }
    if printer.has_failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

fn execute(command: Command, printer: &mut Printer) -> Result<(), DurableError> {
    let open = Journal::open_existing;
    let answer = match command {
        Command::List { journal, selection } => answer::list(&open(journal)?, selection.filter())?,
        Command::Show { journal, id, full } => answer::show(&open(journal)?, &id, full)?,
        Command::Prune { journal, older_than } => Answer::Pruned(open(journal)?.prune(older_than)?),
        Command::Timeline(timeline) => Answer::Drawn(timeline.write()?),
        Command::Serve(console) => {
            return console.serve(|address| printer.answer(&Answer::Serving(address), false));
        }
        Command::Signal { journal, words, wait } => {
            let (ids, sent) = ids_then(&words, ["PATH", "JSON"]);
            return printer.each(&journal, ids, |it, id| answer::signal(it, id, sent, wait));
        }
        Command::Cancel(Runs { journal, ids }) => {
            return printer.each(&journal, &ids, |it, id| answer::stop(it, id, Journal::cancel));
        }
        Command::Drain(Runs { journal, ids }) => {
            return printer.each(&journal, &ids, |it, id| answer::stop(it, id, Journal::drain));
        }
        Command::RerunFailed { runs: Runs { journal, ids }, dry_run } => {
            return printer.each(&journal, &ids, |it, id| answer::rerun(it, id, None, dry_run));
        }
        Command::RerunFrom { journal, words, dry_run } => {
            let (ids, [node]) = ids_then(&words, ["NODE"]);
            return printer
                .each(&journal, ids, |it, id| answer::rerun(it, id, Some(node), dry_run));
        }
        Command::Remove(Runs { journal, ids }) => {
            return printer.each(&journal, &ids, answer::remove);
        }
    };
    printer.answer(&answer, false);
    Ok(())
}

/// Prints answers as they come, since the next may take seconds.
struct Printer {
    is_json: bool,
    has_failed: bool,
}

impl Printer {
    /// Acts on each run in turn. An error about one run does not keep the others from theirs.
    fn each(
        &mut self,
        journal: &Path,
        ids: &[String],
        act: impl Fn(&Journal, &str) -> Result<Answer, DurableError>,
    ) -> Result<(), DurableError> {
        let journal = Journal::open_existing(journal)?;
        for id in answer::distinct(ids) {
            match act(&journal, id) {
                Ok(answer) => self.answer(&answer, ids.len() > 1),
                Err(error) => self.error(&error, Some(id)),
            }
        }
        Ok(())
    }

    fn answer(&mut self, answer: &Answer, is_one_of_many: bool) {
        let text =
            if self.is_json { json::answer(answer) } else { plain::answer(answer, is_one_of_many) };
        match writeln!(stdout(), "{text}") {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                self.has_failed = true;
                eprintln!("error: cannot print: {error}");
            }
            _ => {}
        }
    }

    fn error(&mut self, error: &DurableError, id: Option<&str>) {
        self.has_failed = true;
        if self.is_json {
            eprintln!("{}", json::error(error, id));
        } else {
            eprintln!("error: {}", printable(&error.to_string()));
        }
    }
}
