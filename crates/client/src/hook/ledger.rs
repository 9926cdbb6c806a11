//! What the hook remembers between events, in a database that any number of hooks may use at once.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use foundation::hook::{Excerpt, Message};
use foundation::paths::DocPath;
use foundation::{clock, private_file};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Row, Transaction, TransactionBehavior};

use crate::{Laptop, project_root};

/// A hook is ended long before; a command may wait.
const WAIT_FOR_OTHERS: Duration = Duration::from_secs(5);
/// In seconds after its last event. Claude Code keeps a transcript for 30 days, unless it is told otherwise.
const REMEMBERED_FOR: i64 = 90 * 86_400;
/// In bytes.
const LONGEST_LOG: u64 = 256 << 10;
const COLUMNS: &str =
    "id, folder, project, transcript, briefing, read_to, had_no_key, is_left_out, last_event, problem";

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Briefing {
    #[default]
    NotDue = 0,
    Owed = 1,
    Given = 2,
}

#[derive(Clone, Default)]
pub struct Conversation {
    pub id: String,
    pub folder: PathBuf,
    pub project: Option<PathBuf>,
    pub transcript: Option<PathBuf>,
    pub briefing: Briefing,
    /// `None` until its transcript is first read.
    pub read_to: Option<u64>,
    /// At its last event.
    pub had_no_key: bool,
    pub is_left_out: bool,
    /// In milliseconds since 1970; `None` until it is saved.
    pub last_event: Option<i64>,
    pub problem: Option<String>,
}

impl Conversation {
    pub fn new(id: &str, folder: &Path) -> Self {
        Self { id: id.into(), folder: folder.into(), ..Self::default() }
    }

    fn read(row: &Row) -> rusqlite::Result<Self> {
        let path = |column| row.get::<_, Option<String>>(column).map(|path| path.map(PathBuf::from));
        let briefing: i64 = row.get("briefing")?;
        Ok(Self {
            id: row.get("id")?,
            folder: path("folder")?.unwrap_or_default(),
            project: path("project")?,
            transcript: path("transcript")?,
            briefing: [Briefing::Owed, Briefing::Given]
                .into_iter()
                .find(|own| *own as i64 == briefing)
                .unwrap_or_default(),
            read_to: row.get("read_to")?,
            had_no_key: row.get("had_no_key")?,
            is_left_out: row.get("is_left_out")?,
            last_event: row.get("last_event")?,
            problem: row.get("problem")?,
        })
    }

    /// That of its project or repository, or else of its folder. The home folder is no project.
    pub fn project_name(&self) -> String {
        let is_home = |folder: &PathBuf| Some(folder) == std::env::home_dir().as_ref();
        let mut folders = self.project.clone().into_iter().chain([project_root(&self.folder), self.folder.clone()]);
        let folder = folders.find(|folder| !is_home(folder)).unwrap_or_default();
        folder.file_name().unwrap_or_default().to_string_lossy().into()
    }
}

/// The first messages that wait for one conversation.
pub struct Batch {
    pub excerpt: Excerpt,
    last_number: i64,
}

fn log_of(file: &Path) -> PathBuf {
    file.with_extension("db-wal")
}

pub struct Ledger(Connection);

impl Ledger {
    pub fn file(laptop: &Laptop) -> PathBuf {
        laptop.folder.join(format!("hook{}.db", laptop.profile_suffix()))
    }

    pub fn open(laptop: &Laptop) -> Result<Self> {
        let file = Self::file(laptop);
        let open = || -> Result<Self> {
            private_file::touch(&file)?;
            let connection = Connection::open(&file)?;
            connection.busy_timeout(WAIT_FOR_OTHERS)?;
            // With these, most events never wait for the disk. A power cut loses the last commits, which are redone.
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
            connection
                .execute_batch("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")?;
            if connection.pragma_query_value(None, "user_version", |row| row.get::<_, i64>(0))? == 0 {
                connection.execute_batch("PRAGMA journal_mode = WAL")?;
                connection.execute_batch(&format!("BEGIN IMMEDIATE; {} COMMIT", include_str!("ledger.sql")))?;
            }
            Ok(Self(connection))
        };
        let opened = open().or_else(|error| {
            // What it held can be read from the transcripts again.
            let code = error.downcast_ref().and_then(rusqlite::Error::sqlite_error_code);
            ensure!(matches!(code, Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt)), error);
            std::fs::rename(&file, file.with_added_extension("damaged"))?;
            let _may_be_absent = std::fs::remove_file(log_of(&file));
            open()
        });
        opened.with_context(|| format!("cannot open {}", file.display()))
    }

    /// Each process reads the whole log anew, so it is kept short.
    pub fn shorten_log(&self) -> Result<()> {
        if log_of(self.0.path().unwrap_or_default().as_ref()).metadata().is_ok_and(|log| log.len() > LONGEST_LOG) {
            foundation::sqlite::empty_log(&self.0)?;
        }
        Ok(())
    }

    fn begin(&self) -> Result<Transaction<'_>> {
        Ok(Transaction::new_unchecked(&self.0, TransactionBehavior::Immediate)?)
    }

    pub fn find(&self, id: &str) -> Result<Option<Conversation>> {
        Ok(self
            .0
            .query_row(&format!("SELECT {COLUMNS} FROM conversations WHERE id = ?"), [id], Conversation::read)
            .optional()?)
    }

    fn list(&self, rest: &str) -> Result<Vec<Conversation>> {
        let mut statement = self.0.prepare(&format!("SELECT {COLUMNS} FROM conversations {rest}"))?;
        Ok(statement.query_map([], Conversation::read)?.collect::<Result<_, _>>()?)
    }

    /// The latest first, and those that failed last, so that they hold up no other.
    pub fn open_conversations(&self) -> Result<Vec<Conversation>> {
        self.list("WHERE is_open ORDER BY problem NOTNULL, last_event DESC")
    }

    /// The latest first.
    pub fn all_conversations(&self) -> Result<Vec<Conversation>> {
        self.list("ORDER BY last_event DESC")
    }

    /// Records an event, and where the conversation belongs.
    pub fn save(&self, conversation: &Conversation) -> Result<()> {
        let Conversation { id, folder, project, transcript, .. } = conversation;
        let [project, transcript] = [project, transcript].map(|path| path.as_deref().map(Path::to_string_lossy));
        self.0.execute(
            "INSERT INTO conversations (id, folder, project, transcript, last_event, had_no_key) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT DO UPDATE SET folder = ?2, project = coalesce(project, ?3), transcript = ?4, last_event = ?5,
                 had_no_key = ?6, is_open = 1, read_to = iif(transcript IS ?4, read_to, NULL)",
            (id, folder.to_string_lossy(), project, transcript, clock::precisely_now().as_millisecond(), conversation.had_no_key),
        )?;
        Ok(())
    }

    pub fn set_briefing(&self, id: &str, briefing: Briefing) -> Result<()> {
        Ok(self.0.execute("UPDATE conversations SET briefing = ? WHERE id = ?", (briefing as i64, id)).map(drop)?)
    }

    pub fn set_problem(&self, id: &str, problem: Option<&str>) -> Result<()> {
        let sql = "UPDATE conversations SET problem = ?1 WHERE id = ?2 AND problem IS NOT ?1";
        Ok(self.0.execute(sql, (problem, id)).map(drop)?)
    }

    /// Unless it has had an event since it was read.
    pub fn close(&self, conversation: &Conversation) -> Result<()> {
        let sql = "UPDATE conversations SET is_open = 0 WHERE id = ? AND last_event = ?";
        Ok(self.0.execute(sql, (&conversation.id, conversation.last_event)).map(drop)?)
    }

    /// One that is left out is remembered for ever.
    pub fn drop_old(&self) -> Result<()> {
        let sql = "DELETE FROM conversations WHERE last_event < ? AND NOT is_left_out
                   AND NOT EXISTS (SELECT 1 FROM outbox WHERE conversation = id)";
        Ok(self.0.execute(sql, [(clock::now().as_second() - REMEMBERED_FOR) * 1000]).map(drop)?)
    }

    pub fn shown(&self, id: &str) -> Result<Vec<DocPath>> {
        let mut statement = self.0.prepare("SELECT path FROM shown WHERE conversation = ?")?;
        Ok(statement.query_map([id], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub fn add_shown(&self, id: &str, paths: &[DocPath]) -> Result<()> {
        let mut insert = self.0.prepare("INSERT OR IGNORE INTO shown VALUES (?, ?)")?;
        Ok(paths.iter().try_for_each(|path| insert.execute((id, path)).map(drop))?)
    }

    /// A pause that ends later than `longest` from now comes from a clock that was wrong.
    pub fn is_paused(&self, url: &str, longest: Duration) -> Result<bool> {
        let mut statement =
            self.0.prepare("SELECT 1 FROM pauses WHERE url = ?1 AND until > ?2 AND until <= ?2 + ?3")?;
        Ok(statement.exists((url, clock::now().as_second(), longest.as_secs()))?)
    }

    pub fn pause(&self, url: &str, length: Duration) -> Result<()> {
        let sql = "REPLACE INTO pauses VALUES (?, ? + ?)";
        Ok(self.0.execute(sql, (url, clock::now().as_second(), length.as_secs())).map(drop)?)
    }

    /// Puts messages in the outbox, unless the conversation has been left out meanwhile.
    pub fn queue(&self, id: &str, messages: &[Message], read_to: u64) -> Result<()> {
        let transaction = self.begin()?;
        if transaction
            .execute("UPDATE conversations SET read_to = ? WHERE id = ? AND NOT is_left_out", (read_to, id))?
            > 0
        {
            let mut insert = transaction.prepare("INSERT INTO outbox (conversation, message) VALUES (?, ?)")?;
            for message in messages {
                insert.execute((id, serde_json::to_string(message)?))?;
            }
        }
        Ok(transaction.commit()?)
    }

    /// Drops what waits, and has the server delete what it was sent.
    pub fn leave_out(&self, id: &str, first_message: Option<&str>) -> Result<()> {
        let transaction = self.begin()?;
        transaction.execute(
            "UPDATE conversations SET is_left_out = 1, is_open = 1, first_message = ? WHERE id = ?",
            (first_message, id),
        )?;
        transaction.execute("DELETE FROM outbox WHERE conversation = ?", [id])?;
        transaction.execute("INSERT INTO outbox (conversation, message) VALUES (?, NULL)", [id])?;
        Ok(transaction.commit()?)
    }

    pub fn first_messages_left_out(&self) -> Result<HashSet<String>> {
        let mut statement =
            self.0.prepare_cached("SELECT first_message FROM conversations WHERE first_message NOTNULL")?;
        Ok(statement.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub fn has_waiting(&self) -> Result<bool> {
        Ok(self.0.prepare("SELECT 1 FROM outbox")?.exists([])?)
    }

    pub fn drop_waiting_messages(&self, id: &str) -> Result<()> {
        Ok(self.0.execute("DELETE FROM outbox WHERE conversation = ? AND message NOTNULL", [id]).map(drop)?)
    }

    pub fn waiting(&self, id: &str) -> Result<usize> {
        Ok(self
            .0
            .prepare_cached("SELECT count(*) FROM outbox WHERE conversation = ?")?
            .query_row([id], |row| row.get(0))?)
    }

    /// It ends with the message that takes it past `most_bytes`. `None` when nothing waits.
    pub fn next_batch(&self, conversation: &Conversation, most_bytes: usize) -> Result<Option<Batch>> {
        let mut statement =
            self.0.prepare_cached("SELECT number, message FROM outbox WHERE conversation = ? ORDER BY number")?;
        let mut rows = statement.query([&conversation.id])?;
        let (mut excerpt, mut last_number, mut bytes) = (Excerpt::default(), None, 0);
        while bytes < most_bytes
            && let Some(row) = rows.next()?
        {
            let json = row.get_ref("message")?.as_str_or_null()?;
            match json {
                Some(json) => excerpt.messages.push(serde_json::from_str(json)?),
                None => excerpt.is_left_out = true,
            }
            (last_number, bytes) = (Some(row.get("number")?), bytes + json.map_or(0, str::len));
        }
        let excerpt =
            Excerpt { conversation: conversation.id.clone(), project: conversation.project_name(), ..excerpt };
        Ok(last_number.map(|last_number| Batch { excerpt, last_number }))
    }

    pub fn confirm(&self, batch: &Batch) -> Result<()> {
        let sql = "DELETE FROM outbox WHERE conversation = ? AND number <= ?";
        Ok(self.0.execute(sql, (&batch.excerpt.conversation, batch.last_number)).map(drop)?)
    }
}
