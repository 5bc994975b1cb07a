"""What every part of the testbed uses: paths, the command, and waiting."""

import json
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parent.parent
EDGEDAG = ROOT / "target/release/edgedag"

Json = dict[str, Any]
Placement = dict[str, list[str]]
T = TypeVar("T")
PATIENCE_S = 300


class Failure(Exception):
    """Ends the testbed with a message and no traceback."""


def check(claim: str, holds: object) -> None:
    if not holds:
        raise Failure(f"not so: {claim}")
    print(f"ok: {claim}")


def run(*command: object, accept: tuple[int, ...] = (0,), given: str = "") -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, input=given, check=False)
    if done.returncode not in accept:
        raise Failure(f"{' '.join(words)}: {(done.stderr or done.stdout).strip()}")
    return done.stdout


def read(path: Path) -> Json:
    value: Json = json.loads(path.read_text())
    return value


def write(path: Path, value: object) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}")
    partial.write_text(json.dumps(value, separators=(",", ":")) + "\n")
    return partial.replace(path)


def as_json(problem: Path, copy: Path) -> Json:
    """Checks a problem in any format, and keeps a copy of it as JSON."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    run(EDGEDAG, "convert", problem, "-o", copy)
    return read(copy)


def place(problem: Json, *flags: object) -> Json:
    command = [EDGEDAG, "place", "-", "--json", "--threads", 1, *flags]
    plan: Json = json.loads(run(*command, accept=(0, 3), given=json.dumps(problem)))
    return plan


def simulate(problem: Json, placement: Placement, scratch: Path, *flags: object) -> Json:
    given = write(scratch / "simulated.json", {"placement": placement})
    command = [EDGEDAG, "simulate", "-", given, "--json", "--events", 2_000_000, *flags]
    plan: Json = json.loads(run(*command, accept=(0, 3), given=json.dumps(problem)))
    return plan


def eventually(what: str, attempt: Callable[[], T | None], limit_s: float = PATIENCE_S) -> T:
    """Retries until `attempt` gives something true. The limit only ends what would hang."""
    deadline, last = time.monotonic() + limit_s, ""
    while time.monotonic() < deadline:
        try:
            if result := attempt():
                return result
        except Failure as not_yet:
            last = f": {not_yet}"
        time.sleep(0.3)
    raise Failure(f"gave up waiting until {what}{last}")


def table(header: Sequence[object], rows: Sequence[Sequence[object]]) -> str:
    """In Markdown."""
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
