//! The documents and files that the text embeds.

use std::collections::HashMap;
use std::mem;

use document::Fault;

use super::Word;
use super::formats::Characters;
use crate::compound::Wrapped;

const MAX_OBJECTS: usize = 10_000;

/// Those that the text has shown so far.
#[derive(Default)]
pub(super) struct Objects {
    /// By their numbers.
    are_read: HashMap<usize, bool>,
    attached: Vec<Object>,
}

struct Object {
    folder: String,
    /// Nothing if the folder is a document itself.
    wrapped: Result<Option<Wrapped>, Fault>,
}

impl Objects {
    /// Of those that are read.
    pub(super) fn count(&self) -> usize {
        self.attached.len()
    }
}

impl Word<'_, '_> {
    /// Notes the object that a character stands for, and gives whether it is read. One that only its
    /// own program can show, such as a drawn logo, is no more than its picture.
    pub(super) fn embed(&mut self, characters: &Characters) -> Result<bool, Fault> {
        let Some(number) = characters.location.filter(|_| characters.is_object) else {
            return Ok(false);
        };
        if let Some(&is_read) = self.objects.are_read.get(&number) {
            return Ok(is_read);
        } else if self.objects.are_read.len() == MAX_OBJECTS {
            return Err(Fault::TooLarge);
        }
        let folder = format!("/ObjectPool/_{}", number as i32);
        let (is_document, wrapped) = (self.compound)
            .inside(&folder, |object| (object.is_document(), object.wrapped(self.reading)));
        let is_read = is_document || !matches!(wrapped, Ok(None));
        self.objects.are_read.insert(number, is_read);
        self.objects.attached.extend(is_read.then_some(Object { folder, wrapped }));
        Ok(is_read)
    }

    pub(super) fn attach_objects(&mut self) -> Result<(), Fault> {
        let objects = mem::take(&mut self.objects.attached);
        for (position, Object { folder, wrapped }) in (1..).zip(objects) {
            let name = wrapped.iter().flatten().next().map(|file| file.name.clone());
            self.reading.attach(position, &name.unwrap_or_default(), |reading| {
                match wrapped? {
                    Some(file) => file.read(reading),
                    None => self.compound.inside(&folder, |object| object.read_object(reading)),
                }
                .map(drop)
            })?;
        }
        Ok(())
    }
}
