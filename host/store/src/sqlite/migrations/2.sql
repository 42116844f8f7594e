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
    listed     TEXT NOT NULL
) STRICT;

CREATE INDEX approvals_by_thread ON approvals (owner, thread);
CREATE INDEX approvals_waiting ON approvals (number, approvers, owner, requesters, expires_at) WHERE is_waiting;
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
    PRIMARY KEY (owner, id)
) STRICT;
