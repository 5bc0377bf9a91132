"""Times what people run instead of tfr, and tfr's Python API in the same way.

Usage: peers.py JOB INPUT [LIMIT]
       peers.py                      takes those three from each line of stdin, as a JSON array

A job imports and prepares, then yields twice: once to start the clock, and then its count. So
imports are left out, which favours a peer over tfr's whole process. The result is a JSON line.
The jobs that convert write in the working folder and give no count. Their whole process is timed.
"""

import json
import os
import sys
import time
from contextlib import redirect_stdout
from itertools import islice
from pathlib import Path


def tf_read(path, limit):
    """TensorFlow's read loop, in batches and inside the graph. It verifies both checksums."""
    import tensorflow as tf

    batches = tf.data.TFRecordDataset(path).batch(4096)
    yield
    yield int(batches.reduce(0, lambda seen, batch: seen + tf.size(batch)))


def tf_parse(path, limit):
    """tf.io.parse_example on two threads, for the 40 features of clicks."""
    import tensorflow as tf

    spec = {"label": tf.io.FixedLenFeature([], tf.int64)}
    for prefix, count, dtype in (("dense", 13, tf.float32), ("cat", 26, tf.string)):
        spec |= {f"{prefix}_{n}": tf.io.FixedLenFeature([], dtype) for n in range(count)}
    batches = tf.data.TFRecordDataset(path).batch(4096)
    parsed = batches.map(lambda batch: tf.io.parse_example(batch, spec), num_parallel_calls=2)
    yield
    yield int(parsed.reduce(0, lambda seen, columns: seen + tf.size(columns["label"])))


def tfdv_statistics(path, limit):
    """Reading, decoding and TFDV's default statistics, spared the cost of a Beam pipeline."""
    import tensorflow as tf
    from tensorflow_data_validation.statistics.stats_impl import generate_statistics_in_memory
    from tfx_bsl.coders.example_coder import ExamplesToRecordBatchDecoder

    batches = tf.data.TFRecordDataset(path).batch(limit).as_numpy_iterator()
    yield
    decoded = ExamplesToRecordBatchDecoder().DecodeBatch(next(batches).tolist())
    yield generate_statistics_in_memory(decoded).datasets[0].num_examples


def tf_ignore_errors(folder, limit):
    import tensorflow as tf

    records = tf.data.TFRecordDataset(list(map(str, Path(folder).iterdir()))).ignore_errors()
    yield
    yield int(records.reduce(0, lambda seen, _: seen + 1))


def protobuf_orjson(path, limit):
    """Each Example as a line of JSON, which is thrown away. It verifies no checksum."""
    import orjson
    from tfrecord.example_pb2 import Example
    from tfrecord.reader import tfrecord_iterator

    yield
    lines = 0
    for payload in islice(tfrecord_iterator(path), limit):
        row = {}
        for name, feature in Example.FromString(bytes(payload)).features.feature.items():
            kind = feature.WhichOneof("kind")
            stored = getattr(feature, kind).value
            row[name] = [text.decode() for text in stored] if kind == "bytes_list" else stored[:]
        orjson.dumps(row)
        lines += 1
    yield lines


def fastavro_count(path, limit):
    import fastavro

    yield
    with open(path, "rb") as file:
        yield sum(1 for _ in fastavro.reader(file))


def fastavro_confluent(folder, limit):
    """Each message as a line of JSON, which is thrown away."""
    import io

    import fastavro
    import orjson

    schemas = {
        int(path.stem): fastavro.schema.load_schema(path) for path in Path(folder).glob("*.avsc")
    }
    yield
    stream, count = io.BytesIO(Path(folder, "views").read_bytes()), 0
    with open(os.devnull, "wb") as out:
        while header := stream.read(5):
            row = fastavro.schemaless_reader(stream, schemas[int.from_bytes(header[1:])])
            out.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
            stream.read(1)
            count += 1
    yield count


def avro_script(path, limit):
    """The usual way from Avro to TFRecord: fastavro, tf.train.Example and TFRecordWriter."""
    import fastavro
    import tensorflow as tf

    yield
    rows = 0
    with open(path, "rb") as source, tf.io.TFRecordWriter(os.devnull) as writer:
        for row in islice(fastavro.reader(source), limit):
            message = tf.train.Example()
            features = message.features.feature
            for name, value in row.items():
                if type(value) is str:
                    features[name].bytes_list.value.append(value.encode())
                elif type(value) is float:
                    features[name].float_list.value.append(value)
                else:
                    features[name].int64_list.value.append(value)
            writer.write(message.SerializeToString())
            rows += 1
    yield rows


def polars_json(path, limit):
    import polars

    yield
    table = polars.read_avro(path)
    table.write_ndjson(os.devnull)
    yield len(table)


def jetliner_json(path, limit):
    import jetliner

    yield
    table = jetliner.scan_avro(path).collect()
    table.write_ndjson(os.devnull)
    yield len(table)


def jetliner_table(path, limit):
    import jetliner

    yield
    yield len(jetliner.scan_avro(path).collect())


def jetliner_parquet(path, limit):
    import jetliner

    yield
    yield jetliner.scan_avro(path).sink_parquet("out.parquet", compression="snappy")


def arrow_avro_parquet(path, limit):
    """The package polars-avro, which reads with arrow-rs."""
    import polars_avro

    yield
    yield polars_avro.scan_avro(path).sink_parquet("out.parquet", compression="snappy")


def polars_csv_parquet(path, limit):
    import polars

    yield
    yield polars.scan_csv(path).sink_parquet("out.parquet", compression="snappy")


def polars_parquet_csv(path, limit):
    import polars

    yield
    yield polars.scan_parquet(path).sink_csv("out.csv")


def python_json_body(path, limit):
    """Each message as a line of JSON with its body parsed, which is thrown away."""
    import fastavro
    import orjson

    yield
    lines = 0
    with open(path, "rb") as file:
        for message in fastavro.reader(file):
            message["Body"] = orjson.loads(message["Body"])
            orjson.dumps(message)
            lines += 1
    yield lines


def python_events(path, limit):
    """The time, step and scalars of each event as a line of JSON, which is thrown away."""
    import orjson
    import tensorflow as tf
    from tensorflow.core.util.event_pb2 import Event

    batches = tf.data.TFRecordDataset(path).batch(4096)
    yield
    lines = 0
    for batch in batches.as_numpy_iterator():
        for event in map(Event.FromString, batch):
            scalars = {one.tag: one.simple_value for one in event.summary.value}
            orjson.dumps({"wall_time": event.wall_time, "step": event.step, "values": scalars})
        lines += len(batch)
    yield lines


def tf_regex(path, limit):
    """Counts the documents with a pattern, on two threads. TensorFlow matches only whole texts."""
    import tensorflow as tf

    spec, pattern = {"text": tf.io.FixedLenFeature([], tf.string)}, "(?is).*(abc[a-d]|pon[m-p]).*"

    def found_in(batch):
        flags = tf.strings.regex_full_match(tf.io.parse_example(batch, spec)["text"], pattern)
        return tf.reduce_sum(tf.cast(flags, tf.int32))

    found = tf.data.TFRecordDataset(path).batch(1024).map(found_in, num_parallel_calls=2)
    yield
    yield int(found.reduce(0, lambda total, more: total + more))


def tf_write(output, count):
    """Fills and writes an Example at a time, with two integers, 13 floats and a text."""
    import tensorflow as tf

    yield
    with tf.io.TFRecordWriter(output) as writer:
        for number in range(count):
            message = tf.train.Example()
            feature = message.features.feature
            feature["id"].int64_list.value.append(number)
            feature["label"].int64_list.value.append(number % 10)
            feature["x"].float_list.value.extend([0.5] * 13)
            feature["t"].bytes_list.value.append(b"abc")
            writer.write(message.SerializeToString())
    yield count


def beam_count(path, limit):
    import tempfile

    import apache_beam as beam
    from apache_beam.options.pipeline_options import PipelineOptions

    with tempfile.TemporaryDirectory() as folder:
        yield
        with beam.Pipeline("FnApiRunner", options=PipelineOptions([])) as pipeline:
            total = pipeline | beam.io.ReadFromTFRecord(path) | beam.combiners.Count.Globally()
            _ = total | beam.io.WriteToText(f"{folder}/total", shard_name_template="")
        yield int(Path(folder, "total").read_text())


def tfrecord_package(path, limit):
    """Decoded Examples. It verifies no checksum."""
    from tfrecord.reader import tfrecord_loader

    yield
    yield sum(len(row) > 0 for row in islice(tfrecord_loader(path, None), limit))


def tfds_steps(path, limit):
    """An RLDS dataset's steps, with image decoding off."""
    from rlds import steps, tfds

    singly = tfds.as_numpy(steps(path))
    yield
    yield sum(len(step) > 0 for step in islice(singly, limit))


def tfds_batches(path, limit):
    """The same in batches, which is far quicker."""
    from rlds import steps, tfds

    batches = tfds.as_numpy(steps(path).batch(256))
    yield
    yield sum(len(batch["reward"]) for batch in batches)


def tfds_episodes(folder, steps):
    """Builds an RLDS dataset."""
    from episodes import Episodes
    from rlds import build

    episodes = Episodes(steps)
    yield
    build(folder, episodes)
    yield episodes.steps


def tfr_episodes(folder, steps):
    from episodes import Episodes

    from tfr_cli import write

    episodes = Episodes(steps)
    yield
    write(episodes, f"{folder}/rlds/1.0.0", to="tfds")
    yield episodes.steps


def tfr_read(path, limit):
    from tfr_cli import read

    yield
    yield sum(len(row) > 0 for row in read(path))


def download(url, limit):
    """One GET into one buffer. The count is of bytes."""
    from urllib.request import ProxyHandler, build_opener

    opener, buffer = build_opener(ProxyHandler({})), bytearray(2**20)
    yield
    with opener.open(url) as response:
        yield sum(iter(lambda: response.readinto(buffer), 0))


def report(name, source, limit=None):
    job = globals()[name](source, limit and int(limit))
    with redirect_stdout(sys.stderr):
        next(job)
        start = time.perf_counter()
        count = next(job)
        seconds = time.perf_counter() - start
        job.close()
    print(json.dumps({"count": count, "seconds": seconds}), flush=True)


if __name__ == "__main__":
    for arguments in [sys.argv[1:]] if sys.argv[1:] else map(json.loads, sys.stdin):
        report(*arguments)
