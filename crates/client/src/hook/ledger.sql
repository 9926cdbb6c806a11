-- What the hook remembers between events.

CREATE TABLE IF NOT EXISTS conversations (
    id TEXT PRIMARY KEY,
    folder TEXT NOT NULL,               -- where Claude Code was started
    project TEXT,
    transcript TEXT,
    briefing INTEGER NOT NULL DEFAULT 0,
    read_to INTEGER,                    -- in bytes of the transcript
    had_no_key INTEGER NOT NULL,        -- at its last event
    is_left_out INTEGER NOT NULL DEFAULT 0,
    first_message TEXT,                 -- of one that is left out, by which its forks are known
    is_open INTEGER NOT NULL DEFAULT 1, -- its transcript may grow, or the server may not have all that it should
    last_event INTEGER NOT NULL,        -- in milliseconds since 1970
    problem TEXT                        -- why its messages could not be sent
) STRICT;
CREATE INDEX IF NOT EXISTS conversations_by_event ON conversations (is_open, last_event);

CREATE TABLE IF NOT EXISTS shown (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    path TEXT NOT NULL,
    PRIMARY KEY (conversation, path)
) STRICT, WITHOUT ROWID;

-- Masked messages that the server has not confirmed. They wait here, since Claude Code deletes its transcripts.
CREATE TABLE IF NOT EXISTS outbox (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    message TEXT                        -- JSON; NULL asks the server to delete the conversation
) STRICT;
CREATE INDEX IF NOT EXISTS outbox_by_conversation ON outbox (conversation);

-- The servers that are left alone, until a time in seconds.
CREATE TABLE IF NOT EXISTS pauses (url TEXT PRIMARY KEY, until INTEGER NOT NULL) STRICT;

PRAGMA user_version = 1;
