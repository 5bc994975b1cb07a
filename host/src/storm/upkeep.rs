//! The components and streams that Storm adds to a topology. They carry none of the user's data.

/// The component that tracks tuples until they are done with.
pub(crate) const ACKER: &str = "__acker";

/// Whether Nimbus adds this component: an acker, a metrics consumer, the event logger, or the
/// source of ticks.
pub(crate) fn is_system(component: &str) -> bool {
    component.starts_with("__")
}

/// Whether a component only keeps house: it is a system component, it starts checkpoints, or it
/// coordinates Trident's batches.
pub(crate) fn is_upkeep_component(component: &str) -> bool {
    is_system(component)
        || component == "$checkpointspout"
        || ["$mastercoord-", "$spoutcoord-"].iter().any(|prefix| component.starts_with(prefix))
}

/// Whether a stream carries acks, ticks, metrics, checkpoints, Trident's coordination, or the
/// punctuation that ends a window of the streams API.
pub(crate) fn is_upkeep_stream(stream: &str) -> bool {
    stream.starts_with("__")
        || ["$checkpoint", "$batch", "$commit", "$success"].contains(&stream)
        || stream.starts_with("$coord-")
        || stream.ends_with("__punctuation")
}
