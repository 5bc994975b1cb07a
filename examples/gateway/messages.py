#!/usr/bin/env python3
"""The other end of the gateway's link. It needs the `edgedag` command.

usage: messages.py write PROBLEM INBOX    makes a day's messages from a problem
       messages.py read                   puts the gateway's output into words
"""

import json
import re
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]
HEADER = Path(__file__).parents[2] / "include/edgedag.h"


def edgedag(*arguments: object, given: bytes = b"") -> bytes:
    command = ["edgedag", *map(str, arguments)]
    done = subprocess.run(command, input=given, capture_output=True, check=False)
    if done.returncode:
        sys.exit(done.stderr.decode())
    return done.stdout


def change(before: Json, after: Json) -> bytes:
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(before, file)
        file.flush()
        return edgedag("diff", file.name, "-", "--to", "postcard", given=json.dumps(after).encode())


def without(problem: Json, node: str) -> Json:
    links = [one for one in problem.get("links", []) if node not in (one["from"], one["to"])]
    nodes = [one for one in problem["nodes"] if one["name"] != node]
    return problem | {"nodes": nodes, "links": links}


def with_deadline(problem: Json, sink: str, ms: float) -> Json:
    operators = problem["operators"]
    amended = [one | {"deadline_ms": ms} if one["name"] == sink else one for one in operators]
    return problem | {"operators": amended}


def day(path: Path) -> Iterator[bytes]:
    stated = json.loads(edgedag("convert", path, "--to", "json"))
    plan = json.loads(
        edgedag("place", path, "--model", "thesis", "--goal", "slowest-path", "--json")
    )
    last = plan["slowest_path"][-1]
    sink, pinned = (
        last["operator"],
        {n for one in stated["operators"] for n in one.get("nodes", [])},
    )
    problem = with_deadline(stated, sink, round(2 * plan["goal"]["value"], 1))
    yield edgedag("convert", "-", "--to", "postcard", given=json.dumps(problem).encode())

    used = {node for nodes in plan["placement"].values() for node in nodes}
    free = [one for one in problem["nodes"] if one["name"] not in pinned]
    if len(free) < 2:
        sys.exit(f"{path}: a day slows one node and fails another, so two must be in no pin")
    first, second = sorted(free, key=lambda node: (node["name"] not in used, -node["mips"]))[:2]
    figures = {key: first[key] / 100 for key in ("mips", "bandwidth_in_mbps", "bandwidth_out_mbps")}
    slow = [one | figures if one is first else one for one in problem["nodes"]]
    slowed = problem | {"nodes": slow}
    yield change(problem, slowed)

    # Neither a deadline that nothing can meet nor bytes that are cut off may leave a trace.
    yield change(slowed, with_deadline(slowed, sink, 0.001))
    failed = change(slowed, without(slowed, second["name"]))
    yield failed[:-1]
    yield b""
    yield failed


def main() -> None:
    if sys.argv[1:2] == ["write"] and len(sys.argv) == 4:
        framed = (struct.pack("<I", len(one)) + one for one in day(Path(sys.argv[2])))
        Path(sys.argv[3]).write_bytes(b"".join(framed))
    elif sys.argv[1:] == ["read"]:
        for line in sys.stdin:
            if line.startswith("moves "):
                plan = json.loads(
                    edgedag("convert", "-", "--to", "json", given=bytes.fromhex(line[6:]))
                )
                moves = (f"{name} -> {' '.join(to)}" for name, to in plan["placement"].items())
                line = f"moves: {', '.join(moves) or 'none'}\n"
            elif line.startswith("refused "):
                *key, code = line.split()[1:]
                name = re.findall(rf"#define EDGEDAG_ERROR_(\w+) {code}\n", HEADER.read_text())
                line = " ".join(["refused:", *name, *key]) + "\n"
            print(line, end="")
    else:
        sys.exit(__doc__)


main()
