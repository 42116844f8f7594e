-- A file belongs to one app, so no key here names the app, and it can be moved or renamed.

CREATE TABLE threads (
    owner      TEXT NOT NULL,
    id         TEXT NOT NULL,
    epoch      INTEGER NOT NULL,
    holder     TEXT,  -- the process that has claimed it; see locks.rs
    latest_run TEXT,
    checkpoint TEXT,  -- a hash in blobs
    PRIMARY KEY (owner, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE runs (
    number           INTEGER PRIMARY KEY,
    id               TEXT NOT NULL UNIQUE,
    owner            TEXT NOT NULL,
    thread           TEXT NOT NULL,
    status           TEXT NOT NULL,
    direct           INTEGER NOT NULL,
    input            TEXT NOT NULL,
    started_at       INTEGER NOT NULL,
    cancel_requested INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE INDEX runs_by_thread ON runs (owner, thread);
CREATE INDEX runs_by_owner ON runs (owner);
CREATE INDEX runs_in_progress ON runs (cancel_requested) WHERE status = 'running';

-- With one integer as its key it needs no index, so most appends write a single page.
CREATE TABLE records (
    place INTEGER PRIMARY KEY,  -- (its run's number << 32) + its sequence number
    body  TEXT NOT NULL
) STRICT;

-- Each thread has its own copy, so that deleting a thread leaves nothing of it behind.
CREATE TABLE blobs (
    owner  TEXT NOT NULL,
    thread TEXT NOT NULL,
    hash   TEXT NOT NULL,
    json   TEXT NOT NULL,
    PRIMARY KEY (owner, thread, hash)
) STRICT;

CREATE INDEX blobs_by_hash ON blobs (hash);

CREATE TABLE plugin_state (
    plugin TEXT NOT NULL,
    scope  TEXT NOT NULL,  -- JSON: [owner, thread], each null where the scope is wider
    key    TEXT NOT NULL,
    value  TEXT NOT NULL,
    PRIMARY KEY (scope, plugin, key)
) STRICT;
