"""Which records and features `stats` describes: --where, --sample, -n, --fields and --drop."""

from __future__ import annotations

import zlib
from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import sub
from typing import TYPE_CHECKING

from tfr_cli.conversion.columns.patterns import expanded, matches
from tfr_cli.conversion.typed_options import typed_options
from tfr_cli.engine.combine import FileSummary, combine
from tfr_cli.engine.dataset import Dataset
from tfr_cli.engine.selection import positions, tally
from tfr_cli.engine.settings import Settings
from tfr_cli.engine.units import Scan, Unit
from tfr_cli.errors import Notices, Problem, UsageError
from tfr_cli.formats.batch import Batch, Item
from tfr_cli.limits import Limits
from tfr_cli.stats.features import FeatureStats
from tfr_cli.stats.narrowing import NarrowTally
from tfr_cli.stats.tally import Tally
from tfr_cli.storage.base import Input

if TYPE_CHECKING:
    from tfr_cli.conversion.where import Where

Choose = Callable[[Iterator[Item], Input], Iterator[Item]]


class Choice:
    """`scan` fills `total` with the records that `tfr cat` would choose."""

    def __init__(self, dataset: Dataset, settings: Settings, rereads: bool) -> None:
        """`rereads`: a `chooser` will be used before the scan."""
        self._dataset, self._settings = dataset, settings
        self._by_position = settings.sample is not None or settings.limit is not None
        if self._by_position and dataset.job.runner:
            raise UsageError(
                "--sample and -n go by a record's position, which a runner's workers do not know",
                "Leave out --runner.",
            )
        leaves_out = leaves_records_out(settings)
        if leaves_out and rereads:
            dataset.rewindable()
        self._where: Where | None = None
        if settings.where:
            from tfr_cli.conversion.where import where_in_units

            self._where, options = where_in_units(settings.where, dataset)
        else:
            options = typed_options(dataset)
        self.options = options._replace(recover=False)
        renumbers = leaves_out or settings.explode
        self._make_tally: Callable[[], Tally]
        self._make_tally = partial(_NumberedTally if renumbers else Tally, options.limits)
        self.total = self._make_tally()

    def narrow(self) -> bool:
        """Start again, and count only the chosen features. False if that cannot help."""
        settings, inputs = self._settings, self._dataset.inputs
        if not (settings.fields or settings.drop) or any(input.size is None for input in inputs):
            return False
        from tfr_cli.conversion.columns.options import ColumnOptions
        from tfr_cli.conversion.columns.plan import ColumnChanges

        columns = ColumnChanges(ColumnOptions.of(settings))
        wanted = partial(_is_wanted, columns.fields, columns.drops)
        self._make_tally = partial(_NumberedNarrowTally, self.options.limits, wanted)
        self.total = self._make_tally()
        self._settings = settings._replace(drop=())  # Those features are now never seen.
        return True

    def chooser(self) -> _InOrder:
        return _InOrder(self._settings, self._where)

    def scan(self) -> Iterator[FileSummary]:
        dataset, where, in_order = self._dataset, self._where, self.chooser()
        scan = Scan(self.options, self._make_tally, choose=where.chosen if where else None)
        if self._by_position:
            scan = scan._replace(open=dataset.open, choose=in_order)
            for unit in map(Unit, dataset.each_input()):
                yield combine([unit], iter([scan.run(unit)]), scan.run, self.total)
                if in_order.wanted == 0:
                    return
        else:
            yield from dataset.scan(scan, self.total)
        if where:
            where.finish(dataset.job.notices, in_order.matched or self.total.records)

    def number_in_file(self, record: int, file_start: int) -> int:
        """For one of `total`'s records, whose file's first is `file_start` there."""
        total = self.total
        return total.number(record) if isinstance(total, _NumberedTally) else record - file_start

    def features(self, found: list[FeatureStats]) -> list[FeatureStats]:
        names = [feature.name for feature in found]
        kept = chosen_names(names, self._settings, self._dataset.job.notices)
        return [feature for feature in found if feature.name in kept]


def chosen_names(names: list[str], settings: Settings, notices: Notices) -> set[str]:
    """A nested field is flattened into several features, which all go with its name."""
    if not (names and (settings.fields or settings.drop)):
        return set(names)
    from tfr_cli.conversion.columns.options import ColumnOptions
    from tfr_cli.conversion.columns.plan import ColumnChanges

    columns = ColumnChanges(ColumnOptions.of(settings))

    def members(path: str) -> list[str]:
        below = [path] if path in names else [n for n in names if n.startswith(f"{path}/")]
        if not below and not leaves_records_out(settings):
            raise columns.unknown(path, names)
        if not below:
            notices.warn(f"none of the chosen records has '{path}'")
        return below

    kept, dropped = (
        {name for path in expanded(given, names, names) for name in members(path)}
        for given in (columns.fields, columns.drops)
    )
    return (kept if columns.fields else set(names)) - dropped


def _is_wanted(fields: Sequence[str], drops: Sequence[str], path: str) -> bool:
    def is_among(patterns: Sequence[str]) -> bool:
        return any(matches(one, path) or matches(f"{one}/*", path) for one in patterns)

    return (not fields or is_among(fields)) and not is_among(drops)


def leaves_records_out(settings: Settings) -> bool:
    return settings.sample is not None or settings.limit is not None or bool(settings.where)


class _InOrder:
    """One pass. It is called for each input in turn."""

    def __init__(self, settings: Settings, where: Where | None) -> None:
        self._settings, self._where = settings, where
        self.matched, self.wanted = 0, settings.limit

    def __call__(self, items: Iterator[Item], input: Input) -> Iterator[Item]:
        settings, counts = self._settings, tally.Tally()
        chosen = self._where.chosen(items, input) if self._where else items
        flow = counts.counted(tally.WHERE, positions.sourced(chosen, input))
        if settings.sample is not None:
            flow = positions.sample(flow, settings.sample, settings.seed, self.matched)
        if self.wanted is not None:
            flow = counts.counted(tally.LIMIT, positions.limit(flow, self.wanted))
        yield from positions.unsourced(flow)
        self.matched += counts.passed[tally.WHERE]
        self.wanted = self.wanted and self.wanted - counts.kept


class _NumberedTally(Tally):
    """It remembers each record's number in its file, in a few bits, to name first sightings."""

    def __init__(self, limits: Limits) -> None:
        super().__init__(limits)
        self._batches: list[tuple[int, int, bytes]] = []  # A count, a shift, and packed gaps.

    def add(self, batch: Batch) -> Iterator[Problem]:
        self.note_numbers(batch)
        return super().add(batch)

    def note_numbers(self, batch: Batch) -> None:
        numbers, _ = batch.places.columns(range(batch.count))
        gaps = array("q", map(sub, numbers, [0, *numbers]))
        self._batches.append((batch.count, 0, zlib.compress(gaps, 1)))

    def merge(self, later: Tally, shift: int) -> None:
        assert isinstance(later, _NumberedTally)
        super().merge(later, shift)
        self._batches += [(count, own + shift, gaps) for count, own, gaps in later._batches]

    def number(self, record: int) -> int:
        for count, shift, gaps in self._batches:
            if record < count:
                return shift + sum(array("q", zlib.decompress(gaps))[: record + 1])
            record -= count
        raise IndexError(record)


class _NumberedNarrowTally(NarrowTally, _NumberedTally):
    def add(self, batch: Batch) -> Iterator[Problem]:
        self.note_numbers(batch)
        return super().add(batch)
