//! Files as people save them, and the folders that they are in.

use std::fs;

use crate::project::{Project, TIDY, UNTIDY, printed};

#[test]
fn a_folder_is_searched_for_the_users_own_workflows() {
    let project = Project::new();
    let own = ["src/a.rs", "src/target/mod.rs"];
    let others =
        [".hidden/a.rs", "a.txt", "built/a.rs", "generated/a.rs", "target/a.rs", "vendor/b/a.rs"];
    own.iter().chain(&others).for_each(|name| project.write(name, UNTIDY));
    project.write(".gitignore", "/generated");
    project.write("built/CACHEDIR.TAG", "");
    project.write("vendor/b/.cargo-checksum.json", "");
    project.write("src/fragment.rs", "1+1 // workflow!");

    assert_eq!(project.run(&["-l", "."]), printed("./src/a.rs\n./src/target/mod.rs\n"));
    assert_eq!(own.map(|name| project.read(name)), [TIDY; 2]);
    assert_eq!(others.map(|name| project.read(name)), [UNTIDY; 6]);
}

#[test]
fn a_named_file_is_always_formatted_but_not_its_modules() {
    let project = Project::new();
    project.write("target/a.rs", "mod  b;mod missing;");
    project.write("target/b.rs", UNTIDY);
    assert_eq!(project.run(&["target/a.rs"]), printed(""));
    assert_eq!(
        [project.read("target/a.rs"), project.read("target/b.rs")],
        ["mod b;\nmod missing;\n", UNTIDY]
    );
}

#[test]
fn a_byte_order_mark_and_crlf_stay() {
    let saved =
        |text| format!("\u{feff}// é\nconst A: &str = \"a\nb\";\n{text}").replace('\n', "\r\n");
    let project = Project::new();
    project.write("a.rs", saved(UNTIDY));
    assert_eq!(project.run(&["a.rs"]), printed(""));
    assert_eq!(project.read("a.rs"), saved(TIDY));
}

#[test]
fn a_formatted_file_is_not_written() {
    let project = Project::new();
    project.write("a.rs", TIDY);
    let file = fs::File::options().write(true).open(project.path("a.rs")).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    assert_eq!(project.run(&["a.rs"]), printed(""));
    assert_eq!(
        fs::metadata(project.path("a.rs")).unwrap().modified().unwrap(),
        std::time::UNIX_EPOCH
    );
}

#[test]
fn a_file_that_fails_is_untouched_and_stops_no_other() {
    let project = Project::new();
    let latin = [UNTIDY.as_bytes(), b"// caf\xe9\n"].concat();
    project.write("latin.rs", &latin);
    project.write("locked.rs", UNTIDY);
    project.write("plain.rs", UNTIDY);
    let mut permissions = fs::metadata(project.path("locked.rs")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(project.path("locked.rs"), permissions).unwrap();

    let ran = project.run(&["missing.rs", "."]);
    let messages = Vec::from_iter(ran.stderr.lines());
    assert!(ran.code == 1 && messages[0].starts_with("error: missing.rs: "), "{ran:?}");
    assert_eq!(
        messages[1..],
        [
            "error: ./latin.rs:3:7: this is not UTF-8; the file is left as it is",
            "error: ./locked.rs: cannot write it: the file is read-only",
        ]
    );
    assert_eq!(fs::read(project.path("latin.rs")).unwrap(), latin);
    assert_eq!([project.read("locked.rs"), project.read("plain.rs")], [UNTIDY, TIDY]);
}

#[test]
#[cfg(unix)]
fn links_and_permissions_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let project = Project::new();
    project.write("real/a.rs", UNTIDY);
    project.write("real/long.rs", TIDY.replace(' ', "   "));
    project.write("real/short.rs", UNTIDY);
    fs::set_permissions(project.path("real/a.rs"), fs::Permissions::from_mode(0o750)).unwrap();
    fs::create_dir(project.path("links")).unwrap();
    symlink("../real/a.rs", project.path("links/a.rs")).unwrap();
    symlink("..", project.path("links/circle")).unwrap();
    fs::hard_link(project.path("real/long.rs"), project.path("long.rs")).unwrap();
    fs::hard_link(project.path("real/short.rs"), project.path("short.rs")).unwrap();

    assert_eq!(project.run(&["--check", "links"]), printed(""));
    assert_eq!(project.run(&["--check", "-l", "links/a.rs", "real/a.rs"]).stdout, "links/a.rs\n");
    assert_eq!(project.run(&["links/a.rs", "long.rs", "short.rs"]), printed(""));
    assert_eq!(
        ["real/a.rs", "real/long.rs", "real/short.rs"].map(|it| project.read(it)),
        [TIDY; 3]
    );
    assert!(project.path("links/a.rs").is_symlink());
    assert_eq!(
        fs::metadata(project.path("real/a.rs")).unwrap().permissions().mode() & 0o777,
        0o750
    );
    assert_eq!(fs::read_dir(project.path("real")).unwrap().count(), 3);
}
