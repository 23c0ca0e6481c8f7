//! The little-endian numbers of binary formats: one after the other, or by their offsets.

/// Numbers and bytes that are taken from the front of a slice.
#[derive(Clone, Copy)]
pub(crate) struct Fields<'a>(pub(crate) &'a [u8]);

impl<'a> Fields<'a> {
    pub(crate) fn bytes(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    /// Also passes the bytes that fill them up to a multiple of four.
    pub(crate) fn padded(&mut self, count: usize) -> Option<&'a [u8]> {
        let bytes = self.bytes(count)?;
        self.bytes((count.next_multiple_of(4) - count).min(self.0.len()));
        Some(bytes)
    }

    /// What follows a length of 32 bits.
    pub(crate) fn counted(&mut self) -> Option<&'a [u8]> {
        let length = self.size()?;
        self.bytes(length)
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.bytes(N)?.try_into().ok()
    }

    pub(crate) fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub(crate) fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub(crate) fn i16(&mut self) -> Option<i16> {
        self.array().map(i16::from_le_bytes)
    }

    pub(crate) fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub(crate) fn i32(&mut self) -> Option<i32> {
        self.array().map(i32::from_le_bytes)
    }

    /// A count or an offset of 32 bits.
    pub(crate) fn size(&mut self) -> Option<usize> {
        self.u32().map(|size| size as usize)
    }
}

/// A record whose numbers stand at known offsets.
pub(crate) trait AtOffset<'a>: Copy {
    fn body(self) -> &'a [u8];

    /// Those from this offset on.
    fn fields(self, offset: usize) -> Fields<'a> {
        Fields(self.body().get(offset..).unwrap_or_default())
    }

    fn array<const N: usize>(self, offset: usize) -> Option<[u8; N]> {
        self.fields(offset).array()
    }

    fn u8(self, offset: usize) -> Option<u8> {
        self.fields(offset).u8()
    }

    fn u16(self, offset: usize) -> Option<u16> {
        self.fields(offset).u16()
    }

    fn i16(self, offset: usize) -> Option<i16> {
        self.fields(offset).i16()
    }

    fn u32(self, offset: usize) -> Option<u32> {
        self.fields(offset).u32()
    }

    fn i32(self, offset: usize) -> Option<i32> {
        self.fields(offset).i32()
    }

    fn size(self, offset: usize) -> Option<usize> {
        self.fields(offset).size()
    }
}

impl<'a> AtOffset<'a> for &'a [u8] {
    fn body(self) -> &'a [u8] {
        self
    }
}
