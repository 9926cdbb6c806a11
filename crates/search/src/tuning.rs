//! Every constant of the ranking. `cargo bench --bench quality` shows what a change to one does.
//!
//! From `fuse` on, weights are in log-odds. They began as a fit on the labelled notes and two public sets, and are rounded.

use std::time::Duration;

/// Of processor time, for reading the index. It leaves room for the read that is under way, and for the models.
pub const BUDGET: Duration = Duration::from_millis(250);

pub mod retrieve {
    /// Words and meaning each put forward so many chunks, and more for each result that is asked for.
    pub const SHORTLIST: usize = 40;
    /// And so many within a name's scope, or within the time that was asked about.
    pub const NARROWED_SHORTLIST: usize = 20;
    pub const CHUNKS_PER_DOCUMENT: usize = 3;
    /// Of the best score by words, for a chunk to be among the matches that are sorted by date.
    pub const LEAST_MATCH: f32 = 0.5;
    pub const LEAST_MATCH_OF_A_WORD: f32 = 0.1;
    /// With a smaller share of the chunks embedded, the answer says so.
    pub const MOSTLY_EMBEDDED: f32 = 0.8;
}

pub mod bm25 {
    pub const K1: f32 = 1.5;
    /// Of two or three key words all are wanted, so repeating one makes up for little.
    pub const KEY_WORDS_K1: f32 = 0.6;
    pub const B: f32 = 0.75;
    /// As so many occurrences in the body.
    pub const IN_HEADING: f32 = 1.0;
    pub const IN_NAME: f32 = 1.5;
    /// What a form loses for not being the one that was typed, in a query of one word.
    pub const PART_LOSS: f32 = 0.7;
    pub const STEM_LOSS: f32 = 0.65;
    pub const ACCENTS_LOSS: f32 = 0.55;
    /// The share of those losses that is left in a long sentence, where inflection is grammar, and among key words.
    pub const SENTENCE_STRICTNESS: f32 = 0.2;
    pub const KEY_WORDS_STRICTNESS: f32 = 0.7;
    /// A corrected word may not be the one that was meant.
    pub const CORRECTED_WEIGHT: f32 = 0.6;
    /// For the words that say where and when to look, rather than what to find: beside meaning, and without it.
    pub const SETTING_WEIGHT: f32 = 0.3;
    pub const SETTING_WEIGHT_ALONE: f32 = 0.7;
}

/// Names with their punctuation, such as `v2.4.1`.
pub mod literal {
    /// A query of at most so many things is about the name itself.
    pub const MOST_BREADTH: usize = 2;
    /// Times the worth of its words, for a chunk that holds it: in such a query, and in a sentence.
    pub const LIFT: f32 = 3.0;
    pub const LIFT_IN_SENTENCE: f32 = 0.3;
    /// The same for its words in a row with other punctuation.
    pub const LOOSE_LIFT: f32 = 0.5;
    /// How many chunks are read to see whether they hold it.
    pub const MOST_CHECKED: usize = 3000;
    /// How many of the best are read to see whether they hold an excluded word as a command's option.
    pub const OPTIONS_CHECKED: usize = 50;
}

pub mod proximity {
    /// Of the lesser word's worth, for a pair that stands as it was typed.
    pub const WEIGHT: f32 = 0.5;
    /// Of that, for neighbours in another order; it falls with the square root of their distance.
    pub const OUT_OF_PLACE: f32 = 0.7;
    /// In words.
    pub const FARTHEST: i32 = 20;
    /// A sentence is seldom remembered with all its stop words.
    pub const WORDS_LEFT_OUT: i32 = 2;
    pub const SHORTEST_QUOTATION: usize = 3;
    /// It is judged on a clause's first occurrences in a chunk.
    pub const POSITIONS_KEPT: u32 = 32;
}

pub mod pruning {
    /// For a clause with fewer matches, a second round costs more than it saves.
    pub const FEWEST_MATCHES: u32 = 4000;
    /// The common clauses make up at most this much of what the query is worth.
    pub const COMMON_SHARE: f32 = 0.4;
    /// A chunk stays in contention if it could catch up by holding every common clause with this strength.
    pub const STRENGTH: f32 = 1.5;
}

pub mod threads {
    /// In matches: what looking one form up costs, and what waking a thread does.
    pub const LOOKUP_COST: u32 = 200;
    pub const THREAD_COST: u32 = 1500;
    pub const LEAST_SHARE: u32 = 3 * THREAD_COST;
}

pub mod names {
    /// In one question.
    pub const MOST_NAMES: usize = 6;
    /// Of the notes named after a name, so many with the shortest titles may stand for it.
    pub const MOST_HUBS: usize = 4;
    pub const MOST_OTHER_NAMES: usize = 8;
    /// A folder or tag with more documents than this is a category rather than a name.
    pub const MOST_TITLES_READ: usize = 300;
}

/// Key words, quotations, and any search by words alone.
pub mod lookup {
    /// What a perfect match scores.
    pub const SCALE: f32 = 6.0;
    /// Of a sentence's neighbouring pairs that one chunk must hold, for it to be taken as a quotation.
    pub const LEAST_QUOTED: f32 = 0.6;
    /// Affinities. A chunk that shares no word with the query must reach `RELATED`, and the best chunk earns the full
    /// score for meaning only from `CLEAR`.
    pub const RELATED: f32 = 0.387;
    pub const CLEAR: f32 = 0.435;
    /// A chunk this far below the best earns nothing for meaning, but for a trace that keeps the order.
    pub const AFFINITY_RANGE: f32 = 0.1;
    pub const TRACE: f32 = 0.001;
    /// Above this share of what the words are worth, the best chunk holds them together.
    pub const FULL_COVERAGE: f32 = 0.7;
    /// Words count in full once the best chunk scores as much as this many words that no other chunk holds.
    pub const FULL_EVIDENCE: f32 = 2.5;
    /// Against meaning's 1: the weight of a name or of key words that are found together, and of a sentence that is
    /// found word for word.
    pub const KEY_WORDS_WEIGHT: f32 = 3.0;
    pub const QUOTATION_WEIGHT: f32 = 6.0;
}

pub mod question {
    /// Times the affinity of the whole chunk, and of its best segment. Good and poor ones differ by about 0.1.
    pub const CHUNK: f32 = 14.0;
    pub const SEGMENT: f32 = 21.0;
    /// For the best score by words, and for holding a code or a name with its punctuation.
    pub const WORDS: f32 = 2.2;
    pub const LITERAL: f32 = 1.5;
    /// The affinity that a chunk must reach if it shares no word with the question.
    pub const RELATED: f32 = 0.387;
}

pub mod scope {
    pub const HOME: f32 = 1.9;
    pub const PASSING: f32 = 0.9;
}

pub mod time {
    /// A period of at most so many days asks for its own notes, which then earn `OF_THE_TIME`.
    pub const LONGEST_NARROW_DAYS: i64 = 7;
    pub const OF_THE_TIME: f32 = 3.5;
    /// For a note written after the time that was asked about.
    pub const TOO_LATE: f32 = -2.2;
    /// For a note of the last day that can answer. It falls to a third in `FADING_DAYS`.
    pub const FRESH: f32 = 0.35;
    pub const FADING_DAYS: f32 = 365.0;
    /// For any dated note, when the question asks how things stood at first. It fades in the same way.
    pub const NOT_THE_FIRST: f32 = -1.0;
    pub const SUPERSEDED: f32 = -0.9;
}

pub mod rerank {
    pub const JUST_AHEAD: f32 = 0.05;
}

pub mod lines {
    pub const MOST_READ: usize = 30;
    /// For all the query's words in one line: beside meaning, and without it.
    pub const WORDS: f32 = 0.5;
    pub const WORDS_ALONE: f32 = 3.0;
    /// For code, front matter and a table's head, in a chunk whose prose has vectors.
    pub const WITHOUT_VECTOR: f32 = -1.5;
    pub const ASKED_VALUE: f32 = 1.1;
    /// Only beside meaning: words alone do worse with it.
    pub const ANY_NUMBER: f32 = 0.35;
    /// In a note that is not the name's own, such as a journal.
    pub const NAME_IN_LINE: f32 = 0.8;
}

pub mod judge {
    /// Times the reranker's logit. Its order alone is worse than the blend.
    pub const WEIGHT: f32 = 0.42;
    pub const FEWEST_WORDS: usize = 4;
    pub const FEWEST_JUDGED: usize = 3;
    pub const MOST_JUDGED: usize = 12;
    /// So many are judged at once. A later round follows only if its first would take the lead with a good judgement.
    pub const FIRST_ROUND: usize = 4;
    pub const LATER_ROUND: usize = 2;
    pub const GOOD_JUDGEMENT: f32 = 2.0;
    /// Below this, a passage settles nothing, whatever its lead.
    pub const FAIR_JUDGEMENT: f32 = -2.0;
    /// A candidate that is further behind the best is not in doubt.
    pub const REACH: f32 = 3.5;
    /// In bytes.
    pub const LONGEST_PASSAGE: usize = 480;
}

/// The log-odds that a later line replaces an earlier one.
pub mod updates {
    pub const MOST_EARLIER: usize = 3;
    pub const MOST_LATER: usize = 30;
    pub const MOST_NEIGHBOURS: usize = 10;
    /// A folder with more documents than this is a collection, rather than one subject.
    pub const MOST_IN_A_FOLDER: usize = 50;
    pub const PRIOR: f32 = -5.1;
    /// The question says "now", or is in a past tense.
    pub const SAYS_NOW: f32 = 0.85;
    pub const SAYS_THEN: f32 = -1.8;
    pub const NEIGHBOUR: f32 = 1.25;
    /// Times how much more it is within the question's names; a passing mention counts for a share.
    pub const SCOPE: f32 = 1.6;
    pub const PASSING_SHARE: f32 = 0.6;
    /// Times how far behind it is as an answer.
    pub const RELEVANCE: f32 = 0.22;
    pub const FARTHEST_BEHIND: f32 = 5.0;
    /// Times the affinity of the two lines, above that of any two.
    pub const MEANING: f32 = 28.0;
    pub const USUAL_AFFINITY: f32 = 0.4;
    /// Words are compared by their first letters.
    pub const STEM_LETTERS: usize = 4;
    pub const SHARED_WORD: f32 = 0.3;
    pub const MOST_SHARED_WORDS: usize = 3;
    pub const TELLS_OF_CHANGE: f32 = 1.7;
    pub const SAME_KIND: f32 = 0.6;
    /// It gives the kind of value that was asked for, as the earlier line does; or it only mentions the subject.
    pub const ASKED_VALUE: f32 = 1.4;
    pub const LACKS_VALUE: f32 = -1.0;
    /// All the signs at once: a neighbour that tells of a change, shares a word and gives the value.
    pub const PLAIN_CHANGE: f32 = 1.0;
    /// Below these odds it is no update.
    pub const LEAST_ODDS: f32 = -4.0;
    /// A sure update leads the earlier line by up to this, and by three quarters of it at `LEAD_ODDS`.
    pub const MOST_LEAD: f32 = 1.5;
    pub const LEAD_ODDS: f32 = 4.0;
    /// A doubtful one stays behind by this share of its odds.
    pub const DOUBT_COST: f32 = 0.7;
    /// The most that someone else's message gets.
    pub const BESIDE: f32 = -0.3;
}

pub mod versions {
    /// Beyond the results that were asked for, so many more candidates are looked at.
    pub const SPARE: usize = 5;
    /// The latest version takes an earlier one's place unless it is this far behind, or has less than this share of its
    /// score by words.
    pub const REACH: f32 = 3.0;
    pub const LEAST_WORDS: f32 = 0.5;
    pub const MOST_NAMED: usize = 8;
}

pub mod quotes {
    /// Of the passages from mail, best first.
    pub const MOST_COMPARED: usize = 200;
}

pub mod outsiders {
    pub const MOST_CHECKED: usize = 5;
    /// The owner's note is on the same subject if it is no further behind, and has this share of the score by words.
    pub const REACH: f32 = 4.0;
    pub const LEAST_WORDS: f32 = 0.3;
}

pub mod doubt {
    /// Key words are weak when the best chunk holds less of them than this, and no chunk has this affinity.
    pub const LEAST_COVERAGE: f32 = 0.3;
    pub const CLOSE: f32 = 0.405;
    /// For a question, the log-odds that it is answered come from the best lines of so many candidates.
    pub const MOST_WEIGHED: usize = 5;
    pub const AFFINITY: f32 = 30.0;
    pub const EVEN_AFFINITY: f32 = 0.38;
    pub const JUDGEMENT: f32 = 0.22;
    pub const USUAL_JUDGEMENT: f32 = -4.0;
    pub const NAMES: f32 = -0.55;
    /// For a word with a capital that no document holds, though the dictionary does: it may be a translation.
    pub const UNMENTIONED: f32 = -2.4;
    /// Above even, since a wrong answer given with confidence costs more than a warning.
    pub const LEAST_ODDS: f32 = 0.8;
}

pub mod conversations {
    /// What a conversation loses beside notes that answer.
    pub const COST: f32 = 2.0;
    /// Of their passages among notes, when the caller gives no limit.
    pub const MOST_SHOWN: usize = 3;
    pub const MOST_BESIDE_AN_ANSWER: usize = 1;
    /// Notes that hold less of the key words than this yield to a conversation that holds them together.
    pub const PARTIAL_COVERAGE: f32 = 0.5;
}

/// The log-odds that a note helps with a prompt. They are a fit on the working prompts of three labelled sets.
pub mod recall {
    pub const MOST_POINTERS: usize = 3;
    /// A document that is further behind the best is not worth a pointer.
    pub const REACH: f32 = 2.5;
    /// In bytes. The request is at one end of a long prompt.
    pub const PROMPT_START: usize = 300;
    pub const PROMPT_END: usize = 200;
    pub const PRIOR: f32 = -4.0;
    /// Times the mean affinity of the best chunk and the best line, above the usual one.
    pub const AFFINITY: f32 = 54.0;
    pub const USUAL_AFFINITY: f32 = 0.42;
    /// For each word that no other chunk holds, or as much in commoner words.
    pub const RARE_WORD: f32 = 1.05;
    pub const MOST_RARE_WORDS: f32 = 4.2;
    pub const FEWEST_CHUNKS: f32 = 100.0;
    /// In the place of affinity.
    pub const WITHOUT_MEANING: f32 = -1.8;
    pub const RARE_WORD_WITHOUT_MEANING: f32 = 0.5;
    /// The prompt names what the note is filed under.
    pub const HOME: f32 = 2.3;
    /// Times the logarithm of its number of telling words: "try again" is close to something in any corpus.
    pub const BREADTH: f32 = 1.6;
    pub const MOST_BREADTH: usize = 8;
    /// It says "my", "our" or "usual".
    pub const OWN_THINGS: f32 = 1.5;
    pub const LEAST_BREADTH_OF_OWN: usize = 3;
    /// A note is named after that thing, and few others are. It counts in the ranking too.
    pub const NAMED: f32 = 1.5;
    pub const MOST_NAMESAKES: usize = 4;
    /// Times the logarithm of the number of chunks: a long document has a line that is close to anything.
    pub const LENGTH: f32 = -0.7;
    pub const MOST_CHUNKS: u32 = 50;
    /// Without a name, a prompt needs so many telling words to bring a conversation.
    pub const LEAST_BREADTH_FOR_CONVERSATION: usize = 3;
    /// A conversation's line must add so many words to the prompt's, and be this near its chunk's best.
    pub const FEWEST_NEW_WORDS: usize = 3;
    pub const LINE_REACH: f32 = 2.5;
    pub const DECISION: f32 = 1.0;
}

pub mod diversify {
    /// For each earlier passage of the same document.
    pub const REPEAT_COST: f32 = 1.0;
    /// When sorting by date, a candidate this near the best is a match whatever its words.
    pub const MATCH_REACH: f32 = 2.0;
}

/// When the caller gives no limit. Sizes are in bytes.
pub mod present {
    /// For all the hits of an answer, and of a lookup. A hit takes `HIT_FRAME` besides its texts.
    pub const ANSWER_ROOM: usize = 4500;
    pub const LOOKUP_ROOM: usize = 7000;
    pub const HIT_FRAME: usize = 120;
    /// A candidate this near the best has a whole passage while there is `WHOLE_ROOM` left, and the others a short one.
    pub const WHOLE_WITHIN: f32 = 1.0;
    pub const WHOLE_ROOM: usize = 2400;
    pub const SHORT_PASSAGE: usize = 450;
    pub const SHOWN_WITHIN: f32 = 4.0;
    pub const WEAK_HITS: usize = 3;
    /// Matching rows are looked for in so many chunks for a whole reply, the best by words; then in so few for a table.
    pub const MOST_TABLE_CHUNKS: usize = 200;
    pub const FEWEST_TABLE_CHUNKS: usize = 4;
}

/// Documents like a given one.
pub mod related {
    /// So many of its first telling words are searched, each of so many letters.
    pub const WORDS: usize = 24;
    pub const LETTERS: std::ops::RangeInclusive<usize> = 3..=30;
    /// Another document must reach this share of the best score by words, which is as a rule its own, or this affinity.
    pub const LEAST_SHARE_OF_WORDS: f32 = 0.12;
    pub const LEAST_AFFINITY: f32 = 0.45;
}
