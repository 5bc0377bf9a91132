"""The time and peak memory of a command, on Linux."""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

_UNSET = ("PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE", "PYTHONPATH", "TFR_PURE")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in _UNSET}
ENVIRONMENT["TF_CPP_MIN_LOG_LEVEL"] = "3"


class Failed(Exception):
    """A command did not do its work, so its time means nothing."""


class Done(NamedTuple):
    seconds: float
    out: bytes


def expect(actual, wanted, what):
    if actual != wanted:
        raise Failed(f"{what}: {actual}, where {wanted} was expected")


def run(*command, code=0, env=None, stdout=subprocess.PIPE):
    command, environment = list(map(str, command)), ENVIRONMENT | (env or {})
    start = time.perf_counter()
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=subprocess.PIPE, env=environment
    )
    seconds = time.perf_counter() - start
    if done.returncode != code:
        said = done.stderr.decode(errors="replace")[-1000:]
        raise Failed(f"exit {done.returncode} from {shlex.join(command)}\n{said}")
    return Done(seconds, done.stdout)


def seconds(*command, **options):
    return run(*command, stdout=subprocess.DEVNULL, **options).seconds


def lines(*command, **options):
    """How many lines the command prints."""
    return int(run("bash", "-o", "pipefail", "-c", '"$@" | wc -l', "-", *command, **options).out)


def race(*contenders, rounds=3):
    """The best time of each. They take turns, so that a busy spell falls on all of them."""
    turns = [[contender() for contender in contenders] for _ in range(rounds)]
    return [min(times) for times in zip(*turns, strict=True)]


def peak(*command, **options):
    """Peak resident bytes, summed over the command's processes.

    A child's peak starts from its parent's size, so a bare interpreter is put in between.
    """
    return int(run(sys.executable, "-I", "-S", __file__, *command, **options).out)


def warm(paths):
    """Read files into the page cache."""
    buffer = bytearray(2**20)
    for path in paths:
        with open(path, "rb", buffering=0) as file:
            while file.readinto(buffer):
                pass


def _family_peak(root):
    """The sum of the peaks, in KiB, of a process and its living descendants."""
    processes = {}
    for path in Path("/proc").glob("[0-9]*"):
        try:
            status = (path / "status").read_text(errors="replace")
        except OSError:  # It has just ended.
            continue
        fields = dict(line.partition(":")[::2] for line in status.splitlines())
        processes[int(path.name)] = int(fields["PPid"]), int(fields.get("VmHWM", "0").split()[0])
    family = [root]
    for member in family:
        family += [pid for pid, (parent, _) in processes.items() if parent == member]
    return sum(processes[pid][1] for pid in family)


def _watch(command):
    silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    pid, most = os.posix_spawnp(command[0], command, os.environ, file_actions=silence), 0
    while not (ended := os.wait4(pid, os.WNOHANG))[0]:
        most = max(most, _family_peak(pid))
        time.sleep(0.05)
    _, status, usage = ended
    print(max(most, usage.ru_maxrss) * 1024)  # The kernel's figure sees what polling missed.
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(_watch(sys.argv[1:]))
