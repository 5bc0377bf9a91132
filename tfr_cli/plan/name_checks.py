"""Checks that each name in an option is one that some record has."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import closing
from itertools import islice

from tfr_cli.errors import Notices, Problem, UsageError, error_for
from tfr_cli.formats.base import ReadOptions
from tfr_cli.formats.batch import Batch, RowBatch
from tfr_cli.model.name_patterns import WILDCARD, matches
from tfr_cli.model.paths import (
    row_parts,
    row_paths,
    taken_out,
    type_parts,
    type_paths,
    type_taken_out,
)
from tfr_cli.model.schema import Schema
from tfr_cli.model.types import PAYLOAD_FIELD, may_be_no_object, table_type
from tfr_cli.model.values import Row
from tfr_cli.source.dataset import Dataset
from tfr_cli.steps.base import Flow, Pass, Step

_NAMES_KEPT = 10_000  # For suggesting a near miss.
_ROWS_LISTED = 100

# Gives the refusal for a name, from the names that there are.
Refusal = Callable[[str, Iterable[str]], UsageError]


class NameCheck(Step):
    """Looks for names before the work. For live input it is also a step, which goes on looking."""

    flag = ""
    drops_records = False

    def __init__(
        self,
        names: Mapping[str, Refusal],
        present: Collection[str] = (),
        patterns: Collection[str] = (),
        may_be_groups: Collection[str] = (),
        only_fields: bool = False,
    ) -> None:
        """Unless `only_fields` count, a record that is not an object has the name `payload`."""
        self._may_be_groups, self._only_fields = may_be_groups, only_fields
        self.groups: list[str] = []  # Those that only begin other names, as `box` does `box/x`.
        self._names, self._patterns, self._known = names, patterns, set(present)
        self.missing = dict.fromkeys(names)  # They only ever become fewer.
        self._looked = False
        self._found_among(present)

    def count_as_present(self, made: Collection[str]) -> None:
        """A pattern may also mean a field that a step makes."""
        for pattern in self._patterns:
            if any(matches(pattern, name) for name in made):
                self.missing.pop(pattern, None)

    def refusals(self) -> dict[str, UsageError]:
        """One for each name that is missing, unless there was no record to look at."""
        return {name: self._names[name](name, self._known) for name in self.missing if self._looked}

    def look_at_types(self, schemas: Iterable[Schema]) -> None:
        """For records that all have one of these types."""
        for schema in schemas if self.missing else ():
            parts, self._looked = type_parts(schema), True
            if may_be_no_object(schema):
                self._met_no_object()
            for name in list(self.missing):
                if any(type_taken_out(part, name) for part in parts):
                    del self.missing[name]
            if not self.missing:
                return
            self._known.update(path for part in parts for path in type_paths(part))
            self._found_among(self._known)

    def look_at_source(self, dataset: Dataset, options: ReadOptions, live: bool) -> None:
        """By the types where those are stated, and otherwise by the records."""
        formats = dataset.distinct_formats() if self.missing else []
        if options.schema and all(f.holds_text_cells or f.uses_avro_schema for f in formats):
            self.look_at_types([table_type(options.schema, options.limits)])
        elif all(form.declares_schema for form in formats):
            declared = (reader.schema or "null" for reader in dataset.readers())
            self.look_at_types(table_type(schema, options.limits) for schema in declared)
        else:
            self.look_at_records(dataset, options, live)

    def look_at_records(self, dataset: Dataset, options: ReadOptions, live: bool) -> None:
        """Read until every name has been seen, which is usually in the first batch.

        Of `live` input only the start is read.
        """
        damage = None
        with closing(dataset.look_ahead(options, only_start=live)) as items:
            for item in items if self.missing else ():
                found = [item] if isinstance(item, Problem) else self._look_into(item)
                damage = damage or next((one for one in found if one.severity == "error"), None)
                if not self.missing:
                    return
        if damage and self._looked and not options.recover:
            raise error_for(damage)  # It may hide the name, and so is the thing to report.

    def run(self, flow: Flow, state: Pass) -> Flow:
        for item in flow:
            if not isinstance(item, Problem):
                self._look_into(item.batch)
            yield item

    def finish(self, notices: Notices, passed: int, state: Pass) -> None:
        for refusal in self.refusals().values():
            raise refusal

    def _found_among(self, paths: Collection[str]) -> None:
        for name in list(self.missing):
            if name in paths or (name in self._patterns and any(matches(name, p) for p in paths)):
                self.missing.pop(name, None)
            elif name in self._may_be_groups and any(p.startswith(f"{name}/") for p in paths):
                self.missing.pop(name, None)
                self.groups.append(name)

    def _look_into(self, batch: Batch) -> list[Problem]:
        """Gives the problems of the records that do not decode."""
        problems = []
        for found in self._decoded(batch) if self.missing else ():
            if isinstance(found, Problem):
                problems.append(found)
            else:
                self._look(found.rows)
        return problems

    def _decoded(self, batch: Batch) -> Iterable[RowBatch | Problem]:
        """An Example's names stand in its bytes, so most batches need not be decoded.

        Often the first record has all the names.
        """
        if self._looked and (examples := batch.examples()):
            data = bytes(examples.data)
            pieces = (max(name.split(WILDCARD), key=len) for name in self.missing)
            if not any(piece.encode(errors="replace") in data for piece in pieces):
                return ()
        if batch.count > 1:
            first = list(batch.take(range(1)).decode())
            rows = [row for item in first if not isinstance(item, Problem) for row in item.rows]
            parts = [part for row in rows for part in row_parts(row) if isinstance(part, dict)]
            if all(any(self._has(part, name) for part in parts) for name in self.missing):
                return first
        return batch.decode()

    def _look(self, rows: list[Row]) -> None:
        self._looked = True
        if not all(row is None or isinstance(row, dict) for row in rows):
            self._met_no_object()
        parts = [part for row in rows for part in row_parts(row) if isinstance(part, dict)]
        for name in list(self.missing):
            if any(self._has(part, name) for part in parts):
                self.missing.pop(name, None)
        if len(self._known) < _NAMES_KEPT:
            paths = (path for part in parts[:_ROWS_LISTED] for path in row_paths(part))
            self._known.update(list(islice(paths, _NAMES_KEPT)))
            self._found_among(self._known)

    def _met_no_object(self) -> None:
        if not self._only_fields:
            self._known.add(PAYLOAD_FIELD)
            self.missing.pop(PAYLOAD_FIELD, None)

    def _has(self, part: Row, name: str) -> bool:
        if name not in self._patterns:
            return taken_out(part, name) is not None
        return any(matches(name, path) for path in row_paths(part))
