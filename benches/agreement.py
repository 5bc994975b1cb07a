#!/usr/bin/env python3
"""Holds `edgedag --model thesis` to an independent statement of the model.

FOLDER holds problems and `reference.py`, which takes a problem and a plan and prints `cost_ms`
and `violations`. Each problem is checked under searched plans and under random ones.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from quality import EDGEDAG

TOLERANCE = 1e-4


def output_of(*command: str | Path) -> Any:
    return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)


def placements(problem: Path) -> Iterator[dict[str, list[str]]]:
    for algorithm in ("auto", "greedy", "round-robin"):
        flags = ("--model", "thesis", "--json", "--algorithm", algorithm)
        yield output_of(EDGEDAG, "place", problem, *flags)["placement"]
    document, rng = json.loads(problem.read_text()), random.Random(1)
    for _ in range(2):
        yield {
            operator["name"]: [rng.choice(document["nodes"])["name"]]
            for operator in document["operators"]
        }


def broken_limits(plan: Any) -> set[str]:
    """In the reference's words, which does not say why an operator may not run on a node."""
    return {
        f"{limit['operator']} may not run on {limit['node']}"
        if "operator" in limit
        else f"{limit.get('node') or tuple(limit['link'].values())}: {limit['resource']}"
        for limit in plan["violations"]
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    folder = parser.parse_args().folder
    plans, worst = 0, 0.0
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "plan.json"
        for problem in sorted(folder.glob("*/*.json")):
            for placement in placements(problem):
                file.write_text(json.dumps({"placement": placement}))
                flags = ("--model", "thesis", "--json", "--events", "1")
                ours = output_of(EDGEDAG, "simulate", problem, file, *flags)
                theirs = output_of(sys.executable, folder / "reference.py", problem, file)
                broken = {v.rsplit(" ", 3)[0] if " > " in v else v for v in theirs["violations"]}
                error = abs(ours["cost_ms"] - theirs["cost_ms"]) / (theirs["cost_ms"] or 1)
                if error > TOLERANCE or broken != broken_limits(ours):
                    raise SystemExit(f"{problem} differs under {placement}")
                plans, worst = plans + 1, max(worst, error)
    if not plans:
        raise SystemExit(f"{folder} has no problems")
    print(f"{plans} plans: the same limits broken, and costs within {worst:.1e}")


if __name__ == "__main__":
    main()
