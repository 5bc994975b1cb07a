"""The problems of the experiment, at a size and a pace that one small host can run."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass

from .common import EDGEDAG, ROOT, Json, as_json, place, run

# All of a topology's work together, on the slowest node, so that the host stays mostly idle.
MOST_CORES = 0.45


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


def slowed(problem: Json) -> Json:
    usage = place(problem, "--model", "thesis", "--algorithm", "greedy")["utilisation"]
    mips = sum(entry["needed"] for entry in usage if entry["resource"] == "mips")
    cores = mips / min(node["mips"] for node in problem["nodes"])
    for operator in problem["operators"]:
        if "rate_per_s" in operator:
            operator["rate_per_s"] = round(operator["rate_per_s"] / max(1, cores / MOST_CORES), 2)
    return problem


def one_a_node(name: str, setting: int, seed: int, graph: int) -> Case:
    return Case(name, slowed(generate(setting, seed, "--graph", graph, "--nodes", 7)))


def shared(name: str, setting: int, seed: int) -> Case:
    problem = generate(setting, seed, "--operators", 8, "--streams", 11, "--nodes", 8)
    pinned = {name for operator in problem["operators"] for name in operator.get("nodes", [])}
    *edge, cloud = problem["nodes"]
    edge = sorted(edge, key=lambda node: node["name"] not in pinned)[: max(5, len(pinned))]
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
    problem["streams"] = [{"from": a, "to": b} for a, b in zip(names, names[1:], strict=False)]
    return Case("calibration-chain", problem)


def riotbench(shape: str) -> Case:
    example, copy = ROOT / f"examples/riotbench/{shape}.yaml", ROOT / "target/testbed/shape.json"
    return Case(f"riot-{shape}", slowed(as_json(example, copy)), ackers=1, cloud_is_shared=True)


def real() -> Iterator[Case]:
    yield bare_chain()
    yield one_a_node("calibration-apart", 1, 101, graph=2)
    for setting in range(1, 7):
        yield one_a_node(f"s{setting}-sparse", setting, setting, graph=1)
        yield one_a_node(f"s{setting}-dense", setting, 10 + setting, graph=2)
        yield shared(f"s{setting}-shared", setting, 20 + setting)
    yield from map(riotbench, ["etl", "stats", "pred", "train"])


def thesis_grid() -> Iterator[tuple[int, Case]]:
    for setting in range(1, 7):
        for graph in range(1, 7):
            for seed in range(1, 4):
                problem = generate(setting, 100 * setting + 10 * graph + seed, "--graph", graph)
                yield setting, Case(f"s{setting}-g{graph}-{seed}", problem)
