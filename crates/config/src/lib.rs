//! The configuration file, parsed once into checked types.
