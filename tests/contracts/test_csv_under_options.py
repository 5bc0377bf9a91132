"""A contract types CSV's cells for `validate`, also where options look at them first."""

import json

import pytest

from tests.support import tfr


@pytest.mark.parametrize(
    ("options", "records"),
    [
        (["--where", "n > 1"], 1),
        (["--where", 'zip == "10000"'], 1),
        (["--unique-by", "n"], 2),
        (["--set", "n=n + 1"], 2),
        (["--fields", "n,zip"], 2),
    ],
)
def test_a_column_of_digits_stays_the_text_that_the_contract_says(here, options, records):
    (here / "a.csv").write_text("n,zip\n1,10000\n2,10001\n")
    features = {"n": {"type": "int64"}, "zip": {"type": "bytes"}}
    (here / "c.json").write_text(json.dumps({"version": 1, "features": features}))
    report = json.loads(tfr("validate", "a.csv", "--schema", "c.json", "--json", *options).out)
    assert (report["ok"], report["records"]) == (True, records)
