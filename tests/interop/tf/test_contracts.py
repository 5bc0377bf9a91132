"""The parse spec that `tfr schema --as tf` prints, run by TensorFlow."""

from random import Random

import pytest
import tensorflow as tf

from tests.contracts.records import NAMES, VALUES, odd_entry, odd_feature, values
from tests.support import (
    SAMPLES,
    entry,
    example,
    feature,
    field,
    needs_samples,
    sequence_example,
    tfr,
    write_records,
)

LENGTHS, KINDLESS, ABSENT = [1, 1, 2, 0, None], [0, 0, 0.3, 1], [0, 0, 0.3]


def printed_parser(*inputs):
    scope = {}
    exec(tfr("schema", "--as", "tf", *inputs).out, scope)
    return scope["parse"]


def test_dense_where_it_can_be_and_sparse_elsewhere(tmp_path):
    payloads = [
        example(id=[1], box=[0.5, 1.0], tags=["a", "b"], note=["x"], never=None, mixed=[1]),
        example(id=[2], box=[1.5, 2.0], tags=bytes, never=None, mixed=["1"]),
    ]
    parsed = printed_parser(write_records(tmp_path / "a", payloads))(payloads)
    assert parsed["id"].numpy().tolist() == [1, 2]
    assert parsed["box"].numpy().tolist() == [[0.5, 1.0], [1.5, 2.0]]
    assert parsed["tags"].values.numpy().tolist() == [b"a", b"b"]
    assert parsed["note"].indices.numpy().tolist() == [[0, 0]]
    assert parsed.keys() == {"id", "box", "tags", "note", "never"}


def test_sequences_with_missing_lists_and_kindless_steps(tmp_path):
    payloads = [
        sequence_example({"id": [1]}, {"rgb": [[0.5, 1.0]], "word": [["a"], None], "id": [[7]]}),
        sequence_example({"id": [2]}, {"word": [["b"]], "id": []}),
    ]
    context, lists, lengths = printed_parser(write_records(tmp_path / "a", payloads))(payloads)
    assert context["id"].numpy().tolist() == [1, 2]
    assert lists["rgb"].numpy()[0].tolist() == [[0.5, 1.0]]
    assert lengths["rgb"].numpy().tolist() == [1, 0]
    assert lists["word"].values.numpy().tolist() == [b"a", b"b"]


@needs_samples
@pytest.mark.parametrize(
    "name", ["datumaro/detection", "gdmix/grouped", "tensor2robot", "tfx/taxi", "tfx/penguin"]
)
def test_the_samples_parse(name, tmp_path):
    source, plain = SAMPLES / "tfrecord" / name, tmp_path / "plain.tfrecord"
    tfr("merge", source, "-o", plain)
    [records] = tf.data.TFRecordDataset([str(plain)]).batch(100_000)
    parsed = printed_parser(source)(records)
    features = parsed[0] if isinstance(parsed, tuple) else parsed
    assert features.keys() == tfr("schema", "--json", source).json["features"].keys()


def random_dataset(random):
    """Mostly regular, so that dense features arise; with gaps, and at most one odd encoding."""
    odd = random.choice([None, "feature", "feature", "entry", "entry", "message"])

    def oddly(where):
        return odd == where and random.random() < 0.15

    def shapes(count):
        return {
            name: list(map(random.choice, (list(VALUES), LENGTHS, KINDLESS, ABSENT)))
            for name in random.sample([*NAMES, ""], count)
        }

    def one(kind, length, kindless):
        given = None if random.random() < kindless else values(random, kind, length)
        return odd_feature(random, given) if oddly("feature") else feature(given)

    def entries(section, body):
        made = {n: body(*shape) for n, (*shape, gaps) in section.items() if random.random() >= gaps}
        return [
            odd_entry(random, *pair) if oddly("entry") else entry(*pair) for pair in made.items()
        ]

    def steps(*shape):
        return b"".join(field(1, one(*shape)) for _ in range(random.randrange(3)))

    def record():
        parts = [(1, entries(context, one))] + [(2, entries(lists, steps))] * bool(lists)
        if odd != "message":
            return b"".join(field(number, b"".join(part)) for number, part in parts)
        fields = [field(number, item) for number, part in parts for item in part]
        fields += random.choice([[], [field(7, b"x")], [b"\x38\x01"]])
        return b"".join(random.sample(fields, len(fields)))

    context, lists = shapes(random.randint(1, 3)), shapes(random.choice([0, 2]))
    return [record() for _ in range(4)]


def test_when_the_inferred_contract_passes_strictly_the_spec_parses_every_record(tmp_path):
    passed = 0
    for seed in range(120):
        payloads = random_dataset(Random(seed))
        data, contract = write_records(tmp_path / "a.tfrecord", payloads), tmp_path / "c.json"
        inferred = tfr("schema", "--json", data, code=None)
        contract.write_bytes(inferred.raw)
        if inferred.code or not (inferred.json["features"] or inferred.json.get("feature_lists")):
            continue
        if tfr("validate", "--strict", "--schema", contract, data, code=None).code == 0:
            try:
                printed_parser(data)(payloads)
            except tf.errors.OpError as error:
                pytest.fail(f"seed {seed}: {error.message}")
            passed += 1
    assert passed >= 40
