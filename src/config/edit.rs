//! Changes keys of `config.toml`, and leaves its comments and layout alone.

use std::path::Path;

use anyhow::{Context, Result};
use toml_edit::{DocumentMut, Item, Value};

use crate::private_file;

/// Every key, commented out.
const EXAMPLE: &str = include_str!("../../packaging/config.toml");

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
    pub fn set(&mut self, key: &[&str], value: impl Into<Value>) {
        let item = key.iter().fold(self.0.as_item_mut(), |table, name| &mut table[name]);
        let mut value = value.into();
        if let Some(old) = item.as_value() {
            *value.decor_mut() = old.decor().clone();
        }
        *item = Item::Value(value);
    }

    pub fn set_path(&mut self, key: &[&str], path: &Path) -> Result<()> {
        let text = path.to_str().with_context(|| format!("rename {}: its name is not valid UTF-8", path.display()))?;
        self.set(key, text);
        Ok(())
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
        assert!(include_str!("../../docs/configuration.md").contains(EXAMPLE));
    }

    #[test]
    fn an_edit_keeps_comments() {
        let mut config =
            ConfigText::parse("\u{feff}# mine\r\ncorpus = 'a' # here\r\n[tls]\r\ntailscale = true\r\n").unwrap();
        config.set(&["corpus"], "b");
        config.set(&["semantic", "enabled"], false);
        assert!(config.text().starts_with("# mine\ncorpus = \"b\" # here\n"), "{}", config.text());
        let read = Config::parse(&config.text()).unwrap();
        assert!(read.tls.tailscale && !read.semantic.enabled);
    }
}
