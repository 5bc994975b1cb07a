"""One topology's throughput under the default scheduler, and under ours without and with a profile."""

import statistics
import time
from contextlib import nullcontext

from ..cluster import Cluster
from ..common import Failure, Json, write
from . import kafka, prediction
from .catalogue import Topology
from .deployment import Deployment, require_honest_status, throughputs

DEFAULT, NO_FIGURES, PROFILED = SIDES = "default", "no figures", "with its profile"
# This run is only for its latency.
STRETCHED = "from farm to cloud"
LEAST_SHARE = 0.95
MOST_ROUNDS = 4
# The seconds of warm-up and of measurement.
PACED, FLAT_OUT = (3, 12), (10, 20)
# Where latency is measured, windows must first have filled.
FILLING_S = 6


class Comparison:
    def __init__(self, cluster: Cluster, topology: Topology) -> None:
        self.cluster, self.topology = cluster, topology
        self.runs: dict[str, list[Json]] = {side: [] for side in (*SIDES, STRETCHED)}
        # For each side, why it could not be measured. Noise explains none of these, so a side
        # that has a fault is not run again.
        self.faults: dict[str, str] = {}
        self.profile: Json | None = None
        self.predictions: dict[str, prediction.Prediction] = {}

    def complete(self, only_latency: bool) -> None:
        """A side that is too slow runs again, and so does the default. All their runs count."""
        with kafka.running(self.cluster) if self.topology.jar == "kafka" else nullcontext():
            due = [PROFILED, STRETCHED] if only_latency else [NO_FIGURES, PROFILED, STRETCHED]
            for _ in range(MOST_ROUNDS):
                for side in DEFAULT, *due:
                    self.attempt(side)
                    if DEFAULT in self.faults:
                        return
                if only_latency or not (due := self.too_slow()):
                    return

    def attempt(self, side: str) -> None:
        started = time.monotonic()
        try:
            self.runs[side].append(self.measure(side))
            run = self.runs[side][-1]
            outcome = f"{run['per_s']:.1f} a second on {' '.join(run['slots'])}"
        except Failure as failure:
            outcome = self.faults[side] = str(failure)
        print(f"{self.topology.name}, {side}: {outcome} ({time.monotonic() - started:.0f} s)")

    def measure(self, side: str) -> Json:
        warm_up_s, measured_s = FLAT_OUT if self.topology.flat_out else PACED
        profile = None
        if side in (PROFILED, STRETCHED):
            if not self.profile:
                raise Failure("there is no profile")
            profile = prediction.stretched(self.profile) if side == STRETCHED else self.profile
            warm_up_s += FILLING_S
        with Deployment(self.cluster, self.topology, side != DEFAULT, profile) as deployment:
            deployment.await_flow()
            time.sleep(warm_up_s)
            start_up_s = deployment.age_s()
            (rate,) = throughputs([deployment], measured_s)
            if not rate:
                raise Failure("it completed no work")
            if profile and self.profile and side not in self.predictions:
                self.predictions[side] = prediction.compare(deployment, self.profile, start_up_s)
            if side in (NO_FIGURES, PROFILED):
                require_honest_status(deployment, side == PROFILED)
            elif side == DEFAULT and not self.profile:
                self.profile = deployment.profile(start_up_s)
                write(self.cluster.home / f"profiles/{self.topology.name}.json", self.profile)
            return {"per_s": rate, **self.cluster.ask("describe", name=deployment.name)}

    def per_s(self, side: str) -> float:
        return statistics.fmean(run["per_s"] for run in self.runs[side])

    def share(self, side: str) -> float:
        return self.per_s(side) / self.per_s(DEFAULT)

    def too_slow(self) -> list[str]:
        measured = (side for side in SIDES if self.runs[side] and side not in self.faults)
        return [side for side in measured if self.share(side) < LEAST_SHARE]

    def failures(self) -> list[str]:
        judged = self.too_slow() if self.runs[NO_FIGURES] else []
        slow = {side: f"{self.share(side):.1%} of the default's speed" for side in judged}
        return [
            f"{self.topology.name}, {side}: {why}" for side, why in (self.faults | slow).items()
        ]

    def row(self) -> list[str]:
        def cell(side: str) -> str:
            if side in self.faults or not self.runs[side]:
                return "failed" if side in self.faults else "not run"
            share = "" if side == DEFAULT else f" ({self.share(side):.0%})"
            return f"{self.per_s(side):,.1f}{share}"

        sides = [self.runs[side] for side in SIDES]
        workers = (str(len(runs[-1]["slots"])) if runs else "-" for runs in sides)
        counts = (str(len(runs)) for runs in sides)
        return [self.topology.name, *map(cell, SIDES), ", ".join(workers), ", ".join(counts)]


HEADER = ["Topology", "Default, a second", "No figures", "With its profile", "Workers", "Runs"]
