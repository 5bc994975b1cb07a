//! Small versions of the routines that the compiler calls to copy and clear memory on ARM ("Run-time
//! ABI for the Arm Architecture").
//!
//! Rust's own are tuned for long blocks at any alignment, and take 3 KB of a firmware's flash. The
//! engine's blocks are short and nearly always aligned. `scripts/install-c` hides these names, so
//! they do not replace the C library's routines for the rest of a firmware.
//!
//! Every access is volatile, or the compiler would turn these loops back into calls to themselves.

use core::mem::MaybeUninit;

type Word = MaybeUninit<u32>;
type Byte = MaybeUninit<u8>;

/// Copies `count` values between blocks that may overlap.
#[inline(always)]
unsafe fn copy_each<T>(mut to: *mut T, mut from: *const T, count: usize) {
    // SAFETY: the caller promises that both blocks are aligned and have `count` values.
    unsafe {
        if to.addr() <= from.addr() || to.addr() >= from.add(count).addr() {
            let end = to.add(count);
            while to != end {
                to.write_volatile(from.read_volatile());
                (to, from) = (to.add(1), from.add(1));
            }
        } else {
            (0..count).rev().for_each(|at| to.add(at).write_volatile(from.add(at).read_volatile()));
        }
    }
}

#[inline(never)]
unsafe fn copy(to: *mut Byte, from: *const Byte, bytes: usize) {
    // SAFETY: the caller promises that both blocks have `bytes`, and words are used only if aligned.
    unsafe {
        if (to.addr() | from.addr() | bytes).is_multiple_of(size_of::<Word>()) {
            copy_each::<Word>(to.cast(), from.cast(), bytes / size_of::<Word>());
        } else {
            copy_each(to, from, bytes);
        }
    }
}

#[inline(never)]
unsafe fn clear(to: *mut u8, bytes: usize) {
    // SAFETY: the caller promises that the block has `bytes`, and words are used only if aligned.
    unsafe {
        if (to.addr() | bytes).is_multiple_of(size_of::<u32>()) {
            (0..bytes / size_of::<u32>()).for_each(|at| to.cast::<u32>().add(at).write_volatile(0));
        } else {
            (0..bytes).for_each(|at| to.add(at).write_volatile(0));
        }
    }
}

/// Gives a routine the names that the ABI has for it, one for each promise about alignment.
macro_rules! export {
    ($($name:ident)* => $parameters:tt $body:block) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "aapcs" fn $name $parameters $body
    )*};
}

export! {
    __aeabi_memcpy __aeabi_memcpy4 __aeabi_memcpy8 __aeabi_memmove __aeabi_memmove4 __aeabi_memmove8
    => (to: *mut Byte, from: *const Byte, bytes: usize) {
        // SAFETY: the ABI's contract for these routines.
        unsafe { copy(to, from, bytes) }
    }
}

export! {
    __aeabi_memclr __aeabi_memclr4 __aeabi_memclr8 => (to: *mut u8, bytes: usize) {
        // SAFETY: the ABI's contract for these routines.
        unsafe { clear(to, bytes) }
    }
}
