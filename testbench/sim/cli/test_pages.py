"""The pages of `run --report` and `sweep`, in headless Chromium."""

import json
from pathlib import Path

import pytest

from browser import chromium
from harness import mlasim, report
from locations import ROOT
from tiny_models import dense, dense_weights

MODEL = ROOT / "examples" / "topologies" / "keyword_spotter.csv"
CHARTS = ["timeline", "stalls", "roofline", "mesh", "occupancy"]
HOSTILE = [
    "</script><script>console.error('ran')</script><!--<script>",
    "\"'><img src=x onerror=console.error('ran')>{data}${1}&amp;\u2028\\",
]


@pytest.fixture(scope="module")
def session():
    with chromium() as browser:
        yield browser


@pytest.fixture
def browser(session):
    yield session
    assert session.console() == []
    assert not any(
        "NaN" in text or "undefined" in text for text in session.each("main", "it.innerHTML")
    )


def opened(browser, *arguments: object, status=0) -> dict:
    run = report(*arguments, "--report=page.html", status=status)
    browser.open("page.html")
    return run


def column(browser, table: str, title: str) -> list[str]:
    position = browser.each(f"#{table} th").index(title) + 1
    return browser.each(f"#{table} td:nth-child({position})")


def sort_by(browser, table: str, title: str) -> None:
    browser.click(f"#{table} th:nth-child({browser.each(f'#{table} th').index(title) + 1})")


@pytest.mark.parametrize(
    "options", [[], ["--machine=tile"], ["--machine=small", "--set=mesh.columns=5", "--frames=2"]]
)
def test_the_page_shows_the_run(browser, options):
    run = opened(browser, MODEL, *options)
    assert browser.each("#verdict") == ["6 tensors bit-exact against the golden model"]
    assert f"{run['cycles']:,}" in browser.each(".figure b")
    assert browser.each("section", "it.id") == [*CHARTS, "footprint", "layers", "machine"]
    assert column(browser, "layers", "cycles") == [f"{it['cycles']:,}" for it in run["layers"]]
    tiles = run["machine"]["mesh.rows"] * run["machine"]["mesh.columns"]
    assert len(browser.each("#mesh .tile")) == tiles
    assert len(browser.each("#roofline circle")) == len(run["layers"]) + 1
    assert browser.each("[src], [href]:not([href^='data:'])") == []
    browser.each(
        "select",
        "[...it.options].map((o) => (o.selected = true, it.dispatchEvent(new Event('change'))))",
    )
    assert "dma stalled" in browser.each("#mesh text")


def test_the_timeline_agrees_with_the_counters_and_zooms(browser):
    run = opened(browser, MODEL, "--machine=small")
    lanes = json.loads(browser.each("#data")[0])[1]["lanes"]
    for kind, state, key in [("array", "busy", "busy_cycles"), ("dma", "l2", "l2_stall_cycles")]:
        units = [it for it in run["units"] if it["unit"] == kind and it["core"].startswith("tile")]
        share = 100 * sum(unit[key] for unit in units) / len(units) / run["cycles"]
        parts = lanes[f"tile {kind}"][state]
        assert sum(parts) / len(parts) == pytest.approx(share, abs=0.2)

    def widths():
        return browser.each("#timeline .layer", "it.width.baseVal.value")

    whole = widths()
    assert [width / sum(whole) * run["cycles"] for width in whole] == pytest.approx(
        [layer["cycles"] for layer in run["layers"] if layer["cycles"]], abs=1
    )
    browser.point("#timeline div > svg", drag=200)
    assert widths()[0] > 4 * whole[0]
    browser.click("#timeline button")
    assert widths() == whole


def test_the_table_sorts_numbers_as_numbers(browser):
    layers = opened(browser, MODEL)["layers"]
    for descending in [True, False]:
        sort_by(browser, "layers", "MACs")
        expected = sorted(layers, key=lambda layer: layer["macs"], reverse=descending)
        assert column(browser, "layers", "layer") == [layer["name"] for layer in expected]
    sort_by(browser, "layers", "layer")
    assert column(browser, "layers", "layer") == sorted(layer["name"] for layer in layers)


def test_hostile_names_stay_text(browser):
    model = dense("<img src=x>.tflite", names=HOSTILE)
    opened(browser, model, "--set=name=</title><b>")
    assert column(browser, "layers", "layer") == HOSTILE
    assert browser.each("h1") == [f"{model} on </title><b>"]
    browser.point("#timeline .layer")
    assert browser.each("#tip")[0].startswith(HOSTILE[0])
    assert len(browser.each("script")) == 2
    assert browser.each("img") == []


@pytest.mark.parametrize(("mode", "charts"), [("timing", CHARTS), ("golden", [])])
def test_what_was_not_checked_says_so(browser, mode, charts):
    opened(browser, dense(), "--mode", mode)
    assert browser.each("#verdict") == ["Values not checked"]
    assert browser.each("section:has(svg)", "it.id") == charts
    assert column(browser, "layers", "layer") == ["hidden", "logits"]


def test_a_mismatch_and_a_fault_are_the_verdict(browser):
    mlasim("compile", dense(), "-o", "dense.mla")
    other = dense("other.tflite", [-weights for weights in dense_weights()])
    opened(browser, "dense.mla", "--against", other, status=1)
    assert browser.each("#verdict.bad") == ["Mismatch with the golden model"]
    assert browser.each("#failure")[0].startswith("mismatch: layer 0 (hidden)")

    for instruction, status, verdict in [
        ("wait=s0", 3, "Fault: deadlock"),
        ("", 0, "Values not checked"),
    ]:
        Path("mine.s").write_text(f".machine tile\n.core tile(0,0)\nsync {instruction}\n")
        mlasim("asm", "mine.s", "-o", "mine.mla")
        opened(browser, "mine.mla", status=status)
        assert browser.each("#verdict") == [verdict]


def test_the_size_of_the_page_does_not_follow_the_instructions():
    run = report("resnet50", "--mode=timing", "--report=page.html")
    assert run["instructions"] > 50_000
    assert Path("page.html").stat().st_size < 1_000_000


def test_the_sweeps_page_draws_the_front(browser):
    model = dense("<img src=x>.tflite")
    axes = [f"--vary=mesh.rows=1,2,4,{HOSTILE[0]}", "--vary=mesh.hop_cycles=1,5"]
    mlasim("sweep", MODEL, model, *axes, "--json=sweep.json")
    points = json.loads(Path("sweep.json").read_text())["points"]
    browser.open("mlasim-sweep/sweep.html")
    assert browser.each("#verdict") == ["12 ok, 4 impossible"]
    assert len(browser.each("circle")) == 12
    assert len(browser.each("circle.front")) == sum(point["pareto"] for point in points)
    assert HOSTILE[0] in column(browser, "points", "mesh.rows")
    assert browser.each("img") == []

    browser.click("select[name=across] option:nth-child(2)")
    assert len(set(browser.each("circle", "it.cx.baseVal.value"))) == 2
    sort_by(browser, "points", "cycles")
    cycles = sorted((point["cycles"] for point in points if point["cycles"]), reverse=True)
    assert column(browser, "points", "cycles") == [f"{it:,}" for it in cycles] + ["\u2013"] * 4


def test_the_sweeps_page_names_the_cheapest_machine_or_the_nearest(browser):
    for bound, status, key, rings in [(1, 0, "cheapest", 2), (1e9, 1, "nearest", 0)]:
        words = ["--vary=mesh.rows=2,1", "--vary=batch=1,2", f"--require=fps>={bound}"]
        mlasim("sweep", MODEL, *words, "--json=sweep.json", status=status)
        browser.open("mlasim-sweep/sweep.html")
        named = json.loads(Path("sweep.json").read_text())[key]["label"]
        assert browser.each("#sizing h1") == [named]
        assert len(browser.each("circle.cheapest")) == rings
        assert len(browser.each("#sizing tbody tr")) == 2


def test_the_page_of_a_sweep_with_one_point_or_none(browser):
    for value, status, circles in [(1, 0, 1), (0, 2, 0)]:
        mlasim("sweep", MODEL, f"--vary=mesh.rows={value}", status=status)
        browser.open("mlasim-sweep/sweep.html")
        assert (len(browser.each("circle")), len(browser.each("#points tbody tr"))) == (circles, 1)


def test_the_quantizers_page(browser):
    name = HOSTILE[0]
    text = f'input x: float32[4,8]\n"{name}" = tflite.tanh(x)\noutput "{name}"'
    Path("net.graph").write_text(text)
    mlasim("quantize", "net.graph", "--calibrate=random", "-o", "q.graph", "--report=page.html")
    browser.open("page.html")
    assert column(browser, "layers", "kind") == ["quantize", "function", "dequantize"]
    assert column(browser, "outputs", "output") == [name]
    assert all(snr.endswith(" dB") for snr in column(browser, "layers", "SNR"))
