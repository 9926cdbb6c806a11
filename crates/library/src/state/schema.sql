-- state.db, version 1. Times are seconds since 1970; `folders` is a JSON list, or NULL for the whole corpus.

CREATE TABLE users (
    -- Never reused, so that nothing of a removed user passes to a new one.
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    email TEXT UNIQUE,      -- NULL for the owner until they are invited
    password_hash TEXT,
    admin INTEGER NOT NULL DEFAULT 0,
    folders TEXT
) STRICT;
INSERT INTO users (id, admin) VALUES (1, 1);

CREATE TABLE keys (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    hash BLOB NOT NULL UNIQUE,  -- SHA-256: a key is 256 random bits, so a slow hash would add nothing
    user INTEGER REFERENCES users ON DELETE SET NULL,
    scope TEXT NOT NULL CHECK (scope IN ('read', 'write', 'admin')),
    folders TEXT,
    created INTEGER NOT NULL,
    expires INTEGER,
    last_used INTEGER,
    replacing INTEGER NOT NULL DEFAULT 0, -- its first use will revoke its user's older keys of the same name
    revoked INTEGER             -- the row stays, so that restoring a backup cannot bring the key back
) STRICT;

-- Many revisions share their bytes.
CREATE TABLE contents (
    version TEXT PRIMARY KEY,
    bytes BLOB NOT NULL
) STRICT;

CREATE TABLE revisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path TEXT NOT NULL,
    displaced INTEGER NOT NULL, -- retention counts from here: when these bytes were last known to be on disk
    time INTEGER NOT NULL,
    action TEXT NOT NULL,
    author TEXT,                -- a key's name or an email; NULL for what was found on disk
    other_path TEXT,            -- the other end of a move
    version TEXT NOT NULL REFERENCES contents
) STRICT;
CREATE INDEX revisions_by_path ON revisions (path, id);
CREATE INDEX revisions_by_version ON revisions (version);

CREATE TABLE activity (
    id INTEGER PRIMARY KEY,
    time INTEGER NOT NULL,
    user INTEGER NOT NULL,
    author TEXT NOT NULL,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,      -- the query, or the path
    paths TEXT NOT NULL,        -- JSON: what was returned or changed
    folders TEXT                -- the caller's limit, by which `forget` finds a client's searches
) STRICT;

CREATE TABLE sessions (
    hash BLOB PRIMARY KEY,      -- SHA-256 of the cookie
    user INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    expires INTEGER NOT NULL
) STRICT;

CREATE TABLE invitations (
    user INTEGER PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    hash BLOB NOT NULL UNIQUE,  -- SHA-256 of the link's token
    expires INTEGER NOT NULL
) STRICT;

CREATE TABLE todos (
    id TEXT PRIMARY KEY,        -- random, so that it tells nothing of other people's todos
    user INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    key INTEGER,                -- the key that created it: all that a folder-limited key goes by
    status INTEGER NOT NULL CHECK (status BETWEEN 0 AND 2),     -- todo, in progress, done
    position INTEGER NOT NULL,  -- with gaps, so that a move changes one row
    priority INTEGER NOT NULL CHECK (priority BETWEEN 0 AND 2), -- low, medium, high
    deleted INTEGER,            -- the row stays for a while, to be brought back
    created INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    due TEXT,
    note TEXT,
    title TEXT NOT NULL,
    folded TEXT NOT NULL,       -- title and description without case or accents
    description TEXT
) STRICT;
CREATE INDEX todos_in_order ON todos (user, status, position, deleted, priority, key);
CREATE INDEX todos_deleted ON todos (deleted) WHERE deleted NOTNULL;

-- Links that have not been used yet, each with the key that it will give.
CREATE TABLE pairings (
    name TEXT PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,  -- SHA-256 of the link's token
    user INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    scope TEXT NOT NULL,
    folders TEXT,
    lifetime INTEGER,           -- of the key, from the moment the link is used
    expires INTEGER NOT NULL    -- of the link
) STRICT;
