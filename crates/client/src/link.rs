//! `alexandria://HOST:PORT/TOKEN/TRUST`, where TRUST is the private CA's SHA-256 or `system`.

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

const SCHEME: &str = "alexandria://";
const SYSTEM_ROOTS: &str = "system";
/// A token and a fingerprint are each 32 bytes in hexadecimal.
const DIGEST_LENGTH: usize = 64;

pub struct Link {
    /// `https://HOST:PORT`
    pub url: String,
    pub token: String,
    /// `None` when the system's roots vouch for the server.
    pub fingerprint: Option<String>,
}

pub fn fingerprint(certificate: &[u8]) -> String {
    data_encoding::HEXLOWER.encode(&Sha256::digest(certificate))
}

/// The host of `https://HOST:PORT`, with no brackets, and its port.
pub fn host_and_port(url: &str) -> Option<(String, u16)> {
    let url = url::Url::parse(url).ok()?;
    Some((url.host_str()?.trim_matches(['[', ']']).into(), url.port_or_known_default()?))
}

/// Takes a host with or without its port, or a URL.
pub fn url_of(typed: &str, usual_port: u16) -> Result<String> {
    let is_url = typed.contains("://");
    let authority = typed.trim().rsplit("://").next().and_then(|rest| rest.split('/').next()).unwrap_or_default();
    let authority = authority.parse::<std::net::Ipv6Addr>().map_or(authority.into(), |address| format!("[{address}]"));
    let has_port = authority.rsplit(']').next().is_some_and(|end| end.contains(':'));
    let url =
        if has_port || is_url { format!("https://{authority}") } else { format!("https://{authority}:{usual_port}") };
    let (host, port) = host_and_port(&url).with_context(|| format!("--host {typed:?} is not HOST or HOST:PORT"))?;
    let host = host.trim_end_matches('.');
    Ok(if host.contains(':') { format!("https://[{host}]:{port}") } else { format!("https://{host}:{port}") })
}

impl Link {
    /// Takes it as it arrives from a message: in quotes, wrapped, or before a full stop.
    pub fn parse(typed: &str) -> Result<Self> {
        let whole: String = typed.split_whitespace().collect();
        let bare = whole.trim_matches(|c: char| !c.is_ascii_alphanumeric()).to_ascii_lowercase();
        let rest = bare.strip_prefix(SCHEME).with_context(|| {
            format!("a link starts with {SCHEME}; make one on the server with `alexandria pair NAME`")
        })?;
        let mut parts = rest.splitn(3, '/');
        let [authority, token, trust] = std::array::from_fn(|_| parts.next().unwrap_or_default());
        let is_digest = |part: &str| part.len() == DIGEST_LENGTH && part.bytes().all(|byte| byte.is_ascii_hexdigit());
        let url = format!("https://{authority}");
        ensure!(
            is_digest(token) && (is_digest(trust) || trust == SYSTEM_ROOTS) && host_and_port(&url).is_some(),
            "this link is cut short or altered; copy it whole"
        );
        Ok(Self { url, token: token.into(), fingerprint: is_digest(trust).then(|| trust.into()) })
    }

    pub fn reveal(&self) -> String {
        let trust = self.fingerprint.as_deref().unwrap_or(SYSTEM_ROOTS);
        format!("{}/{}/{trust}", self.url.replacen("https://", SCHEME, 1), self.token)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_survives_a_message_and_a_cut_one_is_refused() {
        let link = format!("alexandria://[fd7a::1]:3100/{}/{}", "a".repeat(64), "b".repeat(64));
        for typed in [format!("<{link}>."), format!(" “{link}”\r\n"), format!("{}\n  {}", &link[..80], &link[80..])]
        {
            assert_eq!(Link::parse(&typed).unwrap().reveal(), link);
        }
        assert!((0..link.len()).all(|end| Link::parse(&link[..end]).is_err()));
    }
}
