"""Real Storm on one Linux machine, with each node in a network namespace of its own."""

import argparse
import subprocess
import sys
from pathlib import Path

from . import cases, changes, checks, grid, latency, overhead, sandbox, shaping, survival
from .autopilot import changes as story
from .autopilot import outside, short, unhurried
from .autopilot.verdicts import Verdicts
from .cluster import PROFILING, Cluster
from .common import ROOT, Failure, as_json, read, write
from .experiment import SCHEDULERS, Trial
from .foreign import jars, standby, suite
from .foreign.catalogue import TOPOLOGIES
from .network import Network, unshaped

HOME = ROOT / "target/testbed"


def up(args: argparse.Namespace) -> None:
    """Run a problem as a synthetic topology, placed by EdgeDAG and profiled, until Ctrl-C."""
    sandbox.enter()
    cluster = Cluster(args.problem, args.folder.resolve())
    for left_out in unshaped(cluster.problem):
        print(f"warning: not shaped: {left_out}", file=sys.stderr)
    for component, hosts in cluster.submit("app", PROFILING).items():
        print(f"{component}: {', '.join(hosts)}")
    print(f"{cluster.status('app')}\nLogs are under {cluster.home}/logs.")
    latency.await_flow(cluster, "app")
    for _ in range(0, args.seconds, 5):
        figures = latency.measure(cluster, "app", 5)
        print(", ".join(f"{key} {value}" for key, value in figures.items()))


def links(args: argparse.Namespace) -> None:
    """Check the shaping of a problem's access links with ping and iperf3."""
    sandbox.enter()
    problem = as_json(args.problem, HOME / "links/problem.json")
    shaping.check(Network(problem, HOME / "links"), problem["nodes"])


def check(_: argparse.Namespace) -> None:
    """Profile, place and redeploy once, and then break things."""
    sandbox.enter()
    checks.run_all(HOME / "check")


def accuracy(_: argparse.Namespace) -> None:
    """Check the figures of a profile that hold only on a quiet machine. It takes a minute."""
    sandbox.enter()
    checks.accuracy(HOME / "accuracy")


def foreign(args: argparse.Namespace) -> None:
    """Compare other people's topologies under Storm's scheduler and ours. It takes 45 minutes."""
    parts = args.only or suite.PARTS
    if any(TOPOLOGIES[name].jar != "starter" for name in parts if name in TOPOLOGIES):
        jars.fetch()
    sandbox.enter()
    suite.run_all(args.folder.resolve(), parts, args.latency)


def replicas(_: argparse.Namespace) -> None:
    """Rebalance an overloaded topology to the counts that EdgeDAG picks. It takes 3 minutes."""
    sandbox.enter()
    changes.replicas(HOME / "replicas")


def adapt(_: argparse.Namespace) -> None:
    """Cut a link to a fifth under a topology, with adaptation on. It takes 9 minutes."""
    sandbox.enter()
    changes.adaptation(HOME / "adapt")


def survive(args: argparse.Namespace) -> None:
    """Kill a node under a topology that has standbys. It takes 3 minutes, or 5 with --stock."""
    sandbox.enter()
    (standby.run if args.stock else survival.run)(HOME / "survive")


def autopilot(args: argparse.Namespace) -> None:
    """Check the autopilot on a stock cluster. It takes 40 minutes, or 3 with --only short."""
    if args.only is None:
        # Each part needs a cluster, and so namespaces, of its own.
        jars.fetch()
        parts = [sandbox.command("autopilot", "--only", part) for part in ("outside", "changes")]
        if sum(subprocess.run(part, check=False).returncode != 0 for part in parts):
            raise Failure("the autopilot falls short: see above")
        return
    if args.only not in ("short", "changes"):
        jars.fetch()
    sandbox.enter()
    home, verdicts = HOME / "autopilot" / args.only, Verdicts()
    if args.only == "short":
        short.run(home)
    elif args.only == "changes":
        story.run(home, verdicts, args.quiet_seconds)
    elif args.only == "unhurried":
        unhurried.run(home, verdicts, args.quiet_seconds)
    else:
        outside.run(home, list(outside.CASES) if args.only == "outside" else [args.only], verdicts)
    verdicts.conclude()


def experiment(args: argparse.Namespace) -> None:
    """Compare the schedulers on real Storm. It takes an hour, and resumes where it was stopped."""
    from . import summary  # Only this command needs matplotlib.

    def is_done(case: cases.Case) -> bool:
        results = args.folder / f"{case.name}.json"
        return results.exists() and len(read(results)["runs"]) == len(SCHEDULERS)

    due = [case for case in cases.real() if args.only in case.name and not is_done(case)]
    if due:
        first = write(HOME / "first.json", due[0].without_cloud(due[0].problem))
        if subprocess.run(sandbox.command("links", first), check=False).returncode:
            raise Failure("the links cannot be trusted")
    for case in due:
        subprocess.run(sandbox.command("trial", case.name, "--folder", args.folder), check=False)
    if args.folder.exists():
        print(summary.write(args.folder))
    if failed := [case.name for case in due if not is_done(case)]:
        raise Failure(f"{', '.join(failed)} failed; run this again to resume")


def trial(args: argparse.Namespace) -> None:
    """Run one case of the experiment."""
    sandbox.enter()
    case = next((case for case in cases.real() if case.name == args.name), None)
    if not case:
        raise Failure(f"there is no case {args.name!r}")
    Trial(case, args.folder / f"{case.name}.json", HOME / "trial").complete()


def simulated(args: argparse.Namespace) -> None:
    """Run the thesis's whole grid in the simulator."""
    grid.run(args.folder)


def cost(_: argparse.Namespace) -> None:
    """Measure what the autopilot costs in throughput."""
    sandbox.enter()
    overhead.measure(HOME / "overhead")


def main() -> None:
    parser = argparse.ArgumentParser(prog="testbed/run", description=__doc__)
    commands = parser.add_subparsers(required=True)
    made = {}
    measurements = accuracy, foreign, replicas, adapt, survive, experiment, trial, simulated, cost
    for command in up, links, check, autopilot, *measurements:
        made[command] = commands.add_parser(command.__name__, help=command.__doc__)
        made[command].set_defaults(command=command)
    for command in up, links:
        made[command].add_argument("problem", type=Path)
    for command in experiment, trial, simulated:
        made[command].add_argument("--folder", type=Path, default=HOME / "results")
    made[up].add_argument("--seconds", type=int, default=10**9, help="end by itself")
    made[up].add_argument("--folder", type=Path, default=HOME / "up", help="for files and logs")
    made[foreign].add_argument(
        "--only",
        nargs="+",
        action="extend",
        choices=suite.PARTS,
        metavar="NAME",
        help=f"some of: {', '.join(suite.PARTS)}",
    )
    made[foreign].add_argument(
        "--folder", type=Path, default=HOME / "foreign", help="for results and logs"
    )
    made[foreign].add_argument(
        "--latency", action="store_true", help="only the runs that predictions need"
    )
    parts = "short", "changes", "unhurried", "outside", *outside.CASES
    made[autopilot].add_argument("--only", choices=parts)
    made[autopilot].add_argument(
        "--quiet-seconds", type=float, default=story.QUIET_S, help="with changes or unhurried"
    )
    made[survive].add_argument(
        "--stock", action="store_true", help="someone else's topology, under Storm's own time-outs"
    )
    made[trial].add_argument("name")
    made[experiment].add_argument("--only", default="", help="cases whose name has this in it")
    args = parser.parse_args()
    try:
        args.command(args)
    except Failure as failure:
        print(f"error: {failure}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


main()
