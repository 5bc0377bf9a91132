"""A contract's `checks`: expressions that no record may make false."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from tfr_cli.contracts.contract import Contract
from tfr_cli.contracts.wording import VALUES_SHOWN, as_reported, as_shown
from tfr_cli.errors import PLACES_KEPT, Problem, UsageError
from tfr_cli.expressions.judge import Judge
from tfr_cli.expressions.syntax import parse, unknown_name
from tfr_cli.expressions.tree import FAILED, FALSE, OVER_VALUES, Node
from tfr_cli.formats.batch import Batch, Places, RowBatch
from tfr_cli.limits import Limits
from tfr_cli.model.paths import row_parts, row_paths
from tfr_cli.model.values import Row

_IS_BROKEN = bytes(truth in (FALSE, FAILED) for truth in range(256))
_HINT = "Correct the data, or change the check in the contract."


@lru_cache(maxsize=8)
def judge_of(checks: tuple[str, ...], limits: Limits) -> Judge:
    """A mistake in a check is a UsageError."""
    return Judge([parse(text, limits, f"checks[{at}]") for at, text in enumerate(checks)], limits)


class Checks:
    """Of each check, the first `listed` breaches have their places. The rest are only counted."""

    def __init__(self, contract: Contract, limits: Limits, listed: int) -> None:
        self._texts, self._limits, self._listed = contract.checks, limits, listed
        self._judge = judge_of(contract.checks, limits)
        self.names = self._judge.names
        self._breaches: Counter[int] = Counter()
        self._latest: dict[int, Problem] = {}

    def problems(self, batch: Batch) -> Iterator[Problem]:
        for which, truths in enumerate(self._judge.verdicts(batch).truths):
            broken, row = truths.translate(_IS_BROKEN), -1
            while self._breaches[which] < self._listed and (row := broken.find(1, row + 1)) >= 0:
                self._breaches[which] += 1
                broken[row] = 0
                if (
                    self._breaches[which] <= PLACES_KEPT
                ):  # Explaining is slow, and no more are shown.
                    self._latest[which] = self._problem(which, batch, row)
                yield self._latest[which]._replace(place=batch.places[row])
            if unlisted := broken.count(1):
                yield self._latest[which]._replace(place=None, repeats=unlisted)

    def _problem(self, which: int, batch: Batch, row: int) -> Problem:
        text, expression = self._texts[which], self._judge.expressions[which]
        values, fault = self._judge.explain(which, batch, row)
        verdict = f"cannot be worked out ({fault.cause})" if fault else "is false"
        feature = next(iter(values), None)
        details: dict[str, Any] = {"feature": feature, "rule": "check", "expected": text}
        if not fault and (position := self._first_false(expression, values)):
            details["position"], values = position
            verdict += f" at value {details['position']}"
        details["actual"] = {name: as_reported(value) for name, value in values.items()}
        counted = {node.args[0].value for node in expression.walk() if node.op == "len"}
        found = "; ".join(_account(name, one, name in counted) for name, one in values.items())
        message = f"the check {' '.join(text.split())} {verdict}{': ' if found else ''}{found}"
        hint = fault.hint if fault and fault.hint else _HINT
        return Problem(
            "schema", message, hint, batch.places[row], None, f"check {text}", 1, details
        )

    def _first_false(
        self, expression: Node, values: dict[str, Row]
    ) -> tuple[int, dict[str, Row]] | None:
        """For `all(…)` over lists: the first position that fails, and the values there."""
        inner = [node.op for node in expression.walk()][1:]
        if expression.op != "all" or {*OVER_VALUES, "index"}.intersection(inner):
            return None
        lists = {n: one for n, one in values.items() if isinstance(one, list) and len(one) > 1}
        if len({len(one) for one in lists.values()}) != 1:
            return None
        rows = [
            values | {name: type(lists[name])([one]) for name, one in zip(lists, at, strict=True)}
            for at in zip(*lists.values(), strict=True)
        ]
        (truths,), _ = Judge([expression], self._limits).verdicts(RowBatch(rows, Places("", 0), 0))
        position = truths.find(FALSE)
        return (position, rows[position]) if position >= 0 else None


def _account(name: str, value: Row, is_counted: bool) -> str:
    if value is None:
        return f"{name} is missing"
    values = value if isinstance(value, list) else [value]
    shown = ", ".join(map(as_shown, values[:VALUES_SHOWN])) + ", …" * (len(values) > VALUES_SHOWN)
    if len(values) == 1 and not is_counted:
        return f"{name} is {shown}"
    return f"{name} has {len(values):,} value{'s' * (len(values) != 1)}, [{shown}]"


class NameSearch:
    """Looks for the names in checks that the contract does not list, since a check on a misspelt
    name would pass every record."""

    def __init__(self, contract: Contract, limits: Limits) -> None:
        self._checks, self._limits = contract.checks, limits
        self._known = {*contract.features, *contract.feature_lists}
        self._missing = set(judge_of(contract.checks, limits).names) - self._known
        self._looked = False

    def look(self, batch: Batch) -> None:
        if not self._missing:
            return
        if not self._looked:
            self._looked = True
            self._known.update(islice(_names_in(batch.take(range(1))), self._limits.features))
        names = tuple(sorted(self._missing))
        truths = _absence_judge(names, self._limits).verdicts(batch).truths
        self._missing -= {name for name, found in zip(names, truths, strict=True) if FALSE in found}

    def merge(self, other: NameSearch) -> None:
        self._missing &= other._missing
        if not self._looked:
            self._known, self._looked = other._known, other._looked

    def mistake(self) -> UsageError | None:
        for at, check in enumerate(judge_of(self._checks, self._limits).expressions):
            for name in check.names:
                if self._looked and name in self._missing:
                    return unknown_name(check, name, sorted(self._known), f"checks[{at}]")
        return None


@lru_cache(maxsize=8)
def _absence_judge(names: tuple[str, ...], limits: Limits) -> Judge:
    return Judge([Node("is None", n, (Node("name", n, value=n),)) for n in names], limits)


def _names_in(batch: Batch) -> Iterator[str]:
    for item in batch.decode():
        for row in () if isinstance(item, Problem) else item.rows:
            for part in row_parts(row):
                yield from row_paths(part)
