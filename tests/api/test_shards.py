import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tfr_cli
from tests.support import example, frames, tfr, write_records

NAMES = ["a.tfrecord", "a.tfrecord.gz", "a.avro", "a.jsonl", "a.csv", "a.parquet", "a.arrow"]


def shards(inputs, count, **options):
    return [list(tfr_cli.read(inputs, shard=(i, count), **options)) for i in range(count)]


def ids(rows):
    return sorted(row["id"] for row in rows)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("files", [1, 3, 7])
def test_shards_are_disjoint_and_whole_and_none_is_idle(here, name, files):
    tfr_cli.write(({"id": n} for n in range(70)), f"d/{name}", shards=files)
    whole = ids(tfr_cli.read("d/*"))
    for count in (1, 2, 5):
        parts = shards("d/*", count)
        assert ids(row for part in parts for row in part) == whole
        assert all(parts)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_csv_is_never_cut_inside_a_quoted_cell(here, encoding):
    lines = "".join(f'{n},"é\r\n{n},x\r\n"\r\n' for n in range(30))
    (here / "a.csv").write_bytes(f"a title\r\nid,text\r\n{lines}".encode(encoding))
    parts = shards("a.csv", 7, encoding=encoding, skip_lines=1)
    assert ids(row for part in parts for row in part) == list(range(30))


def test_row_groups_are_dealt_whole(here):
    pq.write_table(pa.table({"id": range(40)}), "a.parquet", row_group_size=10)
    assert [ids(part) for part in shards("a.parquet", 2)] == [[*range(20)], [*range(20, 40)]]


def test_files_of_any_sizes_go_to_some_shard(here):
    rng = random.Random(1)
    for trial in range(20):
        sizes = [rng.choice([0, 1, 2, 40]) for _ in range(rng.randrange(1, 6))]
        paths = [
            write_records(
                here / f"{trial}-{at}.tfrecord", [b"%d %d" % (at, n) for n in range(size)]
            )
            for at, size in enumerate(sizes)
        ]
        paths.append(paths[0])
        parts = shards(paths, rng.randrange(1, 12), decoder="bytes")
        assert sorted(row for part in parts for row in part) == sorted(tfr_cli.read(paths, "bytes"))


def test_frames_inside_a_payload_are_not_taken_for_records(here):
    payloads = [frames([b"inner"] * 50) + bytes([n]) for n in range(4)]
    write_records(here / "a.tfrecord", payloads)
    assert [row for part in shards("a.tfrecord", 9, decoder="bytes") for row in part] == payloads


@pytest.mark.parametrize("name", ["a.tfrecord", "a.avro"])
def test_damage_stops_only_its_own_shard_and_has_its_true_place(here, name):
    rng = random.Random(0)
    tfr_cli.write(({"id": n, "x": rng.randbytes(30_000)} for n in range(200)), name)
    data = bytearray((here / name).read_bytes())
    at = len(data) * 5 // 8
    data[at : at + 100_000] = bytes(100_000)
    (here / name).write_bytes(data)
    with pytest.raises(tfr_cli.DataError) as whole:
        list(tfr_cli.read(name))
    with pytest.raises(tfr_cli.DataError) as part:
        list(tfr_cli.read(name, shard=(2, 4)))
    assert part.value.problem.place == whole.value.problem.place
    assert all(list(tfr_cli.read(name, shard=(i, 4))) for i in (0, 1, 3))
    with pytest.warns(UserWarning, match="skipped"):
        kept = [row for part in shards(name, 4, skip_corrupt=True) for row in part]
        assert kept == list(tfr_cli.read(name, skip_corrupt=True))


def test_the_other_shards_records_are_not_decoded(here):
    write_records(here / "a.tfrecord", [example(id=[0]), b"\xff not an Example"])
    tfr("convert", "a.tfrecord", "-o", "a.tfrecord.gz")
    for name in ("a.tfrecord", "a.tfrecord.gz"):
        assert list(tfr_cli.read(name, "example", shard=(0, 2))) == [{"id": [0]}]


@pytest.mark.parametrize("shard", [(2, 2), (-1, 2), (0, 0), 1, (0.5, 2), "12"])
def test_a_wrong_shard_is_refused_at_the_call(shard):
    with pytest.raises(tfr_cli.UsageError, match="shard cannot be"):
        tfr_cli.read("absent", shard=shard)
