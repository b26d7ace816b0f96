//! The time from an edit to its completions, in a workflow and in the same bodies as plain functions.

use std::fmt::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use editor_tests::Editor;

const EDITS: usize = 31;

/// Stands where the user types.
const CURSOR: &str = "$0";

fn main() {
    let mut editor = Editor::start(Path::new(env!("CARGO_TARGET_TMPDIR")));
    println!("| nodes | plain functions, ms | in a body, ms | ratio | in an edge, ms | ratio |");
    println!("| --: | --: | --: | --: | --: | --: |");
    for nodes in [10, 200] {
        let in_body = workflow(nodes, &format!("text.{CURSOR}"), "");
        let in_edge = workflow(nodes, "text", &format!("edge n0 => {CURSOR};"));
        let programs = [(plain(nodes), "len"), (in_body, "len"), (in_edge, "n1")];
        let [plain, body, edge] =
            programs.map(|(text, offer)| 1e3 * median(&mut editor, &text, offer).as_secs_f64());
        let (of_body, of_edge) = (body / plain, edge / plain);
        println!("| {nodes} | {plain:.1} | {body:.1} | {of_body:.2} | {edge:.1} | {of_edge:.2} |");
    }
}

/// Each edit types other letters at the cursor, so that the server has no answer at hand.
fn median(editor: &mut Editor, program: &str, offer: &str) -> Duration {
    let cursor = program.find(CURSOR).unwrap();
    let time = |edit| {
        let (typed, start) = (format!("{}{edit}", &offer[..1]), Instant::now());
        editor.set_text(&program.replace(CURSOR, &typed));
        let offers = editor.completions(cursor + typed.len());
        let time = start.elapsed();
        assert!(offers.iter().any(|it| it.starts_with(offer)), "no `{offer}` among {offers:?}");
        time
    };
    let mut times = Vec::from_iter((0..EDITS).map(time));
    times.sort_unstable();
    times[EDITS / 2]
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
