//! Speed, memory and accuracy of the embedding model, on one core.
//!
//! `cargo bench --bench embedding -- FOLDER…`, where each folder is a test set in BEIR's form: `corpus.jsonl`,
//! `queries.jsonl` and `qrels.tsv`. Accuracy is measured against the plain f32 network at the end of this file.

use std::collections::HashMap;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Error, Result};
use models::{DIMENSIONS, EMBEDDER, Embedder, Source, Vector, fetch, similarities};
use safetensors::SafeTensors;
use tokenizers::{EncodeOptions, Tokenizer};

/// The daemon's, since a pass allocates much.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PAIRS: usize = 150;
const REFERENCE_PAIRS: usize = 12;

fn main() -> Result<()> {
    let folder = fetch(&EMBEDDER, &Source::Hub, &|_, _| ())?;
    println!("check the cached files: {:.0} ms", timed(|| fetch(&EMBEDDER, &Source::Hub, &|_, _| ())).1);
    let (model, milliseconds) = timed(|| Embedder::load(&folder));
    let model = model?;
    println!("load: {milliseconds:.0} ms");
    model.embed_windows(&"word ".repeat(500))?;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    status
        .lines()
        .filter(|line| line.starts_with("VmRSS") || line.starts_with("VmHWM"))
        .for_each(|line| println!("{line}"));

    let query = model.embed("a query")?;
    let (vectors, mut scores) = (vec![query.clone(); 170_000], Vec::new());
    report("scan 170,000 vectors, ms", (0..50).map(|_| timed(|| similarities(&query, &vectors, &mut scores)).1));

    for set in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        println!("{set}");
        measure(&model, &folder, &related_pairs(Path::new(&set))?)?;
    }
    Ok(())
}

fn measure(model: &Embedder, folder: &Path, pairs: &[(String, String)]) -> Result<()> {
    let tokenizer = tokenizers::from_file(folder.join("tokenizer.json")).map_err(Error::from_boxed)?;
    let (mut queries, mut passages, mut latencies, mut rates) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (query, passage) in pairs {
        let (vector, milliseconds) = timed(|| model.embed(query));
        queries.push(vector?);
        latencies.push(milliseconds);
        let (windows, milliseconds) = timed(|| model.embed_windows(passage));
        passages.push(windows?.swap_remove(0));
        rates.push(tokens(&tokenizer, passage)?.len() as f32 / milliseconds * 1e3);
    }
    report("  one query, ms", latencies);
    report("  passages, tokens a second", rates);
    report("  cosine, related", queries.iter().zip(&passages).map(|(query, passage)| query.similarity(passage)));
    let strangers = |index: usize| -> Vec<f32> {
        let others = passages.iter().zip(pairs).filter(|(_, pair)| pair.1 != pairs[index].1);
        others.map(|(passage, _)| queries[index].similarity(passage)).collect()
    };
    report("  cosine, unrelated", (0..pairs.len()).flat_map(strangers));
    report("  cosine, best unrelated", (0..pairs.len()).map(|index| strangers(index).into_iter().fold(0.0, f32::max)));

    let bytes = std::fs::read(folder.join("model.safetensors"))?;
    let reference = Reference(SafeTensors::deserialize(&bytes)?);
    let (mut of_queries, mut of_passages) = (Vec::new(), Vec::new());
    for (index, (query, passage)) in pairs.iter().enumerate().take(REFERENCE_PAIRS) {
        of_queries.push(agreement(&reference.encode(&tokens(&tokenizer, query)?)?, &queries[index]));
        let tokens = tokens(&tokenizer, passage)?;
        if tokens.len() <= 512 {
            of_passages.push(agreement(&reference.encode(&tokens)?, &passages[index]));
        }
    }
    report("  cosine with f32, queries", of_queries);
    report("  cosine with f32, passages", of_passages);
    Ok(())
}

/// Queries spread over the set, each with a passage that answers it.
fn related_pairs(set: &Path) -> Result<Vec<(String, String)>> {
    let read = |name| std::fs::read_to_string(set.join(name)).with_context(|| format!("{name} in {}", set.display()));
    let texts = |name| -> Result<HashMap<String, String>> {
        let entry = |line| -> Result<_> {
            let record: serde_json::Value = serde_json::from_str(line)?;
            let field = |name| record[name].as_str().unwrap_or_default();
            Ok((field("_id").to_owned(), format!("{}\n{}", field("title"), field("text")).trim().to_owned()))
        };
        read(name)?.lines().map(entry).collect()
    };
    let (queries, corpus) = (texts("queries.jsonl")?, texts("corpus.jsonl")?);
    let pair = |line: &str| {
        let mut fields = line.split('\t');
        Some((queries.get(fields.next()?)?.clone(), corpus.get(fields.next()?)?.clone()))
    };
    let pairs: Vec<_> = read("qrels.tsv")?.lines().filter_map(pair).collect();
    let step = (pairs.len() / PAIRS).max(1);
    Ok(pairs.into_iter().step_by(step).take(PAIRS).collect())
}

fn tokens(tokenizer: &Tokenizer, text: &str) -> Result<Vec<u32>> {
    Ok(tokenizer.encode(text, &EncodeOptions::default()).wait().map_err(Error::from_boxed)?[0].ids().to_vec())
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f32) {
    let start = Instant::now();
    (black_box(work()), start.elapsed().as_secs_f32() * 1e3)
}

fn report(name: &str, values: impl IntoIterator<Item = f32>) {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f32::total_cmp);
    let [least, low, median, high] = [0, 5, 50, 95].map(|percent| values[values.len() * percent / 100]);
    println!("{name}: min {least:.4}, p5 {low:.4}, p50 {median:.4}, p95 {high:.4}");
}

/// The cosine of an exact vector with a stored one, which was turned by a Hadamard matrix in blocks of 128.
fn agreement(exact: &[f32], stored: &Vector) -> f32 {
    let sign = |row: usize, column: usize| if (row & column).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 };
    let turn = |row: usize| (0..128).map(|column| sign(row, column) * exact[row / 128 * 128 + column]).sum();
    let turned: Vec<f32> = (0..DIMENSIONS).map(turn).collect();
    let stored: Vec<f32> = stored.to_bytes().into_iter().map(|byte| f32::from(byte.cast_signed())).collect();
    dot(&turned, &stored) / (dot(&turned, &turned) * dot(&stored, &stored)).sqrt()
}

fn dot(left: &[f32], right: &[f32]) -> f32 {
    let mut sums = [0.0; 32];
    for (left, right) in left.as_chunks::<32>().0.iter().zip(right.as_chunks::<32>().0) {
        sums = std::array::from_fn(|lane| sums[lane] + left[lane] * right[lane]);
    }
    sums.iter().sum()
}

type Rows = Vec<Vec<f32>>;

/// ModernBERT with no short cut, sharing no code with the product.
struct Reference<'a>(SafeTensors<'a>);

impl Reference<'_> {
    fn encode(&self, tokens: &[u32]) -> Result<Vec<f32>> {
        let table = self.0.tensor("embeddings.tok_embeddings.weight")?;
        let row = |&token: &u32| widen(&table.data()[token as usize * 2 * DIMENSIONS..][..2 * DIMENSIONS]);
        let mut stream = self.norm("embeddings.norm", &tokens.iter().map(row).collect())?;
        for depth in 0..12 {
            let name = |part| format!("layers.{depth}.{part}");
            let normed = if depth == 0 { stream.clone() } else { self.norm(&name("attn_norm"), &stream)? };
            let (theta, reach) = if depth % 3 == 0 { (150_000.0, usize::MAX) } else { (160_000.0, 64) };
            let attended = attend(self.project(&name("attn.Wqkv"), &normed)?, theta, reach);
            add(&mut stream, self.project(&name("attn.Wo"), &attended)?);
            let widened = self.project(&name("mlp.Wi"), &self.norm(&name("mlp_norm"), &stream)?)?;
            let gate = |row: &Vec<f32>| row.iter().zip(&row[1536..]).map(|(a, b)| a / (1.0 + (-a).exp()) * b).collect();
            add(&mut stream, self.project(&name("mlp.Wo"), &widened.iter().map(gate).collect())?);
        }
        Ok(self.norm("final_norm", &stream)?.swap_remove(0))
    }

    fn weights(&self, name: &str) -> Result<Vec<f32>> {
        Ok(widen(self.0.tensor(&format!("{name}.weight"))?.data()))
    }

    fn project(&self, name: &str, rows: &Rows) -> Result<Rows> {
        let weights = self.weights(name)?;
        Ok(rows.iter().map(|row| weights.chunks(row.len()).map(|channel| dot(channel, row)).collect()).collect())
    }

    fn norm(&self, name: &str, rows: &Rows) -> Result<Rows> {
        let gains = self.weights(name)?;
        let norm = |row: &Vec<f32>| {
            let mean = row.iter().sum::<f32>() / DIMENSIONS as f32;
            let variance = row.iter().map(|value| (value - mean).powi(2)).sum::<f32>() / DIMENSIONS as f32;
            row.iter().zip(&gains).map(|(value, gain)| (value - mean) / (variance + 1e-5).sqrt() * gain).collect()
        };
        Ok(rows.iter().map(norm).collect())
    }
}

fn attend(mut rows: Rows, theta: f32, reach: usize) -> Rows {
    for (position, row) in rows.iter_mut().enumerate() {
        for head in row[..2 * DIMENSIONS].chunks_mut(32) {
            for pair in 0..16 {
                let (sin, cos) = (position as f32 / theta.powf(pair as f32 / 16.0)).sin_cos();
                let (low, high) = (head[pair], head[pair + 16]);
                (head[pair], head[pair + 16]) = (low * cos - high * sin, high * cos + low * sin);
            }
        }
    }
    let mut output = vec![vec![0.0; DIMENSIONS]; rows.len()];
    for (position, output) in output.iter_mut().enumerate() {
        let seen = &rows[position.saturating_sub(reach)..=position.saturating_add(reach).min(rows.len() - 1)];
        for head in (0..DIMENSIONS).step_by(32) {
            let query = &rows[position][head..head + 32];
            let scores: Vec<_> = seen.iter().map(|row| dot(query, &row[DIMENSIONS + head..]) / 32f32.sqrt()).collect();
            let highest = scores.iter().copied().fold(f32::MIN, f32::max);
            let total: f32 = scores.iter().map(|score| (score - highest).exp()).sum();
            for (row, score) in seen.iter().zip(scores) {
                let weight = (score - highest).exp() / total;
                for (output, value) in output[head..head + 32].iter_mut().zip(&row[2 * DIMENSIONS + head..]) {
                    *output += weight * value;
                }
            }
        }
    }
    output
}

fn add(stream: &mut Rows, change: Rows) {
    stream.iter_mut().flatten().zip(change.into_iter().flatten()).for_each(|(value, change)| *value += change);
}

fn widen(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&[low, high]| f32::from_le_bytes([0, 0, low, high])).collect()
}
