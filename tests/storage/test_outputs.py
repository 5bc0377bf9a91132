import errno
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.support import ROOT
from tfr_cli.errors import StorageError, UsageError
from tfr_cli.storage.base import Input
from tfr_cli.storage.find.shards import ShardNames, describe_numbers, parse_shard
from tfr_cli.storage.output.transaction import Transaction, open_sink, temporary_name

OLD = {"a": b"old", "b": b"old", "stale": b"old", ".a.crc": b"old", "stale.idx": b"old"}


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def put(files):
    for name, data in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)


def tree():
    return {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def write(*paths, force=False, inputs=(), stale=(), meanwhile=lambda: None):
    with Transaction([Input(path) for path in inputs], force) as tx:
        tx.claim([*paths, *stale])
        drafts = [tx.create(path) for path in paths]
        for draft in drafts:
            draft.write(b"new")
            draft.close()
        meanwhile()
        tx.commit(list(zip(drafts, paths, strict=True)))


def python(code, **options):
    prelude = (
        "from tfr_cli.storage.output.sinks import *; from tfr_cli.storage.base import Input\n"
        "from tfr_cli.storage.output.transaction import *\n"
    )
    return subprocess.run(
        [sys.executable, "-B", "-c", prelude + code],
        env={**os.environ, "PYTHONPATH": str(ROOT)},
        stderr=subprocess.PIPE,
        text=True,
        **options,
    ).stderr


def test_an_output_appears_only_at_the_commit_with_normal_permissions():
    def check():
        assert [name[0] for name in os.listdir("d/e")] == ["."]

    write("d/e/" + "é" * 127, meanwhile=check)
    assert tree() == {"d": False, "d/e": False, "d/e/" + "é" * 127: b"new"}
    Path("plain").touch()
    assert os.stat("d/e/" + "é" * 127).st_mode == os.stat("plain").st_mode


def test_stale_files_and_sidecars_go():
    put({**OLD, "other": b"old"})
    write("a", "b", "c", stale=["stale", "./a"], force=True)
    assert tree() == {"a": b"new", "b": b"new", "c": b"new", "other": b"old"}


def test_an_interrupt_leaves_everything_as_it_was():
    put(OLD)
    with pytest.raises(KeyboardInterrupt):
        write("a", "d/e/f", force=True, meanwhile=lambda: signal.raise_signal(signal.SIGINT))
    assert tree() == OLD


@pytest.mark.parametrize("has_links", [True, False])
@pytest.mark.parametrize("victim", ["a", "c", "b", "stale", ".a.crc"])
def test_a_failed_step_is_rolled_back(monkeypatch, victim, has_links):
    failures = [OSError(errno.EIO, "")] * (2 if has_links and victim == "c" else 1)

    def failing(real):
        def call(*paths):
            if victim in paths and failures:
                raise failures.pop()
            return real(*paths)

        return call

    def no_link(*paths, **options):
        raise OSError(errno.EPERM, "")

    put(OLD)
    monkeypatch.setattr(os, "replace", failing(os.replace))
    monkeypatch.setattr(os, "unlink", failing(os.unlink))
    monkeypatch.setattr(os, "link", failing(os.link) if has_links else no_link)
    with pytest.raises(StorageError, match=f"^{victim}: "):
        write("a", "c", "b", stale=["stale"], force=True)
    assert tree() == OLD


def test_an_interrupt_waits_for_the_last_rename(monkeypatch):
    def replace(source, path, real=os.replace):
        signal.raise_signal(signal.SIGINT)
        real(source, path)

    put(OLD)
    monkeypatch.setattr(os, "replace", replace)
    with pytest.raises(KeyboardInterrupt):
        write("a", "b", stale=["stale"], force=True)
    assert tree() == {"a": b"new", "b": b"new"}


def test_nothing_is_replaced_without_force():
    with pytest.raises(UsageError, match="b: it already exists"):
        write("a", "b", meanwhile=lambda: put({"b": b"theirs"}))
    with pytest.raises(UsageError, match="b: it already exists"):
        write("a", stale=["b"])
    assert tree() == {"b": b"theirs"}


@pytest.mark.parametrize("output", ["in", "./in", "hard", "soft", "d/../in"])
def test_an_input_is_never_an_output(output):
    put({"in": b"old", "d/x": b""})
    os.link("in", "hard")
    os.symlink("in", "soft")
    with pytest.raises(UsageError, match=r"also (an|the) input"):
        write(output, inputs=["in"], force=True)


def test_redirections_count_as_files():
    put({"in": b"old"})
    with open("in", "rb+") as file:
        assert "also stdin" in python("Transaction([Input('-')], True).claim(['in'])", stdin=file)
        assert "the input in" in python("Transaction([Input('in')], 1).claim(['-'])", stdout=file)


@pytest.mark.parametrize("outputs", [["d"], ["new/"], [""], ["a", "./a"], ["http://127.0.0.1/a"]])
def test_what_cannot_be_an_output(outputs):
    os.mkdir("d")
    with pytest.raises(UsageError):
        write(*outputs, force=True)
    assert tree() == {"d": False}


def test_a_file_in_the_way_of_a_folder():
    put({"d": b"old"})
    with pytest.raises(StorageError, match=r"^d/e/a: .*not a directory"):
        write("d/e/a")


def test_a_link_is_written_through():
    put({"d/real": b"old"})
    os.symlink("d/real", "link")
    write("link", force=True)
    assert os.path.islink("link")
    assert tree() == {"d": False, "d/real": b"new", "link": b"new"}


def test_pipes_devices_and_stdout_are_written_directly(capfdbinary):
    os.mkfifo("pipe")
    got = []
    reader = threading.Thread(target=lambda: got.append(Path("pipe").read_bytes()))
    reader.start()
    write("pipe", "/dev/null", "-", "/dev/stdout")
    reader.join()
    assert (got, capfdbinary.readouterr().out, os.listdir()) == ([b"new"], b"newnew", ["pipe"])


def test_a_closed_pipe_is_itself():
    reader, writer = os.pipe()
    os.close(reader)
    assert "\nBrokenPipeError" in python("stdout_sink().write(b'x')", stdout=writer)
    os.close(writer)


def test_running_out_of_room_names_the_output():
    error = python(
        "import resource, sys; sys.dont_write_bytecode = True\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))\n"
        "with Transaction([], False) as tx: tx.create('d/a').write(bytes(99999))"
    )
    assert "StorageError: d/a: cannot write it: file too large" in error
    assert tree() == {}


def test_files_of_other_processes_are_adopted_or_swept():
    with Transaction([], False) as tx:
        run = tx.share("d/a")
        paths = [temporary_name("d/a", run) for _ in range(2)]
        for path in paths:
            sink = open_sink(path)
            sink.write(b"new")
            sink.close()
        tx.commit([(tx.adopt(paths[1]), "d/a")])
    assert tree() == {"d": False, "d/a": b"new"}


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (("o.d/t.v1.tfrecord.gz", None, None), "o.d/t.v1-00001-of-00012.tfrecord.gz"),
        (("t.v1", None, None), "t.v1-00001-of-00012"),
        (("o/", None, ".avro"), "o/part-00001-of-00012.avro"),
        (("t.gz", None, ""), "t.gz-00001-of-00012"),
        (("t.avro", None, None, "test"), "t-test-00001-of-00012.avro"),
        (("t", "-S-SSS", ".N"), "t-1-111.N"),
        (("t", "-SSS-SS-N", None), "t-001-SS-12"),
        (("t", "/SS/x", None), "t/01/x"),
        (("t.csv", "", None), "t.csv"),
        (("t", None, None, "", True), "t-[0.0, 60.0)-00001-of-00012"),
        (("t", "-V-S", None, "", True), "t-[1970-01-01T00-00-00, 1970-01-01T00-01-00)-1"),
    ],
)
def test_shard_names_are_as_in_beam_and_are_found_again(arguments, expected):
    names = ShardNames.for_output(*arguments)
    assert names.name(1, 12, (0, 60)) == expected
    assert names.single == (arguments[1] == "")
    assert names.existing() == []
    put({expected: b"", expected + ".idx": b"", "x" + expected: b""})
    assert names.existing() == [expected]


def test_existing_shards_of_any_total_but_of_no_other_prefix():
    ours = ["t-00000-of-00002.gz", "t-123456-of-200000.gz"]
    put(dict.fromkeys([*ours, "t-test-00000-of-00002.gz", "t-0-of-2.gz", "t.gz"], b""))
    assert ShardNames.for_output("t.gz", None, None).existing() == ours


@pytest.mark.parametrize("template", ["-of-NNNNN", "-U-SSS", "/../S"])
def test_bad_templates(template):
    with pytest.raises(UsageError):
        ShardNames.for_output("t", template, None)


def test_shard_helpers():
    assert (
        ShardNames.for_output("out/data.tfrecord.gz", "", None, "train").name(0, 1)
        == "out/data-train.tfrecord.gz"
    )
    assert parse_shard("d/t.tfrecord-00003-of-00032.gz") == (("d/t.tfrecord", ".gz"), 3, 32)
    assert parse_shard("d-00003-of-00032/t") is parse_shard("best-1-of-3.avro") is None
    assert describe_numbers([12, 3, *range(7, 12)]) == "3, 7-12"
    assert describe_numbers(range(0, 100, 2)).endswith("38 and 30 more")
