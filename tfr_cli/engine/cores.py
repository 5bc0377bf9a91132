"""How many threads this process can keep busy."""

import os
from collections.abc import Iterator
from contextlib import suppress


def available_cores(root: str = "") -> int:
    """A container sees all of its host's cores, however few of them its quota pays for."""
    if not hasattr(os, "sched_getaffinity"):
        return os.cpu_count() or 1
    return min([len(os.sched_getaffinity(0)), *_quotas(root)])


def _quotas(root: str) -> Iterator[int]:
    """The CPU quota of this process's cgroup and of each one above it, rounded up to cores."""
    for line in _read(f"{root}/proc/self/cgroup").splitlines():
        controllers, _, group = line.partition(":")[2].partition(":")
        if not controllers:  # cgroup v2.
            mount, files = "/sys/fs/cgroup", ["cpu.max"]
        elif "cpu" in controllers.split(","):
            mount, files = "/sys/fs/cgroup/cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        names = group.rstrip("/").split("/")
        for depth in range(len(names)):
            folder = root + mount + "/".join(names[: depth + 1])
            words = " ".join(_read(f"{folder}/{file}") for file in files).split()
            if len(words) == 2 and words[0].isdigit():  # No quota is "max" or -1.
                yield -(-int(words[0]) // int(words[1]))


def _read(path: str) -> str:
    with suppress(OSError), open(path, "rb") as file:
        return os.fsdecode(file.read())
    return ""
