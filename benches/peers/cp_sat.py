"""OR-Tools CP-SAT, with one Boolean for each operator and node.

The slower of a stream's two links is modelled level by level, and the pair of its sites by a
transport plan. Both are as tight in the linear relaxation as a variable for each pair of nodes,
at a fraction of the size. Where nodes have links of their own, an element constraint looks it up.
"""

import itertools
import math
import threading
from typing import Any

from ortools.sat.python import cp_model

from .contest import Race
from .model import DOWN, UP, Json, Model, Stream

# Costs are whole numbers of these to a millisecond, and loads of these to their unit.
PER_MS, PER_UNIT = 1e7, 1e5


class Formulation:
    def __init__(self, model: Model) -> None:
        self.model, self.sat = model, cp_model.CpModel()
        self.on = [
            {node: self.sat.new_bool_var("") for node in allowed} for allowed in model.allowed
        ]
        self.costs: list[tuple[float, Any]] = []
        self.loads: list[list[list[tuple[float, Any]]]] = [
            [[] for _ in range(5)] for _ in model.nodes
        ]
        self.memo: dict[object, Any] = {}
        for op, choices in enumerate(self.on):
            self.sat.add_exactly_one(choices.values())
            for node, chosen in choices.items():
                self.costs.append((model.running[op][node], chosen))
                for kind, amount in enumerate(model.needs[op]):
                    self.loads[node][kind].append((amount, chosen))
        for stream in model.streams:
            self.add_stream(stream)
        for loads, rooms in zip(self.loads, model.room, strict=True):
            for terms, room in zip(loads, rooms, strict=True):
                if sum(max(0, amount) for amount, _ in terms) > room:
                    self.sat.add(total(terms, PER_UNIT) <= math.floor(room * PER_UNIT))
        self.sat.minimize(total(self.costs, PER_MS))

    def among(self, op: int, nodes: frozenset[int]) -> Any:
        """A Boolean for whether the operator is on one of these nodes."""
        if (op, nodes) not in self.memo:
            self.memo[op, nodes] = self.sat.new_bool_var("")
            self.sat.add(self.memo[op, nodes] == sum(self.on[op].get(node, 0) for node in nodes))
        return self.memo[op, nodes]

    def position(self, op: int) -> Any:
        if op not in self.memo:
            self.memo[op] = self.sat.new_int_var_from_domain(
                cp_model.Domain.from_values(list(self.on[op])), ""
            )
            self.sat.add(
                self.memo[op] == sum(node * chosen for node, chosen in self.on[op].items())
            )
        return self.memo[op]

    def add_stream(self, stream: Stream) -> None:
        model, sends, takes = self.model, self.on[stream.sender], self.on[stream.receiver]
        for node, chosen in sends.items():
            self.loads[node][UP].append((stream.mbps, chosen))
        for node, chosen in takes.items():
            self.loads[node][DOWN].append((stream.mbps, chosen))
        for node in (node for node in sends.keys() & takes.keys() if model.room[node][0] > 1):
            both, figures = self.sat.new_bool_var(""), model.nodes[node]
            self.sat.add_implication(both, sends[node])
            self.sat.add_implication(both, takes[node])
            self.loads[node][UP].append((-stream.mbps, both))
            self.loads[node][DOWN].append((-stream.mbps, both))
            if not model.has_node_links:
                delay = figures.get("latency_out_ms", 0) + figures.get("latency_in_ms", 0)
                self.costs.append(
                    (-stream.share * (delay + stream.kbit / min(model.room[node][UP:])), both)
                )
        if model.has_node_links:
            self.look_up(stream)
        else:
            self.add_access(stream)
            self.add_sites(stream)

    def look_up(self, stream: Stream) -> None:
        width = len(self.model.nodes)
        table = [
            round(PER_MS * self.model.transfer(stream, *pair))
            for pair in itertools.product(range(width), repeat=2)
        ]
        cost = self.sat.new_int_var_from_domain(cp_model.Domain.from_values(sorted(set(table))), "")
        cell = self.sat.new_int_var(0, len(table) - 1, "")
        self.sat.add(cell == width * self.position(stream.sender) + self.position(stream.receiver))
        self.sat.add_element(cell, table, cost)
        self.costs.append((1 / PER_MS, cost))

    def add_access(self, stream: Stream) -> None:
        model = self.model
        ends = [(stream.sender, UP, "latency_out_ms"), (stream.receiver, DOWN, "latency_in_ms")]
        for op, _, key in ends:
            self.costs += [
                (stream.share * model.nodes[node].get(key, 0), chosen)
                for node, chosen in self.on[op].items()
            ]
        speeds = sorted(
            {model.room[node][link] for op, link, _ in ends for node in self.on[op]}, reverse=True
        )
        for faster, speed in itertools.pairwise([math.inf, *speeds]):
            so_slow = self.sat.new_bool_var("")
            for op, link, _ in ends:
                slow = frozenset(node for node in self.on[op] if model.room[node][link] <= speed)
                self.sat.add_implication(self.among(op, slow), so_slow)
            self.costs.append((stream.share * stream.kbit * (1 / speed - 1 / faster), so_slow))

    def add_sites(self, stream: Stream) -> None:
        model = self.model
        if not model.between_sites:
            return
        ends = stream.sender, stream.receiver
        sites = [sorted({model.nodes[node]["site"] for node in self.on[op]}) for op in ends]
        pairs = {pair: self.sat.new_bool_var("") for pair in itertools.product(*sites)}
        self.costs += [
            (stream.share * model.between_sites.get(pair, 0), on) for pair, on in pairs.items()
        ]
        for side, op in enumerate(ends):
            for site in sites[side]:
                there = frozenset(node for node in self.on[op] if model.nodes[node]["site"] == site)
                self.sat.add(
                    sum(on for pair, on in pairs.items() if pair[side] == site)
                    == self.among(op, there)
                )


def total(terms: list[tuple[float, Any]], scale: float) -> Any:
    return cp_model.LinearExpr.weighted_sum(
        [term for _, term in terms], [round(scale * factor) for factor, _ in terms]
    )


def solve(model: Model, seconds: float, target_ms: float, workers: int) -> Json:
    formulation, solver = Formulation(model), cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.linearization_level = workers, 2
    # Probing every Boolean first takes longer than solving most of these.
    solver.parameters.cp_model_probing_level = 0
    race, ended = Race(model, seconds, target_ms), threading.Event()

    def found(solution: Any) -> None:
        at = [
            next(node for node, on in choices.items() if solution.value(on))
            for choices in formulation.on
        ]
        race.offer(at, model.cost(at))

    def watch() -> None:
        while not ended.wait(0.05):
            if race.is_over():
                solver.stop_search()

    threading.Thread(target=watch).start()
    listener = type(
        "Listener", (cp_model.CpSolverSolutionCallback,), {"on_solution_callback": found}
    )
    status = solver.solve(formulation.sat, listener())
    ended.set()
    return race.result(proven=status == cp_model.OPTIMAL and race.elapsed() <= seconds)
