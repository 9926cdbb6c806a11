//! What cannot be rebuilt, as one `.tar.gz`: written while the daemon runs, and put back on any machine.

mod archive;
mod destination;
mod ignore_files;
mod layout;
mod memory;
mod put_back;
mod restore;
mod target;
mod unpack;

pub use self::archive::{Source, Written, write};
pub use self::memory::holds;
pub use self::restore::{Outcome, restore};
