-- state.db, from format 1 to format 2.

-- When a person's password, and their role or folders, were last set, in milliseconds; 0 if that is not known.
-- A restore compares these to keep what is later than the backup.
ALTER TABLE users ADD COLUMN password_changed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE users ADD COLUMN access_changed INTEGER NOT NULL DEFAULT 0;

-- `keys.folders` is left alone. Format 1 copied a person's limit into their keys, but such a copy cannot be told from a
-- limit that was chosen, and dropping one of those would widen the key.

-- Further folders that a limited key may only read.
ALTER TABLE keys ADD COLUMN read_folders TEXT;

-- Links that have not been used yet, each with the key that it will give. Each person has their own names.
ALTER TABLE pairings RENAME TO pairings_of_format_1;
CREATE TABLE pairings (
    name TEXT NOT NULL,
    hash BLOB NOT NULL UNIQUE,  -- SHA-256 of the link's token
    user INTEGER NOT NULL REFERENCES users ON DELETE CASCADE,
    scope TEXT NOT NULL,
    folders TEXT,
    lifetime INTEGER,           -- of the key, from the moment the link is used
    expires INTEGER NOT NULL,   -- of the link
    read_folders TEXT,
    PRIMARY KEY (user, name)
) STRICT;
INSERT INTO pairings SELECT name, hash, user, scope, folders, lifetime, expires, NULL FROM pairings_of_format_1;
DROP TABLE pairings_of_format_1;

-- Revisions are numbered within their note, and stored as differences.
ALTER TABLE revisions RENAME TO whole_revisions;
DROP INDEX revisions_by_path;
CREATE TABLE revisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT, -- never shown: its gaps would count the writes that a caller may not see
    path TEXT NOT NULL,
    number INTEGER NOT NULL,    -- among those of its path
    displaced INTEGER NOT NULL, -- retention counts from here: when these bytes were last known to be on disk
    time INTEGER NOT NULL,
    action TEXT NOT NULL,
    author TEXT,                -- a key's name or an email; NULL for what was found on disk
    key INTEGER,                -- the key whose write made it, and to whose history it counts
    other_path TEXT,            -- the other end of a move
    mode INTEGER,               -- of a file that was deleted or moved away
    is_first INTEGER NOT NULL,  -- of its note at this path, where other notes may have stood before
    version TEXT NOT NULL,
    delta BLOB NOT NULL         -- its bytes, given those of the path's next revision; the newest is whole
) STRICT;
CREATE UNIQUE INDEX revisions_by_path ON revisions (path, number);
INSERT INTO revisions (id, path, number, displaced, time, action, author, other_path, is_first, version, delta)
SELECT id, path, number, displaced, time, action, author, other_path, action IN ('created', 'moved here'), version,
       delta((SELECT bytes FROM contents WHERE version = own.version), (SELECT bytes FROM contents WHERE version = next))
FROM (SELECT *, row_number() OVER note AS number, lead(version) OVER note AS next FROM whole_revisions
      WINDOW note AS (PARTITION BY path ORDER BY id)) AS own;

-- Who has had a hand in a text. It goes by the bytes, so it follows a note through moves and outlasts its revisions. A text
-- with no row was saved in the folder, by the owner.
CREATE TABLE writers (
    content INTEGER NOT NULL,   -- the hash that the index has of its file; for a copy, a hash of that and its path
    user INTEGER NOT NULL,
    key INTEGER NOT NULL,       -- 0 for the person, on the pages
    is_last INTEGER NOT NULL,
    PRIMARY KEY (content, user, key)
) STRICT, WITHOUT ROWID;
-- Format 1 knew only the author's name, so each key of that name counts, and one that is gone as nobody's.
INSERT OR IGNORE INTO writers
SELECT content_hash(bytes), coalesce(keys.user, users.id, 0), coalesce(keys.id, 0), own.id = latest.id
FROM whole_revisions AS latest JOIN contents USING (version)
JOIN whole_revisions AS own ON own.path = latest.path AND own.author NOTNULL
    AND own.id > coalesce((SELECT max(id) FROM whole_revisions WHERE path = latest.path AND author ISNULL), 0)
LEFT JOIN keys ON keys.name = own.author AND keys.created <= own.time
LEFT JOIN users ON users.email = own.author
WHERE latest.id IN (SELECT max(id) FROM whole_revisions GROUP BY path)
ORDER BY own.id DESC;
DROP TABLE whole_revisions;
DROP TABLE contents;

-- How much room each key's revisions take. A row counts for 1,000 bytes besides its delta.
CREATE TABLE history_sizes (key INTEGER PRIMARY KEY, bytes INTEGER NOT NULL) STRICT;
CREATE TRIGGER revision_added AFTER INSERT ON revisions WHEN new.key NOTNULL BEGIN
    INSERT INTO history_sizes VALUES (new.key, length(new.delta) + 1000)
    ON CONFLICT DO UPDATE SET bytes = bytes + excluded.bytes;
END;
CREATE TRIGGER revision_changed AFTER UPDATE OF delta ON revisions BEGIN
    UPDATE history_sizes SET bytes = bytes + length(new.delta) - length(old.delta) WHERE key = old.key;
END;
CREATE TRIGGER revision_dropped AFTER DELETE ON revisions BEGIN
    UPDATE history_sizes SET bytes = bytes - length(old.delta) - 1000 WHERE key = old.key;
END;

-- Where documents and folders went, whoever moved them. Ignore rules and `forget` follow these.
CREATE TABLE moves (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    time INTEGER NOT NULL,
    last_revision INTEGER NOT NULL, -- the revisions of `source` up to this id are of what moved
    -- 'document'; 'folder', renamed whole, whose documents each have a row too; or 'emptying', a folder that lost its last
    -- document and is both `source` and `target`
    kind TEXT NOT NULL
) STRICT;
CREATE INDEX moves_by_source ON moves (source);
CREATE INDEX moves_by_target ON moves (target);
-- A move is two revisions in a row, and `last_revision` is the second.
INSERT INTO moves (source, target, time, last_revision, kind)
SELECT path, other_path, time, id + 1, 'document' FROM revisions WHERE action = 'moved away' AND other_path NOTNULL ORDER BY id;
CREATE INDEX todos_by_note ON todos (note) WHERE note NOTNULL;

-- The conversations that have had a note. The row outlasts the note, so that one which was deleted does not come back.
CREATE TABLE conversations (
    id BLOB PRIMARY KEY,        -- a hash of its folder and its id, so that nothing here names a client
    file_name TEXT NOT NULL     -- a date and a few digits
) STRICT, WITHOUT ROWID;
-- Each message is kept once, whichever copy of a conversation brings it.
CREATE TABLE kept_messages (id BLOB PRIMARY KEY) STRICT, WITHOUT ROWID; -- a hash of its person and its id

-- The titles and descriptions that a change displaced. They last as long as their todo.
CREATE TABLE earlier_texts (
    todo TEXT NOT NULL REFERENCES todos ON DELETE CASCADE,
    time INTEGER NOT NULL,      -- when it was displaced
    text TEXT NOT NULL
) STRICT;
CREATE INDEX earlier_texts_by_todo ON earlier_texts (todo);
