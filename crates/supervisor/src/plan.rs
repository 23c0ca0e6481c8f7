use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use config::{BoxSettings, Capability, Kind};
use ipc::boxed::PROMPT_VARIABLE;
use sandbox::{Mount, Spec, System};

use crate::Egress;

/// All that the core of one command can have done for it.
#[derive(Default)]
pub struct Plan {
    pub boxes: BTreeMap<String, Spec>,
    /// The one of them that starts while the core loads. It must do nothing until it gets input.
    pub first_box: Option<String>,
    /// Where the OCR models are.
    pub ocr_folder: Option<PathBuf>,
    pub inputs: Vec<PathBuf>,
    /// Whether the operator named something that is missing, or a folder without a file.
    pub lacks_input: bool,
    /// For each input that was found in a folder: that folder, out of which no link may lead.
    pub folders: BTreeMap<usize, PathBuf>,
    /// Real paths of folders in which the core may have any file opened that is not private.
    pub roots: Vec<PathBuf>,
    /// No input is opened from these, so that a wide glob or a stranger's link feeds no secret to the core.
    pub private: Vec<(&'static str, PathBuf)>,
    /// How long the core may take to stop before it is killed. `None` leaves that to a second signal.
    pub grace: Option<Duration>,
    pub egress: Egress,
    /// The only files that the core may have replaced.
    pub outputs: Vec<PathBuf>,
    pub metrics_file: Option<PathBuf>,
    /// Set for a service: its core is started again when it dies, a signal drains it, and SIGHUP
    /// reloads the secrets.
    pub service: Option<crate::Notifier>,
    /// Installed: the socket of a keep that systemd runs, beside its gate.
    pub installed_keep: Option<PathBuf>,
    /// Whether the parts log their events.
    pub log: bool,
}

impl Plan {
    /// Adds the box that a capability's jobs may need. A reader's goes by the name `reader`.
    pub fn add_box(&mut self, name: &str, reader: String, capability: &Capability) -> Result<()> {
        let (name, spec) = match &capability.kind {
            Kind::BuiltIn => (reader, Spec::tight(capability.settings.clone())),
            Kind::Filter(command) => (reader, program_spec(command, capability)?),
            Kind::Program(command) => (name.into(), program_spec(command, capability)?),
        };
        self.boxes.insert(name, spec);
        Ok(())
    }

    /// Whether any box runs more than the built-in readers, and so needs namespaces.
    pub fn has_programs(&self) -> bool {
        !self.boxes.values().all(Spec::is_tight)
    }
}

fn program_spec(command: &[String], capability: &Capability) -> Result<Spec> {
    let mut spec = Spec::new(command, capability.settings.clone());
    spec.image.clone_from(&capability.image);
    spec.env.extend(capability.env.iter().map(|(name, value)| (name.into(), value.into())));
    spec.env.extend(capability.prompt.iter().map(|prompt| (PROMPT_VARIABLE.into(), prompt.into())));
    spec.mounts.extend(capability.mounts.iter().map(Mount::in_place));
    if let Some(directory) = &capability.directory {
        spec.workdir = "/capability".into();
        spec.mounts.push(Mount::new(directory, &spec.workdir));
    }
    for private in config::projects::private_in(&spec.sources()).map_err(anyhow::Error::msg)? {
        spec.hide(&private.path);
    }
    Ok(spec)
}

/// A box that holds the running executable and the libraries that it needs.
pub fn own_program(argument: &str, settings: BoxSettings) -> Result<Spec> {
    let binary = std::env::current_exe().context("cannot find sandcastle's own binary")?;
    let mounts = vec![Mount::new(binary, "/sandcastle")];
    Ok(Spec { system: System::Libraries, mounts, ..Spec::new(["/sandcastle", argument], settings) })
}

/// The box in which a table is parsed.
pub fn table_reader() -> Spec {
    Spec::tight(BoxSettings { memory: 2 << 30, ..BoxSettings::default() })
}
