"""What is known of how long a column's lists are, which decides whether they can be unwrapped."""

from __future__ import annotations

from typing import NamedTuple

from tfr_cli.contracts.contract import AvroSchemaFile, Contract


class ListLengths(NamedTuple):
    at_most_one: bool
    always_one: bool


def contract_lengths(file: Contract | AvroSchemaFile | None) -> dict[str, ListLengths]:
    rules = file.features if isinstance(file, Contract) else {}
    return {
        name: ListLengths(rule.max_length in (0, 1), rule.min_length == rule.max_length == 1)
        for name, rule in rules.items()
    }
