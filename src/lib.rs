//! Alexandria: a watched folder, indexed and served over MCP. `docs/architecture.md` is the map.

pub mod embed;
pub mod formats;
