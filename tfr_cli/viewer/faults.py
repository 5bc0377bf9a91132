"""Damage, errors and the breaches of a contract, as the page shows them."""

from __future__ import annotations

from typing import Any

from tfr_cli.contracts.contract import Contract
from tfr_cli.contracts.conversion_check import ConversionCheck
from tfr_cli.contracts.schema_file import load_schema, read_as_stated
from tfr_cli.errors import DataError, Problem, TfrError
from tfr_cli.formats.batch import Batch
from tfr_cli.options.settings import Settings
from tfr_cli.render.stats.words import label_text
from tfr_cli.render.text import safe
from tfr_cli.source.dataset import Dataset

Json = dict[str, Any]
_RULES_ON_ONE_VALUE = ("min", "max", "values", "finite")


def problem_as_json(problem: Problem) -> Json:
    problem = problem.redacted()
    return {
        "code": problem.code,
        "severity": problem.severity,
        "place": safe(str(problem.place or "")),
        "message": safe(problem.message),
        "hint": safe(problem.hint),
        "repeats": problem.repeats,
    }


def error_as_json(error: TfrError) -> Json:
    """With the lines that point at a mistake in an expression."""
    marks = [line.removeprefix("| ") for line in getattr(error, "__notes__", ())]
    return problem_as_json(error.problem) | {"marks": list(map(safe, marks))}


def contract_check(dataset: Dataset, settings: Settings) -> ConversionCheck | None:
    """None unless --schema is a contract. It also has the dataset read as the contract says."""
    contract = settings.schema and load_schema(settings.schema, settings, dataset.job.notices)
    if not isinstance(contract, Contract):
        return None
    read_as_stated(dataset, contract, settings)
    keys = frozenset(dataset.partitions.kinds if dataset.partitions else ())
    return ConversionCheck(contract, dataset.options.limits, partition_keys=keys)


def breaches_of(record: Batch, check: ConversionCheck, is_known_to_break: bool) -> list[Json]:
    """Each with the columns and the value to mark."""
    try:
        found = list(map(_breach, check.breaches_of_records(record)))
    except DataError as error:
        found = [_breach(error.problem)]
    if found or not is_known_to_break:
        return found
    # No other rule needs more than the one record.
    names = [key.name for key, rule in check.contract.rules() if rule.unique]
    message = f"{' or '.join(map(repr, names))} repeats an earlier record's, and must be unique"
    return [{"message": safe(message), "columns": names, "value": None}]


def _breach(problem: Problem) -> Json:
    details = problem.details or {}
    rule, actual = details.get("rule"), details.get("actual")
    is_check = rule == "check" and isinstance(actual, dict)
    return {
        "message": safe(problem.message),
        "columns": list(details["actual"]) if is_check else [details.get("feature")],
        "value": label_text(actual, 60) if rule in _RULES_ON_ONE_VALUE else None,
    }
