//! One run of the program: reads each input, has it formatted, and delivers the result.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{self, Path, PathBuf};

use crate::arguments::{Arguments, Emit};
use crate::document::{Document, Revision};
use crate::lexer::Source;
use crate::problem::Problem;
use crate::rustfmt::Rustfmt;
use crate::{files, invocations, report};

struct Job<'a> {
    arguments: &'a Arguments,
    /// By folder.
    rustfmts: HashMap<PathBuf, Rustfmt>,
    /// So that a file under two names is formatted once.
    seen: HashSet<PathBuf>,
    /// What rustfmt has said about its settings, so that it is shown once.
    warnings: HashSet<String>,
    has_failed: bool,
}

struct Input<'a> {
    /// As the user knows it.
    name: &'a Path,
    /// Where its settings are looked for.
    folder: &'a Path,
    /// Without symbolic links. Standard input has none.
    file: Option<&'a Path>,
}

/// Returns whether all went well, and `--check` found nothing to change.
pub fn run(arguments: &Arguments) -> bool {
    let (rustfmts, seen, warnings) = Default::default();
    let mut job = Job { arguments, rustfmts, seen, warnings, has_failed: false };
    if arguments.paths.is_empty() {
        job.standard_input();
    }
    for path in &arguments.paths {
        if path == Path::new("-") {
            job.standard_input();
        } else if path.is_dir() {
            job.folder(path);
        } else {
            job.file(path, |_| true);
        }
    }
    !job.has_failed
}

impl Job<'_> {
    fn standard_input(&mut self) {
        let name = self.arguments.stdin_filepath.as_deref().unwrap_or(Path::new("<stdin>"));
        let mut bytes = Vec::new();
        let path = match io::stdin().read_to_end(&mut bytes).and_then(|_| path::absolute(name)) {
            Ok(path) => path,
            Err(error) => return self.fail(name, error),
        };
        // The file may not have been saved yet, nor its folder made.
        let folder = path.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(&path);
        if self.input(&Input { name, folder, file: None }, &bytes).is_none()
            && !self.arguments.check
        {
            // Some editors put the output in place of the text, whatever the exit code.
            self.print(&bytes);
        }
    }

    fn folder(&mut self, folder: &Path) {
        for path in files::under(folder) {
            match path {
                Ok(path) => self.file(&path, has_workflow),
                Err(error) => self.fail(folder, error),
            }
        }
    }

    fn file(&mut self, name: &Path, is_wanted: fn(&[u8]) -> bool) {
        match fs::canonicalize(name).and_then(|file| Ok((fs::read(&file)?, file))) {
            Ok((bytes, file)) if is_wanted(&bytes) && self.seen.insert(file.clone()) => {
                let folder = file.parent().unwrap_or(&file);
                self.input(&Input { name, folder, file: Some(&file) }, &bytes);
            }
            Ok(_) => {}
            Err(error) => self.fail(name, error),
        }
    }

    /// Gives `None` if none of the input could be formatted.
    fn input(&mut self, input: &Input<'_>, bytes: &[u8]) -> Option<()> {
        let Ok(saved) = str::from_utf8(bytes) else {
            let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            self.refuse(input, valid, Problem::at(valid.len(), "this is not UTF-8").into());
            return None;
        };
        let document = Document::new(saved);
        let formatted = self.rustfmt(input.folder).and_then(|rustfmt| {
            if rustfmt.style.formats_nothing {
                return Ok((saved.to_owned(), Revision::unchanged(&document)));
            }
            let revision = document.format(rustfmt)?;
            Ok((document.encode(&revision.formatted.text, rustfmt), revision))
        });
        let (new, revision) =
            formatted.map_err(|errors| self.refuse(input, &document.text, errors)).ok()?;

        if new != saved && self.arguments.check {
            self.has_failed = true;
            if !self.arguments.files_with_diff {
                let diff = report::difference(input.name, &document.text, &revision.formatted.text);
                self.print(diff.as_bytes());
            }
        }
        let is_replaced = self.deliver(input, saved, &new);
        let (text, problems) = match is_replaced {
            true => (&revision.formatted.text, revision.formatted.problems),
            false => (&document.text, revision.original_problems),
        };
        // An editor takes the output only with exit code 0, and a half-typed edge is no reason to
        // deny it the rest.
        let is_for_editor = input.file.is_none() && !self.arguments.check;
        for problem in problems {
            let message = format!("{}; this part is left as it is", problem.message);
            self.show(input.name, text, &Problem { message, ..problem }.excused_if(is_for_editor));
        }
        Some(())
    }

    /// Returns whether the new text takes the place of the old one.
    fn deliver(&mut self, input: &Input<'_>, old: &str, new: &str) -> bool {
        let Arguments { check, emit, files_with_diff, .. } = *self.arguments;
        let file = input.file.filter(|_| emit == Emit::Files);
        if files_with_diff && new != old && (check || file.is_some()) {
            self.print((report::printable(&input.name.display().to_string()) + "\n").as_bytes());
        }
        match file {
            _ if check => false,
            None => {
                self.print(new.as_bytes());
                input.file.is_none()
            }
            Some(_) if new == old => false,
            Some(file) => {
                let failed = |error| self.fail(input.name, format!("cannot write it: {error}"));
                files::replace(file, old, new).map_err(failed).is_ok()
            }
        }
    }

    fn rustfmt(&mut self, folder: &Path) -> Result<&Rustfmt, Vec<Problem>> {
        if !self.rustfmts.contains_key(folder) {
            let rustfmt = Rustfmt::new(folder, &self.arguments.settings).map_err(Problem::new)?;
            for line in rustfmt.warnings.lines() {
                if !self.arguments.quiet && self.warnings.insert(line.to_owned()) {
                    eprintln!("{}", report::printable(line));
                }
            }
            self.rustfmts.insert(folder.to_owned(), rustfmt);
        }
        Ok(&self.rustfmts[folder])
    }

    fn print(&mut self, bytes: &[u8]) {
        let mut stdout = io::stdout();
        match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
            Ok(()) => {}
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => self.has_failed = true,
            Err(error) => self.fail(Path::new("<stdout>"), error),
        }
    }

    fn refuse(&mut self, input: &Input<'_>, text: &str, errors: Vec<Problem>) {
        for error in errors {
            let message = format!("{}; the file is left as it is", error.message);
            self.show(input.name, text, &Problem { message, ..error });
        }
    }

    fn fail(&mut self, name: &Path, error: impl Display) {
        self.show(name, "", &Problem::new(error.to_string()));
    }

    fn show(&mut self, name: &Path, text: &str, problem: &Problem) {
        self.has_failed |= !problem.is_warning;
        if !(problem.is_warning && self.arguments.quiet) {
            eprintln!("{}", report::message(name, text, problem));
        }
    }
}

/// The other files of a folder are `cargo fmt`'s, which knows which of them are modules.
fn has_workflow(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    match Source::read(&text) {
        Ok(source) => !invocations::find(&source).is_empty(),
        Err(_) => text.contains("workflow!"),
    }
}
