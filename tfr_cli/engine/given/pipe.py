"""Bytes that are made in this process, as a dataset of one pipe."""

from __future__ import annotations

from collections.abc import Iterator

from tfr_cli.engine.dataset import Dataset, Job
from tfr_cli.formats.base import ReadOptions
from tfr_cli.storage.base import Input
from tfr_cli.storage.pipes import Pipe


class GivenBytes(Dataset):
    def __init__(self, name: str, chunks: Iterator[bytes], options: ReadOptions, job: Job) -> None:
        super().__init__([Input(name)], options._replace(compression="none"), job)
        self._given = Pipe(self.inputs[0], _ChunkStream(chunks))

    def _pipe(self, input: Input) -> Pipe:
        return self._given


class _ChunkStream:
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = filter(None, chunks), memoryview(b"")

    def readinto(self, target: memoryview, /) -> int:
        if not self._rest:
            self._rest = memoryview(next(self._chunks, b""))
        count = min(len(target), len(self._rest))
        target[:count], self._rest = self._rest[:count], self._rest[count:]
        return count

    def close(self) -> None:
        pass
