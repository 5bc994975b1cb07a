"""All the comparisons and the reboot on one cluster, and their results."""

import time
from pathlib import Path

from ..cluster import Cluster
from ..common import Failure, Json, table, write
from . import reboot
from .catalogue import HERE, TOPOLOGIES
from .comparison import HEADER, Comparison

REBOOT = "reboot"
PARTS = [*TOPOLOGIES, REBOOT]


def reboot_report(found: Json) -> str:
    rows = [[name, *(f"{rate:,.1f}" for rate in rates)] for name, rates in found["per_s"].items()]
    return (
        table(["At once", "Before the reboot, a second", "After it"], rows)
        + f"\nThe host was down for {found['down_s']} s."
        + f" All four flowed again {found['recovery_s']} s after its return.\n"
    )


def run_all(home: Path, parts: list[str]) -> None:
    started = time.monotonic()
    cluster = Cluster(HERE / "cluster.yaml", home, stock_capacity=True)
    rows = []
    failures: list[str] = []
    results: Json = {"topologies": {}, "failures": failures}
    for topology in (TOPOLOGIES[name] for name in TOPOLOGIES if name in parts):
        comparison = Comparison(cluster, topology)
        comparison.complete()
        rows.append(comparison.row())
        failures += comparison.failures()
        results["topologies"][topology.name] = comparison.runs
        write(home / "results.json", results)
    report = [table(HEADER, rows)] if rows else []
    # The reboot comes last, because it leaves its host on the blacklist.
    if REBOOT in parts:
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
