"""All the comparisons and the reboot on one cluster, and their results."""

import time
from pathlib import Path

from ..cluster import Cluster
from ..common import Failure, Json, table, write
from . import prediction, reboot
from .catalogue import HERE, TOPOLOGIES
from .comparison import HEADER, PROFILED, STRETCHED, Comparison

REBOOT = "reboot"
PARTS = [*TOPOLOGIES, REBOOT]


def reboot_report(found: Json) -> str:
    rows = [[name, *(f"{rate:,.1f}" for rate in rates)] for name, rates in found["per_s"].items()]
    return (
        table(["At once", "Before the reboot, a second", "After it"], rows)
        + f"\nThe host was down for {found['down_s']} s."
        + f" All four flowed again {found['recovery_s']} s after its return.\n"
    )


def run_all(home: Path, parts: list[str], only_latency: bool) -> None:
    started = time.monotonic()
    cluster = Cluster(HERE / "cluster.yaml", home, stock_capacity=True)
    rows = []
    latencies: dict[str, dict[str, list[prediction.Prediction | None]]] = {}
    failures: list[str] = []
    results: Json = {"topologies": {}, "failures": failures}
    for topology in (TOPOLOGIES[name] for name in TOPOLOGIES if name in parts):
        comparison = Comparison(cluster, topology)
        comparison.complete(only_latency)
        rows.append(comparison.row())
        group = latencies.setdefault("Held out" if topology.held_out else "Latency", {})
        group[topology.name] = [comparison.predictions.get(side) for side in (PROFILED, STRETCHED)]
        failures += comparison.failures()
        results["topologies"][topology.name] = comparison.runs
        write(home / "results.json", results)
    report = [table(HEADER, rows)] if rows else []
    report += [prediction.report(title, found) for title, found in latencies.items()]
    # The reboot comes last, because it leaves its host on the blacklist.
    if REBOOT in parts and not only_latency:
        try:
            results[REBOOT] = reboot.survive(cluster)
            report.append(reboot_report(results[REBOOT]))
        except Failure as failure:
            failures.append(f"{REBOOT}: {failure}")
    results["seconds"] = round(time.monotonic() - started)
    kept = write(home / "results.json", results)
    print("", *report, f"It took {results['seconds']} s. The results are in {kept}.", sep="\n")
    if failures:
        raise Failure("\n  ".join(["these did not hold:", *failures]))
