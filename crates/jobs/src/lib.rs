//! The core: journal, meter and the life of one job.
