"""A cluster with only the jar and two settings of ours, and what its statuses say."""

import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Collection
from pathlib import Path

from ..cluster import SCHEDULER_JAR, SETTINGS, TOPOLOGY_JAR, Cluster, at_stock_pace
from ..common import EDGEDAG, PATIENCE_S, Failure, Json, eventually

# Of the usual testbed's settings, these make Storm give a worker or a supervisor up sooner.
TIME_OUTS = "storm.zookeeper.session.timeout", "nimbus.task.launch.secs", "nimbus.task.timeout.secs"
INTERVAL_S = 2
NIMBUS: Json = {
    "edgedag.autopilot": "on",
    "edgedag.autopilot.interval.secs": INTERVAL_S,
    "nimbus.monitor.freq.secs": 1,
}
MANUAL: Json = {"storm.scheduler": "dev.edgedag.storm.EdgeDagScheduler", "edgedag.autopilot": "on"}


class StockCluster(Cluster):
    """The `bare` nodes lack the jar, and the supervisors of the `late` ones are not started."""

    own_settings = NIMBUS
    patience_s = PATIENCE_S

    def __init__(
        self, problem: Path, home: Path, bare: Collection[str] = (), late: Collection[str] = ()
    ) -> None:
        self.bare, self.late = bare, late
        super().__init__(problem, home, stock_capacity=True)

    def first_nodes(self) -> list[Json]:
        return [node for node in self.problem["nodes"] if node["name"] not in self.late]

    def node(self, name: str) -> Json:
        found: Json = next(node for node in self.problem["nodes"] if node["name"] == name)
        return found

    def jars(self) -> dict[str, list[Path]]:
        return {"lib": [TOPOLOGY_JAR], "extlib": [SCHEDULER_JAR, TOPOLOGY_JAR]}

    def storm_home(self, name: str) -> Path:
        return self.home / "bare" if name in self.bare else self.home

    def install(self, settings: Json) -> None:
        super().install(settings)
        self.settings = {key: value for key, value in SETTINGS.items() if key not in TIME_OUTS}
        (self.home / "bare/extlib").mkdir(parents=True)
        shutil.copy(TOPOLOGY_JAR, self.home / "bare/extlib")
        for folder in "lib-worker", "log4j2":
            (self.home / "bare" / folder).symlink_to(self.home / folder)

    def start_nimbus(self, own: Json | None = None) -> None:
        super().start_nimbus(self.own_settings | (own or {}))

    def restart_nimbus(self) -> None:
        self.kill("nimbus")
        # With a quicker pace, a new Nimbus can take all workers for dead before they have reported.
        self.start_nimbus({"nimbus.monitor.freq.secs": 10})

    def await_status(self, name: str, what: str, holds: Callable[[str], object]) -> str:
        """Prints each change of the phase or of the last move meanwhile."""
        started, shown = time.monotonic(), ""

        def attempt() -> str:
            nonlocal shown
            status = self.status(name)
            gist = re.sub(r"[\d.]+", "", status)
            if gist != shown:
                shown = gist
                print(f"  {name} at {time.monotonic() - started:.0f} s: {status}")
            if not holds(status):
                raise Failure(status)
            return status

        return eventually(f"{name} {what}", attempt, self.patience_s)

    def export(self, name: str) -> Path:
        """Runs the manual's command. Returns the problem file, beside which the others are."""
        folder = self.home / "export"
        command = [*self.java("export", {}), "dev.edgedag.storm.Export", name, str(folder)]
        path = {"PATH": f"{EDGEDAG.parent}:{os.environ['PATH']}"}
        done = subprocess.run(
            command, env=os.environ | path, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise Failure(f"{name} cannot be exported: {done.stderr}")
        return folder / f"{name}.json"

    def moves(self, name: str) -> list[Json]:
        moves: list[Json] = json.loads(self.export(name).with_suffix(".moves.json").read_text())
        return moves


class ManualCluster(StockCluster):
    """Has the manual's two settings and no others, so Storm's pace and ours are the stock ones."""

    own_settings = MANUAL
    patience_s = 4 * PATIENCE_S

    def install(self, settings: Json) -> None:
        super().install(settings)
        self.settings = at_stock_pace(self.settings)


def is_settled(status: str) -> bool:
    return "the autopilot is settled" in status


def figure(status: str, kind: str) -> float:
    """The `measured` or the `predicted` mean latency."""
    found = re.search(rf"{kind} mean latency ([\d.]+) ms", status)
    if not found:
        raise Failure(f"no latency is {kind}: {status}")
    return float(found[1])


def delay_ms(problem: Json, one: str, other: str) -> float:
    """One way between two nodes, over the quickest chain of links between their sites."""
    start, end = (
        next(node for node in problem["nodes"] if node["name"] == name) for name in (one, other)
    )
    links = {(link["from"], link["to"]): link["latency_ms"] for link in problem.get("links", [])}
    links = {(to, source): ms for (source, to), ms in links.items()} | links
    reached = {start.get("site"): 0.0}
    for _ in links:
        for (source, to), ms in links.items():
            if source in reached:
                reached[to] = min(reached.get(to, float("inf")), reached[source] + ms)
    between = reached[end.get("site")] if links else 0
    return float(start.get("latency_out_ms", 0) + between + end.get("latency_in_ms", 0))
