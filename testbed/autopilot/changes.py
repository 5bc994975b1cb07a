"""One topology on autopilot, while a slow node joins, a link is cut, its rate doubles, a node dies
and returns, and Nimbus restarts."""

import json
import time
from collections.abc import Callable
from pathlib import Path

from .. import latency
from ..changes import check_journal
from ..common import read
from .stock import StockCluster, figure, is_settled
from .verdicts import Verdicts

APP = "app"
QUIET_S = 300


class Story:
    def __init__(self, home: Path, verdicts: Verdicts, quiet_s: float) -> None:
        self.cluster = StockCluster(Path(__file__).with_suffix(".yaml"), home, late=["slow"])
        self.verdicts, self.quiet_s = verdicts, quiet_s

    def submit(self) -> None:
        """The scheduler is told the pins, and no figure."""
        operators = self.cluster.problem["operators"]
        pins = {"operators": [{"name": one["name"], "nodes": one["nodes"]} for one in operators]}
        files = {f"testbed.{key}": str(self.cluster.home / key) for key in ("journal", "doubling")}
        self.cluster.submit(APP, {"edgedag.profile": json.dumps(pins)} | files)
        self.await_settled_on("first")

    def await_settled_on(self, host: str) -> str:
        return self.cluster.await_status(
            APP,
            f"is settled with detect on {host}",
            lambda status: (
                is_settled(status) and self.cluster.assignment(APP).get("detect") == [host]
            ),
        )

    def recovers(self, change: str, host: str, rate: float) -> None:
        started = time.monotonic()
        self.await_settled_on(host)
        print(f"{change}: it has recovered on {host} after {time.monotonic() - started:.0f} s")
        self.stays_still(change, rate)

    def watch(self) -> Callable[[], bool]:
        """Returns a test that the assignment and each of its processes are still the same.

        Other processes do not count. A supervisor that returns starts its old worker again before
        Nimbus tells it otherwise, and Storm can lose track of that one.
        """
        assignment, workers = self.cluster.assignment(APP), self.cluster.workers(APP)
        return lambda: (
            self.cluster.assignment(APP) == assignment
            and workers.items() <= self.cluster.workers(APP).items()
        )

    def stays_still(self, change: str, rate: float) -> None:
        is_still = self.watch()
        figures = latency.measure(self.cluster, APP, self.quiet_s)
        self.verdicts.claim(
            f"{change}: it delivers everything, at {figures.get('mean_ms')} ms",
            not figures["saturated"] and figures["deliveries"] >= 0.98 * rate * self.quiet_s,
        )
        self.verdicts.claim(
            f"{change}: no worker has moved or restarted for {self.quiet_s:.0f} s",
            is_still(),
        )
        self.verdicts.agreement(change, self.cluster.status(APP))

    def add_slow_node(self) -> None:
        self.cluster.start_supervisor(self.cluster.node("slow"))
        self.cluster.await_status(APP, "goes back", lambda status: "it was undone" in status)
        self.await_settled_on("first")
        self.verdicts.delays(self.cluster.problem, read(self.cluster.export(APP)))

    def cut_link(self) -> None:
        first = self.cluster.node("first")
        self.cluster.network.shape_node(first | {"bandwidth_in_mbps": 2})
        self.recovers("a link is cut to a fifth", "second", 100)

    def double_rate(self) -> None:
        (self.cluster.home / "doubling").touch()
        self.recovers("the rate doubles", "third", 200)

    def lose_node(self) -> None:
        started = time.monotonic()
        self.cluster.kill("third")
        self.await_settled_on("spare")
        print(f"a node dies: it has recovered on spare after {time.monotonic() - started:.0f} s")
        self.cluster.start_supervisor(self.cluster.node("third"))
        self.stays_still("a node dies and returns", 200)

    def restart_nimbus(self) -> None:
        before, is_still = self.cluster.status(APP), self.watch()
        self.cluster.restart_nimbus()
        after = self.cluster.await_status(APP, "is reviewed", lambda status: "predicted" in status)
        ratio = figure(after, "predicted") / figure(before, "predicted")
        self.verdicts.claim(
            "a new Nimbus predicts from the stored figures, before it has measured anything",
            "assumed" not in after and "measured" not in after and 0.85 < ratio < 1.15,
        )
        self.await_settled_on("spare")
        self.verdicts.claim("and it moves nothing", is_still())

    def check_history(self) -> None:
        moves = self.cluster.moves(APP)
        tried = [move["result"] for move in moves if " to slow" in move["what"]]
        self.verdicts.claim(
            "the move to the slow node was undone, and never repeated", tried == ["undone"]
        )
        check_journal(self.cluster.home / "journal")


def run(home: Path, verdicts: Verdicts, quiet_s: float) -> None:
    story = Story(home, verdicts, quiet_s)
    story.submit()
    story.add_slow_node()
    story.cut_link()
    story.double_rate()
    story.lose_node()
    story.restart_nimbus()
    story.check_history()
