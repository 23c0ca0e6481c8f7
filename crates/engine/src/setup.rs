//! The engine, with each capability and model made ready.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use config::Config;

use crate::boxes::{Readers, Supervised};
use crate::capability::Capability;
use crate::keep::KeepDoor;
use crate::model::Model;
use crate::session::Session;
use crate::stop::Stop;
use crate::supervisor::Supervisor;

pub struct Engine {
    pub supervisor: Supervisor,
    pub keep: KeepDoor,
    pub(crate) capabilities: BTreeMap<String, Capability>,
    pub(crate) models: BTreeMap<String, Model>,
    pub(crate) asking: AtomicUsize,
    readers: Readers,
}

impl Engine {
    pub fn new(
        config: &Config,
        supervisor: Supervisor,
        keep: KeepDoor,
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
        let readers = Readers::new(supervisor.room, config.backend);
        Ok(Self { supervisor, keep, capabilities, models, asking: AtomicUsize::new(0), readers })
    }

    pub fn capability(&self, name: &str) -> Option<&Capability> {
        self.capabilities.get(name)
    }

    pub(crate) fn model_of(&self, capability: &Capability) -> Option<&Model> {
        capability.question.as_ref().map(|question| &self.models[&question.model])
    }

    pub(crate) fn boxes(&self) -> Supervised<'_> {
        Supervised { supervisor: &self.supervisor, readers: &self.readers }
    }

    /// Takes the plan's first box, if it has one, as this capability's reader for its first document.
    pub fn take_first_reader(&self, name: &str) {
        let time = self.capabilities[name].config.settings.time;
        if let Some(session) = Session::first(&self.supervisor, time) {
            self.readers.add_spare(name, session);
        }
    }

    /// More than one document may come, so each starts the box for the next.
    pub fn read_ahead(&self) {
        self.readers.expect_more();
    }

    /// More than one job is coming, so even the first may have the capability's prompt cached.
    pub fn expect_batch(&self, name: &str) {
        if let Some(Capability { config, question: Some(it), .. }) = self.capabilities.get(name) {
            self.models[&it.model].repeats(&it.format, config.prompt.as_deref().unwrap_or(""));
        }
    }

    /// How far OCR is, for a person. `None` while no picture waits for it.
    pub fn ocr_progress(&self) -> Option<String> {
        self.readers.progress.describe()
    }

    /// How many jobs have asked their model, or are about to, and have not ended.
    pub fn jobs_asking(&self) -> usize {
        self.asking.load(Ordering::SeqCst)
    }

    /// The models that have billed more than the worst case of a request.
    pub fn overbilling_models(&self) -> impl Iterator<Item = &String> {
        self.models.iter().filter(|(_, model)| model.has_overbilled()).map(|(name, _)| name)
    }

    pub fn forget_margins(&self) {
        self.models.values().for_each(Model::forget_margin);
    }

    /// Whether the capability's server still has the model that gave a stored answer.
    pub fn has_loaded(&self, capability: &Capability, author: Option<&str>, stop: &Stop) -> bool {
        self.model_of(capability).is_some_and(|model| model.loaded.is(author, &self.keep, stop))
    }

    /// The paths of the result's fields, as the columns of a table.
    pub fn columns(&self, name: &str) -> Vec<Vec<String>> {
        self.capabilities[name].result_schema.columns()
    }
}
