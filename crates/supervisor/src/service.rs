//! Replacing a part while it works: the keep for new secrets, the gate for a new resolver.

use std::os::unix::fs::MetadataExt;
use std::time::{Duration, Instant};

use anyhow::Result;
use ipc::supervisor::Order;
use sandbox::confine::RESOLVER_FILES;
use serde::Serialize;
use serde_json::json;

use crate::part::Role;
use crate::watch::Supervisor;

const RESOLVER_CHECK: Duration = Duration::from_secs(5);

/// The gate has the resolver's files mounted. When the machine replaces one, it needs a new gate.
pub(crate) struct ResolverWatch {
    files: [Option<(u64, i64)>; RESOLVER_FILES.len()],
    pub(crate) due: Instant,
}

impl ResolverWatch {
    pub(crate) fn new() -> Self {
        let identify =
            |path| std::fs::metadata(path).ok().map(|metadata| (metadata.ino(), metadata.ctime()));
        Self { files: RESOLVER_FILES.map(identify), due: Instant::now() + RESOLVER_CHECK }
    }
}

impl<T: Serialize> Supervisor<'_, T> {
    pub(crate) fn notify(&self, state: &str) {
        self.plan.service.iter().for_each(|notifier| notifier.send(state));
    }

    /// If any secret is unusable, all stay as they were.
    pub(crate) fn reload_secrets(&mut self) {
        let now = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
        self.notify(&format!(
            "RELOADING=1\nMONOTONIC_USEC={}",
            now.tv_sec * 1_000_000 + now.tv_nsec / 1000
        ));
        let reloaded = self.plan.egress.reopen_secrets().and_then(|earlier| {
            self.replace(Role::Keep).inspect_err(|_| self.plan.egress.secrets = earlier)
        });
        match reloaded {
            Ok(()) => {
                self.order(Role::Core, Order::Retry);
                untrusted::log::event("secrets_reloaded", json!({}));
            }
            Err(error) => {
                untrusted::log::event("reload_failed", json!({"error": format!("{error:#}")}))
            }
        }
        self.notify("READY=1");
    }

    pub(crate) fn follow_resolver(&mut self) {
        if Instant::now() < self.resolver.due {
            return;
        }
        let earlier = std::mem::replace(&mut self.resolver, ResolverWatch::new());
        if earlier.files != self.resolver.files
            && let Err(error) = self.replace(Role::Gate)
        {
            self.resolver.files = earlier.files;
            untrusted::log::event(
                "restart_failed",
                json!({"which": "gate", "error": format!("{error:#}")}),
            );
        }
    }

    /// Starts a part anew. The earlier one finishes its calls, so none that was paid for is cut.
    fn replace(&mut self, role: Role) -> Result<()> {
        if !self.parts.iter().any(|part| part.process.role == role && !part.is_replaced) {
            return Ok(());
        }
        let earlier = self.parts.len();
        self.enlist(self.spawn(role)?)?;
        for part in self.parts[..earlier].iter_mut().filter(|part| part.process.role == role) {
            part.is_replaced = true;
            part.process.order(Order::Drain);
        }
        Ok(())
    }
}
