"""Spark and Java's Avro accept what `tfr schema --as` prints."""

import json

import pytest
from pyspark.sql.types import StructType

from tests.support import example, sequence_example, tfr, write_records

EXAMPLES = [
    example({"id": [1], "image/encoded": [b"\xff"], "tags": ["a"], "x": [0.5], "never": None}),
    example({"id": [2], "image/encoded": [b"a"], "tags": bytes}),
]
SEQUENCES = [sequence_example({"id": [1]}, {"rgb": [[0.5, 1.0], None]})]


@pytest.mark.parametrize(
    ("payloads", "expected"),
    [
        (EXAMPLES, "id:bigint,image/encoded:binary,never:array<string>,tags:array<string>,x:float"),
        (SEQUENCES, "id:bigint,rgb:array<array<float>>"),
    ],
)
def test_spark_takes_the_schema(spark, tmp_path, payloads, expected):
    printed = tfr("schema", "--as", "spark", write_records(tmp_path / "a", payloads))
    frame = spark.createDataFrame([], StructType.fromJson(printed.json))
    assert frame.schema.simpleString() == f"struct<{expected}>"
    assert not frame.schema["id"].nullable
    in_scala = spark._jvm.org.apache.spark.sql.types.DataType.fromJson(printed.out)
    assert json.loads(in_scala.json()) == printed.json


@pytest.mark.parametrize("payloads", [EXAMPLES, SEQUENCES])
def test_javas_avro_takes_the_schema(spark, tmp_path, payloads):
    printed = tfr("schema", "--as", "avro", write_records(tmp_path / "a", payloads))
    parsed = spark._jvm.org.apache.avro.Schema.Parser().parse(printed.out)
    assert [one.name() for one in parsed.getFields()] == [f["name"] for f in printed.json["fields"]]
