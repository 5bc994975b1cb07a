"""A topology's measured latency, beside what a profile from another placement predicts for it."""

import copy
import json
import re
import statistics
import subprocess
from dataclasses import dataclass

from ..common import EDGEDAG, Failure, Json, run, table, write
from .deployment import Deployment

NEAR, FAR = "gate", "vm"
BREAKS_LIMITS = 3


@dataclass(frozen=True)
class Prediction:
    measured_ms: float
    # There is none for a placement that, by the profile, cannot keep up.
    predicted_ms: float | None

    def error(self) -> float:
        return abs((self.predicted_ms or float("inf")) / self.measured_ms - 1)

    def cells(self) -> list[str]:
        if self.predicted_ms is None:
            return [f"{self.measured_ms:,.1f}", "saturated"]
        off = self.predicted_ms / self.measured_ms - 1
        return [f"{self.measured_ms:,.1f}", f"{self.predicted_ms:,.1f} ({off:+.0%})"]


def stretched(profile: Json) -> Json:
    """The profile with its sources pinned on the farm, and its sinks in the cloud."""
    pinned = copy.deepcopy(profile)
    data = [stream for stream in pinned["streams"] if not stream.get("control")]
    senders, receivers = ({stream[end] for stream in data} for end in ("from", "to"))
    for operator in pinned["operators"]:
        if operator["name"] in senders ^ receivers:
            operator["nodes"] = [NEAR if operator["name"] in senders else FAR]
    return pinned


def compare(deployment: Deployment, profile: Json, warm_up_s: float) -> Prediction:
    """Reads what the running topology has measured since its warm-up."""
    home, ran = deployment.cluster.home, deployment.cluster.home / "ran.json"
    command = [*deployment.analysis(warm_up_s), "--ran", str(ran)]
    said = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    measured = re.search(r"Measured mean latency: (\S+) ms", said)
    if not measured or "traces were lost" in said or "error:" in said:
        raise Failure(f"its latency was not measured: {said}")
    earlier = write(home / "earlier.json", profile)
    simulate = [EDGEDAG, "simulate", earlier, ran, "--json", "--events", 4_000_000]
    latency = json.loads(run(*simulate, accept=(0, BREAKS_LIMITS)))["latency_ms"]
    return Prediction(float(measured[1]), latency and latency["mean"])


def report(title: str, found: dict[str, list[Prediction | None]]) -> str:
    """Each topology has a prediction for EdgeDAG's own placement, and one for the stretched one."""
    rows = [
        [name, *(cell for one in pair for cell in (one.cells() if one else ["-", "-"]))]
        for name, pair in found.items()
    ]
    text = table([title, "Unpinned, ms", "Predicted", "Farm to cloud, ms", "Predicted"], rows)
    for label, column in zip(
        ("Unpinned", "Farm to cloud"), zip(*found.values(), strict=True), strict=True
    ):
        if errors := [one.error() for one in column if one]:
            text += f"\n{label}: off by {statistics.median(errors):.0%} at the median"
            text += f" and {max(errors):.0%} at worst."
    return text + "\n"
