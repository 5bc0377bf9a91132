"""Keys for a sink, which sees the records after the column options have changed them."""

from __future__ import annotations

from collections.abc import Sequence

from tfr_cli.errors import UsageError
from tfr_cli.options.settings import Settings
from tfr_cli.plan.field_steps import field_steps_of
from tfr_cli.steps.keys import Keys


def input_keys(keys: Keys, settings: Settings) -> Sequence[Keys]:
    """For `Needs.reads`: the part of `keys` that the input itself must have.

    Raises UsageError for a name that the column options take away.
    """
    fields = field_steps_of(settings)
    made = {*fields.made, *(fields.name_after(name) for name in fields.input_names)}
    for name in keys.reads:
        if name not in made and fields.name_after(name) != name:
            message = f"{keys.flag} names '{name}', which the column options remove or rename"
            raise UsageError(
                message, f"{keys.flag} comes after them: keep it, or use its new name."
            )
    own = [name for name in keys.reads if name not in fields.made]
    own = [name for name in own if name in fields.input_names or name not in made]
    return [type(keys)(keys.flag, own, settings.limits())] if own else []
