//! The user whose notes are served. Under sudo that is the one who typed the command, not root.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use foundation::config::{Places, Settings};
use nix::unistd::{self, Gid, Uid, User};

use super::groups;

#[derive(Clone, Debug)]
pub struct Owner {
    pub name: String,
    pub uid: Uid,
    gid: Gid,
    pub places: Places,
    /// The places that a service starts from: it sees none of the shell's variables.
    pub service_places: Places,
}

impl Owner {
    /// The user called `name`; without one, whoever is at the keyboard.
    pub fn find(name: Option<&str>) -> Result<Self> {
        let own = unistd::geteuid();
        let user = match name.map(str::to_owned).or_else(sudo_user) {
            Some(name) => User::from_name(&name)?.with_context(|| format!("there is no user called {name:?}"))?,
            None => User::from_uid(own)?.with_context(|| format!("user {own} has no account on this machine"))?,
        };
        let service_places = Places::under(&user.dir);
        let places = if user.uid == own { Places::of_environment()? } else { service_places.clone() };
        Ok(Self { name: user.name, uid: user.uid, gid: user.gid, places, service_places })
    }

    /// Does `work` with the owner's rights, so that root leaves no file of its own, and follows no link, in their home.
    pub fn act<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let (uid, gid) = (unistd::geteuid(), unistd::getegid());
        if !uid.is_root() || self.uid.is_root() {
            return work();
        }
        self.join_groups()?;
        unistd::setegid(self.gid).and_then(|()| unistd::seteuid(self.uid))?;
        let outcome = work();
        unistd::seteuid(uid).and_then(|()| unistd::setegid(gid))?;
        outcome
    }

    fn join_groups(&self) -> Result<()> {
        groups::take_those_of(&self.name, self.gid).with_context(|| format!("cannot take the groups of {}", self.name))
    }
}

fn sudo_user() -> Option<String> {
    std::env::var("SUDO_USER").ok().filter(|name| unistd::geteuid().is_root() && name != "root")
}

/// The places that flags or the environment name.
#[derive(Clone, Copy)]
pub struct Named<'a> {
    pub config_file: Option<&'a Path>,
    pub data_dir: Option<&'a Path>,
}

impl Named<'_> {
    pub fn settings_of(self, owner: &Owner) -> Result<Settings> {
        Settings::load_in(&owner.places, self.config_file, self.data_dir)
    }

    /// Under sudo, runs the command again as the invoking user: root's own folders are never what was meant.
    pub fn leave_sudo(self) -> Result<()> {
        if sudo_user().is_none() || self.data_dir.is_some() {
            return Ok(());
        }
        let (owner, mut again) = (Owner::find(None)?, Command::new(std::env::current_exe()?));
        if !owner.uid.is_root() {
            owner.join_groups()?;
            unistd::setgid(owner.gid).and_then(|()| unistd::setuid(owner.uid))?;
        }
        again.args(std::env::args_os().skip(1)).env("HOME", &owner.service_places.home).env_remove("SUDO_USER");
        Err(again.exec()).with_context(|| format!("cannot run this as {}; leave sudo out", owner.name))
    }
}
