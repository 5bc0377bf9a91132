"""Warns where the input of a conversion is not what the contract in `--schema` says."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from tfr_cli.contracts.as_examples import featureless
from tfr_cli.contracts.check import ContractCheck
from tfr_cli.contracts.contract import Contract
from tfr_cli.errors import Problem
from tfr_cli.formats.batch import Batch
from tfr_cli.limits import Limits

_HINT = "Correct the data or the contract. As --output-schema, it would make this an error."


class InputCheck(NamedTuple):
    contract: Contract
    limits: Limits
    is_fitted: bool  # A stage converts values to the contract's types, and refuses other names.
    partition_keys: frozenset[str]

    def warnings(self, batch: Batch) -> Iterator[Problem]:
        """What is wrong with a record in any other way is left for the conversion to find."""
        if featureless(batch):
            return
        for problem in ContractCheck(self.contract, self.limits).add(batch):
            details = problem.details or {}
            if problem.code != "schema" or "rule" not in details:
                continue
            if self.is_fitted and details["rule"] in ("type", "extra_features"):
                continue
            if details["rule"] != "extra_features" or details["feature"] not in self.partition_keys:
                yield problem._replace(code="input-schema", hint=_HINT)
