use std::os::unix::process::CommandExt;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use foundation::config::{ConfigText, Settings};
use foundation::health::{IndexState, Status, TailscaleState};
use foundation::shell::quote;
use index::corpus::KnownRoots;

use super::output::line;
use super::overrides::Overrides;
use super::status::GetStatus;
use crate::daemon::{DataLock, check_corpus, control};
use crate::service::{Job, Launch, Named, Owner, Platform, Step, homebrew_job, installed_job};

const PATIENCE: Duration = Duration::from_secs(60);
const RETRY_PAUSE: Duration = Duration::from_millis(100);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Start the daemon now and from then on: at boot under sudo, otherwise with your session
    Install(Install),
    /// Stop the service and remove it; notes, config and data stay
    Uninstall(Whose),
    /// Show what the service manager says of it
    Status(Whose),
    /// Show its log
    Logs {
        #[command(flatten)]
        whose: Whose,
        /// How many lines
        #[arg(long, short = 'n', default_value_t = 100)]
        lines: u32,
        /// Keep showing new lines
        #[arg(long, short)]
        follow: bool,
    },
    /// Start it, stopping it first if it runs, and wait until it is healthy
    #[command(visible_alias = "start")]
    Restart(Whose),
    /// Stop it until the next start or boot
    Stop(Whose),
}

#[derive(clap::Args)]
pub struct Whose {
    /// The user who owns the notes [default: you, also under sudo]
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
}

#[derive(clap::Args)]
pub struct Install {
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    whose: Whose,
    /// Print what would be written and run, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// With --dry-run, the platform to show [default: this one]
    #[arg(long, requires = "dry_run")]
    platform: Option<Platform>,
    /// A system service starts at boot, and needs sudo [default: system under sudo, otherwise user]
    #[arg(long)]
    scope: Option<Scope>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Scope {
    System,
    User,
}

pub fn run(named: Named, command: Command) -> Result<()> {
    let existing = |whose: Whose| {
        let owner = Owner::find(whose.user.as_deref())?;
        let job = installed_job(&owner).with_context(|| match homebrew_job(&owner) {
            Some(_) => "Homebrew runs this service; use `brew services`".into(),
            None => format!("no service is installed for {}; run `sudo alexandria service install`", owner.name),
        })?;
        anyhow::Ok((owner, job))
    };
    match command {
        Command::Install(arguments) => install(named, &arguments),
        Command::Uninstall(whose) => {
            let (_, job) = existing(whose)?;
            change(&*job, "uninstall", &job.uninstall())?;
            eprintln!("Removed {}. Notes, config and data are untouched.", job.name());
            Ok(())
        }
        Command::Status(whose) => {
            let (_, job) = existing(whose)?;
            job.status().command().status()?;
            ensure!(job.is_running(), "{} is not running; see `{}`", job.name(), job.command("logs"));
            Ok(())
        }
        Command::Logs { whose, lines, follow } => {
            let viewer = existing(whose)?.1.logs(lines, follow);
            Err(viewer.command().exec()).with_context(|| format!("cannot run `{viewer}`"))
        }
        Command::Restart(whose) => {
            let (owner, job) = existing(whose)?;
            let settings = owner.act(|| named.settings_of(&owner))?;
            job.check_manager()?;
            change(&*job, "restart", &job.restart())?;
            wait_until_healthy(&*job, &settings)?;
            eprintln!("{} is running.", job.name());
            Ok(())
        }
        Command::Stop(whose) => {
            let (_, job) = existing(whose)?;
            change(&*job, "stop", &job.stop())?;
            eprintln!("Stopped {}.", job.name());
            Ok(())
        }
    }
}

fn check_rights(job: &dyn Job, verb: &str) -> Result<()> {
    let kind = if job.is_system() { "a system service" } else { "a user's own service" };
    let root = nix::unistd::geteuid().is_root();
    ensure!(root == job.is_system(), "{} is {kind}; run `{}`", job.name(), job.command(verb));
    Ok(())
}

fn change(job: &dyn Job, verb: &str, steps: &[Step]) -> Result<()> {
    check_rights(job, verb)?;
    let outcome = steps.iter().try_for_each(Step::carry_out);
    outcome.with_context(|| format!("cannot {verb} {} (`{}` may say why)", job.name(), job.command("logs")))
}

fn install(named: Named, Install { overrides, whose, dry_run, platform, scope }: &Install) -> Result<()> {
    let owner = Owner::find(whose.user.as_deref())?;
    let system = scope.map_or(nix::unistd::geteuid().is_root() || whose.user.is_some(), |scope| scope == Scope::System);
    let platform = platform.unwrap_or(Platform::NATIVE);
    let job = platform.job(&owner, system);
    let (settings, config, launch) = owner.act(|| {
        let mut settings = overrides.apply(named.settings_of(&owner)?)?;
        // Someone who tried `serve --corpus` first means that folder, not an empty one.
        let tried = KnownRoots::load(&settings.data_dir).corpus.filter(|corpus| corpus.is_dir());
        settings.config.corpus = settings.config.corpus.take().or(tried);
        let (config, launch) = (record(named.settings_of(&owner)?, &settings)?, Launch::new(&owner, &settings)?);
        Ok((settings, config, launch))
    })?;
    let steps = job.install(&launch)?;
    let other = platform.job(&owner, !system);
    let rival = homebrew_job(&owner).map(str::to_owned).or(other.is_installed().then(|| other.command("uninstall")));
    let rival = rival.map(|cure| format!("another service already runs Alexandria; first run `{cure}`"));
    if *dry_run {
        if let Some(rival) = rival {
            eprintln!("warning: {rival}");
        }
        let config = config.map(|config| Step::Write(settings.config_file, config.text()));
        return config.iter().chain(&steps).try_for_each(|step| line(step.to_string()));
    }

    if let Some(rival) = rival {
        bail!(rival);
    }
    check_rights(&*job, "install")?;
    job.check_manager()?;
    ensure!(
        !control::is_running(&settings.data_dir) || job.is_running(),
        "an Alexandria that is not this service is running on {}; stop it first",
        settings.data_dir.display()
    );
    owner.act(|| {
        launch.program.metadata().with_context(|| {
            format!("{} cannot run {}; copy it to /usr/local/bin", owner.name, launch.program.display())
        })?;
        check_corpus(&settings)?;
        // The unit can open only a folder that exists to writing.
        DataLock::try_take(&settings.data_dir)?;
        config.map(|config| config.write(&settings.config_file)).transpose()
    })?;
    change(&*job, "install", &steps)?;
    let status = wait_until_healthy(&*job, &settings)?;
    welcome(&*job, named, &settings, &status)
}

/// The config with the choices in `chosen`, unless it holds them already.
fn record(on_file: Settings, chosen: &Settings) -> Result<Option<ConfigText>> {
    let mut config = ConfigText::read(&on_file.config_file)?;
    let before = config.text();
    if on_file.config.corpus != Some(chosen.corpus()) {
        config.set_path(&["corpus"], &chosen.corpus())?;
    }
    if let Some(listen) = chosen.config.listen.filter(|_| chosen.config.listen != on_file.config.listen) {
        config.set(&["listen"], listen.to_string())?;
    }
    if chosen.config.semantic.enabled != on_file.config.semantic.enabled {
        config.set(&["semantic", "enabled"], chosen.config.semantic.enabled)?;
    }
    Ok((config.text() != before).then_some(config))
}

fn wait_until_healthy(job: &dyn Job, settings: &Settings) -> Result<Status> {
    let begun = Instant::now();
    loop {
        let late = begun.elapsed() > PATIENCE;
        match control::ask(&settings.data_dir, &GetStatus, Some(PATIENCE)).ok().flatten() {
            Some(status) if !status.faults.is_empty() => {
                bail!("{} is running, but {}", job.name(), status.faults.join("; "))
            }
            Some(status) if late || has_looked_around(&status, settings) => return Ok(status),
            None if late => bail!("{} does not answer; see `{}`", job.name(), job.command("logs")),
            _ => std::thread::sleep(RETRY_PAUSE),
        }
    }
}

/// Whether it has opened the corpus and heard from Tailscale, on which its health and its address depend.
fn has_looked_around(Status { index, tls, .. }: &Status, settings: &Settings) -> bool {
    let awaits_certificate = settings.config.tls.tailscale && tls.source != "tailscale" && tls.problems.is_empty();
    let listens_locally = settings.config.listen.is_some_and(|address| !address.ip().is_unspecified());
    (index.state != IndexState::Indexing || index.pending > 0)
        && tls.tailscale != TailscaleState::Unknown
        && (!awaits_certificate || listens_locally)
}

fn welcome(job: &dyn Job, named: Named, settings: &Settings, status: &Status) -> Result<()> {
    let from = if job.is_system() { "at boot" } else { "with your session" };
    line(format!("{} serves {}, and starts {from}.", job.name(), settings.corpus().display()))?;
    status.tls.problems.iter().for_each(|problem| eprintln!("warning: {problem}"));
    let flags = [
        ("config", named.config_file.map(|_| &settings.config_file)),
        ("data-dir", named.data_dir.map(|_| &settings.data_dir)),
    ];
    let flags: String =
        flags.into_iter().filter_map(|(flag, path)| Some(format!(" --{flag} {}", quote(path?)))).collect();
    line(format!(
        "\n  Address         {}\n  Pair a laptop   alexandria pair laptop{flags}\n  \
         Sign in         alexandria user invite EMAIL --owner{flags}\n  Check it        alexandria doctor{flags}",
        status.tls.best_url().unwrap_or("see `alexandria status`")
    ))
}
