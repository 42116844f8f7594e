-- Records have a version 2, and a checkpoint holds only what has changed since an earlier one. A Terret of the first
-- format could read neither, so the number of the format keeps it out.

-- What listings need of each approval. The journal holds the facts, and a row is written with the record that changes it.
CREATE TABLE approvals (
    number     INTEGER PRIMARY KEY,
    key        TEXT NOT NULL UNIQUE,
    owner      TEXT NOT NULL,
    thread     TEXT,  -- null for a decision that outlasts its thread
    is_waiting INTEGER NOT NULL,
    approvers  TEXT NOT NULL,
    requesters TEXT NOT NULL,
    expires_at INTEGER,
    decided_at INTEGER,
    listed     TEXT NOT NULL,
    -- No person stands behind its run, so an admin may decide it.
    is_unattended INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE INDEX approvals_by_thread ON approvals (owner, thread);
CREATE INDEX approvals_waiting ON approvals (number, approvers, owner, requesters, expires_at, is_unattended)
    WHERE is_waiting;
CREATE INDEX approvals_by_approvers ON approvals (approvers) WHERE is_waiting;
CREATE INDEX approvals_expiring ON approvals (expires_at) WHERE is_waiting AND expires_at IS NOT NULL;

-- Only a fold of its journal can give an older run its rows. The first listing does that.
ALTER TABLE runs ADD COLUMN is_unlisted INTEGER NOT NULL DEFAULT 0;
UPDATE runs SET is_unlisted = 1 WHERE number IN (SELECT place >> 32 FROM records WHERE instr(body, '{"asked":'));
CREATE INDEX runs_unlisted ON runs (number) WHERE is_unlisted;

-- What is remembered of each user. `vector` is by `embedder`, and is computed again when that changes.
CREATE TABLE facts (
    owner      TEXT NOT NULL,
    id         TEXT NOT NULL,
    fact       TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    embedder   TEXT,
    vector     BLOB,
    untrusted  INTEGER NOT NULL DEFAULT 0,  -- its thread had read something untrusted
    PRIMARY KEY (owner, id)
) STRICT;

-- The runs that a schedule, a webhook or a reminder started.
CREATE TABLE firings (
    number    INTEGER PRIMARY KEY,
    run       TEXT NOT NULL UNIQUE,
    source    TEXT NOT NULL,  -- such as schedule:digest
    described TEXT NOT NULL   -- its trigger, as JSON
) STRICT;

CREATE INDEX firings_by_source ON firings (source);

-- How far each schedule has got. Nothing that was due by `settled_until` is left to fire.
CREATE TABLE schedules (
    name          TEXT PRIMARY KEY,
    timing        TEXT NOT NULL,
    settled_until INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE reminders (
    id     TEXT PRIMARY KEY,
    owner  TEXT NOT NULL,
    thread TEXT NOT NULL,
    run    TEXT NOT NULL,  -- the one that set it
    due_at INTEGER NOT NULL,
    prompt TEXT NOT NULL,
    untrusted INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE INDEX reminders_by_thread ON reminders (owner, thread);
CREATE INDEX reminders_by_time ON reminders (due_at);

-- Notifications that have not been delivered. Each tells of the record `seq` of its run.
CREATE TABLE outbox (
    id              TEXT PRIMARY KEY,
    target          TEXT NOT NULL,
    run             TEXT NOT NULL,
    seq             INTEGER NOT NULL,
    queued_at       INTEGER NOT NULL,
    attempts        INTEGER NOT NULL DEFAULT 0,
    next_attempt_at INTEGER,  -- null once it has failed for good
    error           TEXT
) STRICT;

CREATE INDEX outbox_by_run ON outbox (run);
CREATE INDEX outbox_due ON outbox (next_attempt_at) WHERE next_attempt_at IS NOT NULL;

-- Null unless its user has given it one.
ALTER TABLE threads ADD COLUMN title TEXT;
