"""What the command writes, as the real readers see it: Graphviz, and XML, CSV, YAML and schema checkers."""

import csv
import io
import json
import subprocess
from xml.etree import ElementTree

import jsonschema
import pytest
import yaml
from running import NAMES, ROOT, edgedag, run

KUBERNETES = ROOT / "examples/kubernetes"


def texts(svg, tag):
    return [
        element.text or ""
        for element in ElementTree.fromstring(svg).iter(f"{{http://www.w3.org/2000/svg}}{tag}")
    ]


def test_names_stay_text_in_svg_and_dot(awkward):
    assert {f"node {name}" for name in NAMES} <= set(
        texts(edgedag("report", awkward, "--to", "svg"), "title")
    )
    dot = edgedag("convert", awkward, "--to", "dot")
    drawn = subprocess.run(["dot", "-Tsvg"], input=dot, capture_output=True, text=True, check=True)
    assert sorted(texts(drawn.stdout, "text")) == sorted(NAMES)


def test_kubernetes_patches_hold_the_plan(awkward):
    placement = json.loads(edgedag("place", ROOT / "golden/demands-v1.yaml", "--json"))["placement"]
    for patch in yaml.safe_load_all(
        edgedag("place", ROOT / "golden/demands-v1.yaml", "--to", "kubernetes")
    ):
        affinity = patch["spec"]["template"]["spec"]["affinity"]["nodeAffinity"]
        (term,) = affinity["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]
        nodes = placement.pop(patch["metadata"]["name"])
        assert (patch["spec"]["replicas"], term["matchExpressions"][0]["values"]) == (
            len(nodes),
            sorted(set(nodes)),
        )
    assert placement == {}
    edgedag("place", awkward, "--to", "kubernetes", status=2)


def test_the_schemas_take_our_files_and_refuse_slips(tmp_path):
    problem, plan = (json.loads(edgedag("schema", kind)) for kind in ("problem", "plan"))
    stored_plans = list(ROOT.glob("golden/*-plan-*.yaml"))
    for file in stored_plans:
        jsonschema.validate(yaml.safe_load(file.read_text()), plan)
    for file in [
        *(file for file in ROOT.glob("golden/*.yaml") if file not in stored_plans),
        *(file for file in ROOT.glob("examples/*/*.yaml") if file != KUBERNETES / "app.yaml"),
        ROOT / "cli/src/starter.yaml",
    ]:
        jsonschema.validate(yaml.safe_load(file.read_text()), problem)
        # One application of that fleet does not fit.
        status = 3 if file.name == "fleet-v1.yaml" else 0
        edgedag("place", file, "-o", tmp_path / "plan.json", status=status)
        jsonschema.validate(json.loads((tmp_path / "plan.json").read_text()), plan)
        jsonschema.validate(
            json.loads(
                edgedag("place", file, "--from", tmp_path / "plan.json", "--json", status=status)
            ),
            plan,
        )
    jsonschema.validate({"placement": {"a": ["b"]}}, plan)
    jsonschema.validate({"operators": [{"name": "a", "replicas": {"max": 2}}]}, problem)
    for slip in {"name": "a", "replica": 2}, {"name": "a", "routing": "all"}, {"in": 2}:
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate({"operators": [slip]}, problem)


def rows(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def test_the_tables_hold_the_placement_and_the_loads(tmp_path):
    problem, stored = KUBERNETES / "problem.yaml", tmp_path / "plan.json"
    edgedag("place", problem, "-o", stored)
    plan = json.loads(stored.read_text())
    edgedag("convert", problem, stored, "-o", tmp_path / "plan.csv")
    replicas = rows((tmp_path / "plan.csv").read_text())
    assert [(row["operator"], row["node"]) for row in replicas] == [
        (operator, node) for operator, nodes in plan["placement"].items() for node in nodes
    ]
    (detect,) = (row for row in replicas if row["operator"] == "detect")
    assert float(detect["busy"]) == pytest.approx(60 * 20 / 3000)
    loads = rows(edgedag("simulate", problem, stored, "--to", "loads"))
    assert len(loads) == len(plan["utilisation"])
    assert [loads[0][key] for key in ("node", "resource", "utilisation")] == [
        "gpu",
        "nvidia.com/gpu",
        "1",
    ]
    assert (
        "needs the problem too" in run("edgedag", "convert", stored, "--to", "csv", status=2).stderr
    )
    edgedag("convert", problem, stored, "--to", "loads", "-o", stored, status=2)


def test_names_stay_text_in_the_tables(awkward):
    risky, safe = ["=1+1", "@a", "007", "1e5", "TRUE", "mar1", "-x", "'"], ["march", "mark1", 'é,"']
    text = awkward.read_text()
    for name in risky + safe:
        awkward.write_text(text.replace('"=1+1"', json.dumps(name)))
        expected = f"'{name}" if name in risky else name
        for form in "csv", "loads":
            table = edgedag("place", awkward, "--to", form)
            assert table[0] == "\ufeff"
            assert all(
                expected in {row[key] for row in rows(table)} for key in ("operator", "node")
            )


def test_the_patches_warn_where_they_are_not_exact(tmp_path):
    for nodes, is_exact in (["a", "a"], True), (["a", "b"], False):
        (tmp_path / "plan.json").write_text(json.dumps({"placement": {"work": nodes}}))
        warning = run("edgedag", "convert", tmp_path / "plan.json", "--to", "kubernetes").stderr
        assert ('not exact: Kubernetes may share the replicas of "work"' in warning) != is_exact


def export(tmp_path, text, status=0):
    (tmp_path / "app.yaml").write_text(text)
    flags = "--manifests", tmp_path / "app.yaml", "-o", "-"
    return run("edgedag", "place", KUBERNETES / "problem.yaml", *flags, status=status)


def test_an_export_keeps_each_value_of_the_manifests_as_its_type(tmp_path):
    data = """
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {a: "yes", b: '010', c: "1e3", "on": "", d: "a: b\\n# c\\u0085", e: !!str 5, f: 1.0.2, g: 500m}
other: [0644, yes, Off, 0x1f, -3, 1.5, ~, [], {}, [[1], {a: [b]}]]
script: |-
  12
"""
    text = export(tmp_path, (KUBERNETES / "app.yaml").read_text() + "---" + data).stdout
    *_, written = yaml.safe_load_all(text)
    assert written["metadata"].pop("labels") == {"edgedag/release": "decode"}
    assert written == yaml.safe_load(data)


@pytest.mark.parametrize(
    ("old", "new", "status", "message"),
    [
        (
            "  name: detect\nspec:\n  selector:\n",
            "  name: other\nspec:\n  selector:\n",
            2,
            'no Deployment for "detect"',
        ),
        (
            "kind: Deployment",
            "kind: StatefulSet",
            2,
            "app.yaml:2:1: the StatefulSet decode stands for an operator",
        ),
        (
            "      containers:",
            "      containers: 3\n      others:",
            2,
            "decode has no `containers`",
        ),
        ("      labels: {app: decode}", "      labels: [app]", 2, "has `labels` that is no map"),
        ("example/decode:1.0", "{{ .Values.image }}", 2, "template"),
        (
            "decode:1.0",
            "decode:1.0\n          resources: {limits: {a.b/c: 1}}",
            0,
            "needs a.b/c, which",
        ),
        (
            "decode:1.0",
            "decode:1.0\n          resources: {requests: {cpu: 2}}",
            0,
            "over twice the cpu",
        ),
        ("kind: Service\n", "", 2, "needs `apiVersion`, `kind` and `metadata.name`"),
        ("kind: Service\n", "kind: Other\n", 0, "decode has no Service in the manifests"),
        (
            "      containers:",
            "      nodeSelector: {a: b}\n      containers:",
            0,
            "keeps its own `nodeSelector`",
        ),
        (
            "decode:1.0",
            "decode:1.0\n          resources: {limits: {memory: 200Mi}}",
            0,
            "limit on memory below",
        ),
    ],
)
def test_what_keeps_an_export_from_being_exact_is_named(tmp_path, old, new, status, message):
    text = (KUBERNETES / "app.yaml").read_text().replace(old, new, 1)
    assert message in export(tmp_path, text, status).stderr


def test_an_export_of_a_plan_that_breaks_a_limit_says_so(tmp_path):
    placement = {
        "camera": ["small"],
        "decode": 6 * ["big"],
        "detect": ["gpu"],
        "store": 2 * ["big"],
    }
    (tmp_path / "plan.json").write_text(json.dumps({"placement": placement}))
    files = (
        KUBERNETES / "problem.yaml",
        tmp_path / "plan.json",
        "--manifests",
        KUBERNETES / "app.yaml",
    )
    assert "it must be apart" in run("edgedag", "convert", *files, "-o", "-").stderr


def test_an_export_is_no_input_and_replaces_none(tmp_path):
    text = export(tmp_path, (KUBERNETES / "app.yaml").read_text()).stdout
    assert "earlier export" in export(tmp_path, text, 2).stderr
    flags = "--manifests", tmp_path / "app.yaml", "-o", tmp_path / "app.yaml"
    assert (
        "would replace"
        in run("edgedag", "place", KUBERNETES / "problem.yaml", *flags, status=2).stderr
    )
