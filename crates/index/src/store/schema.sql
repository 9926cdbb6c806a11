-- knowledge.db is derived from the corpus. A change to the analyser or the chunker needs a new FORMAT in database.rs.

-- One row. `generation` names the in-memory catalog that matches a reader's view.
CREATE TABLE edition (format TEXT NOT NULL, generation INTEGER NOT NULL) STRICT;

-- What the catalog loads at start. A document's chunks have consecutive ids, from its own.
CREATE TABLE documents (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    stamp INTEGER NOT NULL,
    hash INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    title TEXT NOT NULL,
    tags TEXT NOT NULL,     -- one a line
    languages INTEGER NOT NULL,
    problem TEXT,
    has_own_title INTEGER NOT NULL, -- rather than its file's name
    file INTEGER NOT NULL,  -- by which it is known after a rename
    chunks BLOB NOT NULL,   -- for each chunk, its length in words (2 bytes), its date (2) and its text's hash (8)
    standing TEXT NOT NULL, -- JSON: its date, who wrote it, its place among versions
    counted_chunks INTEGER  -- how many count in `words`, when it has too many different ones
) STRICT;

-- Apart from `documents`, so that starting reads little.
CREATE TABLE details (
    id INTEGER PRIMARY KEY,
    metadata TEXT NOT NULL, -- JSON: aliases, properties, links
    converted TEXT          -- the Markdown of a converted file, but for a mailbox
) STRICT;

CREATE TABLE chunks (
    id INTEGER PRIMARY KEY,
    context TEXT NOT NULL,  -- JSON: its headings, and the head of its table
    first_line INTEGER NOT NULL,
    last_line INTEGER NOT NULL,
    text TEXT NOT NULL
) STRICT;

-- Terms come analysed. A row is deleted by giving its terms again, so no tombstones build up.
CREATE VIRTUAL TABLE chunks_fts USING fts5(body, heading, name, labels, content='', columnsize=0, tokenize='terms');
-- A small hash table stays in the processor's cache. The sync thread merges its segments once a commit is done.
INSERT INTO chunks_fts (chunks_fts, rank)
VALUES ('hashsize', 5242880), ('automerge', 0), ('usermerge', 2), ('crisismerge', 160);

-- The vocabulary. With language 0, `key` is the folded term; otherwise its stem in that language, where that differs.
CREATE TABLE words (
    key TEXT NOT NULL,
    language INTEGER NOT NULL,
    term TEXT NOT NULL,
    chunks INTEGER NOT NULL,
    PRIMARY KEY (key, language, term)
) STRICT, WITHOUT ROWID;
