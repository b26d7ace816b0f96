//! Writes the random workflows as programs.

#[allow(dead_code, unused_imports, reason = "the interpreter needs more of it than the printer")]
#[path = "../src/graph/mod.rs"]
mod graph;
#[path = "../src/print.rs"]
mod print;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use graph::Graph;

fn main() -> Result<(), Box<dyn Error>> {
    let seed = setting("MODEL_SEED", 1)?;
    let count = setting("MODEL_GRAPHS", 72)?;
    let programs = programs(seed, &graph::graphs_with_flow(seed, count.try_into()?));
    fs::write(Path::new(&env::var("OUT_DIR")?).join("programs.rs"), programs)?;
    Ok(())
}

fn setting(name: &str, default: u64) -> Result<u64, String> {
    println!("cargo::rerun-if-env-changed={name}");
    let Ok(text) = env::var(name) else { return Ok(default) };
    text.parse().map_err(|error| format!("{name}={text}: {error}"))
}

/// The workflows, and a table of the ways to call each.
fn programs(seed: u64, graphs: &[Graph]) -> String {
    let (mut workflows, mut table) = (String::new(), String::new());
    for (index, graph) in graphs.iter().enumerate() {
        let name = format!("W{index}");
        let source =
            print::workflows(&name, graph, if graph.is_durable { "#[durable]" } else { "" });
        let inputs = if graph.has_input() { "lab.clone(), lab.input()" } else { "lab.clone()" };
        let run_durable = match graph.is_durable {
            true => format!(
                "Some(|journal, id, options, lab| {{
                    Box::pin({name}::run_durable(journal, id, options, {inputs}).map(Ending::of))
                }})"
            ),
            false => "None".into(),
        };
        workflows += &format!("workflow! {{\n{source}}}\n\n");
        table += &format!(
            "Program {{
                source: {source:?},
                run: |lab| Box::pin({name}::run({inputs}).map(|output| output.seen())),
                run_with: |options, lab| Box::pin({name}::run_with(options, {inputs}).map(Ending::of)),
                run_durable: {run_durable},
            }},\n"
        );
    }
    format!(
        "{workflows}pub const SEED: u64 = {seed};\npub static PROGRAMS: &[Program] = &[\n{table}];"
    )
}
