"""What two datasets share: whole records, or the values of a feature."""

from __future__ import annotations

import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from tfr_cli.contracts.comparable import Form
from tfr_cli.errors import Place, UsageError, did_you_mean
from tfr_cli.formats.batch import Batch
from tfr_cli.model.values import Row
from tfr_cli.native.example.diff import DIGEST, digest_records
from tfr_cli.native.frames.framing import pack_frames
from tfr_cli.operations.diff.compare import SHOWN
from tfr_cli.operations.diff.side import DiffSide, common_forms, record_in, sides_of
from tfr_cli.options.settings import Settings
from tfr_cli.plan.finished_keys import input_keys
from tfr_cli.source.dataset import Dataset
from tfr_cli.steps.keys import MISSING, Keys, any_list, values_in
from tfr_cli.storage.repeats import Repeat, Repeats
from tfr_cli.storage.spill import Spill
from tfr_cli.threads import ordered_map


class Shared(NamedTuple):
    content: Row  # A record, or a value.
    places: tuple[Place, Place]  # Where each side first has it.


class Overlap(NamedTuple):
    """What two datasets share."""

    names: tuple[str, str]
    records: tuple[int, int]
    by: str | None
    shared: int  # Distinct records or values.
    examples: list[Shared]  # The first few, in the order of the second side.
    damaged: int = 0  # Stretches that --skip-corrupt passed over.


def overlap(first: Dataset, second: Dataset, settings: Settings, by: str | None) -> Overlap:
    first.rewindable()  # The examples are known only at the end.
    second.rewindable()
    contents: Sequence[_Records | _Values]
    if by is None:
        sides = sides_of([first, second], settings)
        contents = list(map(_Records, common_forms(sides)))
    else:
        keys = [_SharedKeys("--by", [by], settings.limits()) for _ in range(2)]
        sides = sides_of([first, second], settings, input_keys(keys[0], settings))
        contents = list(map(_Values, keys))
    a, b = map(_Numbered, sides, contents)
    first.job.progress.start(first.inputs + second.inputs, passes=2)
    with Spill() as spill:
        repeats = Repeats(settings.memory, spill)
        for digests, start in a.digests():
            repeats.add(digests, start)
        shared = _SharedCount(a.total)
        for digests, start in b.digests():
            shared.add(repeats.add(digests, a.total + start))
        shared.add(repeats.late())
    records = a.side.records, b.side.records
    ours = a.fetched([number for _, number in shared.earliest])
    theirs = b.fetched([number for number, _ in shared.earliest])
    examples = [
        Shared(row, (one, other)) for (row, one), (_, other) in zip(ours, theirs, strict=True)
    ]
    names = first.name, second.name
    return Overlap(names, records, by, shared.count, examples, sum(s.damaged for s in sides))


class _SharedKeys(Keys):
    """The feature of --by, which both sides must have."""

    def unknown(self, name: str, known: Iterable[str]) -> UsageError:
        hint = f"If one side has another name for it, give --rename OTHER={name}."
        hint = f"{did_you_mean(name, known)} {hint}".lstrip()
        return UsageError(f"--by names '{name}', which no record has on one side or both", hint)


class _SharedCount:
    """Of the repeats, it counts those in the second side of something in the first, once each."""

    def __init__(self, in_first: int) -> None:
        self._in_first = in_first
        self._counted = bytearray(in_first // 8 + 1)  # A bit for each number of the first side.
        self.count = 0
        self.earliest: list[tuple[int, int]] = []  # Its number in the second side, and the first.

    def add(self, repeats: Iterable[Repeat]) -> None:
        in_first, counted = self._in_first, self._counted
        fresh: list[tuple[int, int]] = []
        for number, first in repeats:
            if first < in_first <= number and not counted[first >> 3] & (bit := 1 << (first & 7)):
                counted[first >> 3] |= bit
                self.count += 1
                if len(fresh) < SHOWN:
                    fresh.append((number - in_first, first))
        self.earliest = sorted(self.earliest + fresh)[:SHOWN]


class _Records:
    def __init__(self, form: Form) -> None:
        self._form = form

    def digests(self, batch: Batch) -> bytes:
        return self._form.digests(batch)

    def fetch(self, batch: Batch, number: int) -> tuple[Row, Place]:
        record = record_in(self._form, batch, number)
        return record.row, record.place


class _Values:
    """Each of a record's values is compared alone. A missing one is not shared."""

    def __init__(self, keys: Keys) -> None:
        self._keys = keys

    def digests(self, batch: Batch) -> bytes:
        keys = self._keys.of(batch)
        if MISSING in keys or any_list(keys):
            keys = [value for _, value in self._values(keys)]
        # As for `split --by`, 7 is "7": formats disagree on whether an id is a number.
        texts = [key.strip(b'"') for key in keys]
        return digest_records(pack_frames(texts), False, 0)

    def fetch(self, batch: Batch, number: int) -> tuple[Row, Place]:
        row, key = self._values(self._keys.of(batch))[number]
        return json.loads(key), batch.places[row]

    @staticmethod
    def _values(keys: Iterable[bytes]) -> list[tuple[int, bytes]]:
        pairs = ((row, value) for row, key in enumerate(keys) for value in values_in(key))
        return [pair for pair in pairs if pair[1] != MISSING]


class _Numbered:
    """One side's records or values, numbered from 0."""

    def __init__(self, side: DiffSide, content: _Records | _Values) -> None:
        self.side, self._content = side, content
        self._starts: list[int] = []  # Of each batch.
        self.total = 0

    def digests(self) -> Iterator[tuple[bytes, int]]:
        """Those of each batch, and the number of the first."""
        batches, jobs = self.side.batches(), self.side.dataset.jobs
        with closing(ordered_map(self._content.digests, batches, jobs, _size)) as results:
            for digests in results:
                self._starts.append(self.total)
                yield digests, self.total
                self.total += len(digests) // DIGEST.size

    def fetched(self, numbers: list[int]) -> list[tuple[Row, Place]]:
        """It reads the side again, as far as the last of them."""
        homes = {number: bisect_right(self._starts, number) - 1 for number in numbers}
        needed, found = range(max(homes.values(), default=-1) + 1), {}
        for at, batch in zip(needed, self.side.batches(), strict=False):
            for number in (number for number, home in homes.items() if home == at):
                found[number] = self._content.fetch(batch, number - self._starts[at])
        return [found[number] for number in numbers]


def _size(batch: Batch) -> int:
    return batch.size
