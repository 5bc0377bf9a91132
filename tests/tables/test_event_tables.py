"""Payloads with fields of their own, on their way into a table or out of one."""

import pytest

from tests.support import example, write_records


@pytest.fixture
def log(here):
    rows = [{"wall_time": 1.5, "step": n, "tag": "loss", "value": n / 4} for n in (1, 2)]
    here.write("log.jsonl", rows)
    here("convert log.jsonl --encoder event --to tfrecord -o log.tfevents")


def test_naming_a_field_of_an_event_gives_its_column(here, log):
    assert here("cat log.tfevents --to csv --fields tag,value").out.split() == [
        "tag,value",
        "loss,0.25",
        "loss,0.5",
    ]


@pytest.mark.parametrize("options", ["", "--fields payload"])
def test_events_that_travel_whole_come_back_and_name_their_decoder(here, log, options):
    assert "give -d event" in here(f"convert log.tfevents -o log.avro {options}").err
    here("convert log.avro -o back.tfrecord")
    assert (here / "back.tfrecord").read_bytes() == (here / "log.tfevents").read_bytes()


@pytest.mark.parametrize("options", ["", "--fields id,tags"])
def test_an_encoder_is_given_unwrapped_features(here, options):
    write_records(here / "a.tfrecord", [example(id=[7], tags=["a", "b"])])
    here(f"convert a.tfrecord --unwrap --encoder json -o b.tfrecord {options}")
    assert here("cat b.tfrecord").rows == [{"id": 7, "tags": ["a", "b"]}]
