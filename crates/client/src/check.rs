//! Why does a server give no tools?

use foundation::shell::quote;
use serde::Serialize;

use super::entry::flaw;
use super::inventory::{Declared, Inventory, Scope};
use super::probe::Probe;
use super::program::NAME;
pub use super::verdict::Verdict;

#[derive(Serialize)]
pub struct Finding {
    pub name: String,
    pub origin: String,
    pub verdict: Verdict,
    pub detail: String,
}

/// Checks the servers of the current folder, or those called `name`. Only a name lets a command run.
pub fn check(inventory: &Inventory, name: Option<&str>) -> Vec<Finding> {
    let named = || inventory.servers.iter().filter(|server| name.is_none_or(|name| server.name == name));
    let findings: Vec<_> = std::thread::scope(|scope| {
        let start = |server| (server, scope.spawn(move || judge(inventory, server, name.is_some())));
        let running: Vec<_> = named().filter(|server| server.applies_here).map(start).collect();
        let finish = |(server, thread): (&Declared, std::thread::ScopedJoinHandle<_>)| {
            let (verdict, detail) = thread.join().unwrap_or((Verdict::Failing, "the check met a bug".into()));
            Finding { name: server.name.clone(), origin: server.place(), verdict, detail }
        };
        running.into_iter().map(finish).collect()
    });
    if !findings.is_empty() {
        return findings;
    }
    let detail = match named().find_map(|server| server.project.as_ref()).filter(|_| name.is_some()) {
        Some(project) => format!("it is declared only for {project}"),
        None => "no file declares it; use `alexandria connect LINK` or `alexandria mcp add`".into(),
    };
    vec![Finding { name: name.unwrap_or(NAME).into(), origin: String::new(), verdict: Verdict::NotConfigured, detail }]
}

fn judge(inventory: &Inventory, server: &Declared, may_run: bool) -> (Verdict, String) {
    // Any repository's `.mcp.json` chooses the name, and these commands are pasted into a shell.
    let (name, entry) = (quote(&server.name), &server.entry);
    if server.scope == Scope::Ignored {
        let file = server.file.display();
        return (Verdict::Ignored, format!("Claude Code reads no mcpServers in {file}; use `alexandria mcp add`"));
    }
    if let Some(winner) = &server.shadowed_by {
        return (Verdict::Shadowed, format!("in this folder, the entry of {winner} is used in its place"));
    }
    if server.scope == Scope::ClaudeAi {
        return (Verdict::SignInUnfinished, "finish the sign-in on claude.ai, or with /mcp in Claude Code".into());
    }
    if let Some(flaw) = flaw(entry) {
        let cure = format!("; `alexandria mcp edit {name} --transport http` mends it");
        let mendable = server.scope == Scope::User && entry["url"].is_string();
        return (Verdict::Invalid, format!("Claude Code skips {flaw}{}", if mendable { &cure } else { "" }));
    }
    if let Some(cause) = &server.disabled {
        return (Verdict::Disabled, cause.clone());
    }
    if !server.approved {
        return (Verdict::Unapproved, format!("if you trust it, run `alexandria mcp approvals --enable {name}`"));
    }
    let kind = entry["type"].as_str().unwrap_or("stdio");
    if !may_run && (kind == "stdio" || entry["headersHelper"].is_string()) {
        return (Verdict::NotStarted, format!("`alexandria mcp check {name}` runs its command"));
    }
    let needs_sign_in = inventory.needing_sign_in.contains(&server.name);
    let probe = Probe { name: &server.name, entry, settings: &inventory.settings, needs_sign_in };
    match probe.run(kind) {
        Ok(detail) => (Verdict::Working, detail),
        Err(fault) => fault,
    }
}
