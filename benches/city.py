#!/usr/bin/env python3
"""Times `place` on examples/city, with standbys, and on the same city ten times as large.

usage: benches/city.py [RUNS]
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMMAND = ROOT / "target/release/edgedag"
# The figures that grow with the city: its junctions, racks and replicas, and what they all share.
GROWING = r"(?<=[{ ][jr]: )\d+|(?<=replicas: )\d+|(?<=hall, bandwidth_in_mbps: )\d+"


def times(text: str, factor: int) -> str:
    """A city with so many times the junctions."""
    return re.sub(GROWING, lambda match: str(factor * int(match[0])), text)


def place(problem: Path, flags: list[str]) -> tuple[float, float]:
    """The seconds that the whole command takes, and the cost. It fails unless all fits."""
    started = time.perf_counter()
    done = subprocess.run(
        [COMMAND, "place", problem, "--json", *flags], capture_output=True, check=True
    )
    return time.perf_counter() - started, json.loads(done.stdout)["cost_ms"]


def main(runs: int) -> None:
    subprocess.run(["cargo", "build", "-q", "--release", "-p", "edgedag"], cwd=ROOT, check=True)
    city = ROOT / "examples/city/city.yaml"
    with tempfile.TemporaryDirectory() as folder:
        large = Path(folder) / "large.yaml"
        large.write_text(times(city.read_text(), 10))
        cases = {
            "city": (city, []),
            "city, --survive node": (city, ["--survive", "node"]),
            "ten times the city": (large, []),
        }
        # The cases take turns, so that a busy moment of the machine hits them alike.
        rounds = [
            [place(path, [*flags, "--seed", str(seed)]) for path, flags in cases.values()]
            for seed in range(1, runs + 1)
        ]
    for name, results in zip(cases, zip(*rounds, strict=True), strict=True):
        seconds, costs = zip(*results, strict=True)
        print(
            f"{name:22} median {statistics.median(seconds):6.2f} s, worst {max(seconds):6.2f} s,"
            f" cost {min(costs):.3f} to {max(costs):.3f} ms"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5)
