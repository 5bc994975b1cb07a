"""Tables and a plot of the contest."""

import math
from pathlib import Path
from statistics import mean, median, median_high

import matplotlib.pyplot as plt

from .model import Json

# For each problem and contestant, its runs.
Results = dict[str, dict[str, list[Json]]]
# Costs that differ by less than this part are the same but for rounding.
SAME_COST = 1e-6


def family(problem: str) -> str:
    return problem.partition("/")[0]


def time_to(runs: list[Json], cost_ms: float) -> float:
    return float(
        median_high(
            next((at for at, cost in run["trace"] if cost <= cost_ms), math.inf) for run in runs
        )
    )


def row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def speed_table(results: Results, known: dict[str, float], limit: float) -> list[str]:
    lines = [
        row("Solver", "Problems", "Within 1%", "Median time", "EdgeDAG is sooner by"),
        row(*["---"] * 5),
    ]
    for solver in dict.fromkeys(
        name for runs in results.values() for name in runs if name != "exact"
    ):
        entered = [one for one in results if {solver, "auto"} <= results[one].keys()]
        groups = {
            name: [one for one in entered if family(one) == name] for name in map(family, entered)
        }
        for name, problems in (groups | ({"all": entered} if len(groups) > 1 else {})).items():
            theirs, ours = (
                [min(limit, time_to(results[one][who], 1.01 * known[one])) for one in problems]
                for who in (solver, "auto")
            )
            ratio = median(their / our for their, our in zip(theirs, ours, strict=True))
            capped = "over " if median_high(theirs) >= limit else ""
            reached = f"{sum(seconds < limit for seconds in theirs)} of {len(problems)}"
            lines.append(
                row(
                    solver,
                    name,
                    reached,
                    f"{capped}{1e3 * median(theirs):,.2f} ms",
                    "" if solver == "auto" else f"{capped}{ratio:,.1f}×",
                )
            )
    return lines


def gap_table(results: Results, known: dict[str, float]) -> list[str]:
    """Where the runs ended. That tells most when `--until` is near zero."""
    lines = [
        row("Solver", "Problems", "Runs at the best known", "Mean gap", "Worst gap"),
        row(*["---"] * 5),
    ]
    gaps: dict[tuple[str, str], list[float]] = {}
    for problem, solvers in results.items():
        for solver, runs in solvers.items():
            gaps.setdefault((solver, family(problem)), []).extend(
                run["trace"][-1][1] / known[problem] - 1 if run["trace"] else math.inf
                for run in runs
            )
    for names, own in gaps.items():
        reached = f"{sum(gap < SAME_COST for gap in own)} of {len(own)}"
        lines.append(row(*names, reached, f"{mean(own):.3%}", f"{max(own):.2%}"))
    return lines


def proof_table(results: Results, sizes: dict[str, int], limit: float) -> list[str]:
    lines = [
        row("Operators", "Problems", "Proven by `exact`", "By CP-SAT", "Median times", "Sooner by"),
        row(*["---"] * 6),
    ]
    contested = [one for one in results if {"exact", "cp-sat"} <= results[one].keys()]
    groups: dict[object, list[str]] = {
        size: [one for one in contested if sizes[one] == size]
        for size in sorted({sizes[one] for one in contested})
    }
    for size, problems in (groups | {"all": contested}).items() if contested else []:
        ours, theirs = (
            [
                run["seconds"] if (run := results[one][who][0])["proven"] else limit
                for one in problems
            ]
            for who in ("exact", "cp-sat")
        )
        proven = (sum(seconds < limit for seconds in times) for times in (ours, theirs))
        ratio = median(their / our for their, our in zip(theirs, ours, strict=True))
        lines.append(
            row(
                size,
                len(problems),
                *proven,
                f"{1e3 * median(ours):,.1f} and {1e3 * median(theirs):,.0f} ms",
                f"{ratio:,.0f}×",
            )
        )
    return lines


def plot(results: Results, known: dict[str, float], limit: float, floor: float, file: Path) -> None:
    plt.rcParams["svg.fonttype"] = "none"
    families = list(dict.fromkeys(map(family, results)))
    figure, panels = plt.subplots(
        1,
        len(families),
        figsize=(3.6 * len(families), 3.8),
        sharey=True,
        squeeze=False,
        layout="constrained",
    )
    times = [at for step in range(70) if (at := 10 ** (step / 10 - 5)) <= limit]
    solvers = list(
        dict.fromkeys(name for runs in results.values() for name in runs if name != "exact")
    )
    for name, panel in zip(families, panels[0], strict=True):
        for nth, solver in enumerate(solvers):
            runs = [
                (run, known[one])
                for one in results
                if family(one) == name
                for run in results[one].get(solver, [])
            ]

            def gap(run: Json, best: float, now: float) -> float:
                return float(
                    max(
                        floor,
                        min(
                            (100 * (cost / best - 1) for at, cost in run["trace"] if at <= now),
                            default=math.inf,
                        ),
                    )
                )

            if runs:
                gaps = [median_high(gap(run, best, now) for run, best in runs) for now in times]
                panel.plot(
                    times,
                    gaps,
                    color=f"C{nth}",
                    marker="osD^vx+*"[nth],
                    markevery=8,
                    markersize=4,
                    label=solver,
                )
        panel.set(
            ylim=(0.8 * floor, 1e3), title=name, xscale="log", yscale="log", xlabel="CPU seconds"
        )
    panels[0][0].set_ylabel("Median gap to the best known (%)")
    max(panels[0], key=lambda panel: len(panel.lines)).legend(fontsize="small", ncols=2)
    figure.savefig(file, metadata={"Date": None})
