"""Runs work on this machine's threads. The hot loops release the GIL, so they use every core."""

from __future__ import annotations

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from typing import Generic, TypeVar

from tfr_cli.errors import UsageError

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")
MOST_WEIGHT = 24 << 20  # Of the tasks and results that wait or are worked on.
_MOST_GROWTH = 8  # That is foreseen, from a task to its result. A byte may become an int64.
_PATIENCE = 0.05


def ordered_map(
    work: Callable[[_Task], _Result],
    tasks: Iterable[_Task],
    jobs: int,
    weigh: Callable[[_Task], int] = lambda _: 0,
    weigh_result: Callable[[_Result], int] | None = None,
) -> Generator[_Result, None, None]:
    """`map` on `jobs` threads, a bounded way ahead. An exception is raised in its turn.

    The threads also draw the tasks, so a result never waits for a task that is slow to come.
    """
    if jobs == 1:
        yield from (work(task) for task in tasks)
    else:
        yield from _Pool(work, tasks, jobs, weigh, weigh_result).results()


def in_one_process(results: Iterable[_Result]) -> Iterator[_Result]:
    """`results`, which raise if they are continued after a fork.

    The child has none of the threads, and would move the parent's place in its files.
    """
    process = os.getpid()
    for result in results:
        yield result
        if os.getpid() != process:
            raise UsageError(
                "this pass over the records began in another process, before a fork",
                "Begin it in the process that uses it. A scan and Records can be handed over.",
            )


class _Ended(Exception):
    """Not StopIteration, which a fault in the work could raise, and so cut the results short."""


class _Slot(Generic[_Result]):
    __slots__ = ("done", "error", "result", "weight")
    result: _Result

    def __init__(self) -> None:
        self.done, self.weight = False, 0
        self.error: BaseException | None = None


class _Pool(Generic[_Task, _Result]):
    def __init__(
        self,
        work: Callable[[_Task], _Result],
        tasks: Iterable[_Task],
        jobs: int,
        weigh: Callable[[_Task], int],
        weigh_result: Callable[[_Result], int] | None,
    ) -> None:
        self._weigh_result = weigh_result
        self._work, self._tasks, self._jobs, self._weigh = work, iter(tasks), jobs, weigh
        self._drawing = threading.Lock()
        self._changed = threading.Condition(threading.Lock())
        self._slots: deque[_Slot[_Result]] = deque()
        self._weight = 0
        self._growth: float = _MOST_GROWTH if weigh_result else 1  # As the last task showed it.
        self._threads: list[threading.Thread] = []
        self._busy = 0
        self._stopped = False

    def results(self) -> Generator[_Result, None, None]:
        process = os.getpid()
        try:
            self._keep_a_thread_spare()
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._slots and self._slots[0].done)
                slot = self._slots[0]
                if isinstance(slot.error, _Ended):
                    return
                if slot.error:
                    raise slot.error
                yield slot.result
                del slot.result
                with self._changed:
                    self._weight -= self._slots.popleft().weight
                    self._changed.notify_all()
        finally:
            # After a fork, or at the very end, a thread that runs no more may hold the lock.
            if os.getpid() == process and not sys.is_finalizing():
                self._stop()

    def _keep_a_thread_spare(self) -> None:
        """None starts before it is needed, since the allocator keeps memory for each one."""
        with self._changed:
            if self._stopped or not self._busy == len(self._threads) < self._jobs:
                return
            self._threads.append(thread := threading.Thread(target=self._serve, daemon=True))
        thread.start()

    def _stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
        for thread in filter(threading.Thread.is_alive, self._threads):
            thread.join(_PATIENCE / len(self._threads))  # One may be waiting on a pipe for ever.

    def _has_room(self) -> bool:
        return len(self._slots) < 3 * self._jobs and self._weight < MOST_WEIGHT

    def _serve(self) -> None:
        while self._serve_one():
            pass

    def _serve_one(self) -> bool:
        slot: _Slot[_Result] = _Slot()
        weight = 0  # Until the work is done, the slot holds room for what it will likely make.
        try:
            with self._drawing:
                with self._changed:
                    self._changed.wait_for(lambda: self._stopped or self._has_room())
                    if self._stopped:
                        return False
                    self._slots.append(slot)
                task = next(self._tasks, _Ended())
                if isinstance(task, _Ended):
                    raise task
                weight = task_weight = self._weigh(task)
                with self._changed:
                    slot.weight = int(task_weight * self._growth)
                    self._weight += slot.weight
                    self._busy += 1
            self._keep_a_thread_spare()
            slot.result = self._work(task)
            if self._weigh_result:
                weight = max(self._weigh_result(slot.result), task_weight)
                self._growth = min(weight / task_weight, _MOST_GROWTH) if task_weight else 1
        except _Ended as end:
            slot.error = end.with_traceback(None)  # That would hold the tasks' source in a cycle.
        except BaseException as error:
            slot.error = error
        with self._changed:
            self._weight += weight - slot.weight
            self._busy -= slot.error is None  # After an error the thread ends.
            slot.weight, slot.done = weight, True
            self._changed.notify_all()
        return slot.error is None


def with_pauses(
    results: Iterable[_Result], patience: Callable[[], float | None]
) -> Generator[_Result | None, None, None]:
    """`results`, and None whenever the next one takes longer than `patience()` seconds."""
    from queue import Empty, Queue

    arrived: Queue[tuple[_Result] | BaseException] = Queue(1)

    def draw() -> None:
        try:
            for result in results:
                arrived.put((result,))
            raise _Ended
        except BaseException as error:
            arrived.put(error)

    threading.Thread(target=draw, daemon=True).start()
    while True:
        try:
            next_one = arrived.get(timeout=patience())
        except Empty:
            yield None
            continue
        if isinstance(next_one, _Ended):
            return
        if isinstance(next_one, BaseException):
            raise next_one
        yield next_one[0]


def available_cores(root: str = "") -> int:
    """How many threads this process can keep busy.

    A container sees all of its host's cores, however few of them its quota pays for.
    """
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
