//! Tells systemd that the daemon is ready, how it is doing, and that it still answers.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use foundation::access::Access;
use foundation::health::{IndexState, SemanticState, Status};
use library::Library;
use sd_notify::NotifyState;

use super::housekeeping::chore;

/// A status costs a pass over every document, so it is worked out this rarely while the index stands still.
const QUIET_ROUND: Duration = Duration::from_secs(20);
/// Between two looks at the index.
const BUSY_PAUSE: Duration = Duration::from_secs(1);
const QUIET_PAUSE: Duration = Duration::from_secs(2);

fn notify(state: NotifyState) {
    chore("notify systemd", sd_notify::notify(&[state]).map_err(Into::into));
}

pub fn start(library: Arc<Library>, address: SocketAddr) {
    if std::env::var_os("NOTIFY_SOCKET").is_none() {
        return;
    }
    notify(NotifyState::Ready);
    if let Some(limit) = sd_notify::watchdog_enabled() {
        let library = library.clone();
        std::thread::spawn(move || {
            loop {
                let answered = probe(&library, address, limit / 2);
                if answered.is_ok() {
                    notify(NotifyState::Watchdog);
                }
                chore("feed the watchdog", answered);
                std::thread::sleep(limit / 4);
            }
        });
    }
    std::thread::spawn(move || report(&library));
}

pub fn announce_stop() {
    notify(NotifyState::Stopping);
}

/// Any reply will do: a restart mends neither an unmounted corpus nor a full disk.
fn probe(library: &Library, mut address: SocketAddr, patience: Duration) -> Result<()> {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let over_ipv6 = SocketAddr::new(Ipv6Addr::LOCALHOST.into(), address.port());
    let mut stream = TcpStream::connect_timeout(&address, patience).or_else(|error| {
        if address.ip().is_loopback() { TcpStream::connect_timeout(&over_ipv6, patience) } else { Err(error) }
    })?;
    stream.set_read_timeout(Some(patience))?;
    stream.write_all(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")?;
    let mut reply = Vec::new();
    stream.read_to_end(&mut reply)?;
    ensure!(reply.starts_with(b"HTTP/1.1 "), "the server does not answer");
    library.state.read(|connection| Ok(connection.query_row("SELECT id FROM users LIMIT 1", [], |_| Ok(()))?))?;
    library.index.view(&Access::operator()).map(drop)
}

fn report(library: &Library) {
    let (mut shown, mut busy, mut generation, mut since) = (String::new(), true, 0, Instant::now());
    loop {
        let latest = library.index.generation();
        if busy || latest != generation || since.elapsed() > QUIET_ROUND {
            let status = library.status(&Access::operator());
            busy = status.index.state == IndexState::Indexing
                || matches!(status.semantic.state, SemanticState::Loading | SemanticState::Embedding)
                || status.tls.tailscale == foundation::health::TailscaleState::Unknown;
            (generation, since) = (latest, Instant::now());
            let line = summary(&status);
            if line != shown {
                notify(NotifyState::Status(&line));
                shown = line;
            }
        }
        std::thread::sleep(if busy { BUSY_PAUSE } else { QUIET_PAUSE });
    }
}

fn summary(Status { faults, index, semantic, tls, .. }: &Status) -> String {
    let doing = match (faults.first(), index.state, semantic.state) {
        (Some(fault), ..) => format!("Degraded ({fault})"),
        (_, IndexState::Indexing, _) => format!("Indexing ({} files to go)", index.pending),
        (.., SemanticState::Loading) => "Loading the model".into(),
        (.., SemanticState::Embedding) => format!("Embedding ({} of {} chunks)", semantic.embedded, semantic.total),
        _ => "Ready".into(),
    };
    let problems = index.problem_count + tls.problems.len();
    let url = tls.urls.first().map_or(String::new(), |url| format!(", at {url}"));
    // A line break in a folder's name would start another message.
    format!("{doing}: {} documents, {problems} problems{url}", index.documents).replace(char::is_control, " ")
}
