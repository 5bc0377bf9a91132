"""Works expressions out for each record of a batch, decoding only what they name."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tfr_cli.errors import Problem
from tfr_cli.expressions.features import declared_kinds, features_of, stored_value
from tfr_cli.expressions.projection import Projection
from tfr_cli.expressions.rows import condition
from tfr_cli.expressions.tree import FAILED, FALSE, TRUE, UNKNOWN, UNREADABLE, Fault, Node
from tfr_cli.formats.batch import Batch
from tfr_cli.limits import Limits
from tfr_cli.model.values import Row

_TRUTHS = {False: FALSE, True: TRUE, None: UNKNOWN}


class Verdicts(NamedTuple):
    truths: list[bytearray]  # For each expression, one of `tree`'s truths for each record.
    unreadable: dict[int, Problem]  # By row, why a record does not decode.


class Finding(NamedTuple):
    values: dict[str, Row]  # Of the expression's names, as the record has them.
    fault: Fault | None  # Why it FAILED, if it did.


class Judge:
    """Threads can share it, and it pickles. Its expressions share one decoding of a batch."""

    def __init__(self, expressions: Sequence[Node], limits: Limits) -> None:
        self.expressions, self._limits = tuple(expressions), limits
        self.names = tuple(dict.fromkeys(name for one in expressions for name in one.names))
        self._conditions = [condition(expression) for expression in expressions]
        self._projection = Projection(self.names, limits)

    def __reduce__(self) -> tuple[Any, ...]:
        return Judge, (self.expressions, self._limits)

    def verdicts(self, batch: Batch, given: Mapping[str, Row] | None = None) -> Verdicts:
        """`given` has values for names that the records lack, such as their folders'."""
        truths = [bytearray([UNREADABLE]) * batch.count for _ in self.expressions]
        narrow = self._projection.columns(batch) or batch
        kinds, unreadable = declared_kinds(self._projection.type_of(narrow), self.names), {}
        for at, row in enumerate(self._rows(narrow)):
            if isinstance(row, Problem):
                unreadable[at] = row
                continue
            features = features_of(row, self.names, kinds, given or {})
            for found, decide in zip(truths, self._conditions, strict=True):
                try:
                    found[at] = _TRUTHS[decide(features)]
                except Fault:
                    found[at] = FAILED
        return Verdicts(truths, unreadable)

    def explain(
        self, which: int, batch: Batch, at: int, given: Mapping[str, Row] | None = None
    ) -> Finding:
        """For a message about one record that decodes, and one of the expressions."""
        names = self.expressions[which].names
        (row,) = self._rows(batch.take(range(at, at + 1)))
        assert not isinstance(row, Problem)
        kinds = declared_kinds(self._projection.type_of(batch), names)
        values = {name: stored_value(row, name) for name in names}
        try:
            self._conditions[which](features_of(row, names, kinds, given or {}))
        except Fault as fault:
            return Finding(values, fault)
        return Finding(values, None)

    def _rows(self, batch: Batch) -> Iterator[Row | Problem]:
        """One for each record. Warnings are left to whoever reads the whole records."""
        for item in self._projection.decode(batch):
            if not isinstance(item, Problem):
                yield from item.rows
            elif item.severity == "error":
                yield item
