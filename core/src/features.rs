//! The parts of the engine that a firmware can do without.
//!
//! All are present unless the cargo feature `minimal` is on, and then only those that are named beside it.
//! An absent part is still compiled, so that every build is checked alike. A constant keeps each way into
//! it shut, and the linker then drops it.

use crate::Error;
use bytemuck::Zeroable;

#[derive(Clone, Copy)]
pub(crate) struct Feature {
    name: &'static str,
    pub is_on: bool,
}

macro_rules! features {
    ($($(#[$doc:meta])* $constant:ident = $name:literal;)*) => {$(
        $(#[$doc])*
        pub(crate) const $constant: Feature =
            Feature { name: $name, is_on: cfg!(any(feature = $name, not(feature = "minimal"))) };
    )*};
}

features! {
    SIMULATOR = "simulator";
    GWO = "gwo";
    /// The queued model.
    QUEUES = "queues";
    /// Sites and links.
    LINKS = "links";
    /// Time windows and joins.
    WINDOWS = "windows";
    /// Quick bounds and proofs that no plan exists, and trying every plan where there are few.
    PROOFS = "proofs";
    /// Writing a catalog's edits as a change.
    CHANGES = "changes";
    /// Operators with several replicas.
    REPLICAS = "replicas";
    /// Ranges of replica counts.
    RANGES = "ranges";
    /// Affinity, spread, and the limit on pending acks.
    RULES = "rules";
    /// Deadlines, and the limit on the mean.
    DEADLINES = "deadlines";
    /// Every goal but the mean, the priorities of sinks, prices and power.
    GOALS = "goals";
    /// Counted resources, admission, scenarios and standbys.
    FLEETS = "fleets";
}

/// What every build has.
pub(crate) const BASE: Feature = Feature { name: "", is_on: true };
/// These two are left out unless they are named, with or without `minimal`.
pub(crate) const DYNAMICS: Feature =
    Feature { name: "dynamics", is_on: cfg!(feature = "dynamics") };
pub(crate) const TABLES: Feature = Feature { name: "tables", is_on: cfg!(feature = "tables") };

/// Whether anything in this build can call for a variant of the problem.
pub(crate) const HAS_VARIANTS: bool = RANGES.is_on || GOALS.is_on || FLEETS.is_on;

impl Feature {
    /// Refuses by its name, if it is needed and absent.
    #[inline(always)]
    pub const fn require(self, is_needed: bool) -> Result<(), Error> {
        if is_needed && !self.is_on { Err(Error::AbsentFeature(self.name)) } else { Ok(()) }
    }

    /// The length of a table that only it uses.
    #[inline(always)]
    pub const fn room(self, length: usize) -> usize {
        if self.is_on { length } else { 0 }
    }
}

/// An `Option` that takes no room, and is known to be `None`, where `ROOM` is zero.
pub(crate) struct Optional<T, const ROOM: usize>([Option<T>; ROOM]);

impl<T, const ROOM: usize> Optional<T, ROOM> {
    pub const NONE: Self = Self([const { None }; ROOM]);

    #[inline(always)]
    pub fn new(is_wanted: bool, make: impl FnOnce() -> T) -> Self {
        let mut optional = Self::NONE;
        if ROOM > 0 && is_wanted {
            optional.set(Some(make()));
        }
        optional
    }

    #[inline(always)]
    pub fn set(&mut self, value: Option<T>) {
        if let Some(slot) = self.0.first_mut() {
            *slot = value;
        }
    }

    #[inline(always)]
    pub fn take(&mut self) -> Option<T> {
        self.0.first_mut()?.take()
    }

    #[inline(always)]
    pub fn as_ref(&self) -> Option<&T> {
        self.0.first()?.as_ref()
    }

    #[inline(always)]
    pub fn as_mut(&mut self) -> Option<&mut T> {
        self.0.first_mut()?.as_mut()
    }

    #[inline(always)]
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.as_mut().into_iter()
    }
}

/// For the code of a part, which runs only where that part is present.
impl<T, const ROOM: usize> core::ops::Deref for Optional<T, ROOM> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.as_ref().expect("the part is present")
    }
}

impl<T, const ROOM: usize> core::ops::DerefMut for Optional<T, ROOM> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.as_mut().expect("the part is present")
    }
}

/// A field of a table that takes no room, and reads as zero, in a build that has no use for it.
/// Such a field is an array of one value or of none.
pub(crate) trait Kept<T> {
    fn keep(value: T) -> Self;
    fn value(self) -> T;
}

impl<T: Copy + Zeroable, const ROOM: usize> Kept<T> for [T; ROOM] {
    #[inline(always)]
    fn keep(value: T) -> Self {
        [value; ROOM]
    }

    #[inline(always)]
    fn value(self) -> T {
        self.first().copied().unwrap_or(T::zeroed())
    }
}
