//! Bounded reads, inert text and confined paths.
