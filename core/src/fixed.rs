//! Fixed-point units. Integer sums never drift and are the same on every target.
//!
//! - Closed-form times and costs are picoseconds; simulated time is nanoseconds.
//! - An *amount* is a load or a capacity in billionths of its unit (MIPS, Mbit/s, MB, operators).
//! - A *fraction* has 48 binary places.
//! - An *inverse speed* is the fraction `1 / speed`, and *work* is the picoseconds that something takes at
//!   speed 1 (one MIPS, one Mbit/s). So `scale(work, inverse_speed)` is a time, with no division.

// The conversions from `f64` are never inlined: without a floating-point unit for it, each is long.

pub(crate) const ONE: u64 = 1 << 48;
pub(crate) const UNIT: i64 = 1_000_000_000;
pub(crate) const UNLIMITED: i64 = i64::MAX;
pub(crate) const PS_PER_MS: f64 = 1e9;
pub(crate) const PS_PER_S: f64 = 1e12;
pub(crate) const MBIT_PER_BYTE: f64 = 8e-6;

// On a 32-bit processor this takes a dozen instructions, which add up to kilobytes of flash.
#[cfg_attr(target_os = "none", inline(never))]
#[cfg_attr(not(target_os = "none"), inline)]
pub(crate) fn scale(value: u64, fraction: u64) -> u64 {
    ((u128::from(value) * u128::from(fraction)) >> 48) as u64
}

#[inline(never)]
pub(crate) fn fraction(value: f64) -> u64 {
    (value.clamp(0.0, 1.0) * ONE as f64 + 0.5) as u64
}

#[inline]
pub(crate) fn real(fraction: u64) -> f32 {
    fraction as i64 as f32 / ONE as f32
}

/// Rounds down, so that a replica that exactly fills a core fits. Zero for no limit.
#[inline(never)]
pub(crate) fn inverse_speed(speed: f64) -> u64 {
    (ONE as f64 / speed) as u64
}

/// Rounds down, so that loads that exactly fill a capacity fit.
#[inline(never)]
pub(crate) fn load(units: f64) -> u64 {
    (units * UNIT as f64 + 1e-3) as u64
}

/// What is left of a capacity. An infinite one saturates to [`UNLIMITED`].
#[inline(never)]
pub(crate) fn capacity(capacity: f64, used: f64) -> i64 {
    ((capacity - used).max(0.0) * (UNIT as f64 * (1.0 + 1e-13)) + 0.5) as i64
}

#[inline(never)]
pub(crate) fn picos(ms: f64) -> u64 {
    (ms * PS_PER_MS + 0.5) as u64
}

#[inline]
pub(crate) fn nanos(picos: u64) -> u64 {
    (picos + 500) / 1000
}

/// Milliseconds to nine significant digits or a tenth of a nanosecond, which hides the rounding
/// of the fixed-point terms.
pub(crate) fn millis(picos: i64) -> f64 {
    let mut step = 100;
    while picos / step >= 1_000_000_000 {
        step *= 10;
    }
    ((picos + step / 2) / step * step) as f64 / PS_PER_MS
}
