//! Messages between the parts of sandcastle.
