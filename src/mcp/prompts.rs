//! The brief, for clients that have no hooks.

use anyhow::Result;
use foundation::access::Access;
use foundation::hook::BriefRequest;
use library::Library;
use rmcp::model::{GetPromptResult, JsonObject, Prompt, PromptArgument, PromptMessage, Role};

pub const BRIEF: &str = "brief";
const PROJECT: &str = "project";

pub fn all() -> Vec<Prompt> {
    let project = PromptArgument::new(PROJECT).with_description("The client or project at hand").with_required(false);
    let description = "Your profile, pinned notes, a project's latest notes, and due or started todos";
    vec![Prompt::new(BRIEF, Some(description), Some(vec![project]))]
}

pub fn brief(library: &Library, access: &Access, arguments: &JsonObject) -> Result<GetPromptResult> {
    let project = arguments.get(PROJECT).and_then(|project| project.as_str()).unwrap_or_default().into();
    let mut text = crate::recall::brief(library, access, &BriefRequest { project, ..BriefRequest::default() })?.context;
    if text.is_empty() {
        text = "Alexandria holds no profile, pinned note or due todo for me yet.".into();
    }
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]))
}
