//! The OCR models, which the core gets from the supervisor when the first picture needs them.

use std::sync::OnceLock;

use ipc::job::{Code, JobError};
use ipc::ocr_models::MODELS;
use sha2::{Digest, Sha256};

use crate::Supervisor;

#[derive(Default)]
pub(crate) struct OcrModels([OnceLock<Result<Vec<u8>, String>>; 2]);

impl OcrModels {
    pub(crate) fn get(&self, supervisor: &Supervisor) -> Result<[&[u8]; 2], JobError> {
        let file = |index: usize| {
            self.0[index].get_or_init(|| load(supervisor, index)).as_deref().map_err(|cause| {
                let message = format!(
                    "the OCR model {} cannot be used; run `sandcastle ocr install`",
                    MODELS[index].name
                );
                JobError::permanent(Code::NeedsVision, message).because(cause.clone())
            })
        };
        Ok([file(0)?, file(1)?])
    }
}

fn load(supervisor: &Supervisor, index: usize) -> Result<Vec<u8>, String> {
    let file = supervisor.open_ocr_model(index).map_err(|error| error.to_string())?;
    let bytes =
        untrusted::read::bounded(file, MODELS[index].bytes).map_err(|error| error.to_string())?;
    let is_right = MODELS[index].has_hash(Sha256::digest(&bytes));
    if is_right { Ok(bytes) } else { Err("its hash is not the published one".into()) }
}
