"""Byte-range units must give what one pass gives, whatever the payloads hold."""

import gc
import random
import threading

import pytest
from pyarrow.parquet import FileMetaData

import tfr_cli
from tests.codec.test_damage import wound
from tests.support import example, frames, tfr, write_records
from tfr_cli.errors import Notices
from tfr_cli.formats.base import Reader, ReadOptions
from tfr_cli.plan.scan import UnitScan, scan_units
from tfr_cli.source import units
from tfr_cli.source.dataset import Dataset, Job, Progress
from tfr_cli.threads import ordered_map


def uneven_payloads(rng):
    def nested():
        return frames([rng.randbytes(rng.randrange(60)) for _ in range(rng.randrange(30))])

    return [rng.choice([nested(), rng.randbytes(rng.randrange(900))]) for _ in range(25)]


@pytest.mark.parametrize("damaged", [False, True])
def test_reports_do_not_depend_on_units_or_jobs(tmp_path, monkeypatch, damaged):
    path = tmp_path / "a.tfrecord"
    for seed in range(12):
        rng = random.Random(seed)
        payloads = uneven_payloads(rng)
        path.write_bytes(wound(rng, payloads)[0] if damaged else frames(payloads))
        monkeypatch.setattr(units, "UNIT_BYTES", 1 << 30)
        whole = tfr_cli.validate(path, jobs=1)
        assert damaged or whole.records == len(payloads)
        for size, jobs in ((rng.randint(100, 400), 1), (rng.randint(400, 3000), 3)):
            monkeypatch.setattr(units, "UNIT_BYTES", size)
            assert dict(tfr_cli.validate(path, jobs=jobs)) == dict(whole), seed


def test_a_later_unit_reads_payloads_as_the_files_first_record_says(tmp_path, monkeypatch):
    monkeypatch.setattr(units, "UNIT_BYTES", 200)
    path = tmp_path / "a.tfrecord"
    path.write_bytes(frames([example(a=[1])] * 10 + [b"plain text"] * 40))
    (problem,) = tfr_cli.validate(path, decoder="auto")["files"][0]["problems"]
    assert (problem["code"], problem["index"], problem["count"]) == ("decode", 10, 40)


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_fault_in_the_work_never_passes_for_the_end(jobs):
    with pytest.raises(RuntimeError):
        list(ordered_map(lambda _: next(iter(())), range(5), jobs))


def test_results_and_errors_come_in_order():
    def work(number):
        if number == 50:
            raise KeyError(number)
        return number

    seen = []
    with pytest.raises(KeyError):
        seen.extend(ordered_map(work, range(100), jobs=4))
    assert seen == list(range(50))


def dataset_of(*paths):
    return Dataset.locate(list(map(str, paths)), ReadOptions(), Job(3, Notices(), Progress()))


def test_progress_ends_at_the_size_of_files_that_are_cut_and_of_whole_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(units, "UNIT_BYTES", 5000)
    write_records(tmp_path / "cut.tfrecord", [bytes(84)] * 900)
    write_records(tmp_path / "whole.tfrecord", [bytes(84)] * 10)
    with dataset_of(tmp_path) as dataset:
        assert [file.records for file in scan_units(dataset, UnitScan(dataset.options))] == [
            900,
            10,
        ]
    assert (dataset.job.progress.done, dataset.job.progress.total) == (91_000, 91_000)


def test_many_small_files_are_read_on_one_thread_and_large_ones_on_all(tmp_path):
    for number in range(101):
        write_records(tmp_path / f"{number}.tfrecord", [b"a"])
    assert dataset_of(tmp_path).jobs == 1
    write_records(tmp_path / "large.tfrecord", [bytes(8 << 20)])
    assert dataset_of(tmp_path).jobs == 3


@pytest.mark.parametrize("command", ["count", "cat"])
@pytest.mark.parametrize("suffix", ["tfrecord", "avro", "csv", "jsonl", "parquet", "arrow"])
def test_a_finished_reader_needs_no_garbage_collection(tmp_path, suffix, command):
    """Otherwise the buffers of many units or files would pile up between two collections."""
    tfr_cli.write([{"a": 1, "b": "x"}] * 3, path := tmp_path / f"a.{suffix}")
    gc.collect()
    kept = Reader, FileMetaData
    earlier = [one for one in gc.get_objects() if issubclass(type(one), kept)]
    gc.disable()
    try:
        before = set(threading.enumerate())
        tfr(command, path, "-j", 2)
        for thread in set(threading.enumerate()) - before:
            thread.join(10)
        left = [one for one in gc.get_objects() if issubclass(type(one), kept)]
    finally:
        gc.enable()
    assert [one for one in left if not any(one is other for other in earlier)] == []
