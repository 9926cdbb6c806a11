//! Keeps the certificates current. One thread issues them, and another waits on Tailscale, so that neither a slow
//! Tailscale nor a disk that hangs elsewhere lets one expire.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use foundation::config::Settings;
use library::Library;

use super::housekeeping::chore;
use crate::tls::{Certificates, Tailnet, TailnetFollower, interface_addresses};

const ROUND: Duration = Duration::from_secs(5);

enum Event {
    Reload,
    Heard(Box<Tailnet>),
}

/// A reason to ask Tailscale now.
enum Prompt {
    AddressesChanged,
    Reloaded { certificate: bool },
}

pub struct Renewal(Sender<Event>);

// Sending fails only when the other thread has ended, which is when the process does.
impl Renewal {
    pub fn start(library: Arc<Library>, certificates: Arc<Certificates>) -> Self {
        let (events, inbox) = channel();
        let (prompts, prompted) = channel();
        let (settings, news) = (library.settings.clone(), events.clone());
        std::thread::spawn(move || follow_tailnet(&settings, &prompted, &news));
        std::thread::spawn(move || issue(&library, &certificates, &inbox, &prompts));
        Self(events)
    }

    pub fn reload(&self) {
        let _ = self.0.send(Event::Reload);
    }
}

fn issue(library: &Library, certificates: &Certificates, inbox: &Receiver<Event>, prompts: &Sender<Prompt>) {
    let (mut config, mut addresses) = (library.settings.config.tls.clone(), interface_addresses());
    loop {
        let mut news = None;
        match inbox.recv_timeout(ROUND) {
            Ok(Event::Heard(tailnet)) => news = Some(*tailnet),
            Ok(Event::Reload) => {
                tracing::info!("reloading the TLS settings");
                let file = &library.settings.config_file;
                if file.exists() {
                    match Settings::load(Some(file), None) {
                        Ok(settings) => config = settings.config.tls,
                        Err(error) => chore("reload", Err(error)),
                    }
                }
                let _ = prompts.send(Prompt::Reloaded { certificate: config.tailscale });
            }
            Err(_) => {}
        }
        let latest = interface_addresses();
        if latest != addresses {
            addresses = latest;
            let _ = prompts.send(Prompt::AddressesChanged);
        }
        chore("renew the certificate", certificates.refresh(&config, news));
        *library.tls.write() = certificates.status();
    }
}

fn follow_tailnet(settings: &Settings, prompted: &Receiver<Prompt>, news: &Sender<Event>) {
    let (mut follower, mut wants_certificate) =
        (TailnetFollower::new(&settings.data_dir), settings.config.tls.tailscale);
    let tell = |follower: &TailnetFollower| {
        let _ = news.send(Event::Heard(follower.known.clone().into()));
    };
    loop {
        follower.ask_for_node();
        tell(&follower);
        if wants_certificate {
            follower.ask_for_certificate();
            tell(&follower);
        }
        for prompt in prompted.recv_timeout(follower.rest()).into_iter().chain(prompted.try_iter()) {
            follower.hurry();
            if let Prompt::Reloaded { certificate } = prompt {
                wants_certificate = certificate;
                follower.forgive_failures();
            }
        }
    }
}
