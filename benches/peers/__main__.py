"""Gives the engine and its peers the same problems, rechecks every plan, and compares them.

FOLDER holds problems as FAMILY/NAME.json, and may hold `best-known.csv`. Without that, the best
known is what the engine's `exact` reaches in two seconds. Results are kept, so a run resumes.

`auto` is the engine, restarted with twice the moves until it reaches the target. `timed` is one
search that is told its time, as under `--time-limit`.
"""

import argparse
import csv
import json
import re
import subprocess
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from . import others, report
from .contest import BUILT
from .model import Json, Model

SOLVERS = ["auto", "timed", "exact", "cp-sat", "timefold", "mealpy-gwo", "gwo", "scipy", "tabu"]


def engine(file: Path, job: str, seed: int = 1, seconds: float = 0, target_ms: float = 0) -> Json:
    command = [BUILT / "trace", file, job, seed, seconds, target_ms]
    result: Json = json.loads(subprocess.check_output(list(map(str, command))))
    return result


def generate(folder: Path) -> Path:
    recipes = {f"thesis/dag{graph}": f"--graph {graph}" for graph in range(1, 7)} | {
        f"fog/{size}": f"--preset fog --operators {size} --nodes {size * 3 // 5}"
        for size in (20, 50, 100)
    }
    for name, flags in recipes.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(
            [BUILT / "edgedag", "generate", *flags.split(), "-o", f"{folder / name}.json"],
            check=True,
        )
    return folder


def attempt(
    model: Model, solver: str, seconds: float, target_ms: float, proves: bool, seeds: range
) -> list[Json]:
    match solver:
        case "auto" | "timed":
            return [engine(model.file, solver, seed, seconds, target_ms) for seed in seeds]
        case "tabu":
            return [others.tabu(model, seed, seconds, target_ms) for seed in seeds]
        case "exact" | "gwo":
            return [engine(model.file, solver, 1, seconds, target_ms if solver == "gwo" else 0)]
        case "cp-sat":
            from . import cp_sat

            # One worker with the linear relaxation proves soonest. Elsewhere the portfolio is better.
            return [cp_sat.solve(model, seconds, 0 if proves else target_ms, 1 if proves else 8)]
    peer = {"timefold": others.timefold, "mealpy-gwo": others.mealpy_gwo, "scipy": others.scipy_qap}
    return [peer[solver](model, seconds, target_ms)]


def contend(name: str, solver: str, known_ms: float, args: argparse.Namespace) -> list[Json]:
    """Nothing, if this contestant does not enter for this problem."""
    kept = args.output / f"{name}.{solver}.json"
    if kept.exists():
        return list(json.loads(kept.read_text()))
    if solver not in args.solvers:
        return []
    model, proves = Model(args.folder / f"{name}.json"), report.family(name) == "thesis"
    entry = {
        "exact": lambda _: proves,
        "scipy": others.is_quadratic_assignment,
        "tabu": others.suits_tabu,
    }
    if solver in entry and not entry[solver](model):
        return []
    target_ms = known_ms * (1 + args.until / 100)
    runs = attempt(model, solver, args.seconds, target_ms, proves, range(1, args.seeds + 1))
    for run in (run for run in runs if run["trace"]):
        at, claimed = run["placement"], run["trace"][-1][1]
        if model.overload(at) or abs(model.cost(at) - claimed) > 1e-5 * claimed:
            raise SystemExit(f"{solver}'s plan for {name} fails the recheck: {at}")
    kept.parent.mkdir(parents=True, exist_ok=True)
    kept.with_suffix(".part").write_text(json.dumps(runs))
    kept.with_suffix(".part").replace(kept)
    print(f"{name} {solver}: {runs[0]['trace'][-1:]} of {known_ms}")
    return runs


def simulators(file: Path) -> str:
    from . import simpy_queued

    ours = engine(file, "simulate")
    speed, mean_ms = simpy_queued.simulate(Model(file), ours["placement"])
    if abs(mean_ms / ours["mean_ms"] - 1) > 0.05:
        raise SystemExit(f"SimPy's mean of {mean_ms} ms is not the engine's {ours['mean_ms']}")
    return (
        f"Simulating {file.stem}: {ours['events_per_s']:,.0f} events a second against SimPy's {speed:,.0f},"
        f" {ours['events_per_s'] / speed:.0f} times as many; means of {ours['mean_ms']:.1f} and {mean_ms:.1f} ms."
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="benches/compare", description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", metavar="FOLDER", help="default: generated")
    parser.add_argument("--only", default="", help="problems whose name matches this expression")
    parser.add_argument("--solvers", nargs="+", choices=SOLVERS, default=SOLVERS)
    parser.add_argument("--seconds", type=float, default=30, help="of CPU time for each run")
    parser.add_argument("--until", type=float, default=1, help="the gap in percent that ends a run")
    parser.add_argument("--seeds", type=int, default=10, help="runs of auto, timed and tabu")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--output", type=Path, default=BUILT.parent / "comparison")
    args = parser.parse_args()
    args.folder = args.folder or generate(args.output / "problems")
    names = sorted(f"{file.parent.name}/{file.stem}" for file in args.folder.glob("*/*.json"))
    files = {name: args.folder / f"{name}.json" for name in names if re.search(args.only, name)}
    if not files:
        raise SystemExit(f"{args.folder} has no such FAMILY/NAME.json")
    listed = args.folder / "best-known.csv"
    rows = csv.DictReader(listed.read_text().splitlines() if listed.exists() else [])
    known = {row["problem"]: float(row["best_known_ms"]) for row in rows}
    known |= {
        name: engine(file, "exact", 1, 2)["trace"][-1][1]
        for name, file in files.items()
        if name not in known
    }
    with ProcessPoolExecutor(args.jobs) as pool:
        jobs = {
            (name, solver): pool.submit(contend, name, solver, known[name], args)
            for name in files
            for solver in SOLVERS
        }
    results = {
        name: {solver: runs for solver in SOLVERS if (runs := jobs[name, solver].result())}
        for name in files
    }
    sizes = {name: len(json.loads(file.read_text())["operators"]) for name, file in files.items()}
    lines = [
        *report.speed_table(results, known, args.seconds),
        "",
        *report.gap_table(results, known),
        "",
        *report.proof_table(results, sizes, args.seconds),
        "",
    ]
    lines += [
        simulators(files[name])
        for name in files
        if report.family(name) == "thesis" and name == max(files)
    ]
    report.plot(results, known, args.seconds, args.until, args.output / "gaps.svg")
    (args.output / "comparison.md").write_text("\n".join(lines) + "\n")
    print("\n".join(lines))


if __name__ == "__main__":
    main()
