//! Scores the real daemon on a labelled folder, in the BEIR layout or that of `tests/labelled/`.
//!
//! `cargo bench --bench quality -- FOLDER [--wrong]`

mod workload;

use std::fs;
use std::path::{Path, PathBuf};

use clap::Parser;
use serde_json::{Value, json};

use workload::harness::{Home, Question, Scores, files_below};

#[derive(Parser)]
struct Arguments {
    folder: PathBuf,
    /// Unrelated notes to mix in
    #[arg(long, value_name = "FOLDER")]
    beside: Option<PathBuf>,
    /// Mix in so many conversations, made of the set's own questions and lines
    #[arg(long, value_name = "COUNT", default_value_t = 0)]
    conversations: usize,
    /// Search by words only
    #[arg(long)]
    words: bool,
    /// List the questions whose answer does not come first
    #[arg(long)]
    wrong: bool,
    /// Write each question's ranking there, to compare two versions
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Keep the vectors in this file between runs
    #[arg(long, value_name = "FILE")]
    vectors: Option<PathBuf>,
    /// Cargo passes it
    #[arg(long, hide = true)]
    bench: bool,
}

fn places(reply: &Value) -> Vec<String> {
    let hits = reply["results"].as_array().unwrap().iter();
    hits.map(|hit| format!("{}:{}-{}", hit["path"].as_str().unwrap(), hit["lines"][0], hit["lines"][1])).collect()
}

/// The hardest kind: each prompt is one of the questions word for word, and its reply quotes the answer and other lines.
fn keep_conversations(home: &Home, set: &Path, questions: &[Question], count: usize) {
    if count == 0 {
        return;
    }
    let mut files = files_below(&set.join("notes"));
    files.sort();
    let texts: Vec<String> = files.iter().filter_map(|file| fs::read_to_string(file).ok()).collect();
    let lines: Vec<&str> = texts.iter().flat_map(|text| text.lines()).filter(|line| line.len() > 40).collect();
    let questions: Vec<_> = questions.iter().filter(|question| question.kind != "absent").collect();
    let (daemon, mut random) = (home.serve(), fastrand::Rng::with_seed(1));
    for conversation in 0..count {
        let mut messages = Vec::new();
        for turn in 0..random.usize(1..=3) {
            let (question, time) =
                (random.choice(&questions).unwrap(), 1_780_000_000 + conversation * 9000 + turn * 60);
            let answer = question.answers.first().map_or("Done.", |answer| &answer.text);
            let reply = format!("{answer}\n\n{}", random.choice(&lines).unwrap());
            for (speaker, text) in [("user", &question.question), ("claude", &reply)] {
                let (id, time) = (format!("{time} {speaker}"), foundation::clock::at(time as i64));
                messages.push(json!({"id": id, "time": time, "speaker": speaker, "text": text}));
            }
        }
        let excerpt = json!({"conversation": conversation.to_string(), "messages": messages});
        assert_eq!(daemon.send("POST", "/conversations", &[], &excerpt.to_string()).status, 200);
    }
    daemon.stop();
}

fn main() {
    let (arguments, home) = (Arguments::parse(), Home::new());
    let questions = home.take_labelled(&arguments.folder);
    arguments.beside.inspect(|folder| home.copy_in(folder, "reference"));
    keep_conversations(&home, &arguments.folder, &questions, arguments.conversations);
    if let Some(kept) = arguments.vectors.as_ref().filter(|kept| kept.exists()) {
        fs::create_dir_all(&home.data).unwrap();
        fs::copy(kept, home.data.join("vectors.db")).unwrap();
    }
    let daemon = if arguments.words { home.serve() } else { home.serve_with_models() };
    let scores = Scores::of(&daemon, &questions);
    daemon.stop();
    if let Some(kept) = arguments.vectors.filter(|_| !arguments.words) {
        let _ = fs::remove_file(&kept);
        let vectors = rusqlite::Connection::open(home.data.join("vectors.db")).unwrap();
        vectors.execute("VACUUM INTO ?", [kept.to_str()]).unwrap();
    }

    for asked in scores.asked.iter().filter(|asked| arguments.wrong && !asked.is_right) {
        println!("[{}] {}", asked.question.kind, asked.question.question);
        asked.question.answers.iter().for_each(|answer| println!("  wanted {}: {}", answer.path, answer.text));
        println!("  got    {}", places(&asked.reply).join(", "));
        asked.reply["note"].as_str().inspect(|note| println!("  note   {note}"));
    }
    if let Some(file) = arguments.record {
        let lines = scores.asked.iter().map(|asked| {
            let reply = &asked.reply;
            format!("{}\n", json!([asked.question.question, places(reply), reply["corrected"], reply["note"]]))
        });
        fs::write(file, lines.collect::<String>()).unwrap();
    }
    let figures = scores.figures().into_iter().map(|(name, figure)| format!("{name} {figure:.3}"));
    println!("{}", figures.collect::<Vec<_>>().join(", "));
}
