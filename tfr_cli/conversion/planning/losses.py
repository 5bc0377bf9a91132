"""What a conversion would lose that the types alone show, before any record is read."""

from __future__ import annotations

from tfr_cli.errors import Notices
from tfr_cli.model.types import columns_of, kind_of, places_in
from tfr_cli.model.values import Schema

_NAMES_SHOWN = 5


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
