//! What an action would do, and doing it only if the run is still as it was then.

use std::time::{Duration, SystemTime};

use super::walk::Walk;
use super::{Part, Progress, Room, Summary, is_damage};
use crate::journal::offer::offer_if;
use crate::journal::send::{address, refusal};
use crate::journal::store::File;
use crate::journal::{Journal, RerunPreview, Result, RunState, clock, preview_rerun, rerun};
use crate::model::{DurableErrorKind, Path, Status, StoredCleanup, StoredNode, durable_error};
use crate::remote::StopRequest;
use crate::rules::signals::NotAwaited;

/// How long a worker or a running call has to accept the value of a signal.
const PATIENCE: Duration = Duration::from_secs(5);
/// A sound run that takes the id of a damaged one has another seal.
const SEAL_OF_DAMAGE: u64 = 0;

pub enum Action {
    /// With the signal's path.
    Signal(String),
    Stop(StopRequest),
    /// From the node with this path, or else of what has failed.
    Rerun(Option<String>),
    Remove,
}

pub struct Preview {
    pub effect: Effect,
    /// [`act`] takes this, to tell whether the run has changed since.
    pub seal: u64,
}

pub enum Effect {
    Signal {
        /// The type of its value, as declared.
        ty: String,
        /// When its `timeout` passes, if the run waits for it.
        awaited: Option<Option<SystemTime>>,
        /// The other nodes of its race.
        rivals: Vec<String>,
    },
    Stop(StopEffect),
    Rerun(RerunPreview),
    Remove {
        /// The undos that a stop would run, and that now never will.
        undos: Vec<(String, String)>,
    },
    /// With what is wrong.
    RemoveDamaged(String),
}

/// It names the run's own nodes. A nested run that has not ended is stopped in the same way.
#[derive(Default)]
pub struct StopEffect {
    /// The nodes that are running, and that a cancellation drops.
    pub running: Vec<String>,
    /// The steps and the commits that are running, which no stop cuts short.
    pub uncut: Vec<String>,
    pub waiting: Vec<String>,
    /// Each step that has succeeded, has failed or is under way, with its undo.
    pub undos: Vec<(String, String)>,
    /// The steps that have succeeded, and that a commit keeps from being undone.
    pub standing: Vec<String>,
    /// The alerts and the `finally` nodes.
    pub finally: Vec<String>,
}

/// Changes nothing. It fails if the action is bound to be refused.
pub fn preview(journal: &Journal, id: &str, action: &Action) -> Result<Preview> {
    // If the run changes between the two reads, the seal is the older, and nothing is done on it.
    let store = journal.store();
    let seal = store.read(|file| action.seal(file, id))?;
    let effect = match action {
        Action::Signal(path) => store.read(|file| signal(file, id, &Path::parse(path)))?,
        Action::Stop(_) => Effect::Stop(store.read(|file| stop_of_unfinished(file, id))?),
        Action::Rerun(from) => Effect::Rerun(preview_rerun(journal, id, from.as_deref())?),
        Action::Remove => match store.read(|file| removal(file, id)) {
            Err(error) if is_damage(&error) => Effect::RemoveDamaged(error.to_string()),
            effect => effect?,
        },
    };
    Ok(Preview { effect, seal })
}

/// Does what was previewed with this `seal`, or gives `Refused` if the run has changed. The check
/// shares the action's transaction. `json` is the value of a signal.
pub fn act(journal: &Journal, id: &str, action: &Action, seal: u64, json: &str) -> Result<()> {
    let check = |file: &File<'_>| {
        if action.seal(file, id)? == seal {
            return Ok(());
        }
        let message = format!("run {id:?} has changed since the preview, so nothing was done");
        Err(durable_error(DurableErrorKind::Refused, message))
    };
    let store = journal.store();
    match action {
        Action::Signal(path) => offer_if(journal, (id, check), path, json, PATIENCE),
        Action::Stop(stop) => {
            store.write(|file| check(file).and_then(|()| file.request_stop(&file.run(id)?, *stop)))
        }
        Action::Rerun(from) => store.amend(id, |file, run| {
            check(file).and_then(|()| rerun::rerun(file, run, from.as_deref())).map(drop)
        }),
        Action::Remove => store.remove_if(id, check),
    }
}

impl Action {
    /// A signal or a stop has to get through to a run that is recording items all the time.
    fn seal(&self, file: &File<'_>, id: &str) -> Result<u64> {
        let every_record = matches!(self, Self::Rerun(_) | Self::Remove);
        match file.number_of(id).and_then(|run| file.seal(run, every_record)) {
            Err(error) if is_damage(&error) && matches!(self, Self::Remove) => Ok(SEAL_OF_DAMAGE),
            seal => seal,
        }
    }
}

fn signal(file: &File<'_>, id: &str, path: &Path) -> Result<Effect> {
    let run = file.run(id)?;
    let address = address(&run, path, None)?;
    let sent = file.sent(&run, &address, clock::now())?;
    let sent = sent.and_then(|sent| sent.map_or(Ok(()), |_| Err(NotAwaited::HasAnotherValue)));
    sent.map_err(|why| refusal(&run, path, &why))?;
    let walk = Walk::new(file, &run.graph, &file.summary(run.number)?, Room { each: 0, all: 0 })?;
    let row = file.records(&walk.key(path), true, false)?.signal;
    Ok(Effect::Signal {
        ty: run.graph.node(path).and_then(|node| node.signal.clone()).unwrap_or_default(),
        awaited: row.filter(|row| row.awaited.is_some()).map(|row| row.until),
        rivals: address.rivals.iter().map(|&rival| rival.to_owned()).collect(),
    })
}

fn removal(file: &File<'_>, id: &str) -> Result<Effect> {
    let run = file.summary(file.number_of(id)?)?;
    file.check_vacant(&file.run(id)?)?;
    let undos = if run.ended_at.is_none() { stop(file, &run)?.undos } else { Vec::new() };
    Ok(Effect::Remove { undos })
}

fn stop_of_unfinished(file: &File<'_>, id: &str) -> Result<StopEffect> {
    let run = file.summary(file.number_of(id)?)?;
    match run.condition.state() {
        RunState::Unfinished => stop(file, &run),
        state => {
            let message = format!("run {id:?} has already ended, as {state}");
            Err(durable_error(DurableErrorKind::Refused, message))
        }
    }
}

fn stop(file: &File<'_>, run: &Summary) -> Result<StopEffect> {
    let (graph, top) = (file.graph(run.number)?, Path::default());
    let mut walk = Walk::new(file, &graph, run, Room { each: 10, all: 1_000 })?;
    let parts = walk.nodes(&top, walk.is_live(&top)?)?;
    let Some(workflow) = graph.workflow(&top) else { return Ok(StopEffect::default()) };
    let nodes = workflow.nodes.iter().skip(workflow.nodes.len() - parts.len());
    let nodes: Vec<(&StoredNode, &Part)> = nodes.zip(&parts).collect();

    let mut commits = Vec::new();
    for (node, part) in &nodes {
        let has_committed = node.is_commit && part.status() == Some(Status::Succeeded);
        if has_committed || file.has_nested_commit(&walk.key(&Path::parse(&node.name)))? {
            commits.push(&*node.name);
        }
    }
    let is_open =
        |name: &String| nodes.iter().any(|it| it.0.name == *name && it.1.status().is_none());
    let mut effect = StopEffect::default();
    for (node, part) in &nodes {
        let list = match part.progress {
            Progress::Settled(_) => None,
            _ if matches!(node.cleanup, Some(StoredCleanup::Undo(_))) => None,
            _ if node.is_finally => Some(&mut effect.finally),
            Progress::Running if node.is_step || node.is_commit => Some(&mut effect.uncut),
            Progress::Running => Some(&mut effect.running),
            Progress::Waiting => Some(&mut effect.waiting),
            Progress::Pending => None,
        };
        list.into_iter().for_each(|list| list.push(node.name.clone()));

        let has_begun = match part.progress {
            Progress::Settled(status) => matches!(status, Status::Succeeded | Status::Failed),
            _ => part.tried_at.is_some() || part.attempts > 0 || !part.inner.is_empty(),
        };
        let Some(undo) = node.undo.as_ref().filter(|undo| has_begun && is_open(undo)) else {
            continue;
        };
        let downstream = workflow.downstream(&[&node.name]);
        if commits.iter().any(|&commit| commit == node.name || downstream.contains(commit)) {
            effect.standing.push(node.name.clone());
        } else {
            effect.undos.push((node.name.clone(), undo.clone()));
        }
    }
    Ok(effect)
}
