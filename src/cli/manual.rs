use std::path::Path;

use anyhow::{Context, Result};
use clap_complete::Shell;

pub fn run(command: clap::Command, folder: &Path) -> Result<()> {
    let write = || -> std::io::Result<()> {
        std::fs::create_dir_all(folder)?;
        for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
            clap_complete::generate_to(shell, &mut command.clone(), "alexandria", folder)?;
        }
        clap_mangen::generate_to(command, folder)
    };
    write().with_context(|| format!("cannot write to {}", folder.display()))
}
