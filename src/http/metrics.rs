//! `/metrics`. Labels are route patterns and status codes, never anything that a caller typed.

use std::sync::atomic::AtomicI64;
use std::time::Duration;

use axum::http::StatusCode;
use foundation::health::Status;
use prometheus_client::encoding::EncodeLabelSet;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

/// Eight buckets, each four times the last: from 0.25 ms to 4 s.
fn durations() -> Histogram {
    Histogram::new(exponential_buckets(0.000_25, 4.0, 8))
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Labels {
    route: String,
    status: u16,
}

pub struct Metrics {
    requests: Family<Labels, Histogram, fn() -> Histogram>,
}

impl Metrics {
    pub fn new() -> Self {
        Self { requests: Family::new_with_constructor(durations) }
    }

    pub fn observe(&self, route: &str, status: StatusCode, elapsed: Duration) {
        self.requests
            .get_or_create(&Labels { route: route.into(), status: status.as_u16() })
            .observe(elapsed.as_secs_f64());
    }

    pub fn render(&self, status: &Status) -> String {
        let mut registry = Registry::with_prefix("alexandria");
        registry.register("request_duration_seconds", "Time to answer an HTTP request", self.requests.clone());
        let gauges = [
            ("healthy", "1 unless degraded", i64::from(status.faults.is_empty())),
            ("uptime_seconds", "Time since the daemon started", status.uptime_s as i64),
            ("documents", "Documents in the index", status.index.documents as i64),
            ("chunks", "Chunks in the index", status.index.chunks as i64),
            ("embedded_chunks", "Chunks that have their vectors", status.semantic.embedded as i64),
            ("pending_files", "Files waiting to be indexed", status.index.pending as i64),
            ("problems", "Files and folders with a problem", status.index.problem_count as i64),
            (
                "certificate_expiry_timestamp_seconds",
                "When the certificate expires",
                status.tls.expires.map_or(0, |time| time.as_second()),
            ),
        ];
        for (name, help, value) in gauges {
            let gauge = Gauge::<i64, AtomicI64>::default();
            gauge.set(value);
            registry.register(name, help, gauge);
        }
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = prometheus_client::encoding::text::encode(&mut text, &registry);
        text
    }
}
