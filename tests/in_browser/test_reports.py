"""The pages of `stats` and `drift`."""

import pytest
from playwright.sync_api import expect

from tests.in_browser.looking import IMAGE, MARKUP, SVG, background, box_shares, overflow
from tests.support import example, tfr, write_records


def detection(label, **sides):
    boxes = {f"image/object/bbox/{side}": [value] for side, value in sides.items()}
    return example({"image/encoded": [IMAGE], "image/object/class/text": [label], **boxes})


def open_stats(page, folder, records, *options):
    path = write_records(folder / "a.tfrecord", records)
    tfr("stats", path, "--html", folder / "page.html", *options)
    page.goto((folder / "page.html").as_uri())


def image_widths(page):
    return page.locator("img").evaluate_all("all => all.map(image => image.naturalWidth)")


def drawn_bars(page):
    count = "all => all.filter(bar => bar.getBoundingClientRect().height > 1).length"
    return page.locator(".features .chart rect").evaluate_all(count)


def test_images_boxes_and_charts_are_drawn(page, tmp_path):
    records = [
        detection("share", xmin=0.25, xmax=0.75, ymin=0.5, ymax=0.75),
        detection("pixels", xmin=12.0, xmax=36.0, ymin=24.0, ymax=36.0),
        detection("broken", xmin=float("nan"), xmax=1.0, ymin=0.0, ymax=1.0),
    ]
    open_stats(page, tmp_path, records)
    assert image_widths(page) == [48] * 3
    expect(page.locator(".frame text")).to_have_text(["share", "pixels"])
    assert box_shares(page) == [pytest.approx([0.25, 0.5, 0.5, 0.25], abs=0.02)] * 2
    assert drawn_bars(page) >= 8
    assert (background(page), overflow(page)) == ("rgb(245, 246, 248)", 0)


def test_faulty_boxes_are_marked_and_the_filter_is_stated(page, tmp_path):
    records = [
        detection("good", xmin=0.25, xmax=0.75, ymin=0.5, ymax=0.75),
        detection("turned", xmin=0.75, xmax=0.25, ymin=0.5, ymax=0.75),
        detection("far", xmin=1.25, xmax=1.5, ymin=0.5, ymax=0.75),
    ]
    open_stats(page, tmp_path, records, "--where", "`image/object/bbox/ymin` > 0")
    expect(page.locator("rect.faulty")).to_have_count(2)
    flags = ["1 box inverted", "1 box outside the picture"]
    expect(page.locator("figcaption .flag")).to_have_text(flags)
    expect(page.locator("header")).to_contain_text("--where '`image/object/bbox/ymin` > 0'")


def test_markup_stays_text_in_a_dark_narrow_window(page, tmp_path):
    record = detection(MARKUP, xmin=0.0, xmax=1.0, ymin=0.0, ymax=1.0)
    record += example(
        {MARKUP: [MARKUP], "drawing": [SVG], "label": [MARKUP], "w" * 500: [-(2**63)]}
    )
    page.set_viewport_size({"width": 420, "height": 900})
    page.emulate_media(color_scheme="dark")
    open_stats(page, tmp_path, [record] * 2)
    assert MARKUP in page.text_content("body")
    expect(page.locator("script, b, iframe, object, link")).to_have_count(0)
    assert (image_widths(page), page.title()[-9:]) == ([48, 48], "tfr stats")
    assert (background(page), overflow(page)) == ("rgb(17, 21, 28)", 0)


def test_drift_overlays_both_sides_and_shows_markup_as_text(page, here):
    for name, start in (("old", 0), ("new", 60)):
        rows = [example({MARKUP: [start + n], "t": [MARKUP * (n % 2)]}) for n in range(100)]
        write_records(here / name, rows)
    tfr("drift", "old", "new", "--html", "page.html", code=1)
    page.set_viewport_size({"width": 420, "height": 900})
    page.goto((here / "page.html").as_uri())
    assert MARKUP in page.text_content("body")
    expect(page.locator("script, b, iframe, object, link")).to_have_count(0)
    assert overflow(page) == 0
    assert page.locator(".chart .earlier").count() == page.locator(".chart .later").count() > 10
