use std::fs::File;
use std::io::{self, Read};

/// A file of `/proc` claims to be empty, so `fs::read` would take it in many small pieces.
pub(crate) fn read(path: &str) -> io::Result<String> {
    let mut bytes = Vec::with_capacity(4096);
    File::open(path)?.take(u64::MAX).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
