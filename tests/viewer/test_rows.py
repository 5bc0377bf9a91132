"""The viewer's rows are the records that the other commands give, wherever it begins to read."""

import json
import random
import shlex
import threading

import pytest

from tests.bench.viewer_client import Refused
from tests.support import example, frames, tfr, write_records
from tests.viewing import shown, viewing
from tfr_cli.formats.tfrecord import frames as frame_reader
from tfr_cli.formats.tfrecord import window
from tfr_cli.source import dataset, units
from tfr_cli.steps.where import Where
from tfr_cli.viewer import attention, replay

COUNT = 240


@pytest.fixture(autouse=True)
def small_units(monkeypatch):
    monkeypatch.setattr(units, "UNIT_BYTES", 900)
    monkeypatch.setattr(frame_reader, "CHUNK", 150)
    monkeypatch.setattr(window, "CHUNK", 150)
    monkeypatch.setattr(replay, "_MOST_HELD", 160)


@pytest.fixture
def source(here):
    records = [example(id=[n], label=[n % 5], items=[n, n + 1000]) for n in range(COUNT)]
    return write_records(here / "source.tfrecord", records)


def ids_in(*arguments):
    lines = tfr("cat", *arguments, "--fields", "id", "--unwrap").out.splitlines()
    return [json.loads(line)["id"] for line in lines]


def ids_of(rows):
    return [int(shown(row, "id")[0]) for row in rows]


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        *((suffix, "") for suffix in ("tfrecord", "tfrecord.gz", "avro", "parquet", "csv")),
        ("jsonl.zst", ""),
        ("tfrecord", "--shuffle --seed 3"),
        ("avro", "--skip 7 --sample 0.6 -n 100"),
        ("tfrecord.gz", "--explode items"),
        ("parquet", "--unique-by label --tail 4"),
    ],
)
def test_any_page_has_the_records_of_the_command_that_it_shows(source, suffix, options):
    drops = ["--drop", "items"] * (suffix == "csv")
    tfr("split", source, "--shards", 2, "--unwrap", *drops, "-o", f"data/part.{suffix}")
    rng = random.Random(0)
    with viewing("data", *options.split()) as viewer:
        for where in ("", "label == 1 or id > 230"):
            wanted = ids_in("data", *options.split(), *["--where", where] * bool(where))
            for start in [rng.randrange(len(wanted)) for _ in range(4)]:
                rows, _ = viewer.page(start, 12, where=where)
                assert ids_of(rows) == wanted[start : start + 12]
                assert [row["position"] for row in rows] == ids_of(rows)
                found = viewer.ask("find", position=wanted[start], where=where)
                assert found == {"row": wanted.index(wanted[start]), "position": wanted[start]}
            progress = viewer.finished(where=where)
            assert progress["rows"] == progress["tallied"] == len(wanted)
            words = shlex.split(progress["command"])
            tfr(*words[1:], "-f")
            assert ids_in(words[-1]) == wanted


@pytest.mark.parametrize("seed", range(3))
def test_damage_stands_in_its_place_and_the_list_goes_on(here, seed):
    rng, size = random.Random(seed), len(frames([example(id=[0])]))
    data = bytearray(frames([example(id=[n]) for n in range(120)]))
    hit = sorted(rng.sample(range(0, 119, 2), 9))
    for record in hit:
        data[record * size + 14] ^= 1
    (here / "a.tfrecord").write_bytes(data[:-3])
    with viewing("a.tfrecord") as viewer:
        pages = [viewer.page(start, 7) for start in range(0, 113, 7)]
        listed = []
        for rows, after in pages:
            for row in rows:
                listed += [problem["place"] for problem in row["problems"]] + ids_of([row])
            listed += [problem["place"] for problem in after]
        places = {n: f"a.tfrecord: record {n}, offset {n * size}" for n in (*hit, 119)}
        assert listed == [places.get(n, n) for n in range(120)]
        assert viewer.ask("find", position=hit[3])["position"] == hit[3] + 1
        assert "--skip-corrupt" in viewer.finished()["command"]
        rows, after = viewer.page(where="id > 500")
        assert (rows, sum(problem["repeats"] for problem in after)) == ([], 10)


def test_paging_never_reads_a_compressed_file_from_its_start_again(source, monkeypatch):
    tfr("convert", source, "-o", "a.tfrecord.gz")
    opened, open_stream = [], dataset.open_stream
    with viewing("a.tfrecord.gz") as viewer:
        viewer.finished()
        monkeypatch.setattr(dataset, "open_stream", lambda i: opened.append(i) or open_stream(i))
        for start in (0, 20, 200, 100, 220, 10):
            assert ids_of(viewer.page(start, 20)[0]) == list(range(start, start + 20))
    assert len(opened) == 1


def test_a_slow_filter_blocks_nothing_and_stops_when_nobody_asks(source, monkeypatch):
    judged, go_on, mask = threading.Semaphore(0), threading.Event(), Where.mask

    def slow_mask(self, batch):
        judged.release()
        go_on.wait(60)
        return mask(self, batch)

    monkeypatch.setattr(Where, "mask", slow_mask)
    monkeypatch.setattr(attention, "PATIENCE", 0.02)
    monkeypatch.setattr(attention, "_LINGERING", 0)
    with viewing(source, "-j", 1) as viewer:
        while not judged.acquire(blocking=False):
            assert viewer.once("rows", count=5, where="id > 238").status == 202
        assert ids_of(viewer.page(100, 2)[0]) == [100, 101]
        go_on.set()
        # Only the batches that were already in hand are judged: one each by the page and the pass.
        assert sum(judged.acquire(timeout=0.05) for _ in range(4)) <= 1
        assert viewer.finished(where="id > 238")["rows"] == 1


@pytest.mark.parametrize(
    ("where", "place", "message"),
    [
        ("lable == 1", "", "names 'lable'"),
        ("id < 200 or items > 0", "source.tfrecord: record 200", "--where: "),
    ],
)
def test_a_filter_that_the_command_would_refuse_is_refused(source, where, place, message):
    with viewing(source.name) as viewer, pytest.raises(Refused) as refused:
        viewer.finished(where=where)
    assert refused.value.args[0]["place"].startswith(place)
    assert message in refused.value.args[0]["message"]


def test_a_cell_that_is_not_of_its_type_is_shown_and_marked(here):
    (here / "a.csv").write_text("n,m\n1,5\nx,6\n")
    features = {"n": {"type": "int64"}, "m": {"type": "int64"}}
    (here / "c.json").write_text(json.dumps({"version": 1, "features": features}))
    with viewing("a.csv", "--schema", "c.json") as viewer:
        (row,), _ = viewer.page(broken=1)
    assert (shown(row, "n"), shown(row, "m"), row["breaches"][0]["columns"]) == (
        ["x"],
        ["6"],
        ["n"],
    )


@pytest.mark.parametrize("suffix", ["tfrecord", "avro", "jsonl", "csv"])
@pytest.mark.parametrize("is_unique", [False, True])
def test_the_breaches_are_the_records_that_rejects_takes(here, suffix, is_unique):
    rows = [{"id": n % 50, "n": n, "zip": str(10_000 + n), "score": n % 7 / 4} for n in range(60)]
    lines = "".join(json.dumps(row) + "\n" for row in rows).encode()
    tfr("convert", "-o", f"a.{suffix}", stdin=lines)
    features = {
        "id": {"type": "int64", "unique": is_unique},
        "n": {"type": "int64"},
        "zip": {"type": "bytes"},
        "score": {"type": "float", "max": 1.3},
    }
    (here / "c.json").write_text(json.dumps({"version": 1, "features": features}))
    with viewing(f"a.{suffix}", "--schema", "c.json") as viewer:
        assert viewer.finished()["rows"] == 60
        broken, _ = viewer.page(broken=1)
        tfr(*shlex.split(viewer.finished(broken=1)["command"])[1:], code=3)
    written = tfr("cat", f"selection.{suffix}", "--unwrap").out.splitlines()
    assert [row["position"] for row in broken] == [json.loads(line)["n"] for line in written]
    marks = {(*one["columns"], one["value"]) for row in broken for one in row["breaches"]}
    assert marks == {("score", "1.5"), *[("id", None)] * is_unique}
