"""`--where`: keeps the records for which an expression is true, in the form that they came in."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from typing import NamedTuple

from tfr_cli.conversion.name_checks import NameWatch
from tfr_cli.conversion.typed_options import typed_options
from tfr_cli.engine.dataset import Dataset
from tfr_cli.engine.selection.positions import Flow, Sourced, sourced, unsourced, weigh
from tfr_cli.engine.selection.tally import DAMAGE, WHERE, Tally
from tfr_cli.engine.threads import ordered_map
from tfr_cli.errors import Notices, Problem, UsageError
from tfr_cli.expressions.judge import Judge, rows_judged
from tfr_cli.expressions.syntax import parse, unknown_name
from tfr_cli.expressions.tree import FAILED, FALSE, TRUE, UNKNOWN, UNREADABLE, Node, all_of
from tfr_cli.formats.base import ReadOptions
from tfr_cli.formats.batch import Item
from tfr_cli.model.types import table_type
from tfr_cli.model.values import Row
from tfr_cli.storage.base import Input


class _Names(NamedTuple):
    """An expression's names, as a NameWatch asks for them."""

    expression: Node
    patterns: Sequence[str] = ()
    packs: Sequence[str] = ()

    def input_names(self) -> dict[str, str]:
        return dict.fromkeys(self.expression.names, WHERE)

    def unknown(self, name: str, known: Iterable[str]) -> UsageError:
        return unknown_name(self.expression, name, sorted(known), WHERE)


class _Run(NamedTuple):
    """Some records of a batch, between its problems."""

    source: Sourced
    rows: range
    truths: bytearray
    kept: Sourced


class Where:
    """Threads can share it, and it pickles."""

    def __init__(self, texts: Sequence[str], dataset: Dataset) -> None:
        limits = dataset.options.limits
        self.expression = all_of([parse(text, limits) for text in texts])
        self._judge = Judge([self.expression], limits)
        self.names = self._judge.names
        self._partitions, self._inputs = None, {}
        keys = {key for input in dataset.inputs for key, _ in input.partitions}
        if dataset.partitions and keys.intersection(self.names):
            from tfr_cli.conversion.partitions import Partitions

            self._partitions = Partitions(dataset.inputs)
            self._inputs = {input.path: input for input in dataset.inputs}
        self._watch = NameWatch(_Names(self.expression), list(keys) if dataset.partitions else [])

    def check_names(self, dataset: Dataset, options: ReadOptions, live: bool = False) -> None:
        """Before the work, where that can be done. Or else `finish` tells of an unknown name."""
        formats, watch = dataset.distinct_formats(), self._watch
        if options.schema and all(f.holds_text_cells or f.uses_avro_schema for f in formats):
            watch.search_types([table_type(options.schema, options.limits)])
        elif live or any(input.size is None for input in dataset.inputs):
            return
        elif all(form.declares_schema for form in formats):
            declared = (reader.schema or "null" for reader in dataset.readers())
            watch.search_types(table_type(schema, options.limits) for schema in declared)
        else:
            watch.search(dataset, options)

    def chosen(self, items: Iterator[Item], input: Input) -> Iterator[Item]:
        """For a work unit."""
        return unsourced(self.select(sourced(items, input), Tally(), jobs=1))

    def select(
        self, flow: Flow, tally: Tally, jobs: int, reject: Callable[[Sourced], None] | None = None
    ) -> Flow:
        """For a flow. `reject` is given the records that are dropped, in order."""
        tally.passed[DAMAGE] = 0

        def kept() -> Flow:
            with closing(ordered_map(self._runs, flow, jobs, weigh)) as batches:
                for run in (run for runs in batches for run in runs):
                    if isinstance(run, Problem):
                        yield run
                        continue
                    tally.passed[DAMAGE] += len(run.rows)
                    if reject and (
                        rows := rows_judged(run.truths, FALSE, UNKNOWN, within=run.rows)
                    ):
                        reject(run.source.take(rows))
                    if run.kept.batch.count:
                        yield run.kept

        return tally.counted(WHERE, kept())

    def finish(self, notices: Notices, matched: int, complete: bool = True) -> None:
        """`complete`: every record of the inputs was judged."""
        self._watch.finish(notices, complete)
        if not matched:
            notices.note(" ".join([f"{WHERE} matches no record.", *_traps(self.expression)]))

    def _runs(self, item: Sourced | Problem) -> list[_Run | Problem]:
        if isinstance(item, Problem):
            return [item]
        self._watch.look_into(item.batch)
        truths, unreadable = self._verdicts(item)
        runs: list[_Run | Problem] = []
        start = 0
        for stop in (*rows_judged(truths, FAILED, UNREADABLE), len(truths)):
            if rows := range(start, stop):
                kept = item.take(rows_judged(truths, TRUE, within=rows))
                runs.append(_Run(item, rows, truths, kept))
            if stop in unreadable:
                runs.append(unreadable[stop])
            elif stop < len(truths):
                return [*runs, self._failure(item, stop)]
            start = stop + 1
        return runs

    def _verdicts(self, item: Sourced) -> tuple[bytearray, dict[int, Problem]]:
        batch = item.batch
        if item.input or not self._partitions:
            (truths,), unreadable = self._judge.verdicts(batch, self._folders(item, 0))
            return truths, unreadable
        # The inputs are interleaved, and each has its own folders.
        by_path: dict[str, list[int]] = {}
        for row in range(batch.count):
            by_path.setdefault(batch.places[row].path, []).append(row)
        truths, unreadable = bytearray(batch.count), {}
        for path, rows in by_path.items():
            found, problems = self._verdicts(Sourced(batch.take(rows), self._inputs[path]))
            unreadable |= {rows[at]: problem for at, problem in problems.items()}
            for row, truth in zip(rows, found, strict=True):
                truths[row] = truth
        return truths, unreadable

    def _folders(self, item: Sourced, row: int) -> Mapping[str, Row]:
        if not self._partitions:
            return {}
        return self._partitions.values(item.input or self._inputs[item.batch.places[row].path])

    def _failure(self, item: Sourced, row: int) -> Problem:
        fault = self._judge.explain(0, item.batch, row, self._folders(item, row)).fault
        assert fault
        message, place = f"{WHERE}: {fault.cause}", item.batch.places[row]
        return Problem("schema", message, fault.hint, place, topic=WHERE)


def where_in_units(texts: Sequence[str], dataset: Dataset) -> tuple[Where, ReadOptions]:
    """For a job that scans, with the options that give the values their types."""
    where, options = Where(texts, dataset), typed_options(dataset)
    where.check_names(dataset, options)
    return where, options


def _traps(expression: Node) -> Iterator[str]:
    """What Python's habits lead people to expect of text."""
    nodes = list(expression.walk())
    sides = (node.args for node in nodes if node.op == "in")
    if pair := next((p for p in sides if any(map(_is_one_text, p))), None):
        part, whole = (side.text for side in pair)
        yield f"`in` looks for a whole value; for a part of a text, use contains({whole}, {part})."
    if any(node.op == "len" for node in nodes):
        yield "len counts a feature's values; for the bytes of a text, use size."


def _is_one_text(node: Node) -> bool:
    return node.op == "literal" and node.text[0] != "[" and isinstance(node.value[0], bytes)
