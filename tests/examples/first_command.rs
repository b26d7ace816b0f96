//! The README's first command is a newcomer's first wait.

use std::process::Command;

#[test]
fn builds_no_heavy_dependency() {
    let readme = include_str!("../../README.md");
    let command = readme.lines().find(|line| line.starts_with("cargo ")).unwrap();
    let mut words = command.split_whitespace().skip_while(|word| *word != "-p");
    let package = words.nth(1).expect("without -p, cargo turns on every package's features");

    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["tree", "--offline", "--prefix=none", "--package", package]);
    let output = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let tree = String::from_utf8(output.stdout).unwrap();
    let built: Vec<_> = tree.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(built.contains(&"workflow-runtime"), "{tree}");
    for heavy in ["askama", "axum", "libsqlite3-sys", "mimalloc"] {
        assert!(!built.contains(&heavy), "`{command}` builds {heavy}");
    }
}
