//! How often the top ten by words differs from scoring every match in full and judging it on nearness.
//!
//! `cargo bench --bench shortcuts -- FOLDER [QUERIES]`

mod workload;

use foundation::access::Access;
use foundation::config::Settings;
use index::Index;
use search::{Request, search};

fn main() -> anyhow::Result<()> {
    let (source, count) = workload::arguments(500);
    let home = workload::harness::Home::new();
    let mut settings = Settings::load(Some(&home.path().join("config.toml")), Some(home.path()))?;
    settings.config.corpus = Some(std::path::absolute(&source)?);
    let index = Index::open(&settings)?;
    index.settle()?;
    let samples = workload::samples(&source, count);
    for (kind, long) in [("short", false), ("long", true)] {
        let (mut lists, mut firsts, mut passages) = (0, 0, 0);
        for sample in &samples {
            let request = Request::new(if long { &sample.long } else { &sample.short }, Default::default());
            let top = |exhaustive| {
                let answer = search(&index, &Access::operator(), &Request { exhaustive, ..request.clone() });
                answer.map(|answer| answer.hits.into_iter().map(|hit| (hit.path, hit.lines)).collect::<Vec<_>>())
            };
            let (quick, full) = (top(false)?, top(true)?);
            lists += usize::from(quick != full);
            firsts += usize::from(quick.first() != full.first());
            passages += full.iter().filter(|hit| !quick.contains(hit)).count();
        }
        println!(
            "{kind}, {count} queries: {lists} lists differ, {firsts} in first place; {passages} passages are missing"
        );
    }
    Ok(())
}
