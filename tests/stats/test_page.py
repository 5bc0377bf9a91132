"""The text of the page. tests/in_browser has what it looks like."""

import re

from tests.demo_data import SHAPES, drawing, png
from tests.support import example, tfr, write_records

IMAGE = png(drawing(SHAPES["disc"], 24, 24, 12), (200, 0, 0))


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
