"""What the machine can do to a run: nothing is lost, and nothing hangs."""

import os
import pty
import signal
import subprocess
import time

import pytest

from tests.support import TFR, example, frame, frames, header, masked_crc, tfr, write_records

DATA = frames(example(id=[number]) for number in range(5000))


def shell(script):
    done = subprocess.run(["bash", "-c", script.replace("tfr ", f"'{TFR}' ")], capture_output=True)
    assert b"Traceback" not in done.stderr
    return done.returncode, done.stderr.decode()


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize("command", ["convert", "split --records 900"])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_the_old_output(here, command, stop):
    old = write_records(here / ("a" if command == "convert" else "a-00000-of-00001"), [b"old"])
    with subprocess.Popen(
        [TFR, *command.split(), "-o", "a", "-f"],
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(DATA)
        process.stdin.flush()
        wait_for(lambda: len(os.listdir()) > 1)
        process.send_signal(stop)
        assert process.wait(60) == (-stop if stop == signal.SIGKILL else 130)
    assert old.read_bytes() == frame(b"old")
    # What SIGKILL leaves is hidden, and is never taken for data.
    assert os.listdir() == [old.name] or stop == signal.SIGKILL
    assert tfr("count", ".").out == "1\n"


@pytest.mark.parametrize("output", ["b.tfrecord", "b.avro", "b.csv", "b.parquet", "b.jsonl.gz"])
def test_a_full_disk(here, output):
    (here / "a").write_bytes(DATA)
    (here / output).write_bytes(b"old")
    # Under the limit, Python would leave cut .pyc files that break every later run.
    code, errors = shell(f"ulimit -f 2; PYTHONDONTWRITEBYTECODE=1 tfr convert a -f -o {output}")
    assert (code, output in errors) == (4, True)
    assert sorted(os.listdir()) == ["a", output]
    assert (here / output).read_bytes() == b"old"


@pytest.mark.parametrize("command", ["cat", "count", "validate", "schema", "stats"])
@pytest.mark.parametrize("stdout", [">/dev/full", ">&-"])
def test_a_stdout_that_takes_nothing(here, command, stdout):
    (here / "a").write_bytes(DATA)
    assert shell(f"tfr {command} a {stdout}")[0] == 4


def test_validate_keeps_its_verdict_when_its_reader_has_gone(here):
    (here / "a").write_bytes(DATA[:-1])
    assert shell("set -o pipefail; (sleep 0.2; tfr validate a) | true")[0] == 1


def test_a_link_that_leads_to_itself(here):
    write_records(here / "d/a.tfrecord", [b"x"])
    os.symlink(".", "d/again")
    assert tfr("count", "d").out == "1\n"
    os.symlink("loop.tfrecord", "loop.tfrecord")
    assert "loop.tfrecord" in tfr("count", "loop.tfrecord", code=4).err


def test_a_file_that_shrinks_while_it_is_read(here):
    (here / "a").write_bytes(DATA * 200)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([TFR, "convert", "a", "-o", "-", "-j", "1"], **pipes) as process:
        process.stdout.read(1)
        os.truncate("a", len(DATA) * 100)
        errors = process.communicate()[1]
    assert (process.returncode, b"shrank" in errors) == (4, True)


def test_a_record_of_two_gibibytes_validates_in_flat_memory(here):
    import google_crc32c

    size, zeros, crc = 2 << 30, bytes(1 << 20), 0
    for _ in range(size >> 20):
        crc = google_crc32c.extend(crc, zeros)
    with open("a.tfrecord", "wb") as file:
        file.write(header(size))
        file.seek(size, os.SEEK_CUR)
        file.write(masked_crc(b"", crc))
    assert shell("ulimit -d 300000; tfr validate a.tfrecord")[0] == 0
    code, errors = shell("ulimit -d 300000; tfr cat a.tfrecord")
    assert (code, "--max record" in errors) == (1, True)


def test_binary_is_refused_to_a_terminal_and_cat_is_pretty_there(here):
    write_records(here / "a", [example(note=["\x1b]0;title\x07"])])
    ours, theirs = pty.openpty()
    assert subprocess.run([TFR, "convert", "a", "-o", "-"], stdout=theirs).returncode == 2
    assert subprocess.run([TFR, "count"], stdin=theirs).returncode == 2
    subprocess.run([TFR, "cat", "a", "--no-color"], stdout=theirs, check=True)
    shown = os.read(ours, 9999)
    assert b"bytes[1]" in shown
    assert b"\x1b" not in shown


def test_long_work_shows_a_bar_on_a_terminal():
    ours, theirs = pty.openpty()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": theirs}
    with subprocess.Popen([TFR, "count"], env=os.environ | {"TERM": "xterm"}, **pipes) as process:
        os.close(theirs)  # So that the read fails if tfr does.
        shown = b""
        while b"Counting" not in shown:
            shown += os.read(ours, 9999)
        assert process.communicate(DATA)[0] == b"5000\n"
