"""The options that choose records, each against a plain Python model."""

import json
import random
from collections import Counter
from fractions import Fraction

import pytest

import tfr_cli
from tests.support import example, frame, frames, payloads_of, rows_only, tfr, write_records

FORMATS = ["tfrecord", "jsonl", "csv", "avro", "parquet"]


def random_rows(seed, count=450):
    """About a quarter repeat an earlier one."""
    rng, rows = random.Random(seed), []
    for _ in range(count):
        row = {
            "id": rng.randrange(10**12),
            "label": rng.choice([0, 0, 0, 1, 1, 2]),
            "score": rng.randrange(8) / 2,
            "user": f"u{rng.randrange(150)}",
        }
        rows.append(rng.choice(rows) if rows and rng.random() < 0.25 else row)
    return rows


def saved(folder, rows, form, files=3):
    tfr_cli.write(rows, folder / f"part.{form}", shards=files)
    return folder / f"part-*.{form}"


def read(path):
    rows = tfr("cat", path).rows
    return [{k: v[0] if isinstance(v, list) else v for k, v in row.items()} for row in rows]


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def firsts(rows, key, most=1):
    seen, kept = Counter(), []
    for row in rows:
        seen[key(row)] += 1
        kept += [row] if seen[key(row)] <= most else []
    return kept


def whole(row):
    return tuple(sorted(row.items()))


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("seed", range(3))
def test_options_take_effect_in_order(tmp_path, form, seed):
    rng, rows = random.Random(f"{form}{seed}"), random_rows(seed)
    data, out, rejects = saved(tmp_path / "in", rows, form), tmp_path / "o.jsonl", tmp_path / "r"
    skip, most, count = rng.randrange(50), rng.randrange(1, 99), rng.randrange(1, 99)
    by = [[], ["user", "label"], ["score", "id"]][seed]
    cut = rng.choice(["-n", "--tail"]) if seed else "--tail"
    run = tfr(
        *("convert", data, "-o", out, "--skip", skip, "--where", "score > 0.5", "--drop", "user"),
        *(["--unique-by", ",".join(by)] if by else ["--unique"]),
        *("--limit-per", f"label={most}", cut, count, "--rejects", rejects),
        *("--memory", rng.choice(["1kB", "1GB"]), "-j", rng.choice([1, 3])),
    )
    numbered = list(enumerate(rows))[skip:]
    matches = [pair for pair in numbered if pair[1]["score"] > 0.5]
    unique = firsts(matches, lambda pair: tuple(pair[1][name] for name in by or pair[1]))
    limited = firsts([row for _, row in unique], lambda row: row["label"], most)
    kept = limited[:count] if cut == "-n" else limited[-count:]
    assert read(out) == [{k: v for k, v in row.items() if k != "user"} for row in kept]
    dropped = [row for at, row in numbered if at not in dict(unique)]
    set_aside = read(rejects)
    assert set_aside and set_aside == dropped[: len(set_aside) if cut == "-n" else None]
    if cut == "--tail":
        assert f"Read {len(numbered)}, kept {len(kept)}" in run.err
        assert f"{len(numbered) - len(matches)} by --where" in run.err
        assert f"{len(matches) - len(unique)} by --unique" in run.err


@pytest.mark.parametrize("form", FORMATS)
def test_unique_is_the_same_however_it_runs(tmp_path, form):
    rows = random_rows(7)
    data, expected = saved(tmp_path, rows, form), firsts(rows, whole)
    outputs = {tfr("cat", data, "--unique", "--memory", m).raw for m in ("1kB", "20kB", "1GB")}
    with rows_only():
        outputs.add(tfr("cat", data, "--unique").raw)
    assert [len(output.splitlines()) for output in outputs] == [len(expected)]
    report = tfr("count", data, "--unique", "--by", "label", "--json").json
    assert report["records"] == len(expected)
    labels = Counter(row["label"] for row in expected).most_common()
    assert [(one["value"], one["records"]) for one in report["values"]] == labels
    assert tfr_cli.count(data, unique_by="user") == len({row["user"] for row in rows})


def test_equal_is_as_diff_has_it(tmp_path):
    lines = [{"a": 1, "b": "x"}, {"b": "x", "a": 1.0, "c": None}, {"a": "1", "b": "x"}]
    assert tfr("cat", "--unique", stdin=jsonl(lines)).rows == [lines[0], lines[2]]
    payloads = [example(a=[1], b=["x"]), example(b=["x"], a=[1]), example(a=[1.0], b=["x"])]
    run = tfr("cat", "--unique", "--to", "tfrecord", stdin=frames(payloads))
    assert payloads_of(run.raw) == [payloads[0], payloads[2]]


def test_columns_and_rows_give_equal_records_equal_digests(tmp_path):
    """The second file has a value of another type, so it is read as rows."""
    floats = [0.0, -0.0, 1.0, 2.5, 1e15, 1e19, 1e-7, -3e9, None]
    rows = [{"z": x, "é": {"b": [x, 1], "a": None}, "t": 'a"\n\u2028'} for x in floats]
    (tmp_path / "a.jsonl").write_bytes(jsonl(rows))
    (tmp_path / "b.jsonl").write_bytes(jsonl([{"z": "text"}, *rows]))
    assert tfr_cli.count(tmp_path / "*", unique=True) == len(rows) + 1
    assert tfr_cli.count(tmp_path / "*", unique_by=["z", "é/b"]) == len(rows) + 1


def test_a_folder_is_a_field(tmp_path):
    for day in (1, 2):
        tfr_cli.write([{"a": 1}, {"a": 1}, {"a": day}], tmp_path / f"day={day}" / "part.avro")
    assert tfr("count", tmp_path, "--unique").out == "3\n"
    assert tfr("count", tmp_path, "--unique", "--no-partitions").out == "2\n"
    assert tfr("count", tmp_path, "--by", "day").out == "3\t1\n3\t2\n"
    run = tfr("merge", tmp_path, "--interleave", "--limit-per", "day=1", "--to=jsonl", "-o", "-")
    assert run.rows == [{"a": 1, "day": 1}, {"a": 1, "day": 2}]


@pytest.mark.parametrize("form", FORMATS)
def test_count_by(tmp_path, form):
    rows = random_rows(1)
    data = saved(tmp_path, rows, form)
    for name in ("user", "score"):
        counts = Counter(row[name] for row in rows if row["label"])
        expected = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
        assert list(tfr_cli.count(data, by=name, where="label > 0").items()) == expected


def test_count_by_lists_gaps_and_odd_text():
    payloads = [example(t=["a", "b", "a"]), example(t=["b"]), example(t=bytes), example()]
    data = frames([*payloads, example(t=["\x1b\t"]), example(t=[b"\xff"])])
    lines = ["2\tb", "2\tnull", "1\t\\x1b\\t", "1\ta", '1\t{"base64":"/w=="}']
    assert tfr("count", "--by", "t", stdin=data).out.splitlines() == lines


@pytest.mark.parametrize("form", ["tfrecord", "csv", "parquet"])
def test_a_short_shuffle_is_the_start_of_the_whole(tmp_path, form):
    data = saved(tmp_path, random_rows(2), form, files=9)
    everything = tfr("cat", data, "--shuffle").rows
    for count, memory in [(1, "1GB"), (20, "1GB"), (120, "1kB"), (250, "1kB"), (1000, "1GB")]:
        run = tfr("cat", data, "--shuffle", "-n", count, "--memory", memory)
        assert run.rows == everything[:count]
    balanced = tfr("cat", data, "--shuffle", "--limit-per", "label=9", "-n", 20).rows
    assert balanced == firsts(everything, lambda row: str(row["label"]), 9)[:20]


def test_tail_keeps_places(tmp_path):
    path = write_records(tmp_path / "a.tfrecord", [example(n=[n]) for n in range(9)])
    everything = tfr("cat", path, "--with-source").rows
    for count in (0, 2, 9, 10):
        assert (
            tfr("cat", path, "--with-source", "--tail", count).rows
            == everything[9 - min(count, 9) :]
        )


@pytest.mark.parametrize("seed", range(5))
def test_stratify_deals_each_value_to_within_one(tmp_path, seed):
    rng, form = random.Random(seed), FORMATS[seed]
    rows, feature = firsts(random_rows(seed), whole), rng.choice(["label", "user", "score"])
    weights = {name: rng.randrange(1, 80) for name in "abcd"[: rng.randrange(2, 5)]}
    data = saved(tmp_path / "in", rows, form)
    ratio = ",".join(f"{name}={weight}" for name, weight in weights.items())

    def parts(folder, *options):
        tfr(
            "split",
            data,
            "--ratio",
            ratio,
            "--stratify",
            feature,
            "-o",
            folder / "p.jsonl",
            *options,
        )
        return {name: read(folder / f"p-{name}*") for name in weights}

    found = parts(tmp_path / "one")
    assert sorted(whole(row) for part in found.values() for row in part) == sorted(map(whole, rows))
    for name, part in found.items():
        have = Counter(row[feature] for row in part)
        for value, size in Counter(row[feature] for row in rows).items():
            assert abs(have[value] - Fraction(size * weights[name], sum(weights.values()))) < 1
    assert parts(tmp_path / "two", "-j", 1, "--shards", 2) == found
    assert parts(tmp_path / "three", "--seed", 1) != found


@pytest.mark.parametrize("form", FORMATS)
def test_overlap(tmp_path, form):
    rows = random_rows(3)
    train, test = rows[:300], rows[300:]
    a, b = saved(tmp_path / "a", train, form), saved(tmp_path / "b", test, "avro")
    users = firsts([r["user"] for r in test if r["user"] in {r["user"] for r in train}], str)
    for memory in ("1kB", "1GB"):
        compare = ("diff", a, b, "--overlap", "--json", "--memory", memory)
        report = tfr(*compare, code=1).json
        assert report["shared"] == len(set(map(whole, train)) & set(map(whole, test)))
        report = tfr(*compare, "--by", "user", code=1).json
        assert (report["shared"], report["examples"]) == (len(users), users[:5])
    place = report["places"][0]["a"]
    assert read(place["file"])[place["index"]]["user"] == users[0]


def test_overlap_of_values(tmp_path):
    a = write_records(tmp_path / "a.tfrecord", [example(u=["7", "8"]), example(), example(u=["8"])])
    (b := tmp_path / "b.jsonl").write_bytes(
        jsonl([{"v": 1}, {"u": 8, "v": 1}, {"u": 8, "v": 2}, {"u": 9}])
    )
    assert (
        "share 1 distinct value of 'u'" in tfr("diff", a, b, "--overlap", "--by", "u", code=1).out
    )
    assert "share no record" in tfr("diff", a, b, "--overlap").out


CONTRACT = {
    "version": 1,
    "checks": ["score < 3"],
    "features": {
        "id": {"type": "int64", "unique": True},
        "label": {"type": "int64", "max": 1},
        "score": {"type": "float"},
        "user": {"type": "bytes"},
    },
}


@pytest.mark.parametrize("form", FORMATS)
def test_rejects_take_what_breaks_the_contract(tmp_path, form):
    rows = random_rows(4, 200)
    data, out, bad = saved(tmp_path / "in", rows, form), tmp_path / "out", tmp_path / f"bad.{form}"
    (contract := tmp_path / "c.json").write_text(json.dumps(CONTRACT))
    options = "--schema", contract, "--rejects", bad, "-f"
    run = tfr("split", data, "--shards", 2, "-o", out / "a.tfrecord", *options, code=3)
    good = firsts([r for r in rows if r["label"] < 2 and r["score"] < 3], lambda row: row["id"])
    assert read(out) == good
    assert Counter(map(whole, read(bad))) == Counter(map(whole, rows)) - Counter(map(whole, good))
    assert f"dropped {len(rows) - len(good)} by the contract" in run.err
    tfr("validate", out, "--schema", contract)
    tfr("cat", out, "--schema", contract, "--rejects", tmp_path / "none.tfrecord")


def test_rejects_are_unchanged(tmp_path):
    (contract := tmp_path / "c.json").write_text(json.dumps(CONTRACT))
    table = b"id,label,score,user\n1,0,1.50,a\n2,abc,1.50,b\n003,1,9.0,c\n"
    bad = tmp_path / "bad.csv"
    options = "--schema", contract, "--where", "label == 0", "--fields", "id", "--rejects", bad
    assert len(tfr("cat", "--from", "csv", *options, stdin=table, code=3).rows) == 1
    assert bad.read_bytes() == table.replace(b"1,0,1.50,a\n", b"")
    payloads, bad = [example(a=[1], b=[2]), example(b=[2], a=[1])], tmp_path / "bad.tfrecord"
    path = write_records(tmp_path / "a.tfrecord", payloads)
    assert len(list(tfr_cli.read(path, unique=True, drop="a", rejects=bad))) == 1
    assert bad.read_bytes() == frame(payloads[1])


@pytest.mark.parametrize(
    ("header", "row", "options"),
    [
        ('a;"b;c"\r\n', '1,50;"x\r\né"\r\n', []),
        ("", "NA\t007\n", ["--no-header", "--null", "NA"]),
        ("a,b\n", '"\\"",é\n', ["--escape", "\\", "--encoding", "cp1252"]),
    ],
)
def test_rejected_csv_keeps_its_dialect(tmp_path, header, row, options):
    encoding = "cp1252" if "cp1252" in options else "utf-8"
    (table := tmp_path / "a.csv").write_bytes((header + 3 * row).encode(encoding))
    tfr("cat", table, "--unique", "--rejects", tmp_path / "r.csv", *options)
    assert (tmp_path / "r.csv").read_bytes() == (header + 2 * row).encode(encoding)


def test_a_failed_run_leaves_no_rejects(tmp_path):
    data = frames([example(a=[1])] * 3)[:-1]
    tfr("convert", "--unique", "--rejects", "r", "-o", "o", stdin=data, cwd=tmp_path, code=1)
    assert not list(tmp_path.iterdir())


def test_a_record_that_does_not_decode_keeps_its_place():
    payloads = [example(a=[n // 2]) for n in range(8)]
    data = frames([*payloads[:5], b"\x0a\x05ab", *payloads[5:]])
    run = tfr("cat", "-d", "example", "--unique-by", "a", stdin=data, code=1)
    assert [row["a"] for row in run.rows] == [[0], [1], [2]] and "record 5" in run.err
    run = tfr("cat", "-d", "example", "--unique-by", "a", "--skip-corrupt", stdin=data, code=3)
    assert len(run.rows) == 4


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("cat --unique-by lable", 2, "Did you mean 'label'?"),
        ("count --by lable", 2, "Did you mean 'label'?"),
        ("cat --limit-per label", 2, "FEATURE=N"),
        ("cat --limit-per tags=1", 1, "record 0, offset 0: --limit-per 'tags' has 2 values"),
        ("cat --tail 1 -n 1", 2, "do not go together"),
        ("cat --rejects r", 2, "no option drops records"),
        ("cat --unique --rejects a.tfrecord -f", 2, "input"),
        ("convert --unique --rejects o -o o", 2, "same file"),
        ("split --shards 2 --stratify label -o o", 2, "Add --ratio"),
        ("split --ratio a=1,b=1 --stratify label --by label -o o", 2, "Choose one"),
        ("split --window 1s --tail 1 -o o", 2, "--tail needs the whole input"),
        ("diff a.tfrecord --by label", 2, "Add --overlap"),
    ],
)
def test_refusals(tmp_path, arguments, code, message):
    path = write_records(tmp_path / "a.tfrecord", [example(label=[1], tags=[1, 2])])
    assert message in tfr(*arguments.split(), path.name, cwd=tmp_path, code=code).err
    assert list(tmp_path.iterdir()) == [path]


def test_keywords(tmp_path):
    rows = random_rows(5, 60)
    data = saved(tmp_path / "in", rows, "jsonl")
    expected = firsts(firsts(rows, whole), lambda row: row["label"], 4)[-5:]
    assert list(tfr_cli.read(data, unique=True, limit_per={"label": 4}, tail=5)) == expected
    assert len(tfr_cli.write(rows, tmp_path / "o.avro", ratio="a=1,b=1", stratify="label")) == 2
    tfr_cli.write(rows, tmp_path / "o.csv", where="label > 0", rejects=tmp_path / "r.avro")
    assert list(tfr_cli.read(tmp_path / "r.avro")) == [row for row in rows if not row["label"]]
    with pytest.raises(tfr_cli.UsageError, match="whole input"):
        tfr_cli.read(data, unique=True, shard=(0, 2))
