//! `mcp check` and the real Claude Code, given the same files, must reach the same server or none.

use std::fs;

use serde_json::{Value, json};

use super::Host;
use super::claude_code::CLAUDE;
use crate::harness::{BINARY, Home, Laptop, Process, strings, wait_until};

const STAND_IN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/blackbox/tailnet/mcp-stand-in.mjs");
const MAIN: &str = ".claude.json";
const SETTINGS: &str = ".claude/settings.json";
/// Both programs start in `repo/below`.
const OF_FOLDER: &str = "repo/below/.claude/settings.json";
const DEAD_PROXY: &str = "http://127.0.0.1:4001";

/// The files of one case, in which `@` stands for the home folder. The server is always called `it`.
#[derive(Clone, Default)]
struct Files(Value);

impl Files {
    fn set(mut self, place: &[&str], value: Value) -> Self {
        *place.iter().fold(&mut self.0, |within, key| &mut within[key]) = value;
        self
    }

    fn global(self, entry: Value) -> Self {
        self.set(&[MAIN, "mcpServers", "it"], entry)
    }

    fn of_repository(self, key: &str, value: Value) -> Self {
        self.set(&[MAIN, "projects", "@/repo", key], value)
    }

    fn trusted(self) -> Self {
        self.of_repository("hasTrustDialogAccepted", json!(true))
    }
}

fn http(name: &str) -> Value {
    json!({"type": "http", "url": format!("http://127.0.0.1:4000/{name}")})
}

fn global() -> Files {
    Files::default().global(http("global"))
}

/// Each case is its files, the stand-in that is reached (or ""), and the verdicts.
fn assert_agreement(claude_arguments: &[&str], cases: Vec<(Files, &str, &str)>) {
    let home = Home::new();
    let host = Host::new(&home);
    let _server = Process(host.program("node").arg(STAND_IN).spawn().unwrap());
    let listed = home.path().join("listed");
    wait_until("the stand-in", || listed.exists());
    let mut disagreements = Vec::new();
    for (Files(files), expected, verdicts) in cases {
        let laptop = Laptop::new();
        for (file, content) in files.as_object().unwrap() {
            laptop.write(file, content.to_string().replace('@', laptop.home.to_str().unwrap()));
        }
        ["repo/.git/HEAD", "repo/below/file", "etc/hosts"].iter().for_each(|file| laptop.write(file, ""));
        std::os::unix::fs::symlink(&listed, laptop.home.join("listed")).unwrap();
        let run = |program: &str, arguments: &[&str]| {
            fs::write(&listed, "").unwrap();
            let mut command = laptop.own(host.program("unshare"));
            // Its own /etc keeps this machine's managed settings out, and lets a case have some.
            command.args([
                "--mount",
                "sh",
                "-c",
                "mount --bind etc /etc && cd repo/below && exec \"$@\"",
                "sh",
                program,
            ]);
            command.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1").env("CLAUDE_CODE_MAX_RETRIES", "0");
            command.env("ANTHROPIC_API_KEY", "none").env("ANTHROPIC_BASE_URL", DEAD_PROXY);
            let output = command.args(arguments).output().unwrap();
            (output.stdout, fs::read_to_string(&listed).unwrap().lines().next().unwrap_or_default().to_owned())
        };
        let (findings, ours) = run(BINARY, &["mcp", "check", "it", "--json"]);
        let said = strings(&serde_json::from_slice(&findings).unwrap(), "verdict").join(", ");
        let (_, theirs) = run(CLAUDE, claude_arguments);
        if [&theirs, &ours, &said] != [expected, expected, verdicts] {
            disagreements
                .push(format!("{files}: Claude Code reached {theirs:?}; we reached {ours:?} and said {said:?}"));
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}

#[test]
fn both_choose_the_same_entry() {
    let local = |entry| global().of_repository("mcpServers", json!({"it": entry}));
    let shared = || global().set(&["repo/.mcp.json", "mcpServers", "it"], http("shared"));
    let approved_in = |file| shared().set(&[file, "enabledMcpjsonServers"], json!(["it"]));
    let all_approved = || shared().set(&[SETTINGS, "enableAllProjectMcpServers"], json!(true));
    let answered = || shared().of_repository("enabledMcpjsonServers", json!(["it"]));
    let cases = vec![
        (global(), "global", "ok"),
        (global().set(&[".claude/.config.json", "mcpServers", "it"], http("older")), "older", "ok"),
        (global().set(&[".claude/.config.json"], json!({})), "", "not configured"),
        (local(http("local")), "local", "shadowed, ok"),
        (local(http("local")).set(&["repo/below/.git/HEAD"], json!("")), "global", "ok"),
        (local(json!({"url": "http://127.0.0.1:4000/local"})), "global", "ok, invalid"),
        (shared(), "global", "ok, unapproved"),
        (approved_in(SETTINGS), "shared", "shadowed, ok"),
        (approved_in(OF_FOLDER), "global", "ok, unapproved"),
        (approved_in(OF_FOLDER).trusted(), "shared", "shadowed, ok"),
        (approved_in("repo/.claude/settings.json").trusted(), "global", "ok, unapproved"),
        (approved_in("repo/.claude/settings.local.json").trusted(), "shared", "shadowed, ok"),
        (answered(), "global", "ok, unapproved"),
        (answered().trusted(), "shared", "shadowed, ok"),
        (all_approved(), "shared", "shadowed, ok"),
        (all_approved().set(&[OF_FOLDER, "disabledMcpjsonServers"], json!(["it"])), "global", "ok, unapproved"),
        (all_approved().set(&[OF_FOLDER, "enableAllProjectMcpServers"], json!(false)), "shared", "shadowed, ok"),
        (
            all_approved().trusted().set(&[OF_FOLDER, "enableAllProjectMcpServers"], json!(false)),
            "global",
            "ok, unapproved",
        ),
    ];
    assert_agreement(&["mcp", "list"], cases);
}

#[test]
fn both_leave_a_disabled_server_alone() {
    let denied_in = |file, rule| global().set(&[file, "deniedMcpServers"], json!([rule]));
    let denied_url = |pattern| denied_in(SETTINGS, json!({"serverUrl": pattern}));
    let allowed = |rules| global().set(&[SETTINGS, "allowedMcpServers"], rules);
    let by_name = || json!({"serverName": "it"});
    let piped = json!({"command": "node", "args": [STAND_IN, "piped"]});
    let denied_command = |words| denied_in(SETTINGS, json!({"serverCommand": words})).global(piped.clone()).trusted();
    let cases = vec![
        (global().of_repository("disabledMcpServers", json!(["it"])), "", "disabled"),
        (global().set(&[MAIN, "disabledMcpServers"], json!(["it"])), "global", "ok"),
        (denied_in(SETTINGS, by_name()), "", "disabled"),
        (denied_in(OF_FOLDER, by_name()), "", "disabled"),
        (denied_in("etc/claude-code/managed-settings.json", by_name()), "", "disabled"),
        (global().set(&["etc/claude-code/managed-mcp.json", "mcpServers"], json!({})), "", "disabled"),
        (denied_in(SETTINGS, json!("it")), "global", "ok"),
        (denied_command(json!(["node", STAND_IN, "piped"])), "", "disabled"),
        (denied_command(json!(["node"])), "piped", "ok"),
        (denied_url("*"), "", "disabled"),
        (denied_url("*://127.*.1:4000"), "", "disabled"),
        (denied_url("http://*/gl*al"), "", "disabled"),
        (denied_url("http://127.0.0.1/*"), "global", "ok"),
        (denied_url("http://127.0.0.1:4000/"), "global", "ok"),
        (denied_url("http://*/global").global(http("${UNSET:-global}?a=1")), "", "disabled"),
        (
            denied_url("http://*/local").of_repository("mcpServers", json!({"it": http("local")})),
            "",
            "shadowed, disabled",
        ),
        (allowed(json!([])), "", "disabled"),
        (allowed(json!([by_name()])), "global", "ok"),
        (allowed(json!([by_name(), {"serverUrl": "https://*"}])), "", "disabled"),
        (allowed(json!([by_name(), {"serverCommand": ["other"]}])), "global", "ok"),
        (allowed(json!([])).set(&[OF_FOLDER, "allowedMcpServers"], json!([by_name()])), "global", "ok"),
    ];
    assert_agreement(&["mcp", "list"], cases);
}

#[test]
fn both_connect_in_the_same_way() {
    let with = |env| global().set(&[SETTINGS, "env"], env);
    let excepting = |hosts| with(json!({"HTTPS_PROXY": DEAD_PROXY, "NO_PROXY": hosts}));
    let mut helped = http("guarded");
    helped["headersHelper"] =
        r#"echo "{\"helped\": \"$CLAUDE_CODE_MCP_SERVER_NAME $CLAUDE_CODE_MCP_SERVER_URL\"}""#.into();
    let distant = json!({"type": "http", "url": "http://mini.test/distant"});
    let proxied =
        |hosts| with(json!({"HTTP_PROXY": "http://127.0.0.1:4000", "no_proxy": hosts})).global(distant.clone());
    let cases = vec![
        (with(json!({"HTTPS_PROXY": DEAD_PROXY})), "", "unreachable"),
        (with(json!({"ALL_PROXY": DEAD_PROXY})), "", "unreachable"),
        (global().set(&[MAIN, "env", "HTTPS_PROXY"], json!(DEAD_PROXY)), "", "unreachable"),
        (with(json!({"HTTPS_PROXY": ""})).set(&[MAIN, "env", "HTTPS_PROXY"], json!(DEAD_PROXY)), "global", "ok"),
        (excepting("a.test 127.0.0.1:4000"), "global", "ok"),
        (excepting("a.test,127.0.0.0/8"), "global", "ok"),
        (excepting("localhost,127.0.0.1:1"), "", "unreachable"),
        (proxied("ini.test"), "distant", "ok"),
        (proxied(".test"), "", "unreachable"),
        (global().global(http("stateless")), "stateless", "ok"),
        (global().global(json!({"command": "node", "args": [STAND_IN, "stateless"]})).trusted(), "stateless", "ok"),
        (global().global(helped).trusted(), "guarded", "ok"),
        (global().global(http("guarded")), "", "failing"),
    ];
    assert_agreement(&["mcp", "list"], cases);
}

/// `claude mcp list` leaves a folder's variables out, so this starts a conversation, which then finds no model.
#[test]
fn both_take_the_proxy_of_a_trusted_folder() {
    let of_folder = global().set(&[OF_FOLDER, "env", "HTTPS_PROXY"], json!(DEAD_PROXY));
    assert_agreement(
        &["-p", "hello"],
        vec![(global().trusted(), "global", "ok"), (of_folder.trusted(), "", "unreachable")],
    );
}
