//! Runs the user's rustfmt, from standard input to standard output.

use std::env;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::process::{Command, Output, Stdio};

use toml::{Table, Value};

use crate::edition;
use crate::problem::Problem;
use crate::style::Style;

/// The flags that go on to rustfmt.
#[derive(clap::Args)]
pub struct Settings {
    /// The edition of Rust, in place of the one in Cargo.toml
    #[arg(long, value_parser = ["2015", "2018", "2021", "2024"])]
    edition: Option<String>,
    /// The edition of the style guide
    #[arg(long, value_name = "EDITION")]
    style_edition: Option<String>,
    /// Where rustfmt.toml is, in place of the nearest one
    #[arg(long, value_name = "PATH")]
    config_path: Option<PathBuf>,
    /// Settings that override rustfmt.toml
    #[arg(long, value_name = "KEY=VALUE,...")]
    config: Vec<String>,
}

/// rustfmt as it is set up for the files of one folder.
pub struct Rustfmt {
    folder: PathBuf,
    flags: Vec<OsString>,
    pub style: Style,
    /// What rustfmt says about its settings.
    pub warnings: String,
}

impl Rustfmt {
    pub fn new(folder: &Path, settings: &Settings) -> Result<Self, String> {
        let mut flags: Vec<OsString> = vec!["--color=never".into()];
        flags.extend(settings.config.iter().map(|pairs| format!("--config={pairs}").into()));
        if let Some(edition) = &settings.style_edition {
            flags.push(format!("--style-edition={edition}").into());
        }
        if let Some(path) = &settings.config_path {
            let path = path::absolute(path).map_err(|error| format!("--config-path: {error}"))?;
            flags.extend(["--config-path".into(), path.into()]);
        }

        let query = ["--print-config", "current", "./any.rs"];
        let mut output = run(command(folder, &flags).args(query), "")?;
        if !output.status.success() {
            // Under `use_small_heuristics = "Off"`, rustfmt's widths are too large for it to print.
            let widest = "--config=use_small_heuristics=Max";
            output = run(command(folder, &flags).arg(widest).args(query), "")?;
        }
        let warnings = String::from_utf8_lossy(&output.stderr).into_owned();
        let config = String::from_utf8_lossy(&output.stdout).parse::<Table>().unwrap_or_default();
        let style = Style::new(&config).filter(|_| output.status.success());
        let style = style.ok_or_else(|| failure(&output))?;

        let edition = match &settings.edition {
            Some(edition) => Some(edition.clone()),
            None => edition::of_package(folder)?,
        };
        // rustfmt's own default is 2015, in which no body could await.
        let configured = config.get("edition").and_then(Value::as_str).filter(|&it| it != "2015");
        let edition = edition.as_deref().or(configured).unwrap_or("2024");
        flags.extend([format!("--edition={edition}").into(), "--config=newline_style=Unix".into()]);
        Ok(Self { folder: folder.to_owned(), flags, style, warnings })
    }

    /// Formats a text whose lines end in LF. The error is never empty.
    pub fn format(&self, text: &str) -> Result<String, Vec<Problem>> {
        let output = run(&mut command(&self.folder, &self.flags), text).map_err(Problem::new)?;
        let messages = String::from_utf8_lossy(&output.stderr);
        let errors = syntax_errors(&messages, text);
        // rustfmt also exits with 1 if its output has a line that is too long or ends in a space.
        let is_untidy = output.status.code() == Some(1) && messages.contains("error[internal]");
        let is_complete = !output.stdout.is_empty() || text.trim().is_empty();
        if is_complete && (output.status.success() || is_untidy && errors.is_empty()) {
            let not_text = |_| Problem::new("rustfmt's output is not UTF-8").into();
            return String::from_utf8(output.stdout).map_err(not_text);
        }
        Err(if errors.is_empty() { Problem::new(failure(&output)).into() } else { errors })
    }
}

/// rustfmt looks for its settings, and rustup for its toolchain, from the folder upwards.
fn command(folder: &Path, flags: &[OsString]) -> Command {
    // `RUSTFMT` may also be how this program was made to stand in for rustfmt.
    let is_other = |path: &PathBuf| path.file_stem().is_some_and(|it| it != env!("CARGO_PKG_NAME"));
    let program = match env::var_os("RUSTFMT").map(PathBuf::from).filter(is_other) {
        Some(path) if path.components().count() > 1 => path::absolute(&path).unwrap_or(path),
        Some(name) => name,
        None => "rustfmt".into(),
    };
    let mut command = Command::new(program);
    command.current_dir(folder).args(flags);
    command
}

fn run(command: &mut Command, input: &str) -> Result<Output, String> {
    let mut exchange = || -> io::Result<Output> {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn()?;
        let stdin = child.stdin.take();
        std::thread::scope(|scope| {
            // If rustfmt stops reading, its own message says why.
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
            child.wait_with_output()
        })
    };
    exchange().map_err(|error| {
        let program = command.get_program().display();
        match error.kind() {
            // rust-analyzer shows a failure to the user only if it says "not installed".
            io::ErrorKind::NotFound => {
                format!("{program} is not installed; try `rustup component add rustfmt`")
            }
            _ => format!("cannot run {program}: {error}"),
        }
    })
}

fn failure(output: &Output) -> String {
    let messages = String::from_utf8_lossy(&output.stderr);
    let messages = Vec::from_iter(messages.split_whitespace()).join(" ");
    format!("rustfmt failed ({}): {messages}", output.status)
}

/// Reads each `error: message` that is followed by ` --> <stdin>:line:column`.
fn syntax_errors(messages: &str, text: &str) -> Vec<Problem> {
    let error = |(heading, place): (&str, &str)| {
        let (code, message) = heading.strip_prefix("error")?.split_once(": ")?;
        let (line, column) = place.trim().strip_prefix("--> <stdin>:")?.split_once(':')?;
        let at = offset(text, line.parse().ok()?, column.parse().ok()?)?;
        (code != "[internal]").then(|| Problem::at(at, message))
    };
    messages.lines().zip(messages.lines().skip(1)).filter_map(error).collect()
}

/// Lines and columns count from 1, and columns count characters.
fn offset(text: &str, line: usize, column: usize) -> Option<usize> {
    let start: usize = text.split_inclusive('\n').take(line.checked_sub(1)?).map(str::len).sum();
    let before = text[start..].chars().take(column.checked_sub(1)?);
    Some(start + before.map(char::len_utf8).sum::<usize>())
}
