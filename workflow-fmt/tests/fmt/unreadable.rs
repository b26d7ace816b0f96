//! What cannot be parsed is left as it is, and the message says where.

use crate::project::{Project, Ran, UNTIDY};

const BROKEN: &str = "\
workflow!{workflow A(){
node a( )->u8{ let é = ; 1+1 }
edge a  ->
node b( ){1+1}
#[retry(3  4)]
pub  node c( ){}
#[retry(3  4)] node d( ){}
}}
";

const MENDED: &str = "\
workflow! {
    workflow A() {
        node a( )->u8{ let é = ; 1+1 }
        edge a  ->
        node b() { 1 + 1 }
        #[retry(3  4)]
pub  node c( ){}
        #[retry(3  4)]
        node d() {}
    }
}
";

/// Each message up to its place.
fn places(ran: &Ran) -> Vec<String> {
    ran.stderr.lines().map(|line| Vec::from_iter(line.split(": ").take(2)).join(" ")).collect()
}

#[test]
fn the_rest_is_formatted_and_places_are_those_in_the_file_as_it_then_is() {
    let project = Project::new();
    project.write("a.rs", BROKEN);
    let checked = project.run(&["--check", "a.rs"]);
    assert_eq!(
        places(&checked),
        ["2:24", "4:1", "6:1", "7:12"].map(|at| format!("error a.rs:{at}"))
    );
    let message = "error: a.rs:2:24: expected expression, found `;`; this part is left as it is\n";
    assert!(checked.stderr.starts_with(message), "{checked:?}");

    let ran = project.run(&["a.rs"]);
    assert_eq!((ran.code, &*project.read("a.rs")), (1, MENDED));
    assert_eq!(places(&ran), ["3:32", "5:9", "7:1", "8:20"].map(|at| format!("error a.rs:{at}")));
    assert_eq!(project.run(&["--check", "a.rs"]).code, 1);
}

#[test]
fn an_editor_gets_the_rest() {
    let ran = Project::new().pipe(&[], BROKEN);
    assert_eq!((ran.code, &*ran.stdout), (0, MENDED));
    assert_eq!(places(&ran)[0], "warning <stdin>:3:32");
}

#[test]
fn a_mistake_in_a_workflow_within_a_node_has_its_place() {
    let text =
        "workflow!{workflow A(){node a(){\nworkflow!{workflow B(){\nnode b(){1+}\nedge;}}}}}";
    let ran = Project::new().pipe(&["--check"], text);
    assert_eq!(places(&ran), ["error <stdin>:3:12", "error <stdin>:4:5"]);
}

#[test]
fn a_file_that_is_no_rust_stays_whole() {
    let project = Project::new();
    for (rest, message) in [
        ("fn g() { let; }", "3:13: expected pattern, found `;`"),
        ("fn g() { (]", "3:10: this `(` is never closed"),
        ("fn g() {", "3:8: this `{` is never closed"),
        ("}", "3:1: this `}` closes nothing"),
        ("const A: &str = \"a;", "3:17: this quote is never closed"),
        ("/* /* */", "3:1: this comment is never closed"),
        ("fn /* why */ g() {}", "3:4: rustfmt would drop this comment"),
    ] {
        let text = format!("{UNTIDY}{rest}");
        let stderr = format!("error: <stdin>:{message}; the file is left as it is\n");
        assert_eq!(project.pipe(&[], &text), Ran { code: 1, stdout: text, stderr });
    }
}

#[test]
fn a_node_keeps_a_comment_that_rustfmt_would_drop() {
    let node = "node a( ){ fn /* why */ g() {} }";
    let ran = Project::new().pipe(&[], &format!("workflow!{{workflow A(){{{node}}}}}"));
    assert_eq!(
        ran.stdout,
        format!("workflow! {{\n    workflow A() {{\n        {node}\n    }}\n}}\n")
    );
    assert_eq!(places(&ran), ["warning <stdin>:3:23"]);
}

#[test]
fn an_attribute_that_rustfmt_would_give_a_second_comma_is_left() {
    let attribute = "#[each(word // one\n, /* two\n three */ limit = 1)]";
    let ran =
        Project::new().pipe(&[], &format!("workflow!{{workflow A(){{{attribute}node a( ){{}}}}}}"));
    let items = format!("        {attribute}\n        node a() {{}}\n");
    assert_eq!(ran.stdout, format!("workflow! {{\n    workflow A() {{\n{items}    }}\n}}\n"));
    assert_eq!(places(&ran), ["warning <stdin>:3:15"]);
}

#[test]
fn another_crates_macro_of_the_same_name_is_untouched() {
    let text = "workflow! { steps:  [a,\n b] }\n";
    let ran = Project::new().pipe(&[], text);
    assert_eq!((&*ran.stdout, places(&ran)), (text, vec!["warning <stdin>:1:13".to_owned()]));
}

#[test]
fn a_node_that_crashes_rustfmt_is_the_only_one_left() {
    let deep = format!("node b() {{ {}{} }}", "(".repeat(100_000), ")".repeat(100_000));
    let ran = Project::new()
        .pipe(&[], &format!("workflow!{{workflow A(){{node a( ){{}}{deep}node c( ){{}}}}}}"));
    let nodes =
        Vec::from_iter(ran.stdout.lines().map(str::trim).filter(|it| it.starts_with("node")));
    assert!(nodes == ["node a() {}", &deep, "node c() {}"]);
    assert!(ran.stderr.starts_with("warning: <stdin>:4:15: rustfmt failed"), "{}", ran.stderr);
}

#[test]
fn a_half_typed_item_does_not_take_the_next_line() {
    let project = Project::new();
    let text = |items: String| format!("workflow! {{\n    workflow A() {{\n{items}    }}\n}}\n");
    let halves = [
        "node",
        "node a() ->",
        "node a() -> Vec<",
        "node a() = go",
        "signal s:",
        "edge a ->",
        "edge a.",
    ];
    for (untidy, tidy) in [
        ("node b( ){}", "node b() {}"),
        ("signal b:u8;", "signal b: u8;"),
        ("edge [b]->c;", "edge [b] -> c;"),
    ] {
        let with =
            |next| text(halves.map(|half| format!("        {half}\n        {next}\n")).concat());
        let ran = project.pipe(&[], &with(untidy));
        assert_eq!((&ran.stdout, places(&ran).len()), (&with(tidy), halves.len()), "{ran:?}");
    }
}

#[test]
fn workflows_nested_too_deeply_are_left() {
    let text = "workflow!{workflow A(){node a(){".repeat(20) + &"}}}".repeat(20);
    let ran = Project::with_settings("max_width = 300").pipe(&[], &text);
    assert!(ran.stderr.contains("nested more than 16 deep"), "{}", ran.stderr);
    assert_eq!((ran.code, ran.stdout.matches("workflow A() {").count()), (0, 16));
}
