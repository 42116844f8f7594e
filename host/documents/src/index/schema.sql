CREATE TABLE IF NOT EXISTS files (
    number     INTEGER PRIMARY KEY,
    collection TEXT NOT NULL,
    path       TEXT NOT NULL,
    stamp      TEXT,
    digest     BLOB,
    is_read    INTEGER NOT NULL,
    problem    TEXT,  -- why it gave no text, or what of it was left out
    UNIQUE (collection, path)
);

CREATE TABLE IF NOT EXISTS pages (file INTEGER NOT NULL, page INTEGER, text TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS pages_by_file ON pages (file);

-- A number is never used again, so a vector that comes late cannot be given to another passage.
CREATE TABLE IF NOT EXISTS passages (
    number      INTEGER PRIMARY KEY AUTOINCREMENT,
    file        INTEGER NOT NULL,
    digest      BLOB NOT NULL,  -- of `context` and `text`
    is_embedded INTEGER NOT NULL DEFAULT 0,
    page        INTEGER,
    heading     TEXT,
    context     TEXT NOT NULL,
    text        TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS passages_by_file ON passages (file, digest);
CREATE INDEX IF NOT EXISTS passages_to_embed ON passages (number) WHERE NOT is_embedded;

CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (
    text, collection,
    content = '', contentless_delete = 1,
    tokenize = "porter unicode61 remove_diacritics 0 categories 'L* N* M*'"
);

-- By content, so that a file which is renamed or partly changed keeps its vectors.
CREATE TABLE IF NOT EXISTS vectors (digest BLOB NOT NULL UNIQUE, vector BLOB NOT NULL);

-- The one that made `vectors`. While there is one, so is the table `signs`.
CREATE TABLE IF NOT EXISTS embedder (identity TEXT NOT NULL, dimensions INTEGER NOT NULL);
