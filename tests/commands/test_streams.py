"""`--watch` and `split --window`."""

import os
import re
import signal
import subprocess
import time

import pytest

from tests.commands.test_failures import wait_for
from tests.support import TFR, example, frames, payloads_of, tfr, write_records

RECORDS = [example(id=[number]) for number in range(40)]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}


def test_watch_takes_each_file_once_when_it_has_stopped_growing(here):
    write_records(here / "d/a.tfrecord", RECORDS[:1])
    with subprocess.Popen([TFR, "cat", "d", "--watch", "0.7s", "-n", "40"], **PIPES) as process:
        first = process.stdout.readline()
        data = frames(RECORDS[1:])
        with open("d/b.tfrecord", "wb", buffering=0) as file:
            for at in range(0, len(data), 37):
                file.write(data[at : at + 37])
                time.sleep(0.04)
        lines = [first, *process.stdout]
    assert lines == [b'{"id":[%d]}\n' % number for number in range(40)]
    assert process.returncode == 0


def test_a_watched_validate_ends_when_idle(here):
    write_records(here / "d/a.tfrecord", RECORDS)
    (here / "d/b.tfrecord").write_bytes(frames(RECORDS)[:-1])
    (here / "d/c.tfrecord").touch()
    found = tfr("validate", "d", "--watch", "50ms", "--idle-timeout", "0.2", "--json", code=1).json
    assert [file["records"] for file in found["files"]] == [40, 39, 0]
    assert tfr("cat", "absent/*", "--watch", "50ms", "--idle-timeout", "0.1").out == ""
    tfr("cat", "--watch", "1s", stdin=b"", code=2)


def shards():
    return sorted(name for name in os.listdir() if not name.startswith("."))


@pytest.mark.parametrize(
    ("template", "pattern"),
    [
        ([], r"w-\[\d+\.\d+, \d+\.\d+\)-00000-of-00001\.tfrecord"),
        (["--template", "-V-S"], r"w-\[20\d\d-\d\d-\d\dT[-.\d]+, 20[-T.\d]+\)-0\.tfrecord"),
    ],
)
def test_a_window_closes_while_the_input_is_still_open(here, template, pattern):
    command = [TFR, "split", "--window", "0.3s", "-o", "w.tfrecord", *template]
    with subprocess.Popen(command, **PIPES) as process:
        for number in range(2):
            process.stdin.write(frames(RECORDS[number : number + 1]))
            process.stdin.flush()
            wait_for(lambda number=number: len(shards()) > number)
    assert process.returncode == 0
    assert all(re.fullmatch(pattern, name) for name in os.listdir())
    written = sorted(payloads_of((here / name).read_bytes()) for name in shards())
    assert written == [RECORDS[:1], RECORDS[1:2]]


def test_an_interrupt_keeps_the_open_windows_records(here):
    with subprocess.Popen([TFR, "split", "--window", "1d", "-o", "w"], **PIPES) as process:
        process.stdin.write(frames(RECORDS))
        process.stdin.flush()
        wait_for(os.listdir)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 130
    (name,) = os.listdir()
    assert payloads_of((here / name).read_bytes()) == RECORDS


def test_live_text_needs_a_schema(here):
    run = tfr("split", "--window", "1s", "-o", "w.tfrecord", stdin=b'{"a":1}\n', code=2)
    assert "--output-schema" in run.err
