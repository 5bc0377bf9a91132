"""`tfr view`, used with the mouse and the keyboard."""

import gzip
import io
import json
import re
import threading
import wave
from contextlib import ExitStack
from urllib.parse import parse_qs, urlsplit

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.in_browser.looking import IMAGE, MARKUP, SVG, background, box_shares, overflow
from tests.support import SAMPLES, example, frames, needs_samples, write_records
from tests.viewing import viewing
from tfr_cli.steps.where import Where

expect.set_options(timeout=20_000)


@pytest.fixture
def view(page):
    """Opens the viewer in `page`, and gives its client."""
    with ExitStack() as stack:

        def open_viewer(*arguments, query=""):
            client = stack.enter_context(viewing(*arguments))
            page.goto(client.url + query)
            return client

        yield open_viewer


@pytest.fixture
def numbers(here):
    records = [
        example(id=[n], label=[n % 4], tags=["a", "b"][: n % 3] or bytes) for n in range(2000)
    ]
    (here / "it's.tfrecord.gz").write_bytes(gzip.compress(frames(records)))
    return "it's.tfrecord.gz"


def address(page):
    return {name: values[0] for name, values in parse_qs(urlsplit(page.url).query).items()}


def row(page, number):
    return page.locator(f'[data-row="{number}"]')


def set_filter(page, where):
    page.fill("#where", where)
    page.press("#where", "Enter")


def test_paging_scrolling_and_going_to_a_record_in_a_gzip_file(page, view, numbers):
    view(numbers)
    expect(page.locator("#count")).to_have_text("2,000 records")
    page.keyboard.press("n")
    expect(page).to_have_url(re.compile("from="))
    top = int(address(page)["from"])
    expect(row(page, top)).to_be_in_viewport()
    for reached in range(top + 49, top + 500, 50):
        row(page, reached).scroll_into_view_if_needed()
    assert page.locator("[data-row]").count() <= 300
    page.keyboard.press("g")
    page.keyboard.type("1,500\n")
    expect(page.locator("#record h2")).to_have_text("Record 1500")
    expect(page.locator("#record .tree")).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#record .heading small")).to_contain_text("record 1,501, offset")
    assert address(page)["record"] == "1501"
    page.keyboard.press("Escape")
    expect(page.locator(".cursor th")).to_have_text("1501")
    page.keyboard.press("ArrowUp")
    expect(page.locator(".cursor th")).to_have_text("1500")
    page.keyboard.press("End")
    expect(row(page, 1999)).to_be_in_viewport()
    expect(page.get_by_label("Next page")).to_be_disabled()


def test_clicks_and_typing_make_a_filter_that_the_address_holds(page, view, numbers):
    view(numbers)
    expect(page.locator("#progress")).to_be_hidden()
    page.get_by_label("2: 500").click()
    expect(page.locator("#count")).to_have_text("500 matches")
    row(page, 0).get_by_role("button", name="b").click()
    where = 'label == 2 and any(tags == "b")'
    expect(page.locator("#where")).to_have_value(where)
    expect(page.locator("#count")).to_have_text("167 matches")
    command = f"""tfr convert 'it'"'"'s.tfrecord.gz' --where '{where}' -o selection.tfrecord"""
    expect(page.locator("#command")).to_have_text(command)
    page.reload()
    expect(row(page, 1).locator("th")).to_have_text("14")
    row(page, 1).locator("th").click()
    expect(page.locator("#record .tree")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator(".cursor th")).to_have_text("14")
    page.go_back()
    expect(page.locator("#count")).to_have_text("500 matches")

    page.keyboard.press("/")
    page.fill("#where", "id > 5 and la")
    page.keyboard.press("Tab")
    page.keyboard.type(" = 1")
    expect(page.locator("#where")).to_have_value("id > 5 and label = 1")
    expect(page.locator("#filter-marks mark")).to_have_text("=")
    expect(page.locator("#mistake")).to_contain_text("Compare with ==.")
    set_filter(page, "id > 5 and lable == 1")
    expect(page.locator("#mistake")).to_contain_text("Did you mean label?")
    expect(page.locator("#filter-marks mark")).to_have_text("lable")
    set_filter(page, "id < 0")
    expect(page.locator("#list")).to_contain_text("No record matches")


def test_an_address_opens_a_record_a_filter_and_some_columns(page, view, numbers):
    view(numbers, query="&where=label+%3D%3D+1&record=6&column=id")
    expect(page.locator("#record")).to_contain_text("Record 6 is not among the chosen records")
    page.get_by_text("Show record 9, the next").click()
    expect(page.locator("#record .leaf").first).to_contain_text("9")
    page.keyboard.press("Escape")
    expect(page.locator("thead code")).to_have_text(["id"])
    page.keyboard.press("c")
    page.get_by_label("tags").check()
    expect(page.locator("thead code")).to_have_text(["id", "tags"])


def test_a_slow_filter_can_be_stopped_and_a_lost_server_is_told(page, view, numbers, monkeypatch):
    go_on, mask = threading.Event(), Where.mask
    monkeypatch.setattr(Where, "mask", lambda self, batch: go_on.wait(60) and mask(self, batch))
    client = view(numbers)
    set_filter(page, "id == 7")
    expect(page.locator("#list")).to_have_text("Searching…")
    page.click("#stop")
    expect(page.locator("#list")).to_have_text("Stopped.")
    go_on.set()
    page.get_by_text("Go on").click()
    expect(page.locator("#count")).to_have_text("1 match")
    client.stop()
    expect(page.locator("#gone")).to_contain_text("The server has gone")


def test_damage_and_breaches_stand_in_their_places(page, view, here):
    data = bytearray(frames([example(id=[n], sizes=[1, n]) for n in range(100)]))
    data[len(data) * 70 // 100 + 14] ^= 1
    (here / "a.tfrecord").write_bytes(data)
    features = {"id": {"type": "int64"}, "sizes": {"type": "int64", "max": 97}}
    (here / "c.json").write_text(json.dumps({"version": 1, "features": features}))
    view("a.tfrecord", "--schema", "c.json")
    page.get_by_text("1 problem").click()
    page.get_by_text("Show it in the list").click()
    expect(page.locator("tbody > tr").nth(2)).to_contain_text("record 70, offset")
    expect(page.locator("tbody > tr > th").nth(2)).to_have_text("71")
    page.click("#broken")
    expect(page.locator("#count")).to_have_text("2 records break the contract")
    expect(page.locator("td.breaks .blamed")).to_have_text(["98", "99"])
    row(page, 1).locator("th").click()
    expect(page.locator("#record .breaches")).to_contain_text("above the maximum of 97")
    expect(page.locator("#record .leaf.breaks .blamed")).to_have_text("99")


@needs_samples
def test_the_detection_sample_has_its_boxes_by_class(page, view):
    view(SAMPLES / "tfrecord/datumaro/detection/train.tfrecord")
    page.click("main figure .stage")
    scene = page.locator(".scene")
    expect(scene.locator("text")).to_have_text(["label_2", "label_3", "0"])
    assert box_shares(scene)[0] == pytest.approx([0, 0.25, 0.25, 0.5], abs=0.01)
    colours = scene.locator("rect").evaluate_all("all => all.map(r => getComputedStyle(r).stroke)")
    assert len(set(colours)) == 3


def test_masks_are_coloured_and_faulty_boxes_are_marked(page, view, here):
    mask, file = Image.new("L", (48, 48)), io.BytesIO()
    mask.paste(1, (0, 0, 24, 48))
    mask.save(file, "PNG")
    sides = {"xmin": 0.5, "ymin": 0.0, "xmax": 0.0, "ymax": 1.0}
    features = {f"image/object/bbox/{side}": [value] for side, value in sides.items()}
    features |= {"image/object/mask": [file.getvalue()], "image/object/class/label": [1]}
    view(write_records(here / "a.tfrecord", [example({"image/encoded": [IMAGE], **features})]))
    expect(page.locator("figure .fault")).to_have_text("1 box inverted")
    expect(page.locator("rect.faulty")).to_have_count(1)
    expect(page.locator("canvas")).to_have_attribute("width", "48")
    pixel = "(canvas, x) => [...canvas.getContext('2d').getImageData(x, 9, 1, 1).data]"
    pixels = [page.locator("canvas").evaluate(pixel, x) for x in (9, 40)]
    assert pixels == [[255, 176, 0, 255], [0, 0, 0, 0]]
    page.click("figure .fault")
    expect(page.locator("#count")).to_have_text("1 match")


@needs_samples
def test_a_bridge_episode_plays_in_a_dark_narrow_window(page, view):
    page.set_viewport_size({"width": 400, "height": 800})
    page.emulate_media(color_scheme="dark")
    view(SAMPLES / "tfds/bridge_dataset")
    page.select_option("#split", "val")
    expect(page.locator("#command")).to_contain_text("--split val")
    assert (background(page), overflow(page)) == ("rgb(17, 21, 28)", 0)
    row(page, 1).locator(".stage").click()
    expect(page.locator(".instruction")).to_have_text("put carrot on plate")
    expect(page.locator(".plot")).to_have_count(7 + 7 + 2)
    cameras = page.locator(".cameras img[src]")
    expect(cameras).to_have_count(4)
    first = cameras.first.get_attribute("src")
    page.select_option(".timeline select", "30")
    page.locator(".body").press(" ")
    expect(page.locator(".timeline output")).to_have_text("step 9 of 9")
    expect(cameras.first).not_to_have_attribute("src", first)
    expect(cameras.first).to_have_js_property("naturalWidth", 64)
    assert page.locator(".body").evaluate("body => body.scrollWidth - body.clientWidth") == 0


@needs_samples
def test_ranking_lists_are_suggested_and_shown_as_a_tree(page, view):
    sample = SAMPLES / "tfrecord/tf-ranking/train_elwc.tfrecord"
    view(sample)
    expect(page.locator("#notes")).to_contain_text("-d elwc")
    view(sample, "-d", "elwc", query="&record=0")
    expect(page.locator("details details").last).to_contain_text("irrelevant, data")
    page.locator("#record").get_by_role("button", name="question").click()
    expect(page.locator("#where")).to_have_value('any(`context/query_tokens` == "question")')
    expect(page.locator("#count")).to_have_text("10 matches")


@needs_samples
def test_an_avro_sample_is_a_table_with_histograms(page, view):
    view(SAMPLES / "avro/apache-avro/weather-snappy.avro")
    expect(page.locator("thead code")).to_have_text(["station", "time", "temp"])
    page.get_by_label('"012650-99999": 2').click()
    expect(page.locator("[data-row] td:last-child")).to_have_text(["111", "78"])


def test_data_is_never_markup_and_any_value_can_be_heard_decoded_or_saved(page, view, here):
    sound = io.BytesIO()
    with wave.open(sound, "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        writer.writeframes(bytes(16000))
    features = {
        MARKUP: [MARKUP],
        "drawing": [SVG],
        "clip": [sound.getvalue()],
        "raw": [b"\0\0\x80?"],
    }
    view(write_records(here / "<b>.tfrecord", [example(features | {"image": [IMAGE]})]))
    page.click("#table-button")
    expect(page.locator("thead")).to_contain_text(MARKUP)
    row(page, 0).locator("th").click()
    expect(page.locator(".prose").first).to_have_text(MARKUP)
    expect(page.locator("body").locator("script, b, iframe, object, svg")).to_have_count(0)
    expect(page.locator("#record audio")).to_have_js_property("duration", 1)
    raw = page.locator(".leaf", has_text="00 00 80 3f")
    raw.get_by_text("float32").click()
    expect(raw.locator(".decoded .content")).to_have_text("1.0")
    with page.expect_download() as saved:
        page.locator(".leaf", has_text="drawing").get_by_text("Download").click()
    assert (saved.value.suggested_filename, saved.value.path().read_bytes()) == (
        "0-drawing-0.txt",
        SVG,
    )
