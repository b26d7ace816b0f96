//! `rustfmt.toml`, and the edition in `Cargo.toml`.

use crate::project::{Project, TIDY, UNTIDY, printed};

#[test]
fn indentation() {
    Project::with_settings("hard_tabs = true").check(UNTIDY, &TIDY.replace("    ", "\t"));
    Project::with_settings("tab_spaces = 2").check(UNTIDY, &TIDY.replace("    ", "  "));
}

#[test]
fn a_tab_counts_as_tab_spaces() {
    Project::with_settings("hard_tabs = true\ntab_spaces = 8\nmax_width = 40").check(
        "workflow!{workflow A(){edge abcdefgh->b->c;edge abcdefghi->b->c;}}",
        "workflow! {\n\tworkflow A() {\n\t\tedge abcdefgh -> b -> c;\n\
         \t\tedge abcdefghi\n\t\t\t-> b\n\t\t\t-> c;\n\t}\n}\n",
    );
}

#[test]
fn line_ends() {
    let crlf = |text: &str| text.replace('\n', "\r\n");
    Project::new().check(&crlf(UNTIDY), &crlf(TIDY));
    Project::with_settings("newline_style = 'Windows'").check(UNTIDY, &crlf(TIDY));
    let project = Project::with_settings("newline_style = 'Unix'");
    project.check(&crlf(UNTIDY), TIDY);
    let ran = project.pipe(&["--check"], &crlf(TIDY));
    assert_eq!((ran.code, &*ran.stdout), (1, "<stdin> has the wrong line ends\n"));
}

#[test]
fn rustfmt_may_change_tokens_in_a_body() {
    Project::with_settings("use_field_init_shorthand = true").check(
        "workflow!{workflow A(){node a(x:u8)->P{P{x:x}}}}",
        "workflow! {\n    workflow A() {\n        node a(x: u8) -> P { P { x } }\n    }\n}\n",
    );
}

#[test]
fn formatting_can_be_turned_off() {
    Project::with_settings("disable_all_formatting = true").check(UNTIDY, UNTIDY);
}

#[test]
fn each_file_follows_the_nearest_settings_unless_flags_override_them() {
    let (project, narrow) = (Project::new(), TIDY.replace("    ", "  "));
    project.write("narrow/.rustfmt.toml", "tab_spaces = 2");
    project.write("narrow/src/a.rs", UNTIDY);
    project.write("src/a.rs", UNTIDY);
    assert_eq!(project.run(&["."]), printed(""));
    assert_eq!([project.read("narrow/src/a.rs"), project.read("src/a.rs")], [&narrow, TIDY]);

    assert_eq!(project.pipe(&["--stdin-filepath", "narrow/new/b.rs"], UNTIDY), printed(&narrow));
    assert_eq!(project.pipe(&["--config", "tab_spaces=2"], UNTIDY), printed(&narrow));
    let flags = ["--config-path", "narrow/.rustfmt.toml", "--emit", "stdout", "src/a.rs"];
    assert_eq!(project.run(&flags), printed(&narrow));
}

#[test]
fn the_edition_is_the_packages() {
    // The style of 2024 sorts numbers by value, and `async` is a name only in 2015.
    let (old, new) = ("use a::{u16, u8};\n", "use a::{u8, u16};\n");
    let project = Project::new();
    let formatted = |manifest: &str, flags: &[&str], text| {
        project.write("member/Cargo.toml", manifest);
        project.pipe(&[&["--stdin-filepath", "member/src/a.rs"], flags].concat(), text)
    };
    project.write("Cargo.toml", "[workspace.package]\nedition = '2021'");
    assert_eq!(formatted("package.edition.workspace = true", &[], new), printed(old));
    assert_eq!(formatted("package.edition = '2024'", &[], old), printed(new));
    assert_eq!(formatted("package.edition = '2024'", &["--edition=2021"], new), printed(old));
    assert_eq!(formatted("[package]", &[], "fn async(){}"), printed("fn async() {}\n"));

    assert_eq!(formatted("", &[], old), printed(new));
    project.write("rustfmt.toml", "edition = '2021'");
    assert_eq!(formatted("", &[], new), printed(old));
}

#[test]
fn broken_settings_are_named() {
    for (file, contents, cause) in [
        ("rustfmt.toml", "max_width = 'wide'", "max_width"),
        ("Cargo.toml", "[package", "Cargo.toml"),
        ("Cargo.toml", "package.edition.workspace = true", "inherits its edition"),
    ] {
        let project = Project::new();
        project.write(file, contents);
        let ran = project.pipe(&[], UNTIDY);
        assert!(ran.code == 1 && ran.stdout == UNTIDY && ran.stderr.contains(cause), "{ran:?}");
    }
}

#[test]
fn small_heuristics_can_be_off() {
    Project::with_settings("use_small_heuristics = 'Off'").check(UNTIDY, TIDY);
}

#[test]
fn the_layout_follows_unstable_settings_too() {
    // Only as flags does a stable rustfmt take them.
    let flags = [
        "--config=trailing_comma=Never,blank_lines_upper_bound=2,indent_style=Visual,max_width=50",
    ];
    let input = "workflow!{workflow A(){node a(first:Alpha,second:Beta,third:Gamma)=go;\n\n\n\n\
                 edge a->[first_of_the_checks,second_of_the_checks,];}}";
    let expected = "\
workflow! {
    workflow A() {
        node a(first: Alpha,
               second: Beta,
               third: Gamma) = go;


        edge a -> [
            first_of_the_checks,
            second_of_the_checks
        ];
    }
}
";
    assert_eq!(Project::new().pipe(&flags, input), printed(expected));
}
