-- converted.db is derived from the corpus, and outlasts a rebuild of knowledge.db: OCR takes seconds a page.

-- A file, or a message of a mailbox, as its converter gave it.
CREATE TABLE IF NOT EXISTS conversions (
    key BLOB PRIMARY KEY,   -- SHA-256 of the converter's version, the extension and the bytes
    facts TEXT NOT NULL,    -- JSON: title, date, scans, problem
    markdown TEXT NOT NULL
) STRICT;

-- What OCR gave for one scan of a conversion.
CREATE TABLE IF NOT EXISTS scans (
    key BLOB NOT NULL,
    number INTEGER NOT NULL,
    facts TEXT NOT NULL,
    markdown TEXT NOT NULL,
    PRIMARY KEY (key, number)
) STRICT;

-- Which document holds which conversion. One that no document holds is dropped.
CREATE TABLE IF NOT EXISTS uses (
    path TEXT NOT NULL,
    key BLOB NOT NULL,
    reading INTEGER NOT NULL, -- tells the last reading of that document from the earlier ones
    absent_since INTEGER,     -- seconds since 1970
    PRIMARY KEY (path, key)
) STRICT, WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS uses_by_key ON uses (key);

CREATE TRIGGER IF NOT EXISTS drop_unused AFTER DELETE ON uses WHEN NOT EXISTS (SELECT 1 FROM uses WHERE key = old.key)
BEGIN
    DELETE FROM conversions WHERE key = old.key;
    DELETE FROM scans WHERE key = old.key;
END;
