//! The mark by which the executables of one build know each other: an ELF note, which the linker
//! puts near the start of the file, and `strip` leaves alone.

const LENGTH: usize = 32;
/// The lengths of the name and of the stamp, the note's type, and its name.
const HEADER: &[u8; 24] = b"\x0b\0\0\0\x20\0\0\0\x01\0\0\0sandcastle\0\0";

#[repr(C, align(4))]
pub struct Note([u8; HEADER.len()], [u8; LENGTH]);

impl Note {
    pub const fn new(stamp: &str) -> Self {
        Self(*HEADER, *stamp.as_bytes().first_chunk().expect("a stamp has 32 characters"))
    }
}

/// The stamp in the first bytes of an executable.
pub fn find(head: &[u8]) -> Option<&str> {
    let stamp = head.windows(size_of::<Note>()).find_map(|note| note.strip_prefix(HEADER))?;
    str::from_utf8(stamp).ok()
}

/// Stamps the executable in whose root it stands.
#[macro_export]
macro_rules! stamp {
    ($stamp:expr) => {
        #[used]
        // SAFETY: the loader ignores a note that it does not know.
        #[unsafe(link_section = ".note.sandcastle")]
        static STAMP: $crate::stamp::Note = $crate::stamp::Note::new($stamp);
    };
}
