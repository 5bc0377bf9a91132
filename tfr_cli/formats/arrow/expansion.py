"""Arrow's columns that stand for more than they store: dictionaries, views and lists of nulls."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import pyarrow as pa

from tfr_cli.errors import Place
from tfr_cli.formats.arrow.arrow_types import Arrow
from tfr_cli.formats.arrow.kernels import compute
from tfr_cli.formats.batch import BATCH_BYTES
from tfr_cli.limits import Limits

VALUE_BYTES = 8  # What one value of the 'expansion' limit stands for.
_MOST_BYTES = 16 * BATCH_BYTES  # Of a batch of several rows.
_INDICES_AT_ONCE = 1 << 20
_Measure = Callable[[int, int], int]  # The bytes of a range of values, once each is spelled out.


def may_expand(type_: Arrow) -> bool:
    """Whether a column of this type can be far larger as plain values."""
    if isinstance(type_, pa.BaseExtensionType):
        return may_expand(type_.storage_type)
    if pa.types.is_dictionary(type_) or _is_text_view(type_) or _is_list_view(type_):
        return True
    inner = [type_.field(i).type for i in range(type_.num_fields)]
    return any(_takes_no_room(one) or may_expand(one) for one in inner)


def bounded_ranges(columns: Arrow, step: int, limits: Limits, first: Place) -> Iterator[range]:
    """Runs of up to `step` rows that stay small when expanded. Raises at a row past the limit."""
    measure = _sum_of([_measure(column) for column in columns.columns])
    stored = columns.get_total_buffer_size()

    def bounded(rows: range) -> Iterator[range]:
        size = measure(rows.start, rows.stop)
        if len(rows) > 1 and size > _MOST_BYTES:
            yield from bounded(rows[: len(rows) // 2])
            yield from bounded(rows[len(rows) // 2 :])
        elif len(rows) == 1 and size - stored > VALUE_BYTES * limits.expansion:
            what = f"a row that expands to {size:,} bytes, at {VALUE_BYTES} for a value,"
            raise limits.exceeded("expansion", what, first.shifted(rows.start))
        else:
            yield rows

    for start in range(0, columns.num_rows, step):
        yield from bounded(range(start, min(start + step, columns.num_rows)))


def check_row_count(columns: Arrow, limits: Limits, first: Place) -> None:
    """A few bytes can declare any number of rows that are all null."""
    if columns.num_rows > limits.expansion and all(map(_takes_no_room, columns.schema.types)):
        raise limits.exceeded("expansion", f"a batch of {columns.num_rows:,} empty rows", first)


def _takes_no_room(type_: Arrow) -> bool:
    if pa.types.is_struct(type_):
        return all(_takes_no_room(field.type) for field in type_)
    if pa.types.is_fixed_size_list(type_):
        return not type_.list_size or _takes_no_room(type_.value_type)
    return bool(pa.types.is_null(type_) or type_ == pa.binary(0))


def _is_text_view(type_: Arrow) -> bool:
    return bool(pa.types.is_string_view(type_) or pa.types.is_binary_view(type_))


def _is_list_view(type_: Arrow) -> bool:
    return bool(pa.types.is_list_view(type_) or pa.types.is_large_list_view(type_))


def _measure(array: Arrow) -> _Measure:
    type_ = array.type
    if isinstance(type_, pa.BaseExtensionType):
        return _measure(array.storage)
    if pa.types.is_fixed_size_list(type_) and type_.list_size:
        size, first, items = type_.list_size, array.offset, _measure(array.values)
        return lambda start, stop: items((first + start) * size, (first + stop) * size)
    if pa.types.is_struct(type_) and type_.num_fields:
        return _sum_of([_measure(array.field(i)) for i in range(type_.num_fields)])
    if _takes_no_room(type_) or not len(array):
        return lambda start, stop: VALUE_BYTES * (stop - start)
    if not may_expand(type_):
        return lambda start, stop: int(array[start:stop].nbytes)
    if pa.types.is_dictionary(type_):
        return _measure_dictionary(array)
    if _is_text_view(type_):  # A view is four words, of which the first is its length.
        words = memoryview(array.buffers()[1])[16 * array.offset :][: 16 * len(array)]
        lengths = words.cast("B").cast("I")[::4]
        return lambda start, stop: sum(lengths[start:stop])
    items, offsets = _measure(array.values), array.offsets
    if _is_list_view(type_):
        spans = list(zip(offsets.to_pylist(), array.sizes.to_pylist(), strict=True))
        return lambda start, stop: sum(items(at, at + n) for at, n in spans[start:stop] if n)
    return lambda start, stop: items(offsets[start].as_py(), offsets[stop].as_py())


def _measure_dictionary(array: Arrow) -> _Measure:
    indices, entries = array.indices, array.dictionary
    if entries.type in (pa.string(), pa.binary(), pa.large_string(), pa.large_binary()):
        lengths = compute("binary_length", entries)

        def measure(part: Arrow) -> int:
            return int(compute("sum", lengths.take(part)).as_py() or 0)
    else:
        entry = _measure(entries)

        def measure(part: Arrow) -> int:
            uses = (use.values() for use in compute("value_counts", part.drop_null()).to_pylist())
            return sum(count * entry(index, index + 1) for index, count in uses)

    return lambda start, stop: sum(
        measure(indices[at : min(at + _INDICES_AT_ONCE, stop)])
        for at in range(start, stop, _INDICES_AT_ONCE)
    )


def _sum_of(measures: list[_Measure]) -> _Measure:
    return lambda start, stop: sum(measure(start, stop) for measure in measures)
