//! The rows of values that wait for someone who has their type. `journal::offer` has the protocol.

use std::panic::catch_unwind;
use std::time::Duration;

use super::File;
use super::columns::{Cells, wall_clock};
use crate::journal::{Result, send};
use crate::model::{DurableErrorKind, Moment, Path, StoredValue, durable_error};
use crate::plan::{Plan, SignalType};

/// The kinds of error that an offer can be answered with.
const REFUSALS: [(&str, DurableErrorKind); 4] = [
    ("codec", DurableErrorKind::Codec),
    ("format", DurableErrorKind::Format),
    ("not found", DurableErrorKind::NotFound),
    ("refused", DurableErrorKind::Refused),
];

pub(in crate::journal) struct Offer {
    pub token: String,
    pub run: i64,
    pub path: Path,
    pub sent_at: Moment,
    pub value: StoredValue,
}

impl File<'_> {
    /// Nobody judges the offer after `patience`, so it does not outlive a sender that is killed.
    pub fn put_offer(&self, offer: &Offer, patience: Duration) -> Result<()> {
        let (now, Offer { token, run, path, sent_at, value }) = (wall_clock(), offer);
        let long_ago = now.before(Duration::from_secs(3600));
        self.execute("DELETE FROM stored_offers WHERE expires_at < ?", &[&long_ago])?;
        let cells: Cells<'_> =
            &[token, run, &path.to_string(), sent_at, &now.after(patience), &value.text];
        self.execute("INSERT INTO stored_offers VALUES (?, ?, ?, ?, ?, NULL, NULL, ?)", cells)?;
        // The judge may be in this process.
        self.store.look_again();
        Ok(())
    }

    /// What became of an offer, once it has been judged.
    pub fn verdict(&self, token: &str) -> Result<Option<Result<()>>> {
        let sql =
            "SELECT verdict, message FROM stored_offers WHERE token = ? AND verdict IS NOT NULL";
        let mut rows: Vec<(String, String)> = self.query(sql, &[&token], |row| row.try_into())?;
        Ok(rows.pop().map(|(verdict, message)| {
            let refusal = REFUSALS.into_iter().find(|(word, _)| *word == verdict);
            refusal.map_or(Ok(()), |(_, kind)| Err(durable_error(kind, message)))
        }))
    }

    pub fn delete_offer(&self, token: &str) -> Result<()> {
        self.execute("DELETE FROM stored_offers WHERE token = ?", &[&token]).map(drop)
    }

    /// The open offers whose type a worker or a call of this journal has, each with the id of its run.
    pub(super) fn offers_to_judge(&self) -> Result<Vec<(Offer, String, SignalType)>> {
        let sql = "SELECT token, run, path, sent_at, value FROM stored_offers
                   WHERE verdict IS NULL AND expires_at > ? ORDER BY sent_at";
        let offers: Vec<_> = self.query(sql, &[&wall_clock()], |row| {
            let (token, run, path, sent_at, text): (_, _, String, _, String) = row.try_into()?;
            Ok(Offer {
                token,
                run,
                path: Path::parse(&path),
                sent_at,
                value: StoredValue::json(text),
            })
        })?;
        let with_type = |offer: Offer| {
            let (row, listeners) = (self.run_row(offer.run).ok()?, self.store.listeners());
            let running = row.call.and_then(|call| listeners.session(&call)).map(|it| it.plan);
            let registered = listeners.workers().flat_map(|worker| worker.plans.clone());
            let mut plans = running
                .into_iter()
                .chain(registered)
                .filter(|plan| plan.stored_name == row.workflow && plan.version == row.version);
            let signal_type = plans.find_map(|plan| type_at(plan, &offer.path))?;
            Some((offer, row.id, signal_type))
        };
        Ok(offers.into_iter().filter_map(with_type).collect())
    }

    pub(super) fn judge_offers(&self) -> Result<()> {
        for (offer, id, signal_type) in self.offers_to_judge()? {
            let accepted = catch_unwind(|| (signal_type.accept)(&offer.value));
            let sent = match accepted.unwrap_or_else(|_| Err("its decoder panics".to_owned())) {
                Ok(value) => {
                    let is_same = |known: &StoredValue| {
                        catch_unwind(|| (signal_type.are_equal)(known, &value)).unwrap_or(false)
                    };
                    send::deliver(self, &id, (&offer.path, None), (&value, offer.sent_at), is_same)
                }
                Err(why) => {
                    let message = format!(
                        "the signal `{}` of run {id:?} takes no such value: {why}",
                        offer.path
                    );
                    Err(durable_error(DurableErrorKind::Codec, message))
                }
            };
            let (verdict, message) = match sent {
                Ok(()) => ("accepted", String::new()),
                Err(error) => match REFUSALS.into_iter().find(|(_, kind)| *kind == error.kind()) {
                    Some((word, _)) => (word, error.to_string()),
                    None => return Err(error),
                },
            };
            let sql = "UPDATE stored_offers SET verdict = ?, message = ? WHERE token = ?";
            self.execute(sql, &[&verdict, &message, &offer.token])?;
        }
        Ok(())
    }
}

/// The type of the signal at `path`, if the workflow of `plan` has one there.
fn type_at(mut plan: &'static Plan, path: &Path) -> Option<SignalType> {
    let (signal, scope) = path.split_last()?;
    for outer in scope {
        plan = plan.nodes[plan.node_named(&outer.node)?].attributes.inner?();
    }
    Some(plan.nodes[plan.node_named(&signal.node)?].attributes.signal?())
}
