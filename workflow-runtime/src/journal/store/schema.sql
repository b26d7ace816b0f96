-- Format 2. A change needs a new format and a migration.
--
-- A row's `checksum` covers the name of its table and all its other columns. It stands before the
-- columns that may be long, so that it can be read without them.

CREATE TABLE stored_runs (
    run             INTEGER PRIMARY KEY,
    checksum        INTEGER NOT NULL,
    -- The sum of the checksums of the run's rows in all other tables, which a lost row upsets.
    tally           INTEGER NOT NULL,
    id              TEXT NOT NULL,
    workflow        TEXT NOT NULL,
    version         INTEGER NOT NULL,
    state           TEXT NOT NULL,
    started_at      INTEGER NOT NULL,
    resumed_at      INTEGER,
    ended_at        INTEGER,
    counts_from     INTEGER NOT NULL,
    nonce           TEXT NOT NULL,
    -- The call that executes the run, or last did.
    owner           TEXT,
    call            INTEGER,
    -- How many calls the run has had, when the latest began, and when it last wrote anything.
    calls           INTEGER NOT NULL,
    called_at       INTEGER NOT NULL,
    active_at       INTEGER NOT NULL,
    -- Whether that call has neither recorded an outcome nor been counted in `crashes`.
    is_undecided    INTEGER NOT NULL,
    crashes         INTEGER NOT NULL,
    -- The highest `sequence` that the run has had, also among the outcomes that it has forgotten.
    last_sequence   INTEGER NOT NULL,
    -- Whether its inputs decode. Those of format 1 do not, until a call has given them again.
    has_inputs      INTEGER NOT NULL,
    max_concurrency INTEGER,
    -- When a worker is to take the run: 0 for now, and NULL if only mail can make it go on.
    due_at          INTEGER,
    -- Counts the values and the stops that the run has had to hear of.
    mail            INTEGER NOT NULL,
    -- `drain` or `cancel`.
    stop_request    TEXT,
    -- Why workers leave the run alone: a word, and a message.
    held_for        TEXT,
    held_because    TEXT,
    ending          TEXT,
    panic           TEXT
) STRICT;

-- Two indexes, so that damage to one cannot make a run begin again under new idempotency keys.
CREATE UNIQUE INDEX run_ids ON stored_runs (id);
CREATE UNIQUE INDEX spare_run_ids ON stored_runs (id);

-- Workers read only these three, which have no entry for a run that has ended.
CREATE INDEX due_runs ON stored_runs (workflow, version, due_at)
    WHERE due_at IS NOT NULL AND owner IS NULL AND held_for IS NULL AND has_inputs;
CREATE INDEX owned_runs ON stored_runs (owner, call, mail) WHERE owner IS NOT NULL;
CREATE INDEX held_runs ON stored_runs (workflow, version, held_for) WHERE held_for IS NOT NULL;

CREATE INDEX runs_by_state ON stored_runs (state, started_at);
CREATE INDEX runs_by_workflow ON stored_runs (workflow, state, started_at);

-- How many runs there are, which counting would take a time to tell that grows with the file.
CREATE TABLE stored_counts (
    workflow TEXT NOT NULL,
    state    TEXT NOT NULL,
    runs     INTEGER NOT NULL,
    PRIMARY KEY (workflow, state)
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_graphs (
    run      INTEGER PRIMARY KEY,
    checksum INTEGER NOT NULL,
    graph    TEXT NOT NULL
) STRICT;

CREATE TABLE stored_inputs (
    run      INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    name     TEXT NOT NULL,
    encoding TEXT NOT NULL,
    value    TEXT NOT NULL,
    PRIMARY KEY (run, name)
) STRICT;

CREATE TABLE stored_scopes (
    run         INTEGER NOT NULL,
    scope       TEXT NOT NULL,
    checksum    INTEGER NOT NULL,
    counts_from INTEGER,
    stop        TEXT,
    PRIMARY KEY (run, scope)
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_outcomes (
    sequence  INTEGER PRIMARY KEY,
    run       INTEGER NOT NULL,
    checksum  INTEGER NOT NULL,
    scope     TEXT NOT NULL,
    node      TEXT NOT NULL,
    label     TEXT NOT NULL,
    item      INTEGER NOT NULL,
    outcome   TEXT NOT NULL,
    -- When it began, and the attempt that ended with it, if one did. `attempts` numbers the last.
    began_at  INTEGER,
    tried_at  INTEGER,
    ended_at  INTEGER,
    attempts  INTEGER NOT NULL,
    encoding  TEXT NOT NULL,
    message   TEXT,
    own_error TEXT,
    value     TEXT NOT NULL,
    UNIQUE (run, scope, node, label)
) STRICT;

CREATE INDEX troubled_outcomes ON stored_outcomes (run, scope, node, outcome)
    WHERE outcome = 'failed' OR attempts > 1;

CREATE TABLE stored_retries (
    run        INTEGER NOT NULL,
    checksum   INTEGER NOT NULL,
    scope      TEXT NOT NULL,
    node       TEXT NOT NULL,
    label      TEXT NOT NULL,
    failed     INTEGER NOT NULL,
    began_at   INTEGER NOT NULL,
    -- When the next attempt is due, or began.
    next_at    INTEGER NOT NULL,
    -- Only a node that is never cut short records that an attempt has begun, and its last error.
    is_running INTEGER NOT NULL,
    encoding   TEXT,
    own_error  TEXT,
    error      TEXT,
    PRIMARY KEY (run, scope, node, label)
) STRICT;

CREATE TABLE stored_collections (
    run      INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    scope    TEXT NOT NULL,
    node     TEXT NOT NULL,
    count    INTEGER NOT NULL,
    digest   BLOB NOT NULL,
    names    TEXT NOT NULL,
    PRIMARY KEY (run, scope, node)
) STRICT;

CREATE TABLE stored_rosters (
    run      INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    path     TEXT NOT NULL,
    digests  BLOB NOT NULL,
    PRIMARY KEY (run, path)
) STRICT;

CREATE TABLE stored_marks (
    run      INTEGER NOT NULL,
    scope    TEXT NOT NULL,
    node     TEXT NOT NULL,
    label    TEXT NOT NULL,
    mark     TEXT NOT NULL,
    checksum INTEGER NOT NULL,
    number   INTEGER NOT NULL,
    PRIMARY KEY (run, scope, node, label, mark)
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_generations (
    run      INTEGER NOT NULL,
    path     TEXT NOT NULL,
    checksum INTEGER NOT NULL,
    number   INTEGER NOT NULL,
    is_spent INTEGER NOT NULL,
    stands   INTEGER NOT NULL,
    PRIMARY KEY (run, path)
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_signals (
    run        INTEGER NOT NULL,
    checksum   INTEGER NOT NULL,
    scope      TEXT NOT NULL,
    node       TEXT NOT NULL,
    race       TEXT NOT NULL,
    -- `open`, `taken` or `closed`.
    state      TEXT NOT NULL,
    -- Since when the run waits, if it has begun to, and until when.
    awaited_at INTEGER,
    until      INTEGER,
    sent_at    INTEGER,
    encoding   TEXT,
    value      TEXT,
    PRIMARY KEY (run, scope, node)
) STRICT;

CREATE TABLE stored_cursors (
    run      INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    scope    TEXT NOT NULL,
    node     TEXT NOT NULL,
    encoding TEXT NOT NULL,
    value    TEXT NOT NULL,
    PRIMARY KEY (run, scope, node)
) STRICT;

-- Values from senders that lack their types. A row lasts for seconds, and is no record of its run.
CREATE TABLE stored_offers (
    token      TEXT PRIMARY KEY,
    run        INTEGER NOT NULL,
    path       TEXT NOT NULL,
    sent_at    INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    -- NULL until someone who has the type has judged the value.
    verdict    TEXT,
    message    TEXT,
    value      TEXT NOT NULL
) STRICT;

-- The tables from here on are the archive, which only people read. They are no part of the tally.

-- The calls that are over. One that has ended its run is told by the run's row, until a rerun.
CREATE TABLE stored_calls (
    run      INTEGER NOT NULL,
    number   INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    began_at INTEGER NOT NULL,
    ended_at INTEGER NOT NULL,
    ending   TEXT NOT NULL,
    message  TEXT,
    PRIMARY KEY (run, number)
) STRICT, WITHOUT ROWID;

CREATE TABLE stored_reruns (
    run        INTEGER NOT NULL,
    sequence   INTEGER NOT NULL,
    checksum   INTEGER NOT NULL,
    at         INTEGER NOT NULL,
    after_call INTEGER NOT NULL,
    -- NULL for `rerun_failed`.
    node       TEXT,
    PRIMARY KEY (run, sequence)
) STRICT, WITHOUT ROWID;

-- The attempts that no outcome tells of. `sequence` counts on with that of the outcomes.
CREATE TABLE stored_attempts (
    run      INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    scope    TEXT NOT NULL,
    node     TEXT NOT NULL,
    label    TEXT NOT NULL,
    sequence INTEGER NOT NULL,
    attempt  INTEGER NOT NULL,
    began_at INTEGER,
    -- Both are NULL if the attempt was interrupted.
    ended_at INTEGER,
    outcome  TEXT,
    -- What came next, and so why the attempt is here.
    sequel   TEXT NOT NULL,
    error    TEXT,
    PRIMARY KEY (run, scope, node, label, sequence)
) STRICT;

-- The slowest items or rounds of a node, apart from its first ones. `took` is in microseconds.
CREATE TABLE stored_slowest (
    run      INTEGER NOT NULL,
    scope    TEXT NOT NULL,
    node     TEXT NOT NULL,
    label    TEXT NOT NULL,
    checksum INTEGER NOT NULL,
    took     INTEGER NOT NULL,
    PRIMARY KEY (run, scope, node, label)
) STRICT, WITHOUT ROWID;
