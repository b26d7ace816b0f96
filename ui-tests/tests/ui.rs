//! One mistake to a case, beside the error that it gives. A case called `mistakes_in_…` has one in
//! each of its workflows.
//!
//! `TRYBUILD=overwrite cargo test -p ui-tests` rewrites the errors, and the page that shows them.
//! rustc's wording changes between versions, so the errors are compared only on the Rust that
//! recorded them. To move to another Rust, change the version here and in `without-tokio`.

use std::fs;
use std::path::{Path, PathBuf};

fn path(relative: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

#[rustversion::attr(not(stable(1.95)), ignore = "the errors were recorded with Rust 1.95")]
#[test]
fn each_mistake_gives_its_error() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
    each_error_stands_alone_and_fits_a_screen();
    the_page_of_errors_is_current();
}

fn each_error_stands_alone_and_fits_a_screen() {
    let files = fs::read_dir(path("tests/ui")).unwrap().map(|entry| entry.unwrap().path());
    for file in files.filter(|file| file.extension().is_some_and(|extension| extension == "stderr"))
    {
        let text = fs::read_to_string(&file).unwrap();
        let errors: Vec<_> = text.lines().filter(|line| line.starts_with("error")).collect();
        let name = file.file_stem().unwrap().to_str().unwrap();
        if name.starts_with("mistakes_in_") {
            let source = fs::read_to_string(file.with_extension("rs")).unwrap();
            assert_eq!(errors.len(), source.matches("\n    workflow ").count(), "{name}");
        } else {
            assert_eq!(errors.len() > 1, name == "mistakes_together", "{name}");
        }
        assert!(errors.iter().all(|error| !error.contains("__")), "a generated name in {name}");
        assert!(text.split("\nerror").all(|it| it.lines().count() <= 40), "{name} is too long");
    }
}

/// In docs/errors.md, the block after a line `<!-- case -->` is that case's error.
fn the_page_of_errors_is_current() {
    for page in ["../docs/errors.md", "../README.md"].map(path) {
        let written = fs::read_to_string(&page).unwrap();
        let mut parts = written.split("<!-- ");
        let mut current = parts.next().unwrap().to_owned();
        for part in parts {
            let (case, rest) = part.split_once(" -->\n```text\n").unwrap();
            let (_, rest) = rest.split_once("```\n").unwrap();
            current += &format!("<!-- {case} -->\n```text\n{}```\n{rest}", error_of(case));
        }
        if std::env::var_os("TRYBUILD").is_some_and(|mode| mode == "overwrite") {
            fs::write(&page, current).unwrap();
        } else {
            assert!(written == current, "{} is stale; run with TRYBUILD=overwrite", page.display());
        }
    }
}

/// Without the lines that rustc adds about the macro's own traits.
fn error_of(case: &str) -> String {
    let text = fs::read_to_string(path(format!("tests/ui/{case}.stderr"))).unwrap();
    let is_noise = |line: &str| {
        line.contains("= help: the trait `__") || line.contains("originates in the macro")
    };
    let lines: Vec<_> = text.lines().filter(|line| !is_noise(line)).collect();
    let text = lines.join("\n").replace(&format!("tests/ui/{case}.rs"), "src/main.rs");
    format!("{}\n", text.trim_end_matches([' ', '|', '\n']))
}
