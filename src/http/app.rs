//! What the handlers share.

use std::sync::Arc;

use library::Library;

use super::metrics::Metrics;
use crate::tls::Certificates;
use crate::{mcp, web};

pub struct App {
    pub library: Arc<Library>,
    pub certificates: Arc<Certificates>,
    pub mcp: mcp::Service,
    pub metrics: Metrics,
    pub traffic: Arc<web::Traffic>,
}
