use std::path::PathBuf;

use anyhow::{Context, Result};
use client::{Laptop, Pairing, bridge, claude_code};
use foundation::reply_limit::ReplyLimit;

use super::connect::HOW_TO_PAIR;

#[derive(clap::Args)]
pub struct Arguments {
    /// The file that `connect` wrote [default: the current folder's pairing, or else the latest]
    #[arg(long, value_name = "FILE")]
    pairing: Option<PathBuf>,
    /// In a project, use its pairing from beside this file; elsewhere use this one, or offer no tools if it is missing
    #[arg(long, value_name = "FILE", conflicts_with = "pairing")]
    outside_projects: Option<PathBuf>,
    /// Ask for replies of at most this many bytes, for a client that cuts longer ones [default: 40000]
    #[arg(long, value_name = "BYTES")]
    reply_bytes: Option<ReplyLimit>,
}

pub fn run(Arguments { pairing, outside_projects, reply_bytes }: Arguments) -> Result<()> {
    if let Some(file) = pairing {
        return bridge::run(&file, reply_bytes);
    }
    let laptop = Laptop::of_environment()?;
    let Some(global) = outside_projects else {
        let file = Pairing::current(&laptop)?.with_context(|| format!("this machine is not paired; {HOW_TO_PAIR}"))?;
        return bridge::run(&file, reply_bytes);
    };
    match claude_code::pairing_in(&laptop.working_folder, &std::path::absolute(global)?)? {
        Some(file) => bridge::run(&file, reply_bytes),
        None => bridge::run_without_access(),
    }
}
