"""The `thesis` model as plain tables: what every peer is given, and what rechecks every plan.

It shares no code with the engine, and takes only what all peers can express: one replica of each
operator, count windows, `split` routing, and links that limit no traffic.
"""

import itertools
import json
import math
from collections import Counter
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

Json = dict[str, Any]
TAKEN = {
    "nodes": "name mips cores memory_mb max_operators site bandwidth_in_mbps bandwidth_out_mbps"
    " latency_in_ms latency_out_ms",
    "links": "from to latency_ms",
    "operators": "name rate_per_s instructions_m in out message_bytes memory_mb nodes",
    "streams": "from to weight",
    "sites": "",
}
# The limits of a node, in the order of `Model.room` and `Model.needs`. Traffic comes last.
PLACES, MEMORY, CPU, UP, DOWN = range(5)


@dataclass
class Stream:
    sender: int
    receiver: int
    copies: float
    bytes: float
    per_s: float = 0
    # It costs `share` times the latency in ms, plus `share * kbit` over the Mbit/s.
    share: float = 0
    kbit: float = 0

    @property
    def mbps(self) -> float:
        return self.per_s * self.bytes * 8e-6


class Model:
    def __init__(self, file: Path) -> None:
        self.file, problem = file, json.loads(file.read_text())
        for kind, keys in TAKEN.items():
            if extra := {key for part in problem.get(kind, []) for key in part} - set(keys.split()):
                raise SystemExit(f"{file}: the peers cannot express {', '.join(sorted(extra))}")
        self.nodes: list[Json] = problem["nodes"]
        self.operators: list[Json] = problem["operators"]
        self.read_links(problem.get("links", []))
        self.read_streams(problem["streams"])
        self.room = [
            [
                node.get("max_operators", math.inf),
                node.get("memory_mb", math.inf),
                node["mips"] * node.get("cores", 1),
                node["bandwidth_out_mbps"],
                node["bandwidth_in_mbps"],
            ]
            for node in self.nodes
        ]
        self.needs = [
            [1, op.get("memory_mb", 0), firings * op.get("instructions_m", 0)]
            for op, firings in zip(self.operators, self.firings, strict=True)
        ]
        self.running = [
            [1e3 * share * op.get("instructions_m", 0) / node["mips"] for node in self.nodes]
            for op, share in zip(self.operators, self.shares, strict=True)
        ]
        self.allowed = [
            [
                at
                for at, node in enumerate(self.nodes)
                if node["name"] in op.get("nodes", [node["name"]]) and needs[CPU] <= node["mips"]
            ]
            for op, needs in zip(self.operators, self.needs, strict=True)
        ]

    def read_links(self, links: list[Json]) -> None:
        names = {node["name"] for node in self.nodes}
        given = {(link["from"], link["to"]): link.get("latency_ms", 0) for link in links}
        given = {(to, start): ms for (start, to), ms in given.items()} | given
        self.has_node_links = any(start in names for start, _ in given)
        direct = {ends: ms for ends, ms in given.items() if ends[0] not in names}
        chains = dict(direct)
        for via, start, to in itertools.permutations({start for start, _ in direct}, 3):
            detour = chains.get((start, via), math.inf) + chains.get((via, to), math.inf)
            chains[start, to] = min(chains.get((start, to), math.inf), detour)
        self.between_sites = chains | direct

        def latency(one: Json, other: Json) -> float:
            link = self.between_sites.get((one.get("site"), other.get("site")), 0)
            link = given.get((one["name"], other["name"]), link)
            return float(one.get("latency_out_ms", 0) + link + other.get("latency_in_ms", 0))

        def pace(one: Json, other: Json) -> float:
            return float(1 / min(one["bandwidth_out_mbps"], other["bandwidth_in_mbps"]))

        self.latency, self.pace = (
            [[0 if one is other else way(one, other) for other in self.nodes] for one in self.nodes]
            for way in (latency, pace)
        )

    def read_streams(self, streams: list[Json]) -> None:
        ops, index = self.operators, {op["name"]: at for at, op in enumerate(self.operators)}
        weights: Counter[str] = Counter()
        for stream in streams:
            weights[stream["from"]] += stream.get("weight", 1)
        self.streams = []
        for stream in streams:
            sender = ops[index[stream["from"]]]
            copies = sender.get("out", 1) * stream.get("weight", 1) / weights[stream["from"]]
            ends = index[stream["from"]], index[stream["to"]]
            self.streams.append(Stream(*ends, copies, sender.get("message_bytes", 0)))
        into = [[one for one in self.streams if one.receiver == at] for at in range(len(ops))]
        order = list(
            TopologicalSorter(
                {at: [one.sender for one in into[at]] for at in index.values()}
            ).static_order()
        )
        # The source messages behind each operator, and the deliveries that one of them leads to.
        behind, ahead = [0.0] * len(ops), [float(op["name"] not in weights) for op in ops]
        is_sink, self.firings = list(ahead), [0.0] * len(ops)
        for at in order:
            for one in into[at]:
                one.per_s = self.firings[one.sender] * one.copies
            arrivals = ops[at].get("rate_per_s", 0) + sum(one.per_s for one in into[at])
            self.firings[at] = arrivals / ops[at].get("in", 1)
            behind[at] = ops[at].get("rate_per_s", 0) + sum(
                behind[one.sender] * one.copies for one in into[at]
            )
            for one in into[at]:
                one.kbit = 4e-3 * (
                    one.bytes + sum(each.per_s * each.bytes for each in into[at]) / arrivals
                )
        for one in (one for at in reversed(order) for one in into[at]):
            ahead[one.sender] += one.copies * ahead[one.receiver]
        total = sum(count * sink for count, sink in zip(behind, is_sink, strict=True))
        self.shares = [count * reach / total for count, reach in zip(behind, ahead, strict=True)]
        for one in self.streams:
            one.share = behind[one.sender] * one.copies * ahead[one.receiver] / total

    def transfer(self, stream: Stream, start: int, to: int) -> float:
        return stream.share * (self.latency[start][to] + stream.kbit * self.pace[start][to])

    def cost(self, at: list[int]) -> float:
        running = sum(costs[node] for costs, node in zip(self.running, at, strict=True))
        return float(
            running
            + sum(self.transfer(one, at[one.sender], at[one.receiver]) for one in self.streams)
        )

    def overload(self, at: list[int]) -> float:
        """Zero for a feasible placement."""
        load = {node: [0.0] * 5 for node in at}
        for needs, node in zip(self.needs, at, strict=True):
            for kind, amount in enumerate(needs):
                load[node][kind] += amount
        for one in self.streams:
            if at[one.sender] != at[one.receiver]:
                load[at[one.sender]][UP] += one.mbps
                load[at[one.receiver]][DOWN] += one.mbps
        excess = (
            used / max(room, 1e-9) - 1
            for node in load
            for used, room in zip(load[node], self.room[node], strict=True)
        )
        misplaced = sum(node not in allowed for node, allowed in zip(at, self.allowed, strict=True))
        return float(misplaced + sum(part for part in excess if part > 1e-9))
