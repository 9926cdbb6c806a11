//! Who is at the other end, and their cookies.

use std::net::IpAddr;

use axum::http::{HeaderMap, HeaderName, header};
use theme::cookies;

/// The browser, as the door saw it through any proxy on this machine.
#[derive(Clone, Debug)]
pub struct Client {
    pub address: IpAddr,
    /// It speaks HTTPS, to us or to the proxy.
    pub secure: bool,
    /// The proxy shows a certificate of its own.
    pub proxied: bool,
    /// With its port.
    pub host: String,
}

impl Client {
    pub fn origin(&self) -> String {
        format!("{}://{}", if self.secure { "https" } else { "http" }, self.host)
    }

    /// Browsers take a `__Host-` cookie only over HTTPS and from the host itself, so no neighbour can plant one.
    fn prefix(&self) -> &'static str {
        if self.secure { "__Host-" } else { "" }
    }

    pub(super) fn cookie<'a>(&self, request: &'a HeaderMap, name: &str) -> Option<&'a str> {
        cookies(request).find_map(|pair| pair.strip_prefix(self.prefix())?.strip_prefix(name)?.strip_prefix('='))
    }

    pub(super) fn set_cookie(&self, name: &str, value: &str, seconds: i64) -> [(HeaderName, String); 1] {
        let (prefix, secure) = (self.prefix(), if self.secure { "; Secure" } else { "" });
        [(
            header::SET_COOKIE,
            format!("{prefix}{name}={value}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Lax{secure}"),
        )]
    }
}
