"""mealpy's Grey Wolf Optimizer, SciPy's quadratic assignment, robust tabu search, and Timefold."""

import contextlib
import itertools
import json
import subprocess
from pathlib import Path
from typing import Any

import numpy

from .contest import BUILT, Race, Stop
from .model import PLACES, Json, Model


def mealpy_gwo(model: Model, seconds: float, target_ms: float) -> Json:
    """70 wolves for 500 rounds, again and again. A full node passes an operator on to the next."""
    from mealpy import GWO, FloatVar

    order = sorted(range(len(model.allowed)), key=lambda op: len(model.allowed[op]))
    bounds = FloatVar(lb=[0] * len(order), ub=[len(nodes) - 1e-9 for nodes in model.allowed])

    def fitness(position: Any) -> float:
        at, places = [0] * len(order), [room[PLACES] for room in model.room]
        for op in order:
            nodes, nth = model.allowed[op], int(position[op])
            at[op] = next(
                (node for node in nodes[nth:] + nodes[:nth] if places[node] > 0), nodes[nth]
            )
            places[at[op]] -= 1
        cost, overload = model.cost(at), model.overload(at)
        if not overload:
            race.offer(at, cost)
        if race.is_over():
            raise Stop
        return cost * (1 + 10 * overload + bool(overload))

    race = Race(model, seconds, target_ms)
    with contextlib.suppress(Stop):
        for seed in itertools.count(1):
            problem = {"obj_func": fitness, "bounds": bounds, "minmax": "min", "log_to": None}
            GWO.OriginalGWO(epoch=500, pop_size=70).solve(problem, seed=seed)
    return race.result()


def is_quadratic_assignment(model: Model) -> bool:
    one_each = len(model.nodes) == len(model.operators) and all(
        room[PLACES] == 1 for room in model.room
    )
    return (
        one_each
        and not any(stream.kbit for stream in model.streams)
        and not any(map(any, model.running))
    )


def scipy_qap(model: Model, seconds: float, target_ms: float) -> Json:
    """Its `faq` method from random starts. Each result that comes near the best is polished by `2opt`."""
    from scipy.optimize import quadratic_assignment

    flows, distances = numpy.zeros((len(model.nodes),) * 2), numpy.array(model.latency)
    for stream in model.streams:
        flows[stream.sender, stream.receiver] += stream.share
    pins = [[op, nodes[0]] for op, nodes in enumerate(model.allowed) if len(nodes) == 1]
    common = {
        "partial_match": numpy.array(pins) if pins else None,
        "rng": numpy.random.default_rng(1),
    }
    race, best_unpolished = Race(model, seconds, target_ms), float("inf")
    while not race.is_over():
        found = quadratic_assignment(flows, distances, options=common | {"P0": "randomized"})
        race.offer(found.col_ind.tolist(), float(found.fun))
        if found.fun < 1.01 * best_unpolished and not race.is_over():
            best_unpolished = min(best_unpolished, found.fun)
            guess = {"partial_guess": numpy.array(list(enumerate(found.col_ind)))}
            found = quadratic_assignment(flows, distances, method="2opt", options=common | guess)
            race.offer(found.col_ind.tolist(), float(found.fun))
    return race.result()


def suits_tabu(model: Model) -> bool:
    """Whether it is a symmetric quadratic assignment, in which pinned operators cost nothing."""
    latency, pins = (
        model.latency,
        [nodes for nodes in model.allowed if len(nodes) < len(model.nodes)],
    )
    return (
        is_quadratic_assignment(model)
        and latency == [list(column) for column in zip(*latency, strict=True)]
        and all(len(nodes) == 1 and not any(latency[nodes[0]]) for nodes in pins)
    )


def tabu(model: Model, seed: int, seconds: float, target_ms: float) -> Json:
    """Taillard's robust tabu search, compiled from `tabu.c`."""
    placement = {op: nodes[0] for op, nodes in enumerate(model.allowed) if len(nodes) == 1}
    free = [op for op in range(len(model.operators)) if op not in placement]
    nodes = [node for node in range(len(model.nodes)) if node not in placement.values()]
    flows = numpy.zeros((len(model.operators),) * 2)
    for stream in model.streams:
        flows[stream.sender, stream.receiver] += stream.share
    figures = [
        len(free),
        *(flows + flows.T)[numpy.ix_(free, free)].flat,
        *numpy.array(model.latency)[numpy.ix_(nodes, nodes)].flat,
    ]
    command = list(map(str, [BUILT / "tabu", seconds, target_ms, seed]))
    output = subprocess.check_output(command, input=" ".join(map(str, figures)), text=True)
    *trace, best = (line.split() for line in output.splitlines())
    placement |= {op: nodes[int(nth)] for op, nth in zip(free, best, strict=True)}
    return {
        "trace": [(float(at), float(cost)) for at, cost in trace],
        "placement": [node for _, node in sorted(placement.items())],
        "proven": False,
    }


def timefold(model: Model, seconds: float, target_ms: float) -> Json:
    rooms = [[min(amount, 1e9) for amount in room] for room in model.room]
    streams = [[one.sender, one.receiver, one.share, one.kbit, one.mbps] for one in model.streams]
    tables = [rooms, model.needs, model.running, model.allowed, model.latency, model.pace, streams]
    lines = [
        f"{len(table)}\n" + "\n".join(" ".join(map(str, row)) for row in table) for table in tables
    ]
    built = Path(__file__).with_name("timefold") / "target"
    command = [
        "java",
        "-XX:+UseSerialGC",
        "-cp",
        f"{built}/classes:{built}/lib/*",
        "peer.Main",
        str(seconds),
        str(target_ms),
    ]
    done = subprocess.run(
        command, input="\n".join(lines), capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise SystemExit(done.stderr)
    result: Json = json.loads(done.stdout)
    return result
