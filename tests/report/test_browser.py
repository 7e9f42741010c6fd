"""The page in Chromium."""

import base64
import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import confest

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@pytest.fixture
def opened(tmp_path):
    """Open a table's report. It must raise no error, and ask for no other file."""
    faults, path = [], tmp_path / "report.html"
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=CHROMIUM).new_page(offline=True)
        for event in "pageerror", "dialog", "console":
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda sent: sent.url == path.as_uri() or faults.append(sent))

        def open_report(table, **options):
            confest.report(table, path, **options)
            page.goto(path.as_uri())
            return page

        yield open_report
    assert not faults


def names(page):
    return page.locator("tbody th").all_text_contents()


def sort_by(page, heading):
    page.locator("thead button").get_by_text(heading, exact=True).click()


def test_sorting_and_filtering_reach_every_listed_row(opened):
    rng = np.random.default_rng(0)
    n = rng.permutation(10_050) + 1.0
    shops = pd.DataFrame({"shop": [f"Café {k}" for k in range(n.size)], "n": n})
    table = confest.rank(shops.assign(x=rng.binomial(n.astype(int), 0.3)), "n", "x", details=True)
    page, listed = opened(table), table.head(10_000)
    assert "10,000 of the 10,050 rows" in page.inner_text("#left-out")
    assert page.inner_text("#status") == "Showing 200 of 10,000 rows."
    assert names(page) == list(listed.shop[:200])
    page.click("#more")
    assert names(page) == list(listed.shop[:400])

    for ascending in True, False:
        sort_by(page, "n")
        assert names(page) == list(listed.sort_values("n", ascending=ascending).shop[:200])
    sort_by(page, "Name")
    in_order = sorted(listed.shop, key=lambda name: int(name.split()[1]))
    assert names(page) == in_order[:200]

    page.fill("#filter", "CAFE 77")
    page.click("#all")
    assert names(page) == [name for name in in_order if "77" in name]
    page.fill("#filter", "no such shop")
    assert not names(page)


def test_labels_stay_text(opened, schools):
    label = "</template><script>alert(1)</script>"
    schools.loc[0, ["school", "pupils", "passed"]] = label, 400, 0  # which the funnel names
    schools.loc[1, "passed"] = None
    heading = '"><img src=x onerror=alert(1)>'
    table = confest.rank(
        schools.rename(columns={"passed": heading}), "pupils", heading, details=True
    )
    page = opened(table, title=label, notes=label)
    assert page.title() == page.inner_text("h1") == names(page)[-2] == label
    assert page.locator("script").count() == page.locator("img").count() == 1
    assert page.evaluate("document.images[0].naturalWidth") > 0
    picture = base64.b64decode(page.get_attribute("img", "src").partition(",")[2])
    assert label in ElementTree.fromstring(picture).itertext()
    for _ in range(2):
        sort_by(page, heading)
        assert names(page)[-1] == "School 1"


def test_bars_on_a_phone_and_in_print(opened, pages):
    table = confest.experiment(pages, "visits", "sales", arm="page", control="old")
    page = opened(table)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    scale = page.locator("td.bar div").first.bounding_box()
    assert scale["x"] + scale["width"] < 360
    least, most = table.lower.min(), table.upper.max()
    for bar, row in zip(page.locator("td.bar i").all(), table.itertuples(), strict=True):
        box = bar.bounding_box()
        shares = (np.cumsum([box["x"], box["width"]]) - scale["x"]) / scale["width"]
        expected = (np.array([row.lower, row.upper]) - least) / (most - least)
        assert shares == pytest.approx(expected, abs=0.01)

    page.emulate_media(media="print")
    page.set_viewport_size({"width": 680, "height": 1000})  # A4, less its margins
    assert page.evaluate("document.documentElement.scrollWidth") == 680
    assert page.is_hidden("#filter")
