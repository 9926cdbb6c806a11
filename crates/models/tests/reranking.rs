//! The real reranker. The first run downloads it into the Hugging Face cache.

use std::sync::LazyLock;

use alexandria_models::{RERANKER, Reranker, Source, fetch};

static MODEL: LazyLock<Reranker> =
    LazyLock::new(|| Reranker::load(&fetch(&RERANKER, &Source::Hub, &|_, _| ()).unwrap()).unwrap());

#[test]
fn a_passage_that_answers_beats_one_on_the_subject_in_either_language() {
    let judge = |passage| MODEL.judge("Combien de temps dure le préavis ?", passage).unwrap();
    let on_the_subject = judge("Il faudra relire la clause de préavis avec l'avocate.");
    assert!(judge("Le préavis est de trois mois.") > on_the_subject + 2.0);
    assert!(judge("The notice period lasts three months.") > on_the_subject + 2.0);
    assert!(judge("La tarte se sert tiède, avec de la crème.") < on_the_subject);
}

#[test]
fn odd_texts_are_judged() {
    for text in ["", "\0", "🦀", "</s></s><s>", &"語 ".repeat(5000)] {
        assert!(MODEL.judge(text, text).unwrap().is_finite());
    }
}
