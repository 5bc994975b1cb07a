//! Writes the format into one buffer, in a single pass.
//!
//! A [`Writer`](super::Writer) serves any sink, and so must go over whatever has a length several times. A
//! live scheduler writes its whole problem before each search, and has no time for that. So here a length
//! is put in front of its content afterwards.

use super::{Kind, MAGIC, VERSION, Value, crc32};
use crate::Error;

/// It fills its buffer as far as that goes, and counts all that is written.
pub(crate) struct Pen<'b> {
    buffer: &'b mut [u8],
    length: usize,
}

type Content<'c, E> = &'c mut dyn FnMut(&mut Pen) -> Result<(), E>;

impl<'b> Pen<'b> {
    pub fn new(buffer: &'b mut [u8]) -> Self {
        Self { buffer, length: 0 }
    }

    /// Writes a whole file, and returns its length.
    pub fn file<E: From<Error>>(
        buffer: &mut [u8],
        kind: Kind,
        sections: Content<E>,
    ) -> Result<usize, E> {
        let mut pen = Pen::new(buffer);
        pen.put(&MAGIC);
        pen.put(&[VERSION, kind as u8]);
        sections(&mut pen)?;
        let checksum = crc32(0, pen.buffer.get(..pen.length).unwrap_or_default());
        pen.put(&checksum.to_le_bytes());
        Ok(pen.finish()?)
    }

    /// The length of all that was written, if the buffer has held it.
    pub fn finish(self) -> Result<usize, Error> {
        let needed = self.length;
        if needed > self.buffer.len() { Err(Error::BufferTooSmall { needed }) } else { Ok(needed) }
    }

    #[inline(never)]
    pub fn put(&mut self, bytes: &[u8]) {
        if let Some(room) = self.buffer.get_mut(self.length..self.length + bytes.len()) {
            room.copy_from_slice(bytes);
        }
        self.length += bytes.len();
    }

    #[inline(never)]
    pub fn varint(&mut self, number: u64) {
        self.put(postcard::to_slice(&number, &mut [0; 10]).map_or(&[][..], |bytes| bytes));
    }

    /// Puts the length of all that was written since `start` in front of it.
    #[inline(never)]
    fn enclose(&mut self, start: usize) {
        let end = self.length;
        self.varint((end - start) as u64);
        let (prefix, whole) = (self.length - end, self.length);
        if whole <= self.buffer.len() {
            self.buffer.copy_within(start..end, start + prefix);
            self.length = start;
            self.varint((end - start) as u64);
            self.length = whole;
        }
    }

    /// Writes a section, unless `records` writes none.
    pub fn section<E>(&mut self, tag: u8, records: Content<E>) -> Result<(), E> {
        self.put(&[tag]);
        let start = self.length;
        records(self)?;
        if self.length == start {
            self.length -= 1
        } else {
            self.enclose(start)
        }
        Ok(())
    }

    pub fn record<E>(&mut self, fields: Content<E>) -> Result<(), E> {
        let start = self.length;
        fields(self).map(|()| self.enclose(start))
    }

    #[inline(never)]
    pub fn field(&mut self, key: u8, value: Value) {
        match value {
            Value::Whole(whole) => {
                self.put(&[key, 0]);
                self.varint(whole);
            }
            Value::Real(real) => {
                self.put(&[key, 1]);
                self.put(&real.to_le_bytes());
            }
            Value::Text(bytes) | Value::List(bytes) => {
                self.put(&[key, if matches!(value, Value::Text(_)) { 2 } else { 3 }]);
                self.varint(bytes.len() as u64);
                self.put(bytes);
            }
        }
    }

    pub fn whole(&mut self, key: u8, whole: u32) {
        self.field(key, Value::Whole(whole.into()));
    }

    /// Writes indexes, and returns whether there were any.
    #[inline(never)]
    pub fn list(&mut self, key: u8, indexes: &mut dyn Iterator<Item = u32>) -> bool {
        self.put(&[key, 3]);
        let start = self.length;
        for index in indexes {
            self.varint(index.into());
        }
        let has_any = self.length > start;
        self.enclose(start);
        has_any
    }
}
