"""Real Spark jobs read and write through `format("tfr")`."""

import datetime as dt
import json
import os
import subprocess
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions

import tfr_cli
from tests.demo_data import write_demo
from tests.pages import blocks
from tests.support import ROOT, example, frames, tfr, write_records

PARSE = """
import glob, json, sys
import tensorflow as tf
spec = {name: tf.io.FixedLenFeature([size], tf.float32) for name, size in [("y", 1), ("x", 2)]}
records = tf.data.TFRecordDataset(glob.glob(sys.argv[1] + "/*"), "GZIP")
parsed = (tf.io.parse_single_example(record, spec) for record in records)
print(json.dumps(sorted([*row["y"].numpy().tolist(), row["x"].numpy().tolist()] for row in parsed)))
"""


@pytest.fixture(scope="module", autouse=True)
def registered(spark):
    tfr_cli.spark.register(spark)


def load(spark, path, **options):
    return spark.read.format("tfr").options(**options).load(str(path))


def save(frame, path, mode="overwrite", **options):
    frame.write.format("tfr").mode(mode).options(**options).save(str(path))


def ids_in(folder):
    return sorted(row["id"][0] for row in tfr_cli.read(folder))


def test_a_job_writes_training_data_that_tensorflow_and_spark_read(spark, tmp_path):
    table = spark.range(100).selectExpr("id as a", "if(id % 3 = 0, null, id / 2) as b", "-id as c")
    packed = table.na.fill(0).select(
        functions.col("a").cast("float").alias("y"),
        functions.array("b", "c").cast("array<float>").alias("x"),
    )
    save(packed.repartition(3), tmp_path / "out", compression="gzip")
    names = [f"part-0000{n}-of-00003.tfrecord.gz" for n in range(3)]
    assert sorted(os.listdir(tmp_path / "out")) == names
    wanted = [[n, [n / 2 if n % 3 else 0, -n]] for n in range(100)]

    command = [os.environ["TFR_TENSORFLOW_PYTHON"], "-c", PARSE, tmp_path / "out"]
    assert json.loads(subprocess.check_output(command)) == wanted
    back = load(spark, tmp_path / "out")
    assert back.dtypes == [("x", "array<float>"), ("y", "float")]
    assert sorted([row.y, row.x] for row in back.collect()) == wanted


def failing(frame, attempts):
    """Partition 1 dies in its first `attempts`, after it has handed over some rows."""

    def fail(batches):
        from pyspark import TaskContext

        yield from batches
        task = TaskContext.get()
        if task.partitionId() == 1 and task.attemptNumber() < attempts:
            raise RuntimeError("the task is lost")

    return frame.mapInArrow(fail, frame.schema)


def test_retried_and_failed_tasks_duplicate_and_lose_nothing(spark, tmp_path):
    out, frame = tmp_path / "out", spark.range(0, 30_000, numPartitions=2)
    save(failing(frame, attempts=1), out)
    names = ["part-00000-of-00002.tfrecord", "part-00001-of-00002.tfrecord"]
    assert (sorted(os.listdir(out)), ids_in(out)) == (names, list(range(30_000)))

    with pytest.raises(Exception, match="the task is lost"):
        save(failing(spark.range(0, 10, numPartitions=2), attempts=2), out)
    # A task that Spark has given up on may still be writing its hidden file.
    shown = sorted(name for name in os.listdir(out) if not name.startswith("."))
    assert (shown, ids_in(out)) == (names, list(range(30_000)))


def test_of_two_finished_attempts_only_the_one_that_spark_names_is_kept(spark, tmp_path):
    from tfr_cli.spark.source import TfrDataSource

    writer = TfrDataSource({"path": str(tmp_path)}).writer(spark.range(1).schema, False)
    attempts = [writer.write(iter([pa.record_batch({"id": [1, 2]})])) for _ in range(2)]
    assert tfr_cli.count(tmp_path, allow_missing=True) == 0
    writer.commit(attempts[1:])
    assert (len(os.listdir(tmp_path)), ids_in(tmp_path)) == (1, [1, 2])


def test_append_adds_and_overwrite_replaces(spark, tmp_path):
    out = tmp_path / "out"
    write_records(out / "old.tfrecord", [example(id=[0])])
    (out / "README.md").write_text("stays")
    (out / "link").symlink_to(write_records(tmp_path / "far" / "a.tfrecord", []).parent)
    save(spark.range(1, 3, numPartitions=3), out, "append")
    assert ids_in(out) == [0, 1, 2]
    save(load(spark, out, where="id > 1"), out)
    assert sorted(os.listdir(out)) == ["README.md", "link", "part-00000-of-00001.tfrecord"]
    assert (ids_in(out), os.listdir(tmp_path / "far")) == ([2], ["a.tfrecord"])


def test_a_large_file_is_read_in_parallel_and_damage_fails_the_job(spark, tmp_path):
    nested = frames([example(id=[-1])] * 30_000)
    path = write_records(tmp_path / "a.tfrecord", [example(id=[n], x=[nested]) for n in range(40)])
    frame = load(spark, path, fields="id")
    rows = frame.select("id", functions.spark_partition_id()).collect()
    assert ([row.id for row in rows], {row[1] for row in rows}) == (list(range(40)), {0, 1})
    assert [row.id for row in load(spark, path, skip=19, limit=2).select("id").collect()] == [
        19,
        20,
    ]

    os.truncate(path, path.stat().st_size - 1)
    with pytest.raises(Exception, match=r"a\.tfrecord: record 39"):
        load(spark, path, fields="id").collect()


def test_a_tables_types_go_both_ways(spark, tmp_path):
    frame = spark.range(1).selectExpr(
        "cast(id as int) as id",
        "'é' as text",
        "cast(12.5 as decimal(9, 2)) as price",
        "timestamp'2024-02-29 12:00:00.000001' as at",
        "timestamp_ntz'2024-02-29 12:00:00' as local",
        "map('k', id) as counts",
        "named_struct('days', array(date'2024-02-29', null)) as visit",
    )
    save(frame, tmp_path / "t", to="avro", codec="snappy")
    back = load(spark, tmp_path / "t")
    assert (back.dtypes, back.collect()) == (frame.dtypes, frame.collect())


def test_types_that_spark_lacks_and_a_schema_of_the_users(spark, tmp_path):
    columns = {
        "big": pa.array([2**64 - 1], "uint64"),
        "n": pa.array([1], "uint8"),
        "t": [dt.time(1)],
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    row = load(spark, tmp_path, rename=json.dumps({"n": "m"}), unwrap=False).first()
    assert row.asDict() == {"big": Decimal(2**64 - 1), "m": 1, "t": "01:00:00.000000"}
    given = spark.read.format("tfr").schema("n double").load([str(tmp_path)] * 2)
    assert [tuple(row) for row in given.collect()] == [(1.0,), (1.0,)]


def test_wrong_options_are_named(spark, tmp_path):
    from tfr_cli.spark.source import TfrDataSource

    tfr("convert", "--from", "jsonl", "-o", tmp_path / "a.avro", stdin=b'{"id":1}\n')
    with pytest.raises(Exception, match="is it 'fields'"):
        load(spark, tmp_path, feilds="id")
    for name, text in {"shards": "2", "limit": "1", "unwrap": "yes", "level": "x"}.items():
        with pytest.raises(tfr_cli.UsageError, match=name):
            TfrDataSource({"path": "out", name: text}).writer(spark.range(1).schema, False)


def test_the_recipe_runs(spark, tmp_path):
    write_demo(tmp_path / "data")
    (script,) = blocks(ROOT / "docs/beam-and-spark.md", "python spark")
    # The session began in another folder, where its workers would look.
    exec(script.replace('"data"', f'"{tmp_path}/data"').replace('"out"', f'"{tmp_path}/out"'), {})
    assert tfr_cli.count(tmp_path / "out") == tfr_cli.count(tmp_path / "data")
