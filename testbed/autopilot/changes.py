"""One topology on autopilot, while a slow node joins, a link is cut, its rate doubles, a node dies
and returns, and Nimbus restarts."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path

from .. import latency
from ..changes import check_journal
from ..common import read
from .stock import StockCluster, figure, is_settled
from .verdicts import Verdicts

MACHINES = Path(__file__).with_suffix(".yaml")
QUIET_S = 300
RATE = 100


class Story(ABC):
    """A subclass brings the topology, `name`, of which the component `mover` may move."""

    name: str
    mover: str

    def __init__(self, cluster: StockCluster, verdicts: Verdicts, quiet_s: float) -> None:
        self.cluster, self.verdicts, self.quiet_s = cluster, verdicts, quiet_s

    @abstractmethod
    def submit(self) -> None:
        """The scheduler is told the pins, and no figure."""

    @abstractmethod
    def double_rate(self) -> None: ...

    @abstractmethod
    def delivered_per_s(self) -> float:
        """Watches the sink for the quiet time. It is 0 if tuples pile up on their way."""

    @abstractmethod
    def check_nothing_is_lost(self) -> None: ...

    def pins(self, names: list[str]) -> dict[str, str]:
        """The setting that pins a source, a step and a sink of these names."""
        operators = zip(names, self.cluster.problem["operators"], strict=True)
        pins = [{"name": name, "nodes": one["nodes"]} for name, one in operators]
        return {"edgedag.profile": json.dumps({"operators": pins})}

    def await_settled_on(self, host: str) -> str:
        return self.cluster.await_status(
            self.name,
            f"is settled with {self.mover} on {host}",
            lambda status: (
                is_settled(status) and self.cluster.assignment(self.name).get(self.mover) == [host]
            ),
        )

    def recovers(self, change: str, host: str) -> None:
        started = time.monotonic()
        self.await_settled_on(host)
        print(f"{change}: it has recovered on {host} after {time.monotonic() - started:.0f} s")

    def watch(self) -> Callable[[], bool]:
        """Returns a test that the assignment and each of its processes are still the same.

        Other processes do not count. A supervisor that returns starts its old worker again before
        Nimbus tells it otherwise, and Storm can lose track of that one.
        """
        assignment, workers = self.cluster.assignment(self.name), self.cluster.workers(self.name)
        return lambda: (
            self.cluster.assignment(self.name) == assignment
            and workers.items() <= self.cluster.workers(self.name).items()
        )

    def stays_still(self, change: str, rate: float) -> None:
        is_still = self.watch()
        delivered = self.delivered_per_s()
        self.verdicts.claim(
            f"{change}: it delivers {delivered:.1f} of {rate} a second", delivered >= 0.98 * rate
        )
        self.verdicts.claim(
            f"{change}: no worker has moved or restarted for {self.quiet_s:.0f} s",
            is_still(),
        )
        self.verdicts.agreement(change, self.cluster.status(self.name))

    def add_slow_node(self) -> None:
        self.cluster.start_supervisor(self.cluster.node("slow"))
        self.cluster.await_status(self.name, "goes back", lambda status: "it was undone" in status)
        self.await_settled_on("first")
        self.verdicts.delays(self.cluster.problem, read(self.cluster.export(self.name)))

    def cut_link(self) -> None:
        first = self.cluster.node("first")
        self.cluster.network.shape_node(first | {"bandwidth_in_mbps": 2})
        self.recovers("a link is cut to a fifth", "second")
        self.stays_still("a link is cut to a fifth", RATE)

    def raise_load(self) -> None:
        self.double_rate()
        self.recovers("the rate doubles", "third")
        self.stays_still("the rate doubles", 2 * RATE)

    def lose_node(self) -> None:
        self.cluster.kill("third")
        self.recovers("a node dies", "spare")
        self.cluster.start_supervisor(self.cluster.node("third"))
        self.stays_still("a node dies and returns", 2 * RATE)

    def restart_nimbus(self) -> None:
        before, is_still = self.cluster.status(self.name), self.watch()
        self.cluster.restart_nimbus()
        after = self.cluster.await_status(
            self.name, "is reviewed", lambda status: "predicted" in status
        )
        ratio = figure(after, "predicted") / figure(before, "predicted")
        self.verdicts.claim(
            "a new Nimbus predicts from the stored figures, before it has measured anything",
            "assumed" not in after and "measured" not in after and 0.85 < ratio < 1.15,
        )
        self.await_settled_on("spare")
        self.verdicts.claim("and it moves nothing", is_still())

    def check_history(self) -> None:
        moves = self.cluster.moves(self.name)
        tried = [move["result"] for move in moves if " to slow" in move["what"]]
        self.verdicts.claim(
            "the move to the slow node was undone, and never repeated", tried == ["undone"]
        )

    def tell(self) -> None:
        self.submit()
        self.await_settled_on("first")
        self.add_slow_node()
        self.cut_link()
        self.raise_load()
        self.lose_node()
        self.restart_nimbus()
        self.check_history()
        self.check_nothing_is_lost()


class SyntheticStory(Story):
    """The problem's own operators, which take as long as each node's stated speed has them take."""

    name, mover = "app", "detect"

    def submit(self) -> None:
        files = {f"testbed.{key}": str(self.cluster.home / key) for key in ("journal", "doubling")}
        self.cluster.submit(self.name, self.pins(["camera", "detect", "store"]) | files)

    def double_rate(self) -> None:
        (self.cluster.home / "doubling").touch()

    def delivered_per_s(self) -> float:
        figures = latency.measure(self.cluster, self.name, self.quiet_s)
        return 0 if figures["saturated"] else float(figures["deliveries"] / self.quiet_s)

    def check_nothing_is_lost(self) -> None:
        check_journal(self.cluster.home / "journal")


def run(home: Path, verdicts: Verdicts, quiet_s: float) -> None:
    SyntheticStory(StockCluster(MACHINES, home, late=["slow"]), verdicts, quiet_s).tell()
