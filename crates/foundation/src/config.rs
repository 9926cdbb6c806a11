//! What did the user set? Flags beat the environment, which beats `config.toml`, which beats the defaults.

mod edit;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use etcetera::BaseStrategy;
use ipnet::IpNet;
use serde::Deserialize;

pub use self::edit::ConfigText;
use crate::paths::DocPath;

pub const DEFAULT_PORT: u16 = 3100;

/// `config.toml`. `docs/configuration.md` describes each key.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub corpus: Option<PathBuf>,
    pub data_dir: Option<PathBuf>,
    pub listen: Option<SocketAddr>,
    pub description: String,
    pub scan_interval_s: Option<std::num::NonZeroU64>,
    pub allow_peers: Vec<IpNet>,
    pub mounts: BTreeMap<String, PathBuf>,
    pub tls: TlsConfig,
    pub semantic: SemanticConfig,
    pub ocr: OcrConfig,
    pub notes: NotesConfig,
    pub activity: ActivityConfig,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TlsConfig {
    pub names: Vec<String>,
    pub tailscale: bool,
    pub cert: Option<PathBuf>,
    pub key: Option<PathBuf>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SemanticConfig {
    pub enabled: bool,
    pub rerank: bool,
    pub model_dir: Option<PathBuf>,
}

impl Default for SemanticConfig {
    fn default() -> Self {
        Self { enabled: true, rerank: true, model_dir: None }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OcrConfig {
    /// Folders whose pictures are read, besides `inbox/`.
    pub folders: Vec<DocPath>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NotesConfig {
    /// Folders that agents may write in, besides `memory/`.
    pub writable: Vec<DocPath>,
    /// 0 keeps revisions for ever.
    pub revision_days: u32,
    pub history_mib_per_key: NonZeroU32,
}

impl Default for NotesConfig {
    fn default() -> Self {
        Self { writable: Vec::new(), revision_days: 365, history_mib_per_key: const { NonZeroU32::new(1024).unwrap() } }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ActivityConfig {
    pub enabled: bool,
    pub max_events: u32,
}

impl Default for ActivityConfig {
    fn default() -> Self {
        Self { enabled: true, max_events: 100_000 }
    }
}

/// The config with its places resolved; every path in it is absolute.
#[derive(Clone, Debug)]
pub struct Settings {
    pub config: Config,
    pub config_file: PathBuf,
    pub data_dir: PathBuf,
    pub home: PathBuf,
}

/// Where one user's files are, unless they say otherwise.
#[derive(Clone, Debug)]
pub struct Places {
    pub home: PathBuf,
    pub config_file: PathBuf,
    pub data_dir: PathBuf,
}

impl Places {
    pub fn of_environment() -> Result<Self> {
        let platform =
            etcetera::base_strategy::choose_native_strategy().context("cannot find the home folder; set HOME")?;
        // On macOS the native config folder is for property lists only.
        let config_home = if cfg!(target_os = "macos") { platform.data_dir() } else { platform.config_dir() };
        Ok(Self::new(platform.home_dir(), &config_home, &platform.data_dir()))
    }

    /// With no XDG variable set, as for a service.
    pub fn under(home: &Path) -> Self {
        let [config, data] =
            if cfg!(target_os = "macos") { ["Library/Application Support"; 2] } else { [".config", ".local/share"] };
        Self::new(home, &home.join(config), &home.join(data))
    }

    fn new(home: &Path, config: &Path, data: &Path) -> Self {
        Self {
            home: home.into(),
            config_file: config.join("alexandria/config.toml"),
            data_dir: data.join("alexandria"),
        }
    }
}

/// `path` with the home folder in place of a leading `~`.
pub fn with_home(path: &Path, home: &Path) -> PathBuf {
    path.strip_prefix("~").map_or(path.into(), |rest| home.join(rest))
}

/// A path from a flag or a variable, made absolute. Nothing expands the `~` of `--flag=~/x`, a unit file or a plist.
pub fn locate(typed: &Path, home: &Path) -> Result<PathBuf> {
    Ok(std::path::absolute(with_home(typed, home))?.components().collect())
}

impl Settings {
    /// Reads the config file. One that was named must exist; the default one need not.
    pub fn load(config_file: Option<&Path>, data_dir: Option<&Path>) -> Result<Self> {
        let settings = Self::load_in(&Places::of_environment()?, config_file, data_dir)?;
        if let Some(named) = config_file {
            let found = settings.config_file.metadata();
            found.with_context(|| format!("cannot use the config file {}", named.display()))?;
        }
        Ok(settings)
    }

    /// Takes a missing config file for an empty one.
    pub fn load_in(places: &Places, config_file: Option<&Path>, data_dir: Option<&Path>) -> Result<Self> {
        let home = places.home.clone();
        let config_file = locate(config_file.unwrap_or(&places.config_file), &home)?;
        let mut config = match std::fs::read(&config_file) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Config::default(),
            read => read
                .map_err(anyhow::Error::from)
                .and_then(|bytes| Config::parse(&String::from_utf8(bytes).context("save it as UTF-8")?))
                .with_context(|| format!("cannot use the config file {}", config_file.display()))?,
        };
        config.resolve_paths(&home, config_file.parent().unwrap_or(&home));
        let data_dir = match data_dir.or(config.data_dir.as_deref()) {
            Some(folder) => locate(folder, &home)?,
            None => places.data_dir.clone(),
        };
        Ok(Self { config, config_file, data_dir, home })
    }

    pub fn corpus(&self) -> PathBuf {
        self.config.corpus.clone().unwrap_or_else(|| self.home.join("Alexandria"))
    }
}

impl Config {
    pub fn parse(text: &str) -> Result<Self> {
        let config: Self = toml::from_str(text)?;
        ensure!(config.tls.cert.is_some() == config.tls.key.is_some(), "set both tls.cert and tls.key, or neither");
        for name in config.mounts.keys() {
            if name.is_empty() || name.starts_with('.') || name.contains(['/', '\0']) {
                bail!("the mount name {name:?} must be a plain folder name, with no slash and no leading dot");
            }
        }
        Ok(config)
    }

    /// `~/` is the home folder, and a relative path starts beside the config file.
    pub fn resolve_paths(&mut self, home: &Path, beside: &Path) {
        let (tls, semantic) = (&mut self.tls, &mut self.semantic);
        let optional = [&mut self.corpus, &mut self.data_dir, &mut tls.cert, &mut tls.key, &mut semantic.model_dir];
        for path in optional.into_iter().flatten().chain(self.mounts.values_mut()) {
            *path = beside.join(with_home(path, home));
        }
    }
}
