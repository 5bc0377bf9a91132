"""`split --partition-by`: writes a plan to Spark's key=value folders.

The records are first gathered by folder, and then written a folder at a time.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import chain, groupby
from operator import itemgetter

from tfr_cli.errors import DataError, Place, Problem, UsageError
from tfr_cli.formats import FORMATS
from tfr_cli.formats.batch import Batch, Item, map_batches
from tfr_cli.model import types
from tfr_cli.model.paths import step_into
from tfr_cli.model.schema import Array, Schema
from tfr_cli.options.settings import Settings
from tfr_cli.plan.finished_keys import input_keys
from tfr_cli.plan.guess import TypeGuess
from tfr_cli.plan.plan import Needs
from tfr_cli.plan.runner import Runner
from tfr_cli.sinks.files import Outputs, Written
from tfr_cli.sinks.narrow_encoder import NarrowEncoder
from tfr_cli.sinks.partition_names import are_read_back, folder_name, partition_folders
from tfr_cli.sinks.record_groups import RecordGroups, Sorted, sorted_by_key
from tfr_cli.sinks.shard_writer import Quota, ShardWriter
from tfr_cli.sinks.shards import check_split, shard_names
from tfr_cli.sinks.target import target_like_input
from tfr_cli.source.dataset import Dataset
from tfr_cli.steps.base import Scope
from tfr_cli.steps.changes import names_in
from tfr_cli.steps.entries import packed
from tfr_cli.steps.keys import MISSING, Keys
from tfr_cli.storage.find.shards import ShardNames
from tfr_cli.storage.output.renames import discard_folder
from tfr_cli.storage.output.transaction import Draft
from tfr_cli.storage.paths import folder_of, is_url
from tfr_cli.storage.spill import Spill
from tfr_cli.threads import ordered_map

_FLAG = "--partition-by"
_MOST_CLOSING = 4  # Files at once. Each may hold a row group.
# A reader gives a folder's value one of these types, or one that holds the same values.
_FOLDER_KINDS = frozenset(("int", "long", "string", "bytes", "enum", "date"))


def write_partitioned(
    dataset: Dataset, settings: Settings, output: str, guess: TypeGuess | None
) -> Written:
    keys = Keys(_FLAG, _checked_fields(settings), settings.limits())
    reads, names = input_keys(keys, settings), shard_names(settings, output)
    if names.single and names.prefix == folder_of(names.prefix):  # Only a folder is named.
        names = names._replace(prefix=names.prefix + "part")
    target = target_like_input(names.prefix + names.suffix, settings, dataset)
    with Outputs(dataset, settings) as outputs, Spill() as spill:
        old_folders = list(partition_folders(folder_of(names.prefix)))
        _claim_earlier(outputs, [_inside(folder, names) for folder in old_folders])
        runner = outputs.start(Needs(target, reads=reads, guess=guess))
        folders, groups = _Folders(keys, runner), RecordGroups(settings.memory, spill)
        for _, records in runner.batches(folders.sorted):  # type: ignore[type-var]
            groups.add(records, folders.of(records))
        named, counts = _write_groups(outputs, groups, folders.encoder(), names)
        runner.finish()
        written = outputs.commit(named, counts)
    for folder in reversed(old_folders[1:]):
        discard_folder(folder)  # If its value is gone, it is empty now.
    return written


def _checked_fields(settings: Settings) -> list[str]:
    if settings.ratio or settings.window:
        other = "--ratio" if settings.ratio else "--window"
        raise UsageError(f"{_FLAG} and {other} do not go together", "Do one, and then the other.")
    is_sharded = settings.shards or settings.shard_records or settings.size
    check_split(settings if is_sharded else settings.replace(shards=1))
    fields = names_in(_FLAG, settings.partition_by)
    if twice := next((name for name in fields if fields.count(name) > 1), None):
        raise UsageError(f"{_FLAG} names '{twice}' twice", "Give each name once.")
    return fields


def _inside(folder: str, names: ShardNames) -> ShardNames:
    return names._replace(prefix=folder + names.prefix[len(folder_of(names.prefix)) :])


def _claim_earlier(outputs: Outputs, places: Sequence[ShardNames]) -> None:
    """Files of this name in any partition are an earlier run's, and would share its records."""
    transaction = outputs.transaction
    for names in places:
        whole = names._replace(template="")
        found = [*transaction.found(whole), *transaction.found(names)]
        transaction.claim([*found, *transaction.relatives(whole)])


class _Folders:
    """Finds the folder of each record, and in the end which fields the folders can stand for."""

    def __init__(self, keys: Keys, runner: Runner) -> None:
        self._keys, self._runner = keys, runner
        self._is_mixed = runner.plan.scope is Scope.WHOLE
        self._target = target = runner.shaper.target
        schema = target.schema and types.table_type(target.schema, target.decoding.limits)
        self._columns = types.columns_of(schema or "null")
        self._by_key: dict[bytes, str] = {}
        self._by_field: dict[str, dict[bytes, str]] = {field: {} for field in keys.reads}
        self._has_examples = self._has_other_payloads = False

    def sorted(self, batch: Batch) -> Iterator[Sorted | Problem]:
        """Runs on many threads. A record whose key cannot be read gives its problem instead."""
        try:
            keys = self._keys.of(batch)
        except DataError as error:
            if batch.count == 1:
                yield error.problem
                return
            for half in (range(batch.count // 2), range(batch.count // 2, batch.count)):
                yield from self.sorted(batch.take(half))
            return
        self._has_examples |= batch.holds_examples
        self._has_other_payloads |= bool(batch.decoder) and not batch.holds_examples
        start = 0
        for item in packed(batch):
            if isinstance(item, Problem):
                start += item.severity == "error"
                yield item
            else:
                own, start = keys[start : start + item.count], start + item.count
                yield from sorted_by_key(item, own, self._is_mixed)

    def of(self, records: Sorted) -> list[str]:
        """The folder of each key."""
        folders, row = [], 0
        for key, count in records.counts.items():
            folders.append(self._by_key.get(key) or self._new(key, records.batch.places[row]))
            row += count
        return folders

    def _new(self, key: bytes, place: Place) -> str:
        folder = ""
        for (field, known), value in zip(self._by_field.items(), key.split(b"\t"), strict=True):
            if value not in known:
                is_timestamp = any("timestamp" in kind for kind in self._kinds(field))
                known[value] = folder_name(field, value, is_timestamp, place)
            folder += known[value] + "/"
        self._by_key[key] = folder
        return folder

    def _branches(self, field: str) -> list[Schema]:
        return [one for one in types.branches(self._columns.get(field, "null")) if one != "null"]

    def _kinds(self, field: str) -> set[str]:
        """Of the field's values. Empty if its type is not known."""
        values = (one.items if isinstance(one, Array) else one for one in self._branches(field))
        return {types.kind_of(one) for value in values for one in types.branches(value)} - {"null"}

    def encoder(self) -> NarrowEncoder:
        """As in Spark, the files leave out the keys; but only where nothing is lost by that."""
        left_out = [field for field in self._by_field if self._stands_for(field)]
        if self._columns and self._columns.keys() <= set(left_out):
            left_out.pop()  # A table needs a column.
        if kept := [f"'{field}'" for field in self._by_field if field not in left_out]:
            self._runner.dataset.job.notices.note(
                f"the files also hold {' and '.join(kept)}, which the folders' names alone "
                "would not give back exactly"
            )
        return NarrowEncoder(self._runner.shaper, left_out)

    def _stands_for(self, field: str) -> bool:
        form, folders = FORMATS[self._target.format], self._by_field[field]
        if form.holds_payloads and (self._has_other_payloads or self._target.encoder):
            return False  # A payload's own type may need the field.
        is_nested = field not in self._columns if self._columns else "/" in field
        if is_nested and (self._columns or not self._has_examples):
            return False
        if step_into(self._columns.keys() - {field}, field):
            return False  # A reader might take it for a part of that other column.
        is_list = any(isinstance(one, Array) for one in self._branches(field))
        if MISSING in folders and (is_list or not self._columns):
            return False  # Some may be empty lists.
        has_other_type = not form.holds_text_cells and self._kinds(field) - _FOLDER_KINDS
        return not has_other_type and are_read_back(folders, form.holds_text_cells)


def _write_groups(
    outputs: Outputs, groups: RecordGroups, encoder: NarrowEncoder, names: ShardNames
) -> tuple[list[tuple[Draft, str]], list[int]]:
    """Each file with its name, and how many records each holds."""
    runner, totals = outputs.runner, groups.counts()
    settings, root = runner.plan.settings, folder_of(names.prefix)
    quota = (
        Quota() if names.single else Quota(settings.shard_records, settings.size, settings.shards)
    )

    def encoded(task: tuple[str, bytes]) -> tuple[str, list[Item]]:
        return task[0], list(map_batches(encoder.encode, groups.batches(task[1])))

    lots = ((folder, lot) for folder in totals for lot in groups.lots(folder))
    writers: list[tuple[ShardNames, ShardWriter]] = []
    # Parquet does most of its work as a file ends. Uploads overlap already, and --shards may yet
    # open files, which only one thread may do.
    at_once = 1 if is_url(root) or quota.shards else min(runner.state.jobs, _MOST_CLOSING)
    closes: deque[Future[None]] = deque()
    with (
        ThreadPoolExecutor(at_once) as closers,
        closing(ordered_map(encoded, lots, runner.state.jobs, lambda task: len(task[1]))) as done,
    ):
        for folder, results in groupby(done, itemgetter(0)):
            own = _inside(root + folder, names)
            near, its_quota = partial(own.name, total=1), quota._replace(total=totals[folder])
            writer = ShardWriter(outputs.transaction, near, encoder.shaper.open, its_quota)
            writers.append((own, writer))
            for item in chain.from_iterable(items for _, items in results):
                if isinstance(item, Problem):
                    runner.policy.handle(item)
                else:
                    writer.write(item)
            closes.append(closers.submit(writer.close))
            if len(closes) == at_once:
                closes.popleft().result()
        for close in closes:
            close.result()
    named = [
        (draft, own.name(at, len(writer.drafts)))
        for own, writer in writers
        for at, draft in enumerate(writer.drafts)
    ]
    return named, [count for _, writer in writers for count in writer.counts]
