//! `sandcastle serve`: what must hold before it starts, and the core's side of its orders.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::{Launch, Links, Status, launch};
use anyhow::{Context, Result, bail, ensure};
use config::Config;
use engine::Engine;
use ipc::Door;
use ipc::supervisor::Order;
use sandbox::Host;
use service::journal::{self, Journal};
use service::serve::Service;
use supervisor::{Egress, Notifier, Plan};

/// Less than the time that its unit gives the core to start.
const KEEP_START: Duration = Duration::from_secs(240);
const LOCK: &str = "serve.lock";

/// The file keeps any other `serve` off the data folder while it is open.
pub fn prepare(config: Config, installed_keep: Option<PathBuf>) -> Result<(Launch<Config>, File)> {
    let mut config = config.with_sources_questions();
    ensure!(
        !config.sources.is_empty(),
        "there is no source to serve {}; add a [sources.NAME] table with its `destination` and `capabilities`",
        launch::origin(&config)
    );
    installed_keep.iter().for_each(|socket| await_keep(socket));
    let mut plan = Plan {
        egress: Egress::for_service(&config)?,
        installed_keep,
        metrics_file: config.metrics_file.clone(),
        log: true,
        service: Some(Notifier::from_environment()),
        grace: Some(launch::STOP_GRACE),
        ..Plan::default()
    };
    let sources = &config.sources;
    config
        .capabilities
        .retain(|name, _| sources.values().any(|source| source.capabilities.contains(name)));
    for (name, capability) in &config.capabilities {
        plan.add_box(name, engine::read::reader_box(name), capability)?;
    }
    crate::reading::add_ocr(&mut config, &mut plan)?;
    if let Some(folder) = config.metrics_file.as_deref().and_then(Path::parent) {
        std::fs::create_dir_all(folder)
            .with_context(|| format!("cannot make {}", folder.display()))?;
    }
    journal::prepare_folder(&config.data_dir)?;
    let lock = claim(&config.data_dir)?;

    let host = Host::prepare(config.backend)?;
    if plan.has_programs() {
        require_every_lock(&host, &config)?;
    } else {
        launch::try_a_tight_box(&host)?;
    }
    Ok((Launch { host, plan, task: config }, lock))
}

fn require_every_lock(host: &Host, config: &Config) -> Result<()> {
    launch::try_a_box(host)?;
    if let Some(missing) = launch::unaccepted(host, config).next() {
        let name = missing.lock.name();
        bail!(
            "the lock `{name}` is missing, so {}: {}. To get it, {}. To serve without it, set `accept_missing = [\"{name}\"]` under [box].",
            missing.effect,
            missing.cause,
            missing.fix
        );
    }
    Ok(())
}

/// systemd counts the keep as started while Podman is still bringing it up. If it never listens,
/// the supervisor says so.
fn await_keep(socket: &Path) {
    let deadline = Instant::now() + KEEP_START;
    while Door::connect_to(socket).is_err() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(200));
    }
}

fn claim(data_dir: &Path) -> Result<File> {
    let path = data_dir.join(LOCK);
    let file = File::options().write(true).create(true).truncate(false).mode(0o600).open(&path);
    let mut file = file.with_context(|| format!("cannot open {}", path.display()))?;
    // `status` holds the lock for a moment to see whether it is free.
    let is_ours = (0..10).any(|_| {
        file.try_lock().inspect_err(|_| std::thread::sleep(Duration::from_millis(20))).is_ok()
    });
    if !is_ours {
        bail!(
            "another `serve` (pid {}) is already running on {}",
            running(data_dir).unwrap_or(0),
            data_dir.display()
        );
    }
    file.write_all(format!("{:<10}\n", std::process::id()).as_bytes())?;
    Ok(file)
}

/// The pid of the `serve` that holds this folder.
pub fn running(data_dir: &Path) -> Option<u32> {
    let mut file = File::open(data_dir.join(LOCK)).ok()?;
    file.try_lock_shared().err()?;
    let mut pid = String::new();
    file.read_to_string(&mut pid).ok()?;
    pid.trim().parse().ok()
}

/// In the core.
pub fn run(
    config: &Config,
    Links { supervisor, keep, stop }: Links,
    control: &Door,
) -> Result<Status> {
    let journal = Journal::open(&config.data_dir)?.patient();
    let engine = Engine::new(config, supervisor, keep)?;
    engine.read_ahead();
    let service = Service::new(config, &engine, &journal, &stop)?;
    std::thread::scope(|scope| {
        scope.spawn(|| {
            loop {
                match control.receive().ok().flatten() {
                    Some((Order::Retry, _)) => service.retry_now(),
                    Some((Order::Drain, _)) => service.drain(),
                    Some((Order::Stop, _)) | None => break service.stop(),
                }
            }
        });
        let outcome = service.run(|| engine.supervisor.announce_ready());
        control.stop_receiving();
        outcome
    })?;
    Ok(Status::DONE)
}
