use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::client::{Laptop, Pairing, bridge};

#[derive(clap::Args)]
pub struct Arguments {
    /// The file that `connect` wrote [default: the current folder's pairing, or else the latest]
    #[arg(long, value_name = "FILE")]
    pairing: Option<PathBuf>,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let file = match arguments.pairing {
        Some(file) => file,
        None => Pairing::current(&Laptop::of_environment()?)?.context(
            "this machine is not paired; run `alexandria pair NAME` on the server, then `alexandria connect LINK` here",
        )?,
    };
    bridge::run(&file)
}
