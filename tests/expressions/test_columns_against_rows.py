"""The core's evaluator against the rows', on seeded random expressions and tables."""

import json
import random
from collections import Counter
from unittest import mock

import pytest

from tests.fuzz import fuzz_expressions as fuzz
from tests.fuzz.kit import Choices
from tests.random_tables import batch_of
from tests.support import example, rows_only
from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.expressions.judge import Judge
from tfr_cli.expressions.syntax import parse
from tfr_cli.expressions.tree import FAILED, FALSE, TRUE, UNKNOWN
from tfr_cli.formats.base import ReadOptions
from tfr_cli.formats.batch import Places
from tfr_cli.formats.json.batch import JsonBatch
from tfr_cli.formats.tfrecord.batch import FrameBatch
from tfr_cli.limits import Limits
from tfr_cli.native import CORE

pytestmark = pytest.mark.skipif(not CORE, reason="only the core has columns")


def choices_of(rng):
    return Choices(rng.randbytes(200))


def test_random_expressions_agree():
    rng, seen = random.Random(1), Counter()
    rows = [fuzz.random_row(choices_of(rng)) for _ in range(200)]
    for _ in range(200):
        expression = parse(fuzz.Writer(choices_of(rng)).condition(3))
        seen.update(fuzz.compare(expression, rng.sample(rows, 12)))
    assert min(seen[truth] for truth in (TRUE, FALSE, UNKNOWN, FAILED)) > 150


def test_random_values_agree():
    rng, taken = random.Random(5), 0
    rows = [fuzz.random_row(choices_of(rng)) for _ in range(200)]
    for _ in range(500):
        expression = parse(fuzz.random_formula(choices_of(rng)), is_condition=False)
        taken += fuzz.compare_values(expression, rng.sample(rows, 3), choices_of(rng))
    assert taken > 100


def _examples(rng):
    odd = [[1], [2, 3], [4.3], [b"1"], int, float, None]
    usual = {name: rng.choice(odd) for name in ("a", "b", "a/b")}
    rows = ({n: rng.choice([v] * 8 + odd[:1]) for n, v in usual.items()} for _ in range(3))
    payloads = [example({n: v for n, v in row.items() if rng.random() < 0.8}) for row in rows]
    return FrameBatch.of(payloads, Places("in", 0), "example", DecoderOptions())


def _json_lines(rng):
    odd = [1, 2**70, 1.5, True, "1", "NaN", None, [], [1, None], [[2]]]
    odd += [{"b": 1}, {"base64": "/w=="}]
    rows = [{n: rng.choice(odd) for n in ("a", "b", "a/b") if rng.random() < 0.5}]
    rows += [rng.choice([rows[0]] * 8 + [1, {"context": rows[0], "feature_lists": {}}])]
    return JsonBatch.of([json.dumps(row).encode() for row in rows], Places("in", 0), ReadOptions())


@pytest.mark.parametrize("make", [_examples, _json_lines])
@pytest.mark.parametrize("text", ["a == 1", "any(`a/b` > 1)", "len(a) == 1 or b is None", "a > ''"])
def test_types_learned_from_earlier_batches_change_nothing(make, text):
    rng, judge = random.Random(4), Judge([parse(text)], Limits())
    for _ in range(80):
        batch = make(rng)
        with rows_only():
            expected = Judge([parse(text)], Limits()).verdicts(batch)
        assert judge.verdicts(batch) == expected, bytes(batch.data)


def test_garbled_text_is_parsed_or_refused():
    rng = random.Random(2)
    for _ in range(300):
        fuzz.check(b"\3" + rng.randbytes(200))


@pytest.mark.parametrize(
    "text",
    [
        "small in [1, 2] and float >= 0.5 and not contains(string, 'a')",
        "len(floats) == len(longs) and all(floats <= 4.3 or smalls[0] == 1)",
        "small != 0 and 6 / small > 1",
        "`user/age` is None or at > '2024-01-01' or len(gone) > 0",
    ],
)
def test_usual_expressions_need_no_rows(text):
    rng = random.Random(3)
    batch = batch_of([fuzz.random_row(choices_of(rng)) for _ in range(50)], fuzz.SCHEMA)
    with mock.patch.object(Judge, "_on_rows", side_effect=AssertionError):
        (truths,) = Judge([parse(text)], Limits()).verdicts(batch).truths
    assert TRUE in truths
