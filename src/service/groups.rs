//! Root's groups must go with its id: on a Mac they include `wheel` and `admin`. `nix` has this call for Linux only.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::io;

use nix::libc;
use nix::unistd::Gid;

/// Replaces this process's groups by those of `user`.
pub(super) fn take_those_of(user: &str, primary: Gid) -> io::Result<()> {
    let user = CString::new(user)?;
    // SAFETY: the name ends in a zero, and outlives the call, which only reads it. macOS takes the id as signed.
    let outcome = unsafe { libc::initgroups(user.as_ptr(), primary.as_raw() as _) };
    if outcome == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
