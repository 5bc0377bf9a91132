"""`--explode` on columns. The lists' items serve as they are, and the other fields are copied."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise

from tfr_cli.formats.batch import BATCH_BYTES
from tfr_cli.model import form_paths
from tfr_cli.model.column_types import UseRows, or_use_rows
from tfr_cli.model.forms import PLAIN, Formed
from tfr_cli.model.inference import Shape
from tfr_cli.model.name_patterns import matches
from tfr_cli.model.parallel_lists import Path
from tfr_cli.native.columns.column import Column, ColumnType
from tfr_cli.native.columns.forms import cuts_by_size, rows_of_items

# Gives the records with a change made to one field of theirs.
Finder = Callable[[Formed, form_paths.Change], Formed]
_MOST_REPEATED = 4 * BATCH_BYTES  # Bytes of the other fields in one batch.


class Lifted:
    """Lists of equal lengths that have been taken out of their records."""

    def __init__(self, records: Formed, finders: Sequence[Finder]) -> None:
        """Raises UseRows."""
        self._finders = finders
        self._lists: list[Column] = []
        self._items: list[Formed] = []
        for find in finders:
            records = find(records, self._take_out)
        self._others = records
        lengths = {bytes(lists.offsets or b"") for lists in self._lists}
        if len(lengths) != 1:
            raise UseRows

    def _take_out(self, values: Formed) -> Formed:
        lists, items = form_paths.lists(values, takes_bare=True)
        self._lists.append(lists)
        self._items.append(items)
        stand_ins = Column(ColumnType("boolean"), lists.length, values=bytes(lists.length // 8 + 1))
        return Formed(stand_ins, PLAIN)

    def exploded(self) -> Iterator[tuple[Formed, Sequence[int]]]:
        """Some of the new records at a time, with the row that each came from."""
        origins = array("Q", or_use_rows(rows_of_items(self._lists[0])))
        cuts = array("Q", or_use_rows(cuts_by_size(self._others.column, origins, _MOST_REPEATED)))
        for start, stop in pairwise(cuts):
            records = self._others.take(origins[start:stop])
            for find, items in zip(self._finders, self._items, strict=True):
                records = find(records, partial(_in_place_of, items.take(range(start, stop))))
            yield records, origins[start:stop]


def _in_place_of(items: Formed, stand_ins: Formed) -> Formed:
    return items


def matching_lists(shape: Shape, patterns: Sequence[str], above: Path = ()) -> Iterator[Path]:
    """What `parallel_lists.lists_in` finds, or UseRows if that depends on the record."""
    for name, field in shape.fields.items():
        path = (*above, name)
        yield from matching_lists(field, patterns, path)
        if "array" not in field.kinds:
            continue
        inside = _paths(field.items or Shape(), "/".join(path), is_sure=True)
        found = [is_sure for one, is_sure in inside if any(matches(p, one) for p in patterns)]
        if found and not (any(found) and field.kinds.keys() <= {"array", "null"}):
            raise UseRows
        if found:
            yield path


def _paths(shape: Shape, path: str, is_sure: bool) -> Iterator[tuple[str, bool]]:
    """The path of some values and those inside them, each with whether every value has it."""
    yield path, is_sure
    are_records = is_sure and shape.kinds.keys() == {"record"}
    for name, field in shape.fields.items():
        yield from _paths(field, f"{path}/{name}", are_records and field.count == shape.objects)
    if shape.items:
        yield from _paths(shape.items, path, is_sure=False)
