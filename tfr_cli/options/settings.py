"""The values of a job's options."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self

from tfr_cli.decoders.base import DecoderOptions
from tfr_cli.errors import ERROR_CODES, REFUSAL_CODES, UsageError, check_choice, near_miss
from tfr_cli.limits import Limits
from tfr_cli.options.table import OPTIONS, Option, options_of
from tfr_cli.storage.paths import KeptPath

if TYPE_CHECKING:
    from tfr_cli.options.typed import SettingsFields
else:
    SettingsFields = object

_NOT_ALLOWED = "Follow the hint of that error. Damage can be passed over with --skip-corrupt."


class Settings(SettingsFields):
    """A parsed value for each option of the table, as an attribute named by its keyword."""

    schema_folder: str | None = None  # --schema, where it is a folder of messages' schemas.
    job: str = "read"  # In Python: the row of JOBS that the keywords were checked against.

    def __init__(self, **given: Any) -> None:
        vars(self).update({option.keyword: option.unset for option in OPTIONS}, **given)
        if self.schema and os.path.isdir(self.schema):
            self.schema, self.schema_folder = None, self.schema
        for keyword in "schema", "output_schema":
            if type(path := getattr(self, keyword)) is str:
                setattr(self, keyword, KeptPath(path))

    @classmethod
    def from_keywords(cls, job: str, keywords: Mapping[str, Any], function: str = "") -> Self:
        """From what a Python caller gave. A keyword that the job does not take is a TypeError."""
        taken = {option.keyword: option for option in options_of(job)}
        given = {}
        for name, value in keywords.items():
            option = taken.get("from_" if name == "from" else name)
            if not option:
                meant = near_miss(name, taken)
                guess = f": is it '{meant}'?" if meant else ""
                raise TypeError(f"{function or job}() got an unexpected keyword '{name}'{guess}")
            if value is not None:
                given[option.keyword] = _from_python(option, value)
        return cls(**given, job=job)

    def replace(self, **changes: Any) -> Self:
        return type(self)(**vars(self) | changes)

    def given(self) -> list[Option]:
        """The options that differ from their defaults, in the table's order."""
        return [option for option in OPTIONS if getattr(self, option.keyword) != option.unset]

    def limits(self) -> Limits:
        for name, _ in self.max:
            check_choice("limit", name, Limits._fields)
        return Limits(**dict(self.max))

    def allowed(self) -> frozenset[str]:
        """The refusals that --allow lifts."""
        codes = [code.strip() for text in self.allow for code in text.lower().split(",")]
        for code in codes:
            if code in ERROR_CODES:
                raise UsageError(f"'{code}' is an error, which --allow cannot lift", _NOT_ALLOWED)
            check_choice("refusal", code, sorted(REFUSAL_CODES))
        return frozenset(codes)

    def decoding(self) -> DecoderOptions:
        return DecoderOptions(self.limits(), self.descriptor, self.message, self.unsafe_pickle)


def _from_python(option: Option, value: Any) -> Any:
    try:
        return option.kind.from_python(value)
    except TypeError:
        raise TypeError(
            f"{option.keyword} takes {option.kind.python_type}, not {value!r}"
        ) from None
    except (ValueError, OverflowError) as error:
        raise UsageError(f"{option.keyword}: {error}") from None
