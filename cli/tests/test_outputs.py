"""What the command writes, as the real readers see it: Chromium, Graphviz, and XML, YAML and schema checkers."""

import itertools
import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
import yaml
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[2]
SHOTS = ROOT / "target/screenshots"
NAMES = [
    "</script><script>document.title='hit'</script>",
    "=1+1",
    '"><img src=x onerror=alert(1)>',
    "a&amp;b \\N \\",
    "]]> 箱",
]


def edgedag(*args, status=0):
    done = subprocess.run(["edgedag", *map(str, args)], capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def view(browser, tmp_path):
    """Opens a report, and afterwards demands that it raised nothing and fetched nothing."""
    page, trouble = browser.new_page(viewport={"width": 1500, "height": 1100}), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on(
        "request", lambda request: request.is_navigation_request() or trouble.append(request.url)
    )

    def open_report(*args, status=0):
        edgedag("report", *args, "-o", tmp_path / "report.html", status=status)
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield open_report
    assert trouble == []


@pytest.fixture
def awkward(tmp_path):
    link = {"bandwidth_in_mbps": 10, "bandwidth_out_mbps": 10}
    problem = {
        "nodes": [
            {"name": name, "site": name, "mips": 1000, "max_operators": 1, **link} for name in NAMES
        ],
        "operators": [{"name": name, "instructions_m": 1} for name in NAMES],
        "streams": [{"from": one, "to": other} for one, other in itertools.pairwise(NAMES)],
    }
    problem["operators"][0]["rate_per_s"] = 1
    (tmp_path / "awkward.json").write_text(json.dumps(problem))
    return tmp_path / "awkward.json"


def why(page):
    return page.locator("aside section:visible")


def test_a_click_says_why_and_which_limit_forbids(view):
    traffic = ROOT / "examples/traffic"
    page = view(
        traffic / "app.dot", "--cluster", traffic / "nodes.csv", "--rtt", traffic / "rtt.csv"
    )
    titles = page.locator("h2").all_inner_texts()
    assert titles[1:] == [
        "Latency beside the baselines",
        "Where the milliseconds go",
        "The search",
        "The slowest path",
        "Utilisation",
    ]
    page.get_by_role("button", name="north on north-pole").first.click()
    assert "its `nodes` do not allow that node" in why(page).inner_text()
    page.get_by_role("button", name="track on").click()
    assert why(page).locator("h3").inner_text() == "track"
    assert (
        why(page).locator("tr", has_text="Allowed").first.locator("td").first.inner_text()[0] == "+"
    )
    assert page.locator(".chip.neighbour").count() == 4
    page.screenshot(path=SHOTS / "small.png", full_page=True)


@pytest.mark.parametrize("operators", [200, 1000])
def test_a_large_plan_is_legible_and_works_by_keyboard(view, tmp_path, operators):
    edgedag(
        "generate",
        "--preset",
        "fog",
        "--operators",
        operators,
        "--nodes",
        operators // 2,
        "-o",
        tmp_path / "p.json",
    )
    page = view(tmp_path / "p.json", "--evaluations", 400 * operators, "--events", 200_000)
    boxes = page.eval_on_selector_all(
        ".chip > rect", "all => all.map(one => one.getBoundingClientRect().toJSON())"
    )
    assert len(boxes) == operators and min(box["height"] for box in boxes) >= 15
    assert not any(
        one["left"] < other["right"]
        and other["left"] < one["right"]
        and one["top"] < other["bottom"]
        and other["top"] < one["bottom"]
        for nth, one in enumerate(boxes)
        for other in boxes[:nth]
    )
    page.locator("#fit").focus()
    seen = set()
    for key in "Tab", "ArrowDown", "ArrowRight", "End":
        page.keyboard.press(key)
        seen.add(why(page).locator("h3").inner_text())
    assert len(seen) == 4
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.tagName") == "ASIDE"
    page.locator("#find").fill("v137")
    page.keyboard.press("Enter")
    assert why(page).locator("h3").inner_text() == "v137"
    assert page.locator(".chip:focus title").text_content().startswith("v137 on")
    page.add_style_tag(content="html { filter: grayscale(1) }")
    page.screenshot(path=SHOTS / f"{operators}-grey.png")


def test_a_plan_that_breaks_limits_is_drawn_too(view, awkward, tmp_path):
    (tmp_path / "plan.json").write_text(
        json.dumps({"placement": {name: NAMES[:1] for name in NAMES}})
    )
    page = view(awkward, tmp_path / "plan.json", status=3)
    assert "it needs 5 places for operators and has 1" in page.locator(".broken").inner_text()
    page.screenshot(path=SHOTS / "broken.png", full_page=True)


def test_names_stay_text_in_the_page(view, awkward):
    page = view(awkward)
    assert (page.title(), page.locator("img").count(), page.locator("script").count()) == (
        "Placement of awkward",
        0,
        1,
    )
    for name in NAMES:
        page.locator("#find").fill(name)
        assert why(page).locator("h3").text_content() == name


def test_the_history_lists_the_latest_move_first_and_as_text(view, awkward, tmp_path):
    kept = {"at": "noon", "what": "moved a", "reason": "it gains", "result": "kept", "after_ms": 5}
    undone = kept | {"at": "night", "what": "<img src=x>", "result": "undone", "cause": "it rose"}
    moves = tmp_path / "moves.json"
    moves.write_text(json.dumps([kept, undone]))
    rows = view(awkward, "--history", moves).locator("#history tbody tr")
    assert rows.nth(0).locator("td").all_text_contents() == [
        "<img src=x>, since it gains",
        "\N{EN DASH}",
        "\N{EN DASH}",
        "5.0",
        "undone: it rose",
    ]
    assert rows.nth(1).locator("th").text_content() == "noon"
    moves.write_text('[{"at": 3}]')
    edgedag("report", awkward, "--history", moves, status=2)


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
        *ROOT.glob("examples/*/*.yaml"),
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
