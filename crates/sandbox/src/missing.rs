use ipc::box_settings::Lock;

/// A lock that this machine does not give.
#[derive(Clone, Debug)]
pub struct Missing {
    pub lock: Lock,
    /// What boxes do without it, and which promise that weakens.
    pub effect: &'static str,
    pub cause: String,
    pub fix: String,
}
