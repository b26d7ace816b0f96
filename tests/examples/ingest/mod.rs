mod files;
mod journal;
mod rejects;

use crate::support::{Ended, Sandbox};

const HEADER: &str = "file,line,reason,row\n";

/// Ingests the folder `sales`, with the rejects in `rejects.csv`.
fn ingest(sandbox: &Sandbox, more: &[&str]) -> Ended {
    sandbox.run("ingest", &[&["sales", "--rejects=rejects.csv"], more].concat())
}

/// The lines of `rejects.csv` below its header.
fn rejects(sandbox: &Sandbox) -> Vec<String> {
    let text = sandbox.read("rejects.csv");
    text.strip_prefix(HEADER).expect("a header").lines().map(str::to_owned).collect()
}

#[test]
fn a_bad_row_is_set_aside_and_spares_the_rest() {
    let sandbox = Sandbox::new();
    let ended = sandbox.run("ingest", &["--rejects=rejects.csv"]);
    let totals = "      45  cocoa, dark\n    3350  coffee\n      55  maté\n     190  tea\n";
    assert_eq!(ended.output(), format!("{totals}ingested 3 of 3 file(s)\n"));
    assert!(ended.stderr.contains("rejected february.csv: line 3: the quantity \"many\""));
    let reason = r#""the quantity ""many"" is not a plain whole number, such as 1200""#;
    assert_eq!(rejects(&sandbox), [format!(r#"february.csv,3,{reason},"2026-02-09,tea,many""#)]);
}

#[test]
fn a_missing_directory_is_an_error() {
    let ended = Sandbox::new().run("ingest", &["missing"]);
    assert_eq!(ended.code, Some(1));
    let error = ended.stderr.lines().last().unwrap();
    assert!(error.starts_with("error: ") && error.contains("missing: No such file"), "{error}");
}
