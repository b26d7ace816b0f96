//! The rows of signals, which decide between a sender and the run.
//!
//! | Change | Does |
//! | --- | --- |
//! | a value is sent | keeps it, and takes it if the signal is awaited; refuses it unless the signal is open |
//! | the run begins to wait | opens the signal, and takes a value that was sent early |
//! | the run closes it | closes it, unless it is taken |
//!
//! Of the signals in one race, only one is ever taken.

use std::collections::BTreeMap;
use std::mem;

use rusqlite::Row;

use super::columns::{Cells, Gate, Word};
use super::edit::{Edit, key};
use super::tables::{OUTCOMES, SIGNALS};
use super::{File, StoredRun};
use crate::backend::SignalName;
use crate::journal::Result;
use crate::model::{Item, Moment, Outcome, Path, Segment, SignalState, StoredValue};
use crate::rules::signals::{Address, NotAwaited};

/// The values that a run is bound to take, by the path of their signals.
pub(in crate::journal) type Taken = BTreeMap<Path, StoredValue>;

pub(super) struct SignalRow {
    scope: String,
    node: String,
    race: String,
    gate: Gate,
    awaited_at: Option<Moment>,
    until: Option<Moment>,
    sent: Option<(Moment, StoredValue)>,
}

impl SignalRow {
    pub fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        let (scope, node, race, Word(gate), awaited_at, until) = row.try_into()?;
        let (at, encoding): (Option<_>, Option<Word<_>>) = (row.get(6)?, row.get(7)?);
        let value =
            encoding.zip(row.get(8)?).map(|(Word(encoding), text)| StoredValue { encoding, text });
        Ok(Self { scope, node, race, gate, awaited_at, until, sent: at.zip(value) })
    }

    /// `None` until the run has begun to wait.
    pub fn into_state(self) -> Option<SignalState> {
        let taken = self.sent.filter(|_| self.gate == Gate::Taken).map(|(_, value)| value);
        self.awaited_at.map(|_| SignalState { until: self.until, taken })
    }
}

impl File<'_> {
    pub fn taken(&self, run: i64) -> Result<Taken> {
        let rows = self.rows(SIGNALS, "run = ? AND state = 'taken'", &[&run], SignalRow::read)?;
        let taken = |row: SignalRow| {
            Some((Path::parse_scope(&row.scope).join(Segment::new(row.node, None)), row.sent?.1))
        };
        Ok(rows.into_iter().filter_map(taken).collect())
    }

    /// Gives `value` to a signal of `run`, as of `now`. `is_same` judges a value that was sent before.
    pub fn send(
        &self,
        run: &StoredRun,
        address: &Address<'_>,
        (value, now): (&StoredValue, Moment),
        is_same: impl FnOnce(&StoredValue) -> bool,
    ) -> Result<Result<(), NotAwaited>> {
        let mut edit = Edit::new(self, self.run_row(run.number)?);
        let mut row = edit.signal(&address.scope, address.node, address.race)?;
        if let Some((_, known)) = &row.sent {
            return Ok(if is_same(known) { Ok(()) } else { Err(NotAwaited::HasAnotherValue) });
        }
        if let Some(why) = edit.why_not_awaited(run, address, &row, now)? {
            return Ok(Err(why));
        }
        row.sent = Some((now, value.clone()));
        if row.awaited_at.is_some() {
            row.gate = Gate::Taken;
            edit.row.note_mail();
        }
        edit.put_signal(&row)?;
        self.update_run(&edit.row).map(Ok)
    }

    /// The value that a signal has, if any; or why it would take none as of `now`.
    pub fn sent(
        &self,
        run: &StoredRun,
        address: &Address<'_>,
        now: Moment,
    ) -> Result<Result<Option<StoredValue>, NotAwaited>> {
        let edit = Edit::new(self, self.run_row(run.number)?);
        let row = edit.signal(&address.scope, address.node, address.race)?;
        Ok(match row.sent {
            Some((_, known)) => Ok(Some(known)),
            None => edit.why_not_awaited(run, address, &row, now)?.map_or(Ok(None), Err),
        })
    }

    /// The outcomes of a node and its parts whose labels lie between `first` and `last`.
    fn outcomes(
        &self,
        run: i64,
        [scope, node, first]: &[String; 3],
        last: &str,
    ) -> Result<Vec<(String, Outcome)>> {
        let (condition, cells): (_, Cells<'_>) = (
            "run = ? AND scope = ? AND node = ? AND label BETWEEN ? AND ?",
            &[&run, scope, node, first, &last],
        );
        self.rows(OUTCOMES, condition, cells, |row| Ok((row.get(2)?, row.get::<_, Word<_>>(5)?.0)))
    }

    fn outcome(&self, run: i64, scope: &Path, of: &Segment) -> Result<Option<Outcome>> {
        let key = key(scope, of);
        Ok(self.outcomes(run, &key, &key[2])?.pop().map(|(_, outcome)| outcome))
    }

    /// Whether the node, the item or the round `of` has ended, or a later round has.
    fn has_ended(&self, run: i64, scope: &Path, of: &Segment) -> Result<bool> {
        let (item, round) = Item::split_round(of.item.as_ref());
        let whole = |item: Option<&Item>| Segment::new(of.node.clone(), item.cloned());
        let [scope_text, node, label] = key(scope, &whole(item));
        let rounds =
            self.outcomes(run, &[scope_text, node, format!("{label}@")], &format!("{label}@~"))?;
        let number = |label: &str| Item::split_round(Item::parse_label(label).as_ref()).1;
        Ok(rounds.iter().any(|(label, _)| number(label) >= round)
            || self.outcome(run, scope, &whole(item))?.is_some()
            || self.outcome(run, scope, &whole(None))?.is_some())
    }
}

impl Edit<'_> {
    pub(super) fn await_signal(
        &mut self,
        scope: &Path,
        name: SignalName,
        (now, until): (Moment, Option<Moment>),
    ) -> Result<()> {
        let mut row = self.signal(scope, name.node, name.race)?;
        if row.gate == Gate::Taken {
            return Ok(());
        }
        if row.sent.is_some() {
            self.early_values.push((row.scope.clone(), row.race.clone()));
        }
        (row.gate, row.awaited_at, row.until) = (Gate::Open, row.awaited_at.or(Some(now)), until);
        self.put_signal(&row)
    }

    /// A signal that is taken is closed only once it `is_consumed`.
    pub(super) fn close_signal(
        &mut self,
        scope: &Path,
        name: SignalName,
        is_consumed: bool,
    ) -> Result<()> {
        self.take_early_values()?;
        let row = self.signal(scope, name.node, name.race)?;
        match row.gate {
            Gate::Closed => Ok(()),
            Gate::Taken if !is_consumed => Ok(()),
            Gate::Open | Gate::Taken => self.put_signal(&SignalRow { gate: Gate::Closed, ..row }),
        }
    }

    /// It comes after all the waits that begin together, so that the value that was sent first wins.
    pub(super) fn take_early_values(&mut self) -> Result<()> {
        for (scope, race) in mem::take(&mut self.early_values) {
            let rows = self.race(&scope, &race)?;
            if rows.iter().all(|row| row.gate != Gate::Taken) {
                let open = rows
                    .into_iter()
                    .filter(|row| row.gate == Gate::Open && row.awaited_at.is_some());
                let sent = open.filter_map(|row| Some((row.sent.as_ref()?.0, row)));
                if let Some((_, first)) = sent.min_by_key(|(at, _)| *at) {
                    self.put_signal(&SignalRow { gate: Gate::Taken, ..first })?;
                }
            }
        }
        Ok(())
    }

    fn why_not_awaited(
        &self,
        run: &StoredRun,
        address: &Address<'_>,
        row: &SignalRow,
        now: Moment,
    ) -> Result<Option<NotAwaited>> {
        let (file, scope) = (self.file, &address.scope);
        let outcome =
            |node: &str| file.outcome(run.number, scope, &Segment::new(node.to_owned(), None));
        if let Some(outcome) = outcome(address.node)? {
            return Ok(Some(NotAwaited::HasSettled(outcome)));
        }
        if run.ending.is_some() {
            return Ok(Some(NotAwaited::RunHasEnded));
        }
        for (depth, outer) in scope.iter().enumerate() {
            let around = Path::from_iter(scope[..depth].iter().cloned());
            if file.has_ended(run.number, &around, outer)? {
                return Ok(Some(NotAwaited::NestedRunHasEnded(around.join(outer.clone()))));
            }
        }
        for rival in &address.rivals {
            if outcome(rival)? == Some(Outcome::Succeeded) {
                return Ok(Some(NotAwaited::HasLostTo((*rival).to_owned())));
            }
        }
        let winner =
            self.race(&row.scope, &row.race)?.into_iter().find(|it| it.gate == Gate::Taken);
        Ok(match winner {
            Some(winner) => Some(NotAwaited::HasLostTo(winner.node)),
            None if row.until.is_some_and(|until| until <= now) => {
                Some(NotAwaited::HasSettled(Outcome::Failed))
            }
            None => (row.gate == Gate::Closed).then_some(NotAwaited::IsClosed),
        })
    }

    /// The row of a signal, or a new one.
    fn signal(&self, scope: &Path, node: &str, race: &str) -> Result<SignalRow> {
        let (scope, race) = (scope.scope_text(), race.to_owned());
        let key: Cells<'_> = &[&self.row.number, &scope, &node];
        let known = self
            .file
            .rows(SIGNALS, "run = ? AND scope = ? AND node = ?", key, SignalRow::read)?
            .pop();
        Ok(match known {
            // The graph may have changed.
            Some(known) => SignalRow { race, ..known },
            None => {
                let (node, gate) = (node.to_owned(), Gate::Open);
                SignalRow { scope, node, race, gate, awaited_at: None, until: None, sent: None }
            }
        })
    }

    fn race(&self, scope: &str, race: &str) -> Result<Vec<SignalRow>> {
        let cells: Cells<'_> = &[&self.row.number, &scope, &race];
        self.file.rows(
            SIGNALS,
            "run = ? AND scope = ? AND race = ? ORDER BY node",
            cells,
            SignalRow::read,
        )
    }

    fn put_signal(&mut self, row: &SignalRow) -> Result<()> {
        let SignalRow { scope, node, race, gate, awaited_at, until, sent } = row;
        let (at, value) = sent.as_ref().map(|(at, value)| (at, value)).unzip();
        let (encoding, text) = value.map(|it| (it.encoding, &it.text)).unzip();
        self.put(SIGNALS, &[scope, node, race, gate, awaited_at, until, &at, &encoding, &text])
    }
}
