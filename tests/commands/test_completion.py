"""Presses tab in the three real shells."""

import os
import pty
import select
import shutil
import subprocess

import pytest

from tests.support import REQUIRE_ALL, TFR, example, tfr, write_records

CASES = {
    "tfr vali": "tfr validate",
    "tfr -q cou": "tfr -q count",
    "tfr cat --shuf": "tfr cat --shuffle",
    "tfr cat -d seq": "tfr cat -d sequence-example",
    "tfr convert --compression=bz": "tfr convert --compression=bzip2",
    "tfr count uniq": "tfr count unique.tfrecord",
    "tfr merge a -o uniq": "tfr merge a -o unique.tfrecord",
    "tfr cat unique.tfrecord --fields lab": "tfr cat unique.tfrecord --fields label",
    "tfr cat unique.tfrecord --drop=label,im": "tfr cat unique.tfrecord --drop=label,image/raw",
    "tfr count uni*d --by la": "tfr count unique.tfrecord --by label",
    "tfr cat unique.tfrecord --raw od": "tfr cat unique.tfrecord --raw odd$(id)",
    "tfr completion fi": "tfr completion fish",
}
STARTS = {
    "bash": (["--norc", "-i"], "source ./script"),
    "zsh": (["-f", "-i"], "autoload -U compinit; compinit -u -D; source ./script"),
}


@pytest.fixture
def prepared(here, shell):
    if not shutil.which(shell) and not REQUIRE_ALL:
        pytest.skip(f"{shell} is not installed")
    (here / "script").write_bytes(tfr("completion", shell).raw)
    write_records(
        here / "unique.tfrecord", [example({"image/raw": [1], "odd$(id)": [1]}, label=[1])]
    )
    path = os.path.dirname(TFR) + os.pathsep + os.environ["PATH"]
    return os.environ | {"HOME": str(here), "TERM": "dumb", "PATH": path}


@pytest.mark.parametrize("shell", STARTS)
def test_a_line_is_completed(shell, prepared, here):
    flags, setup = STARTS[shell]
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen([shell, *flags], env=prepared, start_new_session=True, **streams) as run:

        def enter(line):
            """Types a line, and waits until the shell has run it and shows its prompt again."""
            os.write(ours, f"{line}\n".encode())
            shown = b""
            while b"ready>" not in shown:
                assert select.select([ours], [], [], 60)[0], shown
                shown += os.read(ours, 9999)

        try:
            enter(f"{setup}; tfr() {{ echo tfr $@ >> lines; }}; PS1=rea''dy\\>")
            for typed in CASES:
                enter(f"{typed}\t")
        finally:
            run.kill()
    assert (here / "lines").read_text().splitlines() == list(CASES.values())


@pytest.mark.parametrize("shell", ["fish"])
def test_fish_offers_the_same(shell, prepared):
    for typed, completed in CASES.items():
        script = f"function tfr; end; source script; complete -C '{typed}'"
        offers = subprocess.check_output([shell, "-c", script], env=prepared, text=True)
        assert offers.split()[0] == completed.split()[-1]
