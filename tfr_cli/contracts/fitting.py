"""Fitting rows to a schema or to a contract, as stages of a conversion."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from tfr_cli.contracts.contract import Contract, FeatureRule
from tfr_cli.errors import near_miss
from tfr_cli.model.conform import conformer
from tfr_cli.model.features import KIND_NAMES, Flattener, Layout
from tfr_cli.model.scalars import Changes, Convert, Misfit, shown
from tfr_cli.model.types import array_of, optional, record_of
from tfr_cli.model.values import Example, FloatList, Row, Schema, SequenceExample
from tfr_cli.native.floats import shortest

_TYPES = {"int64": "long", "float": "float", "bytes": "bytes", None: "null"}
_HINT = "Correct the record, or the contract."


class Conform(NamedTuple):
    schema: Schema
    given: bool

    def changer(self, changes: Changes) -> Convert:
        return conformer(self.schema, changes, self.given)


class Decode:
    """Changes nothing, but keeps a batch from the shortcuts that go by its own file's type."""

    def changer(self, changes: Changes) -> Convert:
        return lambda row: row


class Wrap(NamedTuple):
    """Puts a record that is not an object into a column."""

    column: str

    def changer(self, changes: Changes) -> Convert:
        return lambda row: {self.column: row}


def cell_types(contract: Contract) -> dict[str, Schema]:
    """The types of the CSV columns that a contract describes."""
    types = {}
    for name, rule in contract.features.items():
        item = _TYPES[rule.type or "bytes"]
        types[name] = optional(item if rule.max_length == 1 == rule.min_length else array_of(item))
    for name, rule in contract.feature_lists.items():
        types[name] = optional(array_of(optional(array_of(_TYPES[rule.type or "bytes"]))))
    return types


def extended(contract: Contract, schema: Schema) -> Contract:
    """`contract` with a rule for each further feature that rows of `schema` have."""
    layout = Layout(schema)
    known = contract.features.keys() | contract.feature_lists.keys()
    features, lists = (
        {
            name: FeatureRule(KIND_NAMES[leaf.kind])
            for name, leaf in leaves.items()
            if name not in known and "\0" not in name
        }
        for leaves in (layout.features, layout.feature_lists)
    )
    return contract._replace(
        decoder="sequence-example" if lists else contract.decoder,
        features=features | contract.features,
        feature_lists=lists | contract.feature_lists,
    )


class Fit:
    """Makes each row the Example that a contract describes, and with `checks` holds it to the
    contract's rules as well as to its types."""

    def __init__(self, contract: Contract, checks: bool) -> None:
        self._contract, self._checks = contract, checks
        self._sequence = contract.decoder == "sequence-example"
        self._layout = Layout.declared(
            *(
                {name: rule.type for name, rule in rules.items() if rule.type}
                for rules in (contract.features, contract.feature_lists)
            )
        )

    def schema(self) -> Schema:
        def part(rules: dict[str, FeatureRule], name: str, steps: bool) -> Schema:
            columns = {}
            for feature, rule in sorted(rules.items()):
                type_ = array_of(_TYPES[rule.type]) if rule.type else "null"
                type_ = array_of(optional(type_)) if steps else type_
                columns[feature] = type_ if rule.required and self._checks else optional(type_)
            empty = not columns and self._sequence
            return {"type": "map", "values": "bytes"} if empty else record_of(columns, name)

        if not self._sequence:
            return part(self._contract.features, "Row", steps=False)
        context = part(self._contract.features, "Context", steps=False)
        lists = part(self._contract.feature_lists, "FeatureLists", steps=True)
        return record_of({"context": context, "feature_lists": lists})

    def changer(self, changes: Changes) -> Convert:
        flatten = Flattener(self._layout, changes)

        def fit(row: Row) -> Row:
            flat = flatten(row)
            if isinstance(flat, Example):
                flat = SequenceExample(context=flat, feature_lists={})
            self._fit_part(flat["context"], self._contract.features, changes, steps=False)
            self._fit_part(flat["feature_lists"], self._contract.feature_lists, changes, steps=True)
            return flat if self._sequence or flat["feature_lists"] else flat["context"]

        return fit

    def _fit_part(
        self, values: dict[str, Any], rules: dict[str, FeatureRule], changes: Changes, steps: bool
    ) -> None:
        for name, value in values.items():
            rule = rules.get(name)
            if value is None:
                continue
            if not rule and not self._contract.extra_features:
                raise _extra(name, rules, steps)
            for feature in value if steps else [value]:
                if type(feature) is FloatList:
                    feature[:] = [changes.narrow(name, number) for number in feature]
                if rule and feature is not None and (cause := self._broken(feature, rule)):
                    raise Misfit(cause, _HINT, name)
        for name, rule in rules.items() if self._checks else ():
            if (value := values.get(name)) is None:
                if rule.required:
                    hint = "Give it a value with --fill-null, or correct the contract."
                    raise Misfit("is missing, but the contract requires it", hint, name)
            elif steps and (cause := _miscount(len(value), rule.min_steps, rule.max_steps, "step")):
                raise Misfit(cause, _HINT, name)

    def _broken(self, feature: list[Any], rule: FeatureRule) -> str | None:
        if not rule.type:
            return "has a kind, but the contract gives it none"
        if not self._checks:
            return None
        if cause := _miscount(len(feature), rule.min_length, rule.max_length, "value"):
            return cause
        if rule.finite or (rule.min, rule.max, rule.values) != (None, None, None):
            for value in feature:
                if wanted := _unmet(value, rule):
                    return f"has {shown(value)}, but the contract allows only {wanted}"
        return None


def _extra(name: str, rules: dict[str, FeatureRule], steps: bool) -> Misfit:
    meant = near_miss(name, rules)
    hint = f"If it is '{meant}', use --rename." if meant else "Add it, or use --drop."
    return Misfit(
        f"is not among the contract's {'feature lists' if steps else 'features'}", hint, name
    )


def _miscount(count: int, least: int, most: int | None, noun: str) -> str | None:
    if least <= count and (most is None or count <= most):
        return None
    wanted = least if least == most else f"at least {least}" if count < least else f"at most {most}"
    return f"has {count:,} {noun}{'s' * (count != 1)}, but the contract expects {wanted}"


def _unmet(value: Any, rule: FeatureRule) -> str | None:
    def own(bound: Any) -> Any:
        return shortest(float(bound)) if rule.type == "float" else bound

    if rule.finite and isinstance(value, float) and not math.isfinite(value):
        return "finite numbers"
    if rule.finite is None and value != value and (rule.min, rule.max) != (None, None):
        return "numbers in its range"
    if rule.min is not None and value < own(rule.min):
        return f"{rule.min} or more"
    if rule.max is not None and value > own(rule.max):
        return f"{rule.max} or less"
    if rule.values is None or value in rule.values or value in map(own, rule.values):
        return None
    return None if value != value and any(v != v for v in rule.values) else "the values it lists"
