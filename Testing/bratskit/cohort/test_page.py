"""index.html in a real browser."""

import html
import json
import re
import shutil
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest

from bratskit.cohort.entries import note_failure
from bratskit.cohort.row import Status
from bratskit.cohort.summary import write_summary
from Testing.support.browser import BROWSER, browse
from Testing.support.cohorts import add_copy

_ODD_NAME = '<img src=x onerror=alert(1)> "Fäll" #1 & 50%?'
_USER = """
<script>
addEventListener("load", () => {
  const names = () => [...document.querySelectorAll(".name")].map(cell => cell.textContent);
  const click = text => ([...document.querySelectorAll("button")].find(b => b.textContent === text).click(), names());
  const seen = {first: names(), links: [...document.links].map(link => link.href)};
  seen.orders = ["Whole (mL)", "Whole (mL)", "Study", "Worst first"].map(click);
  seen.widths = [...document.images].map(image => image.naturalWidth);
  document.title = JSON.stringify(seen);
});
</script>
"""


@pytest.mark.skipif(not BROWSER, reason="needs Chromium on the PATH")
def test_the_page_is_worst_first_sorts_and_leads_to_each_report(cohort, tmp_path):
    case = cohort / "case"
    add_copy(case, cohort, "10", quality=0.2, status=Status.REVIEWED, volumes_ml={"whole": 100.0})
    add_copy(case, cohort, "9", quality=0.7, status=Status.CHECK, volumes_ml={"whole": 20.0})
    add_copy(case, cohort, _ODD_NAME, quality=0.5, status=Status.CHECK, volumes_ml={"whole": 0.0})
    shutil.rmtree(case)
    note_failure(cohort, "lost", "</td><script>document.body.remove()</script>")
    write_summary(cohort)
    page = cohort / "index.html"
    # The load event waits only for pictures that are not lazy.
    page.write_text(page.read_text("utf-8").replace(' loading="lazy"', "") + _USER, "utf-8")

    dom = browse(page, "--dump-dom")
    seen = json.loads(html.unescape(re.search("<title>(.*)</title>", dom)[1]))

    assert seen["first"] == ["lost", _ODD_NAME, "9", "10"]
    rising, falling, by_name, worst_first = seen["orders"]
    assert rising == [_ODD_NAME, "9", "10", "lost"]
    assert falling == ["10", "9", _ODD_NAME, "lost"]
    assert by_name == [_ODD_NAME, "9", "10", "lost"]
    assert worst_first == seen["first"]
    assert seen["widths"] == [640] * 3
    targets = {Path(url2pathname(urlparse(link).path)) for link in seen["links"]}
    assert all(target.is_file() for target in targets)
    assert targets >= {cohort / name / "report.html" for name in (_ODD_NAME, "9", "10")}
