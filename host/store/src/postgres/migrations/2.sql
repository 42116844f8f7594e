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
    -- No person stands behind its run, so an admin may decide it.
    is_unattended boolean NOT NULL DEFAULT false,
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
    untrusted  boolean NOT NULL DEFAULT false,  -- its thread had read something untrusted
    PRIMARY KEY (app, owner, id)
);

-- The runs that a schedule, a webhook or a reminder started.
CREATE TABLE terret.firings (
    number    bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    app       text NOT NULL,
    run       text NOT NULL,
    source    text NOT NULL,  -- such as schedule:digest
    described text NOT NULL,  -- its trigger, as JSON
    UNIQUE (app, run),
    FOREIGN KEY (app, run) REFERENCES terret.runs (app, id) ON DELETE CASCADE
);

CREATE INDEX ON terret.firings (app, source, number);

-- How far each schedule has got. Nothing that was due by `settled_until` is left to fire.
CREATE TABLE terret.schedules (
    app           text NOT NULL,
    name          text NOT NULL,
    timing        text NOT NULL,
    settled_until bigint NOT NULL,
    PRIMARY KEY (app, name)
);

CREATE TABLE terret.reminders (
    app    text NOT NULL,
    id     text NOT NULL,
    owner  text NOT NULL,
    thread text NOT NULL,
    run    text NOT NULL,  -- the one that set it
    due_at bigint NOT NULL,
    prompt text NOT NULL,
    untrusted boolean NOT NULL,
    PRIMARY KEY (app, id),
    FOREIGN KEY (app, owner, thread) REFERENCES terret.threads ON DELETE CASCADE
);

CREATE INDEX ON terret.reminders (app, owner, thread);
CREATE INDEX ON terret.reminders (app, due_at);

-- The lock makes a user's calls take turns, so that two cannot both take the last place.
CREATE FUNCTION terret.add_reminder(
    _app text, _id text, _owner text, _thread text, _run text, _due_at bigint, _prompt text, _untrusted boolean,
    _most bigint
) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext(_app), hashtext(_owner));
    INSERT INTO terret.reminders SELECT _app, _id, _owner, _thread, _run, _due_at, _prompt, _untrusted
    WHERE (SELECT count(*) FROM terret.reminders WHERE (app, owner) = (_app, _owner)) < _most
    ON CONFLICT DO NOTHING;
END
$$;

-- Notifications that have not been delivered. Each tells of the record `seq` of its run.
CREATE TABLE terret.outbox (
    app             text NOT NULL,
    id              text NOT NULL,
    target          text NOT NULL,
    run             text NOT NULL,
    seq             bigint NOT NULL,
    queued_at       bigint NOT NULL,
    attempts        bigint NOT NULL DEFAULT 0,
    next_attempt_at bigint,  -- null once it has failed for good
    error           text,
    PRIMARY KEY (app, id),
    FOREIGN KEY (app, run) REFERENCES terret.runs (app, id) ON DELETE CASCADE
);

CREATE INDEX ON terret.outbox (app, run);
CREATE INDEX ON terret.outbox (app, next_attempt_at) WHERE next_attempt_at IS NOT NULL;

-- Null unless its user has given it one.
ALTER TABLE terret.threads ADD COLUMN title text;
