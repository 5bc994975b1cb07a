"""The problems of the experiment, at a size and a pace that one small host can run."""

import itertools
import json
import random
from collections.abc import Iterator
from dataclasses import dataclass

from .common import EDGEDAG, ROOT, Json, as_json, place, run

# All of a topology's work together, on the slowest node. Storm's own threads take a third of two
# cores, and at 0.45 they waited so often that latencies were a third above what the links explain.
MOST_CORES = 0.18


@dataclass
class Case:
    name: str
    problem: Json
    ackers: int = 0
    # The thesis gives its cloud to the cloud-only baseline alone.
    cloud_is_shared: bool = False

    @property
    def shares_nodes(self) -> bool:
        return all("max_operators" not in node for node in self.problem["nodes"])

    @property
    def calibrates(self) -> bool:
        return self.name.startswith("calibration")

    def without_cloud(self, problem: Json) -> Json:
        """What all schedulers but cloud-only may use."""
        if self.cloud_is_shared:
            return problem
        nodes = [node for node in problem["nodes"] if node.get("site") != "cloud"]
        return problem | {"nodes": nodes, "links": []}


def generate(setting: int, seed: int, *flags: object) -> Json:
    command = ["generate", "--setting", setting, "--seed", seed, "--pin-ends", "--cloud", *flags]
    problem: Json = json.loads(run(EDGEDAG, *command))
    return problem


def excess(problem: Json) -> float:
    """By what factor the work is too much for the host."""
    usage = place(problem, "--model", "thesis", "--algorithm", "greedy")["utilisation"]
    mips = sum(entry["needed"] for entry in usage if entry["resource"] == "mips")
    return float(max(1, mips / min(node["mips"] for node in problem["nodes"]) / MOST_CORES))


def divided(problem: Json, factor: float, *keys: str) -> Json:
    for operator in problem["operators"]:
        operator |= {key: round(operator[key] / factor, 3) for key in keys if key in operator}
    return problem


def slowed(problem: Json) -> Json:
    """Rates and work give way equally."""
    return divided(problem, excess(problem) ** 0.5, "rate_per_s", "instructions_m")


def placeable(setting: int, first_seed: int, operators: int, streams: int) -> Json:
    """The first graph in which two thirds of the operators are free to move, on 8 nodes."""
    size = ["--operators", operators, "--streams", streams, "--nodes", 8]
    drawn = (generate(setting, seed, *size) for seed in itertools.count(first_seed))
    return next(
        one for one in drawn if 3 * sum("nodes" in op for op in one["operators"]) <= operators
    )


def one_a_node(name: str, setting: int, seed: int, streams: int) -> Case:
    return Case(name, slowed(placeable(setting, seed, 6, streams)))


def shared(name: str, setting: int, seed: int) -> Case:
    problem = placeable(setting, seed, 9, 13)
    pinned = {name for operator in problem["operators"] for name in operator.get("nodes", [])}
    *edge, cloud = problem["nodes"]
    edge = sorted(edge, key=lambda node: node["name"] not in pinned)[:6]
    draw = random.Random(seed)
    for node in edge:
        del node["max_operators"]
        node["mips"] = draw.choice([1800, 2451, 2451, 6000])
    return Case(name, slowed(problem | {"nodes": [*edge, cloud]}), ackers=1)


def bare_chain() -> Case:
    """Operators that do nothing, so that all of the latency is Storm's own and the links'."""
    problem = generate(1, 100, "--graph", 1, "--nodes", 6, "--latency-ms", 1)
    for node in problem["nodes"]:
        node.pop("max_operators", None)
    names = [f"v{nth}" for nth in range(6)]
    problem["operators"] = [{"name": name, "message_bytes": 200} for name in names]
    problem["operators"][0] |= {"rate_per_s": 47, "nodes": ["pi0"]}
    problem["operators"][-1] |= {"nodes": ["pi1"]}
    problem["streams"] = [{"from": a, "to": b} for a, b in itertools.pairwise(names)]
    return Case("calibration-chain", problem)


def riotbench(shape: str) -> Case:
    """What happens once a minute in an example happens twice a second here, with less data."""
    problem = as_json(ROOT / f"examples/riotbench/{shape}.yaml", ROOT / "target/testbed/shape.json")
    for part in problem["operators"] + problem["streams"]:
        part.pop("external", None)
        if "rate_per_s" in part:
            part["rate_per_s"] = max(2, part["rate_per_s"])
        if "message_bytes" in part:
            part["message_bytes"] = min(40_000, part["message_bytes"])
    lighter = divided(problem, excess(problem), "instructions_m", "instructions_per_input_m")
    return Case(f"riot-{shape}", lighter, ackers=1, cloud_is_shared=True)


def real() -> Iterator[Case]:
    yield bare_chain()
    yield Case("calibration-apart", slowed(generate(1, 101, "--graph", 2, "--nodes", 7)))
    for setting in range(1, 7):
        yield one_a_node(f"s{setting}-sparse", setting, 1000 * setting, streams=7)
        yield one_a_node(f"s{setting}-dense", setting, 1000 * setting + 300, streams=11)
        yield shared(f"s{setting}-shared", setting, 1000 * setting + 600)
    yield from map(riotbench, ["etl", "stats", "pred", "train"])


def thesis_grid() -> Iterator[Case]:
    for setting in range(1, 7):
        for graph in range(1, 7):
            for seed in range(1, 4):
                problem = generate(setting, 100 * setting + 10 * graph + seed, "--graph", graph)
                yield Case(f"s{setting}-g{graph}-{seed}", problem)
