"""The time and peak memory of a command, on Linux."""

import os
import shlex
import subprocess
import sys
import tempfile
from typing import NamedTuple

_UNSET = ("PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "PYTHONPATH", "TFR_PURE")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in _UNSET}
ENVIRONMENT["TF_CPP_MIN_LOG_LEVEL"] = "3"
# A child's peak starts from its parent's size, so a bare interpreter is put in between.
_WATCH = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as figures:
    print(time.perf_counter() - start, usage.ru_maxrss * 1024, file=figures)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Failed(Exception):
    """A command did not do its work, so its time means nothing."""


class Done(NamedTuple):
    seconds: float
    peak: int  # Resident bytes, of its largest process.
    out: bytes


class Contender:
    """Runs a command each time it is called, and gives the seconds. It keeps the highest peak."""

    def __init__(self, run_once):
        self._run_once, self.peak = run_once, 0

    def __call__(self):
        done = self._run_once()
        self.peak = max(self.peak, done.peak)
        return done.seconds


def expect(actual, wanted, what):
    if actual != wanted:
        raise Failed(f"{what}: {actual}, where {wanted} was expected")


def run(*command, code=0, env=None, stdout=subprocess.PIPE, cwd=None):
    command, environment = list(map(str, command)), ENVIRONMENT | (env or {})
    with tempfile.NamedTemporaryFile() as figures:
        done = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _WATCH, figures.name, *command],
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=subprocess.PIPE,
            env=environment,
            cwd=cwd,
        )
        found = figures.read().split()
    if done.returncode != code or not found:
        said = done.stderr.decode(errors="replace")[-1000:]
        raise Failed(f"exit {done.returncode} from {shlex.join(command)}\n{said}")
    return Done(float(found[0]), int(found[1]), done.stdout)


def unheard(*command, **options):
    """A run that prints to /dev/null."""
    return run(*command, stdout=subprocess.DEVNULL, **options)


def seconds(*command, **options):
    return unheard(*command, **options).seconds


def peak(*command, **options):
    return unheard(*command, **options).peak


def counting(wanted, *command):
    """A contender for a command that prints just a count."""

    def run_once():
        done = run(*command)
        expect(int(done.out), wanted, f"the count by {shlex.join(map(str, command))}")
        return done

    return Contender(run_once)


def lines(*command, **options):
    """How many lines the command prints."""
    return int(run("bash", "-o", "pipefail", "-c", '"$@" | wc -l', "-", *command, **options).out)


def race(*contenders, rounds=3):
    """The best time of each. They take turns, so that a busy spell falls on all of them.

    One that takes many seconds evens such spells out by itself: give it as `cache(contender)`.
    """
    turns = [[contender() for contender in contenders] for _ in range(rounds)]
    return [min(times) for times in zip(*turns, strict=True)]


def warm(paths):
    """Read files into the page cache."""
    buffer = bytearray(2**20)
    for path in paths:
        with open(path, "rb", buffering=0) as file:
            while file.readinto(buffer):
                pass
