//! One port for TLS and plain HTTP, told apart by the first byte.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow};
use axum::Router;
use foundation::config::DEFAULT_PORT;
use hyper_util::rt::{TokioIo, TokioTimer};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tower::ServiceExt;

use super::connections::{Connections, MOST_CONNECTIONS, Peer};

/// For the handshake, and for each request's headers.
const PATIENCE: Duration = Duration::from_secs(10);
/// How long requests in progress may take to finish after a stop.
const GRACE: Duration = Duration::from_secs(3);
/// How long what a client still sends is read and dropped, before its connection is closed.
const LINGER: Duration = Duration::from_secs(2);
const TLS_HANDSHAKE: u8 = 0x16;
/// It bounds a request's headers.
const BUFFER_BYTES: usize = 64 << 10;
/// The connections, and room for databases and documents.
const OPEN_FILES: u64 = 4 * MOST_CONNECTIONS as u64;
const ACCEPT_PAUSE: Duration = Duration::from_millis(20);
const DRAIN_PAUSE: Duration = Duration::from_millis(5);

/// Without an address, on every interface.
pub fn bind(address: Option<SocketAddr>) -> Result<TcpListener> {
    // launchd allows 256 open files, and systemd 1,024.
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(OPEN_FILES);
    if current.is_some_and(|current| current < wanted) {
        setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum })?;
    }
    let outcome = super::port::take(address).and_then(|socket| socket.listen(MOST_CONNECTIONS as u32));
    let port = address.map_or(DEFAULT_PORT, |address| address.port());
    outcome.map_err(|error| match error.kind() {
        ErrorKind::AddrInUse => anyhow!(
            "port {port} is in use by another program; stop that one, or choose another port with --listen ADDR:PORT"
        ),
        _ => {
            anyhow!("cannot listen on port {port}: {error}; choose an address of this machine with --listen ADDR:PORT")
        }
    })
}

/// Answers until `stop` is done, then lets requests in progress finish.
pub async fn serve(listener: TcpListener, tls: rustls::ServerConfig, router: Router, stop: impl Future<Output = ()>) {
    let (acceptor, connections) = (TlsAcceptor::from(Arc::new(tls)), Connections::default());
    let (announce_stop, stopping) = watch::channel(());
    let mut stop = std::pin::pin!(stop);
    for number in 0.. {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = &mut stop => break,
        };
        let Ok((stream, address)) = accepted else {
            // Out of file handles, most likely: some will be closed soon.
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let seat = connections.seat(number, address.ip());
        let conversation = converse(stream, seat.peer.clone(), acceptor.clone(), router.clone(), stopping.clone());
        tokio::spawn(async move {
            tokio::select! {
                outcome = conversation => {
                    if let Err(error) = outcome {
                        tracing::debug!(%address, %error, "connection ended");
                    }
                }
                () = seat.evicted() => {}
            }
        });
    }
    drop(listener);
    // Dropping the sender is what tells each connection.
    drop(announce_stop);
    let drained = async {
        while !connections.is_empty() {
            tokio::time::sleep(DRAIN_PAUSE).await;
        }
    };
    let _ = timeout(GRACE, drained).await;
}

trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

async fn converse(
    stream: TcpStream,
    mut peer: Peer,
    acceptor: TlsAcceptor,
    router: Router,
    mut stopping: watch::Receiver<()>,
) -> Result<()> {
    stream.set_nodelay(true)?;
    let greeting = async {
        let mut first = [0];
        stream.peek(&mut first).await?;
        peer.secure = first[0] == TLS_HANDSHAKE;
        anyhow::Ok(if peer.secure {
            Box::new(acceptor.accept(stream).await?) as Box<dyn Stream>
        } else {
            Box::new(stream)
        })
    };
    let mut stream = tokio::select! {
        stream = timeout(PATIENCE, greeting) => stream??,
        _ = stopping.changed() => return Ok(()),
    };
    let service = hyper::service::service_fn(move |mut request| {
        request.extensions_mut().insert(peer.clone());
        router.clone().oneshot(request)
    });
    let mut builder = hyper::server::conn::http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(PATIENCE).max_buf_size(BUFFER_BYTES);
    {
        let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(&mut stream), service));
        tokio::select! {
            outcome = &mut connection => outcome?,
            _ = stopping.changed() => {
                connection.as_mut().graceful_shutdown();
                return Ok(connection.await?);
            }
        }
    }
    // Closing on unread bytes resets the connection, and a client that is still sending would miss its refusal.
    timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await??;
    Ok(())
}
