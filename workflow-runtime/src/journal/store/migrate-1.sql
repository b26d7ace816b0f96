-- From format 1 to format 2.

ALTER TABLE runs ADD COLUMN counts_from INTEGER;
ALTER TABLE scopes ADD COLUMN counts_from INTEGER;
ALTER TABLE inputs ADD COLUMN encoding TEXT NOT NULL DEFAULT 'canonical';

ALTER TABLE outcomes RENAME TO outcomes_1;
CREATE TABLE outcomes (
    sequence  INTEGER PRIMARY KEY,
    run       INTEGER NOT NULL,
    scope     TEXT NOT NULL,
    node      TEXT NOT NULL,
    item      INTEGER NOT NULL,
    label     TEXT NOT NULL,
    outcome   TEXT NOT NULL,
    message   TEXT,
    encoding  TEXT NOT NULL,
    value     TEXT NOT NULL,
    own_error TEXT,
    UNIQUE (run, scope, node, label)
) STRICT;
INSERT INTO outcomes
SELECT sequence, run, scope, node, item, iif(item < 0, '', '[' || item || ']'), outcome, message,
       'ron', value, NULL
FROM outcomes_1;
DROP TABLE outcomes_1;

CREATE TABLE retries (
    run      INTEGER NOT NULL,
    scope    TEXT NOT NULL,
    node     TEXT NOT NULL,
    label    TEXT NOT NULL,
    failed   INTEGER NOT NULL,
    began_at INTEGER NOT NULL,
    next_at  INTEGER NOT NULL,
    message  TEXT,
    PRIMARY KEY (run, scope, node, label)
) STRICT;

CREATE TABLE collections (
    run    INTEGER NOT NULL,
    scope  TEXT NOT NULL,
    node   TEXT NOT NULL,
    count  INTEGER NOT NULL,
    digest BLOB NOT NULL,
    names  TEXT NOT NULL,
    PRIMARY KEY (run, scope, node)
) STRICT;

CREATE TABLE rosters (
    run     INTEGER NOT NULL,
    path    TEXT NOT NULL,
    digests BLOB NOT NULL,
    PRIMARY KEY (run, path)
) STRICT;
