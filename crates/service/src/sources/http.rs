//! An application that serves the two requests of `source.openapi.json`.

use engine::{Keep, Stop};
use ipc::keep::{CLAIM_WAIT, Call, SOURCE_TIME};

use super::{Claimed, Remote, Source, Undelivered, log_ignored, offer};
use crate::journal::Offer;

pub(crate) struct Http<'a> {
    pub(crate) name: &'a str,
    pub(crate) keep: &'a dyn Keep,
    pub(crate) stop: &'a Stop,
}

impl Source for Http<'_> {}

impl Remote for Http<'_> {
    fn claim(&self, max: usize, read: &dyn Fn(&str) -> Option<Offer>, stop: &Stop) -> Claimed {
        let call = Call::Claim { source: self.name.into(), max };
        let claim = || {
            let answer = self.keep.call(&call, &[], CLAIM_WAIT + SOURCE_TIME, stop);
            let answer = answer.map_err(|silence| silence.failure.message)?;
            let body = match answer.status {
                204 => return Ok(Vec::new()),
                200 => answer.body?,
                other => return Err(describe(other)),
            };
            let offer::Jobs { first, count } = offer::jobs(&body)?;
            if count > max {
                let reason = format!(
                    "the source sent {count} jobs when asked for {max}; the rest are dropped"
                );
                log_ignored(self.name, None, &reason);
            }
            Ok(first.into_iter().take(max).filter_map(read).collect())
        };
        match claim() {
            Ok(offers) => Claimed { offers, ..Claimed::default() },
            Err(cause) => Claimed { failure: Some(cause), ..Claimed::default() },
        }
    }

    fn deliver(&self, id: &str, result: &str) -> Result<(), Undelivered> {
        let call = Call::Deliver { source: self.name.into(), id: id.into() };
        let answer = self.keep.call(&call, result.as_bytes(), SOURCE_TIME, self.stop);
        let (is_refusal, cause) = match answer.map(|answer| answer.status) {
            Ok(200..=299) => return Ok(()),
            Ok(status @ (401 | 403 | 407 | 408 | 425 | 429)) => (false, describe(status)),
            Ok(status) => ((400..500).contains(&status), describe(status)),
            Err(silence) => (false, silence.failure.message),
        };
        Err(Undelivered { cause, is_refusal })
    }
}

/// The body is left out: a source's error page may quote a job or a result.
fn describe(status: u16) -> String {
    let hint = match status {
        300..=399 => ", a redirect, which is never followed",
        401 | 403 => "; check the destination's secret",
        _ => "",
    };
    format!("the source answered HTTP {status}{hint}")
}
