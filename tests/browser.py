"""Looks at a page in a real browser."""

import json
import os
import re
import shutil
import subprocess
from html import unescape

import pytest

from tests.support import REQUIRE_ALL

BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
needs_browser = pytest.mark.skipif(not BROWSER and not REQUIRE_ALL, reason="Chromium is absent")
MARKUP = "</code><script>document.title='ran'</script><b id='x' title=\"\">&amp;"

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


def look(folder, *flags, width=1200):
    """At the folder's page.html."""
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
