"""The report, in Chromium and in Firefox."""

import functools
import itertools
import json
import re
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import sync_playwright
from running import NAMES, ROOT, edgedag

SHOTS = ROOT / "target/screenshots"
TRAFFIC = ROOT / "examples/traffic"
CITY = ROOT / "examples/city/city.yaml", "--survive", "node"
LINK = {"bandwidth_in_mbps": 100, "bandwidth_out_mbps": 100}
WIDTH, HEIGHT = 1400, 900


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    with sync_playwright() as playwright:
        if request.param == "chromium":
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        else:
            # This channel drives an ordinary Firefox, through WebDriver BiDi.
            firefox = shutil.which("firefox-esr") or shutil.which("firefox")
            browser = playwright.firefox.launch(channel="moz-firefox", executable_path=firefox)
        yield browser.new_page(), request.param


@pytest.fixture(scope="session")
def written(tmp_path_factory):
    """Both browsers open the same file. An argument may be the JSON text of a file."""

    @functools.cache
    def write(args, status):
        folder, words = tmp_path_factory.mktemp("report"), []
        for nth, arg in enumerate(args):
            words.append(folder / f"file{nth}.json" if str(arg)[0] == "{" else arg)
            if words[-1] != arg:
                words[-1].write_text(arg)
        edgedag("report", *words, "-o", folder / "report.html", status=status)
        return folder / "report.html"

    return write


@pytest.fixture
def view(browser, written, request):
    """Opens a report, and afterwards demands that it raised nothing and fetched nothing."""
    (page, name), trouble = browser, []
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: trouble.append(message.text),
        "request": lambda asked: asked.is_navigation_request() or trouble.append(asked.url),
    }
    for event, listener in listeners.items():
        page.on(event, listener)

    def open_report(*args, status=0, width=WIDTH):
        args = tuple(json.dumps(arg) if isinstance(arg, dict) else arg for arg in args)
        page.set_viewport_size({"width": width, "height": HEIGHT})
        page.goto(written(args, status).as_uri())
        return page

    yield open_report
    page.screenshot(path=SHOTS / f"{request.node.originalname.removeprefix('test_')}-{name}.png")
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert trouble == []


def answer(page):
    return page.locator("#panel > :visible")


def find(page, name):
    page.locator("#find").fill(name)
    return answer(page)


def cells(rows):
    return rows.evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )


def table(page, section):
    """Its rows, by the text of their first cell."""
    return {first: rest for first, *rest in cells(page.locator(f"#{section} tbody tr"))}


def chain(nodes, *operators):
    return {
        "nodes": [{"mips": 1000, **LINK, **node} for node in nodes],
        "operators": list(operators),
        "streams": [
            {"from": one["name"], "to": other["name"]}
            for one, other in itertools.pairwise(operators)
        ],
    }


SOURCE = {"name": "source", "rate_per_s": 10, "message_bytes": 1000, "nodes": ["gate"]}
PRICED = chain(
    [
        {"name": "gate", "cost_per_hour": 1, "busy_watts": 5},
        {"name": "fast", "mips": 10000, "cost_per_hour": 3},
    ],
    SOURCE | {"arrivals": "poisson"},
    {"name": "work", "instructions_m": 40},
    {"name": "sink", "nodes": ["gate"], "deadline_ms": 100, "together": ["source"]},
)
OVERLOADED = (
    chain(
        [{"name": "gate"}, {"name": "a", "cores": 1}, {"name": "b"}],
        SOURCE,
        {"name": "idle"},
        *({"name": f"work{nth}", "instructions_m": 60} for nth in range(4)),
    ),
    {
        "placement": {"source": ["gate"], "idle": ["gate"]}
        | {f"work{nth}": ["ab"[nth // 2]] for nth in range(4)}
    },
)


def test_the_goal_and_the_promises_lead(view):
    page = view(PRICED, "--goal", "money", "--frontier")
    assert page.locator("#goal .large").inner_text() == "1 an hour"
    assert "draw 2 W" in page.locator("#goal").inner_text()
    assert "1 of 1 deadline kept" in page.locator("#promises").inner_text()
    # One M/D/1 queue at 40%: 40 ms of work, and a third as much waiting.
    assert table(page, "deadlines") == {"sink": ["100.0", "53.3", "46.7", "Kept"]}
    assert table(page, "rules") == {"sink": ["Together with source", "Kept"]}
    assert float(table(page, "sinks")["sink"][0]) == pytest.approx(53.3, rel=0.05)
    assert page.locator("#sinks").bounding_box()["y"] < HEIGHT * 0.7
    assert "to 1 an hour" in page.locator("#search").text_content()
    assert [row[0] for row in table(page, "frontier").values()] == ["4 an hour", "1 an hour"]
    assert "below the p95" in page.locator("#path").inner_text()


def test_a_click_says_why_and_which_limit_forbids(view):
    page = view(
        TRAFFIC / "app.dot", "--cluster", TRAFFIC / "nodes.csv", "--rtt", TRAFFIC / "rtt.csv"
    )
    page.get_by_role("button", name="north on north-pole").first.click()
    assert "its nodes do not allow that node" in answer(page).inner_text()
    page.get_by_role("button", name="track on").click()
    assert answer(page).locator("h3").inner_text() == "track"
    _, change, verdict = cells(answer(page).locator("tbody tr"))[0]
    assert (change[0], verdict) == ("+", "Allowed")
    assert page.locator(".chip.neighbour").count() == 4


def test_the_best_allowed_node_is_offered_behind_any_number_of_forbidden_ones(view):
    boxes = [{"name": f"box{nth}", "mips": 9000} for nth in range(20)]
    gpus = [{"name": "gpu1", "mips": 2000, "tags": ["gpu"]}, {"name": "gpu2", "tags": ["gpu"]}]
    page = view(
        chain(
            [{"name": "gate"}, *boxes, *gpus],
            SOURCE,
            {"name": "detect", "instructions_m": 10, "tags": ["gpu"]},
        )
    )
    allowed, forbidden = cells(find(page, "detect").locator("tbody tr"))
    assert allowed == ["gpu2", "+5.0 ms", "Allowed"]
    assert "that node lacks gpu" in forbidden[2]
    assert "No other node is allowed" in find(page, "source").inner_text()


def test_a_plan_that_breaks_limits_opens_on_what_is_short(view):
    page = view(*OVERLOADED, status=3)
    lead = page.locator("main > .broken")
    assert (
        "Short of CPU: 400 MIPS in all, at 2 nodes. The plan needs 2400 MIPS, and all nodes together have 3000"
        in lead.inner_text()
    )
    assert lead.bounding_box()["y"] < 100
    assert "it needs 1200 MIPS and has 1000" in answer(page).inner_text()
    assert page.locator(".node.chosen").count() == 1
    # Even a replica that needs no CPU would wait for ever there.
    verdicts = [verdict for *_, verdict in cells(find(page, "idle").locator("tbody tr"))]
    assert verdicts and all(verdict.startswith("Forbidden") for verdict in verdicts)


def test_a_city_fits_one_screen_and_opens_on_a_click(view):
    page = view(*CITY)
    assert page.locator(".site:visible").count() == 22
    assert page.locator("#map").evaluate("map => map.scrollHeight <= map.clientHeight")
    assert page.locator("#map").bounding_box()["height"] < HEIGHT
    assert page.evaluate("document.body.scrollHeight") < 4000
    page.get_by_role("button", name="Open the site hall").click()
    assert answer(page).locator("h3").inner_text() == "hall"
    page.get_by_role("button", name="detect on rack").first.click()
    assert "4 replicas on" in answer(page).inner_text() and "4 at hall" in answer(page).inner_text()
    page.locator("#back").click()
    page.keyboard.press("Home")
    page.keyboard.press("Enter")
    assert answer(page).locator("h3").inner_text() and page.locator(".chip:focus").count() == 1
    page.keyboard.press("Escape")
    assert page.locator(".site:focus").count() == 1


def test_a_city_is_told_in_a_few_rows(view):
    page = view(*CITY)
    census = {first: rest for first, *rest in cells(page.locator("#census > .table tbody tr"))}
    assert len(census) == 11 and census["frames-*-* (200)"][:2] == ["200", "200"]
    assert census["detect"][0] == "4" and "10 times as fast on gpu" in census["detect"][-1]
    limits = cells(page.locator("#limits > .table tbody tr"))
    shares = [float(row[1].rstrip("%")) for row in limits]
    assert shares == sorted(shares, reverse=True) and len(shares) < 20
    kinds = {row[0].split(" of ")[0].split(" junction")[0] for row in limits}
    assert {"CPU", "working time", "memory", "gpu", "deadline", "uplink", "downlink"} <= kinds
    assert limits[0][0].split(",")[0] in page.locator("#fullest").inner_text()
    assert list(table(page, "applications")) == ["signals", "plates", "counts"]
    assert table(page, "scenarios")["rush-hour"][0] == "Kept"
    assert {row[-1] for row in table(page, "standbys").values()} == {"Kept"}
    assert " in rush-hour" in next(iter(table(page, "deadlines").values()))[3]


def test_every_sender_and_receiver_of_a_stream_is_drawn(view):
    nodes = [f"n{nth}" for nth in range(6)]
    problem = chain(
        [{"name": name} for name in nodes],
        {"name": "a", "rate_per_s": 1, "replicas": 6},
        {"name": "b", "replicas": 6},
    )
    page = view(problem, {"placement": {"a": nodes, "b": nodes}})
    assert [page.locator(f".stream {part}").count() for part in ("path", "circle")] == [12, 1]


def test_finding_takes_any_case_and_nodes_and_no_part_of_a_name(view):
    page = view(*CITY)
    for name in "motion-2", "MOTION-12", " Box-7", "Hall":
        assert find(page, name).locator("h3").inner_text() == name.strip().lower()
    find(page, "motion-2")
    page.keyboard.type("9")
    assert (answer(page).get_attribute("id"), page.locator("#found").inner_text()) == (
        "hint",
        "Not found",
    )


def test_in_a_narrow_window_the_answer_is_in_view_from_its_start(view):
    page = view(*CITY, width=420)
    find(page, "hall")
    page.locator("#panel").evaluate("panel => panel.scrollTop = 1000")
    assert page.locator("#panel").evaluate("panel => panel.scrollTop") > 0
    page.locator(".chip:visible").first.click()
    title = answer(page).locator("h3").bounding_box()
    assert 0 < page.locator("#panel").bounding_box()["y"] < title["y"] < HEIGHT - 100
    assert page.evaluate("document.documentElement.scrollWidth") <= 420


def test_the_moves_of_a_replacement_are_listed(view):
    running = {"placement": {"source": ["gate"], "work": ["gone"], "sink": ["gate"]}}
    given = {"placement": running["placement"] | {"work": ["gate"]}}
    for plan, target in ((), "fast"), ((given,), "gate"):
        page = view(PRICED, *plan, "--from", running)
        assert table(page, "moves") == {"work": ["0", "gone", target, "Forced", "0.0"]}


def test_an_application_that_is_left_out_says_what_it_lacked(view):
    operators = SOURCE, {"name": "work", "instructions_m": 500}
    problem = chain([{"name": "gate"}], *(one | {"application": "only"} for one in operators))
    page = view(problem | {"applications": [{"name": "only"}]}, status=3)
    assert table(page, "applications")["only"][0] == "Left out"
    assert "needs 5000 MIPS" in page.locator("#applications").inner_text()


LATE = chain(
    [{"name": "gate", "mips": 333}],
    SOURCE | {"rate_per_s": 0.01},
    {
        "name": "work",
        "instructions_m": 4472.4709,
        "deadline_ms": 10,
        "apart": ["source"],
        "nodes": ["gate", "far"],
    },
)
LATE["nodes"].append({"name": "far", "mips": 331, **LINK})


@pytest.mark.parametrize(("args", "status"), [(CITY, 0), (OVERLOADED, 3), ((LATE,), 3)])
def test_the_page_is_plain_and_accessible(view, args, status):
    page = view(*args, status=status)
    text = page.locator("main").text_content()
    assert (
        re.findall(r".{0,40}(?:`|\(s\)|\d{3}\.\d{2,} ms|\d\.\d{4,} ms|\b1 [a-z]+[^s]s\b[.,])", text)
        == []
    )
    page.locator(".site, .chip").first.click()
    results = Axe().run(page)
    assert results.violations_count == 0, results.generate_report()


def test_a_large_plan_is_legible_and_works_by_keyboard(view):
    problem = edgedag("generate", "--preset", "fog", "--operators", 1000, "--nodes", 500)
    page = view(problem, "--evaluations", 400_000, "--events", 200_000)
    assert page.locator(".chip").count() == 1000
    page.locator("#find").fill("v137")
    page.keyboard.press("Enter")
    assert page.locator(".chip:focus title").text_content().startswith("v137 on")
    boxes = page.eval_on_selector_all(
        ".view:not([hidden]) .chip > rect",
        "all => all.map(one => one.getBoundingClientRect().toJSON())",
    )
    assert min(box["height"] for box in boxes) >= 15
    assert not any(
        one["left"] < other["right"]
        and other["left"] < one["right"]
        and one["top"] < other["bottom"]
        and other["top"] < one["bottom"]
        for nth, one in enumerate(boxes)
        for other in boxes[:nth]
    )
    seen = set()
    for key in "Home", "ArrowDown", "ArrowRight", "End":
        page.keyboard.press(key)
        seen.add(answer(page).locator("h3").inner_text())
    assert len(seen) == 4
    page.keyboard.press("Tab")
    assert page.evaluate("document.activeElement.id") == "panel"
    page.add_style_tag(content="html { filter: grayscale(1) }")


def test_names_stay_text_in_the_page(view, awkward):
    page = view(awkward)
    assert (page.title(), page.locator("img").count(), page.locator("script").count()) == (
        "Placement of awkward",
        0,
        1,
    )
    for name in NAMES:
        assert find(page, name).locator("h3").text_content() == name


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
