//! Floors for the answers on the labelled notes, with default settings. `docs/benchmarks.md` has the figures.

use std::path::Path;

use crate::harness::{Home, Question, Scores};

#[test]
fn the_answers_from_a_freelancers_notes_keep_their_floors() {
    let home = Home::new();
    let questions: Vec<Question> =
        home.take_labelled(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/labelled/freelance"));
    let scores = Scores::of(&home.serve_with_models(), &questions);
    let wrong = scores.asked.iter().filter(|asked| !asked.is_right);
    let wrong: Vec<_> = wrong.map(|asked| (&asked.question.question, &asked.reply["results"][0]["path"])).collect();
    let figures = scores.figures();
    let of_answers = [("first", 0.75), ("in_reply", 0.92), ("in_reply_current", 0.90), ("absent_told", 0.55)];
    for (name, floor) in of_answers.into_iter().chain([("recalled", 0.85), ("silent", 0.85)]) {
        assert!(figures[name] >= floor, "{name} is {}; wrong: {wrong:#?}", figures[name]);
    }
}
