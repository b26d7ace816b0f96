//! Writes the random workflows as programs.

#[allow(dead_code, unused_imports, reason = "the interpreter needs more of it than the printer")]
#[path = "../src/graph/mod.rs"]
mod graph;
#[path = "../src/print.rs"]
mod print;
mod setting;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use graph::Graph;
use setting::setting;

fn main() -> Result<(), Box<dyn Error>> {
    let seed = setting("MODEL_SEED", 1)?;
    let graphs = graph::graphs_with_flow(seed, setting("MODEL_GRAPHS", 72)?.try_into()?);
    let woven = graph::woven_graphs(seed, setting("MODEL_WOVEN", 15)?.try_into()?);
    let sagas = graph::sagas(seed, setting("MODEL_SAGAS", 24)?.try_into()?);
    let programs = format!("pub const SEED: u64 = {seed};\n")
        + &programs("PROGRAMS", "W", &graphs)
        + &programs("WOVEN", "V", &woven)
        + &programs("SAGAS", "S", &sagas);
    fs::write(Path::new(&env::var("OUT_DIR")?).join("programs.rs"), programs)?;
    Ok(())
}

/// The workflows, whose names begin with `prefix`, and a table of the ways to call each.
fn programs(table_name: &str, prefix: &str, graphs: &[Graph]) -> String {
    let (mut workflows, mut table) = (String::new(), String::new());
    for (index, graph) in graphs.iter().enumerate() {
        let name = format!("{prefix}{index}");
        let source =
            print::workflows(&name, graph, if graph.is_durable { "#[durable]" } else { "" });
        let inputs = if graph.has_input() { "lab.clone(), lab.input()" } else { "lab.clone()" };
        let run = format!("|lab| Box::pin({name}::run({inputs}).map(|output| output.seen()))");
        let run_with =
            format!("|options, lab| Box::pin({name}::run_with(options, {inputs}).map(Ending::of))");
        let run_durable = format!(
            "|journal, id, options, lab| {{
                Box::pin({name}::run_durable(journal, id, options, {inputs}).map(Ending::of))
            }}"
        );
        let [run, run_with] = [run, run_with].map(|call| only_if(!graph.has_signals(), call));
        let run_durable = only_if(graph.is_durable, run_durable);
        let send = only_if(graph.has_signals(), send(&name, graph));
        workflows += &format!("workflow! {{\n{source}}}\n\n");
        table += &format!(
            "Program {{
                source: {source:?},
                run: {run},
                run_with: {run_with},
                run_durable: {run_durable},
                send: {send},
            }},\n"
        );
    }
    format!("{workflows}pub static {table_name}: &[Program] = &[\n{table}];\n")
}

fn only_if(is_there: bool, closure: String) -> String {
    if is_there { format!("Some({closure})") } else { "None".into() }
}

fn send(name: &str, graph: &Graph) -> String {
    let arms = print::signals(name, graph).into_iter().map(|(nodes, signal)| {
        let signal = format!("{signal}.at(path.scope().to_string())");
        format!("{nodes:?} => Box::pin(journal.send(id, {signal}, Value::new(path, width))),")
    });
    format!(
        "|journal, id, path, width| {{
            match Vec::from_iter((0..path.depth()).map(|depth| path.node_at(depth)))[..] {{
                {}
                _ => unreachable!(\"{{path}} is no signal\"),
            }}
        }}",
        String::from_iter(arms)
    )
}
