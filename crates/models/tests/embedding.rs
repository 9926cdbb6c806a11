//! The real embedding model. The first run downloads it into the Hugging Face cache.

use std::path::PathBuf;
use std::sync::LazyLock;

use alexandria_models::{DIMENSIONS, EMBEDDER, Embedder, MODEL_ID, Source, Vector, fetch, similarities};

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| fetch(&EMBEDDER, &Source::Hub, &|_, _| ()).unwrap());
static MODEL: LazyLock<Embedder> = LazyLock::new(|| Embedder::load(&FOLDER).unwrap());

fn query(text: &str) -> Vector {
    MODEL.embed(text).unwrap()
}

fn passage(text: &str) -> Vector {
    let [vector] = MODEL.embed_windows(text).unwrap().try_into().unwrap();
    vector
}

/// The texts and figures of the example on the model's card.
#[test]
fn similarities_match_the_published_ones() {
    let queries = [
        "What is the tallest mountain in Japan?",
        "Wer hat das Lied Achy Breaky Heart geschrieben?",
        "ドイツの首都はどこですか？",
    ];
    let passages = [
        "富士山は、静岡県と山梨県にまたがる活火山で、標高3776.12 mで日本最高峰の独立峰である。",
        "Achy Breaky Heart is a country song written by Don Von Tress. Originally titled Don't Tell My Heart and \
         performed by The Marcy Brothers in 1991.",
        "Berlin ist die Hauptstadt und ein Land der Bundesrepublik Deutschland. Die Stadt ist mit rund 3,7 Millionen \
         Einwohnern die bevölkerungsreichste Kommune Deutschlands.",
    ]
    .map(passage);
    let published = [[0.8869, 0.6658, 0.7213], [0.6792, 0.9577, 0.6420], [0.7534, 0.6771, 0.9112]];
    for (text, published) in queries.into_iter().zip(published) {
        for (passage, published) in passages.iter().zip(published) {
            let found = query(text).similarity(passage);
            assert!((found - published).abs() < 0.005, "{text}: {found} instead of {published}");
        }
    }
}

#[test]
fn a_french_query_finds_its_idea_in_either_language() {
    let query = query("IA médicale");
    let score = |text| query.similarity(&passage(text));
    let stranger = score("La réunion de copropriété est reportée à jeudi, faute de quorum.");
    assert!(score("Le diagnostic assisté par ordinateur repère les tumeurs sur les radiographies.") > stranger + 0.03);
    assert!(score("Neural networks help doctors to spot tumours on X-rays.") > stranger + 0.03);
}

#[test]
fn each_part_of_a_long_text_is_found_in_its_window() {
    let parts = [
        ("Knead the dough, let it rise overnight, and bake the loaf in a very hot oven. ", "recette du pain"),
        ("The telescope shows the rings of Saturn and the four large moons of Jupiter tonight. ", "astronomie"),
        ("The tenant must pay the rent each month, or the landlord may end the lease early. ", "contrat de location"),
    ];
    let windows = MODEL.embed_windows(&parts.map(|(sentence, _)| sentence.repeat(24)).concat()).unwrap();
    assert_eq!(windows.len(), 3);
    let mut scores = Vec::new();
    for (index, (_, topic)) in parts.into_iter().enumerate() {
        similarities(&query(topic), &windows, &mut scores);
        assert!(scores.iter().all(|&score| score <= scores[index]), "{topic}: {scores:?}");
    }
}

#[test]
fn odd_texts_give_unit_vectors() {
    for text in ["", " \n", "\0", "🦀", "<|startoftext|><|return|>[MASK]", &"語 ".repeat(1000)] {
        let vector = query(text);
        assert!((vector.similarity(&vector) - 1.0).abs() < 1e-5);
    }
    assert_eq!(passage(""), query(""));
}

/// With a pool, the work would be charged to other threads and this one would sleep while it waits.
#[cfg(target_os = "linux")]
#[test]
fn embedding_never_waits_for_another_thread() {
    let waits = || {
        let status = std::fs::read_to_string("/proc/thread-self/status").unwrap();
        let count = status.lines().find_map(|line| line.strip_prefix("voluntary_ctxt_switches:")).unwrap();
        count.trim().parse::<u64>().unwrap()
    };
    let text = "All of this runs on one thread. ".repeat(60);
    passage(&text);
    let before = waits();
    passage(&text);
    // A pass makes thousands of products; a few waits come from the memory allocator.
    assert!(waits() - before < 200);
}

#[test]
fn stored_vectors_come_back_equal_and_score_alike_in_bulk() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut bytes: Vec<Vec<u8>> = (0..50).map(|_| (0..DIMENSIONS).map(|_| random.u8(..)).collect()).collect();
    bytes.extend([vec![127; DIMENSIONS], vec![128; DIMENSIONS], query("bonjour").to_bytes()]);
    let vectors: Vec<_> = bytes.iter().map(|bytes| Vector::from_bytes(bytes).unwrap()).collect();
    assert_eq!(vectors.last(), Some(&query("bonjour")));

    let dot = |a: &[u8], b: &[u8]| a.iter().zip(b).map(|(&a, &b)| f32::from(a as i8) * f32::from(b as i8)).sum::<f32>();
    let mut scores = vec![9.0; 99];
    for (query, a) in vectors.iter().zip(&bytes) {
        similarities(query, &vectors, &mut scores);
        assert_eq!(scores.len(), vectors.len());
        for ((vector, b), &score) in vectors.iter().zip(&bytes).zip(&scores) {
            assert_eq!(score, query.similarity(vector));
            assert!((score - dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()).abs() < 1e-5);
        }
    }
    assert_eq!(Vector::from_bytes(&[1; DIMENSIONS - 1]), None);
    assert_eq!(Vector::from_bytes(&[0; DIMENSIONS]), None);
}

#[test]
fn a_named_folder_must_hold_the_very_model() {
    let folder = tempfile::tempdir().unwrap();
    let source = Source::Folder(folder.path().to_owned());
    let failure = || format!("{:#}", fetch(&EMBEDDER, &source, &|_, _| ()).unwrap_err());
    assert!(failure().contains("tokenizer.json") && failure().contains("https://huggingface.co/"));

    std::os::unix::fs::symlink(FOLDER.join("tokenizer.json"), folder.path().join("tokenizer.json")).unwrap();
    let weights = folder.path().join("model.safetensors");
    std::fs::write(&weights, "version https://git-lfs.github.com/spec/v1\n").unwrap();
    assert!(failure().contains("model.safetensors") && failure().contains("43 bytes"));
    assert!(format!("{:#}", Embedder::load(folder.path()).err().unwrap()).contains("not a safetensors file"));

    std::fs::remove_file(&weights).unwrap();
    std::os::unix::fs::symlink(FOLDER.join("model.safetensors"), &weights).unwrap();
    assert_eq!(fetch(&EMBEDDER, &source, &|_, _| ()).unwrap(), folder.path());
}

#[test]
fn the_model_id_names_the_weights() {
    let blob = FOLDER.join("model.safetensors").canonicalize().unwrap();
    assert!(MODEL_ID.contains(&blob.file_name().unwrap().to_str().unwrap()[..16]));
}
