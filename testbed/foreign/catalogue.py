"""The topologies, how each is started, and what counts as its throughput."""

from dataclasses import dataclass, field
from pathlib import Path

from ..common import Json

HERE = Path(__file__).parent
STARTER = "org.apache.storm.starter"
FLUX = "org.apache.storm.flux.Flux"


@dataclass(frozen=True)
class Topology:
    """Its throughput is that of `counted`: the acks that a spout gets, or the tuples that a bolt
    executes. That is `last`, the end of the graph, unless `last` is fed by windows or ticks, or a
    spout's acks tell that the whole graph has done its work."""

    name: str
    main: list[str]
    counted: str
    last: str
    jar: str = "starter"
    settings: Json = field(default_factory=dict)
    # The name that the main class insists on.
    fixed_name: str = ""
    # A tuple's class that Kryo cannot send, which the status must name once a profile shows it.
    unsendable: str = ""
    # Nothing paces its spouts, so its speed depends on the compiler's warm-up and on the host.
    flat_out: bool = False
    # It was chosen before latency was first predicted, and nothing was tuned on it.
    held_out: bool = False


def fast_word_count(name: str, settings: Json) -> Topology:
    # Its metrics end a worker that sends them to another, and would first be sent after the run.
    sooner = {"topology.builtin.metrics.bucket.size.secs": 5}
    main = [f"{STARTER}.FastWordCountTopology", name]
    return Topology(name, main, "spout", "count", settings=sooner | settings, flat_out=True)


TOPOLOGIES = {
    topology.name: topology
    for topology in [
        Topology(
            "rolling-top-words",
            [f"{STARTER}.RollingTopWords", "rolling-top-words", "remote"],
            counted="counter",
            last="finalRanker",
            unsendable=f"{STARTER}.tools.Rankings",
        ),
        Topology(
            "stateful",
            ["storm.starter.StatefulTopology", "stateful"],
            counted="total",
            last="total",
            unsendable="org.apache.storm.spout.CheckPointState$Action",
        ),
        Topology(
            "sliding-window",
            [f"{STARTER}.SlidingWindowTopology", "sliding-window"],
            counted="slidingsum",
            last="printer",
        ),
        Topology(
            "event-time-window",
            [f"{STARTER}.SlidingTupleTsTopology", "event-time-window"],
            counted="slidingsum",
            last="printer",
        ),
        fast_word_count("fast-word-count", {}),
        fast_word_count("fast-word-count-pending", {"topology.max.spout.pending": 5}),
        Topology(
            "trident",
            [f"{STARTER}.trident.TridentMinMaxOfDevicesTopology", "remote"],
            counted="$mastercoord-bg0",
            last="b-0",
            fixed_name="devices-topology",
        ),
        Topology(
            "python-word-count",
            [f"{STARTER}.WordCountTopology", "python-word-count"],
            counted="count",
            last="count",
        ),
        Topology(
            "exclamation", [f"{STARTER}.ExclamationTopology", "exclamation"], "exclaim2", "exclaim2"
        ),
        Topology("flux", [FLUX, str(HERE / "flux.yaml")], "log", "log", jar="flux"),
        Topology("kafka", [FLUX, str(HERE / "kafka.yaml")], "records", "log", jar="kafka"),
        Topology(
            "stateful-window",
            ["storm.starter.StatefulWindowingTopology", "stateful-window"],
            counted="sumbolt",
            last="printer",
            held_out=True,
        ),
        Topology(
            "multiple-logger",
            [f"{STARTER}.MultipleLoggerTopology", "multiple-logger"],
            counted="exclaim2",
            last="exclaim2",
            held_out=True,
        ),
        Topology(
            "skewed-top-words",
            [f"{STARTER}.SkewedRollingTopWords", "skewed-top-words", "remote"],
            counted="counter",
            last="finalRanker",
            held_out=True,
        ),
    ]
}
