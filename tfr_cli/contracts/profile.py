"""What each feature is like over all records: its kinds, its lengths and its presence."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from tfr_cli.contracts.contract import DECODERS, KINDS, Contract, FeatureKey, FeatureRule
from tfr_cli.errors import LimitError, Place, Problem
from tfr_cli.formats.batch import Batch
from tfr_cli.formats.tfrecord.batch import FrameBatch
from tfr_cli.limits import Limits
from tfr_cli.model.schema import Schema
from tfr_cli.native.example import profile as core
from tfr_cli.native.example.wire import NO_KIND

if TYPE_CHECKING:
    from tfr_cli.contracts.as_examples import ExampleMapper

# Takes a record's number in a later part, and gives its number in the whole.
_Renumber = Callable[[int], int]


class Lengths(NamedTuple):
    """How often something occurs, and how long it is. `first` is for `Profile.place`."""

    total: int
    first: int
    complete: bool  # If not, `kept` has only the least and the greatest length.
    kept: dict[int, tuple[int, int]]  # The total and the first of each length.

    @property
    def least(self) -> int:
        return min(self.kept)

    @property
    def most(self) -> int:
        return max(self.kept)


class FeatureProfile(NamedTuple):
    streak: int  # The first record that lacks the name, or else the number of records.
    text: bool  # Every bytes value is UTF-8.
    kinds: dict[int, Lengths]  # By the wire's kind, NO_KIND too. A feature list counts steps.
    steps: Lengths | None  # Only for a feature list.

    @property
    def typed(self) -> list[int]:
        """Its kinds, the commonest first, and of equals the earliest."""
        kinds, typed = self.kinds, [kind for kind in self.kinds if kind != NO_KIND]
        if len(typed) > 1:
            typed.sort(key=lambda kind: (-kinds[kind].total, kinds[kind].first, kind))
        return typed

    @property
    def named(self) -> int:
        """The records that have its name."""
        return self.steps.total if self.steps else sum(one.total for one in self.kinds.values())

    @property
    def present(self) -> int:
        """The records that have it, where a kindless feature counts as missing."""
        kindless = None if self.steps else self.kinds.get(NO_KIND)
        return self.named - (kindless.total if kindless else 0)

    def rule(self, records: int) -> FeatureRule:
        required = self.present == records
        if not self.typed:
            return FeatureRule(required=required)
        kind = self.typed[0]
        lengths = self.kinds[kind]
        least = 0 if self.steps and NO_KIND in self.kinds else lengths.least
        return FeatureRule(KINDS[kind], least, lengths.most, required)


class Profile:
    """An accumulator. Merge it into another, or call `settle`, before reading it.

    `schema` types the rows of inputs that declare no type of their own.
    """

    def __init__(self, limits: Limits, schema: Schema | None = None) -> None:
        self._limits, self._schema = limits, schema
        self.records = self.sequences = 0
        self.features: dict[str, FeatureProfile] = {}
        self.feature_lists: dict[str, FeatureProfile] = {}
        self.decoders: dict[str, None] = {}  # Of the TFRecord payloads.
        self._schemas: set[Schema | None] = set()  # That the records declare.
        self._places: dict[int, Place] = {}
        self._pending: _Pending | None = None
        self._mapper: ExampleMapper | None = None

    def place(self, first: int) -> Place:
        return self._places[first]

    def contract(self) -> Contract:
        """Where a feature has several kinds, it takes the commonest."""
        decoder = "sequence-example" if self.sequences else "example"
        if self.decoders and (first := next(iter(self.decoders))) in DECODERS[1:]:
            decoder = first
        features, lists = (
            {name: section[name].rule(self.records) for name in sorted(section)}
            for section in (self.features, self.feature_lists)
        )
        for (name, is_list), exact_type in self._exact_types().items():
            if (rule := (section := lists if is_list else features).get(name)) and rule.type:
                section[name] = rule._replace(exact_type=exact_type)
        return Contract(decoder, features, lists)

    def _exact_types(self) -> dict[FeatureKey, str]:
        """Of the decimals and moments on which all the files agree."""
        if not (schemas := list(filter(None, self._schemas))) or None in self._schemas:
            return {}
        from tfr_cli.contracts.table_types import declared_types, exact_type_of
        from tfr_cli.model.types import table_type

        found: dict[FeatureKey, str | None] = {}
        for schema in schemas:
            for key, type_ in declared_types(table_type(schema, self._limits)).items():
                name = exact_type_of(type_)
                found[key] = name if found.get(key, name) == name else None
        return {key: name for key, name in found.items() if name}

    def add(self, batch: Batch) -> Iterator[Problem]:
        self._schemas.add(batch.schema)
        if batch.decoder:
            self.decoders[batch.decoder] = None
        if examples := batch.examples():
            return self._add_examples(examples)
        return iter(()) if self._add_columns(batch) else self._add_mapped(batch)

    def _add_columns(self, batch: Batch) -> bool:
        from tfr_cli.formats.tfrecord.from_columns import feature_columns

        pending = self._pending = self._pending or _Pending(self._limits)
        typed = batch.typed_as(self._schema) if self._schema else batch
        features = feature_columns(typed, self._schema)
        if notable := features and core.profile_columns(pending.state, features, batch.count):
            self._note((notable, False), batch)
        return bool(notable)

    def _add_mapped(self, batch: Batch) -> Iterator[Problem]:
        from tfr_cli.contracts.as_examples import ExampleMapper

        self._mapper = self._mapper or ExampleMapper(self._limits, self._schema)
        for item in self._mapper.map(batch):
            if isinstance(item, Problem):
                yield item
            else:
                yield from self._add_examples(item.frames)
                yield from item.left_out()

    def _add_examples(self, batch: FrameBatch) -> Iterator[Problem]:
        pending = self._pending = self._pending or _Pending(self._limits)
        for found in batch.walk_examples(partial(core.profile_examples, pending.state)):
            if isinstance(found, Problem):
                yield found
            elif isinstance(found, tuple):
                self._note(*found)
            else:
                yield from self._add_stranger(found)

    def _add_stranger(self, record: FrameBatch) -> Iterator[Problem]:
        """A record that `auto` will not take for an Example, in a file that began with one."""
        strict = record.repacked(record.data, 1, record.places)
        strict.guessed, strict.decoder = False, "sequence-example"
        return self._add_examples(strict)

    def _note(self, result: tuple[list[int], bool], run: Batch) -> None:
        (notable, too_many), pending = result, self._pending
        assert pending
        if too_many:
            self._pending = None
            raise self._too_many(run.places[run.count - 1])
        pending.places |= {pending.records + row: run.places[row] for row in notable}
        pending.records += run.count

    def _too_many(self, place: Place) -> LimitError:
        return self._limits.exceeded("features", "the number of distinct feature names", place)

    def settle(self) -> Self:
        """Take over what the core has tallied."""
        self._absorb_pending(self._pending, 0)
        self._pending = self._mapper = None
        return self

    def __getstate__(self) -> dict[str, Any]:
        return vars(self.settle())

    def merge(self, later: Self, shift: int) -> None:
        self.settle()
        self.decoders |= later.decoders
        self._schemas |= later._schemas
        sections = later.features, later.feature_lists
        self._absorb(later.records, later._places, shift, later.sequences, *sections)
        self._absorb_pending(later._pending, shift)

    def _absorb_pending(self, pending: "_Pending | None", shift: int) -> None:
        if pending:
            self._absorb(pending.records, pending.places, shift, *core.read_profile(pending.state))

    def _absorb(
        self,
        records: int,
        places: dict[int, Place],
        shift: int,
        sequences: int,
        *sections: Mapping[str, Any],
    ) -> None:
        def renumber(record: int) -> int:
            self._places[self.records + record] = places[record].shifted(shift)
            return self.records + record

        if not records:
            return
        renumber(0)  # The first to lack whatever this part never has.
        for ours, theirs in zip((self.features, self.feature_lists), sections, strict=True):
            for name, (streak, text, kinds, steps) in theirs.items():
                old = ours.get(name) or FeatureProfile(0, True, {}, None)
                if old.streak < self.records:
                    streak = old.streak
                else:
                    streak = renumber(streak) if streak < records else self.records + records
                for kind, lengths in kinds.items():
                    old.kinds[kind] = _joined(old.kinds.get(kind), lengths, renumber)
                steps = steps and _joined(old.steps, steps, renumber)
                ours[name] = FeatureProfile(streak, old.text and text, old.kinds, steps)
        self.records += records
        self.sequences += sequences
        if len(self.features) + len(self.feature_lists) > self._limits.features:
            raise self._too_many(Place(places[0].path))


class _Pending:
    """The core's tallies, and the places of the records that they may name."""

    def __init__(self, limits: Limits) -> None:
        self.state = core.new_profile(min(limits.features, 2**31))
        self.records = 0
        self.places: dict[int, Place] = {}


def _joined(earlier: Lengths | None, later: core.RawLengths, renumber: _Renumber) -> Lengths:
    total, first, complete, more = later
    earlier = earlier or Lengths(0, renumber(first), True, {})
    kept = earlier.kept
    lengths = kept.keys() | more.keys()
    complete = complete and earlier.complete and len(lengths) <= core.LENGTHS_KEPT
    joined = {}
    for length in sorted(lengths) if complete else (min(lengths), max(lengths)):
        count, start = more.get(length, (0, 0))
        before, start = kept.get(length) or (0, renumber(start))
        joined[length] = before + count, start
    return Lengths(earlier.total + total, earlier.first, complete, joined)
