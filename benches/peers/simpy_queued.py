"""The `queued` model in SimPy, for placements with one operator on each node."""

import random
import time
from collections.abc import Generator
from typing import Any

import simpy

from .model import DOWN, UP, Model, Stream

Process = Generator[Any, None, None]
# A number of source messages, and the sum of the times at which they were born.
Lineage = tuple[float, float]


class Cluster:
    """Times are milliseconds. It counts the events that the engine counts, not SimPy's own."""

    def __init__(self, model: Model, at: list[int], seed: int) -> None:
        self.model, self.at, self.world = model, at, simpy.Environment()
        self.servers, self.uplinks, self.downlinks = (
            [simpy.Resource(self.world) for _ in at] for _ in range(3)
        )
        self.outgoing = [
            [one for one in model.streams if one.sender == op] for op in range(len(at))
        ]
        self.windows: list[list[Lineage]] = [[] for _ in at]
        self.draw, self.events, self.weight, self.latency = random.Random(seed), 0, 0.0, 0.0
        for op, keys in enumerate(model.operators):
            if "rate_per_s" in keys:
                self.world.process(self.source(op, 1e3 / keys["rate_per_s"]))

    def source(self, op: int, period: float) -> Process:
        yield self.world.timeout(self.draw.random() * period)
        while True:
            self.accept(op, (1, self.world.now))
            yield self.world.timeout(period)

    def accept(self, op: int, lineage: Lineage) -> None:
        self.events += 1
        window = self.windows[op]
        window.append(lineage)
        if len(window) == self.model.operators[op].get("in", 1):
            self.world.process(
                self.fire(op, (sum(one[0] for one in window), sum(one[1] for one in window)))
            )
            window.clear()

    def fire(self, op: int, lineage: Lineage) -> Process:
        keys, streams = self.model.operators[op], self.outgoing[op]
        with self.servers[op].request() as turn:
            yield turn
            yield self.world.timeout(
                1e3 * keys.get("instructions_m", 0) / self.model.nodes[self.at[op]]["mips"]
            )
        self.events += 1
        if streams:
            count = int(keys.get("out", 1) + self.draw.random())
            for stream in self.draw.choices(streams, [one.copies for one in streams], k=count):
                self.world.process(self.send(stream, lineage))
        else:
            self.weight += lineage[0]
            self.latency += lineage[0] * self.world.now - lineage[1]

    def send(self, stream: Stream, lineage: Lineage) -> Process:
        sending = 8e-3 * stream.bytes / self.model.room[self.at[stream.sender]][UP]
        with self.uplinks[stream.sender].request() as turn:
            yield turn
            self.world.process(self.receive(stream, lineage, sending))
            yield self.world.timeout(sending)

    def receive(self, stream: Stream, lineage: Lineage, sending: float) -> Process:
        node = self.at[stream.receiver]
        yield self.world.timeout(self.model.latency[self.at[stream.sender]][node])
        self.events += 1
        tail_arrives = self.world.now + sending
        with self.downlinks[stream.receiver].request() as turn:
            yield turn
            yield self.world.timeout(8e-3 * stream.bytes / self.model.room[node][DOWN])
        if tail_arrives > self.world.now:
            yield self.world.timeout(tail_arrives - self.world.now)
        self.accept(stream.receiver, lineage)


def simulate(model: Model, at: list[int]) -> tuple[float, float]:
    """Events a second, and the mean latency. It takes several runs, as each fixes the phases."""
    runs, started = [Cluster(model, at, seed) for seed in range(1, 5)], time.process_time()
    for run in runs:
        while run.events < 150_000:
            run.world.run(run.world.now + 10_000)
    speed = sum(run.events for run in runs) / (time.process_time() - started)
    return speed, sum(run.latency for run in runs) / sum(run.weight for run in runs)
