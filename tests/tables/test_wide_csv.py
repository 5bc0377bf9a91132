"""Rows that are long enough for the core to take many bytes at once, against plain Python."""

from random import Random

import pytest

from tests.support import needs_core, tfr
from tests.tables.random_text import python_only
from tfr_cli.formats import lines

_ODD_CELLS = ("", '"a,b"', '"x\ny"', 'in"side', "é", "a;b", "=1", "1.2345678x", "1.23456789e2", ",")


def number(random):
    digits = "".join(random.choices("0123456789", k=random.randint(1, 13)))
    short = f"{random.choice(('', '-'))}{random.randrange(99)}.{digits}"
    return short if random.random() < 0.8 else repr(random.uniform(-9, 9))


def word(random):
    return "".join(random.choices("abcxyz", k=random.choice((*range(1, 19), 32, 33, 70, 140))))


@needs_core
@pytest.mark.parametrize("seed", range(6))
def test_wide_rows_convert_as_they_do_in_python(tmp_path, monkeypatch, seed):
    random, ending = Random(seed), ("\n", "\r\n", "\r")[seed % 3]
    columns = random.choices((number, word), k=random.randint(8, 24))
    rows = [[f"c{at}" for at in range(len(columns))]]
    for _ in range(80):
        rows.append([make(random) for make in columns])
        if seed > 1 and random.random() < 0.15:
            rows[-1][random.randrange(len(columns))] = random.choice(_ODD_CELLS)
    (tmp_path / "in.csv").write_bytes("".join(",".join(row) + ending for row in rows).encode())
    monkeypatch.setattr(lines, "BATCH_BYTES", 3000)

    def outcomes():
        for source, target in (("in.csv", "out.avro"), ("out.avro", "out.csv")):
            flags = "--skip-corrupt", "--allow", "text-column", "-f", "-j", 1
            run = tfr("convert", tmp_path / source, "-o", tmp_path / target, *flags, code=None)
            yield run.code, run.err, (tmp_path / target).read_bytes()

    with python_only():
        expected = list(outcomes())
    assert list(outcomes()) == expected
