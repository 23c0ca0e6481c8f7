//! Which IP addresses are public, internal or sealed.
