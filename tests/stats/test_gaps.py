"""Records that lack some fields are tallied as columns, with the figures that their rows give."""

import json
from random import Random
from unittest import mock

import pytest

from tests.support import rows_only, tfr
from tfr_cli.native import CORE
from tfr_cli.stats.tally import Tally


def record(random, levels=2):
    makers = {
        "id": lambda: random.randrange(50),
        "score": random.random,
        "word": lambda: random.choice(["a" * 60, "b" * 60, "NaN"]),
        "point": lambda: [random.random() for _ in range(3)],
        "flags": lambda: [random.random() < 0.5 for _ in range(random.randrange(3))],
    }
    if levels:
        makers["inner"] = lambda: record(random, levels - 1)
        makers["parts"] = lambda: [record(random, levels - 1) for _ in range(random.randrange(3))]
    names = random.sample(list(makers), random.randrange(len(makers)))
    return {name: makers[name]() for name in names}


@pytest.mark.skipif(not CORE, reason="only the core has columns")
@pytest.mark.parametrize("seed", range(3))
def test_missing_fields_give_the_figures_of_the_rows(tmp_path, seed):
    random, path = Random(seed), tmp_path / "in.jsonl"
    path.write_text("".join(json.dumps(record(random)) + "\n" for _ in range(10 + 30 * seed)))
    with rows_only():
        expected = tfr("stats", path, "--json").out
    with mock.patch.object(Tally, "_add_decoded", side_effect=AssertionError("rows were made")):
        assert tfr("stats", path, "--json").out == expected
