#!/usr/bin/env python3
"""How time and memory grow with the problem, and what a second thread and five minutes add."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

EDGEDAG = Path(__file__).resolve().parent.parent / "target/release/edgedag"
SIZES = (100, 1_000, 10_000)


def place(problem: Path, *flags: object) -> tuple[dict[str, Any], float, float]:
    """The plan, and the seconds and the megabytes that the whole process took."""
    command, started = (
        [str(word) for word in (EDGEDAG, "place", problem, "--json", *flags)],
        time.perf_counter(),
    )
    with tempfile.TemporaryFile() as output:
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=output).pid, 0)
        seconds = time.perf_counter() - started
        if status:
            raise SystemExit(f"no feasible plan: {command}")
        output.seek(0)
        return json.load(output), seconds, usage.ru_maxrss / 1024


def measure(folder: Path, long_s: float) -> None:
    for size in SIZES:
        recipe = f"generate --preset fog --operators {size} --nodes {size} -o".split()
        subprocess.run([EDGEDAG, *recipe, folder / f"{size}.json"], check=True)
    for model in "thesis", "queued":
        for size in SIZES:
            _, seconds, megabytes = place(folder / f"{size}.json", "--model", model)
            print(f"{model}, {size} operators and nodes: {seconds:.2f} s, {megabytes:.0f} MB")
    timed = ["--model", "thesis", "--events", 1000, "--time-limit"]

    def moves(threads: int) -> int:
        plan = place(folder / "1000.json", *timed, 2, "--threads", threads)[0]
        return int(plan["search"]["evaluations"])

    gains = ", ".join(f"{moves(2) / moves(1):.2f}" for _ in range(3))
    print(f"Two threads make {gains} times the moves of one.")
    quick, seconds, megabytes = place(folder / "10000.json", *timed, 9)
    print(f"10000: cost {quick['cost_ms']:.2f} ms in {seconds:.1f} s and {megabytes:.0f} MB")
    if long_s:
        best = place(folder / "10000.json", *timed, long_s)[0]["cost_ms"]
        print(f"That is {quick['cost_ms'] / best - 1:.2%} above what {long_s:.0f} s reach.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", type=float, default=300, metavar="SECONDS", help="0 to skip it")
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch), parser.parse_args().long)
