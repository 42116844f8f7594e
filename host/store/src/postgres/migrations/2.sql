-- Records have a version 2, and a checkpoint holds only what has changed since an earlier one. A Terret of the first
-- format could read neither, so the number of the format keeps it out.

-- What listings need of each approval. The journal holds the facts, and a row is written with the record that changes it.
CREATE TABLE terret.approvals (
    number     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    app        text NOT NULL,
    key        text NOT NULL,
    owner      text NOT NULL,
    thread     text,  -- null for a decision that outlasts its thread
    is_waiting boolean NOT NULL,
    approvers  text NOT NULL,
    requesters text NOT NULL,
    expires_at bigint,
    decided_at bigint,
    listed     text NOT NULL,
    UNIQUE (app, key),
    FOREIGN KEY (app, owner, thread) REFERENCES terret.threads ON DELETE CASCADE
);

CREATE INDEX ON terret.approvals (app, owner, thread);
CREATE INDEX ON terret.approvals (app, number) WHERE is_waiting;
CREATE INDEX ON terret.approvals (app, approvers) WHERE is_waiting;
CREATE INDEX ON terret.approvals (app, expires_at) WHERE is_waiting AND expires_at IS NOT NULL;

-- Only a fold of its journal can give an older run its rows. The first listing does that.
ALTER TABLE terret.runs ADD COLUMN is_unlisted boolean NOT NULL DEFAULT false;
UPDATE terret.runs SET is_unlisted = true WHERE number IN (SELECT run FROM terret.records WHERE body LIKE '%{"asked":%');
CREATE INDEX ON terret.runs (app, number) WHERE is_unlisted;

-- What is remembered of each user. `vector` is by `embedder`, and is computed again when that changes.
CREATE TABLE terret.facts (
    app        text NOT NULL,
    owner      text NOT NULL,
    id         text NOT NULL,
    fact       text NOT NULL,
    created_at bigint NOT NULL,
    embedder   text,
    vector     bytea,
    PRIMARY KEY (app, owner, id)
);
