//! Cuts typed slices out of the caller's memory.

use crate::Error;
use bytemuck::Pod;

/// An arena that runs out hands back empty slices and keeps counting. So one layout function both
/// answers a size query (on no memory) and does the real carving.
pub(crate) struct Arena<'a> {
    rest: &'a mut [u64],
    given: usize,
    needed: usize,
    reserved: usize,
}

impl<'a> Arena<'a> {
    pub fn new(memory: &'a mut [u64]) -> Self {
        Self { given: memory.len(), rest: memory, needed: 0, reserved: 0 }
    }

    /// The words that `layout` takes.
    pub fn measure<T>(layout: impl FnOnce(&mut Arena<'a>) -> T) -> usize {
        let mut arena = Self::new(&mut []);
        layout(&mut arena);
        arena.needed()
    }

    /// `count` zeroed values.
    pub fn take<T: Pod>(&mut self, count: usize) -> &'a mut [T] {
        Self::typed(self.take_bytes(count, size_of::<T>(), true))
    }

    /// `count` values with whatever the memory held, so that unused pages are never touched.
    pub fn take_dirty<T: Pod>(&mut self, count: usize) -> &'a mut [T] {
        Self::typed(self.take_bytes(count, size_of::<T>(), false))
    }

    /// The bytes are aligned to 8 and are a whole number of values, so only an empty slice can fail.
    #[inline(always)]
    fn typed<T: Pod>(bytes: &mut [u8]) -> &mut [T] {
        const { assert!(align_of::<T>() <= 8) };
        bytemuck::try_cast_slice_mut(bytes).unwrap_or_default()
    }

    /// It is not generic, so that firmware has only one copy of it.
    #[inline(never)]
    fn take_bytes(&mut self, count: usize, size: usize, is_zeroed: bool) -> &'a mut [u8] {
        let bytes = count.saturating_mul(size);
        let words = bytes.div_ceil(8);
        self.needed = self.needed.saturating_add(words);
        if self.needed > self.given || count == 0 {
            return &mut [];
        }
        let (taken, rest) = core::mem::take(&mut self.rest).split_at_mut(words);
        self.rest = rest;
        if is_zeroed {
            taken.fill(0);
        }
        &mut bytemuck::cast_slice_mut(taken)[..bytes]
    }

    pub fn copy<T: Pod>(&mut self, values: &[T]) -> &'a mut [T] {
        let slice = self.take_dirty(values.len());
        slice.copy_from_slice(&values[..slice.len()]);
        slice
    }

    pub fn needed(&self) -> usize {
        self.needed.max(self.reserved)
    }

    /// Demands this many words in all, for something that will take whatever is left.
    pub fn reserve(&mut self, total: usize) {
        self.reserved = total;
    }

    /// The words that are left.
    pub fn spare(&self) -> usize {
        self.given.saturating_sub(self.needed)
    }

    /// Must pass before any slice is used.
    pub fn check(&self) -> Result<(), Error> {
        if self.needed() > self.given {
            return Err(Error::WorkspaceTooSmall { needed_words: self.needed() });
        }
        Ok(())
    }
}
