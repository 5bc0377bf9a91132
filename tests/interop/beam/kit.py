"""What the Beam tests share: runners, a Dask cluster on loopback, and awkward records."""

import json
import random
import subprocess
import sys
import time

from tests.support import example, frames

IN_MEMORY = ["--runner", "FnApiRunner"]
PROCESSES = [
    *IN_MEMORY,
    "--beam-option=--direct_running_mode=multi_processing",
    "--beam-option=--direct_num_workers=2",
]


def wait_for(look, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


def nested_examples(size, largest, seed):
    """Examples of uneven sizes that hold sound frames, so that a unit's first guess is wrong."""
    rng, payloads = random.Random(seed), []
    inner = frames(rng.randbytes(rng.randrange(largest // 50)) for _ in range(100))
    while size > 0:
        blob = inner[: rng.choice([0, 1, largest // 100, rng.randrange(len(inner))])]
        payloads.append(example(id=[len(payloads)], score=[rng.randrange(8) / 4], blob=[blob]))
        size -= len(payloads[-1]) + 16
    return payloads


def files_in(folder):
    """Hidden ones too."""
    return sorted(path.name for path in folder.iterdir()) if folder.exists() else []


def joined(folder):
    return b"".join(path.read_bytes() for path in sorted(folder.iterdir()))


class DaskCluster:
    """A scheduler and its workers, whose working folder is not that of any command."""

    def __init__(self, folder):
        self._folder, self._started, self.workers = folder, [], []

    def start(self):
        self._start("scheduler", "--port=0", "--scheduler-file=scheduler.json")
        self.address = wait_for(self._announced_address)
        self.flags = [
            "--runner=apache_beam.runners.dask.dask_runner.DaskRunner",
            f"--beam-option=--dask_client_address={self.address}",
        ]
        self.add_workers(2)

    def add_workers(self, count):
        from distributed import Client

        for _ in range(count):
            self.workers.append(self._start("worker", self.address, "--no-nanny", "--nthreads=1"))
        with Client(self.address) as client:
            client.wait_for_workers(len(self.workers), timeout=120)

    def stop(self):
        for process in reversed(self._started):
            process.kill()
            process.wait()

    def _announced_address(self):
        try:
            return json.loads((self._folder / "scheduler.json").read_text())["address"]
        except (FileNotFoundError, ValueError):
            return None

    def _start(self, *arguments):
        loopback = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        with open(self._folder / "log", "ab") as log:
            command = [sys.executable, "-m", "dask", *arguments, *loopback]
            self._started.append(subprocess.Popen(command, cwd=self._folder, stderr=log))
        return self._started[-1]
