//! The chart of a run, or of a page of items.

use std::collections::{HashMap, HashSet};
use std::time::SystemTime;

use workflow_runtime::__private::backend::review::{Edge, Listing, Part, Scope, Summary};
use workflow_runtime::__private::backend::{Sequel, printable};
use workflow_runtime::__private::drawing::{
    Arrow, Chart, Listed, Look, Paint, Picture, Row, Shape, lines,
};
use workflow_runtime::Status;

use super::links::Links;
use super::rows::{Painter, remark};
use super::stretches::{self, Stretch};
use super::words::{self, between, counted};

const MOST_FAILURES: usize = 200;
const NO_TIMES: &str = "The release that wrote this journal kept no times.";

/// With the time at its left edge.
pub(super) fn of_scope(scope: &Scope, links: Option<&Links>) -> (Chart, SystemTime) {
    let (run, now) = (&scope.run, now(&scope.run));
    let mut times = Vec::from_iter(scope.calls.iter().flat_map(|it| [it.began_at, it.ended_at]));
    times.extend(scope.path.is_empty().then_some([run.started_at, now]).into_iter().flatten());
    let painter = Painter::new(&scope.nodes, &times, now, links);
    let mut chart = chart("node", &scope.nodes, &painter, scope.has_times);
    scope.critical_path.iter().for_each(|&node| chart.rows[node].is_critical = true);
    (chart.failures, chart.more_failures) = failures(&scope.nodes);
    chart.picture = Some(picture(scope, &chart.rows));
    chart.overall = (!scope.calls.is_empty()).then(|| calls(scope, &painter));
    chart.critical_path.clone_from(&scope.critical_path);
    (chart, painter.origin)
}

/// With the time at its left edge.
pub(super) fn of_listing(listing: &Listing, links: &Links) -> (Chart, SystemTime) {
    let painter = Painter::new(&listing.parts, &[], now(&listing.run), Some(links));
    let noun = if listing.counts.are_rounds { "round" } else { "item" };
    let mut chart = chart(noun, &listing.parts, &painter, listing.has_times);
    // They stay in the order of the listing.
    chart.rows.iter_mut().for_each(|row| row.begins = Default::default());
    (chart, painter.origin)
}

fn now(run: &Summary) -> SystemTime {
    run.ended_at.unwrap_or_else(SystemTime::now)
}

fn chart(noun: &'static str, parts: &[Part], painter: &Painter<'_>, has_times: bool) -> Chart {
    let row = |(number, part)| Row { number: Some(number), ..painter.row(part) };
    Chart {
        noun,
        failures: Vec::new(),
        more_failures: String::new(),
        picture: None,
        axis: has_times.then(|| painter.axis(parts)).ok_or(NO_TIMES),
        overall: None,
        rows: parts.iter().enumerate().map(row).collect(),
        critical_path: Vec::new(),
    }
}

/// The row with a bar for each call, and a mark for each rerun.
fn calls(scope: &Scope, painter: &Painter<'_>) -> Row {
    let calls = scope.calls.iter().map(|call| stretches::of_call(call, painter.now));
    let reruns = scope.reruns.iter().map(|rerun| Stretch {
        paint: Paint::Solid(Look::Of(Status::Withdrawn)),
        during: rerun.at..rerun.at,
        what: "a rerun".to_owned(),
    });
    let all = scope.calls.last().map_or(0, |last| last.number as usize);
    let mut row = Row::new(counted(all, "call"), words::look(scope.run.condition));
    row.duration = Some(between(scope.run.started_at, painter.now));
    row.bars.extend(calls.chain(reruns).map(|stretch| painter.bar(&stretch)));
    row.sort_bars();
    row
}

/// Those of the nodes and of what is inside them, and the last that a rerun has forgotten of each.
fn failures(nodes: &[Part]) -> (Vec<Listed>, String) {
    let (mut listed, mut unread) = (Vec::new(), 0);
    for (row, node) in nodes.iter().enumerate() {
        let mut open = vec![node];
        while let Some(part) = open.pop() {
            open.extend(part.inner.iter().rev());
            let has_failed = |part: &&Part| part.status() == Some(Status::Failed);
            let shown = part.inner.iter().filter(has_failed).count();
            unread += part.counts.map_or(0, |counts| counts.failed.saturating_sub(shown));

            let forgotten = part.earlier.iter().rfind(|attempt| attempt.sequel == Sequel::Rerun);
            if has_failed(&part) {
                listed.push(Listed { row, path: printable(&part.path), message: remark(part) });
            } else if let Some(error) = forgotten.and_then(|attempt| attempt.error.as_deref()) {
                let path = format!("{}, before a rerun", printable(&part.path));
                listed.push(Listed { row, path, message: lines(error) });
            }
        }
    }
    let unlisted = unread + listed.len().saturating_sub(MOST_FAILURES);
    listed.truncate(MOST_FAILURES);
    let more = (unlisted > 0).then(|| format!("and {} more", words::grouped(unlisted)));
    (listed, more.unwrap_or_default())
}

fn picture(scope: &Scope, rows: &[Row]) -> Picture {
    let (mut shapes, mut positions) = (Vec::new(), HashMap::new());
    let nodes = scope.nodes.iter().enumerate().map(|(row, it)| (Some(&*it.name), Shape::Node(row)));
    let matches = scope.matches.iter().map(|name| (Some(&**name), Shape::Match(name.clone())));
    let ends = scope.edges.iter().flat_map(|edge| [Some(&*edge.from), edge.to.as_deref()]);
    let ends = ends.map(|name| (name, Shape::End(name.unwrap_or("return").to_owned())));
    for (name, shape) in nodes.chain(matches).chain(ends) {
        positions.entry(name).or_insert_with(|| {
            shapes.push(shape);
            shapes.len() - 1
        });
    }
    let ends = |edge: &Edge| (positions[&Some(&*edge.from)], positions[&edge.to.as_deref()]);
    let links = HashSet::<_>::from_iter(scope.edges.iter().map(ends));
    let mut critical = HashSet::new();
    for pair in scope.critical_path.windows(2) {
        let through = |name: &String| positions[&Some(&**name)];
        let legs = scope.matches.iter().map(through).map(|it| [(pair[0], it), (it, pair[1])]);
        critical.extend(legs.filter(|legs| legs.iter().all(|leg| links.contains(leg))).flatten());
        critical.insert((pair[0], pair[1]));
    }
    let arrows = scope.edges.iter().map(|edge| {
        let (from, to) = ends(edge);
        let (is_order, is_stream) = (edge.is_order, edge.is_stream);
        let is_critical = critical.contains(&(from, to));
        Arrow { from, to, title: printable(&edge.text), is_order, is_stream, is_critical }
    });
    Picture::new(shapes, arrows, rows)
}
