"""Tensors, events and proto-json, against what TensorFlow writes and reads."""

import json

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import json_format
from tensorflow.core.framework.tensor_pb2 import TensorProto
from tensorflow.core.util.event_pb2 import Event

from tfr_cli.decoders import load_decoder
from tfr_cli.decoders.auto import judge
from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.decoders.dtypes import DTYPES
from tfr_cli.decoders.json_mapping import from_json, to_json_line
from tfr_cli.decoders.messages import is_repeated, message_class
from tfr_cli.model.blobs import blob_kind, image_size
from tfr_cli.model.values import JsonStyle, json_line

TENSOR = load_decoder("tensor", DecoderOptions())
EVENT = load_decoder("event", DecoderOptions())


def through_json(row):
    return json.loads(json_line(row, JsonStyle(quote_ints=True)))


def random_array(dtype, shape):
    """Any bit pattern of the type but NaN, whose bits JSON does not keep."""
    rng, count = np.random.default_rng(0), int(np.prod(shape))
    if dtype == tf.string:
        return np.array([rng.bytes(index) for index in range(count)], object).reshape(shape)
    if dtype == tf.bool:
        return np.asarray(rng.random(shape) < 0.5)
    array = np.frombuffer(rng.bytes(count * dtype.size), dtype.as_numpy_dtype).copy()
    if not dtype.is_quantized:
        array[array != array] = 1
    return array.reshape(shape)


def as_array(row):
    dtype = tf.as_dtype(row["dtype"])
    if dtype.is_complex:
        parts = np.array(row["values"], dtype.real_dtype.as_numpy_dtype)
        return parts.reshape(-1).view(dtype.as_numpy_dtype).reshape(row["shape"])
    return np.array(row["values"], dtype.as_numpy_dtype).reshape(row["shape"])


@pytest.mark.parametrize("name", ["Example", "SequenceExample", "TensorProto", "Event"])
def test_the_vendored_messages_are_tensorflows(name):
    def compare(ours, theirs):
        missing = set(theirs.fields_by_name) - set(ours.fields_by_name)
        assert not missing or ours.name == "TensorProto"
        for field in ours.fields:
            real = theirs.fields_by_number[field.number]
            for aspect in ("name", "json_name", "type", "has_presence"):
                assert getattr(field, aspect) == getattr(real, aspect), field.full_name
            assert is_repeated(field) == is_repeated(real)
            if field.message_type:
                compare(field.message_type, real.message_type)
            for value in field.enum_type.values if field.enum_type else []:
                assert real.enum_type.values_by_number[value.number].name == value.name

    real = Event.DESCRIPTOR.file.pool.FindMessageTypeByName(f"tensorflow.{name}")
    compare(message_class(name).DESCRIPTOR, real)


@pytest.mark.parametrize("shape", [(), (1,), (0,), (2, 0), (4, 5, 6)])
@pytest.mark.parametrize("name", [dtype.name for dtype in DTYPES])
def test_tensors(name, shape):
    dtype = tf.as_dtype(name)
    array = random_array(dtype, shape)
    typed = tf.make_tensor_proto(array, dtype).SerializeToString()
    row = TENSOR.decode(typed)
    assert (row["dtype"], row["shape"]) == (name, list(shape))
    assert np.array_equal(as_array(row), array)
    if not dtype.is_quantized:  # TensorFlow has no kernel to serialize those.
        payload = tf.io.serialize_tensor(tf.constant(array, dtype)).numpy()
        assert judge(payload) == "tensor"
        assert TENSOR.decode(payload) == row
        assert TENSOR.encode(through_json(row)) == payload


@pytest.mark.parametrize("values", [[], [3], [1, 2]])
@pytest.mark.parametrize("dtype", [tf.float32, tf.float16, tf.bfloat16, tf.int8, tf.uint64])
def test_a_shape_is_filled_as_tensorflow_fills_it(dtype, values):
    message = TensorProto(dtype=dtype.as_datatype_enum)
    for value in values:
        message.MergeFrom(tf.make_tensor_proto(value, dtype))
    message.tensor_shape.CopyFrom(tf.TensorShape([2, 3]).as_proto())
    payload = message.SerializeToString()
    assert np.array_equal(as_array(TENSOR.decode(payload)), tf.io.parse_tensor(payload, dtype))


@pytest.mark.parametrize("dtype", [tf.float16, tf.bfloat16])
def test_half_floats_are_rounded_as_tensorflow_rounds_them(dtype):
    values = np.random.default_rng(0).normal(size=5000).astype("float32")
    row = {"dtype": dtype.name, "shape": [5000], "values": values.tolist()}
    assert TENSOR.encode(row) == tf.io.serialize_tensor(tf.cast(values, dtype)).numpy()


@pytest.fixture(scope="module")
def events(tmp_path_factory):
    folder = tmp_path_factory.mktemp("events")
    writer = tf.summary.create_file_writer(str(folder))
    with writer.as_default(step=7):
        scalar = {"plugin_data": {"plugin_name": "scalars"}}
        tf.summary.write("new", tf.constant(4.3), metadata=tf.compat.v1.SummaryMetadata(**scalar))
        tf.summary.write("matrix", tf.eye(2))
        tf.summary.write("note", tf.constant("text"))
        old = tf.raw_ops.ScalarSummary(tags="old", values=4.3)
        draw = tf.function(lambda: tf.raw_ops.ImageSummary(tag="i", tensor=tf.zeros([1, 4, 6, 3])))
        others = [
            tf.raw_ops.HistogramSummary(tag="weights", values=[1.0, 2.0]),
            tf.raw_ops.AudioSummaryV2(tag="sound", tensor=tf.zeros([1, 8]), sample_rate=8000.0),
        ]
        for summary in (old, draw(), tf.raw_ops.MergeSummary(inputs=others)):
            tf.summary.experimental.write_raw_pb(summary)
        tf.summary.graph(tf.function(lambda: tf.constant(1)).get_concrete_function().graph)
    writer.close()
    return [record.numpy() for record in tf.data.TFRecordDataset(list(map(str, folder.iterdir())))]


def test_events(events):
    assert set(map(judge, events)) == {"event"}
    version, new, matrix, note, old, image, merged, graph = map(EVENT.decode, events)
    assert version["file_version"] == "brain.Event:2"
    assert [(row["step"], row["tag"], row["value"]) for row in (new, old)] == [
        (7, "new", 4.3),
        (7, "old", 4.3),
    ]
    assert new["wall_time"] == Event.FromString(events[1]).wall_time
    assert matrix["tensor"]["values"] == [[1, 0], [0, 1]]
    assert note["tensor"]["values"] == b"text"
    assert image_size(image["image"]["encoded_image_string"]) == (6, 4)
    assert merged["values"][0]["histo"]["sum"] == 3
    assert blob_kind(merged["values"][1]["audio"]["encoded_audio_string"]).name == "WAV"
    assert graph["graph_def"] == Event.FromString(events[-1]).graph_def
    for payload in events:
        again = EVENT.encode(through_json(EVENT.decode(payload)))
        assert Event.FromString(again) == Event.FromString(payload)


def test_the_size_of_a_jpeg():
    for progressive in (False, True):
        jpeg = tf.io.encode_jpeg(tf.zeros([48, 64, 3], tf.uint8), progressive=progressive).numpy()
        assert (blob_kind(jpeg).name, image_size(jpeg)) == ("JPEG", (64, 48))


def test_proto_json(events):
    features = {
        "f": {"float_list": {"value": random_array(tf.float32, (500,))}},
        "i": {"int64_list": {"value": random_array(tf.int64, (50,))}},
        "b": {"bytes_list": {"value": random_array(tf.string, (9,))}},
        "empty": {"int64_list": {}},
        "kindless": {},
    }
    lists = {"feature_list": {"steps": {"feature": features.values()}}}
    messages = [
        tf.train.Example(features={"feature": features}),
        tf.train.SequenceExample(context={"feature": features}, feature_lists=lists),
        tf.make_tensor_proto([[1.5, 2.5]]),
        *map(Event.FromString, events),
    ]
    for message in messages:
        kind = message_class(message.DESCRIPTOR.name)
        line = to_json_line(kind, message.SerializeToString())
        assert json_format.Parse(line, type(message)()) == message
        for snake_case in (False, True):
            theirs = json_format.MessageToDict(message, preserving_proto_field_name=snake_case)
            assert type(message).FromString(from_json(kind, theirs)) == message
