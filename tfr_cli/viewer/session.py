"""One run of the viewer: the dataset, its latest selections, and the answer to each question."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from tfr_cli.contracts.contract import Contract
from tfr_cli.contracts.conversion_check import ConversionCheck
from tfr_cli.contracts.schema_file import load_schema
from tfr_cli.errors import DAMAGE_CODES, DataError, Problem, TfrError, UsageError, error_for
from tfr_cli.expressions.syntax import parse
from tfr_cli.expressions.tree import FUNCTIONS
from tfr_cli.formats import FORMATS
from tfr_cli.formats.batch import Batch, map_batches
from tfr_cli.formats.tfds.folder import label_names, tfds_folders
from tfr_cli.model.blobs import TEXT, blob_kind
from tfr_cli.model.values import JsonStyle, Row, json_line, weight
from tfr_cli.options.settings import Settings
from tfr_cli.options.table import For
from tfr_cli.render.stats.words import label_text
from tfr_cli.render.text import plural, safe, size
from tfr_cli.source.dataset import Dataset
from tfr_cli.source.splits import ALL, splits_of
from tfr_cli.steps.nest_features import NestFeatures
from tfr_cli.viewer import scenes
from tfr_cli.viewer.attention import NotYet, next_deadline, patiently
from tfr_cli.viewer.choice import Choice, CommandLine
from tfr_cli.viewer.conditions import written_name
from tfr_cli.viewer.histograms import column_summary, has_several
from tfr_cli.viewer.outline import Outline, cell, media_type
from tfr_cli.viewer.selection import Chosen, Selection
from tfr_cli.viewer.values import Path, columns_in, value_at

Json = dict[str, Any]
MOST_ROWS = 200  # In a page.
_MOST_SELECTIONS = 3
_MOST_COLUMNS = 2000
_MOST_CELLS = 60  # Of a row, unless the page names its columns.
_MOST_KEPT = 32 << 20  # The weight of the decoded records that are kept for their values' sake.
_NESTED: Path = ({"as": "tfds"},)  # Begins a path into a record that features.json has shaped.


class Download(NamedTuple):
    data: bytes
    media_type: str
    name: str


class _Record(NamedTuple):
    row: Row
    nested: Row  # None unless it is of a TFDS folder, and was read flat.
    weight: int


class Session:
    """Threads may call it at once. Any answer may raise NotYet, or a TfrError to show."""

    def __init__(
        self, dataset: Dataset, settings: Settings, command: CommandLine, notes: Sequence[str]
    ) -> None:
        """`notes` are what the terminal was told while the dataset was opened."""
        dataset.rewindable()
        dataset.options = dataset.options._replace(recover=True)
        self._dataset, self._settings, self._command, self._notes = (
            dataset,
            settings,
            command,
            notes,
        )
        self._check = _contract_check(dataset, settings)
        if not self._check:
            options = [*command.options, *command.contract]
            self._command = command._replace(options=options, contract=())
        self._split_of = splits_of(dataset.inputs, dataset.has_tfds_info)
        changes = settings.rename, settings.pack, settings.fill_null, settings.keep_items
        # A filter sees the fields as they are stored, and the page shows them changed.
        self._shows_stored = not any((*changes, settings.set))
        limits = dataset.options.limits
        self._labels = label_names(dataset.inputs, limits) if self._shows_stored else {}
        self._nesting = _tfds_nesting(dataset, settings)
        self._lock = threading.Lock()
        self._selections: dict[Choice, Selection] = {}  # The least recently used first.
        self._records: dict[tuple[Choice, int], _Record] = {}
        self._single_valued: dict[str, list[str]] = {}  # By split, as a whole pass has found.

    def close(self) -> None:
        for selection in self._selections.values():
            selection.close()

    @property
    def splits(self) -> list[str]:
        return list(dict.fromkeys(self._split_of.values()))

    def check_plan(self) -> None:
        """Raises what is wrong with the command line, while the terminal can still tell of it."""
        selection = self._selection(self.choice("", "", False))
        patiently(lambda: selection.plan(next_deadline()))

    def choice(self, split: str, where: str, only_broken: bool) -> Choice:
        """With no `split`, it is that for training, or else the first."""
        splits = self.splits
        if split and split not in (*splits, ALL):
            raise UsageError(f"no input is in the split '{split}'", "Choose another.")
        if splits and not split:
            split = self._settings.split or ("train" if "train" in splits else splits[0])
        return Choice(split if splits else "", where.strip(), only_broken and bool(self._check))

    def about(self) -> Json:
        dataset, inputs = self._dataset, self._dataset.inputs
        forms = ", ".join(FORMATS[name].title for name in dict.fromkeys(dataset.formats()))
        return {
            "title": safe(self._command.title or plural(len(inputs), "file")),
            "facts": [
                f"{plural(len(inputs), 'file')} ({forms})",
                size(sum(i.size or 0 for i in inputs)),
            ],
            "options": safe(self._command.shown_options),
            "splits": self.splits,
            "split": self.choice("", "", False).split,
            "hasContract": bool(self._check),
            "clicksFilter": self._shows_stored,
            "functions": FUNCTIONS,
            "notes": list(map(safe, self._notes)),
        }

    def progress(self, choice: Choice, tallied: int) -> Json:
        """The columns are left out if the page has them for so many records `tallied`."""
        selection = self._selection(choice)
        census = selection.census
        with suppress(NotYet):
            census.wait_for(lambda: census.is_done, next_deadline())
        is_done, (features, records) = census.is_done, census.features()
        if is_done and choice == Choice(choice.split):
            self._single_valued[choice.split] = [f.name for f in features if not has_several(f)]
        problems, read = list(census.problems.values()), census.dataset.job.progress
        is_damaged = any(problem.code in DAMAGE_CODES for problem, _ in problems)
        shown = features[:_MOST_COLUMNS] if records != tallied else None
        return {
            "rows": selection.rows,
            "isCounted": census.is_counted,
            "isDone": is_done,
            "share": min(read.done / read.total, 1) if read.total else 0,
            "tallied": records,
            "columns": shown and [column_summary(one, records, self._labels) for one in shown],
            "singleValued": self._single_valued.get(choice.split, []),
            "problems": [_problem(one) | {"position": position} for one, position in problems],
            "warnings": [safe(text) for text in census.warnings],
            "command": self._command.writing(choice, census.dataset, self._settings, is_damaged),
        }

    def rows(self, choice: Choice, start: int, count: int, names: Sequence[str] | None) -> Json:
        """As many as are found in time. `names` are the columns to show, if not the first few."""
        selection, deadline = self._selection(choice), next_deadline()
        page: Json = {"rows": [], "isLast": False, "problems": []}
        try:
            for number in range(start, start + min(count, MOST_ROWS) + 1):
                chosen = selection.row(number, deadline)
                if not (chosen and chosen.batch):
                    page |= {
                        "isLast": True,
                        "problems": list(map(_problem, chosen.problems)) if chosen else [],
                    }
                    break
                if len(page["rows"]) == count or (page["rows"] and time.monotonic() > deadline):
                    break
                page["rows"].append(self._row(selection, choice, number, chosen, names))
        except NotYet:
            if not page["rows"]:
                raise
        selection.census.has_shown_a_page.set()
        return page

    def _row(
        self,
        selection: Selection,
        choice: Choice,
        number: int,
        chosen: Chosen,
        names: Sequence[str] | None,
    ) -> Json:
        assert chosen.batch
        problems, row = _decoded(selection, chosen.batch)
        columns = columns_in(row[0]) if row else {}
        shown = list(columns)[:_MOST_CELLS] if names is None else [n for n in names if n in columns]
        return {
            "row": number,
            "position": chosen.position,
            "problems": list(map(_problem, [*chosen.problems, *problems])),
            "isRead": bool(row),
            "names": [[name, written_name(name)] for name in list(columns)[:_MOST_COLUMNS]],
            "cells": [[name, cell(name, columns[name], self._labels)] for name in shown],
            "picture": scenes.picture(columns, self._labels),
            "breaches": self._breaches(chosen.batch, choice) if row else [],
        }

    def find(self, choice: Choice, position: int) -> Json:
        """The row of the first chosen record from a position on."""
        selection, deadline = self._selection(choice), next_deadline()
        row = selection.row_from(position, deadline)
        chosen = None if row is None else selection.row(row, deadline)
        return {"row": row, "position": chosen.position if chosen else None}

    def record(self, choice: Choice, number: int) -> Json:
        chosen = self._chosen(choice, number)
        assert chosen.batch
        record, place = self._record(choice, number), chosen.batch.places[0]
        row, root = (record.row, ()) if record.nested is None else (record.nested, _NESTED)
        columns = columns_in(row, root)
        episode = scenes.episode(columns)
        first_of_position = self._selection(choice).row_from(chosen.position, next_deadline())
        return {
            "row": number,
            "position": chosen.position,
            "item": number - (number if first_of_position is None else first_of_position),
            "file": safe(place.path),
            "record": place.record,
            "offset": place.offset,
            "tree": Outline(self._labels, scenes.sample_rate(columns)).node(row, root),
            "episode": episode,
            "picture": None if episode else scenes.picture(columns, self._labels),
            "breaches": self._breaches(chosen.batch, choice),
        }

    def node(self, choice: Choice, number: int, path: Path, start: int) -> Json:
        hertz = scenes.sample_rate(columns_in(self._record(choice, number).row))
        return Outline(self._labels, hertz).node(self._value(choice, number, path), path, start)

    def download(self, choice: Choice, number: int, path: Path) -> Download:
        value = self._value(choice, number, path)
        steps = [step for step in path if not isinstance(step, dict)]
        stem = "-".join(map(str, [self._chosen(choice, number).position, *steps])).replace("/", "-")
        if isinstance(value, bytes):
            return Download(value, media_type(value), stem + blob_kind(value).suffix)
        if isinstance(value, str):
            return Download(value.encode(errors="replace"), media_type(b""), stem + TEXT.suffix)
        return Download(json_line(value, JsonStyle()), media_type(b""), f"{stem}.json")

    def mistake(self, where: str) -> Json:
        """Raises for a mistake in a filter's syntax. Gives the names that it uses."""
        return {"names": parse(where, self._settings.limits()).names}

    def _selection(self, choice: Choice) -> Selection:
        with self._lock:
            if not (selection := self._selections.pop(choice, None)):
                inputs = self._dataset.inputs
                if choice.split not in ("", ALL):
                    inputs = [one for one in inputs if self._split_of.get(one.path) == choice.split]
                make_plan = partial(choice.plan, settings=self._settings, check=self._check)
                selection = Selection(self._dataset.narrowed(inputs), make_plan)
            self._selections[choice] = selection
            if len(self._selections) > _MOST_SELECTIONS:
                self._selections.pop(next(iter(self._selections))).close()
            return selection

    def _chosen(self, choice: Choice, number: int) -> Chosen:
        chosen = self._selection(choice).row(number, next_deadline())
        if not (chosen and chosen.batch):
            raise UsageError(f"the selection has no row {number}", "Go back to the list.")
        return chosen

    def _record(self, choice: Choice, number: int) -> _Record:
        with self._lock:
            record = self._records.pop((choice, number), None)
            if record:
                self._records[choice, number] = record
                return record
        batch = self._chosen(choice, number).batch
        assert batch
        problems, rows = _decoded(self._selection(choice), batch)
        if not rows:
            raise error_for(problems[-1])
        nested = self._nested(batch)
        record = _Record(rows[0], nested, weight(rows[0]) * (1 if nested is None else 2))
        with self._lock:
            self._records[choice, number] = record
            while len(self._records) > 1 and (
                len(self._records) > MOST_ROWS
                or sum(one.weight for one in self._records.values()) > _MOST_KEPT
            ):
                del self._records[next(iter(self._records))]
        return record

    def _nested(self, batch: Batch) -> Row:
        """None if any of the record would be lost."""
        if not self._nesting:
            return None
        unpacked = self._nesting.apply(batch, None)
        items = list(map_batches(lambda nested: nested.decode(), unpacked))
        return None if any(isinstance(item, Problem) for item in items) else items[0].rows[0]  # type: ignore[union-attr]

    def _value(self, choice: Choice, number: int, path: Path) -> Any:
        record, options = self._record(choice, number), self._settings.decoding()
        if path[:1] == _NESTED:
            return value_at(record.nested, path[1:], options)
        return value_at(record.row, path, options)

    def _breaches(self, batch: Batch, choice: Choice) -> list[Json]:
        if not self._check:
            return []
        try:
            found = list(map(_breach, self._check.breaches_of_records(batch)))
        except DataError as error:
            found = [_breach(error.problem)]
        if found or not choice.only_broken:
            return found
        names = [key.name for key, rule in self._check.contract.rules() if rule.unique]
        message = f"{' or '.join(map(repr, names))} repeats an earlier record's, and must be unique"
        return [{"message": safe(message), "columns": names, "value": None}]


def _decoded(selection: Selection, batch: Batch) -> tuple[list[Problem], list[Row]]:
    """The one record of a batch, changed as the options say, unless it fails."""
    shaped = selection.plan(next_deadline()).shaper.shape(batch)
    items = list(map_batches(lambda changed: changed.decode(), shaped))
    problems = [selection.census.unless_fatal(item) for item in items if isinstance(item, Problem)]
    return problems, [item.rows[0] for item in items if not isinstance(item, Problem)]


def _problem(problem: Problem) -> Json:
    problem = problem.redacted()
    return {
        "code": problem.code,
        "severity": problem.severity,
        "place": safe(str(problem.place or "")),
        "message": safe(problem.message),
        "hint": safe(problem.hint),
        "repeats": problem.repeats,
    }


def _breach(problem: Problem) -> Json:
    details = problem.details or {}
    actual, names = details.get("actual"), [details.get("feature")]
    if details.get("rule") == "check" and isinstance(actual, dict):
        names = list(actual)
    is_of_a_value = details.get("rule") in ("min", "max", "values", "finite")
    return {
        "message": safe(problem.message),
        "columns": names,
        "value": label_text(actual, 60) if is_of_a_value else None,
    }


def error_as_json(error: TfrError) -> Json:
    """With the lines that point at a mistake in an expression."""
    marks = [line.removeprefix("| ") for line in getattr(error, "__notes__", ())]
    return _problem(error.problem) | {"marks": list(map(safe, marks))}


def _contract_check(dataset: Dataset, settings: Settings) -> ConversionCheck | None:
    """It also has the dataset read as the contract says."""
    contract = settings.schema and load_schema(settings.schema, settings, dataset.job.notices)
    if not isinstance(contract, Contract):
        return None
    if not (settings.decoder or settings.descriptor):
        dataset.options = dataset.options._replace(decoder=contract.decoder)
    keys = frozenset(dataset.partitions.kinds if dataset.partitions else ())
    return ConversionCheck(contract, dataset.options.limits, partition_keys=keys)


def _tfds_nesting(dataset: Dataset, settings: Settings) -> NestFeatures | None:
    """What gives an opened record the shapes of its TFDS folder, if no option changes it."""
    if any(option.purpose & (For.DECODING | For.FIELDS) for option in settings.given()):
        return None
    folders = tfds_folders(dataset.inputs, dataset.has_tfds_info)
    if len(set(folders.values())) != 1 or len(folders) < len(dataset.inputs):
        return None
    with suppress(DataError):
        limits = dataset.options.limits
        features = next(iter(folders.values())).features(limits)
        return NestFeatures(features, limits) if features else None
    return None
