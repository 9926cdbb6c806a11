//! A server's form. It shows secrets masked, and what comes back still masked keeps its value.

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::entry::{Edit, transport};
use crate::mask::{self, MASK};
use crate::value_text::strings;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ServerForm {
    pub name: String,
    pub exists: bool,
    pub transport: String,
    pub url: String,
    pub command: String,
    pub args: String,
    pub headers: String,
    pub env: String,
}

pub fn lines(text: &str) -> Vec<String> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).map(Into::into).collect()
}

fn names(pairs: &Value) -> impl Iterator<Item = &String> {
    pairs.as_object().into_iter().flat_map(|pairs| pairs.keys())
}

const RETYPE: &str = "a value that holds **** was changed; type it whole, with its secret";

impl ServerForm {
    pub fn of(name: &str, entry: &Value) -> Self {
        let masked = mask::value(entry);
        let pairs = |field, sign| names(&entry[field]).map(|name| format!("{name}{sign}{MASK}\n")).collect();
        Self {
            name: name.into(),
            exists: true,
            transport: transport(entry).filter(|kind| ["stdio", "sse", "ws"].contains(kind)).unwrap_or("http").into(),
            url: masked["url"].as_str().unwrap_or_default().into(),
            command: masked["command"].as_str().unwrap_or_default().into(),
            args: strings(&masked["args"]).join("\n"),
            headers: pairs("headers", ": "),
            env: pairs("env", "="),
        }
    }

    pub fn edit(&self, old: &Value) -> Result<Edit> {
        let shown = Self::of(&self.name, old);
        let unmask = |typed: &str, shown: &str, field: &str| match old[field].as_str() {
            Some(real) if typed == shown => Ok(real.to_owned()),
            _ if typed.contains(MASK) => bail!(RETYPE),
            _ => Ok(typed.trim().to_owned()),
        };
        let mut edit = Edit { transport: Some(self.transport.clone()), ..Edit::default() };
        if self.transport == "stdio" {
            edit.command = [vec![unmask(&self.command, &shown.command, "command")?], self.arguments(old)?].concat();
        } else {
            edit.url = Some(unmask(&self.url, &shown.url, "url")?);
            (edit.headers, edit.removed_headers) = changed_pairs(&self.headers, &old["headers"], ':')?;
        }
        (edit.env, edit.removed_env) = changed_pairs(&self.env, &old["env"], '=')?;
        Ok(edit)
    }

    fn arguments(&self, old: &Value) -> Result<Vec<String>> {
        let (real, typed) = (strings(&old["args"]), lines(&self.args));
        let shown = mask::arguments(&real);
        if typed == lines(&shown.join("\n")) {
            return Ok(real);
        }
        ensure!(
            real.iter().all(|argument| lines(argument) == [argument.as_str()]),
            "an argument is empty, or has a line break or an outer space; change these with `alexandria mcp edit`"
        );
        let unmask = |(at, line): (usize, &String)| {
            if !line.contains(MASK) {
                return Ok(line.clone());
            }
            let mut alike: Vec<_> = (0..shown.len()).filter(|own| shown[*own] == *line).collect();
            // A mask alone is known by the option before it.
            if alike.len() > 1 {
                alike.retain(|own| shown[..*own].last() == typed[..at].last());
            }
            alike.first().filter(|_| alike.len() == 1).map(|own| real[*own].clone()).context(RETYPE)
        };
        typed.iter().enumerate().map(unmask).collect()
    }
}

/// The pairs to set, and the names to remove.
fn changed_pairs(typed: &str, old: &Value, sign: char) -> Result<(Vec<String>, Vec<String>)> {
    let (mut set, mut kept) = (Vec::new(), Vec::new());
    for line in lines(typed) {
        let (name, value) = line.split_once(sign).unwrap_or((&line, ""));
        kept.push(name.trim().to_owned());
        if value.trim() != MASK || old.get(name.trim()).is_none() {
            ensure!(!value.contains(MASK), RETYPE);
            set.push(line);
        }
    }
    Ok((set, names(old).filter(|name| !kept.contains(name)).cloned().collect()))
}
