//! The tables of schema.sql, and how format 1 kept their rows.

/// Every row also has a `run` and a `checksum`. Statements name those after the row's own columns.
pub(super) struct Table {
    pub name: &'static str,
    /// How many columns of its own a row has.
    pub width: usize,
    /// How many of those, from the first, tell a run's rows apart.
    pub key_width: usize,
    /// The condition that gives the key's columns one parameter each.
    pub key: &'static str,
    pub columns: &'static str,
    /// Changes nothing if the key is taken.
    pub insert: &'static str,
    /// The same rows and columns from a file of format 1, if that has any.
    pub format_1: Option<&'static str>,
}

macro_rules! table {
    ($name:literal, [$($key:ident)*], [$($rest:ident)*], $format_1:expr) => {
        table!(@ $name, [$($key)*], [$($key)* $($rest)*], $format_1)
    };
    (@ $name:literal, [$($key:ident)*], [$($column:ident)*], $format_1:expr) => {
        &Table {
            name: $name,
            width: [$(stringify!($column)),*].len(),
            key_width: <[&str]>::len(&[$(stringify!($key)),*]),
            key: concat!($(stringify!($key), " = ? AND ",)* "TRUE"),
            columns: concat!($(stringify!($column), ", ",)* "run, checksum"),
            insert: concat!(
                "INSERT INTO ", $name, " (", $(stringify!($column), ", ",)* "run, checksum) ",
                "VALUES (", $(":", stringify!($column), ", ",)* "?, ?) ON CONFLICT DO NOTHING",
            ),
            format_1: $format_1,
        }
    };
}

pub(super) const RUNS: &Table = table!(
    "stored_runs",
    [id],
    [
        workflow version state started_at resumed_at ended_at counts_from nonce owner call
        is_undecided crashes ending panic tally last_sequence has_inputs max_concurrency due_at mail
        stop_request held_for held_because calls called_at active_at
    ],
    Some(
        "(SELECT *, started_at AS counts_from, NULL AS owner, NULL AS call, FALSE AS is_undecided,
                 0 AS crashes, NULL AS panic, 0 AS tally, 0 AS last_sequence, FALSE AS has_inputs,
                 NULL AS max_concurrency, iif(state = 'unfinished', 0, NULL) AS due_at, 0 AS mail,
                 NULL AS stop_request, NULL AS held_for, NULL AS held_because, 0 AS calls,
                 0 AS called_at, 0 AS active_at, 0 AS checksum
          FROM runs)"
    )
);

pub(super) const GRAPHS: &Table =
    table!("stored_graphs", [], [graph], Some("(SELECT *, 0 AS checksum FROM runs)"));

pub(super) const INPUTS: &Table = table!(
    "stored_inputs",
    [name],
    [encoding value],
    Some("(SELECT *, 'canonical' AS encoding, 0 AS checksum FROM inputs)")
);

pub(super) const SCOPES: &Table = table!(
    "stored_scopes",
    [scope],
    [counts_from stop],
    Some("(SELECT *, NULL AS counts_from, 0 AS checksum FROM scopes)")
);

pub(super) const OUTCOMES: &Table = table!(
    "stored_outcomes",
    [scope node label],
    [sequence item outcome encoding message own_error value began_at ended_at attempts tried_at],
    Some(
        "(SELECT *, iif(item < 0, '', '[' || item || ']') AS label, 'ron' AS encoding,
                 NULL AS own_error, NULL AS began_at, NULL AS ended_at, NULL AS tried_at,
                 outcome IN ('succeeded', 'failed') AS attempts, 0 AS checksum
          FROM outcomes)"
    )
);

pub(super) const RETRIES: &Table = table!(
    "stored_retries",
    [scope node label],
    [failed began_at next_at is_running encoding own_error error],
    None
);

pub(super) const COLLECTIONS: &Table =
    table!("stored_collections", [scope node], [count digest names], None);

pub(super) const ROSTERS: &Table = table!("stored_rosters", [path], [digests], None);

pub(super) const MARKS: &Table = table!("stored_marks", [scope node label mark], [number], None);

pub(super) const GENERATIONS: &Table =
    table!("stored_generations", [path], [number is_spent stands], None);

pub(super) const SIGNALS: &Table = table!(
    "stored_signals",
    [scope node],
    [race state awaited_at until sent_at encoding value],
    None
);

pub(super) const CURSORS: &Table = table!("stored_cursors", [scope node], [encoding value], None);

/// The tables whose rows count towards a run's tally.
pub(super) const RECORDS: [&Table; 11] = [
    GRAPHS,
    INPUTS,
    SCOPES,
    OUTCOMES,
    RETRIES,
    COLLECTIONS,
    ROSTERS,
    MARKS,
    GENERATIONS,
    SIGNALS,
    CURSORS,
];

pub(super) const CALLS: &Table =
    table!("stored_calls", [number], [began_at ended_at ending message], None);

pub(super) const RERUNS: &Table = table!("stored_reruns", [sequence], [at after_call node], None);

pub(super) const ATTEMPTS: &Table = table!(
    "stored_attempts",
    [scope node label sequence],
    [attempt began_at ended_at outcome sequel error],
    None
);

pub(super) const SLOWEST: &Table = table!("stored_slowest", [scope node label], [took], None);

/// The tables that only people read. A run goes on whatever is lost of them.
pub(super) const ARCHIVE: [&Table; 4] = [CALLS, RERUNS, ATTEMPTS, SLOWEST];
