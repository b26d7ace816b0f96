//! What a pipeline means if its parts run one after another, each over a whole list.

use crate::script::Script;
use crate::shape::{Kind, Outlet};

#[derive(Clone, Default)]
pub struct Reading {
    /// All that can reach the part.
    pub arrives: Vec<String>,
    /// The part gets to an item that fails the pipeline.
    pub fails: bool,
    /// The stream that it takes comes to its end.
    pub is_complete: bool,
    pub outputs: Vec<String>,
    rejects: Vec<String>,
    ports: [Vec<String>; 2],
    /// The streams that it gives come to their ends.
    completes: bool,
}

/// By part, if the source has `sent` these items and no more.
pub fn read(script: &Script, sent: &[String], has_returned: bool) -> Vec<Reading> {
    let mut source = Reading { completes: has_returned, ..Reading::default() };
    for item in sent {
        source.ports[script.port_of(item.parse().unwrap())].push(item.clone());
    }
    let mut readings = vec![source];
    for (part, (feeder, outlet)) in (1..).zip(script.shape.parts.iter().filter_map(|it| it.feed)) {
        let feeder = &readings[feeder];
        let arrives = match outlet {
            Outlet::Output => &feeder.outputs,
            Outlet::Failed => &feeder.rejects,
            Outlet::Port(port) => &feeder.ports[port],
        };
        readings.push(read_part(script, part, arrives.clone(), feeder.completes));
    }
    readings
}

fn read_part(script: &Script, part: usize, mut arrives: Vec<String>, is_complete: bool) -> Reading {
    let appetite = script.appetite(part).filter(|&appetite| appetite <= arrives.len());
    arrives.truncate(appetite.unwrap_or(usize::MAX));
    let mut reading = Reading { is_complete, ..Reading::default() };
    for item in &arrives {
        if !script.fails(part, item) {
            reading.outputs.push(format!("{item}+"));
            reading.ports[0].extend(script.pieces(part, item));
        } else if script.shape.has_outlet(part, Outlet::Failed) {
            reading.rejects.push(item.clone());
        } else {
            reading.fails = true;
            break;
        }
    }
    Reading { arrives, completes: (is_complete || appetite.is_some()) && !reading.fails, ..reading }
}

/// Whether all that take the part's items may leave before it ends.
pub fn may_be_withdrawn(script: &Script, part: usize) -> bool {
    let parts = &script.shape.parts;
    let takers = (0..parts.len()).filter(|&it| parts[it].feed.is_some_and(|feed| feed.0 == part));
    let may_leave = |it: usize| script.appetite(it).is_some() || may_be_withdrawn(script, it);
    script.shape.collected != Some(part)
        && takers.map(may_leave).reduce(|a, b| a && b) == Some(true)
}

/// Whether only stages lie between the source and the part, which is a stage too.
pub fn is_behind_stages(script: &Script, part: usize) -> bool {
    let part = &script.shape.parts[part];
    part.kind != Kind::Sink && part.feed.is_none_or(|(feeder, _)| is_behind_stages(script, feeder))
}
