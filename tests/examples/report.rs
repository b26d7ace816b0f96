use crate::support::Sandbox;

#[test]
fn runs_bare() {
    let ended = Sandbox::new().run("report", &[]);
    assert!(ended.output().contains("moderation/main.rs:"), "{ended:#?}");
}

#[test]
fn ranks_and_counts_the_files_under_a_directory() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.txt", "tea\n").write("notes/b.txt", "coffee\n");
    sandbox.write("notes/old/c.txt", b"\xff\r\n  green tea\r\nblack tea, white tea");
    let expected = "   2  notes/old/c.txt:2\n      green tea\n   1  notes/a.txt:1\n      tea\n\
                    \"tea\": 3 matching line(s) in 2 of 3 file(s)\n";
    assert_eq!(sandbox.run("report", &["tea", "notes"]).output(), expected);
}

#[test]
fn control_characters_in_names_and_lines_are_escaped() {
    let ended = Sandbox::new().write("a\x07.txt", "tea\x1b[2J\u{9b}").run("report", &["tea", "."]);
    assert!(ended.output().contains("a\\u{7}.txt:1\n      tea\\u{1b}[2J\\u{9b}\n"), "{ended:#?}");
}

#[test]
fn a_missing_directory_is_an_error() {
    let ended = Sandbox::new().run("report", &["tea", "no\nwhere"]);
    ended.assert_error(&["no\\nwhere", "No such file"]);
}
