"""The types `date[:FORMAT]` and `timestamp[:FORMAT]` of --cast."""

from __future__ import annotations

import re
from collections.abc import Collection
from datetime import UTC, date, datetime, timedelta
from fractions import Fraction
from functools import lru_cache

from tfr_cli.errors import UsageError
from tfr_cli.model.leaves import to_decimal
from tfr_cli.model.moments import FarMoment, loader, stored
from tfr_cli.model.scalars import Convert, Misfit, not_a, shown, to_text
from tfr_cli.model.values import Row

FAMILIES = ("date", "timestamp")
_DAY = 86_400 * 10**9
_NANOS_IN = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1, "excel": _DAY}
_EXCEL_1970 = 25_569
_EXCEL_LEAP_DAY = 60  # Excel counts a 29 February 1900, which there never was.
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]*)?([eE][+-]?[0-9]+)?")
_NAMED_UTC = re.compile(r" (UTC|GMT)$")  # As BigQuery prints it.
_REMEMBERED = 4096
_FORMAT_HINT = "Give the FORMAT that it has: strptime's, or s, ms, us, ns or excel for a number."
_DAY_HINT = "Cut the time off first, as in --set 'day=str(ts)[:10]' --cast day=date."


class MomentCast:
    """One such type, as the user wrote it."""

    def __init__(self, type_: str) -> None:
        self._family, colon, self._format = type_.partition(":")
        self.counts_units = self._format in _NANOS_IN
        if colon and not self.counts_units:
            _check_format(self._format)

    def kind(self, had: Collection[str] = ()) -> str:
        """The result's, for a column that had these kinds."""
        if self._family == "date":
            return "date"
        is_fine = self._format == "ns" or any(kind.endswith("nanos") for kind in had)
        is_local = self._format == "excel" or (
            "%" in self._format and "%z" not in self._format.lower()
        )
        return f"{'local-' * is_local}timestamp-{'nanos' if is_fine else 'micros'}"

    def converter(self, had: Collection[str] = ()) -> Convert:
        kind = self.kind(had)
        load = loader(kind)
        has_iso_text = any(one.endswith("nanos") for one in had)  # Which is how rows hold those.

        @lru_cache(_REMEMBERED)
        def from_text(text: str) -> Row:
            if self.counts_units and _NUMBER.fullmatch(text):
                moment = self._from_count(text)
            elif "%" in self._format and not has_iso_text:
                moment = self._by_format(text)
            else:
                moment = _NAMED_UTC.sub("Z", text)
            return from_moment(moment)

        def from_moment(moment: Row) -> Row:
            try:
                result: Row = load(stored(moment, kind))
            except Misfit as misfit:
                has_time = kind == "date" and isinstance(moment, datetime)
                raise Misfit(misfit.cause, _DAY_HINT if has_time else _FORMAT_HINT) from None
            return result

        def convert(value: Row) -> Row:
            if isinstance(value, date | FarMoment):
                return from_moment(value)
            if isinstance(value, bytes):
                return from_text(value.decode(errors="replace").strip())
            if not isinstance(value, str) and not self._format:
                raise not_a(f"a {self._family} without a FORMAT", value, _FORMAT_HINT)
            return from_text(to_text(value).strip())

        return convert

    def _by_format(self, text: str) -> datetime:
        try:
            moment = datetime.strptime(text, self._format)
        except ValueError:
            raise not_a(f"a {self._family} like {self._format}", text, _FORMAT_HINT) from None
        if "%Z" in self._format and not moment.tzinfo and not re.search("UTC|GMT", text, re.I):
            raise Misfit(f"has {shown(text)}, whose zone is only a name", "Write its offset.")
        return moment

    def _from_count(self, text: str) -> Row:
        """As ISO 8601, in which nanoseconds fit, and with no zone, which every kind takes."""
        count = Fraction(to_decimal(text))
        if self._format == "excel":
            if count < 1 or int(count) == _EXCEL_LEAP_DAY:
                raise not_a("a day of Excel's calendar", to_decimal(text), _FORMAT_HINT)
            count += (count < _EXCEL_LEAP_DAY) - _EXCEL_1970
        # Past these, a fraction's digits are only those of the double that held it.
        step = {"excel": 10**6, "ns": 1}.get(self._format, 10**3)
        seconds, nanos = divmod(round(count * _NANOS_IN[self._format] / step) * step, 10**9)
        try:
            whole = datetime(1970, 1, 1) + timedelta(seconds=seconds)
        except OverflowError:
            cause = f"has {shown(to_decimal(text))}, which in {self._format} is no year of 1-9999"
            raise Misfit(cause, _FORMAT_HINT) from None
        return whole.isoformat() + (f".{nanos:09}" if nanos else "")


def _check_format(format_: str) -> None:
    """Without a year, strptime would invent 1900."""
    hint = "Give strptime's, such as %d.%m.%Y, or s, ms, us, ns or excel for a number."
    if not re.search("%[YyGcx]", format_):
        raise UsageError(f"--cast's format '{format_}' is no unit, and has no year", hint)
    try:
        datetime.strptime(datetime(2001, 2, 3, tzinfo=UTC).strftime(format_), format_)
    except (ValueError, re.error):
        raise UsageError(f"--cast cannot read by the format '{format_}'", hint) from None
