"""Seeded random files, read by us and by the formats' own parsers: Graphviz's and Flux's."""

import json
import random
import re
from collections import Counter

import pytest
import yaml
from running import ROOT, edgedag, run

NAMES = [
    "a",
    "b",
    "c",
    "_d1",
    "7",
    "-.5",
    '"a"',
    '"two words"',
    '"say \\"hi\\""',
    '"a" + "b"',
    "é",
    "<b>",
    '"node"',
    '"lo\\\nng"',
]
NODE_KEYS, EDGE_KEYS = ["instructions_m", "memory_mb"], ["message_bytes", "weight"]


class Dot:
    """Writes a graph that uses all of the grammar."""

    def __init__(self, seed):
        self.rng = random.Random(seed)

    def attributes(self, keys, extra):
        pick = self.rng.choice
        pairs = [f"{key}={pick(['1', '2', '3', chr(34) + '4' + chr(34)])}" for key in keys] + extra
        chosen = self.rng.sample(pairs, self.rng.randint(0, 2))
        return f"[{pick([', ', '; ', ' ', '][']).join(chosen)}]"

    def of_edge(self):
        return self.attributes(EDGE_KEYS, ["style=invis", "style=solid", "color=red"])

    def of_node(self):
        return self.attributes(NODE_KEYS, ["shape=box", "label=<<i>x</i>>"])

    def subgraph(self, depth):
        opening = self.rng.choice(
            ["", "subgraph ", "subgraph s ", "SubGraph s ", "subgraph cluster_t "]
        )
        return opening + self.body(depth + 1)

    def end(self, depth):
        if depth < 2 and self.rng.random() < 0.2:
            return self.subgraph(depth)
        return self.rng.choice(NAMES) + self.rng.choice(["", "", "", ":n", ":p:e"])

    def statement(self, depth):
        kinds = [
            lambda: f"{self.rng.choice(['node', 'NODE'])} {self.of_node()}",
            lambda: f"edge {self.of_edge()}",
            lambda: f"{self.rng.choice(NAMES)} {self.of_node()}",
            lambda: self.rng.choice(["rankdir=LR", "graph [label=x]", "a, b", "c -> a, b"]),
            lambda: self.subgraph(depth) if depth < 2 else "a",
        ]
        if self.rng.random() < 0.6:
            return self.rng.choice(kinds)()
        first, rest = (
            self.end(depth),
            [self.rng.choice(NAMES) for _ in range(self.rng.randint(1, 2))],
        )
        ends = [first, *rest] if self.rng.random() < 0.5 else [*rest, first]
        return f"{' -> '.join(ends)} {self.of_edge()}"

    def body(self, depth):
        gaps = [";", "\n", " /* a -> b */ ", " // c -> d\n", "\n# e\n"]
        count = self.rng.randint(1, 3 if depth else 12)
        return (
            "{" + "".join(self.statement(depth) + self.rng.choice(gaps) for _ in range(count)) + "}"
        )

    def graph(self):
        return f"{self.rng.choice(['', '', 'strict '])}digraph {{ a; {self.body(0)[1:]}"


def figures(record, keys):
    return tuple(float(record.get(key) or 0) for key in keys)


def test_dot_files_are_read_as_graphviz_reads_them(tmp_path):
    for seed in range(150):
        file = tmp_path / "graph.dot"
        file.write_text(Dot(seed).graph())
        theirs = json.loads(run("dot", "-Tdot_json", file).stdout)
        nodes = {one["_gvid"]: one for one in theirs["objects"][theirs["_subgraph_cnt"] :]}
        visible = [edge for edge in theirs.get("edges", []) if edge.get("style") != "invis"]
        ours = json.loads(edgedag("convert", file, "--to", "json"))
        assert {one["name"]: figures(one, NODE_KEYS) for one in ours["operators"]} == {
            one["name"]: figures(one, NODE_KEYS) for one in nodes.values()
        }, file.read_text()
        assert Counter(
            (one["from"], one["to"], figures(one, EDGE_KEYS)) for one in ours.get("streams", [])
        ) == Counter(
            (nodes[one["tail"]]["name"], nodes[one["head"]]["name"], figures(one, EDGE_KEYS))
            for one in visible
        ), file.read_text()


GROUPINGS = ["ALL", "FIELDS", "GLOBAL", "LOCAL_OR_SHUFFLE"]
PROPERTIES = "# A comment\nthree = 3\nfive:\\\n  5\nlast\\ bolt b4\n"


def flux_files(seed, folder):
    """A topology whose components and streams are spread over a file and its includes."""
    rng = random.Random(seed)
    files = [{"spouts": [], "bolts": [], "streams": []} for _ in range(rng.randint(1, 3))]
    for kind, name in [("spouts", "s"), *(("bolts", f"b{nth}") for nth in range(5))]:
        for file in rng.sample(files, rng.randint(1, len(files))):
            parallelism = rng.choice(
                [
                    {},
                    *(
                        {"parallelism": count}
                        for count in (2, 4, "${three}", "${five}", "${ENV-SIX}")
                    ),
                ]
            )
            file[kind].append({"id": name, "className": "x.${unknown}", **parallelism})
    senders = ["s"]
    for name in "b0", "b1", "b2", "b3", "${last bolt}":
        for sender in rng.sample(senders, min(len(senders), rng.randint(1, 2))):
            stream = {"from": sender, "to": name, "grouping": {"type": rng.choice(GROUPINGS)}}
            rng.choice(files)["streams"].append(stream)
        senders.append(name)
    paths = [folder / f"{seed}-{nth}.yaml" for nth in range(len(files))]
    includes = [
        {"resource": False, "file": str(path), "override": rng.random() < 0.5} for path in paths[1:]
    ]
    files[0] |= {"name": "main", "includes": includes}
    for path, file in zip(paths, files, strict=True):
        path.write_text(yaml.safe_dump(file, default_flow_style=False))
    return paths[0]


@pytest.fixture
def flux_classes():
    """Storm's own jars come from the build of the Java bindings."""
    (version,) = re.findall("<storm.version>(.*)<", (ROOT / "java-bindings/pom.xml").read_text())
    folder = ROOT / "target/flux"
    if not (folder / f"flux-core-{version}.jar").exists():
        copy = "org.apache.maven.plugins:maven-dependency-plugin:2.8:copy"
        run(
            "mvn",
            "-B",
            "-q",
            copy,
            f"-Dartifact=org.apache.storm:flux-core:{version}",
            f"-DoutputDirectory={folder}",
        )
    return f"{folder}/flux-core-{version}.jar:{ROOT}/java-bindings/testbed/target/storm-lib/*"


def test_flux_files_are_read_as_flux_reads_them(tmp_path, monkeypatch, flux_classes):
    monkeypatch.setenv("SIX", "6")
    properties = tmp_path / "site.properties"
    properties.write_text(PROPERTIES)
    files = [flux_files(seed, tmp_path) for seed in range(60)]
    run(
        "javac",
        "-Xlint:all,-path",
        "-Werror",
        "-proc:none",
        "-cp",
        flux_classes,
        "-d",
        tmp_path,
        ROOT / "cli/tests/FluxGraphs.java",
    )
    printed = run(
        "java", "-cp", f"{tmp_path}:{flux_classes}", "FluxGraphs", properties, *files
    ).stdout
    lines = [line.split("\t") for line in printed.splitlines()]
    for file in files:
        ours = json.loads(
            edgedag("convert", file, "--properties", properties, "--environment", "--to", "json")
        )
        components = [[one["name"], str(one.get("replicas", 1))] for one in ours["operators"]]
        streams = [[one["from"], one["to"], one["grouping"]] for one in ours["streams"]]
        assert sorted(components + streams) == sorted(
            line[2:] for line in lines if line[:2] == ["graph", str(file)]
        )
