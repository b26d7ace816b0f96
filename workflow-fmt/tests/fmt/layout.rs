//! How each part of the language is laid out.

use crate::project::Project;

/// Checks the items of a workflow, which are given without their indentation.
#[track_caller]
fn check(settings: &str, input: &str, expected: &str) {
    let indented =
        |line: &str| if line.is_empty() { "\n".into() } else { format!("        {line}\n") };
    let expected = String::from_iter(expected.trim().lines().map(indented));
    Project::with_settings(settings).check(
        &format!("workflow!{{workflow A(){{{input}\n}}}}"),
        &format!("workflow! {{\n    workflow A() {{\n{expected}    }}\n}}\n"),
    );
}

#[test]
fn the_readme_is_formatted() {
    let (_, example) = include_str!("../../../README.md").split_once("```rust\n").unwrap();
    let (example, _) = example.split_once("```").unwrap();
    Project::new().check(example, example);
}

#[test]
fn workflows() {
    Project::new().check(
        "workflow!{\n\n#[durable(version=2)]#[cfg(all(a,b))]pub ( in crate :: a )workflow Mirror<'a,\
         S:Store<Key=u8>,const N:usize=3>(#[context]store:&'a S)->Count<{N}>where S:Send{signal a:u8;}\
         \n\n\n\npub workflow Empty(){\n};workflow Never()->!{}workflow Typed()->ty!{a}{}\n\n}",
        "\
workflow! {
    #[durable(version = 2)]
    #[cfg(all(a, b))]
    pub(in crate::a) workflow Mirror<'a, S: Store<Key = u8>, const N: usize = 3>(
        #[context] store: &'a S,
    ) -> Count<{ N }>
    where
        S: Send,
    {
        signal a: u8;
    }

    pub workflow Empty() {};
    workflow Never() -> ! {}
    workflow Typed() -> ty! {a} {}
}
",
    );
}

#[test]
fn a_node_takes_one_line_if_its_body_is_one_expression_that_fits() {
    check(
        "max_width = 50",
        "node fits(count:u32)->u32{\ncount+1\n}node wide(count:u32)->u32{count+12}\
         node statement(){go();}node empty(){\n}node noted()->u8{1/* one */}\
         node area((w,h):(u8,u8)){go(w,h).await};",
        "
node fits(count: u32) -> u32 { count + 1 }
node wide(count: u32) -> u32 {
    count + 12
}
node statement() {
    go();
}
node empty() {}
node noted() -> u8 {
    1 /* one */
}
node area((w, h): (u8, u8)) {
    go(w, h).await
};",
    );
}

#[test]
fn a_signature_breaks_at_the_exact_width() {
    check(
        "max_width = 50",
        "node abc(first:u32,second:u32)->u32{go();}node abcd(first:u32,second:u32)->u32{go();}\
         node abcd(first:u32)->u32=module::ab;node abcde(first:u32)->u32=module::ab;",
        "
node abc(first: u32, second: u32) -> u32 {
    go();
}
node abcd(
    first: u32,
    second: u32,
) -> u32 {
    go();
}
node abcd(first: u32) -> u32 = module::ab;
node abcde(
    first: u32,
) -> u32 = module::ab;",
    );
}

#[test]
fn paths_and_signals() {
    check(
        "max_width = 60",
        "node a()->Vec<u8>=<T as Load>::load::<u8,2>;node b()=workflow Inner<u8,{N}>;\
         node c()=workflow a::Inner::<u8>;node d()=workflow::run;node e()=workflow;\
         node f()->Result<Report>=reports::monthly::by_region::load;\
         #[timeout(3d)]signal r#type:Option<(u8,u8)>;",
        "
node a() -> Vec<u8> = <T as Load>::load::<u8, 2>;
node b() = workflow Inner<u8, { N }>;
node c() = workflow a::Inner::<u8>;
node d() = workflow::run;
node e() = workflow;
node f() -> Result<Report>
    = reports::monthly::by_region::load;
#[timeout(3d)]
signal r#type: Option<(u8, u8)>;",
    );
}

#[test]
fn attributes() {
    check(
        "",
        "#[when(a&&!b)] #[ spawn ]\n\n#[on_failure(continue)]#[timeout(1.5s,)]\
         #[retry(3,backoff=100ms,only=|e|e.is_transient(),delay=|e|e.retry_after())]\
         #[cfg_attr(test,retry(3,backoff=1s))]#[tracing::instrument(fields(a = %a))]\
         node a(#[idempotency_key(b)]key:String){}#[cfg(feature=\"a\")]edge a=>b;",
        r#"
#[when(a && !b)]
#[spawn]
#[on_failure(continue)]
#[timeout(1.5s)]
#[retry(
    3,
    backoff = 100ms,
    only = |e| e.is_transient(),
    delay = |e| e.retry_after(),
)]
#[cfg_attr(test, retry(3, backoff = 1s))]
#[tracing::instrument(fields(a = %a))]
node a(#[idempotency_key(b)] key: String) {}
#[cfg(feature = "a")]
edge a => b;"#,
    );
}

#[test]
fn arguments_share_a_line_up_to_the_width_for_attributes() {
    let line = "#[retry(3, backoff = 100ms, max_backoff = 30s, jitter, only = is_transient)]";
    let lines = "
#[retry(
    3,
    backoff = 100ms,
    max_backoff = 30s,
    jitter,
    only = is_transient,
)]";
    let node = |attribute| format!("{attribute}\nnode a() {{}}");
    check("attr_fn_like_width = 66\nmax_width = 84\nfn_call_width = 50", &node(lines), &node(line));
    check("attr_fn_like_width = 65", &node(line), &node(lines));
    check("attr_fn_like_width = 66\nmax_width = 83\nfn_call_width = 50", &node(line), &node(lines));
}

#[test]
fn ports_keep_their_line_if_the_path_needs_one_anyway() {
    check(
        "max_width = 60",
        "node a(b:u8)->Result<Vec<Report>>=reports::by_regions::load;",
        "
node a(b: u8) -> Result<Vec<Report>>
    = reports::by_regions::load;",
    );
}

#[test]
fn edges() {
    check(
        "",
        "edge a . b . 0->[ c . 1 ,d, ]=>e~ >f\n->return ;\n\n\nedge move a.0.1->b;edge a.0 .1->b;\
         edge a|b.c|d->e;edge first[a,b]->c;edge first->[first];\
         edge match&a.b{Some(n)if n>0=>[b,c],A{x,..}|B(x)=>d,\n\n_=>[]}",
        "
edge a.b.0 -> [c.1, d] => e ~> f -> return;

edge move a.0.1 -> b;
edge a.0 .1 -> b;
edge a | b.c | d -> e;
edge first [a, b] -> c;
edge first -> [first];
edge match &a.b {
    Some(n) if n > 0 => [b, c],
    A { x, .. } | B(x) => d,

    _ => [],
}",
    );
}

#[test]
fn conditions_in_edges() {
    check(
        "max_width = 60",
        "edge[a,#[cfg( test )]b]->c;edge a->[#[cfg(any(unix,windows))]b,#[cfg(not(test))]c,d];\
         edge match a{#[cfg(test)]A=>[#[cfg( unix )]b],_=>c}",
        "
edge [a, #[cfg(test)] b] -> c;
edge a -> [
    #[cfg(any(unix, windows))]
    b,
    #[cfg(not(test))]
    c,
    d,
];
edge match a {
    #[cfg(test)]
    A => [#[cfg(unix)] b],
    _ => c,
}",
    );
}

#[test]
fn long_edges() {
    check(
        "max_width = 40",
        "edge fetch->[parse,ab]->to;edge fetch->[parse,abc]->to;\
         edge source->[one,two,three,four,five,six,seven];\
         edge[first_of_the_checks,second_of_the_checks]=>release;\
         edge[first_of_the_checks,second_of_the_checks]->total->return;\
         edge a->[first_of_the_checks,second_of_the_checks]->b;\
         edge small_talk|revision|escalation->return;\
         edge match a{Some(number)=>[one,two,three,four],Other(number)=>a_rather_long_name}",
        "
edge fetch -> [parse, ab] -> to;
edge fetch
    -> [parse, abc]
    -> to;
edge source -> [
    one, two, three, four, five,
    six, seven,
];
edge [
    first_of_the_checks,
    second_of_the_checks,
] => release;
edge [
    first_of_the_checks,
    second_of_the_checks,
] -> total -> return;
edge a
    -> [
        first_of_the_checks,
        second_of_the_checks,
    ]
    -> b;
edge small_talk
    | revision
    | escalation
    -> return;
edge match a {
    Some(number) => [
        one, two, three, four,
    ],
    Other(number) =>
        a_rather_long_name,
}",
    );
}

#[test]
fn comments() {
    check(
        "",
        "\n\n// opens\n\n// heads\n\n/// Documents.\n#[spawn] // why\nnode /* name */ a(){}   // trails  \n\
         \n  /* one\n     two */\nedge a/* inline */->b;\nedge a // source\n->b // target\n;\n\
         edge[a, // first\n// second\nb]->c;edge [/* only */a /* one */,]->b;\n\
         edge match a{ // arms\nA=>b // last\n// none\n}\n\n// ends",
        "
// opens

// heads

/// Documents.
#[spawn] // why
node /* name */ a() {} // trails

/* one
   two */
edge a /* inline */ -> b;
edge a // source
    -> b; // target
edge [
    a, // first
    // second
    b,
] -> c;
edge [/* only */ a /* one */] -> b;
edge match a { // arms
    A => b, // last
    // none
}

// ends",
    );
}

#[test]
fn no_line_ends_with_an_operator() {
    check(
        "",
        "edge a-> // gets\nb=>\n// waits\nc;edge a| // one\nb->c;node a()= // why\ngo;",
        "
edge a // gets
    -> b
    // waits
    => c;
edge a // one
    | b
    -> c;
node a() // why
    = go;",
    );
}

#[test]
fn a_comment_that_goes_on_under_itself_stays_there() {
    check(
        "",
        "\nedge a->b;  // one\n            // two\n// next\nedge b->c;",
        "
edge a -> b; // one
             // two
// next
edge b -> c;",
    );
}

#[test]
fn strings_and_doc_comments_keep_every_byte() {
    Project::new().check(
        "mod a{workflow!{workflow A(){\n/// A break  \nnode a(){let a=\"one  \n  two\\\n\\\" }\";\
         let b=r#\"\n\"workflow!{a}\n\t\"#;go('\"',b'}',c\"é\",'\\'')}}}}",
        "\
mod a {
    workflow! {
        workflow A() {
            /// A break  \n            node a() {
                let a = \"one  \n  two\\\n\\\" }\";
                let b = r#\"\n\"workflow!{a}\n\t\"#;
                go('\"', b'}', c\"é\", '\\'')
            }
        }
    }
}
",
    );
}
