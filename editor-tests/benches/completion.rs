//! The time from an edit to its completions, in a workflow and in the same bodies as plain functions.

use std::fmt::Write;
use std::path::Path;
use std::time::Instant;

use editor_tests::Editor;

const ROUNDS: usize = 3;
const EDITS: u32 = 15;

/// Stands where the user types.
const CURSOR: &str = "$0";

fn main() {
    let mut editor = Editor::start(Path::new(env!("CARGO_TARGET_TMPDIR")));
    println!("| ms | plain functions | in a body | ratio | in an edge | ratio |");
    println!("| --- | --: | --: | --: | --: | --: |");
    for nodes in [10, 200] {
        let in_body = workflow(nodes, &format!("text.{CURSOR}"), "");
        let in_edge = workflow(nodes, "text", &format!("edge n0 => {CURSOR};"));
        let programs = [(plain(nodes), "len"), (in_body, "len"), (in_edge, "n1")];
        // The programs take turns, and each is judged by its fastest round.
        let mut round = || programs.each_ref().map(|(text, offer)| time(&mut editor, text, offer));
        let rounds = [(); ROUNDS].map(|()| round());
        for (clock, name) in ["waiting", "processor time"].into_iter().enumerate() {
            let fastest = |program: usize| {
                rounds.iter().map(|it| it[program][clock]).fold(f64::NAN, f64::min)
            };
            let [plain, body, edge] = [0, 1, 2].map(fastest);
            let (of_body, of_edge) = (body / plain, edge / plain);
            println!(
                "| {nodes} nodes, {name} | {plain:.0} | {body:.0} | {of_body:.2} | {edge:.0} | {of_edge:.2} |"
            );
        }
    }
}

/// The milliseconds of waiting and of processor time for an edit and its completions.
fn time(editor: &mut Editor, program: &str, offer: &str) -> [f64; 2] {
    let cursor = program.find(CURSOR).unwrap();
    // Each edit types other letters, so that the server has no answer at hand.
    let edit = |editor: &mut Editor, number| {
        let typed = format!("{}{number}", &offer[..1]);
        editor.set_text(&program.replace(CURSOR, &typed));
        let offers = editor.completions(cursor + typed.len());
        assert!(offers.iter().any(|it| it.starts_with(offer)), "no `{offer}` among {offers:?}");
    };
    edit(editor, EDITS);
    let (taken, start) = (editor.processor_time(), Instant::now());
    (0..EDITS).for_each(|number| edit(editor, number));
    let waited = start.elapsed();
    let taken = editor.processor_time().zip(taken).map(|(after, before)| after - before);
    [Some(waited), taken]
        .map(|time| time.map_or(f64::NAN, |time| 1e3 * (time / EDITS).as_secs_f64()))
}

/// Functions with this `keyword`, of which the middle one ends in `middle`.
fn functions(keyword: &str, nodes: usize, middle: &str) -> String {
    (0..nodes).fold(String::new(), |mut all, node| {
        let end = if node == nodes / 2 { middle } else { "text" };
        let body = format!("let text = text.to_uppercase() + \"{node}\"; {end}");
        writeln!(all, "{keyword} n{node}(text: String) -> String {{ {body} }}").unwrap();
        all
    })
}

fn plain(nodes: usize) -> String {
    let calls =
        String::from_iter((0..nodes).map(|node| format!("let text = n{node}(text).await;\n")));
    let functions = functions("async fn", nodes, &format!("text.{CURSOR}"));
    format!("{functions} pub async fn chain(text: String) -> String {{ {calls} text }}")
}

fn workflow(nodes: usize, middle: &str, last_edge: &str) -> String {
    let chain = String::from_iter((0..nodes).map(|node| format!("n{node} ->\n")));
    let items =
        format!("{} edge text -> {chain} return; {last_edge}", functions("node", nodes, middle));
    format!(
        "workflow_runtime::workflow! {{ pub workflow Chain(text: String) -> String {{ {items} }} }}"
    )
}
