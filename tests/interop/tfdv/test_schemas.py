"""Real TFDV judges the same records by the same schemas. Its statistics are taken without Beam."""

import random

import pytest
import tensorflow_data_validation as tfdv
from tensorflow_data_validation.statistics.stats_impl import generate_statistics_in_memory
from tfx_bsl.coders.example_coder import ExamplesToRecordBatchDecoder
from tfx_bsl.coders.sequence_example_coder import SequenceExamplesToRecordBatchDecoder

from tests.contracts.tfdv_cases import CASES, COUNTS
from tests.support import example, sequence_example, tfr, write_records


def statistics(payloads, sequences):
    decoder = ExamplesToRecordBatchDecoder()
    if sequences:
        decoder = SequenceExamplesToRecordBatchDecoder("##SEQUENCE##")
    return generate_statistics_in_memory(decoder.DecodeBatch(payloads))


@pytest.fixture
def verdicts(tmp_path, monkeypatch):
    """Whether TFDV finds an anomaly, and whether tfr fails."""
    monkeypatch.chdir(tmp_path)

    def judge(schema, payloads, sequences=False, environment=None):
        (tmp_path / "s.pbtxt").write_text(schema)
        write_records(tmp_path / "x.tfrecord", payloads)
        found = tfdv.validate_statistics(
            statistics(payloads, sequences), tfdv.load_schema_text("s.pbtxt"), environment
        )
        print(found.anomaly_info, found.dataset_anomaly_info)
        options = ["--environment", environment] if environment else []
        run = tfr("validate", "x.tfrecord", "--schema=s.pbtxt", "--strict", *options, code=None)
        print(run.out, run.err)
        return int(bool(found.anomaly_info or found.dataset_anomaly_info.reason)), run.code

    return judge


@pytest.mark.parametrize("broken", [0, 1], ids=["good", "broken"])
@pytest.mark.parametrize("name", CASES)
def test_the_verdicts_agree(verdicts, name, broken):
    case = CASES[name]
    payloads = case.payloads(name, broken)
    assert verdicts(case.schema, payloads, case.is_list, case.environment) == (broken, broken)


@pytest.mark.parametrize(("count", "broken"), COUNTS.items())
def test_the_verdicts_agree_on_counts(verdicts, count, broken):
    case = CASES["int max"]._replace(more=f"dataset_constraints {{ {count} }}")
    assert verdicts(case.schema, case.payloads(0, False)) == (broken, broken)


def varied_records(sequences):
    rng = random.Random(1)

    def features():
        found = {
            "id": [rng.randrange(-(2**40), 2**40)],
            "vector": [rng.random() for _ in range(3)],
            "städte": [rng.choice(["Köln", 'a"b', ""]) for _ in range(rng.randrange(3))] or bytes,
            "blob": [rng.randbytes(8)],
            "never": None,
        }
        return found | ({"rare": [rng.choice([0.5, float("nan")])]} if rng.random() < 0.3 else {})

    def lists():
        return {"pairs": [[1, 2]] * rng.randint(1, 4), "words": [["a"] * rng.randint(1, 2)]}

    return [
        sequence_example(features(), lists()) if sequences else example(features())
        for _ in range(50)
    ]


@pytest.mark.parametrize("sequences", [False, True])
@pytest.mark.parametrize("options", [[], ["--tight"]])
def test_tfdv_accepts_what_we_write(verdicts, tmp_path, sequences, options):
    payloads = varied_records(sequences)
    write_records(tmp_path / "x.tfrecord", payloads)
    schema = tfr("schema", "x.tfrecord", "--as=tfdv", *options).out
    assert verdicts(schema, payloads, sequences) == (0, 0)
    stranger = example(id=[1, 2])
    assert verdicts(schema, [*payloads, stranger], sequences) == (1, 1)


@pytest.mark.parametrize("sequences", [False, True])
def test_we_accept_what_tfdv_writes(verdicts, tmp_path, sequences):
    payloads = varied_records(sequences)
    tfdv.write_schema_text(tfdv.infer_schema(statistics(payloads, sequences)), "inferred.pbtxt")
    assert verdicts((tmp_path / "inferred.pbtxt").read_text(), payloads, sequences) == (0, 0)
