"""One run of the viewer: the dataset, its latest selections, and the answer to each question."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from tfr_cli.decoders import TFDS
from tfr_cli.errors import DAMAGE_CODES, DataError, UsageError
from tfr_cli.expressions.syntax import parse
from tfr_cli.expressions.tree import FUNCTIONS
from tfr_cli.formats import FORMATS
from tfr_cli.formats.batch import Batch
from tfr_cli.formats.tfds.folder import label_names, tfds_folders
from tfr_cli.model.blobs import BINARY, TEXT, blob_kind
from tfr_cli.model.values import JsonStyle, Row, json_line
from tfr_cli.options.settings import Settings
from tfr_cli.options.table import For
from tfr_cli.plan.unpacking import unpack
from tfr_cli.render.text import plural, safe, size
from tfr_cli.source.dataset import Dataset
from tfr_cli.source.splits import ALL, splits_of
from tfr_cli.viewer import scenes
from tfr_cli.viewer.attention import NotYet, next_deadline, patiently
from tfr_cli.viewer.choice import Choice, CommandLine
from tfr_cli.viewer.conditions import written_name
from tfr_cli.viewer.faults import breaches_of, contract_check, problem_as_json
from tfr_cli.viewer.histograms import column_summary, has_several
from tfr_cli.viewer.outline import Outline, cell, media_type
from tfr_cli.viewer.records import Decoded, LatestRecords
from tfr_cli.viewer.selection import Chosen, Selection
from tfr_cli.viewer.values import Path, columns_in, value_at

Json = dict[str, Any]
_MOST_ROWS = 200  # In a page.
_MOST_SELECTIONS = 3
_MOST_COLUMNS = 2000
_MOST_CELLS = 60  # Of a row, unless the page names its columns.


class Download(NamedTuple):
    data: bytes
    media_type: str
    name: str


class Session:
    """Threads may call it at once. Any answer may raise NotYet, or a TfrError to show."""

    def __init__(
        self, dataset: Dataset, settings: Settings, command: CommandLine, notes: Sequence[str]
    ) -> None:
        """`notes` are what the terminal is told."""
        dataset.rewindable()
        dataset.options = dataset.options._replace(recover=True)
        self._is_of_tfds = len(tfds_folders(dataset.inputs, dataset.has_tfds_info)) > 0
        if self._is_of_tfds and _read_by_features(dataset, settings):
            command = command._replace(options=["-d", TFDS, *command.options])
            settings = settings.replace(decoder=TFDS)
        self._dataset, self._settings, self._notes = dataset, settings, notes
        self._check = contract_check(dataset, settings)
        self._command = command if self._check else command.without_contract()
        self._split_of = splits_of(dataset.inputs, dataset.has_tfds_info)
        self._splits = list(dict.fromkeys(self._split_of.values()))
        # A filter sees the fields as they are stored, and the page shows them changed.
        changes = settings.rename, settings.pack, settings.fill_null, settings.keep_items
        self._shows_stored = not any((*changes, settings.set))
        self._labels = label_names(dataset.inputs, settings.limits()) if self._shows_stored else {}
        self._records = LatestRecords()
        self._lock = threading.Lock()
        self._selections: dict[Choice, Selection] = {}  # The least recently used first.
        self._single_valued: dict[str, list[str]] = {}  # By split, as a whole pass has found.

    def close(self) -> None:
        for selection in self._selections.values():
            selection.close()

    def check_plan(self) -> None:
        """Raises what is wrong with the command line, while the terminal can still tell of it."""
        selection = self._selection(self.choice())
        patiently(lambda: selection.plan(next_deadline()))

    def choice(self, split: str = "", where: str = "", only_broken: bool = False) -> Choice:
        """With no `split`, it is that for training, or else the first."""
        splits = self._splits
        if split and split not in (*splits, ALL):
            raise UsageError(f"no input is in the split '{split}'", "Choose another.")
        if splits and not split:
            split = self._settings.split or ("train" if "train" in splits else splits[0])
        return Choice(split if splits else "", where.strip(), only_broken and bool(self._check))

    def about(self) -> Json:
        inputs = self._dataset.inputs
        files = plural(len(inputs), "file")
        forms = ", ".join(FORMATS[name].title for name in dict.fromkeys(self._dataset.formats()))
        return {
            "title": safe(self._command.title or files),
            "facts": [f"{files} ({forms})", size(sum(input.size or 0 for input in inputs))],
            "options": safe(self._command.shown_options),
            "splits": self._splits,
            "split": self.choice().split,
            "hasContract": bool(self._check),
            "clicksFilter": self._shows_stored,
            "functions": FUNCTIONS,
            "notes": list(map(safe, self._notes)),
        }

    def names_in(self, where: str) -> Json:
        """Raises for a mistake in the filter's syntax."""
        return {"names": parse(where, self._settings.limits()).names}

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
            "problems": [problem_as_json(one) | {"position": at} for one, at in problems],
            "warnings": list(map(safe, census.warnings)),
            "command": self._command.writing(choice, census.dataset, self._settings, is_damaged),
        }

    def rows(self, choice: Choice, start: int, count: int, names: Sequence[str]) -> Json:
        """As many as are found in time. `names` are the columns to show, if not the first few."""
        selection, deadline = self._selection(choice), next_deadline()
        rows: list[Json] = []
        try:
            while len(rows) < min(count, _MOST_ROWS) and not (rows and time.monotonic() > deadline):
                chosen = selection.row(start + len(rows), deadline)
                if not (chosen and chosen.batch):
                    problems = list(map(problem_as_json, chosen.problems if chosen else ()))
                    return {"rows": rows, "isLast": True, "problems": problems}
                rows.append({"row": start + len(rows)} | self._row(choice, chosen, names))
        except NotYet:
            if not rows:
                raise
        finally:
            selection.census.has_shown_a_page.set()
        return {"rows": rows, "isLast": False}

    def _row(self, choice: Choice, chosen: Chosen, names: Sequence[str]) -> Json:
        assert chosen.batch
        rows, problems = self._decoded(choice, chosen.batch)
        columns = columns_in(rows[0]) if rows else {}
        shown = [name for name in names if name in columns] if names else [*columns][:_MOST_CELLS]
        return {
            "position": chosen.position,
            "problems": list(map(problem_as_json, [*chosen.problems, *problems])),
            "isRead": bool(rows),
            "names": [[name, written_name(name)] for name in [*columns][:_MOST_COLUMNS]],
            "cells": [[name, cell(name, columns[name], self._labels)] for name in shown],
            "picture": scenes.picture(columns, self._labels, self._is_of_tfds),
            "breaches": self._breaches(choice, chosen.batch) if rows else [],
        }

    def find(self, choice: Choice, position: int) -> Json:
        """The row of the first chosen record from a position on."""
        row = self._selection(choice).row_from(position, next_deadline())
        return {"row": row, "position": None if row is None else self._chosen(choice, row)[1]}

    def record(self, choice: Choice, row: int) -> Json:
        batch, position = self._chosen(choice, row)
        record, place = self._record(choice, row), batch.places[0]
        columns = columns_in(record)
        picture = scenes.picture(columns, self._labels, self._is_of_tfds)
        episode, outline = scenes.episode(columns), Outline(self._labels, columns)
        first = self.find(choice, position)["row"] if self._settings.explode else row
        return {
            "row": row,
            "position": position,
            "item": row - first,
            "file": safe(place.path),
            "record": place.record,
            "offset": place.offset,
            "tree": outline.node(record, ()),
            "episode": episode,
            "picture": None if episode else picture,
            "breaches": self._breaches(choice, batch),
        }

    def node(self, choice: Choice, row: int, path: Path, start: int) -> Json:
        record = self._record(choice, row)
        value = value_at(record, path, self._settings.decoding())
        return Outline(self._labels, columns_in(record)).node(value, path, start)

    def download(self, choice: Choice, row: int, path: Path) -> Download:
        value = value_at(self._record(choice, row), path, self._settings.decoding())
        steps = [step for step in path if not isinstance(step, dict)]
        stem = "-".join(map(str, [self._chosen(choice, row)[1], *steps])).replace("/", "-")
        if isinstance(value, bytes):
            return Download(value, media_type(value), stem + blob_kind(value).suffix)
        if isinstance(value, str):
            return Download(value.encode(errors="replace"), BINARY.media_type, stem + TEXT.suffix)
        return Download(json_line(value, JsonStyle()), BINARY.media_type, f"{stem}.json")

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

    def _chosen(self, choice: Choice, row: int) -> tuple[Batch, int]:
        """The stored record of a row, and its position."""
        chosen = self._selection(choice).row(row, next_deadline())
        if not (chosen and chosen.batch):
            raise UsageError(f"the selection has no row {row}", "Go back to the list.")
        return chosen.batch, chosen.position

    def _decoded(self, choice: Choice, stored: Batch) -> Decoded:
        """With its fields changed as the options say."""
        selection = self._selection(choice)
        decoded = Decoded.of(list(selection.plan(next_deadline()).shaper.shape(stored)))
        return decoded._replace(problems=list(map(selection.census.unless_fatal, decoded.problems)))

    def _record(self, choice: Choice, row: int) -> Row:
        def decode() -> Decoded:
            return self._decoded(choice, self._chosen(choice, row)[0])

        return self._records.get((choice, row), decode)

    def _breaches(self, choice: Choice, stored: Batch) -> list[Json]:
        return breaches_of(stored, self._check, choice.only_broken) if self._check else []


def _read_by_features(dataset: Dataset, settings: Settings) -> bool:
    """Gives a TFDS folder -d tfds, unless an option is meant for its flat Examples."""
    names_fields = settings.where or settings.unique_by or settings.limit_per
    purposes = For.DECODING | For.SCHEMA | For.FIELDS
    if names_fields or any(option.purpose & purposes for option in settings.given()):
        return False
    try:
        unpack(dataset, settings.replace(decoder=TFDS))
    except (UsageError, DataError):  # It has no features.json that will do, and stays flat.
        return False
    dataset.options = dataset.options._replace(decoder="example")
    return True
