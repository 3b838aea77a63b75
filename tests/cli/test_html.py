"""The HTML pages, in headless Chromium."""

import json
import os
import shutil

import pytest
from harness import run, run_file, tilesim
from workloads import line_marked, matmul, typecast, user_kernel

webdriver = pytest.importorskip("selenium.webdriver", reason="python3-selenium is not installed")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path):
        self.driver.get(path.as_uri())

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"
        return self.driver.execute_script(script, selector)

    def column(self, table, name):
        return self.texts(f"{table} td:nth-child({self.texts(f'{table} th').index(name) + 1})")


@pytest.fixture(scope="module")
def driver():
    chromium, chromedriver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and chromedriver):
        pytest.skip("chromium and chromium-driver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in ["--headless", "--disable-gpu", "--disable-quic", "--window-size=1400,1200", *QUIET]:
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(service=webdriver.chrome.service.Service(chromedriver), options=options) as running:
        yield running


@pytest.fixture
def browser(driver):
    yield Browser(driver)
    # The page forbids itself every request, so one that it tried would be logged here, as would a script's error.
    assert driver.get_log("browser") == []


def test_a_runs_page_shows_the_picked_step(browser, tmp_path):
    name = "</script><img src=x>"
    steps = [
        {"op": "neg", "inputs": ["x"], "output": name},
        {"op": "matmul", "inputs": ["x", "x"], "output": "y"},
        {"op": "reshape", "inputs": ["y"], "output": "z", "shape": [1, 512, 512]},
    ]
    page = tmp_path / "run.html"
    result = run(
        tmp_path, {"x": {"shape": [512, 512], "dtype": "bf16"}}, steps, "--html", page, "--set", "compute_grid=4x3"
    )
    browser.open(page)
    assert browser.texts(".why") == [result.steps[1]["why"]]
    assert (len(browser.all("#floorplan .core")), len(browser.all("#floorplan .bank"))) == (12, 12)
    used = [
        busy
        for noc in result.steps[1]["maps"]["links"]
        for port in noc
        if not port.endswith("ject")
        for busy in noc[port]
    ]
    assert len(browser.all("#floorplan .link")) == sum(busy > 0 for busy in used)
    assert len(browser.all("#roofline circle")) == 2
    assert "matrix unit" in browser.texts("#core-timeline text")

    browser.all("#steps th")[browser.texts("#steps th").index("cycles")].click()
    assert browser.column("#steps", "name") == ["y", name, "z"]
    browser.all("#steps tbody tr")[1].click()
    assert browser.texts(".why") == [result.steps[0]["why"]]
    browser.all("#steps tbody tr")[2].click()
    assert browser.all("#floorplan") == browser.all("img") == []


def test_findings_come_with_their_source(browser, tmp_path):
    run_file(tmp_path, user_kernel(tmp_path, hangs=True), "--html", tmp_path / "run.html", status=1)
    browser.open(tmp_path / "run.html")
    assert "cb_wait_front" in browser.texts("#findings .marked")[0]
    assert browser.texts("#findings .marked td")[0] == str(line_marked("hangs"))
    hottest = max(
        browser.all("#lines tr"), key=lambda row: int(row.find_element("css selector", "td").text.replace(",", "") or 0)
    )
    assert "// divides" in hottest.text


def test_tied_keys_share_a_plot(browser, tmp_path):
    axes = [{"grid": ["1x1", "2x2"], "dram.banks": [1, 2]}, {"clock_mhz": "500..700:100"}]
    (tmp_path / "sweep.json").write_text(json.dumps({"workloads": [typecast(tmp_path).name], "vary": axes}))
    tilesim("sweep", tmp_path / "sweep.json", "--timing-only", "--html", tmp_path / "sweep.html")
    browser.open(tmp_path / "sweep.html")
    assert browser.texts("#keys h2") == ["Time against grid", "Time against clock_mhz"]
    assert len(browser.all("#keys polyline")) == 3 + 2


def test_the_pareto_front_follows_the_weights(browser, tmp_path):
    page = tmp_path / "sweep.html"
    varied = ["--vary", "compute_grid=1x1,2x2,8x8,99x1", "--vary", "dram.bank_gbps=1,4,24"]
    done = tilesim(
        "sweep", typecast(tmp_path), matmul(tmp_path), *varied, "--timing-only", "--json", "--html", page, status=2
    )
    points = [point for point in json.loads(done.stdout)[:12] if point["status"] == "ok"]

    def front(rate_weight):
        def cost(point):
            return int(point["point"]["compute_grid"][0]) ** 2 + rate_weight * point["point"]["dram.bank_gbps"]

        scores = {(cost(point), point["ns"]) for point in points}
        return sorted(a[0] for a in scores if not any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in scores))

    browser.open(page)
    assert browser.texts("#keys h2") == ["Time against compute_grid", "Time against dram.bank_gbps"]
    assert (len(browser.all("#keys .point")), len(browser.all("#points .bad_input"))) == (2 * 9, 6)
    assert browser.column("#pareto", "cost") == [str(cost) for cost in front(0)]
    weight = browser.all("input[name='dram.bank_gbps']")[0]
    weight.clear()
    weight.send_keys("5")
    assert browser.column("#pareto", "cost") == [str(cost) for cost in front(5)]
    assert len(browser.all("#pareto .front")) == len(front(5)) != len(front(0))


def test_a_long_run_draws_no_more_than_can_be_seen(browser, tmp_path):
    steps = [{"op": "relu", "inputs": ["x"], "output": "x"}] * 4000
    run(tmp_path, {"x": {"shape": [1], "dtype": "bf16"}}, steps, "--timing-only", "--html", tmp_path / "page.html")
    browser.open(tmp_path / "page.html")
    assert 1000 < len(browser.texts("#timeline rect")) < 3000
    assert len(browser.texts("#roofline circle")) == 2000
