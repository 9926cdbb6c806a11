//! The port, the certificates and Tailscale.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, SocketAddr};

use foundation::clock::now;
use foundation::config::DEFAULT_PORT;
use foundation::health::{TailscaleState, TlsStatus};
use jiff::SignedDuration;

use super::{Finding, Installation};
use crate::tailscale::{HTTPS_IS_OFF, Tailscale};
use crate::tls;
use crate::tls::Certificates;

/// Every certificate that is renewed unattended is renewed before this.
const EXPIRY_WARNING: SignedDuration = SignedDuration::from_hours(14 * 24);
const ADMIN_CONSOLE: &str = "https://login.tailscale.com/admin";

pub(super) fn check(installation: &Installation) -> Vec<Finding> {
    let address = installation.settings.config.listen.unwrap_or((Ipv4Addr::UNSPECIFIED, DEFAULT_PORT).into());
    port(installation, address)
        .into_iter()
        .chain(certificate(installation, address))
        .chain(tailscale(installation))
        .collect()
}

fn port(installation: &Installation, address: SocketAddr) -> Option<Finding> {
    if installation.running {
        let url = installation.status.as_ref()?.tls.urls.first()?;
        return Some(Finding::ok("port", format!("listening at {url}")));
    }
    let port = address.port();
    Some(match crate::http::port::take(installation.settings.config.listen) {
        Ok(_) => Finding::ok("port", format!("{port} is free")),
        Err(error) if error.kind() == ErrorKind::AddrInUse => {
            let who = match cfg!(target_os = "linux") {
                true => format!("sudo ss -ltnp 'sport = :{port}'"),
                false => format!("sudo lsof -iTCP:{port} -sTCP:LISTEN"),
            };
            let message = format!("{port} is in use by another program; stop that one, or set listen in the config");
            Finding::fault("port", message, who)
        }
        Err(error) => {
            Finding::fault("port", format!("cannot listen on {address}: {error}"), installation.edit_config())
        }
    })
}

fn certificate(installation: &Installation, address: SocketAddr) -> Vec<Finding> {
    const AREA: &str = "certificate";
    let settings = &installation.settings;
    if !settings.data_dir.join("tls").read_dir().is_ok_and(|mut files| files.next().is_some()) {
        return vec![Finding::ok(AREA, "the CA will be created at the first start")];
    }
    if let Err(error) = tls::check_authority(&settings.data_dir) {
        return vec![Finding::fault(AREA, format!("{error:#}"), "alexandria restore BACKUP")];
    }
    let as_at_start = || Certificates::open(settings, address).map(|certificates| certificates.status());
    let TlsStatus { names, expires, problems, .. } =
        match installation.status.as_ref().map_or_else(as_at_start, |status| Ok(status.tls.clone())) {
            Ok(status) => status,
            Err(error) => return vec![Finding::fault(AREA, format!("{error:#}"), installation.edit_config())],
        };
    // A problem that comes with a command of its own quotes it last.
    let cure = |problem: &str| match problem.strip_suffix('`').and_then(|start| start.rsplit_once('`')) {
        Some((_, command)) => format!("{command} && {}", installation.restart()),
        None if problem.contains("Tailscale") => format!("tailscale status && {}", installation.restart()),
        None => installation.edit_config(),
    };
    let mut findings: Vec<_> = problems.iter().map(|problem| Finding::fault(AREA, problem, cure(problem))).collect();
    let renew = match settings.config.tls.cert {
        Some(_) => installation.edit_config(),
        None => installation.restart(),
    };
    findings.extend(expires.map(|expires| match expires {
        _ if expires < now() => Finding::fault(AREA, format!("it expired at {expires}"), renew),
        _ if expires < now() + EXPIRY_WARNING => Finding::warning(AREA, format!("it expires at {expires}"), renew),
        _ => Finding::ok(AREA, format!("good until {} for {}", expires.strftime("%Y-%m-%d"), names.join(", "))),
    }));
    findings
}

fn tailscale(installation: &Installation) -> Vec<Finding> {
    const AREA: &str = "tailscale";
    let needed = installation.settings.config.tls.tailscale;
    let node = match Tailscale::find().map(|tailscale| tailscale.node()) {
        None if needed => {
            let message = "tls.tailscale is set, but Tailscale is not installed";
            return vec![Finding::fault(AREA, message, installation.edit_config())];
        }
        None => return vec![Finding::ok(AREA, "not installed, so only this machine and its own network are served")],
        Some(Err(error)) => {
            let level = if needed { Finding::fault } else { Finding::warning };
            let start = if cfg!(target_os = "linux") { "sudo systemctl enable --now tailscaled && " } else { "" };
            return vec![level(AREA, format!("{error:#}"), format!("{start}sudo tailscale up"))];
        }
        Some(Ok(node)) => node,
    };
    let names: Vec<_> = node.name.iter().cloned().chain(node.addresses.iter().map(ToString::to_string)).collect();
    let mut findings = vec![Finding::ok(AREA, format!("on the tailnet as {}", names.join(", ")))];
    let open = |page: &str| format!("open {ADMIN_CONSOLE}/{page}");
    if needed && !node.certifiable {
        findings.push(Finding::fault(AREA, format!("tls.tailscale is set; {HTTPS_IS_OFF}"), open("dns")));
    }
    findings.extend(node.key_expiry.map(|expiry| {
        let day = expiry.strftime("%Y-%m-%d");
        Finding::warning(
            AREA,
            format!("this machine leaves the tailnet on {day}; disable its key expiry"),
            open("machines"),
        )
    }));
    if installation
        .status
        .as_ref()
        .is_some_and(|status| matches!(status.tls.tailscale, TailscaleState::Absent | TailscaleState::Down))
    {
        findings.push(Finding::warning(AREA, "the daemon has not seen it come up", installation.restart()));
    }
    findings
}
