//! A package in a temporary folder, in which the program runs.

use std::fs::{self, File};
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

pub const UNTIDY: &str = "workflow!{workflow A(){node a( ){}edge a=>b;}}\nfn  f( ){}\n";
pub const TIDY: &str = "\
workflow! {
    workflow A() {
        node a() {}
        edge a => b;
    }
}
fn f() {}
";

pub struct Project(TempDir);

#[derive(Debug, PartialEq)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new() -> Self {
        Self::with_settings("")
    }

    pub fn with_settings(settings: &str) -> Self {
        let project = Self(TempDir::new().unwrap());
        project.write("Cargo.toml", "[package]\nname = 'a'\nedition = '2024'\n");
        project.write("rustfmt.toml", settings);
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_workflow-fmt"));
        command.current_dir(self.0.path());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.pipe(arguments, "")
    }

    pub fn pipe(&self, arguments: &[&str], input: &str) -> Ran {
        run(self.command().args(arguments), input)
    }

    /// What plain rustfmt makes of a text.
    pub fn rustfmt(&self, input: &str) -> String {
        run(Command::new("rustfmt").current_dir(self.0.path()).arg("--edition=2024"), input).stdout
    }

    /// Checks that both texts are formatted to the second, without a message.
    #[track_caller]
    pub fn check(&self, input: &str, expected: &str) {
        for input in [input, expected] {
            let ran = self.pipe(&[], input);
            assert!(
                ran.stdout == expected,
                "expected:\n{expected}\ngot:\n{}{}",
                ran.stdout,
                ran.stderr
            );
            assert_eq!((ran.code, &*ran.stderr), (0, ""));
        }
    }
}

pub fn run(command: &mut Command, input: &str) -> Ran {
    let mut stdin: File = tempfile::tempfile().unwrap();
    stdin.write_all(input.as_bytes()).unwrap();
    stdin.rewind().unwrap();
    let output = command.stdin(stdin).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        code: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

/// A success that prints this and no message.
pub fn printed(stdout: &str) -> Ran {
    Ran { code: 0, stdout: stdout.to_owned(), stderr: String::new() }
}
