//! Writes the random workflows as `#[distributed]` programs.

#[allow(dead_code, unused_imports, reason = "the interpreter needs more of it than the printer")]
#[path = "../src/graph/mod.rs"]
mod graph;
#[path = "tests/parity/graphs.rs"]
mod graphs;
#[allow(dead_code, reason = "these graphs have no signals")]
#[path = "../src/print.rs"]
mod print;
#[path = "../build/setting.rs"]
mod setting;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use setting::setting;

fn main() -> Result<(), Box<dyn Error>> {
    let (seed, count) = (setting("MODEL_SEED", 1)?, setting("TEMPORAL_GRAPHS", 6)?);
    let (mut workflows, mut table) = (String::new(), String::new());
    for (index, graph) in graphs::untimed(seed, count.try_into()?).iter().enumerate() {
        let name = format!("W{index}");
        let source = print::workflows(&name, graph, "#[distributed]");
        let input = if graph.has_input() { "lab.input()," } else { "" };
        workflows += &format!("workflow! {{\n{source}}}\n\n");
        table += &format!(
            "Program {{
                source: {source:?},
                locally: |options, lab| Box::pin({name}::run_with(options, lab.clone(), {input}).map(Ending::of)),
                on_temporal: |client, options, lab| Box::pin(on_temporal::<{name}>(client, options, lab, ({input}))),
            }},\n"
        );
    }
    let programs = format!(
        "{workflows}pub const SEED: u64 = {seed};\npub static PROGRAMS: &[Program] = &[\n{table}];"
    );
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("programs.rs"), programs)?)
}
