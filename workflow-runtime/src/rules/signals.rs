//! Which signal a sender means, and why a signal may take no value.

use std::fmt::{self, Display, Formatter};

use crate::model::{DurableErrorKind, Item, Outcome, Path, StoredGraph, StoredWorkflow};
use crate::plan::Plan;

/// A signal that a run's graph has.
pub(crate) struct Address<'g> {
    pub scope: Path,
    pub node: &'g str,
    /// The first node of its race, or else its own name.
    pub race: &'g str,
    /// The other nodes of its race.
    pub rivals: Vec<&'g str>,
}

/// The signal at `path`, for a sender that may know the `declaring` workflow. The error has the rest
/// of a sentence about the run.
pub(crate) fn address<'g>(
    graph: &'g StoredGraph,
    path: &Path,
    declaring: Option<&Plan>,
) -> Result<Address<'g>, (DurableErrorKind, String)> {
    let unknown =
        |hint: &str| (DurableErrorKind::NotFound, format!("has no signal `{path}`{hint}"));
    let (scope, _) = path.split_scope().ok_or_else(|| unknown(""))?;
    if let Some(why) =
        declaring.and_then(|plan| mismatch(graph, &scope, plan.stored_name, plan.version))
    {
        return Err((DurableErrorKind::Mismatch, why));
    }
    let node = graph.node(path).filter(|node| node.signal.is_some());
    let (node, workflow) = node.zip(graph.workflow(&scope)).ok_or_else(|| unknown(""))?;
    for depth in 1..=scope.len() {
        let outer = Path::from_iter(scope[..depth].iter().cloned());
        let (item, round) = Item::split_round(scope[depth - 1].item.as_ref());
        match graph.node(&outer) {
            Some(it) if it.each.is_some() && item.is_none() => {
                return Err(unknown(&format!("; name an item, as in `{}[0]`", it.name)));
            }
            Some(it) if it.repeats && round.is_none() => {
                return Err(unknown(&format!("; name a round, as in `{outer}@0`")));
            }
            _ => {}
        }
    }
    let rivals = workflow.nodes.iter().filter(|it| it.race.is_some() && it.race == node.race);
    let rivals = rivals.map(|rival| &*rival.name).filter(|&rival| rival != node.name).collect();
    Ok(Address { scope, node: &node.name, race: node.race.as_ref().unwrap_or(&node.name), rivals })
}

/// Why this version of the workflow `name` is not the one in `scope`. A scope that does not exist is no
/// mismatch, unless the run has that workflow nowhere.
pub(crate) fn mismatch(
    graph: &StoredGraph,
    scope: &Path,
    name: &str,
    version: u32,
) -> Option<String> {
    let is_meant = |it: &StoredWorkflow| it.workflow == name && it.version == version;
    let is_anywhere = graph.workflows().any(is_meant);
    let (found, place) = match graph.workflow(scope) {
        Some(found) if is_meant(found) => return None,
        Some(found) if !scope.is_empty() => (found, format!("has in `{scope}`")),
        None if is_anywhere => return None,
        _ => (graph.workflow(&Path::default())?, "belongs to".to_owned()),
    };
    let hint = if is_anywhere { "; say with `at` where that is nested" } else { "" };
    Some(format!(
        "{place} version {} of the workflow `{}`, and the signal to version {version} of `{name}`{hint}",
        found.version, found.workflow
    ))
}

/// Why a value for a signal is refused.
pub(crate) enum NotAwaited {
    HasAnotherValue,
    HasSettled(Outcome),
    RunHasEnded,
    NestedRunHasEnded(Path),
    HasLostTo(String),
    /// The run has stopped waiting, and has yet to record why.
    IsClosed,
}

/// The rest of a sentence about the signal.
impl Display for NotAwaited {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::HasAnotherValue => f.write_str("has been sent another value"),
            Self::HasSettled(Outcome::Failed) => f.write_str("has timed out"),
            Self::HasSettled(outcome) => {
                write!(f, "is no longer awaited: its status is `{}`", outcome.status())
            }
            Self::RunHasEnded => f.write_str("is no longer awaited: the run has ended"),
            Self::NestedRunHasEnded(outer) => {
                write!(f, "is no longer awaited: `{outer}` has ended")
            }
            Self::HasLostTo(rival) => write!(f, "has lost its race to `{rival}`"),
            Self::IsClosed => f.write_str("is no longer awaited"),
        }
    }
}
