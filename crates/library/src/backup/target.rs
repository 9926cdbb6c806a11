//! Where a backup's notes go on this machine, and the config that says so.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use foundation::config::{Config, ConfigText, Settings, locate};
use index::corpus::{Corpus, KnownRoots};

use super::layout::Manifest;
use super::unpack::Note;

pub(super) struct Target {
    pub corpus: Corpus,
    pub config: ConfigText,
}

/// The backup's config, with this machine's own folders wherever it has chosen some.
pub(super) fn choose(
    here: &Settings,
    named: Option<&Path>,
    manifest: &Manifest,
    archived: &str,
    notes: &[Note],
) -> Result<Target> {
    let mut settings =
        Settings { config: Config::parse(archived).context("its config cannot be used")?, ..here.clone() };
    settings.config.resolve_paths(&here.home, here.config_file.parent().unwrap_or(&here.home));
    let mut config = ConfigText::parse(archived)?;
    // What was in the old home goes in the new one.
    let moved = |dir: &PathBuf| dir.strip_prefix(&manifest.home).map_or(dir.clone(), |rest| here.home.join(rest));

    let named = named.map(|named| locate(named, &here.home)).transpose()?;
    let chosen = named.clone().or(here.config.corpus.clone()).or(KnownRoots::load(&here.data_dir).corpus);
    let main = chosen.unwrap_or_else(|| moved(&manifest.corpus));
    if main != settings.corpus() {
        config.set_path(&["corpus"], &main)?;
        settings.config.corpus = Some(main.clone());
    }
    let mounts = manifest.mounts.iter().map(|(name, dir)| (name.clone(), moved(dir)));
    for (name, dir) in mounts.chain(here.config.mounts.clone()) {
        if settings.config.mounts.get(&name) != Some(&dir) {
            config.set_path(&["mounts", &name], &dir)?;
            settings.config.mounts.insert(name, dir);
        }
    }
    match &here.config.data_dir {
        same if *same == settings.config.data_dir => {}
        Some(dir) => config.set_path(&["data_dir"], dir)?,
        None => config.remove("data_dir"),
    }
    Config::parse(&config.text()).context("its config cannot be used")?;

    let corpus = Corpus::new(&settings);
    for root in corpus.roots().filter(|root| !root.dir.is_dir()) {
        let cure = match root.name.is_root() {
            // Anywhere else, a missing folder may be a volume that is not mounted.
            true if named.is_some() || root.dir.starts_with(&here.home) => continue,
            true => "name another with --corpus".into(),
            false if notes.iter().all(|note| corpus.root_of(&note.path).name != root.name) => continue,
            false => format!("set mounts.{} in {}", root.name, here.config_file.display()),
        };
        bail!("its notes belong in {}; mount or create that folder, or {cure}", root.dir.display());
    }
    foundation::private_file::create_folder(&main)?;
    Ok(Target { corpus, config })
}
