//! Writes the random pipelines as `#[durable]` workflows, whose bodies are those of a `Lab`.

#[path = "../build/setting.rs"]
mod setting;
#[path = "tests/pipelines/shape.rs"]
mod shape;

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use setting::setting;
use shape::{Kind, Outlet, Shape};

fn main() -> Result<(), Box<dyn Error>> {
    let (seed, count) = (setting("MODEL_SEED", 1)?, setting("MODEL_PIPELINES", 14)?);
    let (mut workflows, mut table) = (String::new(), String::new());
    for (index, shape) in Shape::all(seed, count).iter().enumerate() {
        let source = workflow(&format!("W{index}"), shape);
        workflows += &format!("workflow! {{\n{source}}}\n\n");
        table += &format!(
            "Program {{
                source: {source:?},
                run: |journal, options, lab| match journal {{
                    None => Box::pin(W{index}::run_with(options, lab)),
                    Some((journal, id)) => Box::pin(W{index}::run_durable(journal, id, options, lab)),
                }},
            }},\n"
        );
    }
    let programs = format!(
        "{workflows}const SEED: u64 = {seed};\nstatic PROGRAMS: &[Program] = &[\n{table}];"
    );
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("programs.rs"), programs)?)
}

fn workflow(name: &str, shape: &Shape) -> String {
    let mut lines = Vec::from_iter((0..shape.parts.len()).map(|part| node(shape, part)));
    for (part, (feeder, outlet)) in (1..).zip(shape.parts.iter().filter_map(|it| it.feed)) {
        lines.push(match outlet {
            Outlet::Output => format!("edge p{feeder} ~> p{part};"),
            Outlet::Failed => format!("edge p{feeder}.failed ~> p{part};"),
            Outlet::Port(port) => format!("edge p{feeder}.out{port} ~> p{part};"),
        });
    }
    lines.push(match shape.collected {
        Some(stage) => format!("edge p{stage} -> return;"),
        None => "node nothing() -> Vec<String> { Vec::new() } edge nothing -> return;".to_owned(),
    });
    let header = format!("workflow {name}(#[context] lab: &Lab) -> Result<Vec<String>, String>");
    format!("#[durable] {header} {{\n{}\n}}\n", lines.join("\n"))
}

fn node(shape: &Shape, part: usize) -> String {
    let has_cursor = part == 0 && shape.has_cursor;
    let (mut ports, mut emitters) = (String::new(), String::new());
    for port in 0..shape.ports(part) {
        let cursor = if has_cursor && port == 0 { ", u32" } else { "" };
        ports += &format!("#[emit] out{port}: Emitter<String{cursor}>, ");
        emitters += &format!("&out{port}, ");
    }
    let (item, limit) = (item_type(shape, part), format!("limit = lab.limit({part})"));
    let stage = |each: &str, port: String, items: &str| {
        format!(
            "#[each(item, {limit}{each})] #[retry(1, backoff = 2ms)]
            node p{part}(lab: &Lab, item: {port}, #[attempt] at: Attempt, {ports}) -> Result<String, String> {{
                lab.stage({part}, {items}, at.number(), &[{emitters}]).await
            }}"
        )
    };
    match shape.parts[part].kind {
        Kind::Source if has_cursor => format!(
            "#[retry(1, backoff = 2ms)] node p0(lab: &Lab, {ports}) -> Result<(), String> {{
                lab.source(out0.resume_from(), |cursor| out0.checkpoint(cursor), &[{emitters}]).await
            }}"
        ),
        Kind::Source => format!(
            "node p0(lab: &Lab, {ports}) -> Result<(), String> {{
                lab.source(None, drop, &[{emitters}]).await
            }}"
        ),
        Kind::Stage { is_batched: true, .. } => {
            stage(&format!(", batch = lab.batch({part}), linger = 4ms"), format!("Vec<{item}>"), "&item")
        }
        Kind::Stage { borrows: true, .. } => stage("", format!("&{item}"), "from_ref(item)"),
        Kind::Stage { .. } => stage("", item, "&[item]"),
        Kind::Sink => format!(
            "node p{part}(lab: &Lab, items: Items<{item}>, {ports}) -> Result<(), String> {{
                lab.sink({part}, items, &[{emitters}]).await
            }}"
        ),
    }
}

fn item_type(shape: &Shape, part: usize) -> String {
    match shape.parts[part].feed {
        Some((feeder, Outlet::Failed)) => format!("({}, String)", item_type(shape, feeder)),
        _ => "String".to_owned(),
    }
}
