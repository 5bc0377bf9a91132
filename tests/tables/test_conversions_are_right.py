"""With no options, a conversion fails and writes nothing, or another reader finds every value.

Each allowance below stands under "What a conversion changes" in docs/formats.md.
TFR_SEEDS=300 tries more tables.
"""

import json
import os
import random
import re
import struct
from contextlib import nullcontext, suppress
from decimal import Decimal

import pytest

from tests.support import rows_only
from tests.tables.saved_tables import cell_of, json_form, load, random_table, save

SUFFIXES = ("avro", "parquet", "arrow", "jsonl", "csv", "tfrecord")
NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?(e[-+]?[0-9]+)?")


def float32(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def is_same(found, value):
    """In its own form or its JSON one. 1 is 1.0, but is neither true nor "1"."""
    if isinstance(value, list):
        return (
            isinstance(found, list) and len(found) == len(value) and all(map(is_same, found, value))
        )
    if isinstance(value, dict):
        return isinstance(found, dict) and all(
            is_same(found.get(n), value.get(n)) for n in found | value
        )
    if isinstance(found, Decimal) and type(value) is int:
        return found == value
    found, value = json_form(found), json_form(value)
    return found == value and isinstance(found, bool) == isinstance(value, bool)


def is_in_feature(found, value):
    if isinstance(found, bytes):
        form = json_form(value)
        return found == value or json_form(found) == form or found.decode(errors="replace") == form
    if isinstance(value, str | bytes) or isinstance(found, int):
        return found == value or json_form(found) == value
    if value != value or found != float32(float(value)):
        return found != found and value != value
    if found == value or (isinstance(value, float) and abs(value) <= 2**24):
        return True
    # Or it is a short spelling of that float32.
    return any(Decimal(f"{found:.{digits}g}") == Decimal(str(value)) for digits in range(1, 10))


def is_in_cell(cell, value, is_float32):
    if isinstance(value, list) and len(value) == 1 and is_in_cell(cell, value[0], is_float32):
        return True
    if isinstance(json_form(value), str) or value is None:
        return cell in (cell_of(value), "'" + cell_of(value))
    with suppress(ValueError):
        return is_printed(json.loads(cell), value, is_float32)
    return False


def is_printed(found, value, is_float32):
    """A float32 has its shortest spelling."""
    if is_float32 and isinstance(found, list):
        return is_same(
            [float32(item) if isinstance(item, float) else item for item in found], value
        )
    if is_float32 and isinstance(found, dict):
        return all(is_printed(found[name], item, True) for name, item in value.items())
    return is_same(float32(found) if is_float32 and isinstance(found, float) else found, value)


def holds(suffix, record, name, value, is_float32):
    """Whether a record, as a format's own reader gives it, has this value of a column."""
    is_flattened = suffix in ("csv", "tfrecord") and name not in record
    if is_flattened and any(key.startswith(f"{name}/") for key in record):
        members = (value or {"p": None, "q": None}).items()
        return all(holds(suffix, record, f"{name}/{n}", item, is_float32) for n, item in members)
    found = record.get(name)
    if suffix == "csv":
        return is_in_cell(found or "", value, is_float32)
    if suffix != "tfrecord" or None in (found, value):
        return is_printed(found, value, is_float32)
    values = value if isinstance(value, list) else [value]
    return len(found) == len(values) and all(map(is_in_feature, found, values))


def readings(cell):
    """What a cell of CSV may be taken for, since the file records no types."""
    yield cell or None
    if NUMBER.fullmatch(cell):
        yield json.loads(cell)
        yield Decimal(cell)
    if cell in ("true", "false") or cell.startswith('{"base64"'):
        yield json.loads(cell) if cell[0] != "{" else b"\xff\0"
    if cell == "NA":
        yield None


def expected_values(source, value):
    if source == "csv":
        return list(readings(cell_of(value)))
    if source == "tfrecord" and not isinstance(value, list | None):
        return [[value]]
    is_text = source == "jsonl" and not isinstance(value, bytes | list | dict)
    return [json_form(value) if is_text else value, value]


def may_refuse(source, target, kinds):
    """Text can leave doubt, and so can mixed types. Otherwise only a feature is too small."""
    is_mixed = any(kind.arrow is None for kind in kinds.values())
    return source == "csv" or target == "tfrecord" or (is_mixed and target in ("parquet", "arrow"))


@pytest.mark.parametrize("seed", range(int(os.environ.get("TFR_SEEDS", "2"))))
@pytest.mark.parametrize("source", SUFFIXES)
def test_a_conversion_is_right_or_refused(here, source, seed):
    chance = random.Random(f"{source} {seed}")
    kinds, rows = random_table(chance, source)
    save(here / f"in.{source}", kinds, rows, chance)
    last = max((at for at, row in enumerate(rows) if any(map(cell_of, row.values()))), default=-1)
    least = last + 1 if source == "csv" else len(rows)
    for target in SUFFIXES:
        with rows_only() if seed % 2 else nullcontext():
            run = here(f"convert in.{source} -o out.{target}", code=None)
        if run.code:
            has_no_column = all(value is None for row in rows for value in row.values())
            assert run.code == 1 and not list(here.path.glob(f"*out.{target}*")), run.err
            assert may_refuse(source, target, kinds) or has_no_column, (target, run.err, rows)
            continue
        records = load(here / f"out.{target}")
        assert least <= len(records) <= len(rows), (target, records, rows)
        for record, row in zip(records, rows, strict=False):
            assert {key.split("/")[0] for key in record} <= row.keys(), (target, record, row)
            for name, value in row.items():
                is_float32 = "float" in str(kinds[name].arrow) and source not in ("jsonl", "csv")
                choices = expected_values(source, value)
                is_held = any(holds(target, record, name, one, is_float32) for one in choices)
                assert is_held, (target, name, record, row)
