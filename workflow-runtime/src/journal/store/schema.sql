-- Format 1. docs/journal.md describes it; a change needs a new format and a migration.

CREATE TABLE runs (
    run        INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,
    workflow   TEXT NOT NULL,
    version    INTEGER NOT NULL,
    state      TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    resumed_at INTEGER,
    ended_at   INTEGER,
    ending     TEXT,
    nonce      TEXT NOT NULL,
    graph      TEXT NOT NULL
) STRICT;

CREATE TABLE inputs (
    run   INTEGER NOT NULL,
    name  TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (run, name)
) STRICT;

CREATE TABLE scopes (
    run   INTEGER NOT NULL,
    scope TEXT NOT NULL,
    stop  TEXT,
    PRIMARY KEY (run, scope)
) STRICT, WITHOUT ROWID;

CREATE TABLE outcomes (
    sequence INTEGER PRIMARY KEY,
    run      INTEGER NOT NULL,
    scope    TEXT NOT NULL,
    node     TEXT NOT NULL,
    item     INTEGER NOT NULL,
    outcome  TEXT NOT NULL,
    message  TEXT,
    value    TEXT NOT NULL,
    UNIQUE (run, scope, node, item)
) STRICT;
