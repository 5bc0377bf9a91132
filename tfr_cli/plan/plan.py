"""A job as a value: a source, steps that each state their scope, and what its sink needs.

A `Runner` carries it out.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from tfr_cli.errors import UsageError
from tfr_cli.formats import FORMATS, PRINTED_FORMAT
from tfr_cli.formats.base import ReadOptions, WriteOptions
from tfr_cli.options.settings import Settings
from tfr_cli.options.table import For
from tfr_cli.plan.shaper import Shaper
from tfr_cli.source.dataset import Dataset
from tfr_cli.source.splits import check_one_split
from tfr_cli.steps.base import Context, Scope, Step
from tfr_cli.steps.registry import first_option, steps_of

if TYPE_CHECKING:
    from tfr_cli.plan.guess import TypeGuess
    from tfr_cli.plan.name_checks import NameCheck

_LOOKING = WriteOptions(PRINTED_FORMAT, in_memory=True, only_looks=True, as_stream=True)


class Needs(NamedTuple):
    """What a sink asks of the records."""

    target: WriteOptions | None = None  # None if it only looks at them.
    contents: bool = True  # False if only their number matters, so that no payload need be held.
    reads: Sequence[Step] = ()  # Its own options that name fields, as the input has them.
    last_fields: Sequence[Step] = ()  # Its own field steps, which follow those of the options.
    types_cells: bool = False  # It gives CSV's cells their types itself.
    is_live: bool = False  # It cannot wait for the end of the input.
    reads_all: bool = False  # Every input is read to its end, whatever is chosen.
    minds_splits: bool = True  # It would mix the records of several splits for good.
    shares_names: bool = False  # A field step's name may be that of another dataset's field.
    guess: TypeGuess | None = None  # It can begin again, so the types need no first pass.


def as_values(settings: Settings) -> Needs:
    """For a job that takes the records as Python's values, and writes none."""
    decoding = settings.decoding()
    return Needs(WriteOptions(PRINTED_FORMAT, decoding=decoding, as_values=True, as_stream=True))


class Plan(NamedTuple):
    """What a job does to its source. It pickles, and can be run any number of times."""

    settings: Settings
    needs: Needs
    options: ReadOptions  # How to read the source.
    steps: Sequence[Step]  # Those that choose, order and deal records.
    shaper: Shaper  # Then the changes.
    unknown_names: dict[str, UsageError]  # Empty unless the sink `shares_names`.

    @property
    def scope(self) -> Scope:
        return max((step.scope for step in self.steps), default=Scope.RECORD)

    @property
    def drops_records(self) -> bool:
        return any(step.drops_records for step in self.steps)

    def in_any_order(self) -> Plan:
        """For a pass that only counts: without the ordering that decides no record's fate."""
        steps = [
            step
            for at, step in enumerate(self.steps)
            if not step.only_reorders or any(later.drops_records for later in self.steps[at + 1 :])
        ]
        return self._replace(steps=steps)


def make_plan(dataset: Dataset, settings: Settings, needs: Needs) -> Plan:
    """Checks the options against the inputs, and reads as much of those as the types need."""
    if dataset.job.cluster and (option := first_option(settings, _needs_one_place)):
        raise UsageError(
            f"{option.flag} needs the whole input in one place, and under --runner each unit is "
            "taken alone",
            "Leave out --runner: one machine does this for any size of input.",
        )
    if needs.minds_splits:
        check_one_split(dataset)
    steps = steps_of(settings, ~(For.DECODING | For.FIELDS))
    fields = [*steps_of(settings, For.FIELDS), *needs.last_fields]
    if dataset.is_live and not dataset.inputs:
        dataset.arrivals = iter(dataset.arrivals)
        dataset.inputs = list(islice(dataset.arrivals, 1))
    needs = needs._replace(is_live=needs.is_live or dataset.is_live)
    writes_messages = needs.target and FORMATS[needs.target.format].is_message
    reads_messages = dataset.options.writers or settings.decode
    if reads_messages or writes_messages or settings.schema_id is not None:
        from tfr_cli.plan.messages import with_messages_settled

        settings, needs = with_messages_settled(dataset, settings, needs)
    computations = None
    is_seen = settings.cast and (steps or needs.reads)
    if settings.set or settings.keep_items or is_seen or "position" in "".join(settings.where):
        from tfr_cli.plan.computing import Computations

        computations = Computations(dataset, settings, fields)
        steps[:0] = computations.settle([*steps, *needs.reads], needs.target)
    options, shaper, names = _reading_and_shaping(dataset, settings, needs, steps, fields)
    options = _as_needed(dataset, options, needs, shaper, has_steps=bool(steps or fields))
    checks = [names, _checked_names(dataset, options, needs, steps)]
    for check in filter(None, checks):
        if check.missing and needs.is_live:
            steps.insert(0, check)
        elif not (check is names and needs.shares_names):
            for refusal in check.refusals().values():
                raise refusal
    if computations:
        computations.refuse_doubts(options, needs.is_live)
    for at, step in enumerate(every := [*steps, *fields]):
        contract = shaper.shaping.input_check
        step.prepare(Context(dataset, options, every[at + 1 :], needs.is_live, contract))
    return Plan(settings, needs, options, steps, shaper, names.refusals() if names else {})


def require_shared_names(unknown: Sequence[Mapping[str, UsageError]]) -> None:
    """Refuses a name that none of several datasets has. One of them alone may well lack it."""
    for name, refusal in unknown[0].items():
        if all(name in others for others in unknown[1:]):
            raise refusal


def _needs_one_place(step: type[Step]) -> bool:
    return step.scope > Scope.POSITION


def _reading_and_shaping(
    dataset: Dataset, settings: Settings, needs: Needs, steps: list[Step], fields: list[Step]
) -> tuple[ReadOptions, Shaper, NameCheck | None]:
    """Most small jobs change nothing, and must not wait for the planning of changes to load."""
    target = needs.target or _LOOKING._replace(decoding=settings.decoding())
    is_changed = fields or settings.schema or settings.output_schema or settings.unwrap
    if not needs.target and not is_changed:
        looks_at_values = any(
            step.reads or step.reads_every_field for step in (*steps, *needs.reads)
        )
        if looks_at_values or (needs.contents and not needs.types_cells):
            return _typed_options(dataset, (*steps, *needs.reads)), Shaper(target), None
        return dataset.options, Shaper(target), None
    rescales = not needs.is_live and _needs_one_unit(dataset, settings)
    if not (is_changed or rescales) and _only_copies_or_prints(dataset, target):
        return dataset.options, Shaper(target), None
    from tfr_cli.plan.shaping import plan_shaping

    also_read = [name for step in needs.reads for name in step.reads]
    every = [*steps, *fields]
    return plan_shaping(dataset, settings, every, target, needs.is_live, also_read, needs.guess)


def _typed_options(dataset: Dataset, steps: Sequence[Step]) -> ReadOptions:
    """How to read a dataset so that each value has the type that the whole of its column has.

    A column of CSV has one type, which only a pass over all its cells can find. A duration has one
    unit, which takes a look at every file.
    """
    formats = dataset.distinct_formats()
    if any(form.holds_text_cells for form in formats):
        from tfr_cli.plan.source_type import source_type_of

        return source_type_of(dataset, steps=steps).read_options
    if len(dataset.inputs) > 1 and any(form.declares_schema for form in formats):
        from tfr_cli.plan.durations import type_in_one_unit

        return dataset.options._replace(schema=type_in_one_unit(dataset))
    return dataset.options


def _prints(target: WriteOptions) -> bool:
    """Whether each record is given as it is, with no type for them all."""
    form = FORMATS[target.format]
    return not (form.holds_payloads or form.needs_schema or target.only_looks)


def _as_needed(
    dataset: Dataset, options: ReadOptions, needs: Needs, shaper: Shaper, has_steps: bool
) -> ReadOptions:
    """The source does no more than the plan needs of it."""
    if not (needs.contents or needs.reads or has_steps or shaper.checks):
        return options._replace(keep=False, folders=None)
    if _prints(shaper.target):
        has_sequences = options.decoder == "auto" and dataset.has_sequences()
        options = options._replace(one_shape=True, has_sequences=has_sequences)
    if options.folders and needs.contents and _loses_folders(dataset, shaper):
        from tfr_cli.source.partitions import lost_values

        dataset.job.notices.report(lost_values())
        return options._replace(folders=None)
    return options


def _loses_folders(dataset: Dataset, shaper: Shaper) -> bool:
    from tfr_cli.contracts.as_examples import featureless

    if not any(input.partitions for input in dataset.inputs):
        return False
    first = dataset.first_batch()
    if not (first and first.decoder) or (first.frames() and not featureless(first)):
        return False
    copies = FORMATS[shaper.target.format].holds_payloads and not shaper.shaping.changes
    return bool(copies or shaper.shaping.opaque_decoder or featureless(first))


def _checked_names(
    dataset: Dataset, options: ReadOptions, needs: Needs, steps: list[Step]
) -> NameCheck | None:
    names = {name: step.unknown for step in reversed([*steps, *needs.reads]) for name in step.needs}
    if not names:
        return None
    from tfr_cli.plan.name_checks import NameCheck

    check = NameCheck(names, dataset.partitions.kinds if dataset.partitions else ())
    check.look_at_source(dataset, options, needs.is_live)
    return check


def _only_copies_or_prints(dataset: Dataset, target: WriteOptions) -> bool:
    form, inputs = FORMATS[target.format], dataset.distinct_formats()
    if target.encoder or form.needs_schema:
        return False
    if form.holds_payloads:
        return all(input.holds_payloads for input in inputs)
    return not any(input.holds_text_cells for input in inputs)


def _needs_one_unit(dataset: Dataset, settings: Settings) -> bool:
    """Whether durations differ in units. Raises if the files cannot be read in one.

    A few records wait for every header only if the first has a duration.
    """
    if len(dataset.inputs) < 2 or dataset.is_live:
        return False
    if not any(form.declares_schema for form in dataset.distinct_formats()):
        return False
    from tfr_cli.plan.durations import has_durations, type_in_one_unit

    wants_few = settings.limit is not None and dataset.inputs[0].size is not None
    if wants_few and not any(has_durations(one.schema) for one in islice(dataset.readers(), 1)):
        return False
    return type_in_one_unit(dataset) is not None
