//! Edits TOML, keeping its comments and layout.

use anyhow::{Context, Result, bail};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::fault::fault_after;

pub struct TomlText {
    document: DocumentMut,
    /// What the parser drops.
    bom: bool,
    crlf: bool,
}

impl TomlText {
    pub fn parse(text: &str) -> Result<Self> {
        let document = text.parse().map_err(|error: toml_edit::TomlError| {
            let before = error.span().and_then(|span| text.get(..span.start));
            fault_after(before.unwrap_or(text), error.message())
        })?;
        Ok(Self { document, bom: text.starts_with('\u{feff}'), crlf: text.contains("\r\n") })
    }

    pub fn get(&self, place: &[&str]) -> Result<Option<Value>> {
        let whole: Value = toml::from_str(&self.document.to_string()).ok().context("it has no JSON equivalent")?;
        Ok(place.iter().try_fold(&whole, |value, key| value.get(key)).cloned())
    }

    pub fn set(&mut self, place: &[&str], value: Option<&Value>) -> Result<()> {
        let (last, parents) = place.split_last().context("no key is named")?;
        let mut table: &mut dyn TableLike = self.document.as_table_mut();
        for key in parents {
            table = table_at(table, key)?;
        }
        put(table, last, value)
    }

    pub fn render(&self) -> String {
        let text = format!("{}{}", if self.bom { "\u{feff}" } else { "" }, self.document);
        // Inside a string, a line end is part of the value.
        let same_values = |other: &String| other.parse::<toml::Table>().ok() == text.parse().ok();
        self.crlf.then(|| text.replace("\r\n", "\n").replace('\n', "\r\n")).filter(same_values).unwrap_or(text)
    }
}

fn table_at<'a>(parent: &'a mut dyn TableLike, key: &str) -> Result<&'a mut dyn TableLike> {
    if !parent.contains_key(key) {
        let mut table = Table::new();
        table.set_implicit(true);
        parent.insert(key, Item::Table(table));
    }
    parent.get_mut(key).and_then(Item::as_table_like_mut).with_context(|| format!("{key} is not a table"))
}

fn put(table: &mut dyn TableLike, key: &str, value: Option<&Value>) -> Result<()> {
    let mut new: toml_edit::Value = match value {
        None => {
            table.remove(key);
            return Ok(());
        }
        Some(Value::Object(fields)) => {
            let inner = table_at(table, key)?;
            let keys: Vec<_> = inner.iter().map(|(key, _)| key.to_owned()).chain(fields.keys().cloned()).collect();
            return keys.iter().try_for_each(|key| put(inner, key, fields.get(key)));
        }
        Some(Value::String(text)) => text.into(),
        Some(Value::Array(items)) if items.iter().all(Value::is_string) => {
            items.iter().filter_map(Value::as_str).collect()
        }
        Some(_) => bail!("only text and lists of text are written to TOML"),
    };
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *new.decor_mut() = old.decor().clone();
            *old = new;
        }
        None => {
            table.insert(key, Item::Value(new));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn for_any_file_an_edit_is_refused_or_changes_only_its_key() {
        let pieces = [
            "[a]\n",
            "[a.b]\n",
            "[a.b.env]\n",
            "[[a]]\n",
            "[c]\r\n",
            "a = {}\n",
            "b = { env = {} }\n",
            "a.b.args = []\n",
            "b.x = 1\n",
            "args = 'x' # note\n",
            "x = \"\"\"\n1\n2\"\"\"\n",
            "\r\n",
            "# note\n",
            "\u{feff}",
        ];
        property::for_strings(&pieces, 1500, |before| {
            for value in [Some(json!({"args": [before], "env": {before: before}})), None] {
                let Ok(mut toml) = TomlText::parse(before) else { break };
                let Ok(mut expected) = toml::from_str::<Value>(before) else { break };
                // As in `Change::set`.
                if toml.get(&["a", "b"]).unwrap() == value || toml.set(&["a", "b"], value.as_ref()).is_err() {
                    continue;
                }
                let mut saved: Value = toml::from_str(&toml.render()).unwrap();
                // A table that no header declares goes with its last key.
                for whole in [&mut saved, &mut expected].into_iter().filter(|whole| whole["a"].is_null()) {
                    whole["a"] = json!({});
                }
                match value {
                    Some(value) => expected["a"]["b"] = value,
                    None => drop(expected["a"].as_object_mut().unwrap().remove("b")),
                }
                assert_eq!(saved, expected, "{}", toml.render());
            }
        });
    }
}
