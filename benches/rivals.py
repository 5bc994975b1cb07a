#!/usr/bin/env python3
"""Under `queued`, whether any other algorithm's plan simulates quicker than `auto`'s."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

EDGEDAG = Path(__file__).resolve().parent.parent / "target/release/edgedag"


def ask(*arguments: object) -> Any:
    command = [str(word) for word in (EDGEDAG, *arguments, "--json")]
    return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)


def winners(problem: Path) -> list[str]:
    exact = ask("place", problem, "--algorithm", "exact", "--time-limit", 0.3)
    plans: list[Any] = ask("compare", problem, "--rounds", 100)["plans"]
    auto, others = plans[0], [*plans[1:], exact]
    ours, found = auto["latency_ms"], []
    for plan in (plan for plan in others if plan["feasible"] and plan["latency_ms"]):
        theirs = plan["latency_ms"]
        if not ours or ours["mean"] - (ours["ci95"] or 0) > theirs["mean"] + (theirs["ci95"] or 0):
            found.append(f"{problem.stem}: {plan['search']['algorithm']} {theirs}, auto {ours}")
    return found


if __name__ == "__main__":
    if len(sys.argv) < 2:
        raise SystemExit(f"usage: rivals.py PROBLEM...\n{__doc__}")
    beaten = [found for name in sys.argv[1:] if (found := winners(Path(name)))]
    print(*(line for found in beaten for line in found), sep="\n")
    print(
        f"auto is beaten, beyond both confidence intervals, on {len(beaten)} of {len(sys.argv) - 1}."
    )
