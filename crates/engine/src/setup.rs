//! The engine, with each capability and model made ready.

use std::collections::BTreeMap;

use config::Config;

use crate::capability::Capability;
use crate::keep::Keep;
use crate::model::Model;
use crate::session::Session;
use crate::supervisor::Supervisor;

pub struct Engine {
    pub supervisor: Supervisor,
    pub keep: Keep,
    pub(crate) capabilities: BTreeMap<String, Capability>,
    pub(crate) models: BTreeMap<String, Model>,
}

impl Engine {
    pub fn new(
        config: &Config,
        supervisor: Supervisor,
        keep: Keep,
    ) -> Result<Self, schema::Refused> {
        let capabilities = config
            .capabilities
            .iter()
            .map(|(name, capability)| {
                Ok((name.clone(), Capability::new(config, name, capability)?))
            })
            .collect::<Result<_, _>>()?;
        let models = config
            .models
            .iter()
            .map(|(name, model)| (name.clone(), Model::new(name, model)))
            .collect();
        Ok(Self { supervisor, keep, capabilities, models })
    }

    pub fn capability(&self, name: &str) -> Option<&Capability> {
        self.capabilities.get(name)
    }

    /// Starts a box for a capability's first job, if it is one whose boxes may wait.
    pub fn start_ahead(&self, name: &str) {
        if let Some(Capability { config, spares: Some(spares), .. }) = self.capabilities.get(name) {
            let config::BoxSettings { time, output, .. } = config.settings;
            spares.expect_job(Session::start(&self.supervisor, name, time, output).ok());
        }
    }

    /// Takes the plan's first box, which is this capability's reader, for its first document.
    pub fn take_first_reader(&self, name: &str) {
        let Capability { config, spare_readers, .. } = &self.capabilities[name];
        if let Some(spares) = spare_readers {
            spares.expect_job(Session::first(&self.supervisor, config.settings.time));
        }
    }

    /// More than one job is coming, so even the first may have the capability's prompt cached.
    pub fn expect_batch(&self, name: &str) {
        if let Some(Capability { config, question: Some(it), .. }) = self.capabilities.get(name) {
            self.models[&it.model].repeats(&it.format, config.prompt.as_deref().unwrap_or(""));
        }
    }

    pub fn paused_models(&self) -> impl Iterator<Item = &String> {
        self.models.iter().filter(|(_, model)| model.is_paused()).map(|(name, _)| name)
    }

    pub fn resume_models(&self) {
        self.models.values().for_each(Model::resume);
    }

    /// The paths of the result's fields, as the columns of a table.
    pub fn columns(&self, name: &str) -> Vec<Vec<String>> {
        self.capabilities[name].result_schema.columns()
    }
}
