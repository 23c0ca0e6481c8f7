//! Locked boxes, and the confinement of the other parts.
