//! The things that have limits.

use crate::spec::Ends;
use crate::{NodeId, OperatorId, SiteId, StreamId};

/// Whose limit it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject {
    /// A node.
    Node(NodeId),
    /// A site.
    Site(SiteId),
    /// One direction of a link.
    Link(Ends),
    /// One replica of an operator.
    Replica {
        /// Its operator.
        operator: OperatorId,
        /// Its number among the operator's replicas.
        replica: u32,
        /// Where it is.
        node: NodeId,
    },
    /// An operator as a whole.
    Operator(OperatorId),
    /// The two operators of a rule.
    Operators(OperatorId, OperatorId),
    /// A stream, between the first two of its nodes that have no route.
    Stream {
        /// The stream.
        stream: StreamId,
        /// The sender's node.
        from: NodeId,
        /// The receiver's node.
        to: NodeId,
    },
    /// What a node offers of one counted resource.
    Offer {
        /// The node.
        node: NodeId,
        /// The number of the resource.
        resource: u32,
    },
    /// The plan as a whole.
    Plan,
}
