"""The options that choose records by what is in them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import compress
from typing import TYPE_CHECKING

from tfr_cli.conversion.keys import MISSING, Keys
from tfr_cli.conversion.where import Where
from tfr_cli.engine.dataset import Dataset
from tfr_cli.engine.selection.groups import limit_per, parse_limit_per
from tfr_cli.engine.selection.positions import Flow
from tfr_cli.engine.selection.sifting import Sifted, Sifting, begun, ended, examined
from tfr_cli.engine.selection.tally import CONTRACT, LIMIT_PER, UNIQUE, UNIQUE_BY, WHERE, Tally
from tfr_cli.engine.selection.unique import first_of_each
from tfr_cli.engine.settings import Settings
from tfr_cli.errors import Notices
from tfr_cli.formats.base import ReadOptions
from tfr_cli.native.example.diff import DIGEST, digest_records
from tfr_cli.native.frames.framing import pack_frames

if TYPE_CHECKING:
    from tfr_cli.operations.rejects import Rejects


class Chooser:
    """It pickles, and holds nothing of any one pass."""

    def __init__(self, settings: Settings, dataset: Dataset, live: bool = False) -> None:
        self._settings, self._live, self._jobs = settings, live, dataset.jobs
        self.where = Where(settings.where, dataset) if settings.where else None
        names = [name for names in settings.unique_by for name in names.split(",")]
        self._unique_by = Keys(UNIQUE_BY, names, dataset) if settings.unique_by else None
        self._limits = [
            (Keys(LIMIT_PER, [name], dataset), most)
            for name, most in map(parse_limit_per, settings.limit_per)
        ]
        self._keys = [*filter(None, [self._unique_by]), *(keys for keys, _ in self._limits)]
        self._digests: Callable[[Sifted], bytes] | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for one in (self.where, *self._keys) if one for name in one.names)

    def prepare(self, dataset: Dataset, options: ReadOptions) -> None:
        """Once it is known how the records will be read."""
        for lookup in [self.where.lookup, *self._keys] if self.where else self._keys:
            lookup.check_names(dataset, options, self._live)
        if self._unique_by:
            self._digests = partial(_digests_of_keys, self._unique_by)
        elif self._settings.unique:
            from tfr_cli.operations.diff.whole_records import WholeRecords

            self._digests = WholeRecords(dataset, options).digests

    def sift(
        self, flow: Flow, tally: Tally, rejects: Rejects | None = None, rehearsal: bool = False
    ) -> Flow:
        """The steps whose dropped records are for --rejects."""
        sifting = begun(flow)
        if rejects and rejects.contract:
            sifting = rejects.contract.sift(sifting, tally, self._jobs)
            for keys in rejects.contract.unique:
                digests = partial(_digests_of_present_keys, keys)
                sifting = self._first_of_each(sifting, digests, tally, CONTRACT, rejects)
            sifting = tally.counted(CONTRACT, sifting)
        if self.where:
            sifting = self.where.sift(sifting, tally, self._jobs)
        if self._digests:
            step = UNIQUE_BY if self._unique_by else UNIQUE
            sifting = self._first_of_each(sifting, self._digests, tally, step, rejects)
            sifting = tally.counted(step, sifting)
        return ended(sifting, rejects.write if rejects and not rehearsal else None)

    def _first_of_each(
        self,
        flow: Sifting,
        digests: Callable[[Sifted], bytes],
        tally: Tally,
        step: str,
        rejects: Rejects | None,
    ) -> Sifting:
        digested = examined(flow, digests, self._jobs, partial(tally.lose, step))
        return first_of_each(digested, self._settings.memory, bool(rejects), self._live)

    def limit_groups(self, flow: Flow, tally: Tally) -> Flow:
        if not self._limits:
            return flow
        sifting, lose = begun(flow), partial(tally.lose, LIMIT_PER)
        for keys, most in self._limits:
            sifting = limit_per(examined(sifting, keys.single, self._jobs, lose), most)
        return tally.counted(LIMIT_PER, ended(sifting))

    def finish(self, notices: Notices, tally: Tally, complete: bool) -> None:
        """`complete`: every record of the inputs was read."""
        complete = complete and CONTRACT not in tally.dropped
        if self.where:
            self.where.finish(notices, tally.passed.get(WHERE, 0), complete)
        for keys in self._keys:
            keys.finish(notices, complete and not self.where)


def _digests_of_keys(keys: Keys, item: Sifted) -> bytes:
    return digest_records(pack_frames(list(keys.of(item.kept))), False, 0)


def _digests_of_present_keys(keys: Keys, item: Sifted) -> bytes:
    found = keys.of(item.kept)
    digests = DIGEST.iter_unpack(digest_records(pack_frames(list(found)), False, 0))
    return b"".join(DIGEST.pack(*one) for one in compress(digests, map(MISSING.__ne__, found)))
