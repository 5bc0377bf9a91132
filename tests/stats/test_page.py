"""The page, in a real browser."""

import json
import os
import re
import shutil
import subprocess
from html import unescape

import pytest

from tests.demo_data import SHAPES, drawing, png
from tests.support import REQUIRE_ALL, example, tfr, write_records

BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
needs_browser = pytest.mark.skipif(not BROWSER and not REQUIRE_ALL, reason="Chromium is absent")
IMAGE = png(drawing(SHAPES["disc"], 24, 24, 12), (200, 0, 0))
MARKUP = "</code><script>document.title='ran'</script><b id='x' title=\"\">&amp;"
SVG = b"<svg xmlns='http://www.w3.org/2000/svg'><script>document.title='ran'</script></svg>"

# The page allows no script, so this one looks at it from outside, through a frame.
PROBE = """<!doctype html><iframe src="page.html" width="%d" height="900"></iframe><pre></pre>
<script>onload = () => {
  const page = frames[0].document, all = (query) => [...page.querySelectorAll(query)];
  const area = (element) => element.getBoundingClientRect();
  const within = (outer, inner) => [
    (inner.x - outer.x) / outer.width, (inner.y - outer.y) / outer.height,
    inner.width / outer.width, inner.height / outer.height];
  document.querySelector("pre").textContent = JSON.stringify({
    text: page.body.textContent,
    title: page.title,
    injected: all("script, b, iframe, object, link").length,
    images: all("img").map((image) => image.naturalWidth),
    boxes: all(".frame rect").map((box) =>
      within(area(box.closest(".frame").firstChild), area(box))),
    labels: all(".frame text").map((label) => label.textContent),
    bars: all(".features .chart rect").filter((bar) => area(bar).height > 1).length,
    background: frames[0].getComputedStyle(page.body).backgroundColor,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  });
}</script>"""


def look(folder, records, *flags, width=1200):
    tfr(
        "stats", write_records(folder / "a.tfrecord", records), "--html", folder / "page.html", "-f"
    )
    (folder / "probe.html").write_text(PROBE % width)
    command = [
        BROWSER or "chromium",
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
        *(f"--user-data-dir={folder / 'profile'}", "--allow-file-access-from-files", *flags),
        *("--dump-dom", (folder / "probe.html").as_uri()),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=180, check=True).stdout
    return json.loads(unescape(re.search("<pre>(.*?)</pre>", dom, re.DOTALL)[1]))


def detection(label, **sides):
    boxes = {f"image/object/bbox/{side}": [value] for side, value in sides.items()}
    return example({"image/encoded": [IMAGE], "image/object/class/text": [label], **boxes})


@needs_browser
def test_images_boxes_and_charts_are_drawn(tmp_path):
    records = [
        detection("share", xmin=0.25, xmax=0.75, ymin=0.5, ymax=0.75),
        detection("pixels", xmin=12.0, xmax=36.0, ymin=24.0, ymax=36.0),
        detection("broken", xmin=float("nan"), xmax=1.0, ymin=0.0, ymax=1.0),
    ]
    seen = look(tmp_path, records)
    assert (seen["images"], seen["labels"]) == ([48] * 3, ["share", "pixels"])
    assert seen["boxes"] == [pytest.approx([0.25, 0.5, 0.5, 0.25], abs=0.02)] * 2
    assert seen["bars"] >= 8
    assert (seen["background"], seen["overflow"]) == ("rgb(245, 246, 248)", 0)


@needs_browser
def test_markup_stays_text_in_a_dark_narrow_window(tmp_path):
    record = detection(MARKUP, xmin=0.0, xmax=1.0, ymin=0.0, ymax=1.0)
    record += example(
        {MARKUP: [MARKUP], "drawing": [SVG], "label": [MARKUP], "w" * 500: [-(2**63)]}
    )
    seen = look(tmp_path, [record] * 2, "--blink-settings=preferredColorScheme=0", width=420)
    assert MARKUP in seen["text"]
    assert (seen["injected"], seen["images"], seen["title"][-9:]) == (0, [48, 48], "tfr stats")
    assert (seen["background"], seen["overflow"]) == ("rgb(17, 21, 28)", 0)


def test_the_page_names_nothing_outside_itself(tmp_path):
    path = write_records(tmp_path / "a", [example(image=[IMAGE], link=["https://example.com/"])])
    page = tfr("stats", path, "--html", "-").out
    assert "default-src 'none'" in page
    assert re.findall(r'(?:src|href)="(.{10})|url\(|@import', page) == ["data:image"]


def test_the_page_stays_small(tmp_path):
    wide = {f"f{number}": [number, 1] for number in range(900)}
    records = [example(wide, image=[IMAGE + bytes(2_500_000)], text=["x" * 10**6])] * 6
    page = tfr("stats", write_records(tmp_path / "a", records), "--html", "-").out
    assert len(page) < 10_000_000
    assert "402 more features" in page
    assert "Left out to keep the page small" in page
