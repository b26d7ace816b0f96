-- What docs/journal.md promises to readers. A later format may add columns, and keeps these.

CREATE VIEW runs AS
SELECT run, id, workflow, version, state, started_at, resumed_at, ended_at, nonce, panic
FROM stored_runs;

CREATE VIEW inputs AS
SELECT run, name, value, encoding
FROM stored_inputs;

CREATE VIEW outcomes AS
SELECT sequence, run, scope, node, item, outcome, message, value, encoding,
       scope || node || label AS path
FROM stored_outcomes;
