//! Our two extensions to FTS5: a tokenizer for terms that come analysed, and a function that hands matches to Rust.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::{NonNull, null_mut};

use rusqlite::{Connection, ffi};

use super::terms::term_ends;

pub fn register(connection: &Connection) -> rusqlite::Result<()> {
    let mut api: *mut ffi::fts5_api = null_mut();
    let mut tokenizer = ffi::fts5_tokenizer { xCreate: Some(create), xDelete: Some(delete), xTokenize: Some(tokenize) };
    // SAFETY: this is FTS5's documented way to its API. The handle outlives the calls, and FTS5 copies `tokenizer`.
    let code = unsafe {
        let mut statement = null_mut();
        let prepared =
            ffi::sqlite3_prepare_v2(connection.handle(), c"SELECT fts5(?1)".as_ptr(), -1, &mut statement, null_mut());
        if prepared == ffi::SQLITE_OK {
            ffi::sqlite3_bind_pointer(statement, 1, (&raw mut api).cast(), c"fts5_api_ptr".as_ptr(), None);
            ffi::sqlite3_step(statement);
            ffi::sqlite3_finalize(statement);
        }
        match api.as_ref().and_then(|api| api.xCreateTokenizer.zip(api.xCreateFunction)) {
            Some((add_tokenizer, add_function)) => add_tokenizer(
                api,
                c"terms".as_ptr(),
                null_mut(),
                &mut tokenizer,
                None,
            )
            .max(add_function(api, c"each_match".as_ptr(), null_mut(), Some(each_match), None)),
            None => prepared.max(ffi::SQLITE_ERROR),
        }
    };
    if code == ffi::SQLITE_OK { Ok(()) } else { Err(rusqlite::Error::SqliteFailure(ffi::Error::new(code), None)) }
}

unsafe extern "C" fn create(
    _: *mut c_void,
    _: *mut *const c_char,
    _: c_int,
    out: *mut *mut ffi::Fts5Tokenizer,
) -> c_int {
    // SAFETY: FTS5 passes a valid place, and only hands this pointer back: the tokenizer has no state.
    unsafe { *out = NonNull::dangling().as_ptr() };
    ffi::SQLITE_OK
}

unsafe extern "C" fn delete(_: *mut ffi::Fts5Tokenizer) {}

type Emit = unsafe extern "C" fn(*mut c_void, c_int, *const c_char, c_int, c_int, c_int) -> c_int;

unsafe extern "C" fn tokenize(
    _: *mut ffi::Fts5Tokenizer,
    context: *mut c_void,
    _: c_int,
    text: *const c_char,
    length: c_int,
    emit: Option<Emit>,
) -> c_int {
    let Some(emit) = emit.filter(|_| length > 0) else { return ffi::SQLITE_OK };
    // SAFETY: FTS5 passes `length` readable bytes.
    let bytes = unsafe { std::slice::from_raw_parts(text.cast::<u8>(), length as usize) };
    let (mut start, mut flags) = (0, 0);
    for end in term_ends(bytes).chain([bytes.len()]) {
        if end > start {
            // SAFETY: the token lies within `text`, and `context` is the one that came with `emit`.
            let code = unsafe { emit(context, flags, text.add(start), (end - start) as c_int, 0, 0) };
            if code != ffi::SQLITE_OK {
                return code;
            }
        }
        flags = if end > start && bytes.get(end) != Some(&b' ') { ffi::FTS5_TOKEN_COLOCATED } else { 0 };
        start = end + 1;
    }
    ffi::SQLITE_OK
}

/// The columns of `chunks_fts`, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Column {
    Body,
    Heading,
    /// The document's title, file name and folder, with its first chunk only.
    Name,
    Labels,
}

impl Column {
    #[inline]
    fn numbered(number: c_int) -> Self {
        match number {
            0 => Self::Body,
            1 => Self::Heading,
            2 => Self::Name,
            _ => Self::Labels,
        }
    }
}

/// Where a match stands. Packed, as a search keeps one for each occurrence.
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed)]
pub struct Position {
    pub column: Column,
    /// In words.
    pub offset: u16,
}

impl Position {
    /// Signed, in words; `None` across columns.
    #[inline]
    pub fn distance_to(self, other: Self) -> Option<i32> {
        (self.column == other.column).then(|| i32::from(other.offset) - i32::from(self.offset))
    }
}

/// One chunk that matches one phrase.
pub struct Match<'a> {
    pub phrase: usize,
    pub chunk: u32,
    api: &'a ffi::Fts5ExtensionApi,
    context: *mut ffi::Fts5Context,
}

impl Match<'_> {
    #[inline]
    pub fn positions(&self, mut visit: impl FnMut(Position)) {
        let Some((first, next)) = self.api.xPhraseFirst.zip(self.api.xPhraseNext) else { return };
        let (mut column, mut offset) = (-1, 0);
        let mut iterator = ffi::Fts5PhraseIter { a: std::ptr::null(), b: std::ptr::null() };
        // SAFETY: a `Match` lives only within the callback that was given `context`, whose one phrase is number 0.
        unsafe {
            first(self.context, 0, &mut iterator, &mut column, &mut offset);
            while column >= 0 {
                visit(Position { column: Column::numbered(column), offset: offset.min(u16::MAX.into()) as u16 });
                next(self.context, &mut iterator, &mut column, &mut offset);
            }
        }
    }
}

/// Asking costs as much as a few matches do.
const MATCHES_BETWEEN_CHECKS: usize = 4096;

struct Visitor<'a, F> {
    phrase: usize,
    visit: F,
    visited: usize,
    go_on: &'a dyn Fn() -> bool,
}

/// Goes through the matches of the query that FTS5 has in hand, and gives SQLite's result code.
type Walk<'a> = &'a mut dyn FnMut(&ffi::Fts5ExtensionApi, *mut ffi::Fts5Context) -> c_int;

thread_local! {
    static WALK: Cell<*mut c_void> = const { Cell::new(null_mut()) };
}

/// Calls `visit` for every match of each phrase of `expression`, phrase by phrase, in the order of chunk ids.
/// The loop runs inside FTS5, which spares each match a round through SQLite's virtual machine. It ends early
/// once `go_on` says so.
pub fn for_each_match<F: FnMut(Match)>(
    connection: &Connection,
    expression: &str,
    visit: F,
    go_on: &dyn Fn() -> bool,
) -> rusqlite::Result<()> {
    let mut statement = connection.prepare_cached("SELECT each_match(chunks_fts) FROM chunks_fts(?) LIMIT 1")?;
    let mut visitor = Visitor { phrase: 0, visit, visited: 0, go_on };
    let mut walk: Walk = &mut |api, context| {
        let Some((count, query)) = api.xPhraseCount.zip(api.xQueryPhrase) else { return ffi::SQLITE_ERROR };
        // SAFETY: `context` is FTS5's own, and `one_match` takes the visitor for the type that it is.
        let mut codes =
            (0..unsafe { count(context) }).take_while(|phrase| *phrase == 0 || go_on()).map(|phrase| unsafe {
                visitor.phrase = phrase as usize;
                query(context, phrase, (&raw mut visitor).cast(), Some(one_match::<F>))
            });
        codes.find(|code| *code != ffi::SQLITE_OK).unwrap_or(ffi::SQLITE_OK)
    };
    let outer = WALK.replace((&raw mut walk).cast());
    let outcome = statement.exists([expression]);
    WALK.set(outer);
    outcome.map(drop)
}

unsafe extern "C" fn each_match(
    api: *const ffi::Fts5ExtensionApi,
    context: *mut ffi::Fts5Context,
    result: *mut ffi::sqlite3_context,
    _: c_int,
    _: *mut *mut ffi::sqlite3_value,
) {
    // SAFETY: FTS5 passes valid pointers, and `WALK` is set only while `for_each_match` keeps it alive.
    unsafe {
        let code = WALK.get().cast::<Walk>().as_mut().map_or(ffi::SQLITE_OK, |walk| walk(&*api, context));
        if code != ffi::SQLITE_OK {
            ffi::sqlite3_result_error_code(result, code);
        }
    }
}

unsafe extern "C" fn one_match<F: FnMut(Match)>(
    api: *const ffi::Fts5ExtensionApi,
    context: *mut ffi::Fts5Context,
    visitor: *mut c_void,
) -> c_int {
    // SAFETY: `for_each_match` passed its live visitor, and FTS5 a context that stands on a row.
    let (api, visitor, chunk) =
        unsafe { (&*api, &mut *visitor.cast::<Visitor<F>>(), (*api).xRowid.map_or(0, |id| id(context))) };
    visitor.visited += 1;
    if visitor.visited % MATCHES_BETWEEN_CHECKS == 0 && !(visitor.go_on)() {
        return ffi::SQLITE_DONE;
    }
    let found = Match { phrase: visitor.phrase, chunk: chunk as u32, api, context };
    catch_unwind(AssertUnwindSafe(|| (visitor.visit)(found))).map_or(ffi::SQLITE_ERROR, |()| ffi::SQLITE_OK)
}
