"""Cuts a dataset into pieces that separate processes read, with no word between them.

A work unit guesses where it starts, and is corrected afterwards. Nobody can correct a piece, so
its start is found by passing over what lies before it in its file.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from tfr_cli.engine.dataset import Dataset
from tfr_cli.engine.units import plan_units
from tfr_cli.errors import DataError, Problem
from tfr_cli.formats.base import ReadOptions, Span
from tfr_cli.formats.batch import Item
from tfr_cli.storage.base import Input


class Piece(NamedTuple):
    """Of the records in a span of a file: number `turn`, and every `step`-th from there."""

    input: Input
    span: Span = Span()
    turn: int = 0
    step: int = 1

    def read(self, dataset: Dataset, options: ReadOptions) -> Iterator[Item]:
        passed = 0
        for item in dataset.read(self.input, options, self.span):
            if isinstance(item, Problem):
                yield item
                continue
            if rows := range((self.turn - passed) % self.step, item.count, self.step):
                yield item if self.step == 1 else item.take(rows)
            passed += item.count


def shard_pieces(dataset: Dataset, number: int, count: int) -> list[Piece]:
    """Shard `number` of `count`.

    The files are laid end to end, and so are the shards, which are equally long. A file goes to
    the shards whose middles lie in it, or if there are none, to the shard that holds its middle.
    """
    if any(input.size is None for input in dataset.inputs):
        return [Piece(input, turn=number, step=count) for input in dataset.inputs]
    sizes = [input.size or 1 for input in dataset.inputs]
    total, start = sum(sizes), 0
    pieces: list[Piece] = []

    def middles_before(offset: int) -> int:
        return (2 * offset * count + total - 1) // (2 * total)

    for input, size in zip(dataset.inputs, sizes, strict=True):
        around_middle = (2 * start + size) * count // (2 * total)
        owners = range(middles_before(start), middles_before(start + size))
        owners = owners or range(around_middle, around_middle + 1)
        if number in owners:
            turn = owners.index(number)
            if can_cut(dataset, input, len(owners)):
                pieces += islice(cut(dataset, input, len(owners)), turn, turn + 1)
            else:
                pieces.append(Piece(input, turn=turn, step=len(owners)))
        start += size
    return pieces


def can_cut(dataset: Dataset, input: Input, count: int) -> bool:
    if count == 1:
        return False
    try:
        with dataset.reader(input, dataset.options, last=False) as reader:
            return reader.can_cut(count)
    except DataError:
        return False  # Reading it reports the problem.


def cut(dataset: Dataset, input: Input, count: int) -> Iterator[Piece]:
    """A file as at most `count` pieces of about one size. Damage is left for its piece to find."""
    size, options = input.size or 0, dataset.options._replace(keep=False, recover=True)
    rest: Span | None = Span()
    for part in range(1, count):
        if rest is None:
            return
        span = rest._replace(stop=max(size * part // count, 1))
        yield Piece(input, span)
        if span.start < (span.stop or 0):
            with dataset.reader(input, options, last=False) as reader:
                rest = reader.pass_over(span)
            rest = rest if rest.start < size else None
    if rest is not None:
        yield Piece(input, rest)


def unit_pieces(dataset: Dataset) -> Iterator[Piece]:
    """The whole dataset, in as many pieces as it has work units."""
    for input in dataset.inputs:
        count = len(plan_units(input, dataset.options))
        yield from cut(dataset, input, count) if count > 1 else [Piece(input)]
