//! What the user wants of the hook: on this laptop, and in each project.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use foundation::{clock, private_file};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Laptop, projects};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Choices {
    laptop: Choice,
    /// Each overrules the laptop's.
    projects: BTreeMap<PathBuf, Choice>,
    /// Nothing that is said in these, or below them, is kept.
    pub left_out_folders: Vec<PathBuf>,
}

/// `None` where the user has not said.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Choice {
    recall: Option<bool>,
    conversations: Option<Keeping>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Keeping {
    Off,
    Since(Timestamp),
}

pub(super) fn file(laptop: &Laptop) -> PathBuf {
    laptop.folder.join(format!("choices{}.json", laptop.profile_suffix()))
}

impl Choices {
    pub fn load(laptop: &Laptop) -> Result<Self> {
        let file = file(laptop);
        let read = || match std::fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            bytes => anyhow::Ok(serde_json::from_slice(&bytes?)?),
        };
        read().with_context(|| format!("cannot read {}; mend it, or delete it and choose again", file.display()))
    }

    pub fn save(&self, laptop: &Laptop) -> Result<()> {
        private_file::replace(&file(laptop), &serde_json::to_vec_pretty(self)?)
    }

    fn said<T>(&self, project: Option<&Path>, field: impl Fn(&Choice) -> Option<T>) -> Option<T> {
        project.and_then(|project| field(self.projects.get(project)?)).or_else(|| field(&self.laptop))
    }

    pub fn recalls(&self, project: Option<&Path>) -> bool {
        self.said(project, |choice| choice.recall).unwrap_or(true)
    }

    /// When the user opted in; `None` if conversations are not kept there.
    pub fn keeps_since(&self, project: Option<&Path>) -> Option<Timestamp> {
        match self.said(project, |choice| choice.conversations)? {
            Keeping::Since(since) => Some(since),
            Keeping::Off => None,
        }
    }

    pub fn leaves_out(&self, folder: &Path) -> bool {
        projects::nearest(&self.left_out_folders, folder).is_some()
    }

    fn places(&self) -> impl Iterator<Item = Option<&Path>> {
        self.projects.keys().map(|project| Some(project.as_path())).chain([None])
    }

    pub fn keeps_any(&self) -> bool {
        self.places().any(|place| self.keeps_since(place).is_some())
    }

    pub fn needs_hooks(&self) -> bool {
        self.keeps_any() || self.places().any(|place| self.recalls(place))
    }

    fn choice(&mut self, project: Option<&Path>) -> &mut Choice {
        match project {
            Some(project) => self.projects.entry(project.into()).or_default(),
            None => &mut self.laptop,
        }
    }

    /// Switching it off for the laptop switches it off in every project. Switching it on leaves a project's refusal alone.
    pub fn set_recall(&mut self, project: Option<&Path>, is_on: bool) {
        if project.is_none() && !is_on {
            self.projects.values_mut().for_each(|choice| choice.recall = choice.recall.filter(|is_on| !is_on));
        }
        self.choice(project).recall = Some(is_on);
    }

    /// The same holds here.
    pub fn set_conversations(&mut self, project: Option<&Path>, is_on: bool) {
        if project.is_none() && !is_on {
            for choice in self.projects.values_mut() {
                choice.conversations.take_if(|keeping| matches!(keeping, Keeping::Since(_)));
            }
        }
        let since = self.keeps_since(project).unwrap_or_else(clock::precisely_now);
        self.choice(project).conversations = Some(if is_on { Keeping::Since(since) } else { Keeping::Off });
    }
}
