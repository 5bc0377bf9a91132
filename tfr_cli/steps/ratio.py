"""--ratio: deals records among the parts of a split, at random, by a value, or by strata."""

from __future__ import annotations

import math
import re
from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from decimal import Decimal
from fractions import Fraction
from functools import partial
from hashlib import sha256
from itertools import accumulate, chain, pairwise
from typing import TYPE_CHECKING, Any

from tfr_cli.errors import DataError, Problem, StorageError, UsageError, did_you_mean
from tfr_cli.expressions.columns import column_at
from tfr_cli.expressions.features import stored_value
from tfr_cli.expressions.field_reader import FieldReader
from tfr_cli.formats.batch import Batch
from tfr_cli.model.paths import no_such_field, row_paths
from tfr_cli.model.scalars import base64_bytes
from tfr_cli.model.types import is_sequence, is_sequence_row
from tfr_cli.model.values import Row, as_text
from tfr_cli.native.columns.column import ColumnType
from tfr_cli.native.columns.dealing import deal_by_hash
from tfr_cli.native.columns.reshaping import cast_column, unwrap_column
from tfr_cli.native.floats import shortest
from tfr_cli.native.frames.records import draw_keys, draw_rows
from tfr_cli.options.settings import Settings
from tfr_cli.steps.base import (
    Chunk,
    Examined,
    Flow,
    Pass,
    Scope,
    Step,
    examined,
    size_of,
)
from tfr_cli.steps.keys import Keys
from tfr_cli.steps.positions import PARTING, ROUNDING, bounds_of
from tfr_cli.steps.skew import HashSample
from tfr_cli.threads import ordered_map

if TYPE_CHECKING:
    from tfr_cli.expressions.view import SeenFields, View

_SAME_PLACE = "Every record needs one value to be placed by."
# A fraction or a boolean is hashed as something other than its text.
_HASHED_AS_TEXT = ("int", "long", "string", "bytes", "enum", "fixed", "uuid", "date")


def parse_ratio(text: str) -> dict[str, float]:
    hint = "Give NAME=WEIGHT for each part, as in train=80,test=20."
    weights: dict[str, float] = {}
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\w[\w.-]*)\s*=\s*(\d+\.?\d*|\.\d+)%?\s*", part)
        if not match:
            raise UsageError(f"'{part}' in --ratio is not a name and a weight", hint)
        if match[1] in weights:
            raise UsageError(f"--ratio names '{match[1]}' twice", hint)
        weights[match[1]] = float(match[2])
    if not 0 < sum(weights.values()) < math.inf:
        raise UsageError("the weights of --ratio must add up to more than zero", hint)
    return weights


class Ratio(Step):
    """Gives each chunk its part."""

    scope = Scope.PREFIX
    drops_records = False

    def __init__(self, settings: Settings) -> None:
        self.weights = weights = parse_ratio(settings.ratio or "")
        self.by, self._seed, limits = settings.by, settings.seed, settings.limits()
        self.names, self._salt = list(weights), f"{self._seed}:".encode()
        self._bounds = bounds_of(weight / sum(weights.values()) for weight in weights.values())[:-1]
        self._fields = FieldReader([self.by] if self.by else [], limits)
        stratum = settings.stratify
        self._strata = None if stratum is None else Keys("--stratify", [stratum], limits)
        self.reads = self._strata.reads if self._strata else [self.by] if self.by else []
        self._counted: _Strata | None = None
        self._seen: SeenFields | None = None

    def see(self, view: View) -> None:
        if self._strata:
            self._strata.see(view)
            self.reads = self._strata.reads
        elif self.by and (seen := view.fields([self.by])):
            self._seen, self.reads = seen, seen.reads

    @property
    def needs(self) -> Sequence[str]:
        """Under --by, every record needs its value, and the first that lacks it is the error."""
        return self._strata.reads if self._strata else ()

    def unknown(self, name: str, known: Iterable[str]) -> UsageError:
        return no_such_field("--stratify", name, known)

    def count_strata(self, flow: Flow, jobs: int) -> Iterator[Problem]:
        """The first pass that --stratify needs, over the records that will reach this step."""
        assert self._strata
        sizes: Counter[bytes] = Counter()
        for item in examined(flow, self._strata.single, jobs):
            if isinstance(item, Problem):
                yield item
            else:
                sizes.update(item[1] or ())
        self._counted = _Strata(sizes, self.weights, self._seed)

    def stratified_totals(self) -> list[int]:
        assert self._counted
        return self._counted.totals

    def run(self, flow: Flow, state: Pass) -> Flow:
        if self._strata:
            assert self._counted
            yield from self._counted.deal(examined(flow, self._strata.single, state.jobs))
            return
        sample = HashSample()
        work = partial(self._shares, sample)
        shares = ordered_map(work, _positioned(flow), state.jobs, lambda task: size_of(task[0]))
        with closing(shares):
            yield from chain.from_iterable(shares)
        if skew := sample.skew(self._bounds):
            message = (
                f"--by '{self.by}' sends {skew.found:.0%} of its values to "
                f"'{self.names[skew.part]}', where --ratio asks for {skew.wanted:.0%}. "
                "The input seems to be a part of a split by the same feature and seed"
            )
            hint = f"Split it with another seed, such as --seed {self._seed + 1}."
            yield Problem("skewed-split", message, hint)

    def _shares(
        self, sample: HashSample, task: tuple[Chunk | Problem, int]
    ) -> list[Chunk | Problem]:
        chunk, position = task
        if isinstance(chunk, Problem) or not chunk.batch.count:
            return [chunk]
        return [
            chunk.take(range(0)),  # It carries the account.
            *(
                one if isinstance(one, Problem) else Chunk(one[1], chunk.input, part=one[0])
                for one in self._deal(chunk.batch, position, sample)
            ),
        ]

    def _deal(
        self, batch: Batch, position: int, sample: HashSample
    ) -> Iterator[tuple[int, Batch] | Problem]:
        """Each part's share of a batch whose first record is at `position` in the stream."""
        seen = self._seen.of(batch) if self._seen else batch
        if self.by is None:
            drawn = draw_rows(self._seed + PARTING, position, batch.count, self._bounds)
        else:
            drawn = self._deal_by_column(seen, self.by, sample)
        if drawn:
            shares: Sequence[array[int]] = [array("Q", rows) for rows in drawn]
        elif self.by is not None:
            shares = [array("Q") for _ in self.names]
            yield from self._deal_by_value(seen, self.by, shares, sample)
        yield from ((part, batch.take(rows)) for part, rows in enumerate(shares) if rows)

    def _deal_by_column(self, batch: Batch, name: str, sample: HashSample) -> list[bytes]:
        """Nothing, if the rows must take the batch."""
        narrow = self._fields.columns(batch)
        if not narrow or is_sequence(narrow.schema):
            return []
        keys = column_at(narrow.table, name)
        if keys and keys.type.kind == "array":
            keys = unwrap_column(keys)
        if not keys or keys.type.kind not in _HASHED_AS_TEXT:
            return []
        texts = cast_column(keys, ColumnType("bytes", nullable=True))
        if not (dealt := texts and deal_by_hash(texts, self._salt, self._bounds, sample.mask)):
            return []
        sample.add(array("Q", dealt[1]))
        return dealt[0]

    def _deal_by_value(
        self, batch: Batch, name: str, shares: Sequence[array[int]], sample: HashSample
    ) -> Iterator[Problem]:
        first = 0
        for item in batch.decode():
            if isinstance(item, Problem):
                first += item.severity == "error"
                yield item
                continue
            hashes = []
            for at, row in enumerate(item.rows):
                try:
                    digest = sha256(self._salt + _canonical(_value(row, name))).digest()
                except DataError as error:
                    yield error.problem._replace(place=item.places[at])
                    return
                hashes.append(int.from_bytes(digest[:8]))
                shares[bisect_right(self._bounds, hashes[-1])].append(first + at)
            sample.add(hashes)
            first += item.count


def _positioned(flow: Flow) -> Iterator[tuple[Chunk | Problem, int]]:
    position = 0
    for item in flow:
        yield item, position
        position += 0 if isinstance(item, Problem) else item.batch.count


def _value(row: Row, name: str) -> Any:
    if is_sequence_row(row):
        row = row.get("context")
    value = stored_value(row, name)
    if isinstance(value, list) and len(value) > 1:
        message = f"--by '{name}' has {len(value):,} values in this record"
        raise DataError(message, _SAME_PLACE, code="schema")
    if isinstance(value, list):
        value = value[0] if value else None
    if (data := base64_bytes(value)) is not None:
        return data
    if value is None or isinstance(value, dict | list):
        known = set(row_paths(row))
        hint = _SAME_PLACE if name in known else did_you_mean(name, known) or _SAME_PLACE
        raise DataError(f"the record has no value for --by '{name}'", hint, code="schema")
    return value


def _canonical(value: Any) -> bytes:
    """The bytes that are hashed. They are the same in every format, and must never change."""
    if isinstance(value, bytes):
        return value
    if isinstance(value, float | Decimal) and math.isfinite(value) and value == int(value):
        value = int(value)
    elif isinstance(value, float | Decimal):
        value = shortest(float(value))  # All that an Example would keep of it.
        value = int(value) if value.is_integer() else repr(value)
    if isinstance(value, int):
        return str(int(value)).encode()
    return (value if isinstance(value, str) else as_text(value)).encode(errors="surrogatepass")


class _Strata:
    """Deals each value's records in the ratio.

    A value's places in each part are settled first. Its records then draw them by lot.
    """

    def __init__(self, sizes: Counter[bytes], weights: Mapping[str, float], seed: int) -> None:
        self._seed, self._keys, self._parts = seed, sorted(sizes), len(weights)
        exact = [Fraction(str(weight)) for weight in weights.values()]
        edges = [(edge / sum(exact)).as_integer_ratio() for edge in accumulate(exact)]
        draws = memoryview(draw_keys(seed + ROUNDING, 0, len(sizes))).cast("Q")
        self._places = array("Q")  # For each key in turn, its places in each part.
        for key, draw in zip(self._keys, draws, strict=True):
            self._places.extend(_rounded_shares(sizes[key], edges, draw))
        self.totals = [sum(self._places[part :: self._parts]) for part in range(self._parts)]

    def deal(self, flow: Iterable[Examined[Sequence[bytes]]]) -> Flow:
        position, free = 0, self._places[:]
        for item in flow:
            if isinstance(item, Problem):
                yield item
                continue
            chunk, keys = item[0], item[1] or ()
            shares = [array("Q") for _ in self.totals]
            draws = array("Q", draw_keys(self._seed + PARTING, position, len(keys)))
            for row, key in enumerate(keys):
                shares[self._take_place(free, key, draws[row])].append(row)
            position += len(keys)
            yield chunk.take(range(0))  # It carries the account.
            for part, rows in enumerate(shares):
                yield Chunk(chunk.batch.take(rows), chunk.input, part=part)

    def _take_place(self, free: array[int], key: bytes, draw: int) -> int:
        at = bisect_right(self._keys, key) - 1
        if at >= 0 and self._keys[at] == key:
            first = at * self._parts
            own = free[first : first + self._parts]
            place = draw * sum(own) >> 64
            for part, places in enumerate(own):
                if place < places:
                    free[first + part] -= 1
                    return part
                place -= places
        hint = "Wait until nothing is writing to it, then try again."
        raise StorageError("the input changed after --stratify had counted it", hint)


def _rounded_shares(size: int, edges: list[tuple[int, int]], draw: int) -> list[int]:
    """Adding one random fraction to every edge rounds each share up or down, without bias."""
    bounds = (((size * above << 64) // below + draw) >> 64 for above, below in edges)
    return [stop - start for start, stop in pairwise([0, *bounds])]
