"""The page, in a real browser."""

import re

import pytest

from tests.browser import MARKUP, look, needs_browser
from tests.demo_data import SHAPES, drawing, png
from tests.support import example, tfr, write_records

IMAGE = png(drawing(SHAPES["disc"], 24, 24, 12), (200, 0, 0))
SVG = b"<svg xmlns='http://www.w3.org/2000/svg'><script>document.title='ran'</script></svg>"


def look_at(folder, records, *flags, width=1200):
    tfr(
        "stats", write_records(folder / "a.tfrecord", records), "--html", folder / "page.html", "-f"
    )
    return look(folder, *flags, width=width)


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
    seen = look_at(tmp_path, records)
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
    seen = look_at(tmp_path, [record] * 2, "--blink-settings=preferredColorScheme=0", width=420)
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
