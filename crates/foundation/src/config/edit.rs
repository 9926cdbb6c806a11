//! Changes keys of `config.toml`, and leaves its comments and layout alone.

use std::path::Path;

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, Item, Value};

use crate::private_file;

/// Every key, commented out.
const EXAMPLE: &str = include_str!("../../../../packaging/config.toml");

pub struct ConfigText(DocumentMut);

impl ConfigText {
    pub fn parse(text: &str) -> Result<Self> {
        Ok(Self(text.trim_start_matches('\u{feff}').parse()?))
    }

    /// The annotated example stands in for a file that does not exist.
    pub fn read(file: &Path) -> Result<Self> {
        match std::fs::read_to_string(file) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Self::parse(EXAMPLE),
            text => Self::parse(&text?),
        }
        .with_context(|| format!("cannot use the config file {}", file.display()))
    }

    /// `key` is the names of the tables, then the key's own.
    pub fn set(&mut self, key: &[&str], value: impl Into<Value>) -> Result<()> {
        let item = key.iter().try_fold(self.0.as_item_mut(), |table, name| table.get_mut(name));
        let item = item.with_context(|| format!("cannot set {}: write {} as a table", key.join("."), key[0]))?;
        let mut value = value.into();
        if let Some(old) = item.as_value() {
            *value.decor_mut() = old.decor().clone();
        }
        *item = Item::Value(value);
        Ok(())
    }

    pub fn set_path(&mut self, key: &[&str], path: &Path) -> Result<()> {
        let text = path.to_str().with_context(|| format!("rename {}: its name is not valid UTF-8", path.display()))?;
        self.set(key, text)
    }

    pub fn remove(&mut self, key: &str) {
        self.0.remove(key);
    }

    pub fn text(&self) -> String {
        self.0.to_string()
    }

    /// A symbolic link, as dotfile tools make, stays one.
    pub fn write(&self, file: &Path) -> Result<()> {
        file.parent().map(private_file::create_folder).transpose()?;
        private_file::replace(&file.canonicalize().unwrap_or_else(|_| file.into()), self.text().as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    fn uncommented() -> String {
        let lines =
            EXAMPLE.lines().map(|line| line.strip_prefix('#').filter(|key| !key.starts_with(' ')).unwrap_or(line));
        lines.collect::<Vec<_>>().join("\n")
    }

    #[test]
    fn the_example_sets_nothing_and_shows_every_key() {
        assert_eq!(format!("{:?}", Config::parse(EXAMPLE).unwrap()), format!("{:?}", Config::default()));
        Config::parse(&uncommented()).unwrap();
        let example: toml::Table = uncommented().parse().unwrap();
        let tables = example.iter().filter_map(|(name, table)| Some((format!("[{name}]"), table.as_table()?)));
        for (header, table) in tables.filter(|(header, _)| header != "[mounts]").chain([(String::new(), &example)]) {
            // The refusal of an unknown key lists the known ones.
            let refusal = Config::parse(&format!("{header}\nunknown = 0")).unwrap_err().to_string();
            for key in refusal.split_once("expected").unwrap().1.split('`').skip(1).step_by(2) {
                assert!(table.contains_key(key), "packaging/config.toml lacks {header} {key}");
            }
        }
    }

    #[test]
    fn the_manual_quotes_the_example() {
        assert!(include_str!("../../../../docs/configuration.md").contains(EXAMPLE));
    }

    #[test]
    fn an_edit_keeps_comments() {
        let mut config =
            ConfigText::parse("\u{feff}# mine\r\ncorpus = 'a' # here\r\n[tls]\r\ntailscale = true\r\n").unwrap();
        config.set(&["corpus"], "b").unwrap();
        config.set(&["semantic", "enabled"], false).unwrap();
        assert!(config.text().starts_with("# mine\ncorpus = \"b\" # here\n"), "{}", config.text());
        let read = Config::parse(&config.text()).unwrap();
        assert!(read.tls.tailscale && !read.semantic.enabled);
    }

    #[test]
    fn for_any_config_an_edit_changes_only_its_keys() {
        let pieces = [
            "corpus = 'a' # here\n",
            "[semantic]\n",
            "semantic = []\n",
            "semantic = ",
            "semantic.",
            "enabled = true\n",
            "[mounts]\r\n",
            "mounts = ",
            "m = 'b'\n",
            "{}\n",
            "[]\n",
            "[tls]\n",
            "description = \"\"\"\r\n1\r\n2\"\"\"\n",
            "data_dir = 'c'\n",
            "# note\n",
            "\u{feff}",
        ];
        property::for_strings(&pieces, 3000, |before| {
            let Ok(mut expected) = Config::parse(before) else { return };
            let mut config = ConfigText::parse(before).unwrap();
            config.set(&["corpus"], before).unwrap();
            config.set(&["mounts", "m"], "new").unwrap();
            if config.set(&["semantic", "enabled"], false).is_err() {
                return assert!(config.0["semantic"].is_array() || config.0["semantic"].is_array_of_tables());
            }
            config.remove("data_dir");
            (expected.corpus, expected.semantic.enabled, expected.data_dir) = (Some(before.into()), false, None);
            expected.mounts.insert("m".into(), "new".into());
            assert_eq!(format!("{:?}", Config::parse(&config.text()).unwrap()), format!("{expected:?}"));
        });
    }
}
