//! Handles. Things are numbered from zero in the order in which they were added.

use bytemuck::{Pod, Zeroable};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
        #[repr(transparent)]
        pub struct $name(pub u32);

        impl $name {
            /// The position in the order of addition.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }

            #[inline]
            pub(crate) const fn at(index: usize) -> Self {
                Self(index as u32)
            }
        }
    };
}

id! {
    /// A machine.
    NodeId
}
id! {
    /// A place where machines stand.
    SiteId
}
id! {
    /// A vertex of the application graph.
    OperatorId
}
id! {
    /// An edge of the application graph.
    StreamId
}

impl NodeId {
    /// In a starting placement, a replica that runs nowhere yet.
    pub const NONE: Self = Self(u32::MAX);
}
