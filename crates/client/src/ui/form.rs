//! The forms. Each changes only what was typed in it, since its file may have changed while it was open.
//!
//! A server's form shows secrets masked, and what comes back still masked keeps its value.

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::approvals::Approvals;
use crate::entry::{Edit, transport};
use crate::mask::{self, MASK};
use crate::value_text::strings;

#[derive(Clone, Default, Serialize, Deserialize)]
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
    /// The form as it was before anything was typed, as JSON.
    #[serde(skip_serializing)]
    pub opened: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ApprovalsForm {
    pub all: bool,
    pub enabled: String,
    pub disabled: String,
    /// As in a server's form.
    #[serde(skip_serializing)]
    pub opened: String,
}

impl ApprovalsForm {
    pub fn of(approvals: &Approvals) -> Self {
        let (enabled, disabled) = (approvals.enabled.join("\n"), approvals.disabled.join("\n"));
        let form = Self { all: approvals.all, enabled, disabled, opened: String::new() };
        Self { opened: serde_json::json!(form).to_string(), ..form }
    }

    /// `now` with what was typed.
    pub fn applied_to(&self, now: Approvals) -> Approvals {
        let opened = serde_json::from_str(&self.opened).unwrap_or_else(|_| Self::of(&now));
        let changed = |mut names: Vec<String>, opened: &str, typed: &str| {
            let (opened, typed) = (lines(opened), lines(typed));
            names.retain(|name| typed.contains(name) || !opened.contains(name));
            for added in typed.into_iter().filter(|name| !opened.contains(name)) {
                if !names.contains(&added) {
                    names.push(added);
                }
            }
            names
        };
        Approvals {
            all: if self.all == opened.all { now.all } else { self.all },
            enabled: changed(now.enabled, &opened.enabled, &self.enabled),
            disabled: changed(now.disabled, &opened.disabled, &self.disabled),
        }
    }
}

fn lines(text: &str) -> Vec<String> {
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
        let form = Self {
            name: name.into(),
            exists: true,
            transport: transport(entry).filter(|kind| ["stdio", "sse", "ws"].contains(kind)).unwrap_or("http").into(),
            url: masked["url"].as_str().unwrap_or_default().into(),
            command: masked["command"].as_str().unwrap_or_default().into(),
            args: strings(&masked["args"]).join("\n"),
            headers: pairs("headers", ": "),
            env: pairs("env", "="),
            opened: String::new(),
        };
        Self { opened: serde_json::json!(form).to_string(), ..form }
    }

    /// Once it has refused a field that also changed in the file, the form takes what was typed there.
    pub fn edit(&mut self, old: &Value) -> Result<Edit> {
        let now = Self::of(&self.name, old);
        let mut opened = serde_json::from_str(&self.opened).unwrap_or_else(|_| now.clone());
        let clash = self.catch_up(&mut opened, &now);
        self.opened = serde_json::json!(opened).to_string();
        if let Some((field, value)) = clash {
            bail!("the file's {field} changed while this form was open; it now has: {value}");
        }
        let unmask = |typed: &str, shown: &str, field: &str| match old[field].as_str() {
            Some(real) if typed == shown => Ok(real.to_owned()),
            _ if typed.contains(MASK) => bail!(RETYPE),
            _ => Ok(typed.trim().to_owned()),
        };
        let has_new_transport = !self.exists || self.transport != now.transport;
        let is_retyped = |typed: &str, shown: &str| has_new_transport || lines(typed) != lines(shown);
        let mut edit = Edit { transport: has_new_transport.then(|| self.transport.clone()), ..Edit::default() };
        if self.transport != "stdio" {
            edit.url = is_retyped(&self.url, &now.url).then(|| unmask(&self.url, &now.url, "url")).transpose()?;
            (edit.headers, edit.removed_headers) = changed_pairs(&self.headers, &opened.headers, &old["headers"], ':')?;
        } else if is_retyped(&self.command, &now.command) || is_retyped(&self.args, &now.args) {
            edit.command = [vec![unmask(&self.command, &now.command, "command")?], self.arguments(old)?].concat();
        }
        (edit.env, edit.removed_env) = changed_pairs(&self.env, &opened.env, &old["env"], '=')?;
        Ok(edit)
    }

    /// Gives each untouched field the value that it has `now`. Returns the name and the value of one that changed both here
    /// and in the file.
    fn catch_up(&mut self, opened: &mut Self, now: &Self) -> Option<(&'static str, String)> {
        for (name, typed, opened, now) in [
            ("type", &mut self.transport, &mut opened.transport, &now.transport),
            ("url", &mut self.url, &mut opened.url, &now.url),
            ("command", &mut self.command, &mut opened.command, &now.command),
            ("args", &mut self.args, &mut opened.args, &now.args),
        ] {
            let was = std::mem::replace(opened, now.clone());
            if lines(typed) == lines(&was) {
                typed.clone_from(now);
            } else if was != *now && lines(typed) != lines(now) {
                return Some((name, lines(now).join(" ")));
            }
        }
        None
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

/// The pairs to set, and the names to remove from `old`.
fn changed_pairs(typed: &str, opened: &str, old: &Value, sign: char) -> Result<(Vec<String>, Vec<String>)> {
    let name_in = |line: &String| line.split(sign).next().unwrap_or_default().trim().to_owned();
    let (typed, shown) = (lines(typed), lines(opened).iter().map(name_in).collect::<Vec<_>>());
    let mut set = Vec::new();
    for line in &typed {
        let value = line.split_once(sign).map_or("", |(_, value)| value);
        if value.trim() != MASK || !shown.contains(&name_in(line)) {
            ensure!(!value.contains(MASK), RETYPE);
            set.push(line.clone());
        }
    }
    let is_removed = |name: &&String| shown.contains(name) && typed.iter().all(|line| name_in(line) != **name);
    Ok((set, names(old).filter(is_removed).cloned().collect()))
}
