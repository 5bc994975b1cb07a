"""Runs the command on the PATH, and holds it to what the release did with the same arguments.

With --record it writes the records instead, which is only right with a build of the release.
"""

import json
import math
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent

# What stands under these keys depends on how the search or the simulator goes about its work, or is
# prose. Only its keys and types are recorded.
FREE = {
    "evaluations",
    "lower_bound_ms",
    "lower_bound",
    "nearest",
    "latency_ms",
    "sinks",
    "breakdown_ms",
    "simulation",
    "buffers",
    "message",
    "conflict",
    "upgrades",
    "plans",
}
KINDS = {"<flag>": (bool,), "<number>": (int, float), "<text>": (str,)}

# Each variant of the farm replaces one piece of its text.
VARIANTS = {
    "apart": ("name: detect,", "name: detect, apart: [store],"),
    "late": ("name: store,", "name: store, deadline_ms: 12,"),
    "full": ("name: gate,", "name: gate, max_operators: 0,"),
    "priced": ("name: server,", "name: server, cost_per_hour: 0.2,"),
    "ranged": ("name: detect,", "name: detect, replicas: {min: 1, max: 3},"),
    "fast": ("rate_per_s: 10", "rate_per_s: 30"),
    "misspelt": ("instructions_m", "instruction_m"),
    "contradictory": ("name: store,", "name: store, together: [camera],"),
}


def prepare(folder: Path) -> None:
    for path in [*(ROOT / "golden").glob("*-v1.*"), *(HERE.parent / "inputs").iterdir()]:
        (folder / path.name).write_bytes(path.read_bytes())
    farm = (folder / "farm.yaml").read_text()
    for name, (old, new) in VARIANTS.items():
        (folder / f"{name}.yaml").write_text(farm.replace(old, new))


def without_free_values(value: Any, free: bool = False) -> Any:
    if isinstance(value, dict):
        return {key: without_free_values(of, free or key in FREE) for key, of in value.items()}
    if isinstance(value, list):
        items = [without_free_values(item, free) for item in value]
        # How many there are is free too, so the first stands for all.
        return {"<any>": items[0]} if free and items else items
    kinds = (kind for kind, types in KINDS.items() if free and type(value) in types)
    return next(kinds, value)


def differences(old: Any, new: Any, at: str = "") -> Iterator[str]:
    """Lists what `new` lacks of `old`. New keys, another order and rounding are no differences."""
    if isinstance(old, dict) and "<any>" in old and isinstance(new, list):
        if all(any(differences(old["<any>"], item)) for item in new):
            yield f"{at} has nothing like {old['<any>']}"
    elif isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key in new:
                yield from differences(value, new[key], f"{at}.{key}")
            else:
                yield f"{at}.{key} is gone"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for item in old:
            yield from differences({"<any>": item}, new, at)
    elif isinstance(old, str) and old in KINDS:
        if type(new) not in KINDS[old]:
            yield f"{at} is {new!r}, which is no {old}"
    elif type(old) in KINDS["<number>"] and type(new) in KINDS["<number>"]:
        if not math.isclose(old, new, rel_tol=1e-4, abs_tol=1e-6):
            yield f"{at} is {new}, not {old}"
    elif type(old) is not type(new) or old != new:
        yield f"{at} is {new!r}, not {old!r}"


def flags(manual: str) -> dict[str, Any]:
    """Reads each flag of a help text, with its choices and its default if that is one word."""
    found = {}
    for entry in re.split(r"\n(?= {2,6}[-<\[])", manual):
        if names := re.match(r" +(?:(-\w), )?(--[\w-]+)( <)?", entry):
            facts: dict[str, Any] = {"takes a value": bool(names[3])}
            listed = re.findall(r"^ +- ([\w-]+)", entry, re.MULTILINE)
            facts |= dict.fromkeys([*listed, *filter(None, [names[1]])], True)
            if default := re.search(r"\[default: (\S+)\]", entry):
                facts["default"] = default[1]
            found[names[2]] = facts
    return found


def keys(schema: dict[str, Any], root: dict[str, Any]) -> dict[str, Any]:
    """Reads the keys and the choices that a schema allows, whatever its definitions are called."""
    if "$ref" in schema:
        _, section, name = schema["$ref"].split("/")
        return keys(root[section][name], root)
    found = {key: keys(of, root) for key, of in schema.get("properties", {}).items()}
    choices = [*schema.get("enum", []), schema.get("const")]
    found |= {f"= {choice}": {} for choice in choices if choice is not None}
    inner = [schema.get("items"), schema.get("additionalProperties")]
    for part in [*inner, *schema.get("oneOf", []), *schema.get("anyOf", [])]:
        if isinstance(part, dict):
            found |= keys(part, root)
    return found


def observe(kind: str, arguments: str, folder: Path) -> dict[str, Any]:
    arguments, _, piped = arguments.partition(" < ")
    done = subprocess.run(
        ["edgedag", *shlex.split(arguments)],
        input=(folder / piped).read_bytes() if piped else b"",
        capture_output=True,
        cwd=folder,
        timeout=60,
        check=False,
    )
    seen: dict[str, Any] = {"exit": done.returncode}
    if done.returncode not in (0, 3):
        return seen | {"explained": bool(done.stderr) and not done.stdout}
    if kind == "status":
        return seen | {"printed": bool(done.stdout)}
    if kind == "bytes":
        return seen | {"output": done.stdout.hex()}
    text = done.stdout.decode()
    if kind == "text":
        return seen | {"output": text}
    if kind == "flags":
        return seen | {"output": flags(text)}
    value = json.loads(text)
    return seen | {"output": keys(value, value) if kind == "schema" else value}


def cases() -> Iterator[tuple[str, str]]:
    for line in (HERE / "cases.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            kind, arguments = line.split(maxsplit=1)
            yield kind, arguments


def record(folder: Path) -> None:
    lines = []
    for kind, arguments in cases():
        seen = observe(kind, arguments, folder)
        if kind in ("result", "shape"):
            seen["output"] = without_free_values(seen["output"], free=kind == "shape")
        lines.append(f"{json.dumps(arguments)}: {json.dumps(seen, ensure_ascii=False)}")
    (HERE / "recorded.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def replay(folder: Path) -> None:
    recorded = json.loads((HERE / "recorded.json").read_bytes())
    faults = []
    for kind, arguments in cases():
        old, new = recorded.pop(arguments), observe(kind, arguments, folder)
        found = list(differences(old, new))
        if kind == "file" and old != new:
            found = found or list(differences(new, old, "against the new output, the release's "))
            found = found or ["the order of a list or the last digits of a number differ"]
        faults += [f"edgedag {arguments}: {fault}" for fault in found]
    faults += [f"edgedag {arguments}: it is recorded, but no longer run" for arguments in recorded]
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(scratch))
        (record if sys.argv[1:] == ["--record"] else replay)(Path(scratch))
