"""Tables and a plot of the experiment's raw results, each run beside its prediction."""

import math
import statistics
from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt

from . import cases
from .checks import by_name
from .common import Json, place, read, simulate, table
from .experiment import SCHEDULERS


@dataclass
class Figures:
    """Milliseconds, which are infinite for a saturated plan."""

    mean: float = math.inf
    outside_windows: float = math.inf
    p95: float = math.inf


@dataclass
class Run:
    case: cases.Case
    scheduler: str
    raw: Json
    measured: Figures
    predicted: Figures
    # The greatest utilisation that was predicted.
    busiest: float

    @property
    def is_stable(self) -> bool:
        return self.measured.mean + self.predicted.mean < math.inf

    def error(self, figure: str = "mean") -> float:
        return float(getattr(self.predicted, figure) / getattr(self.measured, figure) - 1)


def load(case: cases.Case, raw: Json, folder: Path) -> dict[str, Run]:
    runs = {}
    for scheduler, run in raw["runs"].items():
        plan, measured, predicted = (
            simulate(raw["profile"], run["placement"], folder),
            Figures(),
            Figures(),
        )
        if not run["saturated"]:
            measured = Figures(run["mean_ms"], run["outside_windows_ms"], run["p95_ms"])
        if found := plan["latency_ms"]:
            predicted = Figures(
                found["mean"], found["mean"] - plan["breakdown_ms"]["windows"], found["p95"]
            )
        queues = (
            use
            for use in plan["utilisation"]
            if use["resource"] not in ("max_operators", "memory_mb")
        )
        busiest = max(use["utilisation"] or 0 for use in queues)
        runs[scheduler] = Run(case, scheduler, run, measured, predicted, busiest)
    return runs


def ms(value: float) -> str:
    return f"{value:.1f}" if value < math.inf else "sat."


def spread(values: list[float]) -> str:
    sizes = [abs(value) for value in values]
    return f"{statistics.median(sizes):.1%} at the median and {max(sizes):.1%} at worst, of {len(sizes)}"


def contest(results: list[dict[str, Run]]) -> list[str]:
    lines = []
    for rival in SCHEDULERS[1:]:
        pairs = [(runs["edgedag"], runs[rival]) for runs in results]
        ties = [ours for ours, theirs in pairs if ours.raw["placement"] == theirs.raw["placement"]]
        lost = [
            ours.case.name
            for ours, theirs in pairs
            if ours not in ties and ours.measured.mean >= theirs.measured.mean
        ]
        wins = len(pairs) - len(ties) - len(lost)
        lines.append(
            f"Against {rival}: {wins} won, {len(ties)} the same plan, lost: {', '.join(lost) or 'none'}"
        )
    pairs = [(runs["edgedag"], runs["default"]) for runs in results if runs["default"].is_stable]
    delivered = [
        (theirs.measured.mean - ours.measured.mean) / gain
        for ours, theirs in pairs
        if (gain := theirs.predicted.mean - ours.predicted.mean) > 0
    ]
    lines.append(
        f"Of the predicted gain, {statistics.median(delivered):.0%} is delivered at the median"
    )
    ratios = [
        ours.measured.outside_windows / theirs.measured.outside_windows
        for ours, theirs in pairs
        if ours.case.shares_nodes
    ]
    if ratios:
        lines.append(
            f"On shared nodes, outside windows, {statistics.median(ratios):.2f} of the default's latency at the median, {max(ratios):.2f} at worst"
        )
    return lines


def accuracy(runs: list[Run]) -> list[str]:
    stable = [run for run in runs if run.is_stable]
    saturated = [run for run in runs if run.predicted.mean == run.measured.mean == math.inf]
    lines = [
        f"Error of the mean: {spread([run.error() for run in stable])}",
        f"Error of the p95: {spread([run.error('p95') for run in stable])}",
        f"Bias of the mean: {statistics.median(run.error() for run in stable):+.1%}",
        f"Predicted to saturate, and did: {len(saturated)}",
    ]
    lines += [
        f"Missed: {run.case.name} under {run.scheduler}, predicted {ms(run.predicted.mean)},"
        f" measured {ms(run.measured.mean)}, busiest resource {run.busiest:.0%}"
        for run in runs
        if run not in saturated and not (run.is_stable and abs(run.error()) <= 0.25)
    ]
    quiet = [run.error() for run in stable if run.raw["host_low_priority_load"] < 0.05]
    if 0 < len(quiet) < len(stable):
        lines.append(f"Error of the mean with nothing else on the host: {spread(quiet)}")
    loads = [run.raw["host_load"] for run in runs]
    return [
        *lines,
        f"Host load: {statistics.median(loads):.0%} at the median, {max(loads):.0%} at most",
    ]


def recovery(raws: list[Json]) -> list[str]:
    errors: dict[str, list[float]] = {"rates": [], "sizes": [], "work": [], "shares": []}
    for raw in raws:
        true, found = by_name(raw["problem"]), by_name(raw["profile"])
        for name, part in true.items():
            if "from" in part and not part.get("control"):
                sender = true[part["from"]]
                errors["sizes"].append(
                    found[name].get("message_bytes", 0) / sender["message_bytes"] - 1
                )
                peers = [
                    stream.get("weight", 1)
                    for stream in raw["problem"]["streams"]
                    if stream["from"] == part["from"]
                ]
                if len(peers) > 1:
                    errors["shares"].append(
                        found[name].get("weight", 1) * sum(peers) / part["weight"] - 1
                    )
            for kind, key in ("rates", "rate_per_s"), ("work", "instructions_m"):
                if key in part:
                    errors[kind].append(found[name].get(key, 0) / part[key] - 1)
    return [
        f"Error of profiled {kind}: {spread(values)}" for kind, values in errors.items() if values
    ]


def given_the_cloud(raws: list[tuple[cases.Case, Json]]) -> list[str]:
    """EdgeDAG is denied the cloud, as in the thesis. This says what it would do with it."""
    same = [
        case.name
        for case, raw in raws
        if place(raw["profile"])["placement"] == raw["runs"]["cloud"]["placement"]
    ]
    return [
        f"Allowed the cloud, EdgeDAG chooses the cloud-only plan for: {', '.join(same) or 'none'}"
    ]


def plot(runs: list[Run], file: Path) -> None:
    plt.rcParams["svg.fonttype"] = "none"
    figure, axes = plt.subplots(figsize=(6, 5), layout="constrained")
    for scheduler, marker in zip(SCHEDULERS, "os^Dx", strict=True):
        own = [run for run in runs if run.scheduler == scheduler and run.is_stable]
        axes.scatter(
            [run.measured.mean for run in own],
            [run.predicted.mean for run in own],
            24,
            marker=marker,
            label=scheduler,
        )
    ends = axes.get_xlim()[1] / 100, axes.get_xlim()[1]
    axes.fill_between(
        ends,
        [0.75 * end for end in ends],
        [1.25 * end for end in ends],
        color="0.92",
        zorder=0,
        label="within 25%",
    )
    axes.set(
        xscale="log",
        yscale="log",
        xlabel="Measured mean on Storm (ms)",
        ylabel="Predicted mean (ms)",
    )
    axes.legend()
    figure.savefig(file, metadata={"Date": None})


def write(folder: Path) -> str:
    files = [(case, folder / f"{case.name}.json") for case in cases.real()]
    raws = [
        (case, raw)
        for case, file in files
        if file.exists() and len((raw := read(file))["runs"]) == len(SCHEDULERS)
    ]
    results = [load(case, raw, folder) for case, raw in raws]
    rows = [
        [
            runs["edgedag"].case.name,
            *(
                f"{ms(runs[name].measured.mean)} ({ms(runs[name].predicted.mean)})"
                for name in SCHEDULERS
            ),
        ]
        for runs in results
    ]
    text = "Mean latency in ms: measured (predicted).\n\n" + table(["Case", *SCHEDULERS], rows)
    if held_out := [runs for runs in results if not runs["edgedag"].case.calibrates]:
        distinct = [run for runs in held_out for run in runs.values() if "same_as" not in run.raw]
        drawn = [raw for case, raw in raws if not case.calibrates and not case.cloud_is_shared]
        text += "".join(
            f"\n- {line}."
            for line in contest(held_out)
            + given_the_cloud(raws)
            + accuracy(distinct)
            + recovery(drawn)
        )
        plot(distinct, folder / "predictions.svg")
    (folder / "summary.md").write_text(text + "\n")
    return text
