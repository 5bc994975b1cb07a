//! How often each kind of move is drawn. Every figure is a number of chances in 256.

/// Where nodes are shared: the node of a replica that the moving one talks to.
pub(super) const TO_PEER: u8 = 96;
/// Any node at the site of such a replica.
pub(super) const TO_PEER_SITE: u8 = 64;
/// Any node at the moving replica's own site. The remaining chances go to any node at all.
pub(super) const TO_OWN_SITE: u8 = 32;

/// For a replica that shares its node: the two nodes exchange their replicas.
pub(super) const NODE_EXCHANGE: u8 = 20;
/// Replicas that it talks to come along.
pub(super) const GROUP: u8 = 44;
/// A replica makes way even though the target has room. Without room, one always does.
pub(super) const SWAP: u8 = 40;
/// The replica that makes way goes on to a third node, rather than back.
pub(super) const EJECTION: u8 = 80;

/// For one of several replicas: all of its operator's replicas on its node move.
pub(super) const NODE_SHARE: u8 = 16;
/// All of its operator's replicas at its site move.
pub(super) const SITE_SHARE: u8 = 4;
/// For a replica with a local stream: it moves with its chain. Moving without the chain upsets the
/// balance of senders and receivers on two nodes, which seldom pays and is dear to price.
pub(super) const CHAIN: u8 = 216;
/// Another chain comes back in exchange.
pub(super) const CHAIN_SWAP: u8 = 96;
