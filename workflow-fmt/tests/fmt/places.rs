//! Where a workflow can stand, and where it is left alone.

use crate::project::{Project, TIDY, UNTIDY};

#[test]
fn in_functions_modules_and_nodes_under_any_path_and_delimiter() {
    Project::new().check(
        "mod a{fn f(){::workflow_runtime::workflow!{workflow A(){node a(){\
         workflow!(workflow B(){edge a->b;});B::run().await}}}}}workflow![workflow C(){}];workflow!{}",
        "\
mod a {
    fn f() {
        ::workflow_runtime::workflow! {
            workflow A() {
                node a() {
                    workflow!(
                        workflow B() {
                            edge a -> b;
                        }
                    );
                    B::run().await
                }
            }
        }
    }
}
workflow![
    workflow C() {}
];
workflow! {}
",
    );
}

#[test]
fn in_macro_rules() {
    Project::new().check(
        "macro_rules! m{($v:vis $n:ident $t:ty)=>{$crate::workflow!{$v workflow $n($n:$t){\
         #[when(!$n)]node a(a:$t)->$t{$crate::go(a,\"$n\")}node b()=$n;edge $n->a;}}};}",
        r#"macro_rules! m {
    ($v:vis $n:ident $t:ty) => {
        $crate::workflow! {
            $v workflow $n($n: $t) {
                #[when(!$n)]
                node a(a: $t) -> $t { $crate::go(a, "$n") }
                node b() = $n;
                edge $n -> a;
            }
        }
    };
}
"#,
    );
}

#[test]
fn in_a_macro_that_rustfmt_only_shifts() {
    Project::new().check(
        "mod a{\ncfg_if! {\n    if #[cfg(a)] {\n        workflow! {workflow A(){edge a->b;}}\n    }\n}}",
        "\
mod a {
    cfg_if! {
        if #[cfg(a)] {
            workflow! {
                workflow A() {
                    edge a -> b;
                }
            }
        }
    }
}
",
    );
}

#[test]
fn what_is_not_yet_a_workflow_in_macro_rules_is_only_a_warning() {
    let template = |last| {
        format!(
            "\
macro_rules! m {{
    ($($n:ident)*) => {{
        workflow! {{
            workflow A() {{
                $(node  $n() {{}})*
                node sum($($n:u8),*) {{}}
                node a() ->  u8 $body
                {last}
            }}
        }}
    }};
}}
"
        )
    };
    let project = Project::new();
    project.write("a.rs", template("edge a->b;"));
    let ran = project.run(&["a.rs"]);
    assert_eq!(project.read("a.rs"), template("edge a -> b;"));
    let places = ran.stderr.lines().map(|line| line.split(": ").take(2).collect::<String>());
    assert!(places.eq(["5:17", "6:26", "8:17"].map(|at| format!("warninga.rs:{at}"))), "{ran:?}");
    assert_eq!((ran.code, project.run(&["--check", "a.rs"]).code), (0, 0));
    assert_eq!(project.run(&["--quiet", "a.rs"]).stderr, "");
}

#[test]
fn not_under_rustfmt_skip() {
    let project = Project::new();
    let call = "workflow!{workflow A(){edge a->b;}}";
    let skipped = format!(
        "#[rustfmt::skip]\n{call}\n#[rustfmt::skip]\n#[inline]\nfn g() {{ {call} }}\n\
         #[cfg_attr(any(), rustfmt::skip)]\nmod a {{ {call} }}\n\
         #[rustfmt::skip::macros(html, workflow)]\nmod b {{\n    {call}\n}}\n"
    );
    project.check(&format!("{skipped}{UNTIDY}"), &format!("{skipped}{TIDY}"));
    let whole = format!("#![rustfmt::skip]\n{UNTIDY}");
    project.check(&whole, &whole);
    let other = "#![rustfmt::skip::macros(html)]\n";
    project.check(&format!("{other}{UNTIDY}"), &format!("{other}{TIDY}"));
}

#[test]
fn not_a_workflow_or_a_node_under_rustfmt_skip() {
    Project::new().check(
        "workflow!{#[rustfmt::skip] workflow A( ){edge a->b;}workflow B(){\
         #[retry( 1 )] #[rustfmt::skip]\n  node  a( ){1+1}edge a->b;}}",
        "\
workflow! {
    #[rustfmt::skip] workflow A( ){edge a->b;}
    workflow B() {
        #[retry( 1 )] #[rustfmt::skip]
  node  a( ){1+1}
        edge a -> b;
    }
}
",
    );
}

#[test]
fn not_in_strings_and_comments() {
    let text =
        "#!/usr/bin/env it's\n// workflow!{a}\nconst A: &str = \"workflow!{workflow A( ){}}\";\n";
    Project::new().check(text, text);
}

#[test]
fn a_skipped_arm_covers_no_other() {
    let project = Project::new();
    let ran =
        project.pipe(&[], &format!("fn g(){{match a{{#[rustfmt::skip] A=>1,B=>{{{UNTIDY}}}}}}}"));
    assert!(ran.stdout.contains("A=>1,") && ran.stdout.contains("edge a => b;"), "{ran:?}");
}

#[test]
fn a_macro_without_a_workflow_yet() {
    Project::new().check(
        "workflow!{\n// to do\n}workflow!{\n\n}",
        "workflow! {\n    // to do\n}\nworkflow! {}\n",
    );
}
