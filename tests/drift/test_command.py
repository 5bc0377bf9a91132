"""`tfr drift` as people run it."""

import gzip
import json
import random
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from xml.etree import ElementTree

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfr_cli
from tests.in_browser.looking import MARKUP
from tests.support import example, tfr, write_records


def write(path, seed, shift=0.0, scale=1.0, name="score"):
    draw = random.Random(seed)
    rows = (
        {name: [draw.gauss(shift, scale)], "city": [draw.choice("abc")], "n": [draw.randrange(50)]}
        for _ in range(500)
    )
    return write_records(path, list(map(example, rows)))


@pytest.fixture
def pair(here):
    write(here / "old.tfrecord", 1)
    write(here / "new.tfrecord", 2, shift=1)
    return "old.tfrecord", "new.tfrecord"


def test_the_table_has_the_worst_first_with_words_and_both_histograms(pair):
    lines = tfr("drift", *pair, code=1).out.splitlines()
    assert lines[0] == "baseline  old.tfrecord, 500 records"
    first, second = lines[4].split(), lines[5].split()
    assert (first[0], first[2], second[0]) == ("score", "baseline", "new")
    assert "higher: median" in lines[4]
    assert all("▇" in line or "█" in line for line in lines[4:6])
    assert lines[-1] == "1 of 3 features drifted."
    assert tfr("drift", pair[0], pair[0]).out.endswith("No drift in 3 features.\n")
    assert tfr("drift", "-q", pair[0], pair[0]).out == ""


def test_a_change_of_spread_is_named(pair, here):
    write(here / "wide", 3, scale=4)
    assert "wider: std" in tfr("drift", pair[0], "wide", code=1).out
    assert "narrower: std" in tfr("drift", "wide", pair[0], code=1).out


def test_json_junit_and_python_agree(pair):
    report = tfr("drift", *pair, "--json", "--junit", "j.xml", code=1).json
    assert (report["version"], report["ok"]) == (1, False)
    assert report["records"] == {"baseline": 500, "new": 500}
    assert [one["drifted"] for one in report["features"].values()] == [True, False, False]
    assert tfr_cli.drift(*pair) == report
    assert not tfr_cli.drift(*pair)
    suite = ElementTree.parse("j.xml").getroot()[0]
    assert (suite.get("tests"), suite.get("failures"), suite[0].get("name")) == ("3", "1", "score")
    assert suite[0][0].get("message") == report["features"]["score"]["reason"]


def test_a_contracts_limit_comes_before_the_flag(pair, here):
    tfr("drift", *pair, "--max-drift", "60%")
    for limit, flag, code in ((0.6, 0.1, 0), (0.1, 0.6, 1)):
        rules = {"score": {"type": "float", "max_drift": limit}}
        (here / "c.json").write_text(json.dumps({"version": 1, "features": rules}))
        tfr("drift", *pair, "--schema", "c.json", "--max-drift", flag, code=code)


def test_features_are_chosen_among_those_of_both_sides(pair, here):
    (here / "s.json").write_text(tfr("stats", pair[0], "--json").out)
    write(here / "renamed", 3, name="points")
    tfr("drift", "s.json", "renamed", code=1)
    tfr("drift", "s.json", "renamed", "--drop", "score,points")
    assert list(tfr_cli.drift("s.json", "renamed", fields="c*")["features"]) == ["city"]
    assert "score" in tfr("drift", *pair, "--drop", "scor", code=2).err


@pytest.mark.parametrize("suffix", ["avro", "parquet", "jsonl", "csv"])
def test_a_dataset_has_not_drifted_from_itself_in_another_format(here, suffix):
    write_records(here / "a", [example(x=[4.3 + n % 2], city=["é"], n=[n]) for n in range(200)])
    tfr("convert", "a", "--unwrap", "-o", f"a.{suffix}")
    (here / "s.json").write_text(tfr("stats", "a", "--json").out)
    features = tfr("drift", "s.json", f"a.{suffix}", "--from", suffix, "--json").json["features"]
    assert {name: one["distance"] for name, one in features.items()} == {"x": 0, "city": 0, "n": 0}


def test_every_type_of_a_table_is_saved_and_compared(here):
    for name, start in (("a", 0), ("b", 150)):
        numbers = range(start, start + 300)
        moments = [datetime(2024, 1, 1) + timedelta(hours=n) for n in numbers]
        columns = {
            "day": [date(2024, 1, 1) + timedelta(n) for n in numbers],
            "local": moments,
            "utc": [moment.replace(tzinfo=UTC) for moment in moments],
            "time": [time(n // 60, n % 60) for n in numbers],
            "price": [Decimal(n) / 4 for n in numbers],
            "huge": [(n - 225) * 7e305 for n in numbers],
            "flag": [n < 300 for n in numbers],
        }
        others = {"null": pa.array([None] * 300, pa.int64()), "nan": [float("nan")] * 300}
        pq.write_table(pa.table(columns | others), f"{name}.parquet")
    document = tfr("stats", "a.parquet", "--json").json
    for saved in (document, {key: document[key] for key in document.keys() - {"sketches"}}):
        (here / "s.json").write_text(json.dumps(saved, sort_keys=True))
        tfr("drift", "s.json", "a.parquet")
        assert (
            "higher: median 2024-05-29 → 2024-10-26"
            in tfr("drift", "s.json", "b.parquet", "--html", "p.html", "-f", code=1).out
        )
        features = tfr_cli.drift("s.json", "b.parquet")["features"]
        assert {name for name in features if features[name]["drifted"]} == set(columns)
        assert all(0.4 < features[name]["distance"] <= 0.5 for name in columns)


def test_statistics_are_recognised_however_they_were_kept(pair, here):
    text = tfr("stats", pair[0], "--json").out
    indented = json.dumps(json.loads(text), indent=2, sort_keys=True)
    wanted = tfr("drift", *pair, "--json", code=1).json
    for content in (
        indented.encode("utf-8-sig"),
        text.encode("utf-16"),
        gzip.compress(text.encode()),
    ):
        (here / "kept").write_bytes(content)
        assert tfr("drift", "kept", pair[1], "--json", code=1).json == wanted
    assert tfr("drift", "-", pair[1], "--json", stdin=text.encode(), code=1).json == wanted
    records = (here / pair[1]).read_bytes()
    assert tfr("drift", "kept", "-", "--json", stdin=records, code=1).json == wanted


def test_statistics_with_any_part_spoiled_are_read_or_refused(here):
    write_records(here / "a", [example(x=[n / 2], t=["a"] * (n + 1)) for n in range(12)])
    text = tfr("stats", "a", "--json").out

    def slots(node):
        for key in node if isinstance(node, dict) else range(min(len(node), 2)):
            yield node, key
            if isinstance(node[key], dict | list):
                yield from slots(node[key])

    draw, codes = random.Random(1), set()
    for _ in range(60):
        document = json.loads(text)
        if draw.random() < 0.3:
            del document["sketches"]
        node, key = draw.choice(list(slots(document)))
        node[key] = draw.choice([None, "x", -1, 0, 1e308, 10**400, [], {}, [[]], 0.5])
        (here / "s.json").write_text(json.dumps(document))
        codes.add(tfr("drift", "s.json", "a", "--html", "p", "-f", code=None).code)
    assert {0, 2} <= codes <= {0, 1, 2}
    (here / "s.json").write_text(text[:-9])
    assert "s.json: these statistics cannot be read" in tfr("drift", "s.json", "a", code=2).err


def test_mistakes_and_damage_give_no_report(pair, here):
    (here / "cut").write_bytes((here / pair[1]).read_bytes()[:-2])
    run = tfr("drift", pair[0], "cut", "--html", "p.html", code=1)
    assert not run.out and "record 499" in run.err
    assert "record 499" in (here / "p.html").read_text()
    tfr("drift", pair[0], "nowhere", code=4)
    tfr("drift", "-", "-", code=2)
    for flags in (["--max-drift", "2"], ["--json", "--html", "-"], ["--html", pair[0], "-f"]):
        assert tfr("drift", *pair, *flags, code=2).out == ""
    for options in ({"max_drift": 2}, {"cast": "n=nonsense"}):
        with pytest.raises(tfr_cli.UsageError):
            tfr_cli.drift(*pair, **options)


def test_an_empty_side_gives_no_verdict(pair, here):
    write_records(here / "empty.tfrecord", [])
    run = tfr("drift", pair[0], "empty.tfrecord", "--html", "p.html", code=4)
    assert "empty.tfrecord has no records" in run.err


@pytest.fixture
def marked_up(here):
    text = MARKUP + "\x1b[2J\uffff"
    write_records(here / "<b>", [example({text: ["a"], "w" * 500: [n]}) for n in range(99)])
    write_records(here / "b", [example({text: [text], "w" * 500: [n]}) for n in range(99)])
    return "<b>", "b"


def test_users_text_stays_text_in_a_terminal_and_in_xml(marked_up):
    assert "\x1b" not in tfr("drift", *marked_up, "--junit", "j.xml", code=1).out
    assert ElementTree.parse("j.xml").getroot()[0][0].get("name").startswith(MARKUP)
