"""Writes the conditions that a click on a value or a bar adds to the filter."""

from __future__ import annotations

import json
import keyword
import math
from datetime import date, time
from decimal import Decimal
from hashlib import sha256
from typing import Any
from uuid import UUID

from tfr_cli.model.blobs import is_text
from tfr_cli.model.values import as_text
from tfr_cli.render.text import safe

_LONGEST_LITERAL = 120  # A longer text is named by its hash.


def written_name(name: str) -> str | None:
    """None if a filter has no way to name it."""
    if name.isidentifier() and name.isascii() and not keyword.iskeyword(name):
        return name
    return f"`{name}`" if name and "`" not in name and name.isprintable() else None


def literal(value: Any) -> str | None:
    if isinstance(value, bool):
        return str(value)
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0") if math.isfinite(value) else None
    if isinstance(value, Decimal):
        return as_text(value) if value.is_finite() else None
    if isinstance(value, date | time | UUID):
        value = as_text(value)
    if isinstance(value, bytes):
        if not is_text(value):
            return repr(bytes(value))
        value = value.decode()
    return safe(json.dumps(value, ensure_ascii=False)) if isinstance(value, str) else None


def equals(name: str | None, value: Any) -> str | None:
    """`name` is as it is written. The condition is on each value, and so may need `any`."""
    if name is None:
        return None
    if isinstance(value, float) and not math.isfinite(value):
        return f"isnan({name})" if math.isnan(value) else f"{name} == {'-' * (value < 0)}1e999"
    if isinstance(value, bytes | str) and len(value) > _LONGEST_LITERAL:
        data = value if isinstance(value, bytes) else value.encode(errors="surrogatepass")
        return f'sha256({name}) == "{sha256(data).hexdigest()}"'
    written = literal(value)
    return written and f"{name} == {written}"


def between(subject: str | None, low: Any, high: Any) -> str | None:
    """From `low`, and below `high`. None leaves an end open."""
    if subject is None or (low is None and high is None):
        return None
    if high is None:
        return f"{subject} >= {literal(low)}"
    if low is None:
        return f"{subject} < {literal(high)}"
    if type(low) is int and high == low + 1:
        return f"{subject} == {low}"
    return f"{literal(low)} <= {subject} < {literal(high)}"
