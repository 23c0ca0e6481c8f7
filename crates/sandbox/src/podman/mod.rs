//! Podman: as a back end for boxes, and as the home of an installed keep and gate.
//!
//! A Podman box has the same first process as a native one, so it gets the same seccomp list and
//! Landlock rules. That process also checks the limits, which Podman may ignore in silence.

mod client;
mod image;
mod minder;

pub use self::client::{LOCKS, Podman, VARIABLES, is_rootful, output_of, stranger};
pub use self::image::{ENTRY, image_name};
pub(crate) use self::minder::Containers;
