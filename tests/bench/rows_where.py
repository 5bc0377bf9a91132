"""Choosing records by an expression."""

from measure import expect, race
from table import faster

EXPRESSION = "label == 0 and dense_0 > 0.5 and cat_3 != '9e3779b1'"


def convert(bench):
    data = bench.data("clicks")
    kept = int(bench.run("count", data.path, "--where", EXPRESSION).out)
    expect(0 < kept < data.records, True, "--where keeps some records, and drops some")
    ours = bench.writing(
        "convert", data._replace(records=kept), "a.tfrecord", "--where", EXPRESSION
    )
    ours, theirs = race(ours, bench.peer("tf", "tf_parse", data))
    name = "`convert --where` clicks, by three features"
    yield faster(name, ours, "`tf.io.parse_example`", theirs, 3)


CASES = [convert]
