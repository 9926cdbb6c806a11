//! What went wrong when the `tailscale` program fails, and what mends it.

use super::mac::Setup;

/// In bytes.
const LONGEST_CAUSE: usize = 300;
/// How the lines start that it prints before an error: progress, and a remark on versions.
const PREAMBLES: [&str; 2] = ["Fetching TLS certificate", "Warning: "];
/// It follows an error, and suits a person at a terminal rather than a daemon.
const ADVICE: &str = "Use 'sudo ";

/// The error among what the program `said`.
pub(super) fn cause(said: &str) -> Option<String> {
    let lines = said.lines().map(str::trim).take_while(|line| !line.starts_with(ADVICE));
    let lines = lines.filter(|line| !line.is_empty() && !PREAMBLES.iter().any(|start| line.starts_with(start)));
    let cause = lines.collect::<Vec<_>>().join(" ").replace(char::is_control, "");
    Some(cause[..cause.floor_char_boundary(LONGEST_CAUSE)].to_owned()).filter(|cause| !cause.is_empty())
}

/// The command that lets `user` ask for certificates. `mac` is `None` on Linux.
pub(super) fn permit_certificates(user: u32, mac: Option<Setup>) -> String {
    let permit = |file: &str| format!("echo TS_PERMIT_CERT_UID={user} | sudo tee -a {file}");
    match mac {
        None => format!("{} && sudo systemctl restart tailscaled", permit("/etc/default/tailscaled")),
        Some(Setup::Daemon { label }) => format!(
            "sudo mkdir -p /etc/tailscale && {} && sudo launchctl kickstart -k system/{label}",
            permit("/etc/tailscale/tailscaled-env.txt")
        ),
        Some(Setup::App | Setup::ProgramAlone) => "sudo tailscale set --operator=\"$USER\"".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_is_the_error_without_the_progress_before_it_or_the_advice_after() {
        let progress = "Fetching TLS certificate via ACME for: mini.tail1234.ts.net\n";
        let denied = "Access denied: cert access denied\n\nUse 'sudo tailscale cert'.\nTo not require root, use…\n";
        assert_eq!(
            cause(&format!("{progress}500 Internal Server Error: acme\n")).unwrap(),
            "500 Internal Server Error: acme"
        );
        assert_eq!(
            cause(&format!("Warning: client version differs\n{denied}")).unwrap(),
            "Access denied: cert access denied"
        );
        assert_eq!(cause("Other progress\nfailed\n").unwrap(), "Other progress failed");
        assert_eq!(cause(progress), None);
    }

    #[test]
    fn a_mac_is_never_sent_to_systemctl() {
        let cure = permit_certificates(501, Some(Setup::Daemon { label: "homebrew.mxcl.tailscale" }));
        assert!(
            cure.contains("=501 | sudo tee -a /etc/tailscale/") && cure.ends_with("system/homebrew.mxcl.tailscale")
        );
        assert!(!permit_certificates(501, Some(Setup::App)).contains("systemctl"));
        assert!(permit_certificates(1000, None).ends_with("systemctl restart tailscaled"));
    }
}
