//! What each program's model has in common.

use crate::shell::{Machine, Run, Status};

pub type Model = fn(&mut Machine, &str, &[String]) -> Run<Option<Status>>;
pub const DONE: Run<Option<Status>> = Ok(Some(Some(true)));
