"""Claims that are all tried, so that one long run shows every shortfall."""

import itertools

from ..common import Failure, Json
from .stock import delay_ms, figure


class Verdicts:
    def __init__(self) -> None:
        self.failed: list[str] = []

    def claim(self, text: str, holds: object) -> None:
        print(f"{'ok' if holds else 'NOT SO'}: {text}")
        if not holds:
            self.failed.append(text)

    def agreement(self, name: str, status: str) -> None:
        measured, predicted = figure(status, "measured"), figure(status, "predicted")
        self.claim(
            f"{name}: {predicted} ms are predicted for {measured} ms measured, within 15%",
            abs(predicted - measured) <= 0.15 * measured,
        )

    def delays(self, shaped: Json, measured: Json) -> None:
        errors = []
        for one, other in itertools.combinations((node["name"] for node in measured["nodes"]), 2):
            true, found = delay_ms(shaped, one, other), delay_ms(measured, one, other)
            errors.append((abs(found - true) / max(1, 0.1 * true), one, other, true, found))
        share, one, other, true, found = max(errors)
        self.claim(
            f"all {len(errors)} delays are within 10% or 1 ms;"
            f" the worst is {found:.2f} for {true} ms, from {one} to {other}",
            share <= 1,
        )

    def conclude(self) -> None:
        if self.failed:
            raise Failure("\n  ".join(["these did not hold:", *self.failed]))
