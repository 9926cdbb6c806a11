-- state.db, from format 1 to format 2.

-- When a person's password, and their role or folders, were last set, in milliseconds; 0 if that is not known.
-- A restore compares these to keep what is later than the backup.
ALTER TABLE users ADD COLUMN password_changed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE users ADD COLUMN access_changed INTEGER NOT NULL DEFAULT 0;

-- `keys.folders` is left alone. Format 1 copied a person's limit into their keys, but such a copy cannot be told from a
-- limit that was chosen, and dropping one of those would widen the key.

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
    PRIMARY KEY (user, name)
) STRICT;
INSERT INTO pairings SELECT name, hash, user, scope, folders, lifetime, expires FROM pairings_of_format_1;
DROP TABLE pairings_of_format_1;
