//! Takes from a converter, and from the programs that it starts, all but its pipes: files, the network, other processes.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod system;

pub(crate) use self::system::enter;

/// Why this system cannot confine a converter, if it cannot.
pub fn obstacle() -> Option<String> {
    system::obstacle()
}
