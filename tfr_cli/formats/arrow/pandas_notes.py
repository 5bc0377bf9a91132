"""What pandas keeps in a file's metadata, and so is not in its records."""

from __future__ import annotations

import json
from collections.abc import Iterator

from tfr_cli.errors import Place, Problem
from tfr_cli.formats.arrow.arrow_types import Arrow


def pandas_warnings(schema: Arrow, place: Place) -> Iterator[Problem]:
    for name in _unstored_indexes(schema):
        message = f"pandas saved its index '{name}' only as a range, so the records lack it"
        hint = "To keep it, save the frame with index=True."
        yield Problem("pandas", message, hint, place, topic=name)
    for field in schema:
        stated = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode(errors="replace")
        if getattr(field.type, "extension_name", stated) == "pandas.period":
            message = f"'{field.name}' holds pandas periods, which are read as counts from 1970"
            hint = "For dates, save the column after .dt.to_timestamp()."
            yield Problem("pandas", message, hint, place, topic=field.name)


def without_range_index(schema: Arrow) -> Arrow:
    """pandas would count such an index off over reordered records, and give each another's key."""
    if not _unstored_indexes(schema):
        return schema
    notes = json.loads(schema.metadata[b"pandas"])
    notes["index_columns"] = [index for index in notes["index_columns"] if isinstance(index, str)]
    return schema.with_metadata(schema.metadata | {b"pandas": json.dumps(notes).encode()})


def _unstored_indexes(schema: Arrow) -> list[str]:
    """One with no name is only the rows' numbers."""
    try:
        indexes = json.loads(schema.metadata[b"pandas"])["index_columns"]
        return [
            str(index["name"]) for index in indexes if isinstance(index, dict) and index["name"]
        ]
    except (TypeError, LookupError, ValueError, RecursionError):
        return []
