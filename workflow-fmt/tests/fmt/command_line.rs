//! Flags, exit codes, and the rustfmt that is run.

use crate::project::{Project, TIDY, UNTIDY, printed, run};

#[test]
fn check_prints_a_diff_and_writes_nothing() {
    let project = Project::new();
    let untidy = TIDY.replace("a => b;", "a=>b; // \u{1b}[2J");
    project.write("a.rs", &untidy);
    project.write("b.rs", TIDY);
    let ran = project.run(&["--check", "a.rs", "b.rs"]);
    assert_eq!((ran.code, &*ran.stderr, project.read("a.rs")), (1, "", untidy));
    assert!(ran.stdout.starts_with("--- a.rs\n+++ a.rs\n@@ -1,7 +1,7 @@\n"), "{ran:?}");
    assert!(ran.stdout.contains("\n+        edge a => b; // \\u{1b}[2J\n"), "{ran:?}");

    assert_eq!(project.run(&["--check", "-l", "a.rs", "b.rs"]).stdout, "a.rs\n");
    assert_eq!(project.run(&["--check", "b.rs"]), printed(""));
    assert_eq!(project.pipe(&["--check"], TIDY), printed(""));
    assert_eq!(project.pipe(&["--check"], UNTIDY).code, 1);
}

#[test]
fn takes_the_flags_that_editors_give_rustfmt() {
    let project = Project::new();
    for flags in [
        "-",
        "--edition 2021",
        "--emit=stdout --edition=2024 --quiet",
        "--emit stdout --color never --style-edition 2024",
        "--unstable-features --skip-children --edition 2018 --edition 2021",
    ] {
        assert_eq!(project.pipe(&Vec::from_iter(flags.split(' ')), UNTIDY), printed(TIDY));
    }
    assert_eq!(project.pipe(&[], "").code, 0);
}

#[test]
fn a_wrong_flag_exits_as_rustfmt_does() {
    let project = Project::new();
    assert_eq!([project.run(&["--wrong"]).code, project.run(&["--help"]).code], [1, 0]);
}

#[test]
fn a_missing_rustfmt_is_named() {
    let project = Project::new();
    let ran = run(project.command().env("RUSTFMT", project.path("missing")), UNTIDY);
    assert!(ran.code == 1 && ran.stdout == UNTIDY, "{ran:?}");
    assert!(ran.stderr.contains("is not installed; try `rustup component add rustfmt`"), "{ran:?}");
}

#[test]
fn does_not_take_itself_for_rustfmt() {
    let mut command = Project::new().command();
    command.current_dir(".").env("RUSTFMT", env!("CARGO_BIN_EXE_workflow-fmt"));
    assert_eq!(run(&mut command, UNTIDY), printed(TIDY));
}

#[test]
#[cfg(unix)]
fn runs_rustfmt_a_few_times_however_many_workflows_there_are() {
    let project = Project::new();
    // A file that this process has just written may be busy, so the shell writes the script.
    let script =
        r#"printf '#!/bin/sh\necho >>runs\nexec rustfmt "$@"\n' >counted; chmod +x counted"#;
    let mut shell = std::process::Command::new("sh");
    assert_eq!(run(shell.args(["-c", script]).current_dir(project.path("")), ""), printed(""));
    for (text, runs) in [(TIDY, 4), (UNTIDY, 6)] {
        project.write("runs", "");
        let ran = run(project.command().env("RUSTFMT", "./counted"), &text.repeat(50));
        assert_eq!((ran, project.read("runs").len()), (printed(&TIDY.repeat(50)), runs));
    }
}
