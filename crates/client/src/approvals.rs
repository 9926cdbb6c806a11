//! Which servers of `.mcp.json` files Claude Code may connect.

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::Value;

use super::config::{Change, ConfigFile};
use super::value_text::strings;

pub(super) const ALL: &str = "enableAllProjectMcpServers";
const ENABLED: &str = "enabledMcpjsonServers";
const DISABLED: &str = "disabledMcpjsonServers";

pub const WARNING: &str = "Claude Code will start the commands in the .mcp.json of any folder that you open, without \
                           asking, even a repository that you have just cloned and do not trust.";

#[derive(Clone, Default, Serialize)]
pub struct Approvals {
    #[serde(rename = "enableAllProjectMcpServers")]
    pub all: bool,
    #[serde(rename = "enabledMcpjsonServers")]
    pub enabled: Vec<String>,
    #[serde(rename = "disabledMcpjsonServers")]
    pub disabled: Vec<String>,
}

impl Approvals {
    pub fn read(settings: &ConfigFile) -> Result<Self> {
        let member = |key| Ok((key, settings.get(&[key])?));
        Ok(Self::of(&[ALL, ENABLED, DISABLED].into_iter().map(member).collect::<Result<_>>()?))
    }

    pub(super) fn of(block: &Value) -> Self {
        Self { all: block[ALL] == true, enabled: strings(&block[ENABLED]), disabled: strings(&block[DISABLED]) }
    }

    /// Disabled wins.
    pub(super) fn allow(&self, name: &String) -> bool {
        !self.disabled.contains(name) && (self.all || self.enabled.contains(name))
    }

    /// Touches only the keys that differ, and removes one that is off or empty.
    pub fn plan(&self, settings: ConfigFile) -> Result<Change> {
        let old = Self::read(&settings)?;
        let in_both = |approvals: &Self, name| approvals.enabled.contains(name) && approvals.disabled.contains(name);
        for name in &self.enabled {
            ensure!(!in_both(self, name) || in_both(&old, name), "{name:?} cannot be both enabled and disabled");
        }
        let mut change = settings.change();
        for (key, old, new) in [(ENABLED, &old.enabled, &self.enabled), (DISABLED, &old.disabled, &self.disabled)] {
            if old != new {
                change = change.set(&[key], (!new.is_empty()).then(|| new.clone().into()))?;
            }
        }
        if self.all == old.all { Ok(change) } else { Self::switch_all(change, self.all) }
    }

    pub fn switch_all(change: Change, on: bool) -> Result<Change> {
        change.set(&[ALL], on.then_some(true.into()))
    }
}
