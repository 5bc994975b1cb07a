"""Exports applied to a real Kubernetes control plane. With no kubelet, pods are bound but never start.

scripts/test-kubernetes runs this in namespaces of its own, with which all its processes end.
"""

import json
import socket
import subprocess
import time
from collections import Counter
from contextlib import ExitStack

import pytest
import yaml
from running import ROOT, edgedag, run

EXAMPLE = ROOT / "examples/kubernetes"
NODES = {
    "big": {"cpu": "8", "memory": "16000Mi"},
    "small": {"cpu": "2", "memory": "2000Mi"},
    "gpu": {"cpu": "4", "memory": "8000Mi", "nvidia.com/gpu": "1"},
}
FIRST = {
    "camera": ["small"],
    "decode": 5 * ["big"] + ["small"],
    "detect": ["gpu"],
    "store": ["big", "small"],
}
SECOND = FIRST | {"decode": 2 * ["big"] + 4 * ["gpu"], "store": ["gpu", "big"]}


def eventually(attempt, expected):
    """The limit only ends what would hang."""
    deadline = time.monotonic() + 300
    while (found := attempt()) != expected and time.monotonic() < deadline:
        time.sleep(0.3)
    assert found == expected


def kubectl(*args):
    return run("kubectl", *args).stdout


def items(*args):
    return json.loads(kubectl("get", *args, "-o", "json"))["items"]


@pytest.fixture
def control_plane(tmp_path, monkeypatch):
    assert socket.if_nameindex() == [(1, "lo")], "run this through scripts/test-kubernetes"
    config, key, tokens = (tmp_path / name for name in ("config", "key.pem", "tokens.csv"))
    monkeypatch.setenv("KUBECONFIG", str(config))
    monkeypatch.setenv("KUBECACHEDIR", str(tmp_path / "cache"))
    run("openssl", "genrsa", "-out", key)
    tokens.write_text("test,admin,1,system:masters\n")
    server = {"server": "https://127.0.0.1:6443", "insecure-skip-tls-verify": True}
    config.write_text(
        json.dumps(
            {
                "apiVersion": "v1",
                "kind": "Config",
                "current-context": "test",
                "clusters": [{"name": "test", "cluster": server}],
                "users": [{"name": "test", "user": {"token": "test"}}],
                "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            }
        )
    )
    with ExitStack() as stack:

        def start(program, *flags):
            log = stack.enter_context((tmp_path / f"{program}.log").open("w"))
            process = stack.enter_context(
                subprocess.Popen([program, *flags], stdout=log, stderr=log)
            )
            stack.callback(process.kill)

        start("etcd", f"--data-dir={tmp_path}/etcd", "--unsafe-no-fsync")
        start(
            "kube-apiserver",
            *(
                "--etcd-servers=http://127.0.0.1:2379",
                f"--cert-dir={tmp_path}",
                f"--token-auth-file={tokens}",
            ),
            *(f"--service-account-{kind}-file={key}" for kind in ("key", "signing-key")),
            *("--service-account-issuer=test", "--service-cluster-ip-range=10.0.0.0/24"),
            *("--advertise-address=10.1.0.1", "--endpoint-reconciler-type=none"),
            # Nothing here makes service accounts, or reports a node to be ready.
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
        )
        ready = ["kubectl", "get", "namespace", "default"]
        eventually(lambda: subprocess.run(ready, capture_output=True, check=False).returncode, 0)
        client = f"--kubeconfig={config}", "--leader-elect=false", "--secure-port=0"
        start("kube-scheduler", *client)
        start(
            "kube-controller-manager",
            *client,
            "--controllers=deployment,replicaset,garbagecollector",
        )
        nodes = [
            {
                "apiVersion": "v1",
                "kind": "Node",
                "metadata": {"name": name},
                "status": {"capacity": has | {"pods": "110"}},
            }
            for name, has in NODES.items()
        ]
        (tmp_path / "nodes.yaml").write_text(yaml.safe_dump_all(nodes))
        kubectl("create", "-f", tmp_path / "nodes.yaml")
        yield


def bound():
    """A pod that is being deleted stays, since no kubelet says that it has stopped."""
    pods = [pod for pod in items("pods") if "deletionTimestamp" not in pod["metadata"]]
    return Counter((pod["metadata"]["labels"]["app"], pod["spec"].get("nodeName")) for pod in pods)


def test_two_plans_in_turn_are_bound_exactly_and_leave_nothing_stale(control_plane, tmp_path):
    # The application runs already, wherever the scheduler has put it. So does another.
    kubectl("apply", "-f", EXAMPLE / "app.yaml")
    kubectl("create", "deployment", "bystander", "--image=example/other", "--replicas=0")
    for placement in FIRST, SECOND:
        plan, deploy = tmp_path / "plan.json", tmp_path / "deploy.yaml"
        plan.write_text(json.dumps({"placement": placement}))
        edgedag(
            "convert",
            EXAMPLE / "problem.yaml",
            plan,
            "--manifests",
            EXAMPLE / "app.yaml",
            "-o",
            deploy,
        )
        flags = deploy.read_text().splitlines()[0].partition("-f FILE")[2].split()
        kubectl("apply", "-f", deploy, *flags)
        planned = Counter(
            (name, node) for name in ("decode", "detect", "store") for node in placement[name]
        )
        eventually(bound, planned)
        idle = [
            one["metadata"]["name"] for one in items("deployments") if not one["spec"]["replicas"]
        ]
        assert (idle, len(items("deployments"))) == (
            ["bystander", "decode", "detect", "store"],
            4 + len(planned),
        )

    (service,) = items("services", "--field-selector=metadata.name=decode")
    selector = ",".join(f"{key}={value}" for key, value in service["spec"]["selector"].items())
    served = [
        pod["spec"]
        for pod in items("pods", "-l", selector)
        if "deletionTimestamp" not in pod["metadata"]
    ]
    # Each gets ten messages a second of 100 million instructions, on cores of 4,000 or of 3,000 MIPS.
    assert sorted(
        tuple(pod["containers"][0]["resources"]["requests"].values()) for pod in served
    ) == (2 * [("250m", "300Mi")] + 4 * [("333m", "300Mi")])

    # This is the manual's way back.
    kubectl("apply", "-f", EXAMPLE / "app.yaml")
    kubectl("delete", "deployments", "-l", "edgedag/release=decode,edgedag/part")
    eventually(
        lambda: sorted(name for name, _ in bound().elements()), ["decode", "detect", "store"]
    )

    (tmp_path / "nodes.json").write_text(kubectl("get", "nodes", "-o", "json"))
    cluster = json.loads(edgedag("convert", tmp_path / "nodes.json", "--to", "json"))["nodes"]
    assert {node["name"]: node["cores"] for node in cluster} == {"big": 8, "gpu": 4, "small": 2}
