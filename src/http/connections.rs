//! Keeps the number of connections within its limit without letting idle ones keep a real client out.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use tokio::sync::Notify;

pub const MOST_CONNECTIONS: usize = 1024;

/// The other end of a connection; every request carries it as an extension.
#[derive(Clone, Debug)]
pub struct Peer {
    pub address: IpAddr,
    /// Over TLS.
    pub secure: bool,
    standing: Arc<Standing>,
}

#[derive(Debug, Default)]
struct Standing {
    authenticated: AtomicBool,
    evicted: Notify,
}

impl Peer {
    /// Such a connection is the last to be closed for a newer one.
    pub fn mark_authenticated(&self) {
        self.standing.authenticated.store(true, Relaxed);
    }
}

/// The open connections, oldest first.
#[derive(Clone, Default)]
pub struct Connections(Arc<Mutex<BTreeMap<u64, Arc<Standing>>>>);

pub struct Seat {
    connections: Connections,
    number: u64,
    pub peer: Peer,
}

impl Connections {
    /// When full, the oldest connection that has shown no key or sign-in makes room; failing that, the oldest.
    pub fn seat(&self, number: u64, address: IpAddr) -> Seat {
        let mut open = self.0.lock();
        if open.len() >= MOST_CONNECTIONS {
            let stranger = open.iter().find(|(_, standing)| !standing.authenticated.load(Relaxed));
            let oldest = stranger.or(open.first_key_value()).map(|(number, _)| *number);
            if let Some(standing) = oldest.and_then(|number| open.remove(&number)) {
                standing.evicted.notify_one();
            }
        }
        let standing = open.entry(number).or_default().clone();
        Seat {
            connections: self.clone(),
            number,
            peer: Peer { address: address.to_canonical(), secure: false, standing },
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }
}

impl Seat {
    pub async fn evicted(&self) {
        self.peer.standing.evicted.notified().await;
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        self.connections.0.lock().remove(&self.number);
    }
}
