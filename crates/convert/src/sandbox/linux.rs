//! Landlock closes the file system. It does not cover every kind of socket, nor a file's mode, so seccomp does those.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, Scope, path_beneath_rules,
};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

/// Older kernels enforce the part that they know.
const LANDLOCK: ABI = ABI::V6;
/// They have these numbers on every processor.
const FCHMODAT2: i64 = 452;
const SETXATTRAT: i64 = 463;
const REMOVEXATTRAT: i64 = 466;
const REFUSED_CALLS: &[i64] = &[
    libc::SYS_socket,
    libc::SYS_connect,
    libc::SYS_sendto,
    libc::SYS_sendmsg,
    libc::SYS_sendmmsg,
    // It can make any of those calls.
    libc::SYS_io_uring_setup,
    libc::SYS_truncate,
    libc::SYS_fchmodat,
    FCHMODAT2,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    // An access list sets the mode too.
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    SETXATTRAT,
    REMOVEXATTRAT,
    libc::SYS_fchownat,
    libc::SYS_utimensat,
    libc::SYS_kill,
    libc::SYS_tkill,
    libc::SYS_rt_sigqueueinfo,
    libc::SYS_rt_tgsigqueueinfo,
    libc::SYS_pidfd_send_signal,
    // A helper stays in the group that is stopped with the converter.
    libc::SYS_setsid,
    libc::SYS_setpgid,
];
/// On x86-64, each call has a second number, with this bit set.
const X32: i64 = 0x4000_0000;

/// For good, for this thread and all that it starts. It may still read and run what lies in `readable`.
pub fn enter(readable: &[PathBuf]) -> Result<()> {
    let files = close_files(readable)
        .context("the kernel offers no Landlock, so files stay open to a converter; Linux has it from 5.13");
    let calls = refuse_calls().context("the kernel offers no seccomp, so the network stays open to a converter");
    files.and(calls)
}

pub fn obstacle() -> Option<String> {
    let trial = std::thread::spawn(|| enter(&[])).join().ok()?;
    trial.err().map(|error| error.to_string())
}

fn close_files(readable: &[PathBuf]) -> Result<()> {
    let status = Ruleset::default()
        .handle_access(AccessFs::from_all(LANDLOCK))?
        .scope(Scope::from_all(LANDLOCK))?
        .create()?
        .add_rules(path_beneath_rules(readable, AccessFs::from_read(LANDLOCK)))?
        .add_rules(path_beneath_rules(["/dev/null"], AccessFs::from_file(LANDLOCK)))?
        .restrict_self()?;
    ensure!(status.ruleset != RulesetStatus::NotEnforced);
    Ok(())
}

fn refuse_calls() -> Result<()> {
    // `abort` signals its own process in this way.
    let of_another = SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Ne, std::process::id().into())?;
    let signalling = (libc::SYS_tgkill, vec![SeccompRule::new(vec![of_another])?]);
    let calls = REFUSED_CALLS.iter().map(|call| (*call, Vec::new())).chain([signalling]);
    let calls = calls.flat_map(|(call, rules)| [(call, rules.clone()), (call | X32, rules)]);
    let refusal = SeccompAction::Errno(libc::EPERM.unsigned_abs());
    let filter =
        SeccompFilter::new(calls.collect(), SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into()?)?;
    Ok(seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?)
}

#[cfg(test)]
mod tests {
    use std::io::ErrorKind::PermissionDenied;
    use std::net::{TcpListener, TcpStream, UdpSocket};
    use std::os::unix::net::{UnixListener, UnixStream};

    use super::*;

    #[test]
    fn only_what_was_named_can_be_opened() {
        let folder = tempfile::tempdir().unwrap();
        let [key, model, control] = ["ca.key", "model", "control.sock"].map(|name| folder.path().join(name));
        [&key, &model].iter().for_each(|file| std::fs::write(file, "text").unwrap());
        let (_control, port) = (UnixListener::bind(&control).unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
        let confined = std::thread::spawn(move || {
            enter(std::slice::from_ref(&model)).unwrap();
            assert_eq!(std::fs::read(&model).unwrap(), b"text");
            let errors = [
                std::fs::read(&key).err(),
                std::fs::write(&model, "").err(),
                std::fs::read_dir(key.parent().unwrap()).err(),
                UnixStream::connect(&control).err(),
                TcpStream::connect(port.local_addr().unwrap()).err(),
                UdpSocket::bind("127.0.0.1:0").err(),
            ];
            errors.map(|error| error.map(|error| error.kind()))
        });
        assert_eq!(confined.join().unwrap(), [Some(PermissionDenied); 6]);
    }
}
