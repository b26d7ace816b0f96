//! Where the rejects go, and that they stay text.

use super::{HEADER, ingest, rejects};
use crate::support::Sandbox;
use std::fs;

const ONE_BAD_ROW: &str = "product,quantity\ntea,1\ntea,x\n";

#[test]
fn control_characters_and_formulas_stay_text() {
    let sandbox = Sandbox::new();
    sandbox.write("sales/=a.csv", "product;quantity\n\x1b[1mtea;1\n=1+1;\x07\n @a; -b\n");
    let ended = ingest(sandbox.write("sales/\x07.csv", "\x1b[2J"), &[]);
    assert!(ended.stdout.contains("1  \\u{1b}[1mtea\n"), "{ended:#?}");
    assert!(ended.stderr.contains("problem: sales/\\u{7}.csv"), "{ended:#?}");
    let [first, second] = &rejects(&sandbox)[..] else { panic!("{ended:#?}") };
    assert!(first.starts_with("'=a.csv,3,") && first.ends_with(",'=1+1;\\u{7}"), "{first}");
    assert!(second.ends_with(", '@a; '-b"), "{second}");
}

#[test]
fn unless_a_file_is_named_they_go_to_the_temporary_folder() {
    let (sandbox, temporary) = (Sandbox::new(), Sandbox::new());
    let run = |folder: &Sandbox| {
        sandbox
            .start_with("ingest", &["."], &[("TMPDIR", folder.path("").to_str().unwrap())])
            .wait()
    };
    let count = |folder: &Sandbox| fs::read_dir(folder.path("")).unwrap().count();
    sandbox.write("a.csv", "product,quantity\ntea,1\n");
    run(&temporary).output();
    assert_eq!(count(&temporary), 0);

    sandbox.write("a.csv", ONE_BAD_ROW);
    let ended = run(&temporary);
    let (_, path) = ended.stderr.split_once("1 rejected row(s) are in ").unwrap();
    assert!(fs::read_to_string(path.trim_end()).unwrap().ends_with("\"tea,x\"\n"));
    run(&sandbox).assert_error(&["among the input files", "--rejects"]);
    assert_eq!((count(&sandbox), count(&temporary)), (1, 1));
}

#[test]
fn a_file_of_rejects_is_never_input() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", ONE_BAD_ROW);
    for flag in ["--rejects=old.csv", "--rejects=rejects.csv", "--rejects=rejects.csv"] {
        let ended = sandbox.run("ingest", &[".", flag]);
        assert_eq!(ended.output(), "       1  tea\ningested 1 of 1 file(s)\n");
    }
    assert_eq!(rejects(&sandbox).len(), 1);

    sandbox.write("a.csv", "product,quantity\ntea,1\n");
    sandbox.run("ingest", &[".", "--rejects=rejects.csv"]).output();
    assert_eq!(sandbox.read("rejects.csv"), HEADER);
}

#[test]
fn no_other_file_is_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", ONE_BAD_ROW);
    sandbox.run("ingest", &[".", "--rejects=a.csv"]).assert_error(&["a.csv", "something else"]);
    assert_eq!(sandbox.read("a.csv"), ONE_BAD_ROW);
    sandbox.run("ingest", &[".", "--rejects=no/r.csv"]).assert_error(&["no/r.csv", "No such file"]);
}
