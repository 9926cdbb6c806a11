//! The system's sandbox, as `sandbox-exec` uses it.
#![allow(unsafe_code)]

use std::ffi::{CString, c_char, c_int};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

/// A later rule overrides an earlier one. The loader reads the root folder itself, and the system's libraries.
const PROFILE: &str = r#"(version 1)
(allow default)
(deny network* file-write* file-read-data mach-lookup appleevent-send lsopen)
(deny signal (target others))
(allow file-read-data (literal "/" "/dev/null" "/dev/random" "/dev/urandom") (subpath "/usr/lib") (subpath "/usr/bin")
  (subpath "/System/Library")
  (subpath "/System/Cryptexes") (subpath "/System/Volumes/Preboot/Cryptexes") (subpath "/Library/Fonts"))"#;

unsafe extern "C" {
    fn sandbox_init(profile: *const c_char, flags: u64, error: *mut *mut c_char) -> c_int;
}

/// For good, for this process and all that it starts. It may still read and run what lies in `readable`.
pub fn enter(readable: &[PathBuf]) -> Result<()> {
    let mut profile = PROFILE.to_owned();
    for folder in readable {
        let folder = folder.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
        profile += &format!("\n(allow file-read-data (subpath \"{folder}\"))");
    }
    let (profile, mut error) = (CString::new(profile)?, std::ptr::null_mut());
    // SAFETY: both pointers outlive the call. The message of a failure is not read, and is left for the exit to free.
    let outcome = unsafe { sandbox_init(profile.as_ptr(), 0, &mut error) };
    ensure!(outcome == 0, "macOS refused the sandbox");
    Ok(())
}

/// Tried on another process, since the sandbox would hold for the whole of this one.
pub fn obstacle() -> Option<String> {
    let trial =
        Command::new("/usr/bin/sandbox-exec").args(["-p", PROFILE, "/usr/bin/true"]).stderr(Stdio::null()).status();
    (!trial.is_ok_and(|status| status.success()))
        .then(|| "macOS refuses the sandbox, so a converter is not confined".into())
}
