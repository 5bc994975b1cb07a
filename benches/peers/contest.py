"""What every contestant is held to. Time is CPU time, so that a busy machine favours nobody."""

import math
import time
from pathlib import Path

from .model import Json, Model

BUILT = Path(__file__).resolve().parents[2] / "target/release"


class Stop(Exception):
    """The contestant has reached its target, or has had its time."""


class Race:
    """The clock starts when it is made, so a contestant makes it after its own start-up."""

    def __init__(self, model: Model, seconds: float, target_ms: float) -> None:
        self.model, self.seconds, self.target_ms = model, seconds, target_ms
        self.trace: list[tuple[float, float]] = []
        self.placement: list[int] = []
        self.best_ms, self.started = math.inf, time.process_time()

    def elapsed(self) -> float:
        return time.process_time() - self.started

    def is_over(self) -> bool:
        return self.best_ms <= self.target_ms or self.elapsed() >= self.seconds

    def offer(self, placement: list[int], cost_ms: float) -> None:
        if cost_ms < self.best_ms and self.elapsed() <= self.seconds:
            self.placement, self.best_ms = placement, cost_ms
            self.trace.append((self.elapsed(), cost_ms))

    def result(self, proven: bool = False) -> Json:
        return {
            "trace": self.trace,
            "placement": self.placement,
            "proven": proven,
            "seconds": self.elapsed(),
        }
