"""The rules of a contract that hold over the whole dataset, and what is gathered to judge them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from tfr_cli.contracts.contract import Contract, FeatureKey, FeatureRule, bounds_as_json
from tfr_cli.contracts.wording import feature_problem, place_as_json
from tfr_cli.errors import Place, Problem
from tfr_cli.limits import Limits

if TYPE_CHECKING:
    from tfr_cli.contracts.checks import NameSearch
    from tfr_cli.contracts.unique import UniqueValues


class Totals:
    """A rule with a share is checked as the strict rule, and its breaches are taken in here."""

    def __init__(self, contract: Contract, limits: Limits) -> None:
        self._contract = contract
        self.records = 0
        self._values: Counter[FeatureKey] = Counter()
        self._strays: Counter[FeatureKey] = Counter()  # Values that are not among `values`.
        # By topic: how many records break the strict rule, and the first of them in each file.
        self._breaches: dict[str, int] = {}
        self._firsts: dict[str, dict[str, Problem]] = {}
        self.unique: dict[FeatureKey, UniqueValues] = {}
        self.names: NameSearch | None = None
        for key, rule in contract.rules():
            if rule.counts_absences:
                self._breaches[key.topic("required")] = 0
            if rule.values_share is not None:
                self._breaches[key.topic("values")] = 0
            if rule.unique:
                from tfr_cli.contracts import unique

                self.unique[key] = unique.UniqueValues(key)
        if contract.checks:
            from tfr_cli.contracts import checks

            self.names = checks.NameSearch(contract, limits)

    @property
    def has_shares(self) -> bool:
        return bool(self._breaches)

    def takes(self, problem: Problem) -> bool:
        """Whether it is a breach that only counts towards a share."""
        if problem.code != "schema" or problem.topic not in self._breaches:
            return False
        self._breaches[problem.topic] += problem.repeats
        self._note_first(problem)
        return True

    def _note_first(self, problem: Problem) -> None:
        if place := problem.place:
            firsts = self._firsts.setdefault(problem.topic, {})
            earlier = firsts.setdefault(place.path, problem)
            firsts[place.path] = min(earlier, problem, key=_record_number)

    def count_values(self, counts: Iterable[tuple[int, str, int, int]]) -> None:
        for section, name, values, strays in counts:
            self._values[FeatureKey(name, bool(section))] += values
            self._strays[FeatureKey(name, bool(section))] += strays

    def merge(self, other: Totals, shift: int = 0) -> None:
        """Parts may come in any order."""
        self.records += other.records
        self._values += other._values
        self._strays += other._strays
        for topic, count in other._breaches.items():
            self._breaches[topic] += count
            for first in other._firsts.get(topic, {}).values():
                self._note_first(first._replace(place=first.place and first.place.shifted(shift)))
        for key, values in other.unique.items():
            self.unique[key].merge(values, shift)
        if self.names and other.names:
            self.names.merge(other.names)

    def repeats(self, paths: Sequence[str], memory: int) -> Iterator[Problem]:
        """The breaches of `unique`, each with its place. `paths` are the inputs in order."""
        for values in self.unique.values():
            yield from values.problems(_input_order(paths), memory)

    def require_known_names(self) -> None:
        """A check with a misspelt name would pass every record."""
        if mistake := self.names and self.names.mistake():
            raise mistake

    def problems(self, paths: Sequence[str]) -> Iterator[Problem]:
        """The other breaches, once every record has been seen. They blame no one file."""
        self.require_known_names()
        if (counts := self._contract.records) and not counts.holds(self.records):
            expected = bounds_as_json(*counts)
            yield Problem(
                "schema",
                f"there are {self.records:,} records, but the contract expects {counts}",
                "Look for missing, stale or damaged shards, or change records in the contract.",
                topic="records",
                details={"rule": "records", "expected": expected, "actual": self.records},
            )
        order = _input_order(paths)
        for key, rule in self._contract.rules():
            if problem := self._too_rare(key, rule):
                yield self._with_first(problem, key.topic("required"), order)
            if problem := self._too_many_strays(key, rule):
                yield self._with_first(problem, key.topic("values"), order)

    def _too_rare(self, key: FeatureKey, rule: FeatureRule) -> Problem | None:
        present = self.records - self._breaches.get(key.topic("required"), 0)
        cause = f"is in {present:,} of {self.records:,} records"
        if present < rule.min_present:
            cause += f", but the contract expects it in at least {rule.min_present:,}"
            return feature_problem(key, "presence", cause, {"min": rule.min_present}, present)
        return _below(key, "presence", cause, present, self.records, rule.presence)

    def _too_many_strays(self, key: FeatureKey, rule: FeatureRule) -> Problem | None:
        values, allowed = self._values[key], self._values[key] - self._strays[key]
        cause = f"has {allowed:,} of its {values:,} values among those allowed"
        return _below(key, "values_share", cause, allowed, values, rule.values_share)

    def _with_first(self, problem: Problem, topic: str, order: Callable[[Place], Any]) -> Problem:
        firsts = {one.place: one for one in self._firsts.get(topic, {}).values() if one.place}
        if not firsts:
            return problem
        place = min(firsts, key=order)
        actual = (firsts[place].details or {})["actual"]
        what = "to lack it is" if topic.endswith("required") else f"other is {actual!r}, in"
        message = f"{problem.message}; the first {what} {place._replace(offset=None)}"
        details = {**(problem.details or {}), "first": place_as_json(place) | {"actual": actual}}
        return problem._replace(message=message, details=details)


def _below(
    key: FeatureKey, rule: str, cause: str, part: int, whole: int, least: float | None
) -> Problem | None:
    if least is None or not whole or part / whole >= least:
        return None
    shown = part * 10_000 // whole / 100  # Rounded down, so that it never reads as enough.
    cause += f" ({shown:g}%), but the contract expects at least {100 * least:.10g}%"
    return feature_problem(key, rule, cause, least, part / whole)


def _record_number(problem: Problem) -> int:
    return (problem.place and problem.place.record) or 0


def _input_order(paths: Sequence[str]) -> Callable[[Place], tuple[int, str, int]]:
    ranks = {path: rank for rank, path in enumerate(paths)}
    return lambda place: (ranks.get(place.path, len(ranks)), place.path, place.record or 0)
