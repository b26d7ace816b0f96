//! Writes the random workflows as programs.

#[path = "../src/graph/mod.rs"]
mod graph;
mod print;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let seed = setting("MODEL_SEED", 1)?;
    let count = setting("MODEL_GRAPHS", 48)?;
    let programs = print::programs(seed, &graph::graphs(seed, count.try_into()?));
    fs::write(Path::new(&env::var("OUT_DIR")?).join("programs.rs"), programs)?;
    Ok(())
}

fn setting(name: &str, default: u64) -> Result<u64, String> {
    println!("cargo::rerun-if-env-changed={name}");
    let Ok(text) = env::var(name) else { return Ok(default) };
    text.parse().map_err(|error| format!("{name}={text}: {error}"))
}
