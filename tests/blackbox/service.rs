//! What service managers are given and told. `scripts/test-service` runs the real systemd.

use std::fs;
use std::os::unix::net::UnixDatagram;
use std::time::Duration;

use crate::harness::{BINARY, Home, Process, assert_contains, wait_until};

const AWKWARD: &str = "Mes \"notes\" 100%h <&> $HOME \\ é";

fn dry_run(home: &Home, platform: &str, scope: &str) -> String {
    home.run(&["service", "install", "--dry-run", "--platform", platform, "--scope", scope, "--corpus", AWKWARD])
}

/// The file whose name ends so, as a dry run shows it.
fn written<'a>(plan: &'a str, end: &str) -> &'a str {
    let mut files = plan.split("==> ").filter_map(|step| step.strip_prefix("write ")?.split_once('\n'));
    files.find(|(name, _)| name.ends_with(end)).unwrap_or_else(|| panic!("no {end} in {plan}")).1
}

#[test]
fn the_generated_units_are_the_shipped_ones_and_a_folders_name_stays_text() {
    let home = Home::new();
    home.configure("# mine\n[mounts]\nnas = \"/volume/nas\"\n");
    let program = format!("{:?}", fs::canonicalize(BINARY).unwrap());
    for (scope, shipped) in [
        ("system", include_str!("../../systemd/alexandria@.service")),
        ("user", include_str!("../../systemd/alexandria.service")),
    ] {
        let plan = dry_run(&home, "systemd", scope);
        assert_eq!(written(&plan, ".service").trim(), shipped.replace("/usr/bin/alexandria", &program).trim());
        assert_contains(written(&plan, "alexandria.conf"), &format!("\"ALEXANDRIA_DATA_DIR={}\"", home.data.display()));
    }
    let plan = dry_run(&home, "systemd", "system");
    assert_contains(written(&plan, "alexandria.conf"), "ReadWritePaths=\"-/volume/nas\"\n");
    assert_contains(written(&plan, "alexandria.conf"), "/Mes \\\"notes\\\" 100%%h <&> $HOME \\\\ é\"\n");
    let config = written(&plan, "config.toml");
    assert!(config.parse::<toml::Table>().unwrap()["corpus"].as_str().unwrap().ends_with(AWKWARD));
    assert_contains(config, "# mine");
    assert!(!home.data.exists() && !fs::read_to_string(home.path().join("config.toml")).unwrap().contains("corpus"));
    let arguments =
        ["service", "install", "--dry-run", "--platform=systemd", "--scope=system", "--corpus", "a\nUser=0"];
    assert_contains(&home.fail(&arguments), "rename it");
}

#[test]
fn both_units_treat_the_process_alike() {
    let template = include_str!("../../systemd/alexandria@.service");
    let service = include_str!("../../systemd/alexandria.service").split_once("[Service]").unwrap().1;
    service.split_once("[Install]").unwrap().0.lines().for_each(|line| assert_contains(template, line));
}

#[test]
fn the_property_lists_parse_back_to_the_expected_keys() {
    let mut home = Home::new();
    home.data = home.path().join(AWKWARD);
    let user = nix::unistd::User::from_uid(nix::unistd::geteuid()).unwrap().unwrap().name;
    for (scope, shipped, folder) in [
        ("system", include_str!("../../launchd/daemon.plist"), "write /Library/LaunchDaemons/local.alexandria."),
        ("user", include_str!("../../launchd/agent.plist"), "/Library/LaunchAgents/local.alexandria.plist"),
    ] {
        let plan = dry_run(&home, "launchd", scope);
        assert_contains(&plan, folder);
        let [job, shipped] = [written(&plan, ".plist"), shipped]
            .map(|xml| plist::from_bytes::<serde_json::Value>(xml.as_bytes()).unwrap());
        for key in
            ["RunAtLoad", "KeepAlive", "ThrottleInterval", "ExitTimeOut", "ProcessType", "MaterializeDatalessFiles"]
        {
            assert!(job[key] == shipped[key] && !job[key].is_null(), "{key}");
        }
        assert!(job["KeepAlive"] == true && job["RunAtLoad"] == true);
        assert_eq!(job["UserName"].as_str(), (scope == "system").then_some(user.as_str()));
        let log = home.path().join("Library/Logs/Alexandria/alexandria.log");
        assert_eq!(
            job["ProgramArguments"],
            serde_json::json!([fs::canonicalize(BINARY).unwrap(), "serve", "--log-file", log])
        );
        assert_eq!(job["EnvironmentVariables"]["ALEXANDRIA_DATA_DIR"].as_str(), home.data.to_str());
        assert_eq!(job["EnvironmentVariables"]["HOME"].as_str(), home.path().to_str());
        assert_contains(&plan, &format!("/{}.plist", job["Label"].as_str().unwrap()));
    }
}

#[test]
fn a_job_of_homebrews_is_noticed() {
    let home = Home::with(&[("../Library/LaunchAgents/homebrew.mxcl.alexandria.plist", "")]);
    let output = home.command(&["service", "install", "--dry-run"]).output().unwrap();
    assert_contains(&String::from_utf8(output.stderr).unwrap(), "brew services stop alexandria");
}

#[test]
fn systemd_hears_of_readiness_and_changes_and_the_watchdog_starves_without_a_database() {
    let home = Home::with(&[("a.md", "word")]);
    let socket = UnixDatagram::bind(home.path().join("notify")).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let next = || {
        let mut message = [0; 1024];
        socket.recv(&mut message).map(|length| String::from_utf8_lossy(&message[..length]).into_owned())
    };
    let hear = |start: &str| wait_until(start, || next().unwrap().starts_with(start));
    let mut command = home.serving(home.command(&[]));
    command.env("NOTIFY_SOCKET", home.path().join("notify")).env("WATCHDOG_USEC", "2000000");
    let daemon = home.start(command);
    assert_eq!(next().unwrap(), "READY=1\n");
    hear("STATUS=Ready: 1 documents, 0 problems, at https://localhost:");
    home.write("b.md", "word");
    hear("STATUS=Ready: 2 documents");

    fs::rename(&home.corpus, home.path().join("elsewhere")).unwrap();
    hear("STATUS=Degraded");
    hear("WATCHDOG=1");

    let database = rusqlite::Connection::open(home.data.join("state.db")).unwrap();
    database.execute_batch("ALTER TABLE users RENAME TO gone").unwrap();
    let failures = || daemon.log().matches("cannot feed the watchdog").count();
    wait_until("a failed probe", || failures() > 0);
    socket.set_nonblocking(true).unwrap();
    while next().is_ok() {}
    let before = failures();
    wait_until("two more", || failures() > before + 1);
    assert!(std::iter::from_fn(|| next().ok()).all(|message| !message.contains("WATCHDOG")));
    socket.set_nonblocking(false).unwrap();
    daemon.stop();
    hear("STOPPING=1");
}

#[test]
fn the_log_file_rotates_and_takes_the_error_that_stops_the_daemon() {
    let home = Home::new();
    let log = |suffix: &str| home.path().join(format!("logs/a.log{suffix}"));
    let read = |suffix: &str| fs::read_to_string(log(suffix)).unwrap_or_default();
    home.configure("corpsu = 1");
    assert_eq!(home.fail(&["serve", "--log-file", "~/logs/a.log"]), "");
    assert_contains(&read(""), "corpsu");
    home.configure("");
    let daemon = Process(home.serving(home.command(&[])).args(["--log-file", "~/logs/a.log"]).spawn().unwrap());
    wait_until("the log", || read("").contains("listening"));
    for _ in 0..5 {
        fs::write(log(""), vec![b'x'; 5 << 20]).unwrap();
        nix::sys::signal::kill(nix::unistd::Pid::from_raw(daemon.0.id() as i32), nix::sys::signal::SIGHUP).unwrap();
        wait_until("a new log", || read("").contains("reloading"));
    }
    assert!(read("").len() < 1000 && read(".3").len() >= 5 << 20 && !log(".4").exists());
}

#[test]
fn the_manual_covers_every_visible_subcommand() {
    let home = Home::new();
    home.run(&["manual", "manual"]);
    for file in ["alexandria.1", "alexandria-service-install.1", "alexandria.bash", "_alexandria", "alexandria.fish"] {
        assert_contains(&fs::read_to_string(home.path().join("manual").join(file)).unwrap(), "corpus");
    }
    assert!(!home.path().join("manual/alexandria-extract.1").exists());
}

#[cfg(target_os = "linux")]
#[test]
fn under_sudo_the_invoking_user_s_data_folder_is_meant() {
    let home = Home::new();
    // The namespace has one user id, so the two accounts differ in their home alone.
    let accounts = format!("root:x:0:0::/root:/bin/sh\nada:x:0:0::{}/ada:/bin/sh\n", home.path().display());
    home.write("../passwd", accounts);
    let sudo = |arguments: &[&str], succeeds| {
        let mut command = home.confined("mount --bind passwd /etc/passwd");
        command.env_remove("ALEXANDRIA_DATA_DIR").env_remove("ALEXANDRIA_CONFIG").env("SUDO_USER", "ada");
        crate::harness::said(command.args(arguments), succeeds)
    };
    assert_contains(&sudo(&["forget", "acme"], false), "nothing to forget");
    sudo(&["key", "create", "laptop", "--config", "config.toml"], true);
    assert_contains(&home.run(&["key", "list", "--data-dir", "ada/.local/share/alexandria"]), "laptop");
    assert!(!home.path().join(".local").exists());
}
