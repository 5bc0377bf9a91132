"""Schemas as JSON that people can edit."""

import json
from typing import Any

from tfr_cli.render.text import safe


def indented(value: Any, levels: int, indent: str = "") -> str:
    """A member on each line for the first `levels`, so that a feature's rule stays on one."""
    if not (levels and value and isinstance(value, dict | list)):
        return _flat(value)
    inner = indent + "  "
    if isinstance(value, list):
        members = [indented(item, levels - 1, inner) for item in value]
    else:
        members = [f"{_flat(k)}: {indented(v, levels - 1, inner)}" for k, v in value.items()]
    opening, closing = "[]" if isinstance(value, list) else "{}"
    return f"{opening}\n{inner}" + f",\n{inner}".join(members) + f"\n{indent}{closing}"


def _flat(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if safe(text) == text else json.dumps(value)
