"""What a conversion would lose that the types alone show, before any record is read."""

from __future__ import annotations

from collections.abc import Iterable

from tfr_cli.errors import DataError, Notices
from tfr_cli.model.types import DURATION_UNIT, columns_of, kind_of, places_in
from tfr_cli.model.values import Schema

_NAMES_SHOWN = 5


def _duration_units(schema: Schema) -> Iterable[tuple[str, str]]:
    for path, choices in places_in(schema):
        for choice in choices:
            if isinstance(choice, dict) and DURATION_UNIT in choice:
                yield path, str(choice[DURATION_UNIT])


def needs_rescaling(inputs: list[Schema], merged: Schema, can_rescale: bool) -> bool:
    """Whether the inputs count a duration in different units. Raises if they cannot be made one."""
    units: dict[str, set[str]] = {}
    for path, unit in (pair for schema in inputs for pair in _duration_units(schema)):
        units.setdefault(path, set()).add(unit)
    mixed = [path for path, seen in units.items() if len(seen) > 1]
    unified = dict(_duration_units(merged)) if can_rescale and mixed else {}
    for path in mixed:
        if path not in unified:
            raise DataError(
                f"'{path}' is a duration in {' and in '.join(sorted(units[path]))}",
                "Convert each file to Parquet, with it as a duration, and merge those.",
                code="schema",
            )
    return bool(mixed)


def warn_of_lost_branches(schema: Schema, title: str, notices: Notices) -> None:
    """Only Avro records which branch of a union a value is in."""
    for path, choices in places_in(schema):
        objects = [choice for choice in choices if kind_of(choice) in ("record", "map")]
        shapes = {frozenset(columns_of(choice)) for choice in objects}
        has_map = any(kind_of(choice) == "map" for choice in objects)
        if len(objects) > 1 and (has_map or len(shapes) < len(objects)):
            names = " or ".join(choice.get("name", "a map") for choice in objects[:_NAMES_SHOWN])
            subject = f"'{path}'" if path else "a record"
            notices.warn(
                f"{subject} may be {names}, and {title} does not record which. "
                "To keep that, write Avro, or JSON with --to avro-json."
            )


def warn_of_lost_empty_lists(names: list[str], notices: Notices) -> None:
    if names:
        listed = ", ".join(f"'{name}'" for name in names[:_NAMES_SHOWN])
        more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
        notices.warn(
            f"--unwrap writes an empty list as null, like a missing one, in {listed}{more}. "
            "To tell them apart, leave out --unwrap."
        )
