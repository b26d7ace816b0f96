//! Writes out the graphs that are too long to type. They use the `step` and `YIELDS` in scope.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    let out_dir = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    let write = |name: &str, code: String| fs::write(Path::new(&out_dir).join(name), code);
    write("workflows_100.rs", chain("", 100) + &fan(100))?;
    write("workflows_1000.rs", chain("", 1000) + &fan(1000))?;
    write("durable_100.rs", chain("#[durable]", 100))?;
    write("awaits.rs", awaited_chain("chain100", 100) + &awaited_chain("chain1000", 1000))?;
    write("joins_100.rs", awaited_chain("chain", 100) + &joined_fan(100))
}

/// Joins what `item` gives for each of `1..=count`.
fn list(count: usize, separator: &str, item: impl Fn(usize) -> String) -> String {
    (1..=count).map(item).collect::<Vec<_>>().join(separator)
}

fn chain(attribute: &str, length: usize) -> String {
    let nodes = list(length, "\n", |i| format!("node n{i}(value: u64) -> u64 = step::<YIELDS>;"));
    let path = list(length, " -> ", |i| format!("n{i}"));
    format!(
        "workflow_runtime::workflow! {{
            {attribute}
            pub workflow Chain{length}(seed: u64) -> u64 {{
                {nodes}
                edge seed -> {path} -> return;
            }}
        }}\n"
    )
}

fn fan(width: usize) -> String {
    let nodes = list(width, "\n", |i| format!("node n{i}(value: u64) -> u64 = step::<YIELDS>;"));
    let names = list(width, ", ", |i| format!("n{i}"));
    let ports = list(width, ", ", |i| format!("n{i}: u64"));
    format!(
        "workflow_runtime::workflow! {{
            pub workflow Fan{width}(seed: u64) -> u64 {{
                node source(value: u64) -> u64 = step::<YIELDS>;
                {nodes}
                node sum({ports}) -> u64 {{ [{names}].iter().sum() }}
                edge seed -> source -> [{names}] -> sum -> return;
            }}
        }}\n"
    )
}

fn awaited_chain(name: &str, length: usize) -> String {
    let steps = list(length - 1, "\n", |_| "let value = step::<YIELDS>(value).await;".to_owned());
    format!(
        "pub async fn {name}<const YIELDS: bool>(value: u64) -> u64 {{
            {steps}
            step::<YIELDS>(value).await
        }}\n"
    )
}

fn joined_fan(width: usize) -> String {
    let names = list(width, ", ", |i| format!("n{i}"));
    let branches = list(width, ", ", |_| "step::<YIELDS>(source)".to_owned());
    format!(
        "pub async fn fan<const YIELDS: bool>(seed: u64) -> u64 {{
            let source = step::<YIELDS>(seed).await;
            let ({names}) = futures::join!({branches});
            [{names}].iter().sum()
        }}\n"
    )
}
