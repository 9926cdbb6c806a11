//! Scores a running daemon on labelled questions.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Client, Home, files_below};

/// Only so many characters of the first passage count, so that size alone wins nothing.
const LONGEST_FIRST: usize = 1500;
const CHARACTERS_PER_TOKEN: f64 = 4.0;
/// Of a large BEIR set, about so many questions are asked, evenly spread.
const BEIR_QUESTIONS: usize = 400;

#[derive(Deserialize)]
pub struct Question {
    pub question: String,
    /// As in `tests/labelled/README.md`, or `beir`.
    pub kind: String,
    pub answers: Vec<Answer>,
}

#[derive(Debug, Deserialize)]
pub struct Answer {
    pub path: String,
    pub text: String,
    #[serde(default)]
    gain: f64,
}

pub struct Asked<'a> {
    pub question: &'a Question,
    pub reply: Value,
    pub is_right: bool,
}

#[derive(Default)]
pub struct Scores<'a> {
    marks: BTreeMap<String, Vec<f64>>,
    pub asked: Vec<Asked<'a>>,
}

fn json_lines<T: serde::de::DeserializeOwned>(file: &Path) -> Vec<T> {
    std::fs::read_to_string(file).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

impl Home {
    /// Copies `source` to `target` in the corpus. The files are new, as after any copy.
    pub fn copy_in(&self, source: &Path, target: &str) {
        for file in files_below(source) {
            let path = Path::new(target).join(file.strip_prefix(source).unwrap());
            self.write(path.to_str().unwrap(), std::fs::read(&file).unwrap());
        }
    }

    /// Puts a labelled set's documents in the corpus, and gives its questions.
    pub fn take_labelled(&self, set: &Path) -> Vec<Question> {
        if set.join("corpus.jsonl").exists() {
            return self.take_beir(set);
        }
        self.copy_in(&set.join("notes"), "");
        json_lines(&set.join("questions.jsonl"))
    }

    fn take_beir(&self, set: &Path) -> Vec<Question> {
        let text = |row: &Value, field: &str| row[field].as_str().unwrap_or_default().to_owned();
        let mut paths = BTreeMap::new();
        for (number, document) in json_lines::<Value>(&set.join("corpus.jsonl")).iter().enumerate() {
            let (path, title) = (format!("d{number:05}.md"), text(document, "title"));
            let heading = if title.is_empty() { title } else { format!("# {title}\n\n") };
            self.write(&path, format!("{heading}{}\n", text(document, "text")));
            paths.insert(text(document, "_id"), path);
        }
        let labels =
            ["qrels.tsv", "qrels/test.tsv"].iter().find_map(|file| std::fs::read_to_string(set.join(file)).ok());
        let mut answers = BTreeMap::<String, Vec<Answer>>::new();
        for line in labels.expect("qrels.tsv").lines().skip(1) {
            let [query, document, gain] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
            let path = paths.get(document).map_or(document, String::as_str).to_owned();
            let answer = Answer { path, text: String::new(), gain: gain.parse().unwrap() };
            if answer.gain > 0.0 {
                answers.entry(query.into()).or_default().push(answer);
            }
        }
        let labelled = |query: Value| {
            let answers = answers.remove(&text(&query, "_id"))?;
            Some(Question { question: text(&query, "text"), kind: "beir".into(), answers })
        };
        let questions: Vec<_> = json_lines(&set.join("queries.jsonl")).into_iter().filter_map(labelled).collect();
        let step = (questions.len() / BEIR_QUESTIONS).max(1);
        questions.into_iter().step_by(step).collect()
    }
}

impl<'a> Scores<'a> {
    /// Each question is sent as it was typed.
    pub fn of(client: &Client, questions: &'a [Question]) -> Self {
        let mut scores = Self::default();
        for question in questions {
            if ["recall", "silent"].contains(&question.kind.as_str()) {
                scores.mark_prompt(client, question);
                continue;
            }
            let limit = (question.kind == "beir").then_some(10);
            let begun = Instant::now();
            let text = client.attempt("search_knowledge", json!({"query": question.question, "limit": limit})).unwrap();
            scores.mark("ms", begun.elapsed().as_secs_f64() * 1000.0);
            let reply: Value = serde_json::from_str(&text).unwrap();
            let hits = reply["results"].as_array().unwrap();
            let is_weak = reply["weak"] == true || hits.is_empty() || text.contains("weak matches");
            let is_right = match question.kind.as_str() {
                "beir" => scores.mark_ranking(question, hits),
                "absent" => {
                    scores.mark("absent_told", is_weak);
                    is_weak
                }
                _ => {
                    scores.mark("tokens", text.chars().count() as f64 / CHARACTERS_PER_TOKEN);
                    scores.mark_answer(question, hits, is_weak)
                }
            };
            scores.asked.push(Asked { question, reply, is_right });
        }
        scores
    }

    fn mark(&mut self, name: &str, value: impl Into<f64>) {
        self.marks.entry(name.into()).or_default().push(value.into());
    }

    /// As the first prompt of a conversation.
    fn mark_prompt(&mut self, client: &Client, question: &'a Question) {
        let pushed = client.send("POST", "/recall", &[], &json!({"prompt": question.question}).to_string()).json();
        let paths = pushed["paths"].as_array().unwrap();
        let is_right = match question.kind.as_str() {
            "silent" => paths.is_empty(),
            _ => question.answers.iter().any(|answer| paths.contains(&json!(answer.path))),
        };
        self.mark(if question.kind == "silent" { "silent" } else { "recalled" }, is_right);
        let results: Vec<Value> = paths.iter().map(|path| json!({"path": path})).collect();
        self.asked.push(Asked { question, reply: json!({"results": results}), is_right });
    }

    fn mark_answer(&mut self, question: &Question, hits: &[Value], is_weak: bool) -> bool {
        let holds = |hit: &Value, longest: usize| {
            let passage: String = hit["passage"].as_str().unwrap().chars().take(longest).collect();
            question.answers.iter().any(|answer| hit["path"] == *answer.path && passage.contains(&answer.text))
        };
        let is_first = hits.first().is_some_and(|hit| holds(hit, LONGEST_FIRST));
        let is_in_reply = hits.iter().any(|hit| holds(hit, usize::MAX));
        for (name, value) in [("first", is_first), ("in_reply", is_in_reply)] {
            self.mark(name, value);
            self.mark(&format!("{name}_{}", question.kind), value);
        }
        if is_in_reply {
            self.mark("wrongly_weak", is_weak);
        }
        is_first && !is_weak
    }

    fn mark_ranking(&mut self, question: &Question, hits: &[Value]) -> bool {
        let discounted = |gains: &[f64]| {
            gains.iter().take(10).zip(2..).map(|(gain, rank)| gain / f64::from(rank).log2()).sum::<f64>()
        };
        let mut seen = std::collections::BTreeSet::new();
        let gain_of =
            |path: &str| question.answers.iter().find(|answer| answer.path == path).map_or(0.0, |answer| answer.gain);
        let paths = hits.iter().map(|hit| hit["path"].as_str().unwrap());
        let found: Vec<f64> = paths.filter(|path| seen.insert(*path)).map(gain_of).collect();
        let mut ideal: Vec<f64> = question.answers.iter().map(|answer| answer.gain).collect();
        ideal.sort_by(|a, b| b.total_cmp(a));
        self.mark("ndcg_at_10", discounted(&found) / discounted(&ideal));
        found.first().is_some_and(|gain| *gain > 0.0)
    }

    /// The mean of each mark, but the median of `ms`.
    pub fn figures(&self) -> BTreeMap<&str, f64> {
        let figure = |name: &str, marks: &[f64]| {
            let mut marks = marks.to_vec();
            marks.sort_by(f64::total_cmp);
            if name == "ms" { marks[marks.len() / 2] } else { marks.iter().sum::<f64>() / marks.len() as f64 }
        };
        self.marks.iter().map(|(name, marks)| (name.as_str(), figure(name, marks))).collect()
    }
}
